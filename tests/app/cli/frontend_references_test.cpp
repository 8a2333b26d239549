// The reference implementations for LLVM IR, MLIR and OpenCL agree with the model and detect
// front-end translation errors.
#include "app/session/files.h"
#include "app/session/tools.h"
#include "codegen/measurement/export_check.h"
#include "model/formats/common/reference.h"
#include "model/support/json_input.h"
#include "tests/support/kernels.h"
#include "tests/support/shell.h"

#include <gmock/gmock.h>

namespace lw::test {
namespace {

using testing::HasSubstr;

class FrontendReference : public testing::Test {
protected:
    using Arguments = std::vector<std::string>;

    /// The JSON reply, with the exit status and standard error as two more keys.
    Json runCommand(Arguments arguments, const Arguments& options = {}) const {
        arguments.append_range(options);
        arguments.emplace_back("--json");
        const ProcessResult processResult = sandbox.runLoopwright(arguments);
        Json reply = processResult.standardOutput.empty() ? Json::object()
                                                          : parseJson(processResult.standardOutput);
        reply.update({{"status", processResult.exitCode}, {"stderr", processResult.standardError}});
        return reply;
    }

    void expectMatch(const std::string& file, const Arguments& options = {}) const {
        const Json reply = runCommand({"export", file, "-o", "exported.c"}, options);
        EXPECT_EQ(reply["status"], 0) << reply;
        EXPECT_EQ(reply.value("reference", Json()), "source") << reply;
    }

    /// Saves `file`, replaces `correctText` by `corruptedText` in the saved front-end output, and
    /// expects verification to fail.
    void expectMistranslationDetected(const std::string& file, const Arguments& options,
                                      const std::string& correctText,
                                      const std::string& corruptedText) const {
        ASSERT_EQ(runCommand({"export", file, "-o", "saved.loopwright"}, options)["status"], 0);
        std::filesystem::remove(sandbox.getPath(file));
        const Json intactReply = runCommand({"run", "saved.loopwright"});
        EXPECT_EQ(intactReply["verified"], true) << intactReply;
        EXPECT_EQ(intactReply["reference"], "source") << intactReply;

        Json savedJson = parseJson(sandbox.readTextFile("saved.loopwright"));
        std::string frontendOutput = savedJson["source"]["answer"].dump();
        ASSERT_THAT(frontendOutput, HasSubstr(correctText));
        savedJson["source"]["answer"] = parseJson(frontendOutput.replace(
            frontendOutput.find(correctText), correctText.size(), corruptedText));
        sandbox.writeTextFile("saved.loopwright", savedJson.dump());
        const Json runReply = runCommand({"run", "saved.loopwright"});
        EXPECT_EQ(runReply["status"], 1) << runReply;
        EXPECT_EQ(runReply["verified"], false);
        const Json exportReply = runCommand({"export", "saved.loopwright", "-o", "exported.c"});
        EXPECT_EQ(exportReply["status"], 1) << exportReply;
        EXPECT_THAT(exportReply.dump(), HasSubstr("out["));
        EXPECT_FALSE(std::filesystem::exists(sandbox.getPath("exported.c")));
    }

    static std::string getFixturePath(const std::string& name) {
        return std::string(SOURCE_DIR) + "/tests/fixtures/" + name;
    }

