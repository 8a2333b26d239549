// Runs graphs that DaCe wrote, and compares the results with the outputs that DaCe computed.
#include "model/formats/common/graph_format.h"
#include "model/formats/formats.h"
#include "model/support/errors.h"
#include "model/support/json_input.h"
#include "model/support/text.h"

#include "tests/support/random_kernels.h"
#include "tests/support/shell.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <array>
#include <cstring>
#include <fstream>
#include <ranges>

namespace lw::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

fs::path getDaceFixtureDirectory() {
    return fs::path(SOURCE_DIR) / "tests/fixtures/dace";
}

std::vector<fs::path> listSdfgFiles(const fs::path& directory) {
    std::vector<fs::path> graphs;
    for (const fs::directory_entry& entry : fs::directory_iterator(directory))
        if (entry.path().extension().string().starts_with(".sdfg"))
            graphs.push_back(entry.path());
    return graphs;
}

fs::path getIoDirectory(fs::path graph) {
    return graph.replace_extension(".io");
}

template <class Element>
std::vector<double> decodeAsDoubles(std::string_view bytes) {
    std::vector<Element> elements(bytes.size() / sizeof(Element));
    std::memcpy(elements.data(), bytes.data(), bytes.size());
    return {elements.begin(), elements.end()};
}

/// Independent of Loopwright's own .npy reader.
std::vector<double> readNpyAsDoubles(const fs::path& npyPath) {
    std::ifstream file(npyPath, std::ios::binary);
    file.ignore(10);
    std::string header;
    std::getline(file, header);
    const std::string bytes(std::istreambuf_iterator<char>(file), {});
    if (header.contains("f8"))
        return decodeAsDoubles<double>(bytes);
    if (header.contains("f4"))
        return decodeAsDoubles<float>(bytes);
    return header.contains("i4") ? decodeAsDoubles<int>(bytes) : decodeAsDoubles<long>(bytes);
}

void expectOutputs(const fs::path& graph, const fs::path& ioDirectory,
                   const std::string& steps = "") {
    SCOPED_TRACE(graph.string() + ' ' + steps);
    const Sandbox sandbox;
    std::vector<std::string> arguments{"run",       graph, "--inputs", ioDirectory / "in",
                                       "--outputs", "out", "--steps",  steps};
    const Json parameters = Json::parse(
        sandbox.runLoopwrightChecked({"info", graph, "--json"}).standardOutput)["parameters"];
    const Json symbols = Json::parse(std::ifstream(ioDirectory / "symbols.json"));
    for (const auto& [name, value] : symbols.items())
        if (std::ranges::contains(parameters, Json(name)))
            arguments.insert(arguments.end(), {"--param", name + '=' + value.dump()});
    const ProcessResult processResult = sandbox.runLoopwright(arguments);
    ASSERT_EQ(processResult.exitCode, 0) << processResult.standardError;
    for (const fs::directory_entry& entry : fs::directory_iterator(ioDirectory / "out")) {
        const std::vector<double> expected = readNpyAsDoubles(entry.path());
        const std::vector<double> actual =
            readNpyAsDoubles(sandbox.getPath("out") / entry.path().filename());
        ASSERT_EQ(actual.size(), expected.size());
        // DaCe's library nodes may add in another order.
        for (std::size_t index = 0; index < actual.size(); ++index)
            ASSERT_NEAR(actual[index], expected[index], 1e-5 * (1 + std::abs(expected[index])))
                << entry.path().filename() << ' ' << index;
    }
}

TEST(Dace, FixturesMatchDaceOutputs) {
    int graphCount = 0;
    for (const fs::path& graph : listSdfgFiles(getDaceFixtureDirectory()))
        if (fs::exists(getIoDirectory(graph))) {
            expectOutputs(graph, getIoDirectory(graph));
            ++graphCount;
        }
    EXPECT_EQ(graphCount, 16);
}

TEST(Dace, SamplesMatchDaceOutputs) {
    if (!fs::exists(getSamplesDirectory()))
        GTEST_SKIP();
    for (const fs::path& graph : listSdfgFiles(getSamplesDirectory() / "../dace/programs"))
        if (!graph.filename().string().starts_with("while_halving"))
            expectOutputs(graph, getIoDirectory(graph));
}

