// Rewrites the address computations of loads and stores.
#pragma once

#include <llvm/IR/Function.h>

namespace lw {

/// Whether `value` is an instruction that offsets or converts the pointer in its first operand.
bool isAddressComputation(const llvm::Value* value);

/// Repeats the computation of `address` before `user`, starting from `base` instead.
llvm::Value* rebaseAddress(llvm::Value* address, llvm::Value& base, llvm::Instruction& user);

/// Turns `(c ? a : b)[i]` into a branch with one access in each arm. Returns whether there was any.
bool splitSelectedAccesses(llvm::Function& kernel);

} // namespace lw
