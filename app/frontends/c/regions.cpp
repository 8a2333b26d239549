#include "app/frontends/c/regions.h"

#include "app/frontends/c/translator.h"
#include "model/formats/c/bindings_json.h"
#include "model/lifting/routine_json.h"
#include "model/support/errors.h"

#include <clang/AST/DeclTemplate.h>
#include <clang/AST/ExprCXX.h>

#include <algorithm>

namespace lw {
namespace {

using namespace clang;

bool containsLoop(const clang::Stmt* statement) {
    return containsNode(statement, [](const clang::Stmt* node) {
        const auto* doLoop = dyn_cast<DoStmt>(node); // As in a macro: do { ... } while (0)
        return isLoop(node) && (doLoop == nullptr ||
                                !isa<IntegerLiteral>(doLoop->getCond()->IgnoreParenImpCasts()));
    });
}

struct FunctionDefinition {
    const FunctionDecl* declaration;
    const Decl* fileScopeDeclaration; ///< The file-scope declaration that encloses the function.
};

void collectFunctions(const Decl* declaration, const Decl* fileScopeDeclaration,
                      std::vector<FunctionDefinition>& functions) {
    if (const auto* templateDeclaration = dyn_cast<TemplateDecl>(declaration);
        templateDeclaration && templateDeclaration->getTemplatedDecl())
        declaration = templateDeclaration->getTemplatedDecl();
    if (const auto* function = dyn_cast<FunctionDecl>(declaration)) {
        if (function->doesThisDeclarationHaveABody() && function->getBody() != nullptr)
            functions.push_back({function, fileScopeDeclaration});
    } else if (const auto* scope = dyn_cast<DeclContext>(declaration)) {
        for (const Decl* childDeclaration : scope->decls())
            collectFunctions(childDeclaration, fileScopeDeclaration, functions);
    }
}

class NestFinder {
public:
    NestFinder(ASTContext& context, const MainFileIndex& fileIndex,
               const PreprocessorLog& preprocessorLog)
        : context_(context), fileIndex_(fileIndex), preprocessorLog_(preprocessorLog) {
        for (const Decl* childDeclaration : context.getTranslationUnitDecl()->decls())
            if (fileIndex.getOffset(childDeclaration->getLocation()))
                collectFunctions(childDeclaration, childDeclaration, functions_);
    }

    Json findCandidates() {
        Json candidates = Json::array();
        for (const FunctionDefinition& function : functions_) {
            currentFunction_ = function;
            if (fileIndex_.getScopRanges().empty())
                addNestedCandidates(function.declaration->getBody(), candidates);
            else
                addScopCandidates(function.declaration->getBody(), candidates);
        }
        return candidates;
    }

private:
    unsigned getLineNumber(SourceLocation location) const {
        return context_.getSourceManager().getExpansionLineNumber(location);
    }

    void addScopCandidates(const clang::Stmt* parent, Json& candidates) {
        std::map<std::size_t, StatementList> regions;
        for (const clang::Stmt* child : parent->children()) {
            if (child == nullptr || (isa<Expr>(child) && !isa<CompoundStmt>(parent)))
                continue;
            const auto scop =
                std::ranges::find_if(fileIndex_.getScopRanges(), [&](const OffsetRange& range) {
                    return range.contains(fileIndex_.getOffset(child->getBeginLoc()).value_or(0));
                });
            if (scop == fileIndex_.getScopRanges().end())
                addScopCandidates(child, candidates);
            else
                regions[scop->begin].push_back(child);
        }
        for (const auto& [offset, statements] : regions)
            addSequenceCandidates(statements, parent, true, candidates);
    }

    void addNestedCandidates(const clang::Stmt* parent, Json& candidates) {
        if (isa<CompoundStmt>(parent)) {
            addSequenceCandidates({parent->child_begin(), parent->child_end()}, parent, false,
                                  candidates);
            return;
        }
        for (const clang::Stmt* child : parent->children())
            if (containsLoop(child))
                addStatementCandidate(child, candidates);
    }

