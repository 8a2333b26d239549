#include "app/session/tools.h"
#include "model/formats/common/frontend.h"
#include "model/formats/formats.h"
#include "model/formats/polly/llvm_size.h"
#include "tests/support/shell.h"

#include <gmock/gmock.h>

namespace lw::test {
namespace {

/// Returns the diagnostic of the `Error` that reading `text` throws.
template <class Error>
Diagnostic captureReadError(const std::string& text, const std::filesystem::path& path,
                            const ReadOptions& options = {.runTool = runTool}) {
    try {
        readProgram(text, path, options);
    } catch (const Error& error) {
        return error.getDiagnostic();
    }
    return {.message = "no error"};
}

TEST(FrontendDiagnostics, ASignalIsFrontendCrashedForEachFrontend) {
    const Sandbox sandbox;
    ReadOptions options{.runTool = [](const ToolRequest&) { return ToolResult{.exitStatus = -1}; }};
    const auto expectCrash = [&](const std::string& fileName, const std::string& toolName) {
        EXPECT_THAT(
            captureReadError<FrontendCrashed>("", sandbox.getPath(fileName), options).message,
            testing::StartsWith(toolName + " crashed"));
    };
    expectCrash("k.c", "loopwright-clang");
    expectCrash("k.mlir", "loopwright-mlir");
    expectCrash("k.cl", "loopwright-opencl");
    expectCrash("k.ll", "loopwright-polly");
    options.compileCommandsPath = sandbox.writeTextFile("compile_commands.json", "[]");
    expectCrash("k.c", "loopwright-compile-commands");
}

TEST(FrontendDiagnostics, SyntaxErrorsHaveLocations) {
    const Sandbox sandbox;
    for (const auto& [fileName, text] :
         std::map<std::string, std::string>{{"k.c", "int a;\n  ?"},
                                            {"k.cl", "\n  ?"},
                                            {"k.ll", "\n  ?"},
                                            {"k.mlir", "\n  foo.bar"},
                                            {"k.jscop", "[\n  ?"}}) {
        const Diagnostic diagnostic = captureReadError<InputError>(text, sandbox.getPath(fileName));
        EXPECT_EQ(diagnostic.location, (InputLocation{sandbox.getPath(fileName), 2, 3}))
            << formatDiagnostic(diagnostic);
        EXPECT_THAT(diagnostic.message, testing::Not(testing::HasSubstr("line 2")));
    }
}

TEST(FrontendDiagnostics, AnErrorInAHeaderIsLocatedThere) {
    const Sandbox sandbox;
    const std::filesystem::path headerPath =
        sandbox.writeTextFile("a.h", "\n\n#include <gone.h>\n");
    // The note on the ignored flag is added to the error, which must keep its type.
    const Diagnostic diagnostic =
        captureReadError<MissingHeader>("#include \"a.h\"\n", sandbox.getPath("k.c"),
                                        {.runTool = runTool, .compilerFlags = {"-fplugin=p.so"}});
    EXPECT_EQ(diagnostic.location, (InputLocation{headerPath, 3, 10}));
    EXPECT_THAT(formatDiagnostic(diagnostic),
                testing::ContainsRegex("a.h: line 3, column 10: .*gone.h.*-fplugin"));
}

TEST(FrontendDiagnostics, OnlyALeadingPositionBecomesTheLocation) {
    EXPECT_EQ(parseFrontendMessage("line 3: a: b\n"),
              (Diagnostic{.message = "a: b", .location = {.line = 3}}));
    for (const char* message : {"", "line ", "line 3", "line 0: a", "line -1: a", "line 3:4",
                                "at line 3: a", "line 99999999999999999999: a"})
        EXPECT_EQ(parseFrontendMessage(message).location, InputLocation()) << message;
}

TEST(LlvmSize, TranslatesSumsOfProductsOfParameters) {
    const std::vector<std::string> parameters{"n", "m_0"};
    EXPECT_EQ(translateLlvmSize("(-1 + (sext i32 %n to i64))<nsw>", parameters), "(-1+(n))");
    EXPECT_EQ(translateLlvmSize("((2 * %m.0)<nuw><nsw> + %n)", parameters), "((2*m_0)+n)");
    for (const char* text :
         {"", "%k", "n", "(%n /u 2)", "(1 smax %n)", "%n %n", "%n +", "{0,+,1}<%for>"})
        EXPECT_EQ(translateLlvmSize(text, parameters), std::nullopt) << text;
}

} // namespace
} // namespace lw::test
