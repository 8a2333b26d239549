#include "model/formats/dace/graph_labels.h"
#include "model/formats/dace/readers.h"
#include "model/support/lenient_json.h"
#include "model/support/limits.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <ranges>
#include <span>
#include <utility>

namespace lw::dace {
namespace {

Polynomial computeVolume(std::span<const Polynomial> shape) {
    Polynomial volume(1);
    for (const Polynomial& size : shape)
        volume = volume * size;
    return volume;
}

/// The element of `data` at `linearIndex` in row-major order.
Expression getElementAtLinearIndex(const DataView& data, const Expression& linearIndex) {
    const std::vector<Polynomial>& shape = data.getLayout().shape;
    std::vector<Expression> indices;
    for (std::size_t dimension = 0; dimension < shape.size(); ++dimension) {
        const Expression quotient =
            dimension + 1 == shape.size()
                ? linearIndex
                : makeBinary(linearIndex, Operator::Divide,
                             computeVolume(std::span(shape).subspan(dimension + 1)).toExpression());
        indices.push_back(dimension == 0 ? quotient
                                         : makeBinary(quotient, Operator::Remainder,
                                                      shape[dimension].toExpression()));
    }
    return data.getElement(indices);
}

class StateReader {
public:
    StateReader(Scope& scope, const JsonField& state) : scope_(scope), graph_(scope, state) {}

    StmtList readNodes(std::optional<std::size_t> entry) {
        StmtList stmts;
        for (const std::size_t node : graph_.sortTopologically(entry))
            try {
                appendStmts(stmts, readNodeWithMemletMarkers(node));
                if (graph_.getNodeType(node) == "LibraryNode" && isSubgraphRequested(node))
                    saveSubgraph(node, graph_.extractSubgraph(node));
            } catch (const UnsupportedError& error) {
                OpaqueSubgraph subgraph = graph_.extractSubgraph(node);
                stmts.push_back(buildOpaqueStmt(scope_, subgraph, error.what(),
                                                graph_.getNode(node).getPointer()));
                if (isSubgraphRequested(node))
                    saveSubgraph(node, std::move(subgraph));
            }
        return stmts;
    }

private:
    bool isSubgraphRequested(std::size_t node) const {
        return scope_.getContext().requestedSubgraphs.contains(graph_.getNode(node).getPointer());
    }

    void saveSubgraph(std::size_t node, OpaqueSubgraph subgraph) {
        scope_.getContext().subgraphs.insert_or_assign(graph_.getNode(node).getPointer(),
                                                       std::move(subgraph));
    }

    /// Saves the map at `entry` without its lifted dimensions, whose parameters become symbols.
    void saveMapSubgraph(std::size_t entry, const std::vector<Expression>& inductionVariables) {
        OpaqueSubgraph subgraph = graph_.extractSubgraph(entry);
        Json& attributes = subgraph.region["nodes"][1]["nodes"][0]["attributes"];
        const std::size_t liftedDimensionCount =
            scope_.getContext().requestedSubgraphs.at(graph_.getNode(entry).getPointer());
        for (std::size_t index = 0; index < liftedDimensionCount; ++index) {
            subgraph.symbols[attributes["params"][0]] = inductionVariables.at(index);
            attributes["params"].erase(0);
            attributes["range"]["ranges"].erase(0);
        }
        saveSubgraph(entry, std::move(subgraph));
    }

    struct MemletGroup {
        std::vector<SubscriptBox> boxes;
        std::vector<std::string> labels;
        bool isRestrictive = true; ///< Each memlet has a box, and none is the whole variable.
    };

