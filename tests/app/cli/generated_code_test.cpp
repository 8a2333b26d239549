// The generated code has the same results, memory accesses and side effects as the original.
#include "app/session/files.h"
#include "codegen/c/lowering.h"
#include "model/kernel/body_text.h"
#include "model/kernel/parameters.h"
#include "model/support/text.h"
#include "tests/support/kernels.h"
#include "tests/support/shell.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

namespace lw::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class ExportedCode : public testing::Test {
protected:
    void exportFixture(const std::string& name, const std::string& steps) const {
        sandbox.writeTextFile("original.c",
                              readText(SOURCE_DIR "/tests/fixtures/generated_code/" + name));
        const ProcessResult processResult = sandbox.runLoopwright(
            {"export", "original.c", "--kernel", "f", "--steps", steps, "-o", "export.c"});
        ASSERT_EQ(processResult.exitCode, 0)
            << processResult.standardOutput << processResult.standardError;
    }

    /// Builds the original and the export with both compilers, and requires equal output, no report
    /// from UBSan, and that the scheduled loops ran.
    void expectEqualOutput(const std::string& name, const std::string& steps,
                           const std::string& flags = "-O1") const {
        SCOPED_TRACE(name + ": " + steps + ", " + flags);
        exportFixture(name, steps);
        sandbox.runShell(
            R"(sed -i 's|// The scheduled loops have run.|{ int dprintf(int, const char*, ...); dprintf(2, "scheduled"); }|' export.c)");
        for (const char* compiler :
             {"gcc -ffp-contract=off", "clang-22 -Wl,-rpath,/usr/lib/llvm-22/lib"}) {
            const auto buildAndRun = [&](const char* file) {
                sandbox.runShell(
                    fmt::format("{} {} -fopenmp -fsanitize=undefined -fno-sanitize-recover=all "
                                "{} -lm -o program",
                                compiler, flags, file));
                return sandbox.runProgram("env", {"OMP_NUM_THREADS=3", "./program"});
            };
            const ProcessResult expected = buildAndRun("original.c");
            const ProcessResult actual = buildAndRun("export.c");
            EXPECT_EQ(expected.exitCode, 0) << compiler << expected.standardError;
            EXPECT_EQ(actual.exitCode, 0) << compiler << actual.standardError;
            EXPECT_EQ(actual.standardOutput, expected.standardOutput) << compiler;
            EXPECT_THAT(actual.standardError, HasSubstr("scheduled")) << compiler;
        }
    }

    History openSource(const std::string& source) const {
        return History(openProgram(sandbox.writeTextFile("kernel.c", source)));
    }

    Legality checkSteps(const std::string& source, const std::string& steps) const {
        History history = openSource(source);
        history.applyEdit(steps);
        return checkLegality(history.getCurrentExploration().variant).legality;
    }

    Sandbox sandbox;
};

TEST_F(ExportedCode, SignedArithmeticWrapsAsUnderFwrapv) {
    expectEqualOutput("integer_wrapping.c", "unroll i 2", "-O1 -fwrapv");
    expectEqualOutput("integer_wrapping.c", "vectorize i 4", "-O1 -fwrapv");
    expectEqualOutput("overflowing_condition.c", "reverse i", "-O1 -fwrapv");
}

TEST_F(ExportedCode, AReorderedSumDoesNotOverflow) {
    expectEqualOutput("reordered_sum.c", "vectorize i 2");
}

TEST_F(ExportedCode, ProductsAreRoundedAsInTheBuildOfTheOriginal) {
    for (const char* flags : {"-O1", "-O1 -march=native", "-O2 -march=native -ffp-contract=off"})
        expectEqualOutput("rounding.c", "vectorize i 2", flags);
    expectEqualOutput("rounding.c", "reverse i", "-O1 -march=native");
}

TEST_F(ExportedCode, ConditionalStoresStayConditional) {
    for (const char* steps : {"vectorize j 4", "jam j 2", "pack maximum j", "parallel j"})
        expectEqualOutput("read_only_output.c", steps);
}

