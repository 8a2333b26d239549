#include "model/formats/dace/declarations.h"

#include "model/expression/tokens.h"
#include "model/formats/dace/python_text.h"
#include "model/support/lenient_json.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

namespace lw::dace {
namespace {

/// Completes `strides`, which are those of the last dimensions of `shape`, with row-major ones.
/// Returns the total size.
Polynomial completeStrides(const std::vector<Polynomial>& shape, std::vector<Polynomial>& strides) {
    const std::size_t leadingCount = shape.size() - strides.size();
    Polynomial totalSize(1);
    for (const auto [size, stride] :
         std::views::zip(shape | std::views::drop(leadingCount), strides))
        totalSize = totalSize + (size - Polynomial(1)) * stride;
    for (const Polynomial& size : shape | std::views::take(leadingCount) | std::views::reverse) {
        strides.insert(strides.begin(), totalSize);
        totalSize = totalSize * size;
    }
    return totalSize;
}

/// The part of `interval` that lies in `axis`, as far as constants show it.
std::pair<Polynomial, Polynomial> clampToAxis(const Interval& interval,
                                              const Container::Axis& axis) {
    const Polynomial end = axis.origin + axis.size - Polynomial(1);
    return {interval.first && (*interval.first - axis.origin).getConstant().value_or(0) >= 0
                ? *interval.first
                : axis.origin,
            interval.last && (*interval.last - end).getConstant().value_or(0) <= 0 ? *interval.last
                                                                                   : end};
}

Interval getAxisInterval(const Footprint& footprint, const Container::Axis& axis) {
    return axis.dimension && *axis.dimension < footprint.box.size() ? footprint.box[*axis.dimension]
                                                                    : Interval();
}

} // namespace

Symbol SymbolTable::defineSymbol(std::size_t variable) {
    ExportContext& context = graph_.getContext();
    const Variable& declaration = context.routine.variables[variable];
    const auto loop = context.graph.lowered.loops.find(variable);
    std::string name;
    if (loop == context.graph.lowered.loops.end()) {
        name = context.makeDataName(declaration.name);
    } else {
        name = makeNumberedName(toIdentifier(loop->second.name), [&](const std::string& candidate) {
            return context.reservedNames.contains(candidate) || findDtype(candidate);
        });
        context.loopNames.insert(name);
    }
    return symbols_[variable] = {name, getDtypeName(declaration.type)};
}

Symbol SymbolTable::getSymbol(std::size_t variable) {
    const auto it = symbols_.find(variable);
    return it != symbols_.end() ? it->second : graph_.getSymbol(variable);
}

std::optional<std::string> SymbolTable::findDtype(const std::string& name) const {
    for (const Symbol& symbol : std::views::values(symbols_))
        if (symbol.name == name)
            return symbol.dtype;
    const auto it = graph_.getBoundSymbols().find(name);
    return it == graph_.getBoundSymbols().end() ? std::nullopt : std::optional(it->second);
}

std::string SymbolTable::formatOperand(const Expression& operand, bool isFactor) {
    const std::string text = formatTerms(operand);
    return isFactor && (text.starts_with('-') ||
                        (operand.kind == Expression::Kind::Binary && isPlusOrMinus(operand.opcode)))
               ? '(' + text + ')'
               : text;
}

std::string SymbolTable::formatTerms(const Expression& index) {
    if (index.kind == Expression::Kind::Constant)
        return std::to_string(Polynomial(index).getConstant().value_or(0));
    if (index.kind == Expression::Kind::Variable)
        return getSymbol(index.index).name;
    if (index.kind == Expression::Kind::Cast)
        return formatOperand(index.operands[0], true);
    if (index.opcode == Operator::Negate)
        return '-' + formatOperand(index.operands[0], true);
    if (index.operands.size() != 2)
        graph_.requestReplacement();
    const bool isProduct = index.opcode == Operator::Multiply;
    const std::string lhs = formatOperand(index.operands[0], isProduct);
    const std::string rhs = formatOperand(index.operands[1], index.kind != Expression::Kind::Call);
    if (isMinOrMax(index))
        return fmt::format("{}({}, {})", index.function == "min" ? "Min" : "Max", lhs, rhs);
    // `int_floor` compiles to C's division, so no dividend of a floor division may be negative.
    if (index.function == "floord")
        return fmt::format("(int_floor(Max({0}, 0), {1}) - int_floor(Max({2}, 0), {1}))", lhs, rhs,
                           formatPlainIndex(Polynomial(index.operands[1]) - Polynomial(1) -
                                            Polynomial(index.operands[0])));
    if (index.opcode == Operator::Divide)
        return fmt::format("int_floor({}, {})", lhs, rhs);
    if (!isProduct && !isPlusOrMinus(index.opcode))
        graph_.requestReplacement();
    return isProduct ? lhs + '*' + rhs
                     : fmt::format("{} {} {}", lhs, getSpelling(index.opcode), rhs);
}

std::string SymbolTable::formatPlainIndex(const Polynomial& index) {
    // SymPy's remainder differs from C's.
    const Expression expanded = rewriteExpression(index.toExpression(), [](const Expression& node) {
        if (node.opcode != Operator::Remainder)
            return node;
        const Polynomial quotient(makeBinary(node.operands[0], Operator::Divide, node.operands[1]));
        return (Polynomial(node.operands[0]) - Polynomial(node.operands[1]) * quotient)
            .toExpression();
    });
    return formatTerms(Polynomial(expanded).toExpression());
}

std::string SymbolTable::convertToFileSyntax(const std::string& text) const {
    if (!graph_.getContext().syntax.prefixesSymbols)
        return text;
    std::string result;
    std::size_t position = 0;
    for (const auto [token, nextToken] : tokenize(text) | std::views::pairwise) {
        if (token.kind != Token::Kind::Name || nextToken.text == "(")
            continue;
        const std::string dtype = findDtype(token.text).value_or("int32");
        result += text.substr(position, token.offset - position);
        result += dtype == "int32" ? '$' + token.text
                                   : fmt::format("symbol(${}, dtype=dace.{})", token.text, dtype);
        position = token.offset + token.text.size();
    }
    return result + text.substr(position);
}

DataTable::DataTable(SourceGraph& graph, SymbolTable& symbols, Json& attributes,
                     Containers& containers, bool isNewGraph, std::string mapLocation)
    : graph_(graph), symbols_(symbols), attributes_(attributes), containers_(containers),
      isNewGraph_(isNewGraph), mapLocation_(std::move(mapLocation)) {}

const Container& DataTable::getContainer(std::size_t variable) {
    ExportContext& context = graph_.getContext();
    if (!containers_.contains(variable)) {
        std::optional<Container> container =
            isNewGraph_ ? std::nullopt : graph_.findContainer(variable);
        if (!container)
            context.declaringScopes.try_emplace(
                variable, mapLocation_.empty() ? graph_.getLocation() : mapLocation_);
        containers_[variable] = container ? std::move(*container) : declareVariable(variable);
    }
    // All parts that use a new variable must see the same memory.
    if (const auto scope = context.declaringScopes.find(variable);
        !isNewGraph_ && scope != context.declaringScopes.end() &&
        scope->second != (mapLocation_.empty() ? graph_.getLocation() : mapLocation_))
        throw WiderEditRequest({""});
    return containers_.at(variable);
}

Container DataTable::declareVariable(std::size_t variable) {
    ExportContext& context = graph_.getContext();
    const Variable declaration = context.routine.variables[variable];
    const auto sourceIndex = context.sourceIndices.find(variable);
    const Json* sourceDescriptor = sourceIndex != context.sourceIndices.end() &&
                                           context.reader.descriptors.contains(sourceIndex->second)
                                       ? context.reader.descriptors.at(sourceIndex->second)
                                       : nullptr;
    std::vector<Polynomial> shape;
    for (const std::optional<Expression>& size : declaration.sizes)
        if (size)
            shape.emplace_back(*size);
        else if (declaration.isArgument && sourceDescriptor != nullptr)
            shape.push_back(
                context.importIndex(Polynomial(context.reader.routine.variables[sourceIndex->second]
                                                   .sizes.at(shape.size())
                                                   .value_or(Expression()))));
        else
            throw LimitExceeded("the size of " + quoteExcerpt(declaration.name) + " is not known");
    std::vector<Polynomial> strides;
    if (const auto it = context.graph.strides.find(variable); it != context.graph.strides.end())
        strides = {it->second.begin(), it->second.end()};
    const Polynomial totalSize = completeStrides(shape, strides);
    const auto formatAll = [&](const std::vector<Polynomial>& values) {
        return std::vector(std::from_range, values | std::views::transform([&](const auto& value) {
                                                return symbols_.formatIndex(value);
                                            }));
    };
    Container container{context.makeDataName(toIdentifier(declaration.name)),
                        makeDescriptorJson(getDtypeName(declaration.type), formatAll(shape),
                                           formatAll(strides), true)};
    Json& attributes = container.descriptor["attributes"];
    if (!shape.empty())
        attributes["total_size"] = symbols_.formatIndex(totalSize);
    const long maxElementCount =
        maxStackBufferBytes / static_cast<long>(getByteSize(declaration.type));
    attributes["storage"] = totalSize.getConstant().value_or(maxElementCount + 1) <= maxElementCount
                                ? "Register"
                                : "CPU_Heap";
    // With the default lifetime, data that one state uses is allocated whenever that state runs.
    if (declaration.isArgument && sourceDescriptor != nullptr) {
        attributes["lifetime"] = getAttributeText(JsonField(*sourceDescriptor), "lifetime");
        attributes["storage"] = "CPU_Heap";
    } else if (!mapVariables_.contains(variable) && mapLocation_.empty()) {
        attributes["lifetime"] = "SDFG";
    }
    for (std::size_t dimension = 0; dimension < shape.size(); ++dimension)
        container.axes.push_back({dimension, shape[dimension], Polynomial(), Polynomial()});
    if (shape.empty())
        container.axes.push_back({std::nullopt, Polynomial(1), Polynomial(), Polynomial()});
    attributes_["_arrays"][container.name] = container.descriptor;
    return container;
}

void DataTable::checkFixedSubscripts(const Expression& element) {
    const Container& container = getContainer(element.index);
    for (const auto& [dimension, value] : container.fixedSubscripts)
        if (dimension < element.operands.size() && Polynomial(element.operands[dimension]) != value)
            graph_.requestReplacement();
}

Subset DataTable::buildSubset(std::size_t variable, const Footprint& footprint) {
    const Container& container = getContainer(variable);
    if (container.axes.empty())
        return getFullSubset(container.descriptor);
    Subset subset;
    for (const Container::Axis& axis : container.axes) {
        const auto [first, last] = clampToAxis(getAxisInterval(footprint, axis), axis);
        subset.emplace_back(symbols_.formatIndex(first - axis.origin + axis.firstIndex),
                            symbols_.formatIndex(last - axis.origin + axis.firstIndex));
    }
    return subset;
}

bool DataTable::isExactSubset(std::size_t variable, const Footprint& footprint) {
    const Container& container = getContainer(variable);
    return container.axes.size() == footprint.box.size() &&
           std::ranges::all_of(container.axes, [&](const Container::Axis& axis) {
               const Interval interval = getAxisInterval(footprint, axis);
               const auto [first, last] = clampToAxis(interval, axis);
               return interval.first == first && interval.last == last;
           });
}

Json DataTable::buildMemlet(std::size_t variable, const Footprint& footprint) {
    constexpr std::size_t maxVolumeTermCount = 16;
    const bool hasVolume =
        footprint.volume && footprint.volume->getTermFactors().size() <= maxVolumeTermCount;
    Json memlet = makeMemletJson(getContainer(variable).name, buildSubset(variable, footprint),
                                 hasVolume ? symbols_.formatIndex(*footprint.volume) : "");
    // Only a sequential map has conflicts to resolve, so no update needs to be atomic.
    if (!footprint.conflictResolution.empty())
        memlet["attributes"].update(
            {{"wcr", footprint.conflictResolution}, {"wcr_nonatomic", true}});
    return memlet;
}

Container DataTable::buildConnector(std::size_t variable, Footprint& footprint) {
    Container connector = getContainer(variable);
    connector.descriptor = makeConnectorDescriptor(std::move(connector.descriptor));
    graph_.bindDescriptorSymbols(connector.descriptor);
    if (graph_.getContext().reader.dialect.sharesCoordinates || connector.axes.empty() ||
        connector.descriptor["type"] == "Scalar")
        return connector;
    // Before 2.0.0b1, a connector starts at the first element of its memlet.
    std::vector<std::string> shape;
    for (Container::Axis& axis : connector.axes) {
        // 2.0.0b1 also loads the files of its alphas, but only if connectors are whole containers.
        Interval interval = graph_.getContext().syntax.prefixesSymbols
                                ? Interval()
                                : getAxisInterval(footprint, axis);
        if (interval.first &&
            !std::ranges::all_of(interval.first->getTermFactors() | std::views::join,
                                 [](const Expression& factor) { return factor.operands.empty(); }))
            interval.first.reset();
        const auto [first, last] = clampToAxis(interval, axis);
        if (axis.dimension && *axis.dimension < footprint.box.size())
            footprint.box[*axis.dimension] = {first, last};
        axis = {axis.dimension, last - first + Polynomial(1), first, Polynomial()};
        shape.push_back(symbols_.formatIndex(axis.size));
    }
    connector.descriptor["attributes"]["offset"] = std::vector<std::string>(shape.size(), "0");
    connector.descriptor["attributes"]["shape"] = shape;
    return connector;
}

} // namespace lw::dace
