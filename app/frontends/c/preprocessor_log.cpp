#include "app/frontends/c/preprocessor_log.h"

#include <algorithm>

namespace lw {

using namespace clang;

std::vector<std::string> lexRawTokens(StringRef text, const LangOptions& languageOptions,
                                      bool stopsAtNewline) {
    Lexer lexer(SourceLocation(), languageOptions, text.begin(), text.begin(),
                text.end() + std::strlen(text.end()));
    lexer.setParsingPreprocessorDirective(stopsAtNewline);
    std::vector<std::string> spellings;
    Token token;
    for (lexer.LexFromRawLexer(token);
         !token.isOneOf(tok::eof, tok::eod) && lexer.getBufferLocation() <= text.end();
         lexer.LexFromRawLexer(token)) {
        std::string spelling(lexer.getBufferLocation() - token.getLength(), token.getLength());
        if (token.needsCleaning()) // It has a line continuation.
            std::erase_if(spelling, [](char byte) { return StringRef("\\\r\n").contains(byte); });
        spellings.push_back(std::move(spelling));
    }
    return spellings;
}

class PreprocessorLog::CallbackRecorder : public PPCallbacks {
public:
    explicit CallbackRecorder(PreprocessorLog& preprocessorLog)
        : preprocessorLog_(preprocessorLog),
          sourceManager_(preprocessorLog.preprocessor_.getSourceManager()) {}

    void MacroExpands(const Token& name, const MacroDefinition& definition, SourceRange range,
                      const MacroArgs* /*arguments*/) override {
        markMacroUsed(name, definition);
        if (sourceManager_.isInSystemHeader(range.getBegin()) ||
            preprocessorLog_.preprocessor_.isParsingIfOrElifDirective())
            return;
        const FileRange invocation = preprocessorLog_.getFileRange(range);
        preprocessorLog_.expansions_[invocation.file].insert(
            {invocation.begin, {invocation, name.getIdentifierInfo(), definition.getMacroInfo()}});
    }

    void LexedFileChanged(FileID file, LexedFileChangeReason reason,
                          SrcMgr::CharacteristicKind /*kind*/, FileID previousFile,
                          SourceLocation /*location*/) override {
        if (reason == LexedFileChangeReason::EnterFile)
            preprocessorLog_.includedFiles_.emplace(previousFile, file);
    }

    void Defined(const Token& name, const MacroDefinition& definition,
                 SourceRange /*range*/) override {
        markMacroUsed(name, definition);
    }

    void If(SourceLocation location, SourceRange /*condition*/, ConditionValueKind value) override {
        openGroup(location);
        addCondition(location, value == CVK_True);
    }

    void Ifdef(SourceLocation location, const Token& name,
               const MacroDefinition& definition) override {
        openGroup(location);
        Elifdef(location, name, definition);
    }

    void Ifndef(SourceLocation location, const Token& name,
                const MacroDefinition& definition) override {
        openGroup(location);
        Elifndef(location, name, definition);
    }

    void Elif(SourceLocation location, SourceRange /*condition*/, ConditionValueKind value,
              SourceLocation /*groupStart*/) override {
        addCondition(location, value == CVK_True);
    }

    using PPCallbacks::Elifdef;
    void Elifdef(SourceLocation location, const Token& name,
                 const MacroDefinition& definition) override {
        markMacroUsed(name, definition);
        addCondition(location, static_cast<bool>(definition));
    }

    using PPCallbacks::Elifndef;
    void Elifndef(SourceLocation location, const Token& name,
                  const MacroDefinition& definition) override {
        markMacroUsed(name, definition);
        addCondition(location, !definition);
    }

    void Endif(SourceLocation location, SourceLocation /*groupStart*/) override {
        if (openGroups_.empty())
            return;
        openGroups_.back()->range.end = preprocessorLog_.getFileRange(location).end;
        openGroups_.pop_back();
    }

    void PragmaDirective(SourceLocation location, PragmaIntroducerKind introducer) override {
        if (introducer == PIK___pragma)
            return;
        const auto* lexer =
            static_cast<const Lexer*>(preprocessorLog_.preprocessor_.getCurrentLexer());
        std::vector<std::string> tokens = lexRawTokens(
            lexer->getBuffer().substr(lexer->getBufferLocation() - lexer->getBuffer().data()),
            preprocessorLog_.preprocessor_.getLangOpts(), true);
        if (tokens.size() > 1 && (tokens[0] == "omp" || tokens[0] == "acc"))
            preprocessorLog_.pendingDirectives_.push_back(
                {preprocessorLog_.getFileRange(location), std::move(tokens)});
    }

private:
    void markMacroUsed(const Token& name, const MacroDefinition& definition) {
        if (const MacroInfo* macro = definition.getMacroInfo();
            macro != nullptr &&
            sourceManager_.isWrittenInCommandLineFile(macro->getDefinitionLoc()))
            preprocessorLog_.usedMacros_.insert(name.getIdentifierInfo()->getName().str());
    }

    void openGroup(SourceLocation location) {
        FileRange range = preprocessorLog_.getFileRange(location);
        range.begin = sourceManager_.getBufferData(range.file).rfind('#', range.begin);
        openGroups_.push_back(&preprocessorLog_.conditionals_[range.file].emplace_back(range));
    }

