#include "app/window/presenters/help_presenter.h"

#include "views/common/icons.h"
#include "views/help/help_view.h"
#include "views/help/manual.h"

#include <QDockWidget>
#include <QMenu>

namespace lw {

HelpPresenter::HelpPresenter(const Panes& panes) : panes_(panes) {
    connectView(*panes.helpView);
}

void HelpPresenter::connectView(const HelpView& view) {
    connect(&view, &HelpView::openRequested, this, &HelpPresenter::openRequested);
    connect(&view, &HelpView::examplesRequested, this, &HelpPresenter::startPageRequested);
}

void HelpPresenter::addActions(QMenu& helpMenu) {
    helpMenu.addAction(
        getIcon("question-circle"), "&Help for This Pane", QKeySequence("F1"), this, [this] {
            showPaneHelp(panes_.workspace->isVisible() ? panes_.workspace->getActiveDock()
                                                       : nullptr);
        });
    helpMenu.addAction(getIcon("book"), "&Manual", this, &HelpPresenter::showContents);
    helpMenu.addAction(getIcon("search"), "&Search the Manual", QKeySequence("Shift+F1"), this,
                       [this] { raiseView().focusSearch(); });
}

HelpView& HelpPresenter::raiseView() {
    if (panes_.workspace->isVisible()) {
        showPane(panes_.helpView);
        panes_.helpView->setFocus();
        return *panes_.helpView;
    }
    if (separateView_ == nullptr) {
        QWidget* mainWindow = panes_.workspace->window();
        separateView_ = new HelpView;
        separateView_->setParent(mainWindow, Qt::Window);
        separateView_->setObjectName("manual window");
        separateView_->setWindowTitle("Manual");
        separateView_->resize(mainWindow->width() * 2 / 3, mainWindow->height() * 9 / 10);
        connectView(*separateView_);
    }
    separateView_->show();
    separateView_->raise();
    separateView_->activateWindow();
    return *separateView_;
}

void HelpPresenter::showPaneHelp(const QDockWidget* dock) {
    raiseView().showLocation(
        makeManualUrl(findPaneReference(dock != nullptr ? dock->objectName() : "Help")));
}

void HelpPresenter::showContents() {
    raiseView().showLocation(makeManualUrl({}));
}

} // namespace lw
