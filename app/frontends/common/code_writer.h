// Writes a statement's straight-line code, which model/formats/polly/lifted_bodies.h describes.
#pragma once

#include "model/expression/scalar_type.h"

#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace lw {

/// Thrown for a construct that a statement body cannot express. The message names the construct.
struct UnsupportedConstruct : std::runtime_error {
    using std::runtime_error::runtime_error;
};

/// The index of a line of code, which identifies the value that the line computes.
using ValueId = std::size_t;

ScalarType toUnsignedType(ScalarType type);

class CodeWriter {
public:
    ValueId emitOperation(ScalarType type, const std::string& symbol,
                          const std::vector<ValueId>& operands);
    ValueId emitIntegerConstant(long value, ScalarType type);
    ValueId emitFloatingConstant(double value, ScalarType type);

    /// Emits a read of an iterator or a parameter, whose value is known to fit `type`.
    ValueId emitIndexVariable(const std::string& symbol, std::size_t position, ScalarType type);

    /// Converts `value` to `type` by C's rules.
    ValueId emitCast(ScalarType type, ValueId value);

    ScalarType getType(ValueId value) const { return values_[value].type; }
    const std::vector<std::string>& getLines() const { return lines_; }

    /// If set, emitted lines execute only when this value is nonzero.
    std::optional<ValueId> activePredicate;

private:
    struct ValueInfo {
        ScalarType type;
        std::optional<long> constant;
        std::optional<ValueId> int64Value; ///< The same number as a `long`.
        std::optional<ValueId> castSource; ///< The integer that it was converted from.
    };
    std::vector<ValueInfo> values_;
    std::vector<std::string> lines_;
};

} // namespace lw
