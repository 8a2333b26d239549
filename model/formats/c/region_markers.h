// The names by which a harness marks its region for `loopwright-clang --region`:
//
//     { loopwright_enter();
//       { initialize the scalars }
//       { initialize the arrays; the region; loopwright_leave(); } }
#pragma once

namespace lw::markers {

/// The arguments of the entry function, as global variables.
inline constexpr const char* sizesVariable = "loopwright_sizes";
inline constexpr const char* arraysVariable = "loopwright_arrays";

inline constexpr const char* enterFunction = "loopwright_enter";
inline constexpr const char* leaveFunction = "loopwright_leave";

/// Called with (&parameter, index): the enclosing function receives sizes[index] or arrays[index]
/// as that parameter. This preserves `restrict` and the row lengths that are computed on entry.
inline constexpr const char* passSizeFunction = "loopwright_pass_size";
inline constexpr const char* passArrayFunction = "loopwright_pass_array";

/// Called with (&reference, storage): binds a C++ reference to `storage`.
inline constexpr const char* bindReferenceFunction = "loopwright_bind_reference";

} // namespace lw::markers
