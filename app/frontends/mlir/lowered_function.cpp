#include "app/frontends/mlir/lowered_function.h"

#include "app/frontends/mlir/ir.h"
#include "model/support/limits.h"
#include "model/support/text.h"

#include <mlir/IR/Builders.h>
#include <mlir/IR/IRMapping.h>
#include <mlir/Parser/Parser.h>
#include <mlir/Pass/PassManager.h>
#include <mlir/Pass/PassRegistry.h>

#include <fmt/core.h>

namespace lw {
namespace {

/// MLIR has no pass that lowers these operations, only transform operations.
constexpr const char* decompositionScript = R"(
transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
  %softmax = transform.structured.match ops{["linalg.softmax"]} in %root
      : (!transform.any_op) -> !transform.any_op
  %0 = transform.structured.decompose_interface %softmax : (!transform.any_op) -> !transform.any_op
  %pack = transform.structured.match ops{["linalg.pack"]} in %root
      : (!transform.any_op) -> !transform.op<"linalg.pack">
  %1:3 = transform.structured.lower_pack %pack : (!transform.op<"linalg.pack">)
      -> (!transform.op<"tensor.pad">, !transform.op<"tensor.expand_shape">,
          !transform.op<"linalg.transpose">)
  %unpack = transform.structured.match ops{["linalg.unpack"]} in %root
      : (!transform.any_op) -> !transform.op<"linalg.unpack">
  %2:4 = transform.structured.lower_unpack %unpack : (!transform.op<"linalg.unpack">)
      -> (!transform.op<"tensor.empty">, !transform.op<"linalg.transpose">,
          !transform.op<"tensor.collapse_shape">, !transform.op<"tensor.extract_slice">)
  transform.yield
})";

/// Inlines the calls of a function, and copies the symbols that it then uses into its module.
/// MLIR's inliner leaves most calls in affine loops, since their operands are not valid symbols.
class SymbolResolver {
public:
    SymbolResolver(mlir::Operation& function, mlir::Operation& sourceScope,
                   mlir::SymbolTableCollection& symbolTables)
        : function_(function), sourceScope_(sourceScope), symbolTables_(symbolTables) {}

    void resolveSymbols(mlir::Operation& root) {
        // Lifting would also reject an oversized function, but only after much work.
        constexpr std::size_t maxOperationCount = 50 * limits::maxStatements;
        std::vector<mlir::Operation*> operations;
        root.walk<mlir::WalkOrder::PreOrder>(
            [&](mlir::Operation* operation) { operations.push_back(operation); });
        operationCount_ += operations.size();
        if (operationCount_ > maxOperationCount)
            throw Refusal(fmt::format("more than {} operations", maxOperationCount),
                          formatSourceLocation(function_));
        for (mlir::Operation* operation : operations)
            if (const std::string reason = describeUnknownOperation(*operation); !reason.empty())
                throw Refusal(reason, formatSourceLocation(*operation));
            else if (getOperationName(*operation) == "func.call")
                resolveCall(*operation);
            else if (getOperationName(*operation) == "memref.get_global")
                resolveGlobal(*operation);
    }

private:
    /// Returns null unless the symbol is a `definitionName` whose `typeAttribute` is `type`.
    mlir::Operation* findSymbol(mlir::FlatSymbolRefAttr symbol, const char* definitionName,
                                const char* typeAttribute, mlir::Type type) {
        mlir::Operation* definition = sourceScope_.hasTrait<mlir::OpTrait::SymbolTable>()
                                          ? symbolTables_.lookupSymbolIn(&sourceScope_, symbol)
                                          : nullptr;
        return definition != nullptr && getOperationName(*definition) == definitionName &&
                       definition->getAttr(typeAttribute) == mlir::TypeAttr::get(type)
                   ? definition
                   : nullptr;
    }

    void copySymbol(mlir::Operation& definition) {
        if (!copiedSymbols_.insert(&definition).second)
            return;
        mlir::Operation* copy = mlir::OpBuilder(&function_).clone(definition);
        copy->setAttr(declaredInFileAttribute, mlir::UnitAttr::get(copy->getContext()));
    }

    void resolveGlobal(mlir::Operation& use) {
        const auto symbol = use.getAttrOfType<mlir::FlatSymbolRefAttr>("name");
        mlir::Operation* global =
            findSymbol(symbol, "memref.global", "type", use.getResult(0).getType());
        if (global == nullptr)
            throw Refusal(fmt::format("no memref.global {} of the type {} can be read",
                                      printToString(symbol),
                                      printToString(use.getResult(0).getType())),
                          formatSourceLocation(use));
        copySymbol(*global);
    }

