#include "model/support/text.h"
#include "views/memory/charts.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>

namespace lw {
namespace {

/// In powers of ten.
struct LogRange {
    double minExponent = 1e9;
    double maxExponent = -1e9;

    void includeValue(double value) {
        minExponent = std::min(minExponent, std::floor(2 * std::log10(value / 1.3)) / 2);
        maxExponent = std::max(maxExponent, std::ceil(2 * std::log10(value * 1.5)) / 2);
    }
    double getFraction(double value) const {
        return (std::log10(value) - minExponent) / (maxExponent - minExponent);
    }
};

struct LegendEntry {
    QString text;
    QColor color; ///< Of the line sample. Invalid for a heading, which has none.
    Qt::PenStyle lineStyle = Qt::SolidLine;
    QRectF box;
};

Qt::PenStyle getCeilingLineStyle(const Ceilings& ceilings) {
    return ceilings.threadCount > 1 ? Qt::DashLine : Qt::SolidLine;
}

class RooflinePainter {
public:
    RooflinePainter(PaintContext& context, const Roofline& roofline)
        : context_(context), theme_(context.theme), roofline_(roofline),
          smallFont_(makeSmaller(theme_.font)), lineHeight_(getLineHeight(smallFont_)) {
        for (const Ceilings& ceilings : roofline.ceilings) {
            throughputRange_.includeValue(ceilings.operationsPerSecond);
            throughputRange_.includeValue(ceilings.operationsPerSecond / 20);
            for (const double bandwidth : ceilings.bytesPerSecond) {
                intensityRange_.includeValue(ceilings.operationsPerSecond / bandwidth * 2);
                intensityRange_.includeValue(ceilings.operationsPerSecond / bandwidth / 8);
            }
        }
        for (const RooflinePoint& point : roofline.points) {
            throughputRange_.includeValue(point.operationCount / point.seconds);
            for (const double bytes : point.trafficBytes)
                if (bytes > 0)
                    intensityRange_.includeValue(point.operationCount / bytes);
        }
    }

    double paint() {
        const QString note =
            QString("A variant has a point for each level that it loads from. Speeds are measured; "
                    "bytes are estimates.") +
            (roofline_.ceilings.size() > 1 ? " Squares use threads." : "") +
            (roofline_.usesSyntheticBodies ? " Synthetic bodies." : "") +
            (roofline_.omittedStatements.empty()
                 ? QString()
                 : " Without " + toQString(roofline_.omittedStatements) + '.');
        const std::vector<LegendEntry> legend = layOutLegend();
        const double legendHeight = legend.empty() ? 0 : legend.back().box.bottom();
        const double axisHeight = 2 * lineHeight_ + 6;
        const double bottom =
            std::max(7 * lineHeight_,
                     context_.availableSize.height() - axisHeight - legendHeight -
                         measureNoteHeight(theme_, context_.availableSize.width(), note) - 4);
        plotRect_ = {QPointF(PaintContext::margin + getTextWidth(smallFont_, "100 Mop/s") + 4,
                             lineHeight_ / 2 + 2),
                     QPointF(context_.getRightEdge() - lineHeight_ / 2, bottom)};
        context_.painter.fillRect(plotRect_, theme_.cardColor);
        paintAttainableRegions();
        paintAxes();
        for (const Ceilings& ceilings : roofline_.ceilings)
            paintCeilings(ceilings);
        paintPoints();
        for (const LegendEntry& entry : legend)
            paintLegendEntry(entry, bottom + axisHeight);
        return context_.drawNote(bottom + axisHeight + legendHeight, note) + 4;
    }

private:
    /// `level` is the cache whose misses are the traffic.
    QColor getTrafficColor(std::size_t level) const {
        return getCacheLevelColor(theme_, roofline_.caches, level + 1);
    }

    double getLineSampleWidth() const { return 1.4 * lineHeight_; }

