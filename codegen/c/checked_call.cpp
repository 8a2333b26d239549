#include "codegen/c/checked_call.h"

#include "codegen/c/accessed_ranges.h"
#include "model/support/errors.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace lw {
namespace {

using Reach = Binding::AliasClass;

/// A memory region that one of the user's pointers may address.
struct MemoryRegion {
    std::string functionName;
    const Binding* binding;
    ScalarType type;
    bool isWritten = false;
    bool isScalar = false;
    bool isUnbounded = false;
    /// Computes the bounds of an unbounded region at run time.
    const SubscriptScan* scan = nullptr;
    /// Declares the parameters that receive the scan's result.
    std::string scanParameters;
    std::vector<std::string> boundDeclarations; ///< Declare `beginVariable` and `endVariable`.
    std::string beginVariable;
    std::string endVariable;
};

/// Whether `restrict` on `restrictedBinding` rules out an overlap with `otherBinding`. It does not
/// if `otherBinding` may be based on `restrictedBinding`.
bool isExcludedByRestrict(const Binding& restrictedBinding, const Binding& otherBinding) {
    return restrictedBinding.aliasClass == Reach::Restrict &&
           (!restrictedBinding.isCopied || otherBinding.isIndependentPointer ||
            otherBinding.aliasClass == Reach::Object);
}

bool mayOverlap(const MemoryRegion& lhs, const MemoryRegion& rhs,
                UnknownOverlapPolicy overlapPolicy, bool hasStrictAliasing) {
    if ((!lhs.isWritten && !rhs.isWritten) ||
        (lhs.binding->aliasClass == Reach::Object && rhs.binding->aliasClass == Reach::Object))
        return false;
    if (!lhs.isUnbounded && !rhs.isUnbounded)
        return true;
    if (isExcludedByRestrict(*lhs.binding, *rhs.binding) ||
        isExcludedByRestrict(*rhs.binding, *lhs.binding))
        return false;
    const auto hasUnknownBounds = [](const MemoryRegion& region) {
        return region.isUnbounded && region.scan == nullptr;
    };
    const bool haveDifferentTypes = getByteSize(lhs.type) > 1 && getByteSize(rhs.type) > 1 &&
                                    (getByteSize(lhs.type) != getByteSize(rhs.type) ||
                                     isFloating(lhs.type) != isFloating(rhs.type));
    if (haveDifferentTypes && hasStrictAliasing)
        return false;
    if (!hasUnknownBounds(lhs) && !hasUnknownBounds(rhs))
        return true;
    if (overlapPolicy == UnknownOverlapPolicy::AssumeNone)
        return false;
    throw InputError(
        fmt::format("the subscripts of {0} depend on what the nest stores, so no check can tell "
                    "whether it overlaps {1}; declare {0} restrict",
                    (hasUnknownBounds(lhs) ? lhs : rhs).binding->text,
                    (hasUnknownBounds(lhs) ? rhs : lhs).binding->text));
}

class CheckedCallWriter {
public:
    CheckedCallWriter(const Variant& variant, const GeneratedCode& code, const CKernel& nest,
                      UnknownOverlapPolicy overlapPolicy)
        : kernel_(*variant.kernel), code_(code), nest_(nest), overlapPolicy_(overlapPolicy),
          usedNames_(code.fileScopeNames) {
        usedNames_.merge(std::set<std::string>{"min", "max", "floord"});
    }

