#include "views/help/help_view.h"

#include "views/common/icons.h"
#include "views/common/widgets.h"
#include "views/help/manual.h"
#include "views/help/manual_document.h"

#include <QBoxLayout>
#include <QDesktopServices>
#include <QFileInfo>
#include <QLineEdit>
#include <QMouseEvent>
#include <QScrollBar>
#include <QShortcut>
#include <QTextBlock>
#include <QTextBrowser>
#include <QToolButton>

namespace lw {

HelpView::HelpView() : browser_(new QTextBrowser), searchEdit_(new QLineEdit) {
    browser_->setAccessibleName("Manual");
    browser_->setOpenLinks(false);
    browser_->setFrameShape(QFrame::NoFrame);
    connect(browser_, &QTextBrowser::anchorClicked, this, &HelpView::followLink,
            Qt::QueuedConnection); // Following a link deletes the document that is being clicked.
    connect(browser_->verticalScrollBar(), &QScrollBar::actionTriggered, this, [this] {
        if (!visits_.empty())
            visits_[visitIndex_].scrollPosition = browser_->verticalScrollBar()->sliderPosition();
    });
    searchEdit_->setObjectName("search manual");
    searchEdit_->setPlaceholderText("Search the manual");
    searchEdit_->setClearButtonEnabled(true);
    searchEdit_->addAction(getIcon("search"), QLineEdit::LeadingPosition);
    const auto showResults = [this] {
        // Typing refines the current search, instead of adding one visit for each character.
        if (getLocation().fileName().isEmpty() && getLocation().hasQuery())
            visits_.resize(visitIndex_--);
        showLocation(makeManualSearchUrl(searchEdit_->text()));
    };
    connect(searchEdit_, &QLineEdit::textEdited, this, showResults);
    connect(searchEdit_, &QLineEdit::returnPressed, this, showResults);
    reloadTimer_.setSingleShot(true);
    reloadTimer_.setInterval(100);
    connect(&reloadTimer_, &QTimer::timeout, this, &HelpView::loadCurrentVisit);

    auto* toolRow = new QHBoxLayout;
    toolRow->setContentsMargins(4, 3, 4, 3);
    toolRow->setSpacing(2);
    const auto addShortcut = [this](const QKeySequence& keys, const std::function<void()>& action) {
        connect(new QShortcut(keys, this, nullptr, nullptr, Qt::WidgetWithChildrenShortcut),
                &QShortcut::activated, this, action);
    };
    const auto addButton = [&](const QIcon& icon, const QString& text,
                               const std::function<void()>& action) {
        QToolButton* button = createIconButton(icon, text);
        connect(button, &QToolButton::clicked, this, action);
        toolRow->addWidget(button);
        return button;
    };
    backButton_ = addButton(getIcon("arrow-left"), "Back", [this] { moveInHistory(-1); });
    forwardButton_ = addButton(getIcon("arrow-right"), "Forward", [this] { moveInHistory(1); });
    addButton(getIcon("list-ul"), "Contents", [this] {
        showLocation(makeManualUrl({}));
    })->setToolButtonStyle(Qt::ToolButtonTextBesideIcon);
    addShortcut(QKeySequence("Alt+Left"), [this] { moveInHistory(-1); });
    addShortcut(QKeySequence("Alt+Right"), [this] { moveInHistory(1); });
    addShortcut(QKeySequence::Find, [this] { focusSearch(); });
    toolRow->addWidget(searchEdit_, 1);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addLayout(toolRow);
    layout->addWidget(browser_, 1);
    setFocusProxy(browser_);
}

void HelpView::showLocation(const QUrl& url) {
    if (url != getLocation()) {
        visits_.resize(++visitIndex_);
        visits_ << Visit{url};
    }
    visits_[visitIndex_].scrollPosition.reset();
    loadCurrentVisit();
}

void HelpView::focusSearch() {
    searchEdit_->setFocus();
    searchEdit_->selectAll();
}

void HelpView::followLink(const QUrl& url) {
    const QString path = getManualResourcePath(url);
    if (url.scheme() != "qrc")
        QDesktopServices::openUrl(url);
    else if (path.endsWith(".md"))
        showLocation(url);
    else if (QFileInfo(path).isDir())
        emit examplesRequested();
    else
        emit openRequested(path);
}

void HelpView::moveInHistory(qsizetype offset) {
    if (visitIndex_ + offset < 0 || visitIndex_ + offset >= visits_.size())
        return;
    visitIndex_ += offset;
    loadCurrentVisit();
}

void HelpView::loadCurrentVisit() {
    if (visits_.empty() || !isVisible())
        return;
    reloadTimer_.stop();
    const int imageWidth = browser_->width() - browser_->verticalScrollBar()->sizeHint().width() -
                           3 * fontMetrics().height();
    const QPointer<QTextDocument> previousDocument = document_;
    document_ = createManualDocument(getLocation(), Theme(palette()), std::max(imageWidth, 100),
                                     devicePixelRatio())
                    .release();
    document_->setParent(browser_);
    browser_->setExtraSelections({});
    browser_->setDocument(document_);
    delete previousDocument;
    highlightSearchWords();
    restoreScrollPosition();
    backButton_->setEnabled(visitIndex_ > 0);
    forwardButton_->setEnabled(visitIndex_ + 1 < visits_.size());
}

void HelpView::restoreScrollPosition() {
    const Visit& visit = visits_[visitIndex_];
    if (visit.scrollPosition) {
        document_->size(); // Completes the layout, and so the range of the scroll bar.
        browser_->verticalScrollBar()->setValue(*visit.scrollPosition);
    } else if (visit.url.hasFragment()) {
        document_->size();
        browser_->scrollToAnchor(visit.url.fragment());
    } else {
        browser_->verticalScrollBar()->setValue(0);
    }
}

void HelpView::highlightSearchWords() {
    constexpr qsizetype maxHighlightCount = 500;
    const Theme theme(palette());
    QTextCharFormat format;
    format.setBackground(theme.tintColor(theme.unknownColor, 0.3));
    QList<QTextEdit::ExtraSelection> selections;
    for (const QString& word : getSearchWords(getLocation()))
        for (QTextCursor cursor = document_->find(word);
             word.size() > 1 && !cursor.isNull() && selections.size() < maxHighlightCount;
             cursor = document_->find(word, cursor))
            selections << QTextEdit::ExtraSelection{cursor, format};
    browser_->setExtraSelections(selections);
}

bool HelpView::event(QEvent* event) {
    const bool isHandled = QWidget::event(event);
    switch (event->type()) {
    case QEvent::Show:
    case QEvent::Resize:
    case QEvent::FontChange:
    case QEvent::PaletteChange:
        if (isVisible() && visits_.empty())
            showLocation(makeManualUrl({}));
        reloadTimer_.start();
        break;
    case QEvent::MouseButtonPress:
        if (const Qt::MouseButton button = static_cast<QMouseEvent*>(event)->button();
            button == Qt::BackButton || button == Qt::ForwardButton)
            moveInHistory(button == Qt::BackButton ? -1 : 1);
        break;
    default: break;
    }
    return isHandled;
}

} // namespace lw
