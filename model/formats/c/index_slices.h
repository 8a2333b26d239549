// Program slices of a nest that keep only its index computations, printed as C. The export runs
// them to obtain the exit values of induction variables, which compilers reduce to a closed form,
// and the range of data-dependent subscripts.
#pragma once

#include "model/expression/c_text.h"
#include "model/formats/c/c_source.h"
#include "model/lifting/routine.h"

namespace lw {

/// Prints an expression of a routine as C. `getName` maps a variable's index to its C text.
CText formatAsUserCode(const Expression& value,
                       const std::function<std::string(std::size_t)>& getName);

/// Returns no lines if no induction variable is read after the nest. Throws InputError if the exit
/// values depend on data that the nest computes.
std::vector<std::string> generateExitValueLines(const Routine& routine,
                                                const std::vector<Binding>& bindings);

/// Returns nullopt if the subscripts of variable `arrayIndex` cannot be computed before the nest
/// runs.
std::optional<SubscriptScan> generateSubscriptScan(Routine routine, std::vector<Binding> bindings,
                                                   std::size_t arrayIndex);

} // namespace lw
