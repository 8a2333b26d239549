// The unary and binary operators of C: one table of spelling and precedence, and their classes.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

namespace lw {

/// From the loosest binding to the tightest.
enum class Precedence : std::uint8_t {
    Conditional,
    Or,
    And,
    BitOr,
    BitXor,
    BitAnd,
    Equality,
    Comparison,
    Shift,
    Sum,
    Product,
    Unary,
    Atom,
};

enum class Operator : std::uint8_t {
    None, ///< The expression is neither a unary nor a binary operation.
    Negate,
    LogicalNot,
    BitNot,
    LogicalOr,
    LogicalAnd,
    BitOr,
    BitXor,
    BitAnd,
    Equal,
    NotEqual,
    Less,
    LessEqual,
    Greater,
    GreaterEqual,
    ShiftLeft,
    ShiftRight,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
};

struct OperatorInfo {
    Operator opcode;
    std::string_view spelling;
    Precedence precedence;
};

/// Indexed by Operator.
inline constexpr auto operatorTable = std::to_array<OperatorInfo>({
    {Operator::None, "", Precedence::Atom},
    {Operator::Negate, "-", Precedence::Unary},
    {Operator::LogicalNot, "!", Precedence::Unary},
    {Operator::BitNot, "~", Precedence::Unary},
    {Operator::LogicalOr, "||", Precedence::Or},
    {Operator::LogicalAnd, "&&", Precedence::And},
    {Operator::BitOr, "|", Precedence::BitOr},
    {Operator::BitXor, "^", Precedence::BitXor},
    {Operator::BitAnd, "&", Precedence::BitAnd},
    {Operator::Equal, "==", Precedence::Equality},
    {Operator::NotEqual, "!=", Precedence::Equality},
    {Operator::Less, "<", Precedence::Comparison},
    {Operator::LessEqual, "<=", Precedence::Comparison},
    {Operator::Greater, ">", Precedence::Comparison},
    {Operator::GreaterEqual, ">=", Precedence::Comparison},
    {Operator::ShiftLeft, "<<", Precedence::Shift},
    {Operator::ShiftRight, ">>", Precedence::Shift},
    {Operator::Add, "+", Precedence::Sum},
    {Operator::Subtract, "-", Precedence::Sum},
    {Operator::Multiply, "*", Precedence::Product},
    {Operator::Divide, "/", Precedence::Product},
    {Operator::Remainder, "%", Precedence::Product},
});

constexpr std::string_view getSpelling(Operator opcode) {
    return operatorTable[std::to_underlying(opcode)].spelling;
}

constexpr Precedence getPrecedence(Operator opcode) {
    return operatorTable[std::to_underlying(opcode)].precedence;
}

constexpr std::optional<Operator> findUnaryOperator(std::string_view spelling) {
    for (const OperatorInfo& entry : operatorTable)
        if (entry.precedence == Precedence::Unary && entry.spelling == spelling)
            return entry.opcode;
    return std::nullopt;
}

constexpr std::optional<Operator> findBinaryOperator(std::string_view spelling) {
    for (const OperatorInfo& entry : operatorTable)
        if (entry.precedence < Precedence::Unary && entry.spelling == spelling)
            return entry.opcode;
    return std::nullopt;
}

/// `&&` or `||`.
constexpr bool isShortCircuit(Operator opcode) {
    return opcode == Operator::LogicalAnd || opcode == Operator::LogicalOr;
}

/// `&&`, `||` or `!`.
constexpr bool isLogical(Operator opcode) {
    return isShortCircuit(opcode) || opcode == Operator::LogicalNot;
}

/// `==` or `!=`.
constexpr bool isEquality(Operator opcode) {
    return getPrecedence(opcode) == Precedence::Equality;
}

/// `<`, `<=`, `>` or `>=`.
constexpr bool isRelational(Operator opcode) {
    return getPrecedence(opcode) == Precedence::Comparison;
}

constexpr bool isComparison(Operator opcode) {
    return isEquality(opcode) || isRelational(opcode);
}

/// `<` or `<=`.
constexpr bool isLessOrLessEqual(Operator opcode) {
    return opcode == Operator::Less || opcode == Operator::LessEqual;
}

/// `<` or `>`.
constexpr bool isStrictInequality(Operator opcode) {
    return opcode == Operator::Less || opcode == Operator::Greater;
}

constexpr bool isShift(Operator opcode) {
    return getPrecedence(opcode) == Precedence::Shift;
}

/// `&`, `|`, `^` or `~`.
constexpr bool isBitwise(Operator opcode) {
    return opcode == Operator::BitAnd || opcode == Operator::BitOr || opcode == Operator::BitXor ||
           opcode == Operator::BitNot;
}

/// Binary `+` or `-`.
constexpr bool isAdditive(Operator opcode) {
    return getPrecedence(opcode) == Precedence::Sum;
}

/// Binary or unary `-`. Either negates its last operand.
constexpr bool isMinus(Operator opcode) {
    return opcode == Operator::Subtract || opcode == Operator::Negate;
}

/// `+`, or binary or unary `-`.
constexpr bool isPlusOrMinus(Operator opcode) {
    return opcode == Operator::Add || isMinus(opcode);
}

/// `+`, `*`, or binary or unary `-`. These commute with the truncation of integers.
constexpr bool isRingOperator(Operator opcode) {
    return isPlusOrMinus(opcode) || opcode == Operator::Multiply;
}

/// `/` or `%`.
constexpr bool isDivision(Operator opcode) {
    return opcode == Operator::Divide || opcode == Operator::Remainder;
}

/// Returns the comparison with the opposite result on operands that are not NaN, or nullopt if
/// `opcode` is not a comparison.
constexpr std::optional<Operator> invertComparison(Operator opcode) {
    switch (opcode) {
    case Operator::Equal: return Operator::NotEqual;
    case Operator::NotEqual: return Operator::Equal;
    case Operator::Less: return Operator::GreaterEqual;
    case Operator::LessEqual: return Operator::Greater;
    case Operator::Greater: return Operator::LessEqual;
    case Operator::GreaterEqual: return Operator::Less;
    default: return std::nullopt;
    }
}

} // namespace lw
