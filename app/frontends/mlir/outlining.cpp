#include "app/frontends/mlir/outlining.h"

#include "app/frontends/mlir/ir.h"
#include "model/support/text.h"

#include <mlir/IR/Builders.h>
#include <mlir/IR/IRMapping.h>

#include <fmt/core.h>

namespace lw {
namespace {

/// Whether `operation` accesses no memory, and tells the model more than its result would.
bool isRecomputable(mlir::Operation& operation) {
    static constexpr std::array<llvm::StringRef, 20> names{
        "affine.apply",          "affine.max",       "affine.min",           "arith.addi",
        "arith.constant",        "arith.index_cast", "arith.subi",           "memref.cast",
        "memref.collapse_shape", "memref.dim",       "memref.expand_shape",  "memref.get_global",
        "memref.subview",        "memref.transpose", "tensor.empty",         "tosa.const",
        "tosa.const_shape",      "vector.broadcast", "vector.constant_mask", "vector.create_mask"};
    return llvm::is_contained(names, operation.getName().getStringRef()) &&
           llvm::none_of(operation.getOperandTypes(),
                         llvm::IsaPred<mlir::UnrankedMemRefType, mlir::TensorType>);
}

bool isAllocation(mlir::Operation& operation) {
    return getOperationName(operation) == "memref.alloc" ||
           getOperationName(operation) == "memref.alloca";
}

} // namespace

OutlinedRegion::OutlinedRegion(const SourceFile& file, mlir::Operation& function,
                               mlir::Operation& first, mlir::Operation& last)
    : file_(file), function_(function), last_(last) {
    for (mlir::Operation& operation :
         llvm::make_range(first.getIterator(), std::next(last.getIterator()))) {
        const bool mayStay =
            isRecomputable(operation) || (isAllocation(operation) && isUsedOutside(operation));
        if (!mayStay || llvm::any_of(operation.getOperands(),
                                     [&](mlir::Value value) { return isDefinedByMember(value); }))
            members_.insert(&operation);
    }
    for (mlir::Operation* member : members_) {
        captureOperands(*member, 0);
        if (isUsedOutside(*member)) {
            resultOperations_.push_back(member);
            llvm::append_range(results_, member->getResults());
        }
    }
}

bool OutlinedRegion::isUsedOutside(mlir::Operation& operation) const {
    const auto isAfterRegion = [&](mlir::Operation* user) {
        mlir::Operation* ancestor = last_.getBlock()->findAncestorOpInBlock(*user);
        return ancestor == nullptr || last_.isBeforeInBlock(ancestor);
    };
    const ByteRange laterText(file_.operationRanges.lookup(&last_).second,
                              file_.operationRanges.lookup(last_.getParentOp()).second);
    // The name may also be the start of another name, and then the result is only redundant.
    const auto isNamedInUnparsedText = [&](mlir::Value result) {
        return llvm::any_of(file_.unparsedRanges, [&](ByteRange range) {
            return laterText.first <= range.first && range.first < laterText.second &&
                   llvm::StringRef(file_.text)
                       .slice(range.first, range.second)
                       .contains(file_.valueNames.lookup(result));
        });
    };
    return llvm::any_of(operation.getUsers(), isAfterRegion) ||
           llvm::any_of(operation.getResults(), isNamedInUnparsedText);
}

bool OutlinedRegion::isDefinedByMember(mlir::Value value) const {
    mlir::Operation* owner = value.getDefiningOp() != nullptr
                                 ? value.getDefiningOp()
                                 : value.getParentBlock()->getParentOp();
    return members_.contains(last_.getBlock()->findAncestorOpInBlock(*owner));
}

void OutlinedRegion::captureOperands(mlir::Operation& root, std::size_t recomputationDepth) {
    constexpr std::size_t maxRecomputationDepth = 32;
    root.walk([&](mlir::Operation* user) {
        for (const mlir::Value value : user->getOperands()) {
            mlir::Operation* definition = value.getDefiningOp();
            if (isDefinedByMember(value) || recomputed_.contains(definition) ||
                arguments_.contains(value))
                continue;
            if (definition == nullptr || !isRecomputable(*definition) ||
                recomputationDepth == maxRecomputationDepth) {
                arguments_.insert(value);
                continue;
            }
            captureOperands(*definition, recomputationDepth + 1);
            recomputed_.insert(definition);
        }
    });
}

mlir::Operation* OutlinedRegion::findImmovableOperation() const {
    for (mlir::Operation* member : members_) {
        const mlir::WalkResult search = member->walk([&](mlir::Operation* operation) {
            return getOperationName(*operation) == "memref.dealloc" &&
                           !isDefinedByMember(operation->getOperand(0))
                       ? mlir::WalkResult::interrupt()
                       : mlir::WalkResult::advance();
        });
        if (search.wasInterrupted() ||
            (llvm::any_of(member->getResultTypes(), llvm::IsaPred<mlir::BaseMemRefType>) &&
             isUsedOutside(*member)))
            return member;
    }
    return nullptr;
}

/// An argument cannot have the name of one result among several, such as "%r#1".
std::string OutlinedRegion::getArgumentName(mlir::Value value) const {
    std::string sourceName = file_.valueNames.lookup(value);
    const auto [group, number] = llvm::StringRef(sourceName).split('#');
    if (number.empty())
        return sourceName;
    std::string name = fmt::format("%result{}_of_{}", number.str(), group.drop_front().str());
    while (file_.text.contains(name))
        name += '_';
    return name;
}

mlir::FunctionType OutlinedRegion::getFunctionType() const {
    return mlir::FunctionType::get(function_.getContext(),
                                   mlir::ValueRange(arguments_.getArrayRef()).getTypes(),
                                   mlir::ValueRange(results_).getTypes());
}

mlir::Operation* OutlinedRegion::createFunction() const {
    mlir::OpBuilder builder(function_.getContext());
    mlir::OperationState state(members_.front()->getLoc(), "func.func");
    state.addAttribute("sym_name", mlir::SymbolTable::getSymbolName(&function_));
    state.addAttribute("function_type", mlir::TypeAttr::get(getFunctionType()));
    state.addRegion();
    mlir::Operation* function = builder.create(state);
    mlir::Block* body = builder.createBlock(&function->getRegion(0));
    mlir::IRMapping mapping;
    for (const mlir::Value value : arguments_)
        mapping.map(value, body->addArgument(
                               value.getType(),
                               mlir::NameLoc::get(builder.getStringAttr(getArgumentName(value)))));
    for (const auto* operations : {&recomputed_, &members_})
        for (mlir::Operation* operation : *operations)
            builder.clone(*operation, mapping);
    std::vector<mlir::Value> results;
    results.reserve(results_.size());
    for (const mlir::Value value : results_)
        results.push_back(mapping.lookup(value));
    builder.create(last_.getLoc(), builder.getStringAttr("func.return"), results);
    return function;
}

Json OutlinedRegion::describeText() const {
    const auto listRanges = [&](const llvm::SetVector<mlir::Operation*>& operations) {
        Json ranges = Json::array();
        for (mlir::Operation* operation : operations)
            ranges.push_back(file_.operationRanges.lookup(operation));
        return ranges;
    };
    const auto describeValues = [&](llvm::ArrayRef<mlir::Value> values) {
        Json descriptions = Json::array();
        for (const mlir::Value value : values)
            descriptions.push_back({{"value", file_.valueNames.lookup(value)},
                                    {"type", printToString(value.getType())}});
        return descriptions;
    };
    std::vector<std::string> resultGroups;
    resultGroups.reserve(resultOperations_.size());
    for (mlir::Operation* operation : resultOperations_)
        resultGroups.push_back(llvm::StringRef(file_.text)
                                   .drop_front(file_.operationRanges.lookup(operation).first)
                                   .split('=')
                                   .first.trim()
                                   .str());
    return {{"members", listRanges(members_)},
            {"recomputed", listRanges(recomputed_)},
            {"operands", describeValues(arguments_.getArrayRef())},
            {"results", describeValues(results_)},
            {"result_groups", resultGroups},
            {"function", file_.operationRanges.lookup(&function_)}};
}

} // namespace lw
