// End-to-end tests of LLVM IR input, attached sources and verification with Polly.
#include "app/session/files.h"
#include "app/session/tools.h"
#include "model/formats/polly/ir_reader.h"
#include "model/formats/polly/polly_verification.h"
#include "model/kernel/body_text.h"
#include "model/support/text.h"
#include "tests/support/c_examples.h"
#include "tests/support/kernels.h"

#include <gmock/gmock.h>

namespace lw::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

constexpr const char* pollyExportCommand =
    "clang-22 -O3 -march=native -fno-discard-value-names -mllvm -polly -mllvm -polly-export -mllvm "
    "-polly-optimizer=none -mllvm -polly-use-llvm-names -mllvm -polly-process-unprofitable -c ";
constexpr const char* unsimplifiedScopFlags =
    " -mllvm -polly-position=early -mllvm -polly-enable-simplify=false -mllvm "
    "-polly-enable-optree=false -mllvm -polly-enable-delicm=false";

std::vector<std::string> formatKernelBodies(const Program& program, const std::string& name = "") {
    const Kernel& kernel = *findEntry(program, name).kernel;
    std::vector<std::string> bodies;
    bodies.reserve(kernel.statements.size());
    for (const Statement& statement : kernel.statements)
        bodies.push_back(statement.body
                             ? joinStrings(formatBodyLines(kernel, statement, *statement.body), " ")
                             : "stand-in");
    return bodies;
}

class Llvm : public testing::Test {
protected:
    std::string compileToIr(const std::string& source, const std::string& flags = "-S",
                            const std::string& name = "kernel.ll") const {
        sandbox.writeTextFile("kernel.c", source);
        sandbox.runShell("clang-22 -fno-discard-value-names -emit-llvm kernel.c -o ir " + flags);
        std::filesystem::rename(sandbox.getPath("ir"), sandbox.getPath(name));
        return sandbox.getPath(name);
    }

    std::string exportJscopWithClang(const std::string& source, const std::string& flags) const {
        sandbox.writeTextFile("kernel.c", source);
        return sandbox.getPath(sandbox.runShell(std::string("rm -f *.jscop; ") +
                                                pollyExportCommand + "kernel.c" + flags +
                                                "; set -- *.jscop; printf %s $1"));
    }

    Json runJsonCommand(std::vector<std::string> arguments, int expectedExitCode = 0) const {
        arguments.emplace_back("--json");
        const ProcessResult processResult = sandbox.runLoopwright(arguments);
        EXPECT_EQ(processResult.exitCode, expectedExitCode) << processResult.standardError;
        return Json::parse(processResult.standardOutput);
    }

    Sandbox sandbox;
};

constexpr const char* twoFunctionSource = R"(
void add(int n, float* a, float* b) { for (int i = 0; i < n; i++) a[i] += b[i]; }
void scale(int n, float* a, float* b) { for (int i = 0; i < n; i++) a[i] *= b[i]; }
)";

TEST_F(Llvm, OpensTextAndBitcodeWithSeveralScops) {
    const std::string text = readText(compileToIr(twoFunctionSource));
    std::string windowsText = "\xEF\xBB\xBF";
    for (const char character : text)
        windowsText += character == '\n' ? "\r\n" : std::string(1, character);
    for (const std::string& path : {compileToIr(twoFunctionSource, "-c", "a b%.BC"),
                                    compileToIr(twoFunctionSource, "-c", "no-extension"),
                                    sandbox.writeTextFile("-k.LL", windowsText).string()}) {
        const std::shared_ptr<const Program> program = openProgram(path);
        EXPECT_THAT(formatKernelBodies(*program, "add"), ElementsAre("a[i0] += b[i0];"));
        EXPECT_THAT(formatKernelBodies(*program, "scale"), ElementsAre("a[i0] *= b[i0];"));
    }
}

