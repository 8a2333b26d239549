add_frontend(loopwright-opencl llvm_reading)
precompile(loopwright-opencl <llvm/Analysis/LoopInfo.h> <llvm/Analysis/ScalarEvolution.h>
           <llvm/IR/IRBuilder.h> <llvm/IR/InstIterator.h> <llvm/IR/IntrinsicInst.h>
           <llvm/IR/Module.h>)
