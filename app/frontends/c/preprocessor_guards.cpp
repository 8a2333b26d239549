#include "app/frontends/c/preprocessor_guards.h"

#include "app/frontends/c/unsupported.h"
#include "model/support/text.h"

#include <clang/Basic/TargetInfo.h>

#include <fmt/core.h>

namespace lw {

using namespace clang;

namespace {

/// Returns an invocation of `macro` with placeholder arguments, and its replacement list with the
/// same placeholders. Stringified, the two are equal in every build that defines the macro
/// identically. Returns nullopt if the replacement is not valid as a macro argument.
std::optional<std::pair<std::string, std::string>>
spellMacro(const std::string& name, const MacroInfo& macro, const Preprocessor& preprocessor) {
    std::vector<std::string> placeholders;
    while (placeholders.size() < macro.getNumParams())
        placeholders.push_back(fmt::format("lw_{}", placeholders.size()));
    std::string replacement;
    long depth = 0;
    tok::TokenKind previousKind = tok::unknown;
    for (const Token& token : macro.tokens()) {
        const int parameterIndex = token.getIdentifierInfo() == nullptr
                                       ? -1
                                       : macro.getParameterNum(token.getIdentifierInfo());
        const std::string spelling =
            parameterIndex < 0 ? preprocessor.getSpelling(token) : placeholders[parameterIndex];
        depth += (token.is(tok::l_paren) ? 1 : 0) - (token.is(tok::r_paren) ? 1 : 0);
        if (depth < 0 || llvm::is_contained({"__VA_OPT__", "_Pragma", "__COUNTER__"}, spelling))
            return std::nullopt;
        if (token.hasLeadingSpace() && !replacement.empty() && token.isNot(tok::hashhash) &&
            previousKind != tok::hashhash && previousKind != tok::hash)
            replacement += ' ';
        if (!token.isOneOf(tok::hash, tok::hashhash))
            replacement += previousKind == tok::hash ? '"' + spelling + '"' : spelling;
        previousKind = token.getKind();
    }
    if (depth != 0)
        return std::nullopt;
    return std::pair(macro.isFunctionLike() ? name + '(' + joinStrings(placeholders, ", ") + ')'
                                            : name,
                     replacement);
}

std::string formatCondition(const std::vector<std::string>& tokens) {
    std::string range;
    for (const std::string& token : tokens) {
        const bool omitsSpace = range.empty() || range.ends_with('(') || range.ends_with('!') ||
                                token == ")" ||
                                (token == "(" && isIdentifierCharacter(range.back()));
        // The name of a header, as in __has_include(<a/b.h>), must stay one token.
        const bool isInHeaderName =
            range.contains("(<") && !range.substr(range.rfind("(<")).contains('>');
        range += omitsSpace || isInHeaderName ? token : ' ' + token;
    }
    return range;
}

/// Returns `condition` if it was true, and otherwise its negation.
std::string formatTakenCondition(const ConditionalGroup::Condition& condition) {
    std::string range = formatCondition(condition.tokens);
    if (condition.isTrue)
        return range;
    const bool isSingleTest = !range.contains(' ');
    if (isSingleTest && range.starts_with("!defined("))
        return range.substr(1);
    return isSingleTest && range.starts_with("defined(") ? '!' + range : "!(" + range + ')';
}

} // namespace

PreprocessorGuards::PreprocessorGuards(const PreprocessorLog& preprocessorLog, FileRange nestRange)
    : preprocessorLog_(preprocessorLog), preprocessor_(preprocessorLog.getPreprocessor()),
      nestRange_(nestRange), nestLocation_(preprocessor_.getSourceManager().getComposedLoc(
                                 nestRange.file, nestRange.begin)) {
    if (preprocessor_.getTargetInfo().getLongWidth() != 64)
        addAssumption(Assumption::Kind::Preprocessor, "__SIZEOF_LONG__ == 4");
}

const MacroInfo* PreprocessorGuards::findMacro(StringRef name, SourceLocation location) const {
    return preprocessor_.getMacroDefinitionAtLoc(preprocessor_.getIdentifierInfo(name), location)
        .getMacroInfo();
}

/// Adds the name and, if it is a macro at `location`, the identifiers that it expands to.
void PreprocessorGuards::collectMacros(StringRef name, SourceLocation location,
                                       std::set<std::string>& names) const {
    if (name == "defined" || !isAsciiIdentifierStart(name.front()) ||
        !names.insert(name.str()).second)
        return;
    if (const MacroInfo* macro = findMacro(name, location))
        for (const Token& token : macro->tokens())
            if (token.is(tok::identifier) && macro->getParameterNum(token.getIdentifierInfo()) < 0)
                collectMacros(token.getIdentifierInfo()->getName(), location, names);
}

/// Whether an #undef between `location` and the nest erases what the build may have defined.
bool PreprocessorGuards::isUndefinedBetween(StringRef name, SourceLocation location) const {
    const SourceManager& sourceManager = preprocessor_.getSourceManager();
    for (const MacroDirective* directive =
             preprocessor_.getLocalMacroDirectiveHistory(preprocessor_.getIdentifierInfo(name));
         directive != nullptr; directive = directive->getPrevious())
        if (directive->getKind() == MacroDirective::MD_Undefine &&
            sourceManager.isBeforeInTranslationUnit(location, directive->getLocation()) &&
            sourceManager.isBeforeInTranslationUnit(directive->getLocation(), nestLocation_))
            return true;
    return false;
}

/// Predefined macros and many of the C library's are spelled differently by each compiler, with the
/// same meaning. A library macro that is a single numeric literal is the same for all compilers,
/// and may be a configuration setting.
bool PreprocessorGuards::hasCompilerSpecificSpelling(const MacroInfo& macro) const {
    const SourceManager& sourceManager = preprocessor_.getSourceManager();
    const SourceLocation location = macro.getDefinitionLoc();
    if (macro.isBuiltinMacro() || sourceManager.isWrittenInBuiltinFile(location))
        return true;
    const bool isNumericLiteral = macro.isObjectLike() && macro.getNumTokens() == 1 &&
                                  macro.tokens().front().is(tok::numeric_constant);
    return sourceManager.isInSystemHeader(location) &&
           !sourceManager.isWrittenInCommandLineFile(location) &&
           (!isNumericLiteral || sourceManager.getFilename(location).starts_with(LLVM_ROOT));
}

/// Whether `group` contains only pragmas, and no OpenMP or OpenACC directive in it was skipped.
bool PreprocessorGuards::hasOnlyLoopHints(const ConditionalGroup& group) const {
    std::size_t parallelDirectiveCount = 0;
    for (const StringRef line : llvm::split(preprocessorLog_.getText(group.range), '\n')) {
        const std::vector<std::string> tokens =
            lexRawTokens(line, preprocessor_.getLangOpts(), true);
        if (tokens.empty())
            continue;
        if (tokens.size() < 2 || tokens[0] != "#" ||
            llvm::is_contained({"define", "undef", "include"}, tokens[1]))
            return false;
        if (tokens[1] == "pragma" && tokens.size() > 2) {
            if (llvm::is_contained({"STDC", "fp", "float_control"}, tokens[2]) ||
                llvm::is_contained(tokens, "fp"))
                return false;
            parallelDirectiveCount += tokens[2] == "omp" || tokens[2] == "acc" ? 1 : 0;
        }
    }
    return parallelDirectiveCount == preprocessorLog_.findDirectives(group.range).size();
}

bool PreprocessorGuards::containsAnyIdentifier(const FileRange& range,
                                               const std::set<std::string>& names) const {
    return llvm::any_of(lexRawTokens(preprocessorLog_.getText(range), preprocessor_.getLangOpts()),
                        [&](const std::string& token) { return names.contains(token); });
}

void PreprocessorGuards::requireSameTokens(const FileRange& range) {
    requireSameBranches(range);
    for (const MacroExpansion& expansion : preprocessorLog_.findExpansions(range))
        requireSameExpansion(expansion);
    for (const FileRange& includedRange : preprocessorLog_.findIncludedFiles(range))
        requireSameTokens(includedRange);
}

void PreprocessorGuards::requireSameBranches(const FileRange& range) {
    for (const ConditionalGroup* group : preprocessorLog_.findConditionals(range))
        requireSameGroup(*group);
}

void PreprocessorGuards::requireSameUses(const FileRange& functionRange,
                                         const std::set<std::string>& names) {
    if (names.empty())
        return;
    const auto definesInvokedMacro = [&](const ConditionalGroup& group) {
        return llvm::any_of(
            preprocessorLog_.findExpansions(functionRange), [&](const MacroExpansion& expansion) {
                return group.range.contains(
                    preprocessorLog_.getFileRange(expansion.definition->getDefinitionLoc()));
            });
    };
    for (const ConditionalGroup* group :
         preprocessorLog_.findConditionals({functionRange.file, 0, functionRange.end}))
        if ((group->range.overlaps(functionRange) || definesInvokedMacro(*group)) &&
            group->range.file == functionRange.file && containsAnyIdentifier(group->range, names))
            requireSameGroup(*group);
    for (const MacroExpansion& expansion : preprocessorLog_.findExpansions(functionRange))
        if (!nestRange_.contains(expansion.invocation) &&
            containsAnyIdentifier(expansion.invocation, names)) {
            requireSameBranches(
                preprocessorLog_.getFileRange(expansion.definition->getDefinitionLoc()));
            if (expansion.name->getName() == "assert") // Its #if is in a system header.
                requireSameMacro("NDEBUG");
        }
}

void PreprocessorGuards::requireSameExpansion(const MacroExpansion& expansion) {
    const MacroInfo& macro = *expansion.definition;
    const std::string name = expansion.name->getName().str();
    if (!visitedMacros_.insert(&macro).second)
        return;
    if (name == "assert")
        requireSameMacro("NDEBUG");
    if (name == "CHAR_MIN" || name == "CHAR_MAX")
        requireSameCharSign();
    if (hasCompilerSpecificSpelling(macro))
        return;
    if (findMacro(name, nestLocation_) == &macro && spellMacro(name, macro, preprocessor_)) {
        requireSameMacro(name);
        return;
    }
    // The macro cannot be compared at the nest, but its value is fixed if the same #define is
    // reached.
    const SourceLocation definitionLocation = macro.getDefinitionLoc();
    if (preprocessor_.getSourceManager().isWrittenInCommandLineFile(definitionLocation))
        throw UnsupportedSourceConstruct{
            "the macro " + name + ", whose value cannot be checked at the nest", {}};
    requireSameBranches(preprocessorLog_.getFileRange(definitionLocation));
}

void PreprocessorGuards::requireSameGroup(const ConditionalGroup& group) {
    if (!visitedGroups_.insert(&group).second || group.conditions.empty() ||
        (group.range.contains(nestRange_) && group.range.begin < nestRange_.begin) ||
        hasOnlyLoopHints(group))
        return;
    for (const ConditionalGroup::Condition& condition : group.conditions) {
        std::set<std::string> names;
        for (const std::string& token : condition.tokens)
            collectMacros(token, condition.location, names);
        const auto isChanged = [&](const std::string& name) {
            return findMacro(name, condition.location) != findMacro(name, nestLocation_) ||
                   isUndefinedBetween(name, condition.location);
        };
        if (llvm::none_of(names, isChanged)) {
            addAssumption(Assumption::Kind::Preprocessor, formatTakenCondition(condition));
            continue;
        }
        // As for `#ifndef N`, `#define N 8`: at the nest, only the outcome can be compared.
        for (const std::string& name : names) {
            const MacroInfo* macro = findMacro(name, nestLocation_);
            if (macro == nullptr && isUndefinedBetween(name, condition.location))
                throw UnsupportedSourceConstruct{"an #if on the macro " + name +
                                                     ", whose value cannot be checked at the nest",
                                                 {}};
            if (macro == nullptr || !macro->isUsedForHeaderGuard())
                requireSameMacro(name);
        }
    }
}

void PreprocessorGuards::requireSameMacro(const std::string& name) {
    const MacroInfo* macro = findMacro(name, nestLocation_);
    addAssumption(Assumption::Kind::Preprocessor,
                  fmt::format("{}defined({})", macro ? "" : "!", name));
    if (macro == nullptr || hasCompilerSpecificSpelling(*macro) || name == "NDEBUG")
        return;
    if (const auto spelling = spellMacro(name, *macro, preprocessor_))
        addAssumption(Assumption::Kind::Expression,
                      fmt::format("LW_EXPANDS_TO(({}), ({}))", spelling->first, spelling->second));
}

void PreprocessorGuards::requireNoNewMacro(StringRef name) {
    if (!preprocessor_.getIdentifierInfo(name)->hadMacroDefinition())
        addAssumption(Assumption::Kind::Preprocessor, fmt::format("!defined({})", name.str()));
}

void PreprocessorGuards::requireSameCharSign() {
    addAssumption(Assumption::Kind::Preprocessor, preprocessor_.getLangOpts().CharIsSigned
                                                      ? "!defined(__CHAR_UNSIGNED__)"
                                                      : "defined(__CHAR_UNSIGNED__)");
}

void PreprocessorGuards::requireOpenMp() {
    addAssumption(Assumption::Kind::Preprocessor, "defined(_OPENMP)");
}

void PreprocessorGuards::addAssumption(Assumption::Kind kind, std::string condition) {
    if (Assumption assumption{kind, std::move(condition)};
        !llvm::is_contained(assumptions_, assumption))
        assumptions_.push_back(std::move(assumption));
}

} // namespace lw
