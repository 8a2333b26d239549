#include "model/kernel/kernel.h"

#include "model/polyhedral/thread_cache.h"
#include "model/support/errors.h"
#include "model/support/text.h"

#include <algorithm>

namespace lw {

Variant makeBaselineVariant(const std::shared_ptr<const Kernel>& kernel) {
    return {kernel, kernel->originalSchedule};
}

std::shared_ptr<const Kernel> getSourceKernel(const std::shared_ptr<const Kernel>& kernel) {
    return kernel->sourceKernel ? kernel->sourceKernel : kernel;
}

std::shared_ptr<const Kernel> withFastMathFlags(const std::shared_ptr<const Kernel>& kernel,
                                                FastMathFlags fastMathFlags) {
    if (kernel->fastMathFlags == fastMathFlags)
        return kernel;
    thread_local std::map<std::pair<bool, bool>, ObjectCache<Kernel, Kernel>> caches;
    return caches[{fastMathFlags.allowReassociation, fastMathFlags.allowVectorMath}].getOrCompute(
        kernel, [&] {
            Kernel result = *kernel;
            result.fastMathFlags = fastMathFlags;
            if (result.sourceKernel)
                result.sourceKernel = withFastMathFlags(result.sourceKernel, fastMathFlags);
            return result;
        });
}

void labelStatements(std::vector<Statement>& statements) {
    std::multiset<std::string> names;
    for (const Statement& statement : statements)
        names.insert(statement.name);
    const auto makeNumberedLabel = [](std::size_t index) { return 'S' + std::to_string(index); };
    // A file that numbers its statements from S1 keeps its own names.
    bool hasLabelCollision = false;
    for (std::size_t index = 0; index < statements.size(); ++index)
        hasLabelCollision |= names.count(makeNumberedLabel(index)) >
                             (statements[index].name == makeNumberedLabel(index) ? 1U : 0U);
    std::set<std::string> taken(names.begin(), names.end());
    for (std::size_t index = 0; index < statements.size(); ++index) {
        Statement& statement = statements[index];
        if (!hasLabelCollision)
            statement.label = makeNumberedLabel(index);
        else if (names.count(statement.name) == 1 && toIdentifier(statement.name) == statement.name)
            statement.label = statement.name;
        else
            statement.label = makeUniqueName(makeNumberedLabel(index), taken);
        taken.insert(statement.label);
    }
}

std::size_t findStatement(const Kernel& kernel, std::string_view reference) {
    std::vector<std::size_t> matches;
    std::vector<std::string> labels;
    for (std::size_t index = 0; index < kernel.statements.size(); ++index) {
        const Statement& statement = kernel.statements[index];
        if (statement.label == reference)
            return index;
        if (statement.name == reference)
            matches.push_back(index);
        labels.push_back(statement.label);
    }
    if (matches.size() == 1)
        return matches.front();
    throw InputError(
        (matches.empty() ? "no statement is called " : "several statements are called ") +
        quoteExcerpt(reference) + "; there are " + joinStrings(labels, ", "));
}

std::string findFirstUnsupportedReason(const Kernel& kernel) {
    for (const Statement& statement : kernel.statements)
        if (!statement.unsupportedReason.empty())
            return statement.label +
                   " could not be lifted: " + replaceControlCharacters(statement.unsupportedReason);
    return "";
}

bool accessesArray(const Statement& statement, std::size_t array) {
    return std::ranges::contains(statement.accesses, array, &Access::array);
}

bool isWritten(const Kernel& kernel, std::size_t array) {
    return std::ranges::any_of(kernel.statements, [&](const Statement& statement) {
        return std::ranges::any_of(statement.accesses, [&](const Access& access) {
            return access.array == array && access.kind == AccessKind::Write;
        });
    });
}

std::string formatInstance(const Statement& statement, const std::vector<long>& iteration) {
    return statement.label + '[' + formatAssignments(statement.iterators, iteration) + ']';
}

std::string formatElement(const Array& array, const std::vector<long>& subscripts) {
    return subscripts.empty() ? array.label
                              : array.label + '[' + joinStrings(subscripts, "][") + ']';
}

std::string formatAssignments(const std::vector<std::string>& names,
                              const std::vector<long>& values) {
    std::vector<std::string> assignments;
    assignments.reserve(names.size());
    for (std::size_t index = 0; index < names.size(); ++index)
        assignments.push_back(names[index] + '=' + std::to_string(values[index]));
    return joinStrings(assignments, ", ");
}

} // namespace lw
