#include "app/frontends/common/module_loader.h"
#include "app/frontends/polly/pipelines.h"

#include <llvm/Passes/PassBuilder.h>
#include <polly/Canonicalization.h>

namespace lw {
namespace {

/// Registers `finder` at the extension point that Polly uses.
void registerScopFinder(llvm::PassBuilder& builder, const ScopFinder& finder, bool isEarly) {
    if (!isEarly) {
        builder.registerVectorizerStartEPCallback(
            [=](llvm::FunctionPassManager& passManager, llvm::OptimizationLevel) {
                passManager.addPass(ScopFinder(finder));
            });
        return;
    }
    builder.registerPipelineStartEPCallback(
        [=](llvm::ModulePassManager& passManager, llvm::OptimizationLevel optimizationLevel) {
            llvm::FunctionPassManager functionPasses =
                polly::buildCanonicalicationPassesForNPM(passManager, optimizationLevel);
            functionPasses.addPass(ScopFinder(finder));
            passManager.addPass(llvm::createModuleToFunctionPassAdaptor(std::move(functionPasses)));
        });
    // Skip the rest of the -O3 pipeline, which cannot change the output.
    builder.getPassInstrumentationCallbacks()->registerShouldRunOptionalPassCallback(
        [isDone = false](llvm::StringRef passName, const llvm::Any&) mutable {
            isDone |= passName == "InferFunctionAttrsPass";
            return !isDone;
        });
}

} // namespace

void runClangPipeline(const PipelineJob& job) {
    llvm::LLVMContext context;
    std::vector<std::string> usedMacros;
    compileModule(
        job.path, job.contents, job.flags, context,
        [&](llvm::PassBuilder& builder) {
            if (job.finder)
                registerScopFinder(builder, *job.finder, job.pipeline == "early");
        },
        &usedMacros);
    if (job.finder)
        (*job.finder->output)["used_macros"] = usedMacros;
}

} // namespace lw
