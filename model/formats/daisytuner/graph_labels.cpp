#include "model/formats/daisytuner/graph_labels.h"

#include "model/support/lenient_json.h"

#include <sstream>

namespace lw::daisytuner_labels {
namespace {

using Names = std::vector<std::string>;

/// A word that ends in "*" stands for a function's double, float and long double forms.
Names splitNames(const char* nameList) {
    std::istringstream text(nameList);
    Names names;
    for (std::string name; text >> name;)
        if (name.ends_with('*'))
            for (const char* suffix : {"", "f", "l"})
                names.push_back(name.substr(0, name.size() - 1) + suffix);
        else
            names.push_back(name);
    return names;
}

std::string lookUpName(const Json& number, const Names& names, const char* fallbackPrefix) {
    return number.is_number_integer() && number.get<std::size_t>() < names.size()
               ? names[number.get<std::size_t>()]
               : fallbackPrefix + toDisplayText(number);
}

} // namespace

CodeVersion detectCodeVersion(const Json& document) {
    for (const Json& container : getMemberOrNull(document, "containers"))
        if (const Json& storage = getMemberOrNull(container, "storage_type"); !storage.is_null())
            return storage.is_object() ? CodeVersion::Version2026 : CodeVersion::Unknown;
    return CodeVersion::Version2025;
}

std::string formatOperation(const Json& code, CodeVersion codeVersion) {
    static const std::vector<Names> tables{
        splitNames(
            "assign neg add sub mul div fma mod max min minnum maxnum minimum maximum trunc "
            "logical_and logical_or bitwise_and bitwise_or bitwise_xor bitwise_not shift_left "
            "shift_right olt ole oeq one oge ogt ord ult ule ueq une uge ugt uno abs acos* "
            "acosh* asin* asinh* atan* atan2* atanh* cabs* ceil* copysign* cos* cosh* cbrt* "
            "exp10* exp2* exp* expm1* fabs* floor* fls flsl fmax* fmin* fmod* frexp* labs "
            "ldexp* log10* log2* log* logb* log1p* modf* nearbyint* pow* rint* round* "
            "roundeven* sin* sinh* sqrt* rsqrt* tan* tanh*"),
        splitNames("assign neg add sub mul div rem fma oeq one oge ogt ole olt ord ueq une ugt uge "
                   "ult ule uno add sub mul sdiv srem udiv urem and or xor shl ashr lshr smin smax "
                   "scmp umin umax ucmp eq ne sge sgt sle slt uge ugt ule ult abs"),
        {}};
    return lookUpName(code, tables[static_cast<std::size_t>(codeVersion)], "operation ");
}

std::string formatType(const Json& value) {
    static const Names primitiveNames = splitNames(
        "void bool int8 int16 int32 int64 int128 uint8 uint16 uint32 uint64 uint128 half "
        "bfloat float double fp80 fp128 ppc_fp128");
    std::string sizes;
    for (const Json* innerType = &value;;) {
        const std::string kind = toDisplayText(*innerType, "type");
        if (kind == "scalar")
            return lookUpName(getMemberOrNull(*innerType, "primitive_type"), primitiveNames,
                              "type ") +
                   sizes;
        if (kind != "pointer" && kind != "array")
            return (kind.empty() ? "opaque" : kind) + sizes;
        sizes += '[' + (kind == "array" ? toDisplayText(*innerType, "num_elements") : "*") + ']';
        innerType = &getMemberOrNull(*innerType, kind == "array" ? "element_type" : "pointee_type");
    }
}

std::string formatRange(const Json& loop) {
    if (loop.contains("num_iterations"))
        return "0:" + toDisplayText(loop, "num_iterations");
    const std::string inductionVariable = toDisplayText(loop, "indvar");
    const std::string start = toDisplayText(loop, "init");
    const std::string condition = toDisplayText(loop, "condition");
    const std::string update = toDisplayText(loop, "update");
    const std::string conditionPrefix = '(' + inductionVariable + " < ";
    if (!condition.starts_with(conditionPrefix) || !update.ends_with(" + " + inductionVariable))
        return start + "; " + condition + "; " + update;
    const std::string step = update.substr(0, update.size() - inductionVariable.size() - 3);
    return start + ':' +
           condition.substr(conditionPrefix.size(), condition.size() - conditionPrefix.size() - 1) +
           (step == "1" ? "" : ':' + step);
}

} // namespace lw::daisytuner_labels
