#include "model/formats/openscop/scattering_writer.h"

#include "model/formats/openscop/identifiers.h"
#include "model/formats/openscop/relations.h"
#include "model/kernel/lanes.h"
#include "model/support/errors.h"
#include "model/support/limits.h"

#include <fmt/core.h>

#include <algorithm>

namespace lw::openscop {
namespace {

constexpr auto floorsFirst = FloorLinearizer::FloorPosition::BeforeCoordinates;

/// Returns the function that `relation` is on all of `instances`, if there is one.
std::optional<isl::multi_aff> findAccessFunction(const isl::map& relation,
                                                 const isl::set& instances) {
    std::optional<isl::multi_aff> result;
    if (relation.is_single_valued())
        relation.as_pw_multi_aff().foreach_piece(
            [&](const isl::set& pieceDomain, const isl::multi_aff& function) {
                if (!result && instances.is_subset(pieceDomain))
                    result = function.floor();
            });
    return result;
}

/// Removes the constraints that `context` implies. A context often holds only where a statement has
/// iterations, as in "m <= 64 or n <= 0", which a plain gist does not exploit.
isl::set removeContext(const isl::set& instances, const isl::set& context) {
    const isl::set parameters = instances.params().coalesce();
    if (parameters.is_empty())
        return instances;
    const isl::set loops = instances.gist_params(parameters);
    const isl::set knownParameters = context.intersect(loops.params()).coalesce();
    if (knownParameters.is_subset(parameters))
        return loops;
    return isTrue(isl_set_involves_locals(parameters.get()))
               ? instances.gist_params(context)
               : loops.intersect_params(parameters.gist(knownParameters));
}

/// Builds the relations of one convex set of a scheduled statement's iterations.
class PartWriter {
public:
    PartWriter(const isl::basic_set& instances, const isl::set& context)
        : instances_(instances), context_(context), linearizer_(instances.space()) {}

    std::size_t getFloorCount() const { return linearizer_.getFloorCount(); }

    /// `positions` has the statement's position among its siblings at each depth.
    ScopStatement buildRelations(const ScheduledStatement& scheduledStatement,
                                 const std::vector<long>& positions,
                                 const std::vector<ScopAccess>& accesses) {
        std::vector<Form> times{linearizeConstant(positions.front())};
        for (std::size_t depth = 0; depth < scheduledStatement.loopDimensions.size(); ++depth) {
            times.push_back(linearizer_.linearize(
                (*scheduledStatement.loopDimensions[depth].scheduleFunction).floor()));
            times.push_back(linearizeConstant(positions[depth + 1]));
        }
        std::vector<FloorLinearizer::Constraint> constraints =
            linearizer_.linearizeConstraints(instances_);
        std::vector<std::vector<Form>> subscripts;
        subscripts.reserve(accesses.size());
        for (const ScopAccess& access : accesses)
            subscripts.push_back(linearizeAccess(access));
        constraints.append_range(linearizer_.listFloorConstraints());

        ScopStatement statement;
        statement.domain.emplace(RelationType::Domain, getIteratorCount(), 0, getParameterCount())
            .parts.emplace_back(0, linearizer_.arrangeRows(constraints, floorsFirst));
        statement.scattering = buildScattering(times);
        for (std::size_t index = 0; const ScopAccess& access : accesses) {
            const std::vector<Form>& forms = subscripts[index++];
            statement.accesses.push_back(forms.empty()
                                             ? buildGeneralAccess(access)
                                             : makeFunction(access.type, arrangeForms(forms)));
        }
        return statement;
    }

private:
    using Form = FloorLinearizer::Form;

    std::size_t getIteratorCount() const { return getFloorCount() + instances_.tuple_dim(); }
    std::size_t getParameterCount() const { return getParameterNames(context_.space()).size(); }

    Form linearizeConstant(long value) {
        return linearizer_.linearize(makeConstantAff(instances_.space(), value));
    }

    /// Returns the array's identifier and the subscripts; nothing unless those are quasi-affine.
    std::vector<Form> linearizeAccess(const ScopAccess& access) {
        const std::optional<isl::multi_aff> function =
            findAccessFunction(*access.relation, instances_.intersect_params(context_));
        if (!function)
            return {};
        std::vector<Form> forms{linearizeConstant(access.arrayIdentifier)};
        for (int index = 0; std::cmp_less(index, function->size()); ++index)
            forms.push_back(linearizer_.linearize(function->at(index)));
        return forms;
    }

