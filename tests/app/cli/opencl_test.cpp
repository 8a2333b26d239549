// End-to-end tests of OpenCL input: launches, supported and unsupported constructs, and files.
#include "app/session/files.h"
#include "codegen/protocol/npy.h"
#include "model/formats/common/format.h"
#include "model/kernel/work_groups.h"
#include "model/reports/outline.h"
#include "tests/app/cli/opencl_fixture.h"
#include "tests/support/kernels.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <numeric>

namespace lw::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using ArgumentList = std::vector<std::string>;

TEST_F(OpenCl, ShowsGroupsRegionsAndBarriers) {
    const auto program =
        openProgram(getExamplePath("opencl/tiled-matmul.cl"), {.launchConfig = {{64, 32}}});
    const Variant variant = makeBaselineVariant(program->entries.front().kernel);
    EXPECT_EQ(formatLoopStructure(variant),
              "gy{gx{ly{lx{S0}} t{ly{lx{S1 S2}} ly{lx{k{S3}}}} ly{lx{S4}}}}");
    ArgumentList rowLabels;
    for (const OutlineRow& row : buildOutline(variant)) {
        if (row.node.begin == 0 && row.isLoop)
            rowLabels.push_back(row.workGroupRole);
        for (const OutlineBarrier& barrier : row.barriers)
            rowLabels.push_back(fmt::format("{} {} at {}", row.name, barrier.text, barrier.depth));
    }
    EXPECT_THAT(rowLabels, ElementsAre("groups", "groups", "work-items", "work-items",
                                       "S2 barrier on line 14 at 3", "S3 barrier on line 17 at 3"));
    EXPECT_THAT(runCommand("info", getExamplePath("opencl/halo-stencil.cl"), {}),
                AllOf(HasSubstr("[18][18]  (local memory"), HasSubstr("(if lx == 15)"),
                      HasSubstr("= in[16 * gy + 17][16 * gx + lx + 1]")));
}

TEST_F(OpenCl, DefaultLaunchIsSmallerForLongRunningWorkItems) {
    const auto checkWithDefaultLaunch = [&](const std::string& loops) {
        return runCommand("check", writeKernel(loops + " a[i] += b[k];"), {});
    };
    EXPECT_THAT(checkWithDefaultLaunch("for (int k = 0; k < 9; k++)"),
                HasSubstr("--global 4194304"));
    for (const char* loops : {"for (int k = 0; k < n; k++)", "for (int k = 0; k < 5000; k++)",
                              "for (int j = 0; j < 50; j++) for (int k = 0; k < 50; k++)"})
        EXPECT_THAT(checkWithDefaultLaunch(loops), HasSubstr("--global 4096")) << loops;
}

TEST_F(OpenCl, SizeArgumentsDefaultToLaunchSizeAndOthersToOne) {
    const std::string file =
        writeKernel("if (i > k && i < n) b[i] = a[k * n + i] + step;", ", int k, int step");
    EXPECT_THAT(runCommand("run", file), HasSubstr("Using n=64, k=1, step=1"));
}

TEST_F(OpenCl, ReportsUnsupportedConstructsByName) {
    for (const auto& [body, cause] : std::vector<std::pair<std::string, std::string>>{
             {"atomic_compare_exchange_strong_explicit((global atomic_int*)b, a, 1, "
              "memory_order_relaxed, memory_order_relaxed, memory_scope_work_group);",
              "line 3: cannot model the atomic operation atomic_compare_exchange_strong"},
             {"while (((volatile global int*)a)[0] > 0) {} b[i] = 1;",
              "line 3: cannot model a loop that waits for another work-item"},
             {"b[i] = mad_sat(a[i], 3, 4);", "line 3: cannot model a call to mad_sat"},
             {"b[i] = ((global char*)b)[256 + i];", "the use of b as both"},
             {"local int s[4]; s[l] = a[i]; barrier(1); b[i] = s[0];",
              "line 3: [gx=0, lx=4] accesses element 4 of s, which has size 4"},
             {"b[i] = c;", "k.cl: line 3, column 8: error: use of undeclared identifier 'c'"}})
        EXPECT_THAT(runCommand("info", writeKernel(body)),
                    AllOf(HasSubstr("exit 2"), HasSubstr(cause)));
    EXPECT_THAT(
        runCommand("info", writeKernel("b[i] = read_imagei(p, (int2)(i, 0)).x;", ", image2d_t p")),
        AllOf(HasSubstr("exit 2"),
              HasSubstr("line 3: cannot model the image operation read_imagei")));
    const std::string file = writeKernel("b[i] = l;");
    EXPECT_THAT(runCommand("info", file, {"--global", "10", "--local", "4"}),
                HasSubstr("not a multiple"));
    EXPECT_THAT(runCommand("info", file, {"--global", "0"}), HasSubstr("exit 2"));
    EXPECT_THAT(runCommand("info", file, {"--local-arg", "tile"}),
                HasSubstr("no kernel has a pointer argument"));
    EXPECT_THAT(runCommand("info", getExamplePath("opencl/tiled-matmul.cl")),
                HasSubstr("requires groups of 16,16,1"));
}