TEST_F(ExportedCode, InactiveLanesHaveNoEffect) {
    expectEqualOutput("inactive_lanes.c", "jam i 2; vectorize j 4");
    expectEqualOutput("tile_below_vector.c", "tile S0.i=8 S1.j=2; vectorize S1.i 16");
}

TEST_F(ExportedCode, StridedLoadReadsGapsOnlyIfOriginalDoes) {
    expectEqualOutput("strided_load.c", "vectorize i 4", "-O1 -march=native -fsanitize=address");
    for (const char* source : {"void f(int n, float *x, float *y) { for (int i = 0; i < n; i++) "
                               "y[i] = x[2 * i] * x[2 * i + 1]; }",
                               "void f(int n, float x[][2], float *y) { for (int i = 0; i < n; "
                               "i++) y[i] = x[i][0] * x[i][1]; }"}) {
        History history = openSource(source);
        history.applyEdit("vectorize i 4");
        const std::string code = lowerToC(history.getCurrentExploration().variant).source;
        EXPECT_THAT(code, HasSubstr("deinterleave2_f32x4"));
        EXPECT_THAT(code, testing::Not(HasSubstr("load_every2")));
    }
}

TEST_F(ExportedCode, ErrnoIsThatOfTheLastErrorInTheOriginalOrder) {
    for (const char* steps : {"reorder j i; parallel j", "reverse j; vectorize j 4"})
        expectEqualOutput("errno_order.c", steps);
}

TEST_F(ExportedCode, ThreadsShareTheFloatingPointEnvironmentOfTheCaller) {
    expectEqualOutput("floating_point_environment.c", "parallel i", "-O1 -frounding-math");
}

TEST_F(ExportedCode, APeeledIterationOfAParallelReductionStaysOnOneThread) {
    expectEqualOutput("peeled_iteration.c", "parallel S0.k; jam S2.j 3; vectorize S1.k 2");
}

TEST_F(ExportedCode, LargeBuffersDoNotOverflowASmallStack) {
    expectEqualOutput("large_private_array.c", "privatize row i; parallel i");
}

TEST_F(ExportedCode, AddsNoWarning) {
    for (const auto& [name, steps] : {std::pair{"warn_limits.c", "unroll i 2"},
                                      {"warn_unused.c", "privatize s j; vectorize j 2"}}) {
        exportFixture(name, steps);
        for (const std::string compiler : {"gcc", "clang-22"})
            EXPECT_NO_THROW(sandbox.runShell(compiler + " -O2 -Wall -Wextra -Werror -c export.c"));
    }
}

TEST_F(ExportedCode, PacksOnlyElementsThatAreCertainlyAccessed) {
    const auto getPackError = [&](const std::string& statement) {
        return captureErrorMessage([&] {
            openSource("void f(int n, float b, const float *c, float (*y)[8]) {\n"
                       "for (int i = 0; i < n; i++) for (int j = 0; j < 8; j++) " +
                       statement + "}")
                .applyEdit("pack c i");
        });
    };
    EXPECT_THAT(getPackError("y[i][j] = b != 0 ? c[j] : 1;"),
                HasSubstr("under a condition on data"));
    EXPECT_THAT(getPackError("y[i][j] = b != 0 && c[j] > 0;"),
                HasSubstr("under a condition on data"));
    EXPECT_EQ(getPackError("y[i][j] = j > 0 ? c[j - 1] : 1;"), "");
    EXPECT_EQ(getPackError("y[i][j] = b != 0 ? c[j] : -c[j];"), "");
    EXPECT_EQ(getPackError("if (b != 0) y[i][j] = c[j]; else y[i][j] -= c[j];"), "");
    EXPECT_EQ(getPackError("if (c[j] > 0) y[i][j] = c[j];"), "");
}

TEST_F(ExportedCode, AnIndirectSubscriptMayReachBeyondTheDeclaredRange) {
    const auto checkFusion = [&](const std::string& declaration, const std::string& element) {
        return checkSteps(fmt::format("void f(int n, {}, const int *index, double *v) {{\n"
                                      "for (int i = 0; i < n; i++) {} = 100;\n"
                                      "for (int j = 0; j < n; j++) v[j] = u[index[j]]; }}",
                                      declaration, element),
                          "fuse S0.i S1.j");
    };
    EXPECT_EQ(checkFusion("double *u", "u[-1 - i]"), Legality::Illegal);
    EXPECT_EQ(checkFusion("double u[4]", "u[4 + i]"), Legality::Illegal);
}

