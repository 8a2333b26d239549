#include "app/session/files.h"
#include "app/session/session.h"
#include "app/session/tools.h"
#include "codegen/c/drop_in.h"
#include "model/formats/c/c_source.h"
#include "model/formats/exploration_file.h"
#include "model/kernel/body_text.h"
#include "model/kernel/parameters.h"
#include "model/support/json_input.h"
#include "model/support/text.h"
#include "tests/support/kernels.h"
#include "tests/support/shell.h"

#include <gmock/gmock.h>

namespace lw::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* scaleKernelSource = R"(void scale(int n, double A[n][n]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      A[j][i] *= 2;
}
)";

class CFrontend : public testing::Test {
protected:
    std::shared_ptr<const Program> openSource(const std::string& text,
                                              const std::string& name = "k.c",
                                              const ReadOptions& options = {}) const {
        return openProgram(sandbox.writeTextFile(name, text), options);
    }

    std::string formatStatementBodies(const std::string& text) const {
        const std::shared_ptr<const Kernel> kernel = openSource(text)->entries.front().kernel;
        std::vector<std::string> lines;
        for (const Statement& statement : kernel->statements)
            lines.push_back(joinStrings(
                formatBodyLines(*kernel, statement, statement.body.value_or(Body())), " "));
        return joinStrings(lines, " | ");
    }

    /// Returns the output of the program in `file`. Throws on a compiler warning or a failed run.
    std::string compileAndRun(const std::string& compiler, const std::string& file) const {
        return sandbox.runShell(compiler + " -Wall -Wextra -Werror " + file +
                                " -lm -o program\n./program");
    }

    Sandbox sandbox;
};

/// Tiles the outer loop of every nest by a size that divides no extent, and returns the exported
/// source.
std::string exportAllNestsTiled(std::shared_ptr<const Program> program) {
    const std::vector<CKernel> kernels = getPayload<CSource>(*program).kernels;
    for (const CKernel& cKernel : kernels) {
        History history(program, cKernel.name);
        history.applyEdit(
            "tile S0." +
            history.getCurrentExploration().variant.kernel->statements[0].iterators[0] + "=5");
        if (cKernel.name == "shaped" || cKernel.name == "temporaries")
            history.applyEdit("parallel S0.i_t");
        if (cKernel.name == "leading" || cKernel.name == "members" || cKernel.name == "wrapping")
            history.applyEdit("vectorize S0.j 4");
        program = std::make_shared<const Program>(snapshotProgramWithEdits(history));
    }
    return buildExportedSource(History(program));
}

TEST_F(CFrontend, TheExportMatchesTheOriginalAtEverySizeAndOverlap) {
    const auto program = openSource(readText(SOURCE_DIR "/tests/fixtures/nests.c"));
    EXPECT_EQ(program->entries.size(), 11);
    const std::string exportedText = exportAllNestsTiled(program);
    sandbox.writeTextFile("out.c", exportedText);
    const std::string clangCommand =
        "clang-22 -O1 -march=native -fopenmp -Wl,-rpath,/usr/lib/llvm-22/lib";
    const std::string expected = compileAndRun(clangCommand, "k.c");
    EXPECT_TRUE(compileAndRun(clangCommand, "out.c") == expected);
    const std::string gccCommand = "gcc -ffp-contract=off -fsanitize=address";
    EXPECT_TRUE(compileAndRun(gccCommand, "out.c") ==
                compileAndRun("gcc -ffp-contract=off", "k.c"));

    // The scheduled version of every nest must run.
    std::string instrumentedSource = exportedText;
    const std::string marker = "// The scheduled loops have run.";
    for (std::size_t position = instrumentedSource.find(marker); position != std::string::npos;
         position = instrumentedSource.find(marker))
        instrumentedSource.replace(position, marker.size(), R"(printf("ran %d\n", __LINE__);)");
    sandbox.writeTextFile("counting.c", instrumentedSource);
    EXPECT_EQ(
        sandbox.runShell("gcc counting.c -lm -o counting\n./counting | grep ran | sort -u | wc -l"),
        "11\n");
}

TEST_F(CFrontend, LoopsInCxxAreExportedAsCxx) {
    History history(openSource(R"(#include <algorithm>
#include <cmath>
#include <cstdio>
namespace image {
struct Plane {
  int width = 5;
  float* pixels;
  void soften(int height) {
    for (int y = 0; y < height; ++y)
      for (int x = 0; x < std::min(width, 4); ++x)
        pixels[y * width + x] = std::max(std::sqrt(pixels[y * width + x]), 2.5f);
  }
};
}
int main() {
  float p[10] = {1, 4, 9, 16, 25, 36, 49, 64, 81, 100};
  image::Plane{5, p}.soften(2);
  std::printf("%g %g %g %g", p[0], p[3], p[4], p[8]);
}
)",
                               "k.cpp"));
    history.applyEdit("reorder x y");
    sandbox.writeTextFile("out.cpp", buildExportedSource(history));
    for (const char* compiler : {"g++", "clang++-22"})
        EXPECT_EQ(compileAndRun(compiler, "out.cpp"), "2.5 4 25 9");
}

