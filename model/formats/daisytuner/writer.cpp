// Replaces the edited parts of a Daisytuner file by new loops, with one tasklet per block.
#include "model/expression/polynomial.h"
#include "model/formats/daisytuner/daisytuner.h"
#include "model/formats/daisytuner/loop_reductions.h"
#include "model/formats/daisytuner/lowering.h"
#include "model/formats/daisytuner/new_containers.h"
#include "model/formats/daisytuner/opaque_subgraph.h"
#include "model/formats/daisytuner/operations.h"
#include "model/formats/daisytuner/reader.h"
#include "model/support/lenient_json.h"
#include "model/support/text.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace lw {
namespace daisytuner {
namespace {

/// The assignments of one node are independent, so new code goes before or after all of them.
std::string getInsertionLocation(const Stmt& stmt) {
    return stmt.sourceLocation.substr(0, stmt.sourceLocation.find("/assignments/"));
}

/// The last removed node follows the allocations of all that is replaced.
InsertionPoint chooseInsertionPoint(const EditedPart& part) {
    if (!part.removedStmts.empty())
        return {getInsertionLocation(*part.removedStmts.back())};
    if (part.nextStmt == nullptr)
        return {getInsertionLocation(*part.previousStmt), true};
    if (part.previousStmt != nullptr &&
        part.previousStmt->sourceLocation == part.nextStmt->sourceLocation)
        throw WiderEditRequest({part.nextStmt->sourceLocation});
    return {getInsertionLocation(*part.nextStmt)};
}

/// The lifted assignments of a node share its location, and an opaque one has its own.
std::set<std::string> listRemovedLocations(const Json& document, const EditedGraph& graph) {
    const std::vector<const Stmt*> sourceStmts = listStmts(graph.sourceRoutine.body);
    std::set<std::string> locations;
    for (const EditedPart& part : graph.lowered.parts)
        for (const Stmt* stmt : part.removedStmts) {
            const std::size_t assignmentCount =
                getArrayOrEmpty(document.at(Json::json_pointer(stmt->sourceLocation)),
                                "assignments")
                    .size();
            if (assignmentCount == 0)
                locations.insert(stmt->sourceLocation);
            for (std::size_t index = 0; index < assignmentCount; ++index)
                if (std::string location =
                        makeElementPointer(stmt->sourceLocation, "assignments", index);
                    !std::ranges::contains(sourceStmts, location, &Stmt::sourceLocation))
                    locations.insert(std::move(location));
        }
    return locations;
}

EditContext buildEditContext(const Json& document, const EditedGraph& graph) {
    EditContext context{document, graph, detectFormatVersion(JsonField(document)), PointsToMap(),
                        listRemovedLocations(document, graph)};
    for (const EditedPart& part : graph.lowered.parts)
        context.pointsToMap.addresses[chooseInsertionPoint(part).location];
    for (const PassthroughRegion& region : graph.lowered.passthroughRegions)
        context.pointsToMap.addresses[region.sourceLocation];
    readFunction(document, context.pointsToMap);
    return context;
}

/// A statement with a `return` stands for all that follows it in the function.
DocumentEdits listRemovals(const EditContext& context) {
    DocumentEdits edits{context.removedLocations};
    bool isAfterReturn = false;
    for (std::size_t index = 0; const Json& child : context.document["root"]["children"]) {
        isAfterReturn |=
            context.removedLocations.contains(makeElementPointer("/root", "children", index)) &&
            computeUsage(JsonField(child)).hasReturn;
        if (isAfterReturn)
            edits.removedLocations.insert({makeElementPointer("/root", "children", index),
                                           makeElementPointer("/root", "transitions", index)});
        ++index;
    }
    return edits;
}

/// New code does not assign the file's pointers. A node that uses one after the loop that set it is
/// opaque, and would lose its target.
void requireKeptPointers(const EditContext& context) {
    NameSet lostPointers;
    for (const auto& [pointer, location] : context.pointsToMap.pointerAssignments)
        if (context.isDropped(location) && !context.removedLocations.contains(location))
            lostPointers.insert(pointer);
    for (const Stmt* stmt : listStmts(context.graph.sourceRoutine.body)) {
        if (lostPointers.empty() || stmt->unsupportedReason.empty() ||
            std::ranges::any_of(context.removedLocations, [&](const std::string& location) {
                return isWithinLocation(stmt->sourceLocation, location);
            }))
            continue;
        const Json& node = context.getControlNode(stmt->sourceLocation);
        const NameSet assignedNames = computeUsage(JsonField(node)).assignedContainers;
        for (const std::string& name : collectReferencedNames(node, {"debug_info"}))
            if (lostPointers.contains(name) && !assignedNames.contains(name))
                throw LimitExceeded("the pointer " + quoteExcerpt(name) +
                                    " is set in a loop that a step has changed, and used after it");
    }
}

/// The containers that the `root` of `source` uses, and that nothing in `root` or in the interface
/// needs.
NameSet findObsoleteContainers(const Json& source, const Json& root) {
    const NameSet formerNames = collectReferencedNames(source["root"], {"debug_info"});
    NameSet neededNames = collectReferencedNames(root, {"debug_info"});
    neededNames.merge(collectReferencedNames(source["containers"], {}));
    neededNames.insert_range(getInterfaceNames(JsonField(source)));
    NameSet names;
    for (const auto& [name, type] : source["containers"].items())
        if (formerNames.contains(name) && !neededNames.contains(name))
            names.insert(name);
    return names;
}

class PartWriter {
public:
    explicit PartWriter(const EditContext& context)
        : context_(context), lowered_(context.graph.lowered),
          routine_(lowerToTasklets(lowered_.routine, context.formatVersion)),
          builder_(context.formatVersion, findHighestId(context.document)),
          edits_(listRemovals(context)), subgraphs_(extractSubgraphs(context)),
          containers_(context, routine_, listReservedNames(), builder_, edits_) {
        if (context.formatVersion == FormatVersion::Current)
            for (const Stmt* stmt : listStmts(lowered_.routine.body))
                if (stmt->kind == Stmt::Kind::Loop)
                    reductions_[stmt->target.index] = findLoopReductions(
                        *stmt, lowered_.loops.at(stmt->target.index).carriedVariables);
    }

