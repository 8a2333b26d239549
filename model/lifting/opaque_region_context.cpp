#include "model/lifting/opaque_region_context.h"

#include <algorithm>

namespace lw {
namespace {

using Kind = Expression::Kind;
using VariableSet = std::set<std::size_t>;

/// Adds to `exposedReads` the upward-exposed reads of `stmt`: the variables that it may read before
/// it assigns them.
void collectExposedReads(const Stmt& stmt, VariableSet& assignedVariables,
                         VariableSet& exposedReads) {
    VariableSet reads(stmt.accessedVariables.begin(), stmt.accessedVariables.end());
    collectVariables(stmt.value, reads);
    for (const Expression& subscript : stmt.target.operands)
        collectVariables(subscript, reads);
    const auto recordExposedReads = [&] {
        std::ranges::set_difference(reads, assignedVariables,
                                    std::inserter(exposedReads, exposedReads.end()));
    };
    recordExposedReads();
    if (stmt.target.kind == Kind::Variable && stmt.target.operands.empty())
        assignedVariables.insert(stmt.target.index);
    collectVariables(stmt.condition, reads);
    recordExposedReads();
    for (const std::vector<Stmt>* block : {&stmt.body, &stmt.elseBody})
        for (VariableSet assignedInBlock = assignedVariables; const Stmt& nestedStmt : *block)
            collectExposedReads(nestedStmt, assignedInBlock, exposedReads);
}

class OpaqueRegionAnalyzer {
public:
    /// Statements may share a sourceLocation, so each one's is replaced by its index in program
    /// order.
    explicit OpaqueRegionAnalyzer(Routine& routine) {
        numberStmts(routine.body);
        operations_ = flattenRoutine(routine);
    }

    OpaqueRegionTable buildTable() const {
        OpaqueRegionTable table{
            {}, operations_.variables, operations_.privateDepths, operations_.parameterVariables};
        std::map<std::size_t, const Operation*> latestAssignments;
        for (const Operation& operation : operations_.operationList)
            if (operation.unsupportedReason.empty())
                latestAssignments[operation.target.index] = &operation;
            else
                table.regions.push_back(buildRegionContext(operation, latestAssignments));
        return table;
    }

private:
    void numberStmts(std::vector<Stmt>& stmts) {
        for (Stmt& stmt : stmts) {
            if (stmt.kind == Stmt::Kind::Loop)
                loopsByVariable_[stmt.target.index].insert(stmts_.size());
            sourceLocations_.push_back(stmt.sourceLocation);
            stmt.sourceLocation = std::to_string(stmts_.size());
            stmts_.push_back(&stmt);
            numberStmts(stmt.body);
            numberStmts(stmt.elseBody);
        }
    }

    /// Whether `assignment` always executes before `opaqueOperation`, with no loop over its
    /// variable in between.
    bool isReachingDefinition(const Operation& assignment, const Operation& opaqueOperation) const {
        const auto loops = loopsByVariable_.find(assignment.target.index);
        if (loops == loopsByVariable_.end())
            return true;
        const auto nextLoop = loops->second.upper_bound(std::stoul(assignment.sourceLocation));
        return (nextLoop == loops->second.end() ||
                *nextLoop >= std::stoul(opaqueOperation.sourceLocation)) &&
               assignment.domain == opaqueOperation.domain &&
               assignment.guard == opaqueOperation.guard &&
               std::ranges::equal(assignment.loops, opaqueOperation.loops, {}, &EnclosingLoop::id,
                                  &EnclosingLoop::id);
    }

    OpaqueRegionContext
    buildRegionContext(const Operation& opaqueOperation,
                       const std::map<std::size_t, const Operation*>& latestAssignments) const {
        const Stmt& stmt = *stmts_[std::stoul(opaqueOperation.sourceLocation)];
        OpaqueRegionContext context{
            .sourceLocation = sourceLocations_[std::stoul(opaqueOperation.sourceLocation)],
            .isSelfContained = !stmt.unsupportedReason.empty() || stmt.kind == Stmt::Kind::Loop,
            .guard = opaqueOperation.guard};
        for (const VariableSet* variableSet : {&opaqueOperation.reads, &opaqueOperation.writes})
            context.accessedVariables.insert(context.accessedVariables.end(), variableSet->begin(),
                                             variableSet->end());
        for (std::size_t depth = 0; const EnclosingLoop& loop : opaqueOperation.loops) {
            context.knownValues[stmts_[std::stoul(loop.sourceLocation)]->target.index] =
                makeVariable(Kind::Iterator, depth++, ScalarType::Int64);
            context.liftedDimensionCount +=
                sourceLocations_[std::stoul(loop.sourceLocation)] == context.sourceLocation ? 1 : 0;
        }
        context.sharesSourceLocation =
            context.liftedDimensionCount > 0 ||
            std::ranges::count(operations_.operationList, context.sourceLocation,
                               [&](const Operation& operation) {
                                   return sourceLocations_[std::stoul(operation.sourceLocation)];
                               }) > 1;

        VariableSet assignedVariables;
        VariableSet exposedReads;
        collectExposedReads(stmt, assignedVariables, exposedReads);
        for (const std::size_t readVariable : exposedReads) {
            if (context.knownValues.contains(readVariable) ||
                operations_.parameterVariables.contains(readVariable))
                continue;
            const auto lastAssignment = latestAssignments.find(readVariable);
            const bool isAssigned = lastAssignment != latestAssignments.end() &&
                                    isReachingDefinition(*lastAssignment->second, opaqueOperation);
            if (std::ranges::contains(context.accessedVariables, readVariable)) {
                if (loopsByVariable_.contains(readVariable) && !isAssigned)
                    context.unavailableVariables.insert(readVariable);
            } else if (isAssigned && !containsKind(lastAssignment->second->value, Kind::Variable) &&
                       !operations_.variables[readVariable].isArgument) {
                context.knownValues[readVariable] = lastAssignment->second->value;
            } else {
                context.unavailableVariables.insert(readVariable);
            }
        }
        return context;
    }

    std::vector<const Stmt*> stmts_;
    std::vector<std::string> sourceLocations_;
    /// Values are indices into stmts_.
    std::map<std::size_t, std::set<std::size_t>> loopsByVariable_;
    FlatRoutine operations_;
};

} // namespace

OpaqueRegionTable analyzeOpaqueRegions(Routine routine) {
    return OpaqueRegionAnalyzer(routine).buildTable();
}

} // namespace lw
