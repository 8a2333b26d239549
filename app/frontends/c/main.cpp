// loopwright-clang PATH [FLAG...]: parses standard input as if it were the file at PATH, and prints
// its loop nests as JSON. If Clang finds errors, it prints the first and fails.
//
// loopwright-clang --region PATH [FLAG...]: prints the LLVM IR of the marked region instead.
#include "app/frontends/c/region_emitter.h"
#include "app/frontends/c/regions.h"
#include "model/formats/c/bindings_json.h"

#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Tooling/Tooling.h>

#include <iostream>

namespace lw {
namespace {

class NestConsumer : public clang::ASTConsumer {
public:
    explicit NestConsumer(clang::Preprocessor& preprocessor)
        : preprocessorLog_(preprocessor), fileIndex_(preprocessorLog_) {}

    void HandleTranslationUnit(clang::ASTContext& context) override {
        if (context.getDiagnostics().hasErrorOccurred())
            return;
        const clang::SourceManager& sourceManager = context.getSourceManager();
        for (const OffsetRange scop : fileIndex_.getScopRanges())
            if (scop.lastLexeme == scop.begin) {
                clang::DiagnosticsEngine& diagnostics = context.getDiagnostics();
                diagnostics.Report(
                    sourceManager.getComposedLoc(sourceManager.getMainFileID(), scop.begin),
                    diagnostics.getCustomDiagID(clang::DiagnosticsEngine::Error,
                                                "#pragma scop has no #pragma endscop"));
                return;
            }
        std::set<std::string> prefixedIdentifiers;
        for (const auto& identifier : context.Idents)
            if (identifier.getKey().starts_with("lw"))
                prefixedIdentifiers.insert(identifier.getKey().str());
        std::set<std::string> headers;
        for (unsigned index = 0; index < sourceManager.local_sloc_entry_size(); ++index)
            if (const auto& entry = sourceManager.getLocalSLocEntry(index);
                entry.isFile() && entry.getFile().getIncludeLoc().isValid() &&
                entry.getFile().getFileCharacteristic() == clang::SrcMgr::C_User &&
                entry.getFile().getContentCache().OrigEntry)
                headers.insert(entry.getFile().getName().str());
        const Json output{{"version", clangOutputVersion},
                          {"c++", static_cast<bool>(context.getLangOpts().CPlusPlus)},
                          {"macros", fileIndex_.getMacroNames()},
                          {"used_macros", preprocessorLog_.getUsedMacros()},
                          {"names", prefixedIdentifiers},
                          {"headers", headers},
                          {"nests", findNests(context, fileIndex_, preprocessorLog_)}};
        std::cout << output.dump(-1, ' ', false, Json::error_handler_t::replace);
    }

private:
    PreprocessorLog preprocessorLog_;
    MainFileIndex fileIndex_;
};

class NestAction : public clang::ASTFrontendAction {
    std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance& compiler,
                                                          llvm::StringRef /*file*/) override {
        return std::make_unique<NestConsumer>(compiler.getPreprocessor());
    }
};

/// Directives are parsed from their tokens, so unless `emitsCode` is set, only the _OPENMP macro is
/// defined. Its value is the last version for which Clang's omp.h parses without OpenMP.
void adjustOpenMpFlags(std::vector<std::string>& flags, bool emitsCode) {
    bool hasOpenMp = false;
    for (const std::string& flag : flags)
        hasOpenMp = flag == "-fopenmp" || flag.starts_with("-fopenmp=") ||
                    (hasOpenMp && flag != "-fno-openmp");
    std::erase_if(flags, [](const std::string& flag) {
        return flag.starts_with("-fno-openmp") || flag.starts_with("-fopenmp") ||
               flag == "-fopenacc";
    });
    if (emitsCode)
        flags.insert(flags.begin(), {"-fopenmp", "-U_OPENMP"});
    if (hasOpenMp)
        flags.insert(flags.begin() + (emitsCode ? 2 : 0), "-D_OPENMP=201511");
}

/// Replaces -isystem by -I, because a library's headers have configuration macros that need guards
/// however the build includes them. The search order is preserved.
void demoteSystemIncludes(std::vector<std::string>& flags) {
    constexpr std::string_view option = "-isystem";
    for (std::string& flag : std::ranges::stable_partition(
             flags, [&](const std::string& argument) { return !argument.starts_with(option); }))
        flag.replace(0, option.size(), "-I");
}

} // namespace
} // namespace lw

int main(int argc, char** argv) {
    const auto input = llvm::MemoryBuffer::getSTDIN();
    const bool emitsRegion = argc > 1 && std::string_view(argv[1]) == "--region";
    const int pathIndex = emitsRegion ? 2 : 1;
    if (argc <= pathIndex || !input) {
        std::cerr << "usage: loopwright-clang [--region] PATH [FLAG...] < TEXT\n";
        return 2;
    }
    std::vector<std::string> flags(argv + pathIndex + 1, argv + argc);
    lw::adjustOpenMpFlags(flags, emitsRegion);
    if (!emitsRegion)
        lw::demoteSystemIncludes(flags);
    flags.insert(flags.end(),
                 {"-w", "-ferror-limit=1", "-fno-caret-diagnostics", "-fno-color-diagnostics",
                  "-resource-dir", std::string(LLVM_ROOT) + "/lib/clang/22"});
    return clang::tooling::runToolOnCodeWithArgs(
               emitsRegion ? lw::createRegionEmitter() : std::make_unique<lw::NestAction>(),
               (*input)->getBuffer(), flags, argv[pathIndex], LLVM_ROOT "/bin/clang")
               ? 0
               : 1;
}
