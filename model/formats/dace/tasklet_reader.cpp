#include "model/formats/dace/cpp_tasklets.h"
#include "model/formats/dace/readers.h"
#include "model/support/lenient_json.h"
#include "model/support/limits.h"
#include "model/support/text.h"

#include <sstream>

namespace lw::dace {
namespace {

struct CodeLine {
    std::size_t indent = 0;
    std::string text;
};

std::vector<CodeLine> splitCodeLines(const std::string& code) {
    std::vector<CodeLine> lines;
    std::istringstream stream(code);
    for (std::string line; std::getline(stream, line);)
        if (const std::string text(trimWhitespace(line.substr(0, line.find('#'))));
            !text.empty() && text != "pass")
            lines.push_back({line.find_first_not_of(" \t"), text});
    return lines;
}

/// C++ code is accepted only if it has the same semantics as Python.
std::string getTaskletPythonCode(StateGraph& graph, std::size_t node) {
    const JsonField code = graph.getNode(node)["attributes"]["code"];
    if (!code.hasKey("language") || code["language"].getString() != "CPP")
        return getPythonCode(code);
    NameSet outputs;
    for (const Memlet* memlet : graph.getOutputs(node))
        outputs.insert(memlet->sourceConnector);
    const auto isKnownName = [&](const std::string& name) {
        return outputs.contains(name) || graph.getScope().isDefined(name) ||
               std::ranges::contains(graph.getInputs(node), name, &Memlet::targetConnector);
    };
    const std::optional<std::string> pythonCode =
        translateCppToPython(code["string_data"].getString(), outputs, isKnownName);
    if (!pythonCode)
        throw UnsupportedError("a C++ tasklet contains more than arithmetic assignments");
    return *pythonCode;
}

class TaskletReader {
public:
    TaskletReader(StateGraph& graph, std::size_t node)
        : graph_(graph), scope_(graph.getScope()), node_(node),
          sourceLocation_(graph.getNode(node).getPointer()),
          lines_(splitCodeLines(getTaskletPythonCode(graph, node))) {}

    /// Single-element inputs are loaded before the code runs. Single-element outputs are stored
    /// after it, unless their memlet is dynamic.
    StmtList read() {
        StmtList stmts;
        StmtList stores;
        for (const Memlet* memlet : graph_.getInputs(node_)) {
            if (memlet->getDataName().empty())
                continue;
            const DataView data = graph_.resolveSubset(*memlet);
            if (getConnectorType("in_connectors", memlet->targetConnector)
                    .value_or(data.getType()) != data.getType())
                throw UnsupportedError("the connector " + quoteExcerpt(memlet->targetConnector) +
                                       " reinterprets memory as another type");
            if (data.getLayout().shape.empty())
                stmts.push_back(
                    makeAssignStmt(addLocal(memlet->targetConnector, data.getElement({})),
                                   data.getElement({}), sourceLocation_));
            else
                ports_[memlet->targetConnector].push_back({memlet, data});
        }
        for (const Memlet* memlet : graph_.getOutputs(node_)) {
            if (memlet->getDataName().empty())
                continue;
            const DataView data = graph_.resolveSubset(*memlet);
            if (data.getLayout().shape.empty() && !getAttributeFlag(memlet->data, "dynamic"))
                stores.push_back(buildStore(scope_.getContext(), *memlet, data.getElement({}),
                                            addLocal(memlet->sourceConnector, data.getElement({})),
                                            sourceLocation_));
            else
                ports_[memlet->sourceConnector].push_back({memlet, data});
        }
        appendStmts(stmts, readBlock(0, 0));
        appendStmts(stmts, std::move(stores));
        return stmts;
    }

private:
    struct Port {
        const Memlet* memlet;
        DataView data;
    };

    /// Returns nullopt unless the node declares a scalar type for the connector `name`.
    std::optional<ScalarType> getConnectorType(const char* key, const std::string& name) const {
        const std::optional<JsonField> connectors = findAttribute(graph_.getNode(node_), key);
        return connectors ? findScalarType(toDisplayText(connectors->getValue(), name.c_str()))
                          : std::nullopt;
    }

