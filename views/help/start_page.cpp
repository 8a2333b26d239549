#include "views/help/start_page.h"

#include "views/common/drawing.h"
#include "views/common/icons.h"
#include "views/common/widgets.h"

#include <QGridLayout>
#include <QKeyEvent>
#include <QLineEdit>
#include <QScrollArea>

#include <algorithm>

namespace lw {
namespace {

constexpr int startPageMargin = 20;
constexpr int cardSpacing = 8;

TextLabel* createMutedLabel(const QString& text) {
    auto* label = new TextLabel({});
    label->setText(text);
    label->setColor(&Theme::mutedText);
    return label;
}

} // namespace

StartPage::StartPage(const std::vector<ExampleSection>& sections)
    : searchEdit_(new QLineEdit),
      noMatchLabel_(createMutedLabel("No lesson or example matches the search.")),
      recentLayout_(new QVBoxLayout) {
    setObjectName("start page");
    setAutoFillBackground(true);
    setBackgroundRole(QPalette::Base);
    sidebar_ = wrapInScrollArea(createSidebar());
    sidebar_->setBackgroundRole(QPalette::Window);
    sidebar_->widget()->setBackgroundRole(QPalette::Window);
    gallery_ = wrapInScrollArea(createGallery(sections));
    gallery_->viewport()->installEventFilter(this);
    for (QScrollArea* area : {sidebar_, gallery_}) {
        area->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
        area->setFocusPolicy(Qt::NoFocus);
    }

    searchEdit_->setObjectName("search examples");
    searchEdit_->setPlaceholderText("Search the lessons and examples");
    searchEdit_->setClearButtonEnabled(true);
    searchEdit_->setTextMargins(2, 4, 2, 4);
    searchEdit_->addAction(getIcon("search"), QLineEdit::LeadingPosition);
    connect(searchEdit_, &QLineEdit::textChanged, this, &StartPage::arrangeCards);
    connect(searchEdit_, &QLineEdit::returnPressed, this, [this] {
        if (ExampleCard* firstMatch = arrangeCards())
            firstMatch->click();
    });
    auto* searchRow = new QHBoxLayout;
    searchRow->setContentsMargins(startPageMargin, startPageMargin, startPageMargin, cardSpacing);
    searchRow->addWidget(searchEdit_);
    auto* layout = new QGridLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(sidebar_, 0, 0, 2, 1);
    layout->addLayout(searchRow, 0, 1);
    layout->addWidget(gallery_, 1, 1);
    layout->setRowStretch(1, 1);
    setFocusProxy(searchEdit_);
    setOpenFileName({});
    setRecentFiles({});
    applyFontSize();
}

QLabel* StartPage::createHeading(const QString& text, double scale) {
    return headings_.emplace_back(new QLabel(text), scale).first;
}

QWidget* StartPage::createSidebar() {
    auto* sidebar = new QWidget;
    auto* layout = new QVBoxLayout(sidebar);
    layout->setContentsMargins(startPageMargin, startPageMargin, startPageMargin, startPageMargin);
    constexpr int logoSize = 40;
    auto* logo = new QLabel;
    logo->setPixmap(
        QIcon(":/loopwright.svg").pixmap(QSize(logoSize, logoSize), devicePixelRatio()));
    auto* titleRow = new QHBoxLayout;
    titleRow->addWidget(logo);
    titleRow->addWidget(createHeading("Loopwright", 1.9), 1);
    layout->addLayout(titleRow);
    layout->addWidget(
        createMutedLabel("Drag a loop, see whether that is legal, and measure what it gains."));
    layout->addSpacing(cardSpacing);
    const auto addButton = [&](const QIcon& icon, const QString& text,
                               void (StartPage::*requestSignal)()) {
        auto* button = new CommandButton(icon, text);
        connect(button, &CommandButton::clicked, this, requestSignal);
        layout->addWidget(button);
        return button;
    };
    returnButton_ = addButton(getIcon("arrow-left"), {}, &StartPage::returnRequested);
    addButton(getIcon("folder2-open"), "Open a File…", &StartPage::browseRequested);
    addButton(getIcon("file-earmark-plus"), "New C Source", &StartPage::newRequested);
    addButton(getIcon("clipboard"), "New from Clipboard", &StartPage::pasteRequested);
    addButton(getIcon("book"), "Read the Manual", &StartPage::manualRequested);
    layout->addWidget(
        createMutedLabel("Or drop C, OpenCL, LLVM IR, MLIR, JSCoP, OpenScop or an SDFG here."));
    layout->addSpacing(2 * cardSpacing);
    recentHeading_ = createHeading("Recent files", 1.1);
    layout->addWidget(recentHeading_);
    recentLayout_->setSpacing(0);
    layout->addLayout(recentLayout_);
    layout->addStretch();
    return sidebar;
}

QWidget* StartPage::createGallery(const std::vector<ExampleSection>& sections) {
    auto* gallery = new QWidget;
    auto* layout = new QVBoxLayout(gallery);
    layout->setContentsMargins(startPageMargin, 0, startPageMargin, startPageMargin);
    for (const ExampleSection& section : sections) {
        CardGroup& group =
            groups_.emplace_back(createHeading(section.title, 1.25), new QGridLayout);
        group.heading->setContentsMargins(2, cardSpacing, 0, 0);
        group.grid->setSpacing(cardSpacing);
        layout->addWidget(group.heading);
        layout->addLayout(group.grid);
        for (const ExampleEntry& entry : section.entries) {
            ExampleCard* card = group.cards.emplace_back(new ExampleCard(entry));
            card->setParent(gallery);
            connect(card, &ExampleCard::clicked, this,
                    [this, card] { emit openRequested(card->getEntry().path); });
        }
    }
    layout->addWidget(noMatchLabel_);
    layout->addStretch();
    return gallery;
}

void StartPage::setRecentFiles(const QStringList& paths) {
    while (const std::unique_ptr<QLayoutItem> item{recentLayout_->takeAt(0)}) {
        item->widget()->hide();
        item->widget()->deleteLater();
    }
    for (const QString& path : paths) {
        auto* button = new RecentFileButton(path);
        connect(button, &RecentFileButton::clicked, this,
                [this, path] { emit openRequested(path); });
        recentLayout_->addWidget(button);
    }
    recentHeading_->setVisible(!paths.empty());
}

void StartPage::setOpenFileName(const QString& name) {
    returnButton_->setTitle("Back to " + name);
    returnButton_->setVisible(!name.isEmpty());
}

QList<ExampleCard*> StartPage::getCardsByVisibility() const {
    QList<ExampleCard*> cards;
    for (const CardGroup& group : groups_)
        cards << group.cards;
    std::ranges::stable_partition(
        cards, [](const ExampleCard* card) { return !card->visibleRegion().isEmpty(); });
    return cards;
}

void StartPage::applyFontSize() {
    for (const auto& [label, scale] : headings_) {
        QFont headingFont = makeBold(font());
        headingFont.setPointSizeF(headingFont.pointSizeF() * scale);
        label->setFont(headingFont);
    }
    sidebar_->setFixedWidth(qRound(15 * getLineHeight(font())) + 2 * startPageMargin);
    arrangeCards();
}

int StartPage::computeColumnCount() const {
    const auto* card = gallery_->findChild<ExampleCard*>();
    const int availableWidth = gallery_->viewport()->width() - 2 * startPageMargin + cardSpacing;
    return card == nullptr ? 1
                           : std::max(1, availableWidth / (card->sizeHint().width() + cardSpacing));
}

ExampleCard* StartPage::arrangeCards() {
    const QStringList words = searchEdit_->text().split(' ', Qt::SkipEmptyParts);
    columnCount_ = computeColumnCount();
    ExampleCard* firstMatch = nullptr;
    for (const CardGroup& group : groups_) {
        for (int column = 0; column < std::max(columnCount_, group.grid->columnCount()); ++column) {
            const int weight = column < columnCount_ ? 1 : 0;
            group.grid->setColumnStretch(column, weight);
            group.grid->setColumnMinimumWidth(column, weight); // An empty column keeps its spacing.
        }
        int visibleCount = 0;
        for (ExampleCard* card : group.cards) {
            const ExampleEntry& entry = card->getEntry();
            const QString text =
                QStringList{group.heading->text(), entry.title, entry.description, entry.tag}.join(
                    ' ');
            const bool isMatch = std::ranges::all_of(words, [&](const QString& word) {
                return text.contains(word, Qt::CaseInsensitive);
            });
            group.grid->removeWidget(card);
            if (isMatch) {
                group.grid->addWidget(card, visibleCount / columnCount_,
                                      visibleCount % columnCount_);
                ++visibleCount;
                firstMatch = firstMatch == nullptr ? card : firstMatch;
            }
            card->setVisible(isMatch);
        }
        group.heading->setVisible(visibleCount > 0);
    }
    noMatchLabel_->setVisible(firstMatch == nullptr);
    return firstMatch;
}

bool StartPage::event(QEvent* event) {
    const bool isHandled = QWidget::event(event);
    if (event->type() == QEvent::Show || event->type() == QEvent::Hide)
        emit visibilityChanged();
    else if (event->type() == QEvent::FontChange)
        applyFontSize();
    else if (event->type() == QEvent::KeyPress &&
             static_cast<QKeyEvent*>(event)->key() == Qt::Key_Escape && returnButton_->isVisible())
        emit returnRequested();
    return isHandled;
}

bool StartPage::eventFilter(QObject* /*watchedObject*/, QEvent* event) {
    if (event->type() == QEvent::Resize && computeColumnCount() != columnCount_)
        arrangeCards();
    return false;
}

} // namespace lw
