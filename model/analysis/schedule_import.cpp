#include "model/analysis/schedule_import.h"

#include "model/kernel/loop_names.h"
#include "model/kernel/parameters.h"
#include "model/polyhedral/linear_form.h"
#include "model/support/errors.h"
#include "model/support/limits.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace lw {
namespace {

/// Iterations whose time is one quasi-affine function.
struct AffinePiece {
    std::size_t statement = 0;
    Set instances;
    isl::multi_aff times;
    std::vector<LoopDimension> outerDimensions; ///< Loops that are preserved.
    std::vector<isl::aff> inductionVariables;   ///< Of those and the recovered loops.
};

void checkParameters(const Kernel& kernel, const isl::space& space) {
    for (const std::string& name : getParameterNames(space))
        if (!std::ranges::contains(kernel.parameters, name))
            throw InputError("uses the parameter " + name + ", which the context does not declare");
}

void checkDimensions(unsigned count) {
    if (count > limits::maxDimensions)
        throw LimitExceeded(fmt::format("has more than {} dimensions", limits::maxDimensions));
}

std::string formatExampleInstance(const Kernel& kernel, const Statement& statement,
                                  const isl::set& instances) {
    const SamplePoint example = findSimplestSample(instances);
    return formatInstance(statement, example.coordinates) +
           formatParameterClause(kernel, example.parameters);
}

std::vector<AffinePiece> splitIntoAffinePieces(const ScheduledStatement& scheduledStatement,
                                               const isl::map& times) {
    const auto makePiece = [&](const Set& instances, const isl::multi_aff& function) {
        AffinePiece piece{scheduledStatement.statement, instances, function,
                          scheduledStatement.loopDimensions};
        for (const LoopDimension& loopDimension : scheduledStatement.loopDimensions)
            piece.inductionVariables.push_back(*loopDimension.scheduleFunction);
        return piece;
    };
    const isl::map restrictedTimes = times.intersect_domain(*scheduledStatement.instances);
    // The relation as written keeps expressions that a narrow domain would simplify away.
    const isl::pw_multi_aff function =
        (times.is_single_valued() ? times : restrictedTimes).as_pw_multi_aff();
    std::vector<AffinePiece> pieces;
    function.foreach_piece([&](const isl::set& pieceDomain, const isl::multi_aff& value) {
        pieces.push_back(makePiece(pieceDomain.intersect(*scheduledStatement.instances).coalesce(),
                                   value.floor()));
    });
    for (const AffinePiece& piece : pieces)
        if (restrictedTimes.is_subset(piece.times.as_map()))
            return {makePiece(scheduledStatement.instances, piece.times)};
    if (pieces.empty())
        return {makePiece(scheduledStatement.instances, times.space().zero_multi_aff())};
    std::erase_if(pieces, [](const AffinePiece& piece) { return (*piece.instances).is_empty(); });
    return pieces;
}

isl::map getInductionVariableMap(const AffinePiece& piece) {
    return makeMultiAff((*piece.instances).space(), piece.inductionVariables).as_map();
}

/// Whether the enclosing loops determine `dimension`, so that it does not affect the order.
bool isRedundantDimension(const std::vector<AffinePiece>& group, int dimension) {
    isl::map outerToDimension;
    for (const AffinePiece& piece : group) {
        const isl::map pieceRelation = getInductionVariableMap(piece).reverse().apply_range(
            piece.times.at(dimension).as_map());
        outerToDimension =
            outerToDimension.is_null() ? pieceRelation : outerToDimension.unite(pieceRelation);
        if (!pieceRelation.is_single_valued())
            return false;
    }
    return outerToDimension.is_single_valued();
}

/// Tile loops often count 0, 64, 128. Dividing by this stride gives 0, 1, 2, the form that the tile
/// step produces and that other steps expect.
isl::val computeTileStride(const std::vector<AffinePiece>& group, int dimension) {
    isl::val stride = makeIslValue(0);
    for (const AffinePiece& piece : group) {
        const isl::aff time = piece.times.at(dimension);
        if (time.is_cst())
            stride = stride.gcd(time.constant_val());
        else if (!involvesFloor(time))
            return makeIslValue(1);
        else {
            const isl::set values = time.as_map().range().project_out_all_params();
            stride = stride.gcd(values.stride(0)).gcd(values.sample_point().multi_val().at(0));
        }
    }
    return stride.is_zero() ? makeIslValue(1) : stride;
}

/// Polly's point loops iterate over `i mod 32`, and Loopwright's over `i`. Within one tile the
/// order is the same.
void addTileOffset(std::vector<AffinePiece>& group, int dimension) {
    const isl::aff firstTime = group.front().times.at(dimension);
    for (int divIndex = 0; divIndex < isl_aff_dim(firstTime.get(), isl_dim_div); ++divIndex)
        for (std::size_t depth = 0; depth < group.front().inductionVariables.size(); ++depth) {
            const isl::val tileSize = getAffCoefficient(firstTime, isl_dim_div, divIndex).neg();
            const auto computeAbsoluteTime = [&](const AffinePiece& piece) {
                return piece.times.at(dimension).add(
                    piece.inductionVariables[depth].scale(tileSize));
            };
            if (!tileSize.is_pos() || !tileSize.is_int() ||
                std::ranges::any_of(group, [&](const AffinePiece& piece) {
                    return involvesFloor(computeAbsoluteTime(piece));
                }))
                continue;
            for (AffinePiece& piece : group)
                piece.times = piece.times.set_at(dimension, computeAbsoluteTime(piece));
            return;
        }
}

class NestRecovery {
public:
    /// `times` holds iteration -> time for each of `parts`.
    NestRecovery(const Kernel& kernel, const std::vector<ScheduledStatement>& scheduledStatements,
                 std::vector<isl::map>& times)
        : kernel_(kernel), openDepth_(scheduledStatements.front().sharedDepth) {
        for (const isl::map& relation : times)
            dimensionCount_ =
                std::max(dimensionCount_, static_cast<int>(relation.range_tuple_dim()));
        std::vector<AffinePiece> pieces;
        for (std::size_t index = 0; index < times.size(); ++index) {
            times[index] = padTimeRelation(times[index], dimensionCount_);
            std::ranges::move(splitIntoAffinePieces(scheduledStatements[index], times[index]),
                              std::back_inserter(pieces));
        }
        scheduleGroup(std::move(pieces), 0);
    }

