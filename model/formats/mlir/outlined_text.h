// Rewrites a function of which only some operations are the kernel. They move into a new private
// function after it, and a call takes their place.
#pragma once

#include "model/support/json_input.h"

namespace lw {

class OutlinedText {
public:
    /// `interface` is the front end's description of a kernel of `text`, with the key "outline".
    OutlinedText(const std::string& text, const Json& interface);

    /// The operations of the new function as the file has them, including its return.
    std::string formatOriginalBody() const;

    /// The indentation of the new function's operations.
    std::string getBodyIndent() const { return indent_ + "  "; }

    /// The whole file, with `body` as the lines of the new function.
    std::string formatFile(const std::string& kernelName, const std::string& body) const;

private:
    const std::string& text_;
    const Json& outline_;
    std::vector<std::string> argumentNames_;
    std::string indent_; ///< Of the enclosing function.
};

/// Returns the bytes of `text` in `range`, a JSON pair of offsets. Throws std::out_of_range.
std::string extractTextRange(const std::string& text, const Json& range);

} // namespace lw
