// Emits expressions and assignments as MLIR operations with the semantics of C.
#pragma once

#include "model/formats/mlir/function_builder.h"

namespace lw {

class ValueWriter {
public:
    explicit ValueWriter(FunctionBuilder& builder) : builder_(builder) {}
    ValueWriter(const ValueWriter&) = delete;
    ValueWriter& operator=(const ValueWriter&) = delete;
    virtual ~ValueWriter() = default;

    MlirValue emitValue(const Expression& expression, ScalarType type);
    MlirValue emitCondition(const Expression& expression);

    /// Emits `expression` as a value of type `index`, and returns its name.
    std::string emitIndex(const Expression& expression);
    std::string emitIndexList(const std::vector<Expression>& subscripts);

    virtual MlirValue emitLoad(const Expression& element);
    void emitStore(const Expression& element, const MlirValue& value);
    MlirValue emitBroadcast(MlirValue value, long width);

protected:
    using LazyValue = std::function<MlirValue()>;

    /// Selects between operands that must not be evaluated unless they are selected.
    virtual MlirValue emitLazySelect(const MlirValue& condition, const LazyValue& thenValue,
                                     const LazyValue& elseValue);
    /// Called for a function that has no MLIR operation and becomes a `func.call`.
    virtual void onExternalCall(const std::string& /*name*/) {}
    virtual MlirValue guardDivisor(const MlirValue& value) { return value; }
    virtual bool isVarying(const Expression& /*expression*/) const { return false; }

    /// Emits `operation OPERANDS : TYPE`, broadcasting scalars if any operand is a vector. The
    /// result has the type of the last operand.
    MlirValue emitOperation(const std::string& operation, const std::vector<MlirValue>& operands,
                            const std::string& flags = "");
    MlirValue emitSelect(const MlirValue& condition, const MlirValue& thenValue,
                         const MlirValue& elseValue);
    MlirValue emitConstant(const Expression& constant);
    MlirValue emitBoolean(bool value);

    /// These convert between `i64` and `index` if `memref` holds indices.
    static std::string formatElementType(const Memref& memref, const MlirValue& prototype);
    MlirValue castFromElementType(const Memref& memref, MlirValue value);
    std::string castToElementType(const Memref& memref, const MlirValue& value);

    FunctionBuilder& getBuilder() const { return builder_; }

private:
    MlirValue emitExpression(const Expression& expression);
    MlirValue emitConversion(const MlirValue& value, ScalarType type);
    MlirValue emitUnary(const Expression& expression);
    MlirValue emitBinary(const Expression& expression);
    MlirValue emitCall(const Expression& expression);
    MlirValue emitComparison(const MlirValue& left, Operator opcode, const MlirValue& right);
    MlirValue emitConditional(const MlirValue& condition, const Expression& expression,
                              const LazyValue& thenValue, const LazyValue& elseValue);

    FunctionBuilder& builder_;
};

} // namespace lw
