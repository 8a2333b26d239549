// What an export of a Daisytuner file keeps, and how it writes a changed nest.
#include "app/session/files.h"
#include "codegen/measurement/export_measurement.h"
#include "model/formats/common/graph_format.h"
#include "model/formats/daisytuner/format_version.h"

#include "tests/support/random_kernels.h"

#include <QtGlobal>
#include <fmt/core.h>
#include <gmock/gmock.h>

namespace lw::test {
namespace {

using testing::ElementsAre;

Json loadExportFixture(const std::string& name) {
    return Json::parse(
        readText(fmt::format("{}/tests/fixtures/daisytuner/{}.json", SOURCE_DIR, name)));
}

Exploration exploreDaisytuner(const Json& document, const std::string& script = "") {
    History history(parseTestProgram(document.dump(), "a.json"));
    if (!script.empty())
        history.applyEdit(script);
    return history.getCurrentExploration();
}

void collectElements(const Json& tree, std::vector<Json>& elements) {
    if (tree.is_object() && tree.contains("element_id"))
        elements.push_back(tree);
    for (const Json& member : tree)
        if (member.is_structured())
            collectElements(member, elements);
}

/// The value of `key` in each element of `tree` that has it, in preorder.
std::vector<Json> listElementValues(const Json& tree, const std::string& key) {
    std::vector<Json> elements;
    collectElements(tree, elements);
    std::vector<Json> values;
    for (const Json& element : elements)
        if (element.contains(key))
            values.push_back(element[key]);
    return values;
}

/// Returns the export, once it has unique IDs and the layout and results of the file.
Json exportAndVerify(const Exploration& exploration) {
    const Json& source = *exploration.program->document;
    Json exported = Json::parse(writeGraph(exploration));
    const std::vector<Json> ids = listElementValues(exported, "element_id");
    EXPECT_EQ(std::set(ids.begin(), ids.end()).size(), ids.size());
    if (exported.contains("element_counter")) {
        EXPECT_LE(std::ranges::max(ids), exported["element_counter"]);
    }
    EXPECT_EQ(daisytuner::detectFormatVersion(JsonField(exported)),
              daisytuner::detectFormatVersion(JsonField(source)));
    EXPECT_EQ(compareExportedKernel(exploration.variant, exploreDaisytuner(exported).variant.kernel,
                                    1, {}),
              "");
    return exported;
}

TEST(DaisytunerExport, OnlyTheChangedNestIsReplaced) {
    struct Case {
        const char* name;
        const char* script;
        std::size_t changedChild;
    };
    for (const auto& [name, script, changedChild] :
         {Case{"current/settle", "reorder S1.j S1.i", 3},
          Case{"current/early", "tile S1.i=2 S1.j=3", 3},
          Case{"current/temporaries", "reverse S2.i3", 7}, Case{"2026/mixed", "reverse S3.j", 1},
          Case{"2025/mixed", "reverse S3.j", 1}}) {
        SCOPED_TRACE(name);
        Json source = loadExportFixture(name);
        Json exported = exportAndVerify(exploreDaisytuner(source, script));
        for (const auto& [container, type] : source["containers"].items())
            if (type["type"] != "scalar") {
                EXPECT_EQ(exported["containers"][container], type);
            }
        EXPECT_NE(exported["root"]["children"][changedChild],
                  source["root"]["children"][changedChild]);
        // A bound may need blocks of its own, each with a transition.
        while (exported["root"]["children"].size() > source["root"]["children"].size())
            for (const char* key : {"children", "transitions"})
                if (exported["root"].contains(key))
                    exported["root"][key].erase(changedChild);
        for (Json* document : {&source, &exported}) {
            (*document)["root"]["children"].erase(changedChild);
            document->erase("containers");
            document->erase("element_counter");
        }
        EXPECT_EQ(exported, source);
    }
}

TEST(DaisytunerExport, TheLoopAroundAChangedLoopIsKept) {
    const Json source = loadExportFixture("current/sweep");
    const Json exported = exportAndVerify(exploreDaisytuner(source, "unroll j 2"));
    Json sourceLoop = source["root"]["children"][0];
    Json exportedLoop = exported["root"]["children"][0];
    EXPECT_NE(exportedLoop, sourceLoop);
    sourceLoop["root"].erase("children");
    exportedLoop["root"].erase("children");
    EXPECT_EQ(exportedLoop, sourceLoop);
}

TEST(DaisytunerExport, AProductHasMapsAReductionAndALocalPack) {
    const Json exported = exportAndVerify(exploreDaisytuner(
        loadExportFixture("current/product"), "tile S1.k=4; pack B S1.k_t; parallel S1.i"));
    EXPECT_THAT(listElementValues(exported, "sub_type"),
                ElementsAre("map", "map", "reduce", "map", "reduce"));
    EXPECT_EQ(listElementValues(exported, "schedule_type").front()["value"], "CPU_PARALLEL");
    EXPECT_EQ(listElementValues(exported, "reductions").back()[0]["op"], "add");
    EXPECT_THAT(exported["containers"].dump(), testing::ContainsRegex(R"("B_pack.*"array")"));
    // The pack is private to each thread, so the map is parallel when it is read back.
    EXPECT_TRUE(usesThreads(exploreDaisytuner(exported).variant.schedule));
}

TEST(DaisytunerExport, AnOpaqueStatementThatAStepCopiesGetsNewIds) {
    const Json exported =
        exportAndVerify(exploreDaisytuner(loadExportFixture("current/settle"), "peel S3.i -2"));
    EXPECT_THAT(listElementValues(exported, "type"), testing::Contains("while").Times(2));
}

TEST(DaisytunerExport, ATiledMapOf2025StaysParallel) {
    const Json exported =
        exportAndVerify(exploreDaisytuner(loadExportFixture("2025/mixed"), "tile S0.i=3"));
    EXPECT_THAT(formatLoopStructure(exploreDaisytuner(exported).variant),
                testing::StartsWith("i_t:parallel"));
}

TEST(DaisytunerExport, MemoryThatAStepUsesOutsideItsLifetimeLivesForTheWholeFunction) {
    // tmp_2 = 0; tmp_1 = A; tmp_3 = tmp_1 + tmp_2; B = tmp_3, with each Malloc as late as possible.
    Json source = loadExportFixture("current/temporaries");
    auto& children = source["root"]["children"].get_ref<Json::array_t&>();
    std::rotate(children.begin(), children.begin() + 1, children.begin() + 4);
    Json freeBlock = loadExportFixture(
        "current/early")["root"]["children"][6]["branches"][0]["root"]["children"][0];
    freeBlock["element_id"] = source["element_counter"] = 900;
    for (Json& node : freeBlock["dataflow"]["nodes"])
        node["element_id"] = node["element_id"].get<long>() + 800;
    for (const char* key : {"element_id", "src", "dst"})
        freeBlock["dataflow"]["edges"][0][key] =
            freeBlock["dataflow"]["edges"][0][key].get<long>() + 800;
    children.insert(children.end() - 1, freeBlock);

    const Json keptExport = exportAndVerify(exploreDaisytuner(source, "reverse S2.i3"));
    EXPECT_THAT(listElementValues(keptExport, "code"), testing::Contains("Free"));

    const Json exported = exportAndVerify(exploreDaisytuner(source, "fuse S2.i3"));
    EXPECT_THAT(listElementValues(exported, "code"), testing::Not(testing::Contains("Free")));
    EXPECT_THAT(listElementValues(exported["root"]["children"][0], "data"), ElementsAre("_tmp_1"));
    EXPECT_EQ(exported["containers"]["_tmp_1"]["storage_type"]["deallocation"], 1);
}

/// LOOPWRIGHT_DAISYTUNER_ROUNDS sets the number of scripts for each file.
TEST(DaisytunerExport, RandomStepsKeepTheResults) {
    const int roundCount =
        std::max(1, qEnvironmentVariableIntValue("LOOPWRIGHT_DAISYTUNER_ROUNDS"));
    for (unsigned seed = 0;
         const char* name :
         {"2025/mixed", "2026/mixed", "current/clip", "current/expanded_means", "current/library",
          "current/row_means", "current/settle", "current/smooth", "current/temporaries"})
        for (int round = 0; round < roundCount; ++round) {
            Random random(++seed);
            History history(parseTestProgram(loadExportFixture(name).dump(), "a.json"));
            std::string script;
            for (int attempt = 0; attempt < 8; ++attempt) {
                History extendedHistory = history;
                const std::string step =
                    generateRandomStep(history.getCurrentExploration().variant,
                                       random.pickElement(getRandomStepVerbs()), random);
                if (captureErrorMessage([&] { extendedHistory.applyEdit(step); }).empty() &&
                    checkLegality(extendedHistory.getCurrentExploration().variant, 0).legality ==
                        Legality::Legal) {
                    history = extendedHistory;
                    script += step;
                    script += "; ";
                }
            }
            SCOPED_TRACE(fmt::format("{}: {}", name, script));
            EXPECT_EQ(
                captureErrorMessage([&] { exportAndVerify(history.getCurrentExploration()); }), "");
        }
}

} // namespace
} // namespace lw::test
