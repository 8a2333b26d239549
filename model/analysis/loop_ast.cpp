#include "model/analysis/loop_ast.h"

#include "model/analysis/private_scalars.h"
#include "model/kernel/schedule_export.h"

#include <algorithm>

namespace lw {
namespace {

/// No parameter name can start with this character.
constexpr char inductionVariablePrefix = '@';
constexpr char bodyMarkSuffix = 'b';

isl::schedule_node_band isolateIterations(const isl::schedule_node_band& band,
                                          const isl::set& isolatedIterations,
                                          ScheduleNode stripLoop) {
    const isl::map outerToStrip =
        callIsl(isl_map_move_dims, callIsl(isl_map_from_range, isolatedIterations), isl_dim_in, 0,
                isl_dim_out, 0, stripLoop.depth);
    return band.set_ast_build_options(
        callIsl(isl_set_set_tuple_name, outerToStrip.wrap(), "isolate"));
}

} // namespace

isl::set computeFullStrips(Schedule schedule, ScheduleNode stripLoop) {
    const long width = getLoopDimension(schedule, stripLoop).stripWidth;
    for (std::size_t index = stripLoop.begin; index < stripLoop.end; ++index) {
        std::vector<LoopDimension>& loopDimensions =
            schedule.scheduledStatements[index].loopDimensions;
        loopDimensions[stripLoop.depth].scheduleFunction =
            loopDimensions[stripLoop.depth].laneScheduleFunction;
    }
    const isl::set laneValues = computeInductionVariableValues(schedule, stripLoop);
    const int lastDimension = static_cast<int>(stripLoop.depth);
    const isl::multi_aff identity = laneValues.space().identity_multi_aff_on_domain();
    const isl::map laneToStrip =
        identity.set_at(lastDimension, identity.at(lastDimension).scale_down(width).floor())
            .as_map();
    return laneValues.apply(laneToStrip).subtract(laneValues.complement().apply(laneToStrip));
}

isl::ast_node buildLoopAst(const Variant& variant) {
    // Full strips get isolated code, in which the lane loops have constant trip counts.
    const auto getIsolatedIterations = [&](ScheduleNode loop) {
        return getLoopDimension(variant.schedule, loop).stripWidth > 0
                   ? std::optional(computeFullStrips(variant.schedule, loop))
                   : std::nullopt;
    };
    const std::vector<std::optional<ScheduleNode>> scopes = findLocalScopes(variant);
    const auto hasLocals = [&](ScheduleNode loop) {
        return std::ranges::contains(scopes, std::optional(loop));
    };
    return buildLoopAst(variant.schedule, *variant.kernel->context,
                        {getIsolatedIterations, {}, hasLocals});
}

isl::ast_node buildLoopAst(const Schedule& schedule, const isl::set& context,
                           const AstOptions& options) {
    isl::schedule tree = buildScheduleTree(schedule, [&](isl::schedule_node_band band,
                                                         ScheduleNode loop) {
        if (const std::optional<isl::set> isolatedIterations = options.getIsolatedIterations(loop))
            band = isolateIterations(band, *isolatedIterations, loop);
        if (getLoopDimension(schedule, loop).isUnrolled)
            band = band.member_set_ast_loop_unroll(0);
        return band
            .insert_mark(makeIslId(std::to_string(loop.begin) + '_' + std::to_string(loop.depth)))
            .child(0);
    });
    if (options.needsAtomicBody)
        tree = tree.root()
                   .map_descendant_bottom_up([&](const isl::schedule_node& node) {
                       if (!node.isa<isl::schedule_node_mark>())
                           return node;
                       const isl::id mark = isl::manage(isl_schedule_node_mark_get_id(node.get()));
                       if (!options.needsAtomicBody(getLoopForMark(schedule, mark)))
                           return node;
                       const isl::schedule_node body =
                           callIsl(isl_schedule_node_group, node.child(0).child(0),
                                   makeIslId('G' + mark.name()))
                               .parent();
                       return (options.onBody
                                   ? body.insert_mark(makeIslId(mark.name() + bodyMarkSuffix))
                                   : body)
                           .ancestor(2);
                   })
                   .schedule();
    std::size_t depth = 0;
    for (const ScheduledStatement& scheduledStatement : schedule.scheduledStatements)
        depth = std::max(depth, scheduledStatement.loopDimensions.size());
    depth *= 2; // isl may solve for a call's arguments with further loops.
    isl::id_list inductionVariables(getIslContext(), static_cast<int>(depth));
    for (std::size_t index = 0; index < depth; ++index)
        inductionVariables =
            inductionVariables.add(makeIslId(inductionVariablePrefix + std::to_string(index)));
    isl::ast_build build = callIsl(isl_ast_build_set_iterators,
                                   isl::ast_build::from_context(context), inductionVariables);
    using Decorator = std::function<isl::ast_node(const isl::ast_node&, const isl::ast_build&)>;
    Decorator decorator = [&](const isl::ast_node& node, const isl::ast_build& nodeBuild) {
        const isl::id mark = node.as<isl::ast_node_mark>().id();
        return mark.name().back() == bodyMarkSuffix
                   ? options.onBody(node, nodeBuild, getLoopForMark(schedule, mark))
                   : node;
    };
    const auto afterMarkCallback = [](isl_ast_node* node, isl_ast_build* nodeBuild,
                                      void* function) -> isl_ast_node* {
        try {
            return (*static_cast<Decorator*>(function))(isl::manage(node),
                                                        isl::manage_copy(nodeBuild))
                .release();
            // Exceptions must not unwind through isl; null makes isl fail.
        } catch (const std::exception&) {
            return nullptr;
        }
    };
    build = callIsl(isl_ast_build_set_after_each_mark, build, +afterMarkCallback, &decorator);
    if (options.onCall)
        build = build.set_at_each_domain([&](const isl::ast_node& call,
                                             const isl::ast_build& nodeBuild) {
            return options.onCall(call, stripTupleNames(nodeBuild.schedule().domain().as_set()));
        });
    return build.node_from(tree);
}

ScheduleNode getLoopForMark(const Schedule& schedule, const isl::id& mark) {
    const std::string name = mark.name();
    return getEnclosingLoop(schedule, std::stoul(name),
                            std::stoul(name.substr(name.find('_') + 1)));
}

std::optional<std::size_t> findInductionVariableDepth(const std::string& name) {
    return name.front() == inductionVariablePrefix ? std::optional(std::stoul(name.substr(1)))
                                                   : std::nullopt;
}

} // namespace lw
