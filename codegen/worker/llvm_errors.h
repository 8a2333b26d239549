// Converts LLVM's error values to std::runtime_error.
#pragma once

#include <llvm/Support/Error.h>

#include <stdexcept>

namespace lw {

inline void throwOnError(llvm::Error error) {
    if (error)
        throw std::runtime_error(llvm::toString(std::move(error)));
}

template <class Value>
Value getValueOrThrow(llvm::Expected<Value> result) {
    throwOnError(result.takeError());
    return std::move(*result);
}

} // namespace lw