    void addStatementCandidate(const clang::Stmt* statement, Json& candidates) {
        const auto* attributedStmt = dyn_cast<AttributedStmt>(statement);
        const clang::Stmt* innerStatement =
            attributedStmt != nullptr ? attributedStmt->getSubStmt() : statement;
        // A block is a candidate itself if a directive makes it a parallel region.
        if (!isLoop(innerStatement) &&
            (!isa<CompoundStmt>(innerStatement) ||
             preprocessorLog_.findDirectivesBefore(statement->getBeginLoc()).empty())) {
            addNestedCandidates(statement, candidates);
            return;
        }
        Json candidate = buildCandidate({statement});
        if (!isLoop(innerStatement))
            candidate["sequence"] = true;
        addNestedCandidates(innerStatement, candidate["parts"]);
        candidates.push_back(std::move(candidate));
    }

    /// Adds the maximal sequences of translatable statements. Unless `isInScop` is set, a sequence
    /// begins and ends with a loop.
    void addSequenceCandidates(const StatementList& statements, const clang::Stmt* block,
                               bool isInScop, Json& candidates) {
        StatementList sequence;
        const auto flushSequence = [&] {
            while (!isInScop && !sequence.empty() && !containsLoop(sequence.back()))
                sequence.pop_back();
            Json subNests = Json::array();
            for (const clang::Stmt* child : sequence)
                if (containsLoop(child))
                    addStatementCandidate(child, subNests);
            if (sequence.size() > 1 ||
                (isInScop && sequence.size() == 1 && !isLoop(sequence.front()))) {
                candidates.push_back(buildCandidate(sequence));
                candidates.back().update({{"parts", subNests}, {"sequence", true}});
            } else {
                candidates.insert(candidates.end(), subNests.begin(), subNests.end());
            }
            sequence.clear();
        };
        for (const clang::Stmt* child : statements) {
            if (sequence.empty() && !isInScop && !containsLoop(child))
                continue;
            if (!declaresEscapingName(child, statements, block, isInScop) &&
                isTranslatable(child)) {
                sequence.push_back(child);
                continue;
            }
            flushSequence();
            if (containsLoop(child))
                addStatementCandidate(child, candidates);
            else if (isInScop && !isa<DeclStmt>(child))
                candidates.push_back(buildCandidate({child}));
        }
        flushSequence();
    }

    /// Whether `statement` declares a name that is used after the last statement that could join
    /// its sequence.
    bool declaresEscapingName(const clang::Stmt* statement, const StatementList& statements,
                              const clang::Stmt* block, bool isInScop) {
        const auto* declarations = dyn_cast<DeclStmt>(statement);
        if (declarations == nullptr)
            return false;
        const clang::Stmt* lastStatement = statement;
        for (auto next = std::ranges::find(statements, statement) + 1;
             next != statements.end() && isTranslatable(*next); ++next)
            lastStatement = isInScop || containsLoop(*next) ? *next : lastStatement;
        return isUsedAfter(*declarations, lastStatement, block);
    }

    static bool isUsedAfter(const DeclStmt& declarations, const clang::Stmt* lastStatement,
                            const clang::Stmt* block) {
        const auto nextStatement = std::next(llvm::find(block->children(), lastStatement));
        return llvm::any_of(declarations.decls(), [&](const Decl* childDeclaration) {
            const auto* variable = dyn_cast<VarDecl>(childDeclaration);
            return variable == nullptr ||
                   std::any_of(nextStatement, block->child_end(), [&](const clang::Stmt* user) {
                       return referencesVariable(user, variable);
                   });
        });
    }

    bool isTranslatable(const clang::Stmt* statement) {
        const auto [entry, isNew] = translatabilityCache_.try_emplace(statement);
        if (isNew)
            entry->second = std::holds_alternative<TranslationResult>(tryTranslate({statement}));
        return entry->second;
    }

    std::variant<TranslationResult, UnsupportedSourceConstruct>
    tryTranslate(const StatementList& region) {
        const SourceLocation startLocation = region.front()->getBeginLoc();
        const FunctionDecl& function = *currentFunction_.declaration;
        if (function.isDependentContext() || function.isConstexpr())
            return UnsupportedSourceConstruct{"a template or a constexpr function", startLocation};
        try {
            const OffsetRange range =
                fileIndex_.getStatementRange(startLocation, region.back()->getEndLoc());
            return Translator::translate(function, region,
                                         {context_.getSourceManager().getMainFileID(),
                                          static_cast<unsigned>(range.begin),
                                          static_cast<unsigned>(range.lastLexeme)},
                                         usageCache_, preprocessorLog_);
        } catch (const UnsupportedSourceConstruct& error) {
            return error;
        } catch (const InputError& error) {
            return UnsupportedSourceConstruct{error.what(), startLocation};
        }
    }

