#include "model/expression/c_text.h"
#include "model/expression/expression.h"
#include "model/support/errors.h"

#include <gmock/gmock.h>

namespace lw {
namespace {

std::string joinSpellings(bool (*predicate)(Operator)) {
    std::string text;
    for (const OperatorInfo& entry : operatorTable)
        if (predicate(entry.opcode))
            text.append(entry.spelling).append(" ");
    return text;
}

TEST(Operators, EachSpellingParsesToItsOperator) {
    for (std::size_t index = 1; index < operatorTable.size(); ++index) {
        const auto opcode = static_cast<Operator>(index);
        EXPECT_EQ(operatorTable[index].opcode, opcode);
        EXPECT_EQ(getPrecedence(opcode) == Precedence::Unary
                      ? parseUnaryOperator(getSpelling(opcode))
                      : parseBinaryOperator(getSpelling(opcode)),
                  opcode);
    }
    for (const char* spelling : {"", "**", "=", "!", "min"})
        EXPECT_THROW(parseBinaryOperator(spelling), InputError) << spelling;
    for (const char* spelling : {"", "*", "--"})
        EXPECT_THROW(parseUnaryOperator(spelling), InputError) << spelling;
}

TEST(Operators, PredicatesSelectTheirClasses) {
    EXPECT_EQ(joinSpellings(isShortCircuit), "|| && ");
    EXPECT_EQ(joinSpellings(isLogical), "! || && ");
    EXPECT_EQ(joinSpellings(isComparison), "== != < <= > >= ");
    EXPECT_EQ(joinSpellings(isRelational), "< <= > >= ");
    EXPECT_EQ(joinSpellings(isBitwise), "~ | ^ & ");
    EXPECT_EQ(joinSpellings(isShift), "<< >> ");
    EXPECT_EQ(joinSpellings(isAdditive), "+ - ");
    EXPECT_EQ(joinSpellings(isRingOperator), "- + - * ");
    EXPECT_EQ(joinSpellings(isDivision), "/ % ");
}

TEST(Operators, AnInvertedComparisonHasTheOppositeResult) {
    const auto compare = [](int left, Operator opcode, int right) {
        const std::string_view spelling = getSpelling(opcode);
        if (spelling == "!=")
            return left != right;
        return spelling.contains(left == right ? '=' : (left < right ? '<' : '>'));
    };
    for (const OperatorInfo& entry : operatorTable) {
        const std::optional<Operator> inverse = invertComparison(entry.opcode);
        ASSERT_EQ(inverse.has_value(), isComparison(entry.opcode));
        if (!inverse)
            continue;
        for (const int left : {-1, 0, 1})
            EXPECT_NE(compare(left, entry.opcode, 0), compare(left, *inverse, 0));
    }
}

TEST(Operators, NegationsDoNotMergeIntoADecrement) {
    const CText negation = formatPrefix(Operator::Negate, {"x"});
    EXPECT_EQ(formatPrefix(Operator::Negate, negation).text, "-(-x)");
    EXPECT_EQ(formatInfix({"y"}, Operator::Subtract, negation).text, "y - -x");
    EXPECT_EQ(formatCastTo("long", formatInfix({"y"}, Operator::Add, {"x"})).text, "(long)(y + x)");
}

TEST(Operators, GuardOutcomesFollowTheEvaluationRulesOfC) {
    const auto getOutcomes = [](const Expression& expression) {
        std::vector<std::optional<bool>> outcomes(expression.operands.size());
        for (std::size_t index = 0; index < outcomes.size(); ++index)
            outcomes[index] = getGuardOutcome(expression, index);
        return outcomes;
    };
    using testing::ElementsAre;
    const Expression one = makeIntegerConstant(1);
    EXPECT_THAT(getOutcomes(makeSelect(one, one, one)), ElementsAre(std::nullopt, true, false));
    EXPECT_THAT(getOutcomes(makeBinary(one, Operator::LogicalAnd, one)),
                ElementsAre(std::nullopt, true));
    EXPECT_THAT(getOutcomes(makeBinary(one, Operator::LogicalOr, one)),
                ElementsAre(std::nullopt, false));
    EXPECT_THAT(getOutcomes(makeBinary(one, Operator::BitAnd, one)),
                ElementsAre(std::nullopt, std::nullopt));
}

} // namespace
} // namespace lw
