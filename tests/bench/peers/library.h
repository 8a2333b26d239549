// The interface between the benchmark, its runner and the shared libraries under test.
#pragma once

namespace lw::peers {

/// Like `entryName`, both are `void (void** arrays)`. They copy to and from the file's globals.
inline constexpr const char* loadGlobalsName = "loopwright_load_globals";
inline constexpr const char* storeGlobalsName = "loopwright_store_globals";

/// The exit status of a runner that timed out.
inline constexpr int timeoutExitStatus = 3;

} // namespace lw::peers
