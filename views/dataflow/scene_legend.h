// The strip below a graph: its caption, the meaning of its marks, and the scale of its overlay.
#pragma once

#include "views/dataflow/node_shapes.h"

namespace lw {

class SceneLegend {
public:
    SceneLegend() = default;
    /// `overlayNote` precedes the overlay's scale. Each text takes at most `maxLineCount` lines.
    SceneLegend(const DataflowScene& scene, const QString& overlayNote, double width,
                int maxLineCount);

    /// Zero if the scene needs no legend.
    double getHeight() const { return size_.height(); }
    /// The caption, the names of the marks and the overlay's note, on separate lines.
    const QString& getText() const { return text_; }
    void paint(QPainter& painter, QPointF topLeft, const Theme& theme) const;

private:
    struct Entry {
        QString text;
        ColorRole textColor = &Theme::text;
        std::optional<NodeMark> mark;
        std::optional<double> normalizedCost;
        QRectF box;
    };

    void addEntry(Entry entry);
    void addParagraph(const QString& text, ColorRole color, int maxLineCount);
    void addOverlayScale(const CostOverlay& overlay);

    std::vector<Entry> entries_;
    QString text_;
    QFont font_;
    double lineHeight_ = 0;
    QSizeF size_{0, 0};
};

} // namespace lw
