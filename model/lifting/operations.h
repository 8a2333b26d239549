// A routine as a flat list of assignments, each with its iteration domain. All stages of lifting
// operate on this form.
#pragma once

#include "model/kernel/kernel.h"
#include "model/lifting/routine.h"
#include "model/polyhedral/isl_tools.h"

#include <map>
#include <set>

namespace lw {

/// The parameters of the kernel that is being lifted. Lifting may add more.
class ParameterTable {
public:
    Expression addParameter(const std::string& name, ScalarType type);
    const std::vector<std::string>& getNames() const { return names_; }
    ScalarType getType(std::size_t index) const { return types_[index]; }
    const std::vector<ParameterProduct>& getProducts() const { return products_; }

    /// The values that the parameters' types and the assumptions allow.
    isl::set getContext() const;

    void addAssumption(const isl::set& constraint);

    /// Restricts the context so that `domain` is disjoint from `excludedSet`. Returns false,
    /// without restricting it, if only very small parameter values would remain.
    bool excludeIterations(const isl::set& excludedSet, const isl::set& domain);

    /// Excludes `excludedSet` from `domain` by bounding individual parameters at a power of two,
    /// which keeps the context convex. Returns false if that requires a bound below 2^`minBits`.
    bool excludeIterationsByBounds(const isl::set& excludedSet, const isl::set& domain,
                                   long minBits);

    /// Returns a parameter that equals `sum`, such as `n + 1`, or nullopt if `sum` is not affine in
    /// the other parameters.
    std::optional<Expression> getOrAddSumParameter(const Expression& sum);

    /// Runs `transaction`. If it returns false, rolls back the parameters and assumptions that it
    /// added.
    bool runTransaction(const std::function<bool()>& transaction);

    /// Like toAffineValue and toAffineCondition, but a product of parameters becomes a new
    /// parameter.
    std::optional<isl::pw_aff> toAffineValue(const Expression& expression, const isl::space& space);
    std::optional<isl::set> toAffineCondition(const Expression& expression,
                                              const isl::space& space);

private:
    Expression introduceProductParameters(const Expression& expression);

    std::vector<std::string> names_;
    std::vector<ScalarType> types_;
    std::vector<ParameterProduct> products_;
    std::map<std::string, Expression> productsByKey_;
    std::optional<Set> assumptions_;
};

struct EnclosingLoop {
    std::size_t id = 0;
    std::string name;
    std::string sourceLocation;
    bool isDescending = false;
    bool isParallel = false;
};

/// For each enclosing branch: the variable that holds its condition, and the required truth value.
using Guard = std::vector<std::pair<std::size_t, bool>>;

struct Operation {
    /// Operations with the same blockId are consecutive and have the same domain.
    std::size_t blockId = 0;
    std::vector<EnclosingLoop> loops;
    Set domain;
    Guard guard;
    /// In `target` and `value`, induction variables are Iterator nodes and parameters are Parameter
    /// nodes.
    Expression target;
    Expression value;
    std::string sourceLocation;
    bool isReduction = false;

    std::string unsupportedReason; ///< If not empty, `reads` and `writes` replace the assignment.
    std::set<std::size_t> reads;
    std::set<std::size_t> writes;
};

struct FlatRoutine {
    ParameterTable parameters;
    /// The routine's, with resolved sizes, then those for branch conditions.
    std::vector<Variable> variables;
    std::set<std::size_t> parameterVariables;
    std::map<std::size_t, std::size_t>
        privateDepths; ///< Variable -> depth of the loop that it is private to.
    std::vector<Operation> operationList;
    std::vector<std::size_t> arrayVariables; ///< Set by buildKernel: the variable of each array.
    bool preservesRounding = false;
    bool canRestrictContext = false;
    bool defersDimensionInference = false;
};

FlatRoutine flattenRoutine(const Routine& routine);

/// Adds the indices of the Variable nodes in `expression` to `variables`.
void collectVariables(const Expression& expression, std::set<std::size_t>& variables);

} // namespace lw
