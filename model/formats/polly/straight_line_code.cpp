#include "model/formats/polly/straight_line_code.h"

#include <algorithm>

namespace lw {
namespace {

using Kind = Expression::Kind;

/// How the value of a line is used.
struct LineUsage {
    std::size_t useCount = 0;
    std::size_t lastUse = 0;      ///< The last assignment that evaluates it.
    std::size_t nestingDepth = 0; ///< Its depth in the expression if inlined.
    bool isSummand = false;
    bool isLocal = false;
};

bool needsLocal(const std::vector<LiftedLine>& code, std::size_t lineIndex, const LineUsage& usage,
                const Statement& statement) {
    constexpr std::size_t maxInlineDepth = 40;
    const LiftedLine& line = code[lineIndex];
    if (line.operation == "read")
        return std::any_of(code.begin() + static_cast<long>(lineIndex),
                           code.begin() + static_cast<long>(usage.lastUse),
                           [&](const LiftedLine& laterLine) {
                               return laterLine.operation == "write" &&
                                      statement.accesses[laterLine.index].array ==
                                          statement.accesses[line.index].array;
                           });
    // C would fuse a product with the sum that it is written in.
    const bool mustRound = line.operation == "*" && isFloating(line.type) && usage.isSummand;
    return !line.operands.empty() &&
           (usage.useCount > 1 || mustRound || usage.nestingDepth > maxInlineDepth);
}

std::vector<LineUsage> computeLineUsages(const std::vector<LiftedLine>& code,
                                         const Statement& statement) {
    std::vector<LineUsage> usages(code.size());
    for (std::size_t lineIndex = code.size(); lineIndex-- > 0;) {
        const LiftedLine& line = code[lineIndex];
        LineUsage& lineUsage = usages[lineIndex];
        const bool isWrite = line.operation == "write";
        if (!isWrite && lineUsage.useCount == 0)
            continue;
        lineUsage.isLocal = !isWrite && needsLocal(code, lineIndex, lineUsage, statement);
        const bool isAssigned = isWrite || lineUsage.isLocal;
        const auto recordUse = [&](std::size_t operand, bool isSummand) {
            LineUsage& usage = usages[operand];
            ++usage.useCount;
            usage.lastUse = std::max(usage.lastUse, isAssigned ? lineIndex : lineUsage.lastUse);
            usage.nestingDepth = isAssigned ? 0 : lineUsage.nestingDepth + 1;
            usage.isSummand |= isSummand;
        };
        const bool isAdditive =
            line.operation == "+" || line.operation == "-" || line.operation == "neg";
        for (std::size_t index = 0; index < line.operands.size(); ++index)
            recordUse(line.operands[index], isAdditive || (line.operation == "fma" && index == 2));
        if (line.guard && isAssigned)
            recordUse(*line.guard, false);
    }
    return usages;
}

void validateLineIndex(const LiftedLine& line, const Kernel& kernel, const Statement& statement) {
    const bool isWrite = line.operation == "write";
    if (line.isAccess())
        line.requireValidArguments(
            line.index < statement.accesses.size() &&
            (statement.accesses[line.index].kind == AccessKind::Write) == isWrite &&
            kernel.arrays[statement.accesses[line.index].array].type == line.type &&
            line.operands.size() == (isWrite ? 1 : 0));
    else if (line.isVariable())
        line.requireValidArguments(line.index < (line.operation == "iterator"
                                                     ? statement.iterators.size()
                                                     : kernel.parameters.size()) &&
                                   line.type == ScalarType::Int64 && line.operands.empty());
}

} // namespace

Body foldStraightLineCode(const std::vector<LiftedLine>& code, const Kernel& kernel,
                          const Statement& statement) {
    for (const LiftedLine& line : code)
        validateLineIndex(line, kernel, statement);
    const std::vector<LineUsage> usages = computeLineUsages(code, statement);
    std::vector<Expression> values(code.size());
    Body body;
    std::size_t localCount = 0;
    for (std::size_t lineIndex = 0; lineIndex < code.size(); ++lineIndex) {
        const LiftedLine& line = code[lineIndex];
        if (line.operation != "write" && usages[lineIndex].useCount == 0)
            continue;
        std::vector<Expression> operands;
        operands.reserve(line.operands.size());
        for (const std::size_t operand : line.operands)
            operands.push_back(values[operand]);
        const std::optional<Expression> guard =
            line.guard ? std::optional(values[*line.guard]) : std::nullopt;
        Expression& value = values[lineIndex];
        if (line.isAccess())
            value = makeVariable(Kind::Element, line.index, line.type);
        else if (line.isVariable())
            value = makeVariable(line.operation == "iterator" ? Kind::Iterator : Kind::Parameter,
                                 line.index, line.type);
        else
            value = buildLineExpression(line, operands);
        if (line.operation == "write") {
            body.push_back({value, operands[0], guard});
        } else if (usages[lineIndex].isLocal) {
            // Where the guard fails, a division might trap.
            const Expression local = makeVariable(Kind::Local, localCount++, line.type);
            body.push_back(
                {local, guard ? makeSelect(*guard, value, makeIntegerConstant(0)) : value});
            value = local;
        }
    }
    return body;
}

} // namespace lw
