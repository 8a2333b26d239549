// Compares Daisytuner programs and their exports with equivalent C code.
#include "app/session/files.h"
#include "model/analysis/legality.h"
#include "model/support/json_input.h"
#include "model/support/text.h"

#include "tests/support/kernels.h"
#include "tests/support/shell.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <random>

namespace lw::test {
namespace {

namespace fs = std::filesystem;

fs::path getDaisytunerFixturePath(const std::string& name) {
    return fs::path(SOURCE_DIR) / "tests/fixtures/daisytuner" / name;
}

/// A .npy file of version 1.
struct NpyFile {
    explicit NpyFile(const std::string& bytes)
        : header(bytes.substr(0, bytes.find('\n', 10) + 1)), data(bytes.substr(header.size())) {}

    /// Calls `visitor` with a zero of the element type and the name of that type.
    template <class Visitor>
    void dispatchOnType(const Visitor& visitor) const {
        const auto hasType = [&](const char* type) { return header.contains(type); };
        if (hasType("f8'"))
            visitor(0.0, "double");
        else if (hasType("f4'"))
            visitor(0.0F, "float");
        else if (hasType("i4'"))
            visitor(0, "int");
        else
            visitor(0L, "long");
    }

    /// Integers are small, so that they can be subscripts.
    void randomize(std::mt19937& random) {
        dispatchOnType([&]<class Number>(Number, const char*) {
            for (std::size_t offset = 0; offset < data.size(); offset += sizeof(Number)) {
                const double unitValue = std::uniform_real_distribution(0.1, 1.0)(random);
                const auto value =
                    static_cast<Number>(unitValue * (std::is_integral_v<Number> ? 5 : 1));
                std::memcpy(&data[offset], &value, sizeof value);
            }
        });
    }

    std::string header;
    std::string data;
};

constexpr const char* comparisonHarness = R"(
#include <stdio.h>
static long count;
static void *load(const char *path, long skip, long size) {
    FILE *file = fopen(path, "rb");
    char *data = calloc(1, 1 << 20);
    fseek(file, skip, SEEK_SET);
    count = fread(data, size, (1 << 20) / size, file);
    return data;
}
#define COMPARE(type, name, skip) { \
    type *want = name, *got = load("out/" #name ".npy", skip, sizeof(type)); \
    for (long i = 0; i < count; i++) \
        if (sizeof(type) == 4 && (type)0.5 == 0 ? got[i] != want[i] \
                : !(fabs((double)got[i] - want[i]) <= 1e-5 * fabs((double)want[i]) + 1e-7)) \
            printf(#name "[%ld] is %g, not %g\n", i, (double)got[i], (double)want[i]); \
}
)";

/// Runs `file` and the function in `source` on random inputs, and lists the differences between
/// their results.
std::string compareWithEquivalent(const fs::path& file, const std::string& source) {
    const Sandbox sandbox;
    const Json document = Json::parse(readText(file));
    const std::vector<std::string> arguments = document["arguments"];
    const auto getParameterValue = [&](const std::string& parameter) {
        return std::to_string(7 + (std::ranges::find(arguments, parameter) - arguments.begin()));
    };
    std::vector<std::string> command{"run", file, "--outputs", "out"};
    const Variant variant = createExploration(openProgram(file)).variant;
    for (const std::string& name : variant.kernel->parameters)
        if (!name.contains("_times_"))
            command.insert(command.end(), {"--param", name + '=' + getParameterValue(name)});
    // The first run only determines the array shapes.
    if (const ProcessResult shapeRun = sandbox.runLoopwright(command); shapeRun.exitCode != 0)
        return shapeRun.standardOutput + shapeRun.standardError;

    std::mt19937 random(arguments.size());
    std::string loadStatements;
    std::string compareStatements;
    std::vector<std::string> callArguments;
    for (const std::string& name : arguments) {
        const Json& type = document["containers"][name];
        const bool isScalar = type["type"] == "scalar";
        constexpr int firstFloatingTypeCode = 12;
        if (isScalar && type["primitive_type"] < firstFloatingTypeCode) {
            callArguments.push_back(getParameterValue(name));
            continue;
        }
        NpyFile array(sandbox.readTextFile("out/" + name + ".npy"));
        array.randomize(random);
        sandbox.writeTextFile("in/" + name + ".npy", array.header + array.data);
        array.dispatchOnType([&](auto, const char* elementType) {
            loadStatements += fmt::format("void *{0} = load(\"in/{0}.npy\", {1}, 1);\n", name,
                                          array.header.size());
            compareStatements +=
                fmt::format("COMPARE({}, {}, {})\n", elementType, name, array.header.size());
            callArguments.push_back(isScalar ? fmt::format("*({} *){}", elementType, name) : name);
        });
    }
    command.insert(command.end(), {"--inputs", "in"});
    if (const ProcessResult dataRun = sandbox.runLoopwright(command); dataRun.exitCode != 0)
        return dataRun.standardOutput + dataRun.standardError;
    sandbox.writeTextFile("check.c",
                          fmt::format("#include <math.h>\n#include <stdlib.h>\n{}\n{}\n"
                                      "int main(void) {{\n{}{}({});\n{}}}\n",
                                      source, comparisonHarness, loadStatements,
                                      document["name"].get<std::string>(),
                                      joinStrings(callArguments, ", "), compareStatements));
    return sandbox.runShell("clang-22 -w check.c -lm -o check && ./check");
}

std::string compareExportWithEquivalent(const std::string& steps, const fs::path& file,
                                        const std::string& source) {
    const Sandbox sandbox;
    const ProcessResult processResult =
        sandbox.runLoopwright({"export", file, "--steps", steps, "--no-timing", "-o", "a.json"});
    return processResult.exitCode == 0 ? compareWithEquivalent(sandbox.getPath("a.json"), source)
                                       : processResult.standardOutput + processResult.standardError;
}

struct SampleCase {
    std::string file;
    std::string steps;

