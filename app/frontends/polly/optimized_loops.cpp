#include "app/frontends/polly/optimized_loops.h"

#include <isl/schedule_node.h>
#include <polly/DependenceInfo.h>
#include <polly/ScopInfo.h>
#include <polly/Support/GICHelper.h>
#include <polly/Support/ISLTools.h>

#include <bit>
#include <ranges>
#include <set>

namespace lw {
namespace {

/// One member of a band.
struct BandLoop {
    isl::union_pw_aff function;
    bool isOutermostParallel = false;
    bool hasInnerLoop = false;
    long vectorWidth = 0;
    long jamFactor = 0;
    /// The arrays that copy statements fill at the start of each iteration.
    std::set<const polly::ScopArrayInfo*> packedArrays;
};

/// What encloses a node of the tree. Loops are indices of BandLoops.
struct TreePath {
    std::vector<std::size_t> loops;
    std::vector<std::size_t> stripLoops;   ///< The innermost band that isolates full strips.
    std::size_t firstLaneDepth = SIZE_MAX; ///< From this depth on, loops run within one strip.
    bool isInParallelLoop = false;
};

std::vector<polly::ScopStmt*> listNodeStatements(const isl::schedule_node& node) {
    std::vector<polly::ScopStmt*> statements;
    for (const isl::set& instances : node.get_domain().get_set_list())
        statements.push_back(static_cast<polly::ScopStmt*>(instances.get_tuple_id().get_user()));
    return statements;
}

isl::aff extractStatementFunction(const isl::union_pw_aff& function,
                                  const polly::ScopStmt& statement) {
    const isl::pw_aff pieces = isl::manage(isl_pw_aff_coalesce(isl_union_pw_aff_extract_pw_aff(
        function.get(),
        isl_space_add_dims(isl_space_from_domain(statement.getDomainSpace().release()), isl_dim_out,
                           1))));
    if (isl_pw_aff_n_piece(pieces.get()) != 1)
        throw InputError("its schedule has a piecewise loop: " + polly::stringFromIslObj(pieces));
    isl::aff result;
    pieces.foreach_piece([&](const isl::set&, const isl::aff& value) {
        result = isl::manage(
                     isl_multi_aff_reset_tuple_id(isl_multi_aff_from_aff(value.copy()), isl_dim_in))
                     .at(0);
        return isl::stat::ok();
    });
    return result;
}

/// Returns the width for which `strip` is floor(`lane` / width), or 0.
long findStripWidth(const isl::aff& strip, const isl::aff& lane) {
    constexpr long maxWidth = 64;
    for (long width = 1; width <= maxWidth; ++width) {
        const isl::aff candidate =
            isl::manage(isl_aff_floor(isl_aff_scale_down_ui(lane.copy(), width)));
        if (isl::manage(isl_aff_ne_set(candidate.copy(), strip.copy())).is_empty().is_true())
            return width;
    }
    return 0;
}

class OptimizedLoopReader {
public:
    OptimizedLoopReader(const polly::Dependences& dependences, const RequestIndices& indices)
        : dependences_(dependences), indices_(indices) {}

    Json describeTree(const isl::schedule& schedule) {
        visitNode(schedule.get_root(), {});
        // The tree omits a statement that has no instances.
        for (const std::size_t index : indices_.statements | std::views::values)
            if (!visitedStatements_.contains(index))
                statements_.push_back({{"index", index}, {"dimensions", Json::array()}});
        Json loops = Json::array();
        for (const BandLoop& loop : loops_)
            loops.push_back({{"is_parallel", loop.isOutermostParallel && loop.hasInnerLoop},
                             {"vector_width", loop.vectorWidth},
                             {"jam_factor", loop.jamFactor}});
        return {{"has_matmul", hasMatmul_}, {"loops", loops}, {"statements", statements_}};
    }

private:
    void visitNode(const isl::schedule_node& node, TreePath path) {
        switch (isl_schedule_node_get_type(node.get())) {
        case isl_schedule_node_leaf: addLeaf(node, path); return;
        case isl_schedule_node_band: addBand(node, path); break;
        case isl_schedule_node_mark: {
            const std::string name =
                isl::manage(isl_schedule_node_mark_get_id(node.get())).get_name();
            if (name == "SIMD" || name == "Register tiling - Points")
                path.firstLaneDepth = std::min(path.firstLaneDepth, path.loops.size());
            hasMatmul_ |= name == "Register tiling - Points";
            break;
        }
        default: break;
        }
        for (int child = 0; child < isl_schedule_node_n_children(node.get()); ++child)
            visitNode(node.child(child), path);
    }

