// Data races and divergent barriers in OpenCL kernels.
#include "app/session/files.h"
#include "model/formats/common/format.h"
#include "model/kernel/work_groups.h"
#include "tests/app/cli/opencl_fixture.h"
#include "tests/support/kernels.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <random>

namespace lw::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

TEST_F(OpenCl, ReportsRacesWithAWitness) {
    EXPECT_THAT(runCommand("check", writeKernel("t[l] = a[i]; b[i] = t[7 - l];")),
                AllOf(HasSubstr("exit 1"),
                      HasSubstr("S0[gx=0, lx=0] writes t[0][0] and S1[gx=0, lx=7] reads it"),
                      HasSubstr("no barrier between them")));
    EXPECT_THAT(
        runCommand("check",
                   writeKernel("a[i] = 1; barrier(CLK_GLOBAL_MEM_FENCE); b[i] = a[i + 1];")),
        AllOf(HasSubstr("exit 1"), HasSubstr("a[8]"), HasSubstr("different work-groups")));
    EXPECT_THAT(runCommand("check", writeKernel("b[0] += a[i];")), HasSubstr("exit 1"));
    EXPECT_THAT(runCommand("run", writeKernel("b[0] += a[i];")),
                AllOf(HasSubstr("exit 1"), HasSubstr("race")));
    const std::string matmulSource = readText(getExamplePath("opencl/tiled-matmul.cl"));
    for (const bool isLast : {false, true})
        EXPECT_THAT(runCommand("check",
                               sandbox.writeTextFile(
                                   "m.cl", eraseSubstring(matmulSource,
                                                          "barrier(CLK_LOCAL_MEM_FENCE);", isLast)),
                               {"--global", "32,32"}),
                    AllOf(HasSubstr("exit 1"), HasSubstr("data race")));
}

TEST_F(OpenCl, GivesOneVerdictOnAPossibleRace) {
    const std::string scatterKernelPath = writeKernel("b[a[i]] = i;");
    const auto program = openProgram(scatterKernelPath, {.launchConfig = {{64}, {8}}});
    EXPECT_EQ(checkLegality(makeBaselineVariant(program->entries.front().kernel)).legality,
              Legality::Unknown);
    for (const std::string command : {"check", "run", "optimize"})
        EXPECT_THAT(runCommand(command, scatterKernelPath),
                    AllOf(HasSubstr("exit 3: unknown"), HasSubstr("may be a data race on b")));
    EXPECT_THAT(runCommand("export", scatterKernelPath, {"-o", "out.c"}),
                HasSubstr("exit 3: unknown"));
    EXPECT_FALSE(std::filesystem::exists(sandbox.getPath("out.c")));

    runCommand("export", scatterKernelPath,
               {"--global", "64", "--assume-no-races", "-o", "saved.loopwright"});
    EXPECT_THAT(runCommand("run", "saved.loopwright", {}), HasSubstr("exit 0"));
    EXPECT_THAT(
        runCommand("check", writeKernel("b[0] = i;"), {"--global", "64", "--assume-no-races"}),
        HasSubstr("exit 1"));
}

TEST_F(OpenCl, AcceptsStoresOfOneConstantAndKernelsForOneGroup) {
    EXPECT_THAT(runCommand("check", writeKernel("if (a[i] == 5) b[0] = 1;")), HasSubstr("exit 0"));
    EXPECT_THAT(runCommand("check", writeKernel("b[a[i]] = 1;")), HasSubstr("exit 0"));
    EXPECT_THAT(runCommand("check", writeKernel("t[0] = 0; barrier(1); b[i] = t[0];")),
                HasSubstr("exit 0"));
    EXPECT_THAT(
        runCommand("check", writeKernel("if (a[i] == 5) b[0] = 1; if (a[i] == 6) b[0] = 2;")),
        HasSubstr("exit 3"));
    EXPECT_THAT(runCommand("check", writeKernel("b[l] = a[l];"), {}),
                AllOf(HasSubstr("exit 0"), HasSubstr("--global 64 --local 64")));
}

