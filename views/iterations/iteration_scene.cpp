#include "views/iterations/iteration_scene.h"

#include "views/iterations/axis_painter.h"
#include "views/iterations/panel_grid.h"
#include "views/iterations/panel_painter.h"

#include <algorithm>
#include <utility>

namespace lw {

std::size_t countPlaybackPoints(const std::vector<IterationSample>& samples) {
    std::size_t count = 0;
    for (const IterationSample& sample : samples)
        count = std::max(count, sample.points.size());
    return count;
}

IterationScene::IterationScene(const std::vector<IterationSample>& samples,
                               const IterationStyle& style, Theme theme, DiagramSides sides)
    : samples_(&samples), theme_(std::move(theme)), colorMode_(style.colorMode),
      sides_(sides == DiagramSides::Both ? std::vector<bool>{false, true}
                                         : std::vector<bool>{sides == DiagramSides::Current}),
      legend_(selectArrowsAndBuildLegend(style)) {}

IterationLegend IterationScene::selectArrowsAndBuildLegend(const IterationStyle& style) {
    std::vector<DependenceArrow> allArrows;
    bool isThinned = false;
    for (const IterationSample& sample : *samples_) {
        const std::vector<DependenceArrow>& arrows =
            visibleArrows_.emplace_back(selectVisibleArrows(sample, style));
        for (const bool isCurrentSide : sides_) {
            drawnArrows_.push_back(thinArrowsBetweenNests(arrows, sample, isCurrentSide));
            isThinned |= drawnArrows_.back().size() < arrows.size();
            allArrows.append_range(drawnArrows_.back());
        }
    }
    return {*samples_, allArrows, isThinned, sides_.back(), colorMode_, theme_};
}

QSizeF IterationScene::layOut(const QRectF& area, const Viewpoint& viewpoint, double maxSpacing,
                              double maxLegendHeight) {
    panels_.clear();
    for (const IterationSample& sample : *samples_)
        for (const bool isCurrentSide : sides_)
            panels_.emplace_back(sample, isCurrentSide, theme_, viewpoint);
    legendRect_ = area;
    legendRect_.setTop(area.bottom() -
                       std::min(legend_.computeHeight(area.width()), maxLegendHeight));
    return arrangePanels(panels_, sides_.size(), {area.topLeft(), legendRect_.topRight()},
                         maxSpacing, viewpoint);
}

void IterationScene::paintBackground(QPainter& painter, bool isMoving,
                                     std::optional<std::size_t> skippedPanel) const {
    for (std::size_t index = 0; index < panels_.size(); ++index) {
        if (index == skippedPanel)
            continue;
        paintPanelAxes(painter, theme_, panels_[index]);
        const PanelPainter panelPainter(painter, theme_, panels_[index]);
        panelPainter.paintGroups();
        panelPainter.paintArrows(drawnArrows_[index], isMoving);
    }
    legend_.paint(painter, legendRect_);
}

void IterationScene::paintForeground(QPainter& painter, std::optional<std::size_t> playhead,
                                     std::optional<std::size_t> skippedPanel) const {
    for (std::size_t index = 0; index < panels_.size(); ++index) {
        if (index == skippedPanel)
            continue;
        paintPanelTitle(painter, theme_, panels_[index], playhead);
        const PanelPainter panelPainter(painter, theme_, panels_[index]);
        panelPainter.paintPoints(colorMode_, playhead);
        panelPainter.paintWitness(drawnArrows_[index]);
    }
}

} // namespace lw
