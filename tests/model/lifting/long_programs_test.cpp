// Programs with many consecutive nests, of which the analyses inspect only a subset.
#include "model/analysis/value_dependences.h"
#include "model/kernel/parameters.h"
#include "model/steps/step.h"
#include "tests/support/brute_force.h"
#include "tests/support/random_kernels.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>

namespace lw::test {
namespace {

/// The first nests are repeated at the end, so that cached results must be valid for other
/// statements.
KernelSpec generateLongProgram(Random& random) {
    std::vector<KernelSpec> subprograms(3);
    std::ranges::generate(subprograms, [&] { return generateRandomKernel(random); });
    subprograms.push_back(subprograms.front());
    KernelSpec program = subprograms.front();
    program.statements.clear();
    for (int offset = 0; const KernelSpec& subprogram : subprograms) {
        for (StatementSpec statement : subprogram.statements) {
            statement.schedule = fmt::format("{} + {}", offset, statement.schedule);
            program.statements.push_back(statement);
        }
        offset += 100;
    }
    return program;
}

TEST(LongPrograms, NearestDependencesAgreeWithBruteForce) {
    const ParameterValues parameters{4};
    for (unsigned seed = 0; seed < 20 && !HasFailure(); ++seed) {
        Random random(seed);
        const Variant variant = makeTestVariant(generateLongProgram(random));
        std::set<BruteForceOracle::DependenceEdge> edges;
        const auto dependences = getValueDependences(variant.kernel);
        for (const DependentPairs& dependence : *dependences)
            forEachPoint(fixParameters(dependence.pairs.wrap(), *variant.kernel, parameters),
                         [&](const std::vector<long>& point) {
                             const auto targetBegin =
                                 point.begin() + dependence.pairs.domain_tuple_dim();
                             edges.emplace(
                                 StatementInstance{dependence.source, {point.begin(), targetBegin}},
                                 StatementInstance{dependence.target, {targetBegin, point.end()}},
                                 dependence.array, dependence.kind);
                         });
        EXPECT_TRUE(edges ==
                    BruteForceOracle(*variant.kernel, parameters).computeDirectDependences())
            << seed;
    }
}

TEST(LongPrograms, VerdictsAgreeWithBruteForce) {
    const std::vector<std::string> verbs{"move",    "move",  "fuse",  "distribute",
                                         "reverse", "split", "shift", "reorder"};
    std::map<Legality, int> counts;
    for (unsigned seed = 0; seed < 12 && !HasFailure(); ++seed) {
        Random random(seed);
        Variant currentVariant = makeTestVariant(generateLongProgram(random));
        const auto kernel = currentVariant.kernel;
        std::vector<std::pair<BruteForceOracle, std::map<StatementInstance, Timestamp>>> references;
        for (long size = 1; size <= maxRandomSize; ++size) {
            const BruteForceOracle oracle(*kernel, {size});
            references.emplace_back(oracle, oracle.computeTimestamps(kernel->originalSchedule));
        }
        for (int attempt = 0; attempt < 14; ++attempt) {
            const std::string step =
                generateRandomStep(currentVariant, random.pickElement(verbs), random);
            Variant nextVariant;
            if (!captureErrorMessage([&] {
                     nextVariant = applyStep(currentVariant, step);
                 }).empty())
                continue;
            const bool isLegal = std::ranges::all_of(references, [&](const auto& reference) {
                return reference.first.preservesDependences(
                    reference.second, reference.first.computeTimestamps(nextVariant.schedule));
            });
            const Legality legality = checkLegality(nextVariant, 0).legality;
            EXPECT_EQ(legality, isLegal ? Legality::Legal : Legality::Illegal)
                << seed << ": " << step;
            ++counts[legality];
            if (isLegal)
                currentVariant = nextVariant;
        }
    }
    EXPECT_GE(counts[Legality::Legal], 20);
    EXPECT_GE(counts[Legality::Illegal], 20);
}

} // namespace
} // namespace lw::test
