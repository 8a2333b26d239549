#include "tests/support/window_driver.h"

#include "tests/support/kernels.h"
#include "views/common/table_view.h"
#include "views/iterations/iteration_view.h"
#include "views/panes/pane_header.h"

#include <QAction>
#include <QApplication>
#include <QDockWidget>
#include <QFileDialog>
#include <QLineEdit>
#include <QStatusBar>
#include <QTabBar>
#include <QTemporaryDir>
#include <QTest>
#include <QTextBlock>
#include <QWindow>

#include <iostream>

namespace lw::test {
namespace {

QPoint mapToWindowPosition(const QWidget& widget, QPointF position) {
    return widget.mapTo(widget.window(), position).toPoint();
}

} // namespace

void isolateUserFiles() {
    static const QTemporaryDir homeDirectory;
    for (const char* variable :
         {"XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME", "XDG_RUNTIME_DIR"})
        qputenv(variable, homeDirectory.path().toLocal8Bit());
    // The offscreen platform warns for every window that there is no window manager.
    qInstallMessageHandler([](QtMsgType, const QMessageLogContext&, const QString& message) {
        if (!message.startsWith("This plugin does not support"))
            std::cerr << message.toStdString() << '\n';
    });
    if (qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM"))
        qputenv("QT_QPA_PLATFORM", "offscreen");
    QCoreApplication::setOrganizationName("Loopwright");
    QCoreApplication::setApplicationName("Loopwright");
    QCoreApplication::setAttribute(Qt::AA_DontUseNativeDialogs);
}

void waitUntil(const std::string& description, const std::function<bool()>& condition) {
    for (const QDeadlineTimer deadline(std::chrono::minutes(2)); !condition(); QTest::qWait(1))
        if (deadline.hasExpired())
            throw std::runtime_error("timed out waiting for " + description);
}

void pressMouse(QWidget& widget, QPointF position, Qt::KeyboardModifiers modifiers) {
    QTest::mousePress(widget.window()->windowHandle(), Qt::LeftButton, modifiers,
                      mapToWindowPosition(widget, position));
}

void moveMouse(QWidget& widget, QPointF position) {
    QTest::mouseMove(widget.window()->windowHandle(), mapToWindowPosition(widget, position));
}

void releaseMouse(QWidget& widget, QPointF position) {
    QTest::mouseRelease(widget.window()->windowHandle(), Qt::LeftButton, {},
                        mapToWindowPosition(widget, position));
}

void clickWidget(QWidget& widget) {
    QCoreApplication::processEvents(); // A new widget has no geometry until its layout has run.
    clickWidget(widget, widget.rect().center());
}

void clickWidget(QWidget& widget, QPointF position) {
    // The press may move the widget, so the position is mapped only once.
    const QPointF windowPosition = mapToWindowPosition(widget, position);
    QWidget& window = *widget.window();
    pressMouse(window, windowPosition);
    releaseMouse(window, windowPosition);
}

void clickRow(TableView& table, const QString& text) {
    QList<QTreeWidgetItem*> matchingItems;
    waitUntil("row " + text.toStdString(), [&] {
        for (int column = 0; column < table.columnCount(); ++column)
            matchingItems << table.findItems(text, Qt::MatchContains | Qt::MatchCaseSensitive,
                                             column);
        return !matchingItems.empty();
    });
    QCoreApplication::processEvents();
    table.scrollToItem(matchingItems.front());
    clickWidget(*table.viewport(), table.visualItemRect(matchingItems.front()).center());
}

void clickTab(const QWidget& window, const QString& title) {
    QCoreApplication::processEvents();
    for (PaneHeader* header : window.findChildren<PaneHeader*>())
        for (const PaneHeader::Tab& tab : header->layOutTabs())
            if (!header->visibleRegion().isEmpty() && tab.dock->windowTitle().startsWith(title)) {
                clickWidget(*header, tab.rect.center());
                return;
            }
    for (QTabBar* tabBar : window.findChildren<QTabBar*>())
        for (int tabIndex = 0; tabIndex < tabBar->count(); ++tabIndex)
            if (!tabBar->visibleRegion().isEmpty() && tabBar->tabText(tabIndex).startsWith(title)) {
                clickWidget(*tabBar, tabBar->tabRect(tabIndex).center());
                return;
            }
    throw std::runtime_error("there is no tab " + title.toStdString());
}

QMenu& openContextMenu(QWidget& widget, QPointF position) {
    const QPoint windowPosition = mapToWindowPosition(widget, position);
    QTest::mouseClick(widget.window()->windowHandle(), Qt::RightButton, {}, windowPosition);
    waitUntil("a context menu", [] { return QApplication::activePopupWidget() != nullptr; });
    return *qobject_cast<QMenu*>(QApplication::activePopupWidget());
}

QMenu* clickMenuItem(QMenu& menu, const QString& text) {
    QAction* item = nullptr;
    waitUntil("menu item " + text.toStdString(), [&] {
        for (QAction* action : menu.actions())
            if (item == nullptr && action->isEnabled() &&
                action->text().remove('&').startsWith(text))
                item = action;
        return item != nullptr;
    });
    QMenu* submenu = item->menu();
    clickWidget(menu, menu.actionGeometry(item).center());
    if (submenu != nullptr)
        waitUntil("submenu " + text.toStdString(), [submenu] { return submenu->isVisible(); });
    return submenu;
}

void dragWithoutDrop(QWidget& widget, QPointF startPosition, QPointF endPosition,
                     Qt::KeyboardModifiers modifiers) {
    constexpr int stepCount = 5;
    pressMouse(widget, startPosition, modifiers);
    for (int step = 1; step <= stepCount; ++step)
        moveMouse(widget, startPosition + (endPosition - startPosition) * step / stepCount);
}

void dragAndDrop(QWidget& widget, QPointF startPosition, QPointF endPosition,
                 Qt::KeyboardModifiers modifiers) {
    dragWithoutDrop(widget, startPosition, endPosition, modifiers);
    releaseMouse(widget, endPosition);
}

std::vector<std::string> getHighlightedLines(const TextPane& pane) {
    std::vector<std::string> lines;
    for (const QString& line : pane.getHighlightedLines())
        lines.push_back(line.toStdString());
    return lines;
}

QAbstractButton& waitForButton(const QWidget& parent, const QString& text) {
    QAbstractButton* visibleButton = nullptr;
    waitUntil("button " + text.toStdString(), [&] {
        for (QAbstractButton* button : parent.findChildren<QAbstractButton*>())
            visibleButton = button->isVisible() && button->text().remove('&').startsWith(text)
                                ? button
                                : visibleButton;
        return visibleButton != nullptr;
    });
    return *visibleButton;
}

WindowDriver::WindowDriver() {
    window_.resize(1280, 720);
    window_.show();
    window_.activateWindow();
    if (!QTest::qWaitForWindowExposed(&window_))
        throw std::runtime_error("timed out waiting for the window to be exposed");
}

IterationCanvas& WindowDriver::getCanvas() const {
    return getPanes().iterationView->getCanvas();
}

void WindowDriver::openFile(const std::filesystem::path& path) {
    window_.openFiles({path});
    waitUntilIdle();
}

void WindowDriver::openExample(const std::string& name) {
    openFile(getExamplePath(name));
    for (const std::string& parameter : std::vector(getDocument().getVariant().kernel->parameters))
        getDocument().setParameter(parameter, 40);
    waitUntilIdle();
}

void WindowDriver::applySteps(const std::string& script) {
    getDocument().applyScript(script);
    waitUntilIdle();
}

void WindowDriver::waitUntilIdle() {
    waitUntil("the views", [&] {
        if (getDocument().isBusy() || !getDocument().isOpen() || getNestView().getRows().empty())
            return false;
        if (!getCanvas().isVisible())
            return true;
        if (getCanvas().getSamples().empty() || !getCanvas().isAtRest())
            return false;
        const Variant& displayedVariant = getCanvas().getSamples().front().variant;
        return displayedVariant.kernel == getDocument().getVariant().kernel &&
               displayedVariant.schedule == getDocument().getVariant().schedule;
    });
}

QRectF WindowDriver::getRowRect(const std::string& name, int occurrence) const {
    for (std::size_t index = 0; index < getNestView().getRows().size(); ++index)
        if (getNestView().getRows()[index].name == name && occurrence-- == 0)
            return getNestView().getRowRect(index);
    throw std::runtime_error("the nest has no row " + name);
}

void WindowDriver::selectRow(const std::string& name, int occurrence) {
    clickWidget(*getNestView().viewport(), getRowRect(name, occurrence).center());
}

void WindowDriver::sendKeys(const QString& sequence) {
    waitUntil("a dialog to close", [] { return QApplication::activeModalWidget() == nullptr; });
    window_.activateWindow();
    waitUntil("the focus", [&] { return window_.isActiveWindow(); });
    QTest::keySequence(window_.windowHandle(), QKeySequence(sequence));
}

QAction& WindowDriver::findAction(const QString& text) const {
    for (QAction* candidateAction : window_.findChildren<QAction*>())
        if (candidateAction->text().remove('&') == text &&
            qobject_cast<QDockWidget*>(candidateAction->parent()) == nullptr)
            return *candidateAction;
    throw std::runtime_error("there is no action " + text.toStdString());
}

void WindowDriver::choosePathInNextDialog(const std::filesystem::path& path) {
    handleNextDialog<QFileDialog>([path](QFileDialog& dialog) {
        waitForVisibleChild<QLineEdit>(dialog, "fileNameEdit").setText(toQString(path.string()));
        static_cast<QDialog&>(dialog).accept();
    });
}

void WindowDriver::exportToFile(const std::filesystem::path& path, const QString& actionText) {
    bool isWritten = false;
    const QObject listener;
    window_.statusBar()->clearMessage();
    QObject::connect(
        window_.statusBar(), &QStatusBar::messageChanged, &listener,
        [&](const QString& message) { isWritten |= message.contains(toQString(path.string())); });
    choosePathInNextDialog(path);
    findAction(actionText).trigger();
    waitUntil(path.string(), [&] { return isWritten; });
}

std::string WindowDriver::waitForMeasurementSummary() {
    waitUntilIdle();
    const ResultSummary& results = getPanes().resultsView->getResults();
    waitUntil("the measurement",
              [&] { return results.activity.isEmpty() && !results.headline.isEmpty(); });
    return results.headline.toStdString();
}

} // namespace lw::test
