// The manual: the Markdown pages of docs/, which are embedded as resources. A location in it is a
// URL such as qrc:/docs/steps.md#tile.
#pragma once

#include <QSet>
#include <QUrl>

namespace lw {

/// The text from one heading to the next.
struct ManualSection {
    QUrl url;
    QString pageTitle;
    QString title;
    int level = 0; ///< 1 for the page's title.
    QString text;
};

/// `reference` is relative to docs/, such as "steps.md#tile". An empty one names the contents.
QUrl makeManualUrl(const QString& reference);
QUrl makeManualSearchUrl(const QString& query);
/// Returns the words that `url` searches for or highlights.
QStringList getSearchWords(const QUrl& url);

/// Returns the resource that `url` names. A link to resources/ names the embedded copy.
QString getManualResourcePath(const QUrl& url);

/// Returns the Markdown of the page at `url`, or an empty string if there is none.
QString readManualPage(const QUrl& url);

/// Returns the anchor that GitHub gives to `heading`, and adds it to the page's `usedAnchors`.
QString makeHeadingAnchor(const QString& heading, QSet<QString>& usedAnchors);

/// The sections of all pages.
const QList<ManualSection>& getManualSections();

/// Returns the sections that contain all of `words`, the most relevant first.
QList<ManualSection> searchManual(const QStringList& words);

/// Returns the reference of the page that describes the pane `paneName`; empty if there is none.
QString findPaneReference(const QString& paneName);

QString formatManualContentsHtml();
QString formatSearchResultsHtml(const QStringList& words);

} // namespace lw
