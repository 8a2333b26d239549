// `loopwright explain`. The profiles are checked against nests whose work is known: recurrences of
// equal latency, with trip counts in a fixed ratio.
#include "model/support/json_input.h"
#include "tests/support/kernels.h"
#include "tests/support/shell.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <ranges>

namespace lw::test {
namespace {

using testing::HasSubstr;

class Explain : public testing::Test {
protected:
    static constexpr const char* recurrenceSource = R"(#include <math.h>
void f(int n, double *a, double *b, double *c) {
#pragma scop
    for (int i = 0; i < n; i++) {
        for (int j = 0; j < n; j++)
            a[i] = NEXT(a[i]);
        for (int j = 0; j < 3 * n; j++)
            b[i] = NEXT(b[i]);
    }
    for (int i = 0; i < n; i++)
        for (int j = 0; j < 6 * n; j++)
            c[i] = NEXT(c[i]);
#pragma endscop
}
)";

    Json explainRecurrences(const std::string& fileName, const std::string& expression,
                            std::vector<std::string> options) const {
        const std::filesystem::path path = sandbox.writeTextFile(
            fileName, "#define NEXT(x) " + expression + '\n' + recurrenceSource);
        options.insert(options.begin(), {"explain", path.string(), "--json"});
        return Json::parse(sandbox.runLoopwrightChecked(options).standardOutput);
    }

    /// Returns each nest's share of the time `key`, by the label of its first statement.
    static std::map<std::string, double> computeShares(const Json& result, const char* key) {
        std::map<std::string, double> shares;
        for (const Json& nest : result["nests"])
            shares[nest["statements"][0].get<std::string>()] =
                nest[key].get<double>() / result[key].get<double>();
        return shares;
    }

    static auto isShare(const char* statement, double share) {
        return testing::Pair(statement, testing::DoubleNear(share, 0.08));
    }

    Sandbox sandbox;
};

TEST_F(Explain, AttributesTheTimeOfTheSourceAndOfTheExport) {
    // C++ adds lines to the generated code, and nearly all the time of `cos` is in libm.
    for (const auto& [fileName, expression] :
         {std::pair("k.c", "1 / (x + 1)"), std::pair("k.cpp", "cos(x)")}) {
        SCOPED_TRACE(fileName);
        const Json result = explainRecurrences(fileName, expression,
                                               {"--param", "n=400", "--steps", "distribute S0.i"});
        for (const char* key : {"seconds", "baseline_seconds"})
            EXPECT_THAT(
                computeShares(result, key),
                testing::ElementsAre(isShare("S0", 0.1), isShare("S1", 0.3), isShare("S2", 0.6)));
        EXPECT_EQ(result["nests"][0]["statements"], Json({"S2"}));
        EXPECT_EQ(result["nests"][1]["steps"], Json({"distribute S0.i"}));
        EXPECT_EQ(result["baseline_profile"]["sampled"], "timed_code");
    }
}

TEST_F(Explain, CountsTheCallingThreadsShareOfParallelLoops) {
    const Json result = explainRecurrences(
        "k.c", "1 / (x + 1)",
        {"--param", "n=600", "--threads", "2", "--steps", "parallel S0.i; parallel S2.i"});
    const std::map<std::string, double> shares = computeShares(result, "seconds");
    EXPECT_NEAR(shares.at("S0") + shares.at("S2"), 1, 0.05);
    EXPECT_GT(std::min(shares.at("S0"), shares.at("S2")), 0.1);
}

TEST_F(Explain, MatchesFusedAndSplitNestsThroughStatements) {
    const Json result = explainRecurrences(
        "k.c", "1 / (x + 1)",
        {"--param", "n=400", "--steps", "distribute S0.i; fuse S1.i S2.i; split S0.i 100"});
    for (const char* key : {"seconds", "baseline_seconds"})
        EXPECT_THAT(computeShares(result, key),
                    testing::ElementsAre(isShare("S0", 0.1), isShare("S1", 0.9)));
}

TEST_F(Explain, ProfilesTheModelIfTheSourceIsLlvmIr) {
    // Polly makes parameters of 3 * n and 6 * n.
    const Json result = explainRecurrences(
        "k.c", "1 / (x + 1)",
        {"--as-polly", "--param", "n=400", "--param", "p_1=1200", "--param", "p_2=2400"});
    EXPECT_EQ(result["baseline_profile"]["sampled"], "model");
    EXPECT_NEAR(result["nests"][0]["baseline_seconds"].get<double>() /
                    result["baseline_seconds"].get<double>(),
                0.6, 0.08);
}

TEST_F(Explain, TheNestsOfAttentionAddUpToTheWhole) {
    const Json result = Json::parse(
        sandbox
            .runLoopwrightChecked(
                {"explain", std::string(SOURCE_DIR "/resources/examples/c/attention.c"), "--json",
                 "--steps",
                 std::string(
                     "privatize score S0.i; separate S0.i; reorder S9.i S9.j S9.d; vectorize S9.d "
                     "16; "
                     "parallel S9.i; vectorize S2.j 16; pack k S2.j transpose; parallel S2.i")})
            .standardOutput);
    for (const char* key : {"seconds", "baseline_seconds"}) {
        const std::map<std::string, double> shares = computeShares(result, key);
        EXPECT_NEAR(std::ranges::fold_left(shares | std::views::values, 0.0, std::plus<>()), 1,
                    0.1);
    }
    EXPECT_THAT(result["shared"]["added_memory"].dump(), HasSubstr("4194304"));
}

TEST_F(Explain, PrintsDescriptionsMemoryAndContributions) {
    const std::string text =
        sandbox
            .runLoopwrightChecked({"explain", getExamplePath("matmul").string(), "--param", "n=64",
                                   "--steps", "stripmine k 16; pack A k_t", "--contributions"})
            .standardOutput;
    EXPECT_THAT(text, HasSubstr("was in S1"));
    EXPECT_THAT(text, HasSubstr("Strip-mines k, and packs A."));
    EXPECT_THAT(text, HasSubstr("for the packed copy A_pack"));
    EXPECT_THAT(text, HasSubstr("Runs k in blocks of 16 iterations. [needed by a later step]"));
    EXPECT_THAT(text, testing::ContainsRegex("buffer. \\[(saves|costs|within noise)"));
}

TEST_F(Explain, GroupsAnIllegalScheduleWithoutTimes) {
    const Json result = Json::parse(
        sandbox
            .runLoopwrightChecked(
                {"explain", getExamplePath("matmul").string(), "--steps", "reverse k", "--json"}, 1)
            .standardOutput);
    EXPECT_EQ(result["steps"], Json({"reverse k"}));
    EXPECT_EQ(result["nests"][0]["steps"], Json({"reverse k"}));
    EXPECT_TRUE(result["nests"][0]["seconds"].is_null());
}

} // namespace
} // namespace lw::test
