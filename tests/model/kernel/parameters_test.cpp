#include "app/session/files.h"
#include "model/kernel/parameters.h"
#include "tests/support/kernels.h"
#include "tests/support/shell.h"

#include <gmock/gmock.h>

namespace lw::test {
namespace {

using testing::ElementsAre;

ParameterValues chooseSizesForC(const std::string& arrayDeclaration, const std::string& element,
                                const ParameterOverrides& parameterOverrides = {}) {
    const Sandbox sandbox;
    const std::filesystem::path path = sandbox.writeTextFile(
        "kernel.c", "void f(int n, int m, " + arrayDeclaration +
                        ") { for (int i = 0; i < n; i++) " + element + " = 1; }");
    return chooseParameters(*createExploration(openProgram(path)).variant.kernel,
                            parameterOverrides, SizePurpose::Timing);
}

TEST(DefaultSizes, KeepAccessesWithinTheFirstDimension) {
    EXPECT_THAT(chooseSizesForC("float a[m]", "a[i + 5]"), ElementsAre(4'000'000, 4'000'005));
    EXPECT_THAT(chooseSizesForC("float a[m]", "a[i + 5]", {{"m", 700}}), ElementsAre(695, 700));
}

TEST(DefaultSizes, MakeASlidingWindowShortButNoOtherLoop) {
    const auto chooseSizes = [](const std::string& loops, const std::string& element) {
        const Sandbox sandbox;
        const std::filesystem::path path =
            sandbox.writeTextFile("kernel.c", "void f(int n, int m, float* x, float* y) { " +
                                                  loops + " y[i] += " + element + "; }");
        return chooseParameters(*createExploration(openProgram(path)).variant.kernel, {},
                                SizePurpose::Timing);
    };
    using testing::Gt;
    EXPECT_THAT(
        chooseSizes("for (int i = 0; i < n - m; i++) for (int k = 0; k < m; k++)", "x[i + k]"),
        ElementsAre(Gt(1000), 3));
    EXPECT_THAT(
        chooseSizes("for (int i = m; i < n; i++) for (int k = -m; k <= m; k++)", "x[2 * i - k]"),
        ElementsAre(Gt(1000), 3));
    EXPECT_THAT(chooseSizes("for (int i = 0; i < n; i++) for (int k = 0; k < m; k++)", "x[k]"),
                testing::Each(Gt(1000)));
    EXPECT_THAT(chooseSizes("for (int i = 0; i < n; i++) for (int k = 0; k <= i; k++)", "x[i - k]"),
                testing::Each(testing::Ne(3)));
}

TEST(DefaultSizes, IgnoreASizeThatIsAlwaysOverrunAndYieldToTheUser) {
    EXPECT_THAT(chooseSizesForC("float a[n]", "a[i + i]"), testing::Contains(4'000'000));
    EXPECT_THAT(chooseSizesForC("float a[m]", "a[i]", {{"n", 900}, {"m", 700}}),
                ElementsAre(900, 700));
}

TEST(DefaultSizes, CountEachIterationOfATiledDomainOnce) {
    const Variant variant = makeTestVariant(
        {{{"t, i", "0 <= t < n and t mod 32 = 0 and t <= i < t + 32", "t, i", {"w A[i]"}}}});
    EXPECT_EQ(countIterations(*variant.kernel, {960}), 960);
}

TEST(DefaultSizes, AreMultiplesOfTheTilesOfAnSdfg) {
    const std::filesystem::path path =
        getSamplesDirectory().parent_path() / "dace/public/gemm_expanded_pure_tiled.sdfg";
    if (!std::filesystem::exists(path))
        GTEST_SKIP() << "no samples";
    const std::shared_ptr<const Kernel> kernel =
        createExploration(openProgram(path)).variant.kernel;
    EXPECT_THAT(chooseParameters(*kernel, {}, SizePurpose::Timing), ElementsAre(480, 480, 480));
    EXPECT_THAT(
        captureErrorMessage([&] { chooseParameters(*kernel, {{"M", 60}}, SizePurpose::Timing); }),
        testing::EndsWith("makes a loop empty; the nearest allowed value is 32"));
}

std::shared_ptr<const Kernel> readCKernel(const std::string& source) {
    const Sandbox sandbox;
    return createExploration(openProgram(sandbox.writeTextFile("kernel.c", source))).variant.kernel;
}

TEST(DefaultSizes, NeverEmptyALoopToAvoidAnOverrun) {
    const auto kernel = readCKernel(R"(void f(int m, int n, float a[n][m], float b[m]) {
    for (int j = 0; j < m; j++)
        b[j] = 0;
    for (int i = 0; i < n; i++)
        for (int t = 0; t < m; t += 32)
            for (int j = t; j < t + 32; j++)
                a[i][j] += 1;
})");
    const auto chooseSizes = [&](const ParameterOverrides& parameterOverrides) {
        return chooseParameters(*kernel, parameterOverrides, SizePurpose::Timing);
    };
    for (const ParameterOverrides& overrides :
         {ParameterOverrides{{"m", 60}}, ParameterOverrides{{"m", 60}, {"n", 5}}})
        EXPECT_EQ(captureErrorMessage([&] { chooseSizes(overrides); }),
                  "m=60 is outside the kernel's context or its array sizes, unless another size "
                  "makes a loop empty; the nearest allowed value is 32");
    EXPECT_THAT(chooseSizes({{"m", 64}}), ElementsAre(64, testing::Gt(0)));
    EXPECT_THAT(chooseSizes({{"m", 60}, {"n", 0}}), ElementsAre(60, 0));
    EXPECT_THAT(chooseSizes({{"n", 0}}), ElementsAre(testing::Gt(0), 0));
}

TEST(DefaultSizes, RunTheDeepestStatementIfNotAllCanRun) {
    const auto kernel = readCKernel(R"(void f(int n, float a[4], float b[4][n]) {
    for (int i = 0; i < 4; i++) {
        if (n < 1)
            a[i] = 0;
        for (int j = 0; j < n; j++)
            b[i][j] += 1;
    }
})");
    EXPECT_THAT(chooseParameters(*kernel, {}, SizePurpose::Timing), ElementsAre(testing::Gt(1000)));
}

} // namespace
} // namespace lw::test
