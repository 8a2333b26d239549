#include "codegen/c/lowering.h"
#include "codegen/measurement/measurer.h"
#include "codegen/measurement/run_request.h"
#include "model/analysis/legality.h"
#include "model/steps/step.h"
#include "model/support/errors.h"
#include "tests/support/random_kernels.h"
#include "tests/support/shell.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

namespace lw::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

constexpr const char* registerTileScript =
    "reorder S1.k S1.j; tile S1.k=32 S1.j=32; reorder S1.k_t S1.j_t S1.i S1.j S1.k; jam S1.i 3; "
    "vectorize S1.j 16; jam S1.j 2; pack B S1.j_t; parallel S1.j_t";

KernelSpec make1dKernel(const std::vector<std::string>& accesses, const std::string& body) {
    return {{{"i", "0 <= i < n", "i", accesses, body}}};
}

KernelSpec make2dKernel(const std::vector<std::string>& accesses, const std::string& body) {
    return {{{"i, j", "0 <= i < n and 0 <= j < n", "i, j", accesses, body}}};
}

class VectorCode : public testing::Test {
protected:
    std::vector<std::string> computeOutputDigests(const Variant& variant, long size) {
        RunRequest request = buildVariantRequest(variant, {size});
        request.threadCount = 3;
        request.isTimed = false;
        RunReport report = pool_.runReference(request, {.timeoutSeconds = 60});
        const auto isScratch = [](const std::string& digest) { return digest.empty(); };
        std::erase_if(report.digests, isScratch);
        return report.digests;
    }

    void expectSameOutputs(const Variant& variant, std::initializer_list<long> sizes) {
        ASSERT_EQ(checkLegality(variant).legality, Legality::Legal);
        for (const long size : sizes)
            EXPECT_EQ(
                computeOutputDigests(variant, size),
                computeOutputDigests(makeBaselineVariant(getSourceKernel(variant.kernel)), size))
                << "n=" << size;
    }

    void expectVerified(const Variant& variant, long size) {
        ASSERT_EQ(checkLegality(variant).legality, Legality::Legal);
        const Measurement result = measurer_.measureVariant(variant, {{size}, 3});
        EXPECT_EQ(result.checkStatus, Measurement::CheckStatus::Verified) << result.failureReason;
    }

private:
    WorkerPool pool_;
    Measurer measurer_;
};

TEST_F(VectorCode, RegisterTileKeepsAccumulatorsInRegisters) {
    const Variant variant = loadExampleVariant("matmul", registerTileScript);
    EXPECT_THAT(lowerToC(variant).source,
                AllOf(HasSubstr("f32x16 C_r[3][2]"), HasSubstr("float B_pack[32][32]"),
                      HasSubstr("C_r[2][1] = fma_f32x16("), Not(HasSubstr("omp simd"))));
    expectSameOutputs(variant, {1, 31, 67, 96});
}

TEST_F(VectorCode, EachAccessPatternUsesItsLoadOrStoreHelper) {
    const Variant variant =
        makeTestVariant(make1dKernel({"r a[n - i]", "r b[3 * i]", "r c[0]", "w d[i]"},
                                     "d[i] = a[n - i] * c[0] + b[3 * i] / i"),
                        "vectorize i 4");
    EXPECT_THAT(lowerToC(variant).source,
                AllOf(HasSubstr("reverse_f64x4(load_f64x4(&a[n - 4 * i_v - 3]))"),
                      HasSubstr("load_every3_f64x4(&b[12 * i_v"), HasSubstr("+ 3 * lane];"),
                      HasSubstr("store_f64x4(&d[4 * i_v]"), HasSubstr("store_if_f64x4(")));
}

TEST_F(VectorCode, BranchesAndTrapsAreMasked) {
    expectSameOutputs(
        makeTestVariant(
            make1dKernel(
                {"r a[i]", "r b[i]", "w c[i]"},
                "if (a[i] > 1 && i % 3 != 0) c[i] = b[i] < 1 ? 100 / (i % 3) : sqrt(b[i])"),
            "vectorize i 8"),
        {0, 5, 21});
}

TEST_F(VectorCode, PackingTransposesPadsAndWritesBack) {
    const Variant variant =
        makeTestVariant(make2dKernel({"r A[i, j]", "r A[i, j - 1]", "w A[i, j]"},
                                     "A[i][j] = 0.5 * A[i][j - 1] + A[i][j]"),
                        "tile i=8 j=16; pack A j_t transpose pad 8; vectorize i 8");
    EXPECT_THAT(lowerToC(variant).source,
                AllOf(HasSubstr("double A_pack[17][16]"), HasSubstr("store_f64x8(&A_pack[")));
    expectSameOutputs(variant, {1, 19, 32});
}

TEST(Pack, IsRejectedWhereNotApplicable) {
    const KernelSpec kernel =
        make2dKernel({"r A[i, j]", "r A[i, j - 1]", "w A[i, j]"}, "A[i][j] += A[i][j - 1]");
    const auto getStepError = [&](const std::string& script) {
        return captureErrorMessage([&] { makeTestVariant(kernel, script); });
    };
    EXPECT_THAT(getStepError("pack A i"), HasSubstr("tile the loops inside it first"));
    EXPECT_THAT(getStepError("stripmine j 8; pack A[i][j-1] j_t"),
                HasSubstr("pack the whole array"));
    EXPECT_THAT(getStepError("stripmine j 8; pack A j_t; pack A j"),
                HasSubstr("packed there already"));
    EXPECT_THAT(getStepError("stripmine j 8; pack A j_t; reorder j_t i"),
                HasSubstr("too much to pack"));
    EXPECT_THAT(getStepError("pack A[j][i] j"), HasSubstr("does not use"));
    EXPECT_THAT(getStepError("pack A j pad"), HasSubstr("usage:"));
}