std::string getFormatFixture(const std::string& name) {
    return std::filesystem::path(SOURCE_DIR) / "tests/fixtures/formats" / name;
}

TEST_F(OpenCl, StridedLoopsAndAffineBreaksStayAffine) {
    const auto expectAffineRun = [&](const std::string& file, const std::string& kernel) {
        EXPECT_THAT(runCommand("run", getFormatFixture(file),
                               {"--kernel", kernel, "--global", "8", "--local", "8"}),
                    AllOf(HasSubstr("exit 0"), HasSubstr("checked against the source"),
                          testing::Not(HasSubstr("max_trip_count"))))
            << kernel;
    };
    for (const char* kernel : {"by_size", "by_int", "by_grid", "last_takes_rest"})
        expectAffineRun("stride_loop.cl", kernel);
    expectAffineRun("affine_break.cl", "rounds");
}

TEST_F(OpenCl, DefaultArgumentsLeaveWorkToDo) {
    for (const auto& [body, expected] : std::vector<std::pair<std::string, std::string>>{
             {"if (i < n - 1 - m) b[i] = 1;", "n=64, m=1"},
             {"for (int k = i; k < n; k += m) b[k] = 1;", "n=1024, m=64"},
             {"if (i < n * m) b[i / n * 100 + i % n] = 1;", "n=8, m=8"},
             {"for (int k = 0; k < n; k++) b[i] += a[m * k + i];", "n=64, m=64"}})
        EXPECT_THAT(runCommand("run", writeKernel(body, ", int m")),
                    AllOf(HasSubstr("exit 0"), HasSubstr("Using " + expected)))
            << body;
}

TEST_F(OpenCl, GeneratesInputsThatAreValidAsIndicesAndSizes) {
    for (const char* body : {"for (int k = a[i]; k < a[i + 1]; k++) b[i] += c[a[64 + k]];",
                             "b[i] = c[517 * a[i] + i];", "b[i] = c[1000 / a[i] * a[i + 1]];",
                             "for (int k = 0; k < a[i] * a[i + 1]; k++) b[i] += k;"})
        EXPECT_THAT(runCommand("run", writeKernel(body, ", global int* c")),
                    AllOf(HasSubstr("exit 0"), HasSubstr("checked against the source")))
            << body;
}

TEST_F(OpenCl, ExportTrapsIfALoopExceedsTheTripLimit) {
    for (const char* loop :
         {"for (int k = 0; k < a[i]; k++) b[i]++;", "for (uint k = a[i]; k != 0; k--) b[i]++;"}) {
        EXPECT_THAT(runCommand("export", writeKernel(loop), {"--global", "1", "-o", "kernel.c"}),
                    AllOf(HasSubstr("exit 0"), HasSubstr("(line 3)")));
        sandbox.writeTextFile("main.c", R"(#include "kernel.c"
            int atoi(const char*), printf(const char*, ...);
            int main(int, char** words) {
                int a = atoi(words[1]), b = 0;
                kernel(0, 200, &a, &b);
                printf("%d ", b);
            })");
        EXPECT_EQ(sandbox.runShell("gcc -O1 main.c -lm; ./a.out 0; ./a.out 200; "
                                   "./a.out 201 || echo trapped"),
                  "0 200 trapped\n")
            << loop;
    }
}

