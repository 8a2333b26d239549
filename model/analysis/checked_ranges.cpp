#include "model/analysis/checked_ranges.h"

#include "model/expression/expression_visitors.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace lw {
namespace {

/// Bounds are clamped to this magnitude, which also stands for an unknown value.
constexpr double unknownMagnitude = 0x1p64;

/// The integers that the worker generates without a limit are below this.
constexpr long unlimitedInputBound = 101;

struct ValueBounds {
    double low = -unknownMagnitude;
    double high = unknownMagnitude;

    bool isZero() const { return low == 0 && high == 0; }
    bool excludesZero() const { return low > 0 || high < 0; }
};

ValueBounds encloseValues(std::initializer_list<double> values) {
    const auto [low, high] = std::minmax(values);
    return {std::clamp(low, -unknownMagnitude, unknownMagnitude),
            std::clamp(high, -unknownMagnitude, unknownMagnitude)};
}

ValueBounds uniteRanges(ValueBounds first, ValueBounds second) {
    return encloseValues({first.low, first.high, second.low, second.high});
}

ValueBounds makeTruthRange(bool isAlwaysTrue, bool isAlwaysFalse) {
    return {isAlwaysTrue ? 1.0 : 0.0, isAlwaysFalse ? 0.0 : 1.0};
}

ValueBounds multiplyRanges(ValueBounds left, ValueBounds right) {
    return encloseValues({left.low * right.low, left.low * right.high, left.high * right.low,
                          left.high * right.high});
}

ValueBounds divideRanges(ValueBounds left, ValueBounds right) {
    const ValueBounds quotient =
        multiplyRanges(left, right.low > 0 ? ValueBounds{1 / right.high, 1 / right.low}
                                           : ValueBounds{right.low < 0 ? -1.0 : 0.0, 1});
    return {std::floor(quotient.low), std::ceil(quotient.high)};
}

ValueBounds raiseTwoToRange(ValueBounds exponents) {
    return encloseValues({std::exp2(std::max(exponents.low, 0.0)), std::exp2(exponents.high)});
}

ValueBounds applyOperatorToRanges(Operator opcode, ValueBounds left, ValueBounds right) {
    using enum Operator;
    switch (opcode) {
    case Add: return encloseValues({left.low + right.low, left.high + right.high});
    case Subtract: return encloseValues({left.low - right.high, left.high - right.low});
    case Negate: return {-left.high, -left.low};
    case Multiply: return multiplyRanges(left, right);
    case Divide: return divideRanges(left, right);
    case Remainder: return {std::min(left.low, 0.0), std::min(left.high, right.high - 1)};
    case ShiftLeft: return multiplyRanges(left, raiseTwoToRange(right));
    case ShiftRight: return divideRanges(left, raiseTwoToRange(right));
    case BitAnd:
        return {0, std::min(left.low >= 0 ? left.high : unknownMagnitude,
                            right.low >= 0 ? right.high : unknownMagnitude)};
    case BitOr:
    case BitXor: return encloseValues({std::min(left.low, right.low), left.high + right.high});
    case Less: return makeTruthRange(left.high < right.low, left.low >= right.high);
    case LessEqual: return makeTruthRange(left.high <= right.low, left.low > right.high);
    case Greater: return applyOperatorToRanges(Less, right, left);
    case GreaterEqual: return applyOperatorToRanges(LessEqual, right, left);
    case LogicalNot: return makeTruthRange(left.isZero(), left.excludesZero());
    case LogicalAnd: return makeTruthRange(false, left.isZero() || right.isZero());
    case LogicalOr: return makeTruthRange(left.excludesZero() || right.excludesZero(), false);
    case Equal:
    case NotEqual: return {0, 1};
    default: return {};
    }
}

bool hasRangeChecks(const Kernel& kernel) {
    bool hasCheck = false;
    const auto visitNode = [&](const Expression& node) {
        hasCheck = hasCheck || node.function == indexCheckName;
    };
    for (const Statement& statement : kernel.statements)
        if (statement.body)
            for (const Assignment& assignment : *statement.body)
                forEachEvaluatedNode(assignment, visitNode);
    return hasCheck;
}

bool isIntegerInput(const Array& array) {
    return array.storage == Storage::Argument && !isFloating(array.type);
}

struct RangeCheck {
    double maxValue = 0;
    double bound = 0;
    std::optional<std::size_t> boundParameter;

