// What the iteration diagram shows of a sample, and in which colours and pens.
#pragma once

#include "views/iterations/panel.h"

#include <QPen>

#include <set>

namespace lw {

enum class ColorMode : std::uint8_t { Statement, Time, Tile, Thread };

struct IterationStyle {
    ColorMode colorMode = ColorMode::Statement;
    std::set<DependenceKind> hiddenKinds;
    std::set<std::size_t> hiddenArrays;
    Viewpoint viewpoint;
};

/// Returns the arrows that `style` does not hide, one per pair of points, with the most important
/// last. Selected dependences are never hidden.
std::vector<DependenceArrow> selectVisibleArrows(const IterationSample& sample,
                                                 const IterationStyle& style);

/// The long arrows from one nest to another would cover both. Of those that are not violated,
/// keeps only the ones that end at one central instance of each statement.
std::vector<DependenceArrow> thinArrowsBetweenNests(std::vector<DependenceArrow> arrows,
                                                    const IterationSample& sample,
                                                    bool isCurrentSide);

QPen makeArrowPen(DependenceKind kind, const QColor& color, double width);

/// The outline and the fill of a group of iterations. No statement has their hues.
QPen getGroupPen(const Theme& theme, GroupKind kind);
QColor getGroupFillColor(const Theme& theme, GroupKind kind);

QColor withOpacity(QColor color, double opacity);

} // namespace lw
