#include "views/iterations/legend.h"

#include "views/common/drawing.h"
#include "views/iterations/axis_painter.h"

#include <algorithm>

namespace lw {
namespace {

constexpr double legendMargin = 8;
constexpr double legendPadding = 3;

} // namespace

IterationLegend::IterationLegend(const std::vector<IterationSample>& samples,
                                 const std::vector<DependenceArrow>& arrows, bool isThinned,
                                 bool showsCurrentSide, ColorMode colorMode, const Theme& theme)
    : theme_(theme), font_(makeSmaller(theme.font)) {
    if (samples.empty())
        return;
    const IterationSample& sample = samples.front();
    if (showsCurrentSide) {
        addWitnessEntry(sample);
        addGroupEntries(samples);
    }
    addColorEntries(sample, colorMode);
    addArrowEntries(arrows, showsCurrentSide);
    if (sample.hasSelectedDependences)
        entries_.push_back({arrows.empty() ? "no arrow of the selected dependences is in view"
                                           : "only the selected dependences"});
    if (isThinned)
        entries_.push_back({"between nests: the arrows of one instance"});
    entries_.push_back(
        {toQString(samples.size() == 1 ? sample.caption
                                       : "A sample along each pair of axes" +
                                             formatParameterClause(*sample.variant.kernel,
                                                                   sample.window.parameters))});
}

void IterationLegend::addWitnessEntry(const IterationSample& sample) {
    if (sample.arrows.empty() || !sample.arrows.back().isWitness)
        return;
    const DependenceArrow& witness = sample.arrows.back();
    entries_.push_back({formatPoint(sample, witness.source) + " → " +
                            formatPoint(sample, witness.target) + " · " +
                            toQString(sample.witnessElement),
                        Symbol::Dot, Qt::transparent, QPen(theme_.illegalColor, 2), true});
}

void IterationLegend::addGroupEntries(const std::vector<IterationSample>& samples) {
    std::vector<GroupSize> sizes;
    bool hasMaskedLane = false;
    for (const IterationSample& sample : samples) {
        sizes.append_range(sample.groupSizes);
        for (const LaneStrip& strip : sample.currentLayout.strips)
            hasMaskedLane |= !strip.maskedPositions.empty();
    }
    // A group that one pair of axes hides is described by a pair that plots it.
    const auto getIdentity = [](const GroupSize& group) {
        return std::tie(group.kind, group.iterator, group.size);
    };
    std::ranges::sort(sizes, {}, [&](const GroupSize& group) {
        return std::pair(getIdentity(group), -group.drawnSize);
    });
    sizes.erase(std::ranges::unique(sizes, {}, getIdentity).begin(), sizes.end());
    for (const GroupKind kind : {GroupKind::Tile, GroupKind::RegisterBlock, GroupKind::Vector})
        if (const std::string text = describeGroups(sizes, kind); !text.empty())
            entries_.push_back({toQString(text),
                                kind == GroupKind::Vector ? Symbol::Capsule : Symbol::Box,
                                getGroupFillColor(theme_, kind), getGroupPen(theme_, kind)});
    if (hasMaskedLane)
        entries_.push_back({"masked lane", Symbol::Dot, theme_.background, QPen(theme_.mutedText)});
}

void IterationLegend::addArrowEntries(const std::vector<DependenceArrow>& arrows,
                                      bool showsViolations) {
    for (const DependenceKind kind :
         {DependenceKind::Flow, DependenceKind::Anti, DependenceKind::Output})
        if (std::ranges::contains(arrows, kind, &DependenceArrow::kind))
            entries_.push_back({toQString(toString(kind)), Symbol::Arrow, Qt::transparent,
                                makeArrowPen(kind, theme_.mutedText, 1.2)});
    if (showsViolations && std::ranges::any_of(arrows, &DependenceArrow::isViolated))
        entries_.push_back({"violated", Symbol::Arrow, Qt::transparent,
                            makeArrowPen(DependenceKind::Flow, theme_.illegalColor, 2)});
}

void IterationLegend::addColorEntries(const IterationSample& sample, ColorMode colorMode) {
    const auto addDot = [&](const QColor& color, const QString& label) {
        entries_.push_back({label, Symbol::Dot, color});
    };
    std::set<std::size_t> statements;
    std::set<int> threads;
    bool hasUntiledPoint = false;
    for (std::size_t point = 0; point < sample.points.size(); ++point) {
        statements.insert(sample.points[point].statement);
        threads.insert(sample.currentLayout.pointLayouts[point].threadIndex);
        hasUntiledPoint |= sample.currentLayout.pointLayouts[point].tileIndex < 0;
    }
    switch (colorMode) {
    case ColorMode::Time:
        addDot(theme_.getGradientColor(0), "first");
        addDot(theme_.getGradientColor(1), "last");
        break;
    case ColorMode::Tile:
        if (hasUntiledPoint)
            addDot(theme_.mutedText, "in no tile");
        break;
    case ColorMode::Thread:
        for (const int thread : threads)
            addDot(thread < 0 ? theme_.mutedText : theme_.getGroupColor(thread),
                   thread < 0 ? "serial" : QString("thread %1").arg(thread));
        break;
    default:
        for (const std::size_t statement : statements)
            addDot(theme_.getCategoryColor(statement),
                   toQString(sample.variant.kernel->statements[statement].label));
    }
}

double IterationLegend::getSymbolWidth(const Entry& entry) const {
    constexpr std::array relativeWidths{0.0, 0.85, 1.05, 1.65, 1.65};
    return relativeWidths[static_cast<std::size_t>(entry.symbol)] * getLineHeight(font_);
}

std::vector<QRectF> IterationLegend::layOutEntries(double width) const {
    const double lineHeight = getLineHeight(font_);
    std::vector<QRectF> boxes;
    boxes.reserve(entries_.size());
    QPointF position(legendMargin, legendPadding);
    for (const Entry& entry : entries_) {
        const double entryWidth = std::min(getSymbolWidth(entry) + getTextWidth(font_, entry.label),
                                           width - 2 * legendMargin);
        if (position.x() > legendMargin && position.x() + entryWidth > width - legendMargin)
            position = {legendMargin, position.y() + lineHeight};
        boxes.emplace_back(position, QSizeF(entryWidth, lineHeight));
        position.rx() += entryWidth + 0.7 * lineHeight;
    }
    return boxes;
}

double IterationLegend::computeHeight(double width) const {
    return entries_.empty() ? 0 : layOutEntries(width).back().bottom() + legendPadding;
}

void IterationLegend::paintSymbol(QPainter& painter, const Entry& entry, const QRectF& box) const {
    const double height = box.height() * (entry.symbol == Symbol::Dot ? 0.56 : 0.72);
    const QRectF symbolRect(
        box.left(), box.center().y() - height / 2,
        entry.symbol == Symbol::Dot ? height : getSymbolWidth(entry) - 0.3 * box.height(), height);
    if (entry.symbol == Symbol::Arrow) {
        const QPointF tail(symbolRect.left(), box.center().y());
        const QPointF tip(symbolRect.right(), box.center().y());
        painter.setPen(entry.pen);
        painter.drawLine(tail, tip - QPointF(5, 0));
        drawArrowHead(painter, tail, tip, 6, entry.pen.color());
    } else if (entry.symbol != Symbol::None) {
        drawCard(painter, symbolRect, entry.fillColor, entry.pen,
                 entry.symbol == Symbol::Box ? 0 : height / 2);
    }
}

void IterationLegend::paint(QPainter& painter, const QRectF& area) const {
    const std::vector<QRectF> boxes = layOutEntries(area.width());
    for (std::size_t index = 0; index < boxes.size() && boxes[index].bottom() <= area.height();
         ++index) {
        const Entry& entry = entries_[index];
        const QRectF box = boxes[index].translated(area.topLeft());
        paintSymbol(painter, entry, box);
        drawTextLine(painter, box.adjusted(getSymbolWidth(entry), 0, 1, 0), entry.label, font_,
                     entry.isError ? theme_.illegalColor : theme_.mutedText);
    }
}

} // namespace lw
