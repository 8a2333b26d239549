#include "model/analysis/legality.h"
#include "model/steps/step.h"
#include "model/support/errors.h"
#include "model/support/text.h"
#include "model/vectorization/vectorization_text.h"
#include "tests/support/random_kernels.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

namespace lw::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

VectorReport computeReportForLoop(const Variant& variant, std::size_t loopIndex = 0) {
    return buildVectorReport(variant, getLoops(variant.schedule)[loopIndex]);
}

template <class Item>
std::vector<std::string> formatEachItem(const std::vector<Item>& items,
                                        std::string (*formatItem)(const Item&)) {
    std::vector<std::string> texts;
    std::ranges::transform(items, std::back_inserter(texts), formatItem);
    return texts;
}

TEST(VectorReport, ClassifiesEachAccessPattern) {
    const KernelSpec kernel = makeSingleLoopKernel(
        {"r a[3]", "r a[i + 1]", "r a[n - i]", "r a[3i]", "r a[floor(i/2)]", "w b[o]"});
    EXPECT_THAT(
        formatEachItem(computeReportForLoop(makeTestVariant(kernel)).accesses, formatAccessPattern),
        ElementsAre("constant", "contiguous", "reversed", "strided by 3", "gather", "scatter"));
    EXPECT_THAT(formatEachItem(
                    computeReportForLoop(loadExampleVariant("matmul", "skew j k -1"), 2).accesses,
                    formatAccessPattern),
                ElementsAre("contiguous", "contiguous", "strided by n + 1", "contiguous"));
    EXPECT_EQ(formatAccessPattern(
                  computeReportForLoop(loadExampleVariant("matmul", "reverse j"), 1).accesses[0]),
              "reversed");
    EXPECT_THAT(
        formatVectorVerdict(computeReportForLoop(loadExampleVariant("matmul", "tile j=8"), 1)),
        HasSubstr("one lane at a time"));
}

TEST(VectorReport, ClassifiesEachVariable) {
    const Variant normsVariant = loadExampleVariant("column-norms");
    EXPECT_THAT(formatEachItem(computeReportForLoop(normsVariant).variables, formatVariableRole),
                ElementsAre("private", "read-only", "parallel"));
    EXPECT_EQ(formatVariableRole(computeReportForLoop(normsVariant, 1).variables[0]),
              "reduction (fma), no vector is safe");
    EXPECT_EQ(
        formatVariableRole(
            computeReportForLoop(applyStep(normsVariant, "allow reassociate"), 1).variables[0]),
        "reduction (fma)");
    EXPECT_EQ(formatVariableRole(computeReportForLoop(makeTestVariant(makeSingleLoopKernel(
                                                          {"r a[i + 1]", "w a[i]"})))
                                     .variables[0]),
              "dependent, distance 1, any vector is safe");
    const Variant distanceSixVariant =
        makeTestVariant(makeSingleLoopKernel({"r a[i - 6]", "w a[i]"}));
    EXPECT_EQ(formatVariableRole(computeReportForLoop(distanceSixVariant).variables[0]),
              "dependent, distance 6, at most 4 lanes");
    EXPECT_EQ(formatLoopStructure(applyStep(distanceSixVariant, "vectorize i")), "i:vector 4{S0}");
}

TEST(VectorReport, ListsOperationsAndMasks) {
    const KernelSpec kernel =
        makeSingleLoopKernel({"r a[i]", "w b[i]"}, "if (a[i] > 0) b[i] = exp(a[i]) * a[i] + i / n");
    const VectorReport report = computeReportForLoop(makeTestVariant(kernel));
    EXPECT_THAT(formatEachItem(report.operations, formatLaneOperation),
                ElementsAre("double >", "double exp (per lane)", "long / (per lane)",
                            "long to double", "double fma"));
    EXPECT_EQ(formatLaneOperation(
                  computeReportForLoop(makeTestVariant(kernel, "allow vector-math")).operations[1]),
              "double exp (libmvec)");
    ASSERT_EQ(report.masks.size(), 1U);
    EXPECT_THAT(report.masks[0].text, HasSubstr("if (a[i] > 0)"));
    EXPECT_TRUE(report.hasRemainder);
    EXPECT_FALSE(computeReportForLoop(makeTestVariant(makeBodilessMatmul(48))).hasRemainder);
}

