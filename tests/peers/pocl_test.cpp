// Compares the results of OpenCL kernels with those of PoCL.
#include "app/session/files.h"
#include "model/analysis/legality.h"
#include "model/kernel/work_groups.h"
#include "model/steps/step.h"
#include "tests/support/kernels.h"
#include "tests/support/pocl.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <map>
#include <random>

namespace lw::test {
namespace {

TEST(Pocl, AgreesOnEachConstructInOpenClCAndInOptimizedIr) {
    const auto file = std::filesystem::path(SOURCE_DIR) / "tests/fixtures/opencl/constructs.cl";
    const Sandbox sandbox;
    sandbox.runShell(
        fmt::format("clang-22 --target=spir64 -O2 -fno-unroll-loops -cl-kernel-arg-info "
                    "-emit-llvm -c '{}' -o constructs.bc",
                    file.string()));
    const ReadOptions options{.launchConfig = {{32, 8}, {8, 4}}};
    const auto sourceProgram = openProgram(file, options);
    const auto optimizedProgram = openProgram(sandbox.getPath("constructs.bc"), options);
    EXPECT_THAT(listNoteMessages(*sourceProgram), testing::IsEmpty());
    EXPECT_THAT(listNoteMessages(*optimizedProgram), testing::IsEmpty());
    ASSERT_EQ(sourceProgram->entries.size(), 16);
    Measurer measurer;
    for (const Program::Entry& entry : sourceProgram->entries) {
        const std::string& name = entry.kernel->name;
        SCOPED_TRACE(name);
        const PoclRun pocl(sourceProgram->text, entry.kernel,
                           name == "guards" ? ParameterOverrides{{"width", 29}, {"height", 7}}
                                            : ParameterOverrides());
        for (const auto& kernel : {entry.kernel, findEntry(*optimizedProgram, name).kernel}) {
            EXPECT_EQ(describeVerdict(*kernel, checkLegality(makeBaselineVariant(kernel))), "");
            EXPECT_EQ(pocl.findDifference(makeBaselineVariant(kernel), measurer,
                                          name == "inexact" ? 1e-6 : 0),
                      "");
        }
    }
}

TEST(Pocl, AgreesOnTheExamplesAfterSteps) {
    struct ExampleCase {
        std::string name;
        LaunchConfig launch;
        std::string steps;
    };
    Measurer measurer;
    for (const auto& [name, launch, steps] : std::vector<ExampleCase>{
             {"tiled-transpose",
              {{48, 32}, {}, {}, {{"width", 37}, {"height", 31}}},
              "parallel gy; vectorize S0.lx 8"},
             {"tiled-matmul", {{48, 48}}, "parallel gx; reorder S3.k S3.lx; vectorize S3.lx 8"},
             {"halo-stencil", {{48, 32}}, "distribute gx; vectorize S5.lx 4"},
             {"tree-reduction", {{1024}, {}, {}, {{"n", 1001}}}, "parallel gx"}}) {
        const auto program =
            openProgram(getExamplePath("opencl/" + name + ".cl"), {.launchConfig = launch});
        const auto kernel = program->entries.front().kernel;
        const Variant variant = applyScript(makeBaselineVariant(kernel), steps);
        ASSERT_EQ(describeVerdict(*kernel, checkLegality(variant)), "") << name;
        EXPECT_EQ(
            PoclRun(program->text, kernel, launch.argumentValues).findDifference(variant, measurer),
            "")
            << name;
    }
}

TEST(Pocl, AgreesOnIrregularConstructsAlsoAfterSteps) {
    const auto program =
        openProgram(std::filesystem::path(SOURCE_DIR) / "tests/fixtures/opencl/irregular.cl",
                    {.launchConfig = {{64}, {8}}});
    ASSERT_EQ(program->entries.size(), 18);
    const std::map<std::string, std::string> scripts{
        {"sparse_rows", "parallel gx; distribute lx; reorder S2.t S2.lx; vectorize S2.lx 8"},
        {"count_bits", "parallel gx; vectorize lx 4"},
        {"search", "tile k=16; parallel gx"},
        {"group_rounds", "parallel gx"},
        {"histogram", "vectorize S0.lx 4"}};
    Measurer measurer;
    for (const Program::Entry& entry : program->entries) {
        const std::string& name = entry.kernel->name;
        SCOPED_TRACE(name);
        const PoclRun pocl(program->text, entry.kernel);
        std::vector variants{makeBaselineVariant(entry.kernel)};
        if (scripts.contains(name))
            variants.push_back(applyScript(variants.front(), scripts.at(name)));
        for (const Variant& variant : variants) {
            EXPECT_EQ(describeVerdict(*entry.kernel, checkLegality(variant)), "");
            EXPECT_EQ(pocl.findDifference(variant, measurer, name == "float_functions" ? 1e-6 : 0),
                      "");
        }
    }
}

TEST(Pocl, AgreesOnStridedLoopsAndAnAffineBreak) {
    Measurer measurer;
    for (const char* file : {"stride_loop.cl", "affine_break.cl"}) {
        const auto program =
            openProgram(std::filesystem::path(SOURCE_DIR) / "tests/fixtures/formats" / file,
                        {.launchConfig = {{8}, {8}}});
        for (const Program::Entry& entry : program->entries)
            EXPECT_EQ(PoclRun(program->text, entry.kernel)
                          .findDifference(makeBaselineVariant(entry.kernel), measurer),
                      "")
                << entry.kernel->name;
    }
}

std::string generateIndexExpression(std::mt19937& random, int depth) {
    const auto pickText = [&](const std::vector<std::string>& choices) {
        return choices[random() % choices.size()];
    };
    if (depth == 0)
        return pickText({"x", "y", "(x - 9)", "(uint)x", "get_global_id(0)", "(5 - 3 * y)"});
    const std::string lhs = generateIndexExpression(random, depth - 1);
    const std::string rhs = generateIndexExpression(random, 0);
    const std::string shiftAmount = pickText({"1", "2", "3"});
    const std::string constant = pickText({"3", "5", "8", "12"});
    const std::string mask = pickText({"7", "10", "~3", "-8", "21"});
    return '(' +
           pickText({lhs + " + " + rhs, lhs + " - " + rhs, lhs + " * " + constant,
                     lhs + " << " + shiftAmount, lhs + " >> " + shiftAmount, lhs + " / " + constant,
                     lhs + " % " + constant, lhs + " & " + mask, lhs + " | " + mask,
                     lhs + " ^ " + mask, '(' + lhs + " << 2) | (y & 3)", "(char)" + lhs,
                     "(int)" + lhs, lhs + " < " + rhs + " ? x : 2 * y"}) +
           ')';
}

TEST(Pocl, AgreesOnRandomIndexArithmetic) {
    std::mt19937 random(7); // NOLINT(bugprone-random-generator-seed): tests repeat.
    std::string source =
        "kernel void indices(global const float* in, global float* out, global long* raw) {\n"
        "  const int x = get_global_id(0), y = get_global_id(1);\n";
    constexpr int lineCount = 40;
    for (int line = 0; line < lineCount; ++line)
        source +=
            fmt::format("  raw[{0} + 32 * y + x] = {1};\n  out[{0} + 32 * y + x] = in[{1} & 15];\n",
                        128 * line, generateIndexExpression(random, 2));
    source += "}\n";
    const Sandbox sandbox;
    sandbox.writeTextFile("indices.cl", source);
    sandbox.runShell("clang-22 --target=spir64 -O2 -cl-kernel-arg-info -emit-llvm -c indices.cl");
    Measurer measurer;
    std::optional<PoclRun> pocl;
    for (const char* file : {"indices.cl", "indices.bc"}) {
        const auto kernel =
            openProgram(sandbox.getPath(file), {.launchConfig = {{32, 4}, {8, 2}, {}}})
                ->entries.front()
                .kernel;
        if (!pocl)
            pocl.emplace(source, kernel);
        EXPECT_EQ(pocl->findDifference(makeBaselineVariant(kernel), measurer), "") << file << '\n'
                                                                                   << source;
    }
}

} // namespace
} // namespace lw::test
