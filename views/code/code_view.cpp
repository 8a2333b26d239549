#include "views/code/code_view.h"

#include <algorithm>

namespace lw {

int findKernelStartLine(QStringView source,
                        const std::vector<std::optional<ScheduleNode>>& nodeByLine) {
    int startLine = 0;
    for (int line = 0; const QStringView text : source.tokenize(u'\n')) {
        if (line < std::ssize(nodeByLine) && nodeByLine[line])
            return startLine;
        ++line;
        if (text.isEmpty())
            startLine = line;
    }
    return 0;
}

CodeView::CodeView(QWidget* parent) : TextPane(Language::C, parent) {
    setAccessibleName("Generated C");
}

void CodeView::setCode(const QString& source, std::vector<std::optional<ScheduleNode>> nodeByLine,
                       Schedule schedule) {
    const int scrollOffset = std::max(0, getTopLine() - kernelLine_);
    kernelLine_ = findKernelStartLine(source, nodeByLine);
    nodeByLine_ = std::move(nodeByLine);
    schedule_ = std::move(schedule);
    showText(source);
    runWhenLoaded([this, scrollOffset] {
        setTopLine(kernelLine_ +
                   (kernelLine_ + scrollOffset < blockCount() - 2 ? scrollOffset : 0));
    });
    showSelection(true);
}

void CodeView::showMessage(const QString& text) {
    setPlaceholderText(text);
    setCode({}, {}, {});
}

void CodeView::showSelection(bool shouldScroll) {
    const std::optional<ScheduleNode> selectedNode = findSelectedNode(schedule_, getSelection());
    const QColor color = getSelectionColor(0.16);
    LineHighlights lineHighlights;
    for (int line = 0; const std::optional<ScheduleNode>& node : nodeByLine_) {
        // A vectorized statement is nested more deeply in the code than in the schedule.
        if (node && selectedNode &&
            (node == selectedNode ||
             (!isLoop(schedule_, *selectedNode) && node->begin == selectedNode->begin &&
              node->depth >= selectedNode->depth)))
            lineHighlights[line] = color;
        ++line;
    }
    if (shouldScroll && !lineHighlights.empty())
        scrollToLine(lineHighlights.begin()->first);
    setLineHighlights(std::move(lineHighlights));
}

std::optional<Selection> CodeView::getSelectionAtLine(std::size_t line) const {
    const std::optional<ScheduleNode> node =
        line < nodeByLine_.size() ? nodeByLine_[line] : std::nullopt;
    return node ? std::optional(makeSelection(schedule_, *node)) : std::nullopt;
}

} // namespace lw
