#include "tests/support/random_programs/program_generator.h"

#include "tests/support/random_programs/expression_generator.h"
#include "tests/support/random_programs/program_printer.h"

#include <fmt/core.h>

namespace lw::test::random_programs {
namespace {

class StatementGenerator {
public:
    explicit StatementGenerator(ProgramContext& context)
        : context_(context), random_(context.random), expressions_(context) {}

    std::string generateKernelBody() {
        std::string body = generateLoop(random_.generateInRange(1, 3));
        if (!context_.isOpenMp && random_.isOneIn(3)) {
            const std::string secondLoop = generateLoop(random_.generateInRange(1, 2));
            body += random_.isOneIn(4) ? "#if N > 8\n" + secondLoop + "#endif\n" : secondLoop;
        }
        if (context_.isOpenMp)
            body = "#pragma omp parallel for reduction(+ : total)\n" + body;
        return body;
    }

private:
    /// A user's parallel loop only writes new arrays, at its own induction variable.
    Operand generateTarget() {
        if (!accumulators_.empty() && !random_.isOneIn(3))
            return accumulators_.back();
        if (!context_.isOpenMp)
            return random_.isOneIn(12) ? expressions_.generateTableElement()
                                       : expressions_.generateElement(pickArray(context_));
        const GeneratedArray& array =
            addArray(context_, pickArrayKind(random_), {context_.loops.front()});
        context_.parallelOutputs.insert(array.name);
        return makeElement(array, {context_.loops.front().name});
    }

    std::string generateAssignment(const Operand& target) {
        const bool maySetErrno = !context_.isOpenMp && random_.isOneIn(2);
        Operand value =
            expressions_.generateAssignedValue(random_.generateInRange(1, 2), maySetErrno);
        if (target.rank != Rank::Floating)
            value = convertToInteger(value);
        if (random_.isOneIn(3))
            return fmt::format("{} = {};\n", target.text, value.text);
        const std::string symbol = random_.pickElement(std::vector<std::string>{"+", "+", "-"});
        const std::string sum = expressions_.combineOperands(target, symbol, value).text;
        return sum.starts_with('(' + target.text)
                   ? fmt::format("{} {}= {};\n", target.text, symbol, value.text)
                   : fmt::format("{} = {};\n", target.text, sum);
    }

    std::string generateTemporary() {
        const CType type = pickType(random_);
        const std::string name =
            context_.temporaries.empty() ? "s" : fmt::format("s{}", context_.temporaries.size());
        const Operand value = type.rank == Rank::Floating ? expressions_.generateValue(1)
                                                          : expressions_.generateInteger(1);
        context_.temporaries.push_back({name, type.rank, type.maxMagnitude});
        return fmt::format("{} {} = {};\n", type.name, name, value.text);
    }

    std::string generateBlock() {
        const std::size_t temporaryCount = context_.temporaries.size();
        std::string text = random_.isOneIn(3) ? generateTemporary() : "";
        text += generateStatement();
        context_.temporaries.resize(temporaryCount);
        return "{\n" + text + "}\n";
    }

    std::string generateStatement() {
        switch (random_.generateInRange(0, 15)) {
        case 0:
        case 1:
        case 2: {
            std::string text = "if (" + expressions_.generateCondition() + ") ";
            text += generateBlock();
            return random_.isOneIn(3) ? text + "else " + generateBlock() : text;
        }
        case 3: {
            const std::string thenBranch = generateStatement();
            return "#ifdef ALTERNATIVE\n" + thenBranch + "#else\n" + generateStatement() +
                   "#endif\n";
        }
        case 4: return fmt::format("total += {};\n", expressions_.generateInteger(1).text);
        case 5:
            if (!context_.isOpenMp)
                return fmt::format("peak = MAXIMUM(peak, (int){});\n",
                                   expressions_.generateInteger(0).text);
            [[fallthrough]];
        case 6:
            if (!context_.isOpenMp)
                return "if (enabled != 0) " +
                       generateAssignment(expressions_.generateElement(
                           addArray(context_, ArrayKind::Optional, pickLoops(context_))));
            [[fallthrough]];
        default: return generateAssignment(generateTarget());
        }
    }

    std::string generateLoopHeader(const InductionVariable& loop) {
        const std::string declaration =
            (context_.readsInductionVariables ? "" : context_.indexType.name + ' ') + loop.name;
        const bool isSigned =
            context_.indexType.rank == Rank::Int || context_.indexType.rank == Rank::Long;
        const int form = random_.generateInRange(0, 9);
        if (form == 0 && isSigned)
            return fmt::format("for ({0} = {1} - 1; {2} >= 0; {2}--)", declaration, loop.bound,
                               loop.name);
        if (form == 1 && isSigned)
            return fmt::format("for ({0} = 1; {2} < {1} - 1; {2}++)", declaration, loop.bound,
                               loop.name);
        return fmt::format("for ({0} = {1}; {2} < {3}; {2}{4})", declaration,
                           form == 2 && !context_.loops.empty() ? context_.loops.back().name : "0",
                           loop.name, loop.bound, form == 3 ? " += 2" : "++");
    }

    /// A plain loop, one under a condition, or one that accumulates into a scalar.
    std::string generateInnerLoop(int depth) {
        const int form = random_.generateInRange(0, 7);
        if (form == 0) {
            const std::string condition = expressions_.generateCondition();
            return "if (" + condition + ") " + generateLoop(depth);
        }
        if (form > 2 || context_.isOpenMp)
            return generateLoop(depth);
        const CType type = pickType(random_);
        const Operand sum{fmt::format("sum{}", context_.loops.size()), type.rank,
                          type.maxMagnitude};
        accumulators_.push_back(sum);
        std::string text = fmt::format("{} {} = 1;\n", type.name, sum.text) + generateLoop(depth);
        accumulators_.pop_back();
        const Operand target = generateTarget();
        return text +
               fmt::format("{} = {};\n", target.text,
                           (target.rank == Rank::Floating ? sum : convertToInteger(sum)).text);
    }

    std::string generateLoop(int depth) {
        const InductionVariable loop{
            std::string(1, "ijk"[context_.loops.size()]),
            random_.pickElement(std::vector<std::string>{"n", "n", "n", "m", "m", "N"})};
        std::string text = generateLoopHeader(loop) + " {\n";
        context_.loops.push_back(loop);
        const std::size_t temporaryCount = context_.temporaries.size();
        if (random_.isOneIn(4))
            text += generateTemporary();
        if (depth == 1 || random_.isOneIn(5))
            text += generateStatement();
        if (depth > 1)
            text += generateInnerLoop(depth - 1);
        if (random_.isOneIn(4))
            text += generateStatement();
        if (depth == 1 && !context_.isOpenMp && context_.arrays.empty())
            text += generateAssignment(generateTarget());
        context_.temporaries.resize(temporaryCount);
        context_.loops.pop_back();
        return text + "}\n";
    }

    ProgramContext& context_;
    Random& random_;
    ExpressionGenerator expressions_;
    std::vector<Operand> accumulators_;
};

} // namespace

std::string generateProgram(unsigned seed, bool wrapsSigned) {
    ProgramContext context(seed, wrapsSigned);
    const std::string body = StatementGenerator(context).generateKernelBody();
    return formatProgram(context, body);
}

} // namespace lw::test::random_programs
