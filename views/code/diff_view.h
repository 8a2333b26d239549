#pragma once

#include "model/history/history.h"
#include "model/reports/text_diff.h"
#include "views/common/diagram.h"

#include <QWidget>

class QButtonGroup;
class QComboBox;
class QLabel;
class QToolButton;

namespace lw {

class DiffColumn;
class FindBar;

enum class DiffMode : std::uint8_t { Nest, Steps, Code };

/// Two variants of the history, side by side, with their differences marked. Wrapped lines could
/// not stay aligned, so wrapping shows both variants in one column.
class DiffView : public QWidget {
    Q_OBJECT

public:
    DiffView();

    /// Fills the pickers, and keeps their choices.
    void setHistory(const History& history);
    /// Returns the pickers to the previous step and the current variant.
    void resetVariants();
    /// Returns the indices of the chosen nodes in the history of the last call of setHistory.
    BySide<std::size_t> getChosenNodes() const;
    DiffMode getMode() const;

    /// Scrolls to the first change that ends after `startLine` of the right text, or else to the
    /// first of all.
    void setDiff(std::shared_ptr<const TextDiff> diff, std::size_t startLine = 0);
    /// Shows `text` instead of the diff.
    void showMessage(const QString& text);
    /// Returns null while a message is shown.
    const std::shared_ptr<const TextDiff>& getDiff() const { return diff_; }
    void setResultTexts(const BySide<QString>& resultTexts);

    /// In one column, the left one is hidden.
    DiffColumn& getColumn(std::size_t side) const { return *columns_[side]; }
    FindBar& getFindBar() const { return *findBar_; }

    Diagram createDiagram() const;
    QSize sizeHint() const override { return {560, 360}; }

signals:
    /// The user has chosen other variants or another mode.
    void requestChanged();

private:
    QLayout* createToolRow();
    QLayout* createPickerRow();
    void connectColumn(std::size_t side);
    void updateFollowingItems();
    void resetFolds();
    std::size_t getTopRow() const;
    void fillColumns(std::size_t topRow);
    void goToChange(bool isForward);
    int findLineOfChange(std::size_t change) const;
    void scrollToChange(std::size_t change);
    void updateSummary();

    FindBar* findBar_;
    QButtonGroup* modeButtons_;
    QLabel* summaryLabel_;
    QToolButton* previousButton_;
    QToolButton* nextButton_;
    QToolButton* unfoldButton_;
    QToolButton* wrapButton_;
    BySide<QComboBox*> pickers_;
    BySide<QLabel*> resultLabels_;
    BySide<DiffColumn*> columns_;
    QLabel* messageLabel_;

    QStringList nodeTitles_;
    std::vector<std::size_t> parentByNode_;
    std::size_t currentNode_ = 0;
    std::shared_ptr<const TextDiff> diff_;
    std::vector<DiffRange> folds_;
    std::optional<std::size_t> currentChange_;
    bool isSynchronizingScrollBars_ = false;
};

} // namespace lw
