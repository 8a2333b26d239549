#include "views/panes/dependence_view.h"

#include "views/common/compact_controls.h"
#include "views/common/icons.h"
#include "views/common/theme.h"

#include <QHeaderView>
#include <QKeyEvent>
#include <QLineEdit>
#include <QMenu>
#include <QVBoxLayout>

#include <utility>

namespace lw {

DependenceView::DependenceView()
    : filterEdit_(new QLineEdit), filterButton_(new CompactButton(getIcon("funnel"), "Filters")),
      groupBox_(new QComboBox), table_(new DependenceTable),
      countLabel_(new CompactLabel("dependence count")),
      allArrowsButton_(new CompactButton(getIcon("x-circle"), "Show All Arrows", "Escape")) {
    filterEdit_->setObjectName("dependence filter");
    filterEdit_->setPlaceholderText("Filter");
    filterEdit_->setToolTip(escapeTooltip(
        "Statements, arrays, loops or any other text, such as \"S1 -> S2 flow\" (Ctrl+F)"));
    filterEdit_->setClearButtonEnabled(true);
    createFilterMenu();
    groupBox_->setObjectName("dependence grouping");
    groupBox_->setAccessibleName("Grouping");
    groupBox_->addItem("No groups");
    for (const auto& [title, column] : {std::pair("By pair", DependenceColumn::Pair),
                                        {"By array", DependenceColumn::Array},
                                        {"By kind", DependenceColumn::Kind},
                                        {"By loop", DependenceColumn::Loop}})
        groupBox_->addItem(title, static_cast<int>(column));
    allArrowsButton_->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    allArrowsButton_->setAutoRaise(false);
    QHBoxLayout* footerLayout = createCompactRow({countLabel_, allArrowsButton_}, countLabel_);
    auto* paneLayout = new QVBoxLayout(this);
    paneLayout->setContentsMargins({});
    paneLayout->setSpacing(0);
    paneLayout->addLayout(createCompactRow({filterEdit_, filterButton_, groupBox_}, filterEdit_));
    paneLayout->addWidget(table_, 1);
    paneLayout->addLayout(footerLayout);
    setFocusProxy(table_);

    connect(filterEdit_, &QLineEdit::textChanged, this, &DependenceView::queryChanged);
    connect(groupBox_, &QComboBox::currentIndexChanged, this, &DependenceView::queryChanged);
    connect(table_->horizontalHeader(), &QHeaderView::sortIndicatorChanged, this,
            &DependenceView::queryChanged);
    connect(table_, &DependenceTable::selectedCountChanged, this, &DependenceView::updateFooter);
    connect(allArrowsButton_, &QToolButton::clicked, table_, &DependenceTable::clearUserSelection);
    updateFooter();
}

void DependenceView::createFilterMenu() {
    auto* menu = new QMenu(this);
    const auto addFilterAction = [&](const QString& text, bool isChecked) {
        QAction* action = menu->addAction(text);
        action->setCheckable(true);
        action->setChecked(isChecked);
        connect(action, &QAction::toggled, this, &DependenceView::queryChanged);
        return action;
    };
    kindActions_ = {addFilterAction("Flow", true), addFilterAction("Anti", true),
                    addFilterAction("Output", true)};
    menu->addSeparator();
    violatedOnlyAction_ = addFilterAction("Violated Only", false);
    selectionOnlyAction_ = addFilterAction("Selection Only", false);
    menu->addSeparator();
    menu->addAction("Clear Filters", this, &DependenceView::clearFilters);
    filterButton_->setMenu(menu);
    filterButton_->setPopupMode(QToolButton::InstantPopup);
    connect(this, &DependenceView::queryChanged, filterButton_, [this] {
        const DependenceQuery query = getQuery();
        const bool isFiltering = query.includesKind != DependenceQuery().includesKind ||
                                 query.isViolatedOnly || isRestrictedToSelection();
        filterButton_->setIcon(isFiltering ? getIcon("funnel-fill") : getIcon("funnel"));
    });
}

DependenceQuery DependenceView::getQuery() const {
    DependenceQuery query{.text = filterEdit_->text().toStdString(),
                          .isViolatedOnly = violatedOnlyAction_->isChecked()};
    for (std::size_t kind = 0; kind < kindActions_.size(); ++kind)
        query.includesKind[kind] = kindActions_[kind]->isChecked();
    if (groupBox_->currentData().isValid())
        query.groupColumn = static_cast<DependenceColumn>(groupBox_->currentData().toInt());
    if (const QHeaderView& header = *table_->horizontalHeader();
        header.sortIndicatorSection() >= 0) {
        query.sortColumn = static_cast<DependenceColumn>(header.sortIndicatorSection());
        query.isDescending = header.sortIndicatorOrder() == Qt::DescendingOrder;
    }
    return query;
}

bool DependenceView::isRestrictedToSelection() const {
    return selectionOnlyAction_->isChecked();
}

void DependenceView::clearFilters() {
    filterEdit_->clear();
    for (QAction* action : kindActions_)
        action->setChecked(true);
    violatedOnlyAction_->setChecked(false);
    selectionOnlyAction_->setChecked(false);
}

void DependenceView::setList(std::shared_ptr<const DependenceList> list) {
    const char* message =
        list->dependences->empty() ? "No dependences" : "No dependence matches the filters";
    table_->setList(std::move(list), message);
}

void DependenceView::showMessage(const QString& text) {
    table_->setList(nullptr, text);
}

void DependenceView::updateFooter() {
    const DependenceList* list = table_->getModel().getList();
    const std::size_t selectedCount = table_->getModel().countSelectedDependences();
    allArrowsButton_->setVisible(selectedCount > 0);
    if (list == nullptr || list->dependences->empty())
        countLabel_->clear();
    else if (selectedCount > 0)
        countLabel_->setText(
            QString("%1 of %2 selected").arg(selectedCount).arg(list->dependences->size()));
    else
        countLabel_->setText(toQString(formatDependenceCounts(*list)));
}

/// Ctrl+F goes to the filter, even if the window has that shortcut too.
bool DependenceView::event(QEvent* event) {
    if ((event->type() != QEvent::ShortcutOverride && event->type() != QEvent::KeyPress) ||
        !static_cast<QKeyEvent*>(event)->matches(QKeySequence::Find))
        return QWidget::event(event);
    if (event->type() == QEvent::KeyPress) {
        filterEdit_->setFocus();
        filterEdit_->selectAll();
    }
    event->accept();
    return true;
}

} // namespace lw
