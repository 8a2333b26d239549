#include "model/reports/instance_info.h"

#include "model/analysis/value_dependences.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>

namespace lw {
namespace {

constexpr std::size_t maxListedDependences = 6;

class InstanceDescriber {
public:
    InstanceDescriber(const std::shared_ptr<const Kernel>& kernel,
                      const StatementInstance& instance, const ParameterValues& parameters)
        : kernel_(kernel), instance_(instance), parameters_(parameters),
          statement_(kernel->statements[instance.statement]) {}

    std::vector<std::string> formatLines() const {
        std::vector<std::string> lines{formatInstance(statement_, instance_.iteration)};
        for (const AccessKind kind : {AccessKind::Read, AccessKind::Write})
            if (const std::string elementList = formatElements(kind); !elementList.empty())
                lines.push_back((kind == AccessKind::Read ? "reads " : "writes ") + elementList);
        for (const bool isTarget : {true, false})
            std::ranges::move(formatDependences(isTarget), std::back_inserter(lines));
        return lines;
    }

private:
    isl::set computeImage(const isl::map& relation) const {
        return fixParameters(
            makePointSet(relation.space().domain(), instance_.iteration).apply(relation), *kernel_,
            parameters_);
    }

    static std::string formatOthersSuffix(const isl::set& set) {
        return set.is_singleton() ? "" : " and others";
    }

    std::string formatElements(AccessKind kind) const {
        std::vector<std::string> texts;
        for (const Access& access : statement_.accesses)
            if (const isl::set elements = computeImage(*access.accessRelation);
                access.kind == kind && !elements.is_empty())
                texts.push_back(
                    formatElement(kernel_->arrays[access.array], findSimplestPoint(elements)) +
                    formatOthersSuffix(elements));
        return joinStrings(texts, ", ");
    }

    std::vector<std::string> formatDependences(bool isTarget) const {
        std::map<std::string, std::vector<std::string>> reasonsByInstance;
        const auto valueDependences = getValueDependences(kernel_);
        for (const DependentPairs& dependence : *valueDependences) {
            if ((isTarget ? dependence.target : dependence.source) != instance_.statement)
                continue;
            const isl::set otherInstances =
                computeImage(isTarget ? dependence.pairs.reverse() : dependence.pairs);
            if (otherInstances.is_empty())
                continue;
            const Statement& otherStatement =
                kernel_->statements[isTarget ? dependence.source : dependence.target];
            std::vector<std::string>& instanceReasons =
                reasonsByInstance[formatInstance(otherStatement,
                                                 findSimplestPoint(otherInstances)) +
                                  formatOthersSuffix(otherInstances)];
            const std::string reason = fmt::format("{} {}", toString(dependence.kind),
                                                   kernel_->arrays[dependence.array].label);
            if (!std::ranges::contains(instanceReasons, reason))
                instanceReasons.push_back(reason);
        }
        std::vector<std::string> texts;
        for (const auto& [instanceLabel, instanceReasons] : reasonsByInstance)
            if (texts.size() < maxListedDependences)
                texts.push_back(fmt::format("{} {} ({})", isTarget ? "source" : "sink",
                                            instanceLabel, joinStrings(instanceReasons, ", ")));
        if (reasonsByInstance.size() > maxListedDependences)
            texts.push_back(fmt::format("and {} more {}",
                                        reasonsByInstance.size() - maxListedDependences,
                                        isTarget ? "sources" : "sinks"));
        return texts;
    }

    const std::shared_ptr<const Kernel>& kernel_;
    const StatementInstance& instance_;
    const ParameterValues& parameters_;
    const Statement& statement_;
};

} // namespace

std::vector<std::string> describeInstance(const std::shared_ptr<const Kernel>& kernel,
                                          const StatementInstance& instance,
                                          const ParameterValues& parameters) {
    return withBudget(analysisBudget, "describing this iteration", [&] {
        return InstanceDescriber(kernel, instance, parameters).formatLines();
    });
}

} // namespace lw
