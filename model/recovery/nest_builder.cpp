#include "model/recovery/nest_builder.h"

#include "model/kernel/schedule_export.h"
#include "model/recovery/splitting.h"
#include "model/recovery/tile_bands.h"
#include "model/steps/reschedule.h"

#include <algorithm>
#include <bitset>
#include <utility>

namespace lw::recovery {
namespace {

/// Returns, for each scheduled statement and depth, the first scheduled statement of its node.
std::vector<std::vector<long>> computeNodePositions(const Schedule& schedule) {
    std::vector<std::vector<long>> positions(schedule.scheduledStatements.size());
    for (const ScheduleNode node : getScheduleNodes(schedule))
        for (const std::size_t index : getIndices(node))
            positions[index].push_back(static_cast<long>(node.begin));
    return positions;
}

/// Omits the threads that a file declares, which applyStep places by itself.
LoopAnnotations getStepAnnotations(const LoopDimension& loop) {
    LoopAnnotations annotations = loop.annotations;
    if (std::exchange(annotations.isParallelByDeclaration, false))
        annotations.isParallel = false;
    return annotations;
}

/// Bit j of element i says that some instance of piece i may run before one of piece j.
using PrecedenceGraph = std::vector<std::bitset<32>>;

/// Returns a key for each piece that is equal within a cycle of `graph`, and otherwise increases
/// along its edges.
std::vector<long> computeComponentKeys(PrecedenceGraph graph) {
    for (std::size_t middle = 0; middle < graph.size(); ++middle)
        for (auto& successors : graph)
            if (successors[middle])
                successors |= graph[middle];
    std::vector<long> keys(graph.size());
    for (std::size_t piece = 0; piece < graph.size(); ++piece) {
        std::size_t firstInCycle = 0;
        while (!graph[piece][firstInCycle] || !graph[firstInCycle][piece])
            ++firstInCycle;
        keys[piece] = static_cast<long>(firstInCycle) -
                      static_cast<long>(graph[piece].count() * graph.size());
    }
    return keys;
}

class NestBuilder {
public:
    NestBuilder(ScriptBuilder& builder, const Schedule& target)
        : builder_(builder), target_(target) {}

    std::set<std::size_t> build(const std::vector<ScheduleNode>& remainders) {
        std::set<std::size_t> remainderStatements;
        std::vector<std::vector<long>> positions = computeNodePositions(target_);
        for (const ScheduleNode remainder : remainders) {
            const std::set<std::size_t> statements = getStatements(target_, remainder);
            builder_.tryAppend(
                makePartialScheduleStep({builder_.getVariant().kernel, target_}, statements));
            remainderStatements.insert_range(statements);
            for (const std::size_t index : getIndices(remainder))
                positions[index].front() = positions[remainder.begin].front();
        }
        std::set<std::size_t> failedStatements =
            splitIntoPieces(builder_, target_, remainderStatements);
        if (!failedStatements.empty())
            return failedStatements;
        for (Piece& piece : builder_.pieces) {
            piece.targetPositions = positions[piece.targetIndex];
            for (const LoopDimension& loop : getTargetLoops(piece))
                piece.targetRows.push_back(builder_.symbols.convertCached(loop.scheduleFunction));
        }

        for (const ScheduleNode nest : sortByPosition({0, builder_.pieces.size(), 0}, 0)) {
            const std::set<std::size_t> statements = getStatements(builder_.getSchedule(), nest);
            try {
                if (remainderStatements.contains(*statements.begin()))
                    matchAnnotations(nest);
                else
                    buildNode(nest, 0);
            } catch (const DiagnosticError&) {
                failedStatements.insert_range(statements);
            }
        }
        if (failedStatements.empty() && hasTargetAnnotations())
            applyAnnotations();
        return failedStatements;
    }

private:
    const std::vector<LoopDimension>& getTargetLoops(const Piece& piece) const {
        return target_.scheduledStatements[piece.targetIndex].loopDimensions;
    }

    std::vector<ScheduleNode> sortByPosition(ScheduleNode group, std::size_t targetDepth) {
        std::vector<long> keys;
        keys.reserve(group.end - group.begin);
        for (const std::size_t index : getIndices(group))
            keys.push_back(builder_.pieces[index].targetPositions[targetDepth]);
        return builder_.sortByKeys(group, keys);
    }

