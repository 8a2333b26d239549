#include "model/lifting/part_lowering.h"

#include "model/analysis/loop_ast.h"
#include "model/analysis/loop_traits.h"
#include "model/expression/polynomial.h"
#include "model/kernel/lanes.h"
#include "model/kernel/schedule_export.h"
#include "model/lifting/ast_conversion.h"
#include "model/lifting/local_buffers.h"
#include "model/lifting/routine_lowerer.h"
#include "model/lifting/tile_strides.h"
#include "model/polyhedral/index_text.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace lw {
namespace {

/// Returns the values of the induction variables of `enclosingStmts` for which `innerStmt`, a child
/// of the last one, executes. The result may be a superset.
isl::set computeEnclosingDomain(const Routine& source, std::vector<const Stmt*> enclosingStmts,
                                const Stmt* innerStmt) {
    // The routine is reduced to that path, and to the scalar assignments that its bounds may use.
    Routine path{.variables = source.variables};
    const std::vector<Stmt>* sourceBlock = &source.body;
    std::vector<Stmt>* block = &path.body;
    enclosingStmts.push_back(innerStmt);
    for (const auto [stmt, child] : enclosingStmts | std::views::pairwise) {
        std::ranges::copy_if(
            sourceBlock->data(), stmt, std::back_inserter(*block), [](const Stmt& sibling) {
                return sibling.kind == Stmt::Kind::Assign && sibling.target.operands.empty() &&
                       !isFloating(sibling.target.type);
            });
        Stmt& copy = block->emplace_back(
            Stmt{stmt->kind, "", stmt->target, stmt->value, stmt->condition, stmt->step});
        const bool isInBody =
            std::ranges::any_of(stmt->body, [&](const Stmt& other) { return &other == child; });
        sourceBlock = isInBody ? &stmt->body : &stmt->elseBody;
        block = isInBody ? &copy.body : &copy.elseBody;
    }
    block->push_back(makeUnsupportedStmt("probe", {}, {}, ""));
    const FlatRoutine operations = flattenRoutine(path);
    isl::set domain = *operations.operationList.back().domain;
    // Products of parameters may be named differently in the kernel.
    for (const ParameterProduct& product : operations.parameters.getProducts())
        domain = domain.project_out_param(
            makeIslId(operations.parameters.getNames()[product.parameter]));
    return domain;
}

class PartLowerer : public RoutineLowerer {
public:
    PartLowerer(const LiftedRoutine& source, const Variant& variant, EditPlan plan,
                const SourceMapTable& maps, OpaqueRegionTable opaqueRegions)
        : RoutineLowerer(variant.kernel, std::move(opaqueRegions), plan.isStatementKept,
                         DivisionMode::Truncate),
          source_(source), variant_(variant), plan_(std::move(plan)), maps_(maps) {}

    LoweredParts lowerParts() {
        for (std::size_t array = 0; array < getKernel().arrays.size(); ++array)
            declareArray(array);
        std::vector<Stmt> body;
        for (const EditedPart& part : plan_.parts) {
            body.push_back(makeBranchStmt(makeIntegerConstant(1), lowerPart(part), {}, ""));
            result_.localVariables.push_back(std::exchange(newVariables_, {}));
        }
        static_cast<LoweredRoutine&>(result_) = takeResult(std::move(body));
        result_.parts = std::move(plan_.parts);
        return std::move(result_);
    }

private:
    using StmtList = std::vector<Stmt>;

    /// Call it before an access to the array itself is lowered.
    void useArray(std::size_t array) {
        const auto variable = result_.sourceVariables.find(arrays_[array].variable);
        if (usedArrays_.insert(array).second &&
            (variable == result_.sourceVariables.end() || variable->second.keptLocations.empty()))
            inferSizes(array);
    }

    void declareArray(std::size_t array) {
        const auto keptArray = plan_.keptArrays.find(array);
        if (keptArray == plan_.keptArrays.end())
            return addArray(array);
        addArray(array, keptArray->second);
        SourceVariable& variable = result_.sourceVariables[arrays_[array].variable];
        variable.index = source_.arrayVariables[array];
        for (std::size_t index = 0; index < getKernel().statements.size(); ++index)
            if (plan_.isStatementKept[index] && accessesArray(getKernel().statements[index], array))
                variable.keptLocations.push_back(
                    sourceStmts_[source_.statementStmts[index].back()]->sourceLocation);
    }