TEST_F(OpenCl, VerdictIsUnknownForDataDependentRacesOrGuessedLaunch) {
    EXPECT_THAT(runCommand("check", writeKernel("b[a[i]] += 1;")),
                AllOf(HasSubstr("exit 3"), HasSubstr("may be a data race on b")));
    EXPECT_THAT(runCommand("check", writeKernel("if (a[i] == 5) b[0] = i;")), HasSubstr("exit 3"));
    EXPECT_THAT(
        runCommand("check", writeKernel("t[l] = a[i]; if (a[0] > 0) barrier(1); b[i] = t[7 - l];")),
        HasSubstr("exit 3"));
    EXPECT_THAT(runCommand("check", writeKernel("b[l] = a[i];"), {}),
                AllOf(HasSubstr("exit 3"), HasSubstr("guessed launch")));
    EXPECT_THAT(runCommand("check", writeKernel("b[l] = a[i];"), {"--global", "8", "--local", "8"}),
                HasSubstr("exit 0"));
}

TEST_F(OpenCl, ReportsDivergentBarriers) {
    EXPECT_THAT(
        runCommand("check", writeKernel("if (l < 5) barrier(1); b[i] = 1;")),
        AllOf(HasSubstr("exit 1"),
              HasSubstr("barrier on line 3 is reached by [gx=0, lx=0] but not by [gx=0, lx=5]")));
    for (const char* body : {"for (int k = 0; k < l; k++) { b[i]++; barrier(1); }",
                             "for (int k = l; k < 12; k += 8) { b[i]++; barrier(1); }",
                             "int v = a[i]; if (v > 0) barrier(1); b[i] = 1;",
                             "if (l % 2) { b[i] = 1; barrier(1); } else { barrier(1); b[i] = 2; }"})
        EXPECT_THAT(runCommand("check", writeKernel(body)),
                    AllOf(HasSubstr("exit 1"), HasSubstr("divergence")))
            << body;
}

TEST_F(OpenCl, ChecksRacesAtGivenParameterValues) {
    const std::string file =
        writeKernel("if (i >= n) return; t[l] = a[i]; barrier(1); b[i] = t[7 - l];");
    const auto checkWithParameter = [&](const std::string& value) {
        return runCommand("check", file, {"--global", "64", "--local", "8", "--param", value});
    };
    EXPECT_THAT(checkWithParameter("n=56"), AllOf(HasSubstr("exit 0"), HasSubstr("are refused")));
    EXPECT_THAT(checkWithParameter("n=60"),
                AllOf(HasSubstr("exit 1"), HasSubstr("[gx=7, lx=4] when n=60")));
    writeKernel("b[i / n * 100 + i % n] = a[i];");
    EXPECT_THAT(checkWithParameter("n=10"), HasSubstr("exit 0"));
    writeKernel("b[get_group_id(0) * n + l] = a[i];");
    EXPECT_THAT(checkWithParameter("n=8"), HasSubstr("exit 0"));
    EXPECT_THAT(checkWithParameter("n=7"), AllOf(HasSubstr("exit 1"), HasSubstr("b[7]")));
}

TEST_F(OpenCl, AtomicsRaceOnlyWithPlainAccesses) {
    EXPECT_THAT(runCommand("run", writeKernel("a[i] = atomic_add(b, a[i]);")), HasSubstr("exit 0"));
    EXPECT_THAT(runCommand("check", writeKernel("atomic_inc(b);\na[i] = b[0];")),
                testing::AnyOf(HasSubstr("exit 1"), HasSubstr("exit 3")));
    EXPECT_THAT(runCommand("check", writeKernel("if (i == 9) b[0] = 0;\natomic_inc(b);")),
                AllOf(HasSubstr("exit 1"), HasSubstr("data race")));
    EXPECT_THAT(runCommand("check", writeKernel("a[i] = atomic_inc(b);"),
                           {"--global", "64", "--local", "8", "--steps", "parallel gx"}),
                HasSubstr("exit 1"));
}

TEST_F(OpenCl, BarrierUnderDataOrdersOnlyAccessesUnderTheSameCondition) {
    EXPECT_THAT(runCommand("check", writeKernel("if (a[0] > 0) {\nt[l] = a[i];\nbarrier(1);\n"
                                                "b[i] = t[7 - l];\n}")),
                HasSubstr("exit 0"));
    for (const char* body :
         {"t[l] = a[i];\nif (a[0] > 0)\nbarrier(1);\nb[i] = t[7 - l];",
          "for (int k = 0; k < a[0]; k++) {\nt[l] = k;\nbarrier(1);\nb[i] += t[7 - l];\n}"})
        EXPECT_THAT(runCommand("check", writeKernel(body)), HasSubstr("exit 3")) << body;
}

