#include "tests/support/shell.h"

#include <gmock/gmock.h>

namespace lw::test {
namespace {

namespace fs = std::filesystem;

TEST(Installation, RelocatedProgramOpensRunsAndExportsAnExample) {
    const Sandbox sandbox;
    const fs::path binaryDirectory = fs::path(PROGRAM_PATH).parent_path();
    const ProcessResult installResult =
        sandbox.runProgram("cmake", {"--install", binaryDirectory.parent_path().string(),
                                     "--prefix", sandbox.getPath("old")});
    ASSERT_EQ(installResult.exitCode, 0) << installResult.standardError;
    fs::rename(sandbox.getPath("old"), sandbox.getPath("usr"));

    EXPECT_THAT(
        sandbox.runShell("usr/bin/loopwright run usr/share/loopwright/examples/matmul.jscop "
                         "--param n=40 --steps 'reorder k j'"),
        testing::HasSubstr("checked"));
    sandbox.runShell("usr/bin/loopwright export usr/share/loopwright/examples/c/matmul.c "
                     "--steps 'reorder k j' -o fast.c && gcc -c fast.c");

    const auto countDirectoryEntries = [](const fs::path& directory, const auto& predicate) {
        return std::ranges::count_if(fs::directory_iterator(directory), predicate);
    };
    const auto frontendCount = countDirectoryEntries(
        fs::path(SOURCE_DIR) / "app/frontends", [](const fs::path& frontendDirectory) {
            return fs::exists(frontendDirectory / "main.cpp");
        });
    EXPECT_EQ(
        countDirectoryEntries(fs::canonical(sandbox.getPath("usr/bin/loopwright")).parent_path(),
                              [](const fs::path&) { return true; }),
        frontendCount + 3); // Plus the program, its worker and the C++ library.
    for (const char* file : {"applications/loopwright.desktop", "mime/packages/loopwright.xml",
                             "icons/hicolor/scalable/apps/loopwright.svg"})
        EXPECT_TRUE(fs::exists(sandbox.getPath("usr/share") / file)) << file;
}

} // namespace
} // namespace lw::test
