#include "app/session/files.h"
#include "codegen/protocol/npy.h"
#include "model/support/json_input.h"
#include "tests/support/kernels.h"
#include "tests/support/shell.h"

#include <QImage>
#include <QStringEncoder>
#include <QXmlStreamReader>
#include <gmock/gmock.h>

namespace lw::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class CommandLine : public testing::Test {
protected:
    Json runJsonCommand(std::vector<std::string> arguments, int expectedExitCode = 0) const {
        arguments.emplace_back("--json");
        const ProcessResult processResult = sandbox.runLoopwright(arguments);
        EXPECT_EQ(processResult.exitCode, expectedExitCode) << processResult.standardError;
        return Json::parse(processResult.standardOutput);
    }

    Sandbox sandbox;
    std::string matmulPath =
        sandbox.writeTextFile("f___a---b.jscop", makeJscopText(makeBodilessMatmul(48))).string();
};

TEST_F(CommandLine, InfoListsLoopsInProgramOrder) {
    const Json info = runJsonCommand({"info", matmulPath, "--steps", "reorder i2 i1"});
    EXPECT_EQ(info["statements"][1]["name"], "Stmt1");
    std::vector<std::string> loops;
    for (const Json& loop : info["loops"])
        loops.push_back(
            Json{loop["name"], loop["innermost"], loop["parallel"], loop["vectorizable"]}.dump());
    EXPECT_THAT(loops, ElementsAre(R"(["i0",false,true,true])", R"(["i1",true,true,true])",
                                   R"(["i2",false,false,false])", R"(["i1",true,true,true])"));
}

TEST_F(CommandLine, CheckReportsWitnessAndRepairs) {
    EXPECT_EQ(runJsonCommand({"check", matmulPath})["verdict"], "legal");
    const Json verdict = runJsonCommand({"check", matmulPath, "--steps", "reverse i2"}, 1);
    EXPECT_EQ(verdict["verdict"], "illegal");
    EXPECT_EQ(verdict["violations"][0]["source"], "Stmt1");
    EXPECT_EQ(verdict["violations"][0]["array"], "MemRef_C");
    EXPECT_THAT(
        sandbox.runLoopwrightChecked({"check", getExamplePath("jacobi"), "--steps", "fuse S0.i"}, 1)
            .standardOutput,
        testing::AllOf(HasSubstr("must write B[2][1] before"),
                       HasSubstr("Repair, before \"fuse S0.i\": shift S1.i 1")));
}

TEST_F(CommandLine, ChangedAccessesLeaveTheVerdictUnknown) {
    KernelSpec modifiedKernel = makeBodilessMatmul(48);
    modifiedKernel.statements[1].accesses[1] = "r MemRef_A[i2, i0]";
    const std::string path = sandbox.writeTextFile("other.jscop", makeJscopText(modifiedKernel));
    EXPECT_EQ(runJsonCommand({"check", matmulPath, "--schedule", path}, 3)["verdict"], "unknown");
    EXPECT_EQ(runJsonCommand({"run", matmulPath, "--schedule", path}, 3)["verified"], false);
}

TEST_F(CommandLine, RunReportsAVerifiedSpeedup) {
    sandbox.writeTextFile("steps.txt", "\xEF\xBB\xBFreorder i2 i1 # a comment\r\n");
    const Json runReply = runJsonCommand({"run", matmulPath, "--steps-file", "steps.txt", "--steps",
                                          "parallel i0", "--threads", "3"});
    EXPECT_EQ(runReply["verified"], true);
    EXPECT_EQ(runReply["bodies"], "stand-in");
    EXPECT_EQ(runReply["threads"], 3);
    EXPECT_EQ(runReply["steps"], Json::array({"reorder i2 i1", "parallel i0"}));
    EXPECT_DOUBLE_EQ(runReply["speedup"].get<double>(), runReply["baseline_seconds"].get<double>() /
                                                            runReply["seconds"].get<double>());
}