TEST_F(OpenCl, ReadsAStructureWithFieldsOfSeveralTypes) {
    const std::string structure = "struct Item { float weight; int count; long offset; };\n";
    sandbox.writeTextFile("k.cl", structure + R"(
        kernel void k(global const struct Item* items, global float* out) {
            const struct Item item = items[get_global_id(0)];
            out[get_global_id(0)] = item.weight * item.count + item.offset;
        })");
    EXPECT_THAT(runCommand("export", "k.cl", {"--global", "2", "-o", "kernel.c"}),
                AllOf(HasSubstr("exit 0"), HasSubstr("items_float holds the fields of items")));
    sandbox.writeTextFile("main.c", "#include \"kernel.c\"\n" + structure + R"(
        int printf(const char*, ...);
        int main() {
            struct Item items[] = {{0.5f, 4, 10}, {1.5f, 2, 20}};
            float out[2];
            kernel((void*)items, out, (void*)items, (void*)items);
            printf("%g %g", out[0], out[1]);
        })");
    EXPECT_EQ(sandbox.runShell("gcc main.c -lm; ./a.out"), "12 23");

    sandbox.writeTextFile("k.cl", R"(
        struct Options { int unused[4]; long count; float scale; long spare[3]; };
        kernel void k(struct Options options, global float* out) {
            if (get_global_id(0) < options.count) out[get_global_id(0)] = options.scale;
        })");
    EXPECT_THAT(runCommand("run", "k.cl"), HasSubstr("checked against the source"));
}

TEST_F(OpenCl, OpensAKernelWithDataDependentBoundsByName) {
    EXPECT_THAT(runCommand("run", getFormatFixture("left_out.cl"),
                           {"--kernel", "ragged", "--global", "64"}),
                AllOf(HasSubstr("exit 0"), HasSubstr("(line 4)")));
}

TEST_F(OpenCl, OneHardKernelCostsOnlyItself) {
    // The front end's recursion over this address overflows a stack of 512 KiB.
    std::string increments;
    for (int count = 0; count < 8000; ++count)
        increments += "v += n;";
    const std::string file = sandbox.writeTextFile(
        "k.cl", fmt::format("kernel void easy(global int* v) {{ v[get_global_id(0)] = 1; }}\n"
                            "kernel void image(global int* v, image2d_t p) {{\n"
                            "  v[0] = read_imagei(p, (int2)(0, 0)).x; }}\n"
                            "kernel void deep(global int* v, int n) {{ {} *v = 1; }}\n",
                            increments));
    EXPECT_THAT(sandbox.runShell(fmt::format("ulimit -s 512; '{}' info k.cl", PROGRAM_PATH)),
                AllOf(HasSubstr("* easy"), HasSubstr("Left out: kernel image"),
                      HasSubstr("line 3: cannot model the image operation"),
                      HasSubstr("kernel deep: line 4: the front end crashed")));
    EXPECT_THAT(runCommand("info", file, {"--kernel", "image"}),
                AllOf(HasSubstr("exit 2"), HasSubstr("line 3: cannot model the image operation")));
    EXPECT_THAT(runCommand("info", getFormatFixture("budget.cl"), {"--kernel", "easy"}),
                AllOf(HasSubstr("exit 0"), testing::Not(HasSubstr("block"))));
}

TEST_F(OpenCl, ReadsOnlyTheRequestedKernelButSavesAll) {
    const std::string file = getFormatFixture("left_out.cl");
    EXPECT_EQ(openProgram(file, {.kernelName = "easy"})->document->at("kernels").size(), 1);
    EXPECT_THAT(runCommand("info", file, {"--kernel", "other"}), HasSubstr(R"("easy", "ragged")"));
    runCommand("export", file, {"--kernel", "easy", "--global", "64", "-o", "saved.loopwright"});
    EXPECT_THAT(runCommand("info", "saved.loopwright", {"--kernel", "ragged"}),
                HasSubstr("exit 0"));
}

