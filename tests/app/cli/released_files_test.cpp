// Files that a released version wrote. Renaming a saved key or enumerator without a migration fails
// here. Never regenerate a fixture.
#include "app/session/files.h"
#include "model/history/history.h"
#include "model/support/json_input.h"
#include "tests/support/shell.h"

#include <gmock/gmock.h>

namespace lw::test {
namespace {

struct ReleasedFileCase {
    std::string fileName;
    std::string exportName; ///< Its extension selects the format that the kernel was read from.
    std::vector<std::string> sizeArguments;
};

std::filesystem::path getReleasedDirectory() {
    return SOURCE_DIR "/tests/fixtures/released/6a53c9f";
}

Json readReleasedExpectations() {
    return Json::parse(readText(getReleasedDirectory() / "expected.json"));
}

std::vector<ReleasedFileCase> listReleasedFileCases() {
    return {{"c-integers.loopwright", "out.c"},
            {"c.loopwright", "out.c", {"--param", "n=40", "--param", "k=50"}},
            {"dace.loopwright", "out.sdfg"},
            {"daisytuner.loopwright",
             "out.json",
             {"--param", "N=40", "--param", "M=30", "--param", "P=20"}},
            {"jscop.loopwright", "out.jscop"},
            {"llvm.loopwright", "out.jscop"},
            {"mlir.loopwright", "out.mlir"},
            {"opencl.loopwright", "out.c"},
            {"exported.jscop", "out.jscop", {"--param", "n=50"}}};
}

class ReleasedFile : public testing::TestWithParam<ReleasedFileCase> {
protected:
    Json runCommand(const std::string& command, std::vector<std::string> arguments = {}) const {
        arguments.insert(arguments.begin(), {command, path.string(), "--json"});
        const ProcessResult processResult = sandbox.runLoopwright(arguments);
        EXPECT_EQ(processResult.exitCode, 0) << processResult.standardError;
        return Json::parse(processResult.standardOutput);
    }

    Sandbox sandbox;
    std::filesystem::path path = getReleasedDirectory() / GetParam().fileName;
    Json expected = readReleasedExpectations().at(GetParam().fileName);
};

TEST_P(ReleasedFile, OpensWithItsStepsStatementsAndArrays) {
    const Json info = runCommand("info");
    EXPECT_EQ(info["statements"].size(), expected["statement_count"]);
    EXPECT_EQ(info["arrays"], expected["arrays"]);
    EXPECT_EQ(Json(getSteps(History(openProgram(path)).getCurrentExploration())),
              expected["steps"]);
}

TEST_P(ReleasedFile, RunsAndExports) {
    EXPECT_EQ(runCommand("run", GetParam().sizeArguments)["verified"], true);
    runCommand("export", {"-o", GetParam().exportName});
    EXPECT_THAT(sandbox.readTextFile(GetParam().exportName), testing::Not(testing::IsEmpty()));
}

TEST_P(ReleasedFile, SurvivesBeingSavedAgain) {
    const Json originalInfo = runCommand("info");
    runCommand("export", {"-o", "again.loopwright"});
    path = sandbox.getPath("again.loopwright");
    EXPECT_EQ(runCommand("info"), originalInfo);
}

TEST_P(ReleasedFile, IsSavedAgainWithoutEnumOrdinals) {
    runCommand("export", {"-o", "again.loopwright"});
    const Json savedValues = Json::parse(sandbox.readTextFile("again.loopwright")).flatten();
    for (const auto& [pointer, value] : savedValues.items())
        if (pointer.ends_with("/kind") || pointer.ends_with("/type") ||
            pointer.ends_with("/reach") || pointer.ends_with("/target/0/0") ||
            pointer.ends_with("/target/0/1")) {
            EXPECT_TRUE(value.is_string()) << pointer;
        }
    EXPECT_EQ(savedValues["/version"], 3);
}

INSTANTIATE_TEST_SUITE_P(
    Each, ReleasedFile, testing::ValuesIn(listReleasedFileCases()), [](const auto& testInfo) {
        std::string name = testInfo.param.fileName;
        std::ranges::replace_if(
            name, [](char character) { return character == '.' || character == '-'; }, '_');
        return name;
    });

TEST(ReleasedFiles, AllHaveATestCase) {
    EXPECT_EQ(readReleasedExpectations().size(), listReleasedFileCases().size());
}

TEST(ReleasedFiles, RejectAnOrdinalOrANameOfNoEnumerator) {
    const Sandbox sandbox;
    for (const Json& type : {Json(10), Json(-1), Json("quad"), Json()}) {
        Json document = Json::parse(readText(getReleasedDirectory() / "opencl.loopwright"));
        document["source"]["answer"]["kernels"][0]["general"]["routine"]["variables"][0]["type"] =
            type;
        sandbox.writeTextFile("bad.loopwright", document.dump());
        const ProcessResult processResult = sandbox.runLoopwright({"info", "bad.loopwright"});
        EXPECT_EQ(processResult.exitCode, 2) << type;
        EXPECT_THAT(processResult.standardError,
                    testing::AllOf(testing::HasSubstr("bad.loopwright"),
                                   testing::HasSubstr("expected one of int8, uint8")));
    }
}

} // namespace
} // namespace lw::test
