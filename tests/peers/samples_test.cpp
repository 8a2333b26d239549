// Polly's own test files and tutorial. Skipped if the shared samples are not available.
#include "app/session/files.h"
#include "codegen/measurement/measurer.h"
#include "model/analysis/dependences.h"
#include "model/analysis/legality.h"
#include "model/analysis/schedule_import.h"
#include "model/formats/polly/jscop.h"
#include "model/history/comparison.h"
#include "model/support/json_input.h"

#include "tests/support/kernels.h"
#include "tests/support/shell.h"

#include <gmock/gmock.h>

namespace lw::test {
namespace {

/// Maps a path fragment of each malformed file to the key and cause that its error must contain.
const std::map<std::string, std::string>& getMalformedSamples() {
    static const std::map<std::string, std::string> files{
        {"ImportAccesses/ia___", R"(the key "statements" is missing)"},
        {"ImportAccesses/ia3___", R"(statements[1]: the key "accesses" is missing)"},
        {"ImportAccesses/ia5___", R"(statements[1].accesses[0]: the key "relation" is missing)"},
        {"ImportAccesses/ia6___", "statements[0].accesses[0].relation: \"[n ->"},
        {"ImportAccesses/ia7___", "statements[0].accesses[1].relation: uses the parameter m"},
        {"ImportArrays/"
         "ImportArrays_Negative_Size___%for.cond1.preheader---%for.end18.jscop.transformed",
         "sizes[0]: the size \"-270336\" is negative"},
        {"ImportArrays/ia___", R"(arrays[0]: the key "type" is missing)"},
        {"ImportArrays/ia2___", R"(arrays[0]: the key "sizes" is missing)"},
        {"ImportArrays/ia3___", R"(arrays[0]: the key "name" is missing)"},
        {"ImportArrays/ia4___", R"(arrays[0].type: "doble" is not an LLVM type)"},
        {"ImportContext/ic___", R"(the key "context" is missing)"},
        {"ImportContext/ic2___", "is not a set in isl syntax"},
        {"ImportContext/ic3___", "context: must constrain only parameters"},
        {"ImportSchedule/is___", R"(the key "statements" is missing)"},
        {"ImportSchedule/is3___", R"(statements[0]: the key "schedule" is missing)"},
        {"ImportSchedule/is4___", "statements[1].schedule: \"[] ->"},
    };
    return files;
}

std::string getExpectedSampleError(const std::filesystem::path& path) {
    for (const auto& [pathFragment, cause] : getMalformedSamples())
        if (path.string().contains(pathFragment))
            return cause;
    return "";
}

/// Whether the two schedules of the file's statements put every pair of iterations in one order.
bool haveSameOrder(const Json& lhs, const Json& rhs, const Kernel& kernel) {
    const auto buildOrderRelation = [&](const Json& document) {
        constexpr unsigned dimensionCount = 16;
        isl::union_map scheduleMaps = isl::union_map::empty(getIslContext());
        for (std::size_t index = 0; const Statement& statement : kernel.statements) {
            const isl::map scheduleMap = normalizeRelation(
                kernel, statement, parseMap(document["statements"][index++]["schedule"]));
            scheduleMaps = scheduleMaps.unite(padTimeRelation(scheduleMap, dimensionCount)
                                                  .intersect_domain(*statement.domain)
                                                  .set_domain_tuple(statement.label));
        }
        return callIsl(isl_union_map_lex_lt_union_map, scheduleMaps, scheduleMaps);
    };
    return buildOrderRelation(lhs).is_subset(buildOrderRelation(rhs));
}

class Samples : public testing::Test {
protected:
    void SetUp() override {
        if (!std::filesystem::exists(getSamplesDirectory()))
            GTEST_SKIP() << "there is no " << getSamplesDirectory();
        for (const auto& entry :
             std::filesystem::recursive_directory_iterator(getSamplesDirectory()))
            if (entry.path().filename().string().contains(".jscop"))
                (getExpectedSampleError(entry).empty() ? validFiles : malformedFiles)
                    .push_back(entry);
        ASSERT_GT(validFiles.size(), 100U);
    }

    std::vector<std::filesystem::path> validFiles;
    std::vector<std::filesystem::path> malformedFiles;
};

TEST_F(Samples, MalformedFilesAreRejectedWithKeyAndCause) {
    EXPECT_EQ(malformedFiles.size(), getMalformedSamples().size());
    for (const std::filesystem::path& path : malformedFiles)
        EXPECT_THAT(captureErrorMessage([&] { openProgram(path); }),
                    testing::AllOf(testing::StartsWith(path.string()),
                                   testing::HasSubstr(getExpectedSampleError(path))));
}

TEST_F(Samples, ValidFilesRoundTrip) {
    for (const std::filesystem::path& path : validFiles)
        EXPECT_EQ(captureErrorMessage([&] {
                      const Exploration exploration = createExploration(openProgram(path));
                      const Json source = Json::parse(readText(path));
                      Json exportedJson = Json::parse(writeJscop(exploration));
                      EXPECT_TRUE(haveSameOrder(source, exportedJson, *exploration.variant.kernel))
                          << path;
                      const History reopenedHistory(parseTestProgram(exportedJson.dump()));
                      EXPECT_EQ(reopenedHistory.getNodes().size(), 1U) << path;
                      EXPECT_EQ(computeDependences(reopenedHistory.getCurrentExploration().variant),
                                computeDependences(exploration.variant))
                          << path;
                      if (exportedJson[jscopExtensionKey].contains("arrays"))
                          exportedJson["arrays"] = exportedJson[jscopExtensionKey]["arrays"];
                      exportedJson.erase(jscopExtensionKey);
                      for (std::size_t index = 0; index < source["statements"].size(); ++index)
                          exportedJson["statements"][index]["schedule"] =
                              source["statements"][index]["schedule"];
                      EXPECT_EQ(nlohmann::json(exportedJson), nlohmann::json(source)) << path;
                  }),
                  "")
            << path;
}

TEST_F(Samples, ValidFilesRender) {
    const Sandbox sandbox;
    for (const std::filesystem::path& path : validFiles)
        for (const char* view : {"nest", "iterations", "dataflow"}) {
            const ProcessResult processResult =
                sandbox.runLoopwright({"render", path, "--view", view, "-o", "a.svg"});
            EXPECT_EQ(processResult.exitCode, 0) << processResult.standardError;
            EXPECT_THAT(sandbox.readTextFile("a.svg"), testing::HasSubstr("</text>")) << path;
        }
}

TEST_F(Samples, TheTutorialsFourSchedulesRunVerified) {
    const std::string originalPath =
        getSamplesDirectory() / "polly-tutorial/main___%for.cond1.preheader---%for.end30.jscop";
    Measurer measurer; // Shared, so that the slow baseline runs only once.
    const History baseline(openProgram(originalPath));
    for (const char* suffix :
         {"", ".interchanged", ".interchanged+tiled", ".interchanged+tiled+vector"}) {
        History history = baseline;
        addComparisonBranch(history, openProgram(originalPath + suffix));
        EXPECT_THAT(history.getCurrentExploration().edits,
                    testing::Each(testing::Not(testing::StartsWith("schedule"))));
        EXPECT_EQ(checkLegality(history.getCurrentExploration().variant).legality, Legality::Legal)
            << suffix;
        EXPECT_EQ(measurer.measureVariant(history.getCurrentExploration().variant, {}).checkStatus,
                  Measurement::CheckStatus::Verified)
            << suffix;
    }
}

} // namespace
} // namespace lw::test
