add_frontend(loopwright-compile-commands flag_filter ${CLANG_LIBRARY})
target_compile_options(loopwright-compile-commands PRIVATE -O1) # As for the precompiled header.
target_precompile_headers(loopwright-compile-commands REUSE_FROM loopwright-clang)
