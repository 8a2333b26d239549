#include "model/formats/daisytuner/containers.h"

#include "model/expression/polynomial.h"
#include "model/formats/daisytuner/symbolic.h"
#include "model/lifting/edited_parts.h"
#include "model/lifting/operations.h"
#include "model/support/text.h"

#include <algorithm>

namespace lw::daisytuner {
namespace {

using TypeKind = DataType::Kind;

bool hasManagedAllocation(const JsonField& type) {
    return type.hasKey("storage_type") && type["storage_type"].hasKey("allocation_size") &&
           type["storage_type"]["allocation"].getValue() == 1;
}

} // namespace

std::vector<std::string> getInterfaceNames(const JsonField& document) {
    std::vector<JsonField> fields = document["arguments"].getElements();
    if (document.hasKey("externals"))
        for (const JsonField& external : document["externals"].getElements())
            fields.push_back(external.hasKey("name") ? external["name"] : external);
    std::vector<std::string> names;
    std::set<std::string> seenNames;
    for (const JsonField& field : fields) {
        if (!document["containers"].hasKey(field.getString()))
            field.throwInputError(quoteExcerpt(field.getString()) + " is not a container");
        if (!seenNames.insert(field.getString()).second)
            field.throwInputError(quoteExcerpt(field.getString()) + " is listed twice");
        names.push_back(field.getString());
    }
    return names;
}

std::optional<Expression> computeElementCount(const Expression& byteCount, ScalarType type) {
    const auto [elementCount, remainder] =
        Polynomial(byteCount).divideByMonomial(Polynomial(static_cast<long>(getByteSize(type))));
    return remainder == Polynomial() ? std::optional(elementCount.toExpression()) : std::nullopt;
}

ContainerTable::ContainerTable(const JsonField& document, Routine& routine,
                               PointsToMap& pointsToMap)
    : containers_(document["containers"]), root_(document["root"]), routine_(routine),
      pointsToMap_(pointsToMap), usage_(computeUsage(document["root"])) {
    const std::vector<std::string> interfaceNames = getInterfaceNames(document);
    externals_ = {interfaceNames.begin() + std::ssize(document["arguments"].getElements()),
                  interfaceNames.end()};
    for (const std::string& name : interfaceNames)
        declareContainer(name, true);
    for (const auto& [name, type] : containers_.getValue().items())
        if (!types_.contains(name))
            declareContainer(name, false);
    for (const auto& [name, address] : addresses_)
        setSizes(name);
}

void ContainerTable::declareContainer(const std::string& name, bool isArgument) {
    const JsonField field = containers_[name];
    DataType type = usage_.inferType(containers_, name);
    // Lifting can analyze an int, so a branch on such a flag can still be affine.
    if (!isArgument && type.kind == TypeKind::Scalar && type.elementType &&
        type.elementType->isBoolean)
        type.elementType->storageType = ScalarType::Int32;
    if (!isArgument && field.hasKey("initializer") && !field["initializer"].getString().empty())
        type.unsupportedReason = "has an initializer";
    if (isArgument || type.kind != TypeKind::Pointer || hasManagedAllocation(field))
        addresses_[name] = {addVariable(name, isArgument, type)};
    types_[name] = std::move(type);
}

std::size_t ContainerTable::addVariable(const std::string& name, bool isArgument,
                                        const DataType& type) {
    routine_.variables.push_back(
        {makeUniqueName(name, variableNames_),
         type.elementType ? type.elementType->storageType : ScalarType::Int8,
         {},
         isArgument});
    variableNames_.insert(routine_.variables.back().name);
    if (type.kind != TypeKind::Scalar)
        routine_.variables.back().sizes.emplace_back();
    primitiveTypes_.push_back(type.elementType);
    return routine_.variables.size() - 1;
}

/// Whether the container is only indexed, and always with the rows that its type has.
bool ContainerTable::hasUniformRows(const std::string& name) const {
    const auto [first, last] = usage_.edgeTypes.equal_range(name);
    return !usage_.addressTakenContainers.contains(name) &&
           std::all_of(first, last, [&](const auto& use) {
               return use.second.hasSameRowSizes(types_.at(name));
           });
}

/// An array keeps its dimensions unless it is accessed with another shape. Otherwise it is
/// flattened.
void ContainerTable::setSizes(const std::string& name) {
    DataType& type = types_.at(name);
    if (type.kind == TypeKind::Scalar)
        return;
    if (!type.rowSizes.empty() &&
        (usage_.assignedContainers.contains(name) || !hasUniformRows(name)))
        return;
    std::vector<std::optional<Expression>> sizes{std::nullopt};
    try {
        if (type.length)
            sizes[0] = parseIntegerExpression(*type.length);
        else if (const auto shape = findDenseShape(name); shape.size() == 1)
            sizes[0] = shape[0];
        for (const JsonField& size : type.rowSizes)
            sizes.emplace_back(parseIntegerExpression(size));
    } catch (const UnsupportedConstruct&) {
        type.unsupportedReason = "has a size that is not understood";
        return;
    }
    const auto isInvariantSize = [&](const auto& size) {
        return !size || isInvariantExpression(*size, false);
    };
    if (std::ranges::all_of(sizes, isInvariantSize))
        routine_.variables[addresses_.at(name).variable].sizes = std::move(sizes);
    else
        type.unsupportedReason = "has a size that depends on more than the arguments";
}

/// Empty unless the container `name` is always accessed as the same dense, row-major tensor.
std::vector<std::optional<Expression>>
ContainerTable::findDenseShape(const std::string& name) const {
    const std::optional<JsonField> tensor = usage_.findTensorType(name);
    if (!tensor || !equalsConstant(parseIntegerExpression((*tensor)["offset"]), 0))
        return {};
    const std::vector<JsonField> sizes = (*tensor)["shape"].getElements();
    const std::vector<JsonField> strides = (*tensor)["strides"].getElements();
    std::vector<std::optional<Expression>> shape(sizes.size());
    Polynomial stride(1);
    for (std::size_t dimension = sizes.size(); dimension-- > 0;) {
        const Expression size = parseIntegerExpression(sizes[dimension]);
        if (!isInvariantExpression(size, false) ||
            Polynomial(parseIntegerExpression(strides[dimension])) != stride)
            return {};
        stride = stride * Polynomial(size);
        shape[dimension] = size;
    }
    return shape;
}

const DataType& ContainerTable::getDeclaredType(const JsonField& name) const {
    const auto it = types_.find(name.getString());
    if (it == types_.end())
        name.throwInputError(quoteExcerpt(name.getString()) + " is not a container");
    if (!it->second.unsupportedReason.empty())
        throw UnsupportedConstruct(quoteExcerpt(name.getString()) + ' ' +
                                   it->second.unsupportedReason);
    return it->second;
}

const Address& ContainerTable::getAddress(const std::string& name) const {
    const auto it = addresses_.find(name);
    if (it == addresses_.end())
        throw UnsupportedConstruct("the target of the pointer " + quoteExcerpt(name) +
                                   " is unknown");
    return it->second;
}

std::optional<Expression> ContainerTable::findSymbol(const std::string& name) const {
    const auto it = types_.find(name);
    if (it == types_.end())
        return std::nullopt;
    if (it->second.kind != TypeKind::Scalar || !it->second.unsupportedReason.empty())
        throw UnsupportedConstruct(quoteExcerpt(name) +
                                   " is used as a number, but is not a scalar of a supported type");
    return makeVariableReference(routine_, getAddress(name).variable);
}

Expression ContainerTable::parseExpression(const JsonField& text) const {
    return text.parseWith([&](const std::string& expressionText) {
        return parseSymbolic(expressionText,
                             [&](const std::string& name) { return findSymbol(name); });
    });
}

Expression ContainerTable::parseIntegerExpression(const JsonField& text) const {
    Expression value = parseExpression(text);
    return isFloating(value.type) ? makeCast(ScalarType::Int64, std::move(value)) : value;
}

Expression ContainerTable::resolveScalar(const JsonField& name) const {
    if (getDeclaredType(name).kind != TypeKind::Scalar)
        throw UnsupportedConstruct(quoteExcerpt(name.getString()) +
                                   " is assigned to, but is not a scalar");
    return makeVariableReference(routine_, getAddress(name.getString()).variable);
}

Expression ContainerTable::addIntegerVariable(const std::string& name) {
    std::string uniqueName = name;
    for (int suffix = 2; variableNames_.contains(uniqueName) || types_.contains(uniqueName);
         ++suffix)
        uniqueName = name + std::to_string(suffix);
    return makeVariableReference(
        routine_,
        addVariable(uniqueName, false, {.elementType = toPrimitiveType(ScalarType::Int64)}));
}

void ContainerTable::allocateArray(const JsonField& pointer, const Expression& byteCount,
                                   const std::string& sourceLocation) {
    const DataType& type = getDeclaredType(pointer);
    if (type.kind != TypeKind::Pointer)
        pointer.throwInputError("receives memory, but is not a pointer");
    const Address address{addVariable(pointer.getString(), false, type)};
    // A size such as N * M is left unknown, so that lifting can delinearize the array.
    const auto isLinear = [](const auto& factors) { return factors.size() <= 1; };
    std::vector<std::optional<Expression>> shape = findDenseShape(pointer.getString());
    if (shape.empty() && hasUniformRows(pointer.getString())) {
        shape.emplace_back();
        for (const JsonField& size : type.rowSizes)
            shape.emplace_back(parseIntegerExpression(size));
    }
    if (shape.size() > 1 && std::ranges::all_of(shape, [&](const std::optional<Expression>& size) {
            return !size || isInvariantExpression(*size, false);
        }))
        routine_.variables[address.variable].sizes = shape;
    else if (isInvariantExpression(byteCount, false) &&
             std::ranges::all_of(Polynomial(byteCount).getTermFactors(), isLinear))
        routine_.variables[address.variable].sizes = {
            computeElementCount(byteCount, getElementType(address))};
    addresses_[pointer.getString()] = address;
    pointsToMap_.allocations[address.variable] = Allocation{
        sourceLocation, pointer.getString(),
        isInvariantExpression(byteCount, false) ? std::optional(byteCount) : std::nullopt};
    pointsToMap_.pointerAssignments.emplace(pointer.getString(), sourceLocation);
}

void ContainerTable::recordDeallocation(const std::string& pointer,
                                        const std::string& sourceLocation) {
    if (const auto it = addresses_.find(pointer); it != addresses_.end())
        pointsToMap_.deallocations.push_back({sourceLocation, it->second.variable});
}

std::vector<std::size_t> ContainerTable::takeLocalVariables(const std::string& bodyLocation) {
    if (!useScopes_)
        useScopes_ = findUseScopes(root_.getValue(), "/root");
    std::vector<std::size_t> variables;
    std::erase_if(*useScopes_, [&](const auto& entry) {
        const auto& [name, scope] = entry;
        if (!isWithinLocation(scope, bodyLocation))
            return false;
        if (const auto address = addresses_.find(name);
            address != addresses_.end() && types_.at(name).kind != TypeKind::Pointer &&
            !routine_.variables[address->second.variable].isArgument &&
            !usage_.inductionVariables.contains(name))
            variables.push_back(address->second.variable);
        return true;
    });
    return variables;
}

std::size_t ContainerTable::countStores(const Expression& scalar) const {
    const Variable& variable = routine_.variables[scalar.index];
    return variable.isArgument ? 0 : usage_.stores.count(variable.name);
}

void ContainerTable::recordAddresses(const std::string& sourceLocation) {
    if (const auto it = pointsToMap_.addresses.find(sourceLocation);
        it != pointsToMap_.addresses.end()) {
        it->second = addresses_;
        pointsToMap_.deallocationCounts[sourceLocation] = pointsToMap_.deallocations.size();
        // No lifted statement uses containers of unsupported types.
        std::erase_if(it->second, [&](const auto& entry) {
            return !types_.at(entry.first).unsupportedReason.empty();
        });
    }
}

std::vector<Stmt> ContainerTable::assignPointer(const JsonField& pointer, Address address,
                                                const std::string& sourceLocation) {
    if (getDeclaredType(pointer).kind != TypeKind::Pointer)
        throw UnsupportedConstruct(quoteExcerpt(pointer.getString()) +
                                   " receives an address, but is not a pointer");
    if (routine_.variables[address.variable].sizes.empty())
        throw UnsupportedConstruct(quoteExcerpt(pointer.getString()) +
                                   " receives the address of a scalar");
    std::vector<Stmt> stmts;
    if (isInvariantExpression(address.offset, true)) {
        // Expanded, so that a long chain of pointers does not produce a deep expression tree.
        address.offset = Polynomial(address.offset).toExpression();
    } else {
        const Expression offset = addIntegerVariable(pointer.getString() + "_offset");
        stmts.push_back(buildStore(offset, address.offset, sourceLocation));
        address.offset = offset;
    }
    addresses_[pointer.getString()] = std::move(address);
    pointsToMap_.pointerAssignments.emplace(pointer.getString(), sourceLocation);
    return stmts;
}

void ContainerTable::invalidatePointers(const std::set<std::string>& pointers) {
    for (const std::string& name : pointers)
        if (const auto type = types_.find(name);
            type != types_.end() && type->second.kind == TypeKind::Pointer)
            addresses_.erase(name);
}

bool ContainerTable::isInvariant(const std::string& name) const {
    const auto type = types_.find(name);
    return type != types_.end() && type->second.kind == TypeKind::Scalar &&
           !usage_.assignedContainers.contains(name) && !usage_.derivedPointers.contains(name) &&
           (std::ranges::contains(enclosingInductionVariables_, name) ||
            (routine_.variables[getAddress(name).variable].isArgument &&
             !usage_.inductionVariables.contains(name)));
}

/// Whether `expression` uses only unmodified arguments or, with `allowsInductionVariables`, also
/// induction variables of the enclosing loops.
bool ContainerTable::isInvariantExpression(const Expression& expression,
                                           bool allowsInductionVariables) const {
    if (expression.kind == Expression::Kind::Variable) {
        const Variable& variable = routine_.variables[expression.index];
        return isInvariant(variable.name) && (allowsInductionVariables || variable.isArgument);
    }
    return std::ranges::all_of(expression.operands, [&](const Expression& operand) {
        return isInvariantExpression(operand, allowsInductionVariables);
    });
}

std::vector<std::size_t>
ContainerTable::findAccessedVariables(const std::set<std::string>& identifiers) const {
    std::set<std::size_t> accessedVariables;
    bool mayAccessAnyVariable = false;
    for (const std::string& identifier : identifiers) {
        if (!types_.contains(identifier) || isInvariant(identifier))
            continue;
        const auto address = addresses_.find(identifier);
        if (address != addresses_.end()) {
            accessedVariables.insert(address->second.variable);
            std::set<std::size_t> offsetVariables;
            collectVariables(address->second.offset, offsetVariables);
            std::ranges::copy_if(offsetVariables,
                                 std::inserter(accessedVariables, accessedVariables.end()),
                                 [&](std::size_t offsetVariable) {
                                     return !isInvariant(routine_.variables[offsetVariable].name);
                                 });
        }
        // A container of an unsupported type may hold pointers.
        mayAccessAnyVariable |= address == addresses_.end() ||
                                types_.at(identifier).unsupportedReason.starts_with("has a type");
    }
    if (mayAccessAnyVariable)
        std::ranges::copy(findEscapingVariables(),
                          std::inserter(accessedVariables, accessedVariables.end()));
    return {accessedVariables.begin(), accessedVariables.end()};
}

std::vector<std::size_t> ContainerTable::findEscapingVariables() const {
    std::vector<std::size_t> indices;
    for (std::size_t index = 0; index < routine_.variables.size(); ++index) {
        const Variable& variable = routine_.variables[index];
        if (!variable.sizes.empty() || usage_.derivedPointers.contains(variable.name) ||
            externals_.contains(variable.name))
            indices.push_back(index);
    }
    return indices;
}

} // namespace lw::daisytuner
