#include "app/window/presenters/start_presenter.h"

#include "app/window/document/examples.h"
#include "app/window/document/source_file.h"
#include "views/code/source_editor.h"
#include "views/common/banner.h"
#include "views/common/icons.h"
#include "views/common/theme.h"
#include "views/help/start_page.h"

#include <QBoxLayout>
#include <QClipboard>
#include <QGuiApplication>
#include <QMenu>

namespace lw {
namespace {

StartPage* createStartPage(std::vector<ExampleSection> sections) {
    sections.insert(sections.begin(), listLessons());
    return new StartPage(sections);
}

} // namespace

StartPresenter::StartPresenter(Document& document, const Panes& panes,
                               MeasurementScheduler& scheduler,
                               std::function<QStringList()> getRecentFiles)
    : document_(document), panes_(panes), getRecentFiles_(std::move(getRecentFiles)),
      exampleSections_(listExampleSections()), page_(createStartPage(exampleSections_)),
      hintBanner_(new Banner(true)), thumbnailLoader_(*page_, document, scheduler) {
    hintBanner_->setObjectName("example hint");
    qobject_cast<QBoxLayout*>(panes.page->layout())->insertWidget(0, hintBanner_);
    connect(page_, &StartPage::browseRequested, this, &StartPresenter::browseRequested);
    connect(page_, &StartPage::manualRequested, this, &StartPresenter::manualRequested);
    connect(page_, &StartPage::openRequested, this, &StartPresenter::openRequested);
    connect(page_, &StartPage::returnRequested, this, &StartPresenter::workspaceRequested);
    connect(page_, &StartPage::newRequested, this, [this] { openUntitledSource({}); });
    connect(page_, &StartPage::pasteRequested, this, &StartPresenter::openClipboardSource);
    connect(page_, &StartPage::visibilityChanged, this, [this] {
        if (!page_->isVisible())
            return;
        page_->setRecentFiles(getRecentFiles_());
        page_->setOpenFileName(document_.isOpen() ? toQString(document_.getProgram().sourceName)
                                                  : QString());
    });
    connect(&document, &Document::opened, this, &StartPresenter::presentExampleHint);
    // Queued, because the window gives the focus to the loop nest when a file opens.
    connect(&document, &Document::opened, this, &StartPresenter::editUntitledSource,
            Qt::QueuedConnection);
}

QWidget* StartPresenter::getPage() const {
    return page_;
}

void StartPresenter::addActions(QMenu& fileMenu) {
    QAction* firstAction = fileMenu.actions().value(0);
    fileMenu.insertAction(firstAction, fileMenu.addAction(getIcon("file-earmark-plus"),
                                                          "&New C Source", QKeySequence::New, this,
                                                          [this] { openUntitledSource({}); }));
    fileMenu.insertAction(firstAction,
                          fileMenu.addAction(getIcon("clipboard"), "New from Clip&board",
                                             QKeySequence("Ctrl+Shift+N"), this,
                                             &StartPresenter::openClipboardSource));
    QMenu* exampleMenu = fileMenu.addMenu(getIcon("grid"), "Open &Example");
    for (const ExampleSection& section : exampleSections_) {
        QMenu* sectionMenu = &section == &exampleSections_.front()
                                 ? exampleMenu
                                 : exampleMenu->addMenu(section.title);
        for (const ExampleEntry& example : section.entries)
            sectionMenu
                ->addAction(example.title, this,
                            [this, path = example.path] { emit openRequested(path); })
                ->setStatusTip(example.description);
    }
    QMenu* recentMenu = fileMenu.addMenu(getIcon("clock"), "Open &Recent");
    connect(recentMenu, &QMenu::aboutToShow, this, [this, recentMenu] {
        recentMenu->clear();
        for (const QString& path : getRecentFiles_())
            recentMenu->addAction(escapeMnemonics(path), this,
                                  [this, path] { emit openRequested(path); });
    });
    fileMenu.addAction(getIcon("house"), "Start Pa&ge", QKeySequence("Alt+Home"), this,
                       &StartPresenter::startPageRequested);
}

void StartPresenter::openUntitledSource(const QString& text) {
    pendingSourceText_ = text;
    emit openRequested(untitledSourcePath);
}

void StartPresenter::openClipboardSource() {
    openUntitledSource(decodeSourceText(QGuiApplication::clipboard()->text().toStdString()));
}

void StartPresenter::presentExampleHint() {
    hintBanner_->hide();
    const QString path = toQString(document_.getProgram().path.string());
    for (const ExampleSection& section : exampleSections_)
        if (const auto example = std::ranges::find(section.entries, path, &ExampleEntry::path);
            example != section.entries.end())
            hintBanner_->showMessage(QString("%1. %2").arg(example->title, example->description),
                                     Banner::Severity::Info);
}

void StartPresenter::editUntitledSource() {
    if (document_.getProgram().path != untitledSourcePath)
        return;
    SourceEditor& editor = *panes_.sourceEditor;
    showPane(&editor);
    editor.setFocus();
    if (pendingSourceText_.trimmed().isEmpty())
        editor.selectAll(); // Typing or pasting replaces the template.
    else
        editor.replaceText(std::exchange(pendingSourceText_, {}));
}

} // namespace lw
