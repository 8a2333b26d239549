#include "views/code/code_editor.h"

#include "views/code/find_bar.h"
#include "views/common/compact_controls.h"
#include "views/common/drawing.h"
#include "views/common/icons.h"

#include <QHBoxLayout>
#include <QMenu>
#include <QScrollBar>
#include <QToolTip>

#include <utility>

namespace lw {
namespace {

constexpr int gutterMarkerWidth = 3;

} // namespace

CodeEditor::CodeEditor(Language language, QWidget* parent, FindBar* sharedFindBar)
    : QPlainTextEdit(parent), language_(language), highlighter_(language, Theme(palette())),
      gutter_(new QWidget(this)),
      findBar_(sharedFindBar != nullptr ? sharedFindBar : new FindBar(this)),
      wrapAction_(new QAction(getIcon("text-wrap"), "Wrap Long Lines", this)) {
    setFrameShape(QFrame::NoFrame);
    setLineWrapMode(NoWrap);
    setCenterOnScroll(true); // Lets any line be the top one.
    gutter_->installEventFilter(this);
    findBar_->addEditor(*this);
    wrapAction_->setCheckable(true);
    wrapAction_->setShortcut(QKeySequence("Alt+Z"));
    wrapAction_->setShortcutContext(Qt::WidgetShortcut);
    addAction(wrapAction_);
    if (sharedFindBar == nullptr)
        createHoverButtons();
    updateCodeFont();
    connect(wrapAction_, &QAction::toggled, this, [this](bool isWrapped) {
        const int topLine = getTopLine();
        setLineWrapMode(isWrapped ? WidgetWidth : NoWrap);
        setTopLine(topLine);
        emit wrappingChanged(isWrapped);
    });
    connect(document(), &QTextDocument::contentsChange, this, [this](int position) {
        highlighter_.invalidateFrom(document()->findBlock(position));
        viewport()->update(); // A comment may have been opened or closed.
    });
    connect(this, &QPlainTextEdit::blockCountChanged, this, &CodeEditor::layOutMargins);
    connect(this, &QPlainTextEdit::updateRequest, gutter_, qOverload<>(&QWidget::update));
    connect(findBar_, &FindBar::openChanged, this, &CodeEditor::layOutMargins);
    connect(&chunkTimer_, &QTimer::timeout, this, &CodeEditor::appendNextChunk);
}

void CodeEditor::createHoverButtons() {
    auto* findButton = new CompactButton(getIcon("search"), "Find", "Ctrl+F");
    auto* wrapButton = new CompactButton(wrapAction_->icon(), wrapAction_->text(), "Alt+Z");
    wrapButton->setCheckable(true);
    connect(findButton, &QToolButton::clicked, findBar_, &FindBar::openBar);
    connect(wrapButton, &QToolButton::clicked, wrapAction_, &QAction::setChecked);
    connect(wrapAction_, &QAction::toggled, wrapButton, &QToolButton::setChecked);
    hoverButtons_ = new QWidget(this);
    hoverButtons_->setLayout(createCompactRow({findButton, wrapButton}, nullptr));
    hoverButtons_->setAutoFillBackground(true);
    hoverButtons_->hide();
}

QString CodeEditor::getText() const {
    return document()->toRawText().replace(QChar::ParagraphSeparator, '\n') + pendingText_;
}

void CodeEditor::setTopLine(int line) {
    // The scroll bar counts the lines that wrapping produces.
    runWhenLoaded([this, line] {
        verticalScrollBar()->setValue(
            document()->findBlockByNumber(std::clamp(line, 0, blockCount() - 1)).firstLineNumber());
    });
}

QRectF CodeEditor::getLineRect(int line) const {
    return blockBoundingGeometry(document()->findBlockByNumber(line)).translated(contentOffset());
}

bool CodeEditor::isLineVisible(int line) const {
    const int maxLineCount = viewport()->height() / QFontMetrics(getCodeFont()).height();
    return line >= getTopLine() && line < std::min(blockCount(), getTopLine() + maxLineCount) &&
           getLineRect(line).bottom() <= viewport()->height();
}

void CodeEditor::scrollToLine(int line) {
    constexpr int contextLineCount = 3;
    runWhenLoaded([this, line] {
        for (int topLine = line - contextLineCount; topLine <= line && !isLineVisible(line);
             ++topLine)
            setTopLine(topLine);
    });
}

void CodeEditor::setWrapsLines(bool isWrapped) {
    wrapAction_->setChecked(isWrapped);
}

QTextCursor CodeEditor::getSearchOrigin() const {
    return isLineVisible(textCursor().blockNumber()) ? textCursor()
                                                     : QTextCursor(firstVisibleBlock());
}

void CodeEditor::selectText(int position, int length) {
    runWhenLoaded([this, position, length] {
        QTextCursor selection(document());
        selection.setPosition(position);
        selection.setPosition(position + length, QTextCursor::KeepAnchor);
        setTextCursor(selection);
    });
}

void CodeEditor::clearTextSelection() {
    setTextCursor(QTextCursor(firstVisibleBlock()));
}

void CodeEditor::setLanguage(Language language) {
    language_ = language;
    highlighter_ = Highlighter(language, Theme(palette()));
    viewport()->update();
}

void CodeEditor::showText(QString text) {
    static const QRegularExpression lineEndingPattern(R"(\r\n?|[\x{2029}\x{fdd0}\x{fdd1}])");
    // Normalize as the document does.
    pendingText_ = std::move(text.replace(lineEndingPattern, "\n"));
    pendingCallbacks_.clear();
    setPlainText(takeNextChunk());
    setUndoRedoEnabled(pendingText_.isEmpty());
    chunkTimer_.start();
    updateDecorations();
}

QString CodeEditor::takeNextChunk() {
    constexpr int linesPerChunk = 2000;
    qsizetype end = 0;
    for (int line = 0; line < linesPerChunk && end >= 0; ++line)
        end = pendingText_.indexOf('\n', end + 1);
    const QString chunk = pendingText_.left(end);
    pendingText_.remove(0, chunk.size());
    return chunk;
}

void CodeEditor::appendNextChunk() {
    if (pendingText_.isEmpty()) {
        chunkTimer_.stop();
        return;
    }
    QSignalBlocker signalBlocker(document());
    QTextCursor endCursor(document());
    endCursor.movePosition(QTextCursor::End);
    endCursor.insertText(takeNextChunk());
    signalBlocker.unblock();
    layOutMargins();
    if (!pendingText_.isEmpty())
        return;
    setUndoRedoEnabled(true);
    for (const auto& callback : std::exchange(pendingCallbacks_, {}))
        callback();
}

void CodeEditor::runWhenLoaded(std::function<void()> callback) {
    if (pendingText_.isEmpty())
        callback();
    else
        pendingCallbacks_.push_back(std::move(callback));
}

void CodeEditor::finishLoading() {
    while (!pendingText_.isEmpty())
        appendNextChunk();
}

CodeEditor::GutterEntry CodeEditor::getGutterEntry(int line) const {
    return {QString::number(line + 1)};
}

int CodeEditor::countGutterCharacters() const {
    return static_cast<int>(QString::number(std::max(10, blockCount())).size());
}

void CodeEditor::updateDecorations() {
    layOutMargins();
    viewport()->update();
    gutter_->update();
}

void CodeEditor::updateCodeFont() {
    QFont codeFont = Theme(palette()).codeFont;
    codeFont.setPointSizeF(font().pointSizeF());
    document()->setDefaultFont(makeSmaller(codeFont));
    setTabStopDistance(4 * QFontMetricsF(getCodeFont()).horizontalAdvance(' '));
    layOutMargins();
}

void CodeEditor::layOutMargins() {
    const int gutterWidth =
        QFontMetrics(getCodeFont()).horizontalAdvance(QString(countGutterCharacters(), '0')) +
        3 * gutterMarkerWidth + 2;
    const bool showsFindBar = findBar_->parent() == this && findBar_->isOpen();
    const QMargins margins(gutterWidth, showsFindBar ? findBar_->sizeHint().height() : 0, 0, 0);
    if (margins != viewportMargins())
        setViewportMargins(margins);
    const QRect textRect = viewport()->geometry();
    gutter_->setGeometry(0, textRect.top(), gutterWidth, height() - textRect.top());
    if (showsFindBar)
        findBar_->setGeometry(0, 0, textRect.right() + 1, margins.top());
    if (hoverButtons_ == nullptr)
        return;
    QRect buttonsRect(QPoint(), hoverButtons_->sizeHint());
    buttonsRect.moveBottomRight(textRect.bottomRight());
    hoverButtons_->setGeometry(buttonsRect);
}

void CodeEditor::paintLineBackground(QPainter& /*painter*/, const QTextBlock& /*block*/,
                                     const QRectF& /*lineRect*/) const {}

void CodeEditor::fillTextRange(QPainter& painter, const QTextBlock& block, const QRectF& lineRect,
                               int begin, int end, const QColor& color) {
    for (int index = 0; index < block.layout()->lineCount(); ++index) {
        const QTextLine textLine = block.layout()->lineAt(index);
        const int first = std::max(begin, textLine.textStart());
        const int last = std::min(end, textLine.textStart() + textLine.textLength());
        if (first < last)
            painter.fillRect(QRectF(QPointF(textLine.cursorToX(first), textLine.y()),
                                    QPointF(textLine.cursorToX(last), textLine.rect().bottom()))
                                 .translated(lineRect.topLeft()),
                             color);
    }
}

void CodeEditor::paintEvent(QPaintEvent* event) {
    const QColor matchColor(0xff, 0xc8, 0x00, Theme(palette()).isDark ? 85 : 120);
    QPainter painter(viewport());
    QPointF offset = contentOffset();
    for (QTextBlock block = firstVisibleBlock(); block.isValid() && offset.y() < height();
         block = block.next()) {
        highlighter_.highlightBlock(*document(), block);
        const QRectF lineRect(offset.x(), offset.y(), viewport()->width() - offset.x(),
                              blockBoundingRect(block).height());
        paintLineBackground(painter, block, lineRect);
        const QString text = block.text();
        const int matchLength = findBar_->getMatchLength();
        for (qsizetype start = findBar_->findMatch(text, 0); start >= 0;
             start = findBar_->findMatch(text, start + matchLength))
            fillTextRange(painter, block, lineRect, static_cast<int>(start),
                          static_cast<int>(start) + matchLength, matchColor);
        offset.ry() += lineRect.height();
    }
    painter.end();
    QPlainTextEdit::paintEvent(event);
}

void CodeEditor::paintGutter() {
    const Theme theme(palette());
    QPainter painter(gutter_);
    painter.fillRect(gutter_->rect(), theme.cardColor);
    if (document()->isEmpty() && isReadOnly())
        return;
    painter.setClipRect(0, 0, gutter_->width(), viewport()->height());
    const double markerLeft = gutter_->width() - gutterMarkerWidth;
    const double textHeight = getLineHeight(getCodeFont());
    double top = contentOffset().y();
    for (QTextBlock block = firstVisibleBlock(); block.isValid() && top < height();
         block = block.next()) {
        const double blockHeight = blockBoundingRect(block).height();
        const GutterEntry entry = getGutterEntry(block.blockNumber());
        drawTextLine(painter, {0, top, markerLeft - gutterMarkerWidth, textHeight}, entry.number,
                     getCodeFont(),
                     entry.numberColor.isValid() ? entry.numberColor : theme.mutedText,
                     Qt::AlignRight);
        if (entry.markerColor.isValid())
            painter.fillRect(QRectF(markerLeft, top, gutterMarkerWidth, blockHeight),
                             entry.markerColor);
        top += blockHeight;
    }
}

bool CodeEditor::event(QEvent* event) {
    if ((event->type() == QEvent::Enter || event->type() == QEvent::Leave) &&
        hoverButtons_ != nullptr) {
        layOutMargins();
        hoverButtons_->setVisible(event->type() == QEvent::Enter && !document()->isEmpty());
    }
    if (event->type() == QEvent::LayoutRequest) // The find bar's height follows the font.
        layOutMargins();
    return QPlainTextEdit::event(event);
}

bool CodeEditor::eventFilter(QObject* watchedObject, QEvent* event) {
    if (watchedObject != gutter_)
        return QPlainTextEdit::eventFilter(watchedObject, event);
    const auto getLineAt = [this](QPoint position) {
        return cursorForPosition(position).blockNumber();
    };
    if (event->type() == QEvent::Paint) {
        paintGutter();
    } else if (event->type() == QEvent::ToolTip) {
        const auto* helpEvent = static_cast<QHelpEvent*>(event);
        QToolTip::showText(helpEvent->globalPos(),
                           escapeTooltip(getGutterEntry(getLineAt(helpEvent->pos())).tooltip),
                           gutter_);
    } else if (event->type() == QEvent::MouseButtonPress) {
        emit gutterClicked(getLineAt(static_cast<QMouseEvent*>(event)->pos()));
    } else {
        return false;
    }
    return true;
}

void CodeEditor::changeEvent(QEvent* event) {
    QPlainTextEdit::changeEvent(event);
    if (event->type() == QEvent::PaletteChange)
        setLanguage(language_);
    else if (event->type() == QEvent::FontChange || event->type() == QEvent::ApplicationFontChange)
        updateCodeFont();
}

void CodeEditor::contextMenuEvent(QContextMenuEvent* event) {
    QMenu* menu = createStandardContextMenu();
    menu->setAttribute(Qt::WA_DeleteOnClose);
    menu->addSeparator();
    menu->addAction(getIcon("search"), "Find…\tCtrl+F", findBar_, &FindBar::openBar);
    menu->addAction(wrapAction_);
    menu->popup(event->globalPos());
}

void CodeEditor::resizeEvent(QResizeEvent* event) {
    QPlainTextEdit::resizeEvent(event);
    layOutMargins();
}

} // namespace lw
