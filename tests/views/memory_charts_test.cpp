#include "codegen/memory/memory_report.h"
#include "tests/support/kernels.h"
#include "views/memory/array_grids.h"

#include <QPaintEngine>
#include <gmock/gmock.h>

namespace lw::test {
namespace {

/// A paint device that records the text that is drawn on it.
class TextRecorder : public QImage, private QPaintEngine {
public:
    struct TextRun {
        QString text;
        QRectF box;
    };

    TextRecorder() : QImage(1, 1, Format_RGB32), QPaintEngine(AllFeatures) {}

    QPaintEngine* paintEngine() const override { return engine_; }
    const std::vector<TextRun>& getTextRuns() const { return textRuns_; }

private:
    bool begin(QPaintDevice* /*device*/) override { return true; }
    bool end() override { return true; }
    void updateState(const QPaintEngineState& /*newState*/) override {}
    void drawPixmap(const QRectF&, const QPixmap&, const QRectF&) override {}
    void drawPath(const QPainterPath& /*path*/) override {}
    void drawPolygon(const QPointF*, int, PolygonDrawMode) override {}
    void drawPolygon(const QPoint*, int, PolygonDrawMode) override {}
    Type type() const override { return User; }
    void drawTextItem(const QPointF& baselineStart, const QTextItem& item) override {
        textRuns_.emplace_back(item.text(),
                               QRectF(baselineStart.x(), baselineStart.y() - item.ascent(),
                                      item.width(), item.ascent() + item.descent()));
    }

    QPaintEngine* engine_ = this;
    std::vector<TextRun> textRuns_;
};

Roofline makeTestRoofline(const MemoryReport& original, const MemoryReport& current) {
    Roofline roofline{current.caches,
                      {{1, ScalarType::Float, 9e10, {1e11, 3e10, 1.2e10}},
                       {2, ScalarType::Float, 1.8e11, {2e11, 6e10, 2e10}}},
                      {makeRooflinePoint(original, "original", 20, 1),
                       makeRooflinePoint(current, "current", 0.6, 2)}};
    roofline.points.back().isCurrent = true;
    return roofline;
}

std::map<std::string, Chart> createMatmulCharts() {
    const CacheHierarchy caches{64, {{32 << 10, 8}, {512 << 10, 8}, {8 << 20, 16}}};
    const auto buildReport = [&](const std::string& script) {
        return std::make_shared<const MemoryReport>(
            buildMemoryReport(loadExampleVariant("matmul", script), {2000}, caches));
    };
    MemoryScene scene{.report = buildReport("reorder k j"), .originalReport = buildReport("")};
    scene.trace = std::make_shared<const AccessTrace>(
        buildAccessTrace(scene.report->variant, {2000}, caches.lineBytes, {}));
    return {
        {"arrays", createArrayGridsChart(scene.trace, computeFootprintHighlight(scene))},
        {"loops", createLoopsChart(scene.report, {})},
        {"misses", createReuseChart(scene.report, scene.originalReport, {})},
        {"roofline", createRooflineChart(makeTestRoofline(*scene.originalReport, *scene.report))}};
}

/// Returns the height of the chart.
double paintChartOn(QPaintDevice& device, const Chart& chart, QSize size) {
    QPainter painter(&device);
    const Theme theme = Theme::createPrintTheme();
    PaintContext context{painter, theme, size, QRectF({}, size)};
    return chart(context);
}

QImage renderChart(const Chart& chart, QSize size) {
    QImage image(size, QImage::Format_RGB32);
    image.fill(Qt::white);
    paintChartOn(image, chart, size);
    return image;
}

/// The larger of the fractions of the columns and of the rows of `image` that are not blank.
double measureFilledFraction(const QImage& image) {
    std::vector<bool> isColumnUsed(image.width());
    std::vector<bool> isRowUsed(image.height());
    for (int row = 0; row < image.height(); ++row)
        for (int column = 0; column < image.width(); ++column)
            if (image.pixel(column, row) != qRgb(255, 255, 255))
                isColumnUsed[column] = isRowUsed[row] = true;
    return std::max(static_cast<double>(std::ranges::count(isColumnUsed, true)) / image.width(),
                    static_cast<double>(std::ranges::count(isRowUsed, true)) / image.height());
}

void expectReadableText(const std::vector<TextRecorder::TextRun>& textRuns, QSize size) {
    EXPECT_GT(textRuns.size(), 5);
    for (const TextRecorder::TextRun& textRun : textRuns) {
        SCOPED_TRACE(textRun.text.toStdString());
        // A note may wrap inside a range such as 0…23.
        EXPECT_FALSE(textRun.text.endsWith(u'…') && !textRun.text.contains("A sample"));
        EXPECT_TRUE(QRectF({}, size).contains(textRun.box));
        const QRectF inkBox = textRun.box.adjusted(0.5, 2, -0.5, -2);
        for (const TextRecorder::TextRun& otherRun : textRuns)
            EXPECT_TRUE(&otherRun == &textRun || !inkBox.intersects(otherRun.box))
                << otherRun.text.toStdString();
    }
}

TEST(MemoryCharts, FillTheirSpaceWithoutClippedOrOverlappingText) {
    for (const auto& [name, chart] : createMatmulCharts())
        // The smallest is what the banner and the tabs leave of a pane of 560x380.
        for (const QSize size : {QSize(560, 260), QSize(700, 900), QSize(1900, 880)}) {
            SCOPED_TRACE(testing::Message() << name << ' ' << size.width() << 'x' << size.height());
            TextRecorder recorder;
            const double height = paintChartOn(recorder, chart, size);
            EXPECT_LT(height, size.height() + 1);
            if (name != "arrays") { // Its elements are square, so only one side constrains it.
                EXPECT_GT(height, 0.95 * size.height());
            }
            EXPECT_GT(measureFilledFraction(renderChart(chart, size)), 0.8);
            expectReadableText(recorder.getTextRuns(), size);
        }
}

TEST(MemoryCharts, RooflineShowsEveryLevelInItsOwnColour) {
    const Chart chart = createMatmulCharts().at("roofline");
    const QImage image = renderChart(chart, {800, 500});
    std::map<QRgb, int> pixelCounts;
    for (int row = 0; row < 400; ++row) // Above the legend.
        for (int column = 0; column < image.width(); ++column)
            ++pixelCounts[image.pixel(column, row)];
    const CacheHierarchy caches{64, {{32 << 10}, {512 << 10}, {8 << 20}}};
    std::set<QRgb> levelColors;
    for (std::size_t level = 1; level <= caches.levels.size(); ++level) {
        const QColor color = getCacheLevelColor(Theme::createPrintTheme(), caches, level);
        EXPECT_GT(color.hsvSaturation(), 100);
        EXPECT_GT(pixelCounts[color.rgb()], 300) << caches.getLevelName(level);
        levelColors.insert(color.rgb());
    }
    EXPECT_EQ(levelColors.size(), 3);
}

} // namespace
} // namespace lw::test
