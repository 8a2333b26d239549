// Translates variables, array shapes, lvalues and pointers.
#include "app/frontends/c/translator.h"
#include "model/support/limits.h"

#include <clang/AST/ExprCXX.h>

#include <algorithm>

namespace lw {

using namespace clang;

namespace {

bool isZeroConstant(const Expression& value) {
    return value.kind == Expression::Kind::Constant && !isFloating(value.type) &&
           std::get<long>(value.constant) == 0;
}

} // namespace

ScalarType Translator::translateType(QualType type, const clang::Stmt* diagnosticNode) const {
    using enum ScalarType;
    if (type.isVolatileQualified())
        throwUnsupported("a volatile variable", diagnosticNode);
    if (type->isSpecificBuiltinType(BuiltinType::Float))
        return Float;
    if (type->isSpecificBuiltinType(BuiltinType::Double))
        return Double;
    if (type->isIntegralOrEnumerationType() && !type->isBitIntType())
        for (const ScalarType candidateType :
             {Int8, UInt8, Int16, UInt16, Int32, UInt32, Int64, UInt64})
            if (8 * getByteSize(candidateType) == context_.getTypeSize(type) &&
                isUnsigned(candidateType) == type->isUnsignedIntegerOrEnumerationType())
                return candidateType;
    throwUnsupported("a value of type " + type.getUnqualifiedType().getAsString(), diagnosticNode);
}

std::size_t Translator::addVariable(Variable variable, Binding binding) {
    result_.routine.variables.push_back(std::move(variable));
    result_.bindings.push_back(std::move(binding));
    return result_.bindings.size() - 1;
}

std::size_t Translator::addLocal(Variable variable) {
    const std::size_t index = addVariable(std::move(variable));
    if (!loopPrivates_.empty())
        loopPrivates_.back().push_back(index);
    return index;
}

Expression Translator::createTemporary(Expression value, const std::string& name) {
    Expression target = makeVariableReference(result_.routine, addLocal({name, value.type}));
    emitAssignment(target, std::move(value));
    return target;
}

/// Adds the dimensions of `type` to `array` and returns the element type. `arrayText` is empty for
/// an array that the region declares.
QualType Translator::addDimensions(QualType type, const Expr* diagnosticNode,
                                   const std::string& arrayText, Variable& array) {
    std::string rowText = arrayText;
    const auto* parameter = dyn_cast_or_null<ParmVarDecl>(getReferencedVariable(diagnosticNode));
    if (type->isPointerType()) {
        // The declared length of an array parameter does not bound its subscripts, and `sizeof`
        // does not yield it.
        const ArrayType* declaredType =
            parameter == nullptr ? nullptr : context_.getAsArrayType(parameter->getOriginalType());
        array.sizes.push_back(declaredType == nullptr
                                  ? std::nullopt
                                  : translateArraySize(*declaredType, "", array.name));
        type = type->getPointeeType();
        rowText += "[0]";
    }
    while (const ArrayType* arrayType = context_.getAsArrayType(type)) {
        if (!arrayText.empty())
            array.sizes.push_back(translateArraySize(
                *arrayType, rowText, array.name + "_size" + std::to_string(array.sizes.size())));
        else if (const auto* variableLengthType = dyn_cast<VariableArrayType>(arrayType))
            array.sizes.emplace_back(translateOperand(variableLengthType->getSizeExpr()));
        else
            array.sizes.push_back(translateArraySize(*arrayType, "", ""));
        type = arrayType->getElementType();
        rowText += "[0]";
    }
    if (type->isPointerType())
        throwUnsupported("an array of pointers", diagnosticNode);
    if (array.sizes.size() > limits::maxDimensions)
        throwUnsupported("an array of too many dimensions", diagnosticNode);
    return type;
}

Translator::LValue Translator::snapshotSubscripts(LValue lvalue) {
    for (Expression& subscript : lvalue.subscripts)
        if (subscript.kind != Expression::Kind::Constant)
            subscript = createTemporary(subscript, "offset");
    return lvalue;
}

void Translator::declareVariable(const VarDecl& variable, const Expr* initializer,
                                 const clang::Stmt* diagnosticNode, bool isPrivateCopy) {
    const QualType type = variable.getType();
    const std::string name = variable.getNameAsString();
    if (!isPrivateCopy && !variable.hasLocalStorage() && !type.isConstant(context_))
        throwUnsupported("the static variable " + name, diagnosticNode);
    if (type->isPointerType() || type->isReferenceType()) {
        if (initializer == nullptr ||
            (type->isPointerType() && !getCurrentUsage().isNeverModified(&variable)))
            throwUnsupported("the pointer " + name + ", which is modified", diagnosticNode);
        symbolTable_[&variable] = snapshotSubscripts(
            type->isPointerType() ? translatePointer(initializer) : translateLValue(initializer));
        return;
    }
    Variable localVariable{name};
    localVariable.type = translateType(
        addDimensions(type, initializer, isPrivateCopy ? name : "", localVariable), diagnosticNode);
    const LValue lvalue{addLocal(std::move(localVariable))};
    symbolTable_[&variable] = lvalue;
    if (initializer != nullptr)
        emitInitializer(lvalue, type, initializer);
}

/// If `initializer` is null, initializes with zeros.
void Translator::emitInitializer(const LValue& lvalue, QualType type, const Expr* initializer) {
    const auto* initializerList = dyn_cast_or_null<InitListExpr>(initializer);
    const ConstantArrayType* constantArrayType = context_.getAsConstantArrayType(type);
    if (constantArrayType == nullptr) {
        emitAssignment(createElementAccess(lvalue, initializer),
                       initializer == nullptr ? makeIntegerConstant(0)
                                              : translateExpression(initializer));
        return;
    }
    if (initializer != nullptr && initializerList == nullptr &&
        !isa<ImplicitValueInitExpr>(initializer))
        throwUnsupported("an array that is initialized with a string literal", initializer);
    const auto initializeElement = [&](Expression subscript, const Expr* value) {
        LValue element = lvalue;
        element.subscripts.push_back(std::move(subscript));
        emitInitializer(element, constantArrayType->getElementType(), value);
    };
    const unsigned initializerCount =
        initializerList == nullptr ? 0 : initializerList->getNumInits();
    for (unsigned index = 0; index < initializerCount; ++index)
        initializeElement(makeIntegerConstant(index), initializerList->getInit(index));
    if (initializerCount == constantArrayType->getZExtSize())
        return;
    const Expression inductionVariable =
        makeVariableReference(result_.routine, addVariable({"e", ScalarType::Int64}));
    emitStmt(makeLoopStmt(
        inductionVariable, makeIntegerConstant(initializerCount),
        makeBinary(inductionVariable, Operator::Less,
                   makeIntegerConstant(constantArrayType->getSExtSize(), ScalarType::Int64)),
        1, captureStmts([&] { initializeElement(inductionVariable, nullptr); }), sourceLocation_));
}

Translator::LValue Translator::translateLValue(const Expr* expression) {
    expression = expression->IgnoreParens();
    if (const auto* cast = dyn_cast<CastExpr>(expression); cast && cast->getCastKind() == CK_NoOp)
        return translateLValue(cast->getSubExpr());
    if (const auto* element = dyn_cast<ArraySubscriptExpr>(expression)) {
        LValue pointer = translatePointer(element->getBase());
        return addPointerOffset(std::move(pointer), translateOperand(element->getIdx()),
                                expression);
    }
    if (const auto* operation = dyn_cast<UnaryOperator>(expression);
        operation != nullptr && operation->getOpcode() == UO_Deref)
        return translatePointer(operation->getSubExpr());
    if (const auto it = symbolTable_.find(getReferencedVariable(expression));
        it != symbolTable_.end()) {
        if (const LValue* mappedLValue = std::get_if<LValue>(&it->second))
            return *mappedLValue;
        throwUnsupported("an assignment to the loop index " + it->first->getNameAsString() +
                             " inside its loop",
                         expression);
    }
    if (isa<DeclRefExpr, MemberExpr>(expression))
        return bindOuterVariable(expression);
    throwUnsupported(isa<CXXOperatorCallExpr>(expression)
                         ? "an overloaded operator"
                         : "an object that is not a variable or an element",
                     expression);
}

Translator::LValue Translator::translatePointer(const Expr* pointer) {
    pointer = pointer->IgnoreParens();
    if (const auto* cast = dyn_cast<CastExpr>(pointer)) {
        const Expr* operand = cast->getSubExpr()->IgnoreParens();
        const CastKind kind = cast->getCastKind();
        if (kind == CK_NoOp)
            return translatePointer(operand);
        if (kind != CK_ArrayToPointerDecay && kind != CK_LValueToRValue)
            throwUnsupported("a pointer cast", pointer);
        if (kind == CK_LValueToRValue && !isa<DeclRefExpr, MemberExpr>(operand))
            throwUnsupported("an array of pointers", pointer);
        LValue pointee = translateLValue(operand);
        if (kind == CK_ArrayToPointerDecay ||
            !symbolTable_.contains(getReferencedVariable(operand)))
            pointee.subscripts.push_back(makeIntegerConstant(0));
        return pointee;
    }
    if (const auto* operation = dyn_cast<UnaryOperator>(pointer);
        operation != nullptr && operation->getOpcode() == UO_AddrOf)
        return translateLValue(operation->getSubExpr());
    const auto* additiveOperator = dyn_cast<BinaryOperator>(pointer);
    if (additiveOperator == nullptr || !additiveOperator->isAdditiveOp())
        throwUnsupported(getModifiedVariable(pointer) != nullptr
                             ? "a pointer that is modified"
                             : "a pointer that is computed at run time",
                         pointer);
    const bool isPointerOnLeft = additiveOperator->getLHS()->getType()->isPointerType();
    LValue base =
        translatePointer(isPointerOnLeft ? additiveOperator->getLHS() : additiveOperator->getRHS());
    const Expression offset =
        translateOperand(isPointerOnLeft ? additiveOperator->getRHS() : additiveOperator->getLHS());
    return addPointerOffset(std::move(base),
                            additiveOperator->getOpcode() == BO_Sub
                                ? makeUnary(Operator::Negate, makeCast(ScalarType::Int64, offset))
                                : offset,
                            pointer);
}

Translator::LValue Translator::addPointerOffset(LValue pointer, Expression offset,
                                                const clang::Stmt* diagnosticNode) const {
    if (isZeroConstant(offset))
        return pointer;
    if (pointer.subscripts.empty())
        throwUnsupported("a subscript on the scalar " +
                             result_.routine.variables[pointer.variableIndex].name,
                         diagnosticNode);
    Expression& lastSubscript = pointer.subscripts.back();
    lastSubscript = isZeroConstant(lastSubscript)
                        ? std::move(offset)
                        : makeBinary(makeCast(ScalarType::Int64, lastSubscript), Operator::Add,
                                     makeCast(ScalarType::Int64, std::move(offset)));
    return pointer;
}

Expression Translator::createElementAccess(const LValue& lvalue,
                                           const clang::Stmt* diagnosticNode) const {
    const Variable& variable = result_.routine.variables[lvalue.variableIndex];
    if (lvalue.subscripts.size() != variable.sizes.size())
        throwUnsupported("the pointer " + variable.name + " as a value", diagnosticNode);
    return makeVariableReference(result_.routine, lvalue.variableIndex, lvalue.subscripts);
}

} // namespace lw
