#include "codegen/loops/loop_generation.h"

#include "codegen/loops/task_call.h"
#include "codegen/tasks/task_tree.h"
#include "model/analysis/loop_ast.h"
#include "model/expression/polynomial.h"
#include "model/kernel/lanes.h"
#include "model/kernel/schedule_export.h"
#include "model/support/errors.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace lw {
namespace {

using StmtList = std::vector<Stmt>;

Polynomial divideRoundingDown(const Polynomial& dividend, long divisor) {
    if (const std::optional<long> constant = dividend.getConstant(); constant && *constant >= 0)
        return Polynomial(*constant / divisor);
    return divisor == 1 ? dividend
                        : Polynomial(makeCall(
                              "floord", {dividend.toExpression(), makeIntegerConstant(divisor)}));
}

Stmt makeRangeLoop(const Expression& inductionVariable, const Expression& first,
                   const Expression& last, long step, StmtList body) {
    return makeLoopStmt(inductionVariable, first,
                        makeBinary(inductionVariable, Operator::LessEqual, last), step,
                        std::move(body), "");
}

class LoopLowering {
public:
    LoopLowering(const Kernel& kernel, const TaskNest& nest, std::vector<PreservedMap> maps,
                 long threadCount)
        : kernel_(kernel), nest_(nest), maps_(std::move(maps)), threadCount_(threadCount),
          schedule_(buildTaskSchedule(nest)), tree_(kernel, nest, schedule_),
          signature_(kernel, nest), variables_(kernel, nest, result_.lowered) {
        for (std::size_t index = 0; index < nest.tasks.size(); ++index) {
            taskIndices_.emplace_back(nest.tasks[index]);
            // The first read of a task that combines results is of the partial result.
            if (isCombiningTask(index))
                partialBuffers_.insert(nest.tasks[index].references.at(1).bufferIndex);
        }
    }

    GeneratedLoops lowerAll() {
        StmtList body = lowerInScope([&] { return lowerNode(tree_.getRoot()); });
        result_.lowered.routine.body = std::move(body);
        result_.allocations.append_range(std::views::keys(unallocatedVariables_));
        return std::move(result_);
    }

private:
    struct OpenLoop {
        ScheduleNode node;
        std::optional<Expression> inductionVariable; ///< None if isl emits no loop.
    };

    struct VersionAssumption {
        isl::set iterations;
        std::string conditionKey;
        bool isConditionTrue = true;
    };

    /// A team runs as a parallel loop over its threads, and then a sequential one that combines
    /// their partial results.
    struct Team {
        Expression thread;
        bool isCombining = false;
    };

    /// By buffer and constant subscripts.
    using RegisterTable = std::map<std::pair<std::size_t, std::vector<long>>, Expression>;

    bool isCombiningTask(std::size_t index) const {
        return std::ranges::contains(schedule_.scheduledStatements[index].loopDimensions,
                                     orderedLoopName, &LoopDimension::name);
    }

    Expression lowerIndex(const isl::ast_expr& expression) {
        return convertAstExpression(
            expression,
            [&](const std::string& name) {
                const std::optional<std::size_t> depth = findInductionVariableDepth(name);
                return depth ? openLoops_.at(*depth).inductionVariable.value_or(
                                   makeIntegerConstant(0))
                             : variables_.lowerParameter(name);
            },
            DivisionMode::Floor);
    }

    // Buffers.

    Expression resolveElement(std::size_t bufferIndex, std::vector<Expression> subscripts) {
        const TaskBuffer& buffer = nest_.buffers[bufferIndex];
        if (buffer.kind == TaskBuffer::Kind::Argument) {
            if (kernel_.arrays[bufferIndex].storage != Storage::Argument)
                unallocatedVariables_[result_.lowered.arrayVariables[bufferIndex]] = 0;
            return variables_.lowerArrayElement(bufferIndex, std::move(subscripts));
        }
        if (buffer.kind == TaskBuffer::Kind::Registers)
            return resolveRegister(bufferIndex, subscripts);
        const bool isScalar =
            buffer.kind == TaskBuffer::Kind::Stack &&
            std::ranges::all_of(buffer.sizes, [](long size) { return size == 1; });
        return isScalar && !team_.isCombining
                   ? resolveRegister(bufferIndex, {})
                   : resolveMemoryElement(bufferIndex, std::move(subscripts));
    }

