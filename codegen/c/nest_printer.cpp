#include "codegen/c/nest_printer.h"

#include "codegen/c/c_prelude.h"
#include "codegen/c/local_memory.h"
#include "codegen/c/openmp.h"
#include "codegen/c/statement_printer.h"
#include "codegen/c/thread_state.h"
#include "codegen/c/vector_printer.h"
#include "codegen/tasks/task_tree.h"
#include "model/analysis/loop_ast.h"
#include "model/expression/expression_visitors.h"
#include "model/kernel/schedule_export.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <utility>

namespace lw {
namespace {

/// Whether the loop has a small, constant number of iterations.
bool hasSmallTripCount(const isl::ast_node_for& loop) {
    constexpr long smallTripCount = 8;
    if (loop.is_degenerate())
        return true;
    const isl::ast_expr bound = loop.cond().as<isl::ast_expr_op>().arg(1);
    return loop.init().isa<isl::ast_expr_int>() && bound.isa<isl::ast_expr_int>() &&
           bound.as<isl::ast_expr_int>()
               .val()
               .sub(loop.init().as<isl::ast_expr_int>().val())
               .lt(smallTripCount);
}

class NestPrinter {
public:
    NestPrinter(const Kernel& kernel, const TaskNest& nest, const CSignature& signature)
        : kernel_(kernel), nest_(nest), schedule_(buildTaskSchedule(nest)),
          tree_(kernel, nest, schedule_), signature_(signature),
          usedNames_(signature.getUsedNames()) {
        for (const Task& task : nest.tasks)
            taskIndices_.emplace_back(task);
        teamSizeName_ = reserveName("threads");
    }

    CodeLines printAllFunctions() {
        CodeLines nestLines = declareLocalBuffers(printNode(tree_.getRoot()), false);
        nestLines = declareBuffers(std::move(nestLines), extractHeapBuffers(0), nest_, signature_);
        if (nest_.isDropIn)
            nestLines = preserveErrno(std::move(nestLines));
        const std::set<std::string> usedIdentifiers =
            addExtentIdentifiers(collectLineIdentifiers(nestLines), signature_.getArguments());
        CodeLines body;
        for (const CArgument& argument : signature_.getArguments())
            if (!usedIdentifiers.contains(argument.name))
                body.push_back({"(void)" + argument.name + ';'});
        appendLines(body, std::move(nestLines));
        appendLines(functionLines_, makeFunction(std::string("void ") + kernelFunctionName,
                                                 signature_.getArguments(), std::move(body)));
        return std::move(functionLines_);
    }

private:
    struct OpenLoop {
        ScheduleNode node;
        /// Empty if isl emits no loop, since there is one iteration.
        std::string inductionVariable;
    };

    struct VersionAssumption {
        isl::set iterations;
        std::string condition;
        bool isConditionTrue = true;
    };

    std::string reserveName(const std::string& name) {
        return *usedNames_.insert(makeUniqueName(name, usedNames_)).first;
    }

    CodeLines printNode(const isl::ast_node& astNode) {
        if (astNode.isa<isl::ast_node_for>())
            return printForNode(astNode.as<isl::ast_node_for>());
        if (astNode.isa<isl::ast_node_if>())
            return printIfNode(astNode.as<isl::ast_node_if>());
        CodeLines lines;
        if (astNode.isa<isl::ast_node_block>()) {
            astNode.as<isl::ast_node_block>().children().foreach (
                [&](const isl::ast_node& child) { appendLines(lines, printNode(child)); });
            return lines;
        }
        if (astNode.isa<isl::ast_node_mark>() && TaskTree::isBodyMark(astNode))
            return printVersionedBody(astNode.as<isl::ast_node_mark>());
        // An iteration that isl peeled from a worksharing loop must run on only one thread.
        const bool isPeeledIteration =
            isInWorksharingLoop() && openLoops_.back().inductionVariable.empty();
        lines = astNode.isa<isl::ast_node_user>() ? printTaskCall(astNode.as<isl::ast_node_user>())
                                                  : printMarkNode(astNode.as<isl::ast_node_mark>());
        return isPeeledIteration
                   ? runOnFirstThread(std::move(lines), makeUniqueName("once", usedNames_))
                   : lines;
    }