    /// Returns the target's loops that all of `group` shares, from `targetDepth` inwards.
    std::vector<GroupRow> collectTargetRows(ScheduleNode group, std::size_t targetDepth) const {
        const auto pieces =
            std::span(builder_.pieces).subspan(group.begin, group.end - group.begin);
        std::vector<GroupRow> rows;
        for (std::size_t depth = targetDepth;
             std::ranges::all_of(pieces,
                                 [&](const Piece& piece) {
                                     return depth < piece.targetRows.size() &&
                                            piece.targetPositions[depth] ==
                                                pieces.front().targetPositions[depth];
                                 });
             ++depth) {
            GroupRow& row = rows.emplace_back();
            for (const Piece& piece : pieces)
                row.push_back(piece.targetRows[depth]);
        }
        return rows;
    }

    /// If `row` is one function of the outer loops plus a constant for each piece, so that a loop
    /// over it is only a sequence, returns the rank of each constant.
    std::optional<std::vector<long>> findSequenceKeys(ScheduleNode group, const GroupRow& row) {
        const std::size_t mainPiece = builder_.findMainPiece(group);
        const std::optional<Form> offset =
            builder_.expressInOuterLoops(mainPiece, group.depth, row[mainPiece - group.begin]);
        if (!offset)
            return std::nullopt;
        std::vector<Fraction> constants;
        for (const std::size_t index : getIndices(group)) {
            const std::optional<Form> difference = builder_.expressInOuterLoops(
                index, group.depth,
                addMultiple(row[index - group.begin],
                            builder_.symbols.substitute(*offset, builder_.getRows(index)), -1));
            if (!difference || !isConstant(*difference))
                return std::nullopt;
            constants.push_back(getCoefficient(*difference, constantSymbol));
        }
        std::vector<Fraction> sortedConstants = constants;
        std::ranges::sort(sortedConstants);
        std::vector<long> keys(constants.size());
        std::ranges::transform(constants, keys.begin(), [&](Fraction constant) {
            return std::ranges::lower_bound(sortedConstants, constant) - sortedConstants.begin();
        });
        return keys;
    }

    /// Returns keys that divide `group` into parts that the target's loop runs one after the other,
    /// so that they need not be fused. Returns nullopt if there is only one part.
    std::optional<std::vector<long>> findConsecutiveParts(ScheduleNode group,
                                                          std::size_t targetDepth) {
        PrecedenceGraph graph(group.end - group.begin);
        const auto isDetermined = [&](std::size_t index) {
            return builder_
                .expressInOuterLoops(index, group.depth,
                                     builder_.pieces[index].targetRows[targetDepth])
                .has_value();
        };
        if (graph.size() == 1 || graph.size() > graph.front().size() ||
            (builder_.isSingleLoop(group) && !std::ranges::all_of(getIndices(group), isDetermined)))
            return std::nullopt;
        std::vector<isl::map> outerToTime;
        outerToTime.reserve(graph.size());
        for (const std::size_t index : getIndices(group)) {
            const ScheduledStatement& statement = builder_.getSchedule().scheduledStatements[index];
            const Piece& piece = builder_.pieces[index];
            const isl::set instances = *statement.instances;
            outerToTime.push_back(
                makeMultiAff(
                    instances.space(),
                    {*getTargetLoops(piece)[targetDepth].scheduleFunction,
                     makeConstantAff(instances.space(), piece.targetPositions[targetDepth + 1])})
                    .as_map()
                    .intersect_domain(instances)
                    .apply_domain(getInductionVariables(statement, group.depth).as_map()));
        }
        const isl::map isNotLater = callIsl(isl_map_lex_le, outerToTime.front().space().range());
        for (std::size_t first = 0; first < graph.size(); ++first)
            for (std::size_t second = 0; second < graph.size(); ++second)
                graph[first][second] =
                    first == second ||
                    !outerToTime[first].apply_range(isNotLater).is_disjoint(outerToTime[second]);
        std::vector<long> keys = computeComponentKeys(graph);
        if (std::ranges::count(keys, keys.front()) == std::ssize(keys))
            return std::nullopt;
        return keys;
    }

    /// Whether `group` is one loop that has a single iteration.
    bool isRedundantLoop(ScheduleNode group) {
        if (!builder_.isSingleLoop(group))
            return false;
        GroupRow row;
        row.reserve(group.end - group.begin);
        for (const std::size_t index : getIndices(group))
            row.push_back(builder_.getRows(index)[group.depth]);
        const std::optional<std::vector<long>> keys = findSequenceKeys(group, row);
        return keys && std::ranges::max(*keys) == 0;
    }

