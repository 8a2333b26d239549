#include "model/formats/mlir/nest_writer.h"

#include "model/expression/polynomial.h"
#include "model/formats/c/shapes.h"
#include "model/formats/mlir/lane_writer.h"
#include "model/formats/mlir/value_writer.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>

namespace lw {
namespace {

using Kind = Expression::Kind;

Expression addOne(const Expression& value) {
    return (Polynomial(value) + Polynomial(1)).toExpression();
}

/// The exclusive upper bounds of `loop`, which ends at their minimum.
std::vector<Expression> getUpperBounds(const Stmt& loop) {
    const Expression& lastValue = loop.condition.operands[1];
    if (lastValue.function != "min")
        return flattenOperands(addOne(lastValue), "min");
    std::vector<Expression> upperBounds = flattenOperands(lastValue, "min");
    std::ranges::transform(upperBounds, upperBounds.begin(), addOne);
    return upperBounds;
}

bool hasNestedDivision(const Expression& expression, bool isInDivision = false) {
    const bool isDivision = isDivisionOrFloorDivision(expression);
    return (isDivision && isInDivision) ||
           std::ranges::any_of(expression.operands, [&](const Expression& operand) {
               return hasNestedDivision(operand, isDivision || isInDivision);
           });
}

/// MLIR 22 folds an affine expression such as `(i mod 4) floordiv 3` to a wrong constant if it
/// knows that `i` starts below zero. It knows that only of an `affine.for`.
bool triggersAffineFoldingBug(const Stmt& loop) {
    bool hasDivisions = false;
    if (Polynomial(loop.value).getConstant().value_or(0) < 0)
        forEachStmt(loop.body, [&](const Stmt& stmt) {
            for (const Expression* subexpression : {&stmt.target, &stmt.value, &stmt.condition})
                hasDivisions |= hasNestedDivision(*subexpression);
        });
    return hasDivisions;
}

class NestWriter {
public:
    NestWriter(FunctionBuilder& builder, const GeneratedLoops& loops)
        : builder_(builder), loops_(loops), routine_(loops.lowered.routine), valueWriter_(builder) {
    }

    void writeRoutine() {
        for (const Expression& assumption : routine_.assumptions)
            builder_.addLine("cf.assert " + valueWriter_.emitCondition(assumption).name +
                             R"(, "the schedule was not made for these sizes")");
        writeWithAllocations(loops_.allocations, true, routine_.body);
    }

private:
    /// The registers that a loop or a branch assigns and that are live after it.
    using CarriedRegisters = std::set<std::size_t>;

    /// Allocates `variables` around `body`. `mayUseStack` is false within a loop, where the stack
    /// would grow with each iteration.
    void writeWithAllocations(const std::vector<std::size_t>& variables, bool mayUseStack,
                              const std::vector<Stmt>& body) {
        const std::map<std::size_t, Memref> outerMemrefs =
            variables.empty() ? std::map<std::size_t, Memref>() : builder_.memrefs;
        std::vector<Memref> heapMemrefs;
        for (const std::size_t index : variables) {
            const Variable& variable = routine_.variables[index];
            const bool isOnStack = mayUseStack && variable.sizes.empty();
            std::vector<Expression> dynamicSizes;
            for (const std::optional<Expression>& size : variable.sizes)
                if (size && !Polynomial(*size).getConstant())
                    dynamicSizes.push_back(*size);
            Memref& memref = builder_.memrefs[index] = makeMemref(variable);
            memref.name = builder_.defineValue(
                isOnStack ? "memref.alloca() : " + memref.type
                          : fmt::format("memref.alloc({}) {{alignment = 64 : i64}} : {}",
                                        valueWriter_.emitIndexList(dynamicSizes), memref.type),
                variable.name);
            if (!isOnStack)
                heapMemrefs.push_back(memref);
        }
        writeStmts(body);
        for (const Memref& memref : heapMemrefs)
            builder_.addLine(fmt::format("memref.dealloc {} : {}", memref.name, memref.type));
        if (!variables.empty())
            builder_.memrefs = outerMemrefs;
    }

    void writeStmts(const std::vector<Stmt>& stmts) {
        for (const Stmt& stmt : stmts)
            if (stmt.kind == Stmt::Kind::Loop)
                writeLoop(stmt);
            else if (stmt.kind == Stmt::Kind::Branch)
                writeBranch(stmt);
            else
                writeAssignment(stmt);
    }

