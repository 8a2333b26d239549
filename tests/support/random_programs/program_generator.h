// Seeded C programs without undefined behaviour, for tests/fixtures/differential/driver.c.
#pragma once

#include <string>

namespace lw::test::random_programs {

/// Defines `kernel_SEED`, which has the loops, and `run_SEED`, which calls it on fresh arrays. With
/// `wrapsSigned`, signed arithmetic may overflow, so the program needs -fwrapv.
std::string generateProgram(unsigned seed, bool wrapsSigned);

} // namespace lw::test::random_programs
