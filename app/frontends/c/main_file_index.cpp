#include "app/frontends/c/main_file_index.h"

#include "app/frontends/c/openmp_directive.h"

#include <clang/Lex/Pragma.h>

#include <algorithm>

namespace lw {

using namespace clang;

namespace {

bool isPragma(const std::vector<std::string>& identifiers) {
    return identifiers.size() >= 2 && identifiers[0] == "pragma";
}

bool isLoopPragma(const std::vector<std::string>& identifiers) {
    return isPragma(identifiers) && !llvm::is_contained(identifiers, "diagnostic") &&
           !llvm::is_contained(identifiers, "barrier") &&
           llvm::is_contained({"omp", "acc", "clang", "GCC", "unroll", "nounroll", "unroll_and_jam",
                               "ivdep", "simd", "vector", "loop"},
                              identifiers[1]);
}

} // namespace

class MainFileIndex::MacroListener : public PPCallbacks {
public:
    explicit MacroListener(MainFileIndex& fileIndex) : fileIndex_(fileIndex) {}

    void MacroDefined(const Token& name, const MacroDirective* /*directive*/) override {
        if (!name.getIdentifierInfo()->getName().starts_with("_"))
            fileIndex_.macroNames_.insert(name.getIdentifierInfo()->getName().str());
    }

private:
    MainFileIndex& fileIndex_;
};

class MainFileIndex::ScopPragmaHandler : public PragmaHandler {
public:
    ScopPragmaHandler(MainFileIndex& fileIndex, StringRef name)
        : PragmaHandler(name), fileIndex_(fileIndex) {}

