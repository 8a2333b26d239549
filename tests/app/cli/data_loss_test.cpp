// The command line neither loses a result nor overwrites a file with an invalid one.
#include "model/support/json_input.h"
#include "tests/support/kernels.h"
#include "tests/support/shell.h"

#include <QProcess>
#include <QThread>
#include <gmock/gmock.h>
#include <unistd.h>

#include <csignal>

namespace lw::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class DataLoss : public testing::Test {
protected:
    Sandbox sandbox;
    std::string bodilessJscop = makeJscopText(makeBodilessMatmul(24));
    /// No legal step makes this recurrence faster, and it is too short for the search to try any.
    std::string recurrenceSource =
        "void f(double a[2]) {\r\n  /* keep */ for (int i = 1; i < 2; i++)\r\n"
        "    a[i] = a[i - 1] * 3;\r\n}\r\n";
};

TEST_F(DataLoss, CodeExportOfBodilessJscopRequiresSyntheticBodiesOption) {
    sandbox.writeTextFile("k.jscop", bodilessJscop);
    for (const std::string output : {"out.c", "out.mlir"}) {
        for (const char* command : {"export", "optimize"}) {
            const ProcessResult rejectedResult =
                sandbox.runLoopwright({command, "k.jscop", "-o", output});
            EXPECT_EQ(rejectedResult.exitCode, 2);
            EXPECT_THAT(rejectedResult.standardError, HasSubstr("--synthetic-bodies"));
            EXPECT_FALSE(exists(sandbox.getPath(output)));
        }
        const ProcessResult allowedResult = sandbox.runLoopwright(
            {"export", "k.jscop", "--synthetic-bodies", "-o", output, "--json"});
        EXPECT_EQ(Json::parse(allowedResult.standardOutput)["reference"], "model")
            << allowedResult.standardError;
        EXPECT_TRUE(exists(sandbox.getPath(output)));
    }
    EXPECT_EQ(sandbox.runLoopwright({"export", "k.jscop", "-o", "out.jscop"}).exitCode, 0);
}

TEST_F(DataLoss, ExportIntoDirectoryDoesNotOverwritePollyFile) {
    sandbox.writeTextFile("f___a---b.jscop", bodilessJscop);
    const auto exportIntoDirectory = [&](const std::string& directory) {
        return Json::parse(sandbox
                               .runLoopwrightChecked({"export", "f___a---b.jscop", "--steps",
                                                      "reorder i2 i1", "-o", directory, "--json"})
                               .standardOutput);
    };
    const Json sameDirectoryReply = exportIntoDirectory(".");
    EXPECT_EQ(sandbox.readTextFile("f___a---b.jscop"), bodilessJscop);
    EXPECT_EQ(sameDirectoryReply["output"], "./f___a---b.jscop.tuned");
    EXPECT_THAT(sameDirectoryReply["commands"], HasSubstr("postfix=tuned"));

    create_directory(sandbox.getPath("out"));
    for (int repetition = 0; repetition < 2; ++repetition)
        EXPECT_EQ(exportIntoDirectory("out")["output"], "out/f___a---b.jscop");
}

TEST_F(DataLoss, AFailedWriteToStandardOutputIsAnError) {
    sandbox.writeTextFile("k.jscop", bodilessJscop);
    for (const std::string arguments : {"info k.jscop", "check k.jscop --json", "--version"})
        EXPECT_EQ(sandbox.runShell(PROGRAM_PATH " " + arguments + " 2>&1 >/dev/full || echo $?"),
                  "loopwright: cannot write to standard output\n2\n");
}

TEST_F(DataLoss, OptimizeRejectsInvalidOutputBeforeSearching) {
    sandbox.writeTextFile("k.c", recurrenceSource);
    sandbox.writeTextFile("k.jscop", bodilessJscop);
    create_directory(sandbox.getPath("directory.c"));
    for (const auto& [input, output] :
         std::vector<std::pair<std::string, std::string>>{{"k.c", "missing/out.c"},
                                                          {"k.c", "missing/out.loopwright"},
                                                          {"k.c", "missing/out.jscop"},
                                                          {"k.c", "directory.c"},
                                                          {"k.c", "out.sdfg"},
                                                          {"k.jscop", "."}}) {
        const ProcessResult processResult =
            sandbox.runLoopwright({"optimize", input, "-o", output});
        EXPECT_EQ(processResult.exitCode, 2) << output;
        EXPECT_EQ(processResult.standardOutput, "") << output;
        EXPECT_THAT(processResult.standardError, Not(HasSubstr("Timing"))) << output;
    }
}

