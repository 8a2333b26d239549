#include "app/session/files.h"
#include "model/analysis/legality.h"
#include "model/dataflow/kernel_graph.h"
#include "model/formats/polly/jscop.h"
#include "model/formats/polly/polly_usage.h"
#include "model/history/comparison.h"
#include "model/kernel/access_functions.h"
#include "model/kernel/body_text.h"
#include "model/support/json_input.h"
#include "tests/support/kernels.h"

#include <gmock/gmock.h>

namespace lw::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

Json makeMatmulJson() {
    return Json::parse(makeJscopText(makeBodilessMatmul(64)));
}

std::string getPatchedJscopError(const std::string& pointer, const Json& value) {
    Json document = makeMatmulJson();
    document[Json::json_pointer(pointer)] = value;
    return captureErrorMessage([&] { parseTestProgram(document.dump(), "bad.jscop"); });
}

Kernel makeJscopKernel(const std::string& domain, const std::vector<std::string>& accesses,
                       const std::string& arrays = "[]") {
    return *makeTestVariant({{{"i, j", domain, "i, j", accesses}},
                             "n, m",
                             "0 <= n <= 100000 and 0 <= m <= 100000",
                             arrays})
                .kernel;
}

std::string exportMatmulJscop(const std::vector<std::string>& edits) {
    History history(parseTestProgram(makeMatmulJson().dump()));
    for (const std::string& edit : edits)
        history.applyEdit(edit);
    return writeJscop(history.getCurrentExploration());
}

TEST(Jscop, RecoversTheNestFromTheSchedules) {
    EXPECT_EQ(formatLoopStructure(makeTestVariant(makeBodilessMatmul(64))), "i0{i1{S0 i2{S1}}}");
}

TEST(Jscop, ReadsTileLoopsThatConstraintsDefine) {
    Json document = makeMatmulJson();
    document["statements"][0]["schedule"] = "{ S[i0, i1] -> [0, i0, i1] }";
    document["statements"][1]["schedule"] =
        "{ S[i0, i1, i2] -> [1, o, p, i0, i2, i1] : o <= i0 < o + 8 and o % 8 = 0 and p <= i1 < p "
        "+ 4 and p % 4 = 0 }";
    const Variant variant = createExploration(parseTestProgram(document.dump())).variant;
    EXPECT_EQ(formatLoopStructure(variant), "i0{i1{S0}} i0_t{i1_t{i0{i2{i1{S1}}}}}");
    EXPECT_TRUE((*variant.schedule.scheduledStatements[1].loopDimensions[0].scheduleFunction)
                    .as_map()
                    .is_equal(parseMap("{ [i, j, k] -> [floor(i/8)] }")));
}

TEST(Jscop, ZeroBasedPointLoopsAreNormalizedToIterators) {
    Json document = makeMatmulJson();
    document["statements"][0]["schedule"] = "{ S[i0, i1] -> [0, floor(i0/4), i1 mod 4, i0, i1] }";
    document["statements"][1]["schedule"] = "{ S[i0, i1, i2] -> [1, o, p, i0 - 4o, i1 - 4p, i2] : "
                                            "-3 + i0 <= 4o <= i0 and -3 + i1 <= 4p <= i1 }";
    const Variant variant = createExploration(parseTestProgram(document.dump())).variant;
    EXPECT_EQ(formatLoopStructure(variant), "i0_t{i1_t{i0{i1{S0}}}} i0_t{i1_t{i0{i1{i2{S1}}}}}");
    const auto getLoopScheduleMap = [&](std::size_t scheduledStatement, std::size_t depth) {
        return (*variant.schedule.scheduledStatements[scheduledStatement]
                     .loopDimensions[depth]
                     .scheduleFunction)
            .as_map();
    };
    EXPECT_TRUE(getLoopScheduleMap(1, 3).is_equal(parseMap("{ [i, j, k] -> [j] }")));
    EXPECT_TRUE(getLoopScheduleMap(0, 1).is_equal(parseMap("{ [i, j] -> [j mod 4] }")));
}

