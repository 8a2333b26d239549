#include "app/frontends/mlir/kernel_search.h"

#include "app/frontends/mlir/outlining.h"
#include "app/frontends/mlir/translator.h"

#include <llvm/Support/CrashRecoveryContext.h>

#include <fmt/core.h>

namespace lw {
namespace {

using OperationSpan = llvm::ArrayRef<mlir::Operation*>;

bool containsOperation(mlir::Operation& root, llvm::function_ref<bool(mlir::Operation&)> matches) {
    return root
        .walk([&](mlir::Operation* operation) {
            return matches(*operation) ? mlir::WalkResult::interrupt()
                                       : mlir::WalkResult::advance();
        })
        .wasInterrupted();
}

bool containsLoop(mlir::Operation* root) {
    return containsOperation(*root, [](mlir::Operation& operation) {
        const std::string name = getOperationName(operation);
        if (name.starts_with("linalg.") || name.starts_with("tosa."))
            return !name.ends_with(".yield") && name != "linalg.index" && !name.contains(".const");
        return name == "affine.for" || name == "affine.parallel" || name == "scf.for" ||
               name == "scf.parallel" || name == "scf.forall" || name == "scf.while";
    });
}

class KernelSearch {
public:
    KernelSearch(const SourceFile& file, const Json& rejections)
        : file_(file), rejections_(rejections) {}

    Json searchFile() {
        for (; functionIndex_ < file_.functions.size(); ++functionIndex_) {
            kernelCount_ = 0;
            listedReasons_.clear();
            searchFunction();
        }
        return std::move(entries_);
    }

private:
    const SourceFile::Function& getFunction() const { return file_.functions[functionIndex_]; }

    void searchFunction() {
        const SourceFile::Function& function = getFunction();
        if (function.error)
            return addRefusal(*function.error);
        const std::optional<Refusal> refusal =
            tryKernel({{"id", std::to_string(functionIndex_)}},
                      {{"body", function.bodyRange}, {"original_body", function.originalBodyRange}},
                      *function.operation, [&] { return function.operation->clone(); });
        if (!refusal)
            return;
        addRefusal(*refusal);
        searchInside(*function.operation);
    }

    void addRefusal(const Refusal& refusal) {
        if (listedReasons_.insert(refusal.what()).second)
            entries_.push_back({{"name", getFunction().name},
                                {"function_index", functionIndex_},
                                {"refusal", refusal.what()},
                                {"refused_at", refusal.sourceLocation}});
    }

    /// Completes `entry` with the routine of the function that `createFunction` returns, and adds
    /// it. `textInterface` tells the writer which text to replace.
    std::optional<Refusal> tryKernel(Json entry, const Json& textInterface, mlir::Operation& origin,
                                     llvm::function_ref<mlir::Operation*()> createFunction) {
        if (const auto rejection = rejections_.find(entry["id"].get<std::string>());
            rejection != rejections_.end())
            return Refusal(rejection->at("refusal"), rejection->at("refused_at"));
        std::optional<Refusal> refusal;
        const bool hasReturned = llvm::CrashRecoveryContext().RunSafely([&] {
            try {
                entry.update(translateFunction(
                    lowerFunction(createFunction(), *getFunction().operation->getParentOp(),
                                  symbolTables_),
                    file_));
            } catch (const Refusal& error) {
                refusal = error;
            } catch (const std::exception& error) {
                refusal = Refusal(error.what(), formatSourceLocation(origin));
            }
        });
        if (!hasReturned)
            return Refusal("MLIR crashed while lowering it", formatSourceLocation(origin));
        if (refusal)
            return refusal;
        ++kernelCount_;
        entry["name"] = fmt::format(fmt::runtime(kernelCount_ == 1 ? "{0}" : "{0}.{1}"),
                                    getFunction().name, kernelCount_);
        entry["function_index"] = functionIndex_;
        entry["origin"] = formatSourceLocation(origin);
        entry["interface"].update(textInterface);
        entries_.push_back(std::move(entry));
        return std::nullopt;
    }

    /// Whether `operation` is known to be unsupported without an attempt to lower it.
    bool isOpaque(mlir::Operation& operation) {
        if (getOperationName(operation) != "func.call" || hasMathSignature(operation))
            return !describeUnknownOperation(operation).empty();
        mlir::Operation* callee = symbolTables_.lookupNearestSymbolFrom(
            &operation, operation.getAttrOfType<mlir::SymbolRefAttr>("callee"));
        return callee == nullptr || callee->getNumRegions() == 0 || callee->getRegion(0).empty();
    }

