// The arrays of a JSCoP file: those it declares, and those that only its accesses mention.
#pragma once

#include "model/formats/polly/shape_check.h"
#include "model/support/json_input.h"

#include <map>

namespace lw {

class ArrayTable {
public:
    /// `root` may have the key "arrays". The parameters and context of `kernel` must be set.
    ArrayTable(const JsonField& root, const Kernel& kernel);

    /// Returns the index of the array that an access to `name` with `rank` subscripts refers to.
    /// Throws InputError.
    std::size_t getOrAddArray(const std::string& name, std::size_t rank);

    /// The arrays that were used, with labels that differ from every parameter and iterator.
    std::vector<Array> buildArrays(const Kernel& kernel) const;

    /// In the same order as buildArrays.
    std::vector<DeclaredShape> getDeclaredShapes() const;

private:
    std::map<std::string, Array> declaredArrays_;
    ScalarType defaultType_ = ScalarType::Double;
    std::vector<Array> usedArrays_;
    /// By name, and by whether it is a scalar: Polly gives a pointer and its array one name.
    std::map<std::pair<std::string, bool>, std::size_t> arrayIndices_;
};

} // namespace lw
