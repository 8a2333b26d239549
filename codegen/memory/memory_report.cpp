#include "codegen/memory/memory_report.h"

#include "codegen/memory/instruction_mix.h"
#include "codegen/memory/miss_sampling.h"
#include "codegen/memory/working_set.h"
#include "codegen/search/machine.h"
#include "codegen/tasks/tasks.h"
#include "model/dataflow/body_graph.h"
#include "model/kernel/untimed_parts.h"
#include "model/support/errors.h"
#include "model/vectorization/vector_accesses.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace lw {
namespace {

using StrideKind = AccessStride::Kind;

class MemoryReportBuilder {
public:
    explicit MemoryReportBuilder(MemoryReport& report)
        : report_(report), kernel_(*report.variant.kernel), tasks_(buildTasks(report.variant)),
          nest_(tasks_.loopStructure, computeLayouts(), report.caches.lineBytes) {
        for (std::size_t index = 0; const TaskBuffer& memory : tasks_.buffers) {
            report_.arrays.push_back({memory.name, std::nullopt, false, Traffic(report.caches)});
            if (index++ < kernel_.arrays.size())
                report_.arrays.back().array = index - 1;
        }
        report_.statementCosts.assign(report.variant.schedule.scheduledStatements.size(),
                                      {.misses = std::vector<double>(report.caches.levels.size())});
        for (std::size_t task = 0; task < tasks_.tasks.size(); ++task)
            addTask(task);
        if (!operationsByType_.empty())
            report_.dominantType =
                std::ranges::max_element(operationsByType_, {}, [](const auto& entry) {
                    return entry.second;
                })->first;
    }

    void addTraffic(OperationCount operationBudget, const std::stop_token& stopToken) {
        const ScheduleNode rootNode = nest_.getSiblingsAt(0, 0);
        const auto accesses = nest_.getAccesses(rootNode);
        for (std::size_t index = 0; const Traffic& traffic : sampleTraffic(
                                        nest_, report_.caches, operationBudget, stopToken)) {
            attributeTraffic(accesses[index].scheduledIndex, accesses[index].array, traffic);
            ++index;
        }
        std::erase_if(report_.arrays,
                      [](const ArrayTraffic& array) { return array.traffic.accessCount == 0; });
        report_.totalTraffic = Traffic(report_.caches);
        for (ArrayTraffic& array : report_.arrays) {
            // The accesses that were not sampled reuse a line within one statement instance.
            Traffic& arrayTraffic = array.traffic;
            arrayTraffic.reuseHistogram[0] =
                std::max(0.0, arrayTraffic.accessCount - arrayTraffic.coldMisses -
                                  std::reduce(arrayTraffic.reuseHistogram.begin() + 1,
                                              arrayTraffic.reuseHistogram.end()));
            report_.totalTraffic.addTraffic(arrayTraffic);
        }
        report_.footprintBytes =
            report_.totalTraffic.coldMisses * static_cast<double>(report_.caches.lineBytes);
    }

    void addWorkingSets() {
        const Schedule& schedule = report_.variant.schedule;
        for (const ScheduleNode loop : getLoops(schedule)) {
            const std::size_t task = findTaskIndex(loop.begin);
            const std::vector<LoopDimension>& loopDimensions =
                tasks_.loopStructure.scheduledStatements[task].loopDimensions;
            // Threads and SIMD lanes add loop dimensions between those of the user's schedule.
            std::size_t depth = 0;
            for (std::size_t userDepth = 0;; ++depth)
                if (loopDimensions[depth].name != teamLoopName &&
                    loopDimensions[depth].laneCount == 0 && userDepth++ == loop.depth)
                    break;
            WorkingSet& workingSet = report_.workingSets.emplace_back(
                estimateWorkingSet(nest_, nest_.getNodeAt(task, depth)));
            workingSet.loop = loop;
            workingSet.name = getLoopDimension(schedule, loop).name;
        }
    }

    void addInnerLoop() {
        if (report_.operationCount > 0)
            report_.innerLoop = estimateInstructionMix(tasks_, report_.findHottestStatement(),
                                                       detectHostMachine(1).vectorBytes);
    }