    void HandlePragma(Preprocessor& /*preprocessor*/, PragmaIntroducer introducer,
                      Token& /*first*/) override {
        const std::optional<std::size_t> offset = fileIndex_.getOffset(introducer.Loc);
        if (!offset || introducer.Kind != PIK_HashPragma)
            return;
        std::vector<OffsetRange>& scopRanges = fileIndex_.scopRanges_;
        if (getName() == "scop")
            scopRanges.push_back({*offset, *offset});
        else if (!scopRanges.empty() && scopRanges.back().lastLexeme == scopRanges.back().begin)
            scopRanges.back().lastLexeme = fileIndex_.findLexeme(*offset)->range.lastLexeme;
    }

private:
    MainFileIndex& fileIndex_;
};

MainFileIndex::MainFileIndex(const PreprocessorLog& preprocessorLog)
    : preprocessorLog_(preprocessorLog), preprocessor_(preprocessorLog.getPreprocessor()) {
    lexMainFile();
    preprocessor_.addPPCallbacks(std::make_unique<MacroListener>(*this));
    for (const char* name : {"scop", "endscop"})
        preprocessor_.AddPragmaHandler(std::make_unique<ScopPragmaHandler>(*this, name).release());
}

void MainFileIndex::lexMainFile() {
    const SourceManager& sourceManager = preprocessor_.getSourceManager();
    Lexer lexer(sourceManager.getMainFileID(),
                sourceManager.getBufferOrFake(sourceManager.getMainFileID()), sourceManager,
                preprocessor_.getLangOpts());
    lexer.SetCommentRetentionState(true);
    Token token;
    for (lexer.LexFromRawLexer(token); token.isNot(tok::eof); lexer.LexFromRawLexer(token)) {
        const std::size_t begin = sourceManager.getFileOffset(token.getLocation());
        if (token.isAtStartOfLine() || lexemes_.empty() || lexemes_.back().kind != tok::hash)
            lexemes_.push_back({{begin}, token.getKind(), token.isAtStartOfLine()});
        else if (token.is(tok::raw_identifier))
            lexemes_.back().identifiers.push_back(token.getRawIdentifier().str());
        lexemes_.back().range.lastLexeme = begin + token.getLength();
    }
}

std::vector<MainFileIndex::Lexeme>::const_iterator
MainFileIndex::findLexeme(std::size_t offset) const {
    return std::ranges::partition_point(
        lexemes_, [&](const Lexeme& lexeme) { return lexeme.range.lastLexeme <= offset; });
}

std::optional<std::size_t> MainFileIndex::getOffset(SourceLocation location) const {
    const SourceManager& sourceManager = preprocessor_.getSourceManager();
    const auto [file, offset] = sourceManager.getDecomposedExpansionLoc(location);
    return file == sourceManager.getMainFileID() ? std::optional<std::size_t>(offset)
                                                 : std::nullopt;
}

/// The text between a statement and the preceding token yields no tokens. A loop pragma there
/// belongs to the statement, and so does a macro, which may expand to a pragma in this or another
/// build.
std::size_t MainFileIndex::findFirstPragma(std::size_t statementOffset) const {
    const FileRange gapRange{preprocessor_.getSourceManager().getMainFileID(),
                             preprocessorLog_.findPreviousTokenEnd(statementOffset),
                             static_cast<unsigned>(statementOffset)};
    const std::vector<ParallelDirective> directives = preprocessorLog_.findDirectives(gapRange);
    std::size_t minOffset = gapRange.begin;
    for (const ParallelDirective& directive : directives)
        if (OpenMpDirective(directive).isStandalone())
            minOffset = directive.range.end;
    std::size_t firstOffset = statementOffset;
    for (auto lexeme = findLexeme(minOffset); lexeme->range.begin < firstOffset; ++lexeme)
        if (lexeme->range.begin >= minOffset && isLoopPragma(lexeme->identifiers))
            firstOffset = lexeme->range.begin;
    for (const MacroExpansion& macro : preprocessorLog_.findExpansions(gapRange))
        if (macro.invocation.begin >= minOffset)
            firstOffset = std::min<std::size_t>(firstOffset, macro.invocation.begin);
    for (const ConditionalGroup* group : preprocessorLog_.findConditionals(gapRange))
        if (gapRange.contains(group->range) && group->range.begin < firstOffset &&
            firstOffset < group->range.end)
            firstOffset = group->range.begin;
    return firstOffset;
}

OffsetRange MainFileIndex::getStatementRange(SourceLocation firstLocation,
                                             SourceLocation lastLocation) const {
    const SourceManager& sourceManager = preprocessor_.getSourceManager();
    const std::optional<std::size_t> beginOffset = getOffset(firstLocation);
    const std::optional<std::size_t> endOffset =
        getOffset(sourceManager.getExpansionRange(lastLocation).getEnd());
    if (!beginOffset || !endOffset)
        return {};
    auto lastLexeme = findLexeme(*endOffset);
    const auto nextLexeme =
        std::find_if(std::next(lastLexeme), lexemes_.end(),
                     [](const Lexeme& lexeme) { return lexeme.kind != tok::comment; });
    if (lastLexeme->kind != tok::semi && nextLexeme != lexemes_.end() &&
        nextLexeme->kind == tok::semi)
        lastLexeme = nextLexeme;
    return {findFirstPragma(*beginOffset), lastLexeme->range.lastLexeme};
}

std::string MainFileIndex::findUnsupportedReason(OffsetRange range) const {
    if (range.lastLexeme == 0)
        return "code from another file";
    long conditionalDepth = 0;
    for (auto lexeme = findLexeme(range.begin);
         lexeme != lexemes_.end() && lexeme->range.begin < range.lastLexeme; ++lexeme) {
        const std::vector<std::string>& identifiers = lexeme->identifiers;
        if (identifiers.empty())
            continue;
        conditionalDepth +=
            (identifiers[0].starts_with("if") ? 1 : 0) - (identifiers[0] == "endif" ? 1 : 0);
        if (conditionalDepth < (identifiers[0].starts_with("el") ? 1 : 0))
            return "an #if that begins before the nest and ends inside it";
    }
    return conditionalDepth != 0 ? "an #if that begins inside the nest and ends after it" : "";
}

std::size_t MainFileIndex::findInsertionOffset(std::size_t declarationOffset) const {
    const auto declarationLexeme = findLexeme(declarationOffset);
    auto firstLexeme = declarationLexeme;
    while (firstLexeme != lexemes_.begin()) {
        const Lexeme& previousLexeme = *std::prev(firstLexeme);
        if (previousLexeme.kind == tok::semi || previousLexeme.kind == tok::r_brace ||
            (previousLexeme.kind == tok::hash && !isLoopPragma(previousLexeme.identifiers)))
            break;
        --firstLexeme;
    }
    while (firstLexeme != declarationLexeme && firstLexeme->kind == tok::comment &&
           !firstLexeme->startsLine)
        ++firstLexeme;
    return firstLexeme->range.begin;
}

} // namespace lw
