#pragma once

#include "views/common/selection.h"
#include "views/nest/nest_drag.h"
#include "views/nest/row_time.h"

#include <QAbstractScrollArea>

namespace lw {

/// The loop nest, whose rows can be reordered by dragging, and whose loops fold.
class NestView : public QAbstractScrollArea {
    Q_OBJECT

public:
    explicit NestView(QWidget* parent = nullptr);

    void setNest(Variant variant, std::vector<OutlineRow> rows);
    /// `rows` are those of the nest, after addVectorVerdicts.
    void setVectorVerdicts(const std::vector<OutlineRow>& rows);
    /// `rowTimes` is empty, or has one element for each node of getScheduleNodes.
    void setRowTimes(std::vector<RowTime> rowTimes);
    /// Unfolds the loops that hide a selected or highlighted row.
    void setSelection(const Selection& selection);
    void setPreviews(StepPreviews previews);
    void addPreview(const std::string& step, StepPreview preview);

    const std::vector<OutlineRow>& getRows() const { return layout_.getRows(); }
    const StepPreviews& getPreviews() const { return previews_; }

    const Variant& getVariant() const { return variant_; }
    const std::vector<RowTime>& getRowTimes() const { return rowTimes_; }
    const NestLayout& getLayout() const { return layout_; }

    /// In the viewport's coordinates. Empty if a folded loop hides the row.
    QRect getRowRect(std::size_t row) const;
    /// Returns the selected row, or the folded loop that hides it.
    std::optional<std::size_t> findSelectedRow() const;

    bool isFolded(std::size_t row) const { return layout_.getCard(row).isFolded(); }
    void setFolded(std::size_t row, bool shouldFold);
    /// Folds the outermost loops that have siblings, or the outermost loop if none has.
    void foldNests();
    void unfoldAll();

    /// Returns the nest with its folds and times.
    Diagram createDiagram() const;

    QSize sizeHint() const override { return {340, 360}; }

signals:
    void selected(const lw::Selection& selection);
    void stepRequested(const std::string& step);
    /// Emitted on a double click or Return.
    void activated();
    /// Emitted when the badge of the selected loop is clicked, or on Return.
    void reportRequested();
    void menuRequested(QPoint globalPosition);
    /// `text` describes the effect of the drag in progress; it is empty when the drag ends.
    void descriptionChanged(const QString& text);

protected:
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void changeEvent(QEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void contextMenuEvent(QContextMenuEvent* event) override;
    bool viewportEvent(QEvent* event) override;

private:
    QPointF getScrollOffset() const;
    std::optional<std::size_t> findRow(const Selection& selection) const;
    std::vector<std::size_t> findOtherLoopRows() const;
    std::set<std::size_t> findFoldedRows(const std::vector<OutlineRow>& rows) const;
    void setFoldedRows(const std::set<std::size_t>& foldedRows);
    void selectRow(std::size_t row);
    bool navigateWithKey(int key);
    void layOutRows(std::vector<OutlineRow> rows);
    void updateScrollBars();
    void scrollToRange(double top, double bottom);
    void describeDrag();
    void endDrag();

    Variant variant_;
    NestLayout layout_;
    std::vector<RowTime> rowTimes_;
    Selection selection_;
    /// Like the selection, a fold identifies its loop through a statement, and so survives steps.
    std::vector<Selection> foldedLoops_;
    StepPreviews previews_;
    std::optional<QPointF> pressPosition_;
    std::optional<NestDrag> drag_;
};

} // namespace lw