    /// Prints a loop body, with a separate version for the iterations in which all lanes are
    /// active.
    CodeLines printVersionedBody(const isl::ast_node_mark& body) {
        const bool isPeeledIteration =
            isInWorksharingLoop() && openLoops_.back().inductionVariable.empty();
        const std::optional<TaskTree::BodyVersion>& version = tree_.getBodyVersion(body);
        if (!version || isPeeledIteration)
            return printNode(body.node());
        const std::string condition = formatExpression(version->condition);
        std::array<CodeLines, 2> versionLines;
        for (const bool isConditionTrue : {true, false}) {
            assumptions_.push_back(
                {isConditionTrue ? version->fullIterations : version->fullIterations.complement(),
                 condition, isConditionTrue});
            versionLines[isConditionTrue ? 0 : 1] = printNode(body.node());
            assumptions_.pop_back();
        }
        return makeIfElse(condition, std::move(versionLines[0]), std::move(versionLines[1]));
    }

    /// Whether the innermost open loop is a parallel loop directly inside a thread team.
    bool isInWorksharingLoop() const {
        return openLoops_.size() > 1 &&
               getLoopDimension(schedule_, openLoops_.back().node).annotations.isParallel &&
               getLoopDimension(schedule_, openLoops_.end()[-2].node).name == teamLoopName;
    }

    CodeLines printMarkNode(const isl::ast_node_mark& mark) {
        openLoops_.push_back({getLoopForMark(schedule_, mark.id())});
        const std::string& name = getLoopDimension(schedule_, openLoops_.back().node).name;
        const bool isTeam = name == teamLoopName;
        const ScheduleNode node = openLoops_.back().node;
        std::set<std::size_t> outerUndeclaredBuffers =
            isTeam ? std::exchange(undeclaredBuffers_, {}) : std::set<std::size_t>();
        CodeLines lines = declareLocalBuffers(printNode(mark.node()), !isTeam);
        if (isTeam)
            lines = declareBuffers(std::move(lines), extractHeapBuffers(openLoops_.size()), nest_,
                                   signature_);
        undeclaredBuffers_.merge(outerUndeclaredBuffers);
        openLoops_.pop_back();
        if (lines.empty())
            return {};
        if (name == orderedLoopName)
            return makeOrderedRegion(std::move(lines), teamSizeName_);
        if (isTeam)
            lines = makeThreadTeam(std::move(lines), teamSizeName_, sharesFloatingPointState(node));
        return assignRegion(std::move(lines), node);
    }

    /// Gives the `lines` that have no region yet the user's loop or statement for `taskNode`. Does
    /// nothing for a copy or a loop over lanes, whose lines belong to the loop around them.
    CodeLines assignRegion(CodeLines lines, ScheduleNode taskNode) const {
        std::optional<ScheduleNode> region = findUserNode(taskNode);
        if (!region ||
            (isLoop(schedule_, taskNode) && getLoopDimension(schedule_, taskNode).laneCount > 0))
            return lines;
        // A team loop gets the depth of the parallel loop inside it.
        region->depth =
            std::ranges::count_if(schedule_.scheduledStatements[taskNode.begin].loopDimensions |
                                      std::views::take(taskNode.depth),
                                  [](const LoopDimension& loop) {
                                      return loop.laneCount == 0 && loop.name != teamLoopName;
                                  });
        for (CodeLine& line : lines)
            line.region = line.region ? line.region : region;
        return lines;
    }

    bool sharesFloatingPointState(ScheduleNode taskRange) const {
        bool isFloatingPoint = false;
        for (std::size_t index = taskRange.begin; index < taskRange.end; ++index)
            for (const Assignment& assignment : nest_.tasks[index].body)
                forEachEvaluatedNode(assignment, [&](const Expression& subexpression) {
                    isFloatingPoint |= isFloating(subexpression.type);
                });
        return nest_.isDropIn && isFloatingPoint;
    }

    /// Removes from `undeclaredBuffers_`, and returns, the buffers that are allocated once and
    /// whose scope depth is at least `minScope`.
    std::vector<std::size_t> extractHeapBuffers(std::size_t minScope) {
        std::vector<std::size_t> buffers;
        std::ranges::copy_if(undeclaredBuffers_, std::back_inserter(buffers),
                             [&](std::size_t bufferIndex) {
                                 return nest_.buffers[bufferIndex].isAllocatedOnce &&
                                        nest_.buffers[bufferIndex].scopeDepth >= minScope;
                             });
        for (const std::size_t bufferIndex : buffers)
            undeclaredBuffers_.erase(bufferIndex);
        return buffers;
    }

