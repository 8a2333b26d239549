// Translates calls: math.h functions become calls, and user functions are inlined.
#include "app/frontends/c/translator.h"
#include "model/support/errors.h"

#include <clang/AST/Attr.h>
#include <clang/AST/ExprCXX.h>
#include <clang/Basic/Builtins.h>

#include <algorithm>

namespace lw {

using namespace clang;

std::optional<Expression> Translator::translateCall(const CallExpr& call) {
    const FunctionDecl* callee = call.getDirectCallee();
    if (callee == nullptr)
        throwUnsupported("a call through a pointer", &call);
    if (isa<CXXOperatorCallExpr>(call))
        throwUnsupported("an overloaded operator", &call);
    const std::string name = callee->getNameAsString();
    const FunctionDecl* definition = nullptr;
    const bool isDefined = callee->hasBody(definition);
    if (!isDefined || context_.getSourceManager().isInSystemHeader(definition->getLocation()))
        if (std::optional<Expression> value = translateLibraryCall(call, name))
            return value;
    constexpr std::size_t maxDepth = 16;
    if (!isDefined || isa<CXXMemberCallExpr>(call) || definition->isVariadic() ||
        definition->isWeak() || call.getNumArgs() != definition->getNumParams())
        throwUnsupported("a call of " + name, &call);
    if (callStack_.size() > maxDepth || llvm::is_contained(callStack_, definition))
        throwUnsupported("a recursive call of " + name, &call);
    try {
        return inlineCall(call, *definition);
    } catch (const UnsupportedSourceConstruct& calleeError) {
        throwUnsupported(calleeError.description.starts_with("a call of")
                             ? calleeError.description
                             : "a call of " + name + ", which has " + calleeError.description,
                         &call);
    }
}

std::optional<Expression> Translator::translateLibraryCall(const CallExpr& call, std::string name) {
    // The name alone is not sufficient: the user may define a function `expect`, or give `abs`
    // another symbol with an asm label.
    const FunctionDecl* callee = call.getDirectCallee();
    const SourceManager& sourceManager = context_.getSourceManager();
    const auto* asmLabel = callee->getAttr<AsmLabelAttr>();
    if ((call.getBuiltinCallee() == 0 &&
         !sourceManager.isInSystemHeader(callee->getCanonicalDecl()->getLocation())) ||
        (call.getBuiltinCallee() == 0 && !callee->isInStdNamespace() && !callee->isExternC()) ||
        (asmLabel != nullptr && !sourceManager.isInSystemHeader(asmLabel->getLocation())))
        return std::nullopt;
    if (constexpr std::string_view builtinPrefix = "__builtin_"; name.starts_with(builtinPrefix))
        name.erase(0, builtinPrefix.size());
    if (!call.getType()->isRealType() || call.getNumArgs() == 0 ||
        !std::ranges::all_of(call.arguments(), [](const Expr* argument) {
            return argument->getType()->isRealType();
        }))
        return std::nullopt;
    const ScalarType type = translateType(call.getType(), &call);
    if (call.getBuiltinCallee() == Builtin::BI__builtin_expect)
        return translateOperand(call.getArg(0)->IgnoreImpCasts());
    if (!isFloating(type) && (name == "abs" || name == "labs" || name == "llabs")) {
        const Expression value = translateExpression(call.getArg(0));
        return makeSelect(makeBinary(value, Operator::Less, makeIntegerConstant(0)),
                          makeUnary(Operator::Negate, value), value);
    }
    if (call.getBuiltinCallee() == 0 || !isFloating(type))
        return std::nullopt;
    try {
        lw::makeCall(name, std::vector<Expression>(call.getNumArgs()));
    } catch (const InputError&) {
        return std::nullopt;
    }
    std::vector<Expression> arguments;
    for (const Expr* argument : call.arguments())
        arguments.push_back(translateExpression(argument));
    return lw::makeCall(name, std::move(arguments));
}

std::optional<Expression> Translator::inlineCall(const CallExpr& call, const FunctionDecl& callee) {
    const bool hasStores = containsNode(callee.getBody(), [](const clang::Stmt* node) {
        const auto* binaryOperator = dyn_cast<BinaryOperator>(node);
        const auto* unaryOperator = dyn_cast<UnaryOperator>(node);
        const auto* innerCall = dyn_cast<CallExpr>(node);
        return (binaryOperator != nullptr && binaryOperator->isAssignmentOp()) ||
               (unaryOperator != nullptr && unaryOperator->isIncrementDecrementOp()) ||
               (innerCall != nullptr && innerCall->getBuiltinCallee() == 0);
    });
    std::map<const VarDecl*, SymbolValue> parameterValues;
    for (unsigned index = 0; const ParmVarDecl* parameter : callee.parameters()) {
        const Expr* argument = call.getArg(index++);
        const QualType type = parameter->getType();
        const bool isUnmodified = usageCache_.getUsage(&callee).isNeverModified(parameter);
        const bool isReference = type->isReferenceType();
        if (type->isPointerType()) {
            if (!isUnmodified)
                throwUnsupported("a pointer that is modified", &call);
            parameterValues[parameter] = snapshotSubscripts(translatePointer(argument));
        } else if (isReference && hasStores && !isa<MaterializeTemporaryExpr>(argument)) {
            parameterValues[parameter] = snapshotSubscripts(translateLValue(argument));
        } else {
            Expression value =
                convertToType(translateExpression(argument), type.getNonReferenceType(), &call);
            // An integer argument is substituted directly, so that min(a, b) can bound a loop.
            if (!hasStores && !isFloating(value.type) && (isUnmodified || isReference))
                parameterValues[parameter] = std::move(value);
            else
                parameterValues[parameter] =
                    LValue{createTemporary(std::move(value), parameter->getNameAsString()).index};
        }
    }
    for (auto& [parameter, symbolValue] : parameterValues)
        symbolTable_[parameter] = std::move(symbolValue);
    callStack_.push_back(&callee);
    std::optional<Expression> value = translateStatements({callee.getBody()});
    callStack_.pop_back();
    if (!value)
        return value;
    return hasStores ? createTemporary(*std::move(value)) : preventContraction(*std::move(value));
}

} // namespace lw
