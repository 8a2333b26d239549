add_frontend(loopwright-polly ir_reader)
target_precompile_headers(loopwright-polly REUSE_FROM reference_entry)
# Polly's headers must find its own isl, which libLLVM exports, and not the system's.
target_include_directories(loopwright-polly SYSTEM PRIVATE ${LOOPWRIGHT_LLVM_ROOT}/include/polly)
