#pragma once

#include "views/common/diagram.h"
#include "views/common/theme.h"

#include <QWidget>

namespace lw {

struct HeatMapCell {
    enum class Rank : std::uint8_t {
        Other,
        Fastest, ///< Faster than every other cell, beyond noise.
        Tied,    ///< One of several cells that are within noise of the fastest.
    };

    std::optional<double> speedup;
    QString valueText; ///< The measurement or, without a speedup, the reason why there is none.
    QString spreadText;
    QString timeText;
    QString tooltip;
    Rank rank = Rank::Other;
};

struct HeatMapGrid {
    QString rowTitle;
    QString columnTitle;
    std::vector<long> rowValues;
    std::vector<long> columnValues;
    std::vector<HeatMapCell> cells; ///< In row-major order.
    std::optional<std::size_t> currentCell;
    bool isFromOtherMachine = false; ///< Such a grid is grey.
};

/// A heat map of speedups over two parameters, with the value printed in each cell.
class HeatMap : public QWidget {
    Q_OBJECT

public:
    explicit HeatMap(QWidget* parent = nullptr);

    void setGrid(HeatMapGrid grid);
    const HeatMapGrid& getGrid() const { return grid_; }
    /// Shown while the grid is empty.
    void setPlaceholderText(const QString& text);
    QRectF getCellRect(std::size_t cellIndex) const;
    Diagram createDiagram() const;
    QSize minimumSizeHint() const override;

signals:
    void cellActivated(std::size_t cellIndex);

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;

private:
    std::optional<std::size_t> findCellAt(QPointF position) const;

    HeatMapGrid grid_;
    QString placeholderText_;
};

} // namespace lw
