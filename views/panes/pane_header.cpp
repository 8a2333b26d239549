#include "views/panes/pane_header.h"

#include "views/common/icons.h"
#include "views/common/theme.h"
#include "views/panes/workspace.h"

#include <QApplication>
#include <QDockWidget>
#include <QHBoxLayout>
#include <QMenu>
#include <QMouseEvent>
#include <QPainter>
#include <QToolButton>
#include <QToolTip>

#include <ranges>
#include <utility>

namespace lw {
namespace {

constexpr int tabPadding = 8;
constexpr int tabIconSpacing = 5;

void addMoveMenu(QMenu& menu, Workspace& workspace, QDockWidget* dock) {
    QMenu* moveMenu = menu.addMenu(getIcon("layout-split"), "Move");
    moveMenu->setEnabled(dock->features().testFlag(QDockWidget::DockWidgetMovable) &&
                         workspace.getMaximizedDock() == nullptr);
    for (const auto& [title, side] :
         {std::pair("Left of", Qt::LeftDockWidgetArea),
          std::pair("Right of", Qt::RightDockWidgetArea), std::pair("Above", Qt::TopDockWidgetArea),
          std::pair("Below", Qt::BottomDockWidgetArea),
          std::pair("To the Tabs of", Qt::NoDockWidgetArea)}) {
        QMenu* sideMenu = moveMenu->addMenu(title);
        for (QDockWidget* target : workspace.getDocks())
            if (target != dock && !target->isHidden() && !target->isFloating())
                sideMenu->addAction(
                    target->windowIcon(), target->objectName(), &workspace,
                    [&workspace, dock, target, side] { workspace.moveDock(dock, target, side); });
    }
    moveMenu->addAction(dock->isFloating() ? "Back to the Main Window" : "To Its Own Window", dock,
                        [dock] { dock->setFloating(!dock->isFloating()); });
}

} // namespace

PaneHeader::PaneHeader(Workspace& workspace, QDockWidget& dock)
    : workspace_(workspace), dock_(dock), maximizeButton_(new QToolButton),
      closeButton_(new QToolButton) {
    setAttribute(Qt::WA_Hover);
    setAccessibleName(dock.objectName());
    auto* buttonRow = new QHBoxLayout(this);
    buttonRow->setContentsMargins(0, 0, 2, 1);
    buttonRow->setSpacing(0);
    buttonRow->addStretch();
    for (QToolButton* button : {maximizeButton_, closeButton_}) {
        button->setAutoRaise(true);
        button->setFocusPolicy(Qt::NoFocus);
        buttonRow->addWidget(button);
    }
    maximizeButton_->setObjectName("maximize pane");
    closeButton_->setObjectName("close pane");
    closeButton_->setIcon(getIcon("x-lg"));
    closeButton_->setToolTip("Close this pane");
    connect(maximizeButton_, &QToolButton::clicked, this,
            [this] { workspace_.toggleMaximized(&dock_); });
    connect(closeButton_, &QToolButton::clicked, this, [this] { closeDock(&dock_); });
    connect(&workspace, &Workspace::docksChanged, this, &PaneHeader::updateButtons);
    updateButtons();
}

std::vector<PaneHeader::Tab> PaneHeader::layOutTabs() const {
    const auto computeWidth = [this](const Tab& tab) {
        return 2 * tabPadding + (tab.showsIcon ? fontMetrics().height() : 0) +
               (tab.showsIcon && tab.showsTitle ? tabIconSpacing : 0) +
               (tab.showsTitle ? fontMetrics().horizontalAdvance(tab.dock->windowTitle()) : 0);
    };
    std::vector<Tab> tabs;
    for (QDockWidget* dock : workspace_.getTabGroup(&dock_))
        tabs.push_back({dock});
    const auto isOverflowing = [&] {
        return std::ranges::fold_left(tabs | std::views::transform(computeWidth), 0, std::plus()) >
               width() - layout()->minimumSize().width();
    };
    // Titles say more than icons, so the icons are dropped first if that is enough.
    if (isOverflowing())
        for (Tab& tab : tabs)
            tab.showsIcon = false;
    if (isOverflowing()) {
        for (Tab& tab : tabs)
            tab.showsIcon = true;
        for (Tab& tab : tabs | std::views::reverse)
            tab.showsTitle = tab.dock == &dock_ || !isOverflowing();
    }
    const bool isTooNarrow = isOverflowing();
    int left = 0;
    for (Tab& tab : tabs) {
        tab.showsTitle = tab.showsTitle && !isTooNarrow;
        tab.rect = QRect(left, 0, computeWidth(tab), height());
        left += tab.rect.width();
    }
    return tabs;
}

QSize PaneHeader::sizeHint() const {
    return minimumSizeHint();
}

QSize PaneHeader::minimumSizeHint() const {
    return minimumSize_;
}

QSize PaneHeader::computeMinimumSize() const {
    const int lineHeight = fontMetrics().height();
    const int iconTabsWidth =
        static_cast<int>(workspace_.getTabGroup(&dock_).size()) * (2 * tabPadding + lineHeight);
    return {std::max(13 * lineHeight, iconTabsWidth + layout()->minimumSize().width()),
            lineHeight + 13};
}

bool PaneHeader::event(QEvent* event) {
    if (event->type() == QEvent::HoverMove || event->type() == QEvent::HoverLeave)
        update();
    if (event->type() == QEvent::FontChange)
        updateButtons();
    if (event->type() != QEvent::ToolTip)
        return QWidget::event(event);
    const auto& helpEvent = static_cast<const QHelpEvent&>(*event);
    QToolTip::showText(helpEvent.globalPos(),
                       findDockAt(helpEvent.pos())->windowTitle() +
                           "\nDrag to move, double-click to maximize, right-click for more",
                       this);
    return true;
}

void PaneHeader::paintEvent(QPaintEvent* /*event*/) {
    const Theme theme(palette());
    QPainter painter(this);
    painter.fillRect(0, height() - 1, width(), 1, theme.lineColor);
    const int iconSize = fontMetrics().height();
    for (const Tab& tab : layOutTabs()) {
        const bool isCurrent = tab.dock == &dock_;
        const bool isHovered = underMouse() && tab.rect.contains(mapFromGlobal(QCursor::pos()));
        if (isCurrent) {
            painter.fillRect(tab.rect, theme.background);
            painter.fillRect(tab.rect.left(), 0, tab.rect.width(), 2,
                             workspace_.getActiveDock() == &dock_ ? theme.accentColor
                                                                  : theme.lineColor);
        }
        painter.setOpacity(isCurrent || isHovered ? 1 : 0.68);
        QRect contentRect = tab.rect.adjusted(tabPadding, 1, 0, 0);
        if (tab.showsIcon) {
            tab.dock->windowIcon().paint(&painter, contentRect.left(),
                                         (height() - iconSize + 1) / 2, iconSize, iconSize);
            contentRect.setLeft(contentRect.left() + iconSize + tabIconSpacing);
        }
        painter.setPen(theme.text);
        if (tab.showsTitle)
            painter.drawText(contentRect, Qt::AlignVCenter, tab.dock->windowTitle());
        painter.setOpacity(1);
    }
}

void PaneHeader::mousePressEvent(QMouseEvent* event) {
    if (event->button() != Qt::LeftButton)
        return;
    pressedDock_ = findDockAt(event->pos());
    workspace_.activateDock(pressedDock_);
    forwardToPressedDock(*event);
}

void PaneHeader::mouseMoveEvent(QMouseEvent* event) {
    forwardToPressedDock(*event);
}

void PaneHeader::mouseReleaseEvent(QMouseEvent* event) {
    forwardToPressedDock(*event);
    pressedDock_ = nullptr;
}

void PaneHeader::mouseDoubleClickEvent(QMouseEvent* /*event*/) {
    workspace_.toggleMaximized(&dock_);
}

void PaneHeader::contextMenuEvent(QContextMenuEvent* event) {
    QDockWidget* dock = findDockAt(event->pos());
    auto* menu = new QMenu(this);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    menu->addAction(maximizeButton_->icon(), maximizeButton_->text(), this,
                    [this, dock] { workspace_.toggleMaximized(dock); });
    addMoveMenu(*menu, workspace_, dock);
    menu->addAction(closeButton_->icon(), "Close", this, [this, dock] { closeDock(dock); });
    emit workspace_.paneMenuRequested(dock, menu);
    menu->popup(event->globalPos());
}

QDockWidget* PaneHeader::findDockAt(QPoint position) const {
    for (const Tab& tab : layOutTabs())
        if (tab.rect.contains(position))
            return tab.dock;
    return &dock_;
}

/// QDockWidget implements dragging. A tab of another dock must start the drag of that dock.
void PaneHeader::forwardToPressedDock(QMouseEvent& event) {
    if (pressedDock_ == nullptr || workspace_.getMaximizedDock() != nullptr)
        return;
    QMouseEvent forwardedEvent(event.type(), pressedDock_->mapFromGlobal(event.globalPosition()),
                               event.globalPosition(), event.button(), event.buttons(),
                               event.modifiers());
    QApplication::sendEvent(pressedDock_, &forwardedEvent);
}

void PaneHeader::closeDock(QDockWidget* dock) {
    workspace_.setMaximizedDock(nullptr);
    dock->close();
}

void PaneHeader::updateButtons() {
    const bool isPaneMaximized = workspace_.getMaximizedDock() == &dock_;
    maximizeButton_->setIcon(isPaneMaximized ? getIcon("arrows-angle-contract")
                                             : getIcon("arrows-angle-expand"));
    maximizeButton_->setText(isPaneMaximized ? "Restore the Layout" : "Maximize");
    maximizeButton_->setToolTip(maximizeButton_->text() + " (Ctrl+M)");
    for (QToolButton* button : {maximizeButton_, closeButton_})
        button->setIconSize(QSize(1, 1) * fontMetrics().height() * 3 / 4);
    if (const QSize newSize = computeMinimumSize(); std::exchange(minimumSize_, newSize) != newSize)
        updateGeometry();
    update();
}

} // namespace lw
