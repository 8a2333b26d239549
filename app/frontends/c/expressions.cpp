// Translates expressions, with C's conversions and Clang's floating-point contraction. Side effects
// become separate statements.
#include "app/frontends/c/translator.h"
#include "model/support/limits.h"

#include <clang/AST/Attr.h>
#include <clang/AST/ExprCXX.h>

namespace lw {

using namespace clang;

namespace {

const Expr* stripWrapperNodes(const Expr* expression) {
    expression = expression->IgnoreParens();
    if (isa<FullExpr, MaterializeTemporaryExpr>(expression))
        return stripWrapperNodes(cast<Expr>(*expression->child_begin()));
    if (const auto* defaultArgument = dyn_cast<CXXDefaultArgExpr>(expression))
        return stripWrapperNodes(defaultArgument->getExpr());
    if (const auto* initializerList = dyn_cast<InitListExpr>(expression);
        initializerList && initializerList->getNumInits() == 1)
        return stripWrapperNodes(initializerList->getInit(0));
    return expression;
}

bool isFloatingProduct(const Expression& value) {
    const Expression& unnegatedValue = value.opcode == Operator::Negate ? value.operands[0] : value;
    return unnegatedValue.opcode == Operator::Multiply && isFloating(unnegatedValue.type);
}

Expression convertToBoolean(Expression value) {
    return isBooleanValued(value)
               ? value
               : makeBinary(std::move(value), Operator::NotEqual, makeIntegerConstant(0));
}

} // namespace

std::optional<Expression> Translator::foldConstant(const Expr* expression) const {
    const QualType type = expression->getType();
    Expr::EvalResult result;
    if (!type->isRealType() || !expression->EvaluateAsRValue(result, context_) ||
        result.HasSideEffects || result.HasUndefinedBehavior)
        return std::nullopt;
    const ScalarType scalarType = translateType(type, expression);
    if (result.Val.isFloat())
        return makeFloatingConstant(result.Val.getFloat().convertToDouble(), scalarType);
    if (!result.Val.isInt())
        return std::nullopt;
    return makeIntegerConstant(static_cast<long>(result.Val.getInt().extOrTrunc(64).getZExtValue()),
                               std::max(scalarType, ScalarType::Int32));
}

Expression Translator::translateExpression(const Expr* expression) {
    constexpr std::size_t maxExpressionCount = 50 * limits::maxBodyTokens;
    if (++expressionCount_ > maxExpressionCount)
        throwUnsupported("more code than one kernel can hold", expression);
    expression = stripWrapperNodes(expression);
    if (std::optional<Expression> constant = foldConstant(expression))
        return *std::move(constant);
    if (const auto* cast = dyn_cast<CastExpr>(expression))
        return translateCast(*cast);
    if (const auto* operation = dyn_cast<UnaryOperator>(expression))
        return translateUnary(*operation);
    if (const auto* operation = dyn_cast<BinaryOperator>(expression))
        return translateBinary(*operation);
    std::optional<Expression> value;
    if (const auto* conditional = dyn_cast<ConditionalOperator>(expression)) {
        value = translateConditional(
            translateOperand(conditional->getCond()),
            [&] { return translateExpression(conditional->getTrueExpr()); },
            [&] { return translateExpression(conditional->getFalseExpr()); });
    } else if (const auto* call = dyn_cast<CallExpr>(expression)) {
        value = translateCall(*call);
    } else if (const auto* statementExpression = dyn_cast<StmtExpr>(expression);
               statementExpression != nullptr &&
               isa_and_nonnull<Expr>(statementExpression->getSubStmt()->body_back()) &&
               !containsNode(statementExpression, llvm::IsaPred<ContinueStmt, ReturnStmt>)) {
        const CompoundStmt* body = statementExpression->getSubStmt();
        translateStatements({body->body_begin(), body->body_end() - 1});
        value = preventContraction(translateExpression(cast<Expr>(body->body_back())));
    } else if (const auto it = symbolTable_.find(getReferencedVariable(expression));
               it != symbolTable_.end() && std::holds_alternative<Expression>(it->second)) {
        value = std::get<Expression>(it->second);
    } else if (expression->isGLValue()) {
        translateType(expression->getType(), expression);
        value = createElementAccess(translateLValue(expression), expression);
    }
    if (!value)
        throwUnsupported(std::string("an expression of the kind ") + expression->getStmtClassName(),
                         expression);
    return *std::move(value);
}

/// Like translateExpression, but omits an integer promotion, which C applies again where it is
/// needed.
Expression Translator::translateOperand(const Expr* expression) {
    Expression value = translateExpression(expression);
    if (value.kind != Expression::Kind::Cast || value.type != ScalarType::Int32 ||
        value.operands[0].type > ScalarType::Int32)
        return value;
    return std::move(value.operands[0]);
}

Expression Translator::convertToType(Expression value, QualType type,
                                     const clang::Stmt* diagnosticNode) const {
    return type->isBooleanType() ? convertToBoolean(std::move(value))
                                 : makeCast(translateType(type, diagnosticNode), std::move(value));
}

Expression Translator::translateCast(const CastExpr& cast) {
    const Expr* operand = cast.getSubExpr();
    translateType(operand->getType(), &cast);
    if (cast.getCastKind() == CK_LValueToRValue || cast.getCastKind() == CK_NoOp)
        return translateExpression(operand);
    if (cast.isGLValue() || cast.getCastKind() == CK_LValueToRValueBitCast)
        throwUnsupported("a bit cast", &cast);
    return convertToType(translateExpression(operand), cast.getType(), &cast);
}

Expression Translator::translateUnary(const UnaryOperator& operation) {
    if (operation.isIncrementDecrementOp())
        return translateIncrement(operation, true);
    translateType(operation.getType(), &operation);
    switch (operation.getOpcode()) {
    case UO_Deref: return createElementAccess(translateLValue(&operation), &operation);
    case UO_Plus: return translateExpression(operation.getSubExpr());
    case UO_Minus:
    case UO_Not:
    case UO_LNot:
        return makeUnary(parseUnaryOperator(UnaryOperator::getOpcodeStr(operation.getOpcode())),
                         translateOperand(operation.getSubExpr()));
    default: throwUnsupported("a complex number", &operation);
    }
}

/// Stores a floating-point product in a temporary, so that it is not contracted into the addition
/// that uses it.
Expression Translator::preventContraction(Expression value) {
    return isFloatingProduct(value) ? createTemporary(std::move(value), "product") : value;
}

Expression Translator::translateArithmetic(Expression lhs, const BinaryOperator& operation,
                                           Expression rhs) {
    const BinaryOperatorKind kind =
        operation.isCompoundAssignmentOp()
            ? BinaryOperator::getOpForCompoundAssignment(operation.getOpcode())
            : operation.getOpcode();
    const bool mayContract =
        BinaryOperator::isAdditiveOp(kind) && (isFloatingProduct(lhs) || isFloatingProduct(rhs));
    // The exported function would be compiled for a different target, which may differ in FMA
    // support.
    for (const FunctionDecl* function : callStack_)
        if (mayContract && (function->isMultiVersion() || function->hasAttr<TargetAttr>()))
            throwUnsupported("a multiply-add in a function with a target attribute", &operation);
    if (mayContract &&
        operation.getFPFeaturesInEffect(context_.getLangOpts()).getFPContractMode() ==
            LangOptions::FPM_Off) {
        if (!operation.hasStoredFPFeatures())
            assumptions_.assumeNoContraction();
        lhs = preventContraction(std::move(lhs));
        rhs = preventContraction(std::move(rhs));
    }
    return makeBinary(std::move(lhs), parseBinaryOperator(BinaryOperator::getOpcodeStr(kind)),
                      std::move(rhs));
}

Expression Translator::translateBinary(const BinaryOperator& operation) {
    if (operation.isAssignmentOp())
        return translateAssignment(operation, true);
    if (operation.isCommaOp()) {
        translateSideEffects(operation.getLHS());
        return translateExpression(operation.getRHS());
    }
    if (operation.isPtrMemOp() || operation.getOpcode() == BO_Cmp)
        throwUnsupported("the operator " + operation.getOpcodeStr().str(), &operation);
    if (operation.getLHS()->getType()->isPointerType())
        throwUnsupported("a pointer as a value", &operation);
    Expression lhs = translateOperand(operation.getLHS());
    if (!operation.isLogicalOp())
        return translateArithmetic(std::move(lhs), operation, translateOperand(operation.getRHS()));
    Expression rhs;
    std::vector<Stmt> sideEffects =
        captureStmts([&] { rhs = translateOperand(operation.getRHS()); });
    if (sideEffects.empty())
        return makeBinary(std::move(lhs), parseBinaryOperator(operation.getOpcodeStr()),
                          std::move(rhs));
    Expression resultVariable = createTemporary(convertToBoolean(std::move(lhs)), "holds");
    sideEffects.push_back(
        makeAssignStmt(resultVariable, convertToBoolean(std::move(rhs)), sourceLocation_));
    emitStmt(makeBranchStmt(operation.getOpcode() == BO_LAnd
                                ? resultVariable
                                : makeUnary(Operator::LogicalNot, resultVariable),
                            std::move(sideEffects), {}, sourceLocation_));
    return resultVariable;
}

Expression Translator::translateAssignment(const BinaryOperator& operation, bool isValueUsed) {
    const QualType type = operation.getLHS()->getType();
    if (type->isPointerType())
        throwUnsupported("a pointer that is modified", &operation);
    translateType(type, &operation);
    Expression value = translateOperand(operation.getRHS());
    Expression target = createElementAccess(translateLValue(operation.getLHS()), &operation);
    if (const auto* compoundAssignment = dyn_cast<CompoundAssignOperator>(&operation)) {
        const ScalarType computationType =
            translateType(compoundAssignment->getComputationLHSType(), &operation);
        value = translateArithmetic(isUnsigned(computationType) ? makeCast(computationType, target)
                                                                : target,
                                    operation, std::move(value));
    }
    value = convertToType(std::move(value), type, &operation);
    if (isValueUsed && !target.operands.empty())
        value = createTemporary(std::move(value));
    emitAssignment(target, value);
    return target.operands.empty() ? target : value;
}

Expression Translator::translateIncrement(const UnaryOperator& operation, bool isValueUsed) {
    const Expr* operand = operation.getSubExpr();
    if (operand->getType()->isPointerType())
        throwUnsupported("a pointer that is modified", &operation);
    translateType(operand->getType(), &operation);
    const Expression target = createElementAccess(translateLValue(operand), &operation);
    const Expression oldValue =
        isValueUsed && operation.isPostfix() ? createTemporary(target) : target;
    emitAssignment(target, convertToType(makeBinary(target,
                                                    operation.isIncrementOp() ? Operator::Add
                                                                              : Operator::Subtract,
                                                    makeIntegerConstant(1)),
                                         operand->getType(), &operation));
    return oldValue;
}

/// Translates `expression` for its side effects and discards its value.
void Translator::translateSideEffects(const Expr* expression) {
    expression = stripWrapperNodes(expression);
    const auto* binaryOperator = dyn_cast<BinaryOperator>(expression);
    const auto* unaryOperator = dyn_cast<UnaryOperator>(expression);
    const auto* cast = dyn_cast<CastExpr>(expression);
    if (!expression->HasSideEffects(context_))
        return;
    if (binaryOperator != nullptr && binaryOperator->isAssignmentOp()) {
        translateAssignment(*binaryOperator, false);
    } else if (binaryOperator != nullptr && binaryOperator->isCommaOp()) {
        translateSideEffects(binaryOperator->getLHS());
        translateSideEffects(binaryOperator->getRHS());
    } else if (unaryOperator != nullptr && unaryOperator->isIncrementDecrementOp()) {
        translateIncrement(*unaryOperator, false);
    } else if (cast != nullptr && cast->getCastKind() == CK_ToVoid) {
        translateSideEffects(cast->getSubExpr());
    } else if (const auto* call = dyn_cast<CallExpr>(expression)) {
        translateCall(*call);
    } else {
        translateExpression(expression);
    }
}

/// Produces a select expression if both arms only compute values, and otherwise emits a branch.
std::optional<Expression> Translator::translateConditional(Expression condition,
                                                           const ArmTranslator& translateThen,
                                                           const ArmTranslator& translateElse) {
    const std::string sourceLocation = sourceLocation_;
    if (condition.kind == Expression::Kind::Constant && !isFloating(condition.type))
        return std::get<long>(condition.constant) != 0 ? translateThen() : translateElse();
    std::optional<Expression> thenValue;
    std::optional<Expression> elseValue;
    std::vector<Stmt> thenStmts = captureStmts([&] { thenValue = translateThen(); });
    std::vector<Stmt> elseStmts = captureStmts([&] { elseValue = translateElse(); });
    std::optional<Expression> result;
    if (thenValue && elseValue) {
        if (thenStmts.empty() && elseStmts.empty())
            return makeSelect(std::move(condition), *std::move(thenValue), *std::move(elseValue));
        result = makeVariableReference(
            result_.routine, addLocal({"chosen", std::max(thenValue->type, elseValue->type)}));
        thenStmts.push_back(makeAssignStmt(*result, *std::move(thenValue), sourceLocation));
        elseStmts.push_back(makeAssignStmt(*result, *std::move(elseValue), sourceLocation));
    }
    emitStmt(makeBranchStmt(std::move(condition), std::move(thenStmts), std::move(elseStmts),
                            sourceLocation));
    return result;
}

} // namespace lw
