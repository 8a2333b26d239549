// The title bar of a dock: one tab for each dock of its group, and buttons to maximize and close.
#pragma once

#include <QPointer>
#include <QWidget>

#include <vector>

class QDockWidget;
class QToolButton;

namespace lw {

class Workspace;

class PaneHeader : public QWidget {
    Q_OBJECT

public:
    struct Tab {
        QDockWidget* dock = nullptr;
        QRect rect;
        bool showsIcon = true;
        bool showsTitle = true;
    };

    PaneHeader(Workspace& workspace, QDockWidget& dock);

    /// A title is never elided: where space is short, tabs in the background show only their icon.
    std::vector<Tab> layOutTabs() const;

    QSize sizeHint() const override;
    QSize minimumSizeHint() const override;

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;
    void mouseMoveEvent(QMouseEvent* event) override;
    void mouseReleaseEvent(QMouseEvent* event) override;
    void mouseDoubleClickEvent(QMouseEvent* event) override;
    void contextMenuEvent(QContextMenuEvent* event) override;

private:
    /// Returns the header's own dock if no tab is at `position`.
    QDockWidget* findDockAt(QPoint position) const;
    void forwardToPressedDock(QMouseEvent& event);
    void closeDock(QDockWidget* dock);
    QSize computeMinimumSize() const;
    void updateButtons();

    Workspace& workspace_;
    QDockWidget& dock_;
    QToolButton* maximizeButton_;
    QToolButton* closeButton_;
    QPointer<QDockWidget> pressedDock_;
    QSize minimumSize_; ///< Cached, because each layout pass asks for it hundreds of times.
};

} // namespace lw
