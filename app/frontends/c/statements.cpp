// Control flow: blocks, branches, `continue` and `return`.
#include "app/frontends/c/translator.h"

#include <clang/AST/StmtCXX.h>

#include <algorithm>
#include <utility>

namespace lw {

using namespace clang;

namespace {

/// Whether a `continue` or a `return` in `statement` may skip the statements that follow it.
bool mayExitEarly(const clang::Stmt* statement) {
    if (statement == nullptr || isLoop(statement))
        return false;
    return isa<ContinueStmt, ReturnStmt>(statement) ||
           std::ranges::any_of(statement->children(), mayExitEarly);
}

} // namespace

Translator::Translator(const FunctionDecl& function, StatementList region, FileRange regionRange,
                       UsageCache& usageCache, const PreprocessorLog& preprocessorLog)
    : context_(function.getASTContext()), region_(std::move(region)), usageCache_(usageCache),
      preprocessorLog_(preprocessorLog),
      assumptions_(function, regionRange, usageCache.getUsage(&function), preprocessorLog),
      callStack_{&function} {
    for (const clang::Stmt* statement : region_)
        forEachAstNode(statement, [&](const clang::Stmt* node) {
            modifiedVariables_.insert(getModifiedVariable(node));
        });
}

TranslationResult Translator::translate(const FunctionDecl& function, const StatementList& region,
                                        FileRange regionRange, UsageCache& usageCache,
                                        const PreprocessorLog& preprocessorLog) {
    for (const clang::Stmt* statement : region)
        if (mayExitEarly(statement))
            throwUnsupported("a jump out of the nest", statement);
    Translator translator(function, region, regionRange, usageCache, preprocessorLog);
    // The function's arguments come first, in declaration order.
    for (const ParmVarDecl* parameter : function.parameters())
        for (const clang::Stmt* statement : region)
            containsNode(statement, [&](const clang::Stmt* node) {
                const QualType type = parameter->getType();
                const bool isArgumentUse =
                    isa<DeclRefExpr>(node) && getReferencedVariable(node) == parameter &&
                    !translator.isModifiedInRegion(parameter) &&
                    (type->isRealType() ||
                     (type->isPointerType() && !type->getPointeeType()->isRecordType()));
                if (isArgumentUse)
                    translator.bindOuterVariable(cast<Expr>(node));
                return isArgumentUse;
            });
    translator.translateStatements(region);
    TranslationResult& result = translator.result_;
    for (std::size_t index = 0; index < result.bindings.size(); ++index)
        if (const std::string& text = result.bindings[index].text;
            !result.routine.variables[index].isArgument &&
            translator.outerVariableIndices_.contains(text))
            throwUnsupported("the loop index " + text + ", which a called function uses",
                             region.front());
    translator.assumptions_.assumeSameTokens(region);
    result.checksum = translator.assumptions_.getChecksum();
    result.assumptions = translator.assumptions_.takeAssumptions();
    result.routine.body = std::move(translator.stmts_);
    result.routine.preservesRounding = result.routine.canRestrictContext = true;
    return std::move(result);
}

void Translator::throwUnsupported(std::string description, const clang::Stmt* diagnosticNode) {
    throw UnsupportedSourceConstruct{std::move(description), diagnosticNode == nullptr
                                                                 ? SourceLocation()
                                                                 : diagnosticNode->getBeginLoc()};
}

/// Inlined code keeps the line range of its call site.
void Translator::setSourceLocation(SourceRange range) {
    const SourceManager& sourceManager = context_.getSourceManager();
    if (callStack_.size() == 1)
        sourceLocation_ = std::to_string(sourceManager.getExpansionLineNumber(range.getBegin())) +
                          '-' +
                          std::to_string(sourceManager.getExpansionLineNumber(
                              sourceManager.getExpansionRange(range.getEnd()).getEnd()));
}

void Translator::emitStmt(Stmt stmt) {
    stmts_.push_back(std::move(stmt));
}

void Translator::emitAssignment(Expression target, Expression value) {
    emitStmt(makeAssignStmt(std::move(target), std::move(value), sourceLocation_));
}

std::vector<Stmt> Translator::captureStmts(const std::function<void()>& emitStmts) {
    std::vector<Stmt> outerStmts = std::exchange(stmts_, {});
    emitStmts();
    return std::exchange(stmts_, std::move(outerStmts));
}

/// Translates `statements` up to the first `continue` or `return`, and returns the returned value,
/// if any.
std::optional<Expression> Translator::translateStatements(StatementList statements) {
    for (std::size_t index = 0; index < statements.size(); ++index) {
        const clang::Stmt* statement = statements[index];
        const auto nextStatement = statements.begin() + static_cast<long>(index) + 1;
        if (statement == nullptr)
            continue;
        readDirectives(*statement);
        if (isa<CompoundStmt, AttributedStmt>(statement)) {
            statements.insert(nextStatement, statement->child_begin(), statement->child_end());
        } else if (isa<ContinueStmt>(statement)) {
            break;
        } else if (const auto* returnStmt = dyn_cast<ReturnStmt>(statement)) {
            const Expr* value = returnStmt->getRetValue();
            if (value != nullptr && !value->getType()->isVoidType())
                return translateExpression(value);
            translateStatements({value});
            break;
        } else if (const auto* branch = dyn_cast<IfStmt>(statement)) {
            translateStatements({branch->getInit(), branch->getConditionVariableDeclStmt()});
            if (branch->isConsteval())
                throwUnsupported("if consteval", branch);
            setSourceLocation({branch->getBeginLoc(), branch->getRParenLoc()});
            // If an arm may exit early, the remaining statements are moved into the arms that fall
            // through.
            const bool absorbsRemainder = mayExitEarly(branch);
            const auto makeArm = [&](const clang::Stmt* firstStatement) {
                StatementList armStatements(nextStatement,
                                            absorbsRemainder ? statements.end() : nextStatement);
                armStatements.insert(armStatements.begin(), firstStatement);
                return [this, armStatements] { return translateStatements(armStatements); };
            };
            std::optional<Expression> value =
                translateConditional(translateOperand(branch->getCond()),
                                     makeArm(branch->getThen()), makeArm(branch->getElse()));
            if (absorbsRemainder)
                return value;
        } else {
            translateSimpleStatement(statement);
        }
    }
    return std::nullopt;
}

void Translator::translateSimpleStatement(const clang::Stmt* statement) {
    setSourceLocation(statement->getSourceRange());
    const auto* doLoop = dyn_cast<DoStmt>(statement);
    bool isConditionTrue = true;
    if (const auto* expression = dyn_cast<Expr>(statement)) {
        translateSideEffects(expression);
    } else if (const auto* declarations = dyn_cast<DeclStmt>(statement)) {
        for (const Decl* declaration : declarations->decls())
            if (const auto* variable = dyn_cast<VarDecl>(declaration))
                declareVariable(*variable, variable->getInit(), statement);
    } else if (isLoop(statement) && containsNode(statement, llvm::IsaPred<ReturnStmt>)) {
        containsNode(statement, [](const clang::Stmt* node) {
            return isa<ReturnStmt>(node) &&
                   (throwUnsupported("a return inside a loop", node), true);
        });
    } else if (const auto* loop = dyn_cast<ForStmt>(statement)) {
        translateLoop(*loop);
    } else if (doLoop != nullptr &&
               doLoop->getCond()->EvaluateAsBooleanCondition(isConditionTrue, context_) &&
               !isConditionTrue) {
        translateStatements({doLoop->getBody()});
    } else if (!isa<NullStmt>(statement)) {
        static const std::map<clang::Stmt::StmtClass, std::string> descriptions{
            {clang::Stmt::WhileStmtClass, "a while loop"},
            {clang::Stmt::DoStmtClass, "a do loop"},
            {clang::Stmt::CXXForRangeStmtClass, "a range-based for loop"},
            {clang::Stmt::BreakStmtClass, "a break"},
            {clang::Stmt::SwitchStmtClass, "a switch"},
            {clang::Stmt::GotoStmtClass, "a goto"},
            {clang::Stmt::LabelStmtClass, "a label"},
            {clang::Stmt::CaseStmtClass, "a case label"},
            {clang::Stmt::GCCAsmStmtClass, "inline assembly"}};
        const auto it = descriptions.find(statement->getStmtClass());
        throwUnsupported(it != descriptions.end() ? it->second
                                                  : std::string("a statement of the kind ") +
                                                        statement->getStmtClassName(),
                         statement);
    }
}

} // namespace lw
