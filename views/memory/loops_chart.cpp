#include "model/steps/step.h"
#include "views/memory/charts.h"

#include <algorithm>

namespace lw {
namespace {

constexpr const char* loopsChartNote =
    "A bar is the cache lines that one run of the loop accesses, and its solid part one iteration. "
    "What the iterations share stays in the cache that the solid part fits.";

double countChartRows(const MemoryReport& report) {
    return static_cast<double>(
        std::max<std::size_t>(1, report.workingSets.size() + report.strides.size()));
}

/// Returns the row height at which the chart fills `availableSize`, or else the minimum.
double computeChartRowHeight(const MemoryReport& report, const Theme& theme, QSizeF availableSize) {
    const double freeHeight = availableSize.height() - ByteAxis::getHeadingHeight(theme) -
                              measureNoteHeight(theme, availableSize.width(), loopsChartNote) - 16;
    return std::max(getLineHeight(theme.codeFont) + 6, freeHeight / countChartRows(report));
}

/// Enlarges the fonts if a short nest would otherwise be lost in a large pane.
Theme scaleFontsToFill(const MemoryReport& report, Theme theme, QSizeF availableSize) {
    const double lineHeight = getLineHeight(theme.codeFont);
    const double scale = std::clamp(
        std::min(computeChartRowHeight(report, theme, availableSize) / (2.6 * lineHeight),
                 availableSize.width() / (42 * lineHeight)),
        1.0, 1.7);
    for (QFont* font : {&theme.font, &theme.codeFont})
        font->setPointSizeF(font->pointSizeF() * scale);
    return theme;
}

class LoopsPainter {
public:
    LoopsPainter(PaintContext& context, const MemoryReport& report, const Selection& selection)
        : context_(context), theme_(context.theme), report_(report),
          schedule_(report.variant.schedule), selectedNode_(findSelectedNode(schedule_, selection)),
          smallFont_(makeSmaller(theme_.font)),
          rowHeight_(computeChartRowHeight(report, theme_, context.availableSize)),
          nodes_(getScheduleNodes(schedule_)),
          indent_(computeIndent(schedule_, context.availableSize.width())),
          axis_(report.caches, context.availableSize.width() * 0.36,
                context.getRightEdge() - getTextWidth(smallFont_, "000 MiB") - 6,
                report.footprintBytes) {}

    double paint() {
        const double headingHeight = ByteAxis::getHeadingHeight(theme_) + 6;
        axis_.paintZones(context_, 4, headingHeight + countChartRows(report_) * rowHeight_);
        const QString title = "Working sets, strides";
        drawTextLine(
            context_.painter,
            {PaintContext::margin, 4, axis_.left - PaintContext::margin, headingHeight - 6},
            getTextWidth(makeBold(theme_.font), title) <= axis_.left - PaintContext::margin
                ? title
                : "Loops",
            makeBold(theme_.font), theme_.text);
        top_ = headingHeight;
        for (std::size_t loopIndex = 0; const ScheduleNode node : nodes_)
            if (isLoop(schedule_, node))
                paintLoop(report_.workingSets[loopIndex++]);
            else
                paintStatement(node);
        return context_.drawNote(top_ + 6, loopsChartNote) + 4;
    }

private:
    static double computeIndent(const Schedule& schedule, double chartWidth) {
        std::size_t maxDepth = 1;
        for (const ScheduledStatement& scheduledStatement : schedule.scheduledStatements)
            maxDepth = std::max(maxDepth, scheduledStatement.loopDimensions.size());
        return std::min(0.022, 0.11 / static_cast<double>(maxDepth)) * chartWidth;
    }

    /// Returns nullopt if the row is outside the exposed area.
    std::optional<QRectF> allocateRow(ScheduleNode node) {
        const QRectF rowRect(PaintContext::margin, top_,
                             context_.getRightEdge() - PaintContext::margin, rowHeight_);
        top_ += rowHeight_;
        if (!context_.exposedRect.intersects(rowRect))
            return std::nullopt;
        if (node == selectedNode_) {
            QColor highlightColor = theme_.accentColor;
            highlightColor.setAlpha(34);
            context_.painter.fillRect(rowRect.adjusted(-4, 0, 4, 0), highlightColor);
        }
        return rowRect.adjusted(indent_ * static_cast<double>(node.depth), 0, 0, 0);
    }

