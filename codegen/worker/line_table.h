// Maps the addresses of loaded code to source lines, through the DWARF of its object file.
#pragma once

#include <llvm/DebugInfo/DWARF/DWARFContext.h>

namespace lw {

/// Covers the section that holds the entry function.
class LineTable {
public:
    /// The entry function of `objectCode` is loaded at `entryAddress`. Throws std::runtime_error.
    LineTable(const std::string& objectCode, std::uintptr_t entryAddress);

    std::uintptr_t getCodeAddress() const { return codeAddress_; }
    std::size_t getCodeSize() const { return codeSize_; }

    /// Returns LineSample::lines for the instruction at `codeOffset`.
    std::vector<unsigned> findLines(std::size_t codeOffset) const;

private:
    std::unique_ptr<llvm::MemoryBuffer> buffer_;
    std::unique_ptr<llvm::object::ObjectFile> objectFile_;
    std::unique_ptr<llvm::DWARFContext> dwarf_;
    std::string mainFileName_;
    std::uint64_t sectionIndex_ = 0;
    std::uintptr_t codeAddress_ = 0;
    std::size_t codeSize_ = 0;
};

} // namespace lw
