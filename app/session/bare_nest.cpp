#include "app/session/bare_nest.h"

#include "model/expression/tokens.h"
#include "model/support/errors.h"
#include "model/support/integer_math.h"
#include "model/support/text.h"

#include <QRegularExpression>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <limits>
#include <map>
#include <span>
#include <utility>

namespace lw {
namespace {

using TokenSpan = std::span<const Token>;

/// Coefficients by name. The constant has the empty name.
using NamedSum = std::map<std::string, long>;

bool isTypeWord(std::string_view word) {
    constexpr std::array<std::string_view, 12> words{"void",  "char",   "short",  "int",
                                                     "long",  "float",  "double", "unsigned",
                                                     "const", "signed", "static", "restrict"};
    return std::ranges::contains(words, word) ||
           (word.ends_with("_t") &&
            (word.contains("int") || word.contains("size") || word == "ptrdiff_t"));
}

bool isStatementKeyword(std::string_view word) {
    constexpr std::array<std::string_view, 9> words{"for",   "while",  "do",     "if",      "else",
                                                    "break", "return", "sizeof", "continue"};
    return std::ranges::contains(words, word);
}

int getNestingChange(const Token& token) {
    return static_cast<int>(token.text == "(" || token.text == "[" || token.text == "{") -
           static_cast<int>(token.text == ")" || token.text == "]" || token.text == "}");
}

/// Returns the tokens between the bracket at the front of `tokens` and the one that closes it.
TokenSpan getBracketedTokens(TokenSpan tokens) {
    std::size_t end = 1;
    for (int depth = 1; end + 1 < tokens.size(); ++end) {
        depth += getNestingChange(tokens[end]);
        if (depth == 0)
            break;
    }
    return tokens.subspan(1, end - 1);
}

/// Replaces comments and preprocessor lines with spaces, so that offsets stay valid.
std::string blankCommentsAndDirectives(std::string text) {
    static const QRegularExpression pattern(R"(//.*|/\*[\s\S]*?\*/|^[ \t]*#(?:.*\\\n)*.*)",
                                            QRegularExpression::MultilineOption);
    for (const QRegularExpressionMatch& match :
         pattern.globalMatch(QString::fromLatin1(QByteArrayView(text))))
        std::fill_n(text.begin() + match.capturedStart(), match.capturedLength(), ' ');
    return text;
}

std::set<std::string> findMacroNames(const std::string& text) {
    static const QRegularExpression pattern(R"(#\s*define\s+(\w+))");
    std::set<std::string> names;
    for (const QRegularExpressionMatch& match :
         pattern.globalMatch(QString::fromLatin1(QByteArrayView(text))))
        names.insert(match.captured(1).toStdString());
    return names;
}

/// Returns the names that `tokens` declare at a bracket depth of at most `maxDepth`.
std::set<std::string> findDeclaredNames(TokenSpan tokens, int maxDepth) {
    std::set<std::string> names;
    int declarationDepth = -1;
    bool expectsName = false;
    for (int depth = 0; const Token& token : tokens) {
        depth += getNestingChange(token);
        if (isTypeWord(token.text)) {
            declarationDepth = depth;
            expectsName = true;
        } else if (token.text == ";" || depth < declarationDepth) {
            declarationDepth = -1;
            expectsName = false;
        } else if (token.text == "," && depth == declarationDepth) {
            expectsName = true;
        } else if (token.kind == Token::Kind::Name && std::exchange(expectsName, false) &&
                   depth <= maxDepth) {
            names.insert(token.text);
        }
    }
    return names;
}

/// Returns the index of the first token that belongs in the function: everything up to the last
/// function or array declaration before the first top-level `for` stays at file scope.
std::optional<std::size_t> findBareNestStart(TokenSpan tokens) {
    std::size_t start = 0;
    std::size_t statementStart = 0;
    for (std::size_t index = 0, depth = 0; index < tokens.size(); ++index) {
        const std::string& text = tokens[index].text;
        depth += getNestingChange(tokens[index]);
        if (depth == 0 && text == "for")
            return start;
        if (depth != 0 || (text != ";" && text != "}"))
            continue;
        const TokenSpan statement = tokens.subspan(statementStart, index + 1 - statementStart);
        if (start == statementStart && isTypeWord(statement.front().text) &&
            (text == "}" || std::ranges::contains(statement, "[", &Token::text)))
            start = index + 1;
        statementStart = index + 1;
    }
    return std::nullopt;
}

/// Parses terms such as `2 * i`, joined by + and -.
std::optional<NamedSum> parseNamedSum(TokenSpan tokens) {
    NamedSum sum;
    std::string name;
    long coefficient = 1;
    bool hasFactor = false;
    const auto addTerm = [&] {
        long& total = sum[std::exchange(name, "")];
        total = checkedMultiplyAdd(coefficient, std::exchange(hasFactor, false) ? 1 : 0, total);
    };
    for (const Token& token : tokens) {
        if (token.text == "+" || token.text == "-") {
            addTerm();
            coefficient = token.text == "-" ? -1 : 1;
        } else if (token.kind == Token::Kind::Name && name.empty()) {
            name = token.text;
            hasFactor = true;
        } else if (token.text.find_first_not_of("0123456789") == std::string::npos) {
            coefficient = checkedMultiplyAdd(coefficient, parseInteger(token.text), 0);
            hasFactor = true;
        } else if (token.text != "*") {
            return std::nullopt;
        }
    }
    addTerm();
    return sum;
}

std::string formatNamedSum(const NamedSum& sum) {
    std::string text;
    const auto appendTerm = [&](const std::string& name, long coefficient) {
        if (coefficient == 0)
            return;
        const long magnitude = std::abs(coefficient);
        text += coefficient < 0 ? " - " : " + ";
        if (name.empty() || magnitude != 1)
            text += fmt::format("{}{}", magnitude, name.empty() ? "" : " * ");
        text += name;
    };
    for (const auto& [name, coefficient] : sum)
        if (!name.empty())
            appendTerm(name, coefficient);
    appendTerm("", sum.contains("") ? sum.at("") : 0);
    return text.starts_with(" + ") ? text.substr(3) : std::string(trimWhitespace(text));
}

/// Collects how a nest uses the names that it does not declare.
class UndeclaredNameCollector {
public:
    UndeclaredNameCollector(TokenSpan tokens, std::set<std::string> fileScopeNames)
        : fileScopeNames_(std::move(fileScopeNames)),
          localNames_(findDeclaredNames(tokens, std::numeric_limits<int>::max())) {
        for (std::size_t index = 0; index + 1 < tokens.size(); ++index) {
            const Token& token = tokens[index];
            const TokenSpan followingTokens = tokens.subspan(index + 1);
            if (token.text == "for" && followingTokens.front().text == "(")
                addLoop(getBracketedTokens(followingTokens));
            else if (isUndeclared(token))
                addUse(token.text, followingTokens);
        }
    }

