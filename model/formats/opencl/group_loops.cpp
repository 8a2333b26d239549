#include "model/formats/opencl/group_loops.h"

#include "model/formats/c/shapes.h"
#include "model/kernel/work_groups.h"
#include "model/lifting/operations.h"

#include <algorithm>
#include <utility>

namespace lw {
namespace {

using StmtList = std::vector<Stmt>;
using Kind = Expression::Kind;
using VariableSet = std::set<std::size_t>;

bool hasBarrier(const Stmt& stmt) {
    return stmt.unsupportedReason == barrierName || std::ranges::any_of(stmt.body, hasBarrier) ||
           std::ranges::any_of(stmt.elseBody, hasBarrier);
}

bool hasUnconditionalBarrier(const Stmt& loop) {
    return std::ranges::contains(loop.body, barrierName, &Stmt::unsupportedReason);
}

StmtList removeBarriers(StmtList stmts) {
    std::erase_if(stmts, [](const Stmt& stmt) { return stmt.unsupportedReason == barrierName; });
    for (Stmt& stmt : stmts) {
        stmt.body = removeBarriers(std::move(stmt.body));
        stmt.elseBody = removeBarriers(std::move(stmt.elseBody));
    }
    return stmts;
}

bool usesAnyVariable(const Expression& expression, const VariableSet& variables) {
    return (expression.kind == Kind::Variable && variables.contains(expression.index)) ||
           std::ranges::any_of(expression.operands, [&](const Expression& operand) {
               return usesAnyVariable(operand, variables);
           });
}

Expression substituteLocalIds(const Extents& localIds, const Expression& expression) {
    return rewriteExpression(expression, [&](const Expression& subexpression) {
        return subexpression.kind == Kind::Variable && subexpression.index >= firstLocalId &&
                       subexpression.index < idNames.size()
                   ? makeIntegerConstant(localIds[subexpression.index - firstLocalId],
                                         subexpression.type)
                   : subexpression;
    });
}

class GroupLoopBuilder {
public:
    GroupLoopBuilder(const WorkItem& workItem, const Grid& grid)
        : workItem_(workItem), grid_(grid), routine_(workItem.routine),
          varyingVariables_{firstLocalId, firstLocalId + 1, firstLocalId + 2} {
        for (std::size_t index = idNames.size(); index < routine_.variables.size(); ++index)
            if (const Variable& variable = routine_.variables[index];
                !variable.isArgument || !variable.sizes.empty() || isFloating(variable.type))
                dataVariables_.insert(index);
        forEachStmt(routine_.body, [&](const Stmt& stmt) {
            if (stmt.kind == Stmt::Kind::Loop)
                dataVariables_.erase(stmt.target.index);
        });
        for (std::size_t previousCount = 0;
             std::exchange(previousCount, varyingVariables_.size()) < varyingVariables_.size();)
            propagateVarying(routine_.body, false);
    }

    GroupLoops buildLoops() {
        StmtList body = std::exchange(routine_.body, {});
        while (!body.empty() &&
               std::ranges::contains(workItem_.constantTables, body.front().target.index)) {
            routine_.body.push_back(std::move(body.front()));
            body.erase(body.begin());
        }
        Routine barrierRoutine = routine_;
        barrierRoutine.body =
            mayDiverge(body)
                ? wrapInIdLoops(0, wrapInIdLoops(firstLocalId, extractBarriers(body, {}), {}), {})
                : StmtList();
        body = splitUnevenLoops(std::move(body));
        findCrossRegionVariables(body, false);
        const std::vector<std::size_t> groupVariables = expandCrossRegionVariables();
        std::ranges::move(wrapInIdLoops(0, splitAtBarriers(body), groupVariables),
                          std::back_inserter(routine_.body));
        return {std::move(routine_), std::move(barrierRoutine)};
    }

private:
    bool isPrivate(std::size_t variable) const {
        return dataVariables_.contains(variable) && !routine_.variables[variable].isArgument &&
               !std::ranges::contains(workItem_.localMemory, variable) &&
               !std::ranges::contains(workItem_.constantTables, variable);
    }