    CheckedCall writeCall(const std::string& functionName) {
        addOwnerConditions();
        addParameters();
        const AccessedRanges accessedRanges(kernel_, nest_.parameterTypes,
                                            [&](const std::string& parameterName) {
                                                return CText{parameterNames_.at(parameterName)};
                                            });
        addRuntimeCheck(accessedRanges.formatContextCondition());
        std::set<std::string> rowConditions;
        for (std::size_t index = 0; index < kernel_.arrays.size(); ++index)
            if (code_.isArgument[index])
                rowConditions.insert_range(accessedRanges.listRowConditions(index));
        addRuntimeCheck(joinStrings(std::vector(std::from_range, rowConditions), " && "));
        std::vector<std::string> arrayArguments(kernel_.arrays.size());
        for (std::size_t index = 0; index < nest_.arrayBindings.size(); ++index)
            arrayArguments[index] = addArrayArgument(index, accessedRanges);
        addOverlapChecks();
        for (std::size_t index = nest_.arrayBindings.size(); index < arrayArguments.size(); ++index)
            if (code_.isArgument[index])
                arrayArguments[index] = addScratchArray(index, accessedRanges);
        for (const RuntimeExtent openSize : code_.runtimeExtents) {
            if (openSize.array < nest_.arrayBindings.size())
                throw InputError("the row length of " + kernel_.arrays[openSize.array].label +
                                 " is not known");
            kernelArguments_.push_back(scratchExtents_.at(openSize.array)[openSize.dimension]);
        }
        std::ranges::copy_if(arrayArguments, std::back_inserter(kernelArguments_),
                             std::not_fn(&std::string::empty));
        addKernelCall();
        call_.callExpression =
            fmt::format("{}({})", functionName, joinStrings(wrapperArguments_, ", "));
        call_.definition = fmt::format(
            "// Returns 0, and does nothing, where the loops above might not give the original's "
            "results.\n__attribute__((unused)) static int {}({}) {{\n  {}\n}}\n",
            functionName,
            wrapperParameters_.empty() ? "void" : joinStrings(wrapperParameters_, ", "),
            joinStrings(bodyLines_, "\n  "));
        return std::move(call_);
    }

private:
    std::string reserveName(const std::string& functionName) {
        return *usedNames_.insert(makeUniqueName(toIdentifier(functionName), usedNames_)).first;
    }

    void addWrapperParameter(const std::string& declaration, const std::string& value) {
        wrapperParameters_.push_back(declaration);
        wrapperArguments_.push_back(value);
    }

    void addRuntimeCheck(const std::string& condition) {
        if (!condition.empty())
            bodyLines_.push_back(fmt::format("if (!({})) return 0;", condition));
    }

    void addMemoryRegion(MemoryRegion region, const std::string& pointer,
                         const std::string& beginOffset, const std::string& endOffset) {
        region.beginVariable = reserveName(region.functionName + "_from");
        region.endVariable = reserveName(region.functionName + "_to");
        for (const auto& [bound, offset] :
             {std::pair{region.beginVariable, beginOffset}, {region.endVariable, endOffset}})
            region.boundDeclarations.push_back(fmt::format(
                "const unsigned long {} = (unsigned long){}{};", bound, pointer,
                offset == "0" ? ""
                              : fmt::format(" + {}UL * ({})", getByteSize(region.type), offset)));
        regions_.push_back(std::move(region));
    }

    static bool isOwnedBy(const Binding& binding, const std::string& pointer) {
        return std::ranges::contains(binding.basePointers, pointer, &Binding::BasePointer::text);
    }

    /// A scalar behind a pointer is loaded before the loops, so the call requires the condition
    /// under which the original nest dereferences that pointer.
    void addOwnerConditions() {
        for (const auto& [pointer, condition] : nest_.basePointerConditions) {
            const auto isOwnedScalar = [&](const Binding& binding) {
                return binding.valueKind == Binding::ValueKind::Scalar &&
                       isOwnedBy(binding, pointer);
            };
            if (std::ranges::any_of(nest_.parameterBindings, isOwnedScalar) ||
                std::ranges::any_of(nest_.arrayBindings, isOwnedScalar))
                call_.preconditions.push_back(condition);
        }
    }

    /// Returns `address`, guarded to be null if the original nest would not dereference the
    /// pointers that own `binding`.
    std::string guardAddress(const Binding& binding, const std::string& address) const {
        std::vector<std::string> preconditions;
        for (const auto& [pointer, condition] : nest_.basePointerConditions)
            if (isOwnedBy(binding, pointer) &&
                !std::ranges::contains(call_.preconditions, condition))
                preconditions.push_back(condition);
        return preconditions.empty()
                   ? address
                   : fmt::format("{} ? {} : 0", joinStrings(preconditions, " && "), address);
    }

    void addParameters() {
        for (std::size_t index = 0; index < kernel_.parameters.size(); ++index) {
            const std::string functionName = parameterNames_[kernel_.parameters[index]] =
                reserveName(kernel_.parameters[index]);
            kernelArguments_.push_back(functionName);
            if (index >= nest_.parameterBindings.size()) {
                const auto product =
                    std::ranges::find(kernel_.products, index, &ParameterProduct::parameter);
                const Renamer rename = [&](const std::string& parameterName) {
                    return CText{parameterNames_.at(parameterName)};
                };
                bodyLines_.push_back(
                    product == kernel_.products.end()
                        ? fmt::format("const long {} = 1L << 40; // Not known, and not used.",
                                      functionName)
                        : fmt::format("const long {} = {};", functionName,
                                      formatProduct(formatSizeExpression(product->left, rename),
                                                    formatSizeExpression(product->right, rename))
                                          .text));
                continue;
            }
            const Binding& binding = nest_.parameterBindings[index];
            if (binding.aliasClass <= Reach::Register || binding.elementType == "void") {
                addWrapperParameter("long " + functionName, binding.text);
                continue;
            }
            const std::string pointer = reserveName(functionName + "_at");
            addWrapperParameter("const void *" + pointer, '&' + binding.text);
            bodyLines_.push_back(fmt::format("const long {} = *(const {} *){};", functionName,
                                             binding.elementType, pointer));
            addMemoryRegion({functionName, &binding, nest_.parameterTypes[index], false, true},
                            pointer, "0", "1");
        }
    }

