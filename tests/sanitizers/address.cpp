// Linked into the programs of the AddressSanitizer build that use isl.
//
// isl's parser leaks a token at some syntax errors. A suppression cannot single it out: isl has no
// frame pointers, so every stack ends in isl_malloc_or_die, unless each of its millions of
// allocations is unwound the slow way. So tokens are exempted where they are allocated, and every
// other isl object that leaks is reported.
#include <dlfcn.h>
#include <isl/stream.h>
#include <sanitizer/lsan_interface.h>

// NOLINTNEXTLINE(readability-identifier-naming): it interposes the function of that name in isl.
extern "C" isl_token* isl_token_new(isl_ctx* context, int line, int column, unsigned isOnNewLine) {
    static const auto allocateToken =
        reinterpret_cast<decltype(&isl_token_new)>(dlsym(RTLD_NEXT, "isl_token_new"));
    isl_token* token = allocateToken(context, line, column, isOnNewLine);
    if (token != nullptr)
        __lsan_ignore_object(token);
    return token;
}
