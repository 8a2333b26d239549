// loopwright-compile-commands SOURCE DIRECTORY < DATABASE: prints, as a JSON array, the entries
// that the compile_commands.json in DIRECTORY has for SOURCE. Each is {compiler, output, flags,
// polly_options, unsupported_flags, missing_response_files}. It starts no compiler.
//
// loopwright-compile-commands --expand WORD...: prints the words with response files expanded.
//
// Bad input ends with status 2 and a message.
#include "model/formats/compile_commands/driver_options.h"
#include "model/formats/compile_commands/flag_filter.h"

#include <clang/Basic/TargetInfo.h>
#include <clang/Driver/CreateInvocationFromArgs.h>
#include <clang/Frontend/CompilerInvocation.h>
#include <clang/Tooling/JSONCompilationDatabase.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/VirtualFileSystem.h>
#include <nlohmann/json.hpp>

#include <iostream>

namespace lw {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;
using TokenList = std::vector<std::string>;

/// A response file that does not exist stays in the result as `@file`.
TokenList expandResponseFiles(const TokenList& tokens, const fs::path& directory) {
    llvm::SmallVector<const char*> arguments;
    for (const std::string& token : tokens)
        arguments.push_back(token.c_str());
    llvm::BumpPtrAllocator allocator;
    llvm::cl::ExpansionContext expansion(allocator, llvm::cl::TokenizeGNUCommandLine);
    if (llvm::Error error =
            expansion.setCurrentDir(directory.native()).expandResponseFiles(arguments))
        throw std::runtime_error(llvm::toString(std::move(error)));
    return {arguments.begin(), arguments.end()};
}

/// Whether Clang's driver, its front end and its target accept the flags. Nothing is compiled.
bool isAcceptedByClang(const TokenList& flags, const fs::path& sourcePath) {
    std::vector<const char*> arguments{LLVM_ROOT "/bin/clang", "-fsyntax-only"};
    for (const std::string& flag : flags)
        arguments.push_back(flag.c_str());
    arguments.push_back(sourcePath.c_str());
    clang::DiagnosticOptions options;
    const auto diagnostics = llvm::makeIntrusiveRefCnt<clang::DiagnosticsEngine>(
        clang::DiagnosticIDs::create(), options, new clang::IgnoringDiagConsumer);
    const auto invocation = clang::createInvocation(arguments, {.Diags = diagnostics});
    if (!invocation || diagnostics->hasErrorOccurred())
        return false;
    const llvm::IntrusiveRefCntPtr<clang::TargetInfo> target =
        clang::TargetInfo::CreateTargetInfo(*diagnostics, invocation->getTargetOpts());
    return target && !diagnostics->hasErrorOccurred();
}

/// Removes the flags that Clang knows by name but rejects, such as GCC's -mtune=intel, and returns
/// them.
TokenList removeUnsupportedFlags(TokenList& flags, const fs::path& sourcePath) {
    if (isAcceptedByClang(flags, sourcePath) || !isAcceptedByClang({}, sourcePath))
        return {};
    // The language and the target decide which other flags are valid, wherever they stand.
    const auto selectsTarget = [](const std::string& flag) {
        return flag.starts_with("-x") || flag.starts_with("--target=") || flag == "-m32";
    };
    TokenList candidates = flags;
    std::ranges::stable_partition(candidates, selectsTarget);
    TokenList acceptedFlags;
    TokenList unsupportedFlags;
    for (const std::string& flag : candidates) {
        if (std::ranges::contains(parseDriverArgument({&flag, 1}).groups, "Preprocessor_Group"))
            continue;
        acceptedFlags.push_back(flag);
        if (!isAcceptedByClang(acceptedFlags, sourcePath)) {
            unsupportedFlags.push_back(flag);
            acceptedFlags.pop_back();
        }
    }
    std::erase_if(flags,
                  [&](const auto& flag) { return std::ranges::contains(unsupportedFlags, flag); });
    return unsupportedFlags;
}

Json describeEntry(const clang::tooling::CompileCommand& command, const fs::path& directory,
                   const fs::path& sourcePath) {
    TokenList tokens = expandResponseFiles(command.CommandLine, directory);
    if (tokens.empty())
        throw std::runtime_error("the entry for " + command.Filename + " has an empty command");
    const std::string compiler = tokens.front();
    tokens.erase(tokens.begin());
    std::string output = command.Output;
    TokenList missingFiles;
    for (const DriverArgument& argument : parseDriverArguments(tokens))
        if (argument.name == "-o")
            output = argument.values.front();
        else if (argument.tokens.front().starts_with('@'))
            missingFiles.push_back(argument.tokens.front().substr(1));
    // A C++ driver compiles a .c file as C++.
    if (sourcePath.extension() == ".c" && fs::path(compiler).filename().string().contains("++"))
        tokens.insert(tokens.begin(), "-xc++");
    FilteredFlags flags = filterFlags(tokens, directory);
    const TokenList unsupportedFlags = removeUnsupportedFlags(flags.keptFlags, sourcePath);
    return {{"compiler", compiler.contains('/') ? (directory / compiler).string() : compiler},
            {"output", output},
            {"flags", flags.keptFlags},
            {"polly_options", flags.pollyOptions},
            {"unsupported_flags", unsupportedFlags},
            {"missing_response_files", missingFiles}};
}

/// Clang rejects a database with keys that other tools have added.
std::string removeUnknownKeys(llvm::StringRef text) {
    Json entries = Json::array();
    for (const Json& entry : Json::parse(text)) {
        Json& filteredEntry = entries.emplace_back(Json::object());
        for (const char* key : {"directory", "file", "command", "arguments", "output"})
            if (entry.contains(key))
                filteredEntry[key] = entry[key];
    }
    return entries.dump();
}

Json findEntries(const fs::path& sourcePath, const fs::path& databaseDirectory) {
    const auto input = llvm::MemoryBuffer::getSTDIN();
    if (!input)
        throw std::runtime_error(input.getError().message());
    std::string error;
    const auto loadDatabase = [&](llvm::StringRef text) {
        return clang::tooling::JSONCompilationDatabase::loadFromBuffer(
            text, error, clang::tooling::JSONCommandLineSyntax::Gnu);
    };
    auto database = loadDatabase((*input)->getBuffer());
    if (!database && !error.starts_with("Missing key"))
        database = loadDatabase(removeUnknownKeys((*input)->getBuffer()));
    if (!database)
        throw std::runtime_error(error);
    Json entries = Json::array();
    // getCompileCommands finds no entry whose directory is relative.
    for (const clang::tooling::CompileCommand& command : database->getAllCompileCommands()) {
        const fs::path directory = databaseDirectory / command.Directory;
        const fs::path file = directory / command.Filename;
        if (std::error_code errorCode;
            file.filename() == sourcePath.filename() &&
            (file.lexically_normal() == sourcePath || fs::equivalent(file, sourcePath, errorCode)))
            entries.push_back(describeEntry(command, directory, sourcePath));
    }
    return entries;
}

} // namespace
} // namespace lw

int main(int argc, char** argv) try {
    const lw::TokenList arguments(argv + 1, argv + argc);
    const bool isExpansion = !arguments.empty() && arguments.front() == "--expand";
    if (!isExpansion && arguments.size() != 2)
        throw std::runtime_error("usage: loopwright-compile-commands SOURCE DIRECTORY < DATABASE");
    const lw::Json output =
        isExpansion ? lw::Json(lw::expandResponseFiles({arguments.begin() + 1, arguments.end()},
                                                       std::filesystem::current_path()))
                    : lw::findEntries(arguments[0], arguments[1]);
    std::cout << output.dump(-1, ' ', false, lw::Json::error_handler_t::replace);
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 2;
}
