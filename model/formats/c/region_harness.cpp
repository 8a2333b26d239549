#include "model/formats/c/region_harness.h"

#include "model/formats/c/region_markers.h"
#include "model/formats/common/byte_order_mark.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>

namespace lw {
namespace {

using ValueKind = Binding::ValueKind;

std::string formatHarnessDeclarations() {
    return fmt::format(
        "#ifndef __cplusplus\n#define LOOPWRIGHT_TYPE(x) __typeof_unqual__(x)\n#else\n"
        "#define LOOPWRIGHT_TYPE(x) __remove_cv(__typeof__(x))\nextern \"C\" {{\n#endif\n"
        "extern const long *{};\nextern void **{};\n"
        "void {}(void), {}(void), {}(void *, long), {}(void *, long), "
        "{}(void *, void *);\n"
        "void loopwright_start_timer(void), loopwright_stop_timer(void), "
        "loopwright_report_fallback(void), *loopwright_allocate(long);\n"
        "#ifdef __cplusplus\n}}\n#endif\n#line 1\n",
        markers::sizesVariable, markers::arraysVariable, markers::enterFunction,
        markers::leaveFunction, markers::passSizeFunction, markers::passArrayFunction,
        markers::bindReferenceFunction);
}

class HarnessWriter {
public:
    HarnessWriter(const Kernel& kernel, const CKernel& nest) : nest_(nest) {
        std::size_t nextSizeIndex = kernel.parameters.size();
        for (std::size_t arrayIndex = 0; arrayIndex < nest.arrayBindings.size(); ++arrayIndex) {
            std::string& byteCount = byteCounts_.emplace_back(
                std::to_string(getByteSize(kernel.arrays[arrayIndex].type)) + "UL");
            for (const std::size_t end = nextSizeIndex + kernel.arrays[arrayIndex].sizes.size();
                 nextSizeIndex < end;)
                byteCount += fmt::format(" * {}[{}]", markers::sizesVariable, nextSizeIndex++);
            if (nest.arrayBindings[arrayIndex].valueKind == ValueKind::TrailingArray)
                trailingBytes_ += " + " + byteCount;
        }
        for (std::size_t index = 0; index < nest.parameterBindings.size(); ++index)
            addParameter(index);
        for (std::size_t arrayIndex = 0; arrayIndex < nest.arrayBindings.size(); ++arrayIndex)
            addArray(arrayIndex);
        for (std::size_t outputIndex = nest.arrayBindings.size();
             const std::string& inductionVariable : nest.liveOutInductionVariables) {
            if (!std::ranges::contains(nest.arrayBindings, inductionVariable, &Binding::text))
                scalarSetupCode_ += inductionVariable + " = 0;\n";
            copyBackCode_ += fmt::format("*(long *){}[{}] = {};\n", markers::arraysVariable,
                                         outputIndex++, inductionVariable);
        }
    }

    std::string formatPrologue() const {
        return fmt::format("{{ {}();\n{{\n{}}}\n{{\n{}loopwright_start_timer();\n",
                           markers::enterFunction, scalarSetupCode_, arraySetupCode_);
    }

    std::string formatEpilogue() const {
        return fmt::format("\nloopwright_stop_timer();\n{}{}();\n}} }}\n", copyBackCode_,
                           markers::leaveFunction);
    }

private:
    /// Allocates an object for each pointer and reference in the access path of `binding`.
    void addBasePointers(const Binding& binding) {
        for (const Binding::BasePointer& basePointer : binding.basePointers) {
            if (std::ranges::contains(basePointers_, basePointer))
                continue;
            basePointers_.push_back(basePointer);
            scalarSetupCode_ +=
                basePointer.isReference
                    ? fmt::format("{0}((void *)&({1}), loopwright_allocate(sizeof({1}){2}));\n",
                                  markers::bindReferenceFunction, basePointer.text, trailingBytes_)
                    : fmt::format(
                          "{{ void *loopwright_object = loopwright_allocate(sizeof(*{0}){1}); "
                          "__builtin_memcpy((void *)&({0}), &loopwright_object, 8); }}\n",
                          basePointer.text, trailingBytes_);
        }
    }

    void addParameter(std::size_t index) {
        const Binding& binding = nest_.parameterBindings[index];
        if (binding.valueKind != ValueKind::Scalar)
            return;
        addBasePointers(binding);
        if (binding.isParameter)
            scalarSetupCode_ += fmt::format("{}((void *)&({}), {});\n", markers::passSizeFunction,
                                            binding.text, index);
        scalarSetupCode_ +=
            fmt::format("*(LOOPWRIGHT_TYPE({0}) *)&({0}) = (LOOPWRIGHT_TYPE({0})){1}[{2}];\n",
                        binding.text, markers::sizesVariable, index);
    }

