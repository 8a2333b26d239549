#include "app/frontends/common/code_writer.h"

#include "model/formats/polly/code_types.h"
#include "model/support/limits.h"

#include <fmt/format.h>

#include <climits>

namespace lw {
namespace {

long wrapToType(long value, ScalarType type) {
    const std::size_t unusedBitCount = 64 - (8 * getByteSize(type));
    const unsigned long shiftedValue = static_cast<unsigned long>(value) << unusedBitCount;
    return isUnsigned(type) ? static_cast<long>(shiftedValue >> unusedBitCount)
                            : static_cast<long>(shiftedValue) >> unusedBitCount;
}

} // namespace

ScalarType toUnsignedType(ScalarType type) {
    return isUnsigned(type) ? type : static_cast<ScalarType>(static_cast<int>(type) + 1);
}

ValueId CodeWriter::emitOperation(ScalarType type, const std::string& symbol,
                                  const std::vector<ValueId>& operands) {
    if (lines_.size() == limits::maxBodyTokens)
        throw UnsupportedConstruct(fmt::format("more than {} operations", limits::maxBodyTokens));
    std::string line = fmt::format("{} {}", codeTypeNames[static_cast<std::size_t>(type)], symbol);
    for (const ValueId operand : operands)
        line += fmt::format(" {}", operand);
    lines_.push_back(activePredicate ? fmt::format("{} if {}", line, *activePredicate) : line);
    values_.push_back({type});
    return lines_.size() - 1;
}

ValueId CodeWriter::emitIntegerConstant(long value, ScalarType type) {
    if (value == LONG_MIN && type == ScalarType::Int64) // C has no literal for it.
        return emitOperation(type, "cast", {emitIntegerConstant(value, ScalarType::UInt64)});
    const ValueId result = emitOperation(type, fmt::format("const {}", value), {});
    values_[result].constant = value;
    return result;
}

ValueId CodeWriter::emitFloatingConstant(double value, ScalarType type) {
    return emitOperation(type, fmt::format("const {}", value), {});
}

ValueId CodeWriter::emitIndexVariable(const std::string& symbol, std::size_t position,
                                      ScalarType type) {
    const ValueId int64Value = emitOperation(ScalarType::Int64, symbol, {position});
    const ValueId narrowedValue = emitCast(type, int64Value);
    values_[narrowedValue].int64Value = int64Value;
    return narrowedValue;
}

ValueId CodeWriter::emitCast(ScalarType type, ValueId value) {
    const ValueInfo valueInfo = values_[value];
    if (valueInfo.type == type)
        return value;
    if (valueInfo.constant && !isFloating(type))
        return emitIntegerConstant(wrapToType(*valueInfo.constant, type), type);
    if (valueInfo.int64Value && type == ScalarType::Int64)
        return *valueInfo.int64Value;
    // The low bits of an integer pass through a conversion unchanged.
    if (valueInfo.castSource && !isFloating(type) &&
        getByteSize(type) <= getByteSize(valueInfo.type))
        return emitCast(type, *valueInfo.castSource);
    const ValueId result = emitOperation(type, "cast", {valueInfo.int64Value.value_or(value)});
    if (!isFloating(type) && !isFloating(valueInfo.type))
        values_[result].castSource = value;
    return result;
}

} // namespace lw
