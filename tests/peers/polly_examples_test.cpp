// Opens the examples through Polly, and compares their results with the programs that clang builds.
#include "app/session/files.h"
#include "codegen/c/lowering.h"
#include "model/analysis/legality.h"
#include "model/analysis/synthetic_bodies.h"
#include "model/formats/polly/jscop.h"
#include "model/formats/polly/polly_usage.h"
#include "model/steps/step.h"
#include "model/support/errors.h"
#include "model/support/text.h"
#include "tests/support/c_examples.h"
#include "tests/support/kernels.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

namespace lw::test {
namespace {

using testing::HasSubstr;
using testing::Not;

/// Each of these has, in its innermost loop, a call to a helper or to a sqrt that may set errno.
bool isRejectedByPolly(const std::string& exampleName) {
    return exampleName == "n-body" || exampleName == "pairwise-distances" ||
           exampleName == "viterbi";
}

/// Tries a few steps on the loops of the deepest statement, and keeps those that are legal and can
/// be exported to Polly.
Exploration applyPollyCompatibleSteps(Exploration exploration) {
    const auto tryStep = [&](const std::string& step) {
        try {
            const Exploration nextExploration = withEdit(exploration, step);
            if (checkLegality(nextExploration.variant, 0).legality == Legality::Legal &&
                preparePollyExport(nextExploration).omittedSteps.empty())
                exploration = nextExploration;
        } catch (const InputError& error) {
            EXPECT_THAT(error.what(), Not(HasSubstr("there is no")));
        }
    };
    const Statement deepestStatement =
        std::ranges::max(exploration.variant.kernel->statements, {},
                         [](const Statement& statement) { return statement.iterators.size(); });
    std::vector<std::string> loops;
    for (const ScheduledStatement& scheduledStatement :
         exploration.variant.schedule.scheduledStatements)
        if (exploration.variant.kernel->statements[scheduledStatement.statement].label ==
            deepestStatement.label)
            for (const LoopDimension& level : scheduledStatement.loopDimensions)
                loops.push_back(deepestStatement.label + '.' + level.name);
    tryStep("reverse " + loops.front());
    if (loops.size() > 1) {
        tryStep(fmt::format("reorder {} {}", loops.back(), loops[loops.size() - 2]));
        tryStep(fmt::format("tile {}=7 {}=4", loops[0], loops[1]));
    }
    if (exploration.edits.size() < 2)
        tryStep("stripmine " + loops.back() + " 5");
    return exploration;
}

/// Returns `source` with the kernel's function changed to call the generated code instead of
/// running its loops.
std::string redirectToGeneratedCode(std::string source, const Kernel& kernel) {
    const std::size_t functionOffset = source.find("void " + kernel.name + '(');
    const std::size_t bodyOffset = source.find(") {", functionOffset) + 3;
    const std::string signature = source.substr(functionOffset, bodyOffset - functionOffset);
    std::vector<std::string> arguments;
    std::vector<std::string> types;
    for (const std::string& parameter : kernel.parameters) {
        arguments.push_back(parameter);
        types.emplace_back("long");
    }
    for (const Array& array : kernel.arrays) {
        const bool isParameter = signature.contains(' ' + array.label + ',') ||
                                 signature.contains(' ' + array.label + ')');
        arguments.push_back(!array.sizes.empty() ? array.label
                            : isParameter        ? '&' + array.label
                                                 : "&(double){0}");
        types.emplace_back("const void*");
    }
    return source.insert(bodyOffset,
                         fmt::format("void kernel({}); kernel({}); return;",
                                     joinStrings(types, ", "), joinStrings(arguments, ", ")));
}

struct ExampleBuild {
    Sandbox sandbox;
    std::string source;
    std::filesystem::path path;

    explicit ExampleBuild(const std::string& text)
        : source(appendDriver(text)), path(sandbox.writeTextFile("kernel.c", source)) {}

    std::string runOriginal() const { return runDriver(sandbox, "kernel.c").standardError; }

    /// `kernel` must contain all loops of its function.
    std::string runLiftedBodies(const std::shared_ptr<const Kernel>& kernel) const {
        sandbox.writeTextFile("generated.c", exportStandaloneC(makeBaselineVariant(kernel), {}));
        sandbox.writeTextFile("replaced.c", redirectToGeneratedCode(source, *kernel));
        return runDriver(sandbox, "-ffp-contract=off generated.c replaced.c").standardError;
    }