TEST(Jscop, SplitsAStatementWhoseScheduleHasPieces) {
    Json document = Json::parse(makeJscopText({{{"i", "0 <= i < n", "i", {"w A[i]"}}}}));
    document["statements"][0]["schedule"] =
        "[n] -> { S[i] -> [0, i] : i % 2 = 0; S[i] -> [1, -i] : i % 2 = 1 }";
    EXPECT_EQ(formatLoopStructure(createExploration(parseTestProgram(document.dump())).variant),
              "i{S0} i{S0}");
}

TEST(Jscop, ErrorsNameTheFileTheKeyAndTheCause) {
    const std::vector<std::tuple<std::string, Json, std::string>> cases{
        {"/statements/1/schedule", "{ S[i0, i1, i2] -> [i0, i1, 1, i2] : i2 < 5 }",
         "statements[1].schedule: is partial: it gives no time to S1[i0=0, i1=0, i2=5]"},
        {"/statements/0/schedule", "{ S[i0, i1] -> [i0, o] : i1 <= o <= i1 + 1 }",
         "statements[0].schedule: is multi-valued: it gives several times to S0[i0=0, i1=0]"},
        {"/statements/0/schedule", "{ S[i0] -> [i0] }",
         "statements[0].schedule: takes 1 iterators, but the statement's domain has 2"},
        {"/statements/0/schedule", "{ S[i0, i1] -> [i0, i1] } x",
         "has trailing text after its closing brace"},
        {"/statements/0/domain", "{ S[i0, i1] : i0 >= 0 }", "statements[0].domain: is unbounded"},
        {"/statements/0/domain", "[k] -> { S[i0, i1] : 0 <= i0, i1 < k }",
         "uses the parameter k, which the context does not declare"},
        {"/statements/0/domain", 7, "statements[0].domain: expected a string, found number"},
        {"/statements/0/domain", std::string(5000, '('),
         "statements[0].domain: nests deeper than 200 levels"},
        {"/statements/0/accesses/0/kind", "modify",
         R"(statements[0].accesses[0].kind: "modify" is neither)"},
        {"/statements/0/accesses/0/relation", "{ S[i0, i1] -> MemRef_C[i0] }",
         "gives MemRef_C 1 subscripts, but it has 2 dimensions"},
        {"/statements/0/accesses/0/relation", "{ S[i0, i1] -> ", "is not a relation in isl syntax"},
        {"/statements/0/accesses/0", Json::object(),
         R"(statements[0].accesses[0]: the key "kind" is missing)"},
        {"/statements", Json::array(), "statements: the list is empty"},
        {"/arrays/0/type", "flaot", R"(arrays[0].type: "flaot" is not an LLVM type)"},
        {"/arrays/0/sizes/1", "-4", R"(arrays[0].sizes[1]: the size "-4" is negative)"},
        {"/context", "{ S[n] }", "context: must constrain only parameters"},
        {"/loopwright/version", 2, "loopwright.version: Loopwright reads only version 1"},
    };
    for (const auto& [pointer, value, message] : cases)
        EXPECT_THAT(getPatchedJscopError(pointer, value),
                    testing::AllOf(testing::StartsWith("bad.jscop: "), HasSubstr(message)));
    EXPECT_THAT(captureErrorMessage([] { parseTestProgram("{\n  \"context\": ]"); }),
                HasSubstr("line 2, column 14"));
    EXPECT_THAT(captureErrorMessage([] { parseTestProgram(std::string(100'000, '[')); }),
                HasSubstr("nests deeper"));
}

TEST(Jscop, RecoversDimensionsOnlyWhereThatIsProvablyTheSame) {
    const std::string domain = "0 <= i < 10 and 1 <= j < 99";
    const auto formatFirstStatementAccesses = [](const Kernel& kernel) {
        return formatAccesses(kernel, kernel.statements[0]);
    };
    EXPECT_THAT(formatFirstStatementAccesses(
                    makeJscopKernel(domain, {"r A[100i + j - 101]", "r A[101i]", "w A[100i + j]"})),
                ElementsAre("A[i - 1][j - 1]", "A[i][i]", "A[i][j]"));
    EXPECT_THAT(formatFirstStatementAccesses(
                    makeJscopKernel(domain, {"r A[100i + j + 2]", "w A[100i + j]"})),
                ElementsAre("A[100 * i + j + 2]", "A[100 * i + j]"));
    EXPECT_THAT(formatFirstStatementAccesses(makeJscopKernel(domain, {"w A[2i]"})),
                ElementsAre("A[2 * i]"));
    EXPECT_THAT(formatFirstStatementAccesses(
                    makeJscopKernel("0 <= i < 10 and 0 <= j < n", {"w A[100i + j]"})),
                ElementsAre("A[100 * i + j]"));
}

TEST(Jscop, UnderstandsSymbolicSizesAndInfersMissingOnes) {
    const Kernel kernel = makeJscopKernel(
        "0 <= i < n and 0 <= j < m", {"w A[i, j]", "r B[i, j]", "r C[i, 4]", "r s[]", "r D[i, j]"},
        R"json([{"name": "A", "sizes": ["*", "(zext i32 %m to i64)"], "type": "float"},
                                         {"name": "B", "sizes": ["*", "(2 + (3 * %m))<nsw>"], "type": "float"},
                                         {"name": "D", "sizes": ["*", "(%m * %n)"], "type": "i16"}])json");
    std::vector<std::string> types;
    std::ranges::transform(kernel.arrays, std::back_inserter(types), formatArrayType);
    EXPECT_THAT(types, ElementsAre("float[*][m]", "float[*][3 * m + 2]", "float[*][5]", "float",
                                   "short[*][*]"));
}

TEST(Jscop, ARowThatIsAlwaysOverrunAliasesTheNext) {
    const KernelSpec kernel{
        {{"i, j", "0 <= i < 4 and 0 <= j < 8", "i, j", {"r A[i, j + 1]", "w A[i, j]"}}},
        "",
        "",
        R"([{"name": "A", "sizes": ["*", "8"], "type": "double"}])"};
    EXPECT_EQ(checkLegality(makeTestVariant(kernel, "parallel i")).legality, Legality::Illegal);
}

TEST(Jscop, DefaultSizesStayWithinDeclaredRows) {
    const Kernel kernel =
        makeJscopKernel("0 <= i < n and 0 <= j < m", {"w A[i, j]"},
                        R"([{"name": "A", "sizes": ["*", "50"], "type": "double"}])");
    EXPECT_EQ(chooseParameters(kernel, {}, SizePurpose::Timing)[1], 50);
    EXPECT_THAT(captureErrorMessage(
                    [&] { chooseParameters(kernel, {{"n", 2}, {"m", 51}}, SizePurpose::Timing); }),
                HasSubstr("outside the kernel's context or its array sizes"));
}

TEST(Jscop, ExportChangesOnlySchedulesAndPadsThem) {
    const Json exportedJson = Json::parse(exportMatmulJscop({"reorder i2 i1", "tile S1.i1=8"}));
    Json expected = makeMatmulJson();
    expected["statements"][0]["schedule"] = "{ Stmt0[i0, i1] -> [i0, 0, i1, 0, 0] }";
    expected["statements"][1]["schedule"] = exportedJson["statements"][1]["schedule"];
    expected["loopwright"] = exportedJson["loopwright"];
    EXPECT_EQ(exportedJson, expected);
    EXPECT_TRUE(parseMap(exportedJson["statements"][1]["schedule"])
                    .is_equal(parseMap("{ Stmt1[i, j, k] -> [i, 1, k, floor(j/8), j] }")));
}

TEST(Jscop, SymbolicSizesAreStoredInExtensionKey) {
    const std::string text = writeJscop(createExploration(openProgram(getExamplePath("matmul"))));
    EXPECT_FALSE(Json::parse(text).contains("arrays"));
    EXPECT_EQ(formatArrayType(parseTestProgram(text)->entries[0].kernel->arrays[0]), "float[*][n]");
}

TEST(Jscop, ReopeningRestoresTheBaselineAndTheHistory) {
    const std::vector<std::string> edits{"reorder i2 i1", "parallel i0; vectorize S1.i2 4",
                                         "body S0 { C[i0][i1] = 0 }"};
    const History reopenedHistory(parseTestProgram(exportMatmulJscop(edits), "renamed.txt"));
    EXPECT_EQ(reopenedHistory.getCurrentExploration().edits, edits);
    EXPECT_EQ(formatLoopStructure(reopenedHistory.getNodes().front().exploration->variant),
              "i0{i1{S0 i2{S1}}}");
    EXPECT_EQ(formatLoopStructure(reopenedHistory.getCurrentExploration().variant),
              "i0:parallel{i1{S0} i2:vector 4{i1{S1}}}");
    EXPECT_EQ(getPollyFileName(*reopenedHistory.getCurrentExploration().program),
              "f___a---b.jscop");
    EXPECT_EQ(writeJscop(reopenedHistory.getCurrentExploration()), exportMatmulJscop(edits));
}

TEST(Jscop, ScheduleEditedAfterExportTakesPrecedence) {
    Json document = Json::parse(exportMatmulJscop({"reorder i2 i1"}));
    document["statements"][0]["schedule"] = "{ S[i0, i1] -> [0, i1, i0, 0] }";
    document["statements"][1]["schedule"] = "{ S[i0, i1, i2] -> [1, i2, i0, i1] }";
    const History reopenedHistory(parseTestProgram(document.dump()));
    EXPECT_EQ(formatLoopStructure(reopenedHistory.getCurrentExploration().variant),
              "i1{i0{S0}} i2{i0{i1{S1}}}");
    const std::vector<std::string>& edits = reopenedHistory.getCurrentExploration().edits;
    EXPECT_EQ(edits.front(), "reorder i2 i1");
    EXPECT_THAT(edits, testing::Each(testing::Not(testing::StartsWith("schedule"))));
    EXPECT_THAT(listNoteMessages(*reopenedHistory.getCurrentExploration().program),
                ElementsAre(HasSubstr("edited after the export")));
}

TEST(Jscop, ImportedScheduleIsCheckedAgainstOriginalOrder) {
    const auto checkPatchedSchedule = [](const std::string& pointer, const std::string& text) {
        Json patchedJson = makeMatmulJson();
        patchedJson[Json::json_pointer(pointer)] = text;
        History history(parseTestProgram(makeMatmulJson().dump()));
        addComparisonBranch(history, parseTestProgram(patchedJson.dump()));
        return checkLegality(history.getCurrentExploration().variant).legality;
    };
    EXPECT_EQ(checkPatchedSchedule("/name", "same"), Legality::Legal);
    EXPECT_EQ(checkPatchedSchedule("/statements/0/schedule", "{ S[i0, i1] -> [-1, i1, i0, 0] }"),
              Legality::Legal);
    EXPECT_EQ(checkPatchedSchedule("/statements/0/schedule", "{ S[i0, i1] -> [i0, i1, 2, 0] }"),
              Legality::Illegal);
    EXPECT_EQ(checkPatchedSchedule("/statements/1/schedule", "{ S[i0, i1, i2] -> [i0, i1, 1, 0] }"),
              Legality::Illegal)
        << "the terms of a sum share a timestamp";
    EXPECT_EQ(
        checkPatchedSchedule("/statements/1/schedule", "{ S[i0, i1, i2] -> [i0, i1, 0, i2] }"),
        Legality::Illegal)
        << "two statements share a timestamp";
    EXPECT_EQ(checkPatchedSchedule("/statements/1/accesses/1/relation",
                                   "{ S[i0, i1, i2] -> MemRef_A[i2, i0] }"),
              Legality::Unknown);
    EXPECT_THAT(captureErrorMessage([&] {
                    checkPatchedSchedule("/statements/0/domain", "{ S[i0, i1] : 0 <= i0, i1 < 9 }");
                }),
                HasSubstr("statements[0].domain differs"));
}

TEST(Jscop, CommandsQuotePathAndEnableThreadsOnlyIfUsed) {
    History history(parseTestProgram(makeMatmulJson().dump()));
    EXPECT_THAT(formatPollyCommands(history.getCurrentExploration(), "/a b/it's/f___a---b.jscop.x"),
                testing::AllOf(HasSubstr(R"(-dir='/a b/it'\''s')"), HasSubstr("-postfix=x"),
                               testing::Not(HasSubstr("-polly-parallel"))));
    history.applyEdit("parallel i0");
    EXPECT_THAT(formatPollyCommands(history.getCurrentExploration(), "/out.jscop"),
                testing::AllOf(HasSubstr("-polly-parallel"),
                               HasSubstr("only under the name f___a---b.jscop")));
    EXPECT_EQ(getBaselinePath("d/X.JSCOP.a+b"), "d/X.JSCOP");
    EXPECT_EQ(getBaselinePath("d/X.jscop"), "");
}

/// The body that `code` gives a statement which reads A[i] and B[i], and writes A[i] and B[i].
std::vector<std::string> parseLiftedBodyLines(const std::vector<std::string>& code,
                                              Json entry = Json::object()) {
    Json document = Json::parse(
        makeJscopText({{{"i", "0 <= i < n", "i", {"r A[i]", "r B[i]", "w A[i]", "w B[i]"}}}}));
    entry["code"] = code;
    document["loopwright"] = {{"version", 1}, {"lifted", Json::array({entry})}};
    const Kernel kernel = *parseTestProgram(document.dump())->entries.front().kernel;
    return formatBodyLines(kernel, kernel.statements.front(),
                           kernel.statements.front().body.value_or(Body()));
}

TEST(Jscop, LiftedCodeGetsVariablesOnlyWhereItNeedsThem) {
    EXPECT_THAT(
        parseLiftedBodyLines({"f64 read 0", "f64 read 1", "f64 write 2 1", "f64 write 3 0"}),
        ElementsAre("double t0 = A[i];", "A[i] = B[i];", "B[i] = t0;"));
    EXPECT_THAT(parseLiftedBodyLines({"i32 read 0", "i32 read 1", "i32 / 0 1 if 1",
                                      "i32 * 2 2 if 1", "i32 write 2 3 if 1"}),
                ElementsAre("int t0 = B[i] ? A[i] / B[i] : 0;", "if (B[i]) A[i] = t0 * t0;"));
    EXPECT_THAT(
        parseLiftedBodyLines({"f32 read 0", "f32 input a.b", "f32 fma 0 1 1", "f32 write 1 2"},
                             {{"accesses", {1, 2}}}),
        ElementsAre("A[i] = a_b + B[i] * a_b;"));
}

TEST(Jscop, MalformedLiftedCodeIsRejected) {
    for (const char* line : {"", "f16 read 0", "f64 read 4", "f64 read -1", "f64 read 2",
                             "f64 write 0 0", "f64 write 2", "f64 + 0", "f64 + 0 1", "f64 ; 0 0",
                             "f64 system 0", "f64 % 0 0", "f64 const 1);", "f64 fma 0",
                             "i64 iterator 1", "i64 parameter 1", "f64 neg 0 if 7", "f32 read 0"})
        EXPECT_THAT(captureErrorMessage(
                        [&] { parseLiftedBodyLines({"f64 read 0", line, "f64 write 3 1"}); }),
                    HasSubstr("lifted"))
            << line;
}

TEST(Jscop, AScheduleStatesTheContextThatItIsLegalIn) {
    const std::shared_ptr<const Program> program = parseTestProgram(
        makeJscopText({{{"i", "0 <= i < 10", "i", {"r A[i + n]", "w A[i]"}}}, "n", "n >= 10"}));
    const Json exportedJson =
        Json::parse(writeJscop(withEdit(createExploration(program), "reverse i")));
    EXPECT_TRUE(stripTupleNames(parseMap(exportedJson["statements"][0]["schedule"]))
                    .is_equal(parseMap("[n] -> { [i] -> [-i] : n >= 10 }")));
}

TEST(Jscop, ReorderedSumIsOmittedFromPollyExport) {
    const Exploration exploration =
        withEdit(createExploration(openProgram(getExamplePath("matmul"))),
                 "allow reassociate; reverse i; reverse k");
    EXPECT_THAT(preparePollyExport(exploration).omittedSteps, ElementsAre("reverse k"));
}

} // namespace
} // namespace lw::test
