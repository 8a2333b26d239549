#include "views/code/highlighter.h"

#include <QTextDocument>

#include <algorithm>
#include <ranges>

namespace lw {

Highlighter::Highlighter(Language language, const Theme& theme)
    : language_(language), commentColor_(theme.mutedText) {
    const auto addRule = [this](const char* pattern, const QColor& color) {
        rules_.emplace_back(QRegularExpression(pattern), color);
    };
    switch (language) {
    case Language::PlainText: break;
    case Language::C:
        addRule(R"(\b\d[\w.]*)", theme.unknownColor);
        addRule(
            R"(\b(void|signed|unsigned|char|short|int|long|float|double|const|restrict|static|inline)\b)",
            theme.legalColor);
        addRule(R"(\b(for|while|do|if|else|return)\b)", theme.accentColor);
        addRule(R"(^\s*#.*|//.*)", theme.mutedText);
        addRule(R"(#pragma.*)", theme.getCategoryColor(3));
        break;
    case Language::LlvmIr:
        addRule(R"((?<== )[a-z]+|^\s+[a-z]+|^(define|declare)\b)", theme.accentColor);
        addRule(R"(\b(void|ptr|float|double|i\d+)\b)", theme.legalColor);
        addRule(R"(<\d+ x \w+>)", theme.getCategoryColor(3));
        addRule(R"(;.*)", theme.mutedText);
        break;
    case Language::Mlir:
        addRule(R"(\b[a-z]+\.[a-z_.]+\b|\b(return|module|to|step|iter_args|else|ins|outs)\b)",
                theme.accentColor);
        addRule(R"((?<![%\w])(index|[if]\d+)\b|\b(memref|tensor)<[\w?]*>?)", theme.legalColor);
        addRule(R"(\bvector<\w*>)", theme.getCategoryColor(3));
        addRule(R"(//.*)", theme.mutedText);
        break;
    case Language::Assembly:
        addRule(R"(^\s+[a-z][\w.]*)", theme.accentColor);
        addRule(R"(%([xyz]mm|k)\d+|\b[vzq]\d+\b)", theme.getCategoryColor(3));
        addRule(R"(^\s+\..*|(#|//) .*)", theme.mutedText);
    }
}

void Highlighter::highlightBlock(QTextDocument& document, const QTextBlock& block) {
    const QString text = block.text();
    CharacterColors colors(text.size());
    for (const auto& [pattern, color] : rules_)
        for (const QRegularExpressionMatch& match : pattern.globalMatch(text))
            std::fill_n(colors.begin() + match.capturedStart(), match.capturedLength(), color);
    if (language_ == Language::C)
        colorComments(text, startsInComment(block), colors);
    QList<QTextLayout::FormatRange> formats;
    for (int start = 0; const auto colorRun : colors | std::views::chunk_by(std::equal_to())) {
        const auto length = static_cast<int>(colorRun.size());
        if (colorRun.front().isValid())
            formats.emplace_back(start, length).format.setForeground(colorRun.front());
        start += length;
    }
    if (formats == block.layout()->formats())
        return;
    block.layout()->setFormats(formats);
    document.markContentsDirty(block.position(), block.length());
}

void Highlighter::invalidateFrom(const QTextBlock& block) {
    commentStateByLine_.resize(
        std::min<std::size_t>(commentStateByLine_.size(), std::max(0, block.blockNumber()) + 1));
}

bool Highlighter::startsInComment(const QTextBlock& block) {
    QTextBlock currentBlock =
        block.document()->findBlockByNumber(static_cast<int>(commentStateByLine_.size()) - 1);
    for (CharacterColors scratchColors; std::ssize(commentStateByLine_) <= block.blockNumber();
         currentBlock = currentBlock.next()) {
        const QString text = currentBlock.text();
        scratchColors.resize(text.size());
        commentStateByLine_.push_back(
            colorComments(text, commentStateByLine_.back(), scratchColors));
    }
    return commentStateByLine_[block.blockNumber()];
}

bool Highlighter::colorComments(const QString& text, bool isInComment,
                                CharacterColors& colors) const {
    for (qsizetype start = isInComment ? 0 : text.indexOf("/*"); start >= 0;) {
        const qsizetype terminatorIndex = text.indexOf("*/", start);
        const qsizetype end = terminatorIndex < 0 ? text.size() : terminatorIndex + 2;
        std::fill(colors.begin() + start, colors.begin() + end, commentColor_);
        isInComment = terminatorIndex < 0;
        start = text.indexOf("/*", end);
    }
    return isInComment;
}

} // namespace lw
