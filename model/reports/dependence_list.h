// The dependences of a variant as a table: filtered, sorted and grouped.
#pragma once

#include "model/analysis/dependences.h"

#include <array>

namespace lw {

enum class DependenceColumn : std::uint8_t { Status, Pair, Kind, Array, Loop, Distance, Note };
inline constexpr std::size_t dependenceColumnCount = 7;

std::string formatDependenceCell(const Kernel& kernel, const Dependence& dependence,
                                 DependenceColumn column);

/// The part of a kernel to whose dependences a list is restricted.
struct DependenceScope {
    std::vector<bool> statements; ///< By statement. Empty for all.
    bool requiresBothEndpoints = false;
    std::optional<std::size_t> array;
    bool operator==(const DependenceScope&) const = default;
};

struct DependenceQuery {
    /// Words that must all match. The name of a statement, array or loop matches only that name,
    /// and a statement before or after "->" only the source or the target. Any other word matches
    /// part of a cell, in either case.
    std::string text;
    std::array<bool, 3> includesKind{true, true, true}; ///< By DependenceKind.
    bool isViolatedOnly = false;
    DependenceScope scope;
    std::optional<DependenceColumn> groupColumn;
    DependenceColumn sortColumn = DependenceColumn::Status; ///< Status puts violations first.
    bool isDescending = false;
};

struct DependenceGroup {
    std::string title;
    std::vector<std::size_t> members; ///< Indices of dependences.
    std::size_t violatedCount = 0;
};

struct DependenceList {
    std::shared_ptr<const Kernel> kernel;
    std::shared_ptr<const std::vector<Dependence>> dependences; ///< Unfiltered.
    std::optional<DependenceColumn> groupColumn;
    /// Those with a violation come first. Without `groupColumn`, there is at most one, untitled.
    std::vector<DependenceGroup> groups;
    // These counts are of the dependences that match the query.
    std::size_t matchCount = 0;
    std::size_t violatedCount = 0;
    std::size_t assumedCount = 0;
    std::array<std::string, dependenceColumnCount> longestCells;
};

DependenceList arrangeDependences(std::shared_ptr<const Kernel> kernel,
                                  std::shared_ptr<const std::vector<Dependence>> dependences,
                                  const DependenceQuery& query);

/// Such as "5 of 12 dependences, 2 violated".
std::string formatDependenceCounts(const DependenceList& list);

} // namespace lw
