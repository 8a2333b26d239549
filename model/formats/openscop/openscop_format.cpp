#include "model/formats/openscop/openscop_format.h"

#include "model/formats/openscop/kernel_reader.h"
#include "model/formats/openscop/scop_parser.h"
#include "model/formats/openscop/scop_writer.h"
#include "model/formats/openscop/writable_steps.h"

namespace lw {
namespace {

bool isOpenScopFile(const InputFile& file, const ReadOptions& /*options*/) {
    return !openscop::TextCursor(file.text).peekWord().starts_with('{') &&
           (hasExtension(file.path, getOpenScopFormat().extensions) ||
            openscop::containsScop(file.text));
}

std::vector<Exploration> listEditedScops(const History& history, ExportScope scope) {
    const Exploration& current = history.getCurrentExploration();
    std::vector<Exploration> explorations;
    for (const Program::Entry& entry : current.program->entries) {
        const bool isCurrent = entry.kernel->name == current.variant.kernel->name;
        if (isCurrent && (scope == ExportScope::CurrentKernel || !current.edits.empty()))
            explorations.push_back(current);
        else if (!isCurrent && scope == ExportScope::WholeFile && entry.currentEdit != 0)
            explorations.push_back(
                History(current.program, entry.kernel->name).getCurrentExploration());
    }
    return explorations;
}

SourceOutline buildScopOutline(const Program& program) {
    SourceOutline outline;
    for (const openscop::ScopSource& source : getPayload<openscop::ScopSources>(program))
        outline.kernels.emplace_back(source.kernelName, source.kernelName, source.scop.lines);
    return outline;
}

} // namespace

const Format& getOpenScopFormat() {
    static const Format format{
        .name = "OpenScop",
        .extensions = {".scop"},
        .capabilities = {.hasSourceLines = true,
                         .reportsKernelChoice = true,
                         .mayHoldTransformedSchedule = true},
        .detectFile = isOpenScopFile,
        .read = [](const InputFile& file, const ReadOptions&) -> std::optional<Program> {
            return openscop::readScopProgram(file.text, file.path.stem().string());
        },
        .writer = FormatWriter{.title = "OpenScop",
                               .extensions = {".scop"},
                               .write =
                                   [](const WriteRequest& request) {
                                       return openscop::writeScopFile(request.exploration);
                                   },
                               .selectWritableSteps = openscop::selectWritableSteps},
        .listExportedKernels = listEditedScops,
        .getSourceLanguage = [](const Program&) { return Language::PlainText; },
        .getSourceOutline = buildScopOutline};
    return format;
}

} // namespace lw