    void resolveCall(mlir::Operation& call) {
        const auto symbol = call.getAttrOfType<mlir::FlatSymbolRefAttr>("callee");
        mlir::Operation* callee =
            findSymbol(symbol, "func.func", "function_type",
                       mlir::FunctionType::get(call.getContext(), call.getOperandTypes(),
                                               call.getResultTypes()));
        if (callee != nullptr && callee->getRegion(0).empty() && hasMathSignature(call))
            return copySymbol(*callee);
        if (callee == nullptr || !callee->getRegion(0).hasOneBlock() ||
            llvm::is_contained(callStack_, callee) || callStack_.size() == limits::maxNestingDepth)
            throw Refusal("a call of " + printToString(symbol), formatSourceLocation(call));
        mlir::Block& body = callee->getRegion(0).front();
        mlir::IRMapping mapping;
        mapping.map(body.getArguments(), call.getOperands());
        std::vector<mlir::Operation*> copies;
        for (mlir::Operation& operation : body)
            copies.push_back(mlir::OpBuilder(&call).clone(operation, mapping));
        if (getOperationName(*copies.back()) != "func.return")
            throw Refusal("a call of " + printToString(symbol), formatSourceLocation(call));
        call.replaceAllUsesWith(copies.back()->getOperands());
        call.erase();
        copies.back()->erase();
        callStack_.push_back(callee);
        for (mlir::Operation* copy : llvm::drop_end(copies))
            resolveSymbols(*copy);
        callStack_.pop_back();
    }

    mlir::Operation& function_;
    mlir::Operation& sourceScope_;
    mlir::SymbolTableCollection& symbolTables_;
    std::vector<mlir::Operation*> callStack_;
    std::set<mlir::Operation*> copiedSymbols_;
    std::size_t operationCount_ = 0;
};

/// Otherwise bufferization would write into the memory of a tensor argument.
void protectTensorArguments(const LoweredFunction& function) {
    mlir::MLIRContext* context = function.operation->getContext();
    const mlir::NamedAttribute readOnlyAttribute(
        mlir::StringAttr::get(context, "bufferization.writable"),
        mlir::BoolAttr::get(context, false));
    std::vector<mlir::Attribute> attributes;
    for (const mlir::Type type : function.declaredType.getInputs())
        attributes.push_back(mlir::isa<mlir::TensorType>(type)
                                 ? mlir::DictionaryAttr::get(context, readOnlyAttribute)
                                 : mlir::DictionaryAttr::get(context));
    if (!attributes.empty())
        function.operation->setAttr("arg_attrs", mlir::ArrayAttr::get(context, attributes));
}

/// Bufferization accepts `to_tensor` only with `restrict`, the promise that nothing else accesses
/// the memref. Where the function may break that promise, the tensor becomes a copy.
void restrictTensorViews(mlir::Operation& function) {
    std::vector<mlir::Operation*> views;
    bool writesMemory = false;
    function.walk([&](mlir::Operation* operation) {
        const std::string name = getOperationName(*operation);
        if (name == "bufferization.to_tensor" && !operation->hasAttr("restrict"))
            views.push_back(operation);
        const bool onlyReads =
            name == "bufferization.to_tensor"
                ? !operation->hasAttr("writable")
                : name == "memref.dim" || name.ends_with(".load") || name == "func.return";
        writesMemory |= !onlyReads && llvm::any_of(operation->getOperandTypes(),
                                                   llvm::IsaPred<mlir::BaseMemRefType>);
    });
    mlir::OpBuilder builder(function.getContext());
    for (mlir::Operation* view : views) {
        view->setAttr("restrict", builder.getUnitAttr());
        if (!writesMemory || view->hasAttr("writable"))
            continue;
        builder.setInsertionPointAfter(view);
        mlir::Value tensor = view->getResult(0);
        mlir::Operation* copy = builder.create(
            view->getLoc(), builder.getStringAttr("bufferization.alloc_tensor"), tensor,
            tensor.getType(),
            builder.getNamedAttr("operandSegmentSizes", builder.getDenseI32ArrayAttr({0, 1, 0})));
        tensor.replaceAllUsesExcept(copy->getResult(0), copy);
    }
}

struct OperationSummary {
    std::set<std::string> operationNames;
    bool hasTensors = false;

    explicit OperationSummary(mlir::Operation& root) {
        root.walk([&](mlir::Operation* operation) {
            operationNames.insert(getOperationName(*operation));
            hasTensors =
                hasTensors ||
                llvm::any_of(operation->getOperandTypes(), llvm::IsaPred<mlir::TensorType>) ||
                llvm::any_of(operation->getResultTypes(), llvm::IsaPred<mlir::TensorType>);
        });
    }

    bool hasOperation(const char* name) const { return operationNames.contains(name); }

    bool hasPrefix(const char* prefix) const {
        const auto name = operationNames.lower_bound(prefix);
        return name != operationNames.end() && name->starts_with(prefix);
    }
};

struct FunctionPasses {
    std::vector<std::string> beforeBufferizing;
    std::vector<std::string> afterBufferizing;
};