    /// Without races, an element of shared memory has the same value in every work-item.
    void propagateVarying(const StmtList& stmts, bool isGuarded) {
        for (const Stmt& stmt : stmts) {
            const bool isVarying = isGuarded ||
                                   usesAnyVariable(stmt.condition, varyingVariables_) ||
                                   usesAnyVariable(stmt.value, varyingVariables_) ||
                                   usesAnyVariable(stmt.target, varyingVariables_);
            if (stmt.kind == Stmt::Kind::Assign && isVarying && isPrivate(stmt.target.index))
                varyingVariables_.insert(stmt.target.index);
            propagateVarying(stmt.body, isVarying);
            propagateVarying(stmt.elseBody, isVarying);
        }
    }

    bool mayDiverge(const StmtList& stmts) const {
        return std::ranges::any_of(stmts, [&](const Stmt& stmt) {
            return hasBarrier(stmt) && (usesAnyVariable(stmt.condition, varyingVariables_) ||
                                        mayDiverge(stmt.body) || mayDiverge(stmt.elseBody));
        });
    }

    DataGuard classifyGuard(const Expression& condition, DataGuard outerGuard) const {
        if (!usesAnyVariable(condition, dataVariables_))
            return outerGuard;
        return std::max(outerGuard, usesAnyVariable(condition, varyingVariables_)
                                        ? DataGuard::Varying
                                        : DataGuard::Uniform);
    }

    StmtList extractBarriers(const StmtList& stmts, DataGuard guard) const {
        StmtList barrierStmts;
        for (const Stmt& stmt : stmts) {
            if (!hasBarrier(stmt))
                continue;
            Stmt& copy = barrierStmts.emplace_back(stmt);
            copy.body = extractBarriers(stmt.body, classifyGuard(stmt.condition, guard));
            copy.elseBody = extractBarriers(stmt.elseBody, classifyGuard(stmt.condition, guard));
            if (!copy.unsupportedReason.empty()) {
                copy.unsupportedReason = getBarrierTag(guard);
            } else if (usesAnyVariable(copy.condition, dataVariables_)) {
                copy.condition = makeIntegerConstant(1);
                std::ranges::move(std::exchange(copy.elseBody, {}), std::back_inserter(copy.body));
            }
        }
        return barrierStmts;
    }

    /// Work-items may make different numbers of iterations of a loop, provided that they reach a
    /// barrier only in those that all of them make. With `c0` for the condition in work-item 0:
    ///
    ///     for (; c; ) body   =>   for (; c0; ) if (c) body
    ///                             for (; c; ) if (!c0) body without its barriers
    StmtList splitUnevenLoops(StmtList stmts) const {
        StmtList result;
        for (Stmt& stmt : stmts) {
            if (hasBarrier(stmt)) {
                stmt.body = splitUnevenLoops(std::move(stmt.body));
                stmt.elseBody = splitUnevenLoops(std::move(stmt.elseBody));
            }
            if (stmt.kind != Stmt::Kind::Loop || !hasBarrier(stmt) ||
                hasUnconditionalBarrier(stmt) ||
                !usesAnyVariable(stmt.condition, varyingVariables_)) {
                result.push_back(std::move(stmt));
                continue;
            }
            const Expression firstItemCondition = substituteLocalIds({}, stmt.condition);
            Stmt remainderLoop = stmt;
            remainderLoop.body = {
                makeBranchStmt(makeUnary(Operator::LogicalNot, firstItemCondition),
                               removeBarriers(stmt.body), {}, "")};
            stmt.body = {makeBranchStmt(stmt.condition, std::move(stmt.body), {}, "")};
            stmt.condition = firstItemCondition;
            result.push_back(std::move(stmt));
            result.push_back(std::move(remainderLoop));
        }
        return result;
    }

