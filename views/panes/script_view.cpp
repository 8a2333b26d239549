#include "views/panes/script_view.h"

#include "model/support/text.h"
#include "views/code/code_editor.h"
#include "views/common/theme.h"

#include <QKeyEvent>
#include <QPushButton>
#include <QVBoxLayout>

namespace lw {

ScriptView::ScriptView(QWidget* parent)
    : QWidget(parent), editor_(new CodeEditor),
      applyButton_(new QPushButton("Apply Script (Ctrl+Return)")) {
    editor_->setObjectName("script");
    editor_->setAccessibleName("Script");
    editor_->setWrapsLines(true);
    editor_->setPlaceholderText("One step per line, such as\ntile i=32 j=32");
    editor_->installEventFilter(this);
    applyButton_->hide();
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(editor_);
    layout->addWidget(applyButton_);
    connect(editor_, &QPlainTextEdit::textChanged, this,
            [this] { applyButton_->setHidden(editor_->toPlainText() == appliedScript_); });
    connect(applyButton_, &QPushButton::clicked, this, &ScriptView::submitScript);
}

void ScriptView::setEdits(const std::vector<std::string>& edits) {
    appliedScript_ = toQString(joinStrings(edits, "\n")) + (edits.empty() ? "" : "\n");
    if (editor_->toPlainText() != appliedScript_) {
        QTextCursor cursor(editor_->document());
        cursor.select(QTextCursor::Document);
        cursor.insertText(appliedScript_);
    }
    applyButton_->hide();
}

bool ScriptView::eventFilter(QObject* /*watched*/, QEvent* event) {
    const auto* keyEvent =
        event->type() == QEvent::KeyPress ? static_cast<QKeyEvent*>(event) : nullptr;
    if (keyEvent == nullptr || keyEvent->key() != Qt::Key_Return ||
        !keyEvent->modifiers().testFlag(Qt::ControlModifier))
        return false;
    submitScript();
    return true;
}

void ScriptView::submitScript() {
    emit scriptEntered(editor_->toPlainText().toStdString());
}

} // namespace lw
