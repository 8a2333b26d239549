#include "codegen/c/cxx_conversion.h"

#include <gmock/gmock.h>

namespace lw {
namespace {

TEST(CxxConversion, ArrayParametersBecomePointers) {
    EXPECT_EQ(convertToCxx("void f(long n, const unsigned char A[static restrict 4][n][2],\n"
                           "       double B[restrict], float *restrict c) {\n"),
              "void f(long n, const void *__restrict A_start,\n"
              "       void *__restrict B_start, float *__restrict c) {\n"
              "  typedef const unsigned char (*A_rows)[n][2];\n"
              "  A_rows A = (A_rows)A_start;\n"
              "  (void)A;\n"
              "  typedef double (*B_rows);\n"
              "  B_rows B = (B_rows)B_start;\n"
              "  (void)B;\n");
}

TEST(CxxConversion, AnAllocationNamesItsRowType) {
    EXPECT_EQ(
        convertToCxx(
            "  signed char (*restrict t)[max(n, 1)][4] = (signed char (*)[max(n, 1)][4])p;\n"),
        "  typedef signed char (*t_rows)[max(n, 1)][4]; t_rows __restrict t = (t_rows)p;\n");
}

TEST(CxxConversion, ASubscriptThatStartsWithRestrictIsNotAParameter) {
    const std::string code = "if (c) {\n  x = 0; else A[restricted] = unrestrict;\n{\n";
    EXPECT_EQ(convertToCxx(code), code);
}

TEST(CxxConversion, AMegabyteLongLineIsConverted) {
    const std::string name(1 << 20, 'a');
    const std::string result =
        convertToCxx("void f(int " + name + "[restrict]); // " + name + '\n');
    EXPECT_TRUE(result == "void f(void *__restrict " + name + "_start); // " + name + '\n');
    const std::string brackets = std::string(1 << 20, '[') + '\n';
    EXPECT_TRUE(convertToCxx(brackets) == brackets);
}

} // namespace
} // namespace lw