    std::vector<std::vector<long>> arrangeForms(std::vector<Form> forms) const {
        for (Form& form : forms)
            form = linearizer_.arrangeColumns(std::move(form), floorsFirst);
        return forms;
    }

    MatrixRelation makeFunction(RelationType type,
                                const std::vector<std::vector<long>>& values) const {
        return makeAffineRelation(type, values, getIteratorCount(), getParameterCount());
    }

    MatrixRelation buildGeneralAccess(const ScopAccess& access) const {
        const isl::map relation =
            callIsl(isl_map_insert_dims, *access.relation, isl_dim_in, 0, getFloorCount());
        return convertToMatrices(
            access.type,
            callIsl(isl_map_flat_range_product,
                    makeConstantAff(relation.space().domain(), access.arrayIdentifier).as_map(),
                    relation));
    }

    /// Appends a dimension for each iterator that `times` does not determine. CLooG would otherwise
    /// loop over that iterator by its own name, which the code does not declare.
    MatrixRelation buildScattering(const std::vector<Form>& times) const {
        std::vector<std::vector<long>> values = arrangeForms(times);
        for (std::size_t index = getIteratorCount(); index-- > 0;) {
            const isl::map toIteration =
                convertToIslMap(makeFunction(RelationType::Scattering, values), context_.space())
                    .reverse();
            if (toIteration.is_single_valued())
                break;
            if (toIteration
                    .apply_range(makeCoordinateAff(toIteration.space().range(), index).as_map())
                    .is_single_valued())
                continue;
            const std::vector<long> zero(values.front().size());
            values.emplace_back(zero)[index] = 1;
            values.push_back(zero);
        }
        if (values.size() > limits::maxDimensions)
            throw LimitExceeded(fmt::format("the scattering needs {} dimensions; the limit is {}",
                                            values.size(), limits::maxDimensions));
        return makeFunction(RelationType::Scattering, values);
    }