    /// Builds with the commands that Loopwright shows, and checks that the new loops do run.
    std::string runWithImportedSchedule(const Exploration& exploration) const {
        const std::filesystem::path file = sandbox.getPath(getPollyFileName(exploration) + ".new");
        for (const ExportedFile& pollyFile : buildPollyFiles(exploration, file))
            writeFile(pollyFile.path, pollyFile.contents);
        std::string commands = formatPollyCommands(exploration, file);
        const bool isClang = commands.starts_with("clang");
        commands.insert(commands.find(" \\\n"), isClang ? " -mllvm -polly-codegen-emit-rtc-print"
                                                        : " -polly-codegen-emit-rtc-print");
        sandbox.runShell(commands);
        const ProcessResult processResult =
            runDriver(sandbox, isClang ? "kernel.o" : "scheduled.o");
        EXPECT_THAT(processResult.standardOutput, HasSubstr("RTC: -1"));
        EXPECT_THAT(processResult.standardOutput, Not(HasSubstr("RTC: 0")));
        return processResult.standardError;
    }
};

class ThroughPolly : public testing::TestWithParam<std::string> {};

TEST_P(ThroughPolly, KeepsItsResults) {
    const ExampleBuild build(readSmallExample(GetParam()));
    if (isRejectedByPolly(GetParam())) {
        EXPECT_THAT(
            captureErrorMessage([&] { openProgram(build.path, {.usesPollyFrontend = true}); }),
            HasSubstr("This function call cannot be handled"));
        return;
    }
    const std::shared_ptr<const Program> program =
        openProgram(build.path, {.usesPollyFrontend = true});
    const std::string expected = build.runOriginal();
    for (const Program::Entry& entry : program->entries) {
        EXPECT_FALSE(usesSyntheticBodies(*entry.kernel))
            << joinStrings(listNoteMessages(*program), "\n");
        const Exploration exploration =
            applyPollyCompatibleSteps(createExploration(program, entry.kernel->name));
        SCOPED_TRACE(entry.kernel->name + ": " + joinStrings(exploration.edits, "; "));
        EXPECT_NE(exploration.variant.schedule, entry.kernel->originalSchedule);
        EXPECT_EQ(build.runWithImportedSchedule(exploration), expected);
    }
    if (program->notes.empty()) {
        EXPECT_EQ(build.runLiftedBodies(program->entries.front().kernel), expected);
    }
}

INSTANTIATE_TEST_SUITE_P(Examples, ThroughPolly, testing::ValuesIn(listCExampleNames()),
                         [](const auto& testInfo) { return toTestName(testInfo.param); });

TEST(LiftedBodies, ComputeWhatEachInstructionDoes) {
    const ExampleBuild build(readText(SOURCE_DIR "/tests/fixtures/operations.c"));
    const std::string expected = build.runOriginal();
    const auto expectSameResults = [&](const std::shared_ptr<const Program>& program) {
        ASSERT_THAT(listNoteMessages(*program), testing::IsEmpty());
        EXPECT_EQ(build.runLiftedBodies(findEntry(*program, "operations").kernel), expected);
    };
    expectSameResults(
        openProgram(build.path, {.compilerFlags = {"-fno-math-errno"}, .usesPollyFrontend = true}));
    build.sandbox.runShell(
        "clang-22 -fno-math-errno -fno-discard-value-names -emit-llvm -c kernel.c");
    expectSameResults(openProgram(build.sandbox.getPath("kernel.bc")));
}

TEST(Polly, ImportsKernelsOfUnoptimizedAndOptimizedIr) {
    for (const char* exampleName : {"gemm", "cholesky"})
        for (const char* flags : {"-O0", "-O1"}) {
            SCOPED_TRACE(std::string(exampleName) + ' ' + flags);
            const ExampleBuild build(readSmallExample(exampleName));
            build.sandbox.runShell(
                fmt::format("clang-22 {} -march=native -fno-inline -S -emit-llvm kernel.c", flags));
            const std::shared_ptr<const Program> program =
                openProgram(build.sandbox.getPath("kernel.ll"));
            for (const Program::Entry& entry : program->entries)
                EXPECT_EQ(build.runWithImportedSchedule(applyPollyCompatibleSteps(
                              createExploration(program, entry.kernel->name))),
                          build.runOriginal());
        }
}

TEST(Polly, RunsLateInPipelineIfBuildFlagsRequestIt) {
    const ExampleBuild build(readSmallExample("viterbi")); // By then its helper is inlined.
    const std::shared_ptr<const Program> program =
        openProgram(build.path, {.compilerFlags = {"-mllvm", "-polly", "-fno-unroll-loops"},
                                 .usesPollyFrontend = true});
    // Functions are inlined by then too, so the copy that runs is the one in main.
    EXPECT_EQ(build.runWithImportedSchedule(
                  applyPollyCompatibleSteps(createExploration(program, "main"))),
              build.runOriginal());
}

} // namespace
} // namespace lw::test
