// DaCe's SDFG files. docs/sdfg.md describes what is read and written.
#pragma once

#include "model/formats/common/edited_graph.h"
#include "model/formats/common/parsed_graph.h"

#include <nlohmann/json_fwd.hpp>

namespace lw {

bool isDace(const nlohmann::ordered_json& document);
ParsedGraph readDace(const nlohmann::ordered_json& document);

/// Implements GraphSyntax::editDocument, in the syntax of the version that wrote `source`.
void editDace(nlohmann::ordered_json& document, const nlohmann::ordered_json& source,
              const EditedGraph& graph);

/// Whether `node` may run on multiple threads; nullopt unless it is a map entry.
std::optional<bool> isDaceMapParallel(const nlohmann::ordered_json& node);

} // namespace lw
