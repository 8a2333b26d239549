#pragma once

#include <clang/Basic/SourceLocation.h>

#include <string>

namespace lw {

/// Thrown for a C or C++ construct that the model cannot represent.
struct UnsupportedSourceConstruct {
    std::string description;
    clang::SourceLocation location;
};

} // namespace lw
