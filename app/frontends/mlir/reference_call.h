// Calls a function that MLIR has lowered, with memref descriptors for the kernel's arrays.
#pragma once

#include "model/support/json_input.h"

#include <mlir/IR/Types.h>

namespace llvm {
class Function;
}

namespace lw {

/// The function's types after bufferization.
struct CallSignature {
    struct Argument {
        mlir::Type type;
        /// If unset, arguments take the kernel's parameters and arrays in order.
        std::optional<std::size_t> array;
        bool isRawBytes = false; ///< A `memref<?xi8>` of which only the address is used.
    };
    std::vector<Argument> arguments;
    std::vector<mlir::Type> resultTypes;
};

/// Adds the entry function to the module of `function`, and returns the result of
/// printReferenceModule.
Json addReferenceCall(llvm::Function& function, const CallSignature& signature,
                      const Json& request);

} // namespace lw
