#include "model/formats/formats.h"

#include "model/formats/exploration_file.h"
#include "model/formats/registry.h"

namespace lw {
namespace {

/// Sets what the hooks of Format leave to their caller.
Program completeProgram(Program program, const Format& format, std::string name, std::string text) {
    program.format = &format;
    program.sourceName = std::move(name);
    if (program.text.empty())
        program.text = std::move(text);
    return program;
}

/// Tries the `formats` that recognize `file`: by its document if it has been parsed, and otherwise
/// by its name and text. Consumes `file.text` if it succeeds.
std::optional<Program> readWithFirstMatch(const std::vector<const Format*>& formats,
                                          InputFile& file, const ReadOptions& options) {
    const std::string name = file.path.filename().string();
    for (const Format* format : formats) {
        const bool isRecognized =
            file.document
                ? format->detectDocument != nullptr && format->detectDocument(*file.document)
                : format->detectFile != nullptr && format->detectFile(file, options);
        if (!isRecognized)
            continue;
        if (file.document && format->buildDataflowGraph != nullptr && options.onBeforeLifting)
            options.onBeforeLifting(
                {.sourceName = name, .format = format, .document = file.document});
        if (std::optional<Program> program = format->read(file, options)) {
            if (!program->document)
                program->document = file.document;
            return completeProgram(*std::move(program), *format, name, std::move(file.text));
        }
    }
    return std::nullopt;
}

enum class SavedExplorations : std::uint8_t { Reject, Accept };

Program readInputFile(const std::vector<const Format*>& formats, InputFile& file,
                      const ReadOptions& options, SavedExplorations savedExplorations) {
    if (std::optional<Program> program = readWithFirstMatch(formats, file, options))
        return *std::move(program);
    file.document = std::make_shared<const Json>(parseJson(file.text));
    if (savedExplorations == SavedExplorations::Accept && isSavedExploration(*file.document))
        return readExploration(*file.document, file.path, options);
    if (std::optional<Program> program = readWithFirstMatch(formats, file, options))
        return *std::move(program);
    throw InputError("no format recognizes the JSON document");
}

} // namespace

std::shared_ptr<const Program> readProgram(std::string text, const std::filesystem::path& path,
                                           const ReadOptions& options, Json* savedResults) {
    return withFileContext(path, [&] {
        InputFile file{path, std::move(text)};
        Program program = readInputFile(listFormats(), file, options, SavedExplorations::Accept);
        if (savedResults != nullptr && file.document && isSavedExploration(*file.document))
            *savedResults = file.document->value(savedResultsKey, Json());
        program.path = path;
        return std::make_shared<const Program>(std::move(program));
    });
}

Program readKernelFile(std::string text, const std::string& name) {
    std::vector<const Format*> formats = listFormats();
    std::erase_if(formats, [](const Format* format) { return format->readSaved != nullptr; });
    InputFile file{name, std::move(text)};
    return readInputFile(formats, file, {}, SavedExplorations::Reject);
}

Program readSavedOutput(const SavedSource& source, const ReadOptions& options) {
    for (const Format* format : listFormats())
        if (format->detectSaved != nullptr && format->detectSaved(source.json.at(savedOutputKey)))
            return completeProgram(format->readSaved(source, options), *format, source.name,
                                   source.text);
    throw InputError("source.answer is not the output of any front end");
}

} // namespace lw
