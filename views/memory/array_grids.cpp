#include "views/memory/array_grids.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

namespace lw {
namespace {

constexpr double gridGap = 10;
constexpr std::size_t trailLength = 24;

long getIntervalLength(Interval range) {
    return range.last - range.first + 1;
}

/// The grids of one side, in a flow layout. The other side has them `sideOffset` further right.
struct ArrayGridLayout {
    double elementSize = 0;
    double sideOffset = 0;
    double bottom = 0;
    std::vector<QRectF> gridRects;

    QRectF getGridRect(std::size_t grid, bool isOriginal) const {
        return gridRects[grid].translated(isOriginal ? 0 : sideOffset, 0);
    }
};

double computeMinGridWidth(const AccessTrace& trace, const ArrayGrid& grid, const Theme& theme) {
    return getTextWidth(makeBold(makeSmaller(theme.codeFont)),
                        toQString(trace.variant.kernel->arrays[grid.array].label)) +
           getTextWidth(makeSmaller(theme.font), " 000 lines");
}

QString formatGridNote(const AccessTrace& trace, const FootprintHighlight& highlight) {
    return highlight.title + (highlight.ranks.size() > 1 ? ", and as much of the original" : "") +
           QString(". Each bar is a cache line of %1 bytes. ").arg(trace.lineBytes) +
           toQString(trace.caption +
                     (highlight.footprintBytes ? ". The full footprint is up to " +
                                                     formatBytes(*highlight.footprintBytes)
                                               : "") +
                     '.');
}

/// Uses the largest element size that fits in `availableSize`.
ArrayGridLayout layOutArrayGrids(const AccessTrace& trace, const Theme& theme,
                                 QSizeF availableSize) {
    const double lineHeight = getLineHeight(makeSmaller(theme.font));
    const double sideOffset =
        std::floor(availableSize.width() / 2 - PaintContext::margin + gridGap);
    const double width = sideOffset - 2 * gridGap;
    std::vector<double> minWidths;
    double maxColumnCount = 1;
    for (const ArrayGrid& grid : trace.grids) {
        minWidths.push_back(std::min(width, computeMinGridWidth(trace, grid, theme)));
        maxColumnCount =
            std::max(maxColumnCount, static_cast<double>(getIntervalLength(grid.columns)));
    }
    const auto layOutAtSize = [&](double elementSize) {
        ArrayGridLayout result{elementSize, sideOffset, getLineHeight(theme.font) + lineHeight + 2};
        QPointF nextPosition(HUGE_VAL, 0);
        for (std::size_t index = 0; const ArrayGrid& grid : trace.grids) {
            const QSizeF size(elementSize * getIntervalLength(grid.columns),
                              elementSize * getIntervalLength(grid.rows));
            const double occupiedWidth = std::max(size.width(), minWidths[index++]);
            if (nextPosition.x() + occupiedWidth > width)
                nextPosition = {0, std::round(result.bottom) + lineHeight + 5};
            result.gridRects.emplace_back(nextPosition + QPointF(PaintContext::margin, 0), size);
            result.bottom = std::max(result.bottom, result.gridRects.back().bottom());
            nextPosition.rx() += std::floor(occupiedWidth) + gridGap;
        }
        return result;
    };
    // Reserves room for a long note, so that the grids stay in place when the highlight changes.
    const FootprintHighlight longHighlight{
        .ranks = {0, 1}, .title = "One tile of column_t", .footprintBytes = 888 << 20};
    const double maxBottom =
        availableSize.height() - gridGap -
        measureNoteHeight(theme, availableSize.width(), formatGridNote(trace, longHighlight));
    constexpr double minElementSize = 2;
    double upperBound = std::max(1.0, width / maxColumnCount);
    double fittingSize = std::min(minElementSize, upperBound);
    while (upperBound - fittingSize > 0.01) {
        const double middle = std::midpoint(fittingSize, upperBound);
        (layOutAtSize(middle).bottom <= maxBottom ? fittingSize : upperBound) = middle;
    }
    // Whole pixels look more even, but are not worth a large margin.
    const double wholeSize = std::floor(upperBound);
    return layOutAtSize(wholeSize >= 0.9 * fittingSize ? wholeSize : fittingSize);
}

class ArrayGridPainter {
public:
    ArrayGridPainter(PaintContext& context, const AccessTrace& trace,
                     const ArrayGridLayout& gridLayout, bool isOriginal)
        : context_(context), theme_(context.theme), trace_(trace), gridLayout_(gridLayout),
          isOriginal_(isOriginal),
          steps_(isOriginal ? trace.originalEntries : trace.currentEntries),
          gridByArray_(trace.variant.kernel->arrays.size()) {
        for (std::size_t index = 0; const ArrayGrid& grid : trace.grids) {
            gridByArray_[grid.array] = index++;
            elementStates_.emplace_back(getIntervalLength(grid.rows) *
                                        getIntervalLength(grid.columns));
        }
        accessedLines_.resize(elementStates_.size());
    }

