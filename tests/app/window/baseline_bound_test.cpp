// The headline's lower bound on the speedup, which is shown while a slow baseline is being timed.
#include "codegen/protocol/statistics.h"
#include "tests/app/window/window_test.h"

#include <cmath>
#include <set>

namespace lw::test {
namespace {

class BaselineBound : public WindowTest {
protected:
    /// Has no timings if the current variant has no result yet.
    Measurement getCurrentMeasurement() {
        const auto* result = getWindow().getScheduler().findResult(getDocument().getVariant());
        return result == nullptr ? Measurement() : result->measurement;
    }

    double waitForBaselineSeconds() {
        waitForMeasurementSummary();
        return getCurrentMeasurement().baselineTiming.value_or(Timing()).medianSeconds;
    }

    /// Records the headline's bound times the current variant's time. Unlike a speedup, that
    /// product is comparable between variants. Returns whether a bound is shown.
    bool recordBound() {
        const QString headline = getPanes().resultsView->getResults().headline;
        const Measurement measurement = getCurrentMeasurement();
        if (!headline.startsWith("at least ") || !measurement.currentTiming ||
            headline.toStdString() != formatMeasurementSummary(measurement))
            return false;
        boundSeconds.insert(headline.section(' ', 2, 2).section("×", 0, 0).toDouble() *
                            measurement.currentTiming->medianSeconds);
        return true;
    }

    bool isBaselineTimed() { return getCurrentMeasurement().baselineTiming.has_value(); }

    /// Applies an edit and undoes it, each once a bound is shown.
    void editWhileTheBaselineRuns() {
        const auto waitForBound = [&] {
            waitUntilIdle();
            waitUntil("a bound or a result", [&] { return recordBound() || isBaselineTimed(); });
        };
        waitForBound();
        getDocument().applyScript("unroll i 2");
        waitForBound();
        getDocument().undoEdit();
        waitUntilIdle();
        waitUntil("the baseline's time", [&] { return !recordBound() && isBaselineTimed(); });
    }

    std::set<double> boundSeconds;
};

TEST_F(BaselineBound, NeverExceedsTheFinalSpeedupAfterEditsSuspendTheBaseline) {
    long sweepCount = 200;
    getWindow().openFiles({sandbox.writeTextFile("k.c", R"(void f(int T, float a[256][32]) {
    for (int t = 0; t < T; t++)
        for (int j = 0; j < 32; j++)
            for (int i = 1; i < 256; i++)
                a[i][j] = a[i - 1][j] / 3 + a[i][j] / 2 + 1;
})")},
                          {.parameterOverrides = {{"T", sweepCount}}});
    waitUntilIdle();
    applySteps("reorder i j");
    double baselineSeconds = waitForBaselineSeconds();
    // Only a run that exceeds timingBudgetSeconds has a bound, so T is scaled to this machine.
    for (int attempt = 0; attempt < 5 && boundSeconds.empty(); ++attempt) {
        ASSERT_GT(baselineSeconds, 0);
        sweepCount = std::lround(static_cast<double>(sweepCount) *
                                 std::max(2.0, 1.7 * timingBudgetSeconds / baselineSeconds));
        getDocument().setParameter("T", sweepCount);
        editWhileTheBaselineRuns();
        baselineSeconds = waitForBaselineSeconds();
    }
    ASSERT_FALSE(boundSeconds.empty());
    constexpr double roundingFactor = 1.05; // The headline may have only two significant digits.
    EXPECT_THAT(boundSeconds, testing::Each(testing::AllOf(
                                  testing::Gt(0), testing::Le(roundingFactor * baselineSeconds))));
}

} // namespace
} // namespace lw::test
