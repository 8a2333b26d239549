// One function of MLIR -> a Routine.
//
// Scalars become temporaries, and a memref becomes a view of a variable. A vector is a function
// of the lane index, evaluated only in the loop over lanes that stores or reduces it:
//
//     %a = vector.transfer_read %A[%j] ...            for lane in 0..7
//     %b = arith.mulf %a, %a                    =>      if (j + lane < n)
//     vector.transfer_write %b, %B[%j] ...                B[j + lane] = A[j + lane] * A[j + lane]
//
// Where that would move a load past a store to the same array, the vector is materialized instead.
#pragma once

#include "app/frontends/mlir/ir.h"
#include "app/frontends/mlir/lowered_function.h"
#include "model/lifting/routine.h"
#include "model/support/json_input.h"

#include <map>
#include <set>

namespace lw {

/// Returns an object with the keys "routine" and "interface". Throws Refusal.
Json translateFunction(const LoweredFunction& function, const SourceFile& file);

class Translator {
public:
    /// `materializedVectors` are the vectors whose loads cannot be deferred. Translation adds any
    /// others that it finds.
    Translator(const LoweredFunction& function, const SourceFile& file,
               llvm::DenseSet<mlir::Value>& materializedVectors);

    /// Throws InputError, which refers to the operation at `getSourceLocation()`.
    Json translate();
    const std::string& getSourceLocation() const { return sourceLocation_; }

private:
    using Operation = mlir::Operation;
    using StmtList = std::vector<Stmt>;
    using EmitCallback = std::function<void()>;
    using LaneFunction = std::function<Expression(const Indices&)>;
    using Handler = void (Translator::*)(Operation&);
    using HandlerTable = std::map<std::string, Handler>;

    struct MemRefView {
        std::size_t variable = 0;
        Indices sizes;
        /// The view's indices -> the variable's subscripts, before those of a vector element.
        std::function<Indices(const Indices&)> mapIndices;
        bool coversVariable = false;
    };

    struct LoopRange {
        Expression lowerBound;
        Expression upperBound;
        long step = 1;
        std::string name;
    };

    /// The array element that a vector lane accesses, and the conditions under which it does.
    struct LaneAccessInfo {
        Expression element;
        std::vector<Expression> conditions;
    };
    using LaneAccessFunction = std::function<LaneAccessInfo(const Indices&)>;

    struct DeferredLoad {
        mlir::Value vector;
        Expression element;
        long timestamp = 0; ///< The logical time of the load in the file.
    };

    // interface.cpp
    void addArgument(mlir::BlockArgument argument);
    void addResult(mlir::Value value, std::size_t position);
    Json describePort(const std::string& value, mlir::Type declaredType, mlir::Type bufferizedType);
    void addGlobalPort(std::size_t variable, Operation& global, mlir::Type type);
    void addArrayPort(std::size_t variable, Json port, const char* listKey = "arrays");
    std::size_t markAsArgument(std::size_t variable);

    // translator.cpp
    void addBlock(mlir::Block& block);
    void addOperation(Operation& operation);
    void addConstant(Operation& operation);
    void addAffineValue(Operation& operation);
    void addCall(Operation& operation);
    void addAssertion(Operation& operation);
    void addArithmetic(Operation& operation);

    std::size_t addVariable(const std::string& name, ScalarType type, const Indices& sizes = {});
    void emitAssignment(const Expression& target, const Expression& value);
    StmtList collectStmts(const EmitCallback& emitBody);
    bool isIndexLike(const Expression& value) const;
    Expression bindToTemporary(const Expression& value, const std::string& name);
    void defineValue(mlir::Value value, const LaneFunction& computeLane);
    Expression getValue(mlir::Value value, const Indices& lane = {});
    Indices getValues(mlir::ValueRange values);
    Indices getMixedValues(const std::vector<long>& staticValues, mlir::ValueRange dynamicValues);

    // control.cpp
    static const HandlerTable& getControlHandlers();
    void addAffineFor(Operation& operation);
    void addScfFor(Operation& operation);
    void addAffineParallel(Operation& operation);
    void addScfParallel(Operation& operation);
    void addForall(Operation& operation);
    void addIf(Operation& operation);
    void addScope(Operation& operation);
    void addLoopWithIterArgs(Operation& operation, const LoopRange& range,
                             mlir::ValueRange initialValues);
    void addParallelLoops(Operation& operation, std::vector<LoopRange> ranges,
                          const EmitCallback& emitReduction);
    void addLoops(llvm::ArrayRef<LoopRange> ranges, bool isParallel,
                  const std::function<void(const Indices&)>& body);
    void addLoopNest(llvm::ArrayRef<LoopRange> ranges, bool isParallel,
                     const std::function<void(const Indices&)>& body,
                     Indices inductionVariables = {});
    std::vector<std::size_t> addStorageVariables(mlir::ValueRange values);
    void storeToVariables(const std::vector<std::size_t>& storageVariables,
                          mlir::ValueRange values);
    void defineFromVariables(mlir::ValueRange values,
                             const std::vector<std::size_t>& storageVariables);
    static long getConstantStep(const Expression& step);

