// MLIR's text format changes from release to release. This rewrites the operations whose meaning is
// unchanged into the syntax of MLIR 22:
//
//     %v = vector.splat %x : vector<8xf32>   =>   %v = vector.broadcast %x : f32 to vector<8xf32>
#pragma once

#include <string>
#include <string_view>

namespace lw {

/// Each line keeps its number. Text in the syntax of MLIR 22 is returned unchanged.
std::string respellForMlir22(std::string_view text);

} // namespace lw