    void searchInside(mlir::Operation& parent) {
        for (mlir::Region& region : parent.getRegions())
            for (mlir::Block& block : region)
                searchBlock(block);
    }

    void searchBlock(mlir::Block& block) {
        std::vector<mlir::Operation*> operations;
        for (mlir::Operation& operation : block) {
            const bool endsSequence =
                operation.hasTrait<mlir::OpTrait::IsTerminator>() ||
                containsOperation(operation, [&](auto& nested) { return isOpaque(nested); });
            if (endsSequence) {
                searchSequence(operations);
                operations.assign({&operation});
                searchSequence(operations);
                operations.clear();
            } else {
                operations.push_back(&operation);
            }
        }
        searchSequence(operations);
    }

    void searchSequence(OperationSpan operations) {
        operations = operations.drop_until(containsLoop);
        while (!operations.empty() && !containsLoop(operations.back()))
            operations = operations.drop_back();
        if (operations.empty())
            return;
        const std::optional<Refusal> refusal = tryRegion(*operations.front(), *operations.back());
        if (!refusal)
            return;
        if (operations.size() == 1) {
            addRefusal(*refusal);
            return searchInside(*operations.front());
        }
        const auto* cause = llvm::find_if(operations, [&](mlir::Operation* operation) {
            return containsSourceLocation(*operation, refusal->sourceLocation);
        });
        if (cause == operations.end()) {
            searchSequence(operations.take_front(operations.size() / 2));
            return searchSequence(operations.drop_front(operations.size() / 2));
        }
        searchSequence({operations.begin(), cause});
        searchSequence({cause, cause + 1});
        searchSequence({cause + 1, operations.end()});
    }

    std::optional<Refusal> tryRegion(mlir::Operation& first, mlir::Operation& last) {
        const OutlinedRegion region(file_, *getFunction().operation, first, last);
        if (mlir::Operation* operation = region.findImmovableOperation())
            return Refusal(getOperationName(*operation) +
                               " frees or defines a memref that code outside the loops uses",
                           formatSourceLocation(*operation));
        const ByteRange range(file_.operationRanges.lookup(&first).first,
                              file_.operationRanges.lookup(&last).first);
        return tryKernel(
            {{"id", fmt::format("{}-{}", range.first, range.second)}, {"region", range}},
            {{"outline", region.describeText()}}, first, [&] { return region.createFunction(); });
    }

    const SourceFile& file_;
    const Json& rejections_;
    mlir::SymbolTableCollection symbolTables_;
    Json entries_ = Json::array();
    std::size_t functionIndex_ = 0;
    std::size_t kernelCount_ = 0;         ///< Of the current function.
    std::set<std::string> listedReasons_; ///< Of the current function's refusals.
};

} // namespace

Json findKernels(const SourceFile& file, const Json& rejections) {
    llvm::CrashRecoveryContext::Enable();
    return KernelSearch(file, rejections).searchFile();
}

LoweredFunction lowerRequestedKernel(const SourceFile& file, const Json& request) {
    const std::size_t index = request.at("function_index");
    mlir::Operation* function =
        index < file.functions.size() ? file.functions[index].operation : nullptr;
    mlir::Operation* first = function;
    mlir::Operation* last = function;
    if (function != nullptr && request.contains("region")) {
        const auto findOperation = [&](long offset) {
            mlir::Operation* result = nullptr;
            function->getRegion(0).walk([&](mlir::Operation* operation) {
                if (containsLoop(operation) &&
                    file.operationRanges.lookup(operation).first == offset)
                    result = operation;
            });
            return result;
        };
        first = findOperation(request["region"].at(0));
        last = findOperation(request["region"].at(1));
    }
    if (first == nullptr || last == nullptr || first->getBlock() != last->getBlock() ||
        last->isBeforeInBlock(first) || request.at("origin") != formatSourceLocation(*first))
        throw InputError("the source does not have the modelled function");
    mlir::SymbolTableCollection symbolTables;
    return lowerFunction(first == function
                             ? function->clone()
                             : OutlinedRegion(file, *function, *first, *last).createFunction(),
                         *function->getParentOp(), symbolTables);
}

} // namespace lw