    Expression resolveRegister(std::size_t bufferIndex, const std::vector<Expression>& subscripts) {
        const TaskBuffer& buffer = nest_.buffers[bufferIndex];
        const bool isVector = buffer.vectorWidth > 0;
        std::vector<long> position;
        for (std::size_t index = 0; index + (isVector ? 1 : 0) < subscripts.size(); ++index)
            position.push_back(std::get<long>(subscripts[index].constant));
        const auto [entry, isNew] =
            registers_[buffer.scopeDepth].try_emplace({bufferIndex, std::move(position)});
        if (isNew)
            entry->second = variables_.addVariable(
                buffer.name, buffer.type,
                std::vector(isVector ? 1 : 0, makeIntegerConstant(buffer.vectorWidth)));
        Expression element = entry->second;
        if (isVector)
            element.operands = {subscripts.back()};
        return element;
    }

    /// The partial results of all threads are one array, with the thread as its first subscript.
    Expression resolveMemoryElement(std::size_t bufferIndex, std::vector<Expression> subscripts) {
        const TaskBuffer& buffer = nest_.buffers[bufferIndex];
        const bool isPartial = partialBuffers_.contains(bufferIndex);
        const auto [entry, isNew] = memoryBuffers_.try_emplace(bufferIndex);
        if (isNew) {
            std::vector<Expression> sizes = variables_.lowerBufferSizes(buffer);
            if (isPartial)
                sizes.insert(sizes.begin(), makeIntegerConstant(threadCount_));
            entry->second = variables_.addVariable(buffer.name, buffer.type, sizes).index;
        }
        if (isPartial)
            subscripts.insert(subscripts.begin(), team_.thread);
        unallocatedVariables_[entry->second] = buffer.scopeDepth - (isPartial ? 1 : 0);
        return makeVariableReference(result_.lowered.routine, entry->second, std::move(subscripts));
    }

    /// Returns the result of `lowerBody`, with the registers whose scope is the current depth.
    StmtList lowerInScope(const std::function<StmtList()>& lowerBody) {
        const std::size_t depth = openLoops_.size();
        RegisterTable outerRegisters = std::exchange(registers_[depth], {});
        StmtList body = lowerBody();
        const RegisterTable registers = std::exchange(registers_[depth], std::move(outerRegisters));
        if (body.empty())
            return {};
        StmtList stmts;
        for (const auto& [key, variable] : registers) {
            stmts.push_back(makeAssignStmt(variable, makeIntegerConstant(0), ""));
            if (partialBuffers_.contains(key.first))
                body.push_back(
                    makeAssignStmt(resolveMemoryElement(
                                       key.first, std::vector(nest_.buffers[key.first].sizes.size(),
                                                              makeIntegerConstant(0))),
                                   variable, ""));
        }
        stmts.append_range(std::views::as_rvalue(body));
        return stmts;
    }

    /// Returns the result of `lowerLoop`, a parallel loop at `depth`, with the arrays that are
    /// local to its iterations.
    Stmt lowerWithPrivateArrays(std::size_t depth, const std::function<Stmt()>& lowerLoop) {
        auto outerVariables = std::exchange(unallocatedVariables_, {});
        Stmt loop = lowerLoop();
        for (const auto& [variable, scopeDepth] : unallocatedVariables_)
            if (scopeDepth > depth)
                loop.privateVariables.push_back(variable);
            else
                outerVariables[variable] = scopeDepth;
        unallocatedVariables_ = std::move(outerVariables);
        return loop;
    }