TEST_F(CFrontend, TheExportFallsBackWhenItIsBuiltWithOtherMacros) {
    History history(openSource(R"(#include <stdio.h>
double A[N][N];
int main(void) {
#pragma scop
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++)
      A[i][j] = i + STEP * j;
#pragma endscop
  printf("%g", A[N - 1][N - 1]);
}
)",
                               "k.c", {.compilerFlags = {"-DN=4", "-DSTEP=2"}}));
    history.applyEdit("reorder j i");
    sandbox.writeTextFile("out.c", buildExportedSource(history));
    EXPECT_EQ(compileAndRun("gcc -DN=4 -DSTEP=2", "out.c"), "9");
    EXPECT_EQ(compileAndRun("gcc -DN=7 -DSTEP=2", "out.c"), "18");
    EXPECT_EQ(compileAndRun("gcc -DN=4 -DSTEP=3", "out.c"), "12");
}

TEST_F(CFrontend, IntegersOfEveryKindAreExported) {
    History history(openSource(R"(#include <stdbool.h>
#include <stdio.h>
long long wide[9];
bool flags[9];
enum { Even, Odd } kinds[9];
int i;
int main(void) {
  register char sum = 0;
  wide[8] = 1;
  for (i = 0; i < 9; i++) {
    flags[i] = i + 255.5;
    kinds[i] = i & 1;
    wide[i] += i * 4000000000LL;
    sum += 100;
  }
  printf("%d %d %lld %d %d", flags[1], (int)kinds[7], wide[8], sum & 255, i);
}
)"));
    history.applyEdit("tile i=4");
    sandbox.writeTextFile("out.c", buildExportedSource(history));
    EXPECT_EQ(compileAndRun("gcc -O2", "out.c"), "1 1 32000000001 132 9");
}

TEST_F(CFrontend, UnchangedTextIsPreservedByteForByteAfterSave) {
    const std::string sourcePrefix = "\xEF\xBB\xBF/* caf\xE9 */\r\n#include \"size.h\"\r\n\r\n";
    sandbox.writeTextFile("size.h", "#define N 9\n");
    History history(openSource(
        sourcePrefix +
            "void f(float* x) {\r\n  for (int i = 0; i < N; i++)\r\n    x[i]++;\r\n} // end",
        "odd name.C"));
    history.applyEdit("reverse i");
    const std::string exportedText = buildExportedSource(history);
    EXPECT_TRUE(exportedText.starts_with(sourcePrefix));
    EXPECT_TRUE(exportedText.ends_with("inserted\r\n} // end"));
    EXPECT_THAT(exportedText, HasSubstr("step: reverse i\r\n"));
    EXPECT_EQ(std::ranges::count(exportedText, '\r'), std::ranges::count(exportedText, '\n'));
    std::filesystem::remove(sandbox.getPath("size.h"));
    EXPECT_EQ(
        buildExportedSource(History(openSource(writeExploration(history, {}), "k.loopwright"))),
        exportedText);
}

TEST_F(CFrontend, StatementsKeepTheirNamesShapesAndRounding) {
    EXPECT_EQ(formatStatementBodies(scaleKernelSource), "A[j][i] *= 2.0;");
    EXPECT_EQ(formatStatementBodies("void f(int n, int lda, float* a) { for (int i = 0; i < n; i++)"
                                    "for (int j = 0; j < n; j++) a[lda * i + j] = 0; }"),
              "a[i][j] = 0.0f;");
    EXPECT_EQ(formatStatementBodies("void f(int n, double* x) { for (int i = 0; i < n; i++) {"
                                    "double p = x[i] * x[i]; x[i] = p + 1; } }"),
              "double t0 = x[i] * x[i]; x[i] = t0 + 1.0;");
    const auto program = openSource(scaleKernelSource);
    const Statement& statement = program->entries.front().kernel->statements.front();
    EXPECT_EQ(getLineRange(statement), (LineRange{4, 4}));
    EXPECT_EQ(getLineRange(statement.iteratorSourceLocations[1]), (LineRange{3, 3}));
}

TEST_F(CFrontend, LoopsThatCannotBeModelledAreListedWithTheirCause) {
    const auto program = openSource(R"(void log_it(int);
void f(int n, int* start, double* x, double** rows) {
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < n; j++) x[j] += 1;
    log_it(i);
  }
  for (int i = 0; i < n; i++)
    if (x[i] < 0) break;
  for (int i = 0; i < start[0]; i++) x[i] = 0;
  for (int i = 0; i < n; i++) rows[i][0] = 0;
  for (int i = 1; i < n; i *= 2) x[i] = 0;
  for (unsigned i = n; i >= 0; i--) x[i] = 0;
#pragma omp for
  for (int i = 0; i < n; i++) x[i] = 0;
}
)");
    std::vector<std::string> unmodelledLoops;
    std::ranges::transform(getPayload<CSource>(*program).unmodelledLoops,
                           std::back_inserter(unmodelledLoops), formatUnmodelledLoop);
    EXPECT_THAT(unmodelledLoops,
                ElementsAre("f, lines 3-6: a call of log_it (line 5)",
                            "f, lines 7-8: a break (line 8)",
                            HasSubstr("depend on data, or are not affine (line 9)"),
                            "f, line 10: an array of pointers (line 10)",
                            HasSubstr("not a constant (line 11)"), HasSubstr("(line 12)"),
                            HasSubstr("#pragma omp for")));
    ASSERT_EQ(getPayload<CSource>(*program).kernels.size(), 1);
    EXPECT_EQ(getPayload<CSource>(*program).kernels.front().lines, (LineRange{4, 4}));
}

