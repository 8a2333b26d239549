#include "model/reports/outline.h"

#include "model/analysis/loop_traits.h"
#include "model/analysis/synthetic_bodies.h"
#include "model/kernel/access_functions.h"
#include "model/kernel/body_text.h"
#include "model/polyhedral/thread_cache.h"
#include "model/reports/nest_text.h"
#include "model/reports/work_group_rows.h"
#include "model/support/errors.h"
#include "model/support/text.h"
#include "model/vectorization/vectorization.h"

#include <algorithm>

namespace lw {
namespace {

std::vector<std::string> formatStatementBodies(const Kernel& kernel) {
    std::vector<std::string> texts;
    for (const Statement& statement : kernel.statements) {
        if (const Body body = getEffectiveBody(kernel, statement); !body.empty())
            texts.push_back(joinStrings(formatBodyLines(kernel, statement, body), " "));
        else if (!statement.unsupportedReason.empty())
            texts.push_back("not lifted: " + replaceControlCharacters(statement.unsupportedReason));
        else if (statement.accesses.empty())
            texts.emplace_back("accesses no memory");
        else
            texts.push_back("reads " + joinStrings(formatAccesses(kernel, statement), ", "));
    }
    return texts;
}

/// Uses the syntax of the pack step.
std::string formatPack(const Kernel& kernel, const Statement& statement, const Pack& pack) {
    const Array& array = kernel.arrays[pack.array];
    std::string text =
        "pack " + (pack.access ? formatAccesses(kernel, statement)[*pack.access] : array.label);
    if (pack.contiguousDimension + 1 < array.sizes.size())
        text += " transpose";
    if (pack.contiguousDimension + 2 < array.sizes.size())
        text += ' ' + std::to_string(pack.contiguousDimension);
    return pack.padding > 0 ? text + " pad " + std::to_string(pack.padding) : text;
}

std::vector<std::string> formatPacks(const Variant& variant, ScheduleNode loop) {
    const Kernel& kernel = *variant.kernel;
    std::vector<std::string> texts;
    for (std::size_t index = loop.begin; index < loop.end; ++index) {
        const ScheduledStatement& scheduledStatement = variant.schedule.scheduledStatements[index];
        for (const Pack& pack : scheduledStatement.loopDimensions[loop.depth].packs)
            if (std::string text =
                    formatPack(kernel, kernel.statements[scheduledStatement.statement], pack);
                !std::ranges::contains(texts, text))
                texts.push_back(std::move(text));
    }
    return texts;
}

bool hasVectorLoop(const Schedule& schedule, ScheduleNode loop) {
    for (std::size_t index = loop.begin; index < loop.end; ++index)
        for (const LoopDimension& loopDimension :
             schedule.scheduledStatements[index].loopDimensions)
            if (loopDimension.annotations.vectorWidth > 0)
                return true;
    return false;
}

} // namespace

std::vector<std::string> formatAnnotations(LoopAnnotations annotations) {
    std::vector<std::string> texts;
    if (annotations.isParallel)
        texts.emplace_back("parallel");
    if (annotations.vectorWidth > 0)
        texts.push_back("vector " + std::to_string(annotations.vectorWidth));
    if (annotations.unrollFactor > 0)
        texts.push_back((annotations.isJammed ? "jam " : "unroll ") +
                        std::to_string(annotations.unrollFactor));
    return texts;
}

std::string formatRowNotes(const OutlineRow& row) {
    std::vector<std::string> notes{row.hasSyntheticBody ? "synthetic body" : "",
                                   row.indexFunctions};
    std::erase(notes, "");
    return joinStrings(notes, "; ");
}

std::string formatRowDetails(const OutlineRow& row) {
    std::vector<std::string> details{formatRowNotes(row),
                                     row.guard.empty() ? "" : "if " + row.guard};
    std::erase(details, "");
    return joinStrings(details, "; ");
}

std::vector<OutlineRow> buildOutline(const Variant& variant) {
    thread_local ObjectCache<Kernel, std::vector<std::string>> bodyCache;
    const Kernel& kernel = *variant.kernel;
    const auto bodies = bodyCache.getOrCompute(variant.kernel, [&] {
        return withBudget(analysisBudget, "printing the statements",
                          [&] { return formatStatementBodies(kernel); });
    });
    std::vector<bool> parallelFlags;
    try {
        parallelFlags = findParallelLoops(variant);
    } catch (const LimitExceeded&) {
        parallelFlags.clear(); // The rows then show parallelism as unknown.
    }

    std::vector<OutlineRow> rows;
    NestTextBuilder textBuilder(variant);
    std::size_t loopIndex = 0;
    for (const ScheduleNode node : getScheduleNodes(variant.schedule)) {
        const ScheduledStatement& scheduledStatement =
            variant.schedule.scheduledStatements[node.begin];
        const Statement& statement = kernel.statements[scheduledStatement.statement];
        OutlineRow row{node, scheduledStatement.statement, isLoop(variant.schedule, node)};
        if (row.isLoop) {
            const NestTextBuilder::LoopText& loopText = textBuilder.enterLoop(node);
            row.name = loopText.name;
            row.text = loopText.range.text;
            row.annotations = scheduledStatement.loopDimensions[node.depth].annotations;
            row.packs = formatPacks(variant, node);
            row.isVectorCandidate =
                !hasVectorLoop(variant.schedule, node) &&
                !involvesFloor(*scheduledStatement.loopDimensions[node.depth].scheduleFunction);
            if (!parallelFlags.empty())
                row.isParallel = parallelFlags[loopIndex++];
        } else {
            row.name = statement.label;
            row.text = (*bodies)[scheduledStatement.statement];
            NestTextBuilder::StatementText statementText = textBuilder.formatStatement(node.begin);
            row.indexFunctions = std::move(statementText.indexFunctions);
            row.guard = std::move(statementText.guard);
            row.hasSyntheticBody = !statement.body && statement.unsupportedReason.empty();
        }
        rows.push_back(std::move(row));
    }
    if (kernel.workGroups)
        annotateWorkGroupRows(rows, variant);
    return rows;
}

std::vector<OutlineRow> addVectorVerdicts(std::vector<OutlineRow> rows, const Variant& variant) {
    try {
        const std::vector<bool> verdicts = findVectorizableLoops(variant);
        for (std::size_t loop = 0; OutlineRow& row : rows)
            if (row.isLoop)
                row.isVectorizable = verdicts[loop++];
    } catch (const LimitExceeded&) {
        return rows; // They then have no verdict.
    }
    return rows;
}

} // namespace lw