    /// `location` is that of the directive's name.
    void addCondition(SourceLocation location, bool isTrue) {
        if (openGroups_.empty() || sourceManager_.isInSystemHeader(location))
            return;
        std::vector<ConditionalGroup::Condition>& conditions = openGroups_.back()->conditions;
        if (!conditions.empty() && conditions.back().isTrue)
            return;
        const auto [file, offset] = sourceManager_.getDecomposedLoc(location);
        std::vector<std::string> tokens =
            lexRawTokens(sourceManager_.getBufferData(file).substr(offset),
                         preprocessorLog_.preprocessor_.getLangOpts(), true);
        const std::string directive = tokens.front();
        tokens.erase(tokens.begin());
        if (directive.ends_with("def"))
            tokens = {"defined", "(", tokens.front(), ")"};
        if (directive.ends_with("ndef"))
            tokens.insert(tokens.begin(), "!");
        conditions.push_back({location, std::move(tokens), isTrue});
    }

    PreprocessorLog& preprocessorLog_;
    const SourceManager& sourceManager_;
    std::vector<ConditionalGroup*> openGroups_;
};

PreprocessorLog::PreprocessorLog(Preprocessor& preprocessor) : preprocessor_(preprocessor) {
    preprocessor.addPPCallbacks(std::make_unique<CallbackRecorder>(*this));
    preprocessor.setTokenWatcher([this](const Token& token) { onToken(token); });
}

void PreprocessorLog::onToken(const Token& token) {
    if (token.isAnnotation())
        return;
    if (!pendingDirectives_.empty())
        directives_[token.getLocation()] = std::exchange(pendingDirectives_, {});
    const SourceManager& sourceManager = preprocessor_.getSourceManager();
    if (const auto [file, offset] = sourceManager.getDecomposedExpansionLoc(token.getLocation());
        file == sourceManager.getMainFileID())
        mainFileTokens_[offset] = token.getLocation();
}

FileRange PreprocessorLog::getFileRange(SourceRange tokenRange) const {
    const SourceManager& sourceManager = preprocessor_.getSourceManager();
    const CharSourceRange expansionRange = sourceManager.getExpansionRange(tokenRange);
    const auto [file, begin] = sourceManager.getDecomposedLoc(expansionRange.getBegin());
    if (file.isInvalid() || sourceManager.getFileID(expansionRange.getEnd()) != file)
        return {file, begin, begin};
    return {file, begin,
            sourceManager.getFileOffset(expansionRange.getEnd()) +
                Lexer::MeasureTokenLength(expansionRange.getEnd(), sourceManager,
                                          preprocessor_.getLangOpts())};
}

StringRef PreprocessorLog::getText(const FileRange& range) const {
    return preprocessor_.getSourceManager().getBufferData(range.file).slice(range.begin, range.end);
}

std::vector<MacroExpansion> PreprocessorLog::findExpansions(const FileRange& range) const {
    std::vector<MacroExpansion> expansions;
    if (const auto file = expansions_.find(range.file); file != expansions_.end())
        for (auto entry = file->second.lower_bound(range.begin);
             entry != file->second.end() && entry->first < range.end; ++entry)
            expansions.push_back(entry->second);
    return expansions;
}

std::vector<FileRange> PreprocessorLog::findIncludedFiles(const FileRange& range) const {
    const SourceManager& sourceManager = preprocessor_.getSourceManager();
    std::vector<FileRange> fileRanges;
    for (const auto& [includer, file] : llvm::make_range(includedFiles_.equal_range(range.file)))
        if (const SourceLocation includeLocation = sourceManager.getIncludeLoc(file);
            includeLocation.isValid() && range.overlaps(getFileRange(includeLocation)))
            fileRanges.push_back({file, 0, sourceManager.getFileIDSize(file)});
    return fileRanges;
}

std::vector<const ConditionalGroup*>
PreprocessorLog::findConditionals(const FileRange& range) const {
    std::vector<const ConditionalGroup*> groups;
    if (range.file.isInvalid())
        return groups;
    if (const SourceLocation includeLocation =
            preprocessor_.getSourceManager().getIncludeLoc(range.file);
        includeLocation.isValid())
        groups = findConditionals(getFileRange(includeLocation));
    if (const auto file = conditionals_.find(range.file); file != conditionals_.end())
        for (const ConditionalGroup& group : file->second)
            if (group.range.overlaps(range))
                groups.push_back(&group);
    return groups;
}

std::span<const ParallelDirective>
PreprocessorLog::findDirectivesBefore(SourceLocation location) const {
    const auto it = directives_.find(location);
    return it == directives_.end() ? std::span<const ParallelDirective>() : it->second;
}

std::vector<ParallelDirective> PreprocessorLog::findDirectives(const FileRange& range) const {
    std::vector<ParallelDirective> overlappingDirectives;
    for (const auto& [location, directives] : directives_)
        std::ranges::copy_if(
            directives, std::back_inserter(overlappingDirectives),
            [&](const ParallelDirective& directive) { return range.overlaps(directive.range); });
    return overlappingDirectives;
}

unsigned PreprocessorLog::findPreviousTokenEnd(unsigned offset) const {
    const auto next = mainFileTokens_.lower_bound(offset);
    return next == mainFileTokens_.begin() ? 0 : getFileRange(std::prev(next)->second).end;
}

} // namespace lw
