// The loop nest as rows of text, for the nest view and for `info`.
#pragma once

#include "model/kernel/kernel.h"

namespace lw {

struct OutlineBarrier {
    std::size_t depth = 0;
    std::string text;
    bool isAbove = false; ///< Otherwise it follows its row.
};

struct OutlineRow {
    ScheduleNode node;
    std::size_t statement = 0; ///< The row's own, or the first in its loop.
    bool isLoop = false;
    std::string name; ///< The loop's name, or the statement's label.
    std::string text; ///< The loop's range, or the statement's body.
    // Of a statement; see NestTextBuilder::StatementText.
    std::string indexFunctions;
    std::string guard;
    LoopAnnotations annotations;
    std::optional<bool> isParallel; ///< Whether the loop carries no dependence, if that is known.
    bool hasSyntheticBody = false;
    std::optional<bool> isVectorizable; ///< Only after addVectorVerdicts, and if that is known.
    /// A loop other than a tile loop, none of whose statements is vectorized yet.
    bool isVectorCandidate = false;
    std::vector<std::string> packs; ///< Such as "pack B transpose".
    std::string workGroupRole;      ///< "groups" or "work-items", for a loop over only those.
    std::vector<OutlineBarrier> barriers;
};

/// Such as "parallel" and "vector 16".
std::vector<std::string> formatAnnotations(LoopAnnotations annotations);

/// Returns the row's `indexFunctions`, preceded by a note if its body is synthetic.
std::string formatRowNotes(const OutlineRow& row);

/// Returns the row's notes, followed by its guard.
std::string formatRowDetails(const OutlineRow& row);

/// Returns one row for each node of getScheduleNodes.
std::vector<OutlineRow> buildOutline(const Variant& variant);

std::vector<OutlineRow> addVectorVerdicts(std::vector<OutlineRow> rows, const Variant& variant);

} // namespace lw
