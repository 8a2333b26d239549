#pragma once

#include "views/code/code_editor.h"
#include "views/common/diagram.h"
#include "views/common/selection.h"

#include <map>

namespace lw {

/// Code, read-only by default, some of whose lines correspond to schedule nodes.
class TextPane : public CodeEditor {
    Q_OBJECT

public:
    explicit TextPane(Language language, QWidget* parent = nullptr);

    void setSelection(const Selection& selection);
    const Selection& getSelection() const { return selection_; }
    QStringList getHighlightedLines() const;

    Diagram createDiagram() const;
    QSize sizeHint() const override { return {340, 360}; }

signals:
    void selected(const lw::Selection& selection);

protected:
    using LineHighlights = std::map<int, QColor>;

    /// Calls setLineHighlights for the selection, and scrolls to it if `shouldScroll` is set.
    virtual void showSelection(bool shouldScroll) = 0;
    virtual std::optional<Selection> getSelectionAtLine(std::size_t line) const = 0;

    QColor getSelectionColor(double opacity) const;
    void setLineHighlights(LineHighlights lineHighlights);

    void paintLineBackground(QPainter& painter, const QTextBlock& block,
                             const QRectF& lineRect) const override;
    void changeEvent(QEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;

private:
    Selection selection_;
    LineHighlights lineHighlights_;
};

} // namespace lw
