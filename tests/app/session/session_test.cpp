#include "app/session/exporting.h"
#include "app/session/memory_analysis.h"
#include "app/session/session.h"
#include "app/session/verdict.h"
#include "codegen/protocol/npy.h"
#include "model/support/errors.h"
#include "tests/support/kernels.h"
#include "tests/support/shell.h"

#include <gmock/gmock.h>

namespace lw::test {
namespace {

class SessionInputs : public testing::Test {
protected:
    std::filesystem::path writeInputs(const std::string& directory, long length) const {
        create_directories(sandbox.getPath(directory));
        const std::vector<double> elements(length);
        writeNpy(sandbox.getPath(directory + "/A.npy"), {.extents = {length}},
                 std::as_bytes(std::span(elements)));
        return sandbox.getPath(directory);
    }

    Sandbox sandbox;
    std::filesystem::path sourcePath = sandbox.writeTextFile(
        "k.c", "void f(int n, double A[n]) { for (int i = 0; i < n; i++) A[i] *= 2; }\n");
    std::filesystem::path savedPath = sandbox.getPath("k.loopwright");
};

TEST_F(SessionInputs, ExplicitSizesPrecedeNewInputsWhichPrecedeSavedSizes) {
    saveSession(openSession(sourcePath, {.parameterOverrides = {{"n", 5}}}), savedPath);
    OpenOptions options;
    EXPECT_EQ(chooseTimingParameters(openSession(savedPath, options)), ParameterValues{5});
    options.inputDirectory = writeInputs("data", 7);
    EXPECT_EQ(chooseTimingParameters(openSession(savedPath, options)), ParameterValues{7});
    options.parameterOverrides = {{"n", 3}};
    EXPECT_EQ(chooseTimingParameters(openSession(savedPath, options)), ParameterValues{3});
}

TEST_F(SessionInputs, SavedInputsSupplyTheirCurrentSizes) {
    OpenOptions options;
    options.inputDirectory = writeInputs("data", 7);
    saveSession(openSession(sourcePath, options), savedPath);
    writeInputs("data", 9);
    EXPECT_EQ(chooseTimingParameters(openSession(savedPath)), ParameterValues{9});
    EXPECT_THAT(openSession(savedPath, {.inputDirectory = ""}).inputFiles, testing::IsEmpty());
}

TEST_F(SessionInputs, AnUnusableDirectoryIsAnErrorOnlyIfItIsChosenNow) {
    const std::filesystem::path directory = writeInputs("data", 7);
    saveSession(openSession(sourcePath, {.inputDirectory = directory}), savedPath);
    remove(directory / "A.npy");
    EXPECT_THROW(openSession(sourcePath, {.inputDirectory = directory}), InputError);
    const Session session = openSession(savedPath);
    EXPECT_THAT(session.inputError, testing::HasSubstr("The inputs are generated"));
    EXPECT_THAT(session.inputFiles, testing::IsEmpty());
    EXPECT_EQ(session.inputDirectory, directory);
}

TEST(SessionExport, TheFileNameSelectsTheTarget) {
    const Sandbox sandbox;
    const auto program = parseTestProgram(makeJscopText(makeBodilessMatmul(8)));
    const std::vector<std::pair<std::string, std::string>> expectedTitles{
        {"a.CPP", "C"},       {"a.mlir", "MLIR"},         {"a.jscop.json", "SDFG"},
        {"a.jscop", "JSCoP"}, {"a.jscop.tiled", "JSCoP"}, {sandbox.getPath(), "JSCoP"},
        {"a.txt", ""}};
    for (const auto& [path, title] : expectedTitles) {
        const std::optional<ExportTarget> target = findExportTarget(*program, path);
        EXPECT_EQ(target ? target->writer.title : "", title) << path;
    }
}

TEST(SessionVerdict, AProposedRepairMakesTheScheduleLegal) {
    History history(parseTestProgram(makeJscopText(
        {{{"i, j", "0 < i < n and 0 <= j < n", "i, j", {"r A[i - 1, j + 1]", "w A[i, j]"}}}})));
    history.applyEdit("reorder j i");
    const Variant variant = history.getCurrentExploration().variant;
    const Verdict verdict = checkLegality(variant);
    EXPECT_EQ(listProblems(*variant.kernel, verdict).size(), 1);
    const ProposedRepair repair = proposeRepairs(history, verdict).at(0);
    history.replaceEdit(repair.illegalNode, repair.getRepairedEdit());
    EXPECT_EQ(checkLegality(history.getCurrentExploration().variant).legality, Legality::Legal);
}

TEST(SessionRoofline, OmitsReportsWithoutOperationsButKeepsTheirCeilings) {
    MemoryReport report{.variant = makeTestVariant(makeBodilessMatmul(8))};
    const MemoryReport reportWithoutOperations = report;
    report.operationCount = 1000;
    const std::vector<TimedReport> timedReports{{&reportWithoutOperations, "copy", 1, 4},
                                                {&report, "current", 2, 2, true}};
    const Roofline roofline = plotTimedReports(report, timedReports);
    ASSERT_EQ(roofline.points.size(), 1);
    EXPECT_EQ(roofline.points.front().label, "current");
    EXPECT_TRUE(roofline.points.front().isCurrent);
    EXPECT_THAT(listCeilingThreadCounts(timedReports), testing::ElementsAre(1, 2, 4));
}

} // namespace
} // namespace lw::test
