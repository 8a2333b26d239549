#include "views/panes/result_chart.h"

#include "views/common/drawing.h"

#include <QFontMetricsF>

#include <algorithm>

namespace lw {
namespace {

void paintResultBar(QPainter& painter, const Theme& theme, const ResultBar& bar,
                    const ResultBarLayout& layout) {
    const QColor currentColor = bar.isRegression ? theme.unknownColor : theme.accentColor;
    const QColor color = bar.isCurrent ? currentColor : theme.tintColor(theme.text, 0.3);
    if (bar.isFromOtherMachine)
        drawCard(painter, layout.barRect, theme.background, QPen(theme.mutedText, 1, Qt::DashLine),
                 2);
    else
        drawCard(painter, layout.barRect, bar.isProvisional ? theme.tintColor(color, 0.4) : color,
                 Qt::NoPen, 2);
    if (bar.isProvisional || layout.errorBar.length() < 4)
        return;
    painter.setPen(QPen(theme.text, 1));
    painter.drawLine(layout.errorBar);
    const QPointF capOffset(0, layout.barRect.height() / 4);
    for (const QPointF capCenter : {layout.errorBar.p1(), layout.errorBar.p2()})
        painter.drawLine(capCenter - capOffset, capCenter + capOffset);
}

} // namespace

double computeMinChartHeight(const Theme& theme, std::size_t barCount) {
    return (getLineHeight(theme.font) + 2) * static_cast<double>(barCount);
}

QString elideDistinctLabel(const QStringList& labels, qsizetype index, const QFont& font,
                           double maxWidth) {
    const QString& label = labels[index];
    const QFontMetricsF metrics(font);
    qsizetype commonPrefixLength = 0;
    for (const QString& otherLabel : labels)
        if (otherLabel != label)
            commonPrefixLength = std::max<qsizetype>(
                commonPrefixLength, std::ranges::mismatch(label, otherLabel).in1 - label.begin());
    if (constexpr qsizetype minPrefixLength = 4; commonPrefixLength < minPrefixLength)
        return metrics.elidedText(label, Qt::ElideMiddle, maxWidth);
    qsizetype wordStart = std::min(commonPrefixLength, label.size() - 1);
    while (wordStart > 0 && label[wordStart - 1].isLetterOrNumber())
        --wordStart;
    // Elision on the left is the clearest, as long as it keeps the first word that differs.
    for (const qsizetype start : {wordStart, commonPrefixLength})
        if (metrics.horizontalAdvance("…" + label.mid(start)) <= maxWidth)
            return metrics.elidedText(label, Qt::ElideLeft, maxWidth);
    return metrics.elidedText("…" + label.mid(commonPrefixLength), Qt::ElideRight, maxWidth);
}

std::vector<ResultBarLayout>
layOutResultBars(const Theme& theme, const std::vector<ResultBar>& bars, QSizeF chartSize) {
    const QFont boldFont = makeBold(theme.font);
    const double lineHeight = getLineHeight(theme.font);
    const double gap = 0.6 * lineHeight;
    const double width = chartSize.width();
    QStringList labels;
    double labelWidth = 0;
    double speedupWidth = 0;
    double textWidth = 0;
    double maxSpeedup = 1;
    for (const ResultBar& bar : bars) {
        labels << bar.label;
        labelWidth =
            std::max(labelWidth, std::min(getTextWidth(boldFont, bar.label), 0.32 * width));
        speedupWidth = std::max(speedupWidth, getTextWidth(boldFont, bar.speedupText));
        if (bar.speedup)
            textWidth =
                std::max(textWidth, std::min(getTextWidth(theme.font, bar.text), 0.4 * width));
        // A large spread must not shrink all bars, so its error bar is clipped instead.
        maxSpeedup =
            std::max(maxSpeedup, bar.speedup.value_or(0) * (1 + std::min(bar.relativeSpread, 0.5)));
    }
    const double trackLeft = labelWidth + gap;
    if (width - trackLeft - speedupWidth - textWidth - 2 * gap < 3 * lineHeight)
        textWidth = 0;
    const double speedupLeft = width - speedupWidth - (textWidth > 0 ? textWidth + gap : 0);
    const double trackWidth = std::max(2.0, speedupLeft - gap - trackLeft);
    const double rowHeight =
        std::clamp(chartSize.height() / static_cast<double>(std::max(bars.size(), 1UZ)),
                   computeMinChartHeight(theme, 1), 1.6 * lineHeight);
    std::vector<ResultBarLayout> layouts;
    layouts.reserve(bars.size());
    for (qsizetype index = 0; const ResultBar& bar : bars) {
        const double top = rowHeight * static_cast<double>(index);
        const double barLength = std::max(2.0, trackWidth * bar.speedup.value_or(0) / maxSpeedup);
        const double errorLength = barLength * bar.relativeSpread;
        const double centerY = top + rowHeight / 2;
        const double textLeft = bar.speedup ? width - textWidth : trackLeft;
        layouts.push_back(
            {elideDistinctLabel(labels, index++, bar.isCurrent ? boldFont : theme.font, labelWidth),
             {0, top, labelWidth, rowHeight},
             {trackLeft, top + 0.18 * rowHeight, barLength, 0.64 * rowHeight},
             {trackLeft + std::max(0.0, barLength - errorLength), centerY,
              trackLeft + std::min(trackWidth, barLength + errorLength), centerY},
             {speedupLeft, top, speedupWidth, rowHeight},
             {textLeft, top, width - textLeft, rowHeight}});
    }
    return layouts;
}

void paintResultBars(QPainter& painter, const Theme& theme, const std::vector<ResultBar>& bars,
                     QSizeF chartSize) {
    const std::vector<ResultBarLayout> layouts = layOutResultBars(theme, bars, chartSize);
    for (std::size_t index = 0; index < bars.size(); ++index) {
        const ResultBar& bar = bars[index];
        const ResultBarLayout& layout = layouts[index];
        const QFont font = bar.isCurrent ? makeBold(theme.font) : theme.font;
        const QColor color = bar.isFromOtherMachine ? theme.mutedText : theme.text;
        drawTextLine(painter, layout.labelRect, layout.label, font, color);
        if (bar.speedup)
            paintResultBar(painter, theme, bar, layout);
        drawTextLine(painter, layout.speedupRect, bar.speedupText, font, color, Qt::AlignRight);
        if (!layout.textRect.isEmpty())
            drawTextLine(painter, layout.textRect, bar.text, theme.font, theme.mutedText);
    }
}

} // namespace lw