    /// Wraps `body` in a loop for each of the three IDs from `firstId` that has more than one
    /// value.
    StmtList wrapInIdLoops(std::size_t firstId, StmtList body,
                           std::vector<std::size_t> privateVariables) const {
        for (std::size_t axis = 0; axis < firstLocalId && !body.empty(); ++axis) {
            const long tripCount = (firstId == 0 ? grid_.groupCounts : grid_.localSizes)[axis];
            if (tripCount == 1)
                continue;
            const Expression id = makeVariableReference(routine_, firstId + axis);
            Stmt loop = makeLoopStmt(
                id, makeIntegerConstant(0),
                makeBinary(id, Operator::Less, makeIntegerConstant(tripCount)), 1,
                std::exchange(body, {}),
                std::string(firstId == 0 ? workGroupSourceLocation : workItemSourceLocation));
            loop.privateVariables = std::exchange(privateVariables, {});
            body.push_back(std::move(loop));
        }
        return body;
    }

    VariableSet collectPrivateVariables(const StmtList& stmts) const {
        VariableSet variables;
        forEachStmt(stmts, [&](const Stmt& stmt) {
            for (const Expression* subexpression : {&stmt.target, &stmt.value, &stmt.condition})
                collectVariables(*subexpression, variables);
        });
        std::erase_if(variables, [&](std::size_t variable) { return !isPrivate(variable); });
        return variables;
    }

    /// Finds the private variables that are live across a barrier: those used in several regions or
    /// in a condition around a barrier, and arrays whose region repeats.
    void findCrossRegionVariables(const StmtList& stmts, bool isInLoop) {
        for (const Stmt& stmt : stmts) {
            if (!hasBarrier(stmt)) {
                for (const std::size_t variable : collectPrivateVariables({stmt}))
                    if (firstRegions_.try_emplace(variable, currentRegion_).first->second !=
                            currentRegion_ ||
                        (isInLoop && !routine_.variables[variable].sizes.empty()))
                        crossRegionVariables_.insert(variable);
                continue;
            }
            crossRegionVariables_.merge(
                collectPrivateVariables({makeBranchStmt(stmt.condition, {}, {}, "")}));
            for (const StmtList* block : {&stmt.body, &stmt.elseBody}) {
                ++currentRegion_;
                findCrossRegionVariables(*block, isInLoop || stmt.kind == Stmt::Kind::Loop);
            }
            ++currentRegion_;
        }
    }

    /// Expands each cross-region variable to one element per work-item. Returns the per-group
    /// variables.
    std::vector<std::size_t> expandCrossRegionVariables() {
        std::vector<std::size_t> groupVariables = workItem_.localMemory;
        for (const auto& [variable, region] : firstRegions_)
            if (crossRegionVariables_.contains(variable) || grid_.localSizes == Extents{1, 1, 1})
                groupVariables.push_back(variable);
        for (const std::size_t variable : crossRegionVariables_)
            for (auto& sizes = routine_.variables[variable].sizes;
                 const long localSize : grid_.localSizes)
                if (localSize > 1)
                    sizes.insert(sizes.begin(), makeIntegerConstant(localSize));
        return groupVariables;
    }

    Expression addLocalIdSubscripts(const Expression& expression) const {
        return rewriteExpression(expression, [&](Expression subexpression) {
            if (subexpression.kind == Kind::Variable &&
                crossRegionVariables_.contains(subexpression.index))
                for (std::size_t axis = 0; axis < firstLocalId; ++axis)
                    if (grid_.localSizes[axis] > 1)
                        subexpression.operands.insert(
                            subexpression.operands.begin(),
                            makeVariableReference(routine_, firstLocalId + axis));
            return subexpression;
        });
    }

    void addLocalIdSubscriptsToStmts(StmtList& stmts) const {
        for (Stmt& stmt : stmts) {
            for (Expression* subexpression : {&stmt.target, &stmt.value, &stmt.condition})
                *subexpression = addLocalIdSubscripts(*subexpression);
            addLocalIdSubscriptsToStmts(stmt.body);
            addLocalIdSubscriptsToStmts(stmt.elseBody);
        }
    }

