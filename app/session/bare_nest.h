// Completes a loop nest that was typed or pasted without a function around it:
//
//     for (i = 0; i < n; i++)          void kernel(int n, double s, double a[n + 1]) {
//         a[i + 1] = s * a[i];    =>       int i;
//                                          for (i = 0; i < n; i++)
//                                              a[i + 1] = s * a[i];
//                                      }
#pragma once

#include <optional>
#include <string>

namespace lw {

/// Returns nullopt unless `text` has a `for` outside every function. The types and array extents
/// are guesses from how each undeclared name is used, for the user to review.
std::optional<std::string> wrapBareNest(const std::string& text);

} // namespace lw