    bool isSatisfied() const { return maxValue < bound; }
};

/// Each array has one range for all its elements, and conditions are ignored.
class RangeInterpreter {
public:
    RangeInterpreter(const Kernel& kernel, const ParameterValues& values)
        : kernel_(kernel), values_(values) {
        iteratorBounds_.reserve(kernel.statements.size());
        for (const Statement& statement : kernel.statements)
            iteratorBounds_.push_back(
                computeBounds(fixParameters(*statement.domain, kernel, values)));
    }

    /// Returns the checks in a fixed order, for integer inputs below `limits`.
    std::vector<RangeCheck> evaluateChecks(const std::vector<long>& limits) {
        arrayRanges_.clear();
        for (std::size_t array = 0; array < kernel_.arrays.size(); ++array)
            arrayRanges_.push_back({0, isIntegerInput(kernel_.arrays[array])
                                           ? static_cast<double>(limits[array] - 1)
                                           : 0});
        // Enough for a value that returns to an earlier statement. Accumulators keep growing.
        constexpr int passCount = 3;
        for (int pass = 0; pass < passCount; ++pass) {
            checks_.clear();
            dividesByZero_ = false;
            for (statementIndex_ = 0; statementIndex_ < kernel_.statements.size();
                 ++statementIndex_)
                interpretStatement(kernel_.statements[statementIndex_]);
        }
        return checks_;
    }

    /// Whether a divisor was certainly zero in the last evaluation.
    bool dividesByZero() const { return dividesByZero_; }

private:
    void interpretStatement(const Statement& statement) {
        const std::vector<Interval>& bounds = iteratorBounds_[statementIndex_];
        if (!statement.body || (!bounds.empty() && bounds.front().first > bounds.front().last))
            return;
        for (const Assignment& assignment : *statement.body) {
            if (assignment.condition)
                evaluateRange(*assignment.condition);
            const ValueBounds range = evaluateRange(assignment.value);
            if (assignment.target.kind == Expression::Kind::Local)
                localRanges_[assignment.target.index] = range;
            else
                arrayRanges_[statement.accesses[assignment.target.index].array] =
                    uniteRanges(evaluateRange(assignment.target), range);
        }
    }

    ValueBounds evaluateCall(const Expression& call, ValueBounds left, ValueBounds right) {
        if (call.function == indexCheckName) {
            const Expression& bound = call.operands[1];
            checks_.push_back({left.high, right.low,
                               bound.kind == Expression::Kind::Parameter
                                   ? std::optional(bound.index)
                                   : std::nullopt});
            return left;
        }
        if (call.function == "min")
            return {std::min(left.low, right.low), std::min(left.high, right.high)};
        if (call.function == "max")
            return {std::max(left.low, right.low), std::max(left.high, right.high)};
        return call.function == "floord" ? divideRanges(left, right) : ValueBounds();
    }