    /// Returns the argument that is passed to the kernel for array `index`.
    std::string addArrayArgument(std::size_t index, const AccessedRanges& accessedRanges) {
        const Array& array = kernel_.arrays[index];
        const Binding& binding = nest_.arrayBindings[index];
        const std::string functionName = reserveName(array.label);
        const bool isArrayWritten = isWritten(kernel_, index);
        const bool isScalar = array.sizes.empty();
        const bool isLocal = binding.aliasClass <= Reach::Register;
        if (isLocal && !isArrayWritten) {
            addWrapperParameter(fmt::format("{} {}", getCTypeName(array.type), functionName),
                                binding.text);
            return '&' + functionName;
        }
        std::string value = binding.text;
        if (binding.aliasClass == Reach::Register) {
            value = "lw_" + functionName;
            call_.copyInLines.push_back(
                fmt::format("__typeof__({0}) {1} = {0};", binding.text, value));
            call_.copyOutLines.push_back(fmt::format("{} = {};", binding.text, value));
        }
        // The parameter is a void pointer, so that the call also compiles in a build whose types
        // fail the guards.
        addWrapperParameter(fmt::format("{}void *{}", isArrayWritten ? "" : "const ", functionName),
                            isScalar ? '&' + value : guardAddress(binding, value));
        // The kernel declares `long long` as `long`, and type-based alias analysis may assume that
        // the two do not alias.
        if (getByteSize(array.type) > 1 && binding.elementType != getCTypeName(array.type) &&
            binding.elementType != "unsigned int")
            compilerBarriers_.push_back(
                fmt::format(R"(__asm__ volatile("" : : "r"({}) : "memory");)", functionName));
        if (!isLocal)
            addArrayRegion(index, {functionName, &binding, array.type, isArrayWritten, isScalar},
                           accessedRanges);
        return "(void *)" + functionName;
    }

    void addArrayRegion(std::size_t index, MemoryRegion region,
                        const AccessedRanges& accessedRanges) {
        const std::string functionName = region.functionName;
        const auto unboundedEntry = nest_.unboundedArrays.find(index);
        region.isUnbounded =
            unboundedEntry != nest_.unboundedArrays.end() || accessedRanges.isUnbounded(index);
        const std::string firstRow = reserveName(functionName + "_first");
        const std::string endRow = reserveName(functionName + "_end");
        const auto [beginOffset, endOffset] =
            region.isUnbounded ? accessedRanges.scaleRowRange(index, {firstRow}, {endRow})
                               : accessedRanges.formatElementRange(index);
        if (unboundedEntry != nest_.unboundedArrays.end())
            if (const std::optional<SubscriptScan>& scan = unboundedEntry->second) {
                region.scan = &*scan;
                region.scanParameters = fmt::format("long {}, long {}", firstRow, endRow);
            }
        // The user's subscripts may be 32 bits wide, whereas the kernel's are 64 bits wide.
        if (nest_.narrowIndexArrays.contains(index) && !region.isUnbounded)
            addRuntimeCheck(fmt::format("{}({}) <= 2147483647",
                                        nest_.hasUnsignedVariable && beginOffset != "0"
                                            ? "(" + beginOffset + ") >= 0 && "
                                            : "",
                                        endOffset));
        addMemoryRegion(std::move(region), functionName, beginOffset, endOffset);
    }

    void declareBounds(MemoryRegion& region) {
        if (region.scan != nullptr && !region.boundDeclarations.empty()) {
            call_.scans.push_back(*region.scan);
            addWrapperParameter(region.scanParameters,
                                region.scan->firstVariable + ", " + region.scan->endVariable);
        }
        std::ranges::move(std::exchange(region.boundDeclarations, {}),
                          std::back_inserter(bodyLines_));
    }

