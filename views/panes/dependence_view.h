#pragma once

#include "views/panes/dependence_table.h"

class QComboBox;
class QLabel;
class QLineEdit;
class QToolButton;

namespace lw {

/// The table of dependences, with the controls that filter and group it.
class DependenceView : public QWidget {
    Q_OBJECT

public:
    DependenceView();

    /// Returns the state of the controls. The caller supplies the scope.
    DependenceQuery getQuery() const;
    bool isRestrictedToSelection() const;
    void clearFilters();

    void setList(std::shared_ptr<const DependenceList> list);
    /// Shows `text` instead of the rows.
    void showMessage(const QString& text);

    DependenceTable& getTable() const { return *table_; }
    Diagram createDiagram() const { return table_->createDiagram(); }
    QSize sizeHint() const override { return {340, 200}; }

signals:
    void queryChanged();

protected:
    bool event(QEvent* event) override;

private:
    void createFilterMenu();
    void updateFooter();

    QLineEdit* filterEdit_;
    QToolButton* filterButton_;
    std::array<QAction*, 3> kindActions_{}; ///< By DependenceKind.
    QAction* violatedOnlyAction_ = nullptr;
    QAction* selectionOnlyAction_ = nullptr;
    QComboBox* groupBox_;
    DependenceTable* table_;
    QLabel* countLabel_;
    QToolButton* allArrowsButton_;
};

} // namespace lw
