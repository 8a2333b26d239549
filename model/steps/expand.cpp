// expand s i:   for i { s = ...; ... = s }   =>   for i { s_x[i] = ...; ... = s_x[i] }
//
// Each iteration gets a copy of its own, which removes the anti and output dependences between
// them. Values that are read after the loop are also written to `s` itself.
#include "model/steps/expand.h"

#include "model/analysis/value_dependences.h"
#include "model/steps/step_table.h"
#include "model/steps/vector_plan.h"
#include "model/support/errors.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace lw {
namespace {

bool usesAccess(const Expression& expression, std::size_t access) {
    return (expression.kind == Expression::Kind::Element && expression.index == access) ||
           std::ranges::any_of(expression.operands, [&](const Expression& operand) {
               return usesAccess(operand, access);
           });
}

bool isMustWrite(const Assignment& assignment, std::size_t access) {
    return !assignment.condition && usesAccess(assignment.target, access);
}

class ArrayExpansion {
public:
    ArrayExpansion(const Variant& variant, std::size_t array, ScheduleNode loop)
        : variant_(variant), kernel_(*variant.kernel), array_(array), loop_(loop),
          valueDependences_(getValueDependences(variant.kernel)) {
        if (kernel_.arrays[array].mayAlias)
            throw InputError(getArrayLabel() + " may alias another array");
        const auto indicesByStatement = groupByStatement(variant);
        for (std::size_t index = loop.begin; index < loop.end; ++index) {
            const std::size_t statement = variant.schedule.scheduledStatements[index].statement;
            if (!accessesArray(kernel_.statements[statement], array))
                continue;
            if (!std::ranges::all_of(indicesByStatement[statement], [&](std::size_t otherIndex) {
                    return loop.contains(otherIndex);
                }))
                throw InputError(kernel_.statements[statement].label +
                                 " runs partly outside the loop");
            accessingStatements_[statement].push_back(index);
        }
        if (accessingStatements_.empty())
            throw InputError("the loop does not access " + getArrayLabel());
        for (const auto& [statement, scheduledIndices] : accessingStatements_) {
            checkMustWrites(kernel_.statements[statement]);
            checkNoUpwardExposedReads(statement);
        }
    }

    Kernel buildExpandedKernel(Storage storage) const {
        Kernel kernel = kernel_;
        kernel.sourceKernel = getSourceKernel(variant_.kernel);
        std::set<std::string> taken(kernel.parameters.begin(), kernel.parameters.end());
        for (const Array& array : kernel.arrays)
            taken.insert({array.label, array.name});
        Array expandedArray = kernel.arrays[array_];
        expandedArray.name = expandedArray.label =
            makeUniqueName(expandedArray.label + "_x", taken, "x");
        expandedArray.sizes.assign(expandedArray.sizes.size() + getSubscriptDepths().size(),
                                   std::nullopt);
        expandedArray.storage = storage;
        expandedArray.isFlatInFile = false;
        kernel.arrays.push_back(std::move(expandedArray));
        for (const auto& [statement, scheduledIndices] : accessingStatements_)
            redirectAccesses(kernel.statements[statement], statement, kernel.arrays.size() - 1);
        return kernel;
    }

private:
    const std::string& getArrayLabel() const { return kernel_.arrays[array_].label; }

    void checkMustWrites(const Statement& statement) const {
        for (std::size_t index = 0; index < statement.accesses.size(); ++index) {
            const Access& access = statement.accesses[index];
            if (access.array != array_ || access.kind != AccessKind::Write)
                continue;
            if (!statement.body)
                throw InputError(fmt::format("{0} may skip its write of {1}: without a body, "
                                             "it is a may-write; give {0} its body first",
                                             statement.label, getArrayLabel()));
            const bool isUnconditional =
                std::ranges::any_of(*statement.body, [&](const Assignment& assignment) {
                    return isMustWrite(assignment, index);
                });
            if (!isUnconditional || access.isIndirect ||
                !(*access.accessRelation).is_single_valued() ||
                !(*statement.domain).is_subset((*access.accessRelation).domain()))
                throw InputError(
                    fmt::format("{} does not always write {}", statement.label, getArrayLabel()));
        }
    }

