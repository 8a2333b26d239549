#include "model/formats/daisytuner/expansion.h"
#include "model/formats/daisytuner/library_nodes.h"
#include "model/formats/daisytuner/operations.h"
#include "model/formats/daisytuner/symbolic.h"

#include <algorithm>

namespace lw::daisytuner {
namespace {

class TensorNodeExpander : LibraryNodeExpander {
public:
    using LibraryNodeExpander::LibraryNodeExpander;

    StmtList expandNode() {
        static const std::map<std::string, std::string> unaryOperations{
            {"ml::Copy", "="},    {"ml::Cast", "="},    {"ml::Abs", "abs"}, {"ml::Exp", "exp"},
            {"ml::Sqrt", "sqrt"}, {"ml::Tanh", "tanh"}, {"ml::Erf", "erf"}};
        static const std::map<std::string, std::string> binaryOperations{
            {"ml::Add", "+"},   {"ml::Sub", "-"},       {"ml::Mul", "*"},      {"ml::Div", "/"},
            {"ml::Pow", "pow"}, {"ml::Maximum", "max"}, {"ml::Minimum", "min"}};
        static const std::map<std::string, std::string> reductions{
            {"ml::Sum", "+"}, {"ml::Mean", "+"}, {"ml::Max", "max"}, {"ml::Min", "min"}};
        if (unaryOperations.contains(libraryCode_))
            return expandElementwise(unaryOperations.at(libraryCode_), {"X"}, "Y");
        if (binaryOperations.contains(libraryCode_))
            return expandElementwise(binaryOperations.at(libraryCode_), {"A", "B"}, "C");
        if (reductions.contains(libraryCode_))
            return expandReduction(reductions.at(libraryCode_));
        if (libraryCode_ == "ml::MatMul")
            return expandMatMul();
        throwUnsupported();
    }

private:
    /// The "shape" or the "strides" of an operand. A scalar has none.
    Expressions readTensorAttribute(const Port& port, const std::string& name) const {
        const DataType type = containers_.getPortType(port);
        if (!type.tensor && type.kind != DataType::Kind::Scalar)
            throw UnsupportedConstruct("an operand of " + libraryCode_ + " has no shape");
        return type.tensor ? readIntegerList((*type.tensor)[name]) : Expressions();
    }

    /// Broadcasts as NumPy does.
    Expression getBroadcastElement(const Port& port, const Expressions& indices) const {
        const Expressions shape = readTensorAttribute(port, "shape");
        const Expressions strides = readTensorAttribute(port, "strides");
        if (shape.size() > indices.size())
            throw UnsupportedConstruct("the shapes of " + libraryCode_ + " do not agree");
        Expressions operandIndices(indices.end() - std::ssize(shape), indices.end());
        for (std::size_t dimension = 0; dimension < shape.size(); ++dimension)
            if (equalsConstant(shape[dimension], 1))
                operandIndices[dimension] = makeIntegerConstant(0);
        return containers_.getTensorElement(port, std::move(operandIndices), strides);
    }

    Expression getTensorValue(const Port& port, const Expressions& indices) const {
        return port.isLiteral() ? containers_.getValue(port) : getBroadcastElement(port, indices);
    }

    /// If `type` is floating-point, uses the math.h function for that type.
    static Expression buildTypedOperation(ScalarType type, std::string operation,
                                          Expressions operands) {
        if (isFloating(type) && (operation == "min" || operation == "max"))
            operation.insert(0, "f");
        if (type == ScalarType::Float && operation.size() > 1 && operation != "abs")
            operation += 'f';
        return buildOperation(operation, std::move(operands));
    }

