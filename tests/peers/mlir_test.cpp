// Compares imports, exports and affine expressions with MLIR's own tools, bit for bit.
#include "app/session/files.h"
#include "app/session/tools.h"
#include "model/analysis/legality.h"
#include "model/formats/mlir/affine_schedule.h"
#include "model/kernel/parameters.h"
#include "model/kernel/schedule_export.h"
#include "model/polyhedral/isl_tools.h"
#include "model/steps/step.h"
#include "model/support/text.h"
#include "tests/support/c_examples.h"
#include "tests/support/kernels.h"
#include "tests/support/mlir_runner.h"
#include "tests/support/random_kernels.h"

#include <gmock/gmock.h>

#include <random>

namespace lw::test {
namespace {

using testing::HasSubstr;
using testing::Not;

/// Describes only the first differing byte, whereas a matcher would print thousands.
std::string describeBufferDifference(const OutputBuffers& actual, const OutputBuffers& expected) {
    if (actual.size() != expected.size() || expected.empty())
        return fmt::format("{} arrays instead of {}", actual.size(), expected.size());
    for (std::size_t index = 0; index < actual.size(); ++index)
        if (actual[index] != expected[index])
            return fmt::format("array {} at byte {} of {} and {}", index,
                               std::ranges::mismatch(actual[index], expected[index]).in1 -
                                   actual[index].begin(),
                               actual[index].size(), expected[index].size());
    return "";
}

Exploration openWithLegalSteps(const std::filesystem::path& file, const std::string& kernelName,
                               const std::string& steps) {
    Exploration exploration = createExploration(openProgram(file), kernelName);
    if (!steps.empty())
        exploration = withEdit(exploration, steps);
    EXPECT_EQ(checkLegality(exploration.variant).legality, Legality::Legal);
    return exploration;
}

struct MlirProgramCase {
    std::string name;
    std::string file;
    std::string function;
    std::string steps;
    /// Options for mlir-opt. If there are any, its output is the program under test.
    std::string passes;
    std::string expectedPassOutput; ///< A substring that the output of mlir-opt must contain.
};

std::ostream& operator<<(std::ostream& stream, const MlirProgramCase& testCase) {
    return stream << testCase.name;
}

class MlirPrograms : public testing::TestWithParam<MlirProgramCase> {};

TEST_P(MlirPrograms, ImportAndExportMatchMlirRunner) {
    const MlirProgramCase& testCase = GetParam();
    const Sandbox sandbox;
    std::string text =
        readText(std::string(SOURCE_DIR "/tests/fixtures/mlir/") + testCase.file + ".mlir");
    if (!testCase.passes.empty()) {
        text = runMlirOpt(sandbox, text, testCase.passes);
        const std::size_t start = text.find('@' + testCase.function);
        ASSERT_THAT(text.substr(start, text.find("func.func", start) - start),
                    HasSubstr(testCase.expectedPassOutput));
    }
    const OutputBuffers expected = runWithMlirRunner(sandbox, text, testCase.function);
    const Exploration exploration = openWithLegalSteps(sandbox.writeTextFile("in.mlir", text),
                                                       testCase.function, testCase.steps);
    EXPECT_EQ(describeBufferDifference(runWithWorker(sandbox, makeBaselineVariant(getSourceKernel(
                                                                  exploration.variant.kernel))),
                                       expected),
              "");

    const std::string exportedText = exportAsMlir(exploration);
    SCOPED_TRACE(exportedText.substr(exportedText.find('@' + testCase.function), 6000));
    if (testCase.steps.contains("vectorize")) {
        EXPECT_THAT(exportedText, Not(HasSubstr("left scalar")));
    }
    EXPECT_EQ(describeBufferDifference(runWithMlirRunner(sandbox, exportedText, testCase.function),
                                       expected),
              "");
    const Exploration reopenedExploration =
        openWithLegalSteps(sandbox.writeTextFile("out.mlir", exportedText), testCase.function, "");
    EXPECT_EQ(
        describeBufferDifference(runWithWorker(sandbox, reopenedExploration.variant), expected),
        "");
}

std::vector<MlirProgramCase> listMlirProgramCases() {
    return {
        {"Gemm", "affine", "gemm", "reorder k j; tile i=4 k=5; parallel i_t; vectorize j 8"},
        {"PackedRegisterTile", "affine", "gemm",
         "tile j=8 k=5; reorder j_t k_t i j k; pack B k_t; jam i 2; vectorize j 4; parallel j_t"},
        {"Temporary", "affine", "pipeline", "fuse S0.j S1.j; vectorize S0.j 4"},
        {"DynamicSizes", "affine", "smooth", "vectorize i 8"},
        {"IterArgs", "affine", "row_sums", "vectorize j 8"},
        {"SwappedIterArgs", "affine", "swapping", "unroll i 3"},
        {"MinAndMax", "affine", "band", "vectorize j 4"},
        {"Conditions", "affine", "checkered", "vectorize S0.j 4"},
        {"NegativeOperands", "affine", "negative_operands", "vectorize i 16"},
        {"ParallelReductions", "affine", "parallel_totals", "vectorize S3.j 4"},
        {"SemiAffineRemainder", "affine", "ring"},
        {"SemiAffineProduct", "affine", "flat_transpose", "reorder j i"},
        {"Integers", "scalars", "integers", "vectorize i 16"},
        {"Floats", "scalars", "floats", "vectorize i 8"},
        {"Scf", "scalars", "clip_positive"},
        {"Histogram", "scalars", "histogram", "unroll i 2"},
        {"ViewsAndCalls", "scalars", "views", "vectorize S0.j 4"},
        {"TensorMatmul", "linalg", "matmul", "jam S1.i 2; vectorize S1.j 8"},
        {"PaddedConvolution", "linalg", "padded_convolution"},
        {"TensorSlices", "linalg", "slices"},
        {"Generic", "linalg", "ramp", "vectorize j 4"},
        {"AffineBesideLinalg", "linalg", "mixed"},
        {"PaddedTransfer", "vectors", "padded_tail", "vectorize lane 8"},
        {"PermutedMasks", "vectors", "permuted_masks"},
        {"OverlappingTransfers", "vectors", "shift_in_place"},
        {"StaleVectors", "vectors", "stale_vectors"},
        {"MemrefsOfVectors", "vectors", "memrefs_of_vectors"},
        {"Gathers", "vectors", "gathers", "vectorize S2.lane 8"},
        {"Contraction", "vectors", "contraction"},
        {"ReshapedLanes", "vectors", "reshaped_lanes"},
        {"Tiled", "affine", "gemm", "", "--affine-loop-tile=tile-size=4", "to min"},
        {"TiledDynamic", "affine", "smooth", "", "--affine-loop-tile=tile-size=8", "step 8"},
        {"Fused", "affine", "pipeline", "", "--affine-loop-fusion",
         "affine.store %1, %alloc[%arg2, %arg3] : memref<12x21xf32>\n        %2 = affine.load "
         "%alloc"},
        {"Unrolled", "affine", "gemm", "",
         "'--pass-pipeline=builtin.module(func.func(affine-loop-unroll-jam{unroll-jam-factor=2}))'",
         "step 2"},
        {"Parallelized", "affine", "row_sums", "", "--affine-parallelize=parallel-reductions=1",
         "reduce"},
        {"SuperVectorized", "affine", "gemm", "",
         "'--affine-super-vectorize=virtual-vector-size=8 test-fastest-varying=0'",
         "transfer_read"},
        {"SuperVectorizedIn2d", "affine", "pipeline", "",
         "--affine-super-vectorize=virtual-vector-size=4,8", "vector<4x8xf32>"},
        {"SuperVectorizedReduction", "affine", "row_sums", "",
         "'--affine-super-vectorize=virtual-vector-size=8 test-fastest-varying=0 "
         "vectorize-reductions=true'",
         "create_mask"},
        {"TiledAndMaskedTensors", "transformed", "product", "", "--transform-interpreter",
         "vector.mask"},
    };
}

INSTANTIATE_TEST_SUITE_P(, MlirPrograms, testing::ValuesIn(listMlirProgramCases()),
                         testing::PrintToStringParamName());

struct MlirExportCase {
    std::string exampleName;
    std::string steps;
    std::string expectedSubstring;
};

std::ostream& operator<<(std::ostream& stream, const MlirExportCase& testCase) {
    return stream << toTestName(testCase.exampleName.substr(0, testCase.exampleName.find('.')));
}

class MlirExports : public testing::TestWithParam<MlirExportCase> {};

TEST_P(MlirExports, OfOtherFormatsGiveTheKernelsResults) {
    const auto& [exampleName, steps, expectedSubstring] = GetParam();
    const Sandbox sandbox;
    const Exploration exploration =
        openWithLegalSteps(exampleName.contains('.')
                               ? getExamplePath("").replace_filename(exampleName)
                               : sandbox.writeTextFile("kernel.c", readSmallExample(exampleName)),
                           "", steps);
    const std::string exportedText = exportAsMlir(exploration);
    SCOPED_TRACE(exportedText);
    EXPECT_THAT(exportedText, HasSubstr(expectedSubstring));
    const std::shared_ptr<const Kernel> kernel = getSourceKernel(exploration.variant.kernel);
    EXPECT_EQ(describeBufferDifference(
                  runWithMlirRunner(sandbox, exportedText, toIdentifier(kernel->name),
                                    computeArrayShapes(*kernel, chooseDynamicSizes(*kernel))),
                  runWithWorker(sandbox, makeBaselineVariant(kernel))),
              "");
}

std::vector<MlirExportCase> listMlirExportCases() {
    return {{"gemm", "", "math.fma"},
            {"edit-distance", "", "arith.select"},
            {"n-body", "vectorize i 4", "vector.transfer_write"},
            {"harris-corners", "vectorize S0.x 8; parallel S0.y", "affine.parallel"},
            {"quantized-matmul", "vectorize j 16", "vector<16xi8>"},
            {"red-black", "vectorize j 4", "vector.scatter"},
            {"layer-norm", "parallel r", "symbol(%width)"},
            {"gauss-seidel.jscop", "skew j i 1; tile i=4 j=4", "to min"},
            {"column-norms.jscop", "", "memref<"},
            {"residual-layer.sdfg", "", "affine.for"}};
}

INSTANTIATE_TEST_SUITE_P(, MlirExports, testing::ValuesIn(listMlirExportCases()),
                         testing::PrintToStringParamName());

TEST(MlirExportShape, HasThePackAndTheAccumulatorsOfTheTimedCode) {
    const std::string text = exportAsMlir(openWithLegalSteps(
        getExamplePath("").replace_filename("affine-matmul.mlir"), "",
        "tile j=16 k=64; reorder j_t k_t i j k; pack B k_t; jam i 2; vectorize j 8; parallel j_t"));
    EXPECT_THAT(text, testing::ContainsRegex("affine.parallel [^\n]*\n *%B_pack = memref.alloc"));
    EXPECT_THAT(text, HasSubstr("vector.transfer_read %B_pack["));
    EXPECT_THAT(text, testing::ContainsRegex("affine.for %k[^\n]* iter_args[^\n]* -> "
                                             "\\(vector<8xf[0-9]+>, vector<8xf[0-9]+>\\)"));
}

TEST(MlirExportShape, GivesEachThreadItsOwnPartialResultAndSkipsConditionalStores) {
    const Sandbox sandbox;
    const std::filesystem::path file = sandbox.writeTextFile("kernel.c", R"(
        void total(int n, int a[n][n], int sum[1]) {
          for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) sum[0] += a[i][j];
        }
        void columns(int n, int a[n][n], int sums[n]) {
          for (int i = 0; i < n; i++) for (int j = 0; j <= i; j++) sums[j] += a[i][j];
        }
        void masked(int n, float a[n][n], float sums[n], float old[n]) {
          for (int i = 0; i < n; i++) old[i] = sums[i];
          for (int i = 0; i < n; i++) for (int j = 0; j < n; j++) if (a[j][i] > 0) sums[i] += a[j][i];
        })");
    for (const auto& [name, steps, expectedSubstring] :
         {std::tuple{"total", "parallel i; vectorize j 8",
                     "affine.parallel (%thread) = (0) to (3)"},
          {"columns", "parallel i", "%sums_part[%thread"},
          {"masked", "vectorize S1.i 8", "arith.bitcast"}}) {
        const Exploration exploration = openWithLegalSteps(file, name, steps);
        const std::string text = exportAsMlir(exploration);
        SCOPED_TRACE(text);
        EXPECT_THAT(text, HasSubstr(expectedSubstring));
        EXPECT_EQ(describeBufferDifference(
                      runWithMlirRunner(sandbox, text, name),
                      runWithWorker(sandbox, makeBaselineVariant(exploration.variant.kernel))),
                  "");
    }
}

/// Appends up to `attemptCount` random legal steps, mostly those that shape the generated code.
Exploration addRandomCodeSteps(Exploration exploration, int attemptCount, Random& random) {
    const std::vector<std::string> verbs{"tile", "reorder", "vectorize", "vectorize",
                                         "jam",  "unroll",  "pack",      "parallel",
                                         "skew", "split",   "reverse"};
    for (int attempt = 0; attempt < attemptCount; ++attempt)
        try {
            Exploration candidate =
                withEdit(exploration, generateRandomStep(exploration.variant,
                                                         random.pickElement(verbs), random));
            if (checkLegality(candidate.variant).legality == Legality::Legal)
                exploration = std::move(candidate);
        } catch (const DiagnosticError&) { // NOLINT(bugprone-empty-catch): the step does not apply
        }
    return exploration;
}

TEST(MlirRandomSchedules, ExportsGiveTheResultsOfTheSource) {
    const char* countText = std::getenv("LOOPWRIGHT_MLIR_SCHEDULE_COUNT");
    const long scheduleCount = countText == nullptr ? 8 : parseInteger(countText);
    const std::vector<MlirProgramCase> cases = listMlirProgramCases();
    const Sandbox sandbox;
    for (unsigned seed = 0; std::cmp_less(seed, scheduleCount); ++seed) {
        Random random(seed);
        const MlirProgramCase& testCase = cases.at(random.generateIndex(cases.size()));
        const std::string file =
            fmt::format(SOURCE_DIR "/tests/fixtures/mlir/{}.mlir", testCase.file);
        if (testCase.file == "transformed")
            continue;
        const Exploration exploration =
            addRandomCodeSteps(openWithLegalSteps(file, testCase.function, ""), 6, random);
        SCOPED_TRACE(fmt::format("seed {}, {}: {}", seed, testCase.function,
                                 joinStrings(exploration.edits, "; ")));
        EXPECT_NO_THROW(
            EXPECT_EQ(describeBufferDifference(
                          runWithMlirRunner(sandbox, exportAsMlir(exploration), testCase.function),
                          runWithMlirRunner(sandbox, readText(file), testCase.function)),
                      ""));
    }
}

class RandomAffineExpressions : public testing::TestWithParam<unsigned> {
protected:
    long generateNumber(long minValue, long maxValue) {
        return std::uniform_int_distribution(minValue, maxValue)(random_);
    }

