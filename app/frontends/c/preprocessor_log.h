// Records the preprocessor events, in every file, that the AST does not show: macro expansions,
// conditional groups, and OpenMP and OpenACC directives.
#pragma once

#include <clang/Lex/Preprocessor.h>

#include <deque>
#include <map>
#include <set>
#include <span>

namespace lw {

/// Byte offsets in one file.
struct FileRange {
    clang::FileID file;
    unsigned begin = 0;
    unsigned end = 0;
    bool contains(const FileRange& otherRange) const {
        return file == otherRange.file && begin <= otherRange.begin && otherRange.end <= end;
    }
    bool overlaps(const FileRange& otherRange) const {
        return file == otherRange.file && begin < otherRange.end && otherRange.begin < end;
    }
};

struct MacroExpansion {
    FileRange invocation; ///< For a nested expansion, that of the outermost macro.
    const clang::IdentifierInfo* name = nullptr;
    const clang::MacroInfo* definition = nullptr;
};

/// From an #if, #ifdef or #ifndef to its #endif.
struct ConditionalGroup {
    struct Condition {
        clang::SourceLocation location;
        std::vector<std::string> tokens; ///< As the operand of an #if.
        bool isTrue = false;
    };
    FileRange range;
    std::vector<Condition> conditions; ///< Up to the first that is true.
};

/// A `#pragma omp` or `#pragma acc`, also from `_Pragma`.
struct ParallelDirective {
    FileRange range;
    std::vector<std::string> tokens; ///< Starting with "omp" or "acc".
};

class PreprocessorLog {
public:
    /// Registers callbacks with `preprocessor`, which must not have started.
    explicit PreprocessorLog(clang::Preprocessor& preprocessor);

    clang::Preprocessor& getPreprocessor() const { return preprocessor_; }

    /// Returns the file range of `tokenRange` or, for tokens from macros, of the macro invocations.
    FileRange getFileRange(clang::SourceRange tokenRange) const;
    llvm::StringRef getText(const FileRange& range) const;

    std::vector<MacroExpansion> findExpansions(const FileRange& range) const;
    /// Returns the full range of each file that an #include in `range` has entered.
    std::vector<FileRange> findIncludedFiles(const FileRange& range) const;
    /// Returns the groups that overlap `range`, each before the groups that it contains.
    std::vector<const ConditionalGroup*> findConditionals(const FileRange& range) const;
    /// Returns the directives between the token at `location` and the preceding token.
    std::span<const ParallelDirective> findDirectivesBefore(clang::SourceLocation location) const;
    /// Returns the directives that overlap `range` in the main file.
    std::vector<ParallelDirective> findDirectives(const FileRange& range) const;

    /// Returns the end offset of the last main-file token that the parser received before `offset`.
    unsigned findPreviousTokenEnd(unsigned offset) const;

    /// The macros of the command line that were expanded or tested.
    const std::set<std::string>& getUsedMacros() const { return usedMacros_; }

private:
    class CallbackRecorder;

    void onToken(const clang::Token& token);

    clang::Preprocessor& preprocessor_;
    std::map<clang::FileID, std::multimap<unsigned, MacroExpansion>> expansions_;
    std::multimap<clang::FileID, clang::FileID> includedFiles_;
    std::map<clang::FileID, std::deque<ConditionalGroup>> conditionals_;
    std::map<clang::SourceLocation, std::vector<ParallelDirective>> directives_;
    std::vector<ParallelDirective> pendingDirectives_;
    std::map<unsigned, clang::SourceLocation> mainFileTokens_; ///< By offset.
    std::set<std::string> usedMacros_;
};

/// The spellings of the tokens of `text`, which must lie in a null-terminated buffer. With
/// `stopsAtNewline`, only those of its first logical line.
std::vector<std::string> lexRawTokens(llvm::StringRef text,
                                      const clang::LangOptions& languageOptions,
                                      bool stopsAtNewline = false);

} // namespace lw
