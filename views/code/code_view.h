#pragma once

#include "views/code/text_pane.h"

namespace lw {

/// Returns the first line of the first function of `source` that contains a schedule node.
int findKernelStartLine(QStringView source,
                        const std::vector<std::optional<ScheduleNode>>& nodeByLine);

/// The generated C, with the selection highlighted. It opens at the kernel function, below any
/// helper functions.
class CodeView : public TextPane {
public:
    explicit CodeView(QWidget* parent = nullptr);

    /// `nodeByLine` gives, for each line of `source`, the corresponding node of `schedule`.
    void setCode(const QString& source, std::vector<std::optional<ScheduleNode>> nodeByLine,
                 Schedule schedule);
    /// Shows `text` instead of code.
    void showMessage(const QString& text);

protected:
    void showSelection(bool shouldScroll) override;
    std::optional<Selection> getSelectionAtLine(std::size_t line) const override;

private:
    int kernelLine_ = 0;
    std::vector<std::optional<ScheduleNode>> nodeByLine_;
    Schedule schedule_;
};

} // namespace lw
