#include "model/formats/daisytuner/loop_reductions.h"

#include "model/expression/polynomial.h"
#include "model/lifting/edited_parts.h"
#include "model/lifting/operations.h"

#include <algorithm>

namespace lw::daisytuner {
namespace {

bool refersToVariable(const Expression& expression, std::size_t variable) {
    std::set<std::size_t> variables;
    collectVariables(expression, variables);
    return variables.contains(variable);
}

/// The operation of `x = x OP y`, where `y` does not refer to the variable of `x`; empty for any
/// other statement.
std::string getAccumulationName(const Stmt& stmt) {
    const Expression& value = stmt.value;
    if (stmt.kind != Stmt::Kind::Assign || value.operands.size() != 2 ||
        value.kind == Expression::Kind::Variable || value.type != stmt.target.type)
        return "";
    const auto isAccumulator = [&](std::size_t index) {
        return getStructuralKey(value.operands[index]) == getStructuralKey(stmt.target) &&
               !refersToVariable(value.operands[1 - index], stmt.target.index);
    };
    if (!isAccumulator(0) && !isAccumulator(1))
        return "";
    if (value.opcode == Operator::Add || value.opcode == Operator::Multiply)
        return value.opcode == Operator::Add ? "add" : "mul";
    for (const std::string name : {"min", "max"})
        if (value.function == name || value.function == 'f' + name ||
            value.function == 'f' + name + 'f')
            return name;
    return "";
}

/// `stmts` are all those inside a loop, which assigns `varyingVariables`.
std::string findReductionName(const std::vector<const Stmt*>& stmts,
                              const std::set<std::size_t>& varyingVariables, std::size_t variable) {
    std::set<std::pair<std::string, std::string>> updates;
    for (const Stmt* stmt : stmts) {
        if (!refersToVariable(stmt->target, variable) && !refersToVariable(stmt->value, variable) &&
            !refersToVariable(stmt->condition, variable))
            continue;
        std::set<std::size_t> subscriptVariables;
        for (const Expression& subscript : stmt->target.operands)
            collectVariables(subscript, subscriptVariables);
        if (stmt->target.index != variable ||
            std::ranges::any_of(subscriptVariables, [&](std::size_t other) {
                return varyingVariables.contains(other);
            }))
            return "";
        updates.emplace(getAccumulationName(*stmt), getStructuralKey(stmt->target));
    }
    return updates.size() == 1 ? updates.begin()->first : "";
}

} // namespace

std::map<std::size_t, std::string>
findLoopReductions(const Stmt& loop, const std::set<std::size_t>& carriedVariables) {
    const std::vector<const Stmt*> stmts = listStmts(loop.body);
    std::set<std::size_t> varyingVariables{loop.target.index};
    for (const Stmt* stmt : stmts) {
        if (!stmt->unsupportedReason.empty())
            return {};
        if (stmt->kind != Stmt::Kind::Branch)
            varyingVariables.insert(stmt->target.index);
    }
    std::map<std::size_t, std::string> reductions;
    for (const std::size_t variable : carriedVariables) {
        reductions[variable] = findReductionName(stmts, varyingVariables, variable);
        if (reductions[variable].empty())
            return {};
    }
    return reductions;
}

} // namespace lw::daisytuner
