#include "app/session/tools.h"
#include "model/formats/c/compiler_flags.h"
#include "model/formats/compile_commands/driver_options.h"
#include "model/formats/compile_commands/flag_filter.h"
#include "model/support/json_input.h"
#include "model/support/text.h"
#include "tests/support/kernels.h"
#include "tests/support/shell.h"

#include <gmock/gmock.h>

namespace lw::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::vector<std::string> splitFlagText(const std::string& text) {
    std::istringstream stream(text);
    return {std::istream_iterator<std::string>(stream), {}};
}

std::string filterFlagText(const std::string& text) {
    return joinStrings(filterFlags(splitFlagText(text), "/project/build").keptFlags, " ");
}

TEST(FlagFilter, KeepsFlagsThatAffectSemantics) {
    for (const std::string& flag : splitFlagText(
             "-DN=4 -UN -std=c11 -ansi -O2 -O0 -Ofast -m32 -march=native -mno-avx2 -mfma -pthread "
             "-fno-signed-char -funsigned-char -fwrapv -ftrapv -fopenmp -fopenmp-simd -fopenacc "
             "-ffast-math -ffinite-math-only -fcx-limited-range -frounding-math -fno-math-errno "
             "-ffp-contract=off -fexcess-precision=standard -fshort-enums -fshort-wchar -undef "
             "-fpack-struct=2 -mlong-double-64 -fno-builtin-sqrt -fno-strict-aliasing -nostdinc "
             "-fms-extensions -ffreestanding -fno-exceptions -fPIC --target=i686-linux-gnu -xc++"))
        EXPECT_EQ(filterFlagText(flag), flag);
}

TEST(FlagFilter, CanonicalizesEachFlagToOneArgument) {
    for (const auto& [text, expected] : std::map<std::string, std::string>{
             {"-D N=4 --define-macro M -U K", "-DN=4 -DM -UK"},
             {"-I ../include -isystem /opt/x --sysroot root",
              "-I/project/include -isystem/opt/x --sysroot=/project/build/root"},
             {"-include config.h", "-includeconfig.h"},
             {"-Wp,-DA,-UB,-MD,k.d -DC", "-DC -DA -UB"},
             {"-Xpreprocessor -D -Xpreprocessor A -Xpreprocessor -fopenmp", "-DA -fopenmp"},
             {"-Xclang -include-pch -Xclang p.pch -Xclang -include -Xclang /p.h", "-include/p.h"},
             {"--std c99 -O -fopenmp=libgomp", "-std=c99 -O1 -fopenmp"},
             {"-fipa-pta -fvect-cost-model=cheap --param max-unroll-times=2 -fwrapv", "-fwrapv"}}) {
        EXPECT_EQ(filterFlagText(text), expected);
        EXPECT_EQ(filterFlagText(expected), expected);
    }
}

TEST(FlagFilter, DropsFlagsThatLoadCodeStartProgramsOrWriteFiles) {
    EXPECT_EQ(
        filterFlagText(
            "-fplugin=p.so -fpass-plugin=p.so -fplugin-arg-a-b -Xclang -load -Xclang p.so -B bin "
            "-mllvm -load=p.so -M -MD -MMD -MF k.d -MJ k.json -MT k -o k.o -c -S -E --config=c.cfg "
            "--config c.cfg --offload-arch=native -fopenmp-targets=nvptx64 -x cuda -x hip -fsycl "
            "--amdgpu-arch-tool=t --gcc-toolchain=g -fuse-ld=l -fno-integrated-cc1 -save-temps -pg "
            "-fprofile-use=p -fprofile-instr-generate --coverage -ftest-coverage -fstack-usage "
            "-fsanitize=address -fsanitize-ignorelist=l -ftime-trace -fsave-optimization-record "
            "-fproc-stat-report=r -fmodules -fmodules-cache-path=m -fmodule-file=m -include-pch p "
            "-ivfsoverlay v -working-directory w --serialize-diagnostics d "
            "-fcrash-diagnostics-dir=d "
            "-Wp,-MD,k.d -Wp,-load,p.so -Xpreprocessor -Wp,-load,p.so -Xarch_host -fplugin=p.so "
            "-include -pch @flags.rsp -flto -fthin-link-bitcode=b -Wl,-plugin,p.so -Wa,-a=l -D"),
        "");
}

TEST(FlagFilter, DropsAllFeatureAndMachineOptionsWithPathArgument) {
    const std::vector<std::string_view> options = listDriverOptions();
    EXPECT_GT(options.size(), 2000U);
    for (const std::string_view option : options) {
        if (!option.starts_with("-f") && !option.starts_with("-m"))
            continue;
        const std::vector<std::string> flags{std::string(option) + "/tmp/file"};
        EXPECT_THAT(filterFlags(flags, "/").keptFlags, IsEmpty()) << option;
    }
}

