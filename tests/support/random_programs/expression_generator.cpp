#include "tests/support/random_programs/expression_generator.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace lw::test::random_programs {
namespace {

Operand makeConditional(const std::string& condition, const Operand& thenBranch,
                        const Operand& elseBranch) {
    const Rank rank = std::max(thenBranch.rank, elseBranch.rank);
    const bool isUnsignedResult = rank == Rank::Unsigned || rank == Rank::UnsignedLong;
    return {fmt::format("({} ? {} : {})", condition, thenBranch.text, elseBranch.text), rank,
            isUnsignedResult ? 0x1p64 : std::max(thenBranch.maxMagnitude, elseBranch.maxMagnitude)};
}

} // namespace

Operand convertToInteger(const Operand& value) {
    if (value.rank != Rank::Floating)
        return value;
    return {fmt::format("(int)fmin(fmax({}, -90), 90)", value.text), Rank::Int, 90};
}

Operand ExpressionGenerator::generateAssignedValue(int depth, bool maySetErrno) {
    maySetErrno_ = maySetErrno;
    Operand value = generateValue(depth);
    maySetErrno_ = false;
    return value;
}

Operand ExpressionGenerator::generateInteger(int depth) {
    return convertToInteger(generateValue(depth));
}

Operand ExpressionGenerator::generateValue(int depth) {
    switch (depth <= 0 ? 0 : random_.generateInRange(0, 15)) {
    case 0:
    case 1: return generateLeaf();
    case 2: {
        const std::string condition = generateCondition();
        const Operand thenBranch = generateValue(depth - 1);
        return makeConditional(condition, thenBranch, generateValue(depth - 1));
    }
    case 3:
    case 4: return generateCall(depth);
    case 5: return generateGuardedValue();
    case 6: return generateHash();
    case 7: {
        const CType type = random_.pickElement(getIntegerTypes());
        return {fmt::format("(({}){})", type.name, generateInteger(depth - 1).text), type.rank,
                type.maxMagnitude};
    }
    case 8: {
        const Operand left = generateInteger(depth - 1);
        const std::string symbol = random_.pickElement(std::vector<std::string>{"^", "&", "|"});
        return combineOperands(left, symbol, generateInteger(depth - 1));
    }
    case 9: {
        const std::string left = generateValue(depth - 1).text;
        return {fmt::format("({} / (real){})", left, generateLeaf().text), Rank::Floating};
    }
    default: {
        const Operand left = generateValue(depth - 1);
        const std::string symbol =
            random_.pickElement(std::vector<std::string>{"+", "+", "-", "*", "*"});
        return combineOperands(left, symbol, generateValue(depth - 1));
    }
    }
}

std::string ExpressionGenerator::generateCondition() {
    const std::string loop = random_.pickElement(context_.loops).name;
    switch (random_.generateInRange(0, 7)) {
    case 0: return fmt::format("{} % 3 != 1", loop);
    case 1:
        return fmt::format("{} + 2 < {}", loop,
                           random_.pickElement(std::vector<std::string>{"n", "m", "7"}));
    case 2: return generateHash().text + " > 0";
    case 3: {
        const std::string left = generateCondition();
        const std::string symbol = random_.pickElement(std::vector<std::string>{"&&", "||"});
        return fmt::format("({} {} {})", left, symbol, generateCondition());
    }
    default: {
        const std::string left = generateLeaf().text;
        const std::string symbol =
            random_.pickElement(std::vector<std::string>{"<", ">", ">=", "!="});
        return fmt::format("{} {} {}", left, symbol,
                           random_.isOneIn(2) ? "1" : generateLeaf().text);
    }
    }
}

Operand ExpressionGenerator::generateElement(const GeneratedArray& array) {
    std::vector<std::string> subscripts;
    subscripts.reserve(array.dimensions.size());
    for (const Dimension& dimension : array.dimensions)
        subscripts.push_back(generateSubscript(dimension));
    return makeElement(array, subscripts);
}

Operand ExpressionGenerator::generateTableElement() {
    const std::string loop = random_.pickElement(context_.loops).name;
    switch (random_.generateInRange(0, 3)) {
    case 0: return {fmt::format("table[{} & 7]", generateInteger(1).text), Rank::Floating};
    case 1: return {fmt::format("table[-1 - (int){} % 8]", loop), Rank::Floating};
    default: return {fmt::format("table[indices[{}]]", loop), Rank::Floating};
    }
}

