// Translates the OpenMP directives in a region. A worksharing loop stays parallel in the original
// schedule, and its private variables are private to each iteration. The model cannot represent
// other directives.
#include "app/frontends/c/openmp_directive.h"
#include "app/frontends/c/translator.h"
#include "model/support/text.h"

#include <clang/AST/ExprCXX.h>

#include <fmt/core.h>

namespace lw {

using namespace clang;

namespace {

/// Returns the variable called `name` that `loop` uses but does not declare; null if there is none.
const VarDecl* findOuterVariable(const clang::Stmt& loop, const std::string& name) {
    const VarDecl* outerVariable = nullptr;
    containsNode(&loop, [&](const clang::Stmt* node) {
        const VarDecl* variable = getReferencedVariable(node);
        if (variable != nullptr && variable->getNameAsString() == name &&
            !declaresVariable(&loop, variable))
            outerVariable = variable;
        return outerVariable != nullptr;
    });
    return outerVariable;
}

bool isAssignedIn(const clang::Stmt& statement, const VarDecl* variable) {
    return containsNode(
        &statement, [&](const clang::Stmt* node) { return getModifiedVariable(node) == variable; });
}

/// Returns a C expression for the thread count that the `num_threads` and `if` clauses request; 0
/// means the default.
std::string formatThreadCount(const OpenMpDirective& directive) {
    std::string countExpression;
    for (const std::vector<std::string>& tokens : directive.findClauses("num_threads"))
        countExpression = '(' + joinStrings(tokens, " ") + ')';
    for (std::vector<std::string> tokens : directive.findClauses("if")) {
        if (tokens.size() > 2 && tokens[1] == ":") // Skip the directive-name modifier.
            tokens.erase(tokens.begin(), tokens.begin() + 2);
        countExpression = '(' + joinStrings(tokens, " ") + ") ? " +
                          (countExpression.empty() ? "0" : countExpression) + " : 1";
    }
    return countExpression;
}

} // namespace

std::vector<OpenMpDirective> Translator::findDirectives(const clang::Stmt& statement) const {
    std::vector<OpenMpDirective> directives;
    for (const ParallelDirective& directive :
         preprocessorLog_.findDirectivesBefore(statement.getBeginLoc()))
        if (OpenMpDirective parsedDirective(directive);
            !parsedDirective.isStandalone() || &statement != region_.front())
            directives.push_back(std::move(parsedDirective));
    return directives;
}

/// Every thread runs the code outside worksharing loops, so a parallel region may contain only such
/// loops and side-effect-free declarations.
void Translator::checkParallelRegionBody(const clang::Stmt& body) const {
    const auto isWorksharing = [&](const clang::Stmt* statement) {
        return llvm::any_of(findDirectives(*statement), [](const OpenMpDirective& directive) {
            return directive.hasKeyword("for") && !directive.hasKeyword("parallel");
        });
    };
    const auto isPureDeclaration = [&](const clang::Stmt* statement) {
        return isa<DeclStmt, NullStmt>(statement) &&
               !containsNode(statement, [&](const clang::Stmt* node) {
                   return isa<Expr>(node) && cast<Expr>(node)->HasSideEffects(context_);
               });
    };
    if (isWorksharing(&body))
        return;
    if (!isa<CompoundStmt>(body) || !llvm::all_of(body.children(), [&](const clang::Stmt* child) {
            return isWorksharing(child) || isPureDeclaration(child);
        }))
        throwUnsupported("#pragma omp parallel around more than `omp for` loops", &body);
}

void Translator::readDirectives(const clang::Stmt& statement) {
    if (const auto* block = dyn_cast<CompoundStmt>(&statement))
        for (const ParallelDirective& directive :
             preprocessorLog_.findDirectivesBefore(block->getRBracLoc()))
            throwUnsupported("#pragma " + OpenMpDirective(directive).getName(), block->body_back());
    const auto* attributedStmt = dyn_cast<AttributedStmt>(&statement);
    const clang::Stmt* targetStatement =
        attributedStmt != nullptr ? attributedStmt->getSubStmt() : &statement;
    for (OpenMpDirective& directive : findDirectives(statement)) {
        const std::string pragma = "#pragma " + directive.getName();
        const bool isParallelRegion = directive.getName() == "omp parallel";
        if (!isParallelRegion && !llvm::is_contained({"omp parallel for", "omp parallel for simd",
                                                      "omp for", "omp for simd", "omp simd"},
                                                     directive.getName()))
            throwUnsupported(pragma, &statement);
        if (const std::string clause = directive.findUnlistedClause(
                {"private", "firstprivate", "lastprivate", "shared", "default", "reduction",
                 "schedule", "collapse", "num_threads", "if", "nowait", "proc_bind", "order",
                 "simdlen", "safelen", "aligned", "nontemporal"});
            !clause.empty())
            throwUnsupported(fmt::format("{} with the clause {}", pragma, clause), &statement);
        if (directive.hasKeyword("for") && !directive.hasKeyword("parallel") &&
            loopDirectives_[targetStatement].empty())
            throwUnsupported(pragma + ", which needs an enclosing parallel region", &statement);
        if (isParallelRegion)
            checkParallelRegionBody(statement);
        else if (!isa<ForStmt>(targetStatement))
            throwUnsupported(pragma + " without a for loop", &statement);
        if (isParallelRegion && isa<CompoundStmt>(targetStatement))
            for (const clang::Stmt* child : targetStatement->children())
                loopDirectives_[child].push_back(directive);
        else
            loopDirectives_[targetStatement].push_back(std::move(directive));
    }
}

void Translator::privatizeForThreads(const ForStmt& loop, const VarDecl* variable) {
    // Without -fopenmp there is no private copy, and later code sees what the loop assigned.
    if (variable->getType()->isArrayType() ? !getCurrentUsage().isScratchArray({&loop}, variable)
                                           : isLiveAfter(loop, variable))
        assumptions_.assumeOpenMp();
    threadPrivates_[variable] = &loop;
}

/// Returns the variables of the `private` and `firstprivate` clauses that `loop` may modify.
std::vector<const VarDecl*> Translator::findPrivateVariables(const ForStmt& loop,
                                                             const OpenMpDirective& directive) {
    std::vector<const VarDecl*> variables;
    for (const std::string_view clause : {"private", "firstprivate"})
        for (const std::string& name : directive.listVariables(clause)) {
            if (preprocessorLog_.getPreprocessor().isMacroDefined(name))
                throwUnsupported("the macro " + name + " in an OpenMP clause", &loop);
            const VarDecl* variable = findOuterVariable(loop, name);
            if (variable == nullptr ||
                llvm::is_contained(directive.listVariables("lastprivate"), name) ||
                (variable->getType()->isScalarType() && !isAssignedIn(loop, variable)))
                continue;
            if (clause == "firstprivate" && hasUpwardExposedRead({loop.getBody()}, variable))
                throwUnsupported(
                    "the firstprivate variable " + name + ", which each thread may change", &loop);
            variables.push_back(variable);
        }
    return variables;
}

bool Translator::applyLoopDirectives(const ForStmt& loop, const VarDecl* inductionVariable) {
    bool isParallel = false;
    for (const OpenMpDirective& directive : std::exchange(loopDirectives_[&loop], {})) {
        isParallel |= directive.hasKeyword("for");
        result_.reductionVariables.insert_range(directive.listVariables("reduction"));
        for (const VarDecl* variable : findPrivateVariables(loop, directive))
            if (variable != inductionVariable) {
                privatizeForThreads(loop, variable);
                declareVariable(*variable, nullptr, &loop, true);
            }
        if (directive.hasKeyword("for") && !declaresVariable(&loop, inductionVariable) &&
            !llvm::is_contained(directive.listVariables("lastprivate"),
                                inductionVariable->getNameAsString()))
            privatizeForThreads(loop, inductionVariable);
        if (directive.hasKeyword("parallel") && loopPrivates_.size() == 1 &&
            callStack_.size() == 1 && region_.size() == 1)
            result_.threadCount = formatThreadCount(directive);
    }
    return isParallel;
}

} // namespace lw