    /// Test listings would otherwise show its bytes, which differ from run to run.
    friend std::ostream& operator<<(std::ostream& stream, const SampleCase& sampleCase) {
        return stream << sampleCase.file;
    }
};

class DaisytunerFixture : public testing::TestWithParam<SampleCase> {};

TEST_P(DaisytunerFixture, MatchesItsEquivalentBeforeAndAfterExport) {
    const std::string source = readText(getDaisytunerFixturePath("equivalents.c"));
    const fs::path file = getDaisytunerFixturePath(GetParam().file + ".json");
    EXPECT_EQ(compareWithEquivalent(file, source), "");
    EXPECT_EQ(compareExportWithEquivalent(GetParam().steps, file, source), "");
}

INSTANTIATE_TEST_SUITE_P(
    All, DaisytunerFixture,
    testing::Values(
        SampleCase{"2025/mixed", "reorder S0.j S0.i; skew S0.i S0.j -1; tile S0.i=3"},
        SampleCase{"2026/mixed", "reorder S0.j S0.i; skew S0.i S0.j -2; tile S0.j=2 S0.i=3"},
        SampleCase{"2025/codes_2025", "reverse S0.i"},
        SampleCase{"2026/codes_2026", "parallel S0.i"},
        SampleCase{"current/product", "reorder S1.k S1.j; tile S1.k=2 S1.j=4; parallel S1.i"},
        SampleCase{"current/row_means", "reverse S0.i"},
        SampleCase{"current/expanded_means", "tile S0.i_init0=4"},
        SampleCase{"current/column_maxima", "reorder S1.i S1.j"},
        SampleCase{"current/sweep", "skew j i; tile j=3"},
        SampleCase{"current/smooth", "reorder S0.j S0.i"}, SampleCase{"current/clip", "tile i=4"},
        SampleCase{"current/scatter", "unroll i 2"},
        SampleCase{"current/temporaries", "reorder S0.j S0.i"},
        SampleCase{"current/library", "reorder S1.j S1.i"}),
    [](const auto& testInfo) { return toIdentifier("in_" + testInfo.param.file); });

TEST(DaisytunerPeer, WrongEquivalentIsDetected) {
    EXPECT_THAT(compareWithEquivalent(getDaisytunerFixturePath("current/clip.json"),
                                      "void clip(double *x, double *y, long n) { y[0] = -1; }"),
                testing::HasSubstr("y[0] is"));
}

/// Skipped if the shared samples are not available.
class DaisytunerSamples : public testing::Test {
protected:
    void SetUp() override {
        if (!fs::exists(directory))
            GTEST_SKIP() << "there is no " << directory;
    }

