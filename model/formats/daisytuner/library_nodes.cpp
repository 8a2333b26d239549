#include "model/formats/daisytuner/library_nodes.h"

#include "model/formats/daisytuner/expansion.h"
#include "model/formats/daisytuner/symbolic.h"

namespace lw::daisytuner {
namespace {

/// BLAS, and the memory functions of C.
class BufferNodeExpander : LibraryNodeExpander {
public:
    using LibraryNodeExpander::LibraryNodeExpander;

    StmtList expandNode() {
        if (libraryCode_ == "GEMM")
            return expandGemm();
        if (libraryCode_ == "DOT")
            return expandDot();
        if (libraryCode_ == "Malloc" || libraryCode_ == "Alloca" || libraryCode_ == "Calloc")
            return expandAllocation();
        if (libraryCode_ == "Memset" && equalsConstant(readIntegerAttribute("value"), 0))
            return buildZeroFill(node_.getDestination("_ptr"), readIntegerAttribute("num"));
        if (libraryCode_ == "Memcpy" || libraryCode_ == "Memmove")
            return expandCopy();
        if (libraryCode_ != "Free")
            throwUnsupported();
        for (const Port& port : node_.inputs)
            containers_.recordDeallocation(port.getContainerName(), sourceLocation_);
        return {};
    }

private:
    /// Assigns `getValueAt(offset)` to each element in the `byteCount` bytes at `address`.
    template <class GetValueAt>
    StmtList buildFillLoop(const Port& port, const Address& address, const Expression& byteCount,
                           const GetValueAt& getValueAt) {
        const std::optional<Expression> elementCount =
            computeElementCount(byteCount, containers_.getElementType(address));
        if (!elementCount)
            throw UnsupportedConstruct(libraryCode_ + " may end within an element");
        const Expressions shape = containers_.inferShape(port.getContainerName(), *elementCount);
        const Expressions indices = addInductionVariables(shape.size());
        Expression elementOffset = makeIntegerConstant(0);
        for (std::size_t dimension = 0; dimension < shape.size(); ++dimension)
            elementOffset = buildSum(buildProduct(shape[dimension], std::move(elementOffset)),
                                     indices[dimension]);
        return buildLoopNest(indices, shape,
                             {makeAssignStmt(containers_.getElementAt(address, elementOffset),
                                             getValueAt(elementOffset), sourceLocation_)});
    }

    StmtList buildZeroFill(const Port& port, const Expression& byteCount) {
        return buildFillLoop(port, containers_.getStartAddress(port), byteCount,
                             [](const Expression&) { return makeIntegerConstant(0); });
    }

    StmtList expandAllocation() {
        const bool isZeroInitialized = libraryCode_ == "Calloc";
        const Expression byteCount = isZeroInitialized ? buildProduct(readIntegerAttribute("num"),
                                                                      readIntegerAttribute("size"))
                                                       : readIntegerAttribute("size");
        containers_.allocateArray(node_.getOutput().dataNode["data"], byteCount, sourceLocation_);
        return isZeroInitialized ? buildZeroFill(node_.getOutput(), byteCount) : StmtList();
    }

    StmtList expandCopy() {
        const Address source = containers_.getStartAddress(node_.getInput("_src"));
        const Address target = containers_.getStartAddress(node_.getDestination("_dst"));
        if (containers_.getElementType(source) != containers_.getElementType(target))
            throw UnsupportedConstruct(libraryCode_ + " copies between two types of element");
        if (libraryCode_ == "Memmove" && source.variable == target.variable)
            throw UnsupportedConstruct("Memmove copies within one array");
        return buildFillLoop(node_.getDestination("_dst"), target, readIntegerAttribute("count"),
                             [&](const Expression& elementOffset) {
                                 return containers_.getElementAt(source, elementOffset);
                             });
    }

    void requireRealPrecision() const {
        const long precision = readInteger(node_.field["precision"]);
        if (precision != 's' && precision != 'd')
            throw UnsupportedConstruct(libraryCode_ + " is in neither single nor double precision");
    }

    StmtList expandGemm() {
        requireRealPrecision();
        constexpr long columnMajor = 102;
        constexpr long notTransposed = 111;
        const Expressions indices = addInductionVariables(3);
        const auto getOperandElement = [&](const Port& port, const std::string& matrix,
                                           std::size_t row, std::size_t column) {
            const bool isTransposed =
                matrix != "c" && readInteger(node_.field["trans_" + matrix]) != notTransposed;
            if (isTransposed != (readInteger(node_.field["layout"]) == columnMajor))
                std::swap(row, column);
            return containers_.getElementAt(
                containers_.getStartAddress(port),
                buildSum(buildProduct(readIntegerAttribute("ld" + matrix), indices[row]),
                         indices[column]));
        };
        const Expression sum = getOperandElement(node_.getDestination("__C"), "c", 0, 1);
        const Expression beta = containers_.getValue(node_.getInput("__beta"));
        // With a beta of 0, BLAS does not read C, which may hold NaN.
        std::optional<Expression> initialValue;
        if (!equalsConstant(beta, 1))
            initialValue =
                beta.kind == Expression::Kind::Constant
                    ? buildProduct(beta, sum)
                    : makeSelect(makeBinary(beta, Operator::Equal, makeIntegerConstant(0)),
                                 makeIntegerConstant(0), makeBinary(beta, Operator::Multiply, sum));
        const Expression term =
            makeBinary(buildProduct(containers_.getValue(node_.getInput("__alpha")),
                                    getOperandElement(node_.getInput("__A"), "a", 0, 2)),
                       Operator::Multiply, getOperandElement(node_.getInput("__B"), "b", 2, 1));
        return buildLoopNest(
            {indices[0], indices[1]}, {readIntegerAttribute("m"), readIntegerAttribute("n")},
            buildAccumulation(sum, initialValue, indices[2], readIntegerAttribute("k"), term));
    }

    StmtList expandDot() {
        requireRealPrecision();
        const Expression index = addInductionVariables(1)[0];
        const auto getOperandElement = [&](const std::string& vector) {
            const Expression stride = readIntegerAttribute("inc" + vector);
            if (stride.kind != Expression::Kind::Constant || std::get<long>(stride.constant) < 0)
                throw UnsupportedConstruct("DOT has an increment that may be negative");
            return containers_.getElementAt(
                containers_.getStartAddress(node_.getInput("__" + vector)),
                buildProduct(stride, index));
        };
        return buildAccumulation(
            containers_.getElement(node_.getOutput()), makeIntegerConstant(0), index,
            readIntegerAttribute("n"),
            makeBinary(getOperandElement("x"), Operator::Multiply, getOperandElement("y")));
    }
};

} // namespace

std::vector<Stmt> expandLibraryNode(const CodeNode& node, ContainerTable& containers,
                                    const std::string& sourceLocation) {
    if (node.getLibraryCode().starts_with("ml::"))
        return expandTensorNode(node, containers, sourceLocation);
    return BufferNodeExpander(node, containers, sourceLocation).expandNode();
}

} // namespace lw::daisytuner
