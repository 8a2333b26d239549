// Loop bounds, subscripts and guards as C.
#pragma once

#include "model/expression/c_text.h"
#include "model/polyhedral/ast_expression.h"
#include "model/polyhedral/serialized_isl.h"

#include <optional>

namespace lw {

/// Maps the name of an isl identifier to the text printed for it. An empty function keeps the
/// names.
using Renamer = std::function<CText(const std::string&)>;

CText formatIntegerLiteral(long value);

/// Formats `operation` applied to already formatted `operands`.
CText formatAstOperation(const AstOperation& operation, const std::vector<CText>& operands);

/// The result may call min, max and floord (floor division).
CText formatIndexExpression(const isl::ast_expr& expression, const Renamer& renamer);

/// `size` must depend on the parameters only.
CText formatSizeExpression(const Affine& size, const Renamer& renamer);

/// Prints functions of the points of a set, with `names` for its coordinates.
class IndexPrinter {
public:
    IndexPrinter(const isl::set& points, const std::vector<std::string>& names);

    std::string formatValue(const isl::pw_aff& value) const;
    std::string formatCondition(const isl::set& subset) const;

    /// These build an expression once, to be printed repeatedly with different coordinate texts.
    isl::ast_expr buildExpression(const isl::pw_aff& value) const;
    isl::ast_expr buildCondition(const isl::set& subset) const;
    static std::optional<std::size_t> findCoordinateIndex(const std::string& name);
    static CText printExpression(const isl::ast_expr& expression,
                                 const std::vector<CText>& coordinates,
                                 const Renamer& parameterRenamer);

private:
    std::string printExpression(const isl::ast_expr& expression) const;

    std::vector<CText> names_;
    isl::multi_id coordinates_;
    isl::ast_build build_;
};

} // namespace lw
