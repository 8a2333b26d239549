// The drop-in export of a C file, built both with the configuration that it was parsed with and
// with others.
#include "app/session/files.h"
#include "codegen/c/drop_in.h"
#include "model/formats/c/c_source.h"
#include "model/support/json_input.h"
#include "model/support/text.h"
#include "tests/support/kernels.h"
#include "tests/support/shell.h"

#include <QString>
#include <gmock/gmock.h>

namespace lw::test {
namespace {

std::string getDropInFixture(const std::string& name) {
    return SOURCE_DIR "/tests/fixtures/drop_in/" + name;
}

/// A row of cases.tsv.
struct DropInCase {
    std::string file;
    std::string steps;
    std::string exportFlags;
    std::string buildCommand;
    /// "scheduled" if some call must take the fast path, "original" if none may, "any" if that
    /// depends on the CPU, or "refused" if the export must fail.
    std::string expected;
};

// NOLINTNEXTLINE(readability-identifier-naming): GoogleTest finds it by this name
void PrintTo(const DropInCase& testCase, std::ostream* stream) {
    *stream << testCase.file << " built with " << testCase.buildCommand;
}

std::vector<DropInCase> readDropInCases() {
    std::vector<DropInCase> testCases;
    const QStringList lines = QString::fromStdString(readText(getDropInFixture("cases.tsv")))
                                  .split('\n', Qt::SkipEmptyParts);
    for (const QString& line : lines.sliced(1)) {
        const QStringList fields = line.split('\t');
        const auto getField = [&](int index) {
            return fields[index] == "-" ? "" : fields[index].toStdString();
        };
        testCases.push_back({getField(0), getField(1), getField(2), getField(3), getField(4)});
    }
    return testCases;
}

class DropInBuild : public testing::TestWithParam<DropInCase> {};

TEST_P(DropInBuild, PrintsWhatTheOriginalPrints) {
    const DropInCase& testCase = GetParam();
    const Sandbox sandbox;
    const std::string originalPath = getDropInFixture(testCase.file);
    std::vector<std::string> arguments{"export", originalPath,  "--kernel",
                                       "f",      "--steps",     testCase.steps,
                                       "-o",     testCase.file, "--json"};
    if (!testCase.exportFlags.empty())
        arguments.push_back(testCase.exportFlags);
    const ProcessResult processResult = sandbox.runLoopwright(arguments);
    if (testCase.expected == "refused") {
        EXPECT_THAT(processResult.exitCode, testing::AnyOf(1, 2, 3));
        EXPECT_FALSE(std::filesystem::exists(sandbox.getPath(testCase.file)));
        return;
    }
    ASSERT_EQ(processResult.exitCode, 0)
        << processResult.standardOutput << processResult.standardError;
    EXPECT_EQ(Json::parse(processResult.standardOutput)["reference"], "source")
        << processResult.standardError;

    sandbox.writeTextFile(testCase.file, QString::fromStdString(sandbox.readTextFile(testCase.file))
                                             .replace("// The scheduled loops have run.",
                                                      R"(fputs("scheduled", stderr);)")
                                             .toStdString());
    const auto buildAndRun = [&](const std::string& source) {
        sandbox.runShell(fmt::format("{} -I'{}' '{}' -lm -o program", testCase.buildCommand,
                                     getDropInFixture(""), source));
        return sandbox.runProgram(sandbox.getPath("program"), {});
    };
    const ProcessResult expected = buildAndRun(originalPath);
    const ProcessResult actual = buildAndRun(testCase.file);
    EXPECT_EQ(actual.exitCode, 0);
    EXPECT_EQ(actual.standardOutput, expected.standardOutput);
    EXPECT_THAT(testCase.expected,
                testing::AnyOf("any", actual.standardError.contains("scheduled") ? "scheduled"
                                                                                 : "original"));
}

INSTANTIATE_TEST_SUITE_P(Cases, DropInBuild, testing::ValuesIn(readDropInCases()));

class DropIn : public testing::Test {
protected:
    Json runJsonCommand(std::vector<std::string> arguments) const {
        arguments.emplace_back("--json");
        const ProcessResult processResult = sandbox.runLoopwright(arguments);
        EXPECT_EQ(processResult.exitCode, 0) << processResult.standardError;
        return Json::parse(processResult.standardOutput);
    }

    std::string exportWithSteps(const std::string& text, const std::string& steps) const {
        History history(openProgram(sandbox.writeTextFile("k.c", text)));
        history.applyEdit(steps);
        return buildExportedSource(history);
    }