    /// Declares the local `name` with the type of `prototype`, like C++'s `auto`.
    Expression addLocal(const std::string& name, const Expression& prototype) {
        if (!locals_.contains(name)) {
            locals_[name] = scope_.getContext().addVariable({name, prototype.type});
            if (scope_.getContext().isBoolean(prototype))
                scope_.getContext().booleanVariables.insert(locals_[name].index);
            scope_.getContext().recordOccurrence(locals_[name].index);
        }
        return locals_[name];
    }

    Expression resolveName(const std::string& name, const std::vector<Expression>& subscripts) {
        if (const auto local = locals_.find(name);
            local != locals_.end() &&
            std::ranges::all_of(subscripts, [](const Expression& subscript) {
                return Polynomial(subscript).getConstant() == 0;
            }))
            return local->second;
        if (const auto port = ports_.find(name); port != ports_.end())
            return port->second.front().data.getElement(subscripts);
        // DaCe passes any other name on to C++, where it may be a macro such as M_PI.
        if (!scope_.isDefined(name) && !scope_.findConstant(name))
            throw UnsupportedError(quoteExcerpt(name) +
                                   " is not a connector, a symbol or a constant");
        return scope_.getTypedValue(name, subscripts);
    }

    StmtList readBlock(std::size_t indent, std::size_t depth) {
        if (depth > limits::maxNestingDepth)
            throw UnsupportedError("tasklet code nests more than " +
                                   std::to_string(limits::maxNestingDepth) + " levels deep");
        StmtList stmts;
        while (nextLineIndex_ < lines_.size() && lines_[nextLineIndex_].indent >= indent)
            appendStmts(stmts, lines_[nextLineIndex_].text.starts_with("if ")
                                   ? readBranch(depth)
                                   : readAssignment(lines_[nextLineIndex_++].text));
        return stmts;
    }

    /// The next line must be an `if` or an `elif`.
    StmtList readBranch(std::size_t depth) {
        const auto& [indent, text] = lines_[nextLineIndex_++];
        if (!text.ends_with(':') || depth > limits::maxNestingDepth)
            throw UnsupportedError(quoteExcerpt(text) + " is not understood");
        const std::size_t start = text.find(' ');
        Stmt stmt = makeBranchStmt(
            parsePythonExpression(text.substr(start, text.size() - start - 1), resolver_), {}, {},
            sourceLocation_);
        stmt.body = readBlock(indent + 1, depth + 1);
        const std::string followingLine =
            nextLineIndex_ < lines_.size() && lines_[nextLineIndex_].indent == indent
                ? lines_[nextLineIndex_].text
                : "";
        if (followingLine.starts_with("elif ")) {
            stmt.elseBody = readBranch(depth + 1);
        } else if (followingLine == "else:") {
            ++nextLineIndex_;
            stmt.elseBody = readBlock(indent + 1, depth + 1);
        }
        return {stmt};
    }

    StmtList readAssignment(const std::string& text) {
        const auto [name, subscripts, assignedValue] = parsePythonAssignment(text, resolver_);
        const auto port = ports_.find(name);
        if (port == ports_.end()) {
            addLocal(name, assignedValue);
            return {makeAssignStmt(resolveName(name, subscripts), assignedValue, sourceLocation_)};
        }
        StmtList stores;
        for (const auto& [memlet, data] : port->second)
            stores.push_back(buildStore(scope_.getContext(), *memlet,
                                        data.getElement(data.getLayout().shape.empty()
                                                            ? std::vector<Expression>()
                                                            : subscripts),
                                        assignedValue, sourceLocation_));
        return stores;
    }

    StateGraph& graph_;
    Scope& scope_;
    std::size_t node_;
    std::string sourceLocation_;
    std::vector<CodeLine> lines_;
    std::size_t nextLineIndex_ = 0;
    std::map<std::string, Expression> locals_;
    std::map<std::string, std::vector<Port>> ports_;
    NameResolver resolver_{std::bind_front(&TaskletReader::resolveName, this),
                           scope_.getContext().dialect};
};

} // namespace

StmtList readTasklet(StateGraph& graph, std::size_t node) {
    return TaskletReader(graph, node).read();
}

} // namespace lw::dace