TEST(Dace, UneditedSamplesAreExportedUnchanged) {
    if (!fs::exists(getSamplesDirectory()))
        GTEST_SKIP();
    const Sandbox sandbox;
    for (const char* directory : {"../dace/programs", "../dace/public"})
        for (const fs::path& graph : listSdfgFiles(getSamplesDirectory() / directory)) {
            ASSERT_EQ(sandbox.runLoopwright({"export", graph, "-o", "out.sdfg"}).exitCode, 0)
                << graph;
            EXPECT_EQ(sandbox.readTextFile("out.sdfg"),
                      sandbox.runShell("zcat -f " + graph.string()));
        }
}

TEST(Dace, AnExportedScheduleGivesTheSameOutputs) {
    const std::vector<std::pair<std::string, std::string>> cases{
        {"alignment", "tile i=3 j=2"},
        {"alignment", "skew j i; reorder j i; parallel i"},
        {"red_black", "peel S0.i; fuse S0@1.i; tile S0@1.i=3 S0@1.j=2"},
        {"histogram", "stripmine i 3"},
        {"flat_rows", "stripmine j 2"}};
    for (const auto& [name, steps] : cases)
        for (const char* version : {"_v1", "_v2"}) {
            const Sandbox sandbox;
            const fs::path graph = getDaceFixtureDirectory() / (name + version + ".sdfgz");
            expectOutputs(graph, getIoDirectory(graph), steps);
            sandbox.runLoopwrightChecked(
                {"export", graph, "--steps", steps, "--no-timing", "-o", "out.sdfg"});
            expectOutputs(sandbox.getPath("out.sdfg"), getIoDirectory(graph));
        }
}

TEST(Dace, ScatterHasLoopCarriedDependence) {
    const ProcessResult processResult = Sandbox().runLoopwright(
        {"check", getDaceFixtureDirectory() / "histogram_v2.sdfgz", "--steps", "parallel i"});
    EXPECT_EQ(processResult.exitCode, 1);
    EXPECT_THAT(processResult.standardOutput, HasSubstr("totals"));
}

TEST(Dace, FlatSubscriptsBecomeRows) {
    EXPECT_THAT(
        Sandbox()
            .runLoopwrightChecked({"info", getDaceFixtureDirectory() / "flat_rows_v1.sdfgz"})
            .standardOutput,
        HasSubstr("flat: double[N][M]"));
}

TEST(Dace, MapIsNotAssumedParallel) {
    for (const char* name : {"false_map_v1.sdfgz", "false_map_v2.sdfgz"}) {
        const ProcessResult processResult = Sandbox().runLoopwright(
            {"check", getDaceFixtureDirectory() / name, "--steps", "parallel i"});
        EXPECT_EQ(processResult.exitCode, 1);
        EXPECT_THAT(processResult.standardError, HasSubstr("it may carry a dependence on x"));
    }
}

TEST(Dace, LoopsBesideAWhileCanBeScheduledAndSaved) {
    for (const char* name : {"loop_then_while_v1.sdfgz", "loop_then_while_v2.sdfgz"}) {
        const Sandbox sandbox;
        EXPECT_EQ(sandbox
                      .runLoopwright({"export", getDaceFixtureDirectory() / name, "--steps",
                                      "reorder j i", "-o", "saved.loopwright"})
                      .exitCode,
                  0);
        EXPECT_EQ(sandbox.runLoopwright({"check", "saved.loopwright"}).exitCode, 0);
        EXPECT_THAT(sandbox
                        .runLoopwrightChecked(
                            {"run", "saved.loopwright", "--param", "N=9", "--param", "M=7"})
                        .standardOutput,
                    HasSubstr("(without S"));
    }
}

/// Returns every object in `tree` whose "type" is `type`.
std::vector<Json> findObjectsOfType(const Json& tree, const std::string& type) {
    std::vector<Json> matches;
    if (tree.is_object() && tree.value("type", Json()) == type)
        matches.push_back(tree);
    if (tree.is_structured())
        for (const Json& child : tree)
            std::ranges::move(findObjectsOfType(child, type), std::back_inserter(matches));
    return matches;
}

