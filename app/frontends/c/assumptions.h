// Collects everything that the translation of a region assumes about the build, as conditions that
// the export checks before the nest.
//
// The translator does not report what it constant-folds. Instead, `assumeSameTokens` follows every
// name in the region to its declaration, transitively, so that no dependency is missed. A constant
// or a type that can be named at the nest is checked by its value. Anything else, such as an
// inlined function, is checked by the macros and the #if branches that its text depends on.
#pragma once

#include "app/frontends/c/preprocessor_guards.h"
#include "app/frontends/c/variable_usage.h"
#include "model/formats/c/bindings.h"

namespace lw {

class AssumptionCollector {
public:
    /// `regionRange` lies in the body of `function`.
    AssumptionCollector(const clang::FunctionDecl& function, FileRange regionRange,
                        const VariableUsage& usage, const PreprocessorLog& preprocessorLog);

    /// Throws UnsupportedSourceConstruct if `region` depends on something that cannot be checked.
    void assumeSameTokens(const StatementList& region);

    /// Assumes that `arrayName`, with `rank` subscripts, has the type `type`.
    void assumeElementType(const std::string& arrayName, std::size_t rank, clang::QualType type);
    void assumeLength(const std::string& arrayName, const std::string& length);
    /// If `arrayName` is empty, only the constants in `length` are checked.
    void assumeLength(const std::string& arrayName, const clang::Expr& length);
    void assumeNoContraction();
    void assumeOpenMp();

    std::vector<Assumption> takeAssumptions();

    /// Returns a checksum of the tokens of the region and of all inlined code. No guard can detect
    /// an edit to those.
    const std::string& getChecksum() const { return checksum_; }

private:
    class DependencyVisitor;

    void addExpression(std::string condition);

    const clang::FunctionDecl& function_;
    FileRange regionRange_;
    const VariableUsage& usage_;
    const PreprocessorLog& preprocessorLog_;
    PreprocessorGuards preprocessorGuards_;
    std::vector<const clang::Expr*> lengthExpressions_;
    std::vector<Assumption> expressionAssumptions_;
    std::string checksum_;
};

/// Returns the name by which code anywhere in the file refers to `declaration`. In C++ it is fully
/// qualified.
std::string formatQualifiedName(const clang::NamedDecl& declaration);

/// Whether `variable` is constant and its value is known at compile time.
bool isKnownConstant(const clang::VarDecl& variable, const clang::ASTContext& context);

} // namespace lw
