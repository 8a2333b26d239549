#pragma once

namespace llvm {
class Module;
} // namespace llvm

namespace lw {

/// Lowers the marker calls of region_markers.h, and defines the entry function, which calls the
/// function that contained them. Throws std::runtime_error.
void addRegionEntry(llvm::Module& module);

} // namespace lw
