#include "model/formats/common/polly_optimizer.h"

#include "model/analysis/schedule_import.h"
#include "model/formats/common/frontend.h"
#include "model/history/imported_steps.h"
#include "model/kernel/schedule_export.h"
#include "model/support/json_input.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>

namespace lw {
namespace {

Json serializePollyAccesses(const Kernel& kernel, const Statement& statement) {
    Json accesses = Json::array();
    // Polly's matmul pattern expects the write last, as in LLVM IR.
    for (const AccessKind kind : {AccessKind::Read, AccessKind::Write})
        for (std::size_t index = 0; index < statement.accesses.size(); ++index) {
            const Access& access = statement.accesses[index];
            const bool isScalar = kernel.arrays[access.array].sizes.empty();
            // In LLVM IR, a scalar that is only read is a value and not an access.
            if (access.kind != kind || (isScalar && !isWritten(kernel, access.array)))
                continue;
            accesses.push_back(
                {{"index", index},
                 {"array", access.array},
                 {"is_write", kind == AccessKind::Write},
                 {"relation", formatIslObject(padTimeRelation(*access.accessRelation, 1))}});
        }
    return accesses;
}

/// Each scheduled statement becomes one of Polly's statements.
Json buildPollyOptimizerRequest(const Variant& start) {
    const Kernel& kernel = *start.kernel;
    Json request{{"element_types", Json::array()}, {"statements", Json::array()}};
    for (const Array& array : kernel.arrays) {
        const long bitCount = 8 * static_cast<long>(getByteSize(array.type));
        const char* floatingType = bitCount == 64 ? "double" : "float";
        request["element_types"].push_back(isFloating(array.type) ? floatingType
                                                                  : fmt::format("i{}", bitCount));
    }
    Schedule schedule = start.schedule;
    for (ScheduledStatement& scheduledStatement : schedule.scheduledStatements) {
        scheduledStatement.instances = (*scheduledStatement.instances).gist_params(*kernel.context);
        request["statements"].push_back(
            {{"tuple", makeScheduledStatementId(request["statements"].size()).name()},
             {"domain", scheduledStatement.instances.getText()},
             {"accesses",
              serializePollyAccesses(kernel, kernel.statements[scheduledStatement.statement])}});
    }
    request["schedule"] = formatIslObject(buildScheduleTree(schedule));
    return request;
}

Pack makePollyPack(const Kernel& kernel, const Statement& statement, std::size_t access) {
    const std::size_t array = statement.accesses.at(access).array;
    Pack pack{.array = array, .contiguousDimension = kernel.arrays[array].sizes.size() - 1};
    if (std::ranges::count(statement.accesses, array, &Access::array) > 1)
        pack.access = access;
    return pack;
}

/// Polly copies megabytes of B at once, as one panel for each strip of the vectorized loop. That is
/// too much for `pack`, so the outermost copy moves to that loop, where it is one panel.
void moveOutermostPackToPanel(std::vector<LoopDimension>& loopDimensions) {
    const auto packedLoop = std::ranges::find_if(
        loopDimensions, [](const LoopDimension& loop) { return !loop.packs.empty(); });
    const auto vectorizedLoop =
        std::find_if(packedLoop, loopDimensions.end(),
                     [](const LoopDimension& loop) { return loop.annotations.vectorWidth > 0; });
    if (vectorizedLoop != loopDimensions.end())
        std::swap(packedLoop->packs, vectorizedLoop->packs);
}

/// Returns Polly's loops as they are, without names and including redundant ones.
Schedule readPollyLoops(const Variant& start, const Json& output) {
    const Kernel& kernel = *start.kernel;
    Schedule schedule;
    std::vector<std::size_t> previousLoops;
    for (const Json& leaf : output.at("statements")) {
        const ScheduledStatement& original =
            start.schedule.scheduledStatements.at(leaf.at("index"));
        ScheduledStatement scheduledStatement{original.statement, original.instances};
        std::vector<std::size_t> loops;
        for (const Json& dimension : leaf.at("dimensions")) {
            const Json& loop = output.at("loops").at(loops.emplace_back(dimension.at("loop")));
            LoopDimension loopDimension;
            loopDimension.scheduleFunction =
                callIsl(isl_aff_align_params,
                        isl::aff(getIslContext(), dimension.at("function").get<std::string>()),
                        (*kernel.context).space());
            loopDimension.annotations.isParallel = loop.at("is_parallel");
            loopDimension.annotations.vectorWidth = loop.at("vector_width");
            loopDimension.annotations.unrollFactor = loop.at("jam_factor");
            loopDimension.annotations.isJammed = loopDimension.annotations.unrollFactor > 0;
            for (const Json& access : dimension.at("packed_accesses"))
                loopDimension.packs.push_back(
                    makePollyPack(kernel, kernel.statements[original.statement], access));
            scheduledStatement.loopDimensions.push_back(std::move(loopDimension));
        }
        moveOutermostPackToPanel(scheduledStatement.loopDimensions);
        scheduledStatement.sharedDepth =
            std::ranges::mismatch(loops, previousLoops).in1 - loops.begin();
        previousLoops = std::move(loops);
        schedule.scheduledStatements.push_back(std::move(scheduledStatement));
    }
    return schedule;
}

Schedule normalizePollyLoops(const Kernel& kernel, const Schedule& loops) {
    std::vector<ScheduledStatement> scheduledStatements;
    std::vector<isl::map> times;
    for (const isl::multi_aff& timeVector : computeTimeVectors(loops)) {
        const ScheduledStatement& scheduledStatement = loops.scheduledStatements[times.size()];
        scheduledStatements.push_back({scheduledStatement.statement, scheduledStatement.instances});
        times.push_back(normalizeRelation(kernel, kernel.statements[scheduledStatement.statement],
                                          timeVector.as_map()));
    }
    return {buildNestFromTimes(kernel, scheduledStatements, times)};
}

std::vector<std::string> describePollyRun(const Kernel& kernel, const Json& output,
                                          const ImportedSteps& imported) {
    const std::string polly = fmt::format("Polly {} (-polly-parallel -polly-vectorizer=stripmine)",
                                          output.at("version").get<std::string>());
    std::vector<std::string> notes;
    if (imported.steps.empty())
        notes.push_back(polly + " keeps the original schedule.");
    else
        notes.push_back(polly + " chose this schedule. Its time is that of Loopwright's code, not "
                                "of Polly's own code generation.");
    if (output.at("has_matmul"))
        notes.emplace_back("In a matrix product, Polly packs all panels of a tile at once and "
                           "leaves its unrolled register tile to LLVM's vectorizer. The steps pack "
                           "one panel of the right operand at a time, and use jam and vectorize.");
    if (std::ranges::any_of(kernel.statements, [](const Statement& statement) {
            return !statement.unsupportedReason.empty() ||
                   std::ranges::any_of(statement.accesses, &Access::isIndirect);
        }))
        notes.emplace_back("In a compiler, Polly would by default skip the loops that have "
                           "data-dependent subscripts or code that is not lifted.");
    if (!imported.isComplete)
        notes.emplace_back("A part that no ordinary steps express remains a schedule step.");
    notes.append_range(imported.omissions);
    return notes;
}

} // namespace

PollySteps runPollyOptimizer(const Variant& start, const ToolRunner& runTool,
                             const std::stop_token& stopToken) {
    const Json request = withBudget(analysisBudget, "describing the kernel to Polly",
                                    [&] { return buildPollyOptimizerRequest(start); });
    const ToolResult result = runFrontend(runTool, {.toolName = "loopwright-polly",
                                                    .arguments = {"optimize", "as-is", "kernel"},
                                                    .input = request.dump(),
                                                    .stopToken = stopToken});
    if (result.exitStatus != 0)
        throw UnsupportedInput("Polly cannot optimize this kernel: " +
                               parseFrontendMessage(result.errorOutput).message);
    const Json output = parseJson(result.output).at("optimizer");
    if (output.contains("error"))
        throw UnsupportedInput("Polly cannot optimize this kernel: " +
                               output["error"].get<std::string>());
    if (!output.at("has_dependences"))
        return PollySteps{.isComplete = true,
                          .notes = {"Polly keeps the original schedule, because its dependence "
                                    "analysis exceeds -polly-dependences-computeout."}};
    const auto [loops, order] = withBudget(analysisBudget, "reading Polly's schedule", [&] {
        const Schedule schedule = readPollyLoops(start, output);
        return std::pair(schedule, normalizePollyLoops(*start.kernel, schedule));
    });
    const ImportedSteps imported = importSchedule(start, order, loops, IllegalAnnotations::Omit);
    return {imported.steps, imported.isComplete, describePollyRun(*start.kernel, output, imported)};
}

} // namespace lw
