#include "model/lifting/edited_parts.h"

#include "model/analysis/schedule_index.h"
#include "model/expression/polynomial.h"
#include "model/lifting/operations.h"

#include <algorithm>
#include <ranges>

namespace lw {
namespace {

void appendStmtsInPreorder(const std::vector<Stmt>& stmts, std::vector<const Stmt*>& result) {
    for (const Stmt& stmt : stmts) {
        result.push_back(&stmt);
        appendStmtsInPreorder(stmt.body, result);
        appendStmtsInPreorder(stmt.elseBody, result);
    }
}

bool haveEqualBodies(const Statement& lhs, const Statement& rhs) {
    const auto getKey = [](const Assignment& assignment) {
        return std::tuple(getStructuralKey(assignment.target), getStructuralKey(assignment.value),
                          getStructuralKey(assignment.condition.value_or(Expression())));
    };
    return lhs.body && rhs.body ? std::ranges::equal(*lhs.body, *rhs.body, {}, getKey, getKey)
                                : lhs.body.has_value() == rhs.body.has_value();
}

class EditPlanner {
public:
    EditPlanner(const LiftedRoutine& source, const Variant& variant)
        : source_(source), variant_(variant), sourceKernel_(getSourceKernel(variant.kernel)),
          scheduled_(variant.schedule.scheduledStatements),
          scheduledIndices_(groupByStatement(variant)),
          arrayVariables_(std::from_range, source.arrayVariables) {
        addBlock(source.routine.body, std::nullopt, 0);
        for (std::size_t statement = 0; statement < source.statementStmts.size(); ++statement)
            for (const std::size_t index : source.statementStmts[statement]) {
                nodes_[index].ownStatement = statement;
                for (std::optional node = index; node; node = getParent(*node)) {
                    nodes_[*node].statements.insert(statement);
                    blocks_[nodes_[*node].block].statements.insert(statement);
                }
            }
    }

    EditPlan buildPlan(const std::set<std::string>& forcedLocations) {
        for (std::size_t index = 0; index < nodes_.size(); ++index)
            if (!isUnchanged(nodes_[index]) ||
                std::ranges::any_of(forcedLocations, [&](const std::string& location) {
                    return isWithinLocation(nodes_[index].stmt->sourceLocation, location);
                }))
                remove(index);
        for (std::size_t earlierCount = nodes_.size() + 1; earlierCount != removedCount_;) {
            earlierCount = removedCount_;
            for (const Block& block : blocks_)
                if (!block.parent || !nodes_[*block.parent].isRemoved)
                    removeReorderedChildren(block);
        }
        EditPlan plan;
        addParts(blocks_.front(), {}, plan.parts);
        for (const std::vector<std::size_t>& stmts : source_.statementStmts)
            plan.isStatementKept.push_back(!nodes_[stmts.front()].isRemoved);
        for (std::size_t array = 0; const std::size_t variable : source_.arrayVariables) {
            const auto loop = privatizingLoops_.find(variable);
            // A loop that is not lifted privatizes nothing in the kernel.
            const bool isPrivate = loop != privatizingLoops_.end() &&
                                   !nodes_[loop->second].statements.empty() &&
                                   !nodes_[loop->second].ownStatement;
            if (!isPrivate && variable < source_.routine.variables.size())
                plan.keptArrays[array] = 0;
            else if (isPrivate && !nodes_[loop->second].isRemoved)
                plan.keptArrays[array] = getDepth(nodes_[loop->second]) + 1;
            ++array;
        }
        return plan;
    }

private:
    struct Node {
        const Stmt* stmt = nullptr;
        std::size_t block = 0;
        std::size_t end = 0; ///< Past its last descendant.
        std::vector<std::size_t> childBlocks;
        std::optional<std::size_t> ownStatement;
        std::set<std::size_t> statements; ///< Including those of its descendants.
        bool isRemoved = false;
    };

    struct Block {
        std::optional<std::size_t> parent;
        std::size_t depth = 0;
        std::vector<std::size_t> children;
        std::set<std::size_t> statements;
    };