    void addStrides() {
        for (std::size_t scheduledIndex = 0; scheduledIndex < report_.statementCosts.size();
             ++scheduledIndex) {
            const Task& task = tasks_.tasks[findTaskIndex(scheduledIndex)];
            const Statement& statement =
                kernel_.statements[report_.variant.schedule.scheduledStatements[scheduledIndex]
                                       .statement];
            if (!statement.unsupportedReason.empty())
                continue;
            const std::vector<std::string> accessLabels = formatBodyAccesses(kernel_, statement);
            const auto firstStrideIndex = std::ssize(report_.strides);
            for (std::size_t index = 0; index < accessLabels.size(); ++index) {
                const Access& access = statement.accesses[index];
                const TaskBuffer& memory = tasks_.buffers[task.references[index].bufferIndex];
                const Array& array = kernel_.arrays[access.array];
                if (array.sizes.empty() || (array.storage == Storage::Private &&
                                            memory.kind == TaskBuffer::Kind::Registers))
                    continue;
                auto strideEntry = std::ranges::find(report_.strides.begin() + firstStrideIndex,
                                                     report_.strides.end(), accessLabels[index],
                                                     &AccessStride::text);
                if (strideEntry == report_.strides.end()) {
                    strideEntry = report_.strides.insert(
                        strideEntry, {scheduledIndex, access.array, accessLabels[index]});
                    computeStride(*strideEntry, task, task.references[index]);
                }
                (access.kind == AccessKind::Read ? strideEntry->isRead : strideEntry->isWritten) =
                    true;
            }
        }
    }

private:
    /// As in the worker, each array is page-aligned.
    std::vector<ArrayLayout> computeLayouts() const {
        constexpr long pageBytes = 4096;
        std::vector<ArrayShape> shapes = computeArrayShapes(kernel_, report_.parameters);
        shapes.resize(tasks_.buffers.size());
        std::vector<ArrayLayout> arrayLayouts;
        long startAddress = 0;
        for (const TaskBuffer& memory : tasks_.buffers) {
            ArrayShape& shape = shapes[arrayLayouts.size()];
            if (memory.kind == TaskBuffer::Kind::Unused)
                shape = {};
            if (memory.kind == TaskBuffer::Kind::Stack)
                shape.extents = memory.sizes;
            for (const isl::pw_aff& size : memory.heapSizes)
                shape.extents.push_back(
                    computeBounds(fixParameters(callIsl(isl_set_from_pw_aff, size))).front().last);
            shape.lowerBounds.resize(shape.extents.size());
            arrayLayouts.emplace_back(shape, static_cast<long>(getByteSize(memory.type)),
                                      startAddress);
            startAddress +=
                (arrayLayouts.back().totalBytes + pageBytes - 1) / pageBytes * pageBytes;
        }
        return arrayLayouts;
    }

    isl::set fixParameters(const isl::set& set) const {
        return lw::fixParameters(set, kernel_, report_.parameters);
    }

    isl::multi_aff fixParameters(const isl::multi_aff& function) const {
        const isl::multi_aff alignedFunction =
            callIsl(isl_multi_aff_align_params, function, (*kernel_.context).space());
        const std::size_t parameterCount = report_.parameters.size();
        const isl::multi_aff extendedFunction =
            callIsl(isl_multi_aff_move_dims, alignedFunction, isl_dim_in, 0, isl_dim_param, 0,
                    parameterCount);
        const isl::space space =
            fixParameters(alignedFunction.space().domain().universe_set()).space();
        std::vector<isl::aff> components;
        for (const long value : report_.parameters)
            components.push_back(makeConstantAff(space, value));
        for (std::size_t index = 0; index < space.universe_set().tuple_dim(); ++index)
            components.push_back(makeCoordinateAff(space, index));
        return extendedFunction.pullback(makeMultiAff(space, components));
    }

    std::size_t findTaskIndex(std::size_t scheduledIndex) const {
        return std::ranges::find(tasks_.tasks, std::optional(scheduledIndex),
                                 &Task::scheduledStatementIndex) -
               tasks_.tasks.begin();
    }

    void addTask(std::size_t index) {
        const Task& task = tasks_.tasks[index];
        const isl::set taskPoints = fixParameters(task.points);
        if (task.scheduledStatementIndex) {
            const std::size_t statement =
                report_.variant.schedule.scheduledStatements[*task.scheduledStatementIndex]
                    .statement;
            if (!kernel_.statements[statement].unsupportedReason.empty())
                return;
            StatementCost& cost = report_.statementCosts[*task.scheduledStatementIndex];
            cost.iterationCount = nest_.countPoints(taskPoints);
            cost.operationCount = // A copy counts as one.
                cost.iterationCount *
                std::max(1.0, static_cast<double>(countOperations(task.body)));
            report_.operationCount += cost.operationCount;
            if (!task.body.empty())
                operationsByType_[task.body.back().value.type] += cost.operationCount;
        }
        for (const BufferReference& reference : task.references) {
            if (tasks_.buffers[reference.bufferIndex].kind == TaskBuffer::Kind::Registers)
                continue;
            ArrayTraffic& array = report_.arrays[reference.bufferIndex];
            const isl::set points = reference.guard
                                        ? taskPoints.intersect(fixParameters(*reference.guard))
                                        : taskPoints;
            const double accessCount = nest_.countPoints(points);
            array.traffic.accessCount += accessCount;
            if (reference.isIndirect) {
                addIndirectTraffic(index, reference.bufferIndex, accessCount);
                continue;
            }
            reference.subscripts.foreach_piece(
                [&](const isl::set& pieceDomain, const isl::multi_aff& accessFunction) {
                    nest_.addAccess(index, reference.bufferIndex,
                                    reference.subscripts.n_piece() == 1
                                        ? points
                                        : points.intersect(fixParameters(pieceDomain)),
                                    fixParameters(accessFunction));
                });
        }
    }