    StmtList expandElementwise(const std::string& operation, const std::vector<std::string>& inputs,
                               const std::string& output) {
        const Port& result = node_.getDestination(output);
        if (libraryCode_ == "ml::Copy" && node_.field["layout_x"]["shape"].getValue() !=
                                              node_.field["layout_y"]["shape"].getValue())
            throw UnsupportedConstruct("ml::Copy changes the shape");
        const Expressions shape = readTensorAttribute(result, "shape");
        const Expressions indices = addInductionVariables(shape.size());
        const Expression target = getBroadcastElement(result, indices);
        Expressions operands;
        for (const std::string& input : inputs) {
            Expression operand = getTensorValue(node_.getInput(input), indices);
            const bool needsConversion = isFloating(target.type) && !isFloating(operand.type);
            operands.push_back(needsConversion ? makeCast(target.type, std::move(operand))
                                               : operand);
        }
        return buildLoopNest(
            indices, shape,
            {buildStore(target, buildTypedOperation(target.type, operation, std::move(operands)))});
    }

    StmtList expandReduction(const std::string& operation) {
        const Expressions shape = readTensorAttribute(node_.getInput("X"), "shape");
        std::set<long> axes;
        for (const JsonField& field : node_.field["axes"].getElements()) {
            const long axis = readInteger(field);
            if (axis < -std::ssize(shape) || axis >= std::ssize(shape))
                field.throwInputError("is not an axis of the input");
            axes.insert(axis < 0 ? axis + std::ssize(shape) : axis);
        }
        const Expressions indices = addInductionVariables(shape.size());
        Expressions outerIndices, outerSizes, reducedIndices, reducedSizes, resultIndices,
            firstIndices;
        Expression reducedElementCount = makeIntegerConstant(1);
        for (std::size_t dimension = 0; dimension < shape.size(); ++dimension) {
            const bool isReduced = axes.contains(static_cast<long>(dimension));
            (isReduced ? reducedIndices : outerIndices).push_back(indices[dimension]);
            (isReduced ? reducedSizes : outerSizes).push_back(shape[dimension]);
            firstIndices.push_back(isReduced ? makeIntegerConstant(0) : indices[dimension]);
            if (!isReduced || node_.field["keepdims"].getValue() == true)
                resultIndices.push_back(firstIndices.back());
            if (isReduced)
                reducedElementCount =
                    buildProduct(std::move(reducedElementCount), shape[dimension]);
        }
        const Expression result = getBroadcastElement(node_.getDestination("Y"), resultIndices);
        const Expression nextValue = buildTypedOperation(
            result.type, operation, {result, getTensorValue(node_.getInput("X"), indices)});
        StmtList body =
            buildLoopNest(reducedIndices, reducedSizes, {buildStore(result, nextValue)});
        body.insert(body.begin(),
                    buildStore(result, operation == "+"
                                           ? makeIntegerConstant(0)
                                           : getTensorValue(node_.getInput("X"), firstIndices)));
        if (libraryCode_ == "ml::Mean")
            body.push_back(
                buildStore(result, makeBinary(result, Operator::Divide, reducedElementCount)));
        return buildLoopNest(outerIndices, outerSizes, std::move(body));
    }

    StmtList expandMatMul() {
        const Port& result = node_.getDestination("Y");
        const Expressions shape = readTensorAttribute(result, "shape");
        const Expressions leftShape = readTensorAttribute(node_.getInput("A"), "shape");
        if (std::min({shape.size(), leftShape.size(),
                      readTensorAttribute(node_.getInput("B"), "shape").size()}) < 2)
            throw UnsupportedConstruct("an operand of ml::MatMul is not a matrix");
        Expressions indices = addInductionVariables(shape.size() + 1);
        const Expression reductionIndex = indices.back();
        indices.pop_back();
        Expressions leftIndices = indices;
        Expressions rightIndices = indices;
        leftIndices.back() = rightIndices[rightIndices.size() - 2] = reductionIndex;
        const Expression term =
            makeBinary(getTensorValue(node_.getInput("A"), leftIndices), Operator::Multiply,
                       getTensorValue(node_.getInput("B"), rightIndices));
        return buildLoopNest(indices, shape,
                             buildAccumulation(getBroadcastElement(result, indices),
                                               makeIntegerConstant(0), reductionIndex,
                                               leftShape.back(), term));
    }
};

} // namespace

std::vector<Stmt> expandTensorNode(const CodeNode& node, ContainerTable& containers,
                                   const std::string& sourceLocation) {
    return TensorNodeExpander(node, containers, sourceLocation).expandNode();
}

} // namespace lw::daisytuner