    void addArray(std::size_t index) {
        const Binding& binding = nest_.arrayBindings[index];
        if (binding.valueKind == ValueKind::Constant || binding.valueKind == ValueKind::Computed)
            return;
        addBasePointers(binding);
        const std::string buffer = fmt::format("{}[{}]", markers::arraysVariable, index);
        std::string& setupCode =
            binding.valueKind == ValueKind::Scalar ? scalarSetupCode_ : arraySetupCode_;
        if (binding.elementType == "bool" || binding.elementType == "_Bool")
            setupCode +=
                fmt::format("for (unsigned long loopwright_byte = 0; loopwright_byte < {}; "
                            "loopwright_byte++) ((char *){})[loopwright_byte] &= 1;\n",
                            byteCounts_[index], buffer);
        if (binding.valueKind == ValueKind::Pointer) {
            setupCode += binding.isParameter
                             ? fmt::format("{}((void *)&({}), {});\n", markers::passArrayFunction,
                                           binding.text, index)
                             : fmt::format("__builtin_memcpy((void *)&({}), &{}, 8);\n",
                                           binding.text, buffer);
            return;
        }
        const std::string byteCount = binding.valueKind == ValueKind::TrailingArray
                                          ? byteCounts_[index]
                                          : fmt::format("sizeof({0}) < {1} ? sizeof({0}) : {1}",
                                                        binding.text, byteCounts_[index]);
        setupCode += fmt::format("__builtin_memcpy((void *)&({}), {}, {});\n", binding.text, buffer,
                                 byteCount);
        copyBackCode_ +=
            fmt::format("__builtin_memcpy({}, &({}), {});\n", buffer, binding.text, byteCount);
    }

    const CKernel& nest_;
    std::vector<std::string> byteCounts_; ///< For each array, as C.
    std::string trailingBytes_;
    std::vector<Binding::BasePointer> basePointers_;
    std::string scalarSetupCode_;
    std::string arraySetupCode_;
    std::string copyBackCode_;
};

/// Overwrites a `#pragma` line, or the macro invocation that stands for one, with spaces.
void overwriteDirective(std::string& text, ByteRange directive) {
    if (text[directive.begin] == '#')
        do
            directive.end = std::min(text.find('\n', directive.end + 1), text.size());
        while (trimWhitespace(std::string_view(text).substr(0, directive.end)).ends_with('\\'));
    else if (text.compare(directive.begin, std::strlen("_Pragma"), "_Pragma") == 0)
        directive.end = text.find(')', text.find('"', text.find('"', directive.begin) + 1)) + 1;
    std::replace_if(
        &text[directive.begin], &text[std::max(directive.begin, directive.end)],
        [](char character) { return character != '\n'; }, ' ');
}

/// Defines _OPENMP around `helperCode`, so that a parallel schedule is timed with threads even if
/// the file's flags lack -fopenmp. The rest of the file must see the macros that it was parsed
/// with.
std::string defineOpenMpAround(const std::string& helperCode) {
    return fmt::format(
        "\n#pragma push_macro(\"_OPENMP\")\n#ifndef _OPENMP\n#define _OPENMP 201511\n"
        "#endif\n{}#pragma pop_macro(\"_OPENMP\")",
        helperCode);
}

} // namespace

std::string insertHarness(std::string text, const Kernel& kernel, const CKernel& nest,
                          const RegionEdit& edit) {
    // Inside another construct, Clang would compile the nest as part of an outlined function.
    for (const ByteRange directive : nest.outerDirectives)
        overwriteDirective(text, directive);
    const auto formatLineDirective = [&](std::size_t offset) {
        return fmt::format("\n#line {}\n", 1 + std::count(text.data(), &text[offset], '\n'));
    };
    const auto getSubstring = [&](std::size_t begin, std::size_t end) {
        return text.substr(begin, end - begin);
    };
    const HarnessWriter harness(kernel, nest);
    const std::size_t startOffset = getByteOrderMarkLength(text);
    return formatHarnessDeclarations() +
           getSubstring(startOffset, std::max(startOffset, nest.helperOffset)) +
           defineOpenMpAround(edit.helperCode) + formatLineDirective(nest.helperOffset) +
           getSubstring(std::max(startOffset, nest.helperOffset), nest.textRange.begin) +
           harness.formatPrologue() + formatLineDirective(nest.textRange.begin) +
           (edit.replacement.empty() ? getSubstring(nest.textRange.begin, nest.textRange.end)
                                     : edit.replacement) +
           harness.formatEpilogue() + formatLineDirective(nest.textRange.end) +
           getSubstring(nest.textRange.end, text.size());
}

} // namespace lw
