#include "model/formats/opencl/opencl_format.h"

#include "model/formats/compile_commands/saved_build.h"
#include "model/formats/opencl/opencl.h"

namespace lw {

const Format& getOpenClFormat() {
    static constexpr const char* requestKey = "opencl";
    static const Format format{
        .name = "OpenCL",
        .extensions = {".cl"},
        .capabilities = {.hasSourceLines = true,
                         .takesLaunchConfig = true,
                         .reportsKernelChoice = true},
        .detectFile = [](const InputFile& file,
                         const ReadOptions&) { return mayBeOpenCl(file.text, file.path); },
        .read =
            [](const InputFile& file, const ReadOptions& options) {
                return runOpenClFrontend(file.text, file.path, options).transform(readOpenCl);
            },
        .getReadOptions = [](const Program& program,
                             const ReadOptions&) { return getOpenClReadOptions(program); },
        .writeSaved =
            [](const Program& program, const std::filesystem::path& directory) {
                return writeSavedBuild(program, directory, requestKey);
            },
        .detectSaved = [](const Json& output) { return output.contains(requestKey); },
        .readSaved =
            [](const SavedSource& source, const ReadOptions&) {
                return readOpenCl(resolveSavedBuild(source, requestKey));
            },
        .buildReference = buildOpenClReference,
        .getSourceLanguage =
            [](const Program& program) {
                return isOpenClSource(program.sourceName) ? Language::C : Language::LlvmIr;
            }};
    return format;
}

} // namespace lw
