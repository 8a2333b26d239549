// The start page, the menu items that open what it lists, and the hint of an open example.
#pragma once

#include "app/window/presenters/panes.h"
#include "app/window/presenters/thumbnail_loader.h"
#include "views/help/start_cards.h"

class QMenu;

namespace lw {

class StartPresenter : public QObject {
    Q_OBJECT

public:
    StartPresenter(Document& document, const Panes& panes, MeasurementScheduler& scheduler,
                   std::function<QStringList()> getRecentFiles);

    /// The window owns the page.
    QWidget* getPage() const;
    /// Adds the items that precede Compare With.
    void addActions(QMenu& fileMenu);

signals:
    void browseRequested();
    void manualRequested();
    void openRequested(const QString& path);
    void startPageRequested();
    void workspaceRequested();

private:
    /// Opens an untitled source. If `text` is empty, it contains a template.
    void openUntitledSource(const QString& text);
    void openClipboardSource();
    void presentExampleHint();
    void editUntitledSource();

    Document& document_;
    const Panes& panes_;
    std::function<QStringList()> getRecentFiles_;
    std::vector<ExampleSection> exampleSections_;
    StartPage* page_;
    Banner* hintBanner_;
    QString pendingSourceText_;
    ThumbnailLoader thumbnailLoader_;
};

} // namespace lw