    /// Starts threads for `loop`, each with its own `buffers`.
    CodeLines makeParallelLoop(CodeLines loopLines, ScheduleNode node,
                               const std::vector<std::size_t>& buffers) {
        const std::string directive = chooseLoopDirective(nest_, schedule_, node, false);
        // Clang warns of a `simd` loop that it cannot vectorize, at no location that a pragma could
        // cover. With `restrict` stated again, it vectorizes the loop without the clause.
        if (nest_.isDropIn && directive.ends_with("simd")) {
            loopLines.insert(loopLines.begin(),
                             {{"#if defined(_OPENMP) && defined(__clang__)"},
                              {"#pragma omp for nowait", findUserNode(node)},
                              {"#elif defined(_OPENMP)"},
                              {"#pragma omp for simd nowait", findUserNode(node)},
                              {"#endif"}});
            return makeParallelRegion(outlineBody(assignRegion(std::move(loopLines), node)),
                                      sharesFloatingPointState(node));
        }
        if (buffers.empty() && !sharesFloatingPointState(node))
            return prependOpenMpDirective("parallel " + directive, std::move(loopLines),
                                          findUserNode(node));
        return makeParallelRegion(
            declareBuffers(prependOpenMpDirective(directive + " nowait", std::move(loopLines),
                                                  findUserNode(node)),
                           buffers, nest_, signature_),
            sharesFloatingPointState(node));
    }

    /// Returns `body` preceded by the declarations of the buffers that it uses and whose scope is
    /// the current depth.
    CodeLines declareLocalBuffers(CodeLines body, bool needsBraces) {
        std::vector<std::size_t> localBuffers;
        std::ranges::copy_if(
            undeclaredBuffers_, std::back_inserter(localBuffers), [&](std::size_t bufferIndex) {
                return nest_.buffers[bufferIndex].scopeDepth == openLoops_.size() &&
                       !nest_.buffers[bufferIndex].isAllocatedOnce;
            });
        for (const std::size_t bufferIndex : localBuffers)
            undeclaredBuffers_.erase(bufferIndex);
        body = declareBuffers(std::move(body), localBuffers, nest_, signature_);
        return !localBuffers.empty() && needsBraces ? makeBlock({}, std::move(body), true) : body;
    }

    LinearIndex evaluateExpression(const isl::ast_expr& expression) const {
        return LinearIndex::fromAstExpression(
            expression, [&](const std::string& name) { return LinearIndex(resolveName(name)); });
    }

    CText resolveName(const std::string& name) const {
        const std::optional<std::size_t> depth = findInductionVariableDepth(name);
        return depth ? CText{openLoops_[*depth].inductionVariable}
                     : signature_.formatParameter(name);
    }

    std::string formatExpression(const isl::ast_expr& expression) const {
        return formatIndexExpression(expression,
                                     [&](const std::string& name) { return resolveName(name); })
            .text;
    }

    CodeLines printIfNode(const isl::ast_node_if& astNode) {
        for (const VersionAssumption& assumption : assumptions_)
            if (assumption.condition == formatExpression(astNode.cond()) &&
                (assumption.isConditionTrue || astNode.has_else_node()))
                return printNode(assumption.isConditionTrue ? astNode.then_node()
                                                            : astNode.else_node());
        CodeLines thenLines = printNode(astNode.then_node());
        return makeIfElse(formatExpression(astNode.cond()), std::move(thenLines),
                          astNode.has_else_node() ? printNode(astNode.else_node()) : CodeLines());
    }

    /// The range of the user's scheduled statements among the tasks in `taskRange`.
    std::optional<ScheduleNode> findUserNode(ScheduleNode taskRange) const {
        std::optional<ScheduleNode> node;
        for (std::size_t index = taskRange.begin; index < taskRange.end; ++index)
            if (const std::optional<std::size_t> statementIndex =
                    nest_.tasks[index].scheduledStatementIndex)
                node = {node ? node->begin : *statementIndex, *statementIndex + 1, taskRange.depth};
        return node;
    }

