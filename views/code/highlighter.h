#pragma once

#include "model/formats/common/source_language.h"
#include "views/common/theme.h"

#include <QRegularExpression>
#include <QTextBlock>

namespace lw {

/// Highlights lines on demand. QSyntaxHighlighter would process all of a long file before showing
/// any of it.
class Highlighter {
public:
    Highlighter(Language language, const Theme& theme);

    /// `document` must be the same in every call.
    void highlightBlock(QTextDocument& document, const QTextBlock& block);
    /// Must be called when the text has changed at or after `block`.
    void invalidateFrom(const QTextBlock& block);

private:
    using CharacterColors = std::vector<QColor>; ///< One per character; invalid for plain text.

    bool startsInComment(const QTextBlock& block);
    /// Returns whether `text` ends inside a block comment.
    bool colorComments(const QString& text, bool isInComment, CharacterColors& colors) const;

    Language language_;
    QColor commentColor_;
    std::vector<std::pair<QRegularExpression, QColor>> rules_; ///< Later rules take precedence.
    /// Whether each line scanned so far starts in a comment.
    std::vector<bool> commentStateByLine_{false};
};

} // namespace lw