    Json buildDocument() {
        for (const auto& [part, code] : std::views::zip(lowered_.parts, routine_.body)) {
            if (code.body.empty())
                continue;
            part_ = &part;
            isInParallelMap_ = std::ranges::any_of(part.enclosingStmts, &Stmt::isParallel);
            const InsertionPoint point = chooseInsertionPoint(part);
            containers_.beginPart(part, point);
            const Json::array_t children = writeStmts(code.body);
            Json::array_t& nodes =
                (point.isAfterNode ? edits_.nodesAfter : edits_.nodesBefore)[point.location];
            nodes.append_range(containers_.takePartPrologue());
            nodes.append_range(children);
        }
        builder_.setDebugInfo(nullptr);
        Json result = context_.document;
        result["root"] = applyEdits(std::move(result["root"]), edits_, builder_);
        containers_.completeDocument(result);
        for (const std::string& name : findObsoleteContainers(context_.document, result["root"]))
            result["containers"].erase(name);
        if (context_.formatVersion != FormatVersion::June2025)
            result["element_counter"] = builder_.getHighestId();
        return result;
    }

private:
    /// A new container may take the name of one that only the replaced code used.
    NameSet listReservedNames() const {
        JsonBuilder scratchBuilder = builder_;
        const NameSet obsoleteNames = findObsoleteContainers(
            context_.document, applyEdits(context_.document["root"], edits_, scratchBuilder));
        NameSet names;
        for (const auto& [name, type] : context_.document["containers"].items())
            if (!obsoleteNames.contains(name))
                names.insert(name);
        for (const auto& [variable, source] : lowered_.sourceVariables)
            names.insert(context_.graph.sourceRoutine.variables[source.index].name);
        for (const auto& [variable, allocation] : context_.pointsToMap.allocations)
            names.insert(allocation.pointer);
        for (const OpaqueSubgraph& subgraph : subgraphs_)
            names.insert_range(subgraph.containers);
        return names;
    }

    /// New nodes point to the same source lines as the node at `location`.
    void copyDebugInfo(const std::string& location) {
        builder_.setDebugInfo(
            getMemberOrNull(context_.document.at(Json::json_pointer(location)), "debug_info"));
    }

    Json writeOperation(const Stmt& stmt) {
        const Expression& value = stmt.value;
        const Operand target = containers_.makeOperand(stmt.target);
        if (value.kind != Expression::Kind::Call)
            return builder_.makeTaskletBlock(0, {containers_.makeOperand(value)}, target);
        std::vector<Operand> inputs;
        inputs.reserve(value.operands.size());
        for (const Expression& input : value.operands)
            inputs.push_back(containers_.makeOperand(input));
        if (const auto code =
                findTaskletCode(context_.formatVersion, value.function, value.operands[0].type))
            return builder_.makeTaskletBlock(*code, inputs, target);
        if (context_.formatVersion == FormatVersion::June2025)
            throw LimitExceeded("the 2025 format has no tasklet for " + value.function);
        return builder_.makeMathCallBlock(value.function, inputs, target);
    }

    Json writeAssignment(const Stmt& stmt) {
        if (!stmt.sourceLocation.empty())
            copyDebugInfo(
                context_.graph.statementLocations[std::stoul(stmt.sourceLocation)].back());
        Json block = writeOperation(stmt);
        markOrigin(block["dataflow"]["nodes"][0], context_.graph, {&stmt});
        return block;
    }