    std::optional<std::size_t> getParent(std::size_t index) const {
        return blocks_[nodes_[index].block].parent;
    }
    std::size_t getDepth(const Node& node) const { return blocks_[node.block].depth; }

    void addBlock(const std::vector<Stmt>& stmts, std::optional<std::size_t> parent,
                  std::size_t depth) {
        const std::size_t block = blocks_.size();
        blocks_.push_back({parent, depth});
        if (parent)
            nodes_[*parent].childBlocks.push_back(block);
        for (const Stmt& stmt : stmts) {
            const std::size_t index = nodes_.size();
            nodes_.push_back({&stmt, block});
            blocks_[block].children.push_back(index);
            nodesByLocation_[stmt.sourceLocation].push_back(index);
            std::set<std::size_t> reads(std::from_range, stmt.accessedVariables);
            collectVariables(stmt.value, reads);
            collectVariables(stmt.condition, reads);
            for (const Expression& subscript : stmt.target.operands)
                collectVariables(subscript, reads);
            for (const std::size_t variable : reads)
                readers_[variable].push_back(index);
            if (stmt.target.kind == Expression::Kind::Variable)
                definitions_[stmt.target.index].push_back(index);
            for (const std::size_t variable : stmt.privateVariables)
                privatizingLoops_[variable] = index;
            if (!stmt.body.empty())
                addBlock(stmt.body, index, stmt.kind == Stmt::Kind::Loop ? depth + 1 : depth);
            if (!stmt.elseBody.empty())
                addBlock(stmt.elseBody, index, depth);
            nodes_[index].end = nodes_.size();
        }
    }

    /// The smallest range of the schedule that contains `statements`.
    ScheduleNode findRange(const std::set<std::size_t>& statements, std::size_t depth) const {
        ScheduleNode range{scheduled_.size(), 0, depth};
        for (const std::size_t statement : statements)
            for (const std::size_t index : scheduledIndices_[statement])
                range = {std::min(range.begin, index), std::max(range.end, index + 1), depth};
        return range;
    }

    /// Whether `statements` are consecutive, and share at most `depth` loops with any others.
    bool isIsolated(const std::set<std::size_t>& statements, std::size_t depth) const {
        const ScheduleNode range = findRange(statements, depth);
        const auto isBoundary = [&](std::size_t index) {
            return index == scheduled_.size() || scheduled_[index].sharedDepth <= depth;
        };
        return range.begin < range.end && isBoundary(range.begin) && isBoundary(range.end) &&
               std::ranges::all_of(
                   std::views::iota(range.begin, range.end),
                   [&](std::size_t index) {
                       return statements.contains(scheduled_[index].statement);
                   });
    }

    const ScheduledStatement& getOriginal(std::size_t statement) const {
        return sourceKernel_->originalSchedule.scheduledStatements[statement];
    }

    bool isStatementUnchanged(std::size_t index) const {
        const Statement& statement = variant_.kernel->statements[index];
        const Statement& sourceStatement = sourceKernel_->statements[index];
        return scheduledIndices_[index].size() == 1 &&
               scheduled_[scheduledIndices_[index].front()].loopDimensions.size() ==
                   statement.iterators.size() &&
               statement.accesses == sourceStatement.accesses &&
               haveEqualBodies(statement, sourceStatement);
    }

    bool isLoopUnchanged(ScheduleNode loop) const {
        return std::ranges::all_of(std::views::iota(loop.begin, loop.end), [&](std::size_t index) {
            const ScheduledStatement& current = scheduled_[index];
            if (current.loopDimensions.size() <= loop.depth ||
                (index > loop.begin && current.sharedDepth <= loop.depth))
                return false;
            const LoopDimension& dimension = current.loopDimensions[loop.depth];
            const LoopDimension& original =
                getOriginal(current.statement).loopDimensions[loop.depth];
            return dimension.annotations == original.annotations && dimension.packs.empty() &&
                   (dimension.scheduleFunction == original.scheduleFunction ||
                    (*dimension.scheduleFunction)
                        .as_map()
                        .is_equal((*original.scheduleFunction).as_map()));
        });
    }

