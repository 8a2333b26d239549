// A sequence of drawings, and its encoding as a GIF file.
#pragma once

#include <QByteArray>
#include <QSizeF>

#include <functional>

class QPainter;

namespace lw {

/// The functions own the data that they paint, and may run on any thread.
struct Animation {
    QSizeF size;
    std::size_t frameCount = 1;
    double frameMilliseconds = 100;
    std::function<void(QPainter&)> paintBackground;
    std::function<void(QPainter&, std::size_t frame)> paintFrame; ///< Over the background.
};

/// Returns a GIF that loops, and pauses on its last frame. The palette is that of the first and the
/// last frame. Throws std::runtime_error if giflib fails.
QByteArray encodeAnimation(const Animation& animation);

} // namespace lw
