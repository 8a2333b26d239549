#include "model/formats/opencl/access_sites.h"

#include "model/lifting/affine_forms.h"
#include "model/lifting/operations.h"

#include <algorithm>

namespace lw {

AccessSites::AccessSites(const Routine& workItem) {
    const FormClassifier classifier(workItem, idNames.size());
    addStmts(workItem, workItem.body, {}, [&](const Expression& condition) {
        return classifier.classifyExpression(condition) > ExpressionForm::QuasiAffine;
    });
}

void AccessSites::addStmts(const Routine& workItem, const std::vector<Stmt>& stmts,
                           const GuardPath& guards,
                           const std::function<bool(const Expression&)>& dependsOnData) {
    for (const Stmt& stmt : stmts) {
        if (stmt.unsupportedReason == barrierName)
            barrierGuards_[stmt.sourceLocation].insert(guards);
        std::set<std::size_t> variables;
        for (const Expression* expression : {&stmt.target, &stmt.value, &stmt.condition})
            collectVariables(*expression, variables);
        for (const std::size_t variable : variables) {
            const Site site{workItem.variables[variable].name, stmt.sourceLocation};
            (stmt.isReduction ? atomicSites_ : plainSites_).insert(site);
            siteGuards_[site].insert(guards);
        }
        for (const std::vector<Stmt>* arm : {&stmt.body, &stmt.elseBody}) {
            GuardPath armGuards = guards;
            if (!arm->empty() && dependsOnData(stmt.condition))
                armGuards.push_back(arm);
            addStmts(workItem, *arm, armGuards, dependsOnData);
        }
    }
}

Atomicity AccessSites::classifyAtomicity(const Statement& statement, const Array& array) const {
    const auto isListedIn = [&](const std::set<Site>& sites) {
        return std::ranges::any_of(statement.sourceLocations, [&](const std::string& location) {
            return sites.contains({array.name, location});
        });
    };
    if (!isListedIn(atomicSites_))
        return Atomicity::Plain;
    return isListedIn(plainSites_) ? Atomicity::Mixed : Atomicity::Atomic;
}

bool AccessSites::sharesGuards(const Statement& statement, const Array& array,
                               const Statement& barrier) const {
    const auto barrierEntry = barrierGuards_.find(barrier.sourceLocations.front());
    if (barrierEntry == barrierGuards_.end() || barrierEntry->second.size() != 1)
        return false;
    const auto isWithinBarrierGuards = [&](const GuardPath& guards) {
        return std::ranges::starts_with(guards, *barrierEntry->second.begin());
    };
    return std::ranges::all_of(statement.sourceLocations, [&](const std::string& location) {
        const auto siteEntry = siteGuards_.find({array.name, location});
        return siteEntry == siteGuards_.end() ||
               std::ranges::all_of(siteEntry->second, isWithinBarrierGuards);
    });
}

} // namespace lw