Json exportSdfgWithSteps(const Sandbox& sandbox, const fs::path& graph, const std::string& steps) {
    const ProcessResult processResult =
        sandbox.runLoopwright({"export", graph, "--steps", steps, "--no-timing", "-o", "out.sdfg"});
    EXPECT_EQ(processResult.exitCode, 0) << graph << processResult.standardError;
    return Json::parse(sandbox.readTextFile("out.sdfg"));
}

TEST(Dace, UnliftedRegionsArePassedThroughToExport) {
    const std::vector<std::array<std::string, 3>> cases{
        {"loop_then_while", "reorder j i", "a while loop has no induction variable"},
        {"settle", "reorder S0.j S0.i", "a while loop has no induction variable"},
        {"ragged", "stripmine S0.i 2; stripmine S5.j 2", "bounds of loop j depend on data"},
        {"foreign", "stripmine S0.j 2; reorder S1.j S1.i", "a C++ tasklet contains more than"}};
    for (const auto& [name, steps, reason] : cases)
        for (const char* version : {"_v1", "_v2"}) {
            const Sandbox sandbox;
            const fs::path graph = getDaceFixtureDirectory() / (name + version + ".sdfgz");
            const Json exported = exportSdfgWithSteps(sandbox, graph, steps);
            EXPECT_EQ(exported["dace_version"].get<std::string>().front(), version[2]) << graph;
            EXPECT_EQ(exported.dump().contains('$'), version[2] == '2') << graph;
            EXPECT_THAT(sandbox.runLoopwrightChecked({"info", "out.sdfg"}).standardOutput,
                        HasSubstr(reason))
                << graph;
        }
}

TEST(Dace, PassthroughRegionKeepsItsResults) {
    // Only its language prevents this tasklet from being lifted, so both graphs can run once it is
    // rewritten in Python.
    const Sandbox sandbox;
    const auto runInPython = [&](const std::string& graph, const std::string& outputDirectory) {
        sandbox.runShell(R"(zcat -f )" + graph + R"( | sed -E 's/b = \[&\][^"]*/b = a * i/; )" +
                         R"(s/"CPP"/"Python"/g' > python.sdfg)");
        EXPECT_EQ(sandbox
                      .runLoopwright({"run", "python.sdfg", "--param", "N=7", "--param", "M=5",
                                      "--inputs", "in", "--outputs", outputDirectory})
                      .exitCode,
                  0);
        return readNpyAsDoubles(sandbox.getPath(outputDirectory) / "A.npy");
    };
    fs::create_directory(sandbox.getPath("in"));
    for (const char* name : {"in/A.npy", "in/B.npy"})
        fs::copy(getDaceFixtureDirectory() / "red_black_v1.io/in/u.npy", sandbox.getPath(name));
    for (const char* name : {"foreign_v1.sdfgz", "foreign_v2.sdfgz"}) {
        exportSdfgWithSteps(sandbox, getDaceFixtureDirectory() / name,
                            "skew S0.j S0.i; stripmine S0.j 2; shift S0.i 3");
        EXPECT_EQ(runInPython("out.sdfg", "after"),
                  runInPython(getDaceFixtureDirectory() / name, "before"));
    }
}

TEST(Dace, CppIsLiftedOnlyIfItIsPlainArithmetic) {
    const auto getInfoWithTaskletCode = [](const std::string& code) {
        const Sandbox sandbox;
        Json graph = Json::parse(
            sandbox.runShell("zcat " + (getDaceFixtureDirectory() / "foreign_v2.sdfgz").string()));
        const Json leaves = graph.flatten();
        for (const auto& [pointer, value] : leaves.items())
            if (value.is_string() && value.get<std::string>().contains("[&]"))
                graph[Json::json_pointer(pointer)] = code;
        return sandbox.runLoopwrightChecked({"info", sandbox.writeTextFile("a.sdfg", graph.dump())})
            .standardOutput;
    };
    EXPECT_THAT(getInfoWithTaskletCode("b = std::sqrt(a) *\n 2.5e-1 + i / 2;\n"),
                HasSubstr("B[i][j] = sqrt(A[i][M - j - 1]) * 0.25 + (int)i / 2;"));
    for (const char* code :
         {"b = a; // a", "b = --a;", "b = a ** a;", "b = 010;", "b = M_PI;", "global = a; b = a;",
          "b = abs(a);", "b = a", "b = 1.0f;", "b = (a, a);", "b = std::max(a, a);"})
        EXPECT_THAT(getInfoWithTaskletCode(code), HasSubstr("not lifted")) << code;
}