    // The AST.

    StmtList lowerNode(const isl::ast_node& astNode) {
        if (astNode.isa<isl::ast_node_for>())
            return lowerForNode(astNode.as<isl::ast_node_for>());
        if (astNode.isa<isl::ast_node_if>())
            return lowerIfNode(astNode.as<isl::ast_node_if>());
        StmtList stmts;
        if (astNode.isa<isl::ast_node_block>()) {
            astNode.as<isl::ast_node_block>().children().foreach ([&](const isl::ast_node& child) {
                std::ranges::move(lowerNode(child), std::back_inserter(stmts));
            });
            return stmts;
        }
        if (astNode.isa<isl::ast_node_mark>() && TaskTree::isBodyMark(astNode))
            return lowerVersionedBody(astNode.as<isl::ast_node_mark>());
        stmts = astNode.isa<isl::ast_node_user>() ? lowerCallNode(astNode.as<isl::ast_node_user>())
                                                  : lowerMarkNode(astNode.as<isl::ast_node_mark>());
        // An iteration that isl peeled from a worksharing loop must run on only one thread.
        if (isInWorksharingLoop() && !openLoops_.back().inductionVariable)
            return makeBranch(makeBinary(team_.thread, Operator::Equal, makeIntegerConstant(0)),
                              std::move(stmts), {});
        return stmts;
    }

    static StmtList makeBranch(const Expression& condition, StmtList body, StmtList elseBody) {
        if (body.empty() && elseBody.empty())
            return {};
        return {makeBranchStmt(condition, std::move(body), std::move(elseBody), "")};
    }

    bool isInWorksharingLoop() const {
        return openLoops_.size() > 1 &&
               getLoopDimension(schedule_, openLoops_.back().node).annotations.isParallel &&
               getLoopDimension(schedule_, openLoops_.end()[-2].node).name == teamLoopName;
    }

    StmtList lowerVersionedBody(const isl::ast_node_mark& body) {
        const std::optional<TaskTree::BodyVersion>& version = tree_.getBodyVersion(body);
        if (!version)
            return lowerNode(body.node());
        const Expression condition = lowerIndex(version->condition);
        const isl::set fullIterations = version->fullIterations;
        const auto lowerVersion = [&](bool isFull) {
            assumptions_.push_back({isFull ? fullIterations : fullIterations.complement(),
                                    getStructuralKey(condition), isFull});
            StmtList stmts = lowerInScope([&] { return lowerNode(body.node()); });
            assumptions_.pop_back();
            return stmts;
        };
        StmtList fullVersion = lowerVersion(true);
        return makeBranch(condition, std::move(fullVersion), lowerVersion(false));
    }

    StmtList lowerIfNode(const isl::ast_node_if& astNode) {
        const Expression condition = lowerIndex(astNode.cond());
        const auto lowerBranch = [&](bool isTaken) {
            if (isTaken)
                return lowerNode(astNode.then_node());
            return astNode.has_else_node() ? lowerNode(astNode.else_node()) : StmtList();
        };
        if (const auto assumption = std::ranges::find(assumptions_, getStructuralKey(condition),
                                                      &VersionAssumption::conditionKey);
            assumption != assumptions_.end())
            return lowerBranch(assumption->isConditionTrue);
        StmtList body = lowerBranch(true);
        return makeBranch(condition, std::move(body), lowerBranch(false));
    }

    StmtList lowerMarkNode(const isl::ast_node_mark& mark) {
        const ScheduleNode node = getLoopForMark(schedule_, mark.id());
        openLoops_.push_back({node});
        const auto lowerBody = [&] { return lowerInScope([&] { return lowerNode(mark.node()); }); };
        StmtList stmts = getLoopDimension(schedule_, node).name == teamLoopName
                             ? lowerTeam(node.depth, lowerBody)
                             : lowerBody();
        openLoops_.pop_back();
        return stmts;
    }

