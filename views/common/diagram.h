// A drawing that can be painted on the screen or exported to a file.
#pragma once

#include <QByteArray>
#include <QSizeF>

#include <functional>

class QPainter;

namespace lw {

struct Diagram {
    QSizeF size;
    /// Owns the data that it paints, and may run on any thread.
    std::function<void(QPainter&)> paint;
};

/// `format` is "svg", "png" or "pdf". Throws InputError for any other value.
QByteArray encodeDiagram(const Diagram& diagram, const std::string& format);

/// Puts `diagram` on the clipboard, as an image and as SVG.
void copyDiagram(const Diagram& diagram);

} // namespace lw
