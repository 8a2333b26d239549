// The loop nest as a column of cards.
#pragma once

#include "views/common/diagram.h"
#include "views/nest/row_card.h"

#include <set>

namespace lw {

/// What is painted over a layout without changing its geometry. Rows are given by their indices.
struct NestOverlay {
    std::optional<std::size_t> selectedRow;
    std::set<std::size_t> highlightedRows;
    std::span<const RowTime> rowTimes; ///< Ignored unless it has one element for each row.
    bool showsBadges = true;
};

class NestLayout {
public:
    /// The descendants of `foldedRows` are hidden, but keep their indices.
    NestLayout(std::vector<OutlineRow> rows, Theme theme, double width,
               const std::set<std::size_t>& foldedRows = {});

    const std::vector<OutlineRow>& getRows() const { return rows_; }
    const Theme& getTheme() const { return style_.theme; }
    QSizeF getSize() const { return size_; }
    const RowCard& getCard(std::size_t row) const { return placements_[row].card; }
    /// Null for a hidden row.
    const QRectF& getRowRect(std::size_t row) const { return placements_[row].box; }

    /// Returns the bounding rectangle of `row` and its visible descendants.
    const QRectF& getSubtreeRect(std::size_t row) const { return placements_[row].subtreeBox; }

    bool isHidden(std::size_t row) const { return getRowRect(row).isNull(); }
    std::optional<std::size_t> findParentRow(std::size_t row) const {
        return placements_[row].parentRow;
    }
    /// Returns `row`, or the folded loop that hides it.
    std::size_t findVisibleRow(std::size_t row) const;
    std::optional<std::size_t> findRowAt(QPointF position) const;
    std::optional<std::size_t> findRowByNode(ScheduleNode node) const;

    /// These are empty if `row` has no such element.
    QRectF getVectorBadgeRect(std::size_t row) const;
    QRectF getFoldButtonRect(std::size_t row) const;

    /// Leaves the geometry unchanged, so that a drag can continue.
    void updateVectorVerdicts(const std::vector<OutlineRow>& rows);

    /// Paints the rows that intersect `visibleRect`.
    void paint(QPainter& painter, const QRectF& visibleRect, const NestOverlay& overlay) const;

private:
    struct RowPlacement {
        RowCard card;
        QRectF box;
        QRectF subtreeBox;
        std::optional<std::size_t> parentRow;
    };

    double getRowLeft(std::size_t depth) const;
    void appendRow(std::size_t row, std::size_t foldedRowCount);
    void appendBarriers(const OutlineRow& row, bool isAbove, std::size_t maxDepth);
    void paintRow(QPainter& painter, std::size_t row, const NestOverlay& overlay) const;
    void paintBarriers(QPainter& painter, const QRectF& visibleRect) const;
    void paintTimeLegend(QPainter& painter) const;

    std::vector<OutlineRow> rows_;
    NestStyle style_;
    double margin_;
    double indentWidth_;
    std::vector<RowPlacement> placements_;
    std::vector<std::pair<QRectF, QString>> barriers_;
    QRectF legendRect_;
    QSizeF size_;
};

Diagram createNestDiagram(const std::vector<OutlineRow>& rows,
                          const std::vector<RowTime>& rowTimes = {},
                          const std::set<std::size_t>& foldedRows = {});

} // namespace lw
