// Subscripts and conditions in linear form, with constants folded. This keeps the copies of a
// jammed loop readable, and exposes the stride of an address across lanes.
#pragma once

#include "model/expression/c_text.h"
#include "model/expression/linear_combination.h"
#include "model/polyhedral/isl_tools.h"

namespace lw {

/// The C variable that indexes the lanes of a vector.
inline constexpr const char* laneName = "lane";

/// A constant plus a linear combination of variables and opaque non-linear terms.
class LinearIndex {
public:
    explicit LinearIndex(long constant = 0) : constant_(constant) {}
    explicit LinearIndex(const CText& term) : terms_{{{term}, 1}} {}

    using NameResolver = std::function<LinearIndex(const std::string&)>;
    static LinearIndex fromAstExpression(const isl::ast_expr& expression,
                                         const NameResolver& resolveName);

    /// Returns `*this + factor * addend`.
    LinearIndex addScaled(const LinearIndex& addend, long factor = 1) const;

    CText toCText() const;
    std::optional<long> getConstant() const;

    /// The difference between adjacent lanes, or nullopt if that is not constant.
    std::optional<long> getLaneStride() const;

    /// The value in `lane`. Requires a constant lane stride.
    LinearIndex evaluateAtLane(long lane) const;

private:
    static std::optional<LinearIndex> foldOperation(Operator opcode,
                                                    const std::vector<LinearIndex>& operands);

    /// A variable or a non-linear term. It is not ordered, so terms print in isl's order.
    struct Factor {
        CText code;
        bool operator==(const Factor& other) const { return code.text == other.code.text; }
    };

    LinearCombination<Factor> terms_;
    long constant_ = 0;
};

} // namespace lw
