#include "model/polyhedral/isl_tools.h"

#include "model/support/errors.h"
#include "model/support/limits.h"
#include "model/support/text.h"

#include <isl/stream.h>

#include <algorithm>
#include <climits>

namespace lw {
namespace {

/// isl's parser recurses on brackets and on repeated prefix operators.
void checkNesting(const std::string& text) {
    std::size_t depth = 0;
    std::size_t prefixOperatorCount = 0;
    for (const char character : text) {
        if (character == '(' || character == '[')
            ++depth;
        else if ((character == ')' || character == ']') && depth > 0)
            --depth;
        if (character != ' ')
            prefixOperatorCount =
                character == '-' || character == '!' ? prefixOperatorCount + 1 : 0;
        if (depth + prefixOperatorCount > limits::maxNestingDepth)
            throw LimitExceeded("nests deeper than " + std::to_string(limits::maxNestingDepth) +
                                " levels");
    }
}

/// isl takes minutes to parse a list of thousands of dimensions, so this check precedes parsing.
/// The exact limit is checked later; schedule relations have more dimensions than there are loops.
void checkListLengths(const std::string& text) {
    std::vector<std::size_t> commaCounts{0};
    for (const char character : text)
        if (character == '(' || character == '[')
            commaCounts.push_back(0);
        else if ((character == ')' || character == ']') && commaCounts.size() > 1)
            commaCounts.pop_back();
        else if (character == ':' || character == ';')
            commaCounts.back() = 0;
        else if (character == ',' && ++commaCounts.back() > 4 * limits::maxDimensions)
            throw LimitExceeded("has more than " + std::to_string(limits::maxDimensions) +
                                " parameters or dimensions");
}

template <class Reader>
auto parseIslObject(const std::string& text, const std::string& objectKind, Reader reader) {
    checkNesting(text);
    checkListLengths(text);
    const std::unique_ptr<isl_stream, decltype(&isl_stream_free)> stream(
        isl_stream_new_str(getIslContext(), text.c_str()), isl_stream_free);
    auto* rawObject = stream ? reader(stream.get()) : nullptr;
    if (rawObject == nullptr)
        throw InputError(quoteExcerpt(text) + " is not " + objectKind + " in isl syntax");
    auto object = isl::manage(rawObject);
    if (isl_stream_is_empty(stream.get()) == 0 || text.contains('\0'))
        throw InputError(quoteExcerpt(text) + " has trailing text after its closing brace");
    return object;
}

} // namespace

bool isTrue(isl_bool result) {
    if (result == isl_bool_error)
        isl::exception::throw_last_error(getIslContext());
    return result == isl_bool_true;
}

unsigned checkIslSize(isl_size result) {
    if (result < 0)
        isl::exception::throw_last_error(getIslContext());
    return static_cast<unsigned>(result);
}

std::string makeIslIdentifier(const std::string& name, const std::set<std::string>& usedNames) {
    static const std::set<std::string> keywords{
        "and",   "ceil", "ceild", "exists", "false", "floor", "floord", "implies", "infinity",
        "infty", "max",  "min",   "mod",    "nan",   "not",   "or",     "rat",     "true"};
    std::string identifier =
        name.starts_with('_') ? toIdentifier('v' + name).substr(1) : toIdentifier(name);
    std::string lowercaseIdentifier = identifier;
    std::ranges::transform(lowercaseIdentifier, lowercaseIdentifier.begin(),
                           [](unsigned char letter) { return std::tolower(letter); });
    return makeUniqueName(keywords.contains(lowercaseIdentifier) ? identifier + '_' : identifier,
                          usedNames);
}

isl::val makeIslValue(long value) {
    return isl::val(getIslContext(), value);
}

isl::id makeIslId(const std::string& name) {
    return isl::manage(isl_id_alloc(getIslContext(), name.c_str(), nullptr));
}

isl::multi_id makeIslIds(const isl::space& space, const std::vector<std::string>& names) {
    isl::id_list ids(getIslContext(), static_cast<int>(names.size()));
    for (const std::string& name : names)
        ids = ids.add(makeIslId(name));
    return isl::multi_id(space, ids);
}

long toLong(const isl::val& value) {
    if (!value.is_int() || value.gt(LONG_MAX) || value.lt(LONG_MIN))
        throw LimitExceeded("the number " + formatIslObject(value) + " does not fit in 64 bits");
    return value.num_si();
}

std::vector<long> getCoordinates(const isl::point& point) {
    std::vector<long> coordinates(checkIslSize(
        isl_space_dim(isl::manage(isl_point_get_space(point.get())).get(), isl_dim_set)));
    for (int index = 0; long& value : coordinates)
        value =
            toLong(isl::manage(isl_point_get_coordinate_val(point.get(), isl_dim_set, index++)));
    return coordinates;
}

void forEachPoint(const isl::set& set,
                  const std::function<void(const std::vector<long>&)>& visitor) {
    set.foreach_point([&](const isl::point& point) { visitor(getCoordinates(point)); });
}

std::vector<std::string> getParameterNames(const isl::space& space) {
    std::vector<std::string> names(checkIslSize(isl_space_dim(space.get(), isl_dim_param)));
    for (unsigned index = 0; index < names.size(); ++index) {
        const char* name = isl_space_get_dim_name(space.get(), isl_dim_param, index);
        if (name == nullptr)
            throw InputError("has a parameter without a name");
        names[index] = name;
    }
    return names;
}

std::vector<isl::map> getBasicMaps(const isl::map& relation) {
    std::vector<isl::map> basicMaps;
    relation.foreach_basic_map(
        [&](const isl::basic_map& basicMap) { basicMaps.emplace_back(basicMap); });
    return basicMaps;
}

isl::set stripTupleNames(const isl::set& set) {
    return callIsl(isl_set_reset_space, set,
                   set.space().params().add_unnamed_tuple(set.tuple_dim()));
}

isl::map stripTupleNames(const isl::map& relation) {
    const isl::space space = relation.space()
                                 .params()
                                 .add_unnamed_tuple(relation.domain_tuple_dim())
                                 .add_unnamed_tuple(relation.range_tuple_dim());
    return callIsl(isl_set_reset_space, relation.wrap(), space.wrap()).unwrap();
}

isl::map withDomainNames(const isl::map& relation, const std::string& tupleName,
                         const std::vector<std::string>& coordinates) {
    isl::map result = relation.set_domain_tuple(makeIslId(tupleName));
    for (std::size_t index = 0; index < coordinates.size(); ++index)
        result =
            callIsl(isl_map_set_dim_id, result, isl_dim_in, index, makeIslId(coordinates[index]));
    return result;
}

isl::aff makeCoordinateAff(const isl::space& space, std::size_t index) {
    return space.identity_multi_aff_on_domain().at(static_cast<int>(index));
}

isl::aff makeConstantAff(const isl::space& space, long value) {
    return space.zero_aff_on_domain().add_constant(value);
}

isl::multi_aff makeMultiAff(const isl::space& domain, const std::vector<isl::aff>& members) {
    isl::multi_aff tuple = domain.add_unnamed_tuple(members.size()).zero_multi_aff();
    for (std::size_t index = 0; index < members.size(); ++index)
        tuple = tuple.set_at(static_cast<int>(index), members[index]);
    return tuple;
}

bool involvesCoordinate(const isl::aff& value, std::size_t index) {
    return isTrue(isl_aff_involves_dims(value.get(), isl_dim_in, index, 1));
}

bool involvesFloor(const isl::aff& value) {
    return isTrue(isl_aff_involves_locals(value.get()));
}

isl::set projectOutDimensions(const isl::set& set, std::size_t first, std::size_t count) {
    return callIsl(isl_set_project_out, set, isl_dim_set, first, count);
}

isl::set keepLeadingDimensions(const isl::set& set, std::size_t count) {
    return projectOutDimensions(set, count, set.tuple_dim() - count);
}

isl::set boundDimension(const isl::set& set, std::size_t index, long lowerBound, long upperBound) {
    const isl::set lowerBoundedSet =
        callIsl(isl_set_lower_bound_val, set, isl_dim_set, index, makeIslValue(lowerBound));
    return callIsl(isl_set_upper_bound_val, lowerBoundedSet, isl_dim_set, index,
                   makeIslValue(upperBound));
}

isl::set makePointSet(const isl::space& space, const std::vector<long>& coordinates) {
    isl::set point = space.universe_set();
    for (std::size_t index = 0; index < coordinates.size(); ++index)
        point =
            callIsl(isl_set_fix_val, point, isl_dim_set, index, makeIslValue(coordinates[index]));
    return point;
}

std::vector<long> findSimplestPoint(const isl::set& set) {
    const isl::set nonNegativePoints = set.intersect(callIsl(isl_set_nat_universe, set.space()));
    return getCoordinates(
        (nonNegativePoints.is_empty() ? set : nonNegativePoints.lexmin()).sample_point());
}

isl::set parseSet(const std::string& text) {
    return parseIslObject(text, "a set", isl_stream_read_set);
}

isl::map parseMap(const std::string& text) {
    return parseIslObject(text, "a relation", isl_stream_read_map);
}

isl::union_map parseUnionMap(const std::string& text) {
    return parseIslObject(text, "a relation", isl_stream_read_union_map);
}

} // namespace lw
