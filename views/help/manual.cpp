#include "views/help/manual.h"

#include <QDirIterator>
#include <QRegularExpression>

#include <algorithm>
#include <array>

namespace lw {
namespace {

/// In the order of the contents.
constexpr std::array<std::pair<const char*, const char*>, 20> paneReferences{{
    {"Source", "window.md"},
    {"Kernels", "window.md"},
    {"Help", "window.md"},
    {"Loop Nest", "nest.md"},
    {"Problems", "nest.md"},
    {"Iterations", "iterations.md"},
    {"Dependences", "dependences.md"},
    {"Results", "results.md"},
    {"History", "results.md"},
    {"Script", "results.md"},
    {"Optimize", "results.md#optimize"},
    {"Sweep", "results.md#sweep"},
    {"Explanation", "explain.md"},
    {"Generated C", "code.md"},
    {"IR", "code.md"},
    {"Asm", "code.md"},
    {"Diff", "code.md#diff"},
    {"Dataflow", "dataflow.md"},
    {"Memory", "memory.md"},
    {"Vectorization", "vectorization.md"},
}};

QList<ManualSection> splitManualPage(const QUrl& pageUrl) {
    static const QRegularExpression headingPattern("^(#{1,6}) +(.*)$");
    QList<ManualSection> sections;
    QSet<QString> usedAnchors;
    bool isInCodeBlock = false;
    for (const QString& line : readManualPage(pageUrl).split('\n')) {
        isInCodeBlock ^= line.startsWith("```");
        if (!isInCodeBlock && line.startsWith('#'))
            if (const QRegularExpressionMatch match = headingPattern.match(line);
                match.hasMatch()) {
                const QString title = match.captured(2).remove('`');
                QUrl url = pageUrl;
                url.setFragment(makeHeadingAnchor(title, usedAnchors));
                sections << ManualSection{url, sections.empty() ? title : sections.front().title,
                                          title, static_cast<int>(match.capturedLength(1))};
                continue;
            }
        if (!sections.empty())
            sections.back().text.append(line).append(' ');
    }
    return sections;
}

/// Returns the position of a page in the contents: the index of its group, and then its rank.
std::pair<std::size_t, std::ptrdiff_t> getContentsPosition(const QUrl& pageUrl) {
    const auto entry = std::ranges::find(paneReferences, pageUrl.path(), [](const auto& pane) {
        return makeManualUrl(pane.second).path();
    });
    if (entry != paneReferences.end())
        return {0, entry - paneReferences.begin()};
    const bool isTutorial =
        pageUrl.path().contains("/tutorials/") || pageUrl.fileName() == "lessons.md";
    return {isTutorial ? 1 : 2, 0};
}

QString formatManualLink(const QUrl& url, const QString& text) {
    return QString("<a href=\"%1\">%2</a>")
        .arg(url.toString(QUrl::FullyEncoded).toHtmlEscaped(), text.toHtmlEscaped());
}

/// Returns the text around the first of `words`, without Markdown's punctuation.
QString makeSearchExcerpt(QString text, const QStringList& words) {
    constexpr qsizetype leadingLength = 60;
    constexpr qsizetype excerptLength = 200;
    static const QRegularExpression markup(
        R"(\]\([^)]*\)|```\w*|`|\*\*|\||---+|!?\[(?=[^\]]*\]\())");
    text = text.remove(markup).simplified();
    const qsizetype matchIndex = text.indexOf(words.front(), 0, Qt::CaseInsensitive);
    const qsizetype start =
        matchIndex > leadingLength ? text.lastIndexOf(' ', matchIndex - leadingLength) + 1 : 0;
    return (start > 0 ? "… " : "") + text.mid(start, excerptLength) +
           (start + excerptLength < text.size() ? "…" : "");
}

} // namespace

QUrl makeManualUrl(const QString& reference) {
    return QUrl("qrc:/docs/" + reference);
}

QUrl makeManualSearchUrl(const QString& query) {
    QUrl url = makeManualUrl({});
    url.setQuery(QUrl::toPercentEncoding(query.simplified()));
    return url;
}

QStringList getSearchWords(const QUrl& url) {
    return url.query(QUrl::FullyDecoded).split(' ', Qt::SkipEmptyParts);
}

QString getManualResourcePath(const QUrl& url) {
    static const QRegularExpression resourcesPrefix("^/resources(?=/)");
    return ':' + url.path().remove(resourcesPrefix);
}

QString readManualPage(const QUrl& url) {
    QFile file(getManualResourcePath(url));
    return file.open(QIODevice::ReadOnly) ? QString::fromUtf8(file.readAll()) : QString();
}

QString makeHeadingAnchor(const QString& heading, QSet<QString>& usedAnchors) {
    static const QRegularExpression punctuation(R"([^\w -])",
                                                QRegularExpression::UseUnicodePropertiesOption);
    const QString stem = heading.toLower().remove(punctuation).replace(' ', '-');
    QString anchor = stem;
    for (int number = 1; usedAnchors.contains(anchor); ++number)
        anchor = QString("%1-%2").arg(stem).arg(number);
    usedAnchors << anchor;
    return anchor;
}

const QList<ManualSection>& getManualSections() {
    static const QList<ManualSection> sections = [] {
        QList<QUrl> pageUrls;
        for (QDirIterator pages(":/docs", {"*.md"}, QDir::Files, QDirIterator::Subdirectories);
             pages.hasNext();)
            pageUrls << QUrl("qrc" + pages.next());
        std::ranges::sort(pageUrls, {}, [](const QUrl& url) {
            return std::pair(getContentsPosition(url), url.path().toStdString());
        });
        QList<ManualSection> allSections;
        for (const QUrl& url : pageUrls)
            allSections << splitManualPage(url);
        return allSections;
    }();
    return sections;
}

QList<ManualSection> searchManual(const QStringList& words) {
    constexpr qsizetype titleWeight = 100;
    std::vector<std::pair<qsizetype, const ManualSection*>> matches;
    for (const ManualSection& section : getManualSections()) {
        qsizetype score = 0;
        const bool hasAllWords = std::ranges::all_of(words, [&](const QString& word) {
            const qsizetype wordScore =
                section.text.count(word, Qt::CaseInsensitive) +
                (section.title.contains(word, Qt::CaseInsensitive) ? titleWeight : 0) +
                (section.title.compare(word, Qt::CaseInsensitive) == 0 ? titleWeight : 0);
            score += wordScore;
            return wordScore > 0;
        });
        if (hasAllWords)
            matches.emplace_back(-score, &section);
    }
    std::ranges::sort(matches);
    QList<ManualSection> sections;
    for (const auto& [score, section] : matches)
        sections << *section;
    return sections;
}

QString findPaneReference(const QString& paneName) {
    const auto entry = std::ranges::find_if(
        paneReferences, [&](const auto& pane) { return paneName == pane.first; });
    return entry == paneReferences.end() ? QString() : entry->second;
}

QString formatManualContentsHtml() {
    constexpr std::array groupTitles{"The window and its panes", "Lessons and tutorials",
                                     "Reference"};
    QString html = "<h1>Manual</h1><p>F1 opens the page for the pane in focus.</p>";
    std::size_t previousGroup = groupTitles.size();
    for (const ManualSection& section : getManualSections()) {
        if (section.level == 2)
            html.append(" · ").append(formatManualLink(section.url, section.title));
        if (section.level != 1)
            continue;
        const std::size_t group = getContentsPosition(section.url).first;
        if (std::exchange(previousGroup, group) != group)
            html += QString("<h2>%1</h2>").arg(groupTitles[group]);
        html +=
            QString("<p><b>%1</b>")
                .arg(formatManualLink(section.url.adjusted(QUrl::RemoveFragment), section.title));
    }
    return html;
}

QString formatSearchResultsHtml(const QStringList& words) {
    constexpr qsizetype maxResultCount = 30;
    const QList<ManualSection> sections = searchManual(words);
    QString html = QString("<h2>%1 %2 “%3”</h2>")
                       .arg(sections.empty() ? "No" : QString::number(sections.size()),
                            sections.size() > 1 ? "sections contain" : "section contains",
                            words.join(' ').toHtmlEscaped());
    for (const ManualSection& section : sections.mid(0, maxResultCount)) {
        QUrl url = section.url;
        url.setQuery(QUrl::toPercentEncoding(words.join(' ')));
        const QString title = section.level == 1
                                  ? section.title
                                  : QString("%1 ▸ %2").arg(section.pageTitle, section.title);
        html += QString("<p><b>%1</b><br>%2</p>")
                    .arg(formatManualLink(url, title),
                         makeSearchExcerpt(section.text, words).toHtmlEscaped());
    }
    if (sections.size() > maxResultCount)
        html += QString("<p>The first %1 are shown. Add a word to narrow the search.</p>")
                    .arg(maxResultCount);
    return html;
}

} // namespace lw
