#pragma once

#include "views/panes/heat_map.h"
#include "views/panes/tile_sizes.h"

#include <array>

class QComboBox;
class QLabel;
class QLineEdit;
class QPushButton;

namespace lw {

struct SweepAxis {
    TileSize tileSize;
    std::vector<long> values;
};

/// Chooses two tile sizes and their values, and shows the heat map.
class SweepView : public QWidget {
    Q_OBJECT

public:
    explicit SweepView(QWidget* parent = nullptr);

    void setTileSizes(std::vector<TileSize> tileSizes);
    const std::vector<TileSize>& getTileSizes() const { return tileSizes_; }

    /// Sets the default values for each of getTileSizes. They do not replace typed values.
    void setProposedValues(std::vector<std::vector<long>> proposedValues);
    /// Whether an axis has no typed values.
    bool usesProposedValues() const { return !hasTypedValues(0) || !hasTypedValues(1); }

    /// Returns the row axis, then the column axis. Throws InputError unless they form a valid grid.
    std::array<SweepAxis, 2> getAxes() const;

    void setState(bool isRunning, bool isTimingEnabled);
    void setStatus(const QString& text);
    HeatMap& getHeatMap() const { return *heatMap_; }

signals:
    void startRequested();
    void stopRequested();

private:
    bool hasTypedValues(std::size_t axis) const;
    void fillProposedValues(std::size_t axis);

    std::vector<TileSize> tileSizes_;
    std::vector<std::vector<long>> proposedValues_;
    std::array<QString, 2> proposedTexts_;
    std::array<QComboBox*, 2> sizeComboBoxes_{};
    std::array<QLineEdit*, 2> valueEdits_{};
    QPushButton* startStopButton_;
    QLabel* statusLabel_;
    HeatMap* heatMap_;
    bool isRunning_ = false;
};

} // namespace lw
