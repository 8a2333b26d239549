#include "app/frontends/mlir/function_reference.h"

#include "app/frontends/mlir/ir.h"
#include "app/frontends/mlir/reference_call.h"
#include "model/support/text.h"

#include <fmt/core.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>
#include <mlir/IR/Builders.h>
#include <mlir/Parser/Parser.h>
#include <mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h>
#include <mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h>
#include <mlir/Target/LLVMIR/Export.h>

namespace lw {
namespace {

constexpr const char* functionSymbol = "loopwright_function";

/// lower-affine comes first, since later passes simplify some affine expressions wrongly.
constexpr const char* loweringPasses =
    "lower-affine,func.func(lower-vector-multi-reduction),convert-vector-to-scf{full-unroll},"
    "expand-strided-metadata,lower-affine,scf-forall-to-for,convert-vector-to-llvm,"
    "convert-scf-to-cf,arith-expand,convert-math-to-llvm,convert-math-to-libm,convert-to-llvm,"
    "reconcile-unrealized-casts";

std::vector<mlir::Operation*> findOperations(mlir::Operation& root, std::string_view name) {
    std::vector<mlir::Operation*> operations;
    root.walk([&](mlir::Operation* operation) {
        if (getOperationName(*operation) == name)
            operations.push_back(operation);
    });
    return operations;
}

class FunctionLowering {
public:
    FunctionLowering(mlir::Operation& function, const Json& request)
        : function_(function), module_(*function.getParentOp()), request_(request),
          body_(function.getRegion(0).front()), builder_(function.getContext()),
          errorHandler_(*function.getContext()) {}

    Json lower() {
        for (const char* dialect : {"arith", "memref"})
            builder_.getContext()->getOrLoadDialect(dialect);
        CallSignature signature;
        for (const mlir::Type type : body_.getArgumentTypes())
            signature.arguments.push_back({type});
        llvm::append_range(signature.resultTypes, body_.getTerminator()->getOperandTypes());
        isolateFunction();
        passGlobalsAsArguments(signature);
        passResultBuffersAsArguments(signature);
        expandStridedCopies();
        function_.setAttr("function_type", mlir::TypeAttr::get(builder_.getFunctionType(
                                               body_.getArgumentTypes(), signature.resultTypes)));
        errorHandler_.throwIfFailed(runPasses({loweringPasses}, &module_));

        mlir::registerBuiltinDialectTranslation(*builder_.getContext());
        mlir::registerLLVMDialectTranslation(*builder_.getContext());
        llvm::LLVMContext context;
        const std::unique_ptr<llvm::Module> llvmModule =
            mlir::translateModuleToLLVMIR(&module_, context);
        errorHandler_.throwIfFailed(llvmModule != nullptr);
        return addReferenceCall(*llvmModule->getFunction(functionSymbol), signature, request_);
    }

private:
    /// Removes what has no lowering to LLVM, or would be lowered although it is an argument.
    void isolateFunction() {
        for (mlir::Operation& sibling : llvm::make_early_inc_range(*function_.getBlock()))
            if (getOperationName(sibling) == "memref.global" &&
                request_.at("globals").contains(
                    printToString(mlir::FlatSymbolRefAttr::get(&sibling))))
                sibling.erase();
        mlir::SymbolTable::setSymbolName(&function_, functionSymbol);
        function_.removeAttr("arg_attrs");
        function_.removeAttr("res_attrs");
        function_.setDiscardableAttrs(builder_.getDictionaryAttr({}));
        module_.setDiscardableAttrs(builder_.getDictionaryAttr({}));
    }

    void passGlobalsAsArguments(CallSignature& signature) {
        std::map<std::string, mlir::Value> arguments;
        for (mlir::Operation* use : findOperations(function_, "memref.get_global")) {
            const std::string symbol = printToString(use->getAttr("name"));
            if (!request_.at("globals").contains(symbol))
                continue;
            const mlir::Type type = use->getResult(0).getType();
            if (!arguments.contains(symbol)) {
                arguments[symbol] = body_.addArgument(type, use->getLoc());
                signature.arguments.push_back({type, request_.at("globals").at(symbol)});
            }
            use->getResult(0).replaceAllUsesWith(arguments[symbol]);
            use->erase();
        }
    }

    mlir::Operation* createOperation(const char* name, mlir::ValueRange operands,
                                     mlir::TypeRange types,
                                     llvm::ArrayRef<mlir::NamedAttribute> attributes = {}) {
        return builder_.create(function_.getLoc(), builder_.getStringAttr(name), operands, types,
                               attributes);
    }

