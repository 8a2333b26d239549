#include "model/reports/dependence_list.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <climits>
#include <map>
#include <ranges>
#include <set>
#include <sstream>
#include <utility>

namespace lw {
namespace {

using DependenceCells = std::array<std::string, dependenceColumnCount>;

bool containsIgnoringCase(std::string_view text, std::string_view word) {
    const auto toLower = [](unsigned char character) { return std::tolower(character); };
    return !std::ranges::search(text, word, {}, toLower, toLower).empty();
}

class DependenceTextFilter {
public:
    DependenceTextFilter(const Kernel& kernel, const std::vector<Dependence>& dependences,
                         std::string text)
        : kernel_(kernel) {
        std::set<std::string_view> names;
        for (const Statement& statement : kernel.statements)
            names.insert(statement.label);
        for (const Array& array : kernel.arrays)
            names.insert(array.label);
        for (const Dependence& dependence : dependences)
            names.insert(dependence.carryingLoop);
        for (const std::string_view arrow : {"→", "->"})
            for (std::size_t index = 0; (index = text.find(arrow, index)) != std::string::npos;
                 index += 4)
                text.replace(index, arrow.size(), " -> ");
        std::istringstream words(text);
        bool followsArrow = false;
        for (std::string word; words >> word; followsArrow = word == "->")
            if (word != "->")
                terms_.push_back({word, names.contains(word), false, followsArrow});
            else if (!terms_.empty())
                terms_.back().isSource = true;
    }

    bool matchesDependence(const Dependence& dependence, const DependenceCells& cells) const {
        const std::string& source = kernel_.statements[dependence.source].label;
        const std::string& target = kernel_.statements[dependence.target].label;
        return std::ranges::all_of(terms_, [&](const Term& term) {
            if (!term.isName)
                return std::ranges::any_of(cells, [&](const std::string& cell) {
                    return containsIgnoringCase(cell, term.word);
                });
            if (term.isSource || term.isTarget)
                return term.word == (term.isSource ? source : target);
            return term.word == source || term.word == target ||
                   term.word == cells[std::to_underlying(DependenceColumn::Array)] ||
                   term.word == dependence.carryingLoop;
        });
    }

private:
    struct Term {
        std::string word;
        bool isName = false;
        bool isSource = false;
        bool isTarget = false;
    };

