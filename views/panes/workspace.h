// The area in which all panes are docked. Any pane can be put beside, above or behind any other.
#pragma once

#include <QMainWindow>

class QDockWidget;

namespace lw {

class Workspace : public QMainWindow {
    Q_OBJECT

public:
    Workspace();

    QDockWidget* addPane(const QString& title, const QIcon& icon, QWidget* pane);
    const QList<QDockWidget*>& getDocks() const { return docks_; }

    /// The open docks that share the position of `dock`, including itself, in the order of addPane.
    QList<QDockWidget*> getTabGroup(QDockWidget* dock) const;

    /// Opens `dock` and brings it to the front, which ends the maximization of any other dock.
    void showDock(QDockWidget* dock);

    /// Hides all docks but `dock`. Null restores the layout.
    void setMaximizedDock(QDockWidget* dock);
    QDockWidget* getMaximizedDock() const { return maximizedDock_; }
    void toggleMaximized(QDockWidget* dock);

    /// Moves `dock` to `side` of `target`, or behind it if `side` is NoDockWidgetArea.
    void moveDock(QDockWidget* dock, QDockWidget* target, Qt::DockWidgetArea side);

    /// Takes `dock` out of its group, to a position of its own, before it is docked elsewhere.
    void detachDock(QDockWidget* dock);

    /// The dock that has the keyboard focus, or had it last.
    QDockWidget* getActiveDock() const { return activeDock_; }
    /// Shows `dock`, and gives it the keyboard focus.
    void activateDock(QDockWidget* dock);

    /// Like saveState, but ignores a maximization.
    QByteArray saveLayout() const;
    void restoreLayout(const QByteArray& savedLayout);

signals:
    /// A dock was moved, opened, closed, renamed, activated or maximized.
    void docksChanged();
    /// The context menu of the tab of `dock` is about to be shown, and can be extended.
    void paneMenuRequested(QDockWidget* dock, QMenu* menu);

protected:
    void childEvent(QChildEvent* event) override;

private:
    void onDockDropped(QDockWidget* dock);
    void scheduleDocksChanged();

    QList<QDockWidget*> docks_;
    QDockWidget* maximizedDock_ = nullptr;
    QDockWidget* activeDock_ = nullptr;
    QByteArray unmaximizedLayout_;
    bool isChangePending_ = false;
};

QDockWidget* findDock(const QWidget* pane);

/// Calls Workspace::showDock for the dock that contains `pane`.
void showPane(const QWidget* pane);

} // namespace lw
