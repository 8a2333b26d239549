#pragma once

#include "model/support/integer_math.h"

#include <compare>
#include <numeric>

namespace lw::recovery {

/// A rational number in lowest terms. Its operations throw LimitExceeded on overflow.
class Fraction {
public:
    Fraction(long numerator = 0, long denominator = 1) {
        const long divisor = std::gcd(numerator, denominator) * (denominator < 0 ? -1 : 1);
        numerator_ = numerator / divisor;
        denominator_ = denominator / divisor;
    }

    long getNumerator() const { return numerator_; }
    long getDenominator() const { return denominator_; }
    bool isInteger() const { return denominator_ == 1; }
    long floor() const { return floorDivide(numerator_, denominator_); }
    Fraction abs() const { return numerator_ < 0 ? -*this : *this; }

    Fraction operator-() const { return {multiply(numerator_, -1), denominator_}; }
    friend Fraction operator+(Fraction lhs, Fraction rhs) {
        const long denominator = computeLcm(lhs.denominator_, rhs.denominator_);
        return {checkedMultiplyAdd(lhs.numerator_, denominator / lhs.denominator_,
                                   multiply(rhs.numerator_, denominator / rhs.denominator_)),
                denominator};
    }
    friend Fraction operator-(Fraction lhs, Fraction rhs) { return lhs + -rhs; }
    friend Fraction operator*(Fraction lhs, Fraction rhs) {
        return {multiply(lhs.numerator_, rhs.numerator_),
                multiply(lhs.denominator_, rhs.denominator_)};
    }
    friend Fraction operator/(Fraction lhs, Fraction rhs) {
        return lhs * Fraction(rhs.denominator_, rhs.numerator_);
    }
    friend bool operator==(Fraction lhs, Fraction rhs) = default;
    friend std::strong_ordering operator<=>(Fraction lhs, Fraction rhs) {
        return (lhs - rhs).numerator_ <=> 0;
    }

    /// Returns the largest fraction of which both arguments are integer multiples.
    static Fraction computeGcd(Fraction lhs, Fraction rhs) {
        return {std::gcd(lhs.numerator_, rhs.numerator_),
                computeLcm(lhs.denominator_, rhs.denominator_)};
    }

    /// Both arguments must be positive.
    static long computeLcm(long lhs, long rhs) { return multiply(lhs / std::gcd(lhs, rhs), rhs); }

private:
    static long multiply(long lhs, long rhs) { return checkedMultiplyAdd(lhs, rhs, 0); }

    long numerator_;
    long denominator_;
};

} // namespace lw::recovery
