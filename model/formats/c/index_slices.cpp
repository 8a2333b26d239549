#include "model/formats/c/index_slices.h"

#include "model/kernel/body_text.h"
#include "model/lifting/operations.h"
#include "model/support/errors.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>

namespace lw {
namespace {

using Kind = Expression::Kind;

constexpr const char* dataDependentExitValueMessage =
    "a loop index that is read after the nest, and that depends on data";

class IndexSlice {
public:
    /// Keeps only the statements that `targetVariables` (induction variables or arguments) depend
    /// on.
    IndexSlice(const Routine& routine, const std::vector<Binding>& bindings,
               const std::set<std::size_t>& targetVariables)
        : routine_(routine), bindings_(bindings), requiredVariables_(targetVariables) {
        for (std::size_t previousCount = 0; previousCount != requiredVariables_.size();) {
            previousCount = requiredVariables_.size();
            collectRequiredVariables(routine.body);
        }
        for (const std::size_t index : requiredVariables_) {
            const Variable& variable = routine.variables[index];
            if (variable.isArgument
                    ? assignedVariables_.contains(index) && !targetVariables.contains(index)
                    : !variable.sizes.empty())
                throw InputError(dataDependentExitValueMessage);
            if (!variable.isArgument)
                lines_.push_back(
                    fmt::format("{} {} = 0;", getCTypeName(variable.type), getVariableName(index)));
        }
        printStmts(routine.body, "");
    }

    std::vector<std::string> takeLines() { return std::move(lines_); }

private:
    bool isInSlice(const Stmt& stmt) const {
        const auto isChildInSlice = [&](const Stmt& child) { return isInSlice(child); };
        return (stmt.kind != Stmt::Kind::Branch &&
                requiredVariables_.contains(stmt.target.index)) ||
               std::ranges::any_of(stmt.body, isChildInSlice) ||
               std::ranges::any_of(stmt.elseBody, isChildInSlice);
    }

    void collectRequiredVariables(const std::vector<Stmt>& stmts) {
        for (const Stmt& stmt : stmts)
            if (isInSlice(stmt)) {
                for (const Expression* expression : {&stmt.target, &stmt.value, &stmt.condition})
                    collectVariables(*expression, requiredVariables_);
                if (stmt.kind == Stmt::Kind::Assign)
                    assignedVariables_.insert(stmt.target.index);
                collectRequiredVariables(stmt.body);
                collectRequiredVariables(stmt.elseBody);
            }
    }

    std::string getVariableName(std::size_t index) const {
        return routine_.variables[index].isArgument
                   ? bindings_[index].text
                   : fmt::format("lw_{}{}", routine_.variables[index].name, index);
    }

    CText formatExpression(const Expression& value) const {
        return formatAsUserCode(value, [&](std::size_t index) { return getVariableName(index); });
    }

    void printStmts(const std::vector<Stmt>& stmts, const std::string& indent) {
        for (const Stmt& stmt : stmts) {
            if (!isInSlice(stmt))
                continue;
            const std::string target = formatExpression(stmt.target).text;
            const std::string value = formatExpression(stmt.value).text;
            const std::string condition = formatExpression(stmt.condition).text;
            if (stmt.kind == Stmt::Kind::Assign) {
                lines_.push_back(fmt::format("{}{} = {};", indent, target, value));
                continue;
            }
            const bool isLoop = stmt.kind == Stmt::Kind::Loop;
            lines_.push_back(indent + (isLoop ? fmt::format("for ({0} = {1}; {2}; {0} += {3}) {{",
                                                            target, value, condition, stmt.step)
                                              : fmt::format("if ({}) {{", condition)));
            printStmts(stmt.body, indent + "  ");
            if (std::ranges::any_of(stmt.elseBody,
                                    [&](const Stmt& child) { return isInSlice(child); })) {
                lines_.push_back(indent + "} else {");
                printStmts(stmt.elseBody, indent + "  ");
            }
            lines_.push_back(indent + '}');
            if (isLoop && !bindings_[stmt.target.index].text.empty())
                lines_.push_back(
                    fmt::format("{}{} = {};", indent, bindings_[stmt.target.index].text, target));
        }
    }

