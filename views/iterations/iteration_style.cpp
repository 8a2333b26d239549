#include "views/iterations/iteration_style.h"

#include <algorithm>
#include <cmath>

namespace lw {
namespace {

double computeGridDistance(const GridPosition& lhs, const GridPosition& rhs) {
    return std::hypot(lhs[0] - rhs[0], lhs[1] - rhs[1], lhs[2] - rhs[2]);
}

/// Returns the one of `points` that is nearest to their centroid.
std::size_t findCentralPoint(const SampleLayout& side, const std::set<std::size_t>& points) {
    GridPosition centroid{};
    for (const std::size_t point : points)
        for (std::size_t axis = 0; axis < 3; ++axis)
            centroid[axis] +=
                side.pointLayouts[point].position[axis] / static_cast<double>(points.size());
    return std::ranges::min(points, {}, [&](std::size_t point) {
        return computeGridDistance(side.pointLayouts[point].position, centroid);
    });
}

} // namespace

std::vector<DependenceArrow> selectVisibleArrows(const IterationSample& sample,
                                                 const IterationStyle& style) {
    std::vector<DependenceArrow> arrows;
    std::ranges::copy_if(sample.arrows, std::back_inserter(arrows),
                         [&](const DependenceArrow& arrow) {
                             return arrow.isWitness || sample.hasSelectedDependences ||
                                    (!style.hiddenKinds.contains(arrow.kind) &&
                                     !style.hiddenArrays.contains(arrow.array));
                         });
    const auto getEndpoints = [](const DependenceArrow& arrow) {
        return std::pair(arrow.source, arrow.target);
    };
    std::ranges::sort(arrows, {}, [&](const DependenceArrow& arrow) {
        return std::tuple(getEndpoints(arrow), !arrow.isWitness, !arrow.isViolated, arrow.kind);
    });
    arrows.erase(std::ranges::unique(arrows, {}, getEndpoints).begin(), arrows.end());
    std::ranges::stable_sort(arrows, {}, [](const DependenceArrow& arrow) {
        return std::pair(arrow.isWitness, arrow.isViolated);
    });
    return arrows;
}

std::vector<DependenceArrow> thinArrowsBetweenNests(std::vector<DependenceArrow> arrows,
                                                    const IterationSample& sample,
                                                    bool isCurrentSide) {
    constexpr double minLength = 3.5;
    constexpr long maxArrowCount = 24;
    const SampleLayout& side = isCurrentSide ? sample.currentLayout : sample.originalLayout;
    const auto isOptional = [&](const DependenceArrow& arrow) {
        const PointLayout& source = side.pointLayouts[arrow.source];
        const PointLayout& target = side.pointLayouts[arrow.target];
        return source.nestIndex != target.nestIndex && !arrow.isWitness &&
               !(arrow.isViolated && isCurrentSide) &&
               computeGridDistance(source.position, target.position) > minLength;
    };
    if (sample.hasSelectedDependences || std::ranges::count_if(arrows, isOptional) <= maxArrowCount)
        return arrows;
    const auto getStatementPair = [&](const DependenceArrow& arrow) {
        return std::pair(sample.points[arrow.source].statement,
                         sample.points[arrow.target].statement);
    };
    std::map<std::pair<std::size_t, std::size_t>, std::set<std::size_t>> targets;
    for (const DependenceArrow& arrow : arrows)
        if (isOptional(arrow))
            targets[getStatementPair(arrow)].insert(arrow.target);
    for (auto& [statements, points] : targets)
        points = {findCentralPoint(side, points)};
    std::erase_if(arrows, [&](const DependenceArrow& arrow) {
        return isOptional(arrow) && !targets.at(getStatementPair(arrow)).contains(arrow.target);
    });
    return arrows;
}

QPen makeArrowPen(DependenceKind kind, const QColor& color, double width) {
    QPen pen(color, width, Qt::SolidLine, Qt::FlatCap);
    if (kind != DependenceKind::Flow)
        pen.setDashPattern(kind == DependenceKind::Anti ? QList<double>{3, 2}
                                                        : QList<double>{1, 1.5});
    return pen;
}

QPen getGroupPen(const Theme& theme, GroupKind kind) {
    switch (kind) {
    case GroupKind::Tile: return {theme.tintColor(theme.text, 0.6), 1};
    case GroupKind::RegisterBlock: return {theme.tintColor(theme.getGroupColor(1), 0.7), 1};
    default: return Qt::NoPen;
    }
}

QColor getGroupFillColor(const Theme& theme, GroupKind kind) {
    switch (kind) {
    case GroupKind::Tile: return withOpacity(theme.text, 0.07);
    case GroupKind::RegisterBlock: return withOpacity(theme.getGroupColor(1), 0.06);
    default: return theme.tintColor(theme.getGroupColor(0), 0.24);
    }
}

QColor withOpacity(QColor color, double opacity) {
    color.setAlphaF(static_cast<float>(opacity));
    return color;
}

} // namespace lw
