#include "model/lifting/kernel_builder.h"

#include "model/expression/polynomial.h"
#include "model/kernel/array_dimensions.h"
#include "model/lifting/array_bounds.h"
#include "model/lifting/exact_indices.h"
#include "model/support/text.h"

#include <algorithm>

namespace lw {
namespace {

using Kind = Expression::Kind;

class KernelBuilder {
public:
    KernelBuilder(FlatRoutine& operations, const std::set<std::size_t>& flatArrays)
        : operations_(operations), flatArrays_(flatArrays) {
        // All arguments come first, including unused ones.
        for (std::size_t index = 0; index < operations.variables.size(); ++index)
            if (operations.variables[index].isArgument &&
                !operations.parameterVariables.contains(index))
                getOrAddArray(index);
    }

    Kernel build(const std::vector<OperationGroup>& groups) {
        for (const OperationGroup& group : groups)
            addStatement(group);
        addSizes();
        kernel_.parameters = operations_.parameters.getNames();
        kernel_.products = operations_.parameters.getProducts();
        kernel_.context = buildContext();
        alignParameters();
        assignNames();
        restrictToObjectBounds(kernel_, getObjectExtents());
        extendIndirectRanges(kernel_, indirectRows_);
        if (!operations_.defersDimensionInference)
            inferArrayDimensions(kernel_, true, !operations_.canRestrictContext);
        buildOriginalSchedule(groups);
        return std::move(kernel_);
    }

private:
    std::size_t getPrivateDepth(std::size_t variable) const {
        const auto it = operations_.privateDepths.find(variable);
        return it == operations_.privateDepths.end() ? 0 : it->second;
    }

    /// Keyed by array index. Delinearized arrays have no constant extent.
    std::map<std::size_t, ObjectExtent> getObjectExtents() const {
        std::map<std::size_t, ObjectExtent> extents;
        for (const auto& [index, array] : arrayByVariable_)
            if (const Variable& declaration = operations_.variables[index];
                declaration.objectExtent && !declaration.sizes.empty() &&
                !flatArrays_.contains(index))
                extents[array] = {getPrivateDepth(index), *declaration.objectExtent};
        return extents;
    }

    std::size_t getOrAddArray(std::size_t index) {
        const auto [entry, isNew] = arrayByVariable_.try_emplace(index, kernel_.arrays.size());
        if (isNew) {
            operations_.arrayVariables.push_back(index);
            const Variable& declaration = operations_.variables[index];
            const bool hasConstantSize =
                std::ranges::all_of(declaration.sizes, [](const auto& size) {
                    return size && Polynomial(*size).getConstant();
                });
            const Storage temporaryStorage =
                getPrivateDepth(index) > 0 && hasConstantSize ? Storage::Private : Storage::Scratch;
            kernel_.arrays.push_back({declaration.name, "", declaration.type,
                                      std::vector<std::optional<Affine>>(getPrivateDepth(index) +
                                                                         declaration.sizes.size()),
                                      declaration.isArgument ? Storage::Argument : temporaryStorage,
                                      flatArrays_.contains(index)});
        }
        return entry->second;
    }

    void addStatement(const OperationGroup& group) {
        const Operation& firstOperation = *group.operations.front();
        Statement& statement = kernel_.statements.emplace_back(
            Statement{.domain = firstOperation.domain,
                      .unsupportedReason = firstOperation.unsupportedReason});
        for (const EnclosingLoop& loop : firstOperation.loops) {
            statement.iterators.push_back(loop.name);
            statement.iteratorSourceLocations.push_back(loop.sourceLocation);
        }
        for (const Operation* operation : group.operations)
            if (!std::ranges::contains(statement.sourceLocations, operation->sourceLocation))
                statement.sourceLocations.push_back(operation->sourceLocation);
        for (const AccessKind kind : {AccessKind::Read, AccessKind::Write})
            for (const std::size_t variableIndex :
                 kind == AccessKind::Read ? firstOperation.reads : firstOperation.writes)
                addAccess(kind, variableIndex,
                          std::vector<std::optional<isl::map>>(
                              operations_.variables[variableIndex].sizes.size()),
                          false);
        if (!firstOperation.unsupportedReason.empty())
            return;
        Body body = group.body;
        const isl::set domain = *firstOperation.domain;
        for (Assignment& assignment : body) {
            if (assignment.condition)
                convertReads(*assignment.condition, domain);
            convertReads(assignment.value, domain);
            for (Expression& subscript : assignment.target.operands)
                convertReads(subscript, domain);
            if (assignment.target.kind == Kind::Variable)
                assignment.target =
                    convertElementAccess(AccessKind::Write, assignment.target, domain);
        }
        statement.body = std::move(body);
    }