    const std::vector<ScheduledStatement>& getScheduledStatements() const {
        return scheduledStatements_;
    }
    bool hasEqualTimes() const { return hasEqualTimes_; }

private:
    /// Appends the scheduled statements of `group`, whose times are equal before `dimension`.
    void scheduleGroup(std::vector<AffinePiece> group, int dimension) {
        if (dimension == dimensionCount_) {
            hasEqualTimes_ |= group.size() > 1;
            for (AffinePiece& piece : group)
                appendPiece(std::move(piece));
        } else if (std::ranges::all_of(group, [&](const AffinePiece& piece) {
                       return piece.times.at(dimension).is_cst();
                   })) {
            scheduleSequence(std::move(group), dimension);
        } else if (isRedundantDimension(group, dimension)) {
            scheduleGroup(std::move(group), dimension + 1);
        } else {
            const std::size_t depth = group.front().inductionVariables.size();
            addTileOffset(group, dimension);
            const isl::val stride = computeTileStride(group, dimension);
            for (AffinePiece& piece : group)
                piece.inductionVariables.push_back(
                    piece.times.at(dimension).scale_down(stride).floor());
            scheduleGroup(std::move(group), dimension + 1);
            openDepth_ = depth;
        }
    }

    void scheduleSequence(std::vector<AffinePiece> group, int dimension) {
        std::map<long, std::vector<AffinePiece>> piecesByPosition;
        for (AffinePiece& piece : group)
            piecesByPosition[toLong(piece.times.at(dimension).constant_val())].push_back(
                std::move(piece));
        for (auto& [position, siblings] : piecesByPosition)
            scheduleGroup(std::move(siblings), dimension + 1);
    }

