// Drives a real main window with mouse and key events, sent through the window system's entry
// point.
#pragma once

#include "app/window/main_window.h"
#include "views/code/text_pane.h"
#include "views/iterations/iteration_canvas.h"
#include "views/nest/nest_view.h"
#include "views/panes/results_view.h"

#include <QAbstractButton>
#include <QMenu>
#include <QPlainTextEdit>
#include <QTimer>

namespace lw::test {

/// Redirects settings and recovery files to a temporary directory for the lifetime of the process.
void isolateUserFiles();

/// Processes events until `condition` holds. Throws an error that contains `description` after a
/// timeout of two minutes.
void waitUntil(const std::string& description, const std::function<bool()>& condition);

/// Positions are in the widget's coordinates.
void pressMouse(QWidget& widget, QPointF position, Qt::KeyboardModifiers modifiers = {});
void moveMouse(QWidget& widget, QPointF position);
void releaseMouse(QWidget& widget, QPointF position);
void clickWidget(QWidget& widget);
void clickWidget(QWidget& widget, QPointF position);
/// Waits for a row that has `text` in one of its columns, and clicks it.
void clickRow(TableView& table, const QString& text);
/// Clicks the tab, of a pane or inside one, whose text starts with `title`.
void clickTab(const QWidget& window, const QString& title);

/// Sends the events of a right click, and returns the menu that opens.
QMenu& openContextMenu(QWidget& widget, QPointF position);
/// Waits for the enabled item of `menu` whose text starts with `text`, and clicks it. Returns its
/// submenu, if it has one.
QMenu* clickMenuItem(QMenu& menu, const QString& text);

/// Presses the mouse button and moves to `endPosition` in several steps, without releasing it.
void dragWithoutDrop(QWidget& widget, QPointF startPosition, QPointF endPosition,
                     Qt::KeyboardModifiers modifiers = {});
void dragAndDrop(QWidget& widget, QPointF startPosition, QPointF endPosition,
                 Qt::KeyboardModifiers modifiers = {});

std::vector<std::string> getHighlightedLines(const TextPane& pane);

/// Waits until `parent` has a visible child of type `Widget`, with the object name `name` unless
/// that is empty.
template <class Widget>
Widget& waitForVisibleChild(const QWidget& parent, const QString& name = {}) {
    Widget* visibleWidget = nullptr;
    waitUntil("widget " + name.toStdString(), [&] {
        for (Widget* child : parent.findChildren<Widget*>(name))
            visibleWidget = child->isVisible() ? child : visibleWidget;
        return visibleWidget != nullptr;
    });
    return *visibleWidget;
}

/// Waits for a visible button whose text starts with `text`.
QAbstractButton& waitForButton(const QWidget& parent, const QString& text);

class WindowDriver {
public:
    WindowDriver();

    MainWindow& getWindow() { return window_; }
    const Panes& getPanes() const { return window_.getPanes(); }
    Document& getDocument() { return window_.getDocument(); }
    NestView& getNestView() const { return *getPanes().nestView; }
    IterationCanvas& getCanvas() const;

    void openFile(const std::filesystem::path& path);

    /// Opens the example with sizes that are small enough to measure quickly.
    void openExample(const std::string& name);

    void applySteps(const std::string& script);

    /// Waits until all pending changes are applied, and the nest view and the iteration view, if
    /// visible, show the result.
    void waitUntilIdle();

    /// The rectangle of the row named `name`. `occurrence` is a zero-based index among the rows
    /// with that name.
    QRectF getRowRect(const std::string& name, int occurrence = 0) const;
    void selectRow(const std::string& name, int occurrence = 0);

    void sendKeys(const QString& sequence);
    QAction& findAction(const QString& text) const;

    /// Schedules `handler` for the next modal dialog, which blocks the code that opens it.
    template <class Dialog>
    void handleNextDialog(const std::function<void(Dialog&)>& handler) {
        // Waiting in a nested event loop would hang if the dialog were opened from that loop.
        auto* pollTimer = new QTimer(&window_);
        QObject::connect(pollTimer, &QTimer::timeout, &window_, [this, handler, pollTimer] {
            for (Dialog* dialog : window_.findChildren<Dialog*>())
                if (dialog->isVisible()) {
                    pollTimer->stop();
                    handler(*dialog);
                    return;
                }
        });
        pollTimer->start(1);
    }

    void choosePathInNextDialog(const std::filesystem::path& path);

    /// Triggers the action `actionText` and waits until the status bar reports that `path` is
    /// written.
    void exportToFile(const std::filesystem::path& path, const QString& actionText);

    /// Waits until the measurement has finished, and returns its summary line.
    std::string waitForMeasurementSummary();

private:
    MainWindow window_;
};

} // namespace lw::test
