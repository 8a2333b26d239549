#include "app/frontends/c/variable_usage.h"

#include <clang/AST/ExprCXX.h>
#include <clang/AST/StmtCXX.h>

#include <algorithm>

namespace lw {
namespace {

using namespace clang;

enum class FirstUse : std::uint8_t { None, Read, Overwritten };

FirstUse findFirstUse(const clang::Stmt* statement, const VarDecl* variable);

bool mayBreakOrContinue(const clang::Stmt* statement) {
    if (statement == nullptr || isLoop(statement))
        return false;
    return isa<BreakStmt, ContinueStmt>(statement) ||
           std::ranges::any_of(statement->children(), mayBreakOrContinue);
}

FirstUse findFirstUseInSequence(const StatementList& statements, const VarDecl* variable) {
    bool mayHaveExited = false;
    for (const clang::Stmt* statement : statements) {
        if (const FirstUse use = findFirstUse(statement, variable); use != FirstUse::None)
            return use == FirstUse::Overwritten && mayHaveExited ? FirstUse::None : use;
        mayHaveExited = mayHaveExited || mayBreakOrContinue(statement);
    }
    return FirstUse::None;
}

FirstUse findFirstUse(const clang::Stmt* statement, const VarDecl* variable) {
    if (!referencesVariable(statement, variable))
        return FirstUse::None;
    if (const auto* expression = dyn_cast<Expr>(statement))
        statement = expression->IgnoreParenImpCasts();
    const auto isReadFirst = [&](const clang::Stmt* node) {
        return findFirstUse(node, variable) == FirstUse::Read;
    };
    const auto* operation = dyn_cast<BinaryOperator>(statement);
    if (isa<CompoundStmt, AttributedStmt>(statement) ||
        (operation != nullptr && operation->isCommaOp()))
        return findFirstUseInSequence({statement->child_begin(), statement->child_end()}, variable);
    if (operation != nullptr && operation->getOpcode() == BO_Assign) {
        if (getReferencedVariable(operation->getLHS()) == variable)
            return isReadFirst(operation->getRHS()) ? FirstUse::Read : FirstUse::Overwritten;
        if (!referencesVariable(operation->getLHS(), variable))
            return findFirstUse(operation->getRHS(), variable);
    }
    if (const auto* loop = dyn_cast<ForStmt>(statement)) {
        if (const FirstUse use =
                findFirstUseInSequence({loop->getInit(), loop->getCond()}, variable);
            use != FirstUse::None)
            return use;
        return isReadFirst(loop->getBody()) || isReadFirst(loop->getInc()) ? FirstUse::Read
                                                                           : FirstUse::None;
    }
    if (!isLoop(statement) && !isa<IfStmt>(statement))
        return FirstUse::Read;
    if (std::ranges::any_of(statement->children(), isReadFirst))
        return FirstUse::Read;
    const auto* branch = dyn_cast<IfStmt>(statement);
    return branch != nullptr &&
                   findFirstUse(branch->getThen(), variable) == FirstUse::Overwritten &&
                   findFirstUse(branch->getElse(), variable) == FirstUse::Overwritten
               ? FirstUse::Overwritten
               : FirstUse::None;
}

/// Whether `user` only reads or assigns the variable that `reference` refers to.
bool isNonEscapingUse(const DeclRefExpr& reference, const clang::Stmt* user,
                      const ParentMap& parents) {
    if (reference.isNonOdrUse() != NOUR_None)
        return true;
    if (user == nullptr || reference.refersToEnclosingVariableOrCapture())
        return false;
    if (getModifiedVariable(user) == getReferencedVariable(&reference))
        return true;
    const auto* cast = dyn_cast<CastExpr>(user);
    if (cast != nullptr && cast->getCastKind() != CK_NoOp)
        return cast->getCastKind() == CK_LValueToRValue || cast->getCastKind() == CK_ToVoid;
    if (cast != nullptr || isa<ConditionalOperator>(user))
        return isNonEscapingUse(reference, parents.getParentIgnoreParens(user), parents);
    // std::min, std::max and std::clamp take references but do not retain them.
    const auto* call = dyn_cast<CallExpr>(user);
    const FunctionDecl* callee = call == nullptr ? nullptr : call->getDirectCallee();
    return callee != nullptr && callee->isInStdNamespace() && callee->getIdentifier() != nullptr &&
           llvm::is_contained({"min", "max", "clamp"}, callee->getName());
}

} // namespace

bool containsNode(const clang::Stmt* statement,
                  const std::function<bool(const clang::Stmt*)>& predicate) {
    return statement != nullptr &&
           (predicate(statement) ||
            std::ranges::any_of(statement->children(), [&](const clang::Stmt* node) {
                return containsNode(node, predicate);
            }));
}

void forEachAstNode(const clang::Stmt* statement,
                    const std::function<void(const clang::Stmt*)>& visitor) {
    containsNode(statement, [&](const clang::Stmt* node) {
        visitor(node);
        return false;
    });
}

bool isLoop(const clang::Stmt* statement) {
    return isa<ForStmt, WhileStmt, DoStmt, CXXForRangeStmt>(statement);
}

const VarDecl* getReferencedVariable(const clang::Stmt* expression) {
    const auto* value = dyn_cast_or_null<Expr>(expression);
    const auto* reference =
        value == nullptr ? nullptr : dyn_cast<DeclRefExpr>(value->IgnoreParenImpCasts());
    const auto* variable = reference == nullptr ? nullptr : dyn_cast<VarDecl>(reference->getDecl());
    return variable == nullptr ? nullptr : variable->getCanonicalDecl();
}

const VarDecl* getModifiedVariable(const clang::Stmt* expression) {
    if (const auto* binaryOperator = dyn_cast_or_null<BinaryOperator>(expression))
        return binaryOperator->isAssignmentOp() ? getReferencedVariable(binaryOperator->getLHS())
                                                : nullptr;
    const auto* unaryOperator = dyn_cast_or_null<UnaryOperator>(expression);
    return unaryOperator != nullptr && unaryOperator->isIncrementDecrementOp()
               ? getReferencedVariable(unaryOperator->getSubExpr())
               : nullptr;
}

bool referencesVariable(const clang::Stmt* statement, const VarDecl* variable) {
    return containsNode(statement, [&](const clang::Stmt* node) {
        return isa<DeclRefExpr>(node) && getReferencedVariable(node) == variable;
    });
}

bool declaresVariable(const clang::Stmt* statement, const VarDecl* variable) {
    return containsNode(statement, [&](const clang::Stmt* node) {
        const auto* declaration = dyn_cast<DeclStmt>(node);
        return declaration != nullptr && llvm::is_contained(declaration->decls(), variable);
    });
}

bool hasUpwardExposedRead(const StatementList& statements, const VarDecl* variable) {
    return findFirstUseInSequence(statements, variable) == FirstUse::Read;
}

VariableUsage::VariableUsage(const FunctionDecl& function)
    : body_(function.getBody()), parents_(function.getBody()),
      declarations_(function.param_begin(), function.param_end()) {
    forEachAstNode(body_, [&](const clang::Stmt* node) {
        hasLabels_ = hasLabels_ || isa<LabelStmt, CXXTryStmt>(node);
        modifiedVariables_.insert(getModifiedVariable(node));
        if (const auto* reference = dyn_cast<DeclRefExpr>(node);
            reference != nullptr &&
            !isNonEscapingUse(*reference, parents_.getParentIgnoreParens(node), parents_))
            addressTakenVariables_.insert(getReferencedVariable(node));
        if (const auto* declaration = dyn_cast<DeclStmt>(node))
            for (const Decl* childDeclaration : declaration->decls()) {
                if (const auto* enumeration = dyn_cast<EnumDecl>(childDeclaration))
                    declarations_.append_range(enumeration->enumerators());
                if (isa<VarDecl, TypedefNameDecl>(childDeclaration))
                    declarations_.push_back(cast<NamedDecl>(childDeclaration));
            }
    });
}

bool VariableUsage::mayEscape(const VarDecl* variable) const {
    return !variable->hasLocalStorage() || variable->getType()->isReferenceType() ||
           addressTakenVariables_.contains(variable);
}

bool VariableUsage::isNeverModified(const VarDecl* variable) const {
    return variable->getType().isConstQualified() ||
           (!mayEscape(variable) && !modifiedVariables_.contains(variable));
}

bool VariableUsage::isLiveAfter(const clang::Stmt* statement, const VarDecl* variable,
                                const clang::Stmt* privateScope) const {
    if (statement == privateScope)
        return false;
    if (privateScope == nullptr && mayEscape(variable))
        return true;
    if (privateScope == nullptr && hasLabels_) // Control may go anywhere.
        return hasUpwardExposedRead({statement}, variable) ||
               containsNode(body_, [&](const clang::Stmt* node) {
                   return isa<DeclRefExpr>(node) && getReferencedVariable(node) == variable &&
                          !containsNode(statement, [&](const clang::Stmt* descendant) {
                              return descendant == node;
                          });
               });
    for (const clang::Stmt* parent = parents_.getParent(statement); parent != privateScope;
         statement = parent, parent = parents_.getParent(parent)) {
        if (isa<CompoundStmt>(parent)) {
            const auto nextStatement = std::next(llvm::find(parent->children(), statement));
            if (const FirstUse use =
                    findFirstUseInSequence({nextStatement, parent->child_end()}, variable);
                use == FirstUse::Read ||
                (use == FirstUse::Overwritten && !mayBreakOrContinue(statement)))
                return use == FirstUse::Read;
        } else if (isLoop(parent)) {
            const auto* forLoop = dyn_cast<ForStmt>(parent);
            for (const clang::Stmt* node : parent->children())
                if ((forLoop == nullptr || node != forLoop->getInit()) &&
                    !declaresVariable(node, variable) && hasUpwardExposedRead({node}, variable))
                    return true;
        } else if (isa<Expr>(parent)) { // A statement expression.
            return true;
        }
    }
    return false;
}

bool VariableUsage::isCopied(const VarDecl* pointer) const {
    return mayEscape(pointer) || containsNode(body_, [&](const clang::Stmt* node) {
               if (!isa<DeclRefExpr>(node) || getReferencedVariable(node) != pointer)
                   return false;
               // Follows the pointer outward, up to the access of a scalar element.
               const clang::Stmt* user = parents_.getParent(node);
               for (; isa_and_nonnull<Expr>(user); user = parents_.getParent(user))
                   if (!isa<ParenExpr, ImplicitCastExpr, ArraySubscriptExpr>(user) ||
                       cast<Expr>(user)->getType()->isArithmeticType())
                       break;
               if (!isa_and_nonnull<ArraySubscriptExpr>(user))
                   return true;
               const clang::Stmt* access = parents_.getParentIgnoreParens(user);
               const auto* load = dyn_cast_or_null<ImplicitCastExpr>(access);
               const auto* store = dyn_cast_or_null<BinaryOperator>(access);
               const auto* increment = dyn_cast_or_null<UnaryOperator>(access);
               return (load == nullptr || load->getCastKind() != CK_LValueToRValue) &&
                      (store == nullptr || !store->isAssignmentOp()) &&
                      (increment == nullptr || !increment->isIncrementDecrementOp());
           });
}

bool VariableUsage::isScratchArray(const StatementList& statements, const VarDecl* array) const {
    if (!array->hasLocalStorage() || !array->getType()->isArrayType() || array->hasInit() ||
        hasLabels_)
        return false;
    for (const clang::Stmt* parent = parents_.getParent(statements.front());
         parent != nullptr && !declaresVariable(parent, array); parent = parents_.getParent(parent))
        if (isLoop(parent))
            return false;
    long outsideUseCount = 0;
    const auto countUses = [&](const clang::Stmt* statement, long weight) {
        forEachAstNode(statement, [&](const clang::Stmt* node) {
            outsideUseCount +=
                isa<DeclRefExpr>(node) && getReferencedVariable(node) == array ? weight : 0;
        });
    };
    countUses(body_, 1);
    for (const clang::Stmt* statement : statements)
        countUses(statement, -1);
    return outsideUseCount == 0;
}

bool VariableUsage::mayBeShadowed(const NamedDecl* declaration) const {
    return std::ranges::any_of(declarations_, [&](const NamedDecl* otherDeclaration) {
        return otherDeclaration->getDeclName() == declaration->getDeclName() &&
               otherDeclaration->getCanonicalDecl() != declaration->getCanonicalDecl();
    });
}

} // namespace lw
