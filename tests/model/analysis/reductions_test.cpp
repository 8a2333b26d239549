#include "model/analysis/dependences.h"
#include "model/analysis/legality.h"
#include "model/analysis/loop_traits.h"
#include "model/analysis/violations.h"
#include "model/steps/step.h"
#include "model/support/text.h"
#include "tests/support/kernels.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

namespace lw::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// One loop that reduces `a` into `s[0]`.
KernelSpec makeReductionKernel(const std::string& body,
                               const std::string& accumulatorType = "double",
                               const std::string& termType = "double") {
    KernelSpec kernel{{{"i", "0 <= i < n", "i", {"r s[0]", "r a[i]", "w s[0]"}, body}}};
    if (body.contains("b[i]"))
        kernel.statements[0].accesses.emplace_back("w b[i]");
    kernel.arrays = fmt::format(R"([{{"name": "s", "sizes": ["*"], "type": "{}"}},
                                    {{"name": "a", "sizes": ["*"], "type": "{}"}}])",
                                accumulatorType, termType);
    return kernel;
}

std::string formatReductionOperations(const KernelSpec& kernelSpec) {
    const Variant variant = makeTestVariant(kernelSpec);
    std::vector<std::string> names;
    for (const Reduction& reduction :
         findAllReductions(*variant.kernel, variant.kernel->statements[0]))
        names.emplace_back(toString(reduction));
    return joinStrings(names, " ");
}

TEST(Reductions, AreRecognizedFromBodyStructure) {
    for (const auto& [body, expected] : std::vector<std::pair<std::string, std::string>>{
             {"s[0] += a[i]", "add"},
             {"s[0] -= a[i]", "add"},
             {"s[0] = a[i] * a[i] + s[0]", "fma"},
             {"s[0] = s[0] + a[i] + 1", "add"},
             {"s[0] = a[i] > 0 ? s[0] + a[i] : s[0]", "add"},
             {"s[0] += a[i]; s[0] -= 1", "add add"},
             {"s[0] *= a[i]", "multiply"},
             {"s[0] /= a[i]", "multiply"},
             {"s[0] = a[i] > s[0] ? a[i] : s[0]", "max"},
             {"s[0] = a[i] > s[0] ? s[0] : a[i]", "min"},
             {"s[0] = s[0] >= a[i] ? s[0] : a[i]", "max"},
             {"s[0] = fmin(a[i], s[0])", "min"},
             {"s[0] = a[i] - s[0]", ""},
             {"s[0] = s[0] * a[i] + 1", ""},
             {"s[0] = s[0] + s[0] + a[i]", ""},
             {"s[0] = a[i] > 0 ? s[0] + a[i] : 0", ""},
             {"s[0] = s[0] > 9 ? s[0] : s[0] + a[i]", ""},
             {"s[0] = a[i] > s[0] ? a[i] + 1 : s[0]", ""},
             {"s[0] += a[i]; s[0] *= 2", ""},
             {"s[0] += a[i]; b[i] = s[0]", ""},
             {"s[0] = (float)s[0] + a[i]", ""}})
        EXPECT_EQ(formatReductionOperations(makeReductionKernel(body)), expected) << body;
}

TEST(Reductions, SurviveOnlyConversionsThatKeepThemAssociative) {
    const std::string maximumBody = "s[0] = a[i] > s[0] ? a[i] : s[0]";
    EXPECT_EQ(formatReductionOperations(makeReductionKernel("s[0] += a[i]", "i16", "i32")), "add");
    EXPECT_EQ(formatReductionOperations(makeReductionKernel("s[0] ^= a[i]", "i8", "i64")), "xor");
    EXPECT_EQ(formatReductionOperations(makeReductionKernel("s[0] += a[i]", "i32", "double")), "");
    EXPECT_EQ(formatReductionOperations(makeReductionKernel("s[0] /= a[i]", "i32", "i32")), "");
    EXPECT_EQ(formatReductionOperations(makeReductionKernel(maximumBody, "i32", "i16")), "max");
    EXPECT_EQ(formatReductionOperations(makeReductionKernel(maximumBody, "i16", "i32")), "");
}

