#pragma once

#include <QWidget>

class QPushButton;

namespace lw {

class CodeEditor;

/// The edits that lead to the current variant, one per line, as editable text.
class ScriptView : public QWidget {
    Q_OBJECT

public:
    explicit ScriptView(QWidget* parent = nullptr);

    /// Replaces the text. The editor's undo can still restore what the user was typing.
    void setEdits(const std::vector<std::string>& edits);

signals:
    void scriptEntered(const std::string& script);

protected:
    bool eventFilter(QObject* watchedObject, QEvent* event) override;

private:
    void submitScript();

    CodeEditor* editor_;
    QPushButton* applyButton_;
    QString appliedScript_;
};

} // namespace lw
