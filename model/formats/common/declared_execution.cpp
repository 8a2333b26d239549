#include "model/formats/common/declared_execution.h"

#include "model/analysis/declared_threads.h"
#include "model/support/json_input.h"

#include <algorithm>

namespace lw {

void applyDeclaredExecution(LiftResult& liftResult, const Json& document,
                            LibraryNodeClassifier classifyLibraryNode) {
    const auto classifyLocation = [&](const std::string& sourceLocation) {
        const Json::json_pointer pointer(sourceLocation);
        return document.contains(pointer) && document.at(pointer).is_object()
                   ? classifyLibraryNode(document.at(pointer))
                   : LibraryNodeExecution();
    };
    Kernel& kernel = liftResult.kernel;
    for (Statement& statement : kernel.statements) {
        for (const std::string& sourceLocation : statement.iteratorSourceLocations)
            statement.isIteratorParallel.push_back(classifyLocation(sourceLocation).usesThreads);
        for (const std::string& sourceLocation : statement.sourceLocations)
            if (statement.blasRoutine.empty() && statement.unsupportedReason.empty()) {
                const LibraryNodeExecution execution = classifyLocation(sourceLocation);
                statement.blasRoutine = execution.blasRoutine;
                if (!execution.note.empty() &&
                    !std::ranges::contains(liftResult.notes, execution.note))
                    liftResult.notes.push_back(execution.note);
            }
    }
    for (const Schedule schedule = liftResult.declaredParallelSchedule.value_or(Schedule());
         const ScheduledStatement& scheduledStatement : schedule.scheduledStatements)
        for (std::size_t depth = 0; depth < scheduledStatement.loopDimensions.size(); ++depth)
            if (scheduledStatement.loopDimensions[depth].annotations.isParallel)
                kernel.statements[scheduledStatement.statement].isIteratorParallel[depth] = true;
    kernel.originalSchedule = addDeclaredThreads(std::make_shared<const Kernel>(kernel));
}

} // namespace lw
