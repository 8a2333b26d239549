#include "model/expression/polynomial.h"
#include "model/formats/dace/cpp_tasklets.h"
#include "model/formats/dace/graph_labels.h"
#include "model/formats/dace/python.h"
#include "model/support/errors.h"

#include <gmock/gmock.h>

#include <random>
#include <regex>

namespace lw {
namespace {

constexpr std::size_t longDaceTextLength = 1 << 20;

std::string concatenateRandomFragments(std::mt19937& generator,
                                       const std::vector<std::string>& fragments) {
    std::string text;
    for (std::size_t count = generator() % 7; count > 0; --count)
        text += fragments[generator() % fragments.size()];
    return text;
}

std::optional<std::string> translateTasklet(const std::string& code) {
    return dace::translateCppToPython(
        code, {"out"}, [](const std::string& name) { return name == "out" || name == "a"; });
}

dace::Dialect getDialectOfVersion(const std::string& version) {
    return dace::getDialect(Json{{"dace_version", version}});
}

TEST(DaceText, TypeSuffixesAreStrippedAsByTheirRegularExpression) {
    const std::regex pattern(R"(\b(\d[\d.]*)[iuf](8|16|32|64)\b)");
    std::mt19937 generator(1); // NOLINT(bugprone-random-generator-seed): tests repeat.
    for (int trial = 0; trial < 3000; ++trial) {
        const std::string text = concatenateRandomFragments(
            generator, {"3", "1", ".", "i64", "f32", "u8", "i", "x", "_", " ", "-"});
        ASSERT_EQ(dace_labels::stripTypeSuffixes(text), std::regex_replace(text, pattern, "$1"))
            << text;
    }
}

TEST(DaceText, CppNumbersAreDecimalAndHaveNoSuffix) {
    const std::regex pattern(R"((0|[1-9]\d*)(\.\d*)?(e\d{1,4})?)");
    std::mt19937 generator(2); // NOLINT(bugprone-random-generator-seed): tests repeat.
    for (int trial = 0; trial < 2000; ++trial) {
        const std::string number =
            concatenateRandomFragments(generator, {"0", "1", "7", ".", "e", "f"}) + "0";
        ASSERT_EQ(translateTasklet("out = " + number + ";").has_value(),
                  std::regex_match(number, pattern))
            << number;
    }
}

TEST(DaceText, CppTaskletsStayWithinTheCommonSubset) {
    EXPECT_EQ(translateTasklet(" out = std::sqrt(a[0])\n\t* -1.5e-3;\nout += a % 2;"),
              "out = std.sqrt(a[0]) * -1.5e-3\nout += a % 2\n");
    for (const char* code :
         {"", "out = a", "a = 1;", "out = b;", "out = a ** 2;", "out = a++;", "out = --a;",
          "out = a == 1;", "out = a; // c", "out = a /* c */;", "out = (a, a);",
          "out = std::min(a);", "out = std::sqrt;", "out = std::", "out = 1e+;"})
        EXPECT_EQ(translateTasklet(code), std::nullopt) << code;
}

TEST(DaceText, TheVersionSelectsTheDialect) {
    for (const auto& [version, isFromAlpha10, isFromBeta] : {std::tuple{"", false, false},
                                                             {"x", false, false},
                                                             {"1.0.2", false, false},
                                                             {"2.0.0a9", false, false},
                                                             {"2.0.0a10", true, false},
                                                             {"2.0.0b1", true, true},
                                                             {"10.0", true, true}}) {
        EXPECT_EQ(getDialectOfVersion(version).multipliesPowers, isFromAlpha10) << version;
        EXPECT_EQ(getDialectOfVersion(version).roundsDown, isFromBeta) << version;
    }
}

TEST(DaceText, AMegabyteOfTextIsScanned) {
    const std::string digits(longDaceTextLength, '1');
    EXPECT_TRUE(dace_labels::stripTypeSuffixes(digits + "i64") == digits);
    EXPECT_TRUE(getDialectOfVersion(digits).roundsDown);
    EXPECT_EQ(translateTasklet("out =" + std::string(longDaceTextLength, ' ') + "a;"), "out = a\n");
    EXPECT_FALSE(translateTasklet("out = " + digits + ";").has_value());
    EXPECT_FALSE(
        translateTasklet("out = " + std::string(longDaceTextLength, 'a') + ";").has_value());
    EXPECT_THROW(dace::parseSymbolicNumber(digits, {}), dace::UnsupportedError);
}

TEST(DaceText, OperatorsHaveThePrecedenceOfPython) {
    const dace::NameResolver resolver{
        [](const std::string& name, const std::vector<Expression>&) -> Expression {
            throw InputError(name + " is not defined");
        }};
    const auto parseToKey = [&](const char* text) {
        return getStructuralKey(dace::parsePythonExpression(text, resolver));
    };
    for (const auto& [text, parenthesizedText] :
         {std::pair{"not 1 < 2 and 3 or 4", "((not (1 < 2)) and 3) or 4"},
          {"1 or not not 2 and 3", "1 or ((not (not 2)) and 3)"},
          {"1 & 2 == 3 | 4 ^ 5", "(1 & 2) == (3 | (4 ^ 5))"},
          {"1 << 2 - 3 - -4 ** 2 % 5", "1 << ((2 - 3) - ((-(4 ** 2)) % 5))"},
          {"1 < 2 == 3", "(1 < 2) == 3"}})
        EXPECT_EQ(parseToKey(text), parseToKey(parenthesizedText)) << text;
    EXPECT_NO_THROW(parseToKey("(1 == 2) < 3"));
    for (const char* text : {"1 == 2 < 3", "1 + not 2", "1 +", "1 2"})
        EXPECT_THROW(parseToKey(text), dace::UnsupportedError) << text;
}

} // namespace
} // namespace lw