    void paintLoop(const WorkingSet& workingSet) {
        const std::optional<QRectF> rowRect = allocateRow(workingSet.loop);
        if (!rowRect)
            return;
        const CacheHierarchy& caches = report_.caches;
        const QString name = "for " + toQString(workingSet.name);
        QRectF labelRect(rowRect->topLeft(), QPointF(axis_.left - 6, rowRect->bottom()));
        drawTextLine(context_.painter, labelRect, name, makeBold(theme_.codeFont), theme_.text);
        labelRect.setLeft(labelRect.left() + getTextWidth(makeBold(theme_.codeFont), name) + 4);
        if (const QString tripCountText =
                "×" + toQString(formatCount(static_cast<double>(workingSet.iterationCount)));
            getTextWidth(smallFont_, tripCountText) <= labelRect.width())
            drawTextLine(context_.painter, labelRect, tripCountText, smallFont_, theme_.mutedText);
        const double barHeight = std::min(0.55 * rowHeight_, 2 * getLineHeight(theme_.font));
        for (const auto& [bytes, opacity] :
             {std::pair{workingSet.bytes, 0.42}, std::pair{workingSet.bytesPerIteration, 1.0}})
            drawCard(
                context_.painter,
                {axis_.left, rowRect->center().y() - barHeight / 2,
                 std::max(2.0, axis_.mapToX(bytes) - axis_.left), barHeight},
                theme_.tintColor(getCacheLevelColor(theme_, caches, caches.findFittingLevel(bytes)),
                                 opacity),
                Qt::NoPen, 2);
        drawTextLine(context_.painter, *rowRect, toQString(formatBytes(workingSet.bytes)),
                     smallFont_, theme_.text, Qt::AlignRight);
        const auto formatFootprint = [&](double bytes) {
            return toQString(formatBytes(bytes) + ", which fits in " +
                             caches.getLevelName(caches.findFittingLevel(bytes)));
        };
        context_.hotspots.push_back({*rowRect,
                                     "One run of " + toQString(workingSet.name) +
                                         " accesses about " + formatFootprint(workingSet.bytes) +
                                         ".\nOne iteration accesses " +
                                         formatFootprint(workingSet.bytesPerIteration) + '.',
                                     makeSelection(schedule_, workingSet.loop)});
    }

    void paintStatement(ScheduleNode node) {
        const QColor color =
            theme_.getCategoryColor(schedule_.scheduledStatements[node.begin].statement);
        const auto strides = std::ranges::equal_range(report_.strides, node.begin, {},
                                                      &AccessStride::scheduledIndex);
        for (const AccessStride& stride : strides) {
            const std::optional<QRectF> rowRect = allocateRow(node);
            if (!rowRect)
                continue;
            const QString label = toQString(formatStatementReference(report_.variant, node.begin));
            const double textLeft = rowRect->left() + getBadgeSize(theme_, label).width() + 5;
            if (&stride == &strides.front())
                drawBadge(context_.painter, theme_, {textLeft - 5, rowRect->center().y()}, label,
                          color, true);
            const bool isWasteful = stride.lacksSpatialLocality(report_.caches);
            const QString patternText = (isWasteful ? "⚠ " : "") + toQString(formatStride(stride));
            // Beside the access, and aligned with the bars where there is space.
            const double preferredLeft =
                std::max(axis_.left + 3,
                         textLeft + getTextWidth(theme_.codeFont, toQString(stride.text)) + 7);
            const double patternLeft =
                drawBadge(context_.painter, theme_,
                          {std::min(rowRect->right(),
                                    preferredLeft + getBadgeSize(theme_, patternText).width()),
                           rowRect->center().y()},
                          patternText, isWasteful ? theme_.unknownColor : theme_.mutedText, false);
            drawTextLine(
                context_.painter,
                {QPointF(textLeft, rowRect->top()), QPointF(patternLeft - 6, rowRect->bottom())},
                toQString(stride.text), theme_.codeFont, theme_.text);
            Selection selection = makeStatementSelection(schedule_, node.begin);
            selection.array = stride.array;
            const char* verb = stride.isRead ? " reads and writes " : " writes ";
            context_.hotspots.push_back({*rowRect,
                                         label + (stride.isWritten ? verb : " reads ") +
                                             toQString(stride.text) + ".\nStride: " + patternText,
                                         selection});
        }
    }

    PaintContext& context_;
    const Theme& theme_;
    const MemoryReport& report_;
    const Schedule& schedule_;
    std::optional<ScheduleNode> selectedNode_;
    QFont smallFont_;
    double rowHeight_;
    std::vector<ScheduleNode> nodes_;
    double indent_;
    ByteAxis axis_;
    double top_ = 0;
};

} // namespace

Chart createLoopsChart(SharedReport report, Selection selection) {
    return [report = std::move(report), selection = std::move(selection)](PaintContext& context) {
        const Theme theme = scaleFontsToFill(*report, context.theme, context.availableSize);
        PaintContext scaledContext{context.painter, theme, context.availableSize,
                                   context.exposedRect};
        const double height = LoopsPainter(scaledContext, *report, selection).paint();
        context.hotspots = std::move(scaledContext.hotspots);
        return height;
    };
}

} // namespace lw
