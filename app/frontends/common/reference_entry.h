// The entry function of a reference module, whose contract is in model/formats/common/reference.h.
#pragma once

#include "model/support/json_input.h"

#include <llvm/IR/IRBuilder.h>

namespace lw {

/// One of the kernel's argument arrays, as the key "arrays" of a reference request describes it.
struct EntryArray {
    std::string name;
    llvm::Type* elementType = nullptr;
    std::size_t rank = 0;
    bool isWritten = false;
    std::size_t firstExtentIndex = 0; ///< Into the entry's `sizes`.
};

/// The elements `base[strides . subscripts]`, with strides counted in elements.
struct StridedView {
    llvm::Value* base = nullptr;
    std::vector<llvm::Value*> strides;
};

/// Builds `void NAME(const long* sizes, void** arrays)`. Members throw InputError if `request`
/// has no such parameter or array.
class ReferenceEntry {
public:
    using ValueList = std::vector<llvm::Value*>;

    ReferenceEntry(llvm::Module& module, const Json& request,
                   const std::string& name = "loopwright_entry");

    /// Inserts before the function's return.
    llvm::IRBuilder<>& getBuilder() { return builder_; }
    std::size_t getParameterCount() const { return parameterCount_; }
    const std::vector<EntryArray>& getArrays() const { return arrays_; }
    const EntryArray& getArray(std::size_t index) const;

    llvm::Value* loadParameter(std::size_t index);
    llvm::Value* loadBasePointer(std::size_t arrayIndex);
    ValueList loadExtents(std::size_t arrayIndex);
    ValueList computeRowMajorStrides(const ValueList& extents);

    /// Returns the base of memory that holds the elements of `modelView` at `strides`. That is the
    /// array itself if the strides agree at run time. Otherwise it is a copy, which emitTimedCall
    /// copies back if the array is written.
    llvm::Value* bindStrides(std::size_t arrayIndex, const StridedView& modelView,
                             const ValueList& extents, const ValueList& strides);

    void emitCopy(llvm::Type* elementType, const ValueList& extents, const StridedView& source,
                  const StridedView& destination);

    llvm::CallInst* emitTimedCall(llvm::Function& callee, const ValueList& arguments);

private:
    llvm::Value* loadSize(std::size_t index);
    void emitIf(llvm::Value* condition, const std::function<void()>& emitBody);
    llvm::Value* computeAddress(llvm::Type* elementType, const StridedView& view,
                                const ValueList& subscripts);

    llvm::Module& module_;
    llvm::IRBuilder<> builder_;
    llvm::Function* function_;
    std::size_t parameterCount_;
    std::vector<EntryArray> arrays_;
    std::vector<std::function<void()>> copyBackEmitters_;
};

/// Gives `module` the host's target and calling convention. Addresses keep the byte offsets that
/// they have under the original data layout.
void retargetToHost(llvm::Module& module);

/// Runs a pipeline in the syntax of `opt -passes`.
void runModulePasses(llvm::Module& module, const char* pipeline);

/// Returns {reference}: the IR text of everything reachable from `loopwright_entry`. It has no
/// fast-math flags, and assumes only the alignment of scalar elements. If `module` had fast-math
/// flags, the key `timing` has the text with them.
Json printReferenceModule(llvm::Module& module);

} // namespace lw
