#include "app/session/bare_nest.h"
#include "app/session/files.h"
#include "tests/support/kernels.h"
#include "tests/support/shell.h"

#include <gmock/gmock.h>

namespace lw::test {
namespace {

TEST(BareNest, IsWrappedInAFunctionThatOpens) {
    const Sandbox sandbox;
    for (const auto& [nest, expectedText] :
         std::initializer_list<std::pair<const char*, const char*>>{
             {"for (i = 0; i < n; i++)\n    a[i + 1] = s * a[i];",
              "void kernel(int n, double s, double a[n + 1]) {\n    int i;\n    for (i = 0;"},
             {"for (int i = 0; i < N; i++) for (int j = 0; j < M; j++) for (int k = 0; k <= K; k++)"
              " C[i][j] += A[i][k] * B[k][j]; // x[y]",
              "(int K, int M, int N, double A[N][K + 1], double B[K + 1][M], double C[N][M])"},
             {"for (int i = n - 1; i >= 1; i--) for (int j = 0; j < i; j++) a[i - j][2 * j] = 0;",
              "double a[n][2 * n - 3]"},
             {"#define N 64\nfloat a[N];\n#pragma scop\nfor (int i = 0; i < N; i++) a[i] = "
              "sqrt(b[i]);\n"
              "#pragma endscop\n",
              "#include <math.h>\n\n#define N 64\nfloat a[N];\nvoid kernel(double b[N]) {\n    "
              "#pragma"},
             {"int i, j;\nfor (i = 0; i < 9; i++) for (j = 0; j < 4; j++) sum += a[i][j];",
              "double sum;\n\nvoid kernel(double a[9][4]) {\n    int i, j;"},
             {"void kernel(int n) {}\nfor (int i = 0; i < n; i++) a[i] = 0;",
              "}\nvoid kernel2(int n, double a[n]) {"}}) {
        const std::string text = wrapBareNest(nest).value_or("");
        EXPECT_THAT(text, testing::HasSubstr(expectedText));
        EXPECT_EQ(captureErrorMessage([&] { openProgram(sandbox.writeTextFile("k.c", text)); }), "")
            << text;
    }
}

TEST(BareNest, OtherTextIsLeftAlone) {
    for (const char* text : {"", "// for (;;)", "/* for\n(;;) */ int x;", "#define LOOP for (;;)",
                             "void f(int n) { for (int i = 0; i < n; i++) oops }"})
        EXPECT_EQ(wrapBareNest(text), std::nullopt) << text;
}

TEST(BareNest, EveryPrefixOfANestIsHandled) {
    const std::string nest = "for (int i = 0; i < 99999999999 * n; i++) { a[b[i]][-i] = f(x); }";
    for (std::size_t length = 3; length <= nest.size(); ++length)
        EXPECT_THAT(wrapBareNest(nest.substr(0, length)).value_or(""),
                    testing::HasSubstr(nest.substr(0, 3)));
}

} // namespace
} // namespace lw::test
