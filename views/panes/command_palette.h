#pragma once

#include <QDialog>

class QLineEdit;
class QListWidget;

namespace lw {

/// Finds an action by any words of its title. A query that parses as steps is offered first.
class CommandPalette : public QDialog {
    Q_OBJECT

public:
    struct Command {
        QString title;
        QAction* action = nullptr;
    };

    CommandPalette(std::vector<Command> commands, QWidget* parent);

signals:
    void stepEntered(const std::string& script);

protected:
    void keyPressEvent(QKeyEvent* event) override;

private:
    void filterCommands();
    void insertRow(int row, const QIcon& icon, const QString& title, const QString& hint,
                   QAction* action);
    void runSelectedCommand();

    std::vector<Command> commands_;
    std::vector<QAction*> visibleActions_; ///< One for each row; null for the typed step.
    QLineEdit* queryEdit_;
    QListWidget* commandList_;
};

} // namespace lw