    /// The test of Polly's AST generator, whose own run takes seconds for an unrolled matmul.
    bool isParallelLoop(const isl::schedule_node& band, const TreePath& path) const {
        isl::union_set instances = isl::union_set::empty(band.ctx());
        for (const polly::ScopStmt* statement : listNodeStatements(band))
            if (!statement->isCopyStmt())
                instances = instances.unite(statement->getDomain());
        isl::union_map outerTimes;
        isl::union_map loopTimes;
        isl::union_map times = isl::manage(isl_union_map_from_domain(instances.copy()));
        for (const std::size_t loop : path.loops) {
            outerTimes = times;
            loopTimes = isl::manage(isl_union_map_from_union_pw_aff(loops_[loop].function.copy()));
            times = times.flat_range_product(loopTimes);
        }
        // The AST has no loop for a member that has one iteration.
        return !outerTimes.reverse().apply_range(loopTimes).is_single_valued().is_true() &&
               dependences_.isParallel(times.get(),
                                       dependences_
                                           .getDependences(polly::Dependences::TYPE_RAW |
                                                           polly::Dependences::TYPE_WAR |
                                                           polly::Dependences::TYPE_WAW)
                                           .release());
    }

    void addBand(const isl::schedule_node& band, TreePath& path) {
        const isl::multi_union_pw_aff functions =
            isl::manage(isl_schedule_node_band_get_partial_schedule(band.get()));
        const bool isLaneBand = path.firstLaneDepth <= path.loops.size();
        std::vector<std::size_t> members;
        for (int member = 0; member < isl_schedule_node_band_n_member(band.get()); ++member) {
            if (!path.loops.empty())
                loops_[path.loops.back()].hasInnerLoop = true;
            path.loops.push_back(members.emplace_back(loops_.size()));
            loops_.push_back({.function = functions.at(member)});
            if (!path.isInParallelLoop && !isLaneBand)
                path.isInParallelLoop = loops_.back().isOutermostParallel =
                    isParallelLoop(band, path);
        }
        if (!isLaneBand && isl::manage(isl_schedule_node_band_get_ast_build_options(band.get()))
                               .is_empty()
                               .is_false())
            path.stripLoops = std::move(members);
    }

    void addLeaf(const isl::schedule_node& leaf, const TreePath& path) {
        std::map<std::size_t, const polly::ScopStmt*> statementsByIndex;
        for (const polly::ScopStmt* statement : listNodeStatements(leaf))
            if (!statement->isCopyStmt())
                statementsByIndex[indices_.statements.at(statement)] = statement;
            else if (!path.loops.empty())
                for (const polly::MemoryAccess* access : *statement)
                    if (access->isWrite())
                        loops_[path.loops.back()].packedArrays.insert(
                            access->getLatestScopArrayInfo());
        for (const auto& [index, statement] : statementsByIndex) {
            if (!visitedStatements_.insert(index).second)
                throw InputError("its schedule splits a statement");
            statements_.push_back(
                {{"index", index}, {"dimensions", describeDimensions(*statement, path)}});
        }
    }

    /// Replaces each strip loop in `functions` by its lane loop, and annotates it. The innermost
    /// lanes are a vector if their count allows it, and the others are jammed.
    void mergeLanes(std::map<std::size_t, isl::aff>& functions, const TreePath& path) {
        bool isInnermost = true;
        for (std::size_t depth = path.loops.size(); depth-- > path.firstLaneDepth;) {
            const isl::aff lane = functions.at(path.loops[depth]);
            for (const std::size_t stripLoop : path.stripLoops) {
                const long width = findStripWidth(functions.at(stripLoop), lane);
                if (width == 0)
                    continue;
                functions[stripLoop] = lane;
                functions.erase(path.loops[depth]);
                // A constant fits several widths.
                if (width > 1 && isl_aff_is_cst(lane.get()) == isl_bool_false) {
                    const bool isVector = std::exchange(isInnermost, false) &&
                                          std::has_single_bit(static_cast<unsigned long>(width));
                    (isVector ? loops_[stripLoop].vectorWidth : loops_[stripLoop].jamFactor) =
                        width;
                }
                break;
            }
        }
    }

    Json describeDimensions(const polly::ScopStmt& statement, const TreePath& path) {
        std::map<std::size_t, isl::aff> functions; // Inner loops have higher indices.
        for (const std::size_t loop : path.loops)
            functions[loop] = extractStatementFunction(loops_[loop].function, statement);
        mergeLanes(functions, path);
        Json dimensions = Json::array();
        for (const auto& [loop, function] : functions) {
            Json packedAccesses = Json::array();
            for (const polly::MemoryAccess* access : statement)
                if (loops_[loop].packedArrays.contains(access->getLatestScopArrayInfo()))
                    packedAccesses.push_back(indices_.accesses.at(access));
            dimensions.push_back({{"loop", loop},
                                  {"function", polly::stringFromIslObj(function)},
                                  {"packed_accesses", packedAccesses}});
        }
        return dimensions;
    }

    const polly::Dependences& dependences_;
    const RequestIndices& indices_;
    std::vector<BandLoop> loops_;
    Json statements_ = Json::array();
    std::set<std::size_t> visitedStatements_;
    bool hasMatmul_ = false;
};

} // namespace

Json describeOptimizedLoops(polly::Scop& scop, const polly::Dependences& dependences,
                            const RequestIndices& indices) {
    return OptimizedLoopReader(dependences, indices).describeTree(scop.getScheduleTree());
}

} // namespace lw