/// Selects only the necessary passes, since most of them also simplify the loops that the user will
/// see.
FunctionPasses selectFunctionPasses(const OperationSummary& summary) {
    FunctionPasses passes;
    auto& [passesBefore, passesAfter] = passes;
    if (summary.hasPrefix("tosa."))
        passesBefore.emplace_back(
            "tosa-to-linalg-named,tosa-to-linalg,tosa-to-arith,tosa-to-tensor,canonicalize");
    if (summary.hasOperation("vector.mask"))
        passesBefore.emplace_back("lower-vector-mask");
    if (summary.hasTensors) {
        passesBefore.emplace_back("convert-elementwise-to-linalg");
        passesAfter.emplace_back("canonicalize,cse,canonicalize");
    }
    if (summary.hasTensors || summary.hasOperation("linalg.yield"))
        passesAfter.emplace_back("convert-linalg-to-loops");
    if (summary.hasOperation("affine.delinearize_index") ||
        summary.hasOperation("affine.linearize_index"))
        passesAfter.emplace_back("affine-expand-index-ops-as-affine");
    // MLIR 22 simplifies `(i mod 5) floordiv 3` wrongly where it knows that i starts below zero.
    if ((summary.hasOperation("affine.for") || summary.hasOperation("affine.load")) &&
        !(passesBefore.empty() && passesAfter.empty()))
        passesBefore.insert(passesBefore.begin(), "lower-affine");
    return passes;
}

bool decomposeOperations(mlir::ModuleOp module) {
    module->setAttr("transform.with_named_sequence", mlir::UnitAttr::get(module.getContext()));
    const bool hasSucceeded =
        mlir::parseSourceString(decompositionScript, module.getBody(), {module.getContext(), false})
            .succeeded() &&
        runPasses({"transform-interpreter"}, module);
    if (hasSucceeded)
        module.getBody()->back().erase();
    return hasSucceeded;
}

bool lowerToLoops(const LoweredFunction& function) {
    const OperationSummary summary(*function.operation);
    const FunctionPasses passes = selectFunctionPasses(summary);
    const bool needsDecomposition = summary.hasOperation("linalg.softmax") ||
                                    summary.hasOperation("linalg.pack") ||
                                    summary.hasOperation("linalg.unpack");
    return (!needsDecomposition || !summary.hasTensors || decomposeOperations(*function.module)) &&
           runPasses(passes.beforeBufferizing, function.operation) &&
           (!summary.hasTensors ||
            runPasses({"one-shot-bufferize{bufferize-function-boundaries allow-unknown-ops "
                       "function-boundary-type-conversion=identity-layout-map}"},
                      *function.module)) &&
           runPasses(passes.afterBufferizing, function.operation);
}

} // namespace

LoweredFunction lowerFunction(mlir::Operation* function, mlir::Operation& sourceScope,
                              mlir::SymbolTableCollection& symbolTables) {
    LoweredFunction result{
        mlir::ModuleOp::create(function->getLoc()), function,
        mlir::cast<mlir::FunctionType>(
            function->getAttrOfType<mlir::TypeAttr>("function_type").getValue())};
    result.module->push_back(function);
    mlir::Region& body = function->getRegion(0);
    if (!body.hasOneBlock())
        throw Refusal("branches between blocks", formatSourceLocation(body.front().back()));
    for (const mlir::BlockArgument argument : body.getArguments()) {
        const auto location = mlir::dyn_cast<mlir::NameLoc>(argument.getLoc());
        result.argumentNames.push_back(location ? location.getName().str() : "");
    }
    SymbolResolver(*function, sourceScope, symbolTables).resolveSymbols(*function);
    protectTensorArguments(result);
    restrictTensorViews(*function);
    const FirstErrorHandler errorHandler(*function->getContext());
    if (!lowerToLoops(result))
        throw errorHandler.makeRefusal(*function);
    return result;
}

std::string describeUnknownOperation(mlir::Operation& operation) {
    static constexpr std::array<llvm::StringRef, 14> knownDialects{
        "affine", "arith",  "bufferization", "cf",     "func", "index", "linalg",
        "math",   "memref", "scf",           "tensor", "tosa", "ub",    "vector"};
    if (const auto parseError = operation.getAttrOfType<mlir::StringAttr>(parseErrorAttribute))
        return parseError.str();
    const bool isKnown =
        operation.isRegistered() &&
        llvm::is_contained(knownDialects, operation.getName().getDialectNamespace()) &&
        getOperationName(operation) != "vector.print";
    return isKnown ? "" : "the operation " + getOperationName(operation);
}

bool hasMathSignature(mlir::Operation& call) {
    return call.getNumResults() == 1 && call.getNumOperands() > 0 &&
           llvm::all_of(call.getOperandTypes(), [&](mlir::Type type) {
               return type == call.getResult(0).getType() && (type.isF32() || type.isF64());
           });
}

bool runPasses(const std::vector<std::string>& passes, mlir::Operation* root) {
    mlir::PassManager passManager(root->getName());
    // Inlining may have made a loop index the symbol of an affine map, which lower-affine accepts.
    passManager.enableVerifier(false);
    return passes.empty() ||
           (mlir::parsePassPipeline(joinStrings(passes, ","), passManager).succeeded() &&
            passManager.run(root).succeeded());
}

} // namespace lw
