#include "codegen/c/local_memory.h"

#include "codegen/c/vector_prelude.h"
#include "model/polyhedral/index_text.h"
#include "model/support/text.h"

#include <fmt/core.h>

namespace lw {
namespace {

std::string formatBufferType(const TaskBuffer& buffer) {
    return buffer.vectorWidth > 0 ? formatVectorTypeName(buffer.type, buffer.vectorWidth)
                                  : std::string(getCTypeName(buffer.type));
}

/// Such as "[4][n]", starting at `firstDimension`.
std::string formatBufferExtents(const TaskBuffer& buffer, std::size_t firstDimension,
                                const CSignature& signature) {
    std::vector<CText> sizes;
    sizes.reserve(buffer.sizes.size() + buffer.heapSizes.size());
    for (const long size : buffer.sizes)
        sizes.push_back(formatIntegerLiteral(size));
    for (const isl::pw_aff& size : buffer.heapSizes) {
        // `size` is undefined for parameter values with no iterations.
        const isl::pw_aff totalizedSize =
            callIsl(isl_pw_aff_union_max, size,
                    callIsl(isl_pw_aff_val_on_domain, size.domain().space().universe_set(),
                            makeIslValue(1)))
                .coalesce();
        sizes.push_back(formatIndexExpression(
            isl::ast_build::from_context(totalizedSize.domain()).expr_from(totalizedSize),
            [&](const std::string& name) { return signature.formatParameter(name); }));
    }
    sizes.erase(sizes.begin(), sizes.begin() + static_cast<long>(firstDimension));
    return formatSubscripts("", sizes).text;
}

} // namespace

CodeLines declareBuffers(CodeLines body, const std::vector<std::size_t>& bufferIndices,
                         const TaskNest& nest, const CSignature& signature) {
    CodeLines lines;
    for (const std::size_t index : bufferIndices) {
        const TaskBuffer& buffer = nest.buffers[index];
        const std::string& name = signature.getBufferName(index);
        const std::string type = formatBufferType(buffer);
        const std::string sizes = formatBufferExtents(buffer, 0, signature);
        if (buffer.kind == TaskBuffer::Kind::Heap) {
            lines.push_back({fmt::format(
                "{0} (*restrict {1}){2} = ({0} (*){2})__builtin_malloc(sizeof({0}{3}));", type,
                name, formatBufferExtents(buffer, 1, signature), sizes)});
            lines.push_back({fmt::format("if (!{}) __builtin_trap();", name)});
            body.push_back({fmt::format("__builtin_free({});", name)});
        } else if (buffer.isAllocatedOnce) {
            const std::string allocationName =
                makeUniqueName(name + "_block", signature.getUsedNames());
            lines.push_back(
                {fmt::format("char *const {} = (char *)__builtin_malloc(sizeof({}{}) + 63);",
                             allocationName, type, sizes)});
            lines.push_back({fmt::format("if (!{}) __builtin_trap();", allocationName)});
            lines.push_back({fmt::format(
                "{0} (*restrict {1}){2} = ({0} (*){2})__builtin_assume_aligned("
                "{3} + (-(__UINTPTR_TYPE__){3} & 63), 64);",
                type, name, formatBufferExtents(buffer, 1, signature), allocationName)});
            body.push_back({fmt::format("__builtin_free({});", allocationName)});
        } else if (buffer.kind == TaskBuffer::Kind::Stack) {
            lines.push_back(
                {fmt::format("{} {}{} __attribute__((aligned(64)));", type, name, sizes)});
        } else {
            const std::size_t braceDepth = buffer.sizes.size() + (buffer.vectorWidth > 0 ? 1 : 0);
            lines.push_back(
                {fmt::format("{} {}{} = {}0{};", type, name, sizes, std::string(braceDepth, '{'),
                             std::string(braceDepth, '}'))});
        }
    }
    appendLines(lines, std::move(body));
    return lines;
}

CArgument makeBufferArgument(std::size_t bufferIndex, const TaskNest& nest,
                             const CSignature& signature) {
    const TaskBuffer& buffer = nest.buffers[bufferIndex];
    const std::string& name = signature.getBufferName(bufferIndex);
    const bool isArray = !buffer.sizes.empty() || !buffer.heapSizes.empty();
    return {name, formatBufferType(buffer) + ' ' + name +
                      (isArray ? "[restrict]" + formatBufferExtents(buffer, 1, signature) : "")};
}

} // namespace lw
