// Opens the manual: in the Help pane, or in a window of its own while the start page is shown.
#pragma once

#include "app/window/presenters/panes.h"

#include <QObject>

class QMenu;

namespace lw {

class HelpPresenter : public QObject {
    Q_OBJECT

public:
    explicit HelpPresenter(const Panes& panes);

    void addActions(QMenu& helpMenu);
    /// Shows the page of the manual that describes the pane in `dock`, or the overview if that is
    /// null.
    void showPaneHelp(const QDockWidget* dock);
    void showContents();

signals:
    void openRequested(const QString& path);
    void startPageRequested();

private:
    void connectView(const HelpView& view);
    HelpView& raiseView();

    const Panes& panes_;
    HelpView* separateView_ = nullptr; ///< Created on first use. The window owns it.
};

} // namespace lw
