#include "views/memory/memory_diagram.h"

#include "views/memory/array_grids.h"

namespace lw {
namespace {

Chart createBottleneckChart(const Bottleneck& bottleneck) {
    const QString text =
        toQString(bottleneck.description + '\n' + describeSuggestion(bottleneck)).trimmed();
    return [text](PaintContext& context) {
        const QRectF textRect(PaintContext::margin, PaintContext::margin,
                              context.getRightEdge() - PaintContext::margin, 1e4);
        context.painter.setFont(context.theme.font);
        context.painter.setPen(context.theme.text);
        context.painter.drawText(textRect, Qt::TextWordWrap, text);
        return QFontMetricsF(context.theme.font)
            .boundingRect(textRect, Qt::TextWordWrap, text)
            .bottom();
    };
}

} // namespace

Diagram createMemoryDiagram(const MemoryScene& scene) {
    static constexpr QSizeF chartSize(760, 400);
    static constexpr double chartSpacing = 12;
    std::vector<std::pair<Chart, QSizeF>> charts;
    if (scene.bottleneck)
        charts.emplace_back(createBottleneckChart(*scene.bottleneck), chartSize);
    if (scene.trace)
        charts.emplace_back(createArrayGridsChart(scene.trace, computeFootprintHighlight(scene)),
                            chartSize);
    if (scene.report) {
        // Without a height to fill, its rows are not stretched.
        charts.emplace_back(createLoopsChart(scene.report, scene.selection),
                            QSizeF(chartSize.width(), 0));
        charts.emplace_back(createReuseChart(scene.report, scene.originalReport, scene.selection),
                            chartSize);
    }
    if (!scene.roofline.ceilings.empty())
        charts.emplace_back(createRooflineChart(scene.roofline), chartSize);
    double height = 0;
    for (const auto& [chart, size] : charts)
        height +=
            std::ceil(measureChartHeight(chart, Theme::createPrintTheme(), size)) + chartSpacing;
    return {{chartSize.width(), height}, [charts, height](QPainter& painter) {
                const Theme theme = Theme::createPrintTheme();
                for (const auto& [chart, size] : charts) {
                    PaintContext context{painter, theme, size, QRectF(0, 0, size.width(), height)};
                    painter.translate(0, std::ceil(chart(context)) + chartSpacing);
                }
            }};
}

} // namespace lw
