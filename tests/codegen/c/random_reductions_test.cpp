#include "codegen/measurement/run_request.h"
#include "codegen/measurement/worker_pool.h"
#include "model/analysis/legality.h"
#include "model/analysis/synthetic_bodies.h"
#include "model/analysis/violations.h"
#include "model/steps/step.h"
#include "tests/support/random_kernels.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

namespace lw::test {
namespace {

/// Runs `variant` with hash functions as bodies, which makes reductions exact in any order.
std::vector<std::string> computeOrderHashDigests(WorkerPool& pool, const Variant& variant,
                                                 const Kernel& scheduledKernel) {
    RunRequest request = buildVariantRequest(
        {std::make_shared<const Kernel>(withOrderHashes(*variant.kernel, scheduledKernel)),
         variant.schedule},
        {maxRandomSize});
    request.threadCount = 3;
    request.isTimed = false;
    std::vector<std::string> digests = pool.runRequest(request, {.timeoutSeconds = 60}).digests;
    digests.resize(getSourceKernel(variant.kernel)->arrays.size());
    return digests;
}

TEST(RandomReductions, AccumulateEachTermOnceUnderEveryLegalSchedule) {
    WorkerPool pool;
    for (unsigned seed = 0, checkedCount = 0; checkedCount < 80 && !HasFailure(); ++seed) {
        Random random(seed);
        const KernelSpec kernel = generateRandomKernel(random, true);
        std::string script = "allow reassociate";
        Variant variant = makeTestVariant(kernel, script);
        for (const std::string& verb :
             {random.pickElement(getRandomStepVerbs()), std::string("vectorize"),
              std::string("parallel"), random.pickElement(getRandomStepVerbs())}) {
            const std::string step = generateRandomStep(variant, verb, random);
            Variant nextVariant;
            if (!random.isOneIn(4) &&
                captureErrorMessage([&] { nextVariant = applyStep(variant, step); }).empty() &&
                checkLegality(nextVariant, 0).legality == Legality::Legal) {
                variant = nextVariant;
                script += "; " + step;
            }
        }
        if (findReorderedReductions(variant).empty())
            continue;
        SCOPED_TRACE(fmt::format("seed {}: {}\n{}", seed, script, makeJscopText(kernel)));
        EXPECT_EQ(computeOrderHashDigests(pool, variant, *variant.kernel),
                  computeOrderHashDigests(
                      pool, makeBaselineVariant(getSourceKernel(variant.kernel)), *variant.kernel));
        ++checkedCount;
    }
}

} // namespace
} // namespace lw::test
