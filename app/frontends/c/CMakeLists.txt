add_frontend(loopwright-clang ${CLANG_LIBRARY})
precompile(loopwright-clang <clang/AST/ASTContext.h> <clang/AST/ExprCXX.h> <clang/Lex/Preprocessor.h>)
target_compile_options(loopwright-clang PRIVATE -O1) # Its run time is spent inside Clang.
