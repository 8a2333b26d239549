#include "codegen/memory/ceiling_benchmarks.h"
#include "codegen/memory/diagnosis.h"
#include "codegen/memory/memory_report.h"
#include "codegen/memory/step_suggestions.h"
#include "model/reports/access_trace.h"
#include "model/steps/step.h"
#include "model/support/errors.h"
#include "tests/support/cache_simulation.h"
#include "tests/support/random_kernels.h"

#include <gmock/gmock.h>

#include <numeric>

namespace lw::test {
namespace {

using testing::AllOf;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::Ge;
using testing::HasSubstr;
using testing::Le;
using testing::StartsWith;
using Kind = Bottleneck::Kind;

CacheHierarchy getDefaultTestCaches() {
    return {64, {{32 << 10, 8}, {512 << 10, 8}, {8 << 20, 16}}};
}

MemoryReport computeReportAtSize(const Variant& variant, long size) {
    return buildMemoryReport(variant, ParameterValues(variant.kernel->parameters.size(), size),
                             getDefaultTestCaches());
}

const Traffic& findArrayTraffic(const MemoryReport& report, const std::string& label) {
    const auto it = std::ranges::find(report.arrays, label, &ArrayTraffic::label);
    if (it == report.arrays.end())
        throw std::runtime_error("no traffic for " + label);
    return it->traffic;
}

auto isApproximately(double value, double relativeTolerance = 0.05) {
    return DoubleNear(value, relativeTolerance * value);
}

std::vector<std::string> formatLastStatementStrides(const Variant& variant) {
    std::vector<std::string> texts;
    for (const AccessStride& stride : computeReportAtSize(variant, 1024).strides)
        if (stride.scheduledIndex + 1 == variant.schedule.scheduledStatements.size())
            texts.push_back(stride.text + ' ' + formatStride(stride));
    std::ranges::sort(texts);
    return texts;
}

/// The number of accesses with a reuse distance of at least 2^`bucket` cache lines.
double countReusesFromBucket(const Traffic& traffic, std::size_t bucket) {
    return std::reduce(traffic.reuseHistogram.begin() +
                           static_cast<long>(std::min(bucket, traffic.reuseHistogram.size())),
                       traffic.reuseHistogram.end());
}

Variant applyRandomSteps(Variant variant, const std::vector<std::string>& verbs, Random& random,
                         std::string& script) {
    for (int appliedCount = 0, attemptCount = 0; appliedCount < 3 && attemptCount < 12;
         ++attemptCount)
        try {
            const std::string step = generateRandomStep(variant, random.pickElement(verbs), random);
            variant = applyStep(variant, step);
            script += step + "; ";
            ++appliedCount;
        } catch (const InputError&) {
            continue;
        }
    return variant;
}

/// Returns `caches` with `ways` ways and an unchanged number of sets.
CacheHierarchy withAssociativity(CacheHierarchy caches, long ways) {
    for (CacheLevel& cache : caches.levels)
        cache = {cache.capacityBytes / cache.associativity * ways, ways};
    return caches;
}

TEST(CacheMisses, AgreeWithASimulationOfEveryAccess) {
    constexpr unsigned seedCount = 100;
    constexpr long size = 17;
    const CacheHierarchy caches{32, {{1024, 8}, {4096, 8}}};
    const std::vector<std::string> verbs{"reorder", "reorder", "tile",  "tile",       "skew",
                                         "reverse", "shift",   "scale", "distribute", "fuse",
                                         "split",   "unroll",  "move",  "stripmine",  "wavefront"};
    std::vector<double> errors;
    for (unsigned seed = 0; seed < seedCount; ++seed) {
        Random random(seed);
        KernelSpec kernelSpec = generateRandomKernel(random);
        kernelSpec.context = "1 <= n <= 100";
        std::string script;
        const Variant variant =
            applyRandomSteps(makeTestVariant(kernelSpec), verbs, random, script);
        SCOPED_TRACE("seed " + std::to_string(seed) + ": " + script + makeJscopText(kernelSpec));
        const MemoryReport report =
            buildMemoryReport(variant, {size}, caches, ReportDetail::Coarse);
        const std::vector<Traffic> simulatedTraffic = simulateCaches(variant, {size}, caches);
        Traffic totalTraffic(caches);
        for (const Traffic& traffic : simulatedTraffic)
            totalTraffic.addTraffic(traffic);
        // Unrolled copies may share a register, which the simulation does not model.
        if (!script.contains("unroll")) {
            EXPECT_NEAR(report.totalTraffic.accessCount, totalTraffic.accessCount,
                        0.05 * totalTraffic.accessCount);
        }
        EXPECT_NEAR(report.totalTraffic.coldMisses, totalTraffic.coldMisses,
                    0.1 * totalTraffic.coldMisses + 1);
        // A single line can decide whether a set overflows, and hence whether all its accesses
        // miss.
        const auto lowerBoundTraffic =
            simulateCaches(variant, {size}, withAssociativity(caches, 9));
        const auto upperBoundTraffic =
            simulateCaches(variant, {size}, withAssociativity(caches, 7));
        for (std::size_t level = 0; level < caches.levels.size(); ++level) {
            const double simulatedMisses = totalTraffic.misses[level];
            errors.push_back(std::abs(report.totalTraffic.misses[level] - simulatedMisses) /
                             std::max(1.0, simulatedMisses));
            const double tolerance = 0.1 * simulatedMisses + 1;
            for (const ArrayTraffic& array : report.arrays)
                EXPECT_THAT(
                    array.traffic.misses[level],
                    AllOf(Ge(lowerBoundTraffic[array.array.value_or(0)].misses[level] - tolerance),
                          Le(upperBoundTraffic[array.array.value_or(0)].misses[level] + tolerance)))
                    << array.label << ' ' << caches.getLevelName(level);
        }
        // The histogram is accurate to within one bucket.
        for (std::size_t bucket = 4; bucket < 10; ++bucket) {
            EXPECT_LE(countReusesFromBucket(report.totalTraffic, bucket),
                      1.15 * countReusesFromBucket(totalTraffic, bucket - 1) + 4);
            EXPECT_GE(countReusesFromBucket(report.totalTraffic, bucket),
                      0.85 * countReusesFromBucket(totalTraffic, bucket + 1) - 4);
        }
    }
    std::ranges::sort(errors);
    EXPECT_LT(errors[errors.size() / 2], 0.01);
    EXPECT_LT(errors[errors.size() * 95 / 100], 0.08);
}

TEST(CacheMisses, OperationCountIsInvariantUnderEveryStep) {
    constexpr unsigned seedCount = 40;
    constexpr long size = 17;
    std::vector<std::string> verbs = getRandomStepVerbs();
    std::erase(verbs, "schedule");
    verbs.insert(verbs.end(), {"vectorize", "pack", "jam", "parallel"});
    for (unsigned seed = 0; seed < seedCount; ++seed) {
        Random random(seed);
        KernelSpec kernelSpec = generateRandomKernel(random, true);
        kernelSpec.context = "1 <= n <= 100";
        const Variant baseline = makeTestVariant(kernelSpec, "allow reassociate");
        std::string script;
        const Variant variant = applyRandomSteps(baseline, verbs, random, script);
        SCOPED_TRACE("seed " + std::to_string(seed) + ": " + script + makeJscopText(kernelSpec));
        const MemoryReport report = computeReportAtSize(variant, size);
        const MemoryReport baselineReport =
            buildMemoryReport(baseline, {size}, getDefaultTestCaches(), ReportDetail::Coarse);
        EXPECT_THAT(report.operationCount, isApproximately(baselineReport.operationCount));
        EXPECT_GE(report.footprintBytes, 0.85 * baselineReport.footprintBytes - 64);
        EXPECT_EQ(report.workingSets.size(), getLoops(variant.schedule).size());
        const AccessTrace trace = buildAccessTrace(variant, {size}, 64, {.extent = 5});
        EXPECT_EQ(trace.currentEntries.size(), trace.originalEntries.size());
        if (const std::string step = diagnoseBottleneck(report, std::nullopt, 2).suggestedStep;
            !step.empty()) {
            EXPECT_EQ(checkLegality(applyScript(variant, step)).legality, Legality::Legal) << step;
            EXPECT_FALSE(weakensAnnotations(variant.schedule, applyScript(variant, step).schedule))
                << step;
        }
    }
}

TEST(CacheMisses, MatchAnalyticMatmulModelAtAnySize) {
    for (const double n : {3000.0, 1'000'000.0}) {
        const double elementsPerLine =
            64.0 / getByteSize(loadExampleVariant("matmul").kernel->arrays[0].type);
        const auto computeTrafficOfB = [&](const std::string& script) {
            return findArrayTraffic(
                computeReportAtSize(loadExampleVariant("matmul", script), static_cast<long>(n)),
                "B");
        };
        const Traffic columnTraffic = computeTrafficOfB("");
        EXPECT_THAT(columnTraffic.accessCount, isApproximately(n * n * n, 1e-6));
        EXPECT_THAT(columnTraffic.coldMisses, isApproximately(n * n / elementsPerLine));
        EXPECT_THAT(columnTraffic.misses[0], isApproximately(n * n * n));
        EXPECT_THAT(computeTrafficOfB("reorder k j").misses[2],
                    isApproximately(n * n * n / elementsPerLine));
    }
}

TEST(CacheMisses, IncludeConflictMisses) {
    const KernelSpec columnKernel{{{"j, i", "0 <= j < n and 0 <= i < 64", "j, i", {"w A[i, j]"}}}};
    const auto computeMissRate = [&](long size) {
        const Traffic totalTraffic =
            computeReportAtSize(makeTestVariant(columnKernel), size).totalTraffic;
        return totalTraffic.misses[0] / totalTraffic.accessCount;
    };
    EXPECT_THAT(computeMissRate(512), isApproximately(1));
    EXPECT_THAT(computeMissRate(520), isApproximately(1.0 / 8));
}

TEST(CacheMisses, CountOnlyLinesThatAStrideAccesses) {
    const auto countCacheLines = [](const KernelSpec& kernel) {
        const MemoryReport report = computeReportAtSize(makeTestVariant(kernel), 8000);
        EXPECT_THAT(report.workingSets[0].bytes / 64,
                    isApproximately(report.totalTraffic.coldMisses));
        return report.totalTraffic.coldMisses;
    };
    EXPECT_THAT(countCacheLines(makeSingleLoopKernel({"w A[i]"})), isApproximately(1000));
    EXPECT_THAT(countCacheLines(makeSingleLoopKernel({"w A[32 i]"})), isApproximately(8000));
    EXPECT_THAT(countCacheLines({{{"i", "0 <= i < n and i mod 16 = 0", "i", {"w A[i]"}}}}),
                isApproximately(500));
    EXPECT_THAT(countCacheLines(makeSingleLoopKernel({"w A[2 i, 15]"})), isApproximately(8000));
}

TEST(CacheMisses, HandleLinearizedSubscripts) {
    const CacheHierarchy caches{64, {{2048, 8}, {16 << 10, 8}}};
    const KernelSpec flatKernel{
        {{"i, j", "0 <= i < n and 0 <= j < 200", "i, j", {"r A[200 i + j]", "w B[400 i - 2 j]"}}}};
    for (const char* script : {"", "reorder j i", "reorder j i; reverse j", "jam i 4",
                               "tile i=8 j=40", "tile i=8 j=40; reorder j i"}) {
        const Variant variant = makeTestVariant(flatKernel, script);
        Traffic totalTraffic(caches);
        for (const Traffic& traffic : simulateCaches(variant, {48}, caches))
            totalTraffic.addTraffic(traffic);
        EXPECT_THAT(buildMemoryReport(variant, {48}, caches).totalTraffic.misses,
                    ElementsAre(isApproximately(totalTraffic.misses[0], 0.1),
                                isApproximately(totalTraffic.misses[1], 0.1)))
            << script;
    }
}

TEST(CacheMisses, AccountForPackedCopies) {
    const std::string tilingScript =
        "reorder k j; tile S1.k=32 S1.j=32; reorder S1.k_t S1.j_t S1.i";
    const MemoryReport unpackedReport =
        computeReportAtSize(loadExampleVariant("matmul", tilingScript), 1024);
    const MemoryReport packedReport =
        computeReportAtSize(loadExampleVariant("matmul", tilingScript + "; pack B S1.j_t"), 1024);
    EXPECT_THAT(findArrayTraffic(packedReport, "B").accessCount, isApproximately(1024 * 1024));
    EXPECT_THAT(findArrayTraffic(packedReport, "B_pack").accessCount,
                isApproximately(findArrayTraffic(unpackedReport, "B").accessCount));
    EXPECT_LT(packedReport.totalTraffic.misses[0], unpackedReport.totalTraffic.misses[0] / 4);
}

TEST(CacheMisses, RejectSizesBeyondAddressSpaceAndCanBeCancelled) {
    const Variant matmul = loadExampleVariant("matmul");
    EXPECT_THAT(captureErrorMessage([&] { computeReportAtSize(matmul, 2'000'000'000); }),
                HasSubstr("address space"));
    std::stop_source stopSource;
    stopSource.request_stop();
    EXPECT_THROW(buildMemoryReport(matmul, {100}, getDefaultTestCaches(), ReportDetail::Full,
                                   stopSource.get_token()),
                 Cancelled);
}

TEST(CacheMisses, AreZeroForEmptyDomain) {
    const MemoryReport report = computeReportAtSize(loadExampleVariant("matmul"), 0);
    EXPECT_EQ(report.totalTraffic.accessCount, 0);
    EXPECT_EQ(diagnoseBottleneck(report, std::nullopt, 2).kind, Kind::None);
    EXPECT_TRUE(buildAccessTrace(report.variant, {0}, 64, {}).currentEntries.empty());
}

TEST(WorkingSets, CountLinesOfOneExecutionOfEachLoop) {
    const KernelSpec transposeKernel{
        {{"i, j", "0 <= i < n and 0 <= j < n", "i, j", {"w B[j, i]", "r A[i, j]"}}}};
    std::vector<double> bytes;
    for (const WorkingSet& workingSet :
         computeReportAtSize(makeTestVariant(transposeKernel, "tile i=32 j=32"), 1024).workingSets)
        bytes.push_back(workingSet.bytes);
    EXPECT_THAT(bytes, ElementsAre(2 * 1024 * 1024 * 8, 2 * 32 * 1024 * 8, 2 * 32 * 32 * 8,
                                   32 * 8 + 32 * 64));
    const KernelSpec triangularKernel{{{"i, j", "0 <= j <= i < n", "i, j", {"w A[i, j]"}}}};
    EXPECT_THAT(computeReportAtSize(makeTestVariant(triangularKernel), 1024).workingSets[0].bytes,
                isApproximately(1024 * 1024 * 4));
}

TEST(Strides, ReflectTheGeneratedCode) {
    EXPECT_THAT(formatLastStatementStrides(loadExampleVariant("matmul", "reorder k j")),
                ElementsAre("A[i][k] loop-invariant", "B[k][j] contiguous", "C[i][j] contiguous"));
    EXPECT_THAT(
        formatLastStatementStrides(loadExampleVariant("matmul", "distribute S1.j; vectorize S1.j")),
        ElementsAre("A[i][k] loop-invariant", "B[k][j] contiguous", "C[i][j] in registers"));
    EXPECT_THAT(formatLastStatementStrides(makeTestVariant(
                    makeSingleLoopKernel({"w A[-i]", "r B[3 i]", "r C[floor(i/2)]"}))),
                ElementsAre("A[-i] contiguous, backwards", "B[3 * i] 24 B apart",
                            testing::EndsWith("irregular stride")));
}

TEST(Bottlenecks, SuggestALegalStep) {
    const MemoryReport report = computeReportAtSize(loadExampleVariant("matmul"), 2048);
    const Bottleneck bottleneck = diagnoseBottleneck(report, std::nullopt, 2);
    EXPECT_EQ(bottleneck.kind, Kind::MemoryTraffic);
    EXPECT_THAT(bottleneck.description,
                testing::AllOf(StartsWith("Probably"), HasSubstr("B[k][j]")));
    EXPECT_EQ(bottleneck.suggestedStep, "reorder S1.k S1.j");

    const Bottleneck normsBottleneck =
        diagnoseBottleneck(computeReportAtSize(loadExampleVariant("column-norms"), 2048), {}, 1);
    EXPECT_THAT(normsBottleneck.suggestedStep, HasSubstr("reorder"));
    EXPECT_EQ(
        checkLegality(loadExampleVariant("column-norms", normsBottleneck.suggestedStep)).legality,
        Legality::Legal);
}

TEST(Bottlenecks, DependOnMeasuredTime) {
    const MemoryReport report =
        computeReportAtSize(loadExampleVariant("matmul", "reorder k j"), 1000);
    const auto classifyBottleneck = [&](double seconds, double bandwidth) {
        const Ceilings ceilings{1, report.dominantType, 1e11, {bandwidth, bandwidth, bandwidth}};
        return diagnoseBottleneck(report, MeasuredTime{seconds, ceilings}, 2);
    };
    const Bottleneck computeBoundResult = classifyBottleneck(0.025, 1e13);
    EXPECT_EQ(computeBoundResult.description,
              "Limited by arithmetic: the kernel runs at 80% of the peak.");
    EXPECT_EQ(computeBoundResult.suggestedStep, "parallel S1.i");
    EXPECT_EQ(classifyBottleneck(0.5, 1e10).kind, Kind::MemoryTraffic);
    EXPECT_EQ(classifyBottleneck(0.5, 1e13).kind, Kind::InstructionThroughput);
}

TEST(Bottlenecks, ReportDependenceChainAndIllegalSchedule) {
    const KernelSpec sumKernel{
        {{"i", "0 <= i < n", "i", {"r s[]", "r A[i]", "w s[]"}, "s += A[i]"}}};
    const Bottleneck chainBottleneck =
        diagnoseBottleneck(computeReportAtSize(makeTestVariant(sumKernel), 1000), std::nullopt, 1);
    EXPECT_EQ(chainBottleneck.kind, Kind::DependenceChain);
    EXPECT_THAT(chainBottleneck.suggestedStep, StartsWith("allow reassociate; vectorize"));
    EXPECT_THAT(chainBottleneck.expectedEffect, HasSubstr("last bits"));
    const Bottleneck illegalBottleneck = diagnoseBottleneck(
        computeReportAtSize(makeTestVariant(sumKernel, "reverse i"), 1000), {}, 1);
    EXPECT_THAT(illegalBottleneck.description, HasSubstr("not proved legal"));
    EXPECT_EQ(illegalBottleneck.suggestedStep, "");
}

TEST(Bottlenecks, IgnoreShortLoopsAndSuggestNoStepWithoutDominantNest) {
    const KernelSpec filterKernel{{{"i, j, k",
                                    "0 <= i < n and 0 <= j < n and 0 <= k < 3",
                                    "i, j, k",
                                    {"r y[i]", "r x[i + j + k]", "w y[i]"},
                                    "y[i] += x[i + j + k]"}}};
    const Bottleneck chainBottleneck = diagnoseBottleneck(
        computeReportAtSize(makeTestVariant(filterKernel), 1000), std::nullopt, 1);
    EXPECT_THAT(chainBottleneck.description, HasSubstr("each iteration of j waits"));
    EXPECT_EQ(chainBottleneck.suggestedStep, "jam S0.i 4");

    const MemoryReport sweepsReport =
        buildMemoryReport(makeTestVariant(makeStencilSweeps(40)), {1000}, getDefaultTestCaches());
    const Bottleneck sweepsBottleneck = diagnoseBottleneck(sweepsReport, std::nullopt, 2);
    EXPECT_THAT(sweepsBottleneck.description, HasSubstr("spread over many arrays"));
    EXPECT_EQ(sweepsBottleneck.suggestedStep, "");
    EXPECT_LE(
        buildAccessTrace(sweepsReport.variant, {1000}, 64, {.focusStatement = 20}).grids.size(),
        10);
}

TEST(RooflineCeilings, AreMeasuredForEachLevelAndType) {
    Measurer measurer;
    const CacheHierarchy smallCaches{64, {{32 << 10}, {512 << 10}}};
    for (const ScalarType type : {ScalarType::Double, ScalarType::Int8}) {
        const Ceilings ceilings = measureCeilings(measurer, smallCaches, type, 2);
        // A loop that the compiler had eliminated would appear far faster than any processor.
        const auto isPlausibleRate = testing::AllOf(testing::Gt(1e7), testing::Lt(3e12));
        EXPECT_THAT(ceilings.operationsPerSecond, isPlausibleRate);
        EXPECT_THAT(ceilings.bytesPerSecond, ElementsAre(isPlausibleRate, isPlausibleRate));
    }
}

TEST(AccessTraces, ContainSameInstancesInBothOrders) {
    const Variant variant = loadExampleVariant("matmul", "reorder k j; tile S1.k=4 S1.j=4");
    const AccessTrace trace = buildAccessTrace(
        variant, {1000}, 64, {.extent = 8, .requiredInstance = {{1, {0, 500, 9}}}});
    const auto collectInstances = [](const std::vector<TraceEntry>& steps) {
        std::vector<StatementInstance> instances;
        std::ranges::transform(steps, std::back_inserter(instances), &TraceEntry::instance);
        return instances;
    };
    EXPECT_EQ(trace.caption, "A sample: i = 0…7, j = 496…503, k = 8…15");
    EXPECT_THAT(collectInstances(trace.currentEntries),
                testing::UnorderedElementsAreArray(collectInstances(trace.originalEntries)));
    EXPECT_EQ(trace.originalEntries[2].instance, (StatementInstance{1, {0, 496, 9}}));
    EXPECT_EQ(trace.currentEntries[9].instance, (StatementInstance{1, {0, 497, 8}}));
    EXPECT_EQ(findEntriesInExecution(trace, {1, 2, 3}, 9).size(), 4 * 4);
}

} // namespace
} // namespace lw::test