    Sandbox sandbox;
};

TEST_F(FrontendReference, DetectsMistranslatedLlvmIr) {
    sandbox.writeTextFile("k.c", "void f(int n, float* restrict out, float* a, float* b) {\n"
                                 "  for (int i = 0; i < n; i++) out[i] = a[i] / b[i];\n}\n");
    sandbox.runShell("clang-22 -S -emit-llvm -fno-discard-value-names k.c -o k.ll");
    expectMistranslationDetected("k.ll", {"--param", "n=100"}, "f32 / ", "f32 * ");
}

TEST_F(FrontendReference, DetectsMistranslatedMlir) {
    sandbox.writeTextFile("k.mlir", R"(func.func @f(%a: memref<9xf32>, %out: memref<9xf32>) {
  affine.for %i = 0 to 9 {
    %x = affine.load %a[%i] : memref<9xf32>
    %y = math.sqrt %x : f32
    affine.store %y, %out[%i] : memref<9xf32>
  }
  return
})");
    expectMistranslationDetected("k.mlir", {}, "sqrtf", "cbrtf");
}

TEST_F(FrontendReference, DetectsMistranslatedOpenCl) {
    sandbox.writeTextFile("k.cl",
                          R"(kernel void f(global float* a, global float* out, local float* tile) {
  tile[get_local_id(0)] = a[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  out[get_global_id(0)] = sqrt(tile[7 - get_local_id(0)]);
})");
    expectMistranslationDetected("k.cl", {"--global", "32", "--local", "8"}, "sqrtf", "cbrtf");
}

TEST_F(FrontendReference, BindsTheLiveInValuesOfARegion) {
    for (const std::string region :
         {"inner_of_outer_loop", "row_of_outer_loop", "alternating_planes", "quotient", "product",
          "product_and_factors", "members", "scalars", "rows_in_memory", "narrow_subscript",
          "error_exit"}) {
        SCOPED_TRACE(region);
        expectMatch(getFixturePath("regions.c"), {"--as-polly", "--kernel", region});
    }
    sandbox.runShell("clang-22 -S -emit-llvm -o regions.ll " + getFixturePath("regions.c"));
    for (const std::string region : {"members", "rows_in_memory"}) {
        SCOPED_TRACE(region + " in IR");
        expectMatch("regions.ll", {"--kernel", region});
    }
    // Here Polly hoists the load of `scale`, and still models its value as a scalar.
    sandbox.runShell("clang-22 -O1 -c -emit-llvm -o regions.bc " + getFixturePath("regions.c"));
    expectMatch("regions.bc", {"--kernel", "members"});
}

TEST_F(FrontendReference, TimesWithFastMathFlagsAndComparesWithoutThem) {
    // LLVM hoists `m > 0` out of the region, which is the body of the outer loop.
    sandbox.writeTextFile("k.c", R"(void opaque(void);
void f(int n, int m, const float* restrict a, float* restrict sums) {
  for (int t = 0; t < n; t++) {
    opaque();
    for (int i = 0; i < 4; i++) {
      float sum = m > 0;
      for (int j = 0; j < m; j++) sum += a[i + j] / 3;
      sums[i] = sum;
    }
  }
})");
    sandbox.runShell("clang-22 -O1 -ffast-math -c -emit-llvm k.c -o k.bc");
    expectMatch("k.bc");
    const auto program = openProgram(sandbox.getPath("k.bc"));
    const ReferenceModule reference =
        buildReference(*program, *program->entries.front().kernel, runTool, {})
            .value_or(ReferenceModule());
    EXPECT_THAT(reference.timingIr, HasSubstr("fadd fast"));
    EXPECT_THAT(reference.ir, HasSubstr("fadd float"));
    EXPECT_EQ(runCommand({"run", "k.bc", "--param", "arg1=1000"})["verified"], true);
}

TEST_F(FrontendReference, RunsOnlyTheRegion) {
    sandbox.writeTextFile(
        "k.c",
        "#include <stdio.h>\n"
        "__attribute__((constructor)) void start(void) { fopen(\"ran\", \"w\"); }\n"
        "double a[50];\n"
        "void f(void) { start(); for (int i = 1; i < 50; i++) a[i] += a[i - 1]; start(); }\n");
    expectMatch("k.c", {"--as-polly"});
    EXPECT_FALSE(std::filesystem::exists(sandbox.getPath("ran")));
}

TEST_F(FrontendReference, ComparesAJscopWithItsAttachedSource) {
    const std::string jscopPath = exportWithPolly(sandbox, makeMatmulProgram(20));
    expectMatch(jscopPath, {"--attach", "kernel.c"});
    EXPECT_EQ(runCommand({"run", jscopPath})["reference"], "model");
}

TEST_F(FrontendReference, PassesEachKindOfMlirArgumentAndResult) {
    const std::string file = getFixturePath("mlir/interfaces.mlir");
    const auto program = openProgram(file);
    EXPECT_EQ(program->entries.size(), 8);
    for (const Program::Entry& entry : program->entries) {
        SCOPED_TRACE(entry.kernel->name);
        expectMatch(file, {"--kernel", entry.kernel->name});
    }
}

TEST_F(FrontendReference, DefinesOpenClsBuiltinsAndBarriers) {
    const std::string file = getFixturePath("opencl/constructs.cl");
    const auto program = openProgram(file, {.launchConfig = {{32, 8}, {8, 4}}});
    for (const Program::Entry& entry : program->entries) {
        SCOPED_TRACE(entry.kernel->name);
        const std::optional<ReferenceModule> reference =
            buildReference(*program, *entry.kernel, runTool, {});
        EXPECT_TRUE(reference && !reference->isTimingBaseline);
        const ExportCheck exportCheck = checkExport(History(program, entry.kernel->name), runTool);
        EXPECT_EQ(exportCheck.mismatch, "");
        EXPECT_EQ(exportCheck.referenceKind, ReferenceKind::Source)
            << testing::PrintToString(exportCheck.notes);
    }
}

} // namespace
} // namespace lw::test
