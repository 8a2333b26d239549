#include "views/panes/command_palette.h"

#include "model/steps/step_definition.h"
#include "model/support/errors.h"
#include "views/common/icons.h"
#include "views/common/theme.h"

#include <QAction>
#include <QKeyEvent>
#include <QLineEdit>
#include <QListWidget>
#include <QPainter>
#include <QStyledItemDelegate>
#include <QVBoxLayout>

#include <algorithm>

namespace lw {
namespace {

/// The text at the right of a row: a shortcut, or the usage of a step.
constexpr int hintRole = Qt::UserRole;

class CommandDelegate : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    void paint(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override {
        QStyledItemDelegate::paint(painter, option, index);
        const QFontMetrics& metrics = option.fontMetrics;
        const QRect box = option.rect.adjusted(metrics.horizontalAdvance(index.data().toString()) +
                                                   3 * metrics.height(),
                                               0, -metrics.height() / 2, 0);
        painter->setPen(option.state.testFlag(QStyle::State_Selected)
                            ? option.palette.color(QPalette::HighlightedText)
                            : Theme(option.palette).mutedText);
        painter->drawText(
            box, Qt::AlignRight | Qt::AlignVCenter,
            metrics.elidedText(index.data(hintRole).toString(), Qt::ElideRight, box.width()));
    }

    QSize sizeHint(const QStyleOptionViewItem& option,
                   const QModelIndex& /*index*/) const override {
        return {1, option.fontMetrics.height() * 3 / 2};
    }

protected:
    /// Rows without an icon keep the space for one.
    void initStyleOption(QStyleOptionViewItem* option, const QModelIndex& index) const override {
        QStyledItemDelegate::initStyleOption(option, index);
        option->features |= QStyleOptionViewItem::HasDecoration;
        option->decorationSize = {option->fontMetrics.height(), option->fontMetrics.height()};
    }
};

/// Returns nullopt if `script` parses. Otherwise returns the usage of its verb, if it has one.
std::optional<QString> findStepSyntaxError(const QString& script) {
    try {
        parseScript(script.toStdString());
        return std::nullopt;
    } catch (const DiagnosticError&) {
        for (const StepDefinition& definition : getStepDefinitions())
            if (toQString(definition.signature.verb) == script.section(' ', 0, 0))
                return toQString(formatUsage(definition.signature));
        return "no such step";
    }
}

} // namespace

CommandPalette::CommandPalette(std::vector<Command> commands, QWidget* parent)
    : QDialog(parent, Qt::Popup), commands_(std::move(commands)), queryEdit_(new QLineEdit),
      commandList_(new QListWidget) {
    setAttribute(Qt::WA_DeleteOnClose);
    queryEdit_->setPlaceholderText("Find an action, or type a step");
    commandList_->setFocusPolicy(Qt::NoFocus);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(6, 6, 6, 6);
    layout->addWidget(queryEdit_);
    layout->addWidget(commandList_);
    commandList_->setItemDelegate(new CommandDelegate(this));
    resize(QSize(36, 24) * fontMetrics().height());
    move(parent->mapToGlobal(QPoint((parent->width() - width()) / 2, 70)));
    connect(queryEdit_, &QLineEdit::textChanged, this, &CommandPalette::filterCommands);
    connect(queryEdit_, &QLineEdit::returnPressed, this, &CommandPalette::runSelectedCommand);
    connect(commandList_, &QListWidget::itemClicked, this, &CommandPalette::runSelectedCommand);
    filterCommands();
    queryEdit_->setFocus();
}

void CommandPalette::keyPressEvent(QKeyEvent* event) {
    if (event->key() == Qt::Key_Up || event->key() == Qt::Key_Down)
        commandList_->setCurrentRow(
            std::clamp(commandList_->currentRow() + (event->key() == Qt::Key_Up ? -1 : 1), 0,
                       commandList_->count() - 1));
    else
        QDialog::keyPressEvent(event);
}

void CommandPalette::filterCommands() {
    const QString query = queryEdit_->text().simplified();
    const QStringList words = query.split(' ', Qt::SkipEmptyParts);
    commandList_->clear();
    visibleActions_.clear();
    std::optional<int> bestRow;
    for (const Command& command : commands_) {
        if (!std::ranges::all_of(words, [&](const QString& word) {
                return command.title.contains(word, Qt::CaseInsensitive);
            }))
            continue;
        const QString actionTitle = command.action->text().remove('&').remove("…");
        if (command.action->isEnabled() && actionTitle.startsWith(query, Qt::CaseInsensitive) &&
            (!bestRow || actionTitle.size() == query.size()))
            bestRow = commandList_->count();
        insertRow(commandList_->count(), command.action->icon(), command.title,
                  command.action->shortcut().toString(QKeySequence::NativeText), command.action);
    }
    // The beginning of an action's own title, such as "schedule with", is not meant as a step.
    const std::optional<QString> syntaxError = findStepSyntaxError(query);
    if (!words.empty() && (!syntaxError || visibleActions_.empty()))
        insertRow(bestRow ? commandList_->count() : 0, getIcon("terminal"),
                  "Apply the step: " + query, syntaxError.value_or(""), nullptr);
    commandList_->setCurrentRow(bestRow.value_or(0));
}

void CommandPalette::insertRow(int row, const QIcon& icon, const QString& title,
                               const QString& hint, QAction* action) {
    auto* item = new QListWidgetItem(icon, title);
    item->setData(hintRole, hint);
    if (action != nullptr && !action->isEnabled())
        item->setForeground(palette().color(QPalette::Disabled, QPalette::Text));
    commandList_->insertItem(row, item);
    visibleActions_.insert(visibleActions_.begin() + row, action);
}

void CommandPalette::runSelectedCommand() {
    close();
    if (commandList_->currentRow() < 0)
        return;
    if (QAction* action = visibleActions_[commandList_->currentRow()])
        action->trigger();
    else
        emit stepEntered(queryEdit_->text().toStdString());
}

} // namespace lw
