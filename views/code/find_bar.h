#pragma once

#include <QTimer>
#include <QWidget>

#include <optional>
#include <vector>

class QLabel;
class QLineEdit;
class QToolButton;

namespace lw {

class CodeEditor;

/// Incremental search in one or more editors, whose matches are visited line by line. It is hidden
/// until Ctrl+F is pressed in one of them. While it is open, F3 and Shift+F3 go to the next and the
/// previous match, and Escape closes it.
class FindBar : public QWidget {
    Q_OBJECT

public:
    explicit FindBar(QWidget* parent);

    void addEditor(CodeEditor& editor);
    /// Handles the bar's keys while `widget` or one of its children has the focus.
    void interceptKeys(QWidget& widget);

    bool isOpen() const { return !isHidden(); }
    void openBar();
    void closeBar();
    /// Closes the bar, and forgets its text.
    void clearSearch();

    /// Returns the index of the first match in `text` at or after `start`, or -1. A closed bar
    /// matches nothing.
    qsizetype findMatch(const QString& text, qsizetype start) const;
    int getMatchLength() const;

signals:
    void openChanged(bool isNowOpen);

protected:
    bool eventFilter(QObject* watchedObject, QEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    struct Match {
        int line = 0;
        std::size_t editorIndex = 0;
        int position = 0;
        auto operator<=>(const Match&) const = default;
    };
    enum class Direction : std::uint8_t { Here, Forward, Backward };

    void collectMatches();
    void goToMatch(Direction direction);
    /// Returns the match that is the active editor's text selection.
    std::optional<std::size_t> findSelectedMatch() const;
    void updateCount();

    QLineEdit* searchEdit_;
    QLabel* countLabel_;
    QToolButton* caseButton_;
    std::vector<CodeEditor*> editors_;
    std::size_t activeEditorIndex_ = 0;
    std::vector<Match> matches_; ///< Sorted.
    QTimer recountTimer_;
};

} // namespace lw
