#pragma once

#include "views/code/highlighter.h"

#include <QPlainTextEdit>
#include <QTimer>

#include <functional>

namespace lw {

class FindBar;

/// Syntax-highlighted text with line numbers, a find bar and optional line wrapping, in a
/// fixed-width font whose size follows the widget's font. Lines are 0-based.
class CodeEditor : public QPlainTextEdit {
    Q_OBJECT

public:
    /// Without `sharedFindBar`, the editor has its own find bar, and buttons for it and for
    /// wrapping.
    explicit CodeEditor(Language language = Language::PlainText, QWidget* parent = nullptr,
                        FindBar* sharedFindBar = nullptr);

    /// Returns the text with LF line endings. Unlike the document, it is complete while a long text
    /// is loading.
    QString getText() const;
    QFont getCodeFont() const { return document()->defaultFont(); }

    int getTopLine() const { return firstVisibleBlock().blockNumber(); }
    /// Takes effect once the text is loaded.
    void setTopLine(int line);
    /// Scrolls only if `line` is out of view.
    void scrollToLine(int line);
    bool isLineVisible(int line) const;
    /// Returns the area of `line` in viewport coordinates, if it is visible.
    QRectF getLineRect(int line) const;

    bool wrapsLines() const { return lineWrapMode() != NoWrap; }
    void setWrapsLines(bool isWrapped);

    FindBar& getFindBar() const { return *findBar_; }
    /// Returns the text cursor, or the start of the top line if that cursor is out of view.
    QTextCursor getSearchOrigin() const;
    /// Selects `length` characters from `position` on, and scrolls them into view.
    void selectText(int position, int length);
    void clearTextSelection();

    struct GutterEntry {
        QString number;
        QColor numberColor; ///< Invalid for the default.
        QColor markerColor; ///< Of the bar beside the number; invalid for none.
        QString tooltip;
    };
    virtual GutterEntry getGutterEntry(int line) const;

signals:
    void wrappingChanged(bool isWrapped);
    void gutterClicked(int line);

protected:
    /// Returns the length of the longest GutterEntry::number.
    virtual int countGutterCharacters() const;
    /// Paints behind the text of `block`, which occupies `lineRect`.
    virtual void paintLineBackground(QPainter& painter, const QTextBlock& block,
                                     const QRectF& lineRect) const;
    /// Fills the area of the characters of `block` from `begin` up to `end`.
    static void fillTextRange(QPainter& painter, const QTextBlock& block, const QRectF& lineRect,
                              int begin, int end, const QColor& color);
    /// Must be called when the result of paintLineBackground or getGutterEntry changes.
    void updateDecorations();

    Language getLanguage() const { return language_; }
    void setLanguage(Language language);
    /// Replaces the text. A long text is loaded into the document in chunks, with events processed
    /// in between.
    void showText(QString text);
    /// Runs `callback` once the document is fully loaded, or immediately if it already is. A new
    /// text cancels pending callbacks.
    void runWhenLoaded(std::function<void()> callback);
    void finishLoading();

    bool event(QEvent* event) override;
    bool eventFilter(QObject* watchedObject, QEvent* event) override;
    void changeEvent(QEvent* event) override;
    void contextMenuEvent(QContextMenuEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;

private:
    QString takeNextChunk();
    void appendNextChunk();
    void createHoverButtons();
    void updateCodeFont();
    void layOutMargins();
    void paintGutter();

    Language language_;
    Highlighter highlighter_;
    QWidget* gutter_;
    FindBar* findBar_;
    QWidget* hoverButtons_ = nullptr; ///< Null if the find bar is shared.
    QAction* wrapAction_;
    QString pendingText_; ///< The text that is not yet in the document.
    QTimer chunkTimer_;
    std::vector<std::function<void()>> pendingCallbacks_;
};

} // namespace lw