    /// The temporaries that no statement outside `range` accesses, and whose iterations own them.
    std::set<std::size_t> findContractibleArrays(ScheduleNode range) const {
        std::set<std::size_t> arrays;
        for (std::size_t array = 0; array < getKernel().arrays.size(); ++array)
            if (!plan_.keptArrays.contains(array))
                arrays.insert(array);
        for (std::size_t index = 0;
             const ScheduledStatement& scheduled : variant_.schedule.scheduledStatements)
            if (!range.contains(index++))
                for (const Access& access : getKernel().statements[scheduled.statement].accesses)
                    arrays.erase(access.array);
        return arrays;
    }

    /// Turns the iterators of the kept loops into parameters, so that isl generates no loops for
    /// them. Returns the context of the part.
    isl::set bindKeptLoops(const EditedPart& part) {
        std::vector<std::string> names;
        const std::set<std::string> parameters(std::from_range, getKernel().parameters);
        for (const Stmt* stmt : part.enclosingStmts) {
            if (stmt->kind != Stmt::Kind::Loop)
                continue;
            const std::size_t index = stmt->target.index;
            names.push_back(makeIslIdentifier("kept" + std::to_string(index), parameters));
            result_.sourceVariables[addParameter(names.back(),
                                                 source_.routine.variables[index].name)] = {index};
        }
        for (std::size_t index = 0; index < buffered_.tasks.size(); ++index) {
            ScheduledStatement& scheduled = buffered_.schedule.scheduledStatements[index];
            const ScheduledStatement& original =
                getKernel().originalSchedule.scheduledStatements[scheduled.statement];
            isl::set instances = *scheduled.instances;
            for (std::size_t depth = 0; depth < names.size(); ++depth) {
                // The schedule function of a descending loop negates its iterator.
                const isl::aff time = *original.loopDimensions[depth].scheduleFunction;
                const isl::val sign = isl::manage(
                    isl_aff_get_coefficient_val(time.get(), isl_dim_in, static_cast<int>(depth)));
                instances = instances.intersect((*scheduled.loopDimensions[depth].scheduleFunction)
                                                    .scale(sign)
                                                    .bind(makeIslId(names[depth])));
            }
            scheduled.instances = instances;
        }
        if (part.enclosingStmts.empty())
            return *getKernel().context;
        const Stmt* neighbor = part.previousStmt != nullptr ? part.previousStmt : part.nextStmt;
        const isl::set domain =
            computeEnclosingDomain(source_.routine, part.enclosingStmts,
                                   neighbor != nullptr ? neighbor : part.removedStmts.front());
        return domain.tuple_dim() != names.size()
                   ? *getKernel().context
                   : domain.bind(makeIslIds(domain.space(), names)).intersect(*getKernel().context);
    }

    StmtList lowerPart(const EditedPart& part) {
        range_ = part.insertedRange;
        if (range_.begin == range_.end)
            return {};
        const auto first = variant_.schedule.scheduledStatements.begin();
        Schedule schedule{std::vector(first + static_cast<long>(range_.begin),
                                      first + static_cast<long>(range_.end))};
        schedule.scheduledStatements.front().sharedDepth = 0;
        nest_ = {variant_.kernel, expandLanes(std::move(schedule))};
        carriedArrays_ = findCarriedArrays(nest_);
        buffers_ = planLocalBuffers(nest_, range_.depth, findContractibleArrays(range_));
        buffered_ = scheduleBufferCopies(nest_, buffers_);
        declaringLoops_.assign_range(buffers_ | std::views::transform([&](const auto& buffer) {
                                         return findDeclaringLoop(buffer);
                                     }));
        bufferVariables_.assign(buffers_.size(), 0);
        declareBuffers(std::nullopt);
        const isl::set context = bindKeptLoops(part);
        const auto getIsolatedIterations = [&](ScheduleNode bufferedLoop) {
            const std::optional<ScheduleNode> loop = findNestLoop(bufferedLoop);
            return loop && getLoopDimension(nest_.schedule, *loop).stripWidth > 0
                       ? std::optional(computeFullStrips(nest_.schedule, *loop))
                       : std::nullopt;
        };
        const auto declaresBuffer = [&](ScheduleNode bufferedLoop) {
            const std::optional<ScheduleNode> loop = findNestLoop(bufferedLoop);
            return loop && std::ranges::contains(declaringLoops_, loop);
        };
        return lowerAstNode(
            buildLoopAst(buffered_.schedule, context, {getIsolatedIterations, {}, declaresBuffer}));
    }

