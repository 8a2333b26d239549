// Binds the variables that are declared outside the region to the C expressions that name them
// before the region.
#include "app/frontends/c/translator.h"

#include <clang/AST/ExprCXX.h>

#include <algorithm>

namespace lw {

using namespace clang;

namespace {

Binding::AliasClass classifyAliasing(const Expr* accessPath, const VariableUsage& usage) {
    using enum Binding::AliasClass;
    const QualType type = accessPath->getType();
    if (type->isPointerType())
        return type.isRestrictQualified() ? Restrict : Unrestricted;
    if (const auto* member = dyn_cast<MemberExpr>(accessPath))
        return member->isArrow() || member->getMemberDecl()->getType()->isReferenceType()
                   ? Unrestricted
                   : classifyAliasing(member->getBase()->IgnoreParenImpCasts(), usage);
    const VarDecl* variable = getReferencedVariable(accessPath);
    if (variable == nullptr || variable->getType()->isReferenceType())
        return Unrestricted;
    if (!type->isScalarType() || usage.mayEscape(variable))
        return Object;
    return variable->getStorageClass() == SC_Register ? Register : Local;
}

/// Returns the object that `accessPath` is a member of; null if the path goes through a pointer.
const VarDecl* findEnclosingObject(const Expr* accessPath) {
    const auto* member = dyn_cast<MemberExpr>(accessPath);
    if (member == nullptr)
        return getReferencedVariable(accessPath);
    return member->isArrow() ? nullptr
                             : findEnclosingObject(member->getBase()->IgnoreParenImpCasts());
}

Binding::ValueKind classifyValueKind(const Expr* accessPath, ASTContext& context) {
    if (accessPath->getType()->isPointerType())
        return Binding::ValueKind::Pointer;
    if (const VarDecl* object = findEnclosingObject(accessPath);
        object && isKnownConstant(*object, context))
        return Binding::ValueKind::Constant;
    if (!accessPath->getType()->isArrayType())
        return Binding::ValueKind::Scalar;
    const auto* member = dyn_cast<MemberExpr>(accessPath);
    const auto* field = member == nullptr ? nullptr : cast<FieldDecl>(member->getMemberDecl());
    return field != nullptr && findEnclosingObject(accessPath) == nullptr &&
                   field->getFieldIndex() + 1 == field->getParent()->getNumFields()
               ? Binding::ValueKind::TrailingArray
               : Binding::ValueKind::Array;
}

} // namespace

/// Returns `a`, `a.b` or `a->b->c`. The path must denote the same object before and throughout the
/// region.
std::string Translator::formatAccessPath(const Expr* accessPath) const {
    accessPath = accessPath->IgnoreParenImpCasts();
    if (isa<CXXThisExpr>(accessPath) && callStack_.size() == 1)
        return "this";
    if (const auto* member = dyn_cast<MemberExpr>(accessPath)) {
        const auto* field = dyn_cast<FieldDecl>(member->getMemberDecl());
        if (field == nullptr || field->isBitField() || field->getParent()->isUnion() ||
            field->isAnonymousStructOrUnion())
            throwUnsupported("a bit-field or a member of a union", accessPath);
        return formatAccessPath(member->getBase()) + (member->isArrow() ? "->" : ".") +
               field->getNameAsString();
    }
    const VarDecl* variable = getReferencedVariable(accessPath);
    if (variable == nullptr || symbolTable_.contains(variable))
        throwUnsupported(isa<ArraySubscriptExpr>(accessPath)
                             ? "an array of structures"
                             : "a structure that is selected inside the nest",
                         accessPath);
    const std::string name = variable->getNameAsString();
    if (variable->getType()->isPointerType() && isModifiedInRegion(variable))
        throwUnsupported("the pointer " + name + ", which is modified", accessPath);
    const SourceManager& sourceManager = context_.getSourceManager();
    if (callStack_.size() > 1 &&
        (variable->isLocalVarDecl() ||
         (variable->isFileVarDecl() &&
          (usageCache_.getUsage(callStack_.front()).mayBeShadowed(variable) ||
           !sourceManager.isBeforeInTranslationUnit(variable->getLocation(),
                                                    region_.front()->getBeginLoc())))))
        throwUnsupported("a call that uses " + name + ", which cannot be named here", accessPath);
    return formatQualifiedName(*variable);
}

/// Returns nullopt if `size` may have changed since the array was declared.
std::optional<Expression> Translator::translateInvariantSize(const Expr* size) {
    const VariableUsage& functionUsage = usageCache_.getUsage(callStack_.front());
    if (size == nullptr || containsNode(size, [&](const clang::Stmt* node) {
            const VarDecl* variable = getReferencedVariable(node);
            if (const auto* operation = dyn_cast<BinaryOperator>(node))
                return !operation->isAdditiveOp() && operation->getOpcode() != BO_Mul;
            return variable != nullptr ? !functionUsage.isNeverModified(variable) ||
                                             functionUsage.mayBeShadowed(variable)
                                       : isa<CallExpr, MemberExpr, ArraySubscriptExpr,
                                             UnaryOperator, ConditionalOperator>(node);
        }))
        return std::nullopt;
    return translateOperand(size);
}

/// `objectText` names an object of type `arrayType`, or is empty if there is no such name. If no
/// variable holds the row length, a parameter called `parameterName` is added for it.
std::optional<Expression> Translator::translateArraySize(const ArrayType& arrayType,
                                                         const std::string& objectText,
                                                         const std::string& parameterName) {
    if (const auto* constantArrayType = dyn_cast<ConstantArrayType>(&arrayType)) {
        if (!objectText.empty() && !constantArrayType->isZeroSize())
            assumptions_.assumeLength(objectText, std::to_string(constantArrayType->getSExtSize()));
        return makeIntegerConstant(constantArrayType->getSExtSize(), ScalarType::Int64);
    }
    const auto* variableLengthType = dyn_cast<VariableArrayType>(&arrayType);
    if (variableLengthType == nullptr)
        return std::nullopt;
    if (std::optional<Expression> size =
            translateInvariantSize(variableLengthType->getSizeExpr())) {
        assumptions_.assumeLength(objectText, *variableLengthType->getSizeExpr());
        return size;
    }
    if (objectText.empty())
        return std::nullopt;
    result_.referenceUnavailableReason =
        "the length of " + objectText + " cannot be recomputed at the nest";
    if (!objectText.ends_with("[0]"))
        return std::nullopt;
    return makeVariableReference(
        result_.routine,
        addVariable({parameterName, ScalarType::Int64, {}, true},
                    {.text = "sizeof(" + objectText + ") / sizeof(" + objectText + "[0])",
                     .elementType = "long"}));
}

Binding Translator::createBinding(const Expr* accessPath, QualType elementType) const {
    const VariableUsage& functionUsage = usageCache_.getUsage(callStack_.front());
    const VarDecl* variable = getReferencedVariable(accessPath);
    elementType = elementType.getCanonicalType().getUnqualifiedType();
    Binding binding{formatAccessPath(accessPath),
                    elementType->isEnumeralType()
                        ? "void"
                        : elementType.getAsString(PrintingPolicy(context_.getLangOpts())),
                    classifyAliasing(accessPath, functionUsage),
                    classifyValueKind(accessPath, context_)};
    binding.isParameter = isa_and_nonnull<ParmVarDecl>(variable) &&
                          !variable->getType()->isReferenceType() &&
                          !cast<DeclRefExpr>(accessPath)->refersToEnclosingVariableOrCapture();
    binding.isIndependentPointer = binding.isParameter && functionUsage.isNeverModified(variable);
    binding.isCopied = binding.aliasClass == Binding::AliasClass::Restrict &&
                       (variable == nullptr || functionUsage.isCopied(variable));
    for (const Expr* prefix = accessPath; prefix != nullptr;) {
        const auto* member = dyn_cast<MemberExpr>(prefix);
        const auto* reference = dyn_cast<DeclRefExpr>(prefix);
        const ValueDecl* declaration = member != nullptr      ? member->getMemberDecl()
                                       : reference != nullptr ? reference->getDecl()
                                                              : nullptr;
        if (declaration != nullptr &&
            (declaration->getType()->isReferenceType() ||
             (reference != nullptr && reference->refersToEnclosingVariableOrCapture())))
            binding.basePointers.insert(binding.basePointers.begin(),
                                        {formatAccessPath(prefix), true});
        prefix = member == nullptr ? nullptr : member->getBase()->IgnoreParenImpCasts();
        if (member != nullptr && member->isArrow() && !isa<CXXThisExpr>(prefix))
            binding.basePointers.insert(binding.basePointers.begin(),
                                        {formatAccessPath(prefix), false});
    }
    return binding;
}

/// Returns the lvalue of a whole variable that is declared outside the region, or of its pointee.
Translator::LValue Translator::bindOuterVariable(const Expr* accessPath) {
    const std::string text = formatAccessPath(accessPath);
    if (const auto it = outerVariableIndices_.find(text); it != outerVariableIndices_.end())
        return {it->second};
    const VarDecl* declaration = getReferencedVariable(accessPath);
    const VariableUsage& functionUsage = usageCache_.getUsage(callStack_.front());
    std::string name = text;
    for (const std::string_view qualifier : {"this->", "::"})
        if (name.starts_with(qualifier))
            name.erase(0, qualifier.size());
    std::erase(name, '-');
    std::ranges::replace_if(
        name, [](char character) { return character == '.' || character == '>'; }, '_');
    Variable variable{name};
    const QualType elementType = addDimensions(accessPath->getType(), accessPath, text, variable);
    variable.type = translateType(elementType, accessPath);
    const bool isScalar = variable.sizes.empty();
    if (declaration == nullptr)
        variable.isArgument = true;
    else if (isScalar)
        // It may only supply a row length.
        variable.isArgument = !isModifiedInRegion(declaration) ||
                              hasUpwardExposedRead(region_, declaration) ||
                              functionUsage.isLiveAfter(region_.back(), declaration);
    else
        variable.isArgument = !functionUsage.isScratchArray(region_, declaration);
    if (declaration != nullptr && accessPath->getType()->isIncompleteArrayType())
        result_.referenceUnavailableReason = "the array " + text + " is defined in another file";
    if (!isScalar || declaration == nullptr)
        assumptions_.assumeElementType(text, variable.sizes.size(), elementType);
    Binding binding = createBinding(accessPath, elementType);
    if (!variable.isArgument)
        binding.text.clear();
    const std::size_t index = outerVariableIndices_[text] =
        addVariable(std::move(variable), binding);
    if (isScalar && declaration != nullptr)
        result_.scalarDeclarations[index] = declaration;
    return {index};
}

} // namespace lw