    /// Whether the statement writes the element before it first reads it through access `read`.
    static bool readsOwnWrite(const Statement& statement, std::size_t read) {
        for (const Assignment& assignment : statement.body.value_or(Body())) {
            if (usesAccess(assignment.value, read) ||
                (assignment.condition && usesAccess(*assignment.condition, read)))
                return false;
            const std::size_t write = assignment.target.index;
            if (isMustWrite(assignment, write) &&
                statement.accesses[write].array == statement.accesses[read].array &&
                statement.accesses[write].accessRelation == statement.accesses[read].accessRelation)
                return true;
        }
        return false;
    }

    /// Every read must get its value from a write in the same iteration of the loop.
    void checkNoUpwardExposedReads(std::size_t index) const {
        const Statement& statement = kernel_.statements[index];
        for (std::size_t read = 0; read < statement.accesses.size(); ++read) {
            const Access& access = statement.accesses[read];
            if (access.array != array_ || access.kind != AccessKind::Read ||
                readsOwnWrite(statement, read))
                continue;
            const isl::map accessRelation =
                (*access.accessRelation).intersect_domain(*statement.domain);
            isl::set exposedInstances = accessRelation.domain();
            for (const DependentPairs& flow : *valueDependences_)
                if (flow.kind == DependenceKind::Flow && flow.array == array_ &&
                    flow.target == index && flow.access == read &&
                    accessingStatements_.contains(flow.source))
                    exposedInstances = exposedInstances.subtract(
                        flow.pairs
                            .intersect(computeCopyIndexMap(flow.source, true)
                                           .apply_range(computeCopyIndexMap(index, true).reverse()))
                            .range());
            if (!exposedInstances.is_empty() || access.isIndirect ||
                !accessRelation.is_single_valued())
                throw InputError(fmt::format(
                    "{} reads a value of {} from outside the same iteration of {}", statement.label,
                    getArrayLabel(), getLoopDimension(variant_.schedule, loop_).name));
        }
    }

    /// Enclosing tile loops would only make the copies sparse.
    std::vector<std::size_t> getSubscriptDepths(bool includesTileLoops = false) const {
        std::vector<std::size_t> depths;
        for (std::size_t depth = 0; depth <= loop_.depth; ++depth)
            if (includesTileLoops || depth == loop_.depth ||
                !involvesFloor(*variant_.schedule.scheduledStatements[loop_.begin]
                                    .loopDimensions[depth]
                                    .scheduleFunction))
                depths.push_back(depth);
        return depths;
    }

    /// Returns iteration -> the index of the copy that it uses.
    isl::map computeCopyIndexMap(std::size_t statement, bool includesTileLoops = false) const {
        isl::map copyIndexMap;
        for (const std::size_t index : accessingStatements_.at(statement)) {
            const ScheduledStatement& scheduledStatement =
                variant_.schedule.scheduledStatements[index];
            std::vector<isl::aff> inductionVariables;
            for (const std::size_t depth : getSubscriptDepths(includesTileLoops))
                inductionVariables.push_back(
                    *scheduledStatement.loopDimensions[depth].scheduleFunction);
            const isl::map statementCopyIndex =
                makeMultiAff((*scheduledStatement.instances).space(), inductionVariables)
                    .as_map()
                    .intersect_domain(*scheduledStatement.instances);
            copyIndexMap = copyIndexMap.is_null() ? statementCopyIndex
                                                  : copyIndexMap.unite(statementCopyIndex);
        }
        return copyIndexMap.coalesce()
            .gist_domain(*kernel_.statements[statement].domain)
            .intersect_domain(*kernel_.statements[statement].domain);
    }

    bool isVisibleOutsideLoop() const {
        for (std::size_t index = 0; index < kernel_.statements.size(); ++index)
            if (!accessingStatements_.contains(index) &&
                accessesArray(kernel_.statements[index], array_))
                return true;
        return kernel_.arrays[array_].storage == Storage::Argument;
    }

