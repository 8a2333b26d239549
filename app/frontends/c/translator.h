// Translates consecutive statements of a function to a Routine, and binds its arguments to C
// expressions. The class is defined in several files, one for each part of the language.
#pragma once

#include "app/frontends/c/assumptions.h"
#include "app/frontends/c/openmp_directive.h"
#include "app/frontends/c/unsupported.h"
#include "app/frontends/c/variable_usage.h"
#include "model/formats/c/bindings.h"
#include "model/lifting/routine.h"

#include <clang/AST/ASTContext.h>
#include <clang/Basic/SourceManager.h>

#include <map>

namespace lw {

struct TranslationResult {
    Routine routine;
    std::vector<Binding> bindings; ///< One for each variable.
    std::vector<Assumption> assumptions;
    std::string checksum;                     ///< See CKernel::checksum.
    std::set<std::string> reductionVariables; ///< Those that OpenMP clauses name.
    std::string threadCount;                  ///< See CKernel::threadCount.
    std::string referenceUnavailableReason;   ///< See CKernel::referenceUnavailableReason.
    /// For the scalar arguments, by variable index.
    std::map<std::size_t, const clang::VarDecl*> scalarDeclarations;
};

/// The VariableUsage of each function, computed on first request.
class UsageCache {
public:
    const VariableUsage& getUsage(const clang::FunctionDecl* function) {
        return usageByFunction_.try_emplace(function, *function).first->second;
    }

private:
    std::map<const clang::FunctionDecl*, VariableUsage> usageByFunction_;
};

class Translator {
public:
    /// `regionRange` includes the pragmas that precede `region`. Throws UnsupportedSourceConstruct.
    static TranslationResult translate(const clang::FunctionDecl& function,
                                       const StatementList& region, FileRange regionRange,
                                       UsageCache& usageCache,
                                       const PreprocessorLog& preprocessorLog);

private:
    /// A variable or a subarray of it. Pointer arithmetic changes the last subscript.
    struct LValue {
        std::size_t variableIndex = 0;
        std::vector<Expression> subscripts;
    };
    using SymbolValue = std::variant<LValue, Expression>;
    using ArmTranslator = std::function<std::optional<Expression>()>;

    Translator(const clang::FunctionDecl& function, StatementList region, FileRange regionRange,
               UsageCache& usageCache, const PreprocessorLog& preprocessorLog);

    [[noreturn]] static void throwUnsupported(std::string description,
                                              const clang::Stmt* diagnosticNode);
    const VariableUsage& getCurrentUsage() const { return usageCache_.getUsage(callStack_.back()); }
    bool isModifiedInRegion(const clang::VarDecl* variable) const {
        return modifiedVariables_.contains(variable);
    }

    bool isLiveAfter(const clang::Stmt& statement, const clang::VarDecl* variable) const {
        return getCurrentUsage().isLiveAfter(
            &statement, variable,
            threadPrivates_.contains(variable) ? threadPrivates_.at(variable) : nullptr);
    }

    // outer_variables.cpp
    LValue bindOuterVariable(const clang::Expr* accessPath);
    std::string formatAccessPath(const clang::Expr* accessPath) const;
    Binding createBinding(const clang::Expr* accessPath, clang::QualType elementType) const;
    std::optional<Expression> translateInvariantSize(const clang::Expr* size);
    std::optional<Expression> translateArraySize(const clang::ArrayType& arrayType,
                                                 const std::string& objectText,
                                                 const std::string& parameterName);

    // lvalues.cpp
    ScalarType translateType(clang::QualType type, const clang::Stmt* diagnosticNode) const;
    std::size_t addVariable(Variable variable, Binding binding = {});
    std::size_t addLocal(Variable variable);
    Expression createTemporary(Expression value, const std::string& name = "value");
    clang::QualType addDimensions(clang::QualType type, const clang::Expr* diagnosticNode,
                                  const std::string& arrayText, Variable& array);
    void declareVariable(const clang::VarDecl& variable, const clang::Expr* initializer,
                         const clang::Stmt* diagnosticNode, bool isPrivateCopy = false);
    void emitInitializer(const LValue& lvalue, clang::QualType type,
                         const clang::Expr* initializer);
    LValue snapshotSubscripts(LValue lvalue);
    LValue translateLValue(const clang::Expr* expression);
    LValue translatePointer(const clang::Expr* pointer);
    LValue addPointerOffset(LValue pointer, Expression offset,
                            const clang::Stmt* diagnosticNode) const;
    Expression createElementAccess(const LValue& lvalue, const clang::Stmt* diagnosticNode) const;

