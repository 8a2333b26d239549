#include "app/frontends/polly/scop_finder.h"

#include "app/frontends/polly/parameter_factors.h"
#include "app/frontends/polly/region_reference.h"
#include "app/frontends/polly/schedule_optimizer.h"
#include "app/frontends/polly/statement_code.h"

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/OptimizationRemarkEmitter.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/CommandLine.h>
#include <polly/CodePreparation.h>
#include <polly/DeLICM.h>
#include <polly/ForwardOpTree.h>
#include <polly/ScopInfo.h>
#include <polly/Simplify.h>
#include <polly/Support/GICHelper.h>

namespace lw {
namespace {

template <class Printable>
std::string printToString(const Printable& object) {
    std::string text;
    llvm::raw_string_ostream(text) << object;
    return text;
}

/// Replaces ScopStmt::getScheduleStr, which converts the whole schedule tree for each statement.
std::string formatStatementSchedule(const polly::ScopStmt& statement,
                                    const isl::union_map& scopSchedule) {
    const isl::set domain = statement.getDomain();
    const isl::union_map statementSchedule = scopSchedule.intersect_domain(isl::union_set(domain));
    if (!statementSchedule.is_empty().is_false())
        return statement.getScheduleStr();
    return polly::stringFromIslObj(
        isl::map::from_union_map(statementSchedule).coalesce().gist_domain(domain).coalesce());
}

/// Returns the document that -polly-export writes. That option can only write to a file whose name
/// depends on the input.
Json exportJscop(polly::Scop& scop) {
    Json document{{"arrays", Json::array()},
                  {"context", scop.getContextStr()},
                  {"name", scop.getNameStr()},
                  {"statements", Json::array()}};
    for (const polly::ScopArrayInfo* array : scop.arrays()) {
        Json sizes = Json::array();
        for (unsigned index = 0; index < array->getNumberOfDimensions(); ++index) {
            const llvm::SCEV* size = array->getDimensionSize(index);
            sizes.push_back(size != nullptr ? printToString(*size) : "*");
        }
        if (array->isArrayKind())
            document["arrays"].push_back({{"name", array->getName()},
                                          {"sizes", sizes},
                                          {"type", printToString(*array->getElementType())}});
    }
    const isl::union_map schedule = scop.getSchedule();
    for (const polly::ScopStmt& statement : scop) {
        Json accesses = Json::array();
        for (const polly::MemoryAccess* access : statement)
            accesses.push_back({{"kind", access->isRead() ? "read" : "write"},
                                {"relation", access->getAccessRelationStr()}});
        document["statements"].push_back(
            {{"accesses", accesses},
             {"domain", statement.getDomainStr()},
             {"name", statement.getBaseName()},
             {"schedule", formatStatementSchedule(statement, schedule)}});
    }
    return document;
}

Json liftBodies(polly::Scop& scop) {
    Json bodies = Json::array();
    for (polly::ScopStmt& statement : scop)
        try {
            bodies.push_back({{"code", liftStatementCode(statement)}});
        } catch (const UnsupportedConstruct& error) {
            bodies.push_back({{"obstacle", error.what()}});
        }
    return bodies;
}

std::string getJscopFileName(const polly::Scop& scop) {
    return scop.getFunction().getName().str() + "___" + scop.getNameStr() + ".jscop";
}

std::string getDemangledName(const llvm::Function& function) {
    const std::string name = llvm::demangle(function.getName());
    return name.starts_with('(') ? name : name.substr(0, name.find('('));
}

/// The SCoPs of a function, in the order of its blocks.
class FunctionScops {
public:
    FunctionScops(llvm::Function& function, llvm::FunctionAnalysisManager& analyses)
        : loopInfo_(analyses.getResult<llvm::LoopAnalysis>(function)),
          regionInfo_(llvm::RegionInfoAnalysis().run(function, analyses)),
          detection_(analyses.getResult<llvm::DominatorTreeAnalysis>(function),
                     analyses.getResult<llvm::ScalarEvolutionAnalysis>(function), loopInfo_,
                     regionInfo_, analyses.getResult<llvm::AAManager>(function),
                     analyses.getResult<llvm::OptimizationRemarkEmitterAnalysis>(function)),
          scopInfo_(function.getDataLayout(), detection_,
                    analyses.getResult<llvm::ScalarEvolutionAnalysis>(function), loopInfo_,
                    analyses.getResult<llvm::AAManager>(function),
                    analyses.getResult<llvm::DominatorTreeAnalysis>(function),
                    analyses.getResult<llvm::AssumptionAnalysis>(function),
                    analyses.getResult<llvm::OptimizationRemarkEmitterAnalysis>(function)) {
        detection_.detect(function);
        const std::vector<const llvm::Region*> validRegions(detection_.begin(), detection_.end());
        for (const llvm::BasicBlock& block : function)
            for (const llvm::Region* region : validRegions)
                if (region->getEntry() == &block)
                    if (polly::Scop* scop = scopInfo_.getScop(region))
                        scops_.push_back(scop);
    }