    void writeAssignment(const Stmt& stmt) {
        MlirValue value = valueWriter_.emitValue(stmt.value, stmt.target.type);
        if (const auto& sizes = routine_.variables[stmt.target.index].sizes;
            stmt.target.operands.empty() && !sizes.empty())
            value = valueWriter_.emitBroadcast(
                value, std::get<long>(sizes.front().value_or(Expression()).constant));
        valueWriter_.emitStore(stmt.target, value);
    }

    CarriedRegisters findCarriedRegisters(const Stmt& parent) const {
        CarriedRegisters registers;
        for (const std::vector<Stmt>* block : {&parent.body, &parent.elseBody})
            forEachStmt(*block, [&](const Stmt& stmt) {
                if (stmt.kind == Stmt::Kind::Assign && builder_.values.contains(stmt.target.index))
                    registers.insert(stmt.target.index);
            });
        return registers;
    }

    std::string formatTypes(const CarriedRegisters& registers) const {
        std::vector<std::string> types;
        types.reserve(registers.size());
        for (const std::size_t variable : registers)
            types.push_back(builder_.values.at(variable).formatType());
        return joinStrings(types, ", ");
    }

    std::string formatValues(const CarriedRegisters& registers) const {
        std::vector<std::string> names;
        names.reserve(registers.size());
        for (const std::size_t variable : registers)
            names.push_back(builder_.values.at(variable).name);
        return joinStrings(names, ", ");
    }

    void addYield(const char* dialect, const CarriedRegisters& registers) {
        if (!registers.empty())
            builder_.addLine(fmt::format("{}.yield {} : {}", dialect, formatValues(registers),
                                         formatTypes(registers)));
    }

    /// Makes `registers` the results of the operation `header`, which starts at `lineIndex`.
    void defineResults(const CarriedRegisters& registers, std::size_t lineIndex,
                       const std::string& header) {
        for (const std::size_t variable : registers)
            builder_.values.at(variable).name =
                builder_.makeUniqueName(routine_.variables[variable].name);
        builder_.replaceLine(lineIndex,
                             registers.empty()
                                 ? header + " {"
                                 : fmt::format("{} = {} -> ({}) {{", formatValues(registers),
                                               header, formatTypes(registers)));
        builder_.addLine("}");
    }

    void writeBranch(const Stmt& branch) {
        const std::optional<AffineUse> set = builder_.buildAffineSet(branch.condition);
        const std::string header =
            set ? fmt::format("affine.if {}{}", set->attribute, set->operands)
                : "scf.if " + valueWriter_.emitCondition(branch.condition).name;
        const CarriedRegisters registers = findCarriedRegisters(branch);
        const std::map<std::size_t, MlirValue> outerValues = builder_.values;
        const std::size_t lineIndex = builder_.getLineCount();
        const auto writeBlock = [&](const char* firstLine, const std::vector<Stmt>& block) {
            builder_.addLine(firstLine);
            writeStmts(block);
            addYield(set ? "affine" : "scf", registers);
            builder_.values = outerValues;
        };
        writeBlock("", branch.body);
        if (!branch.elseBody.empty() || !registers.empty())
            writeBlock("} else {", branch.elseBody);
        defineResults(registers, lineIndex, header);
    }

    void writeLoop(const Stmt& loop) {
        if (const auto laneLoop = loops_.laneLoops.find(loop.target.index);
            laneLoop != loops_.laneLoops.end() && tryWriteVectorCode(loop, laneLoop->second))
            return;
        const CarriedRegisters registers = findCarriedRegisters(loop);
        const std::map<std::size_t, MlirValue> outerValues = builder_.values;
        std::string header = formatLoopHeader(loop, loop.isParallel && registers.empty());
        std::vector<std::string> iterArgs;
        for (const std::size_t variable : registers) {
            std::string& name = builder_.values.at(variable).name;
            name = builder_.makeUniqueName(routine_.variables[variable].name);
            iterArgs.push_back(fmt::format("{} = {}", name, outerValues.at(variable).name));
        }
        if (!iterArgs.empty())
            header += fmt::format(" iter_args({})", joinStrings(iterArgs, ", "));
        const std::size_t lineIndex = builder_.getLineCount();
        builder_.addLine("");
        writeWithAllocations(loop.privateVariables, false, loop.body);
        addYield(header.starts_with("affine") ? "affine" : "scf", registers);
        builder_.values = outerValues;
        defineResults(registers, lineIndex, header);
    }