    // expressions.cpp
    Expression translateExpression(const clang::Expr* expression);
    Expression translateOperand(const clang::Expr* expression);
    std::optional<Expression> foldConstant(const clang::Expr* expression) const;
    Expression convertToType(Expression value, clang::QualType type,
                             const clang::Stmt* diagnosticNode) const;
    Expression translateCast(const clang::CastExpr& cast);
    Expression translateUnary(const clang::UnaryOperator& operation);
    Expression translateBinary(const clang::BinaryOperator& operation);
    Expression translateArithmetic(Expression lhs, const clang::BinaryOperator& operation,
                                   Expression rhs);
    Expression preventContraction(Expression value);
    Expression translateAssignment(const clang::BinaryOperator& operation, bool isValueUsed);
    Expression translateIncrement(const clang::UnaryOperator& operation, bool isValueUsed);
    void translateSideEffects(const clang::Expr* expression);
    std::optional<Expression> translateConditional(Expression condition,
                                                   const ArmTranslator& translateThen,
                                                   const ArmTranslator& translateElse);

    // calls.cpp
    std::optional<Expression> translateCall(const clang::CallExpr& call);
    std::optional<Expression> translateLibraryCall(const clang::CallExpr& call, std::string name);
    std::optional<Expression> inlineCall(const clang::CallExpr& call,
                                         const clang::FunctionDecl& callee);

    // statements.cpp
    void emitStmt(Stmt stmt);
    void emitAssignment(Expression target, Expression value);
    std::vector<Stmt> captureStmts(const std::function<void()>& emitStmts);
    std::optional<Expression> translateStatements(StatementList statements);
    void translateSimpleStatement(const clang::Stmt* statement);
    void setSourceLocation(clang::SourceRange range);

    // loops.cpp
    struct LoopHeader;
    LoopHeader translateLoopHeader(const clang::ForStmt& loop);
    void translateLoop(const clang::ForStmt& loop);
    void privatizeScalars(const clang::ForStmt& loop);
    bool isOnlyInductionVariable(const clang::VarDecl* variable) const;

    // openmp.cpp
    std::vector<OpenMpDirective> findDirectives(const clang::Stmt& statement) const;
    void readDirectives(const clang::Stmt& statement);
    void checkParallelRegionBody(const clang::Stmt& body) const;
    /// Returns whether the loop's iterations are shared among threads.
    bool applyLoopDirectives(const clang::ForStmt& loop, const clang::VarDecl* inductionVariable);
    std::vector<const clang::VarDecl*> findPrivateVariables(const clang::ForStmt& loop,
                                                            const OpenMpDirective& directive);
    void privatizeForThreads(const clang::ForStmt& loop, const clang::VarDecl* variable);

    clang::ASTContext& context_;
    StatementList region_;
    std::set<const clang::VarDecl*> modifiedVariables_;
    UsageCache& usageCache_;
    const PreprocessorLog& preprocessorLog_;
    AssumptionCollector assumptions_;
    TranslationResult result_;
    std::map<const clang::Stmt*, std::vector<OpenMpDirective>> loopDirectives_;
    /// The private variables of the enclosing OpenMP loops, each with its loop.
    std::map<const clang::VarDecl*, const clang::Stmt*> threadPrivates_;
    /// The function, then the inlined callees.
    std::vector<const clang::FunctionDecl*> callStack_;
    /// Variables that the region declares, and induction variables.
    std::map<const clang::VarDecl*, SymbolValue> symbolTable_;
    /// All other variables, by access path.
    std::map<std::string, std::size_t> outerVariableIndices_;
    std::vector<Stmt> stmts_;
    std::vector<std::vector<std::size_t>> loopPrivates_; ///< For each enclosing loop.
    std::string sourceLocation_;
    std::size_t expressionCount_ = 0;
};

} // namespace lw