    /// Reads `node`, and records that it may only access the subsets of its outer memlets.
    StmtList readNodeWithMemletMarkers(std::size_t node) {
        ReadContext& context = scope_.getContext();
        const std::size_t earlierCount = context.irregularAccesses.size();
        StmtList body = readNode(node);
        const std::set<std::size_t> irregularVariables(
            std::from_range, context.irregularAccesses | std::views::drop(earlierCount));
        const std::string& type = graph_.getNodeType(node);
        if (body.empty() || type == "AccessNode")
            return body;
        std::map<std::size_t, MemletGroup> groups;
        bool hasRange = false;
        for (const Memlet* memlet : graph_.getOuterMemlets(node))
            try {
                const DataView subset = graph_.resolveSubset(*memlet);
                const std::optional<SubscriptBox> box = subset.computeBoundingBox();
                MemletGroup& group = groups[subset.getVariableIndex()];
                group.isRestrictive &= box && !subset.isEntireVariable();
                group.boxes.push_back(box.value_or(SubscriptBox()));
                const std::string label =
                    dace_labels::formatMemlet(memlet->data["attributes"].getValue()).front();
                if (!std::ranges::contains(group.labels, label))
                    group.labels.push_back(label);
                hasRange |= !subset.getLayout().shape.empty();
            } catch (const UnsupportedError&) {
                return body; // The subset is not understood, so it cannot be compared.
            }
        // A tasklet whose memlets are single elements contains no subscripts.
        if (type == "Tasklet" && !hasRange)
            return body;
        for (const auto& [variable, group] : groups)
            if (group.isRestrictive && !irregularVariables.contains(variable))
                addMemletMarkers(
                    context.routine, context.memlets,
                    {variable,
                     fmt::format(
                         "the memlet {} of {} {}",
                         replaceControlCharacters(joinStrings(group.labels, " and ")), type,
                         quoteExcerpt(toDisplayText(graph_.getNode(node).getValue(), "label")))},
                    group.boxes, body);
        return body;
    }

    StmtList readNode(std::size_t node) {
        const std::string& type = graph_.getNodeType(node);
        if (type == "AccessNode")
            return readCopies(node);
        if (type == "Tasklet")
            return readTasklet(graph_, node);
        if (type == "MapEntry")
            return readMap(node);
        if (type == "NestedSDFG")
            return readNestedGraph(node);
        if (type == "LibraryNode")
            return readLibraryNode(graph_, node);
        throw UnsupportedError(quoteExcerpt(type) + " nodes are not known");
    }

    /// Reads the copies out of `node`, and those into it from outside its map.
    StmtList readCopies(std::size_t node) {
        if (getAttributeFlag(graph_.getNode(node), "setzero") &&
            scope_.hasUnsupportedZeroing(getAttributeText(graph_.getNode(node), "data")))
            throw UnsupportedError(unsupportedZeroingReason);
        if (const std::optional<std::size_t> variable =
                scope_.findVariable(getAttributeText(graph_.getNode(node), "data")))
            scope_.getContext().recordOccurrence(*variable);
        StmtList stmts;
        for (const Memlet* memlet : graph_.getInputs(node))
            if (graph_.getNodeType(memlet->source) == "MapEntry")
                appendStmts(stmts, readCopy(*memlet));
        for (const Memlet* memlet : graph_.getOutputs(node))
            appendStmts(stmts, readCopy(*memlet));
        return stmts;
    }

    StmtList readCopy(const Memlet& memlet) {
        const JsonField& sourceNode = graph_.getNode(graph_.findPathSource(memlet));
        const JsonField& targetNode = graph_.getNode(graph_.findPathDestination(memlet));
        if (memlet.getDataName().empty() || graph_.bindsView(memlet) ||
            sourceNode["type"].getString() != "AccessNode" ||
            targetNode["type"].getString() != "AccessNode")
            return {};
        const DataView source =
            graph_.resolveSubset(memlet, getAttributeText(sourceNode, "data"), true);
        const DataView target =
            graph_.resolveSubset(memlet, getAttributeText(targetNode, "data"), false);
        const std::vector<Polynomial>& shape =
            (memlet.getDataName() == getAttributeText(sourceNode, "data") ? source : target)
                .getLayout()
                .shape;
        const bool isReshaped =
            source.getLayout().shape.size() != target.getLayout().shape.size() ||
            (source.getLayout().shape != target.getLayout().shape &&
             computeVolume(source.getLayout().shape) == computeVolume(target.getLayout().shape));
        const std::string location =
            scope_.getContext().displayAs(memlet.data.getPointer(), targetNode.getPointer());
        return buildLoopNest(scope_, isReshaped ? std::vector{computeVolume(shape)} : shape, {},
                             location, [&](const std::vector<Expression>& indices) {
                                 const auto getCopiedElement = [&](const DataView& data) {
                                     return isReshaped ? getElementAtLinearIndex(data, indices[0])
                                                       : data.getElement(indices);
                                 };
                                 return StmtList{buildStore(scope_.getContext(), memlet,
                                                            getCopiedElement(target),
                                                            getCopiedElement(source), location)};
                             });
    }

