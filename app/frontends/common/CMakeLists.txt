# Builds reference modules, for the MLIR, OpenCL and Polly front ends.
add_library(reference_entry STATIC reference_entry.cpp)
target_include_directories(reference_entry SYSTEM PRIVATE ${LOOPWRIGHT_LLVM_ROOT}/include)
target_link_libraries(reference_entry PUBLIC routine)
# Their run time is spent inside LLVM, so they are not optimized. Those that reuse the precompiled
# header need the same options, so -fPIC replaces the -fPIE of an executable.
target_compile_options(reference_entry PUBLIC -O0 -fPIC)
precompile(reference_entry <llvm/Analysis/LoopInfo.h> <llvm/Analysis/ScalarEvolution.h>
           <llvm/IR/IRBuilder.h> <llvm/IR/InstIterator.h> <llvm/IR/IntrinsicInst.h>
           <llvm/IR/Module.h> <llvm/Passes/PassBuilder.h> <nlohmann/json.hpp>)

# Loads and translates LLVM IR, for the OpenCL and Polly front ends.
add_library(ir_reader STATIC code_writer.cpp module_loader.cpp operations.cpp)
target_include_directories(ir_reader SYSTEM PRIVATE ${LOOPWRIGHT_LLVM_ROOT}/include)
target_compile_definitions(ir_reader PRIVATE LLVM_ROOT="${LOOPWRIGHT_LLVM_ROOT}")
target_link_libraries(ir_reader PUBLIC reference_entry ${CLANG_LIBRARY})
target_precompile_headers(ir_reader REUSE_FROM reference_entry)