    const Kernel& kernel_;
    std::vector<Term> terms_;
};

bool isInDependenceScope(const Dependence& dependence, const DependenceScope& scope) {
    if (scope.array && scope.array != dependence.array)
        return false;
    if (scope.statements.empty())
        return true;
    const bool hasSource = scope.statements[dependence.source];
    const bool hasTarget = scope.statements[dependence.target];
    return scope.requiresBothEndpoints ? hasSource && hasTarget : hasSource || hasTarget;
}

using DependenceSortKey = std::pair<std::vector<long>, std::string>;

DependenceSortKey makeDependenceSortKey(const Dependence& dependence, const DependenceCells& cells,
                                        DependenceColumn column) {
    std::vector<long> numbers;
    if (column == DependenceColumn::Status)
        return {{dependence.isViolated ? 0 : 1}, ""};
    if (column == DependenceColumn::Pair)
        numbers = {static_cast<long>(dependence.source), static_cast<long>(dependence.target)};
    if (column == DependenceColumn::Kind)
        numbers = {std::to_underlying(dependence.kind)};
    if (column == DependenceColumn::Distance)
        for (const std::string& component : dependence.distance) {
            long& number = numbers.emplace_back();
            const char* end = component.data() + component.size();
            if (std::from_chars(component.data(), end, number).ptr != end) // A range, such as "+".
                number = component.ends_with('-') ? LONG_MIN : LONG_MAX;
        }
    return {std::move(numbers), cells[std::to_underlying(column)]};
}

std::string formatDependenceGroupTitle(const DependenceCells& cells, DependenceColumn column) {
    const std::string& cell = cells[std::to_underlying(column)];
    if (column != DependenceColumn::Loop)
        return cell;
    return cell.empty() ? "loop-independent" : "carried by " + cell;
}

} // namespace

std::string formatDependenceCell(const Kernel& kernel, const Dependence& dependence,
                                 DependenceColumn column) {
    const bool isAssumed = dependence.mayAccessCause != MayAccessCause::None;
    switch (column) {
    case DependenceColumn::Status:
        return std::string(dependence.isViolated ? "✗" : "") + (isAssumed ? "?" : "");
    case DependenceColumn::Pair:
        return kernel.statements[dependence.source].label + " → " +
               kernel.statements[dependence.target].label;
    case DependenceColumn::Kind: return std::string(toString(dependence.kind));
    case DependenceColumn::Array: return formatDependenceArray(kernel, dependence);
    case DependenceColumn::Loop: return dependence.carryingLoop;
    case DependenceColumn::Distance: return formatDistance(dependence);
    default:
        if (!isAssumed)
            return dependence.isViolated ? "violated" : "";
        return fmt::format("{}assumed: {}", dependence.isViolated ? "violated, " : "",
                           toString(dependence.mayAccessCause));
    }
}

DependenceList arrangeDependences(std::shared_ptr<const Kernel> kernel,
                                  std::shared_ptr<const std::vector<Dependence>> dependences,
                                  const DependenceQuery& query) {
    struct PendingGroup {
        DependenceGroup group;
        std::vector<std::pair<DependenceSortKey, std::size_t>> keyedMembers;
    };
    DependenceList list{std::move(kernel), std::move(dependences), query.groupColumn};
    const DependenceTextFilter textFilter(*list.kernel, *list.dependences, query.text);
    std::map<DependenceSortKey, PendingGroup> pendingGroups;
    for (std::size_t index = 0; index < list.dependences->size(); ++index) {
        const Dependence& dependence = (*list.dependences)[index];
        DependenceCells cells;
        for (std::size_t column = 0; column < cells.size(); ++column) {
            cells[column] = formatDependenceCell(*list.kernel, dependence,
                                                 static_cast<DependenceColumn>(column));
            if (cells[column].size() > list.longestCells[column].size())
                list.longestCells[column] = cells[column];
        }
        if (!query.includesKind[std::to_underlying(dependence.kind)] ||
            (query.isViolatedOnly && !dependence.isViolated) ||
            !isInDependenceScope(dependence, query.scope) ||
            !textFilter.matchesDependence(dependence, cells))
            continue;
        PendingGroup& pendingGroup =
            pendingGroups[query.groupColumn
                              ? makeDependenceSortKey(dependence, cells, *query.groupColumn)
                              : DependenceSortKey()];
        if (query.groupColumn && pendingGroup.keyedMembers.empty())
            pendingGroup.group.title = formatDependenceGroupTitle(cells, *query.groupColumn);
        pendingGroup.keyedMembers.emplace_back(
            makeDependenceSortKey(dependence, cells, query.sortColumn), index);
        pendingGroup.group.violatedCount += static_cast<std::size_t>(dependence.isViolated);
        list.assumedCount +=
            static_cast<std::size_t>(dependence.mayAccessCause != MayAccessCause::None);
    }
    list.groups.reserve(pendingGroups.size());
    for (auto& [group, keyedMembers] : pendingGroups | std::views::values) {
        std::ranges::stable_sort(keyedMembers, [&](const auto& lhs, const auto& rhs) {
            return query.isDescending ? rhs.first < lhs.first : lhs.first < rhs.first;
        });
        group.members.append_range(keyedMembers | std::views::values);
        list.matchCount += group.members.size();
        list.violatedCount += group.violatedCount;
        list.groups.push_back(std::move(group));
    }
    std::ranges::stable_partition(
        list.groups, [](const DependenceGroup& group) { return group.violatedCount > 0; });
    return list;
}

std::string formatDependenceCounts(const DependenceList& list) {
    const std::size_t totalCount = list.dependences->size();
    std::string text =
        fmt::format("{}{} dependence{}",
                    list.matchCount < totalCount ? fmt::format("{} of ", list.matchCount) : "",
                    totalCount, totalCount == 1 ? "" : "s");
    if (list.violatedCount > 0)
        text += fmt::format(", {} violated", list.violatedCount);
    if (list.assumedCount > 0)
        text += fmt::format(", {} assumed", list.assumedCount);
    return text;
}

} // namespace lw
