#include "model/formats/common/access_check.h"

#include "model/expression/polynomial.h"
#include "model/kernel/parameters.h"
#include "model/lifting/delinearization.h"
#include "model/lifting/exact_indices.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

namespace lw {
namespace {

using Kind = Expression::Kind;

// `marker[first, last, first, last, ...] = entry` opens an entry's scope, and `marker[] = entry`
// closes it. Flattening resolves these subscripts like any others.
bool isMemletMarker(const Expression& target, const MemletTable& table) {
    return target.kind == Kind::Variable && target.index == table.markerVariable;
}

void eraseMemletMarkers(std::vector<Stmt>& stmts, const MemletTable& table) {
    std::erase_if(stmts, [&](const Stmt& stmt) { return isMemletMarker(stmt.target, table); });
    for (Stmt& stmt : stmts) {
        eraseMemletMarkers(stmt.body, table);
        eraseMemletMarkers(stmt.elseBody, table);
    }
}

/// Omits operands that are evaluated only under a condition.
void collectEvaluatedElements(const Expression& expression,
                              std::vector<const Expression*>& elements) {
    if (expression.kind == Kind::Variable && !expression.operands.empty())
        elements.push_back(&expression);
    for (const Expression& operand : expression.operands) {
        collectEvaluatedElements(operand, elements);
        if (hasGuardedOperands(expression))
            break;
    }
}

class AccessChecker {
public:
    AccessChecker(const Routine& routine, const MemletTable& table)
        : table_(table), operations_(flattenRoutine(routine)) {}

    std::optional<InvalidAccess> findInvalidAccess() {
        for (const Operation& operation : operations_.operationList) {
            if (!operation.unsupportedReason.empty())
                continue;
            if (isMemletMarker(operation.target, table_)) {
                updateOpenMemlets(operation);
                continue;
            }
            if (std::optional<InvalidAccess> invalidAccess = checkOperation(operation))
                return invalidAccess;
        }
        return hasUnsplitSubscript_ ? checkFlatArrays() : std::nullopt;
    }

private:
    std::optional<InvalidAccess> checkOperation(const Operation& operation) {
        std::vector<const Expression*> elements;
        collectEvaluatedElements(operation.target, elements);
        collectEvaluatedElements(operation.value, elements);
        for (const Expression* element : elements)
            if (std::optional<std::string> reason = checkElement(operation, *element))
                return InvalidAccess{operation.sourceLocation, std::move(*reason)};
        return std::nullopt;
    }

    /// `A[M * i + j]` is only affine as `A[i][j]`, which is then checked against the row count.
    std::optional<InvalidAccess> checkFlatArrays() {
        std::vector<OperationGroup> groups = groupOperations(operations_);
        if (delinearizeArrays(groups, operations_).empty())
            return std::nullopt;
        openMemlets_.clear();
        for (const OperationGroup& group : groups)
            for (const Assignment& assignment : group.body) {
                Operation operation = *group.operations.back();
                operation.target = assignment.target;
                operation.value = assignment.value;
                if (auto invalidAccess =
                        assignment.condition ? std::nullopt : checkOperation(operation))
                    return invalidAccess;
            }
        return std::nullopt;
    }

    void updateOpenMemlets(const Operation& markerVariable) {
        const auto entry =
            static_cast<std::size_t>(Polynomial(markerVariable.value).getConstant().value_or(0));
        if (markerVariable.target.operands.empty())
            openMemlets_.erase(entry);
        else
            openMemlets_[entry] = &markerVariable.target.operands;
    }

    std::optional<isl::pw_aff> evaluateAffine(const Expression& index, const isl::space& space) {
        return operations_.parameters.toAffineValue(index, space);
    }

    /// The iterations in which each subscript is within its limits. An unknown limit always holds.
    isl::set findIterationsInBox(const isl::space& space, const Expression& element,
                                 std::span<const Expression> limits) {
        isl::set insideSet = space.universe_set();
        for (std::size_t dimension = 0; dimension < element.operands.size(); ++dimension)
            if (const auto subscript = evaluateAffine(element.operands[dimension], space)) {
                if (const auto lowerBound = evaluateAffine(limits[2 * dimension], space))
                    insideSet = insideSet.intersect(subscript->ge_set(*lowerBound));
                if (const auto upperBound = evaluateAffine(limits[2 * dimension + 1], space))
                    insideSet = insideSet.intersect(subscript->le_set(*upperBound));
            }
        return insideSet;
    }