TEST_F(DataLoss, OptimizeWritesFileUnchangedWithoutImprovement) {
    sandbox.writeTextFile("k.c", recurrenceSource);
    sandbox.runLoopwrightChecked({"export", "k.c", "-o", "k.loopwright"});
    const auto modificationTime = last_write_time(sandbox.getPath("k.c"));
    for (const auto& [input, output] : std::vector<std::pair<std::string, std::string>>{
             {"k.c", "copy.c"}, {"k.c", "k.c"}, {"k.loopwright", "saved.c"}}) {
        const ProcessResult processResult = sandbox.runLoopwright(
            {"optimize", input, "--budget", "0.1", "--reassociate", "-o", output});
        EXPECT_THAT(processResult.standardOutput, HasSubstr(output + ", unchanged"))
            << processResult.standardError;
        EXPECT_EQ(sandbox.readTextFile(output), recurrenceSource);
    }
    EXPECT_EQ(last_write_time(sandbox.getPath("k.c")), modificationTime);
}

TEST_F(DataLoss, ResetUndoesAnExportOntoTheInput) {
    const std::string source = "void f(double a[8]) { for (int i = 0; i < 8; i++) a[i] *= 2; }\n"
                               "void g(double b[8]) { for (int j = 0; j < 8; j++) b[j] += 1; }\n";
    sandbox.writeTextFile("k.c", source);
    sandbox.runLoopwrightChecked(
        {"export", "k.c", "--kernel", "f", "--steps", "reverse i", "-o", "k.c"});
    sandbox.runLoopwrightChecked(
        {"export", "k.c", "--kernel", "g", "--steps", "reverse j", "-o", "k.c"});
    sandbox.runLoopwrightChecked({"export", "k.c", "--kernel", "g", "--reset", "-o", "one.c"});
    EXPECT_THAT(sandbox.readTextFile("one.c"),
                testing::AllOf(HasSubstr("reverse i"), Not(HasSubstr("reverse j"))));
    EXPECT_EQ(
        sandbox.runLoopwrightChecked({"export", "k.c", "--reset", "-o", "k.c"}).standardOutput,
        "Wrote k.c, with the original loops\n");
    EXPECT_EQ(sandbox.readTextFile("k.c"), source);
}

/// Runs `optimize` in its own process group, as a terminal would.
class InterruptedSearch : public testing::Test {
protected:
    void startSearch(const std::filesystem::path& file, const QString& size) {
        process.setWorkingDirectory(QString::fromStdString(sandbox.getPath()));
        process.setChildProcessModifier([] { setpgid(0, 0); });
        process.start(PROGRAM_PATH, {"optimize", QString::fromStdString(file), "--param", size,
                                     "--budget", "500", "-o", "best.c", "--json"});
        ASSERT_TRUE(process.waitForStarted());
    }

    void waitForMessage(const std::string& text) {
        process.setReadChannel(QProcess::StandardError);
        while (!messages.contains(text) && process.waitForReadyRead(timeoutMilliseconds))
            messages += process.readAllStandardError().toStdString();
        ASSERT_THAT(messages, HasSubstr(text));
    }

    void signalGroup(int signalNumber) const {
        ASSERT_GT(process.processId(), 1);
        kill(-static_cast<pid_t>(process.processId()), signalNumber);
    }

    static constexpr int timeoutMilliseconds = 120'000;
    Sandbox sandbox;
    QProcess process;
    std::string messages;
};

TEST_F(InterruptedSearch, PrintsChecksAndWritesItsBestResult) {
    for (const int signalNumber : {SIGINT, SIGTERM}) {
        messages.clear();
        std::filesystem::remove(sandbox.getPath("best.c"));
        startSearch(getExamplePath("matmul"), "n=300");
        waitForMessage("Best of");
        signalGroup(signalNumber);
        signalGroup(signalNumber); // As timeout(1) does.
        waitForMessage("The best so far, not yet checked: ");
        ASSERT_TRUE(process.waitForFinished(timeoutMilliseconds));
        EXPECT_EQ(process.exitCode(), 0) << process.readAllStandardError().toStdString();
        const Json reply = Json::parse(process.readAllStandardOutput().toStdString());
        EXPECT_EQ(reply["interrupted"], true);
        EXPECT_EQ(reply["verified"], true);
        ASSERT_FALSE(reply["steps"].empty());
        EXPECT_THAT(sandbox.readTextFile("best.c"),
                    HasSubstr(reply["steps"][0].get<std::string>()));
    }
}

TEST_F(InterruptedSearch, ExitsImmediatelyOnSecondSignalAndWritesNothing) {
    const std::filesystem::path file = sandbox.writeTextFile(
        "k.c", "void f(int steps, int n, double* a) { for (int t = 0; t < steps; t++) "
               "for (int i = 1; i < n; i++) a[i] = a[i - 1] / 3 + a[i] / 2; }");
    startSearch(file, "steps=2000000000"); // The final check would take minutes.
    waitForMessage("--param sets others");
    signalGroup(SIGINT);
    waitForMessage("A second signal");
    QThread::msleep(200);
    signalGroup(SIGINT);
    ASSERT_TRUE(process.waitForFinished(5000));
    EXPECT_EQ(process.exitStatus(), QProcess::CrashExit);
    EXPECT_FALSE(exists(sandbox.getPath("best.c")));
}

} // namespace
} // namespace lw::test