TEST_F(Llvm, ContractsOnlyOperationsThatTheIrContracts) {
    const char* source = "void f(int n, float* a, float* b) { for (int i = 0; i < n; i++) a[i] -= "
                         "b[i] * b[i + 1]; }";
    EXPECT_THAT(formatKernelBodies(*openProgram(compileToIr(source))),
                ElementsAre("a[i0] -= b[i0] * b[i0 + 1];"));
    EXPECT_THAT(formatKernelBodies(*openProgram(compileToIr(source, "-S -ffp-contract=off"))),
                ElementsAre("float t0 = b[i0] * b[i0 + 1]; a[i0] -= t0;"));
}

TEST_F(Llvm, InvariantLoadsBecomeParametersAndInputs) {
    const std::string path = compileToIr(R"(
        struct Vector { long size; double factor; double* data; };
        void f(struct Vector* v) { for (long i = 0; i < v->size; i++) v->data[i] *= v->factor; })");
    const std::shared_ptr<const Program> program = openProgram(path);
    EXPECT_THAT(formatKernelBodies(*program), testing::Contains(HasSubstr("[i0] *= ")));
    EXPECT_EQ(runJsonCommand({"run", path, "--param",
                              program->entries.front().kernel->parameters.at(0) + "=50", "--steps",
                              "reverse i0"})["bodies"],
              "real");
}

TEST_F(Llvm, ReportsSyntheticBodiesAndRejectedScops) {
    const std::shared_ptr<const Program> program = openProgram(compileToIr(R"(
        int unknown(int) __attribute__((const));
        void f(int n, int* a) { for (int i = 0; i < n; i++) a[i] = unknown(i); }
        void g(int n, long double* a) { for (int i = 0; i < n; i++) a[i] += 1; }
        void h(int n, int* a) {
            for (int i = 0; i < n; i++) a[a[i]]++; })",
                                                                           "-S -g"));
    EXPECT_THAT(
        listNoteMessages(*program),
        ElementsAre(AllOf(HasSubstr("line 6 in h is not a SCoP"), HasSubstr("not affine")),
                    "f: S0 keeps a synthetic body, because it has a call to unknown.",
                    "g: S0 keeps a synthetic body, because it has a value of type x86_fp80."));
}

TEST_F(Llvm, InvalidIrErrorsHaveLocationAndCause) {
    const auto getOpenError = [&](const std::string& name, const std::string& contents) {
        return captureErrorMessage([&] { openProgram(sandbox.writeTextFile(name, contents)); });
    };
    EXPECT_THAT(
        getOpenError("old.ll",
                     "define i32 @f(i32* %p) {\n  %v = load i32* %p, align 4\n  ret i32 %v\n}"),
        HasSubstr("old.ll: line 2, column 18: the IR is too old"));
    EXPECT_THAT(getOpenError("typo.ll", "define void @f() {\n  rett void\n}"),
                AllOf(HasSubstr("typo.ll: line 2, column 3"), Not(HasSubstr("too old"))));
    EXPECT_THAT(getOpenError("loop.ll", "define void @f() {\n  %a = add i8 %a, 1\n  ret void\n}"),
                HasSubstr("not valid"));
    EXPECT_THAT(getOpenError("cut.bc", "BC\xC0\xDE\x35\x14"),
                HasSubstr("cut.bc: the bitcode cannot be read"));
    EXPECT_THAT(getOpenError("empty.ll", ""), HasSubstr("the file has no loop"));
    EXPECT_THAT(captureErrorMessage([&] {
                    openProgram(sandbox.writeTextFile("k.c", "\nint x = ;"),
                                {.usesPollyFrontend = true});
                }),
                HasSubstr("k.c:2:9: error"));
}

