// Liveness and escape analysis of a function's variables, on the AST.
#pragma once

#include <clang/AST/Expr.h>
#include <clang/AST/ParentMap.h>
#include <clang/AST/Stmt.h>

#include <functional>
#include <set>

namespace lw {

using StatementList = std::vector<const clang::Stmt*>;

/// Whether `predicate` holds for `statement` or one of its descendants. Stops at the first match.
bool containsNode(const clang::Stmt* statement,
                  const std::function<bool(const clang::Stmt*)>& predicate);
void forEachAstNode(const clang::Stmt* statement,
                    const std::function<void(const clang::Stmt*)>& visitor);

bool isLoop(const clang::Stmt* statement);

/// Returns the variable that `expression` is a plain reference to, or null.
const clang::VarDecl* getReferencedVariable(const clang::Stmt* expression);

/// Returns the variable that the top-level operator of `expression` assigns, increments or
/// decrements, or null.
const clang::VarDecl* getModifiedVariable(const clang::Stmt* expression);

bool referencesVariable(const clang::Stmt* statement, const clang::VarDecl* variable);
bool declaresVariable(const clang::Stmt* statement, const clang::VarDecl* variable);

/// Whether `statements` may read the value that `variable` has before them.
bool hasUpwardExposedRead(const StatementList& statements, const clang::VarDecl* variable);

class VariableUsage {
public:
    explicit VariableUsage(const clang::FunctionDecl& function);

    /// Whether the scalar or pointer `variable` may be accessed through a pointer or by another
    /// function.
    bool mayEscape(const clang::VarDecl* variable) const;

    /// Whether `variable` keeps its initial value.
    bool isNeverModified(const clang::VarDecl* variable) const;

    /// Whether the value that `variable` has after `statement` may be read. If `privateScope`, a
    /// loop around `statement`, is given, only reads in the same iteration are considered.
    bool isLiveAfter(const clang::Stmt* statement, const clang::VarDecl* variable,
                     const clang::Stmt* privateScope = nullptr) const;

    /// Whether the value of `pointer` is used other than to access elements, so that other pointers
    /// may derive from it.
    bool isCopied(const clang::VarDecl* pointer) const;

    /// Whether the local `array` is uninitialized before `statements` and unused after them.
    bool isScratchArray(const StatementList& statements, const clang::VarDecl* array) const;

    const clang::Stmt* getParent(const clang::Stmt* statement) const {
        return parents_.getParent(statement);
    }

    /// Whether the function has another declaration with the same name as `declaration`.
    bool mayBeShadowed(const clang::NamedDecl* declaration) const;

private:
    const clang::Stmt* body_;
    clang::ParentMap parents_;
    std::set<const clang::VarDecl*> addressTakenVariables_;
    std::set<const clang::VarDecl*> modifiedVariables_;
    std::vector<const clang::NamedDecl*> declarations_;
    bool hasLabels_ = false;
};

} // namespace lw
