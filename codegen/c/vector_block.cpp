#include "codegen/c/vector_block.h"

#include "codegen/c/c_prelude.h"
#include "codegen/c/vector_prelude.h"
#include "model/polyhedral/ast_expression.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>

namespace lw {

Mask intersectMasks(const Mask& lhs, const Mask& rhs) {
    const auto joinOperands = [](const std::optional<CText>& left, Operator opcode,
                                 const std::optional<CText>& right) {
        if (left && right)
            return std::optional(formatInfix(*left, opcode, *right));
        return left ? left : right;
    };
    return {joinOperands(lhs.uniformCondition, Operator::LogicalAnd, rhs.uniformCondition),
            joinOperands(lhs.laneMask, Operator::BitAnd, rhs.laneMask)};
}

VectorBlock::VectorBlock(const CallSite& site, const std::set<std::string>& usedNames)
    : site_(site), usedNames_(usedNames), width_(site.getTask().laneCounts.back()) {}

std::string VectorBlock::getTypeName(ScalarType type) const {
    return formatVectorTypeName(type, width_);
}

CText VectorBlock::formatOperation(std::string_view name, ScalarType type,
                                   const std::vector<CText>& operands) const {
    std::vector<std::string> texts;
    std::ranges::transform(operands, std::back_inserter(texts), &CText::text);
    return {fmt::format("{}_{}({})", name, getTypeName(type), joinStrings(texts, ", "))};
}

CText VectorBlock::formatConversion(const CText& vector, ScalarType type) const {
    return {fmt::format("__builtin_convertvector({}, {})", vector.text, getTypeName(type))};
}

std::optional<CText> VectorBlock::findTemporary(const std::string& type, const CText& value) const {
    const auto entry = temporaries_.find(type + ' ' + value.text);
    return entry == temporaries_.end() ? std::nullopt : std::optional(CText{entry->second});
}

CText VectorBlock::getOrCreateTemporary(const std::string& type, const CText& value) {
    if (std::ranges::all_of(value.text, isIdentifierCharacter) &&
        !usedNames_.contains(value.text) && value.text.starts_with('v'))
        return value;
    std::string& name = temporaries_[type + ' ' + value.text];
    if (name.empty()) {
        name = createTemporaryName();
        lines_.push_back(fmt::format("const {} {} = {};", type, name, value.text));
    }
    return {name};
}

CText VectorBlock::inlineTemporary(const CText& variable) {
    const std::string declarator = ' ' + variable.text + " = ";
    if (lines_.empty() || !lines_.back().starts_with("const ") ||
        !lines_.back().contains(declarator))
        return variable;
    std::string value = lines_.back().substr(lines_.back().find(declarator) + declarator.size());
    value.pop_back();
    lines_.pop_back();
    std::erase_if(temporaries_, [&](const auto& entry) { return entry.second == variable.text; });
    return {value, Precedence::Conditional};
}

CText VectorBlock::buildVectorByLane(ScalarType type, const CText& element, const Mask& mask,
                                     const std::string& key) {
    const std::string loopHeader = formatLaneLoop("", mask);
    std::string& name =
        temporaries_[getTypeName(type) + ' ' + loopHeader + (key.empty() ? element.text : key)];
    if (name.empty()) {
        name = createTemporaryName();
        lines_.push_back(fmt::format("{} {} = {{0}};", getTypeName(type), name));
        lines_.push_back(fmt::format("{}{}[{}] = {};", loopHeader, name, laneName, element.text));
    }
    return {name};
}

std::string VectorBlock::formatLaneLoop(const std::string& statement, const Mask& mask) {
    return fmt::format(
        "{0}for (long {1} = 0; {1} < {2}; {1}++) {3}{4}",
        mask.uniformCondition ? "if (" + mask.uniformCondition->text + ") " : "", laneName, width_,
        mask.laneMask
            ? fmt::format("if ({}[{}]) ", getOrCreateVectorTemporary(maskType, *mask.laneMask).text,
                          laneName)
            : "",
        statement);
}

void VectorBlock::addStore(const std::string& bufferName, std::string statement) {
    lines_.push_back(std::move(statement));
    std::erase_if(temporaries_, [&](const auto& entry) {
        return entry.first.contains(bufferName) &&
               collectIdentifiers(entry.first).contains(bufferName);
    });
}

CText VectorBlock::evaluateIfActive(const CText& value, const Mask& mask) const {
    const Mask anyActive = intersectMasks(
        {mask.uniformCondition},
        mask.laneMask ? Mask{formatOperation("any", maskType, {*mask.laneMask})} : Mask());
    return anyActive.uniformCondition ? formatConditional(*anyActive.uniformCondition, value, {"0"})
                                      : value;
}

Mask VectorBlock::buildMask(const Condition& condition) {
    if (!condition)
        return {};
    const LinearIndex conditionValue = site_.evaluateExpression(*condition);
    if (conditionValue.getConstant().value_or(0) != 0)
        return {};
    if (conditionValue.getLaneStride() == 0)
        return {.uniformCondition = conditionValue.toCText()};
    const auto operation = condition->as<isl::ast_expr_op>();
    const Operator opcode = getAstOperation(operation).opcode;
    if (opcode == Operator::LogicalAnd) {
        const Mask left = buildMask(Condition(operation.arg(0)));
        return intersectMasks(left, buildMask(Condition(operation.arg(1))));
    }
    if (opcode == Operator::LogicalOr) {
        const CText left = materializeMask(buildMask(Condition(operation.arg(0))));
        return {.laneMask = formatInfix(left, Operator::BitOr,
                                        materializeMask(buildMask(Condition(operation.arg(1)))))};
    }
    return buildMask(operation);
}

Mask VectorBlock::buildMask(const isl::ast_expr_op& comparison) {
    // Normalizes the comparison to `slack >= 0` or `slack == 0`.
    const Operator opcode = getAstOperation(comparison).opcode;
    const LinearIndex slack =
        LinearIndex(isStrictInequality(opcode) ? -1 : 0)
            .addScaled(site_.evaluateExpression(comparison.arg(0))
                           .addScaled(site_.evaluateExpression(comparison.arg(1)), -1),
                       isLessOrLessEqual(opcode) ? -1 : 1);
    const long stride = slack.getLaneStride().value_or(0);
    if (stride != 1 && stride != -1)
        return {.laneMask = buildVectorByLane(
                    maskType,
                    formatPrefix(Operator::Negate, site_.evaluateExpression(comparison).toCText()),
                    {})};
    const LinearIndex root = LinearIndex().addScaled(slack.evaluateAtLane(0), -stride);
    const auto buildLanesBelowMask = [&](long offset) {
        return getOrCreateVectorTemporary(
            maskType,
            formatOperation("below", maskType, {root.addScaled(LinearIndex(offset)).toCText()}));
    };
    if (opcode == Operator::Equal) {
        // Each call declares a temporary, so their order must not be left to the compiler.
        const CText lanesBelowRoot = buildLanesBelowMask(0);
        return {.laneMask = formatInfix(buildLanesBelowMask(1), Operator::BitXor, lanesBelowRoot)};
    }
    return {.laneMask = stride < 0 ? buildLanesBelowMask(1)
                                   : formatPrefix(Operator::BitNot, buildLanesBelowMask(0))};
}

CText VectorBlock::materializeMask(const Mask& mask) {
    if (mask.laneMask && !mask.uniformCondition)
        return *mask.laneMask;
    const CText broadcastMask = formatOperation(
        "splat", maskType,
        {mask.uniformCondition ? formatConditional(*mask.uniformCondition, {"-1"}, {"0"})
                               : CText{"-1"}});
    return mask.laneMask ? formatInfix(*mask.laneMask, Operator::BitAnd,
                                       getOrCreateVectorTemporary(maskType, broadcastMask))
                         : broadcastMask;
}

std::string VectorBlock::createTemporaryName() {
    return makeUniqueName('v' + std::to_string(temporaryCount_++), usedNames_);
}

} // namespace lw
