// Checks the vectorization verdict of each loop in fixtures/vector_loops.c, and compares its vector
// code with the compiled C source.
#include "app/session/files.h"
#include "codegen/c/lowering.h"
#include "codegen/measurement/tolerance.h"
#include "model/analysis/legality.h"
#include "model/polyhedral/isl_context.h"
#include "model/steps/step.h"
#include "model/support/text.h"
#include "model/vectorization/vectorization.h"
#include "tests/support/guarded_run.h"
#include "tests/support/shell.h"

#include <QRegularExpression>
#include <dlfcn.h>
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <numeric>

namespace lw::test {
namespace {

constexpr const char* vectorLoopsPath = SOURCE_DIR "/tests/fixtures/vector_loops.c";

struct VectorLoopFunction {
    std::string name;
    std::string expectedVerdicts;
    Variant variant;
};

std::vector<VectorLoopFunction> readVectorLoopFunctions() {
    const auto program = openProgram(vectorLoopsPath);
    const std::string text = readText(vectorLoopsPath);
    const QRegularExpression headerPattern(R"(// verdicts: (.*?)(?: after (.*))?\nvoid (\w+))");
    std::vector<VectorLoopFunction> functions;
    for (const QRegularExpressionMatch& match :
         headerPattern.globalMatch(QString::fromStdString(text))) {
        const std::string name = match.captured(3).toStdString();
        functions.push_back({name, match.captured(1).toStdString(),
                             applyScript(makeBaselineVariant(findEntry(*program, name).kernel),
                                         match.captured(2).toStdString())});
    }
    EXPECT_EQ(functions.size(), program->entries.size());
    return functions;
}

std::string formatVectorVerdict(const VectorReport& report) {
    if (report.isVectorizable)
        return std::to_string(report.width);
    const std::string& fix = report.blockers.at(0).fixScript;
    return fix.empty() ? "no" : "no:" + fix.substr(0, fix.find(' '));
}

TEST(VectorLoops, HaveExpectedVerdicts) {
    const std::vector<VectorLoopFunction> functions = readVectorLoopFunctions();
    EXPECT_GE(functions.size(), 60U);
    for (const VectorLoopFunction& function : functions) {
        std::vector<std::string> verdicts;
        for (const ScheduleNode loop : getLoops(function.variant.schedule))
            verdicts.push_back(formatVectorVerdict(buildVectorReport(function.variant, loop)));
        EXPECT_EQ(joinStrings(verdicts, " "), function.expectedVerdicts) << function.name;
    }
}

/// One script for every loop that is vectorizable, or becomes so once its first blocker is removed.
std::vector<std::string> buildVectorizingScripts(const Variant& variant) {
    std::vector<std::string> scripts;
    for (const ScheduleNode loop : getLoops(variant.schedule)) {
        const VectorReport report = buildVectorReport(variant, loop);
        const std::string fix = report.isVectorizable ? "" : report.blockers.at(0).fixScript;
        const Variant fixedVariant = applyScript(variant, fix);
        for (const ScheduleNode fixedLoop : getLoops(fixedVariant.schedule))
            if ((fix.empty() ? fixedLoop == loop : fixedLoop.depth == loop.depth) &&
                buildVectorReport(fixedVariant, fixedLoop).isVectorizable)
                scripts.push_back(fix + "; vectorize " +
                                  formatLoopReference(fixedVariant, fixedLoop));
    }
    return scripts;
}

struct VectorLoopCase {
    std::string title;
    std::vector<GuardedRun> runs;
    double tolerance = 0;
};

/// `GuardedRun::sizes` starts with n for both entry points, regardless of the position of n among
/// the kernel's parameters.
GuardedRun makeGuardedRun(long size, const Kernel& kernel, const GeneratedCode& code) {
    const ParameterValues values = chooseParameters(kernel, {{"n", size}}, SizePurpose::Display);
    const std::vector<ArrayShape> shapes =
        withBudget(analysisBudget, "", [&] { return computeArrayShapes(kernel, values); });
    GuardedRun run{{size}};
    run.sizes.append_range(values);
    for (const RuntimeExtent dynamicExtent : code.runtimeExtents)
        run.sizes.push_back(shapes[dynamicExtent.array].extents[dynamicExtent.dimension]);
    for (std::size_t index = 0; index < shapes.size(); ++index)
        if (const Array& array = kernel.arrays[index]; code.isArgument[index])
            run.arrays.push_back(
                {array.type,
                 std::reduce(shapes[index].extents.begin(), shapes[index].extents.end(), 1UL,
                             std::multiplies<>()),
                 array.name == "at" ? size : 0, array.storage == Storage::Argument});
    return run;
}

/// The entry point passes `sizeCount` sizes, starting at `firstSizeIndex`, and `arrayCount` arrays
/// to `callee`.
std::string emitTestEntryPoint(const std::string& entryName, const std::string& callee,
                               std::size_t firstSizeIndex, std::size_t sizeCount,
                               std::size_t arrayCount) {
    std::vector<std::string> arguments;
    arguments.reserve(sizeCount + arrayCount);
    for (std::size_t index = 0; index < sizeCount + arrayCount; ++index)
        arguments.push_back(index < sizeCount ? fmt::format("sizes[{}]", firstSizeIndex + index)
                                              : fmt::format("arrays[{}]", index - sizeCount));
    return fmt::format("void {}(const long* sizes, void** arrays) {{ {}({}); }}\n", entryName,
                       callee, joinStrings(arguments, ", "));
}

VectorLoopCase buildVectorLoopCase(const VectorLoopFunction& function, const std::string& script,
                                   std::size_t caseIndex, const Sandbox& sandbox,
                                   std::string& referenceSource) {
    const Variant variant = applyScript(function.variant, script);
    VectorLoopCase result{function.name + ": " + script};
    EXPECT_EQ(checkLegality(variant).legality, Legality::Legal) << result.title;
    const GeneratedCode code = lowerToC(variant);
    long width = 0;
    for (const ScheduleNode loop : getLoops(variant.schedule))
        width = std::max(width, getLoopDimension(variant.schedule, loop).annotations.vectorWidth);
    for (long size = 0; size <= 2 * width + 4; ++size)
        result.runs.push_back(makeGuardedRun(size, *variant.kernel, code));
    const GuardedRun& lastRun = result.runs.back();
    result.tolerance =
        computeVariantTolerance(
            variant, {lastRun.sizes.begin() + 1,
                      lastRun.sizes.begin() + 1 + std::ssize(variant.kernel->parameters)})
            .value_or(0);
    referenceSource +=
        emitTestEntryPoint(fmt::format("expected{}", caseIndex), function.name, 0, 1,
                           std::ranges::count(lastRun.arrays, true, &GuardedArray::isCompared));
    sandbox.writeTextFile(fmt::format("vector{}.c", caseIndex),
                          fmt::format("#define kernel kernel{}\n", caseIndex) + code.source +
                              emitTestEntryPoint(fmt::format("actual{}", caseIndex), "kernel", 1,
                                                 lastRun.sizes.size() - 1, lastRun.arrays.size()));
    return result;
}

TEST(GuardedRun, DetectsLoadOneElementOutOfBounds) {
    const KernelEntryPoint doNothing = [](const long*, void**) {};
    const KernelEntryPoint loadElement = [](const long* sizes, void** arrays) {
        [[maybe_unused]] const double value = static_cast<volatile double*>(arrays[0])[sizes[0]];
    };
    for (const long index : {-1, 0, 2, 3})
        EXPECT_EQ(
            findFirstDifference(doNothing, loadElement, {{{index}, {{ScalarType::Double, 3}}}}, 0)
                .empty(),
            index == 0 || index == 2);
}

TEST(VectorLoops, MatchSourceAtEveryTripCountAndStayInBounds) {
    const Sandbox sandbox;
    std::vector<VectorLoopCase> cases;
    std::string referenceSource = readText(vectorLoopsPath);
    for (const VectorLoopFunction& function : readVectorLoopFunctions())
        for (const std::string& script : buildVectorizingScripts(function.variant))
            cases.push_back(
                buildVectorLoopCase(function, script, cases.size(), sandbox, referenceSource));
    EXPECT_GE(cases.size(), 60U);
    sandbox.writeTextFile("originals.c", referenceSource);
    sandbox.runShell(
        "clang-22 -O0 -march=native -fPIC -c originals.c\n"
        "clang-22 -O1 -march=native -ffp-contract=off -fopenmp-simd -fPIC -shared -Wl,-Bsymbolic "
        "vector*.c originals.o -o loops.so -lm");
    void* library = dlopen(sandbox.getPath("loops.so").c_str(), RTLD_NOW);
    ASSERT_NE(library, nullptr) << dlerror();
    for (std::size_t index = 0; index < cases.size(); ++index) {
        const auto findEntryPoint = [&](const std::string& name) {
            return reinterpret_cast<KernelEntryPoint>(
                dlsym(library, (name + std::to_string(index)).c_str()));
        };
        EXPECT_EQ(findFirstDifference(findEntryPoint("expected"), findEntryPoint("actual"),
                                      cases[index].runs, cases[index].tolerance),
                  "")
            << cases[index].title;
    }
    fmt::print("{} vector loops\n", cases.size());
    dlclose(library);
}

} // namespace
} // namespace lw::test