    /// Counts one indirect access per task and memory, since the write of an update hits the line
    /// that it read.
    void addIndirectTraffic(std::size_t task, std::size_t memory, double accessCount) {
        report_.arrays[memory].isIndirect = true;
        if (indirectAccesses_.emplace(task, memory).second)
            attributeTraffic(
                task, memory,
                estimateRandomTraffic(accessCount, nest_.getLayouts()[memory], report_.caches));
    }

    /// The misses of a copy task are attributed to the nearest statement that it serves.
    void attributeTraffic(std::size_t task, std::size_t memory, const Traffic& traffic) {
        report_.arrays[memory].traffic.addTraffic(traffic);
        std::size_t scheduledIndex = report_.statementCosts.size() - 1;
        for (std::size_t laterTask = tasks_.tasks.size(); laterTask-- > task;)
            scheduledIndex =
                tasks_.tasks[laterTask].scheduledStatementIndex.value_or(scheduledIndex);
        for (std::size_t level = 0; const double misses : traffic.misses)
            report_.statementCosts[scheduledIndex].misses[level++] += misses;
    }

    void computeStride(AccessStride& stride, const Task& task,
                       const BufferReference& reference) const {
        const TaskBuffer& memory = tasks_.buffers[reference.bufferIndex];
        const ArrayLayout& layout = nest_.getLayouts()[reference.bufferIndex];
        stride.elementBytes = layout.elementBytes;
        stride.isPacked = memory.kind == TaskBuffer::Kind::Stack &&
                          kernel_.arrays[stride.array].storage != Storage::Private;
        if (reference.isIndirect || memory.kind == TaskBuffer::Kind::Registers) {
            stride.kind = reference.isIndirect ? StrideKind::Indirect : StrideKind::InRegisters;
            return;
        }
        const std::size_t dimensionCount =
            task.isVector ? task.points.tuple_dim() : task.getLoopDepth();
        if (dimensionCount == 0)
            return;
        const int innerDimension = static_cast<int>(dimensionCount) - 1;
        const isl::val step =
            isTrue(isl_set_involves_locals(task.points.get()))
                ? keepLeadingDimensions(task.points, dimensionCount).stride(innerDimension).max(1)
                : makeIslValue(1);
        std::set<long> byteStrides;
        reference.subscripts.foreach_piece([&](const isl::set&,
                                               const isl::multi_aff& accessFunction) {
            long bytes = 0;
            for (int dimension = 0; std::cmp_less(dimension, accessFunction.size()); ++dimension) {
                const isl::aff subscript = accessFunction.at(dimension);
                const isl::aff subscriptDelta =
                    subscript.pullback(makeShiftFunction(subscript, innerDimension, step))
                        .sub(subscript)
                        .gist(task.points);
                if (subscriptDelta.is_cst() && subscriptDelta.constant_val().is_int())
                    bytes += toLong(subscriptDelta.constant_val()) * layout.strides[dimension];
                else
                    stride.kind = StrideKind::Irregular;
            }
            byteStrides.insert(bytes);
        });
        // Where a subscript is clamped at a boundary, the larger stride is the typical one.
        for (const long bytes : byteStrides)
            stride.strideBytes =
                std::abs(bytes) > std::abs(stride.strideBytes) ? bytes : stride.strideBytes;
    }

    /// Returns the function that adds `step` to coordinate `index` of a point in the domain of
    /// `function`.
    static isl::multi_aff makeShiftFunction(const isl::aff& function, int index,
                                            const isl::val& step) {
        const isl::multi_aff identity = function.space().domain().identity_multi_aff_on_domain();
        return identity.set_at(index, identity.at(index).add_constant(step));
    }

    MemoryReport& report_;
    const Kernel& kernel_;
    TaskNest tasks_;
    AccessNest nest_;
    std::map<ScalarType, double> operationsByType_;
    std::set<std::pair<std::size_t, std::size_t>> indirectAccesses_;
};

} // namespace

MemoryReport buildMemoryReport(const Variant& variant, const ParameterValues& parameters,
                               const CacheHierarchy& caches, ReportDetail detail,
                               const std::stop_token& stopToken) {
    if (const std::string runBlocker = findRunBlocker(*variant.kernel); !runBlocker.empty())
        throw LimitExceeded(runBlocker);
    MemoryReport report{variant, parameters, caches};
    runWithinBudget(analysisBudget, "estimating the misses of this schedule", [&] {
        MemoryReportBuilder builder(report);
        builder.addTraffic(detail == ReportDetail::Full ? defaultSamplingBudget
                                                        : defaultSamplingBudget / 5,
                           stopToken);
        if (detail == ReportDetail::Coarse)
            return;
        builder.addWorkingSets();
        builder.addStrides();
        builder.addInnerLoop();
    });
    return report;
}

} // namespace lw
