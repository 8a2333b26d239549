// The list of formats, and the queries that go through all of them.
#pragma once

#include "model/formats/common/format.h"

namespace lw {

/// In the order in which they are tried on a file.
const std::vector<const Format*>& listFormats();

/// Puts `format` before the built-in formats while the object lives. No other thread may use the
/// registry while one is constructed or destroyed.
class FormatRegistration {
public:
    explicit FormatRegistration(const Format& format);
    FormatRegistration(const FormatRegistration&) = delete;
    FormatRegistration& operator=(const FormatRegistration&) = delete;
    ~FormatRegistration();

private:
    const Format* format_;
};

/// The capabilities of the first format that has the extension of `path`; none if there is none.
FormatCapabilities getCapabilitiesByExtension(const std::filesystem::path& path);

} // namespace lw