    /// Whether the schedule still has the construct itself. Its contents may have changed.
    bool isUnchanged(const Node& node) const {
        if (node.statements.empty())
            return true;
        if (!isIsolated(node.statements, getDepth(node)))
            return false;
        if (node.ownStatement)
            return isStatementUnchanged(*node.ownStatement);
        if (node.stmt->kind == Stmt::Kind::Loop)
            return isLoopUnchanged(findRange(node.statements, getDepth(node)));
        return std::ranges::all_of(node.childBlocks, [&](std::size_t block) {
            return blocks_[block].statements.empty() ||
                   isIsolated(blocks_[block].statements, getDepth(node));
        });
    }

    /// Removes the node, and all that cannot be kept without it.
    void remove(std::size_t firstIndex) {
        for (std::vector worklist{firstIndex}; !worklist.empty();) {
            const std::size_t index = worklist.back();
            worklist.pop_back();
            Node& node = nodes_[index];
            if (std::exchange(node.isRemoved, true))
                continue;
            ++removedCount_;
            for (const std::size_t block : node.childBlocks)
                worklist.append_range(blocks_[block].children);
            if (node.ownStatement)
                worklist.append_range(source_.statementStmts[*node.ownStatement]);
            worklist.append_range(std::exchange(nodesByLocation_[node.stmt->sourceLocation], {}));
            // New code can neither test a branch's condition on data, nor join a map's reduction.
            for (std::optional ancestor = getParent(index); ancestor;
                 ancestor = getParent(*ancestor))
                if (nodes_[*ancestor].ownStatement ||
                    (node.stmt->isReduction && nodes_[*ancestor].stmt->isParallel))
                    worklist.push_back(*ancestor);
            if (node.stmt->target.kind == Expression::Kind::Variable)
                worklist.append_range(findDependentReaders(index));
        }
    }

    /// The readers of a value that the node defines and that the new code does not store: a
    /// substituted scalar, or the last value of an induction variable.
    std::vector<std::size_t> findDependentReaders(std::size_t index) {
        const Node& node = nodes_[index];
        const std::size_t variable = node.stmt->target.index;
        const bool isLoop = node.stmt->kind == Stmt::Kind::Loop;
        if (!isLoop && arrayVariables_.contains(variable))
            return {};
        const std::size_t blockEnd = nodes_[blocks_[node.block].children.back()].end;
        const auto isRedefinedBefore = [&](std::size_t reader) {
            return std::ranges::any_of(definitions_[variable], [&](std::size_t definition) {
                const Node& other = nodes_[definition];
                return index < definition &&
                       (other.stmt->kind == Stmt::Kind::Loop
                            ? definition <= reader && reader < other.end
                            : definition < reader && other.block == node.block);
            });
        };
        std::vector<std::size_t> result;
        for (const std::size_t reader : readers_[variable])
            if (reader >= node.end && (isLoop || reader < blockEnd) && !isRedefinedBefore(reader))
                result.push_back(reader);
        return result;
    }

    /// Keeps a longest subsequence of the children that the schedule runs in their original order.
    void removeReorderedChildren(const Block& block) {
        struct Candidate {
            std::size_t node = 0;
            ScheduleNode range;
            std::size_t length = 1;
            std::optional<std::size_t> predecessor;
        };
        std::vector<Candidate> candidates;
        for (const std::size_t child : block.children) {
            const Node& node = nodes_[child];
            if (node.isRemoved || node.statements.empty())
                continue;
            Candidate candidate{child, findRange(node.statements, block.depth)};
            for (std::size_t count = candidates.size(); count > 0 && count >= candidate.length;
                 --count)
                if (const Candidate& other = candidates[count - 1];
                    other.length >= candidate.length &&
                    (other.range.end <= candidate.range.begin ||
                     *nodes_[other.node].statements.rbegin() == *node.statements.begin()))
                    std::tie(candidate.length, candidate.predecessor) =
                        std::pair(other.length + 1, count - 1);
            candidates.push_back(candidate);
        }
        if (candidates.empty())
            return;
        std::vector<bool> isInOrder(candidates.size());
        for (std::optional<std::size_t> index =
                 std::ranges::max_element(candidates, {}, &Candidate::length) - candidates.begin();
             index; index = candidates[*index].predecessor)
            isInOrder[*index] = true;
        for (std::size_t index = 0; index < candidates.size(); ++index)
            if (!isInOrder[index])
                remove(candidates[index].node);
    }