    /// The C++ type that DaCe gives a map parameter. It decides where unsigned arithmetic wraps.
    ScalarType inferParameterType(const JsonField& range,
                                  const std::map<std::string, Expression>& symbols) {
        ScalarType type = ScalarType::Int32;
        scope_.withSymbols(symbols, [&] {
            type = std::max(type, scope_.parseSymbolic(range["start"]).toExpression().type);
            if (scope_.getContext().dialect.infersParameterTypes)
                type = std::max(type, scope_.parseSymbolic(range["end"]).toExpression().type);
        });
        return type;
    }

    StmtList readMap(std::size_t entry) {
        const JsonField& node = graph_.getNode(entry);
        ReadContext& context = scope_.getContext();
        if (context.openMaps.size() == limits::maxDimensions)
            throw UnsupportedError("maps nest more than " + std::to_string(limits::maxDimensions) +
                                   " levels deep");
        std::map<std::string, Expression> symbols;
        for (const Memlet* memlet : graph_.getInputs(entry))
            if (!memlet->targetConnector.empty() && !memlet->targetConnector.starts_with("IN_"))
                symbols[memlet->targetConnector] = graph_.resolveSubset(*memlet).getElement({});
        node["attributes"]["params"].checkElementCount(limits::maxDimensions);
        const std::vector<JsonField> names = node["attributes"]["params"].getElements();
        const JsonField subset = node["attributes"]["range"];
        if (!subset.hasKey("ranges") || subset["ranges"].getElements().size() != names.size())
            node.throwInputError(
                fmt::format("the map has {} parameters, and needs as many ranges", names.size()));
        std::vector<Expression> inductionVariables;
        for (const auto [name, range] : std::views::zip(names, subset["ranges"].getElements())) {
            const ScalarType type = inferParameterType(range, symbols);
            inductionVariables.push_back(symbols[name.getString()] =
                                             context.addVariable({name.getString(), type}));
        }

        StmtList stmts;
        scope_.withSymbols(symbols, [&] {
            const std::vector<Range> ranges = scope_.parseRanges(subset);
            context.openMaps.push_back(node.getPointer());
            const std::string schedule = getAttributeText(node, "schedule", "Default");
            // A Default map inside a sequential one is sequential too.
            const bool isSequential =
                schedule == "Sequential" || (schedule == "Default" && context.isInSequentialMap);
            const bool wasInSequentialMap = std::exchange(context.isInSequentialMap, isSequential);
            stmts = readZeroing(scope_, node.getPointer());
            appendStmts(stmts, readNodes(entry));
            context.isInSequentialMap = wasInSequentialMap;
            context.openMaps.pop_back();
            for (std::size_t index = ranges.size(); index-- > 0;) {
                const long step = ranges[index].step.getConstant().value_or(0);
                if (step == 0)
                    throw UnsupportedError("the step of a map is not a nonzero constant");
                const Expression condition =
                    makeBinary(inductionVariables[index],
                               step > 0 ? Operator::LessEqual : Operator::GreaterEqual,
                               ranges[index].last.toExpression());
                Stmt loop =
                    makeLoopStmt(inductionVariables[index], ranges[index].first.toExpression(),
                                 condition, step, std::move(stmts), node.getPointer());
                loop.isParallel = !isSequential;
                stmts = StmtList(1);
                stmts[0] = std::move(loop);
            }
        });
        if (isSubgraphRequested(entry))
            saveMapSubgraph(entry, inductionVariables);
        return stmts;
    }

    StmtList readNestedGraph(std::size_t index) {
        const JsonField& node = graph_.getNode(index);
        const std::optional<JsonField> nestedGraph = findAttribute(node, "sdfg");
        if (!nestedGraph)
            throw UnsupportedError("a nested SDFG is stored in another file");
        std::map<std::string, DataView> outerData;
        for (const Memlet* memlet : graph_.getOuterMemlets(index))
            outerData.insert_or_assign(memlet->target == index ? memlet->targetConnector
                                                               : memlet->sourceConnector,
                                       scope_.getContext().dialect.sharesCoordinates
                                           ? graph_.resolveData(memlet->getDataName())
                                           : graph_.resolveSubset(*memlet));
        std::map<std::string, Expression> symbols;
        if (const std::optional<JsonField> mapping = findAttribute(node, "symbol_mapping"))
            for (const auto& [name, value] : mapping->getMembers())
                try {
                    symbols[name] = scope_.parseSymbolic(value).toExpression();
                } catch (const UnsupportedError&) { // A floating-point symbol.
                    symbols[name] = parseSymbolicNumber(toDisplayText(value.getValue()),
                                                        scope_.getCodeResolver());
                }
        Scope nestedScope(scope_.getContext(), *nestedGraph, std::move(outerData),
                          std::move(symbols));
        return readRegion(nestedScope, *nestedGraph);
    }