class CompileCommands : public testing::Test {
protected:
    void writeDatabase(const std::vector<std::string>& commands, const std::string& file = "k.c") {
        Json entries = Json::array();
        for (const std::string& command : commands)
            entries.push_back({{"directory", "."},
                               {"file", file},
                               {"command", fmt::format("{} -c {}", command, file)}});
        sandbox.writeTextFile("compile_commands.json", entries.dump());
    }

    CompilerFlags resolveFlags(ReadOptions options = {}, const std::string& file = "k.c",
                               const std::string& text = "") const {
        options.runTool = [this](const ToolRequest& request) {
            ++processCount;
            return runTool(request);
        };
        return resolveCompilerFlags(sandbox.writeTextFile(file, text), text, options);
    }

    Sandbox sandbox;
    mutable int processCount = 0;
    std::string kernelSource = "void f(double a[N]) { for (int i = 0; i < N; i++) a[i] += 1; }\n";
};

TEST_F(CompileCommands, StartsNoProcessWithoutAnEntry) {
    EXPECT_THAT(resolveFlags({.compilerFlags = {"-std=c99", "-D", "N"}}).flags,
                ElementsAre("-std=c99", "-DN"));
    writeDatabase({"gcc -DN=1"}, "other.c");
    EXPECT_THAT(resolveFlags().flags, IsEmpty());
    EXPECT_EQ(processCount, 0);
}

TEST_F(CompileCommands, ExpandsResponseFilesAndSkipsLaunchers) {
    sandbox.writeTextFile("outer.rsp", "-DA='1 + 1' @inner.rsp -fplugin=p.so");
    sandbox.writeTextFile("inner.rsp", "-fno-signed-char");
    writeDatabase({"ccache clang @outer.rsp @missing.rsp"});
    const CompilerFlags resolvedFlags = resolveFlags();
    EXPECT_THAT(resolvedFlags.flags, ElementsAre("-DA=1 + 1", "-fno-signed-char"));
    EXPECT_THAT(resolvedFlags.notes, ElementsAre(HasSubstr("do not exist: missing.rsp")));
    EXPECT_THAT(captureErrorMessage([&] { resolveFlags({.compilerFlags = {"@missing.rsp"}}); }),
                HasSubstr("missing.rsp"));
}

TEST_F(CompileCommands, IgnoresValuesThatOnlyGccAccepts) {
    writeDatabase({"gcc -mtune=intel -fwrapv -fipa-pta -mfpmath=sse,387 -DN=4"});
    const CompilerFlags resolvedFlags = resolveFlags();
    EXPECT_THAT(resolvedFlags.flags, ElementsAre("-fwrapv", "-DN=4"));
    EXPECT_THAT(resolvedFlags.notes, ElementsAre(HasSubstr("-mtune=intel -mfpmath=sse,387")));
}

TEST_F(CompileCommands, FollowsTheContractionOfTheBuild) {
    struct ContractionCase {
        std::string command;
        std::string file;
        bool isContractionOff;
        bool isContractionFast;
    };
    for (const auto& [command, file, isContractionOff, isContractionFast] :
         std::vector<ContractionCase>{{"gcc -std=c11", "k.c", true, false},
                                      {"x86_64-linux-gnu-gcc-16 -ansi", "k.c", true, false},
                                      {"gcc", "k.c", false, true},
                                      {"gcc -std=c11 -std=gnu11", "k.c", false, true},
                                      {"gcc -std=c11 -ffast-math", "k.c", false, true},
                                      {"gcc -std=c11 -ffp-contract=on", "k.c", false, false},
                                      {"gcc -ffp-contract=off", "k.c", true, false},
                                      {"g++ -std=c++17", "k.cpp", false, true},
                                      {"g++ -ansi", "k.c", false, true},
                                      {"clang -std=c11", "k.c", false, false},
                                      {"clang++ -ffp-contract=fast", "k.cpp", false, true}}) {
        writeDatabase({command}, file);
        const CompilerFlags resolvedFlags = resolveFlags({}, file);
        EXPECT_EQ(std::ranges::contains(resolvedFlags.flags, "-ffp-contract=off"), isContractionOff)
            << command;
        EXPECT_EQ(resolvedFlags.hasFastContraction, isContractionFast) << command;
    }
}

TEST_F(CompileCommands, EnablesOpenMpForAPragmaOnlyWithoutAnEntry) {
    for (const char* text : {"#pragma omp parallel for\n", "int a;\n  # pragma \\\n omp simd\n",
                             "#define P _Pragma( \"omp simd\")\n"})
        EXPECT_THAT(resolveFlags({}, "k.c", text).flags, ElementsAre("-fopenmp")) << text;
    for (const char* text : {"// #pragma omp simd\n", "/*\n#pragma omp simd\n*/", "int comp;"})
        EXPECT_THAT(resolveFlags({}, "k.c", text).flags, IsEmpty()) << text;
    writeDatabase({"clang"});
    EXPECT_THAT(resolveFlags({}, "k.c", "#pragma omp simd\n").flags, IsEmpty());
}

