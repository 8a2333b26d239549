// Inputs that once caused a crash, a hang or a sanitizer report in a parser.
#include "model/support/json_input.h"
#include "tests/fuzz/entries.h"
#include "tests/support/kernels.h"
#include "tests/support/shell.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

namespace lw::test {
namespace {

using testing::HasSubstr;

std::string getFuzzTargetError(std::string_view targetName, const std::string& input) {
    return fuzz::runFuzzTarget(fuzz::findFuzzTarget(targetName), input);
}

/// A `{0}` in `pattern` is replaced by the index of the repetition.
std::string repeatPattern(const std::string& pattern, int count) {
    std::string text;
    for (int copyIndex = 0; copyIndex < count; ++copyIndex)
        text += fmt::format(fmt::runtime(pattern), copyIndex);
    return text;
}

TEST(FuzzRegressions, TargetsAcceptValidAndRejectInvalidInput) {
    const std::map<std::string, std::string> inputs{
        {"jscop", makeJscopText(makeBodilessMatmul(4))},
        {"openscop", Sandbox().readTextFile(SOURCE_DIR "/tests/fixtures/openscop/tiled.scop")},
        {"compiler-flags", "-I inc -Wp,-DN=1 -fplugin=x.so"},
        {"python", "x = abs(y)"},
        {"symbolic", "idiv(n, 2)"},
        {"lifted-line", "f64 + 1 3"},
        {"lesson", Sandbox().readTextFile(SOURCE_DIR "/tests/fuzz/matmul.lesson")},
        {"body", "C[i][j] -= A[i][k] * B[k][j]"}};
    for (const auto& [targetName, input] : inputs) {
        EXPECT_EQ(getFuzzTargetError(targetName, input), "") << targetName;
        EXPECT_NE(getFuzzTargetError(targetName, ""), "") << targetName;
    }
    EXPECT_EQ(getFuzzTargetError("steps", "reverse k"), "");
    EXPECT_THAT(getFuzzTargetError("npy", ""), HasSubstr("not a .npy file"));
}

TEST(FuzzRegressions, JsonWithManyKeysIsReadAndTheLastOfEqualKeysWins) {
    const Json object = parseJson('{' + repeatPattern(R"("k{0}": 0,)", 200'000) + R"("k1": 7})");
    EXPECT_EQ(object.size(), 200'000);
    EXPECT_EQ(*std::next(object.begin()), 7);
}

TEST(FuzzRegressions, JsonWithTooManyValuesIsRejected) {
    EXPECT_THAT(getFuzzTargetError("jscop", '[' + repeatPattern("0,0,0,0,", 2'500'000) + "0]"),
                HasSubstr("more than 10000000 values"));
}

TEST(FuzzRegressions, ThousandsOfDimensionsAreRejectedBeforeIslParsesThem) {
    const std::string names = repeatPattern("p{0}, ", 20'000) + 'n';
    for (const std::string& context :
         {'[' + names + "] -> { : }", "{ [" + names + "] }", "{ : exists " + names + " : n = 0 }"})
        EXPECT_THAT(getFuzzTargetError("jscop", Json{{"context", context}}.dump()),
                    HasSubstr("context: has more than 64 parameters or dimensions"));
}

TEST(FuzzRegressions, ExponentiallyExpandingPythonIsRejected) {
    const std::vector<std::pair<const char*, const char*>> wrappers{
        {"abs(", ")"}, {"int_ceil(1, ", ")"}, {"py_mod(", ", n)"}, {"(", ") ** 2"}};
    for (const auto& [prefix, suffix] : wrappers)
        EXPECT_THAT(getFuzzTargetError("python", "i = " + repeatPattern(prefix, 60) + 'n' +
                                                     repeatPattern(suffix, 60)),
                    HasSubstr("too large to expand"));
    // The length's parity selects the dialect, and only the newer one repeats the dividend.
    EXPECT_THAT(getFuzzTargetError("python", "i = n " + repeatPattern(" // n", 60)),
                HasSubstr("too large to expand"));
}

TEST(FuzzRegressions, RoutineWithInvalidVariableIndexIsRejected) {
    const auto getAssumptionError = [](const std::string& index) {
        return getFuzzTargetError("routine",
                                  R"({"name": "f", "keeps_rounding": true, "may_assume": true,
            "variables": [{"name": "n", "type": "int32", "sizes": [], "argument": true}], "body": [],
            "assumptions": [[["variable", "int32", 0, )" +
                                      index + "]]]}");
    };
    EXPECT_EQ(getAssumptionError("0"), "");
    for (const char* index : {"1", "-1", "true", "null"})
        EXPECT_THAT(getAssumptionError(index), HasSubstr("malformed")) << index;
    EXPECT_THAT(getAssumptionError("-1e300"), HasSubstr("expected an integer"));
}

TEST(FuzzRegressions, SavedFrontendOutputRejectsNonIntegers) {
    EXPECT_THAT(getFuzzTargetError("saved-c",
                                   R"({"format": "loopwright exploration", "version": 1, "source":
                    {"name": "f.c", "text": "", "answer": {"nests": [{"lines": [1e300, 2]}]}}})"),
                HasSubstr("source.answer: expected an integer, found 1e+300"));
}

TEST(FuzzRegressions, MinimumIntegerIsNeverNegated) {
    EXPECT_THAT(getFuzzTargetError("python", "n ** (-9223372036854775807 - 1)"),
                HasSubstr("too large"));
}

TEST(FuzzRegressions, InnerLoopsOfTooDeepCNestAreNotLifted) {
    const Sandbox sandbox;
    sandbox.writeTextFile("deep.c",
                          "void f(int n, float* a) {" +
                              repeatPattern("for (int i{0} = 0; i{0} < n; i{0}++)\n", 65) +
                              "a[i0] += 1; }");
    EXPECT_THAT(sandbox.runLoopwrightChecked({"info", "deep.c"}, 2).standardError,
                HasSubstr("nest too deeply"));
}

} // namespace
} // namespace lw::test
