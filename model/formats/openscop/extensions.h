// The contents of the extensions that Loopwright interprets. The readers throw InputError, with the
// line, if an extension is malformed, and return an empty value if it is absent.
#pragma once

#include "model/formats/openscop/scop.h"

#include <map>

namespace lw::openscop {

/// osl reads a line, and the whole of `symbols`, into a buffer of this size.
inline constexpr std::size_t maxOslStringBytes = 2047;

const Extension* findExtension(const std::vector<Extension>& extensions, std::string_view tag);

/// `strings` or `scatnames`. `extension` may be null.
std::vector<std::string> readNames(const Extension* extension);
Extension makeNamesExtension(std::string tag, const std::vector<std::string>& names);

/// The names of the parameters. Empty unless the SCoP names all of them.
std::vector<std::string> readParameterNames(const Scop& scop);

/// `body` or `extbody`.
struct BodyText {
    std::vector<std::string> iterators;
    std::string expression; ///< C text, on one line.
    /// For `extbody`: the start and the length of each access in `expression`.
    std::optional<std::vector<std::pair<long, long>>> accessRanges;
};

bool isBodyExtension(const Extension& extension);
BodyText readBodyText(const Extension& extension);
std::optional<BodyText> findBodyText(const ScopStatement& statement);
Extension makeBodyExtension(const BodyText& body);

/// `arrays`: names by identifier.
std::map<long, std::string> readArrayNames(const Scop& scop);
Extension makeArraysExtension(const std::map<long, std::string>& names);

/// `symbols`: element types by name, for the types that the model has.
std::map<std::string, ScalarType> readElementTypes(const Scop& scop);
Extension makeSymbolsExtension(const std::vector<Array>& arrays);

/// One entry of `loop` or `pluto_unroll`.
struct LoopDirective {
    std::string dimensionName;
    /// Indices into Scop::statements. For `pluto_unroll`, all of them.
    std::vector<std::size_t> statements;
    LoopAnnotations annotations;
    std::vector<std::string> privateVariables;
};

/// Returns the parallel and the unrolled loops. Other directives are hints for a compiler.
std::vector<LoopDirective> readLoopDirectives(const Scop& scop);
Extension makeLoopExtension(const std::vector<LoopDirective>& directives);

/// A statement that is split is written as consecutive statements. A `comment` marks all but the
/// first of them.
bool isContinuationMarker(const Extension& extension);
Extension makeContinuationMarker();

} // namespace lw::openscop