    Json writeOpaqueSubgraph(std::size_t regionIndex) {
        const OpaqueSubgraph& subgraph = subgraphs_[regionIndex];
        const PassthroughRegion& region = lowered_.passthroughRegions[regionIndex];
        Json children = Json::array();
        const auto copyScalar = [&](const Operand& source, const Operand& target) {
            if (source.dataNode != target.dataNode)
                children.push_back(builder_.makeTaskletBlock(0, {source}, target));
        };
        const auto isKeptIndex = [&](const std::string& name) {
            return std::ranges::any_of(part_->enclosingStmts, [&](const Stmt* stmt) {
                return stmt->kind == Stmt::Kind::Loop &&
                       context_.graph.sourceRoutine.variables[stmt->target.index].name == name;
            });
        };
        for (const auto& [name, value] : subgraph.scalarInputs)
            if (!isKeptIndex(name))
                copyScalar(containers_.makeOperand(value), containers_.makeScalarOperand(name));
        for (const auto& [name, pointer] : subgraph.pointers)
            if (std::optional<Json> block =
                    containers_.restorePointer(name, pointer.address, pointer.array, region))
                children.push_back(*std::move(block));
        children.push_back(subgraph.isWholeNode
                               ? builder_.copyWithUnusedIds(subgraph.node, copiedIds_)
                               : builder_.copyWithNewIds(subgraph.node));
        for (const auto& [name, value] : subgraph.scalarOutputs)
            copyScalar(containers_.makeScalarOperand(name), containers_.makeOperand(value));
        return children.size() == 1 ? children[0] : builder_.makeSequence(std::move(children));
    }

    Json writeLoop(const Stmt& loop) {
        const std::size_t inductionVariable = loop.target.index;
        const Polynomial end = Polynomial(loop.condition.operands[1]) + Polynomial(1);
        LoopHeaderText header{containers_.bindVariable(inductionVariable),
                              containers_.formatExpression(loop.value),
                              containers_.formatExpression(end.toExpression()), loop.step};
        header.usesThreads = loop.isParallel;
        // In the 2025 format, any outermost map may run on threads.
        header.isMap = lowered_.loops.at(inductionVariable).carriedVariables.empty() &&
                       (context_.formatVersion != FormatVersion::June2025 || loop.isParallel ||
                        (isInParallelMap_ && isMap(loop)));
        for (const auto& [variable, operation] : reductions_[inductionVariable])
            header.reductions[containers_.bindVariable(variable)] = operation;

        const bool wasInParallelMap =
            std::exchange(isInParallelMap_, isInParallelMap_ || loop.isParallel);
        Json body = writeStmts(loop.body);
        isInParallelMap_ = wasInParallelMap;
        if (!loop.sourceLocation.empty())
            copyDebugInfo(loop.sourceLocation);
        Json node = builder_.makeLoop(header, std::move(body));
        if (loop.isParallel && !loop.sourceLocation.empty()) // It may have a thread count.
            if (const Json& schedule =
                    getMemberOrNull(context_.getControlNode(loop.sourceLocation), "schedule_type");
                toDisplayText(schedule, "value") == "CPU_PARALLEL")
                node["schedule_type"] = schedule;
        markOrigin(node, context_.graph, {&loop});
        return node;
    }

    Json writeStmt(const Stmt& stmt) {
        if (!stmt.unsupportedReason.empty())
            return writeOpaqueSubgraph(&lowered_.getPassthroughRegion(stmt) -
                                       lowered_.passthroughRegions.data());
        if (stmt.kind == Stmt::Kind::Assign)
            return writeAssignment(stmt);
        if (stmt.kind == Stmt::Kind::Loop)
            return writeLoop(stmt);
        const std::string condition = containers_.formatExpression(stmt.condition);
        Json thenBody = writeStmts(stmt.body);
        return builder_.makeBranch(condition, std::move(thenBody), writeStmts(stmt.elseBody));
    }

    Json::array_t writeStmts(const std::vector<Stmt>& stmts) {
        Json::array_t children;
        children.reserve(stmts.size());
        for (const Stmt& stmt : stmts)
            children.push_back(writeStmt(stmt));
        return children;
    }

    const EditContext& context_;
    const LoweredParts& lowered_;
    Routine routine_;
    JsonBuilder builder_;
    DocumentEdits edits_;
    std::vector<OpaqueSubgraph> subgraphs_; ///< One per passthrough region.
    NewContainers containers_;
    /// By induction variable: the result of findLoopReductions.
    std::map<std::size_t, std::map<std::size_t, std::string>> reductions_;
    std::set<Json> copiedIds_;
    const EditedPart* part_ = nullptr;
    bool isInParallelMap_ = false;
};

} // namespace
} // namespace daisytuner

void editDaisytuner(Json& document, const EditedGraph& graph) {
    const daisytuner::EditContext context = daisytuner::buildEditContext(document, graph);
    daisytuner::requireKeptPointers(context);
    Json result = daisytuner::PartWriter(context).buildDocument();
    document = std::move(result);
}

} // namespace lw
