// Lowers only the edited parts of a variant, for writers that keep the rest of their input file.
#pragma once

#include "model/lifting/edited_parts.h"
#include "model/lifting/passthrough_region.h"
#include "model/lifting/preserved_maps.h"

namespace lw {

/// A buffer of up to this size may be declared in any loop.
inline constexpr long maxStackBufferBytes = 64 << 10;

struct LoweredLoop {
    std::string name; ///< In the schedule. Unlike its variable's name, it is not unique.
    /// In the variant's schedule; nullopt for a loop that copies a buffer.
    std::optional<ScheduleNode> scheduleLoop;
    /// The variables through which one iteration may depend on another. There are none if the loop
    /// could be a map.
    std::set<std::size_t> carriedVariables;
    /// No value of these is live across iterations, and only this loop uses them.
    std::vector<std::size_t> localVariables;
};

/// A variable of the new code that is also one of the source routine, with the same subscripts.
struct SourceVariable {
    std::size_t index = 0; ///< In the source routine.
    /// The source locations of the kept statements that access it. If there are none, a temporary
    /// has all its sizes, and the writer may declare it anew.
    std::vector<std::string> keptLocations;
};

/// `routine.body` has one Branch with a true condition for each part, and the body of that branch
/// is the part's new code.
///
/// - A loop's step is positive, and its condition is `inductionVariable <= bound`.
/// - Expressions may call min, max, floord (division that rounds down), abs and math.h's functions.
/// - The sourceLocation of an assignment is the index of its statement in the kernel, or empty for
/// a copy into or out of a buffer.
/// - Packs, accumulators and contracted private arrays are temporaries of constant size.
/// - Variables that no Stmt refers to need no declaration, and may lack sizes.
/// - A variable that an unsupported statement accesses has as many subscripts as before lifting,
/// preceded by one for each replaced map that it is local to.
struct LoweredParts : LoweredRoutine {
    std::vector<EditedPart> parts;
    /// For each part: the temporaries that only it uses, and that are local to none of its loops.
    std::vector<std::vector<std::size_t>> localVariables;
    std::set<std::size_t> packVariables;
    std::set<std::size_t> accumulatorVariables;
    std::map<std::size_t, LoweredLoop> loops; ///< By induction variable.
    /// Arguments, parameters, the induction variables of kept loops, and temporaries whose scope is
    /// kept. A one-element temporary has no subscripts.
    std::map<std::size_t, SourceVariable> sourceVariables;
};

/// Adds the parameters of `lowered` to its `sourceVariables`. Call it after the last pass that may
/// add one.
void linkSourceParameters(LoweredParts& lowered, const Routine& source);

/// `getMemoryOrderRoutine` returns the routine that was lifted, and is called only if a part has an
/// unsupported statement. Throws LimitExceeded if that cannot be copied into the new loops.
LoweredParts lowerEditedParts(const LiftedRoutine& source, const Variant& variant, EditPlan plan,
                              const SourceMapTable& maps,
                              const std::function<Routine()>& getMemoryOrderRoutine);

} // namespace lw
