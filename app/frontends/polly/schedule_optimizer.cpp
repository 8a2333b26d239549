#include "app/frontends/polly/schedule_optimizer.h"

#include "app/frontends/polly/optimized_loops.h"

#include <fmt/core.h>
#include <isl/schedule.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/TargetParser/Host.h>
#include <polly/ScheduleOptimizer.h>
#include <polly/ScopInfo.h>

namespace lw {
namespace {

/// Polly drops a statement that writes nothing, so such a block gets a store of its own.
std::string formatSkeletonBlock(const Json& request, std::size_t index) {
    std::string text = fmt::format("  br label %s{0}\ns{0}:\n", index);
    for (std::size_t position = 0; const Json& access : request["statements"][index]["accesses"]) {
        const std::size_t array = access["array"];
        text += fmt::format(
            fmt::runtime(access["is_write"].get<bool>() ? "  store {0} zeroinitializer, ptr %a{1}\n"
                                                        : "  %v{2}.{3} = load {0}, ptr %a{1}\n"),
            request["element_types"][array].get<std::string>(), array, index, position++);
    }
    const Json& accesses = request["statements"][index]["accesses"];
    if (accesses.empty() || !accesses.back()["is_write"].get<bool>())
        text += "  store i8 0, ptr %unused\n";
    return text;
}

/// Gives `statement` the domain and the accesses of `description`. Returns iteration of `statement`
/// -> iteration of the request's tuple.
isl::multi_aff replaceSkeletonStatement(polly::ScopStmt& statement, const Json& description,
                                        RequestIndices& indices) {
    const isl::ctx context = statement.getIslCtx();
    const isl::id statementId = statement.getDomainId();
    const isl::set domain =
        isl::set(context, description["domain"].get<std::string>()).set_tuple_id(statementId);
    statement.restrictDomain(domain);
    for (std::size_t position = 0; polly::MemoryAccess* access : statement) {
        // The store to %unused accesses nothing.
        isl::map relation = isl::map::empty(isl::manage(isl_space_add_dims(
            isl_space_from_domain(domain.get_space().release()), isl_dim_out, 1)));
        if (position < description["accesses"].size()) {
            const Json& accessJson = description["accesses"][position++];
            relation = isl::map(context, accessJson["relation"].get<std::string>());
            indices.accesses[access] = accessJson["index"];
        }
        access->setAccessRelation(relation.set_tuple_id(isl::dim::in, statementId)
                                      .set_tuple_id(isl::dim::out, access->getOriginalArrayId()));
    }
    return isl::manage(isl_multi_aff_set_tuple_name(
        isl_multi_aff_identity_on_domain_space(domain.get_space().release()), isl_dim_out,
        description["tuple"].get<std::string>().c_str()));
}

} // namespace

std::vector<const char*> getOptimizerOptions() {
    // Without the shift, a point loop runs over i instead of i mod 32, in the same order. The
    // default computeout is for the smaller SCoPs that Polly would cut a large kernel into.
    return {"-polly-process-unprofitable",
            "-polly-stmt-granularity=bb",
            "-polly-ignore-aliasing",
            "-polly-use-runtime-alias-checks=false",
            "-polly-isl-arg=--no-tile-shift-point-loops",
            "-polly-dependences-computeout=10000000",
            "-polly-vectorizer=stripmine"};
}

std::string buildSkeletonModule(const Json& request) {
    std::string text = fmt::format("target triple = \"{}\"\ndefine void @kernel(ptr %unused",
                                   llvm::sys::getProcessTriple());
    for (std::size_t array = 0; array < request.at("element_types").size(); ++array)
        text += fmt::format(", ptr %a{}", array);
    text +=
        ") #0 {\nentry:\n  br label %loop\nloop:\n  %i = phi i64 [0, %entry], [%next, %latch]\n";
    for (std::size_t index = 0; index < request.at("statements").size(); ++index)
        text += formatSkeletonBlock(request, index);
    std::string features;
    for (const auto& feature : llvm::sys::getHostCPUFeatures())
        features += fmt::format("{}{}{}", features.empty() ? "" : ",",
                                feature.getValue() ? '+' : '-', feature.getKey().str());
    return text +
           fmt::format("  br label %latch\nlatch:\n  %next = add nsw i64 %i, 1\n"
                       "  %repeats = icmp slt i64 %next, 100\n"
                       "  br i1 %repeats, label %loop, label %exit\nexit:\n  ret void\n}}\n"
                       "attributes #0 = {{ \"target-cpu\"=\"{}\" \"target-features\"=\"{}\" }}\n",
                       llvm::sys::getHostCPUName().str(), features);
}

Json optimizeSkeletonScop(polly::Scop& scop, llvm::TargetTransformInfo& targetInfo,
                          const Json& request) {
    const Json& statements = request.at("statements");
    if (scop.getSize() != statements.size())
        throw InputError(
            fmt::format("Polly models {} of the {} statements", scop.getSize(), statements.size()));
    RequestIndices indices;
    isl::union_pw_multi_aff toRequestTuples = isl::union_pw_multi_aff::empty(scop.getIslCtx());
    for (polly::ScopStmt& statement : scop) {
        const std::size_t index = std::stoul(statement.getBasicBlock()->getName().substr(1).str());
        indices.statements[&statement] = index;
        toRequestTuples = isl::manage(isl_union_pw_multi_aff_add_pw_multi_aff(
            toRequestTuples.release(),
            isl_pw_multi_aff_from_multi_aff(
                replaceSkeletonStatement(statement, statements.at(index), indices).release())));
    }
    scop.setScheduleTree(isl::manage(isl_schedule_pullback_union_pw_multi_aff(
        isl_schedule_read_from_str(scop.getIslCtx().get(),
                                   request.at("schedule").get<std::string>().c_str()),
        toRequestTuples.release())));

    polly::DependenceAnalysis::Result analysis = polly::runDependenceAnalysis(scop);
    const polly::Dependences& dependences =
        analysis.getDependences(polly::Dependences::AL_Statement);
    Json result{{"version", std::to_string(LLVM_VERSION_MAJOR)},
                {"has_dependences", dependences.hasValidDependences()}};
    if (dependences.hasValidDependences()) {
        polly::runIslScheduleOptimizer(scop, &targetInfo, analysis);
        result.update(describeOptimizedLoops(scop, dependences, indices));
    }
    return result;
}

} // namespace lw
