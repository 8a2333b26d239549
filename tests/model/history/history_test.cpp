#include "app/session/files.h"
#include "model/formats/exploration_file.h"
#include "model/formats/polly/jscop.h"
#include "model/support/json_input.h"
#include "tests/support/kernels.h"

#include <gmock/gmock.h>

namespace lw::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

History buildExampleHistory(const std::string& name, const std::vector<std::string>& edits) {
    History history(openProgram(getExamplePath(name)));
    for (const std::string& edit : edits)
        history.applyEdit(edit);
    return history;
}

TEST(History, NewEditAfterUndoCreatesBranch) {
    History history = buildExampleHistory("matmul", {"reorder k j", "parallel i"});
    history.setCurrentIndex(1);
    history.applyEdit("tile i=4");
    history.setCurrentIndex(1);
    EXPECT_EQ(history.getNodes()[1].redoChild, 3U);
    history.applyEdit("parallel i");
    EXPECT_EQ(history.getCurrentIndex(), 2U);
    EXPECT_EQ(history.getNodes().size(), 4U);
}

TEST(History, RewritingReplaysTheRestOrChangesNothing) {
    History history = buildExampleHistory("matmul", {"tile i=4", "parallel i_t"});
    history.replaceEdit(1, "tile i=16");
    EXPECT_THAT(history.getCurrentExploration().edits, ElementsAre("tile i=16", "parallel i_t"));
    EXPECT_THAT(captureErrorMessage([&] { history.replaceEdit(3, "tile j=16"); }),
                HasSubstr("no loop \"i_t\""));
    EXPECT_EQ(history.getNodes().size(), 5U);
    EXPECT_EQ(history.getCurrentIndex(), 4U);
    history.applyEdit("unroll k 2");
    history.replaceEdit(4, "");
    EXPECT_THAT(history.getCurrentExploration().edits, ElementsAre("tile i=16", "unroll k 2"));
}

TEST(History, RepairsAreInsertedBeforeFirstIllegalEdit) {
    const RepairPlan plan =
        planRepairs(buildExampleHistory("jacobi", {"unroll t 2", "fuse S0.i", "vectorize S0.j"}));
    EXPECT_EQ(plan.firstIllegalNode, 2U);
    EXPECT_THAT(plan.repairs, ElementsAre("shift S1.i 1"));
}

TEST(History, SaveAndReopenPreservesAllNodes) {
    History history = buildExampleHistory("matmul", {"reorder k j", "reverse k"});
    history.setCurrentIndex(0);
    history.applyEdit("tile i=4", "a doubt");
    history.renameNode(1, "<b>\"fast\"</b>");
    history.setCurrentIndex(2);
    const std::string savedText = writeExploration(history, {{"matmul", {{{"n", 77}}}}});
    const History reopenedHistory(parseTestProgram(savedText, "x.loopwright"));
    EXPECT_EQ(writeExploration(reopenedHistory,
                               reopenedHistory.getCurrentExploration().program->settings),
              savedText);
    EXPECT_EQ(
        reopenedHistory.getCurrentExploration().program->settings.at("matmul").parameters.at("n"),
        77);
    EXPECT_THAT(reopenedHistory.getCurrentExploration().edits,
                ElementsAre("reorder k j", "reverse k"));
    EXPECT_EQ(reopenedHistory.getNodes()[3].exploration->variant.unknownReason, "a doubt");

    Json corruptedJson = Json::parse(savedText);
    corruptedJson["edits"][1]["parent"] = 2;
    EXPECT_EQ(captureErrorMessage([&] { parseTestProgram(corruptedJson.dump(), "x"); }),
              "x: edits[1].parent: expected a number from 0 to 1");
}

TEST(History, AVersion1FileOpens) {
    const History history(openProgram(SOURCE_DIR "/tests/fixtures/version-1.loopwright"));
    EXPECT_EQ(formatLoopStructure(history.getCurrentExploration().variant),
              "j{S0} i{j:vector 8{S1}} j{S2}");
    EXPECT_EQ(history.getCurrentExploration().program->settings.begin()->second.parameters.at("n"),
              300);
}

TEST(History, PollyGetsTheLatestVariantThatItsAccessesAllow) {
    const ImportableSchedule pollyExportResult = preparePollyExport(
        buildExampleHistory("column-norms", {"unroll i 2", "expand sum j", "stripmine j 4",
                                             "reorder i j", "vectorize S1.j"})
            .getCurrentExploration());
    EXPECT_THAT(pollyExportResult.exploration.edits, ElementsAre("unroll i 2", "stripmine j 4"));
    EXPECT_THAT(pollyExportResult.omittedSteps,
                ElementsAre("expand sum j", "reorder i j", "vectorize S1.j"));
    EXPECT_EQ(
        formatLoopStructure(History(parseTestProgram(writeJscop(pollyExportResult.exploration)))
                                .getCurrentExploration()
                                .variant),
        "j_t{j{S0 i:unroll 2{S1} S2}}");
}

} // namespace
} // namespace lw::test
