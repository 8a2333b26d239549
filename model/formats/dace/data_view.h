// Views of memory. A DaCe view, or an array of a nested SDFG, is a strided view of a routine
// variable.
#pragma once

#include "model/expression/polynomial.h"
#include "model/formats/common/access_check.h"
#include "model/lifting/routine.h"

namespace lw::dace {

struct Layout {
    std::vector<Polynomial> shape;
    std::vector<Polynomial> strides; ///< In elements.
    bool operator==(const Layout&) const = default;
};

struct Range {
    Polynomial first;
    Polynomial last;
    Polynomial step{1};

    Polynomial computeCount() const;
};

class DataView {
public:
    /// A view of all of `variable`. A scalar has a layout of one element, and no subscripts.
    DataView(Expression variable, bool isScalar, const Layout& layout);

    std::size_t getVariableIndex() const { return variable_.index; }
    ScalarType getType() const { return variable_.type; }
    const Layout& getLayout() const { return layout_; }

    /// The elements that `subset` selects, without the dimensions in which it selects only one.
    DataView selectSubset(const std::vector<Range>& subset) const;

    /// A view that starts at the same element and has the given `layout`.
    DataView withLayout(const Layout& layout) const;

    /// Whether the variable is row-major and has no padding.
    bool isDense() const;

    /// Whether the view covers the entire variable and has the variable's layout.
    bool isEntireVariable() const;

    /// The range of each of the variable's subscripts; nullopt if the view reshapes the variable.
    std::optional<SubscriptBox> computeBoundingBox() const;

    /// The subscripts of the first element in the variable; none for a scalar.
    std::vector<Polynomial> getBaseSubscripts() const {
        return isScalar_ ? std::vector<Polynomial>() : baseSubscripts_;
    }

    /// For each dimension: the one of the variable that it steps along, or nullopt if it has one
    /// element. Returns nullopt if the view reshapes the variable or skips elements.
    std::optional<std::vector<std::optional<std::size_t>>> findVariableDimensions() const;

    /// Throws Unsupported unless `indices` has one entry for each dimension of the view.
    Expression getElement(const std::vector<Expression>& indices) const;

private:
    /// One step along a dimension of the view is `factor` steps along `dimension` of the variable.
    struct DimensionMapping {
        std::size_t dimension = 0;
        Polynomial factor{1};
    };

    DataView withOffset(const std::vector<Polynomial>& indices) const;

    Expression variable_;
    bool isScalar_;
    Layout variableLayout_;
    Layout layout_;
    /// Nullopt if a dimension spans several rows.
    std::vector<std::optional<DimensionMapping>> dimensionMappings_;
    /// The first element, in the variable's subscripts.
    std::vector<Polynomial> baseSubscripts_;
    /// In elements; added to `baseSubscripts_`.
    Polynomial linearOffset_;
};

} // namespace lw::dace
