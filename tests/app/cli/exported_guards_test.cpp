// Exports of MLIR, OpenCL and LLVM IR, run by other compilers on arguments that the model excludes.
#include "app/session/files.h"
#include "tests/support/mlir_runner.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

namespace lw::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class ExportedGuard : public testing::Test {
protected:
    static std::string getCasePath(const std::string& name) {
        return std::string(SOURCE_DIR) + "/tests/fixtures/formats/" + name;
    }

    void exportKernel(const std::string& file, const std::string& output,
                      std::vector<std::string> arguments = {}) const {
        arguments.insert(arguments.begin(), {"export", file, "-o", output});
        const ProcessResult processResult = sandbox.runLoopwright(arguments);
        EXPECT_EQ(processResult.exitCode, 0)
            << processResult.standardOutput << processResult.standardError;
    }

    /// Returns the result of the function `@main` in `file`.
    int runMlirMain(const std::string& file) const {
        return std::stoi(sandbox.runShell(
            "mlir-opt-22 --expand-strided-metadata --lower-affine --convert-scf-to-cf "
            "--convert-to-llvm --reconcile-unrealized-casts " +
            file + " | mlir-runner-22 -entry-point-result=i32"));
    }

    /// Builds and runs kernel.c with `body` as the body of main, for a CPU without FMA unless
    /// `flags` select one.
    ProcessResult runExportedC(const std::string& body, const std::string& flags = "") const {
        sandbox.writeTextFile(
            "main.c", "#include <stdio.h>\n#include \"kernel.c\"\nint main(void) {" + body + "}\n");
        sandbox.runShell(
            "gcc -O2 -ffp-contract=off -Wall -Wextra -Werror -Wno-restrict main.c -lm -o main " +
            flags);
        return sandbox.runProgram(sandbox.getPath("main"), {});
    }

    Sandbox sandbox;
};

TEST_F(ExportedGuard, MlirRunsTheOriginalForAliasedMemrefsAlsoAfterASecondExport) {
    exportKernel(getCasePath("aliased_call.mlir"), "once.mlir",
                 {"--kernel", "f", "--steps", "reverse i"});
    EXPECT_EQ(runMlirMain("once.mlir"), 1);
    exportKernel("once.mlir", "twice.mlir", {"--kernel", "f"});
    EXPECT_EQ(runMlirMain("twice.mlir"), 1);
    const std::string secondExport = sandbox.readTextFile("twice.mlir");
    EXPECT_EQ(secondExport.find("cf.cond_br"), secondExport.rfind("cf.cond_br"));
}

TEST_F(ExportedGuard, MlirChecksGlobalsViewsAndStrides) {
    // @f copies A[i + 1] to B[i], so reversing it is wrong wherever the two or their elements
    // alias.
    const auto expectSameResult = [&](const std::string& source, long offset, long stride,
                                      bool isAliased) {
        SCOPED_TRACE(fmt::format("{}, offset {}, stride {}", source, offset, stride));
        sandbox.writeTextFile("f.mlir",
                              fmt::format(R"(!view = memref<4xi32, strided<[?], offset: ?>>
memref.global @x : memref<8xi32> = dense<[1, 2, 3, 4, 5, 6, 7, 8]>
func.func @f(%A: memref<8xi32>, %B: !view) {{
  %G = memref.get_global @x : memref<8xi32>
  affine.for %i = 0 to 3 {{
    %v = affine.load {0}[%i + 1] : memref<8xi32>
    affine.store %v, %B[%i] : !view
  }}
  return
}}
memref.global @y : memref<8xi32> = dense<0>
func.func @main() -> i32 {{
  %x = memref.get_global @x : memref<8xi32>
  %y = memref.get_global @y : memref<8xi32>
  %offset = arith.constant {1} : index
  %stride = arith.constant {2} : index
  %B = memref.reinterpret_cast {3} to offset: [%offset], sizes: [4], strides: [%stride] : memref<8xi32> to !view
  func.call @f(%x, %B) : (memref<8xi32>, !view) -> ()
  %first = affine.load %B[0] : !view
  return %first : i32
}})",
                                          source, offset, stride, isAliased ? "%x" : "%y"));
        exportKernel("f.mlir", "reversed.mlir", {"--kernel", "f", "--steps", "reverse i"});
        EXPECT_EQ(runMlirMain("reversed.mlir"), runMlirMain("f.mlir"));
    };
    expectSameResult("%G", 0, 1, true);
    expectSameResult("%A", 6, -2, true);
    expectSameResult("%A", 0, 0, false);

    // For disjoint arguments the scheduled block runs: marking it changes the result.
    expectSameResult("%A", 1, 2, false);
    sandbox.runShell(R"(sed -i '0,/affine.store %[0-9]*, %B.*/s///' reversed.mlir)");
    EXPECT_EQ(runMlirMain("reversed.mlir"), 0);
}

TEST_F(ExportedGuard, MlirKeepsTheDeclaredAxesOfAColumnMajorMemref) {
    const auto program = openProgram(getCasePath("column_major.mlir"));
    EXPECT_THAT(
        sandbox.runLoopwrightChecked({"info", program->path}).standardOutput,
        testing::AllOf(HasSubstr("A: double[2000][1500]"), HasSubstr("A[j][i]: contiguous")));
    exportKernel(program->path, "out.mlir");
    const std::string exportedText = sandbox.readTextFile("out.mlir");
    EXPECT_THAT(exportedText.substr(0, exportedText.find("^original:")),
                HasSubstr("affine.load %A[%i, %j]"));
}

