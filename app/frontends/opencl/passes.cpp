#include "app/frontends/opencl/passes.h"

#include "app/frontends/opencl/addresses.h"
#include "app/frontends/opencl/loop_analysis.h"
#include "app/frontends/opencl/loop_exits.h"

#include <llvm/Passes/PassBuilder.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

namespace lw {
namespace {

class PassRunner {
public:
    PassRunner() {
        builder_.registerModuleAnalyses(moduleAnalyses_);
        builder_.registerCGSCCAnalyses(cgsccAnalyses_);
        builder_.registerFunctionAnalyses(functionAnalyses_);
        builder_.registerLoopAnalyses(loopAnalyses_);
        builder_.crossRegisterProxies(loopAnalyses_, functionAnalyses_, cgsccAnalyses_,
                                      moduleAnalyses_);
    }

    void runPipeline(llvm::Module& module, const char* pipeline) {
        llvm::ModulePassManager passManager;
        llvm::cantFail(builder_.parsePassPipeline(passManager, pipeline));
        passManager.run(module, moduleAnalyses_);
    }

    /// Invalidates all analyses first, since `function` may have been modified outside the pass
    /// manager.
    FunctionAnalyses runPipeline(llvm::Function& function, const char* pipeline) {
        functionAnalyses_.invalidate(function, llvm::PreservedAnalyses::none());
        llvm::FunctionPassManager passManager;
        llvm::cantFail(builder_.parsePassPipeline(passManager, pipeline));
        passManager.run(function, functionAnalyses_);
        return {functionAnalyses_.getResult<llvm::LoopAnalysis>(function),
                functionAnalyses_.getResult<llvm::DominatorTreeAnalysis>(function),
                functionAnalyses_.getResult<llvm::PostDominatorTreeAnalysis>(function),
                functionAnalyses_.getResult<llvm::ScalarEvolutionAnalysis>(function)};
    }

private:
    llvm::LoopAnalysisManager loopAnalyses_;
    llvm::FunctionAnalysisManager functionAnalyses_;
    llvm::CGSCCAnalysisManager cgsccAnalyses_;
    llvm::ModuleAnalysisManager moduleAnalyses_;
    llvm::PassBuilder builder_;
};

/// Returns whether any loop is to be unrolled.
bool markForUnrolling(const FunctionAnalyses& analyses) {
    bool hasMarkedLoop = false;
    for (llvm::Loop* loop : analyses.loopInfo.getLoopsInPreorder()) {
        const bool shouldUnroll = needsUnrolling(*loop, analyses.scalarEvolution);
        loop->setLoopID(nullptr);
        llvm::addStringMetadataToLoop(
            loop, shouldUnroll ? "llvm.loop.unroll.full" : "llvm.loop.unroll.disable", 1);
        hasMarkedLoop = hasMarkedLoop || shouldUnroll;
    }
    return hasMarkedLoop;
}

} // namespace

void inlineCalls(llvm::Module& module) {
    for (llvm::Function& function : module) {
        if (function.isDeclaration())
            continue;
        function.removeFnAttr(llvm::Attribute::OptimizeNone);
        function.removeFnAttr(llvm::Attribute::NoInline);
        function.addFnAttr(llvm::Attribute::AlwaysInline);
    }
    PassRunner().runPipeline(module, "always-inline,function(sroa,instsimplify)");
}

void canonicalizeKernel(llvm::Function& kernel,
                        const std::function<void(const FunctionAnalyses&)>& callback) {
    // No instcombine: it would turn index arithmetic into bitwise operations.
    constexpr const char* cleanupPipeline =
        "sroa,early-cse,instsimplify,simplifycfg,adce,simplifycfg,"
        "lower-switch,loop-simplify,lcssa";
    constexpr int maxUnrolledDepth = 3;
    PassRunner runner;
    runner.runPipeline(kernel, "lower-expect,expand-reductions,scalarizer<load-store>");
    for (int round = 0;
         markForUnrolling(runner.runPipeline(kernel, cleanupPipeline)) && round < maxUnrolledDepth;
         ++round)
        runner.runPipeline(kernel, "loop-unroll<no-partial;no-peeling;no-runtime;no-upperbound>");
    constexpr int maxSelectionDepth = 3;
    for (int depth = 0; depth < maxSelectionDepth && splitSelectedAccesses(kernel); ++depth)
        runner.runPipeline(kernel, "dce,loop-simplify");
    const llvm::LoopInfo& loopInfo = runner.runPipeline(kernel, "lcssa").loopInfo;
    rejectSpinLoops(loopInfo);
    hoistInvariantExitValues(loopInfo);
    if (!llvm::all_of(loopInfo.getLoopsInPreorder(),
                      [](const llvm::Loop* loop) { return loop->getUniqueExitBlock() != nullptr; }))
        runner.runPipeline(kernel, "unify-loop-exits,loop-simplify");
    while (mergeExitsOfOneLoop(runner.runPipeline(kernel, "lcssa").loopInfo))
        continue;
    moveExitTestsToHeaders(runner.runPipeline(kernel, "lcssa").loopInfo);
    callback(runner.runPipeline(kernel, "break-crit-edges"));
}

} // namespace lw
