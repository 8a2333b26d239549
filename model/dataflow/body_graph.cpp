#include "model/dataflow/body_graph.h"

#include <fmt/format.h>

#include <map>

namespace lw {
namespace {

using ValueKind = Expression::Kind;

class OperationBuilder {
public:
    OperationBuilder(DataflowGraph& graph, std::size_t scope, const BodyNames& names)
        : graph_(graph), scope_(scope), names_(names) {}

    void addAssignment(const Assignment& assignment) {
        Value value = addExpression(assignment.value);
        if (assignment.condition)
            value = addOperationNode("if", {addExpression(*assignment.condition), value});
        else if (value.node == scope_)
            value = addOperationNode("copy", {value});
        if (assignment.target.kind == ValueKind::Local) {
            locals_[assignment.target.index] = value;
            return;
        }
        storedValues_[names_.accessTexts[assignment.target.index]] = value;
        graph_.addEdge(scope_, makeMemlet(value.node, scope_, assignment.target.index), {},
                       getArrayName(assignment.target.index));
    }

private:
    /// The result of a node, or an array element that enters through a connector of the scope.
    struct Value {
        std::size_t node = 0;
        std::optional<std::size_t> access;
    };

    Value addExpression(const Expression& expression) {
        std::vector<Value> operands;
        operands.reserve(expression.operands.size());
        for (const Expression& operand : expression.operands)
            operands.push_back(addExpression(operand));
        switch (expression.kind) {
        case ValueKind::Element: {
            const auto it = storedValues_.find(names_.accessTexts[expression.index]);
            return it == storedValues_.end() ? Value{scope_, expression.index} : it->second;
        }
        case ValueKind::Local: return locals_.at(expression.index);
        case ValueKind::Iterator:
            return addOperationNode(names_.statement.iterators[expression.index], {});
        case ValueKind::Parameter:
            return addOperationNode(names_.kernel.parameters[expression.index], {});
        case ValueKind::Constant:
            return addOperationNode(
                std::visit([](auto value) { return fmt::to_string(value); }, expression.constant),
                {});
        case ValueKind::Select: return addOperationNode("?:", operands);
        case ValueKind::Cast:
            return addOperationNode(fmt::format("({})", getCTypeName(expression.type)), operands);
        default: return addOperationNode(std::string(getOperationName(expression)), operands);
        }
    }

    Value addOperationNode(const std::string& title, const std::vector<Value>& operands) {
        const std::size_t node = graph_.addNode(scope_, {DataflowNode::Kind::Operation, title});
        for (std::size_t operandNumber = 0; const Value& operand : operands) {
            const std::string connector = std::to_string(++operandNumber);
            if (operand.access)
                graph_.addEdge(scope_, makeMemlet(scope_, node, *operand.access),
                               getArrayName(*operand.access), connector);
            else
                graph_.addEdge(scope_, {.sourceNode = operand.node, .targetNode = node}, {},
                               connector);
        }
        return {node};
    }

    DataflowEdge makeMemlet(std::size_t sourceNode, std::size_t targetNode,
                            std::size_t access) const {
        return {.sourceNode = sourceNode,
                .targetNode = targetNode,
                .textLines = {names_.accessTexts[access]},
                .dataName = getArrayName(access),
                .array = names_.statement.accesses[access].array};
    }

    const std::string& getArrayName(std::size_t access) const {
        return names_.kernel.arrays[names_.statement.accesses[access].array].label;
    }

    DataflowGraph& graph_;
    std::size_t scope_;
    const BodyNames& names_;
    std::map<std::size_t, Value> locals_;
    std::map<std::string, Value> storedValues_;
};

std::size_t countExpressionOperations(const Expression& expression) {
    const ValueKind kind = expression.kind;
    std::size_t count =
        kind == ValueKind::Unary || kind == ValueKind::Binary || kind == ValueKind::Call ? 1 : 0;
    for (const Expression& operand : expression.operands)
        count += countExpressionOperations(operand);
    return count;
}

} // namespace

void addOperations(DataflowGraph& graph, std::size_t scope, const BodyNames& names,
                   const Body& body) {
    OperationBuilder builder(graph, scope, names);
    for (const Assignment& assignment : body)
        builder.addAssignment(assignment);
}

std::size_t countOperations(const Body& body) {
    std::size_t count = 0;
    for (const Assignment& assignment : body)
        count += countExpressionOperations(assignment.value) +
                 (assignment.condition ? countExpressionOperations(*assignment.condition) : 0);
    return count;
}

} // namespace lw