TEST_F(OpenCl, ReadsBomAndCrlfFilesAndSavesLaunch) {
    const std::string text = readText(getExamplePath("opencl/tiled-transpose.cl"));
    const ArgumentList launchOptions{"--global", "64,32"};
    const std::string expectedOutput =
        runCommand("info", sandbox.writeTextFile("clean.cl", text), launchOptions);
    EXPECT_THAT(expectedOutput, HasSubstr("Launch: 64 x 32 work-items in groups of 16 x 16"));
    const std::string unusualPath = sandbox.writeTextFile(
        "-a 'b'.CL",
        "\xEF\xBB\xBF" + QString::fromStdString(text).replace("\n", "\r\n").toStdString());
    EXPECT_EQ(runCommand("info", unusualPath, launchOptions), expectedOutput);
    runCommand("export", unusualPath, {"--global", "64,32", "-o", "saved.loopwright"});
    std::filesystem::remove(unusualPath);
    EXPECT_EQ(runCommand("info", "saved.loopwright", {}), expectedOutput);
    EXPECT_THAT(
        runCommand("export", "saved.loopwright", {"--steps", "parallel gy", "-o", "fast.c"}),
        HasSubstr("exit 0"));
    sandbox.runShell("gcc -Wall -Werror -fopenmp -c fast.c");
}

TEST_F(OpenCl, OpensIrWithoutKernelsThroughPolly) {
    sandbox.writeTextFile(
        "f.c", "int my_local_id_x; void f(float* a) { for (int i = 0; i < 99; i++) a[i] = 1; }");
    sandbox.runShell("clang-22 -S -emit-llvm f.c");
    EXPECT_EQ(openProgram(sandbox.getPath("f.ll"))->format->name, "LLVM IR");
}

TEST_F(OpenCl, TransposesWithPoclsSample) {
    const std::filesystem::path file =
        getSamplesDirectory().parent_path() / "opencl/matrix_transpose.ll";
    if (!exists(file))
        GTEST_SKIP() << "needs the shared samples";
    const auto runWithLaunch = [&](const std::string& command, const std::string& path,
                                   ArgumentList options) {
        options.insert(options.end(), {"--global", "512,128", "--local", "64,1"});
        return runCommand(command, path, options);
    };
    const auto kernel =
        openProgram(file, {.launchConfig = {{512, 128}, {64, 1}, {"tile"}}})->entries[0].kernel;
    EXPECT_EQ(
        getChildren(kernel->originalSchedule, getEnclosingLoop(kernel->originalSchedule, 0, 1))
            .size(),
        2);
    EXPECT_THAT(
        computeArrayShapes(*kernel, {}).at(kernel->workGroups->localMemoryArrays.at(0)).extents,
        ElementsAre(128, 8, 32, 33));

    std::vector<float> input(4096UL * 256);
    std::ranges::iota(input, 1);
    writeNpy(sandbox.getPath("input.npy"), {ScalarType::Float, {4096, 256}},
             std::as_bytes(std::span(input)));
    ASSERT_THAT(
        runWithLaunch("run", file, {"--local-arg", "tile", "--inputs", ".", "--outputs", "out"}),
        HasSubstr("exit 0"));
    std::vector<float> output(256UL * 4128);
    readNpy(sandbox.getPath("out/output.npy"), {ScalarType::Float, {256, 4128}},
            std::as_writable_bytes(std::span(output)));
    for (std::size_t index = 0; index < input.size(); ++index)
        ASSERT_EQ(output[index % 256 * 4128 + index / 256], input[index]);

    EXPECT_THAT(runWithLaunch("check", file, {}),
                AllOf(HasSubstr("exit 1"), HasSubstr("--local-arg")));
    EXPECT_THAT(
        runWithLaunch(
            "check",
            sandbox.writeTextFile(
                "racy.ll", eraseSubstring(readText(file), "call void @pocl.barrier() nounwind")),
            {"--local-arg", "tile"}),
        AllOf(HasSubstr("exit 1"), HasSubstr("tile[0][0]["), HasSubstr("no barrier between them")));
    EXPECT_THAT(runCommand("info",
                           getSamplesDirectory().parent_path() / "opencl/matrix_transpose.llvm3.ll",
                           {}),
                AllOf(HasSubstr("exit 2"), HasSubstr("LLVM 3.6 or earlier")));
}

} // namespace
} // namespace lw::test
