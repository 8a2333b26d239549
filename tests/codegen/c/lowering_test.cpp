#include "codegen/c/lowering.h"
#include "tests/support/kernels.h"
#include "tests/support/shell.h"

#include <gmock/gmock.h>

namespace lw::test {
namespace {

using testing::HasSubstr;
using testing::Not;

std::string lowerExpressionToC(const std::string& expression) {
    return lowerToC(makeTestVariant({{{"i",
                                       "0 <= i < n",
                                       "i",
                                       {"r a[i]", "r b[i]", "r c[i]", "w d[i]"},
                                       "d[i] = " + expression}}}))
        .source;
}

TEST(Lowering, EmitsReadableLoops) {
    EXPECT_THAT(lowerToC(loadExampleVariant("matmul", "reorder k j")).source, testing::EndsWith(R"(
void kernel(long n, float C[restrict][n],
            const float A[restrict][n],
            const float B[restrict][n]) {
  for (long i = 0; i < n; i++) {
    for (long j = 0; j < n; j++)
      C[i][j] = 0;
    for (long k = 0; k < n; k++)
      for (long j = 0; j < n; j++)
        C[i][j] = FMAF(A[i][k], B[k][j], C[i][j]);
  }
}
)"));
}

TEST(Lowering, FusesMultiplyAddsByClangsRule) {
    EXPECT_THAT(lowerExpressionToC("a[i] * b[i] + c[i] * c[i]"),
                HasSubstr("FMA(a[i], b[i], c[i] * c[i])"));
    EXPECT_THAT(lowerExpressionToC("c[i] - a[i] * b[i]"), HasSubstr("FMA(-a[i], b[i], c[i])"));
    EXPECT_THAT(lowerExpressionToC("-(a[i] * b[i]) - c[i]"), HasSubstr("FMA(-a[i], b[i], -c[i])"));
    EXPECT_THAT(lowerExpressionToC("(float)a[i] * (float)b[i] + c[i]"), Not(HasSubstr("FMA")));
    EXPECT_THAT(lowerExpressionToC("2.0 * 3.0 + a[i] / b[i] / c[i]"), Not(HasSubstr("FMA")));
}

TEST(Lowering, APrivateScalarIsALocalUntilItsIterationsInterleave) {
    EXPECT_THAT(lowerToC(loadExampleVariant("column-norms", "privatize sum j; parallel j")).source,
                testing::AllOf(HasSubstr("double sum_x = 0;"), Not(HasSubstr("sum_x["))));
    EXPECT_THAT(lowerToC(loadExampleVariant("column-norms", "privatize sum j; reorder i j")).source,
                HasSubstr("sum_x[j]"));
}

TEST(Lowering, ExportsWithReservedNamesCompileWithoutWarnings) {
    const KernelSpec reservedNamesKernel{
        {{"do, min_",
          "0 <= do < int and 0 <= min_ <= do",
          "do, min_",
          {"r linux[do]", "r FMA[min_]", "r kernel[]", "w for[do, min_] : do > 2"}}},
        "int, unused",
        "int >= 0"};
    const std::vector<Variant> variants{
        makeTestVariant(reservedNamesKernel, "tile do=4; parallel do_t"),
        loadExampleVariant("matmul", "jam i 2; vectorize j 8; parallel i"),
        loadExampleVariant("column-norms", "privatize sum j; parallel j"),
        loadExampleVariant("jacobi", "skew S0.j S0.i -1; tile S0.i=3 S0.j=5"),
        makeTestVariant(
            makeBodilessMatmul(1021),
            "reorder S1.i2 S1.i1; tile S1.i2=128 S1.i1=32; reorder S1.i2_t S1.i1_t S1.i0 "
            "S1.i1 S1.i2; jam S1.i0 6; vectorize S1.i1 8; jam S1.i1 4"),
        makeTestVariant(makeBodilessMatmul(100), "shift i1 3; vectorize i1 8")};
    const Sandbox sandbox;
    for (const Variant& variant : variants) {
        sandbox.writeTextFile("k.c",
                              exportStandaloneC(variant, {"a comment that ends in \\",
                                                          "or in ?\?/ nothing", "*/\n#error"}));
        for (const char* compiler : {"gcc", "clang-22"}) {
            const ProcessResult processResult =
                sandbox.runProgram(compiler, {"-std=gnu11", "-O1", "-Wall", "-Wextra", "-Werror",
                                              "-Wno-pass-failed", "-fopenmp", "-c", "k.c"});
            EXPECT_EQ(processResult.exitCode, 0) << processResult.standardError;
        }
    }
}

} // namespace
} // namespace lw::test
