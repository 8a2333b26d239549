#include "app/session/saved_results_json.h"
#include "tests/support/shell.h"

#include <gmock/gmock.h>

namespace lw::test {
namespace {

class SavedResultsFile : public testing::Test {
protected:
    void SetUp() override {
        sandbox.writeTextFile("factor.h", "#define FACTOR 2\n");
        sandbox.writeTextFile("k.c", R"(#include "factor.h"
void f(int n, double a[n][n]) {
    for (int i = 0; i < n; i++)
        for (int j = 0; j < n; j++)
            a[j][i] *= FACTOR;
})");
    }

    Session openFile(const std::string& name) const { return openSession(sandbox.getPath(name)); }

    static SavedResults makeCompleteResults() {
        const Measurement measurement{.checkStatus = Measurement::CheckStatus::Verified,
                                      .currentTiming = Timing{1, 0.1, 7},
                                      .baselineTiming = Timing{3, 0.2, 1},
                                      .tolerance = 1e-6,
                                      .maxError = 1e-7,
                                      .usesSyntheticBodies = true,
                                      .usesInputFiles = true,
                                      .referenceKind = ReferenceKind::Source,
                                      .referenceNote = "note"};
        return SavedResults(std::vector<ResultSet>{
            {{{"cpu", 4, "compiler"}, "f", {"kernel", "inputs"}, {{"n", 9}}, 2},
             {{{"reverse i"}, measurement}},
             SweepRecord{{"i", {2}}, {"j", {2, 4}}, {{{"a"}, measurement}, {{"b"}}}},
             SearchRecord{{"reverse i"},
                          ScheduleNode{0, 1, 1},
                          {.steps = {"parallel j"},
                           .measurement = measurement,
                           .candidateCount = 3,
                           .status = SearchStatus::TimedOut,
                           .rejectionReasons = {"reason"},
                           .startMeasurement = measurement,
                           .checkpoint = {{{"x", {1.5, false}}, {"y", {3, true}}}}},
                          {{0.5, 3}},
                          8}}});
    }

    Sandbox sandbox;
};

TEST_F(SavedResultsFile, EveryFieldSurvivesARoundTrip) {
    const Json json = writeSavedResults(makeCompleteResults());
    const auto [results, errorMessage] = readSavedResults(json);
    EXPECT_EQ(errorMessage, "");
    EXPECT_EQ(writeSavedResults(results), json);
    EXPECT_TRUE(results.getResultSets().at(0).findMeasurement({"a"})->isSaved);
}

TEST_F(SavedResultsFile, AMalformedValueLosesOnlyItsOwnSet) {
    Json json = writeSavedResults(makeCompleteResults());
    const Json leaves = json.flatten();
    json.push_back(Json(json[0]));
    for (const auto& [pointer, value] : leaves.items())
        for (const Json& badValue : {Json(), Json(-1), Json(0), Json(1e300), Json("x"), Json{1}}) {
            Json badJson = json;
            badJson[Json::json_pointer(pointer)] = badValue;
            const auto [results, errorMessage] = readSavedResults(badJson);
            EXPECT_EQ(results.getResultSets().size(), errorMessage.empty() ? 2U : 1U) << pointer;
        }
    json[0]["variants"][0]["measurement"]["current"]["seconds"] = 0;
    EXPECT_THAT(readSavedResults(json).errorMessage,
                testing::StartsWith("results[0].variants[0].measurement.current.seconds: "));
}

TEST_F(SavedResultsFile, TheHashSurvivesSavingAndChangesWithAHeader) {
    const SessionHashes hashes = computeSessionHashes(openFile("k.c"));
    saveSession(openFile("k.c"), sandbox.getPath("k.loopwright"));
    EXPECT_EQ(computeSessionHashes(openFile("k.loopwright")), hashes);
    sandbox.writeTextFile("factor.h", "#define FACTOR 3\n");
    EXPECT_NE(computeSessionHashes(openFile("k.c")), hashes);
}

TEST_F(SavedResultsFile, OldSetsAreDroppedButNotSweepsOrOtherMachines) {
    SavedResults results = makeCompleteResults();
    RunConditions conditions = results.getResultSets().front().conditions;
    conditions.machine = getHostMachineInfo();
    const RunConditions sweepConditions = conditions;
    results.updateResultSet(conditions).sweep.emplace();
    for (conditions.threadCount = 3; conditions.threadCount < 50; ++conditions.threadCount)
        results.updateResultSet(conditions);
    EXPECT_EQ(results.getResultSets().size(), 17U);
    EXPECT_NE(results.findResultSet(sweepConditions), nullptr);
    EXPECT_EQ(results.findOtherMachines(conditions).size(), 1U);
    EXPECT_EQ(results.findThreadCount(conditions), 49);
}

TEST_F(SavedResultsFile, TheCommandLineReportsATimeoutAndSavesTheSearch) {
    const Json reply =
        Json::parse(sandbox
                        .runLoopwrightChecked({"optimize", "k.c", "--param", "n=20", "--budget",
                                               "0.1", "--json", "-o", "k.loopwright"})
                        .standardOutput);
    EXPECT_EQ(reply["search"], "timed_out");
    EXPECT_EQ(reply["timed_out"], true);
    sandbox.runLoopwrightChecked({"export", "k.loopwright", "-o", "copy.loopwright"});
    EXPECT_EQ(
        Json::parse(sandbox.readTextFile("copy.loopwright"))["results"][0]["search"]["status"],
        "timed_out");
}

TEST_F(SavedResultsFile, RunComparesWithThePreviousStep) {
    EXPECT_THAT(sandbox
                    .runLoopwrightChecked(
                        {"run", "k.c", "--param", "n=20", "--steps", "reorder j i; reverse j"})
                    .standardOutput,
                testing::ContainsRegex("source\n.*(faster than|slower than|within noise of) the "
                                       "previous step\n"));
}

} // namespace
} // namespace lw::test
