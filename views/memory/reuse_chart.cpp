#include "views/memory/charts.h"

#include <algorithm>
#include <cmath>

namespace lw {
namespace {

const ArrayTraffic* findArrayTraffic(const MemoryReport* report, std::optional<std::size_t> array) {
    if (report == nullptr || !array)
        return nullptr;
    const auto it = std::ranges::find(report->arrays, array, &ArrayTraffic::array);
    return it == report->arrays.end() ? nullptr : &*it;
}

class ReusePainter {
public:
    ReusePainter(PaintContext& context, const MemoryReport& report,
                 const MemoryReport* originalReport, const Selection& selection)
        : context_(context), theme_(context.theme), report_(report),
          originalReport_(originalReport), selection_(selection),
          selectedTraffic_(findArrayTraffic(&report, selection.array)),
          smallFont_(makeSmaller(theme_.font)), lineHeight_(getLineHeight(smallFont_)),
          rowHeight_(getLineHeight(theme_.font) + 3) {}

    double paint() {
        const double tableHeight = rowHeight_ * static_cast<double>(report_.arrays.size() + 2);
        const bool hasIndirect = std::ranges::any_of(report_.arrays, &ArrayTraffic::isIndirect);
        const QString note = QString("Estimates from a sample, for one thread and empty caches.") +
                             (getBracketWidth() > 0 ? " In brackets: the original." : "") +
                             (hasIndirect ? " * Indirect subscripts count as random." : "");
        const double height = context_.availableSize.height();
        // A table that needs scrolling anyway leaves the histogram a fair share of the pane.
        const double bottom =
            std::max({8 * lineHeight_, 0.4 * height,
                      height - tableHeight -
                          measureNoteHeight(theme_, context_.availableSize.width(), note) - 12});
        paintHistogram(bottom);
        return context_.drawNote(paintTable(bottom + 4) + 4, note) + 4;
    }

private:
    double getLabelColumnWidth() const {
        return (context_.getRightEdge() - PaintContext::margin) * 0.28;
    }

    double getLevelColumnWidth() const {
        return (context_.getRightEdge() - PaintContext::margin - getLabelColumnWidth()) /
               static_cast<double>(report_.caches.levels.size());
    }

    /// The width for the original's misses in a column; zero if there is no room for them.
    double getBracketWidth() const {
        const double width = getTextWidth(smallFont_, " (00.0 M)");
        return originalReport_ != nullptr &&
                       width + getTextWidth(theme_.font, "00.0 M") <= getLevelColumnWidth()
                   ? width
                   : 0;
    }

    double getBucketBytes(std::size_t bucket) const {
        return std::ldexp(report_.caches.lineBytes, static_cast<int>(bucket));
    }

    void paintHistogram(double bottom) {
        const ArrayTraffic* originalArrayTraffic =
            findArrayTraffic(originalReport_, selection_.array);
        const Traffic& currentTraffic =
            selectedTraffic_ != nullptr ? selectedTraffic_->traffic : report_.totalTraffic;
        const Traffic* originalTraffic = originalReport_ != nullptr && selectedTraffic_ == nullptr
                                             ? &originalReport_->totalTraffic
                                             : nullptr;
        originalTraffic = originalArrayTraffic != nullptr && selectedTraffic_ != nullptr
                              ? &originalArrayTraffic->traffic
                              : originalTraffic;
        paintTitle(originalTraffic != nullptr);

        const double labelWidth = getTextWidth(smallFont_, "100 M") + 4;
        const double coldColumnWidth = getTextWidth(smallFont_, "first") + 8;
        const double top = rowHeight_ + 6;
        const ByteAxis axis(
            report_.caches, PaintContext::margin + labelWidth,
            context_.getRightEdge() - coldColumnWidth - 4,
            getBucketBytes(std::max(currentTraffic.reuseHistogram.size(),
                                    originalTraffic ? originalTraffic->reuseHistogram.size() : 0)) /
                2);
        axis.paintZones(context_, top, bottom);
        plotRect_ = {QPointF(axis.left, top + ByteAxis::getHeadingHeight(theme_) + 2),
                     QPointF(context_.getRightEdge(), bottom)};
        decadeCount_ =
            std::ceil(std::log10(std::max({10.0, currentTraffic.accessCount,
                                           originalTraffic ? originalTraffic->accessCount : 0})));
        paintScale();
        const auto getReuseCount = [](const Traffic* traffic, std::size_t bucket) {
            return traffic != nullptr && bucket < traffic->reuseHistogram.size()
                       ? traffic->reuseHistogram[bucket]
                       : 0;
        };
        for (std::size_t bucket = 0; getBucketBytes(bucket + 1) <= axis.maxBytes; ++bucket)
            paintBar(
                axis.mapToX(getBucketBytes(bucket)), axis.mapToX(getBucketBytes(bucket + 1)),
                getReuseCount(&currentTraffic, bucket), getReuseCount(originalTraffic, bucket),
                getCacheLevelColor(theme_, report_.caches,
                                   report_.caches.findFittingLevel(getBucketBytes(bucket + 1))),
                toQString("come " + formatBytes(getBucketBytes(bucket)) + " to " +
                          formatBytes(getBucketBytes(bucket + 1)) +
                          " after the last use of their line"));
        const double coldColumnCenter = context_.getRightEdge() - coldColumnWidth / 2;
        drawTextLine(context_.painter,
                     {coldColumnCenter - coldColumnWidth / 2, top, coldColumnWidth, lineHeight_},
                     "first", smallFont_, theme_.mutedText, Qt::AlignHCenter);
        paintBar(coldColumnCenter - 8, coldColumnCenter + 8, currentTraffic.coldMisses,
                 originalTraffic ? originalTraffic->coldMisses : 0, theme_.mutedText,
                 "are the first to their line");
    }