TEST_F(CFrontend, ErrorsNameFileLocationAndCause) {
    EXPECT_THAT(captureErrorMessage([&] { openSource("\n#include \"gone.h\"\n"); }),
                testing::ContainsRegex("k.c: line 2, column [0-9]+:.*gone.h.*-I"));
    EXPECT_THAT(captureErrorMessage([&] { openSource("void f(void) {\n#pragma scop\n}"); }),
                HasSubstr("line 2, column "));
    EXPECT_THAT(captureErrorMessage([&] { openSource("int x;"); }),
                HasSubstr("k.c: the file has no loops"));
    const auto gatherProgram =
        openSource("void f(int n, int* at, double* x, double* y) {"
                   "for (int i = 0; i < n; i++) y[i] = x[at[i] + (int)y[i]]; }");
    EXPECT_THAT(captureErrorMessage([&] { buildExportedSource(History(gatherProgram)); }),
                HasSubstr("declare x restrict"));
}

TEST_F(CFrontend, FlagsComeFromCompileCommandsAndSizesFromTheFile) {
    std::filesystem::create_directories(sandbox.getPath("build"));
    std::filesystem::create_directories(sandbox.getPath("my headers"));
    sandbox.writeTextFile("my headers/size.h", "#define COLUMNS 70\n");
    const Json entry{
        {"directory", sandbox.getPath("build").string()},
        {"file", "../k.c"},
        {"command", "cc -I '../my headers' -DSTEPS=11 -fplugin=none.so -MF k.d -c ../k.c"}};
    sandbox.writeTextFile("build/compile_commands.json", Json::array({entry}).dump());
    const auto program = openSource(R"(#include <size.h>
static void f(int steps, int n, int m, double A[50][COLUMNS]) {
  for (int t = 0; t < steps; t++)
    for (int i = 0; i < n; i++)
      for (int j = 0; j < m; j++) A[i][j] *= 0.5;
}
void g(int n, int m, double A[50][COLUMNS]) { int steps = STEPS; f(steps, n, m, A); }
)");
    EXPECT_THAT(chooseParameters(*program->entries.front().kernel, {}, SizePurpose::Timing),
                ElementsAre(11, 50, 70));
}

TEST_F(CFrontend, AnEditReplaysTheStepsThatStillApply) {
    History history(openSource(scaleKernelSource));
    history.applyEdit("tile j=4");
    history.applyEdit("parallel i");
    const ReplayResult replayResult = replayOnEditedSource(
        history, "void scale(int n, double* A) { for (int i = 0; i < n; i++) A[i] *= 3; }",
        {.runTool = runTool});
    EXPECT_EQ(formatLoopStructure(replayResult.history.getCurrentExploration().variant),
              "i:parallel{S0}");
    EXPECT_THAT(replayResult.droppedSteps, ElementsAre(HasSubstr("tile j=4")));
}

TEST_F(CFrontend, CommandLineListsSelectsAndRunsKernels) {
    sandbox.writeTextFile("k.c", std::string(scaleKernelSource) +
                                     "float total(float* x) { float s = 0; for (int i = "
                                     "0; i < N; i++) s += x[i]; return s; }");
    const Json info = Json::parse(
        sandbox.runLoopwrightChecked({"info", "k.c", "-DN=99", "--json"}).standardOutput);
    EXPECT_EQ(info["kernels"][1]["name"], "total");
    EXPECT_EQ(info["statements"][0]["lines"], Json({4, 4}));
    const Json runReply =
        Json::parse(sandbox
                        .runLoopwrightChecked({"run", "k.c", "-D", "N=99", "--kernel", "total",
                                               "--reassociate", "--steps", "reverse i", "--json"})
                        .standardOutput);
    EXPECT_EQ(runReply["verified"], true);
    EXPECT_EQ(runReply["steps"], Json({"allow reassociate", "reverse i"}));
}

} // namespace
} // namespace lw::test
