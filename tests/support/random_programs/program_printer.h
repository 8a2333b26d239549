// Prints the kernel function around generated loops, and the function that calls it.
#pragma once

#include "tests/support/random_programs/program_context.h"

namespace lw::test::random_programs {

std::string formatProgram(const ProgramContext& context, const std::string& body);

} // namespace lw::test::random_programs
