#include "views/code/diff_view.h"

#include "views/code/diff_column.h"
#include "views/code/find_bar.h"
#include "views/common/compact_controls.h"
#include "views/common/icons.h"
#include "views/common/widgets.h"

#include <QButtonGroup>
#include <QGridLayout>
#include <QScopedValueRollback>
#include <QScrollBar>
#include <QShortcut>

#include <algorithm>
#include <utility>

namespace lw {
namespace {

/// A picker starts with the items that follow the edits: Previous, on the left only, and Current.
constexpr BySide<int> followingItemCounts{2, 1};

QString formatDiffNodeTitle(const History::Node& node) {
    constexpr qsizetype maxEditLength = 120;
    if (!node.name.empty())
        return "★ " + toQString(node.name).simplified();
    const std::vector<std::string>& edits = node.exploration->edits;
    if (edits.empty())
        return "original";
    const QString edit = toQString(edits.back()).simplified();
    return QString("%1. %2")
        .arg(edits.size())
        .arg(edit.size() > maxEditLength ? edit.left(maxEditLength) + "…" : edit);
}

} // namespace

DiffView::DiffView()
    : findBar_(new FindBar(this)), modeButtons_(new QButtonGroup(this)),
      summaryLabel_(new CompactLabel("diff summary")),
      previousButton_(new CompactButton(getIcon("arrow-up"), "Previous Change", "Shift+F7")),
      nextButton_(new CompactButton(getIcon("arrow-down"), "Next Change", "F7")),
      unfoldButton_(new CompactButton(getIcon("arrows-expand"), "Show Unchanged Lines")),
      wrapButton_(new CompactButton(getIcon("text-wrap"), "Wrap Lines in One Column", "Alt+Z")),
      pickers_{new CompactComboBox("left variant"), new CompactComboBox("right variant")},
      resultLabels_{new CompactLabel("left result"), new CompactLabel("right result")},
      columns_{new DiffColumn(*findBar_), new DiffColumn(*findBar_)},
      messageLabel_(new TextLabel("diff message")) {
    messageLabel_->setAlignment(Qt::AlignCenter);
    messageLabel_->setMargin(8);
    auto* columnLayout = new QHBoxLayout;
    columnLayout->setSpacing(1);
    for (std::size_t side = 0; side < 2; ++side) {
        columnLayout->addWidget(columns_[side], 1);
        connectColumn(side);
    }
    columnLayout->addWidget(messageLabel_, 1);
    auto* paneLayout = new QVBoxLayout(this);
    paneLayout->setContentsMargins({});
    paneLayout->setSpacing(0);
    paneLayout->addLayout(createToolRow());
    paneLayout->addLayout(createPickerRow());
    paneLayout->addWidget(findBar_);
    paneLayout->addLayout(columnLayout, 1);
    columns_[0]->setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    setFocusProxy(columns_[1]);
    setFocusPolicy(Qt::ClickFocus);

    findBar_->interceptKeys(*this);
    // Folded lines could not be found.
    connect(findBar_, &FindBar::openChanged, this, [this](bool isOpen) {
        if (isOpen && !folds_.empty()) {
            folds_.clear();
            fillColumns(getTopRow());
        }
        updateSummary();
    });
    showMessage({});
}

QLayout* DiffView::createToolRow() {
    for (const char* label : {"Nest", "Steps", "Code"}) {
        auto* button = new CompactButton({}, label);
        button->setCheckable(true);
        modeButtons_->addButton(button, static_cast<int>(modeButtons_->buttons().size()));
    }
    modeButtons_->button(0)->setChecked(true);
    unfoldButton_->setCheckable(true);
    wrapButton_->setCheckable(true);
    auto* findButton = new CompactButton(getIcon("search"), "Find", "Ctrl+F");
    connect(findButton, &QToolButton::clicked, findBar_, &FindBar::openBar);
    connect(modeButtons_, &QButtonGroup::idClicked, this, &DiffView::requestChanged);
    for (QToolButton* button : {previousButton_, nextButton_}) {
        const bool isForward = button == nextButton_;
        connect(button, &QToolButton::clicked, this, [this, isForward] { goToChange(isForward); });
        new QShortcut(QKeySequence(isForward ? "F7" : "Shift+F7"), this, button,
                      &QToolButton::click, Qt::WidgetWithChildrenShortcut);
    }
    connect(unfoldButton_, &QToolButton::toggled, this, [this] {
        resetFolds();
        fillColumns(getTopRow());
    });
    connect(wrapButton_, &QToolButton::toggled, this, [this](bool isWrapped) {
        fillColumns(getTopRow());
        for (DiffColumn* column : columns_)
            column->setWrapsLines(isWrapped);
    });
    return createCompactRow({modeButtons_->button(0), modeButtons_->button(1),
                             modeButtons_->button(2), summaryLabel_, previousButton_, nextButton_,
                             unfoldButton_, wrapButton_, findButton},
                            summaryLabel_);
}

QLayout* DiffView::createPickerRow() {
    auto* grid = new QGridLayout;
    grid->setContentsMargins(3, 0, 3, 3);
    grid->setHorizontalSpacing(6);
    grid->setVerticalSpacing(2);
    for (int side = 0; side < 2; ++side) {
        pickers_[side]->setAccessibleName(side == 0 ? "Left variant" : "Right variant");
        resultLabels_[side]->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
        grid->addWidget(pickers_[side], 0, side);
        grid->addWidget(resultLabels_[side], 1, side);
        grid->setColumnStretch(side, 1);
        connect(pickers_[side], &QComboBox::activated, this, [this] {
            updateFollowingItems();
            emit requestChanged();
        });
    }
    return grid;
}

void DiffView::connectColumn(std::size_t side) {
    DiffColumn* column = columns_[side];
    column->setAccessibleName(side == 0 ? "Left side of the diff" : "Right side of the diff");
    for (const auto getScrollBar :
         {&QAbstractScrollArea::verticalScrollBar, &QAbstractScrollArea::horizontalScrollBar})
        connect((column->*getScrollBar)(), &QScrollBar::valueChanged, this,
                [this, otherScrollBar = (columns_[1 - side]->*getScrollBar)()](int value) {
                    // The other bar may clamp `value`, which must not feed back.
                    if (isSynchronizingScrollBars_ || wrapButton_->isChecked())
                        return;
                    const QScopedValueRollback rollback(isSynchronizingScrollBars_, true);
                    otherScrollBar->setValue(value);
                });
    connect(column, &CodeEditor::wrappingChanged, wrapButton_, &QToolButton::setChecked);
    connect(column, &DiffColumn::foldClicked, this, [this](std::size_t row) {
        std::erase_if(folds_, [row](const DiffRange& fold) { return fold.begin == row; });
        fillColumns(getTopRow());
    });
}

void DiffView::setHistory(const History& history) {
    nodeTitles_.clear();
    parentByNode_.clear();
    for (const History::Node& node : history.getNodes()) {
        nodeTitles_ << formatDiffNodeTitle(node);
        parentByNode_.push_back(node.parent);
    }
    currentNode_ = history.getCurrentIndex();
    for (std::size_t side = 0; side < 2; ++side) {
        QComboBox& picker = *pickers_[side];
        const int chosenIndex = picker.currentIndex();
        picker.clear();
        picker.addItems(QStringList(followingItemCounts[side], QString()) + nodeTitles_);
        picker.setCurrentIndex(chosenIndex < picker.count() ? std::max(0, chosenIndex) : 0);
    }
    updateFollowingItems();
}

void DiffView::resetVariants() {
    parentByNode_.clear();
    for (QComboBox* picker : pickers_)
        picker->clear();
}

BySide<std::size_t> DiffView::getChosenNodes() const {
    BySide<std::size_t> nodes{};
    if (parentByNode_.empty())
        return nodes;
    for (std::size_t side = 0; side < 2; ++side) {
        const int node = pickers_[side]->currentIndex() - followingItemCounts[side];
        nodes[side] = node < 0 ? currentNode_ : static_cast<std::size_t>(node);
    }
    if (pickers_[0]->currentIndex() == 0)
        nodes[0] = parentByNode_[nodes[1]];
    return nodes;
}

void DiffView::updateFollowingItems() {
    const auto getTitle = [this](std::size_t node) {
        return nodeTitles_[static_cast<qsizetype>(node)];
    };
    pickers_[0]->setItemText(0, "Previous: " + getTitle(parentByNode_[getChosenNodes()[1]]));
    for (std::size_t side = 0; side < 2; ++side) {
        pickers_[side]->setItemText(followingItemCounts[side] - 1,
                                    "Current: " + getTitle(currentNode_));
        pickers_[side]->setToolTip(escapeTooltip(pickers_[side]->currentText()));
    }
}

DiffMode DiffView::getMode() const {
    return static_cast<DiffMode>(modeButtons_->checkedId());
}

void DiffView::setDiff(std::shared_ptr<const TextDiff> diff, std::size_t startLine) {
    diff_ = std::move(diff);
    currentChange_.reset();
    resetFolds();
    if (!diff_ || diff_->changes.empty()) {
        fillColumns(0);
        return;
    }
    const auto startRow = static_cast<std::size_t>(
        std::ranges::find_if(diff_->rows,
                             [&](const DiffRow& row) { return row.lines[1] >= startLine; }) -
        diff_->rows.begin());
    const auto change = std::ranges::upper_bound(diff_->changes, startRow, {}, &DiffRange::end);
    const bool startsAtTop = startLine == 0 || change == diff_->changes.end();
    fillColumns(startsAtTop ? 0 : startRow);
    layout()->activate(); // Columns that were hidden have no size yet.
    if (startsAtTop || change->begin >= startRow)
        scrollToChange(startsAtTop ? 0 : change - diff_->changes.begin());
}

void DiffView::showMessage(const QString& text) {
    messageLabel_->setText(text);
    setDiff(nullptr);
}

void DiffView::setResultTexts(const BySide<QString>& resultTexts) {
    for (std::size_t side = 0; side < 2; ++side)
        resultLabels_[side]->setText(resultTexts[side]);
}

void DiffView::resetFolds() {
    folds_.clear();
    if (diff_ && getMode() == DiffMode::Code && !unfoldButton_->isChecked() && !findBar_->isOpen())
        folds_ = findFoldableRows(*diff_);
}

std::size_t DiffView::getTopRow() const {
    const std::vector<DiffLine>& lines = columns_[1]->getContent().lines;
    const auto topLine = static_cast<std::size_t>(columns_[1]->getTopLine());
    return topLine < lines.size() ? lines[topLine].row : 0;
}

void DiffView::fillColumns(std::size_t topRow) {
    const bool isUnified = wrapButton_->isChecked();
    const bool hadFocus = columns_[0]->hasFocus();
    messageLabel_->setVisible(!diff_);
    columns_[0]->setVisible(diff_ && !isUnified);
    columns_[1]->setVisible(diff_ != nullptr);
    if (hadFocus && isUnified)
        columns_[1]->setFocus();
    for (std::size_t side = 0; side < 2; ++side) {
        DiffColumnContent content{diff_};
        if (!columns_[side]->isHidden())
            content.lines = isUnified ? layOutUnifiedDiff(*diff_, folds_)
                                      : layOutDiffSide(*diff_, side, folds_);
        columns_[side]->setContent(std::move(content));
    }
    for (DiffColumn* column : columns_)
        column->setTopLine(static_cast<int>(findLineOfRow(column->getContent().lines, topRow)));
    updateSummary();
}

void DiffView::goToChange(bool isForward) {
    if (!diff_ || diff_->changes.empty())
        return;
    const std::vector<DiffRange>& changes = diff_->changes;
    std::size_t change = 0;
    if (currentChange_ && columns_[1]->isLineVisible(findLineOfChange(*currentChange_))) {
        change = *currentChange_ + (isForward ? 1 : 0);
    } else {
        const std::size_t topRow = getTopRow();
        change = std::ranges::lower_bound(changes, topRow, {}, &DiffRange::begin) - changes.begin();
    }
    change = (isForward ? change : change + changes.size() - 1) % changes.size();
    currentChange_ = change;
    scrollToChange(change);
    updateSummary();
}

int DiffView::findLineOfChange(std::size_t change) const {
    return static_cast<int>(
        findLineOfRow(columns_[1]->getContent().lines, diff_->changes[change].begin));
}

/// Either column may be the last to finish loading.
void DiffView::scrollToChange(std::size_t change) {
    for (DiffColumn* column : columns_)
        if (!column->isHidden())
            column->scrollToLine(findLineOfChange(change));
}

void DiffView::updateSummary() {
    const std::size_t changeCount = diff_ ? diff_->changes.size() : 0;
    QString summary;
    if (currentChange_)
        summary = QString("Change %1 of %2").arg(*currentChange_ + 1).arg(changeCount);
    else if (changeCount > 0)
        summary = QString(changeCount == 1 ? "%1 change" : "%1 changes").arg(changeCount);
    else if (diff_)
        summary = "No changes";
    if (diff_ && diff_->isTruncated)
        summary += QString(" in the first %L1 lines").arg(maxDiffLineCount);
    summaryLabel_->setText(summary);
    previousButton_->setEnabled(changeCount > 0);
    nextButton_->setEnabled(changeCount > 0);
    unfoldButton_->setVisible(getMode() == DiffMode::Code);
    unfoldButton_->setEnabled(!findBar_->isOpen());
    for (DiffColumn* column : columns_)
        column->setCurrentChange(currentChange_ ? diff_->changes[*currentChange_] : DiffRange());
}

Diagram DiffView::createDiagram() const {
    const auto getTitle = [this](std::size_t side) {
        return nodeTitles_.value(static_cast<qsizetype>(getChosenNodes()[side]));
    };
    if (wrapButton_->isChecked()) {
        const auto formatHeading = [&](const char* sign, std::size_t side) {
            return QString("%1 %2: %3").arg(sign, getTitle(side), resultLabels_[side]->text());
        };
        return createDiffDiagram({columns_[1]->getContent()},
                                 {QStringList{formatHeading("−", 0), formatHeading("+", 1)}});
    }
    return createDiffDiagram({columns_[0]->getContent(), columns_[1]->getContent()},
                             {QStringList{getTitle(0), resultLabels_[0]->text()},
                              QStringList{getTitle(1), resultLabels_[1]->text()}});
}

} // namespace lw