Exploration openDaceText(const std::string& text, const std::string& steps = "") {
    const Exploration exploration = createExploration(readProgram(text, "graph.sdfg", {}));
    return steps.empty() ? exploration : withEdit(exploration, steps);
}

std::string readDaceFixture(const std::string& name) {
    return Sandbox().runShell("zcat " + (getDaceFixtureDirectory() / (name + ".sdfgz")).string());
}

/// Such as "Default[i, j] Sequential[k] ", in the order of the file.
std::string formatMapSchedules(const Json& graph) {
    std::string text;
    for (const Json& map : findObjectsOfType(graph, "MapEntry"))
        text += fmt::format(
            "{}[{}] ", map["attributes"].value("schedule", "Default"),
            joinStrings(map["attributes"]["params"].get<std::vector<std::string>>(), ", "));
    return text;
}

/// The depth and the written arrays of each statement, in the order of the schedule.
std::vector<std::string> listScheduledWrites(const Variant& variant) {
    std::vector<std::string> writes;
    for (const ScheduledStatement& scheduled : variant.schedule.scheduledStatements)
        for (const Access& access : variant.kernel->statements[scheduled.statement].accesses)
            if (access.kind == AccessKind::Write)
                writes.push_back(fmt::format(
                    "{} in {} loops, sharing {}", variant.kernel->arrays[access.array].name,
                    scheduled.loopDimensions.size(), scheduled.sharedDepth));
    return writes;
}

TEST(DaceExport, AStepOnOneNestKeepsEveryOtherNode) {
    for (const char* name : {"row_softmax_v1", "row_softmax_v2"}) {
        SCOPED_TRACE(name);
        const std::string text = readDaceFixture(name);
        const Exploration exploration = openDaceText(text, "tile S3.i0=4 S3.i1=2");
        const Json source = Json::parse(text);
        const WrittenGraph written = buildWrittenGraph(exploration);
        const Json& graph = *written.document;
        ASSERT_EQ(graph["nodes"].size(), 1);
        EXPECT_EQ(graph["dace_version"], source["dace_version"]);
        EXPECT_EQ(graph["attributes"]["_arrays"], source["attributes"]["_arrays"]);
        std::vector<std::string> changedTypes;
        for (const auto [before, after] :
             std::views::zip(source["nodes"][0]["nodes"], graph["nodes"][0]["nodes"]))
            if (before != after)
                changedTypes.push_back(before["type"]);
        EXPECT_THAT(changedTypes, testing::UnorderedElementsAre("MapEntry", "Tasklet", "MapExit"));
        std::vector<std::string> newNodes;
        for (const auto& [pointer, node] : written.nodes)
            if (node.sourceLocation.empty() && !(node.statements.empty() && node.loops.empty()))
                newNodes.push_back(
                    node.loops.empty()
                        ? fmt::format(
                              "S{} {}", node.statements.at(0),
                              graph[Json::json_pointer(pointer)]["label"].get<std::string>())
                        : getLoopDimension(exploration.variant.schedule,
                                           node.loops.at(1).value_or(ScheduleNode()))
                              .name);
        EXPECT_THAT(newNodes, testing::UnorderedElementsAre("S3 _numpy_exp_", "i1", "i1_t"));
        EXPECT_EQ(listScheduledWrites(openDaceText(graph.dump()).variant),
                  listScheduledWrites(exploration.variant));
    }
}

TEST(DaceExport, MemletsArePropagatedThroughTiles) {
    const Json graph = Json::parse(
        writeGraph(openDaceText(readDaceFixture("row_softmax_v1"), "tile S3.i0=4 S3.i1=2")));
    std::set<std::string> subsets;
    for (const Json& memlet : findObjectsOfType(graph, "Memlet"))
        if (const Json& attributes = memlet["attributes"];
            !attributes.contains("guid") && attributes.contains("subset"))
            subsets.insert(
                fmt::format("{}..{}", attributes["subset"]["ranges"][0]["start"].get<std::string>(),
                            attributes["subset"]["ranges"][0]["end"].get<std::string>()));
    for (const Json& memlet : findObjectsOfType(graph, "Memlet"))
        EXPECT_FALSE(memlet["attributes"].value("dynamic", false)) << memlet;
    EXPECT_THAT(subsets,
                testing::UnorderedElementsAre("0..N - 1", "i0_t..Min(N - 1, i0_t + 3)", "i0..i0"));
}