    void paint(const FootprintHighlight& highlight) {
        const std::size_t currentRank = std::min(highlight.currentRank, steps_.size() - 1);
        if (highlight.isPlaying && highlight.ranks.size() == 1)
            for (std::size_t rank = currentRank - std::min(currentRank, trailLength);
                 rank < currentRank; ++rank)
                markAccesses(steps_[rank], Intensity::Faint, false);
        for (std::size_t index = 0; index < highlight.ranks.size(); ++index) {
            const std::size_t rank =
                isOriginal_ ? highlight.ranks.front() + index : highlight.ranks[index];
            if (rank < steps_.size())
                markAccesses(steps_[rank],
                             highlight.isPlaying && rank > currentRank ? Intensity::Faint
                                                                       : Intensity::Full,
                             true);
        }
        std::size_t totalLineCount = 0;
        for (std::size_t grid = 0; grid < elementStates_.size(); ++grid) {
            std::vector<long>& accessedLines = accessedLines_[grid];
            std::ranges::sort(accessedLines);
            accessedLines.erase(std::ranges::unique(accessedLines).begin(), accessedLines.end());
            totalLineCount += accessedLines.size();
            paintGrid(grid);
        }
        paintHeading(totalLineCount, steps_[currentRank].instance);
        context_.painter.setBrush(Qt::NoBrush);
        context_.painter.setPen(QPen(theme_.text, 1.4));
        for (const ElementAccess& access : steps_[currentRank].accesses)
            if (const std::optional<std::size_t> elementIndex = findElementIndex(access))
                context_.painter.drawRect(
                    getElementRangeRect(gridByArray_[access.array], *elementIndex, 1)
                        .adjusted(-1, -1, 1, 1));
    }

private:
    enum class Intensity : std::uint8_t { None, Faint, Full };
    struct ElementState {
        Intensity intensity = Intensity::None;
        std::size_t statement = 0;
    };

    static QString formatLineCount(std::size_t count) {
        return QString(count == 1 ? "%1 line" : "%1 lines").arg(count);
    }

    std::optional<std::size_t> findElementIndex(const ElementAccess& access) const {
        const ArrayGrid& grid = trace_.grids[gridByArray_[access.array]];
        if (access.row > grid.rows.last || access.column > grid.columns.last)
            return std::nullopt;
        return (access.row - grid.rows.first) * getIntervalLength(grid.columns) + access.column -
               grid.columns.first;
    }

    void markAccesses(const TraceEntry& step, Intensity intensity, bool countsLines) {
        for (const ElementAccess& access : step.accesses) {
            const std::size_t grid = gridByArray_[access.array];
            const std::optional<std::size_t> elementIndex = findElementIndex(access);
            if (countsLines &&
                (accessedLines_[grid].empty() || accessedLines_[grid].back() != access.line))
                accessedLines_[grid].push_back(access.line);
            if (elementIndex && elementStates_[grid][*elementIndex].intensity <= intensity)
                elementStates_[grid][*elementIndex] = {intensity, step.instance.statement};
        }
    }

