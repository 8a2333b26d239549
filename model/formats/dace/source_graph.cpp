#include "model/formats/dace/source_graph.h"

#include "model/formats/dace/python_text.h"
#include "model/lifting/operations.h"
#include "model/support/lenient_json.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

namespace lw::dace {
namespace {

constexpr std::string_view nestedGraphPath = "/attributes/sdfg";

/// DaCe 2.0 writes a storage type that has options as an object.
std::string getStorageName(const Json& descriptor) {
    const Json& storage = getMemberOrNull(getMemberOrNull(descriptor, "attributes"), "storage");
    const std::string name =
        storage.is_object() ? toDisplayText(storage, "type") : toDisplayText(storage);
    return name.empty() ? "Default" : name.substr(name.rfind('.') + 1);
}

/// Threads may share the data under the new schedule, so it cannot be thread-local either.
bool isSharedHostStorage(const std::string& storage) {
    return storage == "Default" || storage == "Register" ||
           (storage.starts_with("CPU_") && storage != "CPU_ThreadLocal");
}

void collectBlockLabels(const Json& block, NameSet& labels) {
    labels.insert(toDisplayText(block, "label"));
    if (toDisplayText(block, "type") == "SDFGState")
        return;
    for (const Json& child : getArrayOrEmpty(block, "nodes"))
        collectBlockLabels(child, labels);
    for (const Json& branch : getArrayOrEmpty(block, "branches"))
        if (branch.is_array() && !branch.empty())
            collectBlockLabels(branch.back(), labels);
}

} // namespace

ExportContext::ExportContext(const Json& sourceDocument, const EditedGraph& editedGraph)
    : source(sourceDocument), graph(editedGraph), passthroughBuilder(sourceDocument, editedGraph),
      reader(passthroughBuilder.getSourceContext()), syntax(getSyntax(sourceDocument)),
      routine{.variables = editedGraph.lowered.routine.variables},
      // Python, C++ or SymPy would misread these.
      reservedNames{"E",  "I",  "O",  "Q",  "S",    "and", "as", "beta", "do",     "for", "gamma",
                    "if", "in", "is", "oo", "dace", "int", "or", "pi",   "lambda", "max", "min"} {
    for (const auto& [variable, sourceVariable] : graph.lowered.sourceVariables)
        sourceIndices[variable] = sourceVariable.index;
    for (const Stmt* stmt : listStmts(graph.lowered.routine.body))
        if (stmt->kind == Stmt::Kind::Assign)
            writtenVariables.insert(stmt->target.index);
    for (const PassthroughRegion& region : graph.lowered.passthroughRegions)
        for (const auto& binding : std::views::values(region.bindings))
            if (binding.isWritten)
                writtenVariables.insert(binding.lvalue.index);
    std::set<std::size_t> inductionVariables;
    std::set<std::size_t> assignedVariables;
    for (const Stmt* stmt : listStmts(graph.sourceRoutine.body)) {
        assignedVariables.insert_range(stmt->accessedVariables);
        if (stmt->kind != Stmt::Kind::Branch)
            (stmt->kind == Stmt::Kind::Loop ? inductionVariables : assignedVariables)
                .insert(stmt->target.index);
    }
    for (std::size_t index = 0; const Variable& variable : graph.sourceRoutine.variables) {
        (inductionVariables.contains(index) && !assignedVariables.contains(index) &&
                 !variable.isArgument
             ? loopNames
             : reservedNames)
            .insert(variable.name);
        if (variable.isArgument && variable.sizes.empty() && !isFloating(variable.type) &&
            !assignedVariables.contains(index) && !inductionVariables.contains(index))
            sourceParameters.insert(index);
        ++index;
    }
}

Expression ExportContext::addVariable(Variable variable) {
    routine.variables.push_back(std::move(variable));
    return makeVariableReference(routine, routine.variables.size() - 1);
}

Polynomial ExportContext::importIndex(const Polynomial& sourceIndex) {
    return Polynomial(rewriteExpression(sourceIndex.toExpression(), [&](const Expression& node) {
        if (node.kind == Expression::Kind::Cast) // A size does not overflow.
            return node.operands.front();
        if (node.kind != Expression::Kind::Variable)
            return node;
        const auto entry = std::ranges::find(sourceIndices, node.index,
                                             [](const auto& pair) { return pair.second; });
        if (entry != sourceIndices.end())
            return makeVariableReference(routine, entry->first);
        Expression variable =
            addVariable({reader.routine.variables[node.index].name, ScalarType::Int64});
        sourceIndices[variable.index] = node.index;
        return variable;
    }));
}

bool ExportContext::isParameter(std::size_t variable) const {
    return sourceIndices.contains(variable) &&
           sourceParameters.contains(sourceIndices.at(variable));
}

bool ExportContext::isUnsignedIndex(std::size_t variable) const {
    return sourceIndices.contains(variable) &&
           routine.variables[variable].type == ScalarType::Int64 &&
           isUnsigned(graph.sourceRoutine.variables[sourceIndices.at(variable)].type);
}

std::string ExportContext::makeDataName(const std::string& stem) {
    std::string name = makeNumberedName(stem, [&](const std::string& candidate) {
        return reservedNames.contains(candidate) || loopNames.contains(candidate);
    });
    reservedNames.insert(name);
    dataNames.insert(name);
    return name;
}

std::string ExportContext::makeBlockLabel(const std::string& stem) {
    return *blockLabels
                .insert(makeNumberedName(
                    stem, [&](const std::string& label) { return blockLabels.contains(label); }))
                .first;
}

std::string makeNumberedName(const std::string& stem,
                             const std::function<bool(const std::string&)>& isTaken) {
    std::string name = stem;
    for (int number = 0; isTaken(name); ++number)
        name = fmt::format("{}_{}", stem, number);
    return name;
}

SourceGraph::SourceGraph(ExportContext& context, std::string location, Json& graph)
    : context_(context), location_(std::move(location)), graph_(graph),
      names_(context.reader.graphNames.at(location_)) {
    collectBlockLabels(graph, context.blockLabels);
    for (const char* key : {"_arrays", "symbols", "constants_prop"})
        for (const auto& member : getMemberOrNull(getAttributes(), key).items()) {
            context.dataNames.insert(member.key());
            // A new loop may start below 0, so it cannot reuse an unsigned or a narrow symbol.
            if (!context.loopNames.contains(member.key()) ||
                (member.value() != "int64" && member.value() != "int32"))
                context.reservedNames.insert(member.key());
        }
}

void SourceGraph::setPart(const EditedPart& part) {
    keptInductionVariables_.clear();
    boundSymbols_.clear();
    const auto bindSymbol = [&](const std::string& name, ScalarType type) {
        const std::string dtype =
            toDisplayText(getMemberOrNull(getAttributes(), "symbols"), name.c_str());
        boundSymbols_[name] = dtype.empty() ? getDtypeName(type) : dtype;
    };
    for (const std::string& name : names_.mappedSymbols)
        bindSymbol(name, names_.symbols.at(name).type);
    for (const Stmt* stmt : part.enclosingStmts)
        if (stmt->kind == Stmt::Kind::Loop && getGraphLocation(stmt->sourceLocation) == location_) {
            keptInductionVariables_.insert(stmt->target.index);
            bindSymbol(context_.reader.routine.variables[stmt->target.index].name,
                       stmt->target.type);
        }
}

void SourceGraph::bindDescriptorSymbols(const Json& descriptor) {
    for (const std::string& name : collectNames(descriptor))
        if (const std::string dtype =
                toDisplayText(getMemberOrNull(getAttributes(), "symbols"), name.c_str());
            !dtype.empty())
            boundSymbols_.emplace(name, dtype);
        else if (names_.symbols.contains(name))
            boundSymbols_.emplace(name, getDtypeName(names_.symbols.at(name).type));
}

std::optional<std::string> SourceGraph::findSymbolName(std::size_t variable) const {
    const auto entry = context_.sourceIndices.find(variable);
    if (entry == context_.sourceIndices.end() || context_.writtenVariables.contains(variable))
        return std::nullopt;
    if (keptInductionVariables_.contains(entry->second))
        return context_.reader.routine.variables[entry->second].name;
    for (const auto& [name, value] : names_.symbols)
        if (value.kind == Expression::Kind::Variable && value.operands.empty() &&
            value.index == entry->second)
            return name;
    return std::nullopt;
}

bool SourceGraph::isSymbol(std::size_t variable) const {
    return findSymbolName(variable).has_value();
}

Symbol SourceGraph::getSymbol(std::size_t variable) {
    std::optional<std::string> name = findSymbolName(variable);
    // The size of a temporary may refer to a scalar argument by name.
    if (!name && location_.empty() && context_.isParameter(variable))
        name = context_.routine.variables[variable].name;
    if (!name)
        requestReplacement();
    const std::string dtype =
        toDisplayText(getMemberOrNull(getAttributes(), "symbols"), name->c_str());
    const ScalarType type =
        context_.reader.routine.variables[context_.sourceIndices.at(variable)].type;
    return {*name,
            boundSymbols_.emplace(*name, dtype.empty() ? getDtypeName(type) : dtype).first->second};
}

std::optional<Container> SourceGraph::bindData(const std::string& name, const DataView& view) {
    Container container{name, getAttributes()["_arrays"][name]};
    bindDescriptorSymbols(container.descriptor);
    if (context_.reader.unsupportedData.contains(view.getVariableIndex()))
        return container;
    const std::optional<std::vector<std::optional<std::size_t>>> dimensions =
        view.findVariableDimensions();
    if (!dimensions)
        return std::nullopt;
    for (std::size_t dimension = 0; const Polynomial& base : view.getBaseSubscripts())
        container.fixedSubscripts[dimension++] = context_.importIndex(base);
    const auto offsets = names_.offsets.find(name);
    for (std::size_t axis = 0; const std::optional<std::size_t> dimension : *dimensions) {
        container.axes.push_back(
            {dimension, context_.importIndex(view.getLayout().shape[axis]),
             dimension ? container.fixedSubscripts.extract(*dimension).mapped() : Polynomial(),
             offsets == names_.offsets.end()
                 ? Polynomial()
                 : Polynomial() - context_.importIndex(offsets->second[axis])});
        ++axis;
    }
    return container;
}

void SourceGraph::requireNoKeptAccess(std::size_t variable) const {
    const std::vector<std::string>& locations =
        context_.graph.lowered.sourceVariables.at(variable).keptLocations;
    if (!locations.empty())
        throw WiderEditRequest({locations.begin(), locations.end()});
}

std::optional<Container> SourceGraph::findContainer(std::size_t variable) {
    if (!context_.graph.lowered.sourceVariables.contains(variable)) {
        if (context_.routine.variables[variable].isArgument)
            requestReplacement();
        return std::nullopt;
    }
    const std::size_t sourceIndex = context_.sourceIndices.at(variable);
    // DaCe zeroes data when it allocates it, which depends on the nodes that access it.
    if (const auto zeroing = context_.reader.zeroingLocations.find(sourceIndex);
        zeroing != context_.reader.zeroingLocations.end() &&
        std::ranges::contains(context_.graph.lowered.sourceVariables.at(variable).keptLocations,
                              zeroing->second))
        throw WiderEditRequest({zeroing->second});
    std::vector<std::string> names;
    for (const auto& [name, view] : names_.data)
        if (view.getVariableIndex() == sourceIndex)
            names.push_back(name);
    const Variable& declaration = context_.reader.routine.variables[sourceIndex];
    const auto descriptor = context_.reader.descriptors.find(sourceIndex);
    const bool isData = descriptor != context_.reader.descriptors.end();
    const bool isPassed =
        declaration.isArgument &&
        !(isData && getAttributeFlag(JsonField(*descriptor->second), "transient"));
    const std::string storage = isData ? getStorageName(*descriptor->second) : "Default";
    if (isPassed && !isSharedHostStorage(storage))
        throw LimitExceeded(
            fmt::format("the argument {} has storage {}, and a new schedule runs on the CPU",
                        quoteExcerpt(declaration.name), quoteExcerpt(storage)));
    if (names.size() == 1 && isSharedHostStorage(storage))
        if (std::optional<Container> container = bindData(names[0], names_.data.at(names[0])))
            return container;
    // Otherwise the variable is declared anew, unless something else still refers to it.
    if (isPassed || context_.isParameter(variable) ||
        (!location_.empty() && (!names.empty() || !isData)))
        requestReplacement();
    requireNoKeptAccess(variable);
    return std::nullopt;
}

void SourceGraph::requestReplacement() const {
    throw WiderEditRequest({getNestedNodeLocation(location_)});
}

void SourceGraph::requireRoot() const {
    if (!location_.empty())
        requestReplacement();
}

std::string getGraphLocation(const std::string& location) {
    const std::size_t position = location.rfind(std::string(nestedGraphPath) + '/');
    return position == std::string::npos ? ""
                                         : location.substr(0, position + nestedGraphPath.size());
}

std::string getNestedNodeLocation(const std::string& graphLocation) {
    return graphLocation.empty()
               ? ""
               : graphLocation.substr(0, graphLocation.size() - nestedGraphPath.size());
}

} // namespace lw::dace
