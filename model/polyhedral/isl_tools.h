// Helpers for operations that isl's C++ interface lacks.
#pragma once

#include "model/polyhedral/isl_context.h"

#include <isl/cpp.h>

#include <set>
#include <sstream>
#include <string>
#include <vector>

namespace lw {

/// Calls an isl C function whose object parameters are __isl_take and whose result is __isl_give.
template <class Function, class... Arguments>
auto callIsl(Function function, const Arguments&... arguments) {
    const auto copyIfOwned = [](const auto& argument) {
        if constexpr (requires { argument.copy(); })
            return argument.copy();
        else
            return argument;
    };
    return isl::manage(function(copyIfOwned(arguments)...));
}

template <class IslObject>
std::string formatIslObject(const IslObject& object) {
    std::ostringstream text;
    text << object;
    return text.str();
}

/// Both throw if `result` is isl's error value.
bool isTrue(isl_bool result);
unsigned checkIslSize(isl_size result);

/// Converts `name` to an identifier that isl can parse and that is not in `usedNames`.
std::string makeIslIdentifier(const std::string& name, const std::set<std::string>& usedNames);

isl::val makeIslValue(long value);
isl::id makeIslId(const std::string& name);
isl::multi_id makeIslIds(const isl::space& space, const std::vector<std::string>& names);

/// Throws LimitExceeded unless the value is an integer of 64 bits.
long toLong(const isl::val& value);

std::vector<long> getCoordinates(const isl::point& point);

/// Visits each point of a bounded set without parameters.
void forEachPoint(const isl::set& set,
                  const std::function<void(const std::vector<long>&)>& visitor);

std::vector<std::string> getParameterNames(const isl::space& space);
std::vector<isl::map> getBasicMaps(const isl::map& relation);

/// Removes all names except those of the parameters.
isl::set stripTupleNames(const isl::set& set);
isl::map stripTupleNames(const isl::map& relation);

/// `relation` with names for its domain and the domain's coordinates, for printing.
isl::map withDomainNames(const isl::map& relation, const std::string& tupleName,
                         const std::vector<std::string>& coordinates);

/// { [x0, x1, ...] -> [x`index`] } on the set space `space`.
isl::aff makeCoordinateAff(const isl::space& space, std::size_t index);
isl::aff makeConstantAff(const isl::space& space, long value);
isl::multi_aff makeMultiAff(const isl::space& domain, const std::vector<isl::aff>& members);

bool involvesCoordinate(const isl::aff& value, std::size_t index);
bool involvesFloor(const isl::aff& value);

/// Projects out `count` dimensions of `set`, starting at `first`.
isl::set projectOutDimensions(const isl::set& set, std::size_t first, std::size_t count);

/// Projects `set` onto its first `count` dimensions.
isl::set keepLeadingDimensions(const isl::set& set, std::size_t count);

/// Restricts dimension `index` of `set` to `lowerBound`..`upperBound`.
isl::set boundDimension(const isl::set& set, std::size_t index, long lowerBound, long upperBound);

/// The points of `space` that equal `coordinates`.
isl::set makePointSet(const isl::space& space, const std::vector<long>& coordinates);

/// Returns a point of the non-empty `set`: the lexicographically smallest one without negative
/// coordinates, if that exists.
std::vector<long> findSimplestPoint(const isl::set& set);

/// These parse text from a user or a file. They throw InputError, quoting `text`, on a syntax
/// error.
isl::set parseSet(const std::string& text);
isl::map parseMap(const std::string& text);
isl::union_map parseUnionMap(const std::string& text);

} // namespace lw
