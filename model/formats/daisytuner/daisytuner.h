// Daisytuner's structured SDFGs. docs/daisytuner.md lists what is read and written.
#pragma once

#include "model/formats/common/edited_graph.h"

#include <nlohmann/json.hpp>

namespace lw {

bool isDaisytuner(const nlohmann::ordered_json& document);

/// Throws InputError or LimitExceeded. A well-formed but unsupported construct becomes an opaque
/// statement.
Routine readDaisytuner(const nlohmann::ordered_json& document);

/// Implements GraphSyntax::editDocument.
void editDaisytuner(nlohmann::ordered_json& document, const EditedGraph& graph);

/// Whether `node` may run on multiple threads; nullopt unless it is a map.
std::optional<bool> isDaisytunerMapParallel(const nlohmann::ordered_json& node);

} // namespace lw
