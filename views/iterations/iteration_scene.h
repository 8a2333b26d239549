// The panels of the iteration diagram with their arrows and their legend, on the screen or in a
// file.
#pragma once

#include "views/iterations/legend.h"

namespace lw {

enum class DiagramSides : std::uint8_t { Both, Original, Current };

/// Returns the number of points of the largest of `samples`.
std::size_t countPlaybackPoints(const std::vector<IterationSample>& samples);

class IterationScene {
public:
    /// `samples` must outlive the scene. It has no panels until layOut is called.
    IterationScene(const std::vector<IterationSample>& samples, const IterationStyle& style,
                   Theme theme, DiagramSides sides = DiagramSides::Both);

    /// Fills `area`, with at most `maxSpacing` pixels between iterations. The legend takes at most
    /// `maxLegendHeight`. Returns the size that the panels need.
    QSizeF layOut(const QRectF& area, const Viewpoint& viewpoint, double maxSpacing,
                  double maxLegendHeight);

    /// For each sample: its original side, then its current side.
    const std::vector<Panel>& getPanels() const { return panels_; }
    const IterationLegend& getLegend() const { return legend_; }
    const QRectF& getLegendRect() const { return legendRect_; }

    /// The arrows that the style does not hide, and those of them that are drawn without hovering.
    const std::vector<DependenceArrow>& getVisibleArrows(std::size_t panel) const {
        return visibleArrows_[panel / sides_.size()];
    }
    const std::vector<DependenceArrow>& getDrawnArrows(std::size_t panel) const {
        return drawnArrows_[panel];
    }

    /// Paints what playback does not change. Omits the panel `skippedPanel`.
    void paintBackground(QPainter& painter, bool isMoving = false,
                         std::optional<std::size_t> skippedPanel = {}) const;
    /// Paints the titles and the points. Omits the panel `skippedPanel`.
    void paintForeground(QPainter& painter, std::optional<std::size_t> playhead,
                         std::optional<std::size_t> skippedPanel = {}) const;

private:
    IterationLegend selectArrowsAndBuildLegend(const IterationStyle& style);

    const std::vector<IterationSample>* samples_;
    Theme theme_;
    ColorMode colorMode_;
    std::vector<bool> sides_; ///< Whether each panel of a sample shows the current schedule.
    std::vector<std::vector<DependenceArrow>> visibleArrows_; ///< For each sample.
    std::vector<std::vector<DependenceArrow>> drawnArrows_;   ///< For each panel.
    IterationLegend legend_;
    std::vector<Panel> panels_;
    QRectF legendRect_;
};

} // namespace lw