    void convertReads(Expression& expression, const isl::set& domain) {
        forEachEvaluatedSubexpression(
            expression, domain, operations_,
            [&](Expression& subexpression, const isl::set& evaluationDomain) {
                if (subexpression.kind != Kind::Variable)
                    return;
                for (Expression& subscript : subexpression.operands)
                    convertReads(subscript, evaluationDomain);
                subexpression =
                    convertElementAccess(AccessKind::Read, subexpression, evaluationDomain);
            });
    }

    /// Adds an access for `element` and returns the node that refers to it. `evaluationDomain` is
    /// the set of iterations that may evaluate `element`.
    Expression convertElementAccess(AccessKind kind, const Expression& element,
                                    const isl::set& evaluationDomain) {
        const isl::space space = (*kernel_.statements.back().domain).space();
        std::vector<std::optional<isl::map>> relations;
        std::vector<Expression> subscripts;
        subscripts.reserve(getPrivateDepth(element.index) + element.operands.size());
        for (std::size_t depth = 0; depth < getPrivateDepth(element.index); ++depth)
            subscripts.push_back(makeVariable(Kind::Iterator, depth, ScalarType::Int64));
        bool isAffine = true;
        bool hasIndirectRow = false;
        for (const Expression& subscript : element.operands) {
            if (const std::optional<isl::pw_aff> value =
                    operations_.parameters.toAffineValue(subscript, space)) {
                relations.emplace_back(value->coalesce().as_map());
                subscripts.push_back(subscript);
                continue;
            }
            hasIndirectRow |= relations.empty();
            const Expression size = getOrAddBound(element.index, relations.size());
            const isl::space pairSpace = space.add_unnamed_tuple(1).wrap();
            const isl::pw_aff indirectSubscript =
                makeCoordinateAff(pairSpace, (*kernel_.statements.back().domain).tuple_dim());
            isl::set range = indirectSubscript.ge_set(makeConstantAff(pairSpace, 0));
            if (const std::optional<isl::pw_aff> limit =
                    operations_.parameters.toAffineValue(size, pairSpace))
                range = range.intersect(indirectSubscript.lt_set(*limit));
            relations.emplace_back(range.unwrap());
            subscripts.push_back(makeCheckedIndex(subscript, size));
            isAffine = false;
        }
        // Only subscripts can be out of bounds, so a scalar can be modelled as read in every
        // iteration.
        if (const isl::set domain = *kernel_.statements.back().domain;
            operations_.canRestrictContext && !relations.empty() &&
            !domain.is_subset(evaluationDomain))
            relations.front() = relations.front()
                                    .value_or(isl::map())
                                    .intersect_domain(evaluationDomain.gist(domain));
        Expression accessNode = makeVariable(
            Kind::Element, addAccess(kind, element.index, relations, !isAffine), element.type);
        if (hasIndirectRow && operations_.variables[element.index].isArgument)
            indirectRows_.emplace(kernel_.statements.size() - 1, accessNode.index);
        if (!isAffine)
            accessNode.operands = std::move(subscripts);
        return accessNode;
    }

    /// Returns the size to check a subscript against. Adds a parameter if the array has no affine
    /// size in `dimension`.
    Expression getOrAddBound(std::size_t variable, std::size_t dimension) {
        std::optional<Expression>& size = operations_.variables[variable].sizes[dimension];
        if (!size || !toAffineSize(*size))
            size = operations_.parameters.addParameter(
                operations_.variables[variable].name + "_length", ScalarType::Int64);
        return *size;
    }

    /// `subscripts` has, for each dimension, a map iteration -> subscript, or nullopt if it is
    /// unconstrained. Returns the index of the access.
    std::size_t addAccess(AccessKind kind, std::size_t variable,
                          const std::vector<std::optional<isl::map>>& subscripts, bool isIndirect) {
        Statement& statement = kernel_.statements.back();
        const isl::space space = (*statement.domain).space();
        const isl::map unconstrainedSubscript = space.add_unnamed_tuple(1).universe_map();
        isl::map accessRelation = space.add_unnamed_tuple(0).universe_map();
        for (std::size_t depth = 0; depth < getPrivateDepth(variable); ++depth)
            accessRelation = callIsl(isl_map_flat_range_product, accessRelation,
                                     depth < statement.iterators.size()
                                         ? makeCoordinateAff(space, depth).as_map()
                                         : unconstrainedSubscript);
        for (const std::optional<isl::map>& subscript : subscripts)
            accessRelation = callIsl(isl_map_flat_range_product, accessRelation,
                                     subscript.value_or(unconstrainedSubscript));
        const Access access{kind, getOrAddArray(variable), accessRelation, isIndirect};
        const auto existingAccess = std::ranges::find(statement.accesses, access);
        const auto index = static_cast<std::size_t>(existingAccess - statement.accesses.begin());
        if (existingAccess == statement.accesses.end())
            statement.accesses.push_back(access);
        return index;
    }

