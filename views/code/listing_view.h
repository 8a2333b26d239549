#pragma once

#include "views/code/text_pane.h"

namespace lw {

/// LLVM IR or assembly. Highlights the innermost loops that contain the selected statements, and
/// the instructions of those statements more strongly. While the find bar is closed, F3 jumps to
/// the next such loop.
class ListingView : public TextPane {
public:
    explicit ListingView(Language language, QWidget* parent = nullptr);

    /// For each line of `text`, `statementByLine` has the index of the scheduled statement that it
    /// comes from, and `loopByLine` has its loop if that is an innermost loop.
    void setListing(const QString& text, std::vector<std::optional<std::size_t>> statementByLine,
                    std::vector<std::optional<int>> loopByLine, Schedule schedule);
    void showMessage(const QString& text);

protected:
    void showSelection(bool shouldScroll) override;
    std::optional<Selection> getSelectionAtLine(std::size_t line) const override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    bool isLineInNode(ScheduleNode node, std::size_t line) const;
    std::optional<ScheduleNode> findHighlightedNode() const;
    std::vector<int> findLoopStartLines() const;

    std::vector<std::optional<std::size_t>> statementByLine_;
    std::vector<std::optional<int>> loopByLine_;
    std::vector<bool> isInstruction_;
    Schedule schedule_;
    std::size_t jumpCount_ = 0; ///< Number of F3 presses for this selection.
};

} // namespace lw
