#include "model/formats/dace/dace_format.h"

#include "model/formats/common/graph_format.h"
#include "model/formats/dace/dace.h"
#include "model/formats/dace/graph.h"
#include "model/formats/dace/library_execution.h"

namespace lw {

const Format& getDaceFormat() {
    static const Format format{
        .name = "DaCe SDFG",
        .extensions = {".sdfg", ".sdfgz"},
        .detectDocument = isDace,
        .read = [](const InputFile& file, const ReadOptions&) -> std::optional<Program> {
            return liftGraph(*file.document, {.readDocument = readDace,
                                              .getMapParallelism = isDaceMapParallel,
                                              .classifyLibraryNode = classifyDaceLibraryNode,
                                              .editDocument = editDace,
                                              .indentWidth = 1});
        },
        .writer = makeGraphWriter({".sdfg", ".json"}),
        .buildDataflowGraph = buildDaceGraph};
    return format;
}

} // namespace lw
