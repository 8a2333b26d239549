#include "views/memory/paint_context.h"

#include <QImage>

#include <algorithm>
#include <array>
#include <cmath>

namespace lw {

double PaintContext::drawNote(double top, const QString& text) const {
    const double height = measureNoteHeight(theme, availableSize.width(), text);
    painter.setFont(makeSmaller(theme.font));
    painter.setPen(theme.mutedText);
    painter.drawText(QRectF(margin, top, getRightEdge() - margin, height),
                     Qt::TextWordWrap | Qt::TextDontClip, text);
    return top + height;
}

double measureNoteHeight(const Theme& theme, double chartWidth, const QString& text) {
    return QFontMetricsF(makeSmaller(theme.font))
        .boundingRect(QRectF(0, 0, chartWidth - 2 * PaintContext::margin, 1e4), Qt::TextWordWrap,
                      text)
        .height();
}

double measureChartHeight(const Chart& chart, const Theme& theme, QSizeF availableSize) {
    QImage dummyImage(1, 1, QImage::Format_RGB32);
    QPainter painter(&dummyImage);
    PaintContext context{painter, theme, availableSize};
    return chart(context);
}

ByteAxis::ByteAxis(const CacheHierarchy& machineCaches, double leftEdge, double rightEdge,
                   double largestBytes)
    : caches(machineCaches), left(leftEdge), right(rightEdge),
      maxBytes(std::max(2 * largestBytes,
                        32 * static_cast<double>(caches.levels.back().capacityBytes))) {}

double ByteAxis::mapToX(double bytes) const {
    const auto lineBytes = static_cast<double>(caches.lineBytes);
    return std::lerp(left, right,
                     std::log(std::max(1.0, bytes / lineBytes)) / std::log(maxBytes / lineBytes));
}

void ByteAxis::paintZones(const PaintContext& context, double top, double bottom) const {
    const Theme& theme = context.theme;
    const QFont font = makeSmaller(theme.font);
    double zoneLeft = left;
    for (std::size_t level = 0; level <= caches.levels.size(); ++level) {
        const bool isCacheLevel = level < caches.levels.size();
        const double bytes =
            isCacheLevel ? static_cast<double>(caches.levels[level].capacityBytes) : maxBytes;
        const QRectF zoneRect(QPointF(zoneLeft, top), QPointF(mapToX(bytes) - 1, bottom));
        context.painter.fillRect(zoneRect,
                                 theme.tintColor(getCacheLevelColor(theme, caches, level), 0.11));
        QRectF labelRect(zoneRect.left(), top, zoneRect.width(), getLineHeight(font));
        const QString name = toQString(caches.getLevelName(level));
        const bool isAbbreviated =
            !isCacheLevel && getTextWidth(makeBold(font), name) > labelRect.width();
        drawTextLine(context.painter, labelRect, isAbbreviated ? "RAM" : name, makeBold(font),
                     theme.text, Qt::AlignHCenter);
        if (const QString sizeText = toQString(formatBytes(bytes));
            isCacheLevel && getTextWidth(font, sizeText) <= zoneRect.width())
            drawTextLine(context.painter, labelRect.translated(0, labelRect.height()), sizeText,
                         font, theme.mutedText, Qt::AlignHCenter);
        zoneLeft = mapToX(bytes);
    }
}

QColor getCacheLevelColor(const Theme& theme, const CacheHierarchy& caches, std::size_t level) {
    // From the Okabe-Ito palette. Main memory is last, however many caches there are.
    constexpr std::array<QRgb, 4> colors{0x009e73, 0x0072b2, 0xd98e04, 0xb5508f};
    const QColor color(level >= caches.levels.size() ? colors.back()
                                                     : colors[level % (colors.size() - 1)]);
    return theme.isDark ? color.lighter(135) : color;
}

} // namespace lw