    /// Each thread count starts a row, which wraps. The first row is at y = 0.
    std::vector<LegendEntry> layOutLegend() const {
        std::vector<LegendEntry> entries;
        QPointF position(PaintContext::margin, -lineHeight_);
        const auto addEntry = [&](const std::string& text, const QColor& color,
                                  Qt::PenStyle lineStyle) {
            const double width =
                color.isValid() ? getLineSampleWidth() + getTextWidth(smallFont_, toQString(text))
                                : getTextWidth(makeBold(smallFont_), toQString(text));
            if (!color.isValid() || position.x() + width > context_.getRightEdge())
                position = {PaintContext::margin, position.y() + lineHeight_};
            entries.emplace_back(toQString(text), color, lineStyle,
                                 QRectF(position, QSizeF(width, lineHeight_)));
            position.rx() += width + lineHeight_ / 2;
        };
        for (const Ceilings& ceilings : roofline_.ceilings) {
            const Qt::PenStyle lineStyle = getCeilingLineStyle(ceilings);
            addEntry(formatThreadCount(ceilings.threadCount), {}, lineStyle);
            addEntry(formatWithSiPrefix(ceilings.operationsPerSecond, "op/s"), theme_.text,
                     lineStyle);
            for (std::size_t level = 0; level < ceilings.bytesPerSecond.size(); ++level)
                addEntry(roofline_.caches.getLevelName(level + 1) + ' ' +
                             formatWithSiPrefix(ceilings.bytesPerSecond[level], "B/s"),
                         getTrafficColor(level), lineStyle);
        }
        return entries;
    }

    void paintLegendEntry(const LegendEntry& entry, double legendTop) {
        QRectF box = entry.box.translated(0, legendTop);
        if (entry.color.isValid()) {
            context_.painter.setPen(QPen(entry.color, 2, entry.lineStyle, Qt::FlatCap));
            context_.painter.drawLine(QLineF(box.left(), box.center().y(),
                                             box.left() + getLineSampleWidth() - 3,
                                             box.center().y()));
            box.setLeft(box.left() + getLineSampleWidth());
        }
        drawTextLine(context_.painter, box, entry.text,
                     entry.color.isValid() ? smallFont_ : makeBold(smallFont_), theme_.text);
    }

    QPointF toPlotPoint(double intensity, double throughput) const {
        return {std::lerp(plotRect_.left(), plotRect_.right(),
                          std::min(1.0, intensityRange_.getFraction(intensity))),
                std::lerp(plotRect_.bottom(), plotRect_.top(),
                          throughputRange_.getFraction(throughput))};
    }

    void paintAxes() {
        const auto forEachTick = [](LogRange range, double axisLength, double minTickSpacing,
                                    const auto& paintTick) {
            const auto step = static_cast<int>(
                std::ceil(minTickSpacing * (range.maxExponent - range.minExponent) / axisLength));
            for (int decade = static_cast<int>(std::ceil(range.minExponent));
                 decade <= range.maxExponent; decade += step)
                paintTick(std::pow(10, decade));
        };
        forEachTick(throughputRange_, plotRect_.height(), lineHeight_, [&](double throughput) {
            const double top = std::round(toPlotPoint(1, throughput).y());
            context_.painter.fillRect(QRectF(plotRect_.left(), top, plotRect_.width(), 1),
                                      theme_.lineColor);
            drawTextLine(context_.painter,
                         {0, top - lineHeight_ / 2, plotRect_.left() - 4, lineHeight_},
                         toQString(formatWithSiPrefix(throughput, "op/s")), smallFont_,
                         theme_.mutedText, Qt::AlignRight);
        });
        const double labelWidth = getTextWidth(smallFont_, "0.0001") + 4;
        forEachTick(intensityRange_, plotRect_.width(), labelWidth, [&](double intensity) {
            const double left = std::round(toPlotPoint(intensity, 1).x());
            context_.painter.fillRect(QRectF(left, plotRect_.top(), 1, plotRect_.height()),
                                      theme_.lineColor);
            drawTextLine(context_.painter,
                         {left - labelWidth / 2, plotRect_.bottom() + 2, labelWidth, lineHeight_},
                         intensity < 1 ? QString::number(intensity)
                                       : toQString(formatCount(intensity)),
                         smallFont_, theme_.mutedText, Qt::AlignHCenter);
        });
        drawTextLine(context_.painter,
                     {plotRect_.left(), plotRect_.bottom() + lineHeight_ + 2, plotRect_.width(),
                      lineHeight_},
                     "Operations per byte", smallFont_, theme_.text, Qt::AlignHCenter);
    }

