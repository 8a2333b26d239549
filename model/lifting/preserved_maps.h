// Determines which loops of a schedule can be written back as maps.
#pragma once

#include "model/kernel/kernel.h"

#include <map>

namespace lw {

/// For the source location of each map in the input file: whether the file lets it run on threads.
using SourceMapTable = std::map<std::string, bool>;

struct PreservedMap {
    ScheduleNode loop;
    std::string sourceLocation; ///< Empty for a loop that is annotated `parallel`.
    bool usesThreads = false;
};

/// Returns the source location of a map if `loop` iterates only over the dimensions of maps, and
/// otherwise an empty string.
std::string findSourceMap(const Variant& variant, ScheduleNode loop, const SourceMapTable& maps);

/// Returns the loops that carry no dependence and either are annotated `parallel` or iterate only
/// over map dimensions. In a nest without that annotation, the outermost map that used threads
/// keeps them.
std::vector<PreservedMap> findPreservedMaps(const Variant& variant, const SourceMapTable& maps);

} // namespace lw
