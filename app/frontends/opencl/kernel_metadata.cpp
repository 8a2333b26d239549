#include "app/frontends/opencl/kernel_metadata.h"

#include "app/frontends/opencl/launch.h"
#include "model/support/errors.h"
#include "model/support/text.h"

#include <fmt/core.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>

#include <algorithm>
#include <map>

namespace lw {
namespace {

/// Returns the callee's name and its mangled parameter types.
std::pair<llvm::StringRef, llvm::StringRef> splitMangledName(const llvm::CallBase& callSite) {
    const llvm::Function* callee = callSite.getCalledFunction();
    if (callee == nullptr || !callee->isDeclaration())
        return {};
    llvm::StringRef name = callee->getName();
    std::size_t length = 0;
    if (!name.consume_front("_Z") || name.consumeInteger(10, length) || length > name.size())
        return {callee->getName(), ""};
    return {name.take_front(length), name.drop_front(length)};
}

const llvm::Metadata* getArgumentMetadata(const llvm::Argument& argument, const char* kind) {
    const llvm::MDNode* metadataNode = argument.getParent()->getMetadata(kind);
    return metadataNode != nullptr && argument.getArgNo() < metadataNode->getNumOperands()
               ? metadataNode->getOperand(argument.getArgNo()).get()
               : nullptr;
}

llvm::StringRef getArgumentMetadataString(const llvm::Argument& argument, const char* kind) {
    const auto* text = llvm::dyn_cast_or_null<llvm::MDString>(getArgumentMetadata(argument, kind));
    return text != nullptr ? text->getString() : "";
}

/// Returns the line in the kernel's source file, also for code that was inlined from a header.
unsigned getLineNumber(const llvm::Instruction& instruction) {
    const llvm::DILocation* location = instruction.getDebugLoc().get();
    while (location != nullptr && location->getFile() != location->getInlinedAtScope()->getFile())
        location = location->getInlinedAt();
    return location != nullptr ? location->getLine() : 0;
}

} // namespace

std::vector<llvm::Function*> findKernelFunctions(llvm::Module& module) {
    std::vector<llvm::Function*> markedKernels;
    std::vector<llvm::Function*> inferredKernels;
    for (llvm::Function& function : module) {
        // Clang puts a kernel's body in a second function, for other kernels to call.
        if (function.isDeclaration() || function.getName().starts_with("__clang_ocl_kern_imp_"))
            continue;
        if (function.getCallingConv() == llvm::CallingConv::SPIR_KERNEL ||
            function.hasMetadata("kernel_arg_addr_space"))
            markedKernels.push_back(&function);
        else if (function.use_empty() && function.getReturnType()->isVoidTy() &&
                 std::ranges::any_of(llvm::instructions(function), isLaunchQuery))
            inferredKernels.push_back(&function);
    }
    return markedKernels.empty() ? inferredKernels : markedKernels;
}

std::string getBuiltinName(const llvm::CallBase& callSite) {
    llvm::StringRef name = splitMangledName(callSite).first;
    name.consume_front("_cl_"); // pocl renames them.
    return name.str();
}

bool hasUnsignedFirstParameter(const llvm::CallBase& callSite) {
    llvm::StringRef parameters = splitMangledName(callSite).second;
    if (parameters.starts_with("Dv"))
        parameters = parameters.split('_').second;
    return !parameters.empty() && llvm::StringRef("htjm").contains(parameters.front());
}

std::string getArgumentName(const llvm::Argument& argument) {
    const llvm::StringRef name = argument.hasName()
                                     ? argument.getName()
                                     : getArgumentMetadataString(argument, "kernel_arg_name");
    return name.empty() ? "arg" + std::to_string(argument.getArgNo()) : name.str();
}

std::optional<ScalarType> getDeclaredType(const llvm::Argument& argument) {
    using enum ScalarType;
    static const std::map<std::string, ScalarType> types{
        {"char", Int8},   {"uchar", UInt8},  {"short", Int16}, {"ushort", UInt16},
        {"int", Int32},   {"uint", UInt32},  {"long", Int64},  {"ulong", UInt64},
        {"float", Float}, {"double", Double}};
    const auto it = types.find(getArgumentMetadataString(argument, "kernel_arg_base_type")
                                   .take_while(llvm::isAlpha)
                                   .str());
    return it == types.end() ? std::nullopt : std::optional(it->second);
}

bool isDeclaredLocal(const llvm::Argument& argument) {
    constexpr unsigned localAddressSpace = 3;
    if (const auto* addressSpace = llvm::mdconst::dyn_extract_or_null<llvm::ConstantInt>(
            getArgumentMetadata(argument, "kernel_arg_addr_space")))
        return addressSpace->equalsInt(localAddressSpace);
    // On other targets, address space numbers depend on the compiler version.
    const llvm::Triple& target = argument.getParent()->getParent()->getTargetTriple();
    return (target.isSPIROrSPIRV() || target.isGPU()) &&
           argument.getType()->getPointerAddressSpace() == localAddressSpace;
}

std::string getSourceLocation(const llvm::Instruction& instruction) {
    const unsigned line = getLineNumber(instruction);
    return line == 0 ? "" : fmt::format("{0}-{0}", line);
}

void throwUnsupported(const llvm::Instruction& instruction, const std::string& description) {
    std::string text;
    llvm::raw_string_ostream(text) << instruction;
    unsigned line = 0; // A compiler-generated instruction has no line; use the next one that does.
    for (const llvm::Instruction* nextInstruction = &instruction;
         nextInstruction != nullptr && line == 0; nextInstruction = nextInstruction->getNextNode())
        line = getLineNumber(*nextInstruction);
    throw InputError(fmt::format(
        "{}: cannot model {}",
        line > 0 ? fmt::format("line {}", line) : quoteExcerpt(trimWhitespace(text)), description));
}

void rejectImages(const llvm::Function& kernel) {
    for (const llvm::Instruction& instruction : llvm::instructions(kernel)) {
        const auto* callSite = llvm::dyn_cast<llvm::CallBase>(&instruction);
        const std::string name = callSite != nullptr ? getBuiltinName(*callSite) : "";
        if (name.contains("_image"))
            throwUnsupported(instruction, "the image operation " + name);
    }
    for (const llvm::Argument& argument : kernel.args())
        if (getArgumentMetadataString(argument, "kernel_arg_base_type").starts_with("image"))
            throw InputError("cannot model the image " + getArgumentName(argument));
}

} // namespace lw
