// Concrete values for a kernel's parameters, and the array shapes that they imply.
#pragma once

#include "model/kernel/kernel.h"

#include <map>

namespace lw {

/// One for each of Kernel::parameters.
using ParameterValues = std::vector<long>;
using ParameterOverrides = std::map<std::string, long>;

enum class SizePurpose : std::uint8_t { Timing, Display };

/// Returns `parameterOverrides`, completed with values that the context allows. For Timing those
/// are the file's defaults, or large enough to measure and within the arrays' declared sizes; for
/// Display, small enough to draw. The filter of a convolution is small for both. Throws InputError
/// for an unknown name or a value that is not allowed.
ParameterValues chooseParameters(const Kernel& kernel, const ParameterOverrides& parameterOverrides,
                                 SizePurpose purpose);

/// A few distinct, small sets of values that no tile size or vector width divides.
std::vector<ParameterValues> chooseEdgeCaseParameters(const Kernel& kernel);

/// An upper bound on the number of statement instances.
double countIterations(const Kernel& kernel, const ParameterValues& values);

/// Returns `set` with its parameters fixed to `values` and projected out.
isl::set fixParameters(const isl::set& set, const Kernel& kernel, const ParameterValues& values);

struct Interval {
    long first = 0;
    long last = -1;
    bool operator==(const Interval&) const = default;
};

/// The range of each coordinate of a bounded set without parameters; empty ranges if it is empty.
std::vector<Interval> computeBounds(const isl::set& set);

/// The memory that an array needs so that every access is within bounds.
struct ArrayShape {
    std::vector<long> extents;
    std::vector<long> lowerBounds; ///< Below zero where the kernel has negative subscripts.
};

std::vector<ArrayShape> computeArrayShapes(const Kernel& kernel, const ParameterValues& values);
double computeTotalBytes(const Kernel& kernel, const std::vector<ArrayShape>& shapes);

struct SamplePoint {
    ParameterValues parameters;
    std::vector<long> coordinates;
};

/// Returns a point of the non-empty `set`, with the smallest possible values.
SamplePoint findSimplestSample(const isl::set& set);

/// Such as " when n=4"; empty for a kernel without parameters.
std::string formatParameterClause(const Kernel& kernel, const ParameterValues& values);

} // namespace lw
