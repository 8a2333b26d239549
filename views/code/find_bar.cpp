#include "views/code/find_bar.h"

#include "views/code/code_editor.h"
#include "views/common/compact_controls.h"
#include "views/common/icons.h"

#include <QApplication>
#include <QHBoxLayout>
#include <QKeyEvent>
#include <QLineEdit>

#include <algorithm>

namespace lw {

FindBar::FindBar(QWidget* parent)
    : QWidget(parent), searchEdit_(new QLineEdit), countLabel_(new CompactLabel("match count")),
      caseButton_(new CompactButton(getIcon("type"), "Match Case")) {
    auto* previousButton = new CompactButton(getIcon("chevron-up"), "Previous Match", "Shift+F3");
    auto* nextButton = new CompactButton(getIcon("chevron-down"), "Next Match", "F3");
    auto* closeButton = new CompactButton(getIcon("x-lg"), "Close Find", "Escape");
    searchEdit_->setObjectName("find text");
    searchEdit_->setPlaceholderText("Find");
    searchEdit_->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    searchEdit_->setMinimumWidth(60);
    caseButton_->setCheckable(true);
    setLayout(createCompactRow(
        {searchEdit_, countLabel_, caseButton_, previousButton, nextButton, closeButton},
        searchEdit_));
    setAutoFillBackground(true);
    setBackgroundRole(QPalette::Window);
    hide();
    interceptKeys(*searchEdit_);
    interceptKeys(*this);

    const auto restartSearch = [this] {
        collectMatches();
        goToMatch(Direction::Here);
    };
    connect(searchEdit_, &QLineEdit::textEdited, this, restartSearch);
    connect(caseButton_, &QToolButton::clicked, this, restartSearch);
    connect(previousButton, &QToolButton::clicked, this,
            [this] { goToMatch(Direction::Backward); });
    connect(nextButton, &QToolButton::clicked, this, [this] { goToMatch(Direction::Forward); });
    connect(closeButton, &QToolButton::clicked, this, &FindBar::closeBar);
    recountTimer_.setSingleShot(true);
    connect(&recountTimer_, &QTimer::timeout, this, &FindBar::collectMatches);
}

void FindBar::addEditor(CodeEditor& editor) {
    activeEditorIndex_ = editors_.size();
    editors_.push_back(&editor);
    interceptKeys(editor);
    connect(&editor, &QPlainTextEdit::textChanged, this, [this] {
        if (isOpen())
            recountTimer_.start();
    });
    connect(&editor, &QPlainTextEdit::selectionChanged, this, &FindBar::updateCount);
}

void FindBar::interceptKeys(QWidget& widget) {
    widget.installEventFilter(this);
}

void FindBar::openBar() {
    if (editors_[activeEditorIndex_]->isHidden())
        activeEditorIndex_ = editors_.size() - 1;
    const QString selectedText = editors_[activeEditorIndex_]->textCursor().selectedText();
    if (!selectedText.isEmpty() && !selectedText.contains(QChar::ParagraphSeparator) &&
        !searchEdit_->hasFocus())
        searchEdit_->setText(selectedText);
    if (!isOpen()) {
        show();
        emit openChanged(true);
    }
    searchEdit_->setFocus();
    searchEdit_->selectAll();
    collectMatches();
}

void FindBar::closeBar() {
    if (!isOpen())
        return;
    if (isAncestorOf(QApplication::focusWidget()))
        editors_[activeEditorIndex_]->setFocus();
    hide();
    collectMatches();
    emit openChanged(false);
}

void FindBar::clearSearch() {
    closeBar();
    searchEdit_->clear();
}

qsizetype FindBar::findMatch(const QString& text, qsizetype start) const {
    if (!isOpen() || getMatchLength() == 0)
        return -1;
    return text.indexOf(searchEdit_->text(), start,
                        caseButton_->isChecked() ? Qt::CaseSensitive : Qt::CaseInsensitive);
}

int FindBar::getMatchLength() const {
    return static_cast<int>(searchEdit_->text().size());
}

void FindBar::collectMatches() {
    recountTimer_.stop();
    matches_.clear();
    for (std::size_t editorIndex = 0; editorIndex < editors_.size(); ++editorIndex) {
        const QString text = isOpen() ? editors_[editorIndex]->getText() : QString();
        const auto previousMatchCount = std::ssize(matches_);
        Match match{0, editorIndex, 0};
        for (qsizetype position = findMatch(text, 0); position >= 0;
             position = findMatch(text, position + getMatchLength())) {
            match.line += static_cast<int>(
                std::count(text.begin() + match.position, text.begin() + position, QChar('\n')));
            match.position = static_cast<int>(position);
            matches_.push_back(match);
        }
        std::ranges::inplace_merge(matches_, matches_.begin() + previousMatchCount);
        editors_[editorIndex]->viewport()->update();
    }
    updateCount();
}

std::optional<std::size_t> FindBar::findSelectedMatch() const {
    const QTextCursor selection = editors_[activeEditorIndex_]->textCursor();
    const Match match{selection.blockNumber(), activeEditorIndex_, selection.selectionStart()};
    const auto it = std::ranges::lower_bound(matches_, match);
    if (it == matches_.end() || *it != match ||
        selection.selectionEnd() != match.position + getMatchLength())
        return std::nullopt;
    return it - matches_.begin();
}

void FindBar::goToMatch(Direction direction) {
    if (recountTimer_.isActive())
        collectMatches();
    if (matches_.empty())
        return;
    std::size_t matchIndex = 0;
    if (const std::optional<std::size_t> selectedIndex = findSelectedMatch()) {
        matchIndex = *selectedIndex + (direction == Direction::Forward ? 1 : 0);
    } else {
        const QTextCursor origin = editors_[activeEditorIndex_]->getSearchOrigin();
        matchIndex =
            std::ranges::lower_bound(matches_, Match{origin.blockNumber(), activeEditorIndex_,
                                                     origin.selectionStart()}) -
            matches_.begin();
    }
    if (direction == Direction::Backward)
        matchIndex += matches_.size() - 1;
    const Match match = matches_[matchIndex % matches_.size()];
    if (CodeEditor& previousEditor =
            *editors_[std::exchange(activeEditorIndex_, match.editorIndex)];
        &previousEditor != editors_[match.editorIndex])
        previousEditor.clearTextSelection();
    editors_[match.editorIndex]->selectText(match.position, getMatchLength());
}

void FindBar::updateCount() {
    if (!isOpen() || getMatchLength() == 0)
        countLabel_->clear();
    else if (matches_.empty())
        countLabel_->setText("No matches");
    else if (const std::optional<std::size_t> selectedIndex = findSelectedMatch())
        countLabel_->setText(QString("%1 of %2").arg(*selectedIndex + 1).arg(matches_.size()));
    else
        countLabel_->setText(
            QString(matches_.size() == 1 ? "%1 match" : "%1 matches").arg(matches_.size()));
}

bool FindBar::eventFilter(QObject* watchedObject, QEvent* event) {
    if (event->type() == QEvent::FocusIn) {
        if (const auto editor = std::ranges::find(editors_, watchedObject);
            editor != editors_.end())
            activeEditorIndex_ = editor - editors_.begin();
        return false;
    }
    if (event->type() != QEvent::ShortcutOverride && event->type() != QEvent::KeyPress)
        return false;
    const auto* keyEvent = static_cast<QKeyEvent*>(event);
    const int key = keyEvent->key();
    const bool isFindKey = keyEvent->matches(QKeySequence::Find);
    const bool isNextKey = key == Qt::Key_F3 || (watchedObject == searchEdit_ &&
                                                 (key == Qt::Key_Return || key == Qt::Key_Enter));
    const bool isKeyOfOpenBar = isOpen() && (isNextKey || key == Qt::Key_Escape);
    if (!isFindKey && !isKeyOfOpenBar)
        return false;
    event->accept(); // Takes precedence over the window's shortcuts.
    if (event->type() == QEvent::ShortcutOverride)
        return true;
    if (isFindKey)
        openBar();
    else if (isNextKey)
        goToMatch(keyEvent->modifiers().testFlag(Qt::ShiftModifier) ? Direction::Backward
                                                                    : Direction::Forward);
    else
        closeBar();
    return true;
}

/// The parent may be an editor, whose text the keys that the bar does not use must not change.
void FindBar::keyPressEvent(QKeyEvent* event) {
    event->setAccepted(!event->matches(QKeySequence::Save));
}

} // namespace lw
