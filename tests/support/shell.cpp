#include "tests/support/shell.h"

#include "app/session/files.h"
#include "model/support/text.h"

#include <QFile>
#include <QProcess>
#include <fmt/core.h>

namespace lw::test {

std::filesystem::path Sandbox::getPath(const std::string& name) const {
    return std::filesystem::path(directory_.path().toStdString()) / name;
}

std::filesystem::path Sandbox::writeTextFile(const std::string& name,
                                             const std::string& contents) const {
    std::filesystem::create_directories(getPath(name).parent_path());
    writeFile(getPath(name), contents);
    return getPath(name);
}

std::string Sandbox::readTextFile(const std::string& name) const {
    QFile file(getPath(name));
    return file.open(QIODevice::ReadOnly) ? file.readAll().toStdString() : "";
}

ProcessResult Sandbox::runProgram(const std::string& program,
                                  const std::vector<std::string>& arguments) const {
    QStringList argumentList;
    for (const std::string& argument : arguments)
        argumentList << QString::fromStdString(argument);
    QProcessEnvironment environment = QProcessEnvironment::systemEnvironment();
    for (const char* name : {"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"})
        environment.remove(name);
    QProcess process;
    process.setProcessEnvironment(environment);
    process.setWorkingDirectory(directory_.path());
    process.start(QString::fromStdString(program), argumentList);
    constexpr int timeoutMilliseconds = 300'000;
    const bool hasExitedNormally = process.waitForFinished(timeoutMilliseconds) &&
                                   process.exitStatus() == QProcess::NormalExit;
    return {{process.readAllStandardOutput().toStdString(),
             process.readAllStandardError().toStdString()},
            hasExitedNormally ? process.exitCode() : -1};
}

ProcessResult Sandbox::runLoopwright(const std::vector<std::string>& arguments) const {
    return runProgram(PROGRAM_PATH, arguments);
}

ProcessOutput Sandbox::runLoopwrightChecked(const std::vector<std::string>& arguments,
                                            int expectedExitCode) const {
    const ProcessResult result = runLoopwright(arguments);
    if (result.exitCode != expectedExitCode)
        throw std::runtime_error(fmt::format(
            "loopwright {} exited with status {} instead of {}: {}", joinStrings(arguments, " "),
            result.exitCode, expectedExitCode, result.standardError));
    return {result.standardOutput, result.standardError};
}

std::string Sandbox::runShell(const std::string& script) const {
    const ProcessResult result = runProgram("sh", {"-ec", script});
    if (result.exitCode != 0)
        throw std::runtime_error(script + " failed: " + result.standardError);
    return result.standardOutput;
}

std::filesystem::path exportWithPolly(const Sandbox& sandbox, const std::string& source) {
    sandbox.writeTextFile("kernel.c", source);
    sandbox.runShell(
        "clang-22 -O0 -Xclang -disable-O0-optnone -fno-discard-value-names -march=native "
        "-S -emit-llvm kernel.c -o raw.ll\n"
        "opt-22 -S raw.ll -o kernel.ll "
        "-passes='mem2reg,early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg,"
        "loop(loop-rotate),instcombine<no-verify-fixpoint>,loop(indvars)'\n"
        "clang-22 -O2 -march=native kernel.c -o original\n"
        "opt-22 -polly-use-llvm-names -polly-process-unprofitable "
        "-passes='polly-custom<export-jscop>' -disable-output kernel.ll");
    for (const std::filesystem::directory_entry& entry :
         std::filesystem::directory_iterator(sandbox.getPath()))
        if (entry.path().filename().string().starts_with("kernel___"))
            return entry.path();
    throw std::runtime_error("Polly exported no JSCoP file for the function kernel");
}

std::string runAfterPollyImport(const Sandbox& sandbox, const std::string& commands) {
    const ProcessResult buildResult =
        sandbox.runProgram("sh", {"-ec", commands.substr(0, commands.find("# If clang"))});
    if (buildResult.exitCode != 0 || !buildResult.standardError.contains("Reading JScop") ||
        buildResult.standardError.contains("could not be read"))
        throw std::runtime_error("Polly did not import the file: " + buildResult.standardError);
    return sandbox.runShell("./a.out");
}

std::string makeMatmulProgram(int size) {
    return "#define N " + std::to_string(size) + '\n' +
           readText(SOURCE_DIR "/tests/fixtures/matmul.c");
}

} // namespace lw::test
