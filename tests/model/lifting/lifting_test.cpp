#include "model/analysis/legality.h"
#include "model/lifting/lift.h"
#include "model/steps/step.h"

#include <gtest/gtest.h>

namespace lw::test {
namespace {

/// for (i < n) for (j < width) y[stride * i + j] += 1
Variant makeSlidingWindowVariant(bool isWidthEqualToStride, const std::string& script) {
    Routine routine{.name = "windows"};
    const auto declareInteger = [&](const std::string& name, bool isArgument) {
        routine.variables.push_back({name, ScalarType::Int64, {}, isArgument});
        return makeVariableReference(routine, routine.variables.size() - 1);
    };
    const Expression n = declareInteger("n", true);
    const Expression stride = declareInteger("stride", true);
    const Expression width = isWidthEqualToStride ? stride : declareInteger("width", true);
    const Expression i = declareInteger("i", false);
    const Expression j = declareInteger("j", false);
    routine.variables.push_back({"y", ScalarType::Int64, {std::nullopt}, true});
    const Expression element = makeVariableReference(
        routine, routine.variables.size() - 1,
        {makeBinary(makeBinary(stride, Operator::Multiply, i), Operator::Add, j)});
    const Stmt incrementStmt =
        makeAssignStmt(element, makeBinary(element, Operator::Add, makeIntegerConstant(1)), "");
    const Stmt innerLoop = makeLoopStmt(
        j, makeIntegerConstant(0), makeBinary(j, Operator::Less, width), 1, {incrementStmt}, "");
    routine.body = {makeLoopStmt(i, makeIntegerConstant(0), makeBinary(i, Operator::Less, n), 1,
                                 {innerLoop}, "")};
    return applyScript(
        makeBaselineVariant(std::make_shared<const Kernel>(liftRoutine(routine).kernel)), script);
}

TEST(Lifting, RowsOfAFlatArrayAreIndependent) {
    EXPECT_EQ(checkLegality(makeSlidingWindowVariant(true, "parallel i"), 0).legality,
              Legality::Legal);
}

TEST(Lifting, OverlappingWindowsAreNotDelinearizedAsRows) {
    EXPECT_EQ(checkLegality(makeSlidingWindowVariant(false, "parallel i"), 0).legality,
              Legality::Illegal);
}

} // namespace
} // namespace lw::test
