// The Explanation pane: the script by nest, with each nest's time and each step's contribution.
#pragma once

#include "views/common/diagram.h"
#include "views/panes/explanation_layout.h"

#include <QAbstractScrollArea>

namespace lw {

class ExplanationView : public QAbstractScrollArea {
    Q_OBJECT

public:
    ExplanationView();

    /// `status` says what is still missing, and may be empty. `explanation` may be null.
    void setExplanation(std::shared_ptr<const Explanation> explanation, const QString& status);
    const Explanation* getExplanation() const { return explanation_.get(); }
    const QString& getStatus() const { return status_; }

    /// Removes the highlight from the row that was clicked, unless `selection` is still its own.
    void setSelection(const Selection& selection);

    /// In the coordinates of the scrolled content.
    const ExplanationLayout& getLayout() const { return layout_; }

    Diagram createDiagram() const;

signals:
    void selected(const lw::Selection& selection);

protected:
    bool viewportEvent(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void changeEvent(QEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    using Row = ExplanationLayout::Row;

    void updateLayout();
    const Row* findRowAt(QPointF viewportPosition) const;
    void selectRow(const Row& row);
    void setHoveredRow(const Row* row);

    std::shared_ptr<const Explanation> explanation_;
    QString status_;
    ExplanationLayout layout_;
    QString selectedRowId_;
    QString hoveredRowId_;
};

} // namespace lw
