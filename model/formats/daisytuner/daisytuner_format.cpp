#include "model/formats/daisytuner/daisytuner_format.h"

#include "model/formats/common/graph_format.h"
#include "model/formats/daisytuner/daisytuner.h"
#include "model/formats/daisytuner/graph.h"
#include "model/formats/daisytuner/library_execution.h"
#include "model/support/json_input.h"

namespace lw {
namespace {

constexpr GraphSyntax daisytunerGraphSyntax{
    .readDocument = [](const Json& document) { return ParsedGraph{readDaisytuner(document)}; },
    .getMapParallelism = isDaisytunerMapParallel,
    .classifyLibraryNode = classifyDaisytunerLibraryNode,
    .editDocument = [](Json& document, const Json&,
                       const EditedGraph& graph) { editDaisytuner(document, graph); }};

} // namespace

const Format& getDaisytunerFormat() {
    static const Format format{
        .name = "Daisytuner SDFG",
        .extensions = {".json"},
        .detectDocument = isDaisytuner,
        .read = [](const InputFile& file, const ReadOptions&) -> std::optional<Program> {
            return liftGraph(*file.document, daisytunerGraphSyntax);
        },
        .writer = makeGraphWriter({".json", ".sdfg"}),
        .buildDataflowGraph = buildDaisytunerGraph};
    return format;
}

} // namespace lw
