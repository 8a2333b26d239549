#include "model/formats/c/base_pointer_conditions.h"

#include "model/expression/expression_visitors.h"
#include "model/formats/c/index_slices.h"
#include "model/formats/c/shapes.h"
#include "model/support/text.h"

#include <algorithm>

namespace lw {
namespace {

/// The loop-invariant conditions under which a statement runs, outermost first.
struct PathCondition {
    std::vector<std::string> conjuncts;
    bool isExact = true; ///< No condition was omitted.

    bool isImpliedBy(const PathCondition& otherPath) const {
        return std::ranges::starts_with(otherPath.conjuncts, conjuncts) &&
               (isExact || !otherPath.isExact);
    }
};

class BasePointerUseFinder {
public:
    BasePointerUseFinder(const Routine& routine, const std::vector<Binding>& bindings)
        : routine_(routine), bindings_(bindings) {
        forEachStmt(routine.body, [&](const Stmt& stmt) {
            if (stmt.kind != Stmt::Kind::Branch)
                assignedVariables_.insert(stmt.target.index);
        });
        visitStmts(routine.body, {});
    }

    std::vector<std::pair<std::string, std::vector<PathCondition>>> uses;

private:
    /// False for a condition with a division, since an omitted condition may be what guards its
    /// divisor.
    bool isInvariant(const Expression& condition) const {
        bool result = true;
        forEachNode(condition, [&](const Expression& node) {
            result &= node.kind == Expression::Kind::Variable
                          ? routine_.variables[node.index].isArgument && node.operands.empty() &&
                                !assignedVariables_.contains(node.index)
                          : !isDivision(node.opcode) && node.kind != Expression::Kind::Call;
        });
        return result;
    }

    PathCondition addCondition(PathCondition path, const Expression& condition) const {
        if (!isInvariant(condition)) {
            path.isExact = false;
            return path;
        }
        const CText text =
            formatAsUserCode(condition, [&](std::size_t index) { return bindings_[index].text; });
        path.conjuncts.push_back(text.precedence > Precedence::And ? text.text
                                                                   : '(' + text.text + ')');
        return path;
    }

    void addUse(const std::string& pointer, const PathCondition& path) {
        auto entry = std::ranges::find(uses, pointer, &decltype(uses)::value_type::first);
        if (entry == uses.end())
            entry = uses.insert(entry, {pointer, {}});
        std::vector<PathCondition>& paths = entry->second;
        if (std::ranges::any_of(paths, [&](const PathCondition& existingPath) {
                return existingPath.isImpliedBy(path);
            }))
            return;
        std::erase_if(paths, [&](const PathCondition& existingPath) {
            return path.isImpliedBy(existingPath);
        });
        paths.push_back(path);
    }

    void visitExpression(const Expression& expression, const PathCondition& path) {
        for (std::size_t index = 0; index < expression.operands.size(); ++index) {
            const std::optional<bool> outcome = getGuardOutcome(expression, index);
            visitExpression(
                expression.operands[index],
                outcome ? addCondition(path, makeOutcomeTest(expression.operands[0], *outcome))
                        : path);
        }
        if (expression.kind == Expression::Kind::Variable)
            for (const Binding::BasePointer& basePointer : bindings_[expression.index].basePointers)
                if (!basePointer.isReference)
                    addUse(basePointer.text, path);
    }

    void visitStmts(const std::vector<Stmt>& stmts, const PathCondition& path) {
        for (const Stmt& stmt : stmts) {
            for (const Expression* expression : {&stmt.value, &stmt.condition, &stmt.target})
                visitExpression(*expression, path);
            if (stmt.kind == Stmt::Kind::Branch) {
                visitStmts(stmt.body, addCondition(path, stmt.condition));
                visitStmts(stmt.elseBody,
                           addCondition(path, makeUnary(Operator::LogicalNot, stmt.condition)));
            } else if (stmt.kind == Stmt::Kind::Loop) {
                const Expression entryCondition =
                    rewriteExpression(stmt.condition, [&](const Expression& node) {
                        return node.kind == Expression::Kind::Variable &&
                                       node.index == stmt.target.index
                                   ? makeCast(node.type, stmt.value)
                                   : node;
                    });
                visitStmts(stmt.body, containsKind(entryCondition, Expression::Kind::Variable)
                                          ? addCondition(path, entryCondition)
                                          : path);
            }
        }
    }

    const Routine& routine_;
    const std::vector<Binding>& bindings_;
    std::set<std::size_t> assignedVariables_;
};

} // namespace

std::vector<std::pair<std::string, std::string>>
findBasePointerConditions(const Routine& routine, const std::vector<Binding>& bindings) {
    std::vector<std::pair<std::string, std::string>> conditions;
    if (std::ranges::all_of(bindings,
                            [](const Binding& binding) { return binding.basePointers.empty(); }))
        return conditions;
    for (auto& [pointer, paths] : BasePointerUseFinder(routine, bindings).uses) {
        std::vector<std::string> disjuncts;
        for (PathCondition& path : paths) {
            if (!path.isExact)
                path.conjuncts.push_back(pointer + " != 0");
            disjuncts.push_back(joinStrings(path.conjuncts, " && "));
        }
        if (!std::ranges::contains(disjuncts, ""))
            conditions.emplace_back(pointer, disjuncts.size() == 1
                                                 ? disjuncts.front()
                                                 : "((" + joinStrings(disjuncts, ") || (") + "))");
    }
    return conditions;
}

} // namespace lw
