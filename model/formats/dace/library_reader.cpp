// Expands library nodes into the loop nests that define them.
#include "model/formats/dace/readers.h"
#include "model/support/text.h"

namespace lw::dace {
namespace {

using Indices = std::vector<Expression>;

const Memlet& findMemlet(const std::vector<const Memlet*>& memlets,
                         const std::set<std::string>& connectors) {
    for (const Memlet* memlet : memlets)
        if (!memlet->getDataName().empty() &&
            (connectors.empty() || connectors.contains(memlet->sourceConnector) ||
             connectors.contains(memlet->targetConnector)))
            return *memlet;
    throw UnsupportedError("an operand of a library node is missing");
}

/// The attribute `name` may be a number or a symbolic expression.
Expression parseNumberAttribute(Scope& scope, const JsonField& node, const std::string& name,
                                const std::string& defaultValue, ScalarType type) {
    std::string text = getAttributeText(node, name, defaultValue);
    std::erase(text, '$');
    if (text.ends_with("f32") || text.ends_with("f64") || text.ends_with("i32") ||
        text.ends_with("i64"))
        text.resize(text.size() - 3);
    if (text.ends_with("inf") || text.ends_with("oo") || text.ends_with("Infinity"))
        text = text.starts_with('-') ? "-math.inf" : "math.inf";
    return makeCast(type, parsePythonExpression(text, scope.getCodeResolver()));
}

/// Matrix by matrix, by vector or batched, vector by matrix, and vector by vector.
StmtList readMatrixProduct(StateGraph& graph, std::size_t index) {
    const JsonField& node = graph.getNode(index);
    const DataView left =
        graph.resolveSubset(findMemlet(graph.getInputs(index), {"_a", "_A", "_x"}));
    const bool isGemv = node["classpath"].getString().ends_with(".Gemv");
    const DataView matrix =
        isGemv ? graph.resolveSubset(findMemlet(graph.getInputs(index), {"_A"})) : left;
    const DataView right = graph.resolveSubset(
        findMemlet(graph.getInputs(index),
                   isGemv ? std::set<std::string>{"_x"} : std::set<std::string>{"_b", "_y"}));
    const Memlet& output = findMemlet(graph.getOutputs(index), {});
    const DataView result = graph.resolveSubset(output);
    const std::size_t leftRank = matrix.getLayout().shape.size();
    const std::size_t rightRank = right.getLayout().shape.size();
    const bool transposesLeft = getAttributeFlag(node, "transA") && leftRank > 1;
    const bool transposesRight = getAttributeFlag(node, "transB") && rightRank > 1;
    const std::size_t batchRank = std::max<std::size_t>({leftRank, rightRank, 2}) - 2;
    const std::size_t rank = batchRank + (leftRank > 1 ? 1 : 0) + (rightRank > 1 ? 1 : 0);
    const std::string beta = getAttributeText(node, "beta", "0");
    const bool overwritesOutput = beta == "0" || beta == "0.0";
    const bool accumulatesOtherArray =
        std::ranges::any_of(graph.getInputs(index), [&](const Memlet* input) {
            return (input->targetConnector.starts_with("_c") ||
                    (isGemv && input->targetConnector == "_y")) &&
                   input->getDataName() != output.getDataName();
        });
    if (leftRank == 0 || rightRank == 0 || rank != result.getLayout().shape.size() ||
        !getAttributeText(output.data, "wcr").empty() ||
        (!overwritesOutput && accumulatesOtherArray))
        throw UnsupportedError("the shapes or operands of a matrix product are not supported");

    const auto getOperandElement = [&](const DataView& data, const Indices& outerIndices,
                                       Indices operandIndices, bool isTransposed) {
        if (isTransposed)
            std::ranges::reverse(operandIndices);
        operandIndices.insert(operandIndices.begin(),
                              outerIndices.begin() +
                                  static_cast<long>(batchRank + operandIndices.size() -
                                                    data.getLayout().shape.size()),
                              outerIndices.begin() + static_cast<long>(batchRank));
        return data.getElement(operandIndices);
    };
    Scope& scope = graph.getScope();
    std::vector<std::string> loopNames(batchRank, "b");
    loopNames.insert(loopNames.end(), {"i", "j"});
    return buildLoopNest(
        scope, result.getLayout().shape, loopNames, node.getPointer(),
        [&](const Indices& outerIndices) {
            const Expression sum = result.getElement(outerIndices);
            StmtList stmts{makeAssignStmt(
                sum,
                overwritesOutput
                    ? makeIntegerConstant(0)
                    : makeBinary(sum, Operator::Multiply,
                                 parseNumberAttribute(scope, node, "beta", "0", sum.type)),
                node.getPointer())};
            appendStmts(stmts,
                        buildLoopNest(
                            scope, {matrix.getLayout().shape[leftRank - (transposesLeft ? 2 : 1)]},
                            {"k"}, node.getPointer(), [&](const Indices& innerIndices) {
                                Expression factor = getOperandElement(
                                    matrix, outerIndices,
                                    leftRank > 1 ? Indices{outerIndices[batchRank], innerIndices[0]}
                                                 : innerIndices,
                                    transposesLeft);
                                if (const std::string alpha = getAttributeText(node, "alpha", "1");
                                    alpha != "1" && alpha != "1.0")
                                    factor = makeBinary(
                                        parseNumberAttribute(scope, node, "alpha", "1", sum.type),
                                        Operator::Multiply, factor);
                                const Expression term = makeBinary(
                                    factor, Operator::Multiply,
                                    getOperandElement(right, outerIndices,
                                                      rightRank > 1 ? Indices{innerIndices[0],
                                                                              outerIndices.back()}
                                                                    : innerIndices,
                                                      transposesRight));
                                return StmtList{makeAssignStmt(
                                    sum, makeBinary(sum, Operator::Add, term), node.getPointer())};
                            }));
            return stmts;
        });
}

StmtList readReduction(StateGraph& graph, std::size_t index) {
    const JsonField& node = graph.getNode(index);
    Scope& scope = graph.getScope();
    const Memlet& input = findMemlet(graph.getInputs(index), {});
    const DataView source = graph.resolveSubset(input);
    const DataView result = graph.resolveSubset(findMemlet(graph.getOutputs(index), {}));
    // `axes` numbers all dimensions of the subset, including those of size 1.
    std::vector<bool> isReduced;
    const std::optional<JsonField> axes = findAttribute(node, "axes");
    for (std::size_t axis = 0;
         const Range& range : scope.parseRanges(input.data["attributes"]["subset"])) {
        const bool isListed =
            !axes || std::ranges::any_of(axes->getElements(), [&](const JsonField& listedAxis) {
                return listedAxis.getValue() == axis ||
                       listedAxis.getValue() == std::to_string(axis);
            });
        if (range.computeCount().getConstant() != 1)
            isReduced.push_back(isListed);
        ++axis;
    }
    StmtList stmts;
    if (findAttribute(node, "identity"))
        stmts = buildLoopNest(
            scope, result.getLayout().shape, {}, node.getPointer(), [&](const Indices& indices) {
                return StmtList{makeAssignStmt(
                    result.getElement(indices),
                    parseNumberAttribute(scope, node, "identity", "0", result.getType()),
                    node.getPointer())};
            });
    appendStmts(stmts, buildLoopNest(scope, source.getLayout().shape, {}, node.getPointer(),
                                     [&](const Indices& indices) {
                                         Indices resultIndices;
                                         for (std::size_t axis = 0; axis < indices.size(); ++axis)
                                             if (!isReduced[axis])
                                                 resultIndices.push_back(indices[axis]);
                                         const Expression accumulator =
                                             result.getElement(resultIndices);
                                         const Expression operand =
                                             makeCast(accumulator.type,
                                                      scope.getContext().convertForTarget(
                                                          accumulator, source.getElement(indices)));
                                         return StmtList{makeAssignStmt(
                                             accumulator,
                                             applyLambda(getAttributeText(node, "wcr"), accumulator,
                                                         operand, scope.getContext().dialect),
                                             node.getPointer())};
                                     }));
    return stmts;
}

StmtList readTranspose(StateGraph& graph, std::size_t index) {
    const DataView source = graph.resolveSubset(findMemlet(graph.getInputs(index), {}));
    const Memlet& output = findMemlet(graph.getOutputs(index), {});
    const DataView result = graph.resolveSubset(output);
    const std::string sourceLocation = graph.getNode(index).getPointer();
    return buildLoopNest(
        graph.getScope(), result.getLayout().shape, {"i", "j"}, sourceLocation,
        [&](const Indices& indices) {
            return StmtList{
                buildStore(graph.getScope().getContext(), output, result.getElement(indices),
                           source.getElement({indices.rbegin(), indices.rend()}), sourceLocation)};
        });
}

/// `np.where`, whose operands are broadcast against the result.
StmtList readMerge(StateGraph& graph, std::size_t index) {
    const auto getSubset = [&](const Memlet& memlet) {
        return graph.getScope().parseRanges(memlet.data["attributes"]["subset"]);
    };
    const Memlet& output = findMemlet(graph.getOutputs(index), {});
    const DataView result = graph.resolveSubset(output);
    const std::vector<Range> resultSubset = getSubset(output);
    const std::string sourceLocation = graph.getNode(index).getPointer();
    return buildLoopNest(
        graph.getScope(), result.getLayout().shape, {}, sourceLocation,
        [&](const Indices& indices) {
            Indices indicesByAxis; // `indices` omits the axes of one element.
            indicesByAxis.reserve(resultSubset.size());
            for (std::size_t nextIndex = 0; const Range& range : resultSubset)
                indicesByAxis.push_back(range.computeCount().getConstant() == 1
                                            ? makeIntegerConstant(0)
                                            : indices.at(nextIndex++));
            const auto readOperand = [&](const char* connector) {
                const Memlet& input = findMemlet(graph.getInputs(index), {connector});
                const std::vector<Range> subset = getSubset(input);
                if (subset.size() > indicesByAxis.size())
                    throw UnsupportedError("an operand has more dimensions than its result");
                Indices operandIndices;
                for (std::size_t axis = indicesByAxis.size() - subset.size();
                     const Range& range : subset)
                    if (const Expression& subscript = indicesByAxis[axis++];
                        range.computeCount().getConstant() != 1)
                        operandIndices.push_back(subscript);
                return graph.resolveSubset(input).getElement(operandIndices);
            };
            return StmtList{buildStore(
                graph.getScope().getContext(), output, result.getElement(indices),
                makeSelect(readOperand("_mrg_mask"), readOperand("_mrg_t"), readOperand("_mrg_f")),
                sourceLocation)};
        });
}

} // namespace

StmtList readLibraryNode(StateGraph& graph, std::size_t node) {
    const std::string path = graph.getNode(node)["classpath"].getString();
    const std::string name =
        path.starts_with("dace.libraries.") ? path.substr(path.rfind('.') + 1) : "";
    if (name == "MatMul" || name == "Gemm" || name == "Gemv" || name == "Dot" ||
        name == "BatchedMatMul")
        return readMatrixProduct(graph, node);
    if (name == "Reduce")
        return readReduction(graph, node);
    if (name == "MergeLibraryNode")
        return readMerge(graph, node);
    if (name == "Transpose")
        return readTranspose(graph, node);
    throw UnsupportedError("the library node " + quoteExcerpt(path) + " is not known");
}

} // namespace lw::dace
