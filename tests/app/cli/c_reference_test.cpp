// The reference for a C loop nest is its compiled source text, so front-end translation errors are
// detected.
#include "app/session/files.h"
#include "app/session/tools.h"
#include "codegen/c/drop_in.h"
#include "codegen/measurement/export_check.h"
#include "codegen/measurement/measurer.h"
#include "model/formats/exploration_file.h"
#include "model/formats/formats.h"
#include "model/support/json_input.h"
#include "tests/support/shell.h"

#include <QString>
#include <gmock/gmock.h>

namespace lw::test {
namespace {

class CReference : public testing::Test {
protected:
    /// Opens `text` with a front end that models `originalText` as `replacementText`, while the
    /// reference is compiled from the unchanged text.
    History openWithInjectedError(const std::string& text, const char* originalText,
                                  const char* replacementText) const {
        const ToolRunner faultyToolRunner = [&](ToolRequest request) {
            request.input = QString::fromStdString(request.input)
                                .replace(originalText, replacementText)
                                .toStdString();
            return runTool(request);
        };
        return History(
            readProgram(text, sandbox.writeTextFile("k.c", text), {.runTool = faultyToolRunner}));
    }

    static Measurement measureCurrentVariant(const History& history,
                                             const ParameterOverrides& parameterOverrides = {}) {
        const Variant& variant = history.getCurrentExploration().variant;
        return Measurer().measureVariant(
            variant, {.parameters = chooseParameters(*variant.kernel, parameterOverrides,
                                                     SizePurpose::Display),
                      .threadCount = 2,
                      .program = history.getCurrentExploration().program,
                      .runTool = runTool});
    }

    void expectMismatch(const History& history, const std::string& pattern) const {
        const Measurement result = measureCurrentVariant(history);
        EXPECT_EQ(result.checkStatus, Measurement::CheckStatus::Mismatch);
        EXPECT_THAT(result.failureReason, testing::ContainsRegex(pattern));
        EXPECT_FALSE(computeSpeedup(result));
        EXPECT_THAT(checkExport(history, runTool).mismatch, testing::ContainsRegex(pattern));
    }

