#include "views/code/text_pane.h"

#include <QAbstractTextDocumentLayout>
#include <QPainter>
#include <QScrollBar>
#include <QTextBlock>

#include <utility>

namespace lw {

TextPane::TextPane(Language language, QWidget* parent) : CodeEditor(language, parent) {
    setReadOnly(true);
}

void TextPane::setSelection(const Selection& selection) {
    selection_ = selection;
    showSelection(true);
}

QStringList TextPane::getHighlightedLines() const {
    QStringList lineHighlights;
    for (const auto& [line, color] : lineHighlights_)
        lineHighlights << document()->findBlockByNumber(line).text();
    return lineHighlights;
}

QColor TextPane::getSelectionColor(double opacity) const {
    const Theme theme(palette());
    return theme.tintColor(selection_.loop.empty()
                               ? theme.getCategoryColor(selection_.statement.value_or(0))
                               : theme.accentColor,
                           opacity);
}

void TextPane::setLineHighlights(LineHighlights lineHighlights) {
    lineHighlights_ = std::move(lineHighlights);
    updateDecorations();
}

void TextPane::paintLineBackground(QPainter& painter, const QTextBlock& block,
                                   const QRectF& lineRect) const {
    if (const auto it = lineHighlights_.find(block.blockNumber()); it != lineHighlights_.end())
        painter.fillRect(lineRect, it->second);
}

void TextPane::changeEvent(QEvent* event) {
    CodeEditor::changeEvent(event);
    if (event->type() == QEvent::PaletteChange)
        showSelection(false);
}

void TextPane::mouseReleaseEvent(QMouseEvent* event) {
    CodeEditor::mouseReleaseEvent(event);
    const int scrollPosition = verticalScrollBar()->value();
    if (const std::optional<Selection> clickedSelection =
            getSelectionAtLine(textCursor().blockNumber()))
        emit selected(*clickedSelection);
    verticalScrollBar()->setValue(scrollPosition); // Keeps the clicked line under the pointer.
}

Diagram TextPane::createDiagram() const {
    const Theme theme = Theme::createPrintTheme();
    // A document belongs to one thread, so the paint function creates its own.
    const auto makeDocumentCopy = [theme, text = getText()] {
        auto documentCopy = std::make_unique<QTextDocument>();
        documentCopy->setDefaultFont(theme.codeFont);
        documentCopy->setDocumentMargin(12);
        documentCopy->setPlainText(text);
        return documentCopy;
    };
    return {makeDocumentCopy()->size(),
            [makeDocumentCopy, theme, language = getLanguage()](QPainter& painter) {
                const auto documentCopy = makeDocumentCopy();
                Highlighter highlighter(language, theme);
                for (QTextBlock block = documentCopy->begin(); block.isValid();
                     block = block.next())
                    highlighter.highlightBlock(*documentCopy, block);
                QAbstractTextDocumentLayout::PaintContext context;
                context.palette.setColor(QPalette::Text, Qt::black);
                documentCopy->documentLayout()->draw(&painter, context);
            }};
}

} // namespace lw