    /// Returns the start of the diagonal, the ridge point, and the right end of the peak.
    QPolygonF computeCeilingLine(const Ceilings& ceilings, std::size_t level) const {
        const double bandwidth = ceilings.bytesPerSecond[level];
        const double minIntensity =
            std::max(std::pow(10, intensityRange_.minExponent),
                     std::pow(10, throughputRange_.minExponent) / bandwidth);
        const QPointF ridge =
            toPlotPoint(ceilings.operationsPerSecond / bandwidth, ceilings.operationsPerSecond);
        return {toPlotPoint(minIntensity, minIntensity * bandwidth),
                ridge,
                {plotRect_.right(), ridge.y()}};
    }

    /// Tints the area under each level's ceiling, for the thread count of the current variant.
    void paintAttainableRegions() {
        const auto currentPoint = std::ranges::find_if(roofline_.points, &RooflinePoint::isCurrent);
        const auto ceilings = std::ranges::find(
            roofline_.ceilings,
            currentPoint == roofline_.points.end() ? 1 : currentPoint->threadCount,
            &Ceilings::threadCount);
        if (ceilings == roofline_.ceilings.end())
            return;
        context_.painter.setPen(Qt::NoPen);
        for (std::size_t level = 0; level < ceilings->bytesPerSecond.size(); ++level) {
            QPolygonF region = computeCeilingLine(*ceilings, level);
            region << plotRect_.bottomRight() << QPointF(region.front().x(), plotRect_.bottom());
            context_.painter.setBrush(theme_.tintColor(getTrafficColor(level), 0.13));
            context_.painter.drawPolygon(region);
        }
    }

    void paintCeilings(const Ceilings& ceilings) {
        QLineF peakLine(plotRect_.topRight(), plotRect_.topRight());
        for (std::size_t level = 0; level < ceilings.bytesPerSecond.size(); ++level) {
            const QPolygonF& line = ceilingLines_.emplace_back(computeCeilingLine(ceilings, level));
            context_.painter.setPen(QPen(getTrafficColor(level), 2, getCeilingLineStyle(ceilings)));
            context_.painter.drawLine(line[0], line[1]);
            if (line[1].x() <= peakLine.x1())
                peakLine = {line[1], line[2]};
        }
        context_.painter.setPen(QPen(theme_.text, 2, getCeilingLineStyle(ceilings), Qt::FlatCap));
        context_.painter.drawLine(peakLine);
    }

    /// Paints the markers of `point`, and returns their bounding box.
    QRectF paintVariant(const RooflinePoint& point) {
        struct Marker {
            QPointF center;
            QColor color;
            std::string trafficText;
        };
        const double throughput = point.operationCount / point.seconds;
        std::vector<Marker> markers;
        for (std::size_t level = 0; level < point.trafficBytes.size(); ++level)
            if (const double bytes = point.trafficBytes[level]; bytes > 0)
                markers.emplace_back(toPlotPoint(point.operationCount / bytes, throughput),
                                     getTrafficColor(level),
                                     "About " + formatBytes(bytes) + " from " +
                                         roofline_.caches.getLevelName(level + 1));
        if (markers.empty())
            markers.emplace_back(toPlotPoint(HUGE_VAL, throughput),
                                 getCacheLevelColor(theme_, roofline_.caches, 0),
                                 "Its data stays in " + roofline_.caches.getLevelName(0));
        context_.painter.setPen(
            QPen(point.isCurrent ? theme_.text : theme_.mutedText, 1, Qt::DotLine));
        context_.painter.drawLine(markers.front().center, markers.back().center);
        QRectF bounds;
        double radius = 0;
        for (std::size_t index = 0; index < markers.size(); ++index) {
            const auto& [center, color, trafficText] = markers[index];
            // Levels with equal traffic are drawn concentrically, so that each stays visible.
            const bool coincides = index > 0 && center.x() - markers[index - 1].center.x() < 2;
            radius = coincides ? 0.62 * radius : lineHeight_ * (point.isCurrent ? 0.48 : 0.36);
            const QRectF box(center - QPointF(radius, radius), QSizeF(2 * radius, 2 * radius));
            drawCard(context_.painter, box, point.isCurrent ? color : theme_.background,
                     point.isCurrent ? QPen(theme_.background, 1) : QPen(color, 2),
                     point.threadCount > 1 ? 1 : radius);
            bounds |= box;
            // The first hotspot that contains the pointer wins, and this marker is on top.
            context_.hotspots.insert(
                context_.hotspots.begin(),
                {box.adjusted(-1, -1, 1, 1),
                 toQString(fmt::format("{}\n{}\n{}", point.label, formatThroughput(point),
                                       trafficText))});
        }
        return bounds;
    }

