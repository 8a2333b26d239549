#include "model/formats/polly/shape_check.h"

#include "model/kernel/parameters.h"
#include "model/polyhedral/index_text.h"
#include "model/polyhedral/isl_tools.h"

#include <fmt/core.h>

namespace lw {
namespace {

std::string formatShape(const DeclaredShape& shape) {
    std::string text;
    for (const std::optional<Affine>& size : shape.sizes)
        text += '[' + (size ? formatSizeExpression(*size, {}).text : "*") + ']';
    return text;
}

/// Empty if the access stays within `shape`.
std::string describeOverrun(const Kernel& kernel, const Statement& statement, const Access& access,
                            const DeclaredShape& shape) {
    const isl::map relation = (*access.accessRelation).intersect_domain(*statement.domain);
    const isl::set elements = relation.range();
    // Polly writes a subscript that it could not analyse as unconstrained.
    if (!isTrue(isl_set_is_bounded(elements.get())))
        return "";
    const isl::space space = elements.space();
    for (std::size_t dimension = 0; dimension < shape.sizes.size(); ++dimension) {
        const std::optional<Affine>& size = shape.sizes[dimension];
        if (!size)
            continue;
        const isl::pw_aff subscript = makeCoordinateAff(space, dimension);
        const isl::set outOfBoundsSet = elements.intersect(
            subscript.lt_set(makeConstantAff(space, 0))
                .unite(subscript.ge_set(isl::pw_aff(**size).insert_domain(space))));
        if (outOfBoundsSet.is_empty() ||
            (dimension > 0 && !elements.params().is_subset(outOfBoundsSet.params())))
            continue;
        const SamplePoint example =
            findSimplestSample(relation.intersect_range(outOfBoundsSet).wrap().flatten());
        const auto firstSubscript = example.coordinates.begin() + std::ssize(statement.iterators);
        return fmt::format(
            "{} {} {}{}, outside the declared shape {}. {}",
            formatInstance(statement, {example.coordinates.begin(), firstSubscript}),
            access.kind == AccessKind::Read ? "reads" : "writes",
            formatElement(kernel.arrays[access.array], {firstSubscript, example.coordinates.end()}),
            formatParameterClause(kernel, example.parameters), formatShape(shape),
            dimension == 0
                ? "The array is taken to be as long as its accesses require."
                : "The array is taken as one-dimensional, so its rows run into each other.");
    }
    return "";
}

} // namespace

std::vector<std::string> checkDeclaredShapes(const Kernel& kernel,
                                             const std::vector<DeclaredShape>& shapes) {
    std::vector<std::string> notes(shapes.size());
    for (const Statement& statement : kernel.statements)
        for (const Access& access : statement.accesses)
            if (std::string& note = notes[access.array]; note.empty())
                note = shapes[access.array].isMissing
                           ? fmt::format("{} accesses {}, which is not among the declared arrays. "
                                         "It is taken to be a separate array.",
                                         statement.label, kernel.arrays[access.array].name)
                           : describeOverrun(kernel, statement, access, shapes[access.array]);
    std::erase(notes, "");
    return notes;
}

} // namespace lw