    /// Returns the rectangle of `count` elements in a row, without the separator after them.
    QRectF getElementRangeRect(std::size_t grid, std::size_t elementIndex, long count) const {
        const long columnCount = getIntervalLength(trace_.grids[grid].columns);
        const double elementSize = gridLayout_.elementSize;
        const double separatorWidth = elementSize >= 3 ? 1 : 0;
        const auto index = static_cast<long>(elementIndex);
        const long row = index / columnCount;
        const auto getCorner = [&](long cornerColumn, long cornerRow) {
            return gridLayout_.getGridRect(grid, isOriginal_).topLeft() +
                   QPointF(std::round(elementSize * cornerColumn),
                           std::round(elementSize * cornerRow));
        };
        return QRectF(getCorner(index % columnCount, row),
                      getCorner(index % columnCount + count, row + 1))
            .adjusted(0, 0, -separatorWidth, -separatorWidth);
    }

    void paintGrid(std::size_t index) {
        const ArrayGrid& grid = trace_.grids[index];
        const QRectF box = gridLayout_.getGridRect(index, isOriginal_);
        const QFont font = makeSmaller(theme_.font);
        const QRectF titleRect(
            box.left(), box.top() - getLineHeight(font) - 1,
            std::min(gridLayout_.sideOffset - 2 * gridGap,
                     std::max(box.width(), computeMinGridWidth(trace_, grid, theme_))),
            getLineHeight(font));
        if (!context_.exposedRect.intersects(box.united(titleRect)))
            return;
        const QString label = toQString(trace_.variant.kernel->arrays[grid.array].label);
        const QString lineCountText =
            accessedLines_[index].empty() ? "" : formatLineCount(accessedLines_[index].size());
        const QFont labelFont = makeBold(makeSmaller(theme_.codeFont));
        const double labelWidth =
            std::min(getTextWidth(labelFont, label),
                     titleRect.width() - getTextWidth(font, lineCountText) - 5);
        drawTextLine(context_.painter,
                     {titleRect.topLeft(), QSizeF(labelWidth, titleRect.height())}, label,
                     labelFont, theme_.text);
        drawTextLine(context_.painter, titleRect.adjusted(labelWidth + 5, 0, 0, 0), lineCountText,
                     font, theme_.mutedText);
        context_.hotspots.push_back(
            {titleRect,
             QString("%1 has %2 elements of %3 bytes. Rows %4 to %5 and columns %6 to %7 are "
                     "drawn, with all planes on top of each other.")
                 .arg(label, toQString(grid.shapeText), QString::number(grid.elementBytes),
                      QString::number(grid.rows.first), QString::number(grid.rows.last),
                      QString::number(grid.columns.first), QString::number(grid.columns.last))});
        const long columnCount = getIntervalLength(grid.columns);
        for (long row = 0; row < getIntervalLength(grid.rows); ++row)
            for (long column = 0, lineIndex = 0; column < columnCount; ++lineIndex) {
                const long byteOffset =
                    grid.firstByteOffset + row * grid.rowBytes + column * grid.elementBytes;
                const long elementsInLine = std::clamp(
                    (trace_.lineBytes - byteOffset % trace_.lineBytes) / grid.elementBytes, 1L,
                    columnCount - column);
                paintCacheLine(index, row * columnCount + column, elementsInLine,
                               lineIndex % 2 == 1);
                column += elementsInLine;
            }
    }