    Sandbox sandbox;
};

TEST_F(CReference, MistranslatedOperatorIsReportedWithFirstDifferingElement) {
    expectMismatch(openWithInjectedError("void f(int n, int A[n][3]) { for (int i = 0; i < n; i++)"
                                         " for (int j = 0; j < 3; j++) A[i][j] = i + j; }",
                                         "i + j", "i - j"),
                   R"(A\[0\]\[1\] is -1, but the source gives 1 when n=1)");
}

TEST_F(CReference, MistranslatedBoundIsDetectedByOutOfBoundsWrite) {
    expectMismatch(
        openWithInjectedError("void f(int n, int* a) { for (int i = 0; i <=n; i++) a[i] = -i; }",
                              "<=n", "< n"),
        "beyond the ends of a");
}

TEST_F(CReference, MistranslatedBranchForNegativeValuesIsDetected) {
    expectMismatch(openWithInjectedError("void f(int n, float* a) { for (int i = 0; i < n; i++)"
                                         " a[i] = a[i] < 0 ? 2 * a[i] : a[i]; }",
                                         "2 * a", "3 * a"),
                   "but the source gives -");
}

TEST_F(CReference, MistranslatedInlinedFunctionOrInductionVariableIsDetected) {
    expectMismatch(openWithInjectedError(
                       "double gain = 2; static double g(double x) { return gain * x; }"
                       "void f(int n, double* a) { for (int i = 0; i < n; i++) a[i] = g(a[i]); }",
                       "gain * x", "gain + x"),
                   R"(a\[0\] is )");
    expectMismatch(
        openWithInjectedError("int f(int n, int* a) { int i; for (i = 0; i < 2 * n + 0; i += 2)"
                              " if (i < 2 * n) a[i] = 0; return i; }",
                              "+ 0", "+ 2"),
        "i is 4, but the source gives 2");
}

TEST_F(CReference, InputsWithUndefinedBehaviorAreNotMismatches) {
    History history(openProgram(sandbox.writeTextFile(
        "k.c", "void f(int n, const float* x, const int* s, unsigned char* y, int* z) {"
               " for (int i = 0; i < n; i++) { y[i] = x[i] * 255; z[i] = 1 << s[i]; } }")));
    history.applyEdit("vectorize i 16");
    EXPECT_EQ(checkExport(history, runTool).referenceKind, ReferenceKind::Source);
    EXPECT_EQ(checkExport(history, runTool).mismatch, "");
    EXPECT_EQ(measureCurrentVariant(history, {{"n", 1000}}).checkStatus,
              Measurement::CheckStatus::Verified);
}

TEST_F(CReference, ASourceWithARaceIsComparedOnOneThread) {
    const History history(openProgram(sandbox.writeTextFile("k.c", R"(void f(int n, float* a) {
  int i, j;
#pragma omp parallel for
  for (i = 0; i < n; i++)
    for (j = 0; j < n; j++) a[i * n + j] += 1;
}
)")));
    EXPECT_EQ(measureCurrentVariant(history, {{"n", 1000}}).checkStatus,
              Measurement::CheckStatus::Verified);
    EXPECT_EQ(checkExport(history, runTool).referenceKind, ReferenceKind::Source);
}

TEST_F(CReference, DataDependentSubscriptsAreCompared) {
    const History history =
        openWithInjectedError("void f(int n, int m, const int* row, const int* table, int* y) {"
                              " for (int i = 0; i < n; i++) for (int j = 0; j < m; j++)"
                              " y[i * m + j] = table[row[i] * m + j] + 1; }",
                              "+ 1", "+ 2");
    EXPECT_THAT(checkExport(history, runTool).mismatch, testing::HasSubstr("y[0][0] is "));
}

TEST_F(CReference, AFastMathBuildIsComparedExactlyWithoutFastMath) {
    History history(openProgram(SOURCE_DIR "/resources/examples/c/gram-schmidt.c",
                                {.compilerFlags = {"-Ofast"}}));
    history.applyEdit(
        "unroll S0." +
        history.getCurrentExploration().variant.kernel->statements[0].iterators.back() + " 2");
    const Measurement result = measureCurrentVariant(history);
    EXPECT_EQ(result.checkStatus, Measurement::CheckStatus::Verified) << result.failureReason;
    EXPECT_EQ(result.referenceKind, ReferenceKind::Source);
    EXPECT_FALSE(result.tolerance);
    EXPECT_EQ(checkExport(history, runTool).referenceKind, ReferenceKind::Source);
}

TEST_F(CReference, TimedExportUsesThreadsWithoutOpenMpFlag) {
    History history(openProgram(sandbox.writeTextFile(
        "k.c", "#ifdef _OPENMP\n#error\n#endif\n"
               "void f(int n, float* a) { for (int i = 0; i < n; i++) a[i] *= 2; }\n"
               "#ifdef _OPENMP\n#error\n#endif\n")));
    history.applyEdit("parallel i");
    const Exploration& exploration = history.getCurrentExploration();
    EXPECT_THAT(compileCRegion(*exploration.program, *exploration.variant.kernel,
                               buildMeasuredDropIn(*exploration.program, exploration.variant),
                               runTool, {})
                    .ir,
                testing::HasSubstr("@__kmpc_fork_call"));
}

TEST_F(CReference, SizesWithOutOfBoundsSourceAccessesAreNotMismatches) {
    History history(openProgram(sandbox.writeTextFile(
        "k.c", "float small[24]; void f(int n, const float* x, float* y) {"
               " for (int i = 0; i < n; i++) if (x[i] > 1) y[i] = small[i]; }")));
    history.applyEdit("parallel i; vectorize i 2");
    const ExportCheck exportCheck = checkExport(history, runTool);
    EXPECT_EQ(exportCheck.mismatch, "");
    EXPECT_EQ(exportCheck.referenceKind, ReferenceKind::Source);
}

TEST_F(CReference, OnlyTheRegionRuns) {
    const History history(openProgram(sandbox.writeTextFile("k.cpp", R"(#include <cstdlib>
struct Abort { Abort() { std::abort(); } ~Abort() { std::abort(); } } global;
__attribute__((constructor)) void early() { std::abort(); }
double table[64];
void f(int n) {
  Abort local;
  const int count = std::rand() > 0 ? n : 0;
  std::abort();
  for (int i = 0; i < count; i++) table[i] = i;
  std::abort();
}
)")));
    const Measurement result = measureCurrentVariant(history);
    EXPECT_EQ(result.checkStatus, Measurement::CheckStatus::Verified);
    EXPECT_EQ(result.referenceKind, ReferenceKind::Source);
}

TEST_F(CReference, CodeWithExternalSymbolOrInlineAssemblyIsNotRun) {
    const std::string sourcePrefix = "int getpid(void); void f(int n, int* a) {"
                                     " for (int i = 0; i < n; i++) a[i] = ";
    for (const auto& [value, cause] : {std::pair{"getpid()", "external symbol getpid"},
                                       {R"(({__asm__("nop"); 1;}))", "inline assembly"}}) {
        const std::string replacementText = "1" + std::string(std::strlen(value) - 1, ' ');
        const Measurement result = measureCurrentVariant(
            openWithInjectedError(sourcePrefix + value + "; }", value, replacementText.c_str()));
        EXPECT_EQ(result.referenceKind, ReferenceKind::Model);
        EXPECT_THAT(result.referenceNote, testing::HasSubstr(cause));
    }
}

TEST_F(CReference, GuardFallbackIsReported) {
    History history(openProgram(sandbox.writeTextFile(
        "k.c", "void f(int n, int m, float* a) { for (int i = 0; i < n; i++) {"
               " a[i * m] += 1; for (int j = 0; j < m; j++) a[i * m + j] *= 2; } }")));
    history.applyEdit("reverse j");
    EXPECT_FALSE(measureCurrentVariant(history).hasFallenBack);
    const Measurement result = measureCurrentVariant(openWithInjectedError(
        "enum { K = 2 }; void f(int n, int* a) { for (int i = 0; i < n; i++) a[i] = K; }", "K = 2",
        "K = 3"));
    EXPECT_TRUE(result.hasFallenBack);
    EXPECT_THAT(formatMeasurementSummary(result), testing::HasSubstr("the original loops ran"));
}

TEST_F(CReference, ASavedFileIsComparedWithItsSourceIfThatStillCompiles) {
    sandbox.writeTextFile("size.h", "#define N 9\n");
    sandbox.writeTextFile("k.c", "#include \"size.h\"\n"
                                 "void f(float* x) { for (int i = 0; i < N; i++) x[i]++; }");
    ASSERT_EQ(sandbox.runLoopwright({"export", "k.c", "--steps", "reverse i", "-o", "k.loopwright"})
                  .exitCode,
              0);
    const auto runSavedFile = [&] {
        return sandbox.runLoopwright({"run", "k.loopwright", "--json"});
    };
    EXPECT_EQ(Json::parse(runSavedFile().standardOutput)["reference"], "source");
    std::filesystem::remove(sandbox.getPath("size.h"));
    const ProcessResult processResult = runSavedFile();
    EXPECT_EQ(Json::parse(processResult.standardOutput)["reference"], "model");
    EXPECT_THAT(processResult.standardError, testing::HasSubstr("size.h"));
}

} // namespace
} // namespace lw::test
