// Runs compare_with_dace.py in the two environments that scripts/install-dace creates.
#include "tests/support/shell.h"

#include <QStandardPaths>
#include <gmock/gmock.h>

namespace lw::test {
namespace {

void compareWithDace(const std::string& environmentName) {
    const std::filesystem::path pythonPath =
        std::filesystem::path(
            QStandardPaths::writableLocation(QStandardPaths::GenericCacheLocation).toStdString()) /
        "loopwright-dace" / environmentName / "bin/python";
    if (!std::filesystem::exists(pythonPath))
        GTEST_SKIP() << pythonPath << " does not exist; run scripts/install-dace";
    const ProcessResult processResult = Sandbox().runProgram(
        pythonPath, {SOURCE_DIR "/tests/peers/compare_with_dace.py", PROGRAM_PATH});
    EXPECT_EQ(processResult.exitCode, 0)
        << processResult.standardOutput << processResult.standardError;
    EXPECT_THAT(processResult.standardOutput, testing::HasSubstr("cases agree"));
}

TEST(RealDace, Version102AgreesWithRunsAndExports) {
    compareWithDace("stable");
}

TEST(RealDace, TheLatestVersionAgreesWithRunsAndExports) {
    compareWithDace("latest");
}

} // namespace
} // namespace lw::test