    const std::vector<polly::Scop*>& getScops() const { return scops_; }

    /// The outermost loops that are in no SCoP.
    std::vector<const llvm::Loop*> findRejectedLoops() const {
        std::vector<const llvm::Loop*> rejectedLoops;
        for (const llvm::Loop* loop : llvm::reverse(loopInfo_))
            if (llvm::none_of(scops_, [&](polly::Scop* scop) { return scop->contains(loop); }))
                rejectedLoops.push_back(loop);
        return rejectedLoops;
    }

    /// Returns why the smallest region around `loop` is not a SCoP.
    std::string getRejectionReason(const llvm::Loop& loop) const {
        const llvm::Region* region = regionInfo_.getRegionFor(loop.getHeader());
        while (!region->contains(&loop))
            region = region->getParent();
        const polly::RejectLog* rejectLog = detection_.lookupRejectionLog(region);
        if (rejectLog == nullptr || !rejectLog->hasErrors())
            return "The assumptions that Polly must make cannot hold, or are too complex.";
        const polly::RejectReason& reason = **rejectLog->begin();
        const std::string endUserMessage = reason.getEndUserMessage();
        const std::string text =
            endUserMessage.starts_with("Unspec") ? reason.getMessage() : endUserMessage;
        const llvm::DebugLoc& debugLocation = reason.getDebugLoc();
        return debugLocation && debugLocation.getLine() != 0
                   ? "Line " + std::to_string(debugLocation.getLine()) + ": " + text
                   : text;
    }

private:
    llvm::LoopInfo& loopInfo_;
    llvm::RegionInfo regionInfo_;
    polly::ScopDetection detection_;
    polly::ScopInfo scopInfo_;
    std::vector<polly::Scop*> scops_;
};

/// -polly-only-region selects every region whose entry block's name contains the given text, and
/// Polly aborts unless each of them has a JSCoP file. Returns the files of the other selected
/// regions.
Json exportCompanionScops(const polly::Scop& scop, llvm::FunctionAnalysisManager& analyses) {
    Json companions = Json::object();
    const llvm::StringRef name = scop.getEntry()->getName();
    if (llvm::count_if(scop.getFunction(), [&](const llvm::BasicBlock& block) {
            return block.getName().contains(name);
        }) == 1)
        return companions;
    auto& onlyRegion = *static_cast<llvm::cl::opt<std::string>*>(
        llvm::cl::getRegisteredOptions().lookup("polly-only-region"));
    onlyRegion = name.str();
    const FunctionScops matchingScops(scop.getFunction(), analyses);
    for (polly::Scop* otherScop : matchingScops.getScops())
        if (otherScop->getEntry() != scop.getEntry())
            companions[getJscopFileName(*otherScop)] = exportJscop(*otherScop);
    onlyRegion = "";
    return companions;
}

void simplifyScop(polly::Scop& scop) {
    polly::runSimplify(scop, 0);
    const bool hasForwarded = polly::runForwardOpTree(scop);
    if (polly::runDeLICM(scop) || hasForwarded)
        polly::runSimplify(scop, 1);
}

/// The parameter values for which Polly's run-time check would choose its own model of the region.
std::string formatAssumedContext(const polly::Scop& scop) {
    return polly::stringFromIslObj(scop.getAssumedContext()
                                       .subtract(scop.getInvalidContext())
                                       .gist_params(scop.getContext())
                                       .coalesce()
                                       .align_params(scop.getContext().get_space()));
}

/// No exception may pass through LLVM's pass manager.
void addReference(polly::Scop& scop, const Json& request, Json& output) {
    try {
        output.update(extractRegionReference(scop, request));
    } catch (const std::exception& error) {
        output["reference_error"] = error.what();
    }
}

/// No exception may pass through LLVM's pass manager.
Json runOptimizerRequest(const FunctionScops& functionScops, llvm::TargetTransformInfo& targetInfo,
                         const Json& request) {
    try {
        if (functionScops.getScops().size() != 1)
            throw InputError("it does not accept the kernel as one SCoP");
        return optimizeSkeletonScop(*functionScops.getScops().front(), targetInfo, request);
    } catch (const std::exception& error) {
        return {{"error", error.what()}};
    }
}

} // namespace

llvm::PreservedAnalyses ScopFinder::run(llvm::Function& function,
                                        llvm::FunctionAnalysisManager& analyses) const {
    auto& loopInfo = analyses.getResult<llvm::LoopAnalysis>(function);
    if (loopInfo.empty())
        return llvm::PreservedAnalyses::all();
    if (runsPreparation && polly::runCodePreparation(
                               function, &analyses.getResult<llvm::DominatorTreeAnalysis>(function),
                               &loopInfo, nullptr)) {
        llvm::PreservedAnalyses preservedAnalyses;
        preservedAnalyses.preserve<llvm::DominatorTreeAnalysis>();
        preservedAnalyses.preserve<llvm::LoopAnalysis>();
        analyses.invalidate(function, preservedAnalyses);
    }
    const FunctionScops functionScops(function, analyses);
    if (optimizerRequest) {
        (*output)["optimizer"] = runOptimizerRequest(
            functionScops, analyses.getResult<llvm::TargetIRAnalysis>(function), *optimizerRequest);
        return llvm::PreservedAnalyses::none();
    }
    for (const llvm::Loop* loop : functionScops.findRejectedLoops()) {
        const llvm::DebugLoc debugLocation = loop->getStartLoc();
        (*output)["rejected"].push_back(
            {{"function", getDemangledName(function)},
             {"loop", debugLocation ? "line " + std::to_string(debugLocation.getLine())
                                    : '%' + loop->getName().str()},
             {"reason", functionScops.getRejectionReason(*loop)}});
    }
    for (polly::Scop* scop : functionScops.getScops()) {
        if (runsSimplification)
            simplifyScop(*scop);
        if (scop->getMaxLoopDepth() == 0 || scop->isEmpty())
            continue;
        if (referenceRequest) {
            if (getJscopFileName(*scop) == referenceRequest->value("file", ""))
                addReference(*scop, *referenceRequest, *output);
            continue;
        }
        const bool isOnlyScop = functionScops.getScops().size() == 1;
        (*output)["scops"].push_back(
            {{"function", getDemangledName(function)},
             {"file", getJscopFileName(*scop)},
             {"alone", isOnlyScop},
             {"jscop", exportJscop(*scop)},
             {"lifted", liftBodies(*scop)},
             {"assumed", formatAssumedContext(*scop)},
             {"products", ParameterFactors(*scop).listProducts()},
             {"companions", isOnlyScop ? Json::object() : exportCompanionScops(*scop, analyses)}});
    }
    return llvm::PreservedAnalyses::none();
}

} // namespace lw