TEST_F(CommandLine, RunReadsAndWritesNpyFiles) {
    const ArraySpec matrixSpec{ScalarType::Float, {2, 2}};
    const std::array<float, 4> leftMatrix{1, 2, 3, 4};
    const std::array<float, 4> rightMatrix{5, 6, 7, 8};
    const std::array<long, 1> size{2};
    writeNpy(sandbox.getPath("A.npy"), matrixSpec, std::as_bytes(std::span(leftMatrix)));
    writeNpy(sandbox.getPath("B.npy"), matrixSpec, std::as_bytes(std::span(rightMatrix)));
    writeNpy(sandbox.getPath("n.npy"), {ScalarType::Int64}, std::as_bytes(std::span(size)));
    EXPECT_EQ(runJsonCommand({"run", getExamplePath("matmul"), "--steps", "reorder k i", "--inputs",
                              ".", "--outputs", "out"})["bodies"],
              "real");
    std::array<float, 4> product{};
    readNpy(sandbox.getPath("out/C.npy"), matrixSpec, std::as_writable_bytes(std::span(product)));
    EXPECT_THAT(product, ElementsAre(19, 22, 43, 50));
    EXPECT_THAT(
        runJsonCommand({"run", getExamplePath("matmul"), "--inputs", ".", "--param", "n=3"},
                       2)["error"],
        HasSubstr("A.npy: contains <f4 of shape (2, 2), but the kernel needs <f4 of shape (3, 3)"));
}

TEST_F(CommandLine, AnIllegalScheduleIsNeitherTimedNorExportedButCanBeSaved) {
    EXPECT_EQ(runJsonCommand({"run", matmulPath, "--steps", "parallel i2"}, 1)["seconds"], nullptr);
    for (const char* name : {"out.jscop", "out.c"}) {
        runJsonCommand({"export", matmulPath, "--steps", "parallel i2", "-o", name}, 1);
        EXPECT_FALSE(std::filesystem::exists(sandbox.getPath(name)));
    }
    runJsonCommand({"export", matmulPath, "--steps", "parallel i2", "-o", "out.loopwright"});
    EXPECT_EQ(runJsonCommand({"check", "out.loopwright"}, 1)["verdict"], "illegal");
}

TEST_F(CommandLine, ExportIntoDirectoryUsesPollyFileName) {
    std::filesystem::create_directory(sandbox.getPath("out"));
    runJsonCommand({"export", matmulPath, "--steps", "reorder i2 i1; parallel i0", "-o", "out"});
    EXPECT_EQ(runJsonCommand({"run", matmulPath, "--schedule", "out/f___a---b.jscop"})["steps"],
              Json::array({"reorder i2 i1", "parallel i0"}));
}

TEST_F(CommandLine, ExportListsStepsUnsupportedByPollyAndTimesTheRest) {
    const Json reply =
        runJsonCommand({"export", getExamplePath("column-norms"), "--param", "n=50", "--steps",
                        "unroll i 2; expand sum j; reorder i j", "-o", "out.jscop"});
    EXPECT_EQ(reply["left_out"], Json::array({"expand sum j", "reorder i j"}));
    EXPECT_TRUE(reply["speedup"].is_number());
}

TEST_F(CommandLine, RendersEachViewInEachFormatWithoutADisplay) {
    for (const std::string view : {"nest", "iterations", "pairs", "dataflow", "memory"}) {
        for (const char* name : {"a.svg", "a.PNG", "a.pdf"})
            runJsonCommand({"render", matmulPath, "--view", view, "-o", name});
        EXPECT_THAT(sandbox.readTextFile("a.svg"), HasSubstr(">S1<")) << view;
        EXPECT_GT(QImage(sandbox.getPath("a.PNG").c_str()).width(), 300) << view;
        EXPECT_THAT(sandbox.readTextFile("a.pdf"), testing::StartsWith("%PDF")) << view;
    }
}

TEST_F(CommandLine, ReportsMemoryEstimatesAndMeasuresOnlyOnRequest) {
    const Json largeSizeReport =
        runJsonCommand({"render", getExamplePath("matmul"), "--param", "n=1000000", "--view",
                        "memory", "-o", "a.svg"})["memory"];
    EXPECT_THAT(sandbox.readTextFile("a.svg"), HasSubstr("Estimated misses"));
    EXPECT_NEAR(largeSizeReport["current"]["total"]["estimated_misses"]["L1"].get<double>(), 1e18,
                2e17);
    EXPECT_EQ(largeSizeReport["step"], "reorder S1.k S1.j");
    EXPECT_TRUE(largeSizeReport["roofline"].is_null());

    const Json measuredReport = runJsonCommand(
        {"info", matmulPath, "--memory", "--measure", "--steps", "reorder i2 i1"})["memory"];
    EXPECT_EQ(measuredReport["original"]["strides"].back()["bytes"], 48 * 4);
    EXPECT_EQ(measuredReport["current"]["strides"].back()["bytes"], 4);
    EXPECT_EQ(measuredReport["roofline"]["variants"].size(), 2);
    EXPECT_GT(measuredReport["roofline"]["roofs"][0]["bytes_per_second"]["memory"], 0);
    EXPECT_THAT(measuredReport["bottleneck"], testing::StartsWith("Limited by"));
}