    std::optional<std::string> checkElement(const Operation& operation, const Expression& element) {
        const Variable& array = operations_.variables[element.index];
        const isl::set domain = *operation.domain;
        if (array.sizes.size() != element.operands.size())
            return std::nullopt;
        hasUnsplitSubscript_ |= array.sizes.size() == 1 && array.sizes.front() &&
                                isIndexExpression(element.operands.front()) &&
                                !evaluateAffine(element.operands.front(), domain.space());
        std::vector<Expression> limits;
        std::set<std::size_t> sizeParameters;
        for (const auto [size, subscript] : std::views::zip(array.sizes, element.operands)) {
            limits.push_back(size ? makeIntegerConstant(0) : subscript);
            limits.push_back(size ? makeBinary(*size, Operator::Subtract, makeIntegerConstant(1))
                                  : subscript);
            rewriteExpression(size.value_or(Expression()), [&](const Expression& subexpression) {
                if (subexpression.kind == Kind::Parameter)
                    sizeParameters.insert(subexpression.index);
                return subexpression;
            });
        }
        const isl::set inShapeSet = findIterationsInBox(domain.space(), element, limits);
        // A condition on data may be what keeps the access within the shape.
        if (operation.guard.empty())
            if (const auto violations =
                    findUnavoidableViolations(domain.subtract(inShapeSet), domain, sizeParameters))
                return describeAccess(operation, element, *violations) + " its declared shape";

        for (const auto& [entry, boxes] : openMemlets_) {
            if (table_.entries[entry].variable != element.index)
                continue;
            isl::set outsideSet = domain.intersect(inShapeSet);
            for (const auto box : *boxes | std::views::chunk(limits.size()))
                outsideSet = outsideSet.subtract(findIterationsInBox(domain.space(), element, box));
            if (const auto violations = findUnavoidableViolations(
                    outsideSet, domain,
                    {std::from_range,
                     std::views::iota(0UZ, operations_.parameters.getNames().size())}))
                return describeAccess(operation, element, *violations) + ' ' +
                       table_.entries[entry].description;
        }
        return std::nullopt;
    }

    /// Returns `violations` restricted to values of at least 8 for `largeParameters`, or nullopt if
    /// some such values avoid all violations.
    std::optional<isl::set>
    findUnavoidableViolations(const isl::set& violations, const isl::set& domain,
                              const std::set<std::size_t>& largeParameters) const {
        if (violations.is_empty())
            return std::nullopt;
        constexpr long minLargeSize = 8;
        const isl::set context = operations_.parameters.getContext();
        isl::set largeValues =
            callIsl(isl_set_align_params, context.intersect(domain.params()), context.space());
        for (const std::size_t index : largeParameters)
            if (const isl::set restrictedValues =
                    callIsl(isl_set_lower_bound_val, largeValues, isl_dim_param, index,
                            makeIslValue(minLargeSize));
                !restrictedValues.is_empty())
                largeValues = restrictedValues;
        if (largeValues.is_empty() || !largeValues.is_subset(violations.params()))
            return std::nullopt;
        return violations.intersect_params(largeValues);
    }

    std::string describeAccess(const Operation& operation, const Expression& element,
                               const isl::set& violations) {
        const std::string arrayName =
            replaceControlCharacters(operations_.variables[element.index].name);
        std::vector<std::string> subscripts;
        const SamplePoint example = findSimplestSample(violations);
        isl::set point = makePointSet(violations.space(), example.coordinates);
        for (std::size_t index = 0; index < example.parameters.size(); ++index)
            point = callIsl(isl_set_fix_val, point, isl_dim_param, index,
                            makeIslValue(example.parameters[index]));
        for (const Expression& subscript : element.operands) {
            const auto value = evaluateAffine(subscript, violations.space());
            subscripts.push_back(value ? formatIslObject(value->intersect_domain(point).max_val())
                                       : "?");
        }
        std::vector<std::string> names = getParameterNames(violations.space());
        std::ranges::transform(operation.loops, std::back_inserter(names), &EnclosingLoop::name);
        std::vector<long> values = example.parameters;
        values.append_range(example.coordinates);
        return fmt::format(
            "accesses {}[{}]{}, which is outside", arrayName, joinStrings(subscripts, ", "),
            names.empty() ? ""
                          : " when " + replaceControlCharacters(formatAssignments(names, values)));
    }

    const MemletTable& table_;
    FlatRoutine operations_;
    bool hasUnsplitSubscript_ = false;
    std::map<std::size_t, const std::vector<Expression>*> openMemlets_; ///< Entry -> its limits.
};

} // namespace

void addMemletMarkers(Routine& routine, MemletTable& table, MemletTable::Entry entry,
                      const std::vector<SubscriptBox>& boxes, std::vector<Stmt>& body) {
    if (!table.markerVariable) {
        table.markerVariable = routine.variables.size();
        routine.variables.push_back({"memlet_marker", ScalarType::Int64, {std::nullopt}});
    }
    std::vector<Expression> limits;
    for (const auto& [lowerBound, upperBound] : boxes | std::views::join)
        limits.insert(limits.end(), {lowerBound, upperBound});
    const Expression entryIndex = makeIntegerConstant(std::ssize(table.entries), ScalarType::Int64);
    table.entries.push_back(std::move(entry));
    body.insert(body.begin(), makeAssignStmt(makeVariableReference(routine, *table.markerVariable,
                                                                   std::move(limits)),
                                             entryIndex, ""));
    body.push_back(
        makeAssignStmt(makeVariableReference(routine, *table.markerVariable), entryIndex, ""));
}

Routine removeMemletMarkers(Routine routine, const MemletTable& table) {
    eraseMemletMarkers(routine.body, table);
    return routine;
}

std::optional<InvalidAccess> findInvalidAccess(const Routine& routine, const MemletTable& table) {
    return AccessChecker(routine, table).findInvalidAccess();
}

} // namespace lw