TEST(DaceExport, ANestInALoopIsReplacedAlone) {
    for (const char* name : {"elimination_v1", "elimination_v2"}) {
        SCOPED_TRACE(name);
        const std::string text = readDaceFixture(name);
        const Exploration exploration = openDaceText(text, "stripmine j 2");
        const Json source = Json::parse(text);
        const Json graph = Json::parse(writeGraph(exploration));
        for (const char* type : {"SDFGState", "LoopRegion"})
            EXPECT_EQ(findObjectsOfType(graph, type).size(),
                      findObjectsOfType(source, type).size());
        EXPECT_EQ(graph["edges"], source["edges"]);
        EXPECT_EQ(listScheduledWrites(openDaceText(graph.dump()).variant),
                  listScheduledWrites(exploration.variant));
    }
}

TEST(DaceExport, LoopsHaveTheFormOfTheFileVersion) {
    const auto countLoopRegions = [](const std::string& name) {
        const Json graph =
            Json::parse(writeGraph(openDaceText(readDaceFixture(name), "reorder j i")));
        EXPECT_THAT(findObjectsOfType(graph, "MapEntry"), testing::IsEmpty());
        return findObjectsOfType(graph, "LoopRegion").size();
    };
    EXPECT_EQ(countLoopRegions("alignment_v1"), 0);
    EXPECT_EQ(countLoopRegions("alignment_v2"), 2);
}

TEST(DaceExport, ReductionsAreSequentialMapsWithConflictResolution) {
    const Json graph = Json::parse(writeGraph(
        openDaceText(readDaceFixture("centred_gram_v2"), "distribute S5.j; reorder S6.k S6.j")));
    EXPECT_THAT(formatMapSchedules(graph),
                testing::AllOf(HasSubstr("Default[i] "), HasSubstr("Sequential[k, j] ")));
    std::vector<Json> updates = findObjectsOfType(graph, "Memlet");
    std::erase_if(updates,
                  [](const Json& memlet) { return !memlet["attributes"].contains("wcr"); });
    EXPECT_THAT(updates, testing::Not(testing::IsEmpty()));
    for (const Json& memlet : updates)
        EXPECT_EQ(memlet["attributes"]["wcr_nonatomic"], true);
    EXPECT_EQ(findObjectsOfType(graph, "LibraryNode").size(), 2) << "the sum and the transpose";
}

TEST(DaceExport, PacksAndAccumulatorsAreRegisterTransients) {
    const auto exportProduct = [](const std::string& steps) {
        return Json::parse(writeGraph(openDaceText(readDaceFixture("centred_gram_v2"),
                                                   "distribute S5.j; distribute S5.i; " + steps)));
    };
    const auto listRegisterShapes = [](const Json& graph) {
        std::set<std::string> shapes;
        for (const Json& array : findObjectsOfType(graph, "Array"))
            if (array["attributes"].value("storage", Json()) == "Register")
                shapes.insert(array["attributes"]["shape"].dump());
        return shapes;
    };
    const Json packed = exportProduct("tile S6.i=4 S6.j=4 S6.k=4; pack centred S6.k_t");
    EXPECT_THAT(listRegisterShapes(packed), testing::ElementsAre(R"(["4","4"])"));
    EXPECT_TRUE(std::ranges::any_of(findObjectsOfType(packed, "Memlet"), [](const Json& memlet) {
        return memlet["attributes"].contains("other_subset") &&
               !memlet["attributes"].contains("guid");
    }));
    EXPECT_THAT(listRegisterShapes(exportProduct("jam S6.i 2; vectorize S6.j 4")),
                testing::ElementsAre(R"(["2","4"])"));
}