    Sandbox sandbox;
};

TEST_F(DropIn, A32BitBuildCompilesOnlyTheOriginalLoops) {
    runJsonCommand({"export", getDropInFixture("ilp32.c"), "-o", "out.c"});
    const auto compileToAssembly = [&](const std::string& source) {
        return sandbox.runShell(
            "clang-22 --target=i386-linux-gnu -O2 -Wall -Werror -S -o - -x c - < " + source);
    };
    EXPECT_EQ(compileToAssembly("out.c"), compileToAssembly(getDropInFixture("ilp32.c")));
}

TEST_F(DropIn, OpeningAnExportRecoversTheOriginalAndItsSteps) {
    for (const std::string& originalText :
         {readText(getDropInFixture("reexport.c")), readText(getDropInFixture("one_line.c")),
          std::string("\xEF\xBB\xBFvoid f(int n, int* a) {\r\n\tfor (int i = 0; i < n; i++)\r\n"
                      "\t\ta[i]++; // each\r\n}"),
          std::string("void f(int n, int* a) {\n#ifdef _OPENMP\n#pragma omp parallel for\n#endif\n"
                      "for (int i = 0; i < n; i++) a[i]++; }\n")}) {
        const std::string exportedText = exportWithSteps(originalText, "reverse i; tile i=4");
        History reopenedHistory(openProgram(sandbox.writeTextFile("export.c", exportedText)));
        EXPECT_EQ(reopenedHistory.getCurrentExploration().program->text, originalText);
        EXPECT_THAT(getSteps(reopenedHistory.getCurrentExploration()),
                    testing::ElementsAre("reverse i", "tile i=4"));
        EXPECT_EQ(buildExportedSource(reopenedHistory), exportedText);
        reopenedHistory.setCurrentIndex(0);
        EXPECT_EQ(buildExportedSource(reopenedHistory), originalText);
        reopenedHistory.applyEdit("unroll i 2");
        EXPECT_EQ(buildExportedSource(reopenedHistory),
                  exportWithSteps(originalText, "unroll i 2"));
    }
}

TEST_F(DropIn, OpeningAnExportReportsLaterEdits) {
    const QString exportedText = QString::fromStdString(
        exportWithSteps(readText(getDropInFixture("reexport.c")), "reorder j i"));
    const auto openEditedExport = [&](const char* oldText, const char* newText) {
        return openProgram(sandbox.writeTextFile(
            "export.c", QString(exportedText).replace(oldText, newText).toStdString()));
    };
    using testing::HasSubstr;
    EXPECT_THAT(listNoteMessages(*openEditedExport("* SCALE + w[i]", "*SCALE\n+w[i]")),
                testing::ElementsAre(HasSubstr("is an export")));
    EXPECT_THAT(listNoteMessages(*openEditedExport("SCALE + w[i]", "SCALE - w[i]")),
                testing::Contains(HasSubstr("loops of scale (lines 6-8), or a function")));
    EXPECT_THAT(listNoteMessages(*openEditedExport("step: reorder j i", "step: reorder k i")),
                testing::Contains(HasSubstr("no longer applies")));
    EXPECT_THAT(captureErrorMessage([&] { openEditedExport("{ // Loopwright end", "{"); }),
                testing::ContainsRegex("export.c: line [0-9]+: .* has no \"// Loopwright end\""));
}

TEST_F(DropIn, OpeningAnExportReportsAnEditToAnInlinedFunction) {
    QString exportedText = QString::fromStdString(
        exportWithSteps("static int twice(int x) { return 2 * x; }\n"
                        "void f(int n, int* a) { for (int i = 0; i < n; i++) a[i] = twice(i); }\n",
                        "reverse i"));
    exportedText.replace("return 2 * x", "return 3 * x");
    EXPECT_THAT(listNoteMessages(
                    *openProgram(sandbox.writeTextFile("export.c", exportedText.toStdString()))),
                testing::Contains(testing::HasSubstr("were edited after the export")));
}

TEST_F(DropIn, MacrosFromSystemHeadersAreGuarded) {
    for (const auto& [directory, value] : {std::pair{"first", 2}, {"second", 3}})
        sandbox.writeTextFile(std::string(directory) + "/library.h",
                              fmt::format("#define SCALE(x) ({} * (x))\n", value));
    sandbox.writeTextFile("k.c",
                          "#include <library.h>\n#include <stdio.h>\n"
                          "void f(int n, int* a) { for (int i = 0; i < n; i++) a[i] = SCALE(i); }\n"
                          "int main(void) { int a[2]; f(2, a); printf(\"%d\", a[1]); }\n");
    runJsonCommand({"export", "k.c", "-isystem", "first", "-o", "out.c"});
    EXPECT_EQ(sandbox.runShell("gcc -isystem second out.c -o program && ./program"), "3");
}

TEST_F(DropIn, AnOpenMpLoopIsPartOfTheOriginalSchedule) {
    const std::string source = R"(double f(int n, double A[n][n], const double* x, double* y) {
  double total = 0;
#pragma omp parallel for reduction(+ : total)
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) total += A[i][j] * x[j];
  return total;
}
)";
    History history(openProgram(sandbox.writeTextFile("k.c", source)));
    EXPECT_EQ(formatLoopStructure(history.getCurrentExploration().variant), "i:parallel{j{S0}}");
    EXPECT_THAT(buildExportedSource(history),
                testing::ContainsRegex("lw_f_kernel.*#pragma omp parallel"));
    history.applyEdit("allow reassociate; parallel i");
    const Json runReply = runJsonCommand({"run", "k.c", "--param", "n=300", "--threads", "2"});
    EXPECT_EQ(runReply["threads"], 2);
    EXPECT_EQ(runReply["reference"], "source");
}

TEST_F(DropIn, OpenMpLoopThatIsNotProvedParallelIsUnchanged) {
    const std::string source =
        R"(void f(int n, const int* order, const float* x, float* restrict y) {
#pragma omp parallel for
  for (int i = 0; i < n; i++) y[order[i]] = 1;
}
)";
    const History history(openProgram(sandbox.writeTextFile("k.c", source)));
    EXPECT_THAT(listNoteMessages(*history.getCurrentExploration().program),
                testing::ElementsAre(testing::HasSubstr("not proved parallel")));
    EXPECT_EQ(buildExportedSource(history), source);
}

} // namespace
} // namespace lw::test