    StmtList lowerTeam(std::size_t depth, const std::function<StmtList()>& lowerBody) {
        const Team outerTeam = team_;
        const auto lowerPhase = [&](bool isCombining) {
            const Expression thread = variables_.addVariable("thread", ScalarType::Int64);
            team_ = {thread, isCombining};
            Stmt loop = makeRangeLoop(thread, makeIntegerConstant(0),
                                      makeIntegerConstant(threadCount_ - 1), 1, lowerBody());
            loop.isParallel = !isCombining;
            return loop;
        };
        StmtList stmts{lowerWithPrivateArrays(depth, [&] { return lowerPhase(false); })};
        stmts.push_back(lowerPhase(true));
        team_ = outerTeam;
        return stmts;
    }

    /// Inside the schedule's loops, isl may add single-iteration loops that compute a call's
    /// arguments.
    StmtList lowerForNode(const isl::ast_node_for& astNode) {
        const std::size_t openLoopCount = openLoops_.size();
        const std::size_t depth =
            findInductionVariableDepth(astNode.iterator().as<isl::ast_expr_id>().id().name())
                .value_or(0);
        Stmt loop;
        if (depth < openLoopCount) {
            loop = lowerScheduledLoop(astNode);
        } else {
            openLoops_.resize(depth + 1, {openLoops_.back().node});
            loop = lowerLoop(astNode, "only", [&] { return lowerNode(astNode.body()); });
            openLoops_.resize(openLoopCount);
        }
        StmtList stmts;
        if (!loop.body.empty())
            stmts.push_back(std::move(loop));
        return stmts;
    }

    Stmt lowerLoop(const isl::ast_node_for& astNode, const std::string& name,
                   const std::function<StmtList()>& lowerBody) {
        const Expression inductionVariable = variables_.addVariable(name, ScalarType::Int64);
        openLoops_.back().inductionVariable = inductionVariable;
        const auto exitCondition = astNode.cond().as<isl::ast_expr_op>();
        const Expression first = lowerIndex(astNode.init());
        Expression last = lowerIndex(exitCondition.arg(1));
        if (exitCondition.isa<isl::ast_expr_op_lt>())
            last = (Polynomial(last) - Polynomial(1)).toExpression();
        Stmt loop = makeRangeLoop(inductionVariable, first, last,
                                  toLong(astNode.inc().as<isl::ast_expr_int>().val()), lowerBody());
        openLoops_.back().inductionVariable.reset();
        return loop;
    }

    Stmt lowerScheduledLoop(const isl::ast_node_for& astNode) {
        const ScheduleNode node = openLoops_.back().node;
        const LoopDimension& dimension = getLoopDimension(schedule_, node);
        const auto lowerPlainLoop = [&] {
            return lowerLoop(astNode, dimension.name, [&] {
                return lowerInScope([&] { return lowerNode(astNode.body()); });
            });
        };
        if (isInWorksharingLoop())
            return restrictToThread(lowerPlainLoop(), hasUniformWorkload(schedule_, node));
        if (!dimension.annotations.isParallel && !isPreservedMap(node))
            return lowerPlainLoop();
        Stmt loop = lowerWithPrivateArrays(node.depth, lowerPlainLoop);
        loop.isParallel = true;
        return loop;
    }

    bool isPreservedMap(ScheduleNode node) const {
        const bool isInTeam = std::ranges::any_of(openLoops_, [&](const OpenLoop& loop) {
            return getLoopDimension(schedule_, loop.node).name == teamLoopName;
        });
        for (std::size_t index = node.begin; index < node.end && !isInTeam; ++index)
            if (const std::optional<std::size_t> statement =
                    nest_.tasks[index].scheduledStatementIndex)
                return std::ranges::any_of(maps_, [&, first = *statement](const PreservedMap& map) {
                    return map.loop.depth == node.depth && map.loop.contains(first);
                });
        return false;
    }

