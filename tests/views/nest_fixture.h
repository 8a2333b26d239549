#pragma once

#include "app/window/dialogs/step_dialog.h"
#include "app/window/row_menu.h"
#include "tests/app/window/window_test.h"

#include <QWindow>

namespace lw::test {

class NestFixture : public WindowTest {
protected:
    QWidget& getNestViewport() const { return *getNestView().viewport(); }

    static void clickRightButton(const QWidget& widget, QPoint position) {
        QTest::mouseClick(widget.window()->windowHandle(), Qt::RightButton, {},
                          widget.mapTo(widget.window(), position));
    }

    /// Returns the text at the right of each visible item, by its title.
    static std::map<std::string, std::string> getMenuVerdicts(const QMenu& menu) {
        std::map<std::string, std::string> verdicts;
        for (const QAction* action : menu.actions())
            if (action->isVisible() && action->isEnabled() && !action->isSeparator())
                verdicts[action->text().remove('&').section('\t', 0, 0).toStdString()] =
                    action->text().section('\t', 1).toStdString();
        return verdicts;
    }

    /// Right-clicks the row, and waits for all verdicts.
    RowMenu& openRowMenu(const std::string& rowName) {
        waitUntilNestIsCurrent();
        clickRightButton(getNestViewport(), getRowRect(rowName).center().toPoint());
        auto& menu = waitForVisibleChild<RowMenu>(getWindow());
        waitUntil("the verdicts", [&] {
            return std::ranges::none_of(
                getMenuVerdicts(menu), [](const auto& item) { return item.second == "checking…"; });
        });
        return menu;
    }

    static void clickMenuItem(QMenu& menu, const QString& title) {
        for (QAction* action : menu.actions())
            if (action->isVisible() && action->text().remove('&').section('\t', 0, 0) == title) {
                QTest::mouseClick(&menu, Qt::LeftButton, {}, menu.actionGeometry(action).center());
                return;
            }
        menu.close();
        throw std::runtime_error("the menu has no item " + title.toStdString());
    }

    void waitUntilNestIsCurrent() {
        waitUntilIdle();
        waitUntil("the nest", [&] {
            return getNestView().getVariant().schedule == getDocument().getVariant().schedule;
        });
        QCoreApplication::processEvents(); // A banner may have moved the pane.
    }
};

} // namespace lw::test
