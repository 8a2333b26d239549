#include "app/session/files.h"
#include "model/analysis/legality.h"
#include "model/expression/polynomial.h"
#include "model/formats/common/graph_format.h"
#include "model/formats/daisytuner/daisytuner.h"
#include "model/formats/daisytuner/format_version.h"
#include "model/formats/daisytuner/symbolic.h"
#include "model/formats/formats.h"
#include "model/polyhedral/isl_tools.h"

#include "tests/support/kernels.h"

#include <gmock/gmock.h>

namespace lw::test {
namespace {

using daisytuner::FormatVersion;
using testing::HasSubstr;

Json readDaisytunerFixture(const std::string& name) {
    return Json::parse(readText(std::filesystem::path(SOURCE_DIR) / "tests/fixtures/daisytuner" /
                                (name + ".json")));
}

Json readPatchedFixture(const std::string& name, const std::string& pointer, const Json& value) {
    Json document = readDaisytunerFixture(name);
    document[Json::json_pointer(pointer)] = value;
    return document;
}

History openDaisytunerJson(const Json& document, const std::string& script = "") {
    History history(parseTestProgram(document.dump(), "a.json"));
    if (!script.empty())
        history.applyEdit(script);
    return history;
}

std::string getFirstUnsupportedReason(const Json& document) {
    return findFirstUnsupportedReason(
        *openDaisytunerJson(document).getCurrentExploration().variant.kernel);
}

Expression parseTestExpression(const std::string& text) {
    return daisytuner::parseSymbolic(text, [](const std::string& name) {
        return name.size() == 1 ? std::optional(makeVariable(Expression::Kind::Variable,
                                                             static_cast<std::size_t>(name[0]),
                                                             ScalarType::Int64))
                                : std::nullopt;
    });
}

/// A JSON pointer into the second loop of 2026/mixed.
std::string makeLoopPointer(const std::string& suffix = "") {
    return "/root/children/1" + suffix;
}

std::string makeDataflowPointer(const std::string& suffix) {
    return makeLoopPointer("/root/children/0/dataflow" + suffix);
}

TEST(Daisytuner, LayoutsAreDetectedByContent) {
    const auto detectFixtureLayout = [](const std::string& name) {
        const Json document = readDaisytunerFixture(name);
        EXPECT_TRUE(isDaisytuner(document));
        return daisytuner::detectFormatVersion(JsonField(document));
    };
    EXPECT_EQ(detectFixtureLayout("2025/mixed"), FormatVersion::June2025);
    EXPECT_EQ(detectFixtureLayout("2026/mixed"), FormatVersion::March2026);
    EXPECT_EQ(detectFixtureLayout("current/sweep"), FormatVersion::Current);
    EXPECT_FALSE(isDaisytuner(Json::parse(makeJscopText(makeBodilessMatmul(4)))));
    EXPECT_FALSE(isDaisytuner(Json::array()));
}

TEST(Daisytuner, NanFailsAComparisonAndItsOpposite) {
    const Expression x = makeVariable(Expression::Kind::Variable, 0, ScalarType::Double);
    const Expression zero = makeIntegerConstant(0);
    EXPECT_FALSE(daisytuner::isNegation(makeBinary(x, Operator::Less, zero),
                                        makeBinary(zero, Operator::LessEqual, x)));
    EXPECT_TRUE(daisytuner::isNegation(
        makeBinary(x, Operator::Less, zero),
        makeUnary(Operator::LogicalNot, makeBinary(x, Operator::Less, zero))));
    EXPECT_TRUE(daisytuner::isNegation(makeBinary(x, Operator::Equal, zero),
                                       makeBinary(x, Operator::NotEqual, zero)));
}

TEST(Daisytuner, InitializedFlagKeepsItsValueForNan) {
    Json document = readDaisytunerFixture("current/clip");
    const auto getLastBody = [](const Json& graph) {
        return *openDaisytunerJson(graph)
                    .getCurrentExploration()
                    .variant.kernel->statements.back()
                    .body;
    };
    const auto hasInverseComparison = [&](const Json& graph) {
        return std::ranges::any_of(getLastBody(graph), [](const Assignment& assignment) {
            return getStructuralKey(assignment.condition.value_or(assignment.value)).contains("<=");
        });
    };
    EXPECT_FALSE(hasInverseComparison(document));
    const Json leaves = document.flatten();
    for (const auto& [pointer, value] : leaves.items())
        if (value == "(tmp_0 <= 0.5)") {
            const Json resetBlock = document[Json::json_pointer(pointer).parent_pointer() / "root"];
            Json& children = document["root"]["children"];
            children.insert(children.begin(), resetBlock);
        }
    EXPECT_TRUE(hasInverseComparison(document));
}

TEST(Daisytuner, WhileLoopIsPassedThroughToExportWithItsData) {
    const Json exportedJson =
        Json::parse(writeGraph(openDaisytunerJson(readDaisytunerFixture("current/settle"),
                                                  "reorder S1.j S1.i; tile S3.i=2")
                                   .getCurrentExploration()));
    const History reopenedHistory = openDaisytunerJson(exportedJson);
    const Kernel& kernel = *reopenedHistory.getCurrentExploration().variant.kernel;
    const auto loop = std::ranges::find_if_not(kernel.statements, &std::string::empty,
                                               &Statement::unsupportedReason);
    ASSERT_NE(loop, kernel.statements.end());
    EXPECT_THAT(loop->unsupportedReason, HasSubstr("a while loop"));
    EXPECT_EQ(loop->iterators.size(), 2U);
    // The while loop accesses the temporary that the first statement clears.
    EXPECT_TRUE(accessesArray(*loop, kernel.statements.front().accesses.back().array));
}

TEST(Daisytuner, SymbolicDivisionIsExactUntilItIsRounded) {
    const auto makeFloorDivisionKey = [](const std::string& dividend, long divisor) {
        return getStructuralKey(
            makeCall("floord", {parseTestExpression(dividend), makeIntegerConstant(divisor)}));
    };
    EXPECT_EQ(getStructuralKey(parseTestExpression("floor((1.0/2.0)*i)")),
              makeFloorDivisionKey("i", 2));
    EXPECT_EQ(getStructuralKey(parseTestExpression("ceil(i/3)")), makeFloorDivisionKey("i + 2", 3));
    EXPECT_EQ(getStructuralKey(parseTestExpression("floor(i/2 + j/3)")),
              makeFloorDivisionKey("3*i + 2*j", 6));
    EXPECT_EQ(getStructuralKey(parseTestExpression("(i/2 < j)")),
              getStructuralKey(parseTestExpression("(i < 2*j)")));
    EXPECT_EQ(Polynomial(parseTestExpression("-i**2 + (1 + j)^2")),
              Polynomial(parseTestExpression("1 + 2*j + j*j - i*i")));
}

TEST(Daisytuner, AnElseIsRecognisedInAnyOrder) {
    const Expression condition = parseTestExpression("And((i < j), (0 != k))");
    EXPECT_TRUE(daisytuner::isNegation(condition, parseTestExpression("Or((k == 0), (j <= i))")));
    EXPECT_TRUE(
        daisytuner::isNegation(condition, parseTestExpression("Not(And((0 != k), (i < j)))")));
    EXPECT_FALSE(daisytuner::isNegation(condition, parseTestExpression("Or((k == 0), (j < i))")));
    EXPECT_FALSE(daisytuner::isNegation(condition, parseTestExpression("And((k == 0), (j <= i))")));
}

TEST(Daisytuner, StmtsHaveSourceLocations) {
    const Routine routine = readDaisytuner(readDaisytunerFixture("2026/mixed"));
    ASSERT_EQ(routine.body.size(), 3U);
    EXPECT_TRUE(routine.body[0].isParallel);
    EXPECT_FALSE(routine.body[1].isParallel);
    EXPECT_EQ(routine.body[1].step, -2);
    EXPECT_EQ(routine.body[1].sourceLocation, makeLoopPointer());
    EXPECT_EQ(routine.body[1].body.at(0).sourceLocation, makeDataflowPointer("/nodes/0"));
}

TEST(Daisytuner, LibraryNodesBecomeLoops) {
    EXPECT_EQ(formatLoopStructure(openDaisytunerJson(readDaisytunerFixture("current/product"))
                                      .getCurrentExploration()
                                      .variant),
              "i:parallel{j{S0 k{S1}}}");
}

TEST(Daisytuner, ATemporaryKeepsTheShapeOfItsTensor) {
    const History history =
        openDaisytunerJson(readDaisytunerFixture("current/smooth"), "parallel S0.i");
    EXPECT_EQ(checkLegality(history.getCurrentExploration().variant).legality, Legality::Legal);
}

TEST(Daisytuner, ABranchOnAFlagIsStillAffine) {
    const Variant variant =
        openDaisytunerJson(readDaisytunerFixture("current/sweep")).getCurrentExploration().variant;
    ASSERT_EQ(variant.kernel->statements.size(), 1U);
    const isl::set domain = *variant.kernel->statements[0].domain;
    EXPECT_TRUE(callIsl(isl_set_equate, domain, isl_dim_set, 0, isl_dim_set, 1).is_empty());
}

TEST(Daisytuner, ScatterIsNotParallelButDataDependentBranchIs) {
    const auto checkParallelLegality = [](const std::string& name) {
        return checkLegality(openDaisytunerJson(readDaisytunerFixture(name), "parallel i")
                                 .getCurrentExploration()
                                 .variant)
            .legality;
    };
    EXPECT_NE(checkParallelLegality("current/scatter"), Legality::Legal);
    EXPECT_EQ(checkParallelLegality("current/clip"), Legality::Legal);
}

TEST(Daisytuner, TheLoopsAroundAWhileCanBeScheduled) {
    EXPECT_THAT(getFirstUnsupportedReason(readDaisytunerFixture("current/halve")),
                HasSubstr("a while loop"));
    const History history = openDaisytunerJson(readDaisytunerFixture("current/halve"), "tile i=4");
    EXPECT_EQ(checkLegality(history.getCurrentExploration().variant).legality, Legality::Legal);
    EXPECT_NE(
        checkLegality(openDaisytunerJson(readDaisytunerFixture("current/halve"), "move S1 before i")
                          .getCurrentExploration()
                          .variant)
            .legality,
        Legality::Legal);
}

TEST(Daisytuner, UnsupportedConstructsReportTheirReason) {
    const Json earlyReturn{{"type", "return"}, {"data", ""}};
    const std::vector<std::tuple<std::string, Json, std::string>> cases{
        {makeLoopPointer("/update"), "2*j", "step is not a constant"},
        {makeLoopPointer("/init"), "gamma(M)", "the function \"gamma\""},
        {makeLoopPointer("/type"), "spiral", "the node type \"spiral\""},
        {makeLoopPointer("/root/children/0"), {{"type", "break"}}, "ends an iteration early"},
        {makeLoopPointer("/root/children/0"), earlyReturn, "may return early"},
        {"/root/children/2", {{"type", "return"}, {"data", "a"}}, "returns a value"},
        {makeDataflowPointer("/nodes/0/code"), 99, "the tasklet code 99"},
        {makeDataflowPointer("/nodes/0"),
         {{"type", "library_node"},
          {"code", "FFT"},
          {"element_id",
           readDaisytunerFixture(
               "2026/mixed")[Json::json_pointer(makeDataflowPointer("/nodes/0/element_id"))]}},
         "the library node \"FFT\""},
        {makeDataflowPointer("/nodes/1/data"), "row", "the pointer \"row\" is unknown"},
        {"/containers/t/element_type/primitive_type", 12, "primitive type 12"},
        {"/containers/t/element_type/primitive_type", 15, "two types of element"},
    };
    for (const auto& [pointer, value, reason] : cases)
        EXPECT_THAT(getFirstUnsupportedReason(readPatchedFixture("2026/mixed", pointer, value)),
                    HasSubstr(reason));
}

TEST(Daisytuner, MalformedFilesAreRejectedWithKeyAndCause) {
    const Json output = readDaisytunerFixture(
        "2026/mixed")[Json::json_pointer(makeDataflowPointer("/edges/2/dst"))];
    const std::vector<std::tuple<std::string, Json, std::string>> cases{
        {"/arguments/0", "Q", "arguments[0]: \"Q\" is not a container"},
        {"/containers/N/storage_type", 0, "containers.N.storage_type: is not an object"},
        {"/containers/N/primitive_type", 77, "containers.N.primitive_type: 77 is not"},
        {"/root/transitions", Json::array(), "root.transitions: must have one entry for each"},
        {makeLoopPointer("/condition"),
         "(0 <= ", "root.children[1].condition: \"(0 <= \": expected a value, found the end"},
        {makeLoopPointer("/init"), "M % 2",
         R"("M % 2": expected an operator or the end, found "%")"},
        {makeLoopPointer("/init"), "nobody", "init: \"nobody\" is not a container"},
        {makeLoopPointer("/init"), std::string(1000, '('), "init: nests deeper than"},
        {makeLoopPointer("/init"), 3, "init: expected a string"},
        {makeDataflowPointer("/edges/0/src"), 999, "edges[0].src: is not the element_id of a node"},
        {makeDataflowPointer("/edges/0/src"), output, "edges: the edges form a cycle"},
        {makeDataflowPointer("/edges/0/dst_conn"), "_other", "no edge leads to the input \"_in0\""},
        {makeDataflowPointer("/edges/0/subset"), {"0", "0", "0"}, "subset: has 3 indices, but"},
        {makeDataflowPointer("/nodes/0/code"), "add", "code: expected an integer"},
        {makeDataflowPointer("/nodes/0/code"), 29, "code: & needs integers"},
    };
    for (const auto& [pointer, value, message] : cases) {
        const Json document = readPatchedFixture("2026/mixed", pointer, value);
        EXPECT_THAT(captureErrorMessage([&] { readDaisytuner(document); }), HasSubstr(message));
    }
}

TEST(Daisytuner, ValuesOfWrongTypeThrowOnlyInputErrors) {
    for (const char* name : {"2025/mixed", "current/product", "current/row_means"}) {
        const Json originalJson = readDaisytunerFixture(name);
        const Json leaves = originalJson.flatten();
        std::set<std::string> pointers;
        for (const auto& [leaf, value] : leaves.items())
            if (!leaf.contains("debug_info"))
                pointers.insert({leaf, leaf.substr(0, leaf.rfind('/'))});
        std::size_t rejectionCount = 0;
        for (const std::string& pointer : pointers)
            for (const Json& value : {Json(), Json(-1), Json("")}) {
                Json document = originalJson;
                document[Json::json_pointer(pointer)] = value;
                try {
                    readDaisytuner(document);
                } catch (const InputError&) {
                    ++rejectionCount;
                }
            }
        EXPECT_GT(rejectionCount, pointers.size() / 2) << name;
    }
}

TEST(Daisytuner, AnExportedNodeReadsAContainerThroughOneAccessNode) {
    const Json exportedJson = Json::parse(
        writeGraph(openDaisytunerJson(readDaisytunerFixture("2026/codes_2026"), "parallel S0.i")
                       .getCurrentExploration()));
    std::size_t callCount = 0;
    for (const Json& block : exportedJson["root"]["children"][0]["root"]["children"])
        if (block.contains("dataflow") &&
            block["dataflow"]["nodes"][0].value("name", "") == "fmod") {
            ++callCount;
            EXPECT_EQ(block["dataflow"]["edges"][0]["src"], block["dataflow"]["edges"][1]["src"]);
        }
    EXPECT_EQ(callCount, 1U);
}

TEST(Daisytuner, AnExportKeepsTheLayoutAndTheInterface) {
    for (const char* name : {"2025/mixed", "2026/mixed", "current/product"}) {
        const Json source = readPatchedFixture(name, "/remark", "kept");
        const Json exportedJson = Json::parse(
            writeGraph(openDaisytunerJson(source, "parallel S0.i").getCurrentExploration()));
        EXPECT_EQ(daisytuner::detectFormatVersion(JsonField(exportedJson)),
                  daisytuner::detectFormatVersion(JsonField(source)));
        for (const char* key : {"name", "arguments", "remark"})
            EXPECT_EQ(exportedJson[key], source[key]) << name;
        for (const std::string argument : source["arguments"])
            EXPECT_EQ(exportedJson["containers"][argument], source["containers"][argument]) << name;
        EXPECT_THAT(exportedJson.dump(), HasSubstr(R"("type":"map")")) << name;
    }
}

} // namespace
} // namespace lw::test
