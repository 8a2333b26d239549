#include "app/frontends/mlir/error_recovery.h"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

#include <algorithm>
#include <vector>

namespace lw {
namespace {

/// An operation or an alias definition, as far as brackets and line starts delimit it.
struct TextConstruct {
    ByteRange range;
    std::vector<ByteRange> braceContents; ///< Of its regions and attribute dictionaries.
    long typeOffset = 0; ///< After its last `:`, `->`, `to` or `into` outside brackets, or 0.
};

llvm::StringRef sliceText(llvm::StringRef text, ByteRange range) {
    return text.slice(range.first, range.second);
}

bool containsOffset(ByteRange range, long offset) {
    return range.first <= offset && offset <= range.second;
}

/// Whether a line that starts with `code` starts a construct, rather than continuing one.
bool startsConstruct(llvm::StringRef code) {
    constexpr std::size_t maxMatchedLength = 200;
    static const llvm::Regex pattern(R"(^("?[a-z_][a-z_0-9]*\.[a-z_]|(module|return|call)[^a-z_])"
                                     R"(|[#!][^ <=]+ *=|%[^=(<[]*=|\^|\{-#))");
    return pattern.match(code.take_front(maxMatchedLength).split('\n').first.str() + ' ');
}

/// Returns the length of the comment, string, arrow or other character at the start of `code`.
long measureToken(llvm::StringRef code) {
    if (code.starts_with("//"))
        return static_cast<long>(std::min(code.find('\n'), code.size()));
    if (code.starts_with("->") || code.starts_with(">="))
        return 2;
    std::size_t length = 1;
    if (code.starts_with('"')) {
        while ((length = code.find_first_of("\"\\\n", length)) < code.size() &&
               code[length] == '\\')
            length += 2;
        length = length < code.size() ? length + 1 : code.size();
    }
    return static_cast<long>(length);
}

/// Follows the brackets of one construct.
struct BracketTracker {
    long depth = 0;
    long angleDepth = 0; ///< Counted only where `depth` is 0.

    void addToken(llvm::StringRef text, ByteRange range, TextConstruct& construct) {
        const llvm::StringRef token = sliceText(text, range);
        construct.range.second = range.second;
        if (token == "(" || token == "[" || token == "{") {
            if (depth++ == 0 && token == "{")
                construct.braceContents.emplace_back(range.second, range.second);
        } else if (token == ")" || token == "]" || token == "}") {
            if (--depth == 0 && token == "}" && !construct.braceContents.empty())
                construct.braceContents.back().second = range.first;
        } else if (depth == 0) {
            angleDepth += static_cast<long>(token == "<") - static_cast<long>(token == ">");
            const llvm::StringRef prefix = text.take_front(range.second);
            if (angleDepth == 0 && (token == ":" || token == "->" || prefix.ends_with(" to") ||
                                    prefix.ends_with(" into")))
                construct.typeOffset = range.second;
        }
    }
};

/// Returns the outermost construct within `scope` that contains `offset`.
std::optional<TextConstruct> findConstruct(llvm::StringRef text, ByteRange scope, long offset) {
    std::optional<TextConstruct> construct;
    BracketTracker brackets;
    bool isLineStart = true;
    for (long position = scope.first; position < scope.second;) {
        const llvm::StringRef code = sliceText(text, {position, scope.second});
        const ByteRange token(position, position + measureToken(code));
        position = token.second;
        isLineStart = isLineStart || code.front() == '\n';
        if (llvm::isSpace(code.front()) || code.starts_with("//"))
            continue;
        if (!construct || (isLineStart && brackets.depth == 0 && startsConstruct(code))) {
            if (token.first > offset)
                break;
            construct = TextConstruct{token};
            brackets = {};
        }
        isLineStart = false;
        brackets.addToken(text, token, *construct);
    }
    return construct && containsOffset(construct->range, offset) ? construct : std::nullopt;
}

std::optional<TextConstruct> findNestedConstruct(llvm::StringRef text, const TextConstruct& parent,
                                                 long offset) {
    for (const ByteRange& contents : parent.braceContents)
        if (containsOffset(contents, offset))
            return findConstruct(text, contents, offset);
    return std::nullopt;
}

/// Replaces `range` with spaces, except for its line breaks, and starts it with `replacement`.
/// Returns false, and changes nothing, if that does not fit in the first line.
bool overwriteRange(std::string& text, ByteRange range, const std::string& replacement = "") {
    if (sliceText(text, range).split('\n').first.size() < replacement.size())
        return false;
    std::replace_if(
        text.begin() + range.first, text.begin() + range.second,
        [](char character) { return character != '\n'; }, ' ');
    text.replace(range.first, replacement.size(), replacement);
    return true;
}

/// The parser checks the guessed result type at each use of the result.
bool maskOperation(std::string& text, const TextConstruct& operation) {
    const llvm::StringRef code = sliceText(text, operation.range);
    const std::string placeholder = fmt::format("\"{}\"():()->", placeholderOperationName);
    if (!code.starts_with('%'))
        return overwriteRange(text, operation.range, placeholder + "()");
    const long nameOffset = operation.range.second - std::ssize(code.split('=').second.ltrim());
    if (operation.typeOffset <= nameOffset)
        return false;
    long typeEnd = operation.range.second;
    for (const ByteRange& contents : operation.braceContents)
        if (contents.first > operation.typeOffset)
            typeEnd = std::min(typeEnd, contents.first - 1);
    return overwriteRange(text, {nameOffset, operation.typeOffset}, placeholder) &&
           overwriteRange(text, {typeEnd, operation.range.second});
}

MaskedText maskInFunction(std::string& text, const TextConstruct& function, long errorOffset,
                          bool mayMaskOperation) {
    std::optional<TextConstruct> operation;
    while (auto nested = findNestedConstruct(text, operation.value_or(function), errorOffset))
        operation = std::move(nested);
    if (mayMaskOperation && operation && maskOperation(text, *operation))
        return {MaskedText::Kind::Operation, operation->range};
    const std::string name = sliceText(text, function.range)
                                 .split('@')
                                 .second.take_until([](char next) { return next == '('; })
                                 .trim(" \"")
                                 .str();
    overwriteRange(text, function.range);
    return {MaskedText::Kind::Function, function.range, name};
}

} // namespace

std::optional<MaskedText> maskConstruct(std::string& text, long errorOffset,
                                        bool mayMaskOperation) {
    std::optional<TextConstruct> construct =
        findConstruct(text, {0, std::ssize(text)}, errorOffset);
    while (construct) {
        const llvm::StringRef code = sliceText(text, construct->range);
        if (code.starts_with("func.func"))
            return maskInFunction(text, *construct, errorOffset, mayMaskOperation);
        if (!construct->braceContents.empty() && code.contains("func.func")) {
            const ByteRange body = construct->braceContents.back();
            if (containsOffset(body, errorOffset)) {
                construct = findConstruct(text, body, errorOffset);
                continue;
            }
            const ByteRange header(construct->range.first, body.first - 1);
            if (sliceText(text, header).trim() != "module" &&
                overwriteRange(text, header, "module"))
                return MaskedText{MaskedText::Kind::Other, header};
        }
        overwriteRange(text, construct->range);
        return MaskedText{MaskedText::Kind::Other, construct->range};
    }
    return std::nullopt;
}

} // namespace lw
