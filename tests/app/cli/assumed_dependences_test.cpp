#include "tests/support/kernels.h"
#include "tests/support/shell.h"

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

namespace lw::test {
namespace {

/// Returns a text such as "flow a: conditional access" for each dependence that `info` lists.
std::set<std::string> listAssumedReasons(const std::filesystem::path& path) {
    const auto info = nlohmann::json::parse(
        Sandbox().runLoopwrightChecked({"info", path.string(), "--json"}).standardOutput);
    std::set<std::string> texts;
    for (const nlohmann::json& dependence : info["dependences"]) {
        const auto getText = [&](const char* key) {
            return dependence[key].is_null() ? "null" : dependence[key].get<std::string>();
        };
        EXPECT_EQ(dependence["assumed"], !dependence["assumed_reason"].is_null());
        texts.insert(getText("kind")
                         .append(" ")
                         .append(getText("array"))
                         .append(": ")
                         .append(getText("assumed_reason")));
    }
    return texts;
}

TEST(AssumedDependences, ComeFromMayAccessesOnly) {
    const Sandbox sandbox;
    const auto path = sandbox.writeTextFile("k.c", R"(float a[99], b[99], c[99], d[99];
int bins[99];
void f(void) {
    for (int i = 2; i < 99; i++) {
        a[i] = a[i - 1];
        if (d[i] > 0)
            b[i] = b[i - 2];
        c[bins[i]] = 1;
    }
})");
    EXPECT_THAT(listAssumedReasons(path),
                testing::ElementsAre("flow a: null", "flow b: conditional access",
                                     "output c: unknown element"));
}

TEST(AssumedDependences, AMayAccessLeavesTheOtherDependencesOfItsStatementCertain) {
    const Sandbox sandbox;
    const auto path = sandbox.writeTextFile("k.c", R"(float a[99], d[99];
void f(void) {
    for (int i = 2; i < 99; i++)
        a[i] = a[i - 1] + (d[i] > 0 ? a[i - 2] : 0);
})");
    EXPECT_THAT(listAssumedReasons(path),
                testing::ElementsAre("flow a: conditional access", "flow a: null"));
}

TEST(AssumedDependences, ConnectorsOfUnliftedCodeAreNotArrays) {
    const std::filesystem::path path = SOURCE_DIR "/tests/fixtures/dace/ragged_v2.sdfgz";
    EXPECT_THAT(
        listAssumedReasons(path),
        testing::AllOf(testing::IsSupersetOf({"flow x: unlifted code", "flow null: unlifted code",
                                              "output ends_index: null"}),
                       testing::Each(testing::Not(testing::HasSubstr(" inp:")))));
    const std::string text = Sandbox().runLoopwrightChecked({"info", path.string()}).standardOutput;
    EXPECT_THAT(text,
                testing::HasSubstr("locals of S0  (1)  carried by i  assumed (unlifted code)"));
    EXPECT_THAT(text, testing::HasSubstr("(not lifted; locals: inp, out)"));
    EXPECT_THAT(text, testing::Not(testing::HasSubstr("inp: double")));
}

TEST(AssumedDependences, AllOfSpmvAreAssumed) {
    const std::filesystem::path path =
        getSamplesDirectory().parent_path() / "dace/public/spmv.sdfg";
    if (!std::filesystem::exists(path))
        GTEST_SKIP() << "there is no " << path;
    EXPECT_THAT(listAssumedReasons(path),
                testing::ElementsAre("anti b: unlifted code", "anti null: unlifted code",
                                     "flow b: unlifted code", "flow null: unlifted code",
                                     "output b: unlifted code", "output null: unlifted code"));
}

} // namespace
} // namespace lw::test