    CodeLines printTaskCall(const isl::ast_node_user& astNode) {
        const auto arguments = astNode.expr().as<isl::ast_expr_op>();
        const std::size_t index =
            parseScheduledStatementId(arguments.arg(0).as<isl::ast_expr_id>().id());
        const Task& task = nest_.tasks[index];
        std::vector<LinearIndex> inductionVariables;
        for (int argument = 1; std::cmp_less(argument, arguments.n_arg()); ++argument)
            inductionVariables.push_back(evaluateExpression(arguments.arg(argument)));
        isl::set instances = tree_.getInstances(astNode);
        for (const auto& [outerIterations, condition, isConditionTrue] : assumptions_)
            instances =
                instances.intersect(callIsl(isl_set_add_dims, outerIterations, isl_dim_set,
                                            instances.tuple_dim() - outerIterations.tuple_dim()));
        if (!assumptions_.empty() && instances.is_empty())
            return {};
        CallSite site(kernel_, nest_, signature_, task, taskIndices_[index], instances,
                      std::move(inductionVariables));

        const bool isVector = task.isVector && !needsSequentialLanes(site);
        std::vector<std::string> lineTexts =
            isVector ? printVectorTask(site, usedNames_) : std::vector<std::string>();
        for (bool hasMoreCopies = !isVector; hasMoreCopies;
             hasMoreCopies = site.advanceToNextCopy())
            std::ranges::move(printScalarTask(site, usedNames_), std::back_inserter(lineTexts));
        CodeLines lines;
        for (std::string& line : lineTexts)
            lines.push_back(
                {std::move(line), findUserNode({index, index + 1, task.points.tuple_dim()})});
        const std::set<std::string> usedIdentifiers = collectLineIdentifiers(lines);
        for (const BufferReference& reference : task.references)
            if (nest_.buffers[reference.bufferIndex].kind != TaskBuffer::Kind::Argument &&
                usedIdentifiers.contains(signature_.getBufferName(reference.bufferIndex)))
                undeclaredBuffers_.insert(reference.bufferIndex);
        hasMasksOrCopies_ = hasMasksOrCopies_ || task.laneCounts.size() > 1 ||
                            (task.isVector && site.getActiveCondition()) ||
                            (!task.isVector && !task.laneCounts.empty());
        return assignRegion(isVector ? makeBlock({}, std::move(lines), true) : lines,
                            {index, index + 1, task.getLoopDepth()});
    }

    std::string formatLoopHeader(const isl::ast_node_for& astNode) const {
        const std::string step = formatExpression(astNode.inc());
        return fmt::format("for (long {0} = {1}; {2}; {0}{3})", openLoops_.back().inductionVariable,
                           formatExpression(astNode.init()), formatExpression(astNode.cond()),
                           step == "1" ? "++" : " += " + step);
    }

    /// Inside the schedule's loops, isl may add single-iteration loops that compute a call's
    /// arguments.
    CodeLines printForNode(const isl::ast_node_for& astNode) {
        const std::size_t openLoopCount = openLoops_.size();
        const std::size_t depth =
            findInductionVariableDepth(astNode.iterator().as<isl::ast_expr_id>().id().name())
                .value_or(0);
        if (depth < openLoopCount)
            return printScheduledLoop(astNode);
        openLoops_.resize(depth + 1, {openLoops_.back().node});
        openLoops_.back().inductionVariable = reserveName("only");
        const CodeLine header{formatLoopHeader(astNode)};
        CodeLines lines = makeBlock(header, printNode(astNode.body()), true);
        usedNames_.erase(openLoops_.back().inductionVariable);
        openLoops_.resize(openLoopCount);
        return lines;
    }

    CodeLines printScheduledLoop(const isl::ast_node_for& astNode) {
        const ScheduleNode node = openLoops_.back().node;
        const LoopDimension& loopDimension = getLoopDimension(schedule_, node);
        const std::string inductionVariable = openLoops_.back().inductionVariable =
            reserveName(loopDimension.name);
        const CodeLine header{formatLoopHeader(astNode), findUserNode(node)};
        std::set<std::size_t> outerUndeclaredBuffers = std::exchange(undeclaredBuffers_, {});
        hasMasksOrCopies_ = false;
        CodeLines body = declareLocalBuffers(printNode(astNode.body()), false);
        const bool isInnermostLoop = isInnermost(schedule_, node);
        if (loopDimension.annotations.isParallel && !isInnermostLoop && !body.empty())
            body = outlineBody(assignRegion(std::move(body), node));
        const bool startsThreads = loopDimension.annotations.isParallel && !isInWorksharingLoop() &&
                                   !astNode.is_degenerate();
        const std::vector<std::size_t> buffers =
            startsThreads ? extractHeapBuffers(openLoops_.size()) : std::vector<std::size_t>();
        undeclaredBuffers_.merge(outerUndeclaredBuffers);
        usedNames_.erase(inductionVariable);
        openLoops_.back().inductionVariable.clear();

        if (body.empty())
            return {};
        CodeLines lines = makeBlock(header, std::move(body));
        if (startsThreads)
            return makeParallelLoop(std::move(lines), node, buffers);
        if (isInWorksharingLoop())
            return prependOpenMpDirective(chooseLoopDirective(nest_, schedule_, node, true),
                                          std::move(lines), header.node);
        // Unrolling a masked remainder or a register tile further would only increase compile time.
        if (isInnermostLoop && hasMasksOrCopies_ && !hasSmallTripCount(astNode))
            lines.insert(lines.begin(),
                         {{"#ifdef __clang__"}, {"#pragma nounroll", header.node}, {"#endif"}});
        return lines;
    }

