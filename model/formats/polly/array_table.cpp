#include "model/formats/polly/array_table.h"

#include "model/formats/polly/llvm_size.h"
#include "model/polyhedral/isl_tools.h"
#include "model/support/limits.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>

namespace lw {
namespace {

/// An LLVM type without a standard C equivalent maps to the nearest C type.
ScalarType parseLlvmTypeName(const std::string& llvmName) {
    using enum ScalarType;
    static const std::map<std::string, ScalarType> floatingTypes{
        {"half", Float},   {"bfloat", Float},    {"float", Float},     {"double", Double},
        {"fp128", Double}, {"x86_fp80", Double}, {"ppc_fp128", Double}};
    if (const auto it = floatingTypes.find(llvmName); it != floatingTypes.end())
        return it->second;
    const bool isPointerOrAggregate = llvmName == "ptr" || llvmName.starts_with("ptr ") ||
                                      llvmName.find_first_of("*%<[{") != std::string::npos;
    if (isPointerOrAggregate)
        return Int64;
    if (llvmName.size() < 2 || llvmName[0] != 'i' ||
        llvmName.find_first_not_of("0123456789", 1) != std::string::npos)
        throw InputError(quoteExcerpt(llvmName) + " is not an LLVM type");
    const long bits = parseInteger(llvmName.substr(1));
    for (const ScalarType type : {Int8, Int16, Int32})
        if (bits <= 8 * static_cast<long>(getByteSize(type)))
            return type;
    return Int64;
}

/// A size is "*", a number, or an LLVM expression such as "(zext i32 %m to i64)". It stays unknown
/// unless it is affine in the parameters.
std::optional<Affine> parseLlvmArraySize(const std::string& text, const Kernel& kernel) {
    constexpr std::size_t maxExpressionLength = 200;
    if (text.starts_with('-') && text.find_first_not_of("0123456789", 1) == std::string::npos)
        throw InputError("the size " + quoteExcerpt(text) + " is negative");
    if (text == "*" || text.size() > maxExpressionLength)
        return std::nullopt;
    const std::optional<std::string> islText = translateLlvmSize(text, kernel.parameters);
    if (!islText)
        return std::nullopt;
    isl_aff* size = isl_aff_read_from_str(
        getIslContext(),
        fmt::format("[{}] -> {{ [({})] }}", joinStrings(kernel.parameters, ","), *islText).c_str());
    return size == nullptr ? std::nullopt : std::optional<Affine>(isl::manage(size));
}

} // namespace

ArrayTable::ArrayTable(const JsonField& root, const Kernel& kernel) {
    if (!root.hasKey("arrays"))
        return;
    std::map<ScalarType, int> typeCounts;
    for (const JsonField& field : root["arrays"].getElements()) {
        Array array{field["name"].getString(), "", field["type"].parseWith(parseLlvmTypeName)};
        field["sizes"].checkElementCount(limits::maxDimensions);
        for (const JsonField& size : field["sizes"].getElements())
            array.sizes.push_back(size.parseWith(
                [&](const std::string& text) { return parseLlvmArraySize(text, kernel); }));
        if (++typeCounts[array.type] > typeCounts[defaultType_])
            defaultType_ = array.type;
        declaredArrays_.emplace(array.name, array);
    }
}

std::size_t ArrayTable::getOrAddArray(const std::string& name, std::size_t rank) {
    const auto [entry, isNew] = arrayIndices_.try_emplace({name, rank == 0}, usedArrays_.size());
    if (isNew) {
        const auto it = declaredArrays_.find(name);
        const bool isDeclared =
            it != declaredArrays_.end() && (rank > 0 || it->second.sizes.empty());
        usedArrays_.push_back(
            isDeclared ? it->second
                       : Array{name, "", defaultType_, std::vector<std::optional<Affine>>(rank)});
    }
    const std::size_t expectedRank = usedArrays_[entry->second].sizes.size();
    if (expectedRank != rank)
        throw InputError(fmt::format("gives {} {} subscripts, but it has {} dimensions", name, rank,
                                     expectedRank));
    return entry->second;
}

std::vector<Array> ArrayTable::buildArrays(const Kernel& kernel) const {
    std::set<std::string> usedNames(kernel.parameters.begin(), kernel.parameters.end());
    for (const Statement& statement : kernel.statements)
        usedNames.insert(statement.iterators.begin(), statement.iterators.end());
    constexpr std::string_view pollyPrefix = "MemRef_";
    std::vector<Array> arrays = usedArrays_;
    for (Array& array : arrays) {
        const std::size_t prefixLength =
            array.name.starts_with(pollyPrefix) ? pollyPrefix.size() : 0;
        array.label = makeUniqueName(toIdentifier(array.name.substr(prefixLength)), usedNames);
        usedNames.insert(array.label);
        // Polly gives the outermost size only to allocate a new array, and often greatly
        // overestimates it.
        if (!array.sizes.empty())
            array.sizes.front().reset();
    }
    return arrays;
}

std::vector<DeclaredShape> ArrayTable::getDeclaredShapes() const {
    std::vector<DeclaredShape> shapes;
    shapes.reserve(usedArrays_.size());
    for (const Array& array :
         usedArrays_) // Polly declares no scalars, and before LLVM 4 no arrays.
        shapes.push_back({!declaredArrays_.empty() && !array.sizes.empty() &&
                              !declaredArrays_.contains(array.name),
                          array.sizes});
    return shapes;
}

} // namespace lw
