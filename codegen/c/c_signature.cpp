#include "codegen/c/c_signature.h"

#include "codegen/c/c_prelude.h"
#include "codegen/c/linear_index.h"
#include "codegen/c/thread_state.h"

#include "model/polyhedral/index_text.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>

namespace lw {
namespace {

std::set<std::string> collectReservedNames(const TaskNest& nest) {
    std::set<std::string> names = collectIdentifiers(
        "alignas alignof asm auto bool break case char const constexpr continue default defined do "
        "double else "
        "enum extern false float for goto i386 if inline int linux long nullptr register restrict "
        "return short "
        "signed sizeof static static_assert struct switch thread_local true typedef typeof "
        "typeof_unqual union unix unsigned void volatile while");
    names.merge(Prelude(nest).getDefinedNames());
    names.insert(laneName);
    if (nest.isDropIn)
        names.merge(getThreadStateVariables());
    names.insert(kernelFunctionName);
    return names;
}

} // namespace

CSignature::CSignature(const Kernel& kernel, const TaskNest& nest)
    : kernel_(kernel), usedNames_(collectReservedNames(nest)) {
    const auto addLongArgument = [&](const std::string& preferredName) {
        const std::string name = reserveName(preferredName);
        arguments_.push_back({name, "long " + name});
        return name;
    };
    for (const std::string& name : kernel.parameters)
        addLongArgument(name);
    std::vector<CArgument> arrayArguments;
    for (const TaskBuffer& buffer : nest.buffers)
        bufferNames_.push_back(buffer.kind == TaskBuffer::Kind::Unused ? ""
                                                                       : reserveName(buffer.name));
    for (std::size_t index = 0; index < kernel.arrays.size(); ++index) {
        const Array& array = kernel.arrays[index];
        const std::string& name = bufferNames_[index];
        if (name.empty())
            continue;
        std::string extentSuffix = array.mayAlias ? "[]" : "[restrict]";
        for (std::size_t dimension = 1; dimension < array.sizes.size(); ++dimension) {
            const std::optional<Affine>& size = array.sizes[dimension];
            if (!size)
                runtimeExtents_.push_back({index, dimension});
            extentSuffix += '[' +
                            (size ? formatSizeExpression(*size,
                                                         [&](const std::string& parameterName) {
                                                             return formatParameter(parameterName);
                                                         })
                                        .text
                                  : addLongArgument(fmt::format("{}_size{}", name, dimension))) +
                            ']';
        }
        arrayArguments.push_back(
            {name, fmt::format("{}{} {}{}", isWritten(kernel, index) ? "" : "const ",
                               getCTypeName(array.type), name, extentSuffix)});
    }
    std::ranges::move(arrayArguments, std::back_inserter(arguments_));
}

CText CSignature::formatParameter(const std::string& name) const {
    return {
        arguments_[std::ranges::find(kernel_.parameters, name) - kernel_.parameters.begin()].name};
}

std::string CSignature::reserveName(const std::string& name) {
    return *usedNames_.insert(makeUniqueName(toIdentifier(name), usedNames_)).first;
}

} // namespace lw