    // memory.cpp
    static const HandlerTable& getMemoryHandlers();
    void addAllocation(Operation& operation);
    void addGlobal(Operation& operation);
    void initializeConstantGlobal(const MemRefView& globalView, mlir::DenseElementsAttr elements);
    void addByteView(Operation& operation);
    void addLoad(Operation& operation);
    void addStore(Operation& operation);
    void addCopy(Operation& operation);
    void addDim(Operation& operation);
    void addAlias(Operation& operation);
    void addSubview(Operation& operation);
    void addReshape(Operation& operation);
    void addTranspose(Operation& operation);
    void addTypeCast(Operation& operation);
    MemRefView addArray(const std::string& name, mlir::Type type, const Indices& sizes);
    const MemRefView& getView(mlir::Value memref) const;
    Expression buildElementAccess(const MemRefView& view, const Indices& indices,
                                  const Indices& lane = {}) const;
    Indices getAccessIndices(Operation& operation, unsigned memrefOperandIndex);
    void emitCopy(const MemRefView& sourceView, const MemRefView& targetView,
                  mlir::Type elementType);
    void forEachIndex(const Indices& sizes, const std::string& name,
                      const std::function<void(const Indices&)>& body);

    // vector_memory.cpp
    static const HandlerTable& getVectorMemoryHandlers();
    void addTransfer(Operation& operation);
    void addVectorLoad(Operation& operation);
    void addVectorStore(Operation& operation);
    LaneAccessFunction makeTransferAccess(Operation& operation, bool isRead);
    LaneAccessFunction makeVectorAccess(Operation& operation, unsigned memrefOperandIndex);
    void emitLoad(mlir::Value result, const LaneAccessFunction& getLaneAccess,
                  const LaneFunction& getFallback = {});
    void emitStore(mlir::Value value, const LaneAccessFunction& getLaneAccess,
                   bool lanesMayAlias = false);
    void addGuardedStmts(const std::vector<Expression>& conditions, const EmitCallback& emitBody);
    void checkDeferredLoads(std::size_t firstLoad, long loopStartTime);

    // vectors.cpp
    static const HandlerTable& getVectorHandlers();
    void addMask(Operation& operation);
    void addBroadcast(Operation& operation);
    void addVectorStep(Operation& operation);
    void addVectorTranspose(Operation& operation);
    void addShapeCast(Operation& operation);
    void addExtraction(Operation& operation);
    void addStridedSlice(Operation& operation);
    void addInsertion(Operation& operation);
    void addFromElements(Operation& operation);
    void addContraction(Operation& operation);
    void addReduction(Operation& operation);
    void addMaskedReduction(Operation& operation);
    void permuteLanes(Operation& operation,
                      const std::function<Indices(const Indices&)>& getSourceLane);
    void emitVectorReduction(Operation& reduction, mlir::Value result, mlir::Value mask);

    const LoweredFunction& function_;
    const SourceFile& file_;
    llvm::DenseSet<mlir::Value>& materializedVectors_;
    Routine routine_;
    Json interface_;
    std::set<std::string> argumentNames_;
    std::string sourceLocation_;
    StmtList stmts_;                            ///< Of the innermost open block.
    std::vector<std::size_t> privateVariables_; ///< Of the innermost open loop.
    std::size_t loopDepth_ = 0;                 ///< The number of open loops.
    std::set<std::size_t> indexVariables_;      ///< The induction variables and the parameters.
    /// The temporaries that have a single assignment.
    std::set<std::size_t> singleAssignmentVariables_;

    llvm::DenseMap<mlir::Value, Expression> scalars_;
    llvm::DenseMap<mlir::Value, LaneFunction> vectors_;
    std::map<const void*, MemRefView> views_;
    mlir::SymbolTableCollection symbolTables_;
    std::map<Operation*, MemRefView> globals_;
    std::map<std::size_t, Expression> splats_; ///< Constant arrays of one value, by variable.
    /// The lanes that have been computed since the last store, by vector and lane.
    std::map<std::pair<const void*, std::string>, Expression> laneCache_;
    /// The keys of the conditions that guard the store being emitted.
    std::set<std::string> activeConditions_;

    long currentTime_ = 0;
    std::map<std::size_t, long> lastStoreTimes_; ///< By variable.
    std::vector<DeferredLoad> deferredLoads_;
};

} // namespace lw