    void paintCacheLine(std::size_t grid, std::size_t firstElement, long count, bool isDarker) {
        const std::span elementStates =
            std::span(elementStates_[grid]).subspan(firstElement, count);
        const ElementState strongestState =
            std::ranges::max(elementStates, {}, &ElementState::intensity);
        const bool showsElements = gridLayout_.elementSize >= 6;
        const QColor backgroundColor =
            strongestState.intensity == Intensity::None
                ? theme_.tintColor(theme_.text, isDarker ? 0.19 : 0.1)
                : theme_.tintColor(theme_.getCategoryColor(strongestState.statement),
                                   strongestState.intensity == Intensity::Full ? 0.36 : 0.2);
        const QRectF lineRect = getElementRangeRect(grid, firstElement, count);
        // The gap between cache lines is wider than that between elements.
        const QRectF paintedRect = lineRect.adjusted(0, 0, showsElements ? -1 : 0, 0);
        context_.painter.fillRect(paintedRect, backgroundColor);
        for (std::size_t elementIndex = firstElement; const ElementState& state : elementStates) {
            const QRectF elementRect = getElementRangeRect(grid, elementIndex++, 1);
            if (state.intensity != Intensity::None)
                context_.painter.fillRect(
                    elementRect.adjusted(0, 0, showsElements ? 0 : 1, 0) & paintedRect,
                    theme_.tintColor(theme_.getCategoryColor(state.statement),
                                     state.intensity == Intensity::Full ? 1 : 0.5));
            if (showsElements && elementRect.right() < lineRect.right())
                context_.painter.fillRect(
                    QRectF(elementRect.topRight(), QSizeF(1, elementRect.height())),
                    theme_.tintColor(backgroundColor, 0.7));
        }
    }

    void paintHeading(std::size_t lineCount, const StatementInstance& currentInstance) {
        const QFont smallFont = makeSmaller(theme_.codeFont);
        const QRectF box(PaintContext::margin + (isOriginal_ ? 0 : gridLayout_.sideOffset), 3,
                         gridLayout_.sideOffset - 2 * gridGap, getLineHeight(theme_.font));
        drawTextLine(context_.painter, box,
                     (isOriginal_ ? "Original: " : "Current: ") + formatLineCount(lineCount),
                     makeBold(theme_.font), theme_.text);
        drawTextLine(
            context_.painter, {box.bottomLeft(), QSizeF(box.width(), getLineHeight(smallFont))},
            toQString(formatInstance(trace_.variant.kernel->statements[currentInstance.statement],
                                     currentInstance.iteration)),
            smallFont, theme_.getCategoryColor(currentInstance.statement));
    }