/// A barrier, or `if (l < localIdLimit) array[localIdStride * l + iterationStride * r + groupStride
/// * g + offset]`.
struct RaceTestLine {
    enum Kind : std::uint8_t { Barrier, Read, Write } kind;
    bool isLocal;
    long localIdLimit, localIdStride, iterationStride, groupStride, offset;
};

/// The middle three of the five `lines` are in a loop with 2 iterations. The launch has 2 groups of
/// 4 work-items.
bool hasRaceByBruteForce(const std::vector<RaceTestLine>& lines) {
    struct WorkItemAccess {
        long group, workItem, barrierCount;
        bool isWrite;
    };
    // Keyed by address space and element.
    std::map<std::pair<long, long>, std::vector<WorkItemAccess>> accessesByLocation;
    for (long globalId = 0; globalId < 8; ++globalId)
        for (long barrierCount = 0, step = 0; const std::size_t index : {0, 1, 2, 3, 1, 2, 3, 4}) {
            const RaceTestLine& line = lines[index];
            const long iteration = ++step > 4 && index < 4 ? 1 : 0;
            const long group = globalId / 4;
            const long workItem = globalId % 4;
            if (line.kind == RaceTestLine::Barrier)
                ++barrierCount;
            else if (workItem < line.localIdLimit)
                accessesByLocation[{line.isLocal ? group : -1,
                                    line.localIdStride * workItem +
                                        line.iterationStride * iteration +
                                        line.groupStride * group + line.offset}]
                    .push_back({group, workItem, barrierCount, line.kind == RaceTestLine::Write});
        }
    for (const auto& [location, accesses] : accessesByLocation)
        for (const WorkItemAccess& first : accesses)
            for (const WorkItemAccess& second : accesses)
                if (first.isWrite &&
                    (first.group != second.group || (first.workItem != second.workItem &&
                                                     first.barrierCount == second.barrierCount)))
                    return true;
    return false;
}

TEST_F(OpenCl, RaceDetectionMatchesBruteForce) {
    std::mt19937 random(3); // NOLINT(bugprone-random-generator-seed): tests repeat.
    const auto pickValue = [&](const std::vector<long>& values) {
        return values[random() % values.size()];
    };
    std::string source;
    std::vector<bool> expected;
    for (int kernelIndex = 0; kernelIndex < 60; ++kernelIndex) {
        source += fmt::format(
            "kernel void k{}(global int* a, global int* out, local int* t) {{\n"
            "int l = get_local_id(0), g = get_group_id(0), r = 0; out[4 * g + l] = 0;\n",
            kernelIndex);
        std::vector<RaceTestLine> lines;
        for (const char* prefix : {"", "for (int r = 0; r < 2; r++) {", "", "", "}"}) {
            const RaceTestLine& line = lines.emplace_back(RaceTestLine{
                static_cast<RaceTestLine::Kind>(random() % 3), random() % 3 > 0,
                pickValue({1, 2, 4, 4}), pickValue({-1, 1, 1, 2}), pickValue({0, 0, 1, 4}),
                pickValue({4, 32, 32}), pickValue({3, 3, 4, 6})});
            const std::string element = fmt::format(
                "{}[{} * l + {} * r + {} * g + {}]", line.isLocal ? 't' : 'a', line.localIdStride,
                line.iterationStride, line.groupStride, line.offset);
            source += prefix + (line.kind == RaceTestLine::Barrier
                                    ? "barrier(3);\n"
                                    : fmt::format("if (l < {}) {};\n", line.localIdLimit,
                                                  line.kind == RaceTestLine::Read
                                                      ? "out[4 * g + l] += " + element
                                                      : element + " += 1"));
        }
        source += "}\n";
        expected.push_back(hasRaceByBruteForce(lines));
    }
    const auto program =
        openProgram(sandbox.writeTextFile("k.cl", source), {.launchConfig = {{8}, {4}}});
    std::vector<bool> actual;
    for (const Program::Entry& entry : program->entries)
        actual.push_back(checkLegality(makeBaselineVariant(entry.kernel)).legality ==
                         Legality::Illegal);
    EXPECT_EQ(actual, expected) << source;
    EXPECT_THAT(std::ranges::count(expected, true), AllOf(testing::Gt(10), testing::Lt(50)));
}

} // namespace
} // namespace lw::test
