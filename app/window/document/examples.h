// The kernels and lessons that are embedded in the program.
#pragma once

#include "views/help/start_cards.h"

namespace lw {

/// The source that File ▸ New opens.
inline constexpr const char* untitledSourcePath = ":/untitled.c";

ExampleSection listLessons();

/// The guided examples, whose descriptions are hints, and then those in C and OpenCL.
std::vector<ExampleSection> listExampleSections();

} // namespace lw
