#include "codegen/measurement/measurement.h"

#include <gmock/gmock.h>

namespace lw::test {
namespace {

Measurement makeVerifiedMeasurement(Timing baselineTiming, Timing currentTiming) {
    return {.stage = Measurement::Stage::Done,
            .checkStatus = Measurement::CheckStatus::Verified,
            .currentTiming = currentTiming,
            .baselineTiming = baselineTiming,
            .referenceKind = ReferenceKind::Source};
}

TEST(TimingComparison, SummaryNamesNoiseAndSlowdowns) {
    const auto formatSummary = [](Timing baselineTiming, Timing currentTiming) {
        return formatMeasurementSummary(makeVerifiedMeasurement(baselineTiming, currentTiming));
    };
    EXPECT_EQ(formatSummary({2, 0.03, 9}, {1, 0.04, 9}), "2.00× ±0.10, checked against the source");
    EXPECT_EQ(formatSummary({1.81, 0, 9}, {1, 2.287, 9}),
              "1.81× ±4.14 (within noise), checked against the source");
    EXPECT_EQ(formatSummary({1, 0, 9}, {2, 0.02, 9}),
              "0.50× ±0.01 (slower than the original), checked against the source");
    EXPECT_THAT(formatSummary({1.01, 0, 9}, {1, 0, 9}), testing::HasSubstr("within noise"));
    EXPECT_THAT(formatSummary({1.05, 0, 1}, {1, 0, 1}), testing::HasSubstr("within noise"));
    EXPECT_EQ(formatSummary({1.05, 0, 9}, {1, 0, 9}), "1.05× ±0.00, checked against the source");
    EXPECT_EQ(formatSummary({1, 0, 9}, {1, 0, 9}), "1.00× ±0.00, checked against the source");
}

TEST(TimingComparison, StepChangeNeedsTwoVerifiedTimings) {
    const Measurement previous = makeVerifiedMeasurement({8, 0, 9}, {1, 0.01, 9});
    Measurement current = makeVerifiedMeasurement({8, 0, 9}, {2, 0.01, 9});
    EXPECT_EQ(describeStepChange(previous, current), "2.00× slower than the previous step");
    EXPECT_EQ(describeStepChange(current, previous), "2.00× faster than the previous step");
    EXPECT_EQ(describeStepChange(previous, previous), "within noise of the previous step");
    current.hasFallenBack = true;
    EXPECT_EQ(describeStepChange(previous, current), "");
    EXPECT_EQ(describeStepChange({}, previous), "");
}

TEST(TimingComparison, FastestTimingsIncludeEveryTie) {
    EXPECT_THAT(findFastestTimings({std::nullopt}), testing::IsEmpty());
    EXPECT_THAT(findFastestTimings({Timing{2, 0, 9}, std::nullopt, Timing{1, 0, 9}}),
                testing::ElementsAre(2));
    EXPECT_THAT(findFastestTimings({Timing{1.3, 0.4, 9}, Timing{1.2, 0, 9}, Timing{1, 0, 9}}),
                testing::ElementsAre(2, 0));
}

} // namespace
} // namespace lw::test
