#include "model/formats/dace/nest_writer.h"
#include "model/formats/dace/python_text.h"
#include "model/support/lenient_json.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

namespace lw::dace {
namespace {

/// The attributes of the last tasklet or library node that the assignment was lifted from, or null.
const Json& findSourceAttributes(const ExportContext& context, const Stmt& assignment) {
    static const Json noAttributes;
    if (!assignment.sourceLocation.empty())
        for (const std::string& location :
             context.graph.statementLocations[std::stoul(assignment.sourceLocation)] |
                 std::views::reverse) {
            const Json& node = context.source.at(Json::json_pointer(location));
            if (const std::string type = toDisplayText(node, "type");
                type == "Tasklet" || type == "LibraryNode")
                return getMemberOrNull(node, "attributes");
        }
    return noAttributes;
}

class TaskletWriter {
public:
    TaskletWriter(NestContext& context, DataTable& data) : context_(context), data_(data) {}

    DataflowUnit write(StateBuilder& state, MapNodes scope, const Stmt& assignment) {
        const ExportContext& exportContext = context_.graph.getContext();
        const std::optional<Update> update =
            assignment.isReduction ? matchUpdate(assignment) : std::nullopt;
        const std::string value = formatCode(update ? update->operand : assignment.value);
        const std::string target =
            addPort(assignment.target, unit_.outputs, "__out", update ? update->lambda : "");
        Json attributes{{"code", makeCodeJson(fmt::format("{} = {}", target, value))}};
        if (const Json& debugInfo =
                getMemberOrNull(findSourceAttributes(exportContext, assignment), "debuginfo");
            !debugInfo.is_null())
            attributes["debuginfo"] = debugInfo;
        unit_.entry = unit_.exit = state.addNode(
            "Tasklet", getTaskletLabel(exportContext, assignment), std::move(attributes), scope);
        markOrigin(state.getNode(unit_.entry), exportContext.graph, {&assignment});
        return std::move(unit_);
    }

private:
    std::string formatCode(const Expression& expression) {
        return formatPython(expression, CodeContext::Tasklet,
                            [&](const Expression& variable) { return formatVariable(variable); });
    }

    std::string formatVariable(const Expression& variable) {
        const ExportContext& exportContext = context_.graph.getContext();
        const bool isSymbol = context_.nest.symbols.contains(variable.index);
        const std::string key = getStructuralKey(variable);
        if (!isSymbol && !inputTexts_.contains(key)) {
            std::string input =
                addPort(variable, unit_.inputs, fmt::format("__in{}", ++inputCount_), "");
            inputTexts_[key] = std::move(input);
        }
        const std::string text =
            isSymbol ? context_.symbols.getSymbol(variable.index).name : inputTexts_[key];
        // The code computes with indices and parameters as Int64, whatever type DaCe gives them.
        return variable.type == ScalarType::Int64 &&
                       (isSymbol || exportContext.isParameter(variable.index))
                   ? "dace.int64(" + text + ')'
                   : text;
    }

    /// Returns the code for `element`. If its subscripts are not symbolic, the connector is the
    /// whole container, and the code has the subscripts.
    std::string addPort(const Expression& element, std::vector<DataflowUnit::Port>& ports,
                        const std::string& stem, const std::string& conflictResolution) {
        std::string connector = makeNumberedName(stem, [&](const std::string& name) {
            return context_.graph.getContext().dataNames.contains(name);
        });
        data_.checkFixedSubscripts(element);
        Footprint footprint = context_.footprints.computeElementFootprint(element);
        footprint.conflictResolution = conflictResolution;
        ports.push_back({element.index, connector, data_.buildMemlet(element.index, footprint)});
        if (footprint.volume)
            return connector;
        std::vector<std::string> indices;
        for (const Container::Axis& axis : data_.getContainer(element.index).axes) {
            if (!axis.dimension || axis.size.getConstant() == 1)
                continue;
            std::string& index =
                indices.emplace_back(formatCode(element.operands[*axis.dimension]));
            if (axis.origin.getConstant() != 0)
                index += fmt::format(" - ({})", context_.symbols.formatPlainIndex(axis.origin));
        }
        return indices.empty() ? connector
                               : fmt::format("{}[{}]", connector, joinStrings(indices, ", "));
    }

    NestContext& context_;
    DataTable& data_;
    DataflowUnit unit_;
    std::map<std::string, std::string> inputTexts_; ///< By the structural key of the element.
    int inputCount_ = 0;
};

} // namespace

DataflowUnit writeTasklet(NestContext& context, DataTable& data, StateBuilder& state,
                          MapNodes scope, const Stmt& assignment) {
    return TaskletWriter(context, data).write(state, scope, assignment);
}

std::string getTaskletLabel(const ExportContext& context, std::span<const Stmt> stmts) {
    std::string label;
    for (const Stmt& stmt : stmts)
        if (label = getTaskletLabel(context, stmt); label != "copy" && label != "assign")
            break;
    return label;
}

std::string getTaskletLabel(const ExportContext& context, const Stmt& stmt) {
    if (stmt.kind != Stmt::Kind::Assign)
        return stmt.body.empty() ? "kept" : getTaskletLabel(context, stmt.body);
    const Json& attributes = findSourceAttributes(context, stmt);
    const std::string label = toDisplayText(attributes, "label");
    if (label.empty())
        return stmt.value.kind == Expression::Kind::Variable ? "copy" : "assign";
    return std::ranges::all_of(label, isIdentifierCharacter) ? label : toIdentifier(label);
}

} // namespace lw::dace