    Scope& scope_;
    StateGraph graph_;
};

} // namespace

StmtList readState(Scope& scope, const JsonField& state) {
    StmtList stmts = readZeroing(scope, state.getPointer());
    appendStmts(stmts, StateReader(scope, state).readNodes(std::nullopt));
    return stmts;
}

StmtList readZeroing(Scope& scope, const std::string& location) {
    ReadContext& context = scope.getContext();
    StmtList stmts;
    for (const auto& [name, nodeLocation] : scope.getZeroedData(location))
        try {
            std::vector<Range> ranges;
            for (const Polynomial& size : scope.getData(name).getLayout().shape)
                ranges.push_back({Polynomial(), size - Polynomial(1)});
            const DataView data = scope.getData(name).selectSubset(ranges);
            context.recordOccurrence(data.getVariableIndex());
            const std::string attribute = context.zeroingLocations[data.getVariableIndex()] =
                context.displayAs(nodeLocation + "/attributes/setzero", nodeLocation);
            appendStmts(stmts, buildLoopNest(scope, data.getLayout().shape, {}, attribute,
                                             [&](const std::vector<Expression>& indices) {
                                                 return StmtList{makeAssignStmt(
                                                     data.getElement(indices),
                                                     makeIntegerConstant(0), attribute)};
                                             }));
        } catch (const UnsupportedError&) {
            continue; // All nodes that access the data become opaque, and keep the attribute.
        }
    return stmts;
}

Stmt buildOpaqueStmt(Scope& scope, const OpaqueSubgraph& subgraph, const std::string& reason,
                     const std::string& sourceLocation) {
    Stmt stmt = makeUnsupportedStmt(reason,
                                    subgraph.mayAccessAllData ? scope.collectAllVariables()
                                                              : std::vector<std::size_t>(),
                                    {}, sourceLocation);
    const auto addRead = [&](const Expression& value) {
        stmt.body.push_back(makeBranchStmt(value, {}, {}, sourceLocation));
    };
    for (const auto& [name, data] : subgraph.data) {
        stmt.accessedVariables.push_back(data.getVariableIndex());
        if (const std::optional<Expression> firstElement = findFirstElement(data))
            std::ranges::for_each(firstElement->operands, addRead);
    }
    const NameSet assignedNames = collectAssignedNames(subgraph.region);
    const NameSet freeNames = collectFreeNames({subgraph.region, subgraph.descriptors});
    for (const auto& [name, value] : subgraph.symbols)
        if (assignedNames.contains(name) && value.kind == Expression::Kind::Variable)
            stmt.accessedVariables.push_back(value.index);
        else if (freeNames.contains(name))
            addRead(value);
    for (const std::size_t variable : stmt.accessedVariables)
        scope.getContext().recordOccurrence(variable);
    return stmt;
}

Stmt buildStore(const ReadContext& context, const Memlet& memlet, const Expression& target,
                const Expression& value, const std::string& sourceLocation) {
    const std::string conflictResolution = getAttributeText(memlet.data, "wcr");
    Stmt stmt = makeAssignStmt(
        target,
        conflictResolution.empty()
            ? value
            : applyLambda(conflictResolution, target,
                          makeCast(target.type, context.convertForTarget(target, value)),
                          context.dialect),
        sourceLocation);
    stmt.isReduction = !conflictResolution.empty();
    return stmt;
}

StmtList buildLoopNest(Scope& scope, const std::vector<Polynomial>& shape,
                       const std::vector<std::string>& loopNames, const std::string& sourceLocation,
                       const std::function<StmtList(const std::vector<Expression>&)>& buildBody) {
    std::vector<Expression> inductionVariables;
    inductionVariables.reserve(shape.size());
    for (std::size_t index = 0; index < shape.size(); ++index)
        inductionVariables.push_back(scope.getContext().addVariable(
            {index < loopNames.size() ? loopNames[index] : 'i' + std::to_string(index),
             ScalarType::Int64}));
    StmtList stmts = buildBody(inductionVariables);
    for (std::size_t index = shape.size(); index-- > 0;)
        stmts = {makeLoopStmt(
            inductionVariables[index], makeIntegerConstant(0),
            makeBinary(inductionVariables[index], Operator::Less, shape[index].toExpression()), 1,
            std::move(stmts), sourceLocation)};
    return stmts;
}

} // namespace lw::dace
