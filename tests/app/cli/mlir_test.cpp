// End-to-end tests of MLIR files and affine maps.
#include "app/session/files.h"
#include "app/session/tools.h"
#include "model/analysis/legality.h"
#include "model/formats/mlir/affine_schedule.h"
#include "model/kernel/schedule_export.h"
#include "model/steps/step.h"
#include "model/support/text.h"
#include "tests/support/kernels.h"
#include "tests/support/mlir_runner.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

namespace lw::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

/// Returns a function whose loop contains `line`, which is at line 3, column 5.
std::string wrapInMlirLoop(const std::string& line, const std::string& name = "f") {
    return fmt::format(
        "func.func @{}(%A: memref<64xf32>, %K: memref<64xindex>, %x: f32, %n: index) {{\n"
        "  affine.for %i = 0 to 8 {{\n    {}\n"
        "    affine.store %x, %A[%i] : memref<64xf32>\n  }}\n  return\n}}\n",
        name, line);
}

class Mlir : public testing::Test {
protected:
    Exploration openMlirText(const std::string& text, const std::string& steps = "") const {
        const Exploration baseline =
            createExploration(openProgram(sandbox.writeTextFile("in.mlir", text)));
        return steps.empty() ? baseline : withEdit(baseline, steps);
    }

    Sandbox sandbox;
};

TEST_F(Mlir, ReportsUnsupportedConstructsWithLocation) {
    const std::vector<std::pair<std::string, std::string>> unsupportedCases{
        {"%h = arith.truncf %x : f32 to f16", "3:10: the type f16"},
        {"vector.print %x : f32", "3:5: the operation vector.print"},
        {"%y = \"other.thing\"(%x) : (f32) -> f32", "3:10: the operation other.thing"},
        {"%v = vector.broadcast %x : f32 to vector<[4]xf32>", "3:10: the scalable type"},
        {"scf.for %j = %i to %n step %n {}", "3:5: a loop whose step is not a constant"},
        {"%j = affine.apply affine_map<(i) -> (i mod -2)>(%i)",
         "3:10: a divisor that is not positive"},
        {"%m = memref.alloc() : memref<4x4xf32, strided<[1, 1]>>", "3:10: the overlapping layout"},
        {"func.call @f(%A, %K, %x, %n) : (memref<64xf32>, memref<64xindex>, f32, index) -> ()",
         "a call of @f"}};
    for (const auto& [line, cause] : unsupportedCases)
        EXPECT_THAT(
            captureErrorMessage([&] { openMlirText(wrapInMlirLoop(line)); }),
            AllOf(HasSubstr("in.mlir: no function in the file can be modelled: @f at line "),
                  HasSubstr(cause)));
}

TEST_F(Mlir, OpensAnInnerLoopAloneIfItsBoundIsNotAffineInTheNest) {
    const std::vector<std::pair<std::string, std::string>> cases{
        {"%e = affine.load %K[%i] : memref<64xindex> %c = arith.constant 1 : index "
         "scf.for %j = %i to %e step %c { memref.store %x, %A[%j] : memref<64xf32> }",
         "3:78: the bounds of loop j depend on data"},
        {"affine.for %j = 0 to affine_map<(i)[n] -> (i * n)>(%i)[%n] { "
         "affine.store %x, %A[%j] : memref<64xf32> }",
         "3:5: the bounds of loop j depend on data, or are not affine"}};
    for (const auto& [line, cause] : cases) {
        const Exploration exploration = openMlirText(wrapInMlirLoop(line));
        EXPECT_THAT(listNoteMessages(*exploration.program), testing::Contains(HasSubstr(cause)));
        EXPECT_THAT(exploration.variant.kernel->statements.at(0).iterators, ElementsAre("j"));
    }
}

