// Decides from the syntax of a routine which of its expressions can be affine, and makes more of
// them so by replacing integer arguments with constants:
//
//     for (i = 0; stride * i < n; i++) a[i / width]   =>   for (i = 0; 8 * i < n; i++) a[i / 64]
#pragma once

#include "model/lifting/routine.h"

#include <map>
#include <set>

namespace lw {

/// In increasing order of generality.
enum class ExpressionForm : std::uint8_t {
    Constant,
    Parametric,  ///< A function of integer arguments only.
    QuasiAffine, ///< In loop indices and arguments.
    NonAffine,   ///< Any other function of loop indices and arguments.
    DataDependent,
};

enum class ArgumentUses : std::uint8_t { LoopBounds, AllIndices };

class FormClassifier {
public:
    /// The first `implicitIndexCount` variables are indices of loops around the routine.
    FormClassifier(const Routine& routine, std::size_t implicitIndexCount);

    /// Adds to `arguments`, if given, those that keep a subexpression from being affine.
    ExpressionForm classifyExpression(const Expression& expression,
                                      std::set<std::size_t>* arguments = nullptr) const;

    /// Returns the names of the arguments whose values would make more of `uses` affine.
    std::set<std::string> findNonAffineArguments(ArgumentUses uses) const;

private:
    const Routine& routine_;
    std::vector<ExpressionForm> variableForms_;
};

/// Replaces the integer arguments in `values` with constants, and assumes those values.
void specializeArguments(Routine& routine, const std::map<std::string, long>& values);

} // namespace lw
