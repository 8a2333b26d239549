// Translates a kernel's arguments and memory objects to variables. All arrays are one-dimensional
// here.
#pragma once

#include "app/frontends/opencl/value_translator.h"
#include "model/formats/opencl/work_item.h"

#include <llvm/IR/IntrinsicInst.h>

namespace lw {

class MemoryTranslator {
public:
    /// Declares the arguments. Those in `localArguments` are local memory, whatever the IR says.
    MemoryTranslator(llvm::Function& kernel, const std::vector<std::string>& localArguments,
                     WorkItem& workItem, ValueTranslator& valueTranslator,
                     const llvm::LoopInfo& loopInfo);

    // These throw UnsupportedConstruct.

    /// Returns the element of type `type` that lies `elementOffset` elements after `pointer`.
    Expression translateElementAccess(llvm::Value* pointer, const llvm::Type* type,
                                      const Expression& elementOffset = makeIntegerConstant(0));

    /// One lane of a vector argument.
    Expression translateArgumentLane(llvm::ExtractElementInst& extraction);

    /// Translates a memset of zeros or a memcpy to a loop.
    Stmt translateMemIntrinsic(llvm::MemIntrinsic& operation);

    /// `exitPhi` receives a pointer induction variable from a loop that ran `tripCount` times.
    void bindExitPointer(const llvm::PHINode& exitPhi, const Expression& tripCount) {
        exitTripCounts_[&exitPhi] = tripCount;
    }

    /// Returns the assignments that initialize the constant tables that were accessed.
    const std::vector<Stmt>& getTableInitializers() const { return tableInitializers_; }

private:
    struct Address {
        llvm::Value* base = nullptr;
        std::vector<std::pair<Expression, long>> terms; ///< Each with its scale in bytes.
    };

    Address decomposeAddress(llvm::Value* pointer);
    std::size_t getOrCreateVariable(llvm::Value& base, ScalarType type);
    void emitTableInitializers(llvm::GlobalVariable& table, std::size_t variableIndex,
                               long elementCount);

    const llvm::DataLayout& dataLayout_;
    WorkItem& workItem_;
    ValueTranslator& valueTranslator_;
    const llvm::LoopInfo& loopInfo_;
    std::map<const llvm::Value*, std::size_t> variableIndices_;
    std::map<std::size_t, ScalarType> accessTypes_;
    std::map<const llvm::PHINode*, Expression> exitTripCounts_;
    std::vector<Stmt> tableInitializers_;
};

} // namespace lw