    void addOverlapChecks() {
        std::vector<std::string> checks;
        for (auto lhs = regions_.begin(); lhs != regions_.end(); ++lhs)
            for (auto rhs = lhs + 1; rhs != regions_.end(); ++rhs) {
                if (!mayOverlap(*lhs, *rhs, overlapPolicy_, nest_.hasStrictAliasing))
                    continue;
                declareBounds(*lhs);
                declareBounds(*rhs);
                checks.push_back(fmt::format("if ({} < {} && {} < {}) return 0;",
                                             lhs->beginVariable, rhs->endVariable,
                                             rhs->beginVariable, lhs->endVariable));
            }
        std::ranges::move(checks, std::back_inserter(bodyLines_));
    }

    std::string addScratchArray(std::size_t index, const AccessedRanges& accessedRanges) {
        const Array& array = kernel_.arrays[index];
        const std::string functionName = reserveName(array.label);
        if (array.sizes.empty()) {
            bodyLines_.push_back(fmt::format("{} {} = 0;", getCTypeName(array.type), functionName));
            return '&' + functionName;
        }
        if (accessedRanges.isUnbounded(index))
            throw InputError("the length of " + array.label + " is not known");
        const ScratchShape shape = accessedRanges.computeScratchShape(index);
        scratchExtents_[index] = shape.extents;
        const std::string allocation =
            heapAllocations_.emplace_back(reserveName(functionName + "_block"));
        bodyLines_.push_back(fmt::format("void *{} = __builtin_malloc({}UL * ({}) + 63);",
                                         allocation, getByteSize(array.type), shape.elementCount));
        return fmt::format(
            "(void *)((((unsigned long){} + 63) & ~63UL){})", allocation,
            shape.baseOffset == "0"
                ? ""
                : fmt::format(" + {}UL * ({})", getByteSize(array.type), shape.baseOffset));
    }

    void addKernelCall() {
        const std::string kernelCall =
            fmt::format("{}({});", kernelFunctionName, joinStrings(kernelArguments_, ", "));
        const std::string successFlag = heapAllocations_.empty() ? "1" : reserveName("ready");
        if (!heapAllocations_.empty())
            bodyLines_.push_back(fmt::format("const int {} = {} != 0;", successFlag,
                                             joinStrings(heapAllocations_, " != 0 && ")));
        const std::string guardedCall = heapAllocations_.empty()
                                            ? kernelCall
                                            : fmt::format("if ({}) {}", successFlag, kernelCall);
        bodyLines_.append_range(compilerBarriers_);
        if (nest_.threadCountExpression.empty()) {
            bodyLines_.push_back(guardedCall);
        } else {
            const std::string threadCountName = reserveName("threads");
            addWrapperParameter("int " + threadCountName,
                                "LW_IF_OPENMP(" + nest_.threadCountExpression + ')');
            bodyLines_.push_back(fmt::format("{0} = lw_exchange_threads({0});", threadCountName));
            bodyLines_.push_back(guardedCall);
            bodyLines_.push_back(fmt::format("lw_exchange_threads({});", threadCountName));
        }
        bodyLines_.append_range(compilerBarriers_);
        for (const std::string& allocation : heapAllocations_)
            bodyLines_.push_back(fmt::format("__builtin_free({});", allocation));
        bodyLines_.push_back("return " + successFlag + ';');
    }

    const Kernel& kernel_;
    const GeneratedCode& code_;
    const CKernel& nest_;
    UnknownOverlapPolicy overlapPolicy_;
    std::set<std::string> usedNames_;
    std::map<std::string, std::string> parameterNames_;
    std::vector<std::string> wrapperParameters_;
    std::vector<std::string> wrapperArguments_;
    std::vector<std::string> kernelArguments_;
    std::vector<std::string> bodyLines_;
    std::vector<MemoryRegion> regions_;
    std::vector<std::string> heapAllocations_;
    std::vector<std::string> compilerBarriers_;
    std::map<std::size_t, std::vector<std::string>> scratchExtents_;
    CheckedCall call_;
};

} // namespace

CheckedCall buildCheckedCall(const Variant& variant, const GeneratedCode& code, const CKernel& nest,
                             const std::string& functionName, UnknownOverlapPolicy overlapPolicy) {
    return withBudget(analysisBudget, "writing the checks for the export", [&] {
        return CheckedCallWriter(variant, code, nest, overlapPolicy).writeCall(functionName);
    });
}

} // namespace lw