    bool hasCalls() const { return hasCalls_; }

    /// The assigned scalars. They are at file scope, so that their results stay observable.
    std::string formatGlobals() const {
        std::string text;
        for (const auto& [name, use] : uses_)
            if (use.isAssigned && !use.isInteger && use.extents.empty())
                text += fmt::format("double {};\n\n", name);
        return text;
    }

    std::string formatParameters() const {
        std::array<std::vector<std::string>, 3> groups; // Sizes precede the arrays that use them.
        for (const auto& [name, use] : uses_) {
            if (use.isAssigned && use.extents.empty())
                continue;
            std::string declaration = fmt::format("{} {}", use.isInteger ? "int" : "double", name);
            for (std::size_t dimension = 0; dimension < use.extents.size(); ++dimension) {
                const char* unknownExtent = dimension == 0 ? "" : "1000";
                const std::optional<NamedSum>& extent = use.extents[dimension];
                declaration +=
                    fmt::format("[{}]", extent ? formatNamedSum(*extent) : unknownExtent);
            }
            groups[use.extents.empty() ? static_cast<std::size_t>(!use.isInteger) : 2].push_back(
                std::move(declaration));
        }
        groups[0].append_range(groups[1]);
        groups[0].append_range(groups[2]);
        return groups[0].empty() ? "void" : joinStrings(groups[0], ", ");
    }

    std::string formatLocals() const {
        std::vector<std::string> names;
        for (const auto& [name, use] : uses_)
            if (use.isAssigned && use.isInteger && use.extents.empty())
                names.push_back(name);
        return names.empty() ? "" : fmt::format("    int {};\n", joinStrings(names, ", "));
    }

private:
    struct NameUse {
        bool isInteger = false;
        bool isAssigned = false;
        std::vector<std::optional<NamedSum>> extents; ///< Unset where a subscript is not affine.
    };

    struct IteratorRange {
        std::optional<NamedSum> minValue;
        std::optional<NamedSum> maxValue;
    };

    bool isUndeclared(const Token& token) const {
        return token.kind == Token::Kind::Name && !isTypeWord(token.text) &&
               !isStatementKeyword(token.text) && !fileScopeNames_.contains(token.text) &&
               !localNames_.contains(token.text);
    }

    void markIntegers(TokenSpan tokens) {
        for (const Token& token : tokens)
            if (isUndeclared(token) && (&token + 1)->text != "(")
                uses_[token.text].isInteger = true;
    }

    /// Returns the largest or smallest value of `tokens` plus `offset`, in terms of the sizes.
    std::optional<NamedSum> computeBound(TokenSpan tokens, bool isUpper, long offset) const {
        const std::optional<NamedSum> sum = parseNamedSum(tokens);
        if (!sum)
            return std::nullopt;
        NamedSum bound{{"", offset}};
        for (const auto& [name, coefficient] : *sum) {
            std::optional<NamedSum> value = NamedSum{{name, 1}};
            if (const auto range = ranges_.find(name); range != ranges_.end())
                value =
                    (coefficient > 0) == isUpper ? range->second.maxValue : range->second.minValue;
            else if (localNames_.contains(name) ||
                     (uses_.contains(name) && uses_.at(name).isAssigned))
                value.reset();
            if (!value)
                return std::nullopt;
            for (const auto& [size, factor] : *value)
                bound[size] = checkedMultiplyAdd(coefficient, factor, bound[size]);
        }
        return bound;
    }

