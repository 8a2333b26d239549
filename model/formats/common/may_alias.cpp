#include "model/formats/common/may_alias.h"

#include "model/lifting/operations.h"

#include <algorithm>

namespace lw {
namespace {

void addAliasesToStmts(std::vector<Stmt>& stmts, const std::set<std::size_t>& aliases) {
    for (Stmt& stmt : stmts) {
        std::set<std::size_t> accessedVariables(stmt.accessedVariables.begin(),
                                                stmt.accessedVariables.end());
        for (const Expression* subexpression : {&stmt.target, &stmt.value, &stmt.condition})
            collectVariables(*subexpression, accessedVariables);
        if (std::ranges::find_first_of(accessedVariables, aliases) != accessedVariables.end())
            stmt.accessedVariables.append_range(aliases);
        addAliasesToStmts(stmt.body, aliases);
        addAliasesToStmts(stmt.elseBody, aliases);
    }
}

/// { iteration -> any element of `array` }
isl::map mapToAllElements(const Statement& statement, const Array& array) {
    const isl::space space = (*statement.domain).space();
    const isl::space range = space.params().add_unnamed_tuple(array.sizes.size());
    isl::set elements = callIsl(isl_set_nat_universe, range);
    for (std::size_t dimension = 0; dimension < array.sizes.size(); ++dimension)
        if (const std::optional<Affine>& size = array.sizes[dimension])
            elements = elements.intersect(isl::pw_aff(makeCoordinateAff(range, dimension))
                                              .lt_set(isl::pw_aff(**size).insert_domain(range)));
    return callIsl(isl_map_from_domain_and_range, space.universe_set(), elements);
}

} // namespace

void addAliasEffects(Routine& routine, const std::set<std::size_t>& aliases) {
    if (aliases.size() > 1)
        addAliasesToStmts(routine.body, aliases);
}

void addAliasDependences(Kernel& kernel, const Routine& routine,
                         const std::set<std::size_t>& aliases) {
    std::vector<std::size_t> arrays;
    for (const std::size_t index : aliases)
        if (const auto array =
                std::ranges::find(kernel.arrays, routine.variables[index].name, &Array::name);
            array != kernel.arrays.end() && aliases.size() > 1) {
            array->mayAlias = true;
            arrays.push_back(array - kernel.arrays.begin());
        }
    std::vector<std::size_t> writtenArrays = arrays;
    std::erase_if(writtenArrays, [&](std::size_t array) { return !isWritten(kernel, array); });
    for (Statement& statement : kernel.statements) {
        std::vector<std::size_t> accessedArrays = arrays;
        std::erase_if(accessedArrays,
                      [&](std::size_t array) { return !accessesArray(statement, array); });
        for (const std::size_t array : writtenArrays)
            if (statement.unsupportedReason.empty() &&
                std::ranges::count(accessedArrays, array) < std::ssize(accessedArrays))
                statement.accesses.push_back(
                    {AccessKind::Read, array, mapToAllElements(statement, kernel.arrays[array])});
    }
}

} // namespace lw
