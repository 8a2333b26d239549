// A sparse integer linear combination: the representation that polynomials, the subscripts of
// generated code and the constraints of integer sets share.
#pragma once

#include "model/support/integer_math.h"

#include <algorithm>
#include <concepts>
#include <initializer_list>
#include <vector>

namespace lw {

/// `Index` identifies what a coefficient multiplies: a coordinate, a monomial or a piece of C. No
/// term has the coefficient zero. The terms are sorted if `Index` is ordered, and otherwise in the
/// order of insertion.
template <class Index>
class LinearCombination {
public:
    struct Term {
        Index index{};
        long coefficient = 0;
        bool operator==(const Term&) const = default;
    };

    LinearCombination() = default;
    LinearCombination(std::initializer_list<Term> terms) {
        for (const Term& term : terms)
            addTerm(term.index, term.coefficient);
    }

    auto begin() const { return terms_.begin(); }
    auto end() const { return terms_.end(); }
    std::size_t size() const { return terms_.size(); }
    bool empty() const { return terms_.empty(); }
    bool operator==(const LinearCombination&) const = default;

    /// Adds `factor * coefficient` to the coefficient of `index`, and returns the sum. Throws
    /// LimitExceeded on overflow.
    long addTerm(const Index& index, long coefficient, long factor = 1) {
        const auto term = findPosition(index);
        const bool isPresent = term != terms_.end() && term->index == index;
        const long sum = checkedMultiplyAdd(factor, coefficient, isPresent ? term->coefficient : 0);
        if (isPresent && sum == 0)
            terms_.erase(term);
        else if (isPresent)
            term->coefficient = sum;
        else if (sum != 0)
            terms_.insert(term, {index, sum});
        return sum;
    }

    /// Removes the term of `index`, and returns its coefficient, or zero if there is none.
    long extractCoefficient(const Index& index) {
        const auto term = findPosition(index);
        if (term == terms_.end() || term->index != index)
            return 0;
        const long coefficient = term->coefficient;
        terms_.erase(term);
        return coefficient;
    }

private:
    /// Returns the term of `index`, or the position at which to insert it.
    std::vector<Term>::iterator findPosition(const Index& index) {
        if constexpr (std::totally_ordered<Index>)
            return std::ranges::lower_bound(terms_, index, {}, &Term::index);
        else
            return std::ranges::find(terms_, index, &Term::index);
    }

    std::vector<Term> terms_;
};

} // namespace lw