    /// Each work-item evaluates the guards itself, so they need not be uniform for a region.
    StmtList buildParallelRegion(StmtList stmts) const {
        if (stmts.empty())
            return {};
        for (const Expression& condition : guards_ | std::views::reverse)
            stmts = {makeBranchStmt(condition, std::move(stmts), {}, "")};
        VariableSet privateVariables = collectPrivateVariables(stmts);
        std::erase_if(privateVariables, [&](std::size_t variable) {
            return crossRegionVariables_.contains(variable);
        });
        addLocalIdSubscriptsToStmts(stmts);
        return wrapInIdLoops(firstLocalId, std::move(stmts),
                             {privateVariables.begin(), privateVariables.end()});
    }

    /// Any work-item represents its group unless they diverge, and then the result only serves the
    /// diagram.
    Expression buildGroupCondition(const Expression& condition) const {
        const auto [x, y, z] = grid_.localSizes;
        return usesAnyVariable(condition, varyingVariables_)
                   ? makeBinary(substituteLocalIds({}, condition), Operator::LogicalOr,
                                substituteLocalIds({x - 1, y - 1, z - 1}, condition))
                   : condition;
    }

    Stmt wrapInGroupGuards(Stmt stmt, bool isCollective = true) const {
        for (const Expression& condition : guards_ | std::views::reverse)
            if (!usesAnyVariable(condition, dataVariables_) &&
                (isCollective || !usesAnyVariable(condition, varyingVariables_)))
                stmt = makeBranchStmt(buildGroupCondition(condition), {std::move(stmt)}, {}, "");
        return stmt;
    }

    StmtList splitAtBarriers(const StmtList& stmts) {
        StmtList result;
        StmtList regionStmts;
        const auto appendStmts = [&](StmtList newStmts) {
            std::ranges::move(newStmts, std::back_inserter(result));
        };
        for (const Stmt& stmt : stmts) {
            if (!hasBarrier(stmt)) {
                regionStmts.push_back(stmt);
                continue;
            }
            appendStmts(buildParallelRegion(std::exchange(regionStmts, {})));
            if (!stmt.unsupportedReason.empty()) {
                DataGuard guard{};
                for (const Expression& condition : guards_)
                    guard = classifyGuard(condition, guard);
                appendStmts({wrapInGroupGuards(
                    makeUnsupportedStmt(getBarrierTag(guard), {}, {}, stmt.sourceLocation))});
            } else if (stmt.kind == Stmt::Kind::Loop) {
                // Some work-items may enter a loop alone if they need not reach its barriers.
                appendStmts({wrapInGroupGuards(
                    makeLoopStmt(stmt.target, substituteLocalIds({}, stmt.value),
                                 buildGroupCondition(stmt.condition), stmt.step,
                                 splitAtBarriers(stmt.body), stmt.sourceLocation),
                    hasUnconditionalBarrier(stmt))});
            } else {
                for (const bool isThenBranch : {true, false}) {
                    guards_.push_back(isThenBranch
                                          ? stmt.condition
                                          : makeUnary(Operator::LogicalNot, stmt.condition));
                    appendStmts(splitAtBarriers(isThenBranch ? stmt.body : stmt.elseBody));
                    guards_.pop_back();
                }
            }
        }
        appendStmts(buildParallelRegion(std::move(regionStmts)));
        return result;
    }

    const WorkItem& workItem_;
    Grid grid_;
    Routine routine_;
    VariableSet dataVariables_;    ///< All but IDs, induction variables and integer arguments.
    VariableSet varyingVariables_; ///< Those that may differ between the work-items of a group.
    std::size_t currentRegion_ = 0;
    /// By private variable: the first region that uses it.
    std::map<std::size_t, std::size_t> firstRegions_;
    VariableSet crossRegionVariables_;
    std::vector<Expression> guards_;
};

} // namespace

std::string getBarrierTag(DataGuard guard) {
    constexpr std::array suffixes{"", " under data", " under a work-item's data"};
    return std::string(barrierName) + suffixes[static_cast<std::size_t>(guard)];
}

GroupLoops buildGroupLoops(const WorkItem& workItem, const Grid& grid) {
    return GroupLoopBuilder(workItem, grid).buildLoops();
}

} // namespace lw
