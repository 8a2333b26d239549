#include "views/iterations/iteration_diagram.h"

#include "views/iterations/playback_bar.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace lw {
namespace {

/// A scene that owns its samples, and is no larger than they need.
struct ExportedScene {
    ExportedScene(std::vector<IterationSample> sceneSamples, const IterationStyle& style,
                  DiagramSides sides)
        : samples(std::move(sceneSamples)),
          scene(samples, style, Theme::createPrintTheme(), sides) {
        constexpr double maxSpacing = 46;
        constexpr double maxLegendHeight = std::numeric_limits<double>::infinity();
        const Viewpoint viewpoint{style.viewpoint.yaw, style.viewpoint.pitch};
        const double maxWidth = sides == DiagramSides::Both ? 900 : 560;
        const double maxHeight =
            samples.size() == 1 ? 620 : 280 * std::ceil(static_cast<double>(samples.size()) / 2);
        size = scene.layOut({0, 0, maxWidth, maxHeight}, viewpoint, maxSpacing, maxLegendHeight);
        size.setWidth(std::ceil(std::max(size.width(), 0.7 * maxWidth)));
        size.setHeight(std::ceil(size.height() + scene.getLegend().computeHeight(size.width())));
        scene.layOut({QPointF(), size}, viewpoint, maxSpacing, maxLegendHeight);
    }

    const std::vector<IterationSample> samples;
    IterationScene scene;
    QSizeF size;
};

} // namespace

Diagram createIterationDiagram(const std::vector<IterationSample>& samples,
                               const IterationStyle& style, DiagramSides sides) {
    const auto exported = std::make_shared<const ExportedScene>(samples, style, sides);
    return {exported->size, [exported](QPainter& painter) {
                exported->scene.paintBackground(painter);
                exported->scene.paintForeground(painter, std::nullopt);
            }};
}

Animation createIterationAnimation(const std::vector<IterationSample>& samples,
                                   const IterationStyle& style, double speed) {
    constexpr std::size_t maxFrameCount = 300;
    const auto exported = std::make_shared<const ExportedScene>(samples, style, DiagramSides::Both);
    const std::size_t pointCount = std::max(1UZ, countPlaybackPoints(samples));
    const std::size_t frameCount = std::min(pointCount, maxFrameCount);
    return {.size = exported->size,
            .frameCount = frameCount,
            .frameMilliseconds = computePointMilliseconds(pointCount) / speed *
                                 static_cast<double>(pointCount) / static_cast<double>(frameCount),
            .paintBackground =
                [exported](QPainter& painter) { exported->scene.paintBackground(painter); },
            .paintFrame =
                [=](QPainter& painter, std::size_t frame) {
                    exported->scene.paintForeground(painter,
                                                    (frame + 1) * pointCount / frameCount - 1);
                }};
}

} // namespace lw