    /// `header` is such as `int i = 0; i < n; i++`.
    void addLoop(TokenSpan header) {
        markIntegers(header);
        const auto assignment = std::ranges::find(header, "=", &Token::text);
        const auto initEnd = std::ranges::find(assignment, header.end(), ";", &Token::text);
        if (assignment == header.begin() || header.end() - initEnd < 4)
            return;
        const std::string& comparison = initEnd[2].text;
        const bool isAscending = !comparison.starts_with('>');
        const long step = isAscending ? 1 : -1;
        const TokenSpan limit(initEnd + 3,
                              std::ranges::find(initEnd + 3, header.end(), ";", &Token::text));
        IteratorRange range{
            computeBound({assignment + 1, initEnd}, !isAscending, 0),
            computeBound(limit, isAscending, comparison == "<=" || comparison == ">=" ? 0 : -step)};
        if (!isAscending)
            std::swap(range.minValue, range.maxValue);
        ranges_[assignment[-1].text] = std::move(range);
    }

    void addUse(const std::string& name, TokenSpan followingTokens) {
        constexpr std::array<std::string_view, 7> assignments{
            "=", "+=", "-=", "*=", "/=", "++", "--"};
        if (followingTokens.front().text == "(") {
            hasCalls_ = true;
            return;
        }
        NameUse& use = uses_[name];
        use.isAssigned |= std::ranges::contains(assignments, followingTokens.front().text);
        for (std::size_t dimension = 0;
             followingTokens.size() > 2 && followingTokens.front().text == "["; ++dimension) {
            const TokenSpan subscript = getBracketedTokens(followingTokens);
            followingTokens = followingTokens.subspan(subscript.size() + 2);
            markIntegers(subscript);
            const std::optional<NamedSum> extent = computeBound(subscript, true, 1);
            if (dimension == use.extents.size())
                use.extents.push_back(extent);
            else
                use.extents[dimension] = mergeExtents(use.extents[dimension], extent);
        }
    }

    static std::optional<NamedSum> mergeExtents(std::optional<NamedSum> lhs,
                                                const std::optional<NamedSum>& rhs) {
        if (!lhs || !rhs)
            return std::nullopt;
        for (auto& [name, coefficient] : *lhs)
            if (!rhs->contains(name))
                coefficient = std::max(coefficient, 0L);
        for (const auto& [name, coefficient] : *rhs)
            (*lhs)[name] = std::max((*lhs)[name], coefficient);
        return lhs;
    }

    std::set<std::string> fileScopeNames_;
    std::set<std::string> localNames_;
    std::map<std::string, NameUse> uses_;
    std::map<std::string, IteratorRange> ranges_;
    bool hasCalls_ = false;
};

std::string indentFunctionBody(const std::string& text) {
    static const QRegularExpression lineStart("^(?=.)", QRegularExpression::MultilineOption);
    return QString::fromStdString(text).replace(lineStart, "    ").toStdString();
}

/// Returns where the function's body starts in `text`: at `tokenOffset`, or at the indentation and
/// the #pragma lines before it.
std::size_t findBodyOffset(const std::string& text, std::size_t tokenOffset) {
    static const QRegularExpression pattern(R"((?:^[ \t]*#\s*pragma.*\n)*[ \t]*\z)",
                                            QRegularExpression::MultilineOption);
    return pattern.match(QString::fromLatin1(text.data(), tokenOffset)).capturedStart();
}

} // namespace

std::optional<std::string> wrapBareNest(const std::string& text) try {
    const std::vector<Token> tokens = tokenize(blankCommentsAndDirectives(text));
    const std::optional<std::size_t> start = findBareNestStart(tokens);
    if (!start)
        return std::nullopt;
    std::set<std::string> usedNames = findMacroNames(text);
    usedNames.merge(findDeclaredNames(TokenSpan(tokens).first(*start), 0));
    const UndeclaredNameCollector names(TokenSpan(tokens).subspan(*start), usedNames);
    for (const Token& token : tokens)
        usedNames.insert(token.text);
    const std::size_t bodyOffset = findBodyOffset(text, tokens[*start].offset);
    const std::size_t bodyEnd = text.find_last_not_of(" \t\n") + 1;
    return fmt::format("{}{}{}void {}({}) {{\n{}{}\n}}\n",
                       names.hasCalls() && !text.contains("math.h") ? "#include <math.h>\n\n" : "",
                       text.substr(0, bodyOffset), names.formatGlobals(),
                       makeUniqueName("kernel", usedNames, "2"), names.formatParameters(),
                       names.formatLocals(),
                       indentFunctionBody(text.substr(bodyOffset, bodyEnd - bodyOffset)));
} catch (const DiagnosticError&) { // The text has too many tokens, or a number overflows.
    return std::nullopt;
}

} // namespace lw
