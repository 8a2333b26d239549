// An array of the model has one element type, so a structure with fields of several types is read
// through one pointer argument for each type:
//
//     k(global Box* b) { b[i].count; b[i].mass; }
//         =>   k(global Box* b, global Box* b_float) { b[i].count; b_float[i].mass; }
#pragma once

#include <llvm/IR/Function.h>

namespace lw {

struct FieldViews {
    llvm::Function* kernel = nullptr;
    /// The names of each added argument and of the argument whose memory it must point to.
    std::vector<std::pair<std::string, std::string>> argumentNames;
};

/// If `kernel` only reads such a structure, moves its name and body to a new function that has the
/// views as additional arguments. Calls must have been inlined.
FieldViews addFieldViews(llvm::Function& kernel);

} // namespace lw
