// Applies the steps that recovery chooses, and keeps them as a script.
#pragma once

#include "model/recovery/forms.h"
#include "model/steps/step.h"

#include <ranges>

namespace lw::recovery {

/// What recovery knows about one scheduled statement of the current schedule.
struct Piece {
    std::size_t targetIndex = 0;       ///< The scheduled statement of the target that contains it.
    std::vector<Form> targetRows;      ///< The schedule functions of that statement's loops.
    std::vector<long> targetPositions; ///< Orders it among its siblings, at each depth.
    std::vector<Form> equalities;      ///< Zero on all instances.
    long dimensionCount = 0;           ///< Of the affine hull of the instances.
    std::map<std::size_t, LoopAnnotations> annotationsByDepth; ///< To be applied at the end.
};

/// One function for each scheduled statement of a group. A group is a ScheduleNode whose scheduled
/// statements share the loops outside its depth, but not necessarily the loop at that depth.
using GroupRow = std::vector<Form>;

inline auto getIndices(ScheduleNode group) {
    return std::views::iota(group.begin, group.end);
}

/// Its editing functions throw InputError or LimitExceeded if a step does not apply.
class ScriptBuilder {
public:
    explicit ScriptBuilder(const Variant& start);

    const Variant& getVariant() const { return variant_; }
    const Schedule& getSchedule() const { return variant_.schedule; }
    const std::vector<Step>& getSteps() const { return steps_; }

    SymbolTable symbols;
    /// Parallel to the scheduled statements, once no more of them are split.
    std::vector<Piece> pieces;

    std::size_t getLoopCount(std::size_t index) const;
    std::vector<Form> getRows(std::size_t index);
    std::string formatLoop(std::size_t index, std::size_t depth) const;

    /// Formats `form` with the loop names of scheduled statement `index`.
    std::string formatExpression(std::size_t index, const Form& form) const;

    /// Returns the index of the first piece of `group` with the most dimensions.
    std::size_t findMainPiece(ScheduleNode group) const;

    /// Whether `group` is exactly one loop.
    bool isSingleLoop(ScheduleNode group) const;

    /// Returns the loops and statements of `group` at its depth.
    std::vector<ScheduleNode> getNodes(ScheduleNode group) const;

    /// Like expressInLoops, for the loops of piece `index`, of which `depth` are outer loops.
    std::optional<Form> express(std::size_t index, std::size_t depth, const Form& function);

    /// Like express, but returns nullopt unless the outer loops alone determine `function`.
    std::optional<Form> expressInOuterLoops(std::size_t index, std::size_t depth,
                                            const Form& function);

    void append(const Step& step);

    /// Appends `step` unless it does not apply.
    bool tryAppend(const Step& step);

    /// Appends `step` without its last argument if that has the same effect.
    void appendWithOptionalArgument(Step step);

    /// Appends `verb` for the loop of each scheduled statement in `group`, or once for the whole
    /// loop if its name is unambiguous.
    void appendForEachStatement(const std::string& verb, ScheduleNode group,
                                const StepArgument& argument);

    /// Moves the loop at `sourceDepth` around `index` outwards to `depth`.
    void moveLoopOutward(std::size_t index, std::size_t sourceDepth, std::size_t depth);

    /// Distributes the loops at `depth` before each of the scheduled statements `boundaries`.
    void distribute(const std::set<std::size_t>& boundaries, std::size_t depth);

    /// Distributes the loops that `group` shares with its neighbours at its depth.
    void isolate(ScheduleNode group);

    /// Distributes and moves the nodes of `group` until the `keys` of its scheduled statements are
    /// sorted. Returns the group of each key.
    std::vector<ScheduleNode> sortByKeys(ScheduleNode group, std::vector<long> keys);

private:
    void commit(const Step& step, Variant result);

    Variant variant_;
    Variant previousVariant_; ///< Before the last step.
    std::vector<Step> steps_;
};

/// Returns nullopt if `step` does not apply.
std::optional<Variant> tryApplyStep(const Variant& variant, const Step& step);

} // namespace lw::recovery
