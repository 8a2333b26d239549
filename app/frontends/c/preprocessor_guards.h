// Builds conditions, to be evaluated at a nest, under which the preprocessor produces the same
// tokens for a source range as it did when the nest was read.
#pragma once

#include "app/frontends/c/preprocessor_log.h"
#include "model/formats/c/bindings.h"

namespace lw {

/// The `require` methods throw UnsupportedSourceConstruct if no such condition exists.
class PreprocessorGuards {
public:
    PreprocessorGuards(const PreprocessorLog& preprocessorLog, FileRange nestRange);

    /// Guards the macros in `range`, and the conditional groups in and around it.
    void requireSameTokens(const FileRange& range);
    /// Guards only the conditional groups.
    void requireSameBranches(const FileRange& range);
    /// Guards the conditional groups and macros in `functionRange` that could add or remove a use
    /// of one of `names`.
    void requireSameUses(const FileRange& functionRange, const std::set<std::string>& names);

    /// Requires that the function name `name` is not a macro, unless it was one when the nest was
    /// read.
    void requireNoNewMacro(llvm::StringRef name);
    void requireSameCharSign();
    void requireOpenMp();

    std::vector<Assumption> takeAssumptions() { return std::move(assumptions_); }

private:
    const clang::MacroInfo* findMacro(llvm::StringRef name, clang::SourceLocation location) const;
    void collectMacros(llvm::StringRef name, clang::SourceLocation location,
                       std::set<std::string>& names) const;
    bool isUndefinedBetween(llvm::StringRef name, clang::SourceLocation location) const;
    bool hasCompilerSpecificSpelling(const clang::MacroInfo& macro) const;
    bool hasOnlyLoopHints(const ConditionalGroup& group) const;
    bool containsAnyIdentifier(const FileRange& range, const std::set<std::string>& names) const;

    void requireSameExpansion(const MacroExpansion& expansion);
    void requireSameGroup(const ConditionalGroup& group);
    void requireSameMacro(const std::string& name);
    void addAssumption(Assumption::Kind kind, std::string condition);

    const PreprocessorLog& preprocessorLog_;
    clang::Preprocessor& preprocessor_;
    FileRange nestRange_;
    clang::SourceLocation nestLocation_;
    std::set<const ConditionalGroup*> visitedGroups_;
    std::set<const clang::MacroInfo*> visitedMacros_;
    std::vector<Assumption> assumptions_;
};

} // namespace lw
