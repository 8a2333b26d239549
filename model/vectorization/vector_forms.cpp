#include "model/vectorization/vector_forms.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

namespace lw {
namespace {

using Kind = Expression::Kind;

bool isLiteral(const Expression& value) {
    return value.operands.empty()
               ? value.kind == Kind::Constant
               : value.kind != Kind::Element && std::ranges::all_of(value.operands, isLiteral);
}

class LaneOperationCollector {
public:
    explicit LaneOperationCollector(FastMathFlags fastMathFlags) : fastMathFlags_(fastMathFlags) {}

    void addExpression(const Expression& value) {
        if (isLiteral(value))
            return;
        if (value.function == indexCheckName) {
            addExpression(value.operands[0]);
        } else if (value.kind == Kind::Cast) {
            addWithConversion(value.type, value.operands[0]);
        } else if (value.kind == Kind::Element) {
            for (const Expression& subscript : value.operands)
                addExpression(subscript);
        } else if (!value.operands.empty()) {
            addOperation(value);
        }
    }

    void addWithConversion(ScalarType type, const Expression& value) {
        addExpression(value);
        if (value.type != type && !isLiteral(value))
            operations_.push_back(
                {fmt::format("{} to {}", getCTypeName(value.type), getCTypeName(type)), type});
    }

    std::vector<LaneOperation> takeOperations() { return std::move(operations_); }

private:
    void addOperation(const Expression& value) {
        const std::vector<Expression>& operands = value.operands;
        const ScalarType type =
            isBooleanValued(value) && !isLogical(value.opcode)
                ? std::max({operands[0].type, operands[1].type, ScalarType::Int32})
                : value.type;
        for (std::size_t index = 0; index < operands.size(); ++index)
            if (index == value.fusedOperand)
                addFactors(operands[index]);
            else if (isLogical(value.opcode) || (value.kind == Kind::Select && index == 0))
                addExpression(operands[index]);
            else
                addWithConversion(type, operands[index]);
        const std::string name(value.kind == Kind::Select ? "select" : getOperationName(value));
        operations_.push_back(
            {value.fusedOperand ? "fma" : name, type, getVectorForm(value, fastMathFlags_)});
    }

    void addFactors(const Expression& product) {
        for (const Expression& factor :
             product.kind == Kind::Unary ? product.operands[0].operands : product.operands)
            addWithConversion(product.type, factor);
    }

    FastMathFlags fastMathFlags_;
    std::vector<LaneOperation> operations_;
};

} // namespace

const std::set<std::string>& getVectorLibraryFunctions() {
    // What libmvec has had since glibc 2.35.
    static const std::set<std::string> library{
        "acos",  "acosh", "asin", "asinh", "atan",  "atan2", "atanh", "cbrt",  "cos",
        "cosh",  "erf",   "erfc", "exp",   "exp10", "exp2",  "expm1", "hypot", "log",
        "log10", "log1p", "log2", "pow",   "sin",   "sinh",  "tan",   "tanh"};
    return library;
}

VectorForm getVectorForm(const Expression& expression, FastMathFlags fastMathFlags) {
    static const std::set<std::string> instructions{"abs",  "fabs", "fma", "fmax",
                                                    "fmin", "max",  "min", "sqrt"};
    const std::string& name = expression.function;
    if (expression.kind != Kind::Call)
        return !isFloating(expression.type) && isDivision(expression.opcode)
                   ? VectorForm::PerLane
                   : VectorForm::Instruction;
    const bool hasSuffix = expression.type == ScalarType::Float && name.ends_with('f');
    const std::string function = name.substr(0, name.size() - (hasSuffix ? 1 : 0));
    if (instructions.contains(function))
        return VectorForm::Instruction;
    return fastMathFlags.allowVectorMath && getVectorLibraryFunctions().contains(function)
               ? VectorForm::Library
               : VectorForm::PerLane;
}

std::vector<LaneOperation> collectLaneOperations(const Body& body, FastMathFlags fastMathFlags) {
    LaneOperationCollector collector(fastMathFlags);
    for (const Assignment& assignment : body) {
        if (assignment.condition)
            collector.addExpression(*assignment.condition);
        collector.addWithConversion(assignment.target.type, assignment.value);
        collector.addExpression(assignment.target);
    }
    return collector.takeOperations();
}

} // namespace lw
