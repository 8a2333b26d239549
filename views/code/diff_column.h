#pragma once

#include "model/reports/diff_layout.h"
#include "views/code/code_editor.h"
#include "views/common/diagram.h"

namespace lw {

/// The lines of one column of a diff.
struct DiffColumnContent {
    std::shared_ptr<const TextDiff> diff;
    std::vector<DiffLine> lines;
};

/// One side of a diff, or both sides of a unified one.
class DiffColumn : public CodeEditor {
    Q_OBJECT

public:
    explicit DiffColumn(FindBar& findBar);

    void setContent(DiffColumnContent content);
    const DiffColumnContent& getContent() const { return content_; }
    /// Marks `rows` in the gutter.
    void setCurrentChange(DiffRange rows);

    GutterEntry getGutterEntry(int line) const override;

signals:
    /// The fold that starts at `row` was clicked.
    void foldClicked(std::size_t row);

protected:
    int countGutterCharacters() const override;
    void paintLineBackground(QPainter& painter, const QTextBlock& block,
                             const QRectF& lineRect) const override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;

private:
    const DiffLine* findLine(int line) const;
    const DiffLine* findFoldAt(QPoint position) const;

    DiffColumnContent content_;
    DiffRange currentChange_;
};

/// Draws `columns` side by side, each under the lines of its heading.
Diagram createDiffDiagram(std::vector<DiffColumnContent> columns,
                          const std::vector<QStringList>& headings);

} // namespace lw