    void addPart(EditedPart part, std::vector<EditedPart>& parts) const {
        std::set<std::size_t> originalIndices;
        for (std::size_t index = part.insertedRange.begin; index < part.insertedRange.end; ++index)
            originalIndices.insert_range(source_.statementStmts[scheduled_[index].statement]);
        for (const std::size_t index : originalIndices)
            part.originalStmts.push_back(nodes_[index].stmt);
        if (!part.removedStmts.empty() || !part.originalStmts.empty())
            parts.push_back(std::move(part));
    }

    void addParts(const Block& block, const std::vector<const Stmt*>& enclosingStmts,
                  std::vector<EditedPart>& parts) const {
        const ScheduleNode blockRange = findRange(block.statements, block.depth);
        std::size_t position = blockRange.begin;
        // The gaps since the last kept Stmt with a statement. Stmts without one separate them.
        std::vector<EditedPart> gaps{EditedPart{enclosingStmts}};
        const auto closeGaps = [&](std::size_t end) {
            const auto removal = std::ranges::find_if(
                gaps, [](const EditedPart& gap) { return !gap.removedStmts.empty(); });
            (removal == gaps.end() ? gaps.back() : *removal).insertedRange = {
                position, std::max(position, end), block.depth};
            for (EditedPart& gap : std::exchange(gaps, {}))
                addPart(std::move(gap), parts);
        };
        for (const std::size_t child : block.children) {
            const Node& node = nodes_[child];
            if (node.isRemoved) {
                gaps.back().removedStmts.push_back(node.stmt);
                continue;
            }
            gaps.back().nextStmt = node.stmt;
            if (!node.statements.empty()) {
                const ScheduleNode range = findRange(node.statements, block.depth);
                closeGaps(range.begin);
                position = range.end;
            }
            std::vector<const Stmt*> innerEnclosingStmts = enclosingStmts;
            innerEnclosingStmts.push_back(node.stmt);
            if (!node.ownStatement)
                for (const std::size_t childBlock : node.childBlocks)
                    addParts(blocks_[childBlock], innerEnclosingStmts, parts);
            gaps.push_back({.enclosingStmts = enclosingStmts, .previousStmt = node.stmt});
        }
        closeGaps(blockRange.end);
    }

    const LiftedRoutine& source_;
    const Variant& variant_;
    std::shared_ptr<const Kernel> sourceKernel_;
    const std::vector<ScheduledStatement>& scheduled_;
    std::vector<std::vector<std::size_t>> scheduledIndices_; ///< By statement.
    std::set<std::size_t> arrayVariables_;
    std::vector<Node> nodes_; ///< In preorder.
    std::vector<Block> blocks_;
    std::map<std::string, std::vector<std::size_t>> nodesByLocation_;
    // These are keyed by variable.
    std::map<std::size_t, std::vector<std::size_t>> readers_;
    std::map<std::size_t, std::vector<std::size_t>> definitions_;
    std::map<std::size_t, std::size_t> privatizingLoops_;
    std::size_t removedCount_ = 0;
};

} // namespace

std::vector<const Stmt*> listStmts(const std::vector<Stmt>& stmts) {
    std::vector<const Stmt*> result;
    appendStmtsInPreorder(stmts, result);
    return result;
}

bool isWithinLocation(std::string_view location, std::string_view ancestor) {
    return location.starts_with(ancestor) &&
           (location.size() == ancestor.size() || location[ancestor.size()] == '/');
}

EditPlan planEdits(const LiftedRoutine& source, const Variant& variant,
                   const std::set<std::string>& forcedLocations) {
    return EditPlanner(source, variant).buildPlan(forcedLocations);
}

} // namespace lw
