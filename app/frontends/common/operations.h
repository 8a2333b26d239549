// Lifts LLVM instructions to operations with C semantics. An integer is represented in the signed
// type of its width, and an `i1` in an int.
#pragma once

#include "app/frontends/common/code_writer.h"

#include <functional>

namespace llvm {
class Constant;
class Instruction;
class Type;
class Value;
} // namespace llvm

namespace lw {

/// Returns nullopt for pointers, vectors and integer widths that C lacks.
std::optional<ScalarType> toScalarType(const llvm::Type* type);

// The following functions throw UnsupportedConstruct.
ScalarType requireScalarType(const llvm::Type* type);
ValueId liftConstant(CodeWriter& writer, const llvm::Constant& constant);

/// If `type` is `i1`, compares `value` with zero, since a boolean input may be any integer.
ValueId normalizeBoolean(CodeWriter& writer, ValueId value, const llvm::Type* type);

/// Lifts a conversion between integer types. `isSigned` is false only for `zext`.
ValueId liftResize(CodeWriter& writer, ValueId value, const llvm::Type* sourceType,
                   const llvm::Type* targetType, bool isSigned);

/// `functionName` is "min" or "max".
ValueId liftExtremum(CodeWriter& writer, const char* functionName, bool isSigned, ValueId lhs,
                     ValueId rhs);

/// `instruction` must not access memory or be a PHI.
ValueId liftOperation(CodeWriter& writer, const llvm::Instruction& instruction,
                      const std::function<ValueId(llvm::Value*)>& liftOperand);

/// Returns a phrase such as "the instruction shufflevector" or "a call to llvm.memset".
std::string describeInstruction(const llvm::Instruction& instruction);

} // namespace lw
