#include "model/formats/dace/data_view.h"

#include "model/formats/dace/python.h"

#include <algorithm>
#include <ranges>

namespace lw::dace {

Polynomial Range::computeCount() const {
    const Polynomial distance = last - first;
    if (step.getConstant() == 1 || distance.getConstant() == 0)
        return distance + Polynomial(1);
    return Polynomial(
        makeBinary((distance + step).toExpression(), Operator::Divide, step.toExpression()));
}

DataView::DataView(Expression variable, bool isScalar, const Layout& layout)
    : variable_(std::move(variable)), isScalar_(isScalar), variableLayout_(layout), layout_(layout),
      baseSubscripts_(layout.shape.size()) {
    for (std::size_t dimension = 0; dimension < baseSubscripts_.size(); ++dimension)
        dimensionMappings_.emplace_back(DimensionMapping{dimension});
}

DataView DataView::withOffset(const std::vector<Polynomial>& indices) const {
    if (indices.size() != dimensionMappings_.size())
        throw UnsupportedError("an access has " + std::to_string(indices.size()) +
                               " subscripts, but its data has " +
                               std::to_string(dimensionMappings_.size()) + " dimensions");
    DataView result = *this;
    for (std::size_t viewDimension = 0; viewDimension < indices.size(); ++viewDimension)
        if (const std::optional<DimensionMapping>& mapping = dimensionMappings_[viewDimension])
            result.baseSubscripts_[mapping->dimension] =
                result.baseSubscripts_[mapping->dimension] +
                indices[viewDimension] * mapping->factor;
        else
            result.linearOffset_ =
                result.linearOffset_ + indices[viewDimension] * layout_.strides[viewDimension];
    return result;
}

DataView DataView::selectSubset(const std::vector<Range>& subset) const {
    std::vector<Polynomial> lowerBounds;
    lowerBounds.reserve(subset.size());
    for (const Range& range : subset)
        lowerBounds.push_back(range.first);
    DataView result = withOffset(lowerBounds);
    result.layout_ = {};
    result.dimensionMappings_.clear();
    for (std::size_t viewDimension = 0; viewDimension < subset.size(); ++viewDimension) {
        if (subset[viewDimension].computeCount().getConstant() == 1)
            continue;
        result.layout_.shape.push_back(subset[viewDimension].computeCount());
        result.layout_.strides.push_back(layout_.strides[viewDimension] *
                                         subset[viewDimension].step);
        if (std::optional<DimensionMapping>& mapping =
                result.dimensionMappings_.emplace_back(dimensionMappings_[viewDimension]))
            mapping->factor = mapping->factor * subset[viewDimension].step;
    }
    return result;
}

DataView DataView::withLayout(const Layout& layout) const {
    DataView result = *this;
    if (layout == layout_)
        return result;
    result.layout_ = layout;
    result.dimensionMappings_.assign(layout.shape.size(), std::nullopt);
    for (std::size_t viewDimension = 0; viewDimension < layout.shape.size(); ++viewDimension) {
        std::optional<DimensionMapping>& mapping = result.dimensionMappings_[viewDimension];
        if (layout.shape[viewDimension].getConstant() == 1)
            mapping = DimensionMapping{0, Polynomial()};
        // A view dimension maps to a dimension with the same stride and a sufficient size: one of
        // the subset if possible, otherwise one of the variable.
        const auto matchesDimension = [&](const Layout& otherLayout, std::size_t dimension) {
            return !mapping && otherLayout.strides[dimension] == layout.strides[viewDimension] &&
                   (otherLayout.shape[dimension] - layout.shape[viewDimension]).getConstant() >= 0;
        };
        for (std::size_t dimension = 0; dimension < dimensionMappings_.size(); ++dimension)
            if (matchesDimension(layout_, dimension))
                mapping = dimensionMappings_[dimension];
        for (std::size_t dimension = 0; dimension < baseSubscripts_.size(); ++dimension)
            if (baseSubscripts_[dimension].getConstant() == 0 &&
                matchesDimension(variableLayout_, dimension))
                mapping = DimensionMapping{dimension};
    }
    return result;
}

bool DataView::isDense() const {
    Polynomial stride(1);
    for (std::size_t dimension = baseSubscripts_.size(); dimension-- > 0;) {
        if (variableLayout_.strides[dimension] != stride)
            return false;
        stride = stride * variableLayout_.shape[dimension];
    }
    return true;
}

bool DataView::isEntireVariable() const {
    const auto isZero = [](const Polynomial& offset) { return offset.getConstant() == 0; };
    return layout_ == variableLayout_ && isZero(linearOffset_) &&
           std::ranges::all_of(baseSubscripts_, isZero);
}

std::optional<SubscriptBox> DataView::computeBoundingBox() const {
    if (isScalar_ || linearOffset_.getConstant() != 0)
        return std::nullopt;
    std::vector<Polynomial> lowerBounds = baseSubscripts_;
    std::vector<Polynomial> upperBounds = baseSubscripts_;
    for (const auto [mapping, size] : std::views::zip(dimensionMappings_, layout_.shape)) {
        if (!mapping || !mapping->factor.getConstant())
            return std::nullopt;
        Polynomial& bound =
            (mapping->factor.getConstant() < 0 ? lowerBounds : upperBounds)[mapping->dimension];
        bound = bound + mapping->factor * (size - Polynomial(1));
    }
    SubscriptBox box;
    for (const auto [first, last] : std::views::zip(lowerBounds, upperBounds))
        box.emplace_back(first.toExpression(), last.toExpression());
    return box;
}

std::optional<std::vector<std::optional<std::size_t>>> DataView::findVariableDimensions() const {
    if (linearOffset_.getConstant() != 0)
        return std::nullopt;
    std::vector<std::optional<std::size_t>> dimensions;
    for (const auto [mapping, size] : std::views::zip(dimensionMappings_, layout_.shape))
        if (!isScalar_ && mapping && mapping->factor.getConstant() == 1 &&
            !std::ranges::contains(dimensions, std::optional(mapping->dimension)))
            dimensions.emplace_back(mapping->dimension);
        else if (size.getConstant() == 1)
            dimensions.emplace_back();
        else
            return std::nullopt;
    return dimensions;
}

Expression DataView::getElement(const std::vector<Expression>& indices) const {
    const DataView offsetView = withOffset({indices.begin(), indices.end()});
    Expression result = variable_;
    if (isScalar_)
        return result;
    if (offsetView.linearOffset_.getConstant() == 0) {
        for (const Polynomial& subscript : offsetView.baseSubscripts_)
            result.operands.push_back(subscript.toExpression());
        return result;
    }
    Polynomial offset = offsetView.linearOffset_;
    if (!isDense())
        throw UnsupportedError("a view reshapes an array that is not dense and row-major");
    for (std::size_t dimension = 0; dimension < baseSubscripts_.size(); ++dimension)
        offset =
            offset + offsetView.baseSubscripts_[dimension] * variableLayout_.strides[dimension];
    for (std::size_t dimension = 0; dimension < baseSubscripts_.size(); ++dimension) {
        Expression subscript = offset.toExpression();
        if (dimension + 1 < baseSubscripts_.size())
            subscript = makeBinary(std::move(subscript), Operator::Divide,
                                   variableLayout_.strides[dimension].toExpression());
        result.operands.push_back(
            dimension == 0 ? subscript
                           : makeBinary(subscript, Operator::Remainder,
                                        variableLayout_.shape[dimension].toExpression()));
    }
    return result;
}

} // namespace lw::dace
