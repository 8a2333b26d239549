#include "app/frontends/common/module_loader.h"
#include "app/frontends/polly/pipelines.h"
#include "model/formats/polly/opt_passes.h"

#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Target/TargetMachine.h>
#include <polly/RegisterPasses.h>

namespace lw {
namespace {

/// Null if the IR names no target, or one that this LLVM lacks.
std::unique_ptr<llvm::TargetMachine> createTargetMachine(const llvm::Triple& triple) {
    std::string error;
    const llvm::Target* target = llvm::TargetRegistry::lookupTarget(triple, error);
    return std::unique_ptr<llvm::TargetMachine>(
        target != nullptr ? target->createTargetMachine(triple, "", "", {}, std::nullopt)
                          : nullptr);
}

void throwOnError(llvm::Error error) {
    if (error)
        throw InputError(llvm::toString(std::move(error)));
}

} // namespace

void runOptPipeline(const PipelineJob& job) {
    llvm::LLVMContext context;
    const std::unique_ptr<llvm::Module> module = parseModule(job.contents, context);
    if (job.finder)
        if (const std::string text = disassembleBitcode(job.contents, *module); !text.empty())
            (*job.finder->output)["disassembly"] = text;
    const std::unique_ptr<llvm::TargetMachine> targetMachine =
        createTargetMachine(module->getTargetTriple());
    if (targetMachine && module->getDataLayoutStr().empty())
        module->setDataLayout(targetMachine->createDataLayout());

    llvm::PassInstrumentationCallbacks callbacks; // Polly registers its names with them.
    llvm::LoopAnalysisManager loopAnalyses;
    llvm::FunctionAnalysisManager functionAnalyses;
    llvm::CGSCCAnalysisManager cgsccAnalyses;
    llvm::ModuleAnalysisManager moduleAnalyses;
    llvm::PassBuilder builder(targetMachine.get(), {}, std::nullopt, &callbacks);
    polly::registerPollyPasses(builder);
    builder.registerModuleAnalyses(moduleAnalyses);
    builder.registerCGSCCAnalyses(cgsccAnalyses);
    builder.registerFunctionAnalyses(functionAnalyses);
    builder.registerLoopAnalyses(loopAnalyses);
    builder.crossRegisterProxies(loopAnalyses, functionAnalyses, cgsccAnalyses, moduleAnalyses);

    const bool runsPreparation = job.pipeline == "prepared";
    llvm::ModulePassManager passManager;
    if (runsPreparation)
        throwOnError(builder.parsePassPipeline(passManager, canonicalizationPasses));
    if (job.finder)
        passManager.addPass(llvm::createModuleToFunctionPassAdaptor(ScopFinder(*job.finder)));
    else
        throwOnError(builder.parsePassPipeline(passManager, runsPreparation ? prepareAndImportPass
                                                                            : importPass));
    passManager.run(*module, moduleAnalyses);
    std::string verifierErrors;
    if (llvm::raw_string_ostream stream(verifierErrors); llvm::verifyModule(*module, &stream))
        throw InputError("Polly generated IR that is not valid: " + verifierErrors);
}

} // namespace lw