    std::optional<Affine> toAffineSize(const Expression& size) {
        const std::optional<isl::pw_aff> value =
            operations_.parameters.toAffineValue(size, isl::space::unit(getIslContext()));
        return value && value->isa_aff() ? std::optional<Affine>(value->as_aff()) : std::nullopt;
    }

    void addSizes() {
        for (const auto& [index, array] : arrayByVariable_)
            for (std::size_t dimension = getPrivateDepth(index);
                 const std::optional<Expression>& size : operations_.variables[index].sizes)
                kernel_.arrays[array].sizes[dimension++] =
                    size ? toAffineSize(*size) : std::nullopt;
    }

    /// Includes the constraint that the sizes of arguments are non-negative.
    isl::set buildContext() const {
        isl::set allowedValues = operations_.parameters.getContext();
        for (const Array& array : kernel_.arrays)
            for (const std::optional<Affine>& size : array.sizes)
                if (size && array.storage == Storage::Argument)
                    allowedValues = allowedValues.intersect(
                        callIsl(isl_pw_aff_nonneg_set, isl::pw_aff(**size)));
        return callIsl(isl_set_align_params, allowedValues.coalesce(),
                       operations_.parameters.getContext().space());
    }

    /// Each isl object was created with only the parameters that existed at that time.
    void alignParameters() {
        const isl::space parameterSpace = (*kernel_.context).space();
        for (Statement& statement : kernel_.statements) {
            statement.domain = callIsl(
                isl_set_align_params,
                (*statement.domain).intersect_params(*kernel_.context).coalesce(), parameterSpace);
            for (Access& access : statement.accesses)
                access.accessRelation =
                    callIsl(isl_map_align_params, *access.accessRelation, parameterSpace);
        }
        for (Array& array : kernel_.arrays)
            for (std::optional<Affine>& size : array.sizes)
                if (size)
                    size = callIsl(isl_aff_align_params, **size, parameterSpace);
    }

    void assignNames() {
        const auto sanitizeName = [](const std::string& name) {
            return toIdentifier(name.substr(std::min(name.find_first_not_of('_'), name.size())));
        };
        const std::set<std::string> parameters(kernel_.parameters.begin(),
                                               kernel_.parameters.end());
        std::set<std::string> allNames = parameters;
        for (std::size_t index = 0; Statement& statement : kernel_.statements) {
            statement.name = statement.label = 'S' + std::to_string(index++);
            std::set<std::string> usedNames = parameters;
            for (std::string& name : statement.iterators)
                name = *usedNames.insert(makeIslIdentifier(sanitizeName(name), usedNames)).first;
            allNames.merge(usedNames);
        }
        for (Array& array : kernel_.arrays)
            array.label =
                *allNames.insert(makeUniqueName(sanitizeName(array.name), allNames)).first;
    }

    void buildOriginalSchedule(const std::vector<OperationGroup>& groups) {
        const std::vector<EnclosingLoop> noLoops;
        for (std::size_t index = 0; index < groups.size(); ++index) {
            const Statement& statement = kernel_.statements[index];
            const std::vector<EnclosingLoop>& loops = groups[index].operations.front()->loops;
            const std::vector<EnclosingLoop>& previousLoops =
                index == 0 ? noLoops : groups[index - 1].operations.front()->loops;
            const auto firstUnsharedLoop =
                std::ranges::mismatch(loops, previousLoops, {}, &EnclosingLoop::id,
                                      &EnclosingLoop::id)
                    .in1;
            ScheduledStatement scheduledStatement{
                index,
                statement.domain,
                {},
                static_cast<std::size_t>(firstUnsharedLoop - loops.begin())};
            for (std::size_t depth = 0; depth < loops.size(); ++depth)
                scheduledStatement.loopDimensions.push_back(
                    {statement.iterators[depth],
                     makeCoordinateAff((*statement.domain).space(), depth)
                         .scale(loops[depth].isDescending ? -1 : 1)});
            kernel_.originalSchedule.scheduledStatements.push_back(std::move(scheduledStatement));
        }
    }

    FlatRoutine& operations_;
    const std::set<std::size_t>& flatArrays_;
    Kernel kernel_;
    std::map<std::size_t, std::size_t> arrayByVariable_;
    /// (statement, access), where the first subscript of an argument depends on data.
    std::set<std::pair<std::size_t, std::size_t>> indirectRows_;
};

} // namespace

Kernel buildKernel(const std::vector<OperationGroup>& groups, FlatRoutine& operations,
                   const std::set<std::size_t>& flatArrays) {
    return KernelBuilder(operations, flatArrays).build(groups);
}

} // namespace lw
