// Formats a kernel's context and the accessed ranges of its arrays as C expressions over its
// parameters.
#pragma once

#include "model/kernel/kernel.h"
#include "model/polyhedral/index_text.h"

namespace lw {

struct ScratchShape {
    std::vector<std::string> extents;
    std::string elementCount;
    std::string baseOffset; ///< The offset of the element whose subscripts are all zero.
};

/// Must be used inside withBudget. All expressions except the context condition are valid only
/// within the context.
class AccessedRanges {
public:
    /// `parameterTypes` gives the types of the leading parameters, which come from the user's code.
    AccessedRanges(const Kernel& kernel, const std::vector<ScalarType>& parameterTypes,
                   Renamer rename);

    /// Empty if it always holds.
    std::string formatContextCondition() const;

    /// Whether the array has subscripts that are not affine, and no known length.
    bool isUnbounded(std::size_t array) const;

    /// Returns the offsets of the start of the first accessed row and of the end of the last one.
    std::pair<std::string, std::string> formatElementRange(std::size_t array) const;

    /// Converts the rows [`firstRow`, `endRow`) to a range of element offsets.
    std::pair<std::string, std::string> scaleRowRange(std::size_t array, CText firstRow,
                                                      CText endRow) const;

    /// Conditions that the array's row lengths are positive, as those of a C array must be.
    std::vector<std::string> listRowConditions(std::size_t array) const;

    ScratchShape computeScratchShape(std::size_t array) const;

private:
    /// Returns the half-open range of accessed subscripts in `dimension`; zeros if nothing is
    /// accessed.
    std::pair<isl::pw_aff, isl::pw_aff> computeSubscriptRange(std::size_t array,
                                                              std::size_t dimension) const;
    CText formatValue(const isl::pw_aff& value) const;

    const Kernel& kernel_;
    std::vector<ScalarType> parameterTypes_;
    Renamer rename_;
};

/// Formats `left` * `right`, omitting factors of one.
CText formatProduct(const CText& left, const CText& right);

} // namespace lw