    void buildBody(ScheduleNode group, std::size_t targetDepth) {
        for (const ScheduleNode child : sortByPosition(group, targetDepth))
            buildNode(child, targetDepth);
    }

    /// `group` has the pieces of one loop or statement of the target. Its depth differs from
    /// `targetDepth` by the loops with a single iteration that only one of the schedules has.
    void buildNode(ScheduleNode group, std::size_t targetDepth) {
        const std::vector<GroupRow> rows = collectTargetRows(group, targetDepth);
        if (rows.empty())
            return;
        if (const std::optional<std::vector<long>> keys = findSequenceKeys(group, rows.front())) {
            for (const ScheduleNode child : builder_.sortByKeys(group, *keys))
                buildBody(child, targetDepth + 1);
            return;
        }
        if (const std::optional<std::vector<long>> keys =
                findConsecutiveParts(group, targetDepth)) {
            for (const ScheduleNode part : builder_.sortByKeys(group, *keys))
                buildNode(part, targetDepth);
            return;
        }
        while (isRedundantLoop(group) && !isInnermost(builder_.getSchedule(), group))
            ++group.depth;
        const LoopAnnotations annotations =
            getStepAnnotations(getTargetLoops(builder_.pieces[group.begin])[targetDepth]);
        buildLoop(builder_, group, rows,
                  annotations.vectorWidth > 0 || annotations.unrollFactor > 0 ? Precision::Index
                                                                              : Precision::Order);
        for (const std::size_t index : getIndices(group))
            builder_.pieces[index].annotationsByDepth[group.depth] = annotations;
        buildBody({group.begin, group.end, group.depth + 1}, targetDepth + 1);
    }

    /// Copies the annotations of the target's loops that a `schedule` step has reproduced.
    void matchAnnotations(ScheduleNode group) {
        for (const std::size_t index : getIndices(group)) {
            Piece& piece = builder_.pieces[index];
            const std::vector<Form> rows = builder_.getRows(index);
            const std::size_t equalCount =
                std::ranges::mismatch(rows, piece.targetRows).in1 - rows.begin();
            for (std::size_t depth = 0; depth < equalCount; ++depth)
                piece.annotationsByDepth[depth] = getStepAnnotations(getTargetLoops(piece)[depth]);
        }
    }

    bool hasTargetAnnotations() const {
        return std::ranges::any_of(getLoops(target_), [&](ScheduleNode loop) {
            return getStepAnnotations(getLoopDimension(target_, loop)) != LoopAnnotations();
        });
    }

    void applyAnnotations() {
        const std::vector<ScheduleNode> loops = getLoops(builder_.getSchedule());
        const auto getExpected = [&](ScheduleNode loop) {
            return builder_.pieces[loop.begin].annotationsByDepth[loop.depth];
        };
        const auto isDifferent = [&](ScheduleNode loop) {
            return getStepAnnotations(getLoopDimension(builder_.getSchedule(), loop)) !=
                   getExpected(loop);
        };
        const auto formatLoop = [&](ScheduleNode loop) {
            return builder_.formatLoop(builder_.findMainPiece(loop), loop.depth);
        };
        for (const ScheduleNode loop : loops)
            if (isDifferent(loop))
                builder_.tryAppend({"serial", {formatLoop(loop)}});
        for (const ScheduleNode loop : loops) {
            if (!isDifferent(loop))
                continue;
            const LoopAnnotations expected = getExpected(loop);
            if (expected.isParallel)
                builder_.tryAppend({"parallel", {formatLoop(loop)}});
            if (expected.unrollFactor > 0)
                builder_.tryAppend({expected.isJammed ? "jam" : "unroll",
                                    {formatLoop(loop), expected.unrollFactor}});
            if (expected.vectorWidth > 0)
                builder_.tryAppend({"vectorize", {formatLoop(loop), expected.vectorWidth}});
        }
    }

    ScriptBuilder& builder_;
    const Schedule& target_;
};

} // namespace

std::set<std::size_t> buildNests(ScriptBuilder& builder, const Schedule& target,
                                 const std::vector<ScheduleNode>& remainders) {
    return NestBuilder(builder, target).build(remainders);
}

} // namespace lw::recovery
