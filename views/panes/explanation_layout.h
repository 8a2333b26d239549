// Arranges an explanation as a summary above cards, one for each nest, in as many columns as fit.
#pragma once

#include "model/reports/explanation.h"
#include "views/common/selection.h"
#include "views/common/theme.h"

#include <QRectF>

class QPainter;

namespace lw {

struct ExplanationLayout {
    /// A rounded rectangle, or one line of text if `text` is not empty.
    struct Item {
        QRectF rect;
        QColor color;
        QString text;
        QFont font;
        Qt::Alignment alignment = Qt::AlignLeft;
        double cornerRadius = 0;
    };

    /// A nest's heading, a statement or a step, which a click selects.
    struct Row {
        QRectF rect;
        QString id; ///< Stays the same when the rows are reordered.
        QString label;
        QString tooltip; ///< Plain text.
        Selection selection;
    };

    QSizeF size;
    std::vector<Item> cards; ///< Painted below the highlights.
    std::vector<Item> items;
    std::vector<Row> rows; ///< In reading order.
};

/// `status` says what is still missing, and may be empty. `explanation` may be null.
ExplanationLayout layOutExplanation(const Explanation* explanation, const QString& status,
                                    const Theme& theme, double width);

/// Paints those of `items` that intersect `visibleRect`.
void paintExplanationItems(QPainter& painter, const std::vector<ExplanationLayout::Item>& items,
                           const QRectF& visibleRect);

} // namespace lw