TEST_F(CommandLine, NamesFromInputFileAreEscaped) {
    const std::string name = R"(<b>"&x\N];*/</b>)";
    Json document = Json::parse(makeJscopText(makeBodilessMatmul(8)));
    document["name"] = "\n#error \x1b[2J";
    document["statements"][0]["name"] = name;
    sandbox.writeTextFile("odd.jscop", document.dump());
    runJsonCommand({"render", "odd.jscop", "--view", "dataflow", "-o", "a.svg"});
    QXmlStreamReader svgReader(QByteArray::fromStdString(sandbox.readTextFile("a.svg")));
    std::vector<std::string> texts;
    while (!svgReader.atEnd())
        if (svgReader.readNext() == QXmlStreamReader::Characters)
            texts.push_back(svgReader.text().toString().toStdString());
    EXPECT_FALSE(svgReader.hasError());
    EXPECT_THAT(texts, testing::Contains(name));
    runJsonCommand({"export", "odd.jscop", "--synthetic-bodies", "-o", "odd.c"});
    EXPECT_EQ(sandbox.runProgram("gcc", {"-c", "odd.c"}).exitCode, 0);
    EXPECT_EQ(sandbox.runLoopwrightChecked({"info", "odd.jscop"}).standardOutput.find('\x1b'),
              std::string::npos);
    runJsonCommand({"export", "odd.jscop", "--steps", "reorder i2 i1", "-o", "again.jscop"});
    EXPECT_EQ(runJsonCommand({"info", "again.jscop"})["statements"][0]["name"], name);
}

TEST_F(CommandLine, BomCrlfAndUtf16InputsAreEquivalent) {
    const QString text =
        QString::fromStdString(sandbox.readTextFile("f___a---b.jscop")).replace('\n', "\r\n");
    const Json expected = runJsonCommand({"info", matmulPath});
    EXPECT_EQ(runJsonCommand({"info", sandbox.writeTextFile("é x%/A.JSCOP",
                                                            "\xEF\xBB\xBF" + text.toStdString())}),
              expected);
    const QByteArray utf16Bytes =
        QStringEncoder(QStringEncoder::Utf16, QStringEncoder::Flag::WriteBom)(text);
    EXPECT_EQ(runJsonCommand({"info", sandbox.writeTextFile("wide", utf16Bytes.toStdString())}),
              expected);
}

TEST_F(CommandLine, BadInputExitsWith2AndALimitWith3) {
    const std::vector<std::pair<std::vector<std::string>, std::string>> cases{
        {{"info", "missing.jscop"}, "missing.jscop: No such file"},
        {{"info", matmulPath, "--steps", "tile q=2"}, R"(step "tile q=2": there is no loop "q")"},
        {{"info", matmulPath, "--kernel", "other"}, R"(there is no kernel "other")"},
        {{"run", matmulPath, "--param", "n=4"}, R"(there is no parameter "n")"},
        {{"run", getExamplePath("matmul"), "--param", "n=-4"}, "the nearest allowed value is 0"},
        {{"export", matmulPath, "-o", "out.txt"}, "out.txt: the output must end in"},
        {{"export", matmulPath, "--synthetic-bodies", "-o", "nowhere/out.c"},
         "nowhere/out.c: cannot write the file"},
        {{"render", matmulPath, "--view", "nest", "-o", "a.gif"}, "a.gif: a diagram can be"},
        {{"render", matmulPath, "--view", "iterations", "--axes", "i0,q", "-o", "a.svg"},
         "different iterators of one statement"},
        {{"check"}, "FILE is required"},
        {{matmulPath}, "there is no display"},
    };
    for (const auto& [arguments, message] : cases) {
        const ProcessResult processResult = sandbox.runLoopwright(arguments);
        EXPECT_EQ(processResult.exitCode, 2) << message;
        EXPECT_THAT(processResult.standardError, HasSubstr(message));
    }
    sandbox.runShell(
        "head -c 300M /dev/zero | gzip -1 > huge.sdfgz; head -c 5000 huge.sdfgz > cut.sdfgz");
    EXPECT_THAT(runJsonCommand({"info", "huge.sdfgz"}, 3)["error"],
                HasSubstr("larger than 256 MiB"));
    EXPECT_THAT(runJsonCommand({"info", "cut.sdfgz"}, 2)["error"],
                HasSubstr("gzip data is damaged"));
}

} // namespace
} // namespace lw::test
