// The bar chart of the Results pane.
#pragma once

#include "views/common/theme.h"

#include <QLineF>
#include <QRectF>

class QPainter;

namespace lw {

struct ResultBar {
    QString label;
    std::optional<double> speedup;
    double relativeSpread = 0; ///< As a fraction of the speedup.
    QString speedupText;
    QString text; ///< The time or, without a speedup, the reason why there is none.
    QString tooltip;
    bool isCurrent = false;
    bool isProvisional = false;
    bool isRegression = false;
    bool isFromOtherMachine = false;
};

struct ResultBarLayout {
    QString label; ///< Elided to fit `labelRect`.
    QRectF labelRect;
    QRectF barRect;
    QLineF errorBar; ///< Clipped to the space between `labelRect` and `speedupRect`.
    QRectF speedupRect;
    QRectF textRect; ///< Empty if the chart is too narrow for the text.
};

double computeMinChartHeight(const Theme& theme, std::size_t barCount);

/// Returns one layout for each of `bars`.
std::vector<ResultBarLayout> layOutResultBars(const Theme& theme,
                                              const std::vector<ResultBar>& bars, QSizeF chartSize);

void paintResultBars(QPainter& painter, const Theme& theme, const std::vector<ResultBar>& bars,
                     QSizeF chartSize);

/// Elides `labels[index]` to `maxWidth`, keeping the part in which it differs from the others.
QString elideDistinctLabel(const QStringList& labels, qsizetype index, const QFont& font,
                           double maxWidth);

} // namespace lw
