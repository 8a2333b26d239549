// Builds one search candidate. Recipes apply steps to it, and query a tuning parameter wherever
// several options may be best. The same choices always give the same script.
#pragma once

#include "codegen/search/machine.h"
#include "codegen/search/statement_loop_info.h"
#include "model/steps/step.h"

#include <unordered_map>

namespace lw {

using TuningChoices = std::map<std::string, long>;

struct TuningParameter {
    std::string key;
    std::vector<long> options; ///< The cost model's default comes first.
    bool isRecipe = false;     ///< Selects a recipe, and so the other parameters.
    double iterationCount = 0; ///< Of the statement that it applies to.
};

/// State that all candidates built from one variant share.
struct SearchContext {
    Variant startVariant;
    ParameterValues parameters;
    MachineModel machine;

    struct ScriptResult {
        std::optional<Variant> variant; ///< None if the last step does not apply.
        std::optional<bool> isLegal;
    };
    std::unordered_map<std::string, ScriptResult> scriptCache; ///< Keyed by script.
};

/// A recipe throws this to have its steps rolled back.
struct RecipeNotApplicable : std::exception {};

class CandidateBuilder {
public:
    CandidateBuilder(SearchContext& searchContext, const TuningChoices& choices)
        : searchContext_(&searchContext), choices_(&choices), variant_(searchContext.startVariant) {
    }

    const Variant& getVariant() const { return variant_; }
    const Schedule& getSchedule() const { return variant_.schedule; }
    const MachineModel& getMachine() const { return searchContext_->machine; }
    const std::vector<Step>& getSteps() const { return steps_; }
    const std::vector<TuningParameter>& getTuningParameters() const { return tuningParameters_; }

    /// Applies `step` and records it. The result may be illegal. Throws RecipeNotApplicable.
    void appendStep(const Step& step);
    bool isLegal() const;

    /// Runs `transform`, and rolls it back unless it applies and leaves the schedule legal. Returns
    /// whether it was kept.
    bool tryApply(const std::function<void()>& transform);
    bool tryApply(const Step& step) {
        return tryApply([&] { appendStep(step); });
    }
    /// Whether tryApply would keep `step`. Leaves this object unchanged.
    bool canApplyStep(const Step& step) const { return CandidateBuilder(*this).tryApply(step); }

    /// Registers the tuning parameter `parameterName` for the loop at `depth` around
    /// `statementIndex`, and returns the chosen one of `options`.
    long chooseOption(std::size_t statementIndex, std::size_t depth,
                      const std::string& parameterName, std::vector<long> options);
    static constexpr const char* recipeParameterName = "recipe";

    std::shared_ptr<const StatementLoopInfo> getLoopInfo(std::size_t statementIndex) const;
    /// The index of the scheduled statement in `node` with the most iterations.
    std::size_t findHottestStatement(ScheduleNode node) const;

    /// A loop keeps its name through steps that move it. These convert between name, depth and step
    /// reference.
    const std::string& getLoopName(std::size_t statementIndex, std::size_t depth) const;
    std::size_t findLoopDepth(std::size_t statementIndex, const std::string& loopName) const;
    std::string formatLoopReference(std::size_t statementIndex, const std::string& loopName) const;
    std::string formatLoopReference(std::size_t statementIndex, std::size_t depth) const {
        return formatLoopReference(statementIndex, getLoopName(statementIndex, depth));
    }

    /// Applies `reorder`, unless the loops are already in the order of `loopNames`.
    void reorderLoops(std::size_t statementIndex, const std::vector<std::string>& loopNames);
    /// Applies `stripmine`, and returns the new loop's name.
    std::string stripMineLoop(std::size_t statementIndex, const std::string& loopName, long size);

private:
    SearchContext* searchContext_;
    const TuningChoices* choices_;
    Variant variant_;
    std::vector<Step> steps_;
    std::string script_;
    std::vector<TuningParameter> tuningParameters_;
};

} // namespace lw