    void appendPiece(AffinePiece piece) {
        const Statement& statement = kernel_.statements[piece.statement];
        const std::size_t enclosingDepth = piece.inductionVariables.size();
        const isl::set instances = *piece.instances;
        for (std::size_t index = 0; index < statement.iterators.size(); ++index) {
            const isl::map toInstance =
                getInductionVariableMap(piece).intersect_domain(instances).reverse();
            if (toInstance.is_single_valued())
                break;
            hasEqualTimes_ = true;
            const isl::aff iterator = makeCoordinateAff(instances.space(), index);
            if (!toInstance.apply_range(iterator.as_map()).is_single_valued())
                piece.inductionVariables.push_back(iterator);
        }
        scheduledStatements_.push_back(
            {piece.statement, piece.instances,
             createNamedLoopDimensions(statement, piece.outerDimensions, piece.inductionVariables),
             openDepth_});
        openDepth_ = enclosingDepth;
    }

    const Kernel& kernel_;
    int dimensionCount_ = 0;
    std::vector<ScheduledStatement> scheduledStatements_;
    std::size_t openDepth_; ///< Loops still open after the last scheduled statement.
    bool hasEqualTimes_ = false;
};

} // namespace

isl::set normalizeSet(const Kernel& kernel, const isl::set& set) {
    checkParameters(kernel, set.space());
    checkDimensions(set.tuple_dim());
    return callIsl(isl_set_align_params, stripTupleNames(set), (*kernel.context).space());
}

isl::map normalizeRelation(const Kernel& kernel, const Statement& statement,
                           const isl::map& relation) {
    checkParameters(kernel, relation.space());
    checkDimensions(relation.range_tuple_dim());
    if (relation.domain_tuple_dim() != statement.iterators.size())
        throw InputError(fmt::format("takes {} iterators, but the statement's domain has {}",
                                     relation.domain_tuple_dim(), statement.iterators.size()));
    return callIsl(isl_map_align_params, stripTupleNames(relation), (*kernel.context).space());
}

void checkTimeRelation(const Kernel& kernel, const Statement& statement, const isl::map& times) {
    const isl::set unscheduledInstances = (*statement.domain).subtract(times.domain());
    if (!unscheduledInstances.is_empty())
        throw InputError("is partial: it gives no time to " +
                         formatExampleInstance(kernel, statement, unscheduledInstances));
    const isl::map restrictedTimes = times.intersect_domain(*statement.domain);
    if (restrictedTimes.is_single_valued())
        return;
    const isl::set distinctTimePairs =
        callIsl(isl_map_lex_lt, restrictedTimes.space().range()).wrap();
    throw InputError("is multi-valued: it gives several times to " +
                     formatExampleInstance(kernel, statement,
                                           restrictedTimes.range_product(restrictedTimes)
                                               .intersect_range(distinctTimePairs)
                                               .domain()));
}

isl::map padTimeRelation(const isl::map& relation, unsigned length) {
    isl::map result = relation;
    for (unsigned index = relation.range_tuple_dim(); index < length; ++index)
        result = callIsl(isl_map_fix_si, callIsl(isl_map_add_dims, result, isl_dim_out, 1),
                         isl_dim_out, index, 0);
    return result;
}

Schedule buildScheduleFromTimes(const Kernel& kernel, std::vector<isl::map> times) {
    std::vector<ScheduledStatement> scheduledStatements;
    scheduledStatements.reserve(times.size());
    for (const Statement& statement : kernel.statements)
        scheduledStatements.push_back({scheduledStatements.size(), statement.domain});
    const NestRecovery recovery(kernel, scheduledStatements, times);
    Schedule schedule{recovery.getScheduledStatements()};
    if (recovery.hasEqualTimes())
        schedule.nonInjectiveTimes.assign(times.begin(), times.end());
    return schedule;
}

std::vector<ScheduledStatement>
buildNestFromTimes(const Kernel& kernel, const std::vector<ScheduledStatement>& scheduledStatements,
                   std::vector<isl::map> times) {
    return NestRecovery(kernel, scheduledStatements, times).getScheduledStatements();
}

} // namespace lw
