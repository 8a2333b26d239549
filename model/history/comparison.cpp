#include "model/history/comparison.h"

#include "model/history/imported_steps.h"
#include "model/history/kernel_match.h"
#include "model/support/errors.h"

#include <algorithm>

namespace lw {
namespace {

bool haveSameNames(const Kernel& kernel, const Kernel& otherKernel) {
    return std::ranges::equal(kernel.statements, otherKernel.statements,
                              [](const Statement& statement, const Statement& otherStatement) {
                                  return statement.label == otherStatement.label &&
                                         statement.iterators == otherStatement.iterators;
                              });
}

/// The current variant of another file's kernel, in the terms of the open kernel.
struct ComparedSchedule {
    bool hasSameAccesses = false;
    /// Set if the other file's own edits apply to the open kernel. They say more than a schedule.
    std::optional<std::vector<std::string>> edits;
    Schedule order;
    Schedule annotatedLoops;
};

ComparedSchedule translateComparedSchedule(const Kernel& kernel, const Exploration& other) {
    const Kernel& otherKernel = *getSourceKernel(other.variant.kernel);
    const KernelMatch match(kernel, otherKernel);
    ComparedSchedule compared;
    compared.hasSameAccesses = match.haveSameAccesses();
    if (compared.hasSameAccesses && haveSameNames(kernel, otherKernel) &&
        otherKernel.originalSchedule == kernel.originalSchedule) {
        compared.edits = other.edits;
        return compared;
    }
    compared.order = match.translateOrder(other.variant);
    compared.annotatedLoops = match.translateLoops(other.variant.schedule);
    return compared;
}

/// Prefers a kernel of `otherProgram` that has the accesses of `kernel`, and among those one of the
/// same name. If none has its domains, throws the error of the first.
ComparedSchedule findComparedSchedule(const Kernel& kernel,
                                      const std::shared_ptr<const Program>& otherProgram) {
    std::vector<std::string> names;
    for (const Program::Entry& entry : otherProgram->entries)
        names.insert(entry.kernel->name == kernel.name ? names.begin() : names.end(),
                     entry.kernel->name);
    std::optional<ComparedSchedule> firstMatch;
    std::exception_ptr firstError;
    for (const std::string& name : names) {
        const History otherHistory(otherProgram, name);
        try {
            ComparedSchedule compared = withBudget(analysisBudget, "comparing the two files", [&] {
                return translateComparedSchedule(kernel, otherHistory.getCurrentExploration());
            });
            if (compared.hasSameAccesses)
                return compared;
            if (!firstMatch)
                firstMatch = std::move(compared);
        } catch (const InputError&) {
            firstError = firstError ? firstError : std::current_exception();
        }
    }
    if (!firstMatch)
        std::rethrow_exception(firstError);
    return *std::move(firstMatch);
}

std::vector<std::string> addComparedEdits(History& history,
                                          const std::shared_ptr<const Program>& otherProgram) {
    const Exploration original = history.getCurrentExploration();
    const ComparedSchedule compared = withErrorContext(
        otherProgram->path.string() + " is not the same kernel as " +
            original.program->path.string(),
        [&] { return findComparedSchedule(*original.variant.kernel, otherProgram); });
    if (compared.edits) {
        for (const std::string& edit : *compared.edits)
            history.applyEdit(edit);
        return {};
    }
    ImportedSteps imported;
    if (computeSignature(compared.annotatedLoops) != computeSignature(original.variant.schedule) ||
        compared.order.nonInjectiveTimes != original.variant.schedule.nonInjectiveTimes)
        imported = importSchedule(original.variant, compared.order, compared.annotatedLoops,
                                  IllegalAnnotations::Keep);
    std::string unknownReason;
    if (!compared.hasSameAccesses) {
        unknownReason = otherProgram->path.filename().string() +
                        " changes accesses as well as the schedule, and only its schedule can be "
                        "checked";
        if (imported.steps.empty())
            imported.steps.emplace_back();
    }
    for (const std::string& step : imported.steps)
        history.applyEdit(step, unknownReason);
    return imported.omissions;
}

/// The file's name, preceded by as many directories as make it unique in `history`.
std::string chooseVariantName(const History& history, const std::filesystem::path& path) {
    std::filesystem::path name = path.filename();
    for (std::filesystem::path directory = path.parent_path();
         directory.has_filename() &&
         std::ranges::contains(history.getNodes(), name.string(), &History::Node::name);
         directory = directory.parent_path())
        name = directory.filename() / name;
    return name.string();
}

} // namespace

std::vector<std::string> addComparisonBranch(History& history,
                                             const std::shared_ptr<const Program>& otherProgram) {
    History result = history;
    result.setCurrentIndex(0);
    std::vector<std::string> omissions = addComparedEdits(result, otherProgram);
    if (result.getCurrentIndex() != 0) {
        result.renameNode(result.getCurrentIndex(), {});
        result.renameNode(result.getCurrentIndex(), chooseVariantName(result, otherProgram->path));
    }
    history = std::move(result);
    return omissions;
}

} // namespace lw