    /// Calls `callback` with each runnable file in `layout` and its equivalent C source.
    void forEachProgram(const std::string& layout,
                        const std::function<void(const fs::path&, const std::string&)>& callback) {
        const Json verdicts = Json::parse(readText(directory / "programs/verdicts.json"));
        ASSERT_GT(verdicts["kernels"].size(), 20U);
        for (const auto& [name, kernel] : verdicts["kernels"].items())
            if (const Json file = kernel["files"].value(layout, Json());
                file.is_string() && name != "while_break")
                callback(directory / "programs" / file.get<std::string>(), kernel["c_equivalent"]);
    }

    void expectMatches(const std::string& layout) {
        forEachProgram(layout, [](const fs::path& file, const std::string& source) {
            EXPECT_EQ(compareWithEquivalent(file, source), "") << file;
        });
    }

    void expectExportsMatch(const std::string& layout) {
        forEachProgram(layout, [](const fs::path& file, const std::string& source) {
            EXPECT_EQ(compareExportWithEquivalent("tile S0.i=3", file, source), "") << file;
        });
    }

    fs::path directory = getSamplesDirectory().parent_path() / "daisytuner";
};

TEST_F(DaisytunerSamples, AllOpenAndOnlyTheWhileLoopIsUnsupported) {
    std::size_t fileCount = 0;
    for (const auto& entry : fs::recursive_directory_iterator(directory)) {
        if (entry.path().extension() != ".json" || entry.path().stem() == "verdicts")
            continue;
        ++fileCount;
        const Variant variant = createExploration(openProgram(entry)).variant;
        EXPECT_EQ(findFirstUnsupportedReason(*variant.kernel).empty(),
                  entry.path().stem() != "while_break")
            << entry;
        EXPECT_EQ(checkLegality(variant).legality, Legality::Legal) << entry;
    }
    EXPECT_GT(fileCount, 40U);
}

TEST_F(DaisytunerSamples, Layout2025MatchesEquivalents) {
    expectMatches("2025-06");
}

TEST_F(DaisytunerSamples, Layout2026MatchesEquivalents) {
    expectMatches("2026-03");
}

TEST_F(DaisytunerSamples, ExportsOf2025MatchTheirEquivalents) {
    expectExportsMatch("2025-06");
}

TEST_F(DaisytunerSamples, ExportsOf2026MatchTheirEquivalents) {
    expectExportsMatch("2026-03");
}

TEST_F(DaisytunerSamples, PublicSamplesAreMatrixProducts) {
    const std::string source =
        "void sdfg_test(float (*A)[64], float (*B)[64], float (*C)[64], long K, long N, long M) {"
        "  for (int i = 0; i < 64; i++) for (int j = 0; j < 64; j++) for (int k = 0; k < 64; k++)"
        "    C[i][k] += A[i][j] * B[j][k]; }";
    for (const char* name : {"fma", "mul_add", "mul_add_no_category"})
        EXPECT_EQ(compareWithEquivalent(
                      directory / fmt::format("public/matmul_tiled_{}.json", name), source),
                  "")
            << name;
}

} // namespace
} // namespace lw::test
