#pragma once

#include <QPointer>
#include <QTimer>
#include <QUrl>
#include <QWidget>

#include <optional>

class QLineEdit;
class QTextBrowser;
class QTextDocument;
class QToolButton;

namespace lw {

/// A browser for the manual. It loads nothing until it is shown.
class HelpView : public QWidget {
    Q_OBJECT

public:
    HelpView();

    /// `url` is a location in the manual; see manual.h.
    void showLocation(const QUrl& url);
    QUrl getLocation() const { return visits_.value(visitIndex_).url; }
    void focusSearch();

signals:
    /// A link to the kernel file at the resource `path` was activated.
    void openRequested(const QString& path);
    /// A link to a directory of examples was activated.
    void examplesRequested();

protected:
    bool event(QEvent* event) override;

private:
    struct Visit {
        QUrl url;
        std::optional<int> scrollPosition; ///< Unset until the user scrolls.
    };

    void followLink(const QUrl& url);
    void moveInHistory(qsizetype offset);
    void loadCurrentVisit();
    void restoreScrollPosition();
    void highlightSearchWords();

    QTextBrowser* browser_;
    QLineEdit* searchEdit_;
    QToolButton* backButton_ = nullptr;
    QToolButton* forwardButton_ = nullptr;
    QPointer<QTextDocument> document_;
    QList<Visit> visits_;
    qsizetype visitIndex_ = -1;
    QTimer reloadTimer_; ///< Coalesces changes of the size, the font and the palette.
};

} // namespace lw