TEST(Reductions, RunInAnyOrderIfExactOrAllowed) {
    for (const std::string step : {"reverse i", "vectorize i 8", "parallel i"}) {
        EXPECT_EQ(checkScriptLegality(makeReductionKernel("s[0] += a[i]"), step),
                  Legality::Illegal);
        EXPECT_EQ(
            checkScriptLegality(makeReductionKernel("s[0] += a[i]"), "allow reassociate;" + step),
            Legality::Legal);
        EXPECT_EQ(checkScriptLegality(makeReductionKernel("s[0] += a[i]", "i32", "i32"), step),
                  Legality::Legal);
        EXPECT_EQ(checkScriptLegality(makeReductionKernel("", "i32", "i32"), step),
                  Legality::Illegal)
            << "a synthetic body";
    }
    const Variant reversedVariant =
        makeTestVariant(makeReductionKernel("s[0] += a[i]"), "allow reassociate; reverse i");
    EXPECT_THAT(findParallelLoops(reversedVariant), ElementsAre(false));
    EXPECT_THAT(findReorderedReductions(reversedVariant),
                ElementsAre(ReorderedReduction{0, ViolationCause::Reversed}));
    for (const Dependence& dependence : computeDependences(reversedVariant))
        EXPECT_FALSE(dependence.isViolated);
}

TEST(Reductions, AreDistinguishedFromOtherAccessesToTheirArray) {
    const KernelSpec solveKernel{
        {{"i, j", "0 <= j < i < n", "i, j", {"r x[i]", "r x[j]", "w x[i]"}, "x[i] -= x[j]"}}};
    EXPECT_EQ(checkScriptLegality(solveKernel, "allow reassociate; vectorize j 4"),
              Legality::Legal);
    EXPECT_EQ(checkScriptLegality(solveKernel, "allow reassociate; parallel i"), Legality::Illegal);
}

TEST(Reductions, KeepOtherAccessesOutOfTheLoopThatCarriesThem) {
    const KernelSpec rowSumKernel{
        {{"i, j", "0 <= i < n and 0 <= j < 1", "i, 0, j", {"r s[i]", "w s[i]"}, "s[i] += 1"},
         {"i", "0 <= i < n", "i, 1, 0", {"r s[i]", "w b[i]"}, "b[i] = s[i]"}}};
    EXPECT_EQ(checkScriptLegality(rowSumKernel, "allow reassociate; parallel S0.i"),
              Legality::Legal);
    const KernelSpec runningTotalKernel{
        {{"i", "0 <= i < n", "i, 0", {"r s[0]", "w s[0]"}, "s[0] += 1"},
         {"i", "i = n - 1 >= 0", "i, 1", {"r s[0]", "w b[0]"}, "b[0] = s[0]"}}};
    const Variant variant =
        makeTestVariant(runningTotalKernel, "allow reassociate; vectorize S0.i 4");
    EXPECT_EQ(findCarriedReductions(variant, {0, 2, 0}).size(), 1U);
    EXPECT_THAT(describeVerdict(*variant.kernel, checkLegality(variant)),
                HasSubstr("partial results"));
    EXPECT_EQ(checkScriptLegality(runningTotalKernel,
                                  "allow reassociate; distribute S0.i; vectorize S0.i 4"),
              Legality::Legal);
}

TEST(Reductions, IntoATemporarySurvivePrivatization) {
    Kernel kernel = *loadExampleVariant("column-norms").kernel;
    kernel.arrays[0].storage = Storage::Scratch;
    const Variant variant =
        applyScript(makeBaselineVariant(std::make_shared<const Kernel>(kernel)),
                    "allow reassociate; privatize sum j; parallel j; vectorize i");
    EXPECT_EQ(checkLegality(variant).legality, Legality::Legal);
}

TEST(FastMathFlags, ArePreservedByStepsThatCopyTheKernel) {
    const Variant variant =
        loadExampleVariant("column-norms", "allow vector-math; privatize sum j; allow reassociate");
    for (const auto& kernel : {variant.kernel, variant.kernel->sourceKernel})
        EXPECT_TRUE(kernel->fastMathFlags.allowReassociation &&
                    kernel->fastMathFlags.allowVectorMath);
    EXPECT_THAT(captureErrorMessage([] { loadExampleVariant("matmul", "allow speed"); }),
                HasSubstr("usage: allow reassociate|vector-math"));
}

TEST(Lockstep, ALoadAfterAStoreSeesTheStoresOfLaterLanes) {
    KernelSpec kernel{{{"i", "0 <= i < n", "i", {"r a[i + 1]", "w a[i]"}, "a[i] = a[i + 1]"}}};
    EXPECT_EQ(checkScriptLegality(kernel, "vectorize i 4"), Legality::Legal);
    kernel.statements[0].body = "a[i] = 0; a[i] = a[i + 1]";
    EXPECT_EQ(checkScriptLegality(kernel, "vectorize i 4"), Legality::Illegal);
    EXPECT_EQ(
        checkScriptLegality({{{"i", "0 <= i < n", "i", {"w s[0]"}, "s[0] = i"}}}, "vectorize i 4"),
        Legality::Legal);
}

} // namespace
} // namespace lw::test
