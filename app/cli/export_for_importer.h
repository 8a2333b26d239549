#pragma once

#include "app/cli/invocation.h"
#include "model/formats/common/format_writer.h"

namespace lw {

/// Writes the legal schedule to a file or into a directory. With --verify, `importer` then imports
/// it. Throws ExportMismatch or InputError.
Reply exportForImporter(const Invocation& invocation, const Importer& importer);

/// Throws the InputError that exportForImporter would throw, without writing a file.
void requireImportable(const Invocation& invocation, const Importer& importer);

} // namespace lw