    ValueBounds evaluateRange(const Expression& expression) {
        using enum Expression::Kind;
        std::vector<ValueBounds> operands;
        operands.reserve(expression.operands.size());
        for (const Expression& operand : expression.operands)
            operands.push_back(evaluateRange(operand));
        if (isFloating(expression.type))
            return {};
        const auto makeRange = [](long low, long high) {
            return ValueBounds{static_cast<double>(low), static_cast<double>(high)};
        };
        switch (expression.kind) {
        case Constant:
            return makeRange(std::get<long>(expression.constant),
                             std::get<long>(expression.constant));
        case Parameter: return makeRange(values_[expression.index], values_[expression.index]);
        case Iterator: {
            const Interval bounds = iteratorBounds_[statementIndex_][expression.index];
            return makeRange(bounds.first, bounds.last);
        }
        case Local: return localRanges_[expression.index];
        case Element:
            return arrayRanges_
                [kernel_.statements[statementIndex_].accesses[expression.index].array];
        case Select: return uniteRanges(operands[1], operands[2]);
        case Cast: // Conversions are assumed not to wrap, except those to one byte.
            return getByteSize(expression.type) == 1 && operands[0].high > UINT8_MAX
                       ? ValueBounds{0, UINT8_MAX}
                       : operands[0];
        case Call: return evaluateCall(expression, operands.front(), operands.back());
        default:
            dividesByZero_ |= isDivision(expression.opcode) && operands.back().isZero();
            return applyOperatorToRanges(expression.opcode, operands.front(), operands.back());
        }
    }

    const Kernel& kernel_;
    const ParameterValues& values_;
    std::vector<std::vector<Interval>> iteratorBounds_;
    std::size_t statementIndex_ = 0;
    std::vector<ValueBounds> arrayRanges_;
    std::map<std::size_t, ValueBounds> localRanges_;
    std::vector<RangeCheck> checks_;
    bool dividesByZero_ = false;
};

} // namespace

std::vector<long> computeIntegerInputLimits(const Kernel& kernel, const ParameterValues& values,
                                            long defaultLimit) {
    const std::size_t arrayCount = kernel.arrays.size();
    std::vector<long> limits(arrayCount, defaultLimit);
    if (std::ranges::none_of(kernel.arrays, isIntegerInput) || !hasRangeChecks(kernel))
        return limits;
    RangeInterpreter interpreter(kernel, values);
    // No limit helps a check that may fail on zeros; conditions may protect it.
    const std::vector<RangeCheck> checksOnZeros =
        interpreter.evaluateChecks(std::vector(arrayCount, 1L));
    if (interpreter.dividesByZero())
        return limits; // Only the generator of small positive integers can suit such inputs.
    const auto passesChecks = [&] {
        return std::ranges::equal(interpreter.evaluateChecks(limits), checksOnZeros,
                                  [](const RangeCheck& check, const RangeCheck& checkOnZeros) {
                                      return check.isSatisfied() || !checkOnZeros.isSatisfied();
                                  });
    };
    const long maxLimit = defaultLimit == 0 ? unlimitedInputBound : defaultLimit;
    long commonLimit = maxLimit;
    for (limits.assign(arrayCount, commonLimit); !passesChecks();)
        limits.assign(arrayCount, commonLimit /= 2);
    // The offsets of a sparse matrix's rows must be small, but its column indices need not.
    for (std::size_t array = 0; array < arrayCount && commonLimit < maxLimit; ++array) {
        limits[array] = maxLimit;
        while (isIntegerInput(kernel.arrays[array]) && !passesChecks())
            limits[array] /= 2;
    }
    std::ranges::replace(limits, maxLimit, defaultLimit);
    return limits;
}

ParameterOverrides estimateArrayLengths(const Kernel& kernel, const ParameterValues& values,
                                        long minLength) {
    ParameterOverrides lengths;
    if (!hasRangeChecks(kernel))
        return lengths;
    RangeInterpreter interpreter(kernel, values);
    // A much larger estimate is assumed to be imprecise, as that of an accumulator is.
    const double maxLength = std::max(0x1p24, 16 * static_cast<double>(minLength));
    for (const long limit : {1L, 128L})
        for (const RangeCheck& check :
             interpreter.evaluateChecks(std::vector(kernel.arrays.size(), limit)))
            if (check.boundParameter) {
                long& length = lengths[kernel.parameters[*check.boundParameter]];
                const double requiredLength = check.maxValue < maxLength ? check.maxValue + 1 : 0;
                length = std::max({length, minLength, static_cast<long>(requiredLength)});
            }
    return lengths;
}

} // namespace lw
