find_library(MLIR_LIBRARY MLIR PATHS ${LOOPWRIGHT_LLVM_ROOT}/lib REQUIRED NO_DEFAULT_PATH)
add_frontend(loopwright-mlir reference_entry ${MLIR_LIBRARY})
# Operations are identified by name, since the dialects' headers would triple the build time.
precompile(loopwright-mlir <mlir/IR/BuiltinOps.h> <mlir/IR/IntegerSet.h> <nlohmann/json.hpp>)
