#include "model/formats/opencl/delinearization.h"

#include "model/expression/flat_subscripts.h"
#include "model/expression/polynomial.h"
#include "model/formats/c/shapes.h"
#include "model/kernel/array_dimensions.h"
#include "model/polyhedral/isl_tools.h"

#include <algorithm>

namespace lw {
namespace {

using Kind = Expression::Kind;

/// Collects the constant factors of the terms of `subscript`, except that of gx (variable 0), which
/// is the work-group size.
void collectConstantFactors(const Expression& subscript, RowLengths& rowLengths) {
    if (subscript.kind == Kind::Cast || isPlusOrMinus(subscript.opcode))
        for (const Expression& term : subscript.operands)
            collectConstantFactors(term, rowLengths);
    if (subscript.opcode != Operator::Multiply)
        return;
    for (const std::size_t operandIndex : {0U, 1U}) {
        Expression factor = subscript.operands[operandIndex];
        while (factor.kind == Kind::Cast)
            factor = Expression(factor.operands[0]);
        const Expression& otherOperand = subscript.operands[1 - operandIndex];
        if (factor.kind == Kind::Constant &&
            (otherOperand.kind != Kind::Variable || otherOperand.index != 0))
            rowLengths.insert(std::get<long>(factor.constant));
    }
}

void collectRowLengths(const Expression& expression, const Routine& routine,
                       std::map<std::string, RowLengths>& rowLengths) {
    if (expression.kind == Kind::Variable && !expression.operands.empty())
        collectConstantFactors(expression.operands.back(),
                               rowLengths[routine.variables[expression.index].name]);
    for (const Expression& operand : expression.operands)
        collectRowLengths(operand, routine, rowLengths);
}

/// Returns nullopt if the row index would need more floor divisions than the subscript has.
std::optional<isl::map> splitAccessRelation(const isl::map& accessRelation, const isl::set& domain,
                                            long rowLength, bool& hasRowsAndColumns) {
    const unsigned lastDimension = accessRelation.range_tuple_dim() - 1;
    const isl::set accessDomain = domain.intersect(accessRelation.domain());
    if (accessDomain.is_empty())
        return callIsl(isl_map_add_dims, accessRelation.intersect_domain(accessDomain), isl_dim_out,
                       1);
    isl::map result;
    bool isSimple = true;
    accessRelation.as_pw_multi_aff().foreach_piece([&](const isl::set& pieceDomain,
                                                       const isl::multi_aff& subscripts) {
        const isl::aff linearIndex = subscripts.at(static_cast<int>(lastDimension));
        const isl::aff row =
            linearIndex.scale_down(rowLength).floor().gist(pieceDomain.intersect(accessDomain));
        const isl::aff column = linearIndex.sub(row.scale(rowLength));
        isSimple =
            isSimple &&
            isl_aff_dim(row.get(), isl_dim_div) <= isl_aff_dim(linearIndex.get(), isl_dim_div) &&
            (involvesFloor(linearIndex) || !involvesFloor(row));
        hasRowsAndColumns = hasRowsAndColumns || isTwoDimensionalSplit(row, column);
        const isl::map pieceRelation = subscripts.set_at(static_cast<int>(lastDimension), row)
                                           .flat_range_product(column)
                                           .as_map()
                                           .intersect_domain(pieceDomain);
        result = result.is_null() ? pieceRelation : result.unite(pieceRelation);
    });
    return isSimple ? std::optional(result) : std::nullopt;
}

bool splitLastDimension(Kernel& kernel, std::size_t arrayIndex, long rowLength) {
    std::vector<std::pair<Access*, isl::map>> newRelations;
    bool hasRowsAndColumns = false;
    for (Statement& statement : kernel.statements)
        for (Access& access : statement.accesses) {
            if (access.array != arrayIndex)
                continue;
            const std::optional<isl::map> accessRelation =
                access.isIndirect ? std::nullopt
                                  : splitAccessRelation(*access.accessRelation, *statement.domain,
                                                        rowLength, hasRowsAndColumns);
            if (!accessRelation)
                return false;
            newRelations.emplace_back(&access, *accessRelation);
        }
    if (!hasRowsAndColumns)
        return false;
    for (const auto& [access, accessRelation] : newRelations)
        access->accessRelation = accessRelation;
    Array& array = kernel.arrays[arrayIndex];
    if (std::optional<Affine>& size = array.sizes.back()) {
        const isl::aff rowCount = (**size).scale_down(rowLength);
        size = rowCount.constant_val().is_int() ? std::optional<Affine>(rowCount) : std::nullopt;
    }
    array.sizes.emplace_back(makeConstantAff((*kernel.context).space(), rowLength));
    array.isFlatInFile = array.storage == Storage::Argument;
    return true;
}

} // namespace

void delinearizeArrays(Kernel& kernel, const Routine& routine, bool splitsArguments) {
    std::map<std::string, RowLengths> rowLengths;
    forEachStmt(routine.body, [&](const Stmt& stmt) {
        collectRowLengths(stmt.target, routine, rowLengths);
        collectRowLengths(stmt.value, routine, rowLengths);
    });
    for (std::size_t arrayIndex = 0; arrayIndex < kernel.arrays.size(); ++arrayIndex) {
        const Array& array = kernel.arrays[arrayIndex];
        const bool isArgument = array.storage == Storage::Argument;
        if (array.isFlatInFile || (isArgument && !splitsArguments))
            continue;
        splitByRowLengths(rowLengths[array.name], [&](long rowLength, long previousLength) {
            return (previousLength == 0 || !isArgument) &&
                   splitLastDimension(kernel, arrayIndex, rowLength);
        });
    }
}

} // namespace lw