    /// A returned allocation becomes a view of the result's array. The elements that the function
    /// leaves undefined then keep their values, as they do in the kernel.
    void passResultBuffersAsArguments(CallSignature& signature) {
        for (mlir::OpOperand& result : body_.getTerminator()->getOpOperands()) {
            mlir::Operation* allocation = result.get().getDefiningOp();
            while (allocation != nullptr && getOperationName(*allocation) == "memref.cast")
                allocation = allocation->getOperand(0).getDefiningOp();
            if (allocation == nullptr || getOperationName(*allocation) != "memref.alloc")
                continue;
            const auto type = mlir::cast<mlir::MemRefType>(allocation->getResult(0).getType());
            const std::size_t array = request_.at("results").at(result.getOperandNumber());
            if (!type.getLayout().isIdentity() ||
                mlir::isa<mlir::VectorType>(type.getElementType()) ||
                request_.at("arrays").at(array).at("has_known_sizes") == false)
                continue;
            const auto byteBufferType =
                mlir::MemRefType::get({mlir::ShapedType::kDynamic}, builder_.getI8Type(),
                                      mlir::AffineMap(), type.getMemorySpace());
            signature.arguments.push_back({byteBufferType, array, true});
            builder_.setInsertionPoint(allocation);
            std::vector<mlir::Value> operands{
                body_.addArgument(byteBufferType, allocation->getLoc()),
                createOperation("arith.constant", {}, builder_.getIndexType(),
                                builder_.getNamedAttr("value", builder_.getIndexAttr(0)))
                    ->getResult(0)};
            llvm::append_range(operands, getOperandGroup(*allocation, 0));
            allocation->replaceAllUsesWith(createOperation("memref.view", operands, type));
            allocation->erase();
        }
    }

    /// MLIR lowers such a copy to a call of its runner library, which the worker does not link.
    void expandStridedCopies() {
        for (std::size_t copyCount = 0;
             mlir::Operation* copyOperation : findOperations(function_, "memref.copy")) {
            const auto sourceType =
                mlir::cast<mlir::MemRefType>(copyOperation->getOperand(0).getType());
            const auto targetType =
                mlir::cast<mlir::MemRefType>(copyOperation->getOperand(1).getType());
            if (sourceType.getLayout().isIdentity() && targetType.getLayout().isIdentity())
                continue;
            std::string loopHeaders;
            std::vector<std::string> subscripts;
            for (long axis = 0; axis < sourceType.getRank(); ++axis) {
                loopHeaders += fmt::format("%axis{0} = arith.constant {0} : index\n"
                                           "%size{0} = memref.dim %source, %axis{0} : {1}\n"
                                           "scf.for %i{0} = %zero to %size{0} step %one {{\n",
                                           axis, printToString(sourceType));
                subscripts.push_back(fmt::format("%i{}", axis));
            }
            const std::string symbol = fmt::format("loopwright_copy{}", copyCount++);
            const std::string text = fmt::format(
                "func.func @{0}(%source: {1}, %target: {2}) {{\n"
                "%zero = arith.constant 0 : index\n%one = arith.constant 1 : index\n{3}"
                "%element = memref.load %source[{4}] : {1}\n"
                "memref.store %element, %target[{4}] : {2}\n{5}\nreturn\n}}",
                symbol, printToString(sourceType), printToString(targetType), loopHeaders,
                joinStrings(subscripts, ", "), std::string(subscripts.size(), '}'));
            errorHandler_.throwIfFailed(
                mlir::parseSourceString(text, function_.getBlock(), {builder_.getContext(), false})
                    .succeeded());
            builder_.setInsertionPoint(copyOperation);
            createOperation("func.call", copyOperation->getOperands(), {},
                            builder_.getNamedAttr("callee", mlir::FlatSymbolRefAttr::get(
                                                                builder_.getContext(), symbol)));
            copyOperation->erase();
        }
    }

    mlir::Operation& function_;
    mlir::Operation& module_;
    const Json& request_;
    mlir::Block& body_;
    mlir::OpBuilder builder_;
    FirstErrorHandler errorHandler_;
};

} // namespace

Json lowerFunctionReference(const LoweredFunction& function, const Json& request) {
    return FunctionLowering(*function.operation, request).lower();
}

} // namespace lw
