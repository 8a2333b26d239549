// Compares a schedule with the routine that its kernel was lifted from, to find the constructs that
// a writer must replace. All others can stay in the file as they are.
//
//     for t                      for t                  kept
//       for i: S0                  for i: S0            kept
//       for i, j: S1      =>       for j, i: S1         one part, inside the loop over t
//     for i: S2                  for i: S2              kept
#pragma once

#include "model/kernel/kernel.h"
#include "model/lifting/routine.h"

#include <map>
#include <set>

namespace lw {

/// A routine, and what lifting has made of it.
struct LiftedRoutine {
    Routine routine;
    /// For each statement of the kernel: the Stmts that it represents, as indices into listStmts.
    std::vector<std::vector<std::size_t>> statementStmts;
    /// The variable of each array of the kernel. It is past the end of `routine.variables` if
    /// lifting has added it.
    std::vector<std::size_t> arrayVariables;
};

/// Returns `stmts` and all their nested Stmts in preorder.
std::vector<const Stmt*> listStmts(const std::vector<Stmt>& stmts);

/// Whether the JSON pointer `location` is `ancestor` or lies inside it.
bool isWithinLocation(std::string_view location, std::string_view ancestor);

/// A gap between two kept Stmts of one block. Its pointers are into LiftedRoutine::routine.
struct EditedPart {
    /// The kept loops and branches around it, outermost first.
    std::vector<const Stmt*> enclosingStmts;
    /// Consecutive Stmts of the block. There are none if the steps only moved statements here.
    std::vector<const Stmt*> removedStmts;
    const Stmt* previousStmt = nullptr; ///< Null at the start of the block.
    const Stmt* nextStmt = nullptr;     ///< Null at the end of the block.
    /// The scheduled statements to insert, and the number of kept loops around them. The range is
    /// empty if the steps only moved statements away.
    ScheduleNode insertedRange;
    /// The Stmts that the inserted statements were lifted from. Some part removes each of them.
    std::vector<const Stmt*> originalStmts;
};

struct EditPlan {
    std::vector<EditedPart> parts; ///< In program order.
    /// The arrays that are variables of the routine whose scope is kept, each with the number of
    /// leading dimensions that lifting added to privatize it.
    std::map<std::size_t, std::size_t> keptArrays;
    std::vector<bool> isStatementKept;
};

/// Stmts with the same sourceLocation are kept or removed together. Those within `forcedLocations`
/// are removed even if no step has changed them.
EditPlan planEdits(const LiftedRoutine& source, const Variant& variant,
                   const std::set<std::string>& forcedLocations);

} // namespace lw
