#include "codegen/c/openmp.h"

#include "codegen/c/linear_index.h"
#include "codegen/c/thread_state.h"
#include "model/kernel/schedule_export.h"

#include <fmt/core.h>

#include <algorithm>

namespace lw {

CodeLines prependOpenMpDirective(const std::string& directive, CodeLines statement,
                                 std::optional<ScheduleNode> node) {
    statement.insert(statement.begin(),
                     {{"#ifdef _OPENMP"}, {"#pragma omp " + directive, node}, {"#endif"}});
    return statement;
}

std::string chooseLoopDirective(const TaskNest& nest, const Schedule& schedule, ScheduleNode loop,
                                bool isInTeam) {
    std::string directive = "for";
    if (isInnermost(schedule, loop)) {
        // A buffer that is allocated once is reused by all iterations of one thread.
        const auto usesSharedBuffer = [&](const BufferReference& reference) {
            const TaskBuffer& memory = nest.buffers[reference.bufferIndex];
            return memory.isAllocatedOnce && memory.scopeDepth > loop.depth;
        };
        const auto preventsSimd = [&](const Task& task) {
            return !task.laneCounts.empty() ||
                   std::ranges::any_of(task.references, usesSharedBuffer);
        };
        const bool canUseSimd =
            !isInTeam &&
            std::none_of(&nest.tasks[loop.begin], &nest.tasks[loop.end - 1] + 1, preventsSimd);
        // Without `simd`, OpenMP hides `restrict`.
        return canUseSimd ? directive + " simd" : directive;
    }
    if (hasUniformWorkload(schedule, loop))
        return directive;
    // Dynamic scheduling pays off for long iterations. Partial sums need a static assignment.
    const auto isDeepNest = [&](ScheduleNode child) {
        return isLoop(schedule, child) && !isInnermost(schedule, child);
    };
    return directive + (!isInTeam && std::ranges::any_of(getChildren(schedule, loop), isDeepNest)
                            ? " schedule(dynamic)"
                            : " schedule(static, 1)");
}

CodeLines makeThreadTeam(CodeLines body, const std::string& teamSizeName,
                         bool sharesFloatingPointState) {
    CodeLines teamBody = prependOpenMpDirective("atomic", {{teamSizeName + "++;"}});
    appendLines(teamBody, prependOpenMpDirective("barrier", {}));
    appendLines(teamBody, std::move(body));
    CodeLines lines = makeParallelRegion(std::move(teamBody), sharesFloatingPointState);
    lines.insert(lines.begin(), {"int " + teamSizeName + " = 0;"});
    return makeBlock({}, std::move(lines), true);
}

CodeLines runOnFirstThread(CodeLines body, const std::string& indexName) {
    return prependOpenMpDirective(
        "for schedule(static, 1)",
        makeBlock({fmt::format("for (int {0} = 0; {0} < 1; {0}++)", indexName)}, std::move(body),
                  true));
}

CodeLines makeOrderedRegion(CodeLines body, const std::string& teamSizeName) {
    return prependOpenMpDirective(
        "for ordered schedule(static, 1)",
        makeBlock({fmt::format("for (int {0} = 0; {0} < {1}; {0}++)", laneName, teamSizeName)},
                  prependOpenMpDirective("ordered", makeBlock({}, std::move(body), true)), true));
}

} // namespace lw