    /// Returns the subset of `writeRelation` whose values may be read outside the loop.
    isl::map computeLiveOutWrites(std::size_t statement, const isl::map& writeRelation) const {
        isl::map liveWrites = writeRelation;
        isl::map writesReadOutside = isl::map::empty(writeRelation.space());
        for (const DependentPairs& dependence : *valueDependences_) {
            if (dependence.array != array_ || dependence.source != statement ||
                dependence.kind == DependenceKind::Anti)
                continue;
            const isl::map targetElements = dependence.pairs.apply_range(
                *kernel_.statements[dependence.target].accesses[dependence.access].accessRelation);
            if (dependence.kind == DependenceKind::Output &&
                accessingStatements_.contains(dependence.target))
                liveWrites = liveWrites.subtract(targetElements);
            else if (dependence.kind == DependenceKind::Flow &&
                     !accessingStatements_.contains(dependence.target))
                writesReadOutside =
                    writesReadOutside.unite(targetElements.intersect(writeRelation));
        }
        return liveWrites.unite(writesReadOutside).coalesce();
    }

    void redirectAccesses(Statement& statement, std::size_t index,
                          std::size_t expandedArrayIndex) const {
        for (std::size_t accessIndex = 0, count = statement.accesses.size(); accessIndex < count;
             ++accessIndex) {
            const Access access = statement.accesses[accessIndex];
            if (access.array != array_)
                continue;
            statement.accesses[accessIndex] = {access.kind, expandedArrayIndex,
                                               callIsl(isl_map_flat_range_product,
                                                       computeCopyIndexMap(index),
                                                       *access.accessRelation)};
            if (access.kind == AccessKind::Read || !statement.body || !isVisibleOutsideLoop())
                continue;
            const isl::map liveWrites = computeLiveOutWrites(
                index, (*access.accessRelation).intersect_domain(*statement.domain));
            if (liveWrites.is_empty())
                continue;
            const ScalarType type = kernel_.arrays[array_].type;
            statement.body->push_back(
                {makeVariable(Expression::Kind::Element, statement.accesses.size(), type),
                 makeVariable(Expression::Kind::Element, accessIndex, type)});
            statement.accesses.push_back({AccessKind::Write, array_, liveWrites});
        }
    }

