// Polly has no access for a value that is a function of the iterators and the parameters. It
// recomputes the value from its SCEV, and a statement body must do the same.
#pragma once

#include "app/frontends/common/code_writer.h"

#include <functional>

namespace llvm {
class ScalarEvolution;
class SCEV;
class SCEVAddRecExpr;
class Value;
} // namespace llvm

namespace polly {
class Scop;
class ScopStmt;
} // namespace polly

namespace lw {

/// The position of `expression` among the parameters of the SCoP's context.
std::optional<std::size_t> findParameterIndex(const polly::Scop& scop,
                                              const llvm::SCEV* expression);

/// Returns `{0,+,step}` for the `recurrence` `{start,+,step}`.
const llvm::SCEV* getZeroBasedRecurrence(llvm::ScalarEvolution& scalarEvolution,
                                         const llvm::SCEVAddRecExpr& recurrence);

/// `liftUnknown` lifts the SCEVUnknown leaves of `expression`. Throws UnsupportedConstruct.
ValueId liftScev(CodeWriter& writer, polly::ScopStmt& statement, const llvm::SCEV* expression,
                 const std::function<ValueId(llvm::Value*)>& liftUnknown);

} // namespace lw
