#include "model/kernel/access_matcher.h"

#include "model/expression/flat_subscripts.h"
#include "model/kernel/access_functions.h"
#include "model/kernel/affine_value.h"
#include "model/support/errors.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>

namespace lw {
namespace {

using Kind = Expression::Kind;

std::string_view getAccessVerb(AccessKind kind) {
    return kind == AccessKind::Read ? "read" : "write";
}

isl::pw_aff toAffineSubscript(const Expression& subscript, const Kernel& kernel,
                              const isl::space& space) {
    if (const std::optional<isl::pw_aff> value = toAffineValue(subscript, kernel.parameters, space))
        return *value;
    throw InputError("a subscript must be affine in the iterators and parameters");
}

/// Returns iteration -> element. A single subscript on an array with constant inner sizes is a
/// row-major offset.
isl::map buildSubscriptRelation(const Kernel& kernel, const Array& array, const isl::space& space,
                                const std::vector<Expression>& subscripts) {
    std::vector<isl::pw_aff> values;
    values.reserve(array.sizes.size());
    for (const Expression& subscript : subscripts)
        values.push_back(toAffineSubscript(subscript, kernel, space));
    const auto splitDimension =
        [&](const isl::pw_aff& offset,
            std::size_t dimension) -> std::optional<RowAndColumn<isl::pw_aff>> {
        const std::optional<Affine>& size = array.sizes[dimension];
        if (!size || !(**size).is_cst())
            return std::nullopt;
        const isl::val rowLength = (**size).constant_val();
        return RowAndColumn{offset.scale_down(rowLength).floor(), offset.mod(rowLength)};
    };
    if (values.size() == 1 && array.sizes.size() > 1)
        values = delinearizeOffset(values.front(), array.sizes.size(), splitDimension);
    if (values.size() != array.sizes.size())
        throw InputError(fmt::format("{} takes {} subscripts", array.label, array.sizes.size()));
    isl::map accessRelation = space.add_unnamed_tuple(0).universe_map();
    for (const isl::pw_aff& value : values)
        accessRelation = callIsl(isl_map_flat_range_product, accessRelation, value.as_map());
    return accessRelation;
}

} // namespace

AccessMatcher::AccessMatcher(const Kernel& kernel, const Statement& statement)
    : kernel_(kernel), statement_(statement), isMatched_(statement.accesses.size()) {}

Expression AccessMatcher::matchAccess(AccessKind kind, std::size_t array,
                                      const std::vector<Expression>& subscripts) {
    const isl::map bodyRelation = buildSubscriptRelation(kernel_, kernel_.arrays[array],
                                                         (*statement_.domain).space(), subscripts);
    std::optional<std::size_t> bestIndex;
    isl::map bestRelation;
    for (std::size_t index = 0; index < isMatched_.size(); ++index) {
        const Access& access = statement_.accesses[index];
        if (access.kind != kind || access.array != array)
            continue;
        const isl::map accessRelation = getAccessedElementMap(statement_, access);
        if (!accessRelation.is_subset(bodyRelation))
            continue;
        // If several accesses match, such as partial writes to one element, they are matched in
        // turn.
        if (!bestIndex || (isMatched_[*bestIndex] && !isMatched_[index])) {
            bestIndex = index;
            bestRelation = accessRelation;
        } else if (accessRelation.is_equal(bestRelation)) {
            isMatched_[index] = true;
        }
    }
    if (!bestIndex)
        throw InputError(fmt::format(
            "{} does not {} this element of {}; it {}s {}", statement_.label, getAccessVerb(kind),
            kernel_.arrays[array].label, getAccessVerb(kind), formatAccessList(kind)));
    isMatched_[*bestIndex] = true;
    return makeVariable(Kind::Element, *bestIndex, kernel_.arrays[array].type);
}

void AccessMatcher::checkAllMatched() const {
    const auto index =
        static_cast<std::size_t>(std::ranges::find(isMatched_, false) - isMatched_.begin());
    if (index < isMatched_.size())
        throw InputError(fmt::format("{} {}s {}, but this body does not", statement_.label,
                                     getAccessVerb(statement_.accesses[index].kind),
                                     formatAccesses(kernel_, statement_)[index]));
}

std::string AccessMatcher::formatAccessList(AccessKind kind) const {
    const std::vector<std::string> texts = formatAccesses(kernel_, statement_);
    std::vector<std::string> matchingTexts;
    for (std::size_t index = 0; index < texts.size(); ++index)
        if (statement_.accesses[index].kind == kind)
            matchingTexts.push_back(texts[index]);
    return matchingTexts.empty() ? "nothing" : joinStrings(matchingTexts, ", ");
}

} // namespace lw
