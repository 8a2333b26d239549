#pragma once

#include "views/panes/tile_sizes.h"

#include <QWidget>

class QFormLayout;
class QSlider;

namespace lw {

/// A slider for each tile size in the edits that lead to the current variant.
class TileSliders : public QWidget {
    Q_OBJECT

public:
    explicit TileSliders(QWidget* parent = nullptr);

    void setHistory(const History& history);

signals:
    void rewriteRequested(std::size_t node, const std::string& script);

private:
    void addSlider(std::size_t index);

    QFormLayout* formLayout_;
    std::vector<std::string> edits_;
    std::vector<TileSize> tileSizes_;
    std::vector<QSlider*> sliders_;
};

} // namespace lw