TEST_F(Mlir, RejectsHugeFunctionBeforeTranslation) {
    std::string stores;
    for (int storeIndex = 0; storeIndex < 50'000; ++storeIndex)
        stores += "memref.store %x, %A[%i] : memref<64xf32>\n";
    EXPECT_THAT(captureErrorMessage([&] { openMlirText(wrapInMlirLoop(stores)); }),
                HasSubstr("more than 50000 operations"));
}

TEST_F(Mlir, ForwardsMlirDiagnostics) {
    const ProcessResult processResult = sandbox.runLoopwright(
        {"info",
         sandbox.writeTextFile("bad.mlir", wrapInMlirLoop("%y = arith.addf %x, %nothing : f32"))});
    EXPECT_EQ(processResult.exitCode, 2);
    EXPECT_THAT(processResult.standardError,
                HasSubstr("bad.mlir: line 3, column 25: use of undeclared SSA value"));
    EXPECT_THAT(captureErrorMessage([&] {
                    openMlirText(wrapInMlirLoop("%y = arith.addi %x, %x : f32 loc(\"a.py\":70:1)"));
                }),
                HasSubstr("line 3, column 10: 'arith.addi' op"));
    EXPECT_THAT(captureErrorMessage([&] { openMlirText(""); }),
                HasSubstr("the file has no func.func with a body"));
    EXPECT_THAT(captureErrorMessage([&] {
                    openMlirText(runMlirOpt(sandbox, wrapInMlirLoop(""), "--emit-bytecode"));
                }),
                HasSubstr("the file is MLIR bytecode"));
}

TEST_F(Mlir, ExportPreservesUnsupportedFunctions) {
    const std::string unsupportedFunction = wrapInMlirLoop("vector.print %x : f32", "main");
    const Exploration exploration =
        openMlirText(unsupportedFunction + wrapInMlirLoop("") + "// The end.\n", "reverse i");
    EXPECT_THAT(listNoteMessages(*exploration.program),
                ElementsAre("Not modelled: @main at line 3:5: the operation vector.print"));
    EXPECT_THAT(exportAsMlir(exploration),
                AllOf(StartsWith(unsupportedFunction + "func.func @f(%A"), HasSubstr("%A[-%i"),
                      EndsWith("return\n}\n// The end.\n")));
}

TEST_F(Mlir, NeverTreatsSemiAffineSubscriptsAsIndependent) {
    for (const std::string subscript :
         {"%i mod symbol(%n)", "%i floordiv symbol(%n)", "%i ceildiv symbol(%n)"}) {
        const std::string text = fmt::format(
            "func.func @f(%A: memref<64xindex>, %n: index) {{ affine.for %i = 0 to 8 {{\n"
            "affine.store %i, %A[{}] : memref<64xindex> }} return }}",
            subscript);
        EXPECT_EQ(checkLegality(openMlirText(text, "parallel i").variant).legality,
                  Legality::Illegal)
            << subscript;
    }
}

/// MLIR 22 cannot lower this transfer, so there are no results to compare with.
TEST_F(Mlir, TransfersWholeElementsOfAMemrefOfVectors) {
    const std::string text = R"(
        func.func @f(%A: memref<?xvector<4xf32>>, %B: memref<2x4xf32>, %p: vector<4xf32>, %i: index) {
          %c0 = arith.constant 0 : index
          %v = vector.transfer_read %A[%i], %p : memref<?xvector<4xf32>>, vector<2x4xf32>
          vector.transfer_write %v, %B[%c0, %c0] : vector<2x4xf32>, memref<2x4xf32>
          return
        })";
    EXPECT_THAT(
        sandbox.runLoopwrightChecked({"info", sandbox.writeTextFile("in.mlir", text)})
            .standardOutput,
        HasSubstr("B[lane0][lane1] = i + lane0 < A_dim0 ? A[i + lane0][lane1] : p[lane1];"));
}

TEST_F(Mlir, WarnsAboutParallelLoopWithDependences) {
    EXPECT_THAT(
        listNoteMessages(
            *openMlirText(wrapInMlirLoop("affine.parallel (%j) = (0) to (4) { "
                                         "affine.store %x, %A[%j floordiv 2] : memref<64xf32> }"))
                 .program),
        ElementsAre(HasSubstr("declares loop S0.j parallel, but it may carry a dependence")));
}