    isl::basic_set instances_;
    isl::set context_;
    FloorLinearizer linearizer_;
};

/// All names that the code around the loops is known to use.
std::set<std::string> collectUsedNames(const Scop& scop,
                                       const std::vector<StatementTemplate>& templates) {
    std::set<std::string> names(std::from_range, readParameterNames(scop));
    for (const auto& [identifier, name] : readArrayNames(scop))
        names.insert(name);
    for (const StatementTemplate& statement : templates) {
        names.insert_range(statement.iteratorNames);
        for (const Extension& extension : statement.extensions)
            if (isBodyExtension(extension))
                names.merge(collectIdentifiers(readBodyText(extension).expression));
    }
    return names;
}

/// Returns `prefix` with 1 to `count`. The prefix is extended until none of those is in use.
std::vector<std::string> makeNumberedNames(std::string prefix, std::size_t count,
                                           const std::set<std::string>& usedNames) {
    std::vector<std::string> names;
    while (names.size() < count) {
        names.push_back(fmt::format("{}{}", prefix, names.size() + 1));
        if (usedNames.contains(names.back())) {
            names.clear();
            prefix += '_';
        }
    }
    return names;
}

std::vector<Extension> buildStatementExtensions(const StatementTemplate& statement,
                                                const std::vector<std::string>& floorNames,
                                                bool isContinuation) {
    std::vector<Extension> extensions = statement.extensions;
    std::erase_if(extensions, isContinuationMarker);
    for (Extension& extension : extensions)
        if (isBodyExtension(extension)) {
            BodyText body = readBodyText(extension);
            body.iterators = floorNames;
            body.iterators.append_range(statement.iteratorNames);
            extension = makeBodyExtension(body);
        }
    if (isContinuation) {
        // osl accepts one extension of each kind. The first part keeps the statement's comment.
        std::erase_if(extensions,
                      [](const Extension& extension) { return extension.tag == "comment"; });
        extensions.push_back(makeContinuationMarker());
    }
    return extensions;
}

/// Whether some statement's scattering has an iterator or a parameter in `dimension`. CLooG
/// declares a variable only for those dimensions.
bool isLoopDimension(const Scop& scop, std::size_t dimension) {
    return std::ranges::any_of(scop.statements, [&](const ScopStatement& statement) {
        if (!statement.scattering || dimension >= statement.scattering->outputCount)
            return false;
        const ConstraintRow& row = statement.scattering->parts.front().rows[dimension];
        return std::ranges::count(row.begin(), row.end() - 1, 0) < std::ssize(row) - 2;
    });
}

/// `scheduledStatements` has the scheduled statement of each statement of `scop`.
std::vector<LoopDirective> listLoopDirectives(const Scop& scop, const Schedule& schedule,
                                              const std::vector<std::size_t>& scheduledStatements,
                                              const std::vector<std::string>& dimensionNames) {
    const std::vector<ScheduleNode> loops = getLoops(schedule);
    const bool hasVectorLoop = std::ranges::any_of(loops, [&](ScheduleNode loop) {
        const LoopAnnotations annotations = getLoopDimension(schedule, loop).annotations;
        return annotations.vectorWidth > 0 && !annotations.isParallel;
    });
    std::vector<LoopDirective> directives;
    for (const ScheduleNode loop : loops) {
        LoopAnnotations annotations = getLoopDimension(schedule, loop).annotations;
        if (!annotations.isParallel && annotations.vectorWidth == 0)
            continue;
        LoopDirective& directive = directives.emplace_back();
        const std::size_t dimension = 2 * loop.depth + 1;
        directive.dimensionName = dimensionNames[dimension];
        directive.annotations = annotations;
        for (std::size_t index = 0; index < scheduledStatements.size(); ++index)
            if (loop.contains(scheduledStatements[index]))
                directive.statements.push_back(index);
        if (!annotations.isParallel)
            continue;
        if (hasVectorLoop) // CLooG's variables for the bounds of a vector loop.
            directive.privateVariables = {"lbv", "ubv"};
        for (std::size_t inner = dimension + 2; inner < dimensionNames.size(); inner += 2)
            if (isLoopDimension(scop, inner))
                directive.privateVariables.push_back(dimensionNames[inner]);
    }
    return directives;
}

} // namespace

void writeScattering(Scop& scop, const Variant& variant,
                     const std::vector<StatementTemplate>& templates) {
    const Schedule schedule = expandLanes(variant.schedule);
    const isl::set context = *variant.kernel->context;
    const std::set<std::string> usedNames = collectUsedNames(scop, templates);

    // The statements keep their order, and so their numbers unless one is split.
    std::vector<std::vector<std::pair<ScopStatement, std::size_t>>> parts(templates.size());
    std::vector<long> positions{-1};
    std::size_t dimensionCount = 0;
    for (std::size_t index = 0; index < schedule.scheduledStatements.size(); ++index) {
        const ScheduledStatement& scheduledStatement = schedule.scheduledStatements[index];
        const StatementTemplate& statementTemplate = templates[scheduledStatement.statement];
        positions.resize(scheduledStatement.sharedDepth + 1);
        ++positions.back();
        positions.resize(scheduledStatement.loopDimensions.size() + 1);
        for (const isl::basic_set& instances :
             splitIntoConvexSets(removeContext(*scheduledStatement.instances, context))) {
            PartWriter writer(instances, context);
            ScopStatement part =
                writer.buildRelations(scheduledStatement, positions, statementTemplate.accesses);
            part.extensions = buildStatementExtensions(
                statementTemplate, makeNumberedNames("tile", writer.getFloorCount(), usedNames),
                !parts[scheduledStatement.statement].empty());
            if (part.scattering)
                dimensionCount = std::max(dimensionCount, part.scattering->outputCount);
            parts[scheduledStatement.statement].emplace_back(std::move(part), index);
        }
    }
    scop.statements.clear();
    std::vector<std::size_t> scheduledStatements;
    for (auto& statementParts : parts)
        for (auto& [part, scheduledStatement] : statementParts) {
            scop.statements.push_back(std::move(part));
            scheduledStatements.push_back(scheduledStatement);
        }

    std::erase_if(scop.extensions, [](const Extension& extension) {
        constexpr std::array<std::string_view, 5> outdatedTags{"scatnames", "loop", "pluto_unroll",
                                                               "scatinfos", "dependence"};
        return std::ranges::contains(outdatedTags, extension.tag);
    });
    // These come first, because osl ignores what follows an extension that it does not know.
    const std::vector<std::string> dimensionNames =
        makeNumberedNames("c", dimensionCount, usedNames);
    if (const std::vector<LoopDirective> directives =
            listLoopDirectives(scop, schedule, scheduledStatements, dimensionNames);
        !directives.empty())
        scop.extensions.insert(scop.extensions.begin(), makeLoopExtension(directives));
    scop.extensions.insert(scop.extensions.begin(),
                           makeNamesExtension("scatnames", dimensionNames));
}

} // namespace lw::openscop