    /// Returns false, and writes at most a comment, if the loop has no exact vector form.
    bool tryWriteVectorCode(const Stmt& loop, const LaneLoop& laneLoop) {
        const std::size_t savedLineCount = builder_.getLineCount();
        const std::map<std::size_t, MlirValue> savedValues = builder_.values;
        try {
            const std::vector<Expression> upperBounds = getUpperBounds(loop);
            const bool isFull =
                upperBounds.size() == 1 && equalsConstant(upperBounds[0], laneLoop.width);
            writeLanes(builder_, loop, laneLoop,
                       isFull ? std::nullopt : std::optional(emitExtremum("min", upperBounds)));
            return true;
        } catch (const VectorizationError& error) {
            builder_.truncateLines(savedLineCount);
            builder_.values = savedValues;
            if (!laneLoop.isTransfer)
                builder_.addLine(fmt::format("// This loop is left scalar: {}.", error.what()));
            return false;
        }
    }

    std::string emitExtremum(const std::string& functionName,
                             const std::vector<Expression>& terms) {
        if (const std::optional<AffineUse> map = builder_.buildAffineMap(terms);
            map && terms.size() > 1)
            return builder_.defineValue("affine." + functionName + ' ' + map->attribute +
                                        map->operands);
        Expression extremum = terms.front();
        for (std::size_t index = 1; index < terms.size(); ++index)
            extremum = makeCall(functionName, {extremum, terms[index]});
        return valueWriter_.emitIndex(extremum);
    }

    std::optional<std::string> formatAffineBound(bool isParallel, const std::string& functionName,
                                                 const std::vector<Expression>& terms) const {
        const std::optional<AffineUse> map = builder_.buildAffineMap(terms);
        const std::optional<std::string> termList = builder_.formatAffineList(terms);
        if (!map || !termList)
            return std::nullopt;
        if (isParallel)
            return terms.size() == 1 ? *termList : functionName + '(' + *termList + ')';
        if (terms.size() > 1)
            return functionName + ' ' + map->attribute + map->operands;
        if (Polynomial(terms[0]).getConstant())
            return std::to_string(Polynomial(terms[0]).getConstant().value_or(0));
        if (terms[0].kind == Kind::Variable && routine_.variables[terms[0].index].isArgument)
            return builder_.indices.at(terms[0].index).name;
        return map->attribute + map->operands;
    }

    /// Also defines the induction variable, and emits the bounds that are not affine.
    std::string formatLoopHeader(const Stmt& loop, bool isParallel) {
        const long step = loop.step;
        const std::vector<Expression> lowerBounds = flattenOperands(loop.value, "max");
        const std::vector<Expression> upperBounds = getUpperBounds(loop);
        const std::optional<std::string> lowerBound =
            formatAffineBound(isParallel, "max", lowerBounds);
        const std::optional<std::string> upperBound =
            formatAffineBound(isParallel, "min", upperBounds);
        const std::string& name = routine_.variables[loop.target.index].name;
        const std::string inductionVariable = builder_.reusableNames.erase('%' + name) > 0
                                                  ? '%' + name
                                                  : builder_.makeUniqueName(name);
        const bool isAffine = lowerBound && upperBound && !triggersAffineFoldingBug(loop);
        const auto parenthesizeIfParallel = [&](const std::string& text) {
            return isParallel ? '(' + text + ')' : text;
        };
        const std::string range =
            isAffine
                ? parenthesizeIfParallel(*lowerBound) + " to " + parenthesizeIfParallel(*upperBound)
                : parenthesizeIfParallel(emitExtremum("max", lowerBounds)) + " to " +
                      parenthesizeIfParallel(emitExtremum("min", upperBounds));
        const std::string stride =
            isAffine ? std::to_string(step) : valueWriter_.emitIndex(makeIntegerConstant(step));
        builder_.indices[loop.target.index] = {
            inductionVariable, isAffine ? IndexValue::Role::Dimension : IndexValue::Role::Other};
        return fmt::format("{}.{} {} = {}{}", isAffine ? "affine" : "scf",
                           isParallel ? "parallel" : "for",
                           parenthesizeIfParallel(inductionVariable), range,
                           isAffine && step == 1 ? "" : " step " + parenthesizeIfParallel(stride));
    }

    FunctionBuilder& builder_;
    const GeneratedLoops& loops_;
    const Routine& routine_;
    ValueWriter valueWriter_;
};

} // namespace

void writeLoopNest(FunctionBuilder& builder, const GeneratedLoops& loops) {
    NestWriter(builder, loops).writeRoutine();
}

} // namespace lw