    void paintTitle(bool hasOriginal) {
        QRectF box(PaintContext::margin, 4, context_.getRightEdge() - PaintContext::margin,
                   rowHeight_);
        if (hasOriginal) {
            drawTextLine(context_.painter, box, "original", smallFont_, theme_.mutedText,
                         Qt::AlignRight);
            box.setRight(box.right() - getTextWidth(smallFont_, "original") - 20);
            context_.painter.fillRect(QRectF(box.right() + 4, box.center().y() - 1, 12, 2),
                                      theme_.text);
        }
        drawTextLine(context_.painter, box,
                     "Estimated reuse distances" +
                         (selectedTraffic_ ? " of " + toQString(selectedTraffic_->label) : ""),
                     makeBold(theme_.font), theme_.text);
    }

    /// The axis spans the six decades below the number of accesses.
    double computeBarHeight(double count) const {
        const double minDecade = std::max(0.0, decadeCount_ - 6);
        return plotRect_.height() * std::max(0.0, std::log10(std::max(1.0, count)) - minDecade) /
               (decadeCount_ - minDecade);
    }

    void paintScale() {
        const auto step = static_cast<int>(
            std::ceil(std::min(6.0, decadeCount_) * lineHeight_ / plotRect_.height()));
        for (int decade = static_cast<int>(decadeCount_);
             computeBarHeight(std::pow(10, decade)) > 0; decade -= step) {
            const double count = std::pow(10, decade);
            const double y = std::round(plotRect_.bottom() - computeBarHeight(count));
            context_.painter.fillRect(QRectF(plotRect_.left(), y, plotRect_.width(), 1),
                                      theme_.lineColor);
            drawTextLine(
                context_.painter, {0, y - lineHeight_ / 2, plotRect_.left() - 4, lineHeight_},
                toQString(formatCount(count)), smallFont_, theme_.mutedText, Qt::AlignRight);
        }
    }

    void paintBar(double left, double right, double count, double originalCount,
                  const QColor& color, const QString& description) {
        const double width = std::max(1.0, right - left - 2);
        context_.painter.fillRect(QRectF(left + 0.5, plotRect_.bottom() - computeBarHeight(count),
                                         width, computeBarHeight(count)),
                                  color);
        if (computeBarHeight(originalCount) > 0)
            context_.painter.fillRect(
                QRectF(left - 0.5, plotRect_.bottom() - computeBarHeight(originalCount) - 1,
                       width + 2, 2),
                theme_.text);
        if (count + originalCount >= 1)
            context_.hotspots.push_back(
                {{left, plotRect_.top(), right - left, plotRect_.height()},
                 "About " + toQString(formatCount(count)) + " accesses " + description +
                     (originalCount >= 1
                          ? "; in the original " + toQString(formatCount(originalCount))
                          : "") +
                     '.'});
    }

