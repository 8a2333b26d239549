#include "codegen/measurement/run_request.h"
#include "codegen/measurement/worker_pool.h"
#include "model/steps/step.h"
#include "model/support/errors.h"
#include "model/support/text.h"
#include "tests/support/brute_force.h"
#include "tests/support/random_kernels.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

namespace lw::test {
namespace {

class RandomSteps : public testing::Test {
protected:
    static std::string generateScheduleStep(const KernelSpec& kernel, Random& random) {
        std::vector<std::string> scheduleMaps;
        for (const std::string& timestamp : generateRandomTimestamps(kernel, random))
            scheduleMaps.push_back(fmt::format("S{}[{}] -> [{}]", scheduleMaps.size(),
                                               kernel.statements[scheduleMaps.size()].iterators,
                                               timestamp));
        return "schedule { " + joinStrings(scheduleMaps, "; ") + " }";
    }

    /// Many random steps are not applicable, so each verb gets several attempts.
    void applyRandomStep(const KernelSpec& kernel, Random& random, Variant& variant,
                         std::string& script) {
        const std::string verb = random.pickElement(getRandomStepVerbs());
        for (int attempt = 0; attempt < 12; ++attempt) {
            const std::string step = verb == "schedule" ? generateScheduleStep(kernel, random)
                                                        : generateRandomStep(variant, verb, random);
            try {
                variant = applyStep(variant, step);
            } catch (const InputError&) {
                continue;
            }
            script += step + "; ";
            ++appliedStepCounts[verb];
            return;
        }
    }

    std::vector<std::string> computeOutputDigests(const Variant& variant, long size,
                                                  bool isReference) {
        RunRequest request = buildVariantRequest(variant, {size});
        request.threadCount = isReference ? 1 : 3;
        request.isTimed = false;
        const WorkerPool::RunMonitor supervision{.timeoutSeconds = 60};
        RunReport report = isReference ? pool_.runReference(request, supervision)
                                       : pool_.runRequest(request, supervision);
        EXPECT_NE(report.outputClass, OutputClass::NotFinite);
        report.digests.resize(getSourceKernel(variant.kernel)->arrays.size());
        return report.digests;
    }

    void verifyVerdict(const Variant& baseline, const Variant& variant, long size) {
        const Verdict verdict = checkLegality(variant, 1);
        ASSERT_NE(verdict.legality, Legality::Unknown);
        ++legalityCounts[verdict.legality];
        if (verdict.legality == Legality::Legal) {
            EXPECT_EQ(computeOutputDigests(variant, size, false),
                      computeOutputDigests(baseline, size, true));
            return;
        }
        const ViolatedDependence& violation = verdict.violations.at(0);
        EXPECT_TRUE(BruteForceOracle(*variant.kernel, violation.parameters)
                        .confirmsViolation(violation, variant.schedule))
            << describeViolation(*variant.kernel, violation);
    }

    std::map<std::string, int> appliedStepCounts;
    std::map<Legality, int> legalityCounts;

private:
    WorkerPool pool_;
};

TEST_F(RandomSteps, AreIllegalWithATrueWitnessOrRunBitIdentical) {
    constexpr int sequenceCount = 1000;
    constexpr int sequencesPerKernel = 5;
    for (unsigned seed = 0, checkedCount = 0; checkedCount < sequenceCount && !HasFailure();
         ++seed) {
        Random random(seed);
        const KernelSpec kernel = generateRandomKernel(random);
        const Variant baseline = makeTestVariant(kernel);
        for (int sequence = 0; sequence < sequencesPerKernel && checkedCount < sequenceCount;
             ++sequence) {
            Variant variant = baseline;
            std::string script;
            for (int remainingSteps = random.generateInRange(1, 5); remainingSteps > 0;
                 --remainingSteps)
                applyRandomStep(kernel, random, variant, script);
            if (script.empty())
                continue;
            SCOPED_TRACE(fmt::format("seed {}: {}\n{}", seed, script, makeJscopText(kernel)));
            ASSERT_NO_THROW(verifyVerdict(baseline, variant, maxRandomSize - seed % 3));
            ++checkedCount;
        }
    }
    fmt::print("{} legal, {} illegal\n", legalityCounts[Legality::Legal],
               legalityCounts[Legality::Illegal]);
    EXPECT_GE(legalityCounts[Legality::Legal], sequenceCount * 3 / 10);
    EXPECT_GE(legalityCounts[Legality::Illegal], sequenceCount * 3 / 10);
    for (const std::string& verb : getRandomStepVerbs()) {
        fmt::print("{} {}\n", verb, appliedStepCounts[verb]);
        EXPECT_GE(appliedStepCounts[verb], 20) << verb;
    }
}

} // namespace
} // namespace lw::test