TEST_F(Llvm, UsesFlagsFromCompileCommands) {
    sandbox.writeTextFile(
        "kernel.c",
        "void f(float* a) { for (int i = 0; i < N; i++) a[i] = __builtin_sqrtf(STEP * i); }");
    sandbox.writeTextFile(
        "compile_commands.json",
        R"([{"directory": ".", "file": "kernel.c", "command": "clang -DN=999 -fno-math-errno -mllvm -polly -c kernel.c"}])");
    const Json result = runJsonCommand(
        {"export", "kernel.c", "--as-polly", "-DSTEP=(1 + 1)", "--verify", "-o", "."});
    EXPECT_THAT(result["polly"]["loops"].get<std::string>(), HasSubstr("c0 <= 998"));
    EXPECT_THAT(result["commands"].get<std::string>(), HasSubstr("=before-vectorizer"));
    EXPECT_THAT(sandbox.runShell("exec 2>&1\n" + result["commands"].get<std::string>()),
                HasSubstr("Reading JScop"));
}

TEST_F(Llvm, OpensCAndCxxRegardlessOfExtensionCase) {
    const auto openThroughPolly = [&](const std::string& name, const std::string& text) {
        return openProgram(sandbox.writeTextFile(name, text), {.usesPollyFrontend = true});
    };
    EXPECT_EQ(openThroughPolly("LU.C", "\xEF\xBB\xBF" + readSmallExample("lu"))
                  ->entries.front()
                  .kernel->name,
              "lu");
    EXPECT_THAT(
        formatKernelBodies(
            *openThroughPolly(
                "k.Cpp",
                "namespace n { void f(int (&a)[9]) { for (int i = 0; i < 9; ++i) a[i] = 1; } }"),
            "n::f"),
        ElementsAre("a[i0] = 1;"));
    EXPECT_THAT(captureErrorMessage([&] { openThroughPolly("k.jscop", "{}"); }),
                HasSubstr("only C, C++ or LLVM IR"));
}

TEST_F(Llvm, ProducesSameJscopAsClang) {
    for (const char* name : {"gemm", "edit-distance"}) {
        const Json expected = parseJson(
            readText(exportJscopWithClang(readSmallExample(name), unsimplifiedScopFlags)));
        const Json actual = runPollyFrontend(readSmallExample(name), sandbox.getPath("kernel.c"),
                                             {.runTool = runTool});
        EXPECT_EQ(actual["scops"][0]["jscop"], expected);
    }
}

TEST_F(Llvm, AttachedBodiesSurviveSavingAndExporting) {
    const std::string jscopPath =
        exportJscopWithClang(readSmallExample("gemm"), unsimplifiedScopFlags);
    EXPECT_THAT(formatKernelBodies(*openProgram(jscopPath)), testing::Each("stand-in"));
    runJsonCommand({"export", jscopPath, "--attach", "kernel.c", "--steps", "reverse i0", "-o",
                    "saved.loopwright"});
    EXPECT_EQ(runJsonCommand({"export", jscopPath, "--attach", "kernel.c", "--verify", "-o",
                              "out.jscop"})["polly"]["accepted"],
              true);
    const std::vector<std::string> bodies =
        formatKernelBodies(*openProgram(sandbox.getPath("kernel.c"), {.usesPollyFrontend = true}));
    std::filesystem::remove(sandbox.getPath("kernel.c"));
    for (const char* name : {"saved.loopwright", "out.jscop"})
        EXPECT_EQ(formatKernelBodies(*openProgram(sandbox.getPath(name))), bodies);
}

TEST_F(Llvm, AttachesSourceForEveryExportPipeline) {
    const auto expectRealBodies = [&](const std::string& jscopPath, const std::string& source) {
        runJsonCommand({"export", jscopPath, "--attach", source, "-o", "saved.loopwright"});
        EXPECT_THAT(formatKernelBodies(*openProgram(sandbox.getPath("saved.loopwright"))),
                    testing::Each(testing::Ne("stand-in")));
    };
    for (const char* position : {" -mllvm -polly-position=early", ""})
        expectRealBodies(exportJscopWithClang(readSmallExample("gemm"), position), "kernel.c");
    const std::string jscopPath =
        exportWithPolly(sandbox, readText(SOURCE_DIR "/tests/fixtures/rowsums.c"));
    for (const char* source : {"kernel.ll", "raw.ll", "kernel.c"})
        expectRealBodies(jscopPath, source);
}