TEST_F(CompileCommands, ReportsSelectedEntryAndAcceptsEntryOption) {
    sandbox.writeTextFile("k.c", kernelSource);
    writeDatabase({"clang -O2 -DN=10 -o small.o", "clang -O2 -DN=20 -o large.o"});
    const ProcessResult defaultEntryResult = sandbox.runLoopwright({"info", "k.c"});
    EXPECT_THAT(defaultEntryResult.standardOutput, HasSubstr("double[10]"));
    EXPECT_THAT(defaultEntryResult.standardError,
                HasSubstr("has 2 entries for k.c (1: clang -DN=10 -o small.o; 2: clang "
                          "-DN=20 -o large.o). Using entry 1."));
    EXPECT_THAT(sandbox.runLoopwrightChecked({"info", "k.c", "--entry", "2"}).standardOutput,
                HasSubstr("double[20]"));
    const ProcessResult missingEntryResult = sandbox.runLoopwright({"info", "k.c", "--entry", "3"});
    EXPECT_EQ(missingEntryResult.exitCode, 2);
    EXPECT_THAT(missingEntryResult.standardError, HasSubstr("there is no entry 3"));
}

TEST_F(CompileCommands, ReportsMalformedDatabase) {
    for (const char* text : {R"([{"file": "k.c")", R"([{"file": "k.c", "directory": "."}])"}) {
        sandbox.writeTextFile("compile_commands.json", text);
        EXPECT_THAT(captureErrorMessage([&] { resolveFlags(); }),
                    HasSubstr("compile_commands.json: "))
            << text;
    }
}

TEST_F(CompileCommands, ReadsArgumentListsAndKeysOfOtherTools) {
    sandbox.writeTextFile(
        "compile_commands.json",
        R"([{"directory": ".", "file": "k.c", "arguments": ["clang", "-D", "N=\"a b\""],
                       "target": "app", "extra": {"id": 1}}])");
    EXPECT_THAT(resolveFlags().flags, ElementsAre("-DN=\"a b\""));
}

TEST_F(CompileCommands, IncludesTheHeaderAndNotItsPrecompiledForm) {
    sandbox.writeTextFile("size.h", "#define N 30\n");
    sandbox.writeTextFile("size.h.pch", "stale");
    sandbox.writeTextFile("k.c", kernelSource);
    EXPECT_THAT(sandbox.runLoopwrightChecked({"info", "k.c", "-include", "size.h"}).standardOutput,
                HasSubstr("double[30]"));
}

TEST_F(CompileCommands, CommandLineAcceptsCompilerFlagsAmongOptions) {
    sandbox.writeTextFile("k.c", kernelSource);
    sandbox.writeTextFile("more.rsp", "-fwrapv");
    const ProcessResult processResult = sandbox.runLoopwright(
        {"info", "-std=c11", "-D", "N=5", "-isystem", "/opt/none", "k.c", "-UM", "-O2", "-pthread",
         "--steps", "shift i -1", "-march=x86-64-v2", "@more.rsp", "-fipa-pta", "--json"});
    EXPECT_EQ(processResult.exitCode, 0) << processResult.standardError;
    EXPECT_THAT(Json::parse(processResult.standardOutput)["flags"],
                ElementsAre("-std=c11", "-DN=5", "-isystem/opt/none", "-UM", "-O2", "-pthread",
                            "-march=x86-64-v2", "-fwrapv"));
    EXPECT_THAT(processResult.standardError, HasSubstr("-fipa-pta"));
    EXPECT_EQ(sandbox.runLoopwright({"info", "k.c", "-DN=5", "--stpes", "x"}).exitCode, 2);
    EXPECT_THAT(sandbox.runLoopwrightChecked({"info", "k.c", "-DN=5", "-std=c12"}, 2).standardError,
                HasSubstr("c12"));
}

TEST_F(CompileCommands, AComparedCopyGetsTheFlagsOfTheOriginal) {
    const std::string sourcePrefix = "void f(double a[N][N]) {\n";
    sandbox.writeTextFile(
        "k.c",
        sourcePrefix + "for (int i = 0; i < N; i++) for (int j = 0; j < N; j++) a[j][i] += 1; }");
    sandbox.writeTextFile(
        "copy.c",
        sourcePrefix + "for (int j = 0; j < N; j++) for (int i = 0; i < N; i++) a[j][i] += 1; }");
    writeDatabase({"clang -DN=10", "clang -DN=20"});
    const ProcessResult processResult =
        sandbox.runLoopwright({"info", "k.c", "-p", ".", "--entry", "2", "--schedule", "copy.c"});
    EXPECT_EQ(processResult.exitCode, 0) << processResult.standardError;
}

} // namespace
} // namespace lw::test