    const Variant& variant_;
    const Kernel& kernel_;
    std::size_t array_;
    ScheduleNode loop_;
    std::shared_ptr<const std::vector<DependentPairs>> valueDependences_;
    /// Statement -> scheduled indices.
    std::map<std::size_t, std::vector<std::size_t>> accessingStatements_;
};

/// Returns the expanded array that an earlier step substituted for `array` in `loop`, if any.
std::optional<std::size_t> findExpandedArray(const Variant& variant, std::size_t array,
                                             ScheduleNode loop) {
    const Kernel& sourceKernel = *getSourceKernel(variant.kernel);
    for (std::size_t index = loop.begin; index < loop.end; ++index) {
        const std::size_t statement = variant.schedule.scheduledStatements[index].statement;
        for (std::size_t accessIndex = 0;
             statement < sourceKernel.statements.size() &&
             accessIndex < sourceKernel.statements[statement].accesses.size();
             ++accessIndex)
            if (const std::size_t currentArray =
                    variant.kernel->statements[statement].accesses[accessIndex].array;
                sourceKernel.statements[statement].accesses[accessIndex].array == array &&
                currentArray != array &&
                variant.kernel->arrays[currentArray].storage == Storage::Private &&
                !actsAsScalar(variant, currentArray, loop))
                return currentArray;
    }
    return std::nullopt;
}

Variant applyExpansionStep(Variant variant, const BoundArguments& arguments, Storage storage) {
    const std::size_t array = findArray(*variant.kernel, arguments.getString(0));
    const ScheduleNode loop = resolveLoop(variant, arguments.getString(1));
    const std::optional<std::size_t> expandedArrayIndex =
        getLoopDimension(variant.schedule, loop).annotations.vectorWidth > 0
            ? findExpandedArray(variant, array, loop)
            : std::nullopt;
    if (!expandedArrayIndex)
        return expandArray(std::move(variant), array, loop, storage);
    // `vectorize` has already privatized the array, and the script requests it afterwards.
    Kernel kernel = *variant.kernel;
    kernel.arrays[*expandedArrayIndex].storage = storage;
    variant.kernel = std::make_shared<const Kernel>(std::move(kernel));
    return variant;
}

Variant applyExpand(Variant variant, const BoundArguments& arguments) {
    return applyExpansionStep(std::move(variant), arguments, Storage::Scratch);
}

Variant applyPrivatize(Variant variant, const BoundArguments& arguments) {
    return applyExpansionStep(std::move(variant), arguments, Storage::Private);
}

/// Returns the labels of the scalars that the loop writes, in program order.
std::vector<std::string> listWrittenScalars(const SelectedLoop& selectedLoop) {
    const Variant& variant = selectedLoop.variant;
    const Kernel& kernel = *variant.kernel;
    std::vector<std::string> labels;
    for (std::size_t index = selectedLoop.loop.begin; index < selectedLoop.loop.end; ++index)
        for (const Access& access :
             kernel.statements[variant.schedule.scheduledStatements[index].statement].accesses)
            if (access.kind == AccessKind::Write && kernel.arrays[access.array].sizes.empty())
                labels.push_back(kernel.arrays[access.array].label);
    return labels;
}

SuggestedArguments suggestExpansionArguments(const SelectedLoop& selectedLoop) {
    const std::vector<std::string> scalars = listWrittenScalars(selectedLoop);
    if (scalars.empty())
        return std::nullopt;
    return StepArgumentList{scalars.front(), selectedLoop.formatReference()};
}

StepArgumentList generateExpansionArguments(const SelectedLoop& selectedLoop,
                                            const RandomIndexSource& random) {
    const std::vector<std::string> scalars = listWrittenScalars(selectedLoop);
    return {scalars.empty() ? pickRandomArray(selectedLoop, random)
                            : pickRandomElement(scalars, random),
            selectedLoop.formatReference()};
}

} // namespace

std::string findExpansionBlocker(const Variant& variant, std::size_t array, ScheduleNode loop) {
    try {
        const ArrayExpansion expansion(variant, array, loop);
        return "";
    } catch (const InputError& error) {
        return error.what();
    }
}

Variant expandArray(Variant variant, std::size_t array, ScheduleNode loop, Storage storage) {
    auto kernel = std::make_shared<const Kernel>(
        ArrayExpansion(variant, array, loop).buildExpandedKernel(storage));
    variant.kernel = std::move(kernel);
    return variant;
}

StepDefinition defineExpandStep() {
    return {
        .signature = {"expand",
                      {makeReferenceParameter("SCALAR", ReferentKind::Array), makeLoopParameter()}},
        .help = "Turn the scalar into an array, with an element for each iteration.",
        .apply = applyExpand,
        .menuGroup = StepMenuGroup::Advanced,
        .menuEntries = {{"Expand Scalar…", "", makeLoopSuggester(suggestExpansionArguments)}},
        .generateArguments = generateExpansionArguments,
        .example = {"for (long i = 0; i < 64; i++) {\n"
                    "  c[0] = a[i] + 1;\n"
                    "  b[i] = c[0] * c[0];\n"
                    "}",
                    "expand c i; distribute i"}};
}

StepDefinition definePrivatizeStep() {
    return {
        .signature = {"privatize",
                      {makeReferenceParameter("SCALAR", ReferentKind::Array), makeLoopParameter()}},
        .help = "Make the scalar a local variable of the loop.",
        .apply = applyPrivatize,
        .menuGroup = StepMenuGroup::Advanced,
        .menuEntries = {{"Privatize Scalar…", "", makeLoopSuggester(suggestExpansionArguments)}},
        .generateArguments = generateExpansionArguments,
        .example = {"for (long i = 0; i < 64; i++) {\n"
                    "  c[0] = a[i] + 1;\n"
                    "  b[i] = c[0] * c[0];\n"
                    "}",
                    "privatize c i"}};
}

} // namespace lw