    /// Like OpenMP's `schedule(static)` if `isBlocked`, and `schedule(static, 1)` otherwise.
    Stmt restrictToThread(Stmt loop, bool isBlocked) const {
        const Polynomial first(loop.value);
        const Polynomial step(loop.step);
        const Expression last = loop.condition.operands[1];
        if (!isBlocked) {
            loop.value = (first + Polynomial(team_.thread) * step).toExpression();
            loop.step *= threadCount_;
            return loop;
        }
        const Polynomial chunkLength =
            (divideRoundingDown(Polynomial(last) - first, loop.step * threadCount_) +
             Polynomial(1));
        const Polynomial start = first + Polynomial(team_.thread) * chunkLength * step;
        loop.value = start.toExpression();
        loop.condition = makeBinary(
            loop.target, Operator::LessEqual,
            makeCall("min", {last, (start + chunkLength * step - Polynomial(1)).toExpression()}));
        return loop;
    }

    StmtList lowerCallNode(const isl::ast_node_user& astNode) {
        const auto arguments = astNode.expr().as<isl::ast_expr_op>();
        const std::size_t index =
            parseScheduledStatementId(arguments.arg(0).as<isl::ast_expr_id>().id());
        isl::set instances = tree_.getInstances(astNode);
        for (const VersionAssumption& assumption : assumptions_)
            instances = instances.intersect(
                callIsl(isl_set_add_dims, assumption.iterations, isl_dim_set,
                        instances.tuple_dim() - assumption.iterations.tuple_dim()));
        if (isCombiningTask(index) != team_.isCombining || instances.is_empty())
            return {};
        std::vector<Expression> inductionVariables;
        for (int argument = 1; std::cmp_less(argument, arguments.n_arg()); ++argument)
            inductionVariables.push_back(lowerIndex(arguments.arg(argument)));
        const CallSite site(kernel_, nest_, signature_, nest_.tasks[index], taskIndices_[index],
                            instances, {});
        return lowerTaskCall(
            site, taskIndices_[index], std::move(inductionVariables),
            {variables_, result_.laneLoops, std::bind_front(&LoopLowering::resolveElement, this)});
    }

    const Kernel& kernel_;
    const TaskNest& nest_;
    std::vector<PreservedMap> maps_;
    long threadCount_;
    Schedule schedule_;
    TaskTree tree_;
    CSignature signature_;
    GeneratedLoops result_;
    VariableTable variables_;
    std::vector<TaskIndices> taskIndices_;
    std::set<std::size_t> partialBuffers_;

    std::vector<OpenLoop> openLoops_;
    std::vector<VersionAssumption> assumptions_;
    Team team_;
    std::map<std::size_t, RegisterTable> registers_;   ///< By the depth of their open scope.
    std::map<std::size_t, std::size_t> memoryBuffers_; ///< Buffer -> variable.
    /// The scope depth of each array that the statements so far use and no loop allocates.
    std::map<std::size_t, std::size_t> unallocatedVariables_;
};

} // namespace

GeneratedLoops generateLoops(const Variant& variant, const SourceMapTable& maps, long threadCount) {
    if (const std::string unsupportedReason = findFirstUnsupportedReason(*variant.kernel);
        !unsupportedReason.empty())
        throw LimitExceeded(unsupportedReason);
    const std::vector<PreservedMap> preservedMaps =
        maps.empty() ? std::vector<PreservedMap>()
                     : findPreservedMaps({variant.kernel, expandAllLanes(variant.schedule)}, maps);
    try {
        return withBudget(analysisBudget, "generating loops for this schedule", [&] {
            const TaskNest nest = buildTasks(variant);
            return LoopLowering(*variant.kernel, nest, preservedMaps, threadCount).lowerAll();
        });
    } catch (const isl::exception& error) { // Its AST generator fails on some nested divisions.
        throw LimitExceeded(std::string("isl cannot generate code for this schedule: ") +
                            error.what());
    }
}

} // namespace lw
