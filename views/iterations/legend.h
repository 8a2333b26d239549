// The lines under the iteration diagram: what its symbols mean, and which iterations it shows.
#pragma once

#include "views/iterations/iteration_style.h"

class QPainter;

namespace lw {

class IterationLegend {
public:
    /// `arrows` are those that are drawn in any panel. `isThinned` says that some between nests
    /// are not. Without `showsCurrentSide`, omits what only the current schedule has.
    IterationLegend(const std::vector<IterationSample>& samples,
                    const std::vector<DependenceArrow>& arrows, bool isThinned,
                    bool showsCurrentSide, ColorMode colorMode, const Theme& theme);

    /// Returns the height that the entries need when they wrap at `width`.
    double computeHeight(double width) const;

    /// Omits the last entries if `area` is too low for them.
    void paint(QPainter& painter, const QRectF& area) const;

private:
    enum class Symbol : std::uint8_t { None, Dot, Box, Capsule, Arrow };

    struct Entry {
        QString label;
        Symbol symbol = Symbol::None;
        QColor fillColor = Qt::transparent;
        QPen pen = Qt::NoPen;
        bool isError = false;
    };

    void addWitnessEntry(const IterationSample& sample);
    void addGroupEntries(const std::vector<IterationSample>& samples);
    void addArrowEntries(const std::vector<DependenceArrow>& arrows, bool showsViolations);
    void addColorEntries(const IterationSample& sample, ColorMode colorMode);
    double getSymbolWidth(const Entry& entry) const;
    /// Returns the rectangle of each entry, relative to the legend's top left corner.
    std::vector<QRectF> layOutEntries(double width) const;
    void paintSymbol(QPainter& painter, const Entry& entry, const QRectF& box) const;

    Theme theme_;
    QFont font_;
    std::vector<Entry> entries_;
};

} // namespace lw