    /// The loop of `nest_` that a loop of `buffered_` is; nullopt if it only copies a buffer.
    std::optional<ScheduleNode> findNestLoop(ScheduleNode loop) const {
        const BufferedTask& task = buffered_.tasks[loop.begin];
        if (task.kind != BufferedTask::Kind::Statement &&
            loop.depth >= buffers_[task.buffer].scope.depth)
            return std::nullopt;
        return getEnclosingLoop(nest_.schedule, task.scheduledStatement, loop.depth);
    }

    /// The loop of the variant's own schedule that `loop` or its lanes belong to.
    ScheduleNode findScheduleLoop(ScheduleNode loop) const {
        const std::vector<LoopDimension>& expandedLoops =
            nest_.schedule.scheduledStatements[loop.begin].loopDimensions;
        // expandLanes names a strip loop after its lanes.
        std::size_t depth = loop.depth;
        while (depth > 0 && (expandedLoops[depth].laneCount > 0 ||
                             (depth < loop.depth && (expandedLoops[depth].stripWidth == 0 ||
                                                     !expandedLoops[depth].name.starts_with(
                                                         expandedLoops[loop.depth].name + '_')))))
            --depth;
        return getEnclosingLoop(variant_.schedule, range_.begin + loop.begin,
                                std::ranges::count(expandedLoops | std::views::take(depth), 0,
                                                   &LoopDimension::laneCount));
    }

    /// Unrolled copies share one block. A buffer that is too large for the stack is allocated once
    /// for each iteration that may run on another thread.
    std::optional<ScheduleNode> findDeclaringLoop(const LocalBuffer& buffer) const {
        const bool isLarge =
            buffer.computeElementCount() *
                static_cast<long>(getByteSize(getKernel().arrays[buffer.array].type)) >
            maxStackBufferBytes;
        for (std::size_t depth = buffer.scope.depth; depth-- > range_.depth;)
            if (const LoopDimension& loop =
                    nest_.schedule.scheduledStatements[buffer.scope.begin].loopDimensions[depth];
                isLarge ? loop.annotations.isParallel : !loop.isUnrolled)
                return getEnclosingLoop(nest_.schedule, buffer.scope.begin, depth);
        return std::nullopt;
    }

    void declareBuffers(std::optional<ScheduleNode> loop) {
        for (std::size_t index = 0; index < buffers_.size(); ++index) {
            if (declaringLoops_[index] != loop)
                continue;
            const LocalBuffer& buffer = buffers_[index];
            const Array& array = getKernel().arrays[buffer.array];
            Variable declaration{array.label, array.type};
            if (buffer.kind != LocalBuffer::Kind::Contracted)
                declaration.name += buffer.kind == LocalBuffer::Kind::Pack ? "_pack" : "_acc";
            for (const std::size_t dimension : buffer.dimensions)
                declaration.sizes.emplace_back(makeIntegerConstant(
                    buffer.box.sizes[dimension] +
                    (dimension == buffer.dimensions.back() ? buffer.padding : 0)));
            bufferVariables_[index] = addLocalVariable(std::move(declaration));
            if (buffer.kind != LocalBuffer::Kind::Contracted)
                (buffer.kind == LocalBuffer::Kind::Pack ? result_.packVariables
                                                        : result_.accumulatorVariables)
                    .insert(bufferVariables_[index]);
        }
    }

    StmtList lowerMark(const isl::ast_node_mark& mark) override {
        enclosingLoops_.push_back(getLoopForMark(buffered_.schedule, mark.id()));
        if (const std::optional<ScheduleNode> loop = findNestLoop(enclosingLoops_.back()))
            declareBuffers(loop);
        StmtList stmts = lowerAstNode(mark.node());
        enclosingLoops_.pop_back();
        return stmts;
    }