    /// The current variant is painted last and labelled first.
    void paintPoints() {
        std::vector<std::pair<const RooflinePoint*, QRectF>> paintedPoints;
        for (const bool isCurrent : {false, true})
            for (const RooflinePoint& point : roofline_.points)
                if (point.isCurrent == isCurrent)
                    paintedPoints.emplace_back(&point,
                                               occupiedRects_.emplace_back(paintVariant(point)));
        for (const auto& [point, bounds] : paintedPoints | std::views::reverse)
            drawLabel(bounds, toQString(point->label),
                      point->isCurrent ? makeBold(smallFont_) : smallFont_);
    }

    bool crossesCeiling(const QRectF& box) const {
        return std::ranges::any_of(ceilingLines_, [&](const QPolygonF& ceilingLine) {
            const auto getCeilingY = [&](double left) {
                const double fraction =
                    (left - ceilingLine[0].x()) / (ceilingLine[1].x() - ceilingLine[0].x());
                return std::lerp(ceilingLine[0].y(), ceilingLine[1].y(), std::min(1.0, fraction));
            };
            return getCeilingY(box.left()) > box.top() && getCeilingY(box.right()) < box.bottom();
        });
    }

    /// Draws `text` at the first free position around `bounds`, if possible off the ceilings. If
    /// there is none, only the tooltips show it.
    void drawLabel(const QRectF& bounds, const QString& text, const QFont& font) {
        const QSizeF size(std::min(plotRect_.width() / 2, getTextWidth(font, text)), lineHeight_);
        const QSizeF offset = (size + bounds.size()) / 2 + QSizeF(3, 1);
        constexpr std::array<QPointF, 8> directions{
            {{1, 0}, {-1, 0}, {0, 1}, {0, -1}, {1, 1}, {-1, 1}, {-1, -1}, {1, -1}}};
        for (const bool mayCoverCeiling : {false, true})
            for (const QPointF direction : directions) {
                QRectF box({}, size);
                box.moveCenter(bounds.center() + QPointF(direction.x() * offset.width(),
                                                         direction.y() * offset.height()));
                if (!plotRect_.contains(box) || (!mayCoverCeiling && crossesCeiling(box)) ||
                    std::ranges::any_of(occupiedRects_, [&](const QRectF& occupiedRect) {
                        return occupiedRect.intersects(box);
                    }))
                    continue;
                occupiedRects_.push_back(box);
                if (mayCoverCeiling)
                    drawCard(context_.painter, box, theme_.background, Qt::NoPen, 3);
                drawTextLine(context_.painter, box, text, font, theme_.text);
                return;
            }
    }

    PaintContext& context_;
    const Theme& theme_;
    const Roofline& roofline_;
    QFont smallFont_;
    double lineHeight_;
    LogRange throughputRange_;
    LogRange intensityRange_;
    QRectF plotRect_;
    std::vector<QPolygonF> ceilingLines_;
    std::vector<QRectF> occupiedRects_;
};

} // namespace

Chart createRooflineChart(Roofline roofline) {
    return [roofline = std::move(roofline)](PaintContext& context) {
        return RooflinePainter(context, roofline).paint();
    };
}

} // namespace lw