TEST_F(VectorCode, ReductionsRunInVectorsAndOnThreads) {
    const KernelSpec dotProductKernel =
        make1dKernel({"r s[]", "r a[i]", "w s[]"}, "s += a[i] * a[i]");
    EXPECT_THAT(
        lowerToC(makeTestVariant(dotProductKernel, "allow reassociate; vectorize i 8")).source,
        HasSubstr("s_r = fma_f64x8("));
    for (const char* steps : {"vectorize i 8", "parallel i", "parallel i; vectorize i 8"})
        expectVerified(
            makeTestVariant(dotProductKernel, std::string("allow reassociate; ") + steps), 1003);
    const KernelSpec columnMaximumKernel =
        make2dKernel({"r y[j]", "r A[i, j]", "w y[j]"}, "y[j] = max(y[j], A[i][j])");
    expectVerified(
        makeTestVariant(columnMaximumKernel, "allow reassociate; parallel i; vectorize j"), 101);
    expectVerified(makeTestVariant(columnMaximumKernel, "allow reassociate; vectorize i 4"), 101);
}

TEST_F(VectorCode, MathComesFromTheVectorLibraryOnlyIfAllowed) {
    const KernelSpec kernel =
        make1dKernel({"r a[i]", "w b[i]"}, "b[i] = exp(a[i]) + powf(a[i], 1.5f)");
    EXPECT_THAT(lowerToC(makeTestVariant(kernel, "vectorize i")).source, Not(HasSubstr("_ZGV")));
    expectSameOutputs(makeTestVariant(kernel, "vectorize i"), {19});
    EXPECT_THAT(lowerToC(makeTestVariant(kernel, "allow vector-math; vectorize i")).source,
                HasSubstr("_ZGVeN8v_exp"));
    expectVerified(makeTestVariant(kernel, "allow vector-math; vectorize i"), 1003);
}

TEST(VectorTargets, OneSourceCompilesForAllTargets) {
    const Sandbox sandbox;
    sandbox.writeTextFile("k.c", lowerToC(loadExampleVariant("matmul", registerTileScript)).source);
    const auto compileToAssembly = [&](const std::string& compiler) {
        return sandbox.runShell(compiler + " -O2 -Wall -Wextra -Werror -S -o - k.c");
    };
    EXPECT_THAT(compileToAssembly("clang-22 --target=aarch64-linux-gnu"),
                testing::ContainsRegex("fmla.v[0-9]+\\.4s"));
    EXPECT_THAT(compileToAssembly("clang-22 --target=x86_64-linux-gnu -march=haswell"),
                AllOf(testing::ContainsRegex("vfmadd...ps.%ymm"), Not(HasSubstr("zmm"))));
    EXPECT_THAT(compileToAssembly("clang-22 --target=x86_64-linux-gnu -march=skylake-avx512"),
                testing::ContainsRegex("vfmadd...ps.%zmm"));
    EXPECT_THAT(compileToAssembly("gcc -fopenmp"), HasSubstr("kernel"));
}

std::string generateRandomPackStep(const Variant& variant, Random& random) {
    std::string step = "pack " + random.pickElement(variant.kernel->arrays).label + ' ';
    step += formatLoopReference(variant, random.pickElement(getLoops(variant.schedule)));
    return random.isOneIn(2) ? step + " transpose pad 1" : step;
}

TEST_F(VectorCode, RandomLanesAndPacksRunBitIdentical) {
    const std::vector<std::string> verbs{"vectorize",  "vectorize", "jam",      "jam",    "unroll",
                                         "tile",       "pack",      "pack",     "skew",   "reverse",
                                         "distribute", "privatize", "parallel", "reorder"};
    int packedCount = 0;
    int registerPromotedCount = 0;
    for (unsigned seed = 0; seed < 120 && !HasFailure(); ++seed) {
        Random random(seed);
        KernelSpec kernel = generateRandomKernel(random);
        kernel.context = "0 <= n <= 100";
        Variant variant = makeTestVariant(kernel);
        std::string script;
        for (int attempt = 0, appliedCount = 0; attempt < 30 && appliedCount < 5; ++attempt) {
            const std::string verb = random.pickElement(verbs);
            const std::string step = verb == "pack" ? generateRandomPackStep(variant, random)
                                                    : generateRandomStep(variant, verb, random);
            captureErrorMessage([&] {
                if (Variant nextVariant = applyStep(variant, step);
                    checkLegality(nextVariant, 0).legality == Legality::Legal) {
                    variant = std::move(nextVariant);
                    script += step + "; ";
                    ++appliedCount;
                }
            });
        }
        SCOPED_TRACE(fmt::format("seed {}: {}\n{}", seed, script, makeJscopText(kernel)));
        std::string source;
        ASSERT_NO_THROW(source = lowerToC(variant).source);
        packedCount += static_cast<int>(source.contains("_pack"));
        registerPromotedCount +=
            static_cast<int>(source.contains("_r[") || source.contains("_r ="));
        ASSERT_NO_THROW(expectSameOutputs(variant, {9 + seed % 5}));
    }
    EXPECT_GE(packedCount, 30);
    EXPECT_GE(registerPromotedCount, 5);
}

} // namespace
} // namespace lw::test