TEST_F(Mlir, ResultIsIndependentOfEncodingLineEndingsAndPath) {
    const std::string plainText = wrapInMlirLoop("");
    std::string windowsText = "\xEF\xBB\xBF";
    for (const char character : plainText)
        windowsText += character == '\n' ? "\r\n" : std::string(1, character);
    for (const auto& [name, text] :
         {std::pair{"clean.mlir", plainText}, {"-ä 'b/K.MLIR", windowsText}})
        EXPECT_EQ(sandbox
                      .runLoopwright({"export", sandbox.writeTextFile(name, text), "-o",
                                      std::to_string(text.size()) + ".MLIR"})
                      .exitCode,
                  0);
    EXPECT_THAT(sandbox.readTextFile(std::to_string(windowsText.size()) + ".MLIR"),
                AllOf(HasSubstr("affine.for"),
                      sandbox.readTextFile(std::to_string(plainText.size()) + ".MLIR")));
}

TEST_F(Mlir, SavedExplorationsExportTheSame) {
    const std::string exampleFile = getExamplePath("").replace_filename("dense-layer.mlir");
    const std::string steps = "reorder S1.k S1.j; vectorize S1.j 32";
    sandbox.runLoopwrightChecked({"export", exampleFile, "--steps", steps, "-o", "direct.mlir"});
    sandbox.runLoopwrightChecked(
        {"export", exampleFile, "--steps", steps, "-o", "saved.loopwright"});
    sandbox.runLoopwrightChecked({"export", "saved.loopwright", "-o", "reopened.mlir"});
    EXPECT_THAT(sandbox.readTextFile("reopened.mlir"),
                AllOf(HasSubstr("vector.create_mask"), sandbox.readTextFile("direct.mlir")));
}

TEST_F(Mlir, NamesFromOtherFormatsAreEscaped) {
    const Exploration exploration = createExploration(parseTestProgram(
        makeJscopText({{{"i", "0 <= i < n", "i", {"w A[i]"}}}}), "}\nfunc.func @x() {.jscop"));
    Exploration renamedExploration = exploration;
    Kernel kernel = *exploration.variant.kernel;
    kernel.name = "f() {}\nfunc.func @g";
    renamedExploration.variant.kernel = std::make_shared<const Kernel>(kernel);
    renamedExploration.edits = {"a\x0b}"};
    EXPECT_THAT(runMlirOpt(sandbox, exportAsMlir(renamedExploration), ""), Not(HasSubstr("@g")));
}

TEST_F(Mlir, ExportAssertsThatSizesAreWithinContext) {
    const Exploration exploration = createExploration(parseTestProgram(makeJscopText(
        {{{"i", "0 <= i < n", "i", {"w A[i]"}}}, "n", fmt::format("0 <= n < {}", dynamicSize)})));
    const std::string exportedText = exportAsMlir(exploration);
    EXPECT_THAT(exportedText, HasSubstr("cf.assert"));
    EXPECT_NE(captureErrorMessage([&] {
                  runWithMlirRunner(sandbox, exportedText,
                                    toIdentifier(exploration.variant.kernel->name));
              }),
              "");
    EXPECT_THAT(
        captureErrorMessage([&] { runWithWorker(sandbox, openMlirText(exportedText).variant); }),
        HasSubstr("context"));
}

TEST_F(Mlir, ExportsNoNegativeSubscripts) {
    const auto exportWithAccess = [](const std::string& access) {
        return exportAsMlir(createExploration(
            parseTestProgram(makeJscopText({{{"i", "0 <= i < n", "i", {access}}}}))));
    };
    for (const char* access : {"w A[i - 1]", "w A[i, -i]"})
        EXPECT_THAT(captureErrorMessage([&] { exportWithAccess(access); }),
                    HasSubstr("A has negative subscripts"));
    EXPECT_THAT(exportWithAccess("w A[99 - i]"), HasSubstr("arith.constant 100 :"));
}

