#pragma once

#include "views/common/diagram.h"
#include "views/panes/dependence_model.h"

#include <QTableView>

namespace lw {

/// A click or an arrow key selects a dependence or a group; Ctrl and Shift extend the selection.
/// Escape, or a click below the rows, clears it.
class DependenceTable : public QTableView {
    Q_OBJECT

public:
    DependenceTable();

    /// `message` is shown if `list` is null or has no matches.
    void setList(std::shared_ptr<const DependenceList> list, const QString& message);
    const DependenceModel& getModel() const { return *model_; }
    const QString& getMessage() const { return message_; }

    /// Does not emit dependencesSelected.
    void deselectDependences();
    /// Emits dependencesSelected, as Escape does.
    void clearUserSelection() { selectDependenceRow(-1, {}); }

    Diagram createDiagram() const;

signals:
    /// The user has changed the selection. `dependences` is empty if it was cleared.
    void dependencesSelected(const std::vector<lw::Dependence>& dependences);
    void selectedCountChanged();

protected:
    bool event(QEvent* event) override;
    void changeEvent(QEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void paintEvent(QPaintEvent* event) override;

private:
    void updateSectionSizes();
    /// A negative `row` selects nothing.
    void selectDependenceRow(int row, Qt::KeyboardModifiers modifiers);
    void toggleGroup(int row);
    void copySelectedRows() const;
    void paintHeading(QPainter& painter, int row) const;

    DependenceModel* model_;
    QString message_;
    int anchorRow_ = 0; ///< Where a selection with Shift starts.
};

} // namespace lw
