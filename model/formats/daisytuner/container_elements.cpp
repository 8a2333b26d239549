// The members of ContainerTable that resolve the elements that edges access.
#include "model/expression/polynomial.h"
#include "model/formats/daisytuner/containers.h"
#include "model/formats/daisytuner/symbolic.h"
#include "model/support/text.h"

#include <algorithm>

namespace lw::daisytuner {

DataType ContainerTable::getPortType(const Port& port) const {
    if (port.isLiteral())
        return readType(port.dataNode["data_type"]);
    const DataType& declaredType = getDeclaredType(port.dataNode["data"]);
    if (!port.edge.hasKey("base_type"))
        return declaredType;
    DataType type = readType(port.edge["base_type"]);
    if (!type.unsupportedReason.empty())
        throw UnsupportedConstruct("an edge of " + quoteExcerpt(port.getContainerName()) + ' ' +
                                   type.unsupportedReason);
    return type;
}

/// Dimensions that `subset` omits have index 0.
Expression ContainerTable::computeLinearOffset(const DataType& type,
                                               const JsonField& subset) const {
    const std::vector<JsonField> indices = subset.getElements();
    const std::size_t rank = type.tensor ? (*type.tensor)["strides"].getElements().size()
                             : type.kind == DataType::Kind::Scalar ? 0
                                                                   : type.rowSizes.size() + 1;
    if (indices.size() > rank)
        subset.throwInputError("has " + std::to_string(indices.size()) +
                               " indices, but its type has " + std::to_string(rank) +
                               " dimensions");
    const auto getIndex = [&](std::size_t dimension) {
        return dimension < indices.size() ? parseIntegerExpression(indices[dimension])
                                          : makeIntegerConstant(0);
    };
    if (type.tensor) {
        Expression offset = parseIntegerExpression((*type.tensor)["offset"]);
        for (std::size_t dimension = 0;
             const JsonField& stride : (*type.tensor)["strides"].getElements())
            offset = buildSum(std::move(offset),
                              buildProduct(parseIntegerExpression(stride), getIndex(dimension++)));
        return offset;
    }
    Expression offset = getIndex(0);
    for (std::size_t dimension = 1; dimension < rank; ++dimension)
        offset = buildSum(
            buildProduct(parseIntegerExpression(type.rowSizes[dimension - 1]), std::move(offset)),
            getIndex(dimension));
    return offset;
}

Address ContainerTable::getStartAddress(const Port& port) const {
    if (port.isLiteral())
        throw UnsupportedConstruct("the constant " + quoteExcerpt(port.getContainerName()) +
                                   " is used as memory");
    const DataType type = getPortType(port);
    Address address = getAddress(port.getContainerName());
    Expression offset = computeLinearOffset(type, port.edge["subset"]);
    const std::optional<PrimitiveType>& storedType = primitiveTypes_[address.variable];
    const bool isTypePunned = type.elementType
                                  ? !storedType || storedType->code != type.elementType->code
                                  : !equalsConstant(offset, 0);
    if (isTypePunned && (type.kind != DataType::Kind::Scalar ||
                         !routine_.variables[address.variable].sizes.empty()))
        throw UnsupportedConstruct(quoteExcerpt(port.getContainerName()) +
                                   " is used with two types of element");
    address.offset = buildSum(std::move(address.offset), std::move(offset));
    return address;
}

Expression ContainerTable::getElement(const Port& port) const {
    const Address address = getStartAddress(port);
    const DataType type = getPortType(port);
    const std::vector<JsonField> indices = port.edge["subset"].getElements();
    if (!type.elementType || (type.kind != DataType::Kind::Scalar && !type.tensor &&
                              indices.size() <= type.rowSizes.size()))
        throw UnsupportedConstruct("an operation computes with the address in " +
                                   quoteExcerpt(port.getContainerName()));
    if (routine_.variables[address.variable].sizes.size() <= 1)
        return getElementAt(address, makeIntegerConstant(0));
    std::vector<Expression> subscripts;
    subscripts.reserve(indices.size());
    for (const JsonField& index : indices)
        subscripts.push_back(parseIntegerExpression(index));
    subscripts.resize(routine_.variables[address.variable].sizes.size(), makeIntegerConstant(0));
    return makeVariableReference(routine_, address.variable, std::move(subscripts));
}

Expression ContainerTable::getTensorElement(const Port& port, std::vector<Expression> indices,
                                            const std::vector<Expression>& strides) const {
    const Address address = getStartAddress(port);
    if (indices.size() > 1 && routine_.variables[address.variable].sizes.size() == indices.size() &&
        equalsConstant(address.offset, 0))
        return makeVariableReference(routine_, address.variable, std::move(indices));
    Expression elementOffset = makeIntegerConstant(0);
    for (std::size_t dimension = 0; dimension < indices.size(); ++dimension)
        elementOffset = buildSum(std::move(elementOffset),
                                 buildProduct(strides[dimension], indices[dimension]));
    return getElementAt(address, std::move(elementOffset));
}

Expression ContainerTable::getElementAt(const Address& address, Expression elementOffset) const {
    const Variable& variable = routine_.variables[address.variable];
    Expression offset = buildSum(address.offset, std::move(elementOffset));
    if (!primitiveTypes_[address.variable])
        throw UnsupportedConstruct("the element type of " + quoteExcerpt(variable.name) +
                                   " is unknown");
    if (variable.sizes.size() == 1)
        return makeVariableReference(routine_, address.variable, {std::move(offset)});
    if (!variable.sizes.empty() || !equalsConstant(offset, 0))
        throw UnsupportedConstruct(quoteExcerpt(variable.name) +
                                   " is used in a shape that it does not have");
    return makeVariableReference(routine_, address.variable);
}

ScalarType ContainerTable::getElementType(const Address& address) const {
    return routine_.variables[address.variable].type;
}

std::vector<Expression> ContainerTable::inferShape(const std::string& container,
                                                   const Expression& elementCount) const {
    const std::vector<std::vector<Expression>> terms = Polynomial(elementCount).getTermFactors();
    if (terms.size() != 1 || terms.front().size() < 2)
        return {elementCount};
    // The further inward a dimension is, the more strides its size occurs in.
    std::vector<Expression> shape = terms.front();
    std::ranges::sort(shape, {}, [&](const Expression& size) {
        return size.kind == Expression::Kind::Variable
                   ? usage_.countInIndices(container, routine_.variables[size.index].name)
                   : 0;
    });
    Polynomial product(1);
    for (const Expression& size : shape)
        product = product * Polynomial(size);
    shape.back() = buildProduct(
        Polynomial(elementCount).divideByMonomial(product).first.toExpression(), shape.back());
    return shape;
}

Expression ContainerTable::convertToEdgeType(const Port& port, Expression value) const {
    const std::optional<PrimitiveType> declaredType =
        getDeclaredType(port.dataNode["data"]).elementType;
    const std::optional<PrimitiveType> edgeType = getPortType(port).elementType;
    return declaredType && edgeType && declaredType->code != edgeType->code
               ? edgeType->convertValue(std::move(value))
               : value;
}

Expression ContainerTable::getValue(const Port& port) const {
    return port.isLiteral() ? readLiteral(port.dataNode["data"], getPortType(port))
                            : convertToEdgeType(port, getElement(port));
}

Stmt ContainerTable::buildStore(Expression element, Expression value,
                                const std::string& sourceLocation) const {
    const PrimitiveType primitive = primitiveTypes_[element.index].value_or(PrimitiveType());
    // An assignment converts implicitly to any other type.
    if (primitive.isBoolean)
        value = primitive.convertValue(std::move(value));
    return makeAssignStmt(std::move(element), std::move(value), sourceLocation);
}

} // namespace lw::daisytuner