    const Routine& routine_;
    const std::vector<Binding>& bindings_;
    std::set<std::size_t> requiredVariables_;
    std::set<std::size_t> assignedVariables_;
    std::vector<std::string> lines_;
};

/// Appends statements that widen `rangeBegin`..`rangeEnd` to include each first subscript of
/// variable `arrayIndex` in `expression`.
void addRangeUpdates(const Expression& expression, std::size_t arrayIndex,
                     const Expression& rangeBegin, const Expression& rangeEnd,
                     std::vector<Stmt>& stmts) {
    for (std::size_t index = 0; index < expression.operands.size(); ++index) {
        std::vector<Stmt> operandUpdates;
        addRangeUpdates(expression.operands[index], arrayIndex, rangeBegin, rangeEnd,
                        operandUpdates);
        if (const std::optional<bool> outcome = getGuardOutcome(expression, index);
            outcome && !operandUpdates.empty())
            operandUpdates = {makeBranchStmt(makeOutcomeTest(expression.operands[0], *outcome),
                                             operandUpdates, {}, "")};
        std::ranges::move(operandUpdates, std::back_inserter(stmts));
    }
    if (expression.kind != Kind::Variable || expression.index != arrayIndex)
        return;
    const Expression subscript = makeCast(ScalarType::Int64, expression.operands[0]);
    const Expression subscriptPlusOne =
        makeBinary(subscript, Operator::Add, makeIntegerConstant(1));
    stmts.push_back(makeAssignStmt(
        rangeBegin,
        makeSelect(makeBinary(subscript, Operator::Less, rangeBegin), subscript, rangeBegin), ""));
    stmts.push_back(
        makeAssignStmt(rangeEnd,
                       makeSelect(makeBinary(subscriptPlusOne, Operator::Greater, rangeEnd),
                                  subscriptPlusOne, rangeEnd),
                       ""));
}

std::vector<Stmt> insertRangeUpdates(std::vector<Stmt> stmts, std::size_t arrayIndex,
                                     const Expression& rangeBegin, const Expression& rangeEnd) {
    std::vector<Stmt> result;
    for (Stmt& stmt : stmts) {
        for (const Expression* expression : {&stmt.target, &stmt.value, &stmt.condition})
            addRangeUpdates(*expression, arrayIndex, rangeBegin, rangeEnd, result);
        stmt.body = insertRangeUpdates(std::move(stmt.body), arrayIndex, rangeBegin, rangeEnd);
        stmt.elseBody =
            insertRangeUpdates(std::move(stmt.elseBody), arrayIndex, rangeBegin, rangeEnd);
        result.push_back(std::move(stmt));
    }
    return result;
}

} // namespace

CText formatAsUserCode(const Expression& value,
                       const std::function<std::string(std::size_t)>& getName) {
    const Expression builtinExpression = rewriteExpression(value, [](Expression node) {
        if (node.kind == Kind::Call) // The file need not include math.h.
            node.function.insert(0, "__builtin_");
        return node;
    });
    return formatExpression(builtinExpression,
                            {[&](const Expression& variable, const std::vector<CText>& subscripts) {
                                return formatSubscripts(getName(variable.index), subscripts);
                            }});
}

std::vector<std::string> generateExitValueLines(const Routine& routine,
                                                const std::vector<Binding>& bindings) {
    std::set<std::size_t> liveOutVariables;
    for (std::size_t index = 0; index < bindings.size(); ++index)
        if (!routine.variables[index].isArgument && !bindings[index].text.empty())
            liveOutVariables.insert(index);
    return IndexSlice(routine, bindings, liveOutVariables).takeLines();
}

std::optional<SubscriptScan> generateSubscriptScan(Routine routine, std::vector<Binding> bindings,
                                                   std::size_t arrayIndex) {
    const std::string namePrefix = "lw_" + toIdentifier(routine.variables[arrayIndex].name);
    SubscriptScan scan{namePrefix + "_first", namePrefix + "_end"};
    for (std::size_t index = 0; index < bindings.size(); ++index)
        // The scan must not assign the user's induction variables.
        if (!routine.variables[index].isArgument)
            bindings[index].text.clear();
    const std::size_t firstIndex = bindings.size();
    for (const std::string& name : {scan.firstVariable, scan.endVariable}) {
        routine.variables.push_back({name, ScalarType::Int64, {}, true});
        bindings.push_back({name});
    }
    routine.body = insertRangeUpdates(std::move(routine.body), arrayIndex,
                                      makeVariableReference(routine, firstIndex),
                                      makeVariableReference(routine, firstIndex + 1));
    try {
        scan.codeLines = IndexSlice(routine, bindings, {firstIndex, firstIndex + 1}).takeLines();
    } catch (const InputError&) {
        return std::nullopt;
    }
    return scan;
}

} // namespace lw
