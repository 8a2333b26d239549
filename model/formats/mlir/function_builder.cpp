#include "model/formats/mlir/function_builder.h"

#include "model/expression/polynomial.h"
#include "model/formats/mlir/affine_text.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>

namespace lw {
namespace {

using IndexValueMap = std::map<std::size_t, IndexValue>;

std::optional<AffineName> findAffineName(const IndexValueMap& indices, const Expression& variable) {
    const auto it = indices.find(variable.index);
    if (it == indices.end() || it->second.role == IndexValue::Role::Other)
        return std::nullopt;
    return AffineName{it->second.name, it->second.role == IndexValue::Role::Dimension};
}

std::optional<std::string> formatAffineExpressions(const std::vector<Expression>& expressions,
                                                   const AffineNamer& getName) {
    std::vector<std::string> texts;
    for (const Expression& expression : expressions) {
        std::optional<std::string> text = formatAffineExpression(expression, getName);
        if (!text)
            return std::nullopt;
        texts.push_back(*std::move(text));
    }
    return joinStrings(texts, ", ");
}

std::optional<AffineUse> buildAffineUse(
    const IndexValueMap& indices, const char* kind, const char* separator,
    const std::function<std::optional<std::string>(const AffineNamer&)>& formatBodyText) {
    std::map<bool, std::vector<std::string>> operands;
    const std::optional<std::string> text = formatBodyText([&](const Expression& variable) {
        std::optional<AffineName> affineName = findAffineName(indices, variable);
        if (affineName) {
            std::vector<std::string>& operandNames = operands[affineName->isDimension];
            const auto position =
                std::ranges::find(operandNames, affineName->text) - operandNames.begin();
            if (position == std::ssize(operandNames))
                operandNames.push_back(affineName->text);
            affineName->text = (affineName->isDimension ? 'd' : 's') + std::to_string(position);
        }
        return affineName;
    });
    if (!text)
        return std::nullopt;
    const auto formatHeader = [](const std::vector<std::string>& dimensions,
                                 const std::vector<std::string>& symbols) {
        return '(' + joinStrings(dimensions, ", ") + ')' +
               (symbols.empty() ? "" : '[' + joinStrings(symbols, ", ") + ']');
    };
    std::map<bool, std::vector<std::string>> parameterNames;
    for (const auto& [isDimension, operandNames] : operands)
        for (std::size_t position = 0; position < operandNames.size(); ++position)
            parameterNames[isDimension].push_back((isDimension ? 'd' : 's') +
                                                  std::to_string(position));
    return AffineUse{fmt::format("{}<{} {} ({})>", kind,
                                 formatHeader(parameterNames[true], parameterNames[false]),
                                 separator, *text),
                     formatHeader(operands[true], operands[false])};
}

} // namespace

std::string formatMlirType(ScalarType type) {
    return (isFloating(type) ? 'f' : 'i') + std::to_string(8 * getByteSize(type));
}

Memref makeMemref(const Variable& variable) {
    const auto formatSize = [](std::optional<long> size) {
        return (size ? std::to_string(*size) : "?") + 'x';
    };
    std::string shape;
    std::optional<Polynomial> elementCount = Polynomial(1);
    for (const std::optional<Expression>& size : variable.sizes) {
        shape += formatSize(size ? Polynomial(*size).getConstant() : std::nullopt);
        elementCount =
            elementCount && size ? std::optional(*elementCount * Polynomial(*size)) : std::nullopt;
    }
    const std::string elementType = formatMlirType(variable.type);
    return {"", "memref<" + shape + elementType + '>',
            "memref<" + formatSize(elementCount ? elementCount->getConstant() : std::nullopt) +
                elementType + '>'};
}

std::string MlirValue::formatType() const {
    const std::string elementType = isBoolean ? "i1" : formatMlirType(type);
    return width == 0 ? elementType : fmt::format("vector<{}x{}>", width, elementType);
}

std::string FunctionBuilder::makeUniqueName(const std::string& nameHint) {
    const std::string stem = '%' + (nameHint.empty() ? "" : toIdentifier(nameHint));
    std::string name = nameHint.empty() ? stem + std::to_string(nextValueNumber_++) : stem;
    while (!usedNames_.insert(name).second)
        name = nameHint.empty() ? stem + std::to_string(nextValueNumber_++)
                                : fmt::format("{}_{}", stem, 2 + suffixCounts_[stem]++);
    return name;
}

void FunctionBuilder::addHeaderComment(const std::string& text) {
    headerComments_.push_back(replaceControlCharacters(text));
}

std::string FunctionBuilder::defineValue(const std::string& operation,
                                         const std::string& nameHint) {
    std::string name = makeUniqueName(nameHint);
    addLine(name + " = " + operation);
    return name;
}

std::string FunctionBuilder::getConstant(const std::string& attribute) {
    const auto [entry, isNew] = constants_.try_emplace(attribute);
    if (isNew) {
        const std::string lineIndex = attribute.substr(0, attribute.find(' '));
        const bool isNonNegativeInteger =
            lineIndex.find_first_not_of("0123456789") == std::string::npos;
        const std::string type = attribute.substr(attribute.rfind(' ') + 1);
        entry->second = makeUniqueName(
            !isNonNegativeInteger ? "cst" : 'c' + lineIndex + (type == "index" ? "" : '_' + type));
    }
    return entry->second;
}

std::optional<AffineUse>
FunctionBuilder::buildAffineMap(const std::vector<Expression>& results) const {
    return buildAffineUse(indices, "affine_map", "->", [&](const AffineNamer& getName) {
        return formatAffineExpressions(results, getName);
    });
}

std::optional<AffineUse> FunctionBuilder::buildAffineSet(const Expression& condition) const {
    return buildAffineUse(indices, "affine_set", ":", [&](const AffineNamer& getName) {
        return formatAffineConstraints(condition, getName);
    });
}

std::optional<std::string>
FunctionBuilder::formatAffineList(const std::vector<Expression>& subscripts) const {
    return formatAffineExpressions(subscripts, [&](const Expression& variable) {
        std::optional<AffineName> affineName = findAffineName(indices, variable);
        if (affineName && !affineName->isDimension)
            affineName->text = "symbol(" + affineName->text + ')';
        return affineName;
    });
}

std::string FunctionBuilder::formatBody(const std::string& indent) const {
    std::string result;
    for (const std::string& line : headerComments_)
        result += fmt::format("{}// {}\n", indent, line);
    for (const auto& [attribute, name] : constants_)
        result += fmt::format("{}{} = arith.constant {}\n", indent, name, attribute);
    std::size_t depth = 0;
    for (const std::string& line : lines_) {
        depth -= line.starts_with('}') ? 1 : 0;
        result += fmt::format("{}{}{}\n", indent, std::string(2 * depth, ' '), line);
        depth += line.ends_with('{') ? 1 : 0;
    }
    return result;
}

} // namespace lw