    /// The export wraps `region` in a block, so it must consist of complete statements in the
    /// source text and declare nothing that is used later.
    std::string findRegionUnsupportedReason(const StatementList& region, OffsetRange range) {
        const SourceManager& sourceManager = context_.getSourceManager();
        const LangOptions& languageOptions = context_.getLangOpts();
        const SourceLocation firstLocation = region.front()->getBeginLoc();
        const SourceLocation lastLocation = region.back()->getEndLoc();
        const clang::Stmt* block =
            usageCache_.getUsage(currentFunction_.declaration).getParent(region.back());
        const auto sharesMacro = [&](const clang::Stmt* sibling) {
            return sibling != nullptr && !llvm::is_contained(region, sibling) &&
                   range.contains(fileIndex_.getOffset(sibling->getBeginLoc()).value_or(0));
        };
        if ((firstLocation.isMacroID() &&
             !Lexer::isAtStartOfMacroExpansion(firstLocation, sourceManager, languageOptions)) ||
            (lastLocation.isMacroID() && std::ranges::any_of(block->children(), sharesMacro)))
            return "a macro that expands to more than the nest";
        for (const clang::Stmt* child : region)
            if (const auto* declarations = dyn_cast<DeclStmt>(child);
                declarations != nullptr && isUsedAfter(*declarations, region.back(), block))
                return "a declaration that is used after the nest";
        if (std::string unsupportedReason = findEnclosingUnsupportedReason(region.front());
            !unsupportedReason.empty())
            return unsupportedReason;
        return fileIndex_.findUnsupportedReason(range);
    }

    /// Returns why an enclosing statement prevents replacing `statement` by a function call; empty
    /// if none does.
    std::string findEnclosingUnsupportedReason(const clang::Stmt* statement) {
        const VariableUsage& usage = usageCache_.getUsage(currentFunction_.declaration);
        long loopCount = 0;
        for (const clang::Stmt* parent = usage.getParent(statement); parent != nullptr;
             parent = usage.getParent(parent)) {
            loopCount += isLoop(parent) ? 1 : 0;
            for (const ParallelDirective& rawDirective :
                 preprocessorLog_.findDirectivesBefore(parent->getBeginLoc()))
                if (const OpenMpDirective directive(rawDirective);
                    directive.hasKeyword("acc") || directive.hasKeyword("target") ||
                    (loopCount > 0 && loopCount < directive.countAssociatedLoops()))
                    return "a loop that belongs to the #pragma " + directive.getName() +
                           " around it";
            if (const auto* branch = dyn_cast<IfStmt>(parent);
                branch != nullptr &&
                preprocessorLog_
                    .getText(preprocessorLog_.getFileRange(branch->getThen()->getSourceRange()))
                    .contains("// The scheduled loops have run."))
                return "the fallback of an export that has no markers; open the original file";
        }
        return "";
    }

    bool usesCapturedThis(const StatementList& region) {
        const VariableUsage& usage = usageCache_.getUsage(currentFunction_.declaration);
        const clang::Stmt* parent = region.front();
        while (parent != nullptr && !isa<LambdaExpr>(parent))
            parent = usage.getParent(parent);
        return parent != nullptr && llvm::any_of(region, [](const clang::Stmt* statement) {
                   return containsNode(statement, llvm::IsaPred<CXXThisExpr>);
               });
    }

    /// The OpenMP directives of the function that lie outside the region, as byte ranges.
    Json listOuterDirectives(OffsetRange region) const {
        Json ranges = Json::array();
        for (const ParallelDirective& directive : preprocessorLog_.findDirectives(
                 preprocessorLog_.getFileRange(currentFunction_.declaration->getSourceRange())))
            if (!region.contains(directive.range.begin))
                ranges.push_back({directive.range.begin, directive.range.end});
        return ranges;
    }