    PaintContext& context_;
    const Theme& theme_;
    const AccessTrace& trace_;
    const ArrayGridLayout& gridLayout_;
    bool isOriginal_;
    const std::vector<TraceEntry>& steps_;
    std::vector<std::size_t> gridByArray_;
    std::vector<std::vector<ElementState>> elementStates_;
    std::vector<std::vector<long>> accessedLines_;
};

bool isTileLoop(const AccessTrace& trace, ScheduleNode node) {
    return isLoop(trace.variant.schedule, node) && trace.isTileLoop[node.begin][node.depth];
}

} // namespace

QString formatHighlightTitle(const AccessTrace& trace, ScheduleNode node) {
    const Schedule& schedule = trace.variant.schedule;
    if (!isLoop(schedule, node))
        return "One iteration";
    return (isTileLoop(trace, node) ? "One tile of " : "One run of ") +
           toQString(getLoopDimension(schedule, node).name);
}

FootprintHighlight computeFootprintHighlight(const MemoryScene& scene) {
    const AccessTrace& trace = *scene.trace;
    const std::optional<std::size_t> playhead = scene.playhead;
    const Schedule& schedule = trace.variant.schedule;
    if (trace.currentEntries.empty())
        return {};
    // A fraction that divides no loop evenly avoids the boundaries, where loops are short or empty.
    constexpr double defaultRankFraction = 0.437;
    const auto defaultRank = static_cast<std::size_t>(
        defaultRankFraction * static_cast<double>(trace.currentEntries.size()));
    std::size_t currentRank =
        std::min(playhead.value_or(defaultRank), trace.currentEntries.size() - 1);
    const std::size_t focusIndex =
        findSelectedStatement(schedule, {trace.focusStatement}).value_or(0);
    const std::size_t loopCount = schedule.scheduledStatements[focusIndex].loopDimensions.size();
    ScheduleNode node =
        findSelectedNode(schedule, scene.selection)
            .value_or(getEnclosingLoop(schedule, focusIndex,
                                       loopCount - std::min<std::size_t>(loopCount, 1)));
    const QString title = formatHighlightTitle(trace, node);
    if (playhead && !isLoop(schedule, node))
        return {{currentRank}, currentRank, true, title};
    const bool isTile = isTileLoop(trace, node);
    std::optional<double> footprintBytes;
    if (scene.report)
        if (const auto workingSet =
                std::ranges::find(scene.report->workingSets, node, &WorkingSet::loop);
            workingSet != scene.report->workingSets.end())
            footprintBytes = isTile ? workingSet->bytesPerIteration : workingSet->bytes;
    node.depth += isTile ? 1 : 0;
    std::vector<std::size_t> ranks = findEntriesInExecution(trace, node, currentRank);
    if (!playhead && !ranks.empty())
        currentRank = ranks.front();
    return {std::move(ranks), currentRank, playhead.has_value(), title, footprintBytes};
}

Chart createArrayGridsChart(std::shared_ptr<const AccessTrace> trace,
                            FootprintHighlight highlight) {
    return [trace = std::move(trace), highlight = std::move(highlight)](PaintContext& context) {
        if (trace->grids.empty())
            return context.drawNote(gridGap,
                                    "These iterations access no array element that can be drawn.");
        const ArrayGridLayout gridLayout =
            layOutArrayGrids(*trace, context.theme, context.availableSize);
        for (const bool isOriginal : {true, false})
            if (!context.exposedRect.isEmpty())
                ArrayGridPainter(context, *trace, gridLayout, isOriginal).paint(highlight);
        return context.drawNote(gridLayout.bottom + gridGap / 2,
                                formatGridNote(*trace, highlight)) +
               gridGap / 2;
    };
}

std::optional<GridElement> findElementAt(const AccessTrace& trace, const Theme& theme,
                                         QSizeF availableSize, QPointF position) {
    const ArrayGridLayout gridLayout = layOutArrayGrids(trace, theme, availableSize);
    for (const bool isOriginal : {true, false})
        for (std::size_t index = 0; const ArrayGrid& grid : trace.grids)
            if (const QRectF box = gridLayout.getGridRect(index++, isOriginal);
                box.adjusted(0, 0, -0.5, -0.5).contains(position)) {
                const QPointF offset = (position - box.topLeft()) / gridLayout.elementSize;
                return GridElement{isOriginal, grid.array,
                                   grid.rows.first + static_cast<long>(offset.y()),
                                   grid.columns.first + static_cast<long>(offset.x())};
            }
    return std::nullopt;
}

QRectF getElementRect(const AccessTrace& trace, const Theme& theme, QSizeF availableSize,
                      const GridElement& element) {
    const ArrayGridLayout gridLayout = layOutArrayGrids(trace, theme, availableSize);
    const auto grid = std::ranges::find(trace.grids, element.array, &ArrayGrid::array);
    return {gridLayout.getGridRect(grid - trace.grids.begin(), element.isOriginal).topLeft() +
                gridLayout.elementSize *
                    QPointF(element.column - grid->columns.first, element.row - grid->rows.first),
            QSizeF(gridLayout.elementSize, gridLayout.elementSize)};
}

std::optional<std::size_t> findNextAccess(const AccessTrace& trace, const GridElement& element,
                                          std::size_t rank) {
    const std::vector<TraceEntry>& steps =
        element.isOriginal ? trace.originalEntries : trace.currentEntries;
    for (std::size_t distance = 1; distance <= steps.size(); ++distance)
        for (const ElementAccess& access : steps[(rank + distance) % steps.size()].accesses)
            if (access.array == element.array && access.row == element.row &&
                access.column == element.column)
                return (rank + distance) % steps.size();
    return std::nullopt;
}

} // namespace lw
