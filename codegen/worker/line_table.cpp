#include "codegen/worker/line_table.h"

#include "codegen/protocol/protocol.h"
#include "codegen/worker/llvm_errors.h"

#include <llvm/Support/Path.h>

namespace lw {

LineTable::LineTable(const std::string& objectCode, std::uintptr_t entryAddress)
    : buffer_(llvm::MemoryBuffer::getMemBufferCopy(objectCode)),
      objectFile_(getValueOrThrow(llvm::object::ObjectFile::createObjectFile(*buffer_))),
      dwarf_(llvm::DWARFContext::create(*objectFile_)) {
    for (const llvm::object::SymbolRef symbol : objectFile_->symbols())
        if (getValueOrThrow(symbol.getName()) == workerEntryName) {
            const llvm::object::SectionRef section = *getValueOrThrow(symbol.getSection());
            sectionIndex_ = section.getIndex();
            codeAddress_ = entryAddress - getValueOrThrow(symbol.getValue());
            codeSize_ = section.getSize();
        }
    for (const auto& unit : dwarf_->compile_units())
        mainFileName_ = llvm::sys::path::filename(
            llvm::dwarf::toStringRef(unit->getUnitDIE().find(llvm::dwarf::DW_AT_name)));
}

std::vector<unsigned> LineTable::findLines(std::size_t codeOffset) const {
    const auto findFrames = [&](std::size_t offset) {
        return dwarf_->getInliningInfoForAddress(
            {offset, sectionIndex_},
            {llvm::DILineInfoSpecifier::FileLineInfoKind::BaseNameOnly, llvm::DINameKind::None});
    };
    // An instruction that the optimizer created or merged has line 0, and takes the line of the
    // nearest instruction before it.
    constexpr std::size_t maxDistance = 512;
    llvm::DIInliningInfo frames = findFrames(codeOffset);
    for (std::size_t distance = 1; distance <= std::min(codeOffset, maxDistance) &&
                                   frames.getNumberOfFrames() > 0 && frames.getFrame(0).Line == 0;
         ++distance)
        frames = findFrames(codeOffset - distance);
    std::vector<unsigned> lines;
    for (unsigned index = 0; index < frames.getNumberOfFrames(); ++index)
        if (const llvm::DILineInfo& frame = frames.getFrame(index);
            frame.Line > 0 && llvm::sys::path::filename(frame.FileName) == mainFileName_)
            lines.push_back(frame.Line);
    return lines;
}

} // namespace lw