TEST(VectorReport, ReportsEachBlockerAndItsFix) {
    const Variant variant =
        makeTestVariant({{{"i", "0 <= i < n", "i, 0", {"r c[i]", "r a[i - 1]", "w b[i]"}},
                          {"i", "0 <= i < n", "i, 1", {"w a[i]"}}}});
    const VectorizationBlocker blocker = computeReportForLoop(variant).blockers.at(0);
    EXPECT_EQ(blocker.text,
              "S0 reads a[i - 1], which S1 must first write as a[i] in the iteration before.");
    EXPECT_EQ(blocker.location.statement, 0U);
    EXPECT_EQ(blocker.location.access, 1U);
    EXPECT_EQ(blocker.fixScript, "move S1 before S0");
    EXPECT_EQ(
        computeReportForLoop(loadExampleVariant("matmul", "vectorize j")).blockers.at(0).fixScript,
        "serial S0.j");
    EXPECT_EQ(computeReportForLoop(loadExampleVariant("matmul"), 2).alternativeScript,
              "reorder S1.k S1.j; vectorize S1.j");
}

TEST(Vectorize, PrivatizesScalarsWhereRequired) {
    EXPECT_EQ(loadExampleVariant("matmul", "vectorize j").kernel->sourceKernel, nullptr);
    for (const char* script :
         {"vectorize j", "vectorize j 4; privatize sum j", "vectorize j; expand sum j"})
        EXPECT_EQ(checkLegality(loadExampleVariant("column-norms", script)).legality,
                  Legality::Legal)
            << script;
}

bool isLegalAfter(const Variant& variant, const std::string& script) {
    try {
        return checkLegality(applyScript(variant, script), 0).legality == Legality::Legal;
    } catch (const InputError&) {
        return false;
    }
}

/// Checks that the report for `loop` agrees with the vectorize step. Returns whether `loop` is
/// vectorizable.
bool checkReportAgainstStep(const Variant& variant, ScheduleNode loop) {
    const std::string step = "vectorize " + formatLoopReference(variant, loop);
    SCOPED_TRACE(step);
    const VectorReport report = buildVectorReport(variant, loop);
    EXPECT_EQ(report.blockers.empty(), report.isVectorizable);
    if (getLoopDimension(variant.schedule, loop).annotations.vectorWidth > 0)
        return report.isVectorizable;
    EXPECT_EQ(isLegalAfter(variant, step), report.isVectorizable);
    if (report.isVectorizable) {
        const long maxSafeWidth = report.maxSafeWidth.value_or(64);
        EXPECT_TRUE(isLegalAfter(variant, fmt::format("{} {}", step, maxSafeWidth)));
        EXPECT_FALSE(isLegalAfter(variant, fmt::format("{} {}", step, 2 * maxSafeWidth)));
    }
    for (const VectorizationBlocker& blocker : report.blockers)
        EXPECT_TRUE(isLegalAfter(variant, blocker.fixScript)) << blocker.fixScript;
    return report.isVectorizable;
}

TEST(VectorReport, AgreesWithTheStepOnRandomVariants) {
    std::map<bool, int> counts;
    for (unsigned seed = 0; seed < 120 && !HasFailure(); ++seed) {
        Random random(seed);
        const KernelSpec kernel = generateRandomKernel(random, seed % 2 == 0);
        std::string script = seed % 4 == 0 ? "allow reassociate" : "";
        Variant variant = makeTestVariant(kernel, script);
        for (int attempt = 0; attempt < 3; ++attempt)
            if (const std::string step =
                    generateRandomStep(variant, random.pickElement(getRandomStepVerbs()), random);
                isLegalAfter(variant, step)) {
                variant = applyStep(variant, step);
                script += "; " + step;
            }
        SCOPED_TRACE(fmt::format("seed {}: {}\n{}", seed, script, makeJscopText(kernel)));
        std::vector<bool> verdicts;
        for (const ScheduleNode loop : getLoops(variant.schedule)) {
            verdicts.push_back(checkReportAgainstStep(variant, loop));
            ++counts[verdicts.back()];
        }
        EXPECT_EQ(findVectorizableLoops(variant), verdicts);
    }
    EXPECT_GT(counts[true], 80);
    EXPECT_GT(counts[false], 80);
}

} // namespace
} // namespace lw::test
