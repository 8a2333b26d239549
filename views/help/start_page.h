#pragma once

#include "views/help/start_cards.h"

class QGridLayout;
class QLabel;
class QLineEdit;
class QScrollArea;
class QVBoxLayout;

namespace lw {

/// What the window shows while no file is open: commands and recent files beside a gallery of
/// lessons and examples.
class StartPage : public QWidget {
    Q_OBJECT

public:
    explicit StartPage(const std::vector<ExampleSection>& sections);

    void setRecentFiles(const QStringList& paths);
    /// Offers to return to the open file `name`. Empty if no file is open.
    void setOpenFileName(const QString& name);

    /// Those that are on the screen come first.
    QList<ExampleCard*> getCardsByVisibility() const;

signals:
    void browseRequested();
    void newRequested();
    void pasteRequested();
    void manualRequested();
    void returnRequested();
    void openRequested(const QString& path);
    void visibilityChanged();

protected:
    bool event(QEvent* event) override;
    bool eventFilter(QObject* watchedObject, QEvent* event) override;

private:
    struct CardGroup {
        QLabel* heading = nullptr;
        QGridLayout* grid = nullptr;
        QList<ExampleCard*> cards;
    };

    QWidget* createSidebar();
    QWidget* createGallery(const std::vector<ExampleSection>& sections);
    QLabel* createHeading(const QString& text, double scale);
    void applyFontSize();
    int computeColumnCount() const;
    /// Lays out the cards that contain all words of the search, and returns the first, if any.
    ExampleCard* arrangeCards();

    std::vector<CardGroup> groups_;
    std::vector<std::pair<QLabel*, double>> headings_; ///< With their font scales.
    QLineEdit* searchEdit_;
    QLabel* noMatchLabel_;
    CommandButton* returnButton_ = nullptr;
    QLabel* recentHeading_ = nullptr;
    QVBoxLayout* recentLayout_;
    QScrollArea* sidebar_ = nullptr;
    QScrollArea* gallery_ = nullptr;
    int columnCount_ = 0;
};

} // namespace lw
