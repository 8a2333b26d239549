#include "model/support/errors.h"

#include <gmock/gmock.h>

namespace lw::test {
namespace {

TEST(Diagnostics, FormatOnlyTheKnownPartsOfALocation) {
    EXPECT_STREQ(InputError("no loops").what(), "no loops");
    EXPECT_STREQ(InputError("no loops", {.line = 3}).what(), "line 3: no loops");
    EXPECT_STREQ(InputError("no loops", {.column = 7}).what(), "column 7: no loops");
    EXPECT_STREQ(InputError("no loops", {.line = 3, .column = 7}).what(),
                 "line 3, column 7: no loops");
}

template <class Error>
Diagnostic catchInNestedContexts() {
    try {
        withFileContext("outer.c", [] {
            withErrorContext("flags", [] {
                withFileContext("inner.json", [] { throw Error("cause", {.line = 2}); });
            });
        });
    } catch (const Error& error) {
        EXPECT_STREQ(error.what(), "outer.c: flags: inner.json: line 2: cause");
        return error.getDiagnostic();
    }
    return {};
}

TEST(Diagnostics, KeepTheirErrorTypeAndInnermostFileInContexts) {
    const Diagnostic expected{
        Severity::Error, "cause", {"inner.json", 2, 0}, {"outer.c", "flags", "inner.json"}};
    EXPECT_EQ(catchInNestedContexts<InputError>(), expected);
    EXPECT_EQ(catchInNestedContexts<UnsupportedInput>(), expected);
    EXPECT_EQ(catchInNestedContexts<LimitExceeded>(), expected);
    EXPECT_EQ(catchInNestedContexts<FrontendCrashed>(), expected);
}

} // namespace
} // namespace lw::test
