// Turns the C examples into small programs that print their results.
#pragma once

#include "tests/support/shell.h"

#include <vector>

namespace lw::test {

/// Returns names such as "heat-2d".
std::vector<std::string> listCExampleNames();

/// The example's text with every large size replaced by a small one.
std::string readSmallExample(const std::string& name);

/// Returns `source` with a loop-free `main` appended, which fills every global array and every
/// argument of the last function, calls that function, and writes a checksum of each array to
/// standard error.
std::string appendDriver(const std::string& source);

/// Links `inputs`, which contain a program from appendDriver, runs it and returns its result.
/// Throws if a result is not finite or nothing is computed.
ProcessResult runDriver(const Sandbox& sandbox, const std::string& inputs);

/// Converts `exampleName` to a name that GoogleTest accepts.
std::string toTestName(const std::string& exampleName);

} // namespace lw::test
