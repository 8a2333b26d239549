#include "app/session/kernel_listing.h"

#include "model/formats/common/format.h"

namespace lw {

KernelListing listKernels(const History& history) {
    const Program& program = *history.getCurrentExploration().program;
    KernelListing listing;
    const auto addKernel = [&](const Program::Entry& entry, std::optional<KernelRange> range) {
        const Kernel& kernel = *entry.kernel;
        const bool isCurrent = kernel.name == history.getCurrentExploration().variant.kernel->name;
        listing.kernels.push_back({kernel.name, kernel.statements.size(),
                                   isCurrent ? history.getNodes().size() - 1 : entry.edits.size(),
                                   isCurrent, std::move(range)});
    };
    if (const std::optional<SourceOutline> outline = findSourceOutline(program)) {
        for (const KernelRange& range : outline->kernels)
            addKernel(findEntry(program, range.name), range);
        listing.unmodelledLoops = outline->unmodelledLoops;
    } else {
        for (const Program::Entry& entry : program.entries)
            addKernel(entry, std::nullopt);
    }
    for (const ProgramNote& note : program.notes)
        if (getFormat(program).capabilities.listsNotesWithKernels || !note.contexts.empty())
            listing.notes.push_back(note);
    return listing;
}

} // namespace lw