    std::string generateExpression(int depth) {
        static constexpr std::array leaves{"i", "j", "n", "i", "j"};
        static constexpr std::array divisions{"mod", "floordiv", "ceildiv"};
        if (depth == 0)
            return generateNumber(0, 5) == 0 ? std::to_string(generateNumber(-9, 9))
                                             : leaves.at(generateNumber(0, 4));
        const std::string left = generateExpression(depth - 1);
        switch (const long kind = generateNumber(0, 6)) {
        case 0:
        case 1: return fmt::format("({} {} {})", left, "+-"[kind], generateExpression(depth - 1));
        case 2: return fmt::format("({} * {})", left, generateNumber(-5, 5));
        case 3: return fmt::format("(-{} + {})", left, generateExpression(0));
        default:
            return fmt::format("({} {} {})", left, divisions.at(kind - 4), generateNumber(1, 7));
        }
    }

private:
    std::mt19937 random_{GetParam()};
};

TEST_P(RandomAffineExpressions, AgreeWithMlirsOwnEvaluation) {
    constexpr long expressionCount = 50;
    constexpr long bound = 6; // Both induction variables range from -bound to bound - 1.
    const Sandbox sandbox;
    const std::string type = fmt::format("memref<{0}x{1}x{1}xindex>", expressionCount, 2 * bound);
    std::vector<std::string> maps;
    std::string body;
    while (std::ssize(maps) < expressionCount) {
        const std::size_t row = maps.size();
        maps.push_back(
            fmt::format("affine_map<(i, j)[n] -> ({})>", generateExpression(3 + (row % 2))));
        body += fmt::format("%v{0} = affine.apply {1}(%i, %j)[%m]\n"
                            "affine.store %v{0}, %out[{0}, %i + {2}, %j + {2}] : {3}\n",
                            row, maps.back(), bound, type);
    }
    const std::string loopHeaders =
        fmt::format("affine.for %i = -{0} to {0} {{ affine.for %j = -{0} to {0} {{\n", bound);
    const std::string text = fmt::format(
        "func.func @f(%out: {}, %n: index) {{\n"
        "%m = affine.apply affine_map<()[n] -> (n - 31)>()[%n]\n{}{}}} }}\nreturn\n}}\n",
        type, loopHeaders, body);
    const OutputBuffers expected = runWithMlirRunner(sandbox, text, "f");
    const Exploration exploration =
        createExploration(openProgram(sandbox.writeTextFile("in.mlir", text)));
    EXPECT_EQ(describeBufferDifference(runWithWorker(sandbox, exploration.variant), expected), "");
    EXPECT_EQ(describeBufferDifference(runWithMlirRunner(sandbox, exportAsMlir(exploration), "f"),
                                       expected),
              "");

    // Used as schedules, the maps are converted to isl relations, printed as affine maps, and
    // parsed again.
    const std::string domain = fmt::format("-{0} <= i < {0} and -{0} <= j < {0}", bound);
    const Variant baseline =
        makeTestVariant({std::vector(expressionCount, StatementSpec{"i, j", domain, "i, j", {}}),
                         "n", "-100 <= n <= 100"});
    for (std::size_t row = 0; std::string& map : maps)
        map = fmt::format("S{}: {}", row++, map);
    const std::string scheduleStep = translateAffineSchedules(
        "schedule {" + joinStrings(maps, ";") + '}', *baseline.kernel, runTool);
    Variant scheduledVariant = baseline;
    const auto parseScheduleMaps = [&](const std::string& step) {
        std::vector<isl::map> parsedMaps(expressionCount);
        parseUnionMap("[n] -> " + step.substr(step.find('{')))
            .foreach_map([&](const isl::map& scheduleMap) {
                parsedMaps.at(std::stoul(scheduleMap.domain_tuple_id().name().substr(1))) =
                    stripTupleNames(scheduleMap);
            });
        return parsedMaps;
    };
    const std::vector<isl::map> scheduleMaps = parseScheduleMaps(scheduleStep);
    const auto* values = reinterpret_cast<const long*>(expected[0].data());
    for (long row = 0; row < expressionCount; ++row) {
        ScheduledStatement& scheduledStatement = scheduledVariant.schedule.scheduledStatements[row];
        const isl::map restrictedMap =
            scheduleMaps[row].intersect_domain(*scheduledStatement.instances);
        long pointCount = 0;
        forEachPoint(
            fixParameters(restrictedMap.wrap().flatten(), *baseline.kernel, {dynamicSize - 31}),
            [&](const std::vector<long>& point) {
                ++pointCount;
                EXPECT_EQ(
                    point[2],
                    values[(row * 2 * bound + point[0] + bound) * 2 * bound + point[1] + bound])
                    << maps[row];
            });
        EXPECT_EQ(pointCount, 4 * bound * bound);
        scheduleMaps[row].as_pw_multi_aff().foreach_piece(
            [&](const isl::set&, const isl::multi_aff& timestamp) {
                scheduledStatement.loopDimensions = {{"t", timestamp.at(0)}};
            });
        scheduledStatement.sharedDepth = 0;
    }
    const std::vector<isl::map> roundTripMaps = parseScheduleMaps(translateAffineSchedules(
        formatAffineScheduleStep(scheduledVariant), *baseline.kernel, runTool));
    for (std::size_t row = 0;
         const isl::multi_aff& timestamp : computeTimeVectors(scheduledVariant.schedule)) {
        EXPECT_TRUE(roundTripMaps[row].is_equal(timestamp.as_map()))
            << maps[row] << " became " << roundTripMaps[row];
        ++row;
    }
}

INSTANTIATE_TEST_SUITE_P(, RandomAffineExpressions, testing::Range(1U, 5U));

} // namespace
} // namespace lw::test