    /// Returns `names` plus the identifiers in the declarations of those `arguments` that it
    /// contains.
    static std::set<std::string> addExtentIdentifiers(std::set<std::string> names,
                                                      const std::vector<CArgument>& arguments) {
        for (const CArgument& argument : arguments)
            if (names.contains(argument.name))
                names.merge(collectIdentifiers(argument.declaration));
        return names;
    }

    bool writesBuffer(ScheduleNode node, std::size_t bufferIndex) const {
        const auto isWriteToBuffer = [&](const BufferReference& reference) {
            return reference.bufferIndex == bufferIndex && reference.kind == AccessKind::Write;
        };
        return std::any_of(&nest_.tasks[node.begin], &nest_.tasks[node.end - 1] + 1,
                           [&](const Task& task) {
                               return std::ranges::any_of(task.references, isWriteToBuffer);
                           });
    }

    /// OpenMP outlining drops `restrict` inside a parallel loop. Moving `body` to a separate
    /// function restores it.
    CodeLines outlineBody(CodeLines body) {
        std::vector<CArgument> arguments;
        for (const OpenLoop& outerLoop : openLoops_)
            if (!outerLoop.inductionVariable.empty())
                arguments.push_back(
                    {outerLoop.inductionVariable, "long " + outerLoop.inductionVariable});
        arguments.append_range(signature_.getArguments());
        if (nest_.isDropIn)
            arguments.push_back({mathErrorsName, fmt::format("math_error *{}", mathErrorsName)});
        for (const std::size_t bufferIndex : undeclaredBuffers_) {
            const TaskBuffer& buffer = nest_.buffers[bufferIndex];
            const bool isPassedByValue = buffer.sizes.empty() && buffer.heapSizes.empty();
            if ((isPassedByValue || buffer.kind == TaskBuffer::Kind::Registers) &&
                writesBuffer(openLoops_.back().node, bufferIndex))
                return body;
            arguments.push_back(makeBufferArgument(bufferIndex, nest_, signature_));
        }
        const std::set<std::string> usedIdentifiers =
            addExtentIdentifiers(collectLineIdentifiers(body), arguments);
        std::erase_if(arguments, [&](const CArgument& argument) {
            return !usedIdentifiers.contains(argument.name);
        });
        std::vector<std::string> names;
        std::ranges::transform(arguments, std::back_inserter(names), &CArgument::name);

        const std::string name = makeUniqueName(
            fmt::format("{}_part{}", kernelFunctionName, ++outlinedCount_), usedNames_);
        appendLines(functionLines_,
                    makeFunction("static inline void " + name, arguments, std::move(body)));
        functionLines_.emplace_back();
        return {
            {name + '(' + joinStrings(names, ", ") + ");", findUserNode(openLoops_.back().node)}};
    }

    const Kernel& kernel_;
    const TaskNest& nest_;
    Schedule schedule_;
    TaskTree tree_;
    const CSignature& signature_;
    std::vector<TaskIndices> taskIndices_;
    /// The conditions of the enclosing loop body versions.
    std::vector<VersionAssumption> assumptions_;
    std::set<std::string> usedNames_;
    std::string teamSizeName_;
    std::vector<OpenLoop> openLoops_;
    std::set<std::size_t> undeclaredBuffers_; ///< Local buffers that the lines printed so far use.
    bool hasMasksOrCopies_ = false;           ///< The innermost loop has masks or jammed copies.
    CodeLines functionLines_;
    int outlinedCount_ = 0;
};

} // namespace

CodeLines printFunctions(const Kernel& kernel, const TaskNest& nest, const CSignature& signature) {
    return NestPrinter(kernel, nest, signature).printAllFunctions();
}

} // namespace lw
