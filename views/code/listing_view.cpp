#include "views/code/listing_view.h"

#include <QKeyEvent>

#include <algorithm>
#include <map>
#include <set>

namespace lw {

ListingView::ListingView(Language language, QWidget* parent) : TextPane(language, parent) {
    setAccessibleName(language == Language::LlvmIr ? "IR" : "Asm");
    setStatusTip("The selection's innermost loops are highlighted. F3 jumps to the next one.");
}

void ListingView::setListing(const QString& text,
                             std::vector<std::optional<std::size_t>> statementByLine,
                             std::vector<std::optional<int>> loopByLine, Schedule schedule) {
    statementByLine_ = std::move(statementByLine);
    loopByLine_ = std::move(loopByLine);
    schedule_ = std::move(schedule);
    isInstruction_.clear();
    for (const QStringView line : text.tokenize(u'\n'))
        isInstruction_.push_back(line.startsWith(' '));
    isInstruction_.resize(loopByLine_.size());
    showText(text);
    showSelection(true);
}

void ListingView::showMessage(const QString& text) {
    setPlaceholderText(text);
    setListing({}, {}, {}, {});
}

bool ListingView::isLineInNode(ScheduleNode node, std::size_t line) const {
    const std::optional<std::size_t> scheduledIndex = statementByLine_[line];
    return scheduledIndex && node.contains(*scheduledIndex);
}

/// A statement that only copies a scalar generates no instruction, so its loop is highlighted
/// instead.
std::optional<ScheduleNode> ListingView::findHighlightedNode() const {
    const std::optional<ScheduleNode> selectedNode = findSelectedNode(schedule_, getSelection());
    if (!selectedNode || std::ranges::contains(statementByLine_, selectedNode->begin))
        return selectedNode;
    const std::optional<ScheduleNode> loop = findFocusLoop(schedule_, getSelection());
    return loop && isInnermost(schedule_, *loop) ? loop : selectedNode;
}

/// Returns the first lines of the selection's innermost loops. There are copies for remainders and
/// partial tiles, so the likely main loop comes first: that of the deepest statement, with the
/// longest basic blocks.
std::vector<int> ListingView::findLoopStartLines() const {
    struct LoopInfo {
        int startLine = 0;
        std::size_t depth = 0;
        double instructionCount = 0;
        double blockCount = 0;
    };
    const ScheduleNode node =
        findHighlightedNode().value_or(ScheduleNode{0, schedule_.scheduledStatements.size()});
    std::map<std::optional<int>, LoopInfo> loopsById;
    for (std::size_t line = 0; line < loopByLine_.size(); ++line) {
        if (!loopByLine_[line] || !isInstruction_[line])
            continue;
        LoopInfo& loop =
            loopsById.try_emplace(loopByLine_[line], static_cast<int>(line)).first->second;
        loop.blockCount += line > 0 && isInstruction_[line - 1] ? 0 : 1; // After a label.
        if (!isLineInNode(node, line))
            continue;
        ++loop.instructionCount;
        loop.depth =
            std::max(loop.depth, schedule_.scheduledStatements[statementByLine_[line].value_or(0)]
                                     .loopDimensions.size());
    }
    std::multimap<std::pair<std::size_t, double>, int, std::greater<>> startLinesByWeight;
    for (const auto& [loopId, loop] : loopsById)
        if (loop.instructionCount > 0)
            startLinesByWeight.emplace(
                std::pair(loop.depth, loop.instructionCount / std::max(1.0, loop.blockCount)),
                loop.startLine);
    std::vector<int> startLines;
    startLines.reserve(startLinesByWeight.size());
    for (const auto& [weight, startLine] : startLinesByWeight)
        startLines.push_back(startLine);
    return startLines;
}

void ListingView::showSelection(bool shouldScroll) {
    const std::optional<ScheduleNode> highlightedNode = findHighlightedNode();
    const ScheduleNode selectedNode =
        findSelectedNode(schedule_, getSelection()).value_or(ScheduleNode());
    std::set<std::optional<int>> selectedLoops;
    for (std::size_t line = 0; highlightedNode && line < loopByLine_.size(); ++line)
        if (loopByLine_[line] && isLineInNode(*highlightedNode, line))
            selectedLoops.insert(loopByLine_[line]);
    const QColor strongColor = getSelectionColor(0.22);
    const QColor faintColor = getSelectionColor(0.08);
    LineHighlights lineHighlights;
    for (std::size_t line = 0; highlightedNode && line < loopByLine_.size(); ++line)
        if (selectedLoops.empty() ? isLineInNode(*highlightedNode, line)
                                  : selectedLoops.contains(loopByLine_[line]))
            lineHighlights.emplace_hint(lineHighlights.end(), line,
                                        isLineInNode(selectedNode, line) ? strongColor
                                                                         : faintColor);
    setLineHighlights(lineHighlights);
    if (!shouldScroll)
        return;
    jumpCount_ = 0;
    if (const std::vector<int> startLines = findLoopStartLines(); !startLines.empty())
        setTopLine(startLines.front() - 1);
    else if (!lineHighlights.empty())
        scrollToLine(lineHighlights.begin()->first);
}

void ListingView::keyPressEvent(QKeyEvent* event) {
    if (event->key() != Qt::Key_F3)
        TextPane::keyPressEvent(event);
    else if (const std::vector<int> startLines = findLoopStartLines(); !startLines.empty())
        setTopLine(startLines[++jumpCount_ % startLines.size()] - 1);
}

std::optional<Selection> ListingView::getSelectionAtLine(std::size_t line) const {
    const std::optional<std::size_t> scheduledIndex =
        line < statementByLine_.size() ? statementByLine_[line] : std::nullopt;
    return scheduledIndex ? std::optional(makeStatementSelection(schedule_, *scheduledIndex))
                          : std::nullopt;
}

} // namespace lw
