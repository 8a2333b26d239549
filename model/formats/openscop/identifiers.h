// The identifiers in a line of C, which need not be one that the body parser accepts.
#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>

namespace lw::openscop {

std::set<std::string> collectIdentifiers(std::string_view text);

/// Replaces each identifier that is a key of `replacements`.
std::string replaceIdentifiers(std::string_view text,
                               const std::map<std::string, std::string>& replacements);

} // namespace lw::openscop