TEST_F(Llvm, AttachesOnlyTheMatchingKernel) {
    const std::string jscopPath = exportJscopWithClang(twoFunctionSource, unsimplifiedScopFlags);
    runJsonCommand({"export", jscopPath, "--attach", "kernel.c", "-o", "add.loopwright"});
    EXPECT_THAT(formatKernelBodies(*openProgram(sandbox.getPath("add.loopwright"))),
                ElementsAre(HasSubstr("+")));
    std::filesystem::rename(jscopPath, sandbox.getPath("renamed.jscop"));
    EXPECT_THAT(sandbox.runLoopwrightChecked({"info", "renamed.jscop", "--attach", "kernel.c"}, 2)
                    .standardError,
                HasSubstr("both add and scale match"));
    sandbox.writeTextFile(
        "other.c",
        "void add(int n, float* a, float* b) { for (int i = 0; i < n; i++) a[i] += b[i + 1]; }");
    EXPECT_THAT(
        sandbox.runLoopwrightChecked({"info", "renamed.jscop", "--attach", "other.c"}, 2)
            .standardError,
        HasSubstr("other.c: Polly finds no SCoP in the source with the statements and accesses"));
}

TEST_F(Llvm, ASavedExplorationOfBitcodeStillVerifies) {
    runJsonCommand({"export", compileToIr(twoFunctionSource, "-c", "kernel.bc"), "--kernel",
                    "scale", "--steps", "reverse i0", "-o", "saved.loopwright"});
    std::filesystem::remove(sandbox.getPath("kernel.bc"));
    const Json result = runJsonCommand({"export", "saved.loopwright", "--verify", "-o", "."});
    EXPECT_THAT(result["output"].get<std::string>(), HasSubstr("scale___"));
    EXPECT_THAT(result["polly"]["loops"].get<std::string>(), HasSubstr("(-c0)"));
}

TEST_F(Llvm, ReportsPollysAbort) {
    const std::shared_ptr<const Program> program =
        openProgram(sandbox.writeTextFile("kernel.c", readSmallExample("time-warping")),
                    {.usesPollyFrontend = true});
    EXPECT_TRUE(
        verifyWithPolly(withEdit(createExploration(program), "reorder i1 i0"), runTool).isAccepted);
    const ImportVerdict verdict =
        verifyWithPolly(withEdit(createExploration(program), "reverse i0"), runTool);
    EXPECT_FALSE(verdict.isAccepted);
    EXPECT_THAT(verdict.message,
                AllOf(HasSubstr("Polly aborted"), HasSubstr("changes the dependences"),
                      Not(HasSubstr("disable-polly-legality"))));
    EXPECT_THAT(sandbox
                    .runLoopwrightChecked(
                        {"export", getExamplePath("matmul"), "--verify", "-o", "x.jscop"}, 2)
                    .standardError,
                HasSubstr("attach the C or IR file"));
}

TEST(PollyBuild, DropsFlagsThatLoadOrWriteFiles) {
    const PollyBuild build{"k.c",
                           "early",
                           {"-I/include", "-fplugin=x.so", "-D", "N=4", "-MF", "out",
                            "-include-pch", "p", "-mllvm", "-polly-dump-before-file=x",
                            "-fno-math-errno", "-Xclang", "-load", "-mllvm", "-polly-run-inliner",
                            "@more"}};
    EXPECT_EQ(joinStrings(getPollyClangFlags(build), " "),
              "-O3 -march=native -fno-discard-value-names -I/include -DN=4 -fno-math-errno");
    EXPECT_EQ(joinStrings(getDetectionOptions(build), " "),
              "-polly-use-llvm-names -polly-process-unprofitable -polly-run-inliner");
}

} // namespace
} // namespace lw::test
