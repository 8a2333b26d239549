// Indexes what the AST does not show of the main file: its directives, its macros, and the offsets
// at which text may be inserted.
#pragma once

#include "app/frontends/c/preprocessor_log.h"

#include <optional>
#include <set>

namespace lw {

/// Byte offsets in the main file.
struct OffsetRange {
    std::size_t begin = 0;
    std::size_t lastLexeme = 0;
    bool contains(std::size_t offset) const { return begin <= offset && offset < lastLexeme; }
};

class MainFileIndex {
public:
    /// Registers callbacks with the preprocessor, which must not have started.
    explicit MainFileIndex(const PreprocessorLog& preprocessorLog);

    /// From each `#pragma scop` to the end of the line of its `#pragma endscop`.
    const std::vector<OffsetRange>& getScopRanges() const { return scopRanges_; }
    const std::set<std::string>& getMacroNames() const { return macroNames_; }

    /// Returns the offset of the expansion location of `location`; nullopt if it is not in the main
    /// file.
    std::optional<std::size_t> getOffset(clang::SourceLocation location) const;

    /// Returns the range of consecutive statements, including the preceding pragmas and the final
    /// semicolon.
    OffsetRange getStatementRange(clang::SourceLocation firstLocation,
                                  clang::SourceLocation lastLocation) const;

    /// Returns why the text in `range` cannot be wrapped in a block; empty if it can.
    std::string findUnsupportedReason(OffsetRange range) const;

    /// Returns the offset before the file-scope declaration at `declarationOffset`, and before its
    /// attributes and comments.
    std::size_t findInsertionOffset(std::size_t declarationOffset) const;

private:
    class MacroListener;
    class ScopPragmaHandler;

    /// A token, a comment or a whole directive.
    struct Lexeme {
        OffsetRange range;
        clang::tok::TokenKind kind = clang::tok::unknown;
        bool startsLine = false;
        std::vector<std::string> identifiers; ///< Only for a directive.
    };

    void lexMainFile();
    std::vector<Lexeme>::const_iterator findLexeme(std::size_t offset) const;

    std::size_t findFirstPragma(std::size_t statementOffset) const;

    const PreprocessorLog& preprocessorLog_;
    clang::Preprocessor& preprocessor_;
    std::vector<Lexeme> lexemes_;
    std::vector<OffsetRange> scopRanges_;
    std::set<std::string> macroNames_;
};

} // namespace lw