    std::set<std::size_t> findCarriedVariables(ScheduleNode loop) const {
        const auto entry = carriedArrays_.find({loop.begin, loop.depth});
        const std::set<std::size_t> arrays =
            entry == carriedArrays_.end() ? std::set<std::size_t>() : entry->second;
        std::set<std::size_t> variables;
        for (const std::size_t array : arrays)
            variables.insert(arrays_[array].variable);
        for (std::size_t index = 0; index < buffers_.size(); ++index) {
            const ScheduleNode scope = buffers_[index].scope;
            const std::optional<ScheduleNode> declaringLoop = declaringLoops_[index];
            if (scope.depth <= loop.depth
                    ? scope.contains(loop.begin) && arrays.contains(buffers_[index].array)
                    : loop.contains(scope.begin) &&
                          (!declaringLoop || declaringLoop->depth < loop.depth))
                variables.insert(bufferVariables_[index]);
        }
        return variables;
    }

    Stmt lowerLoop(const isl::ast_node_for& astNode) override {
        const std::optional<ScheduleNode> loop = findNestLoop(enclosingLoops_.back());
        const LoopDimension& dimension =
            getLoopDimension(buffered_.schedule, enclosingLoops_.back());
        Stmt stmt = lowerLoopHeader(astNode, dimension.name, enclosingLoops_.back().depth);
        const std::vector<std::size_t> outerBufferVariables = bufferVariables_;
        std::vector<std::size_t> outerVariables = std::exchange(newVariables_, {});
        LoweredLoop info{dimension.name};
        if (loop) {
            declareBuffers(loop);
            info.scheduleLoop = findScheduleLoop(*loop);
            info.carriedVariables = findCarriedVariables(*loop);
        }
        stmt.body = lowerAstNode(astNode.body());
        bufferVariables_ = outerBufferVariables;
        if (loop && info.carriedVariables.empty()) {
            stmt.isParallel = dimension.annotations.isParallel;
            stmt.sourceLocation = findSourceMap(nest_, *loop, maps_);
        }
        if (loop && involvesFloor(*getLoopDimension(nest_.schedule, *loop).scheduleFunction) &&
            !hasPassthroughRegions())
            scaleTileLoop(stmt);
        for (const std::size_t variable : newVariables_)
            if (!result_.loops.contains(variable) && localVariables_.insert(variable).second)
                info.localVariables.push_back(variable);
        result_.loops[stmt.target.index] = std::move(info);
        closeLoopScope(stmt, std::move(outerVariables));
        return stmt;
    }

    /// Accesses the innermost of the first `bufferCount` buffers that holds `use`, or else the
    /// array itself.
    Expression lowerBufferedElement(LocalBuffer::Use use, std::size_t array,
                                    std::size_t bufferCount, std::vector<Expression> subscripts,
                                    const std::vector<Expression>& inductionVariables) {
        for (std::size_t index = bufferCount; index-- > 0;) {
            const LocalBuffer& buffer = buffers_[index];
            if (!buffer.uses.contains(use))
                continue;
            const IndexPrinter printer(buffer.box.offset.space().domain().universe_set(),
                                       std::vector<std::string>(buffer.scope.depth, "i"));
            std::vector<Expression> indices;
            indices.reserve(buffer.dimensions.size());
            for (const std::size_t dimension : buffer.dimensions) {
                const Expression offset = lowerOverCoordinates(
                    printer.buildExpression(buffer.box.offset.at(static_cast<int>(dimension))),
                    inductionVariables);
                indices.push_back(
                    (Polynomial(subscripts[dimension]) - Polynomial(offset)).toExpression());
            }
            return makeReference(bufferVariables_[index], std::move(indices));
        }
        useArray(array);
        return lowerArrayElement(array, std::move(subscripts));
    }