    Json buildCandidate(const StatementList& region) {
        const SourceLocation firstLocation = region.front()->getBeginLoc();
        const SourceLocation lastLocation = region.back()->getEndLoc();
        const OffsetRange range = fileIndex_.getStatementRange(firstLocation, lastLocation);
        Json candidate{
            {"function", currentFunction_.declaration->getNameAsString()},
            {"lines",
             {getLineNumber(firstLocation),
              getLineNumber(context_.getSourceManager().getExpansionRange(lastLocation).getEnd())}},
            {"parts", Json::array()}};
        std::variant<TranslationResult, UnsupportedSourceConstruct> translationResult =
            tryTranslate(region);
        if (const std::string unsupportedReason = findRegionUnsupportedReason(region, range);
            !unsupportedReason.empty() && translationResult.index() == 0)
            translationResult = UnsupportedSourceConstruct{unsupportedReason, firstLocation};
        if (const UnsupportedSourceConstruct* error =
                std::get_if<UnsupportedSourceConstruct>(&translationResult)) {
            candidate["construct"] = error->description;
            candidate["construct_line"] =
                getLineNumber(error->location.isValid() ? error->location : firstLocation);
            return candidate;
        }
        const TranslationResult& translation = std::get<TranslationResult>(translationResult);
        Json bindings = translation.bindings;
        for (const auto& [index, declaration] : translation.scalarDeclarations)
            if (const std::optional<long> value =
                    findDefaultValue(*currentFunction_.declaration, declaration, 0))
                bindings[index]["usual"] = *value;
        Json scopPragmaRange = Json::array();
        for (const OffsetRange scop : fileIndex_.getScopRanges())
            if (scop.contains(range.begin))
                scopPragmaRange = {scop.begin, scop.lastLexeme};
        candidate.update(
            {{"routine", toJson(translation.routine)},
             {"bindings", bindings},
             {"assumptions", translation.assumptions},
             {"checksum", translation.checksum},
             {"reductions", translation.reductionVariables},
             {"thread_count", translation.threadCount},
             {"reference_obstacle", usesCapturedThis(region)
                                        ? "the nest uses `this` in a lambda"
                                        : translation.referenceUnavailableReason},
             {"outer_directives", listOuterDirectives(range)},
             {"text", {range.begin, range.lastLexeme}},
             {"marks", scopPragmaRange},
             {"helpers_at",
              fileIndex_.findInsertionOffset(
                  fileIndex_.getOffset(currentFunction_.fileScopeDeclaration->getBeginLoc())
                      .value_or(0))}});
        return candidate;
    }

    /// Returns the constant that the integer `variable` is initialized with or, for a parameter,
    /// the first constant that a call passes for it.
    std::optional<long> findDefaultValue(const FunctionDecl& function, const VarDecl* variable,
                                         int depth) {
        constexpr int maxDepth = 8;
        if (depth > maxDepth || !variable->getType()->isIntegerType())
            return std::nullopt;
        const auto* parameter = dyn_cast<ParmVarDecl>(variable);
        if (parameter == nullptr)
            return variable->isFileVarDecl() ||
                           usageCache_.getUsage(&function).isNeverModified(variable)
                       ? findDefaultValue(function, variable->getAnyInitializer(), depth + 1)
                       : std::nullopt;
        std::optional<long> value;
        for (const FunctionDefinition& caller : functions_)
            containsNode(caller.declaration->getBody(), [&](const clang::Stmt* node) {
                const auto* call = dyn_cast<CallExpr>(node);
                if (!value && call != nullptr && call->getDirectCallee() != nullptr &&
                    !caller.declaration->isDependentContext() &&
                    call->getDirectCallee()->getCanonicalDecl() == function.getCanonicalDecl() &&
                    caller.declaration != &function &&
                    call->getNumArgs() == function.getNumParams())
                    value = findDefaultValue(*caller.declaration,
                                             call->getArg(parameter->getFunctionScopeIndex()),
                                             depth + 1);
                return value.has_value();
            });
        return value;
    }

    std::optional<long> findDefaultValue(const FunctionDecl& function, const Expr* expression,
                                         int depth) {
        if (expression == nullptr)
            return std::nullopt;
        if (Expr::EvalResult result; expression->EvaluateAsInt(result, context_))
            return result.Val.getInt().tryExtValue();
        const VarDecl* variable = getReferencedVariable(expression->IgnoreParenCasts());
        return variable == nullptr ? std::nullopt : findDefaultValue(function, variable, depth);
    }

    ASTContext& context_;
    const MainFileIndex& fileIndex_;
    const PreprocessorLog& preprocessorLog_;
    std::vector<FunctionDefinition> functions_;
    FunctionDefinition currentFunction_{};
    UsageCache usageCache_;
    std::map<const clang::Stmt*, bool> translatabilityCache_;
};

} // namespace

Json findNests(ASTContext& context, const MainFileIndex& fileIndex,
               const PreprocessorLog& preprocessorLog) {
    return NestFinder(context, fileIndex, preprocessorLog).findCandidates();
}

} // namespace lw
