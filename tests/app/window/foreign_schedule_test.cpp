#include "app/session/polly_branch.h"
#include "tests/app/window/window_test.h"

#include <QSlider>
#include <QStyle>

namespace lw::test {
namespace {

class ForeignScheduleWindow : public WindowTest {
protected:
    ForeignScheduleWindow() { findAction("Timing").setChecked(false); }

    std::filesystem::path writeMatmulSchedule(const std::string& fileName,
                                              const std::string& productTimes) {
        KernelSpec kernel = makeBodilessMatmul(256);
        kernel.statements[0].schedule = "0, i0, i1";
        kernel.statements[1].schedule = productTimes;
        return sandbox.writeTextFile(fileName, makeJscopText(kernel));
    }

    static auto areOrdinarySingleSteps() {
        return testing::Each(testing::Not(testing::AnyOf(HasSubstr("schedule"), HasSubstr(";"))));
    }
};

TEST_F(ForeignScheduleWindow, ASliderChangesTheTileSizeOfALoneTransformedFile) {
    openFile(writeMatmulSchedule(
        "tiled.jscop", "1, 64*floor(i0/64), 64*floor(i1/64), 64*floor(i2/64), i0, i2, i1"));
    EXPECT_THAT(getCurrentEdits(), areOrdinarySingleSteps());
    EXPECT_THAT(getBannerText("notice"), HasSubstr("is inferred"));
    const std::string nestText = getCurrentNestText();
    clickTab(getWindow(), "History");
    auto& slider = waitForVisibleChild<QSlider>(getWindow(), "tile size 0");
    const int handleLength = slider.style()->pixelMetric(QStyle::PM_SliderLength);
    const int handleOffset = QStyle::sliderPositionFromValue(
        slider.minimum(), slider.maximum(), slider.value(), slider.width() - handleLength);
    const double centerY = slider.height() / 2.0;
    dragAndDrop(slider, {handleOffset + handleLength / 2.0, centerY}, {1, centerY});
    EXPECT_THAT(getCurrentEdits(), testing::Contains(testing::ContainsRegex("=2 .*=64 .*=64")));
    EXPECT_EQ(getCurrentNestText(), nestText);
    EXPECT_TRUE(getPanes().verdictBanner->isHidden());
}

TEST_F(ForeignScheduleWindow, SeveralFilesAreComparedAndAnIllegalOneIsTraced) {
    openFile(sandbox.writeTextFile("original.jscop", makeJscopText(makeBodilessMatmul(256))));
    getDocument().addComparisonFiles(
        {writeMatmulSchedule("swapped.jscop", "1, i0, i2, i1"),
         writeMatmulSchedule("reversed.jscop", "1, floor(i0/8), floor(i1/8), i0, -i2, i1")});
    EXPECT_THAT(getCurrentEdits(), areOrdinarySingleSteps());
    for (const char* name : {"swapped.jscop", "reversed.jscop"})
        EXPECT_EQ(
            std::ranges::count(getDocument().getHistory().getNodes(), name, &History::Node::name),
            1);
    applySteps("unroll S0.i1 2");
    clickWidget(waitForButton(getWindow(), "Go to That Step"));
    EXPECT_THAT(getCurrentEdits().back(), testing::StartsWith("reverse"));
}

TEST_F(ForeignScheduleWindow, ATypedScheduleBecomesOneEditForEachStep) {
    openExample("matmul");
    applySteps("schedule { S0[i, j] -> [0, j, i]; S1[i, j, k] -> [1, k, i, j] }");
    EXPECT_THAT(getCurrentEdits(), areOrdinarySingleSteps());
    EXPECT_EQ(getCurrentNestText(), "j{i{S0}} k{i{j{S1}}}");
}

TEST_F(ForeignScheduleWindow, PollyAddsANamedAndMeasuredVariant) {
    openExample("gauss-seidel");
    applySteps("reverse i");
    findAction("What Would Polly Do?").trigger();
    EXPECT_THAT(getCurrentEdits(), areOrdinarySingleSteps());
    const History& history = getDocument().getHistory();
    EXPECT_EQ(history.getNodes()[history.getCurrentIndex()].name, pollyVariantName);
    EXPECT_THAT(getBannerText("notice"), HasSubstr("not of Polly's own code generation"));
    findAction("Timing").setChecked(true);
    EXPECT_THAT(waitForMeasurementSummary(), HasSubstr(", checked against the "));
}

} // namespace
} // namespace lw::test