TEST(DaceExport, SetzeroIsLiftedAndBecomesAMapBesideEditedCode) {
    // The sum of each row starts from zeroed memory instead of the reduction's identity.
    Json source = Json::parse(readDaceFixture("row_softmax_v2"));
    Json& state = source["nodes"][0];
    for (const Json& edge : state["edges"])
        if (Json& node = state["nodes"][std::stoul(edge["src"].get<std::string>())];
            node["label"].get<std::string>().contains("Sum")) {
            node["attributes"].erase("identity");
            state["nodes"][std::stoul(edge["dst"].get<std::string>())]["attributes"]["setzero"] =
                true;
        }
    const Sandbox sandbox;
    const fs::path graph = sandbox.writeTextFile("zeroed.sdfg", source.dump());
    const fs::path ioDirectory = getDaceFixtureDirectory() / "row_softmax_v2.io";
    expectOutputs(graph, ioDirectory);
    EXPECT_THAT(exportSdfgWithSteps(sandbox, graph, "stripmine S4.i1 2").dump(),
                HasSubstr("setzero"));
    EXPECT_THAT(exportSdfgWithSteps(sandbox, graph, "stripmine S5.i1 2").dump(),
                testing::Not(HasSubstr("setzero")));
    expectOutputs(sandbox.getPath("out.sdfg"), ioDirectory);
}

/// LOOPWRIGHT_DACE_EXPORT_COUNT sets the number of exports. With LOOPWRIGHT_DACE_EXPORT_DIRECTORY,
/// they are also saved there.
TEST(DaceExport, RandomStepsKeepDaceOutputs) {
    std::vector<fs::path> graphs = listSdfgFiles(getDaceFixtureDirectory());
    std::erase_if(graphs, [](const fs::path& graph) { return !fs::exists(getIoDirectory(graph)); });
    std::ranges::sort(graphs);
    const char* countText = std::getenv("LOOPWRIGHT_DACE_EXPORT_COUNT");
    const char* outputDirectory = std::getenv("LOOPWRIGHT_DACE_EXPORT_DIRECTORY");
    for (unsigned seed = 0; seed < (countText != nullptr ? std::stoul(countText) : graphs.size());
         ++seed) {
        Random random(seed);
        const fs::path& graph = graphs[seed % graphs.size()];
        Exploration exploration = openDaceText(readDaceFixture(graph.stem()));
        constexpr int maxAttemptCount = 30;
        for (int attempt = 0; attempt < maxAttemptCount && exploration.edits.size() < 3; ++attempt)
            try {
                const Exploration edited =
                    withEdit(exploration,
                             generateRandomStep(exploration.variant,
                                                random.pickElement(getRandomStepVerbs()), random));
                if (checkLegality(edited.variant).legality == Legality::Legal)
                    exploration = edited;
            } catch (const DiagnosticError&) {
                continue; // The step does not apply.
            }
        SCOPED_TRACE(fmt::format("seed {}: {}: {}", seed, graph.stem().string(),
                                 joinStrings(exploration.edits, "; ")));
        const Sandbox sandbox;
        const fs::path exported = sandbox.writeTextFile(
            fmt::format("{}_{}.sdfg", graph.stem().string(), seed), writeGraph(exploration));
        if (outputDirectory != nullptr)
            fs::copy(exported, outputDirectory, fs::copy_options::overwrite_existing);
        expectOutputs(exported, getIoDirectory(graph));
    }
}

TEST(Dace, AGraphExportsAsJscop) {
    const Sandbox sandbox;
    sandbox.runLoopwrightChecked({"export", getDaceFixtureDirectory() / "alignment_v2.sdfgz",
                                  "--steps", "reorder j i", "-o", "out.jscop"});
    EXPECT_EQ(sandbox.runLoopwright({"check", "out.jscop"}).exitCode, 0);
    EXPECT_EQ(sandbox.runLoopwright({"check", "out.jscop", "--steps", "reverse i"}).exitCode, 1);
}

TEST(Dace, TruncatedArchiveIsRejectedWithFileName) {
    const Sandbox sandbox;
    sandbox.runShell("head -c 300 " + (getDaceFixtureDirectory() / "alignment_v2.sdfgz").string() +
                     " > cut.sdfgz");
    const ProcessResult processResult = sandbox.runLoopwright({"info", "cut.sdfgz"});
    EXPECT_EQ(processResult.exitCode, 2);
    EXPECT_THAT(processResult.standardError, HasSubstr("cut.sdfgz"));
}

} // namespace
} // namespace lw::test