    double paintTable(double top) {
        const std::size_t levelCount = report_.caches.levels.size();
        QStringList columnTitles;
        for (std::size_t level = 0; level < levelCount; ++level)
            columnTitles << toQString(report_.caches.getLevelName(level));
        const QString title = "Estimated misses";
        paintRow(top,
                 getTextWidth(makeBold(theme_.font), title) <= getLabelColumnWidth() ? title
                                                                                     : "Misses",
                 columnTitles, {}, makeBold(theme_.font));
        top += rowHeight_;
        context_.painter.fillRect(
            QRectF(PaintContext::margin, top, context_.getRightEdge() - PaintContext::margin, 1),
            theme_.lineColor);
        const auto formatMissCounts = [](const Traffic* traffic) {
            QStringList texts;
            for (const double misses : traffic != nullptr ? traffic->misses : std::vector<double>())
                texts << toQString(formatCount(misses));
            return texts;
        };
        const auto addRow = [&](const ArrayTraffic* arrayTraffic, const Traffic& currentTraffic,
                                const Traffic* originalTraffic) {
            const QRectF rowRect(PaintContext::margin - 4, top + 1, context_.getRightEdge() - 2,
                                 rowHeight_);
            top += rowHeight_;
            if (!context_.exposedRect.intersects(rowRect))
                return;
            if (arrayTraffic == selectedTraffic_)
                drawCard(context_.painter, rowRect, theme_.tintColor(theme_.accentColor, 0.14),
                         Qt::NoPen, 3);
            const QString label = arrayTraffic ? toQString(arrayTraffic->label) +
                                                     (arrayTraffic->isIndirect ? " *" : "")
                                               : "All";
            paintRow(rowRect.top(), label, formatMissCounts(&currentTraffic),
                     formatMissCounts(originalTraffic),
                     arrayTraffic ? theme_.codeFont : theme_.font);
            Selection selection = selection_;
            selection.array = arrayTraffic ? arrayTraffic->array : std::nullopt;
            context_.hotspots.push_back({rowRect,
                                         label + ": about " +
                                             toQString(formatCount(currentTraffic.accessCount)) +
                                             " accesses",
                                         selection});
        };
        addRow(nullptr, report_.totalTraffic,
               originalReport_ ? &originalReport_->totalTraffic : nullptr);
        for (const ArrayTraffic& array : report_.arrays) {
            const ArrayTraffic* originalTraffic = findArrayTraffic(originalReport_, array.array);
            addRow(&array, array.traffic, originalTraffic ? &originalTraffic->traffic : nullptr);
        }
        return top;
    }

    void paintRow(double top, const QString& label, const QStringList& cellTexts,
                  const QStringList& originalTexts, const QFont& font) {
        const double labelWidth = getLabelColumnWidth();
        const double columnWidth = getLevelColumnWidth();
        const double bracketWidth = getBracketWidth();
        drawTextLine(context_.painter,
                     {PaintContext::margin, top, labelWidth + columnWidth / 8, rowHeight_}, label,
                     font, theme_.text);
        for (qsizetype index = 0; index < cellTexts.size(); ++index) {
            const QRectF box(PaintContext::margin + labelWidth + columnWidth * index, top,
                             columnWidth - bracketWidth, rowHeight_);
            drawTextLine(context_.painter, box, cellTexts[index], font.bold() ? font : theme_.font,
                         theme_.text, Qt::AlignRight);
            if (index < originalTexts.size() && bracketWidth > 0)
                drawTextLine(context_.painter, {box.topRight(), QSizeF(bracketWidth, rowHeight_)},
                             " (" + originalTexts[index] + ')', smallFont_, theme_.mutedText);
        }
    }

    PaintContext& context_;
    const Theme& theme_;
    const MemoryReport& report_;
    const MemoryReport* originalReport_;
    const Selection& selection_;
    const ArrayTraffic* selectedTraffic_;
    QFont smallFont_;
    double lineHeight_;
    double rowHeight_;
    QRectF plotRect_;
    double decadeCount_ = 1;
};

} // namespace

Chart createReuseChart(SharedReport report, SharedReport originalReport, Selection selection) {
    return [report = std::move(report), originalReport = std::move(originalReport),
            selection = std::move(selection)](PaintContext& context) {
        return ReusePainter(context, *report, originalReport.get(), selection).paint();
    };
}

} // namespace lw
