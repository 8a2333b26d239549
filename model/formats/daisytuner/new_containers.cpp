#include "model/formats/daisytuner/new_containers.h"

#include "model/expression/flat_subscripts.h"
#include "model/expression/polynomial.h"
#include "model/formats/daisytuner/symbolic.h"
#include "model/formats/daisytuner/symbolic_text.h"
#include "model/lifting/operations.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <utility>

namespace lw::daisytuner {
namespace {

std::string formatLiteral(const Expression& constant) {
    if (isUnsigned(constant.type))
        return std::to_string(static_cast<unsigned long>(std::get<long>(constant.constant)));
    if (!isFloating(constant.type))
        return std::to_string(std::get<long>(constant.constant));
    const std::string text = fmt::format("{}", std::get<double>(constant.constant));
    return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

/// In bytes; nullopt unless all sizes are constants.
std::optional<double> computeConstantSize(const Variable& variable) {
    auto byteCount = static_cast<double>(getByteSize(variable.type));
    for (const std::optional<Expression>& size : variable.sizes) {
        const std::optional<long> length = size ? Polynomial(*size).getConstant() : std::nullopt;
        if (!length)
            return std::nullopt;
        byteCount *= static_cast<double>(*length);
    }
    return byteCount;
}

} // namespace

bool EditContext::isDropped(const std::string& location) const {
    const auto isAncestor = [&](const std::string& other) {
        return isWithinLocation(location, other);
    };
    return std::ranges::any_of(removedLocations, isAncestor) &&
           std::ranges::none_of(graph.lowered.passthroughRegions, isAncestor,
                                &PassthroughRegion::sourceLocation);
}

const Json& EditContext::getControlNode(const std::string& location) const {
    return document.at(Json::json_pointer(location.substr(0, location.find("/dataflow/"))));
}

NewContainers::NewContainers(const EditContext& context, const Routine& routine,
                             NameSet reservedNames, JsonBuilder& builder, DocumentEdits& edits)
    : context_(context), routine_(routine), sourceRoutine_(context.graph.sourceRoutine),
      usedNames_(std::move(reservedNames)), builder_(builder), edits_(edits),
      containers_(JsonField(context.document)["containers"]),
      usage_(computeUsage(JsonField(context.document)["root"])),
      variableNames_(routine.variables.size()) {
    // SymEngine parses these as constants.
    usedNames_.insert(
        {"e", "E", "I", "pi", "oo", "inf", "zoo", "True", "False", "true", "false", "nan"});
}

void NewContainers::beginPart(const EditedPart& part, const InsertionPoint& point) {
    part_ = &part;
    point_ = point;
    for (const std::size_t variable : std::exchange(partVariables_, {}))
        variableNames_[variable].clear();
}

Json::array_t NewContainers::takePartPrologue() {
    return std::exchange(partPrologue_, {});
}

std::string NewContainers::declareContainer(const std::string& preferredName, Json type) {
    const std::string stem = toIdentifier(preferredName);
    std::string name = stem;
    for (int suffix = 2; !usedNames_.insert(name).second; ++suffix)
        name = fmt::format("{}_{}", stem, suffix);
    newTypes_[name] = std::move(type);
    return name;
}

/// Sizes are evaluated on entry to the function, so they name the arguments themselves.
std::string NewContainers::formatSize(const Expression& size, const Routine& routine) const {
    return formatSymbolic(
        size, {std::from_range, routine.variables | std::views::transform(&Variable::name)});
}

void NewContainers::addAllocation(const std::string& pointer, const std::string& byteCount) {
    if (context_.formatVersion == FormatVersion::June2025)
        throw LimitExceeded("the 2025 format cannot allocate " + quoteExcerpt(pointer));
    functionPrologue_.push_back(builder_.makeMallocBlock(pointer, byteCount));
}

/// Daisytuner gives each thread its own copy of a container that only one parallel map uses. A
/// buffer therefore has to be an array, and a heap pointer needs its Malloc outside the map.
std::string NewContainers::declareVariable(std::size_t variable) {
    const Variable& declaration = routine_.variables[variable];
    const long primitiveCode = toPrimitiveType(declaration.type).code;
    std::vector<std::string> sizes;
    sizes.reserve(declaration.sizes.size());
    for (const std::optional<Expression>& size : declaration.sizes) {
        if (!size)
            throw LimitExceeded("the size of " + quoteExcerpt(declaration.name) + " is not known");
        sizes.push_back(formatSize(computeDeclarableSize(*size, context_.formatVersion), routine_));
    }
    const std::map<std::size_t, LoweredLoop>& loops = context_.graph.lowered.loops;
    const bool isLocalToLoop = std::ranges::any_of(loops, [&](const auto& entry) {
        return std::ranges::contains(entry.second.localVariables, variable);
    });
    const std::optional<double> byteCount = computeConstantSize(declaration);
    if (context_.formatVersion == FormatVersion::June2025 ||
        (byteCount && (isLocalToLoop || *byteCount <= maxStackBufferBytes))) {
        const auto loop = loops.find(variable);
        return declareContainer(loop == loops.end() ? declaration.name : loop->second.name,
                                builder_.makeArrayType(primitiveCode, sizes));
    }
    for (const Stmt* stmt : part_->enclosingStmts)
        if (stmt->isParallel)
            throw WiderEditRequest({stmt->sourceLocation});
    const std::string pointer =
        declareContainer(declaration.name, builder_.makeOpaquePointerType());
    heapArrayTypes_[variable] =
        builder_.makePointerType(primitiveCode, {sizes.begin() + 1, sizes.end()});
    addAllocation(pointer,
                  fmt::format("{}*{}", getByteSize(declaration.type), joinStrings(sizes, "*")));
    freedPointers_.insert(pointer);
    return pointer;
}

/// New bounds may be negative or large, so an index of another type is read through an Int64 copy.
std::string NewContainers::bindSourceScalar(std::size_t variable, const std::string& container) {
    const long int64Code = toPrimitiveType(ScalarType::Int64).code;
    const Operand original = makeScalarOperand(container);
    if (routine_.variables[variable].type != ScalarType::Int64 ||
        original.primitiveCode == int64Code)
        return container;
    const std::string copy =
        declareContainer(container + "_long", builder_.makeScalarType(int64Code));
    partPrologue_.push_back(builder_.makeTaskletBlock(0, {original}, makeScalarOperand(copy)));
    return copy;
}

const Address* NewContainers::findAddress(const std::string& pointer) const {
    const std::map<std::string, Address>& addresses =
        context_.pointsToMap.addresses.at(point_.location);
    const auto it = addresses.find(pointer);
    const bool isReassigned =
        point_.isAfterNode && computeUsage(JsonField(context_.getControlNode(point_.location)))
                                  .assignedContainers.contains(pointer);
    return it == addresses.end() || isReassigned ? nullptr : &it->second;
}

bool NewContainers::pointsToStart(const std::string& pointer, std::size_t sourceVariable) const {
    const Address* address = findAddress(pointer);
    return address != nullptr && address->variable == sourceVariable &&
           equalsConstant(address->offset, 0);
}

/// If the file reassigns the pointer before the new code, its first value is saved.
std::string NewContainers::bindDeclaredArray(std::size_t sourceVariable) {
    const std::string& name = sourceRoutine_.variables[sourceVariable].name;
    if (!usage_.assignedContainers.contains(name) || pointsToStart(name, sourceVariable))
        return name;
    if (!startPointers_.contains(sourceVariable)) {
        const long primitiveCode =
            usage_.inferType(containers_, name).elementType.value_or(PrimitiveType()).code;
        const Json flatType = builder_.makePointerType(primitiveCode, {});
        const std::string& pointer = startPointers_[sourceVariable] =
            declareContainer(name + "_start", flatType);
        const std::size_t rank = context_.formatVersion == FormatVersion::June2025
                                     ? readType(containers_[name]).rowSizes.size() + 1
                                     : 1;
        functionPrologue_.push_back(builder_.makeReferenceBlock(
            pointer, {name, primitiveCode, flatType, std::vector<std::string>(rank, "0")}));
    }
    return startPointers_.at(sourceVariable);
}

/// A pointer that the file also uses for other memory gets a new one beside it.
std::string NewContainers::hoistAllocation(std::size_t sourceVariable,
                                           const Expression& byteCount) {
    if (const auto it = startPointers_.find(sourceVariable); it != startPointers_.end())
        return it->second;
    const Allocation& allocation = context_.pointsToMap.allocations.at(sourceVariable);
    const bool isPointerShared =
        context_.pointsToMap.pointerAssignments.count(allocation.pointer) > 1;
    const std::string& pointer = startPointers_[sourceVariable] =
        isPointerShared
            ? declareContainer(allocation.pointer + "_memory", builder_.makeOpaquePointerType())
            : allocation.pointer;
    addAllocation(pointer, formatSize(byteCount, sourceRoutine_));
    edits_.removedLocations.insert(allocation.location);
    if (isPointerShared) {
        const long primitiveCode =
            toPrimitiveType(sourceRoutine_.variables[sourceVariable].type).code;
        edits_.nodesAfter[allocation.location].push_back(builder_.makeReferenceBlock(
            allocation.pointer,
            {pointer, primitiveCode, builder_.makePointerType(primitiveCode, {}), {"0"}}));
    }
    return pointer;
}

/// Returns nullopt if the memory cannot be made available to the new code.
std::optional<std::string> NewContainers::bindAllocatedArray(std::size_t sourceVariable) {
    const PointsToMap& pointsToMap = context_.pointsToMap;
    const Allocation& allocation = pointsToMap.allocations.at(sourceVariable);
    std::set<std::string> frees;
    bool isFreedTooEarly = false;
    for (const auto [index, deallocation] : std::views::enumerate(pointsToMap.deallocations)) {
        const std::string& location = deallocation.location;
        if (deallocation.variable != sourceVariable)
            continue;
        frees.insert(location);
        isFreedTooEarly |=
            std::cmp_less(index, pointsToMap.deallocationCounts.at(point_.location)) ||
            context_.isDropped(location) ||
            (point_.isAfterNode && isWithinLocation(location, point_.location));
    }
    if (!isFreedTooEarly && !startPointers_.contains(sourceVariable) &&
        !context_.isDropped(allocation.location) &&
        pointsToStart(allocation.pointer, sourceVariable))
        return allocation.pointer;
    for (const PassthroughRegion& region : context_.graph.lowered.passthroughRegions)
        if (std::ranges::any_of(frees, [&](const std::string& location) {
                return isWithinLocation(location, region.sourceLocation);
            }))
            region.throwUnsupported("it frees " + quoteExcerpt(allocation.pointer) +
                                    ", whose lifetime a step has changed");
    if (!allocation.byteCount)
        return std::nullopt;
    for (const Stmt* stmt : listStmts(sourceRoutine_.body))
        if (((stmt->isParallel && isWithinLocation(allocation.location, stmt->sourceLocation)) ||
             stmt->sourceLocation == allocation.location) &&
            !context_.isDropped(stmt->sourceLocation))
            throw WiderEditRequest({stmt->sourceLocation});
    std::string pointer = hoistAllocation(sourceVariable, *allocation.byteCount);
    if (!frees.empty())
        freedPointers_.insert(pointer);
    edits_.removedLocations.merge(frees);
    return pointer;
}

const std::string& NewContainers::bindVariable(std::size_t variable) {
    std::string& name = variableNames_[variable];
    if (!name.empty())
        return name;
    const auto source = context_.graph.lowered.sourceVariables.find(variable);
    if (source == context_.graph.lowered.sourceVariables.end()) {
        if (const Variable& declaration = routine_.variables[variable]; declaration.isArgument)
            throw LimitExceeded("the new loops need " + declaration.name +
                                ", which is not among the file's arguments");
        return name = declareVariable(variable);
    }
    const auto& [sourceVariable, keptLocations] = source->second;
    const Variable& original = sourceRoutine_.variables[sourceVariable];
    std::optional<std::string> container;
    if (context_.pointsToMap.allocations.contains(sourceVariable))
        container = bindAllocatedArray(sourceVariable);
    else if (containers_.hasKey(original.name))
        container = original.sizes.empty() ? bindSourceScalar(variable, original.name)
                                           : bindDeclaredArray(sourceVariable);
    if (container) {
        partVariables_.push_back(variable);
        boundSourceVariables_.insert(sourceVariable);
        return name = *container;
    }
    if (!keptLocations.empty())
        throw WiderEditRequest(NameSet(std::from_range, keptLocations));
    if (boundSourceVariables_.contains(sourceVariable))
        throw LimitExceeded("a step has moved a use of " + quoteExcerpt(original.name) +
                            " out of its lifetime, and its size depends on data");
    return name = declareVariable(variable);
}

std::string NewContainers::formatExpression(const Expression& expression) {
    std::set<std::size_t> variables;
    collectVariables(expression, variables);
    for (const std::size_t variable : variables)
        bindVariable(variable);
    return formatSymbolic(expression, variableNames_);
}

/// For the 2025 format, whose edges cannot reshape an array.
std::vector<std::string> NewContainers::delinearizeIndex(const Expression& linearIndex,
                                                         const std::vector<JsonField>& rowSizes) {
    const auto splitDimension =
        [&](const Polynomial& offset,
            std::size_t dimension) -> std::optional<RowAndColumn<Polynomial>> {
        bool areSymbolsDefined = true;
        const Polynomial size(
            parseSymbolic(rowSizes[dimension - 1].getString(), [&](const std::string& name) {
                const auto it = std::ranges::find(routine_.variables, name, &Variable::name);
                areSymbolsDefined &= it != routine_.variables.end();
                return areSymbolsDefined
                           ? makeVariableReference(routine_, static_cast<std::size_t>(
                                                                 it - routine_.variables.begin()))
                           : makeIntegerConstant(1);
            }));
        if (!areSymbolsDefined || size.getTermFactors().size() != 1)
            return std::nullopt;
        const auto [quotient, remainder] = offset.divideByMonomial(size);
        return RowAndColumn{quotient, remainder};
    };
    const std::size_t rank = rowSizes.size() + 1;
    const std::vector<Polynomial> subscripts =
        delinearizeOffset(Polynomial(linearIndex), rank, splitDimension);
    std::vector<std::string> subset(rank - subscripts.size(), "0");
    for (const Polynomial& subscript : subscripts)
        subset.push_back(formatExpression(subscript.toExpression()));
    return subset;
}

Operand NewContainers::makeScalarOperand(const std::string& container) const {
    const Json& type =
        newTypes_.contains(container) ? newTypes_.at(container) : containers_[container].getValue();
    return {container, readInteger(JsonField(type)["primitive_type"]), type};
}

Operand NewContainers::makeOperand(const Expression& atom) {
    const long primitiveCode = toPrimitiveType(atom.type).code;
    if (atom.kind == Expression::Kind::Constant)
        return {formatLiteral(atom), primitiveCode, nullptr};
    const std::string name = bindVariable(atom.index);
    if (atom.operands.empty())
        return makeScalarOperand(name);
    Operand result{name, primitiveCode};
    for (const Expression& subscript : atom.operands)
        result.subset.push_back(formatExpression(subscript));
    if (!std::ranges::contains(partVariables_, atom.index)) {
        const auto heapType = heapArrayTypes_.find(atom.index);
        result.baseType = heapType == heapArrayTypes_.end() ? newTypes_.at(name) : heapType->second;
        return result;
    }
    const std::size_t sourceVariable = context_.graph.lowered.sourceVariables.at(atom.index).index;
    const Variable& original = sourceRoutine_.variables[sourceVariable];
    const auto allocation = context_.pointsToMap.allocations.find(sourceVariable);
    const bool isAllocated = allocation != context_.pointsToMap.allocations.end();
    const DataType type =
        usage_.inferType(containers_, isAllocated ? allocation->second.pointer : original.name);
    result.primitiveCode = type.elementType ? type.elementType->code : primitiveCode;
    result.baseType = newTypes_.contains(name) ? newTypes_.at(name) : containers_[name].getValue();

    if (const std::optional<JsonField> tensor =
            isAllocated ? usage_.findTensorType(allocation->second.pointer) : std::nullopt;
        tensor && result.subset.size() > 1) {
        result.baseType = tensor->getValue();
        return result;
    }
    // The array may have been read as flat, or through an opaque pointer.
    const DataType declaredType = readType(JsonField(result.baseType));
    if (declaredType.elementType && declaredType.rowSizes.size() + 1 == result.subset.size())
        return result;
    if (context_.formatVersion == FormatVersion::June2025) {
        result.subset = delinearizeIndex(atom.operands[0], type.rowSizes);
        return result;
    }
    std::vector<std::string> rowSizes;
    rowSizes.reserve(original.sizes.size());
    for (const std::optional<Expression>& size : original.sizes | std::views::drop(1))
        rowSizes.push_back(formatSize(size.value_or(Expression()), sourceRoutine_));
    result.baseType = builder_.makePointerType(result.primitiveCode, rowSizes);
    return result;
}

std::optional<Json> NewContainers::restorePointer(const std::string& pointer,
                                                  const Address& address, const Expression& element,
                                                  const PassthroughRegion& region) {
    if (!context_.graph.lowered.sourceVariables.contains(element.index))
        region.throwUnsupported("the array " + quoteExcerpt(pointer) +
                                " is local to a map that a step has changed");
    if (bindVariable(element.index) == pointer && equalsConstant(address.offset, 0))
        return std::nullopt;
    const Address* currentAddress = findAddress(pointer);
    if (currentAddress != nullptr && currentAddress->variable == address.variable &&
        getStructuralKey(currentAddress->offset) == getStructuralKey(address.offset))
        return std::nullopt;
    const std::optional<Expression> offset = region.translateExpression(address.offset);
    // The code after the region may need the address that the pointer has now.
    if (!offset || currentAddress != nullptr)
        region.throwUnsupported("the pointer " + quoteExcerpt(pointer) +
                                " is reassigned before the subgraph");
    Expression flatElement = element;
    flatElement.operands = {*offset};
    Operand target = makeOperand(flatElement);
    target.baseType = builder_.makePointerType(target.primitiveCode, {});
    return builder_.makeReferenceBlock(pointer, target);
}

void NewContainers::completeDocument(Json& document) {
    Json& root = document["root"];
    DocumentEdits edits;
    if (!functionPrologue_.empty())
        edits.nodesBefore["/root/children/0"] = std::move(functionPrologue_);
    root = applyEdits(std::move(root), edits, builder_);
    for (auto& [name, type] : newTypes_)
        document["containers"][name] = std::move(type);
    for (const std::string& pointer : freedPointers_)
        document["containers"][pointer]["storage_type"] = {
            {"value", "CPU_Heap"}, {"allocation", 0}, {"deallocation", 1}};
}

} // namespace lw::daisytuner