TEST_F(ExportedCode, PaddedRowsKeepTheirLength) {
    const History history = openSource(
        "void f(int n, int m, int *G) { for (int i = 0; i < n; i++) for (int j = 0; j < m; j++)\n"
        "G[i * (m + 1) + j] = i * (m + 1) + j; }");
    const Kernel& kernel = *history.getCurrentExploration().variant.kernel;
    for (const long size : {4, 40})
        EXPECT_THAT(computeArrayShapes(kernel, chooseParameters(kernel, {{"n", 3}, {"m", size}},
                                                                SizePurpose::Timing))
                        .front()
                        .extents,
                    ElementsAre(3, size + 1));
}

TEST_F(ExportedCode, OutOfBoundsAccessOfDeclaredArrayIsReported) {
    const auto getOpenError = [&](const std::string& source) {
        return captureErrorMessage([&] { openSource(source); });
    };
    EXPECT_THAT(
        getOpenError("float A[100];\nvoid f(void) {\nfor (int i = 0; i <= 100; i++)\nA[i] = 1; }"),
        HasSubstr("write of A[100] (A has 100 elements) (line 4)"));
    EXPECT_THAT(
        getOpenError(
            "float A[4][4];\nvoid f(void) { for (int i = 0; i < 4; i++) A[i][0] = A[i - 1][1]; }"),
        HasSubstr("read of A[-1][1]"));
    EXPECT_THAT(
        getOpenError(
            "float A[4][4];\nvoid f(void) { for (int i = 0; i < 4; i++) A[i][i + 1] = 1; }"),
        HasSubstr("write of A[3][4]"));
    EXPECT_THAT(getOpenError("void f(float *y) { for (int i = 0; i < 4; i++) {\n"
                             "float t[2]; t[0] = y[i]; t[2] = 1; y[i] = t[0]; } }"),
                HasSubstr("write of t[2] (t has 2 elements)"));
    EXPECT_EQ(getOpenError("void f(float A[100]) { for (int i = 0; i <= 100; i++) A[i] = 1; }"),
              "");
    EXPECT_EQ(
        getOpenError(
            "float A[100];\nvoid f(int *c) { for (int i = 0; i <= 100; i++) if (c[i]) A[i] = 1; }"),
        "");
    const History history =
        openSource("float A[100];\nvoid f(int n) { for (int i = 0; i < n; i++) A[i] = 1; }");
    EXPECT_THAT(captureErrorMessage([&] {
                    chooseParameters(*history.getCurrentExploration().variant.kernel, {{"n", 101}},
                                     SizePurpose::Timing);
                }),
                HasSubstr("the nearest allowed value is 100"));
}

TEST_F(ExportedCode, SubscriptsWithConversionsAreAffineWherePossible) {
    const auto formatBody = [&](const std::string& subscript) {
        const History history =
            openSource("#include <math.h>\nvoid f(int n, float *A, const float B[16]) {\n"
                       "for (int i = 0; i < n; i++) A[i] = B[" +
                       subscript + "]; }");
        const Kernel& kernel = *history.getCurrentExploration().variant.kernel;
        const Statement& statement = kernel.statements.front();
        return joinStrings(formatBodyLines(kernel, statement, statement.body.value_or(Body())),
                           " ");
    };
    EXPECT_EQ(formatBody("(int)fmin(4.5, 100) & 15"), "A[i] = B[4];");
    EXPECT_THAT(formatBody("(unsigned)i > 0 ? (unsigned)i - 1 : 0"),
                testing::Not(HasSubstr("unsigned")));
    EXPECT_EQ(formatBody("(int)(i * 0.5) & 15"), "A[i] = B[(int)((double)i * 0.5) & 15];");
}

} // namespace
} // namespace lw::test
