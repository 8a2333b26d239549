#include "views/panes/workspace.h"

#include "views/panes/pane_header.h"

#include <QApplication>
#include <QChildEvent>
#include <QDockWidget>
#include <QTabBar>
#include <QTimer>
#include <QVBoxLayout>

#include <utility>

namespace lw {
namespace {

constexpr int workspaceLayoutVersion = 3; ///< A layout with other panes is not restored.

} // namespace

Workspace::Workspace() {
    setWindowFlags(Qt::Widget);
    setDockOptions(AllowNestedDocks | AllowTabbedDocks);
    setContextMenuPolicy(Qt::NoContextMenu);
    connect(
        qApp, &QApplication::focusChanged, this, [this](QWidget*, const QWidget* focusedWidget) {
            for (QDockWidget* dock : docks_)
                if (dock->isAncestorOf(focusedWidget) && std::exchange(activeDock_, dock) != dock)
                    scheduleDocksChanged();
        });
}

QDockWidget* Workspace::addPane(const QString& title, const QIcon& icon, QWidget* pane) {
    auto* dock = new QDockWidget(title, this);
    dock->setObjectName(title);
    dock->setWindowIcon(icon);
    // Qt only moves a dock that is behind another out of view. The pane is hidden too, so that
    // isVisible tells whether it is worth updating. A dock cannot lay out a hidden widget of its
    // own.
    auto* container = new QWidget;
    container->setFocusProxy(pane);
    auto* containerLayout = new QVBoxLayout(container);
    containerLayout->setContentsMargins({});
    containerLayout->addWidget(pane);
    pane->hide();
    dock->setWidget(container);
    dock->hide();
    connect(dock, &QDockWidget::visibilityChanged, pane, &QWidget::setVisible);
    dock->setTitleBarWidget(new PaneHeader(*this, *dock));
    docks_ << dock;
    connect(dock, &QDockWidget::visibilityChanged, this, &Workspace::scheduleDocksChanged);
    connect(dock, &QDockWidget::dockLocationChanged, this, &Workspace::scheduleDocksChanged);
    connect(dock, &QDockWidget::topLevelChanged, this, &Workspace::scheduleDocksChanged);
    connect(
        dock, &QDockWidget::topLevelChanged, this, [this, dock] { onDockDropped(dock); },
        Qt::QueuedConnection);
    connect(dock, &QWidget::windowTitleChanged, this, &Workspace::scheduleDocksChanged);
    return dock;
}

QList<QDockWidget*> Workspace::getTabGroup(QDockWidget* dock) const {
    const QList<QDockWidget*> others =
        dock->isFloating() ? QList<QDockWidget*>() : tabifiedDockWidgets(dock);
    QList<QDockWidget*> group = docks_;
    group.removeIf([&](QDockWidget* candidate) {
        return candidate != dock &&
               (!others.contains(candidate) || candidate->isHidden() || candidate->isFloating());
    });
    return group;
}

void Workspace::showDock(QDockWidget* dock) {
    if (dock != maximizedDock_)
        setMaximizedDock(nullptr);
    dock->show();
    layout()->activate(); // Qt can raise a dock only once it has a tab.
    dock->raise();
    layout()->activate();
}

void Workspace::activateDock(QDockWidget* dock) {
    showDock(dock);
    activeDock_ = dock;
    dock->widget()->setFocus(Qt::OtherFocusReason);
    scheduleDocksChanged();
}

void Workspace::setMaximizedDock(QDockWidget* dock) {
    if (dock == maximizedDock_)
        return;
    if (std::exchange(maximizedDock_, nullptr) != nullptr)
        restoreLayout(unmaximizedLayout_);
    if (dock != nullptr) {
        showDock(dock);
        unmaximizedLayout_ = saveLayout();
        dock->setFloating(false);
        for (QDockWidget* other : docks_)
            other->setVisible(other == dock);
        maximizedDock_ = dock;
    }
    scheduleDocksChanged();
}

void Workspace::toggleMaximized(QDockWidget* dock) {
    setMaximizedDock(maximizedDock_ == nullptr ? dock : nullptr);
}

void Workspace::moveDock(QDockWidget* dock, QDockWidget* target, Qt::DockWidgetArea side) {
    setMaximizedDock(nullptr);
    dock->setFloating(false);
    if (side == Qt::NoDockWidgetArea) {
        tabifyDockWidget(target, dock);
        activateDock(dock);
        return;
    }
    // splitDockWidget adds a tab if `target` has tabs, so the group is dissolved and rebuilt.
    QList<QDockWidget*> tabbedDocks = tabifiedDockWidgets(target);
    tabbedDocks.removeAll(dock);
    const QList<QDockWidget*> openDocks = getTabGroup(target);
    const QSize halfSize = target->size() / 2;
    for (QDockWidget* removedDock : tabbedDocks + QList{dock})
        detachDock(removedDock);
    const bool isHorizontal = side == Qt::LeftDockWidgetArea || side == Qt::RightDockWidgetArea;
    const Qt::Orientation orientation = isHorizontal ? Qt::Horizontal : Qt::Vertical;
    splitDockWidget(target, dock, orientation);
    if (side == Qt::LeftDockWidgetArea || side == Qt::TopDockWidgetArea)
        splitDockWidget(dock, target, orientation);
    for (QDockWidget* tabbedDock : tabbedDocks) {
        tabifyDockWidget(target, tabbedDock);
        tabbedDock->setVisible(openDocks.contains(tabbedDock));
    }
    showDock(target);
    activateDock(dock);
    const int length = isHorizontal ? halfSize.width() : halfSize.height();
    resizeDocks({dock, target}, {length, length}, orientation);
}

/// removeDockWidget would leave a placeholder, which keeps the dock's old group alive.
void Workspace::detachDock(QDockWidget* dock) {
    dock->setFloating(false);
    addDockWidget(Qt::TopDockWidgetArea, dock);
}

QByteArray Workspace::saveLayout() const {
    return maximizedDock_ != nullptr ? unmaximizedLayout_ : saveState(workspaceLayoutVersion);
}

void Workspace::restoreLayout(const QByteArray& savedLayout) {
    maximizedDock_ = nullptr;
    restoreState(savedLayout, workspaceLayoutVersion);
    scheduleDocksChanged();
}

void Workspace::childEvent(QChildEvent* event) {
    QMainWindow::childEvent(event);
    // Each PaneHeader shows the tabs of its group, so Qt's own tab bars take no space.
    if (auto* tabBar = qobject_cast<QTabBar*>(event->child());
        event->polished() && tabBar != nullptr && tabBar->styleSheet().isEmpty()) {
        tabBar->setUsesScrollButtons(false);
        tabBar->setStyleSheet("QTabBar::tab { width: 0; height: 0; margin: 0; border: none; }");
    }
}

void Workspace::onDockDropped(QDockWidget* dock) {
    if (dock->isFloating() || dock->isHidden())
        return;
    activateDock(dock);
    // Qt gives a dock that is dropped into a full row only its minimum size.
    if (dock->width() < width() / 4)
        resizeDocks({dock}, {width() / 4}, Qt::Horizontal);
    if (dock->height() < height() / 4)
        resizeDocks({dock}, {height() / 4}, Qt::Vertical);
}

void Workspace::scheduleDocksChanged() {
    if (!std::exchange(isChangePending_, true))
        QTimer::singleShot(0, this, [this] {
            isChangePending_ = false;
            emit docksChanged();
        });
}

QDockWidget* findDock(const QWidget* pane) {
    auto* dock = qobject_cast<QDockWidget*>(pane->parentWidget());
    return dock != nullptr ? dock : findDock(pane->parentWidget());
}

void showPane(const QWidget* pane) {
    QDockWidget* dock = findDock(pane);
    qobject_cast<Workspace*>(dock->parentWidget())->showDock(dock);
}

} // namespace lw