TEST_F(ExportedGuard, CChecksTheLaunchTheArgumentsAndOverlap) {
    sandbox.writeTextFile("k.cl", "kernel void k(global const int* a, global int* b, int width) {\n"
                                  "  int i = get_global_id(0);\n  b[i] = a[i / width] + 1;\n}\n");
    exportKernel("k.cl", "kernel.c", {"--global", "8", "--local", "4", "--param", "width=2"});
    EXPECT_THAT(sandbox.readTextFile("kernel.c"), HasSubstr("global size 8, local size 4"));
    const std::string declarations = "int m[12] = {0}; size_t eight = 8, four = 4, two = 2;"
                                     "(void)eight, (void)four, (void)two;";
    EXPECT_EQ(runExportedC(declarations + R"(
      printf("%d ", kernel_launch(1, &four, &four, 2, m, m + 4));
      printf("%d ", kernel_launch(1, &eight, &two, 2, m, m + 4));
      printf("%d ", kernel_launch(1, &eight, &four, 3, m, m + 4));
      printf("%d ", kernel_launch(1, &eight, &four, 2, m, m + 3));
      printf("%d ", m[4]);
      printf("%d ", kernel_launch(1, &eight, NULL, 2, m, m + 4));
      printf("%d", m[11]);)")
                  .standardOutput,
              "-1 -1 -1 -1 0 0 1");
    for (const char* call : {"kernel(3, m, m + 4);", "kernel(2, m, m);"})
        EXPECT_THAT(runExportedC(declarations + call + R"(puts("returned");)").standardOutput,
                    Not(HasSubstr("returned")));
}

TEST_F(ExportedGuard, CRoundsAProductUnderAConditionOnData) {
    for (const std::string extension : {".cl", ".mlir"}) {
        exportKernel(getCasePath("fused_under_if" + extension), "kernel.c", {"--global", "1"});
        EXPECT_EQ(
            runExportedC(R"(double a = 0.1, b = 10, y = -1; kernel(&a, &b, &y); printf("%g", y);)",
                         "-march=native")
                .standardOutput,
            "0")
            << extension;
    }
}

TEST_F(ExportedGuard, CRoundsAnExplicitFmaOnceWithoutFmaInstructions) {
    sandbox.writeTextFile("fma.mlir",
                          R"(func.func @f(%a: memref<1xf32>, %b: memref<1xf32>, %y: memref<1xf32>) {
  %0 = affine.load %a[0] : memref<1xf32>
  %1 = affine.load %b[0] : memref<1xf32>
  %2 = affine.load %y[0] : memref<1xf32>
  %3 = math.fma %0, %1, %2 : f32
  affine.store %3, %y[0] : memref<1xf32>
  return
})");
    sandbox.writeTextFile(
        "fma.c", "void f(float* a, float* b, float* restrict y) {\n"
                 "  for (int i = 0; i < 2; i++) y[i] = __builtin_fmaf(a[i], b[i], y[i]);\n}\n");
    sandbox.runShell("clang-22 -S -emit-llvm -fno-math-errno fma.c");
    for (const std::string& file :
         {getCasePath("exact_fma.cl"), std::string("fma.mlir"), std::string("fma.ll")}) {
        exportKernel(file, "kernel.c", {"--global", "1"});
        EXPECT_EQ(
            runExportedC(
                R"(volatile float tenth = 0.1f; float a[2] = {tenth}, b[2] = {10}, y[2] = {-1};
                                  kernel(a, b, y); printf("%g", y[0]);)")
                .standardOutput,
            "1.49012e-08")
            << file;
    }
}

TEST_F(ExportedGuard, EachWorkItemHasItsOwnTripCount) {
    const auto countIterations = [&](const std::string& file) {
        exportKernel(file, "kernel.c", {"--global", "4", "--local", "4"});
        return runExportedC(
                   R"(int out[4]; kernel(out); for (int i = 0; i < 4; i++) printf("%d ", out[i]);)")
            .standardOutput;
    };
    EXPECT_EQ(countIterations(getCasePath("uneven_rounds.cl")), "1 2 3 4 ");
    for (const auto& [loops, expected] : std::vector<std::pair<std::string, std::string>>{
             {"for (int r = 0; r < 5 - me; r++) { if (r < 2) SYNC; count += r; }", "10 6 3 1 "},
             {"for (int r = 0; r <= me % 3; r++) { count += 2; if (r == 0) SYNC; count++; }",
              "3 6 9 3 "},
             {"for (int r = me; r < 4; r++) { if (r == me) SYNC; count += r; }", "6 6 5 3 "},
             {"for (int t = 0; t < 2; t++) for (int r = 0; r <= me; r++) { if (r == 0) SYNC; "
              "count++; }",
              "2 4 6 8 "},
             {"for (int r = 0; r <= me; r++) { for (int k = r; k < 1; k++) SYNC; count += me; }",
              "0 2 6 12 "}})
        EXPECT_EQ(
            countIterations(sandbox.writeTextFile(
                "k.cl", "#define SYNC barrier(CLK_LOCAL_MEM_FENCE)\n"
                        "kernel void k(global int* out) { int me = get_local_id(0), count = 0;\n" +
                            loops + "\nout[me] = count; }\n")),
            expected)
            << loops;
}

} // namespace
} // namespace lw::test
