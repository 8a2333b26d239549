#include "model/formats/common/format.h"

#include <strings.h>

#include <algorithm>

namespace lw {

const Format& getFormat(const Program& program) {
    static const Format emptyFormat;
    return program.format != nullptr ? *program.format : emptyFormat;
}

bool hasExtension(const std::filesystem::path& path, const std::vector<std::string>& extensions) {
    const std::string pathExtension = path.extension().string();
    return std::ranges::any_of(extensions, [&](const std::string& extension) {
        return strcasecmp(pathExtension.c_str(), extension.c_str()) == 0;
    });
}

std::optional<SourceOutline> findSourceOutline(const Program& program) {
    const auto hook = getFormat(program).getSourceOutline;
    return hook != nullptr ? std::optional(hook(program)) : std::nullopt;
}

std::optional<SourceBuild> findSourceBuild(const Program& program) {
    const auto hook = getFormat(program).getSourceBuild;
    return hook != nullptr ? hook(program) : std::nullopt;
}

std::vector<Exploration> listExportedKernels(const History& history, ExportScope scope) {
    const Exploration& exploration = history.getCurrentExploration();
    const auto hook = getFormat(*exploration.program).listExportedKernels;
    return hook != nullptr ? hook(history, scope) : std::vector{exploration};
}

} // namespace lw