Operand ExpressionGenerator::combineOperands(const Operand& left, const std::string& symbol,
                                             const Operand& right) const {
    const Rank rank = std::max(left.rank, right.rank);
    const double limit = rank <= Rank::Unsigned ? 0x1p31 : 0x1p63;
    const double magnitude = symbol == "*" ? left.maxMagnitude * right.maxMagnitude
                                           : 2 * std::max(left.maxMagnitude, right.maxMagnitude);
    const std::string text = fmt::format("({} {} {})", left.text, symbol, right.text);
    if (rank != Rank::Int && rank != Rank::Long)
        return {text, rank, 2 * limit};
    if (magnitude < limit || context_.wrapsSigned)
        return {text, rank, std::min(magnitude, limit)};
    return {fmt::format("(({}){} {} {})", rank == Rank::Int ? "unsigned" : "unsigned long long",
                        left.text, symbol, right.text),
            rank == Rank::Int ? Rank::Unsigned : Rank::UnsignedLong, 2 * limit};
}

std::string ExpressionGenerator::generateSubscript(const Dimension& dimension) {
    std::vector<InductionVariable> matchingLoops = context_.loops;
    std::erase_if(matchingLoops, [&](const auto& loop) { return loop.bound != dimension.bound; });
    std::string name = random_.pickElement(matchingLoops).name;
    switch (random_.generateInRange(0, 15)) {
    case 0: return fmt::format("{} - 1 - {}", dimension.bound, name);
    case 1: return name + " / 2";
    case 2: return fmt::format("({0} > 0 ? {0} - 1 : 0)", name);
    case 3:
    case 4:
    case 5: return fmt::format("{} + {}", name, random_.generateInRange(0, dimension.padding));
    default: return name;
    }
}

Operand ExpressionGenerator::generateLeaf() {
    constexpr double maxSize = 32;
    switch (random_.generateInRange(0, 15)) {
    case 0: return {random_.pickElement(context_.loops).name, context_.indexType.rank, maxSize};
    case 1:
        return {random_.pickElement(
                    std::vector<std::string>{"BIAS", "OFFSET", "threshold", "7", "'a'"}),
                Rank::Int, 128};
    case 2:
        return {random_.pickElement(std::vector<std::string>{"alpha", "0.1f", "1.7", "(real)SCALE",
                                                             "(SCALE / 2 * 1.5)"}),
                Rank::Floating};
    case 3: return {"seed", Rank::Int, 0x1p31};
    case 4: return generateTableElement();
    case 5:
    case 6:
    case 7:
        if (!context_.temporaries.empty())
            return random_.pickElement(context_.temporaries);
        [[fallthrough]];
    default: return generateElement(pickArray(context_));
    }
}

Operand ExpressionGenerator::generateHash() {
    const Operand sum =
        combineOperands({random_.pickElement(context_.loops).name, context_.indexType.rank, 32},
                        "+", {"BIAS", Rank::Int, 32});
    const Operand product = combineOperands(sum, "*", {"1103515245", Rank::Int, 1103515245});
    return {fmt::format("({} >> {})", product.text, random_.generateInRange(1, 28)), product.rank,
            product.maxMagnitude};
}

Operand ExpressionGenerator::generateCall(int depth) {
    const Operand argument = generateValue(depth - 1);
    if (std::exchange(maySetErrno_, false))
        return {fmt::format(
                    "{}({})",
                    random_.pickElement(std::vector<std::string>{"sqrt", "sqrtf", "log", "logf"}),
                    argument.text),
                Rank::Floating};
    switch (random_.generateInRange(0, 4)) {
    case 0:
        return {fmt::format("clamp({}, 0, 255)", convertToInteger(argument).text), Rank::Int, 255};
    case 1:
        return {fmt::format("rotate({}, 5)", convertToInteger(argument).text), Rank::Unsigned,
                0x1p32};
    case 2: return {fmt::format("multiply({}, alpha)", argument.text), Rank::Floating};
    case 3: return {fmt::format("fma({}, 0.1, alpha)", argument.text), Rank::Floating};
    default: return {fmt::format("fabs((double){})", argument.text), Rank::Floating};
    }
}

Operand ExpressionGenerator::generateGuardedValue() {
    const Operand zero{"0", Rank::Int, 0};
    if (random_.isOneIn(3))
        return makeConditional(
            "enabled != 0",
            generateElement(addArray(context_, ArrayKind::Optional, pickLoops(context_))), zero);
    if (random_.isOneIn(2)) {
        const Operand divisor = generateInteger(0);
        const std::string symbol = random_.pickElement(std::vector<std::string>{"/", "%"});
        const Operand dividend = generateInteger(0);
        return makeConditional(divisor.text + " > 0",
                               {fmt::format("{} {} {}", dividend.text, symbol, divisor.text),
                                std::max(dividend.rank, divisor.rank), dividend.maxMagnitude},
                               zero);
    }
    const InductionVariable loop = random_.pickElement(context_.loops);
    const GeneratedArray& array = addArray(context_, pickArrayKind(random_), {loop});
    return makeConditional(loop.name + " > 0", makeElement(array, {loop.name + " - 1"}), zero);
}

} // namespace lw::test::random_programs
