// Translates each value of a kernel to an expression. An index, which depends only on ids,
// induction variables and integer arguments, is rematerialized at each use. Any other value is
// stored in a variable.
#pragma once

#include "app/frontends/opencl/loop_analysis.h"
#include "app/frontends/opencl/path_conditions.h"
#include "model/lifting/routine.h"

#include <map>

namespace lw {

struct LoopInduction {
    Expression variable;
    Expression start;
    long step = 1;
    const llvm::PHINode* phi = nullptr; ///< The source PHI that `variable` equals, if any.

    /// Returns `expression` with `variable` replaced by `value`.
    Expression substituteVariable(const Expression& value, const Expression& expression) const;
    Expression buildIterationNumber() const;
};

class ValueTranslator {
public:
    ValueTranslator(Routine& routine, const FunctionAnalyses& analyses)
        : routine_(routine), analyses_(analyses) {}

    const PathConditions& getPathConditions() const { return pathConditions_; }

    /// Adds a scalar to the routine, named after `value`.
    Expression addVariable(const llvm::Value& value, ScalarType type);
    void bindValue(const llvm::Value& value, Expression expression);

    bool isIndex(llvm::Value* value) { return estimateIndexSize(value) > 0; }

    /// Returns `value` in the signed type of its width. Throws UnsupportedConstruct.
    Expression operator()(llvm::Value* value);

    /// Like operator(), but an integer may have any type that represents its value.
    Expression translateInteger(llvm::Value* value);

    /// Returns the operation of `instruction` on its operands. Throws UnsupportedConstruct.
    Expression translateInstruction(llvm::Instruction& instruction);

    /// `loop` must exit only from its header.
    const LoopInduction& getLoopInduction(const llvm::Loop& loop);

    /// Returns nullopt unless the step of `phi` is a loop-invariant index.
    std::optional<InductionDescriptor> findAffineInduction(const llvm::PHINode& phi);

    /// Returns nullopt unless `value` is an integer induction variable whose start or step depends
    /// on data, such as the index into a row of a sparse matrix.
    std::optional<InductionDescriptor> findDataInduction(llvm::Value* value);

    /// Binds such a `phi` to its closed form. Returns the assignments that must precede its loop.
    std::vector<Stmt> bindDataInduction(const llvm::PHINode& phi,
                                        const InductionDescriptor& induction);

private:
    bool isInvariantIndex(llvm::Value* value, const llvm::Loop& loop);

    /// Estimates the node count of the expression for `value`; zero if `value` is not an index or
    /// is too large.
    std::size_t estimateIndexSize(llvm::Value* value);
    std::size_t estimatePhiSize(const llvm::PHINode& phi);
    Expression translatePhi(const llvm::PHINode& phi);

    Routine& routine_;
    const FunctionAnalyses& analyses_;
    PathConditions pathConditions_{
        analyses_, [this](llvm::Value* condition) { return translateInteger(condition); }};
    std::map<const llvm::Value*, Expression> expressions_;
    std::map<const llvm::Value*, std::size_t> indexSizes_;
    std::map<const llvm::Loop*, LoopInduction> loopInductions_;
};

/// Like makeCast, but removes inner integer conversions that the cast to `type` makes redundant.
Expression castAndSimplify(ScalarType type, const Expression& value);

} // namespace lw
