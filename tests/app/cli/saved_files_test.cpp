// What a .loopwright file must and must not contain.
#include "app/session/files.h"
#include "model/formats/c/c_source.h"
#include "model/formats/compile_commands/saved_build.h"
#include "model/support/json_input.h"
#include "tests/support/shell.h"

#include <gmock/gmock.h>

namespace lw::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

class SavedFile : public testing::Test {
protected:
    SavedFile() {
        sandbox.runShell("ln -s " PROGRAM_PATH
                         " loopwright; mkdir -p project/include project/src project/saved");
        sandbox.writeTextFile("project/include/scale.h", "#define SCALE (2 * FACTOR)\n");
        sandbox.writeTextFile("project/src/k.c", R"(#include "scale.h"
void f(int n, double* a) { for (int i = 0; i < n; i++) a[i] *= SCALE; }
void g(int m, double* b) { for (int i = 0; i < m; i++) b[i] += 1; }
)");
    }

    void saveKernel(const std::string& options) const {
        sandbox.runShell(
            "./loopwright export $PWD/project/src/k.c -I $PWD/project/include -DFACTOR=3 "
            "-o project/saved/k.loopwright " +
            options);
    }

    Sandbox sandbox;
};

TEST_F(SavedFile, ContainsRelativePathsAndIsRelocatable) {
    saveKernel("");
    EXPECT_THAT(sandbox.readTextFile("project/saved/k.loopwright"),
                Not(HasSubstr(sandbox.getPath("project").parent_path().string())));
    sandbox.runShell("mv project moved");
    const auto program = openProgram(sandbox.getPath("moved/saved/k.loopwright"));
    EXPECT_EQ(getPayload<CSource>(*program).path, sandbox.getPath("moved/src/k.c"));
    EXPECT_THAT(getPayload<CSource>(*program).headers,
                ElementsAre(sandbox.getPath("moved/include/scale.h")));
    EXPECT_THAT(getPayload<CSource>(*program).flags,
                ElementsAre("-I" + sandbox.getPath("moved/include").string(), "-DFACTOR=3"));
}

TEST_F(SavedFile, ContainsNoAbsolutePathInAnyFormat) {
    sandbox.writeTextFile("project/src/k.cl",
                          "kernel void k(global float* a) { a[get_global_id(0)] *= FACTOR; }");
    const std::string flags = " -I $PWD/project/include -DFACTOR=3 ";
    sandbox.runShell("clang-22 -O1 -S -emit-llvm project/src/k.c -o project/src/k.ll -I "
                     "project/include -DFACTOR=3");
    for (const char* input : {"k.c --as-polly", "k.cl --global 8 --local 8", "k.ll"})
        EXPECT_THAT(
            sandbox.runShell("./loopwright export $PWD/project/src/" + (input + flags) +
                             "-o project/k.loopwright; ./loopwright info project/k.loopwright; "
                             "cat project/k.loopwright"),
            Not(HasSubstr(sandbox.getPath("project").string())))
            << input;
}

TEST(SavedBuild, KeepsOnlyTheDefinitionsThatAreUsed) {
    const Json flags{"-DN=4", "-DTOKEN=secret", "-DF(x)=x*M", "-DM=2", "-fwrapv"};
    const Json expected{"-DN=4", "-DF(x)=x*M", "-DM=2", "-fwrapv"};
    EXPECT_EQ(makeBuildPortable({{"flags", flags}, {"used_macros", {"N", "F", "M"}}},
                                "#include <a.h>", "/")["flags"],
              expected);
    EXPECT_EQ(makeBuildPortable({{"flags", flags}}, "a[N] = F(1);", "/")["flags"], expected);
    EXPECT_EQ(makeBuildPortable({{"flags", flags}}, "#include <a.h>", "/")["flags"], flags);
}

TEST_F(SavedFile, DropsFlagsThatLoadCodeOrWriteFiles) {
    saveKernel("");
    Json savedJson = Json::parse(sandbox.readTextFile("project/saved/k.loopwright"));
    savedJson["source"]["answer"]["flags"] = {"-fplugin=p.so", "-Xclang",   "-load",
                                              "-MD",           "@more.rsp", "-ftime-trace=t",
                                              "-I../include",  "-DFACTOR=3"};
    EXPECT_THAT(getPayload<CSource>(*openProgram(sandbox.writeTextFile("project/saved/k.loopwright",
                                                                       savedJson.dump())))
                    .flags,
                ElementsAre("-I" + sandbox.getPath("project/include").string(), "-DFACTOR=3"));
}

TEST_F(SavedFile, KeepsTheSizesOfEachKernelAndTheInputDirectory) {
    saveKernel("--kernel f --param n=11");
    const std::string savedPath = " project/saved/k.loopwright ";
    sandbox.runShell("./loopwright run" + savedPath +
                     "--kernel g --param m=22 --outputs project/data\n"
                     "./loopwright export" +
                     savedPath + "--kernel g --param m=22 --inputs project/data -o" + savedPath +
                     "\n./loopwright export" + savedPath + "--kernel f -o" + savedPath +
                     "\nmv project moved");
    const auto runSavedFile = [&](const std::string& options) {
        return sandbox.runShell("./loopwright run moved/saved/k.loopwright 2>&1 " + options);
    };
    EXPECT_THAT(runSavedFile("--kernel f"), HasSubstr("n=11"));
    EXPECT_THAT(runSavedFile("--kernel g"), HasSubstr("m=22 · inputs from files"));
    EXPECT_THAT(runSavedFile("--kernel g --generated-inputs --param m=5"),
                Not(HasSubstr("from files")));
    sandbox.runShell("rm -r moved/data");
    EXPECT_THAT(runSavedFile("--kernel g --param m=5"), HasSubstr("moved/data does not exist"));
}

TEST_F(SavedFile, KeepsTheContractionOfTheBuild) {
    sandbox.writeTextFile("project/compile_commands.json",
                          R"([{"directory": "src", "file": "k.c", "command": "gcc -c k.c"}])");
    saveKernel("");
    EXPECT_TRUE(getPayload<CSource>(*openProgram(sandbox.getPath("project/saved/k.loopwright")))
                    .hasFastContraction);
}

} // namespace
} // namespace lw::test