Variant applyAffineMapScript(const Variant& variant, const std::string& script) {
    return applyScript(variant, translateAffineSchedules(script, *variant.kernel, runTool));
}

KernelSpec makeSquareKernel() {
    return {{{"i, j", "0 <= i < n and 0 <= j < n", "i, j", {"w A[i, j]"}}}};
}

TEST(AffineMaps, AreEquivalentToIslRelations) {
    for (const auto& [maps, relations] : std::vector<std::pair<std::string, std::string>>{
             {"affine_map<(i, j) -> (j, i)>", "{ S0[i, j] -> [j, i] }"},
             {"{ S0: affine_map<(d0, d1)[s0] -> (d0 ceildiv 4, s0 - d1, d0 mod 4)>; }",
              "{ S0[i, j] -> [ceil(i / 4), n - j, i mod 4] }"},
             {"{ S0: affine_map<(i, j) -> (0, j, i)> if affine_set<(i, j)[n] : (2 * i >= n)>;\n"
              "  S0: affine_map<(i, j) -> (1, i, j)> if affine_set<(i, j)[n] : (2 * i + 1 <= n)> }",
              "{ S0[i, j] -> [0, j, i] : 2i >= n; S0[i, j] -> [1, i, j] : 2i < n }"}})
        EXPECT_EQ(computeSignature(
                      applyAffineMapScript(makeTestVariant(makeSquareKernel()), "schedule " + maps)
                          .schedule),
                  computeSignature(
                      makeTestVariant(makeSquareKernel(), "schedule " + relations).schedule));
}

TEST(AffineMaps, RoundTripASchedule) {
    const auto formatAsAffineMaps = [](const Variant& variant) {
        return withBudget(analysisBudget, "", [&] { return formatAffineScheduleStep(variant); });
    };
    const Variant tiledVariant = makeTestVariant(makeSquareKernel(), "split i n/2; tile S0@1.j=8");
    EXPECT_THAT(formatAsAffineMaps(tiledVariant),
                AllOf(HasSubstr("S0: affine_map<(i, j) -> ("), HasSubstr("j floordiv 8"),
                      HasSubstr("if affine_set<(i, j)[n] : (")));
    EXPECT_TRUE(computeTimeRelations(applyAffineMapScript(makeTestVariant(makeSquareKernel()),
                                                          formatAsAffineMaps(tiledVariant)))[0]
                    .is_equal(computeTimeRelations(tiledVariant)[0]));
}

TEST(AffineMaps, AreRejectedWithReason) {
    for (const auto& [maps, cause] : std::vector<std::pair<std::string, std::string>>{
             {"affine_map<(i, j)[n] -> (i mod n, j)>", "the attribute is semi-affine"},
             {"affine_map<(i, j)[m] -> (i + m, j)>", "is not a parameter; the parameters are: n"},
             {"affine_map<(i) -> (i)>", "the attribute has 1 dimensions, but S0 has 2 iterators"},
             {"affine_map<(i, j) -> (i * j)>", "non-affine expression"},
             {"affine_map<(i, j) -> (j, i)> junk", "trailing characters"},
             {"{ S0 affine_map<(i, j) -> (j, i)> }", "does not have the form"}})
        EXPECT_THAT(captureErrorMessage([&] {
                        applyAffineMapScript(makeTestVariant(makeSquareKernel()),
                                             "schedule " + maps);
                    }),
                    HasSubstr(cause));
}

TEST_F(Mlir, CommandLineAcceptsAffineMaps) {
    const auto getCheckExitCode = [&](const std::string& results) {
        return sandbox
            .runLoopwright({"check", getExamplePath("").replace_filename("affine-matmul.mlir"),
                            "--steps",
                            "schedule affine_map<(i, j, k) -> (" + results + ")>; parallel i"})
            .exitCode;
    };
    EXPECT_EQ(getCheckExitCode("i, k, j"), 0);
    EXPECT_EQ(getCheckExitCode("i, -k, j"), 1);
}

} // namespace
} // namespace lw::test
