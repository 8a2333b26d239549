#include "model/analysis/synthetic_bodies.h"
#include "model/kernel/body_parser.h"
#include "model/kernel/body_text.h"
#include "model/support/text.h"
#include "tests/support/kernels.h"

#include <gmock/gmock.h>

namespace lw::test {
namespace {

using testing::HasSubstr;

std::string parseAndPrintBody(const std::string& text) {
    const Kernel kernel = *makeTestVariant(makeBodilessMatmul(64)).kernel;
    return joinStrings(formatBodyLines(kernel, kernel.statements[1],
                                       parseBody(kernel, kernel.statements[1], text)),
                       " ");
}

std::string printSyntheticBody(const std::vector<std::string>& accesses) {
    const Kernel kernel = *makeTestVariant({{{"i, j", "0 <= i, j < n", "i, j", accesses}}}).kernel;
    return joinStrings(formatBodyLines(kernel, kernel.statements[0],
                                       getEffectiveBody(kernel, kernel.statements[0])),
                       " ");
}

TEST(Body, IsParsedAsC) {
    const std::vector<std::pair<std::string, std::string>> cases{
        {"C[i0][i1] = C[i0][i1] + A[i0][i2] * B[i2][i1]", "C[i0][i1] += A[i0][i2] * B[i2][i1];"},
        {"MemRef_C[i0, i1] -= (A[64 * i0 + i2] - B[i2 + 1 - 1][i1]);",
         "C[i0][i1] -= A[i0][i2] - B[i2][i1];"},
        {"float x = sqrtf(A[i0][i2]); if (x > 1e-3f && i1 != 2) C[i0][i1] *= - -x / (B[i2][i1] * "
         "2.)",
         "float t0 = sqrtf(A[i0][i2]); if (t0 > 0.001f && i1 != 2) C[i0][i1] *= -(-t0) / "
         "(B[i2][i1] * 2.0);"},
        {"C[i0][i1] = i2 & 1 | 2 ? max(C[i0][i1], (double)A[i0][i2]) : B[i2][i1]",
         "C[i0][i1] = (i2 & 1) | 2 ? max(C[i0][i1], (double)A[i0][i2]) : B[i2][i1];"},
    };
    for (const auto& [input, expected] : cases) {
        EXPECT_EQ(parseAndPrintBody(input), expected);
        EXPECT_EQ(parseAndPrintBody(expected), expected);
    }
}

TEST(Body, MustMakeExactlyTheStatementsAccesses) {
    const std::vector<std::pair<std::string, std::string>> cases{
        {"C[i0][i1] += A[i2][i0] * B[i2][i1]",
         "column 14: S1 does not read this element of A; it reads C[i0][i1], A[i0][i2], B[i2][i1]"},
        {"A[i0][i2] = C[i0][i1] * B[i2][i1]", "column 1: S1 does not write this element of A"},
        {"C[i0][i1] += A[i0][i2]", "S1 reads B[i2][i1], but this body does not"},
        {"C[i0][i1] += A[i0 * i0][i2]", "must be affine"},
        {"C[i0][i1] += system(1)", "\"system\" is not a pure math function"},
        {"C[i0][i1] += A[i0][i2] % 2", "% needs integers, not float"},
        {"C[i0][i1] += x",
         "column 14: expected an array, iterator or parameter of S1, found \"x\""},
        {"C[i0][i1] += 0x1f", "is not a decimal number"},
        {"C[i0][i1] += \"text\"", "expected a value"},
        {"C[i0][i1] <= 1", "expected an assignment"},
        {"C[i0][i1] = " + std::string(500, '('), "nests deeper"},
    };
    for (const auto& [input, reason] : cases)
        EXPECT_THAT(captureErrorMessage([&] { parseAndPrintBody(input); }), HasSubstr(reason))
            << input;
}

TEST(Body, PrintedSyntheticBodyIsValid) {
    const Kernel kernel =
        *makeTestVariant(
             {{{"i",
                "-5 <= i < n",
                "i",
                {"r a[floor(i/4)]", "r b[i mod 3]", "r c[o] : i <= o <= n", "w d[max(i, 0)]"}}}})
             .kernel;
    const std::vector<std::string> printedLines = formatBodyLines(
        kernel, kernel.statements[0], getEffectiveBody(kernel, kernel.statements[0]));
    EXPECT_EQ(formatBodyLines(kernel, kernel.statements[0],
                              parseBody(kernel, kernel.statements[0], printedLines[0])),
              printedLines);
}

TEST(Body, SyntheticBodiesAccumulateOrAverage) {
    EXPECT_EQ(printSyntheticBody({"r c[i]", "r a[i, j]", "r b[j]", "w c[i]"}),
              "c[i] += a[i][j] * b[j];");
    EXPECT_EQ(printSyntheticBody({"r a[i - 1]", "r a[i + 1]", "w b[i]"}),
              "b[i] = (a[i - 1] + a[i + 1]) * 0.5;");
    EXPECT_EQ(printSyntheticBody({"r a[i]", "r a[j]", "w a[i]"}), "a[i] = (a[i] + a[j]) * 0.5;")
        << "an accumulator that is also one of its own terms would overflow";
    EXPECT_EQ(printSyntheticBody({"w b[i]", "r a[i]", "w a[i]"}),
              "double t0 = a[i]; double t1 = a[i] + 1.0; b[i] = t0; a[i] = t1;");
}

} // namespace
} // namespace lw::test