    StmtList lowerCall(std::size_t taskIndex, const std::vector<Expression>& coordinates) override {
        const BufferedTask& task = buffered_.tasks[taskIndex];
        if (task.kind != BufferedTask::Kind::Statement) {
            const LocalBuffer& buffer = buffers_[task.buffer];
            const std::vector element(coordinates.begin() + static_cast<long>(buffer.scope.depth),
                                      coordinates.end());
            const bool isCopyIn = task.kind == BufferedTask::Kind::CopyIn;
            const auto lowerSide = [&](bool isInner) {
                return lowerBufferedElement(*buffer.uses.begin(), buffer.array,
                                            isInner ? task.buffer + 1 : task.buffer, element,
                                            coordinates);
            };
            return {makeAssignStmt(lowerSide(isCopyIn), lowerSide(!isCopyIn), "")};
        }
        const std::size_t index = buffered_.schedule.scheduledStatements[taskIndex].statement;
        const Statement& statement = getKernel().statements[index];
        if (!statement.unsupportedReason.empty())
            for (const Access& access : statement.accesses)
                useArray(access.array);
        const auto iteratorsEnd =
            coordinates.begin() + static_cast<long>(statement.iterators.size());
        const std::vector inductionVariables(iteratorsEnd, coordinates.end());
        return lowerStatement(statement, {coordinates.begin(), iteratorsEnd}, std::to_string(index),
                              [&](std::size_t access, std::vector<Expression> subscripts) {
                                  return lowerBufferedElement(
                                      {task.scheduledStatement, access},
                                      statement.accesses[access].array, buffers_.size(),
                                      std::move(subscripts), inductionVariables);
                              });
    }

    const LiftedRoutine& source_;
    const Variant& variant_;
    EditPlan plan_;
    const SourceMapTable& maps_;
    std::vector<const Stmt*> sourceStmts_ = listStmts(source_.routine.body);
    LoweredParts result_;
    std::set<std::size_t> usedArrays_;
    std::set<std::size_t> localVariables_; ///< Of all loops so far.

    // The part that is being lowered.
    ScheduleNode range_;
    Variant nest_; ///< Its statements, with their lanes expanded.
    CarriedArrays carriedArrays_;
    std::vector<LocalBuffer> buffers_;
    std::vector<std::optional<ScheduleNode>> declaringLoops_; ///< By buffer, in `nest_`.
    std::vector<std::size_t> bufferVariables_;
    BufferedSchedule buffered_;
    std::vector<ScheduleNode> enclosingLoops_; ///< In `buffered_`.
};

/// Removes from the lists of the parts what is an induction variable or local to a loop.
void removeLoopVariables(LoweredParts& lowered) {
    std::set<std::size_t> loopVariables;
    for (const auto& [inductionVariable, loop] : lowered.loops) {
        loopVariables.insert(inductionVariable);
        loopVariables.insert_range(loop.localVariables);
    }
    for (std::vector<std::size_t>& variables : lowered.localVariables)
        std::erase_if(variables,
                      [&](std::size_t variable) { return loopVariables.contains(variable); });
}

} // namespace

void linkSourceParameters(LoweredParts& lowered, const Routine& source) {
    for (std::size_t index = 0; const Variable& variable : lowered.routine.variables) {
        const auto argument = std::ranges::find_if(source.variables, [&](const Variable& other) {
            return variable.isArgument && other.isArgument && other.name == variable.name;
        });
        if (argument != source.variables.end())
            lowered.sourceVariables.try_emplace(index, SourceVariable{static_cast<std::size_t>(
                                                           argument - source.variables.begin())});
        ++index;
    }
}

LoweredParts lowerEditedParts(const LiftedRoutine& source, const Variant& variant, EditPlan plan,
                              const SourceMapTable& maps,
                              const std::function<Routine()>& getMemoryOrderRoutine) {
    bool movesOpaqueStatement = false;
    for (const auto [statement, isKept] :
         std::views::zip(variant.kernel->statements, plan.isStatementKept))
        movesOpaqueStatement |= !isKept && !statement.unsupportedReason.empty();
    LoweredParts lowered = withBudget(analysisBudget, "generating loops for this schedule", [&] {
        return PartLowerer(source, variant, plan, maps,
                           movesOpaqueStatement ? analyzeOpaqueRegions(getMemoryOrderRoutine())
                                                : OpaqueRegionTable())
            .lowerParts();
    });
    removeLoopVariables(lowered);
    return lowered;
}

} // namespace lw
