#include "app/frontends/c/assumptions.h"

#include <clang/AST/ASTContext.h>
#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/TypeLoc.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/CRC.h>
#include <llvm/Support/SaveAndRestore.h>

#include <fmt/core.h>

namespace lw {

using namespace clang;

namespace {

/// Returns `value` as a C literal, or an empty string if it has no literal form.
std::string formatLiteral(const APValue& value) {
    if (value.isInt() && value.getInt().getBitWidth() <= 64)
        return fmt::format("{:#x}ULL", value.getInt().extOrTrunc(64).getZExtValue());
    if (value.isFloat() && value.getFloat().isFinite() &&
        llvm::APFloat::getSizeInBits(value.getFloat().getSemantics()) <= 64)
        return fmt::format("{:a}", value.getFloat().convertToDouble());
    return "";
}

} // namespace

std::string formatQualifiedName(const NamedDecl& declaration) {
    const ASTContext& context = declaration.getASTContext();
    if (!context.getLangOpts().CPlusPlus || declaration.getParentFunctionOrMethod(true) != nullptr)
        return declaration.getNameAsString();
    std::string name = "::";
    llvm::raw_string_ostream stream(name);
    PrintingPolicy policy = context.getPrintingPolicy();
    policy.SuppressUnwrittenScope = true;
    declaration.getNameForDiagnostic(stream, policy, true);
    return name;
}

bool isKnownConstant(const VarDecl& variable, const ASTContext& context) {
    const Expr* initializer = variable.getAnyInitializer();
    return !isa<ParmVarDecl>(variable) && variable.getType().isConstant(context) &&
           !variable.getType()->isPointerType() && initializer != nullptr &&
           !initializer->isValueDependent() &&
           (initializer->isEvaluatable(context) ||
            initializer->isConstantInitializer(const_cast<ASTContext&>(context), false));
}

class AssumptionCollector::DependencyVisitor : public ConstDynamicRecursiveASTVisitor {
public:
    explicit DependencyVisitor(AssumptionCollector& collector)
        : collector_(collector), context_(collector.function_.getASTContext()),
          checkedRanges_{collector.regionRange_} {
        ShouldVisitTemplateInstantiations = true;
    }

    bool VisitDeclRefExpr(const DeclRefExpr* reference) override {
        addDeclaration(*reference->getDecl());
        return true;
    }

    bool VisitMemberExpr(const MemberExpr* member) override {
        if (!isa<FieldDecl>(member->getMemberDecl()))
            addDeclaration(*member->getMemberDecl());
        return true;
    }

    bool VisitCXXDefaultArgExpr(const CXXDefaultArgExpr* argument) override {
        addDeclarationText(*argument->getParam());
        return true;
    }

    bool VisitCXXConstructExpr(const CXXConstructExpr* construction) override {
        addDeclarationText(*construction->getConstructor()->getParent());
        return true;
    }

    bool VisitExpr(const Expr* expression) override {
        if (isa<CharacterLiteral>(expression) ? cast<CharacterLiteral>(expression)->getValue() > 127
                                              : isPlainChar(expression->getType()))
            collector_.preprocessorGuards_.requireSameCharSign();
        return true;
    }

    /// GCC's -fsingle-precision-constant changes the type of a double literal.
    bool VisitFloatingLiteral(const FloatingLiteral* literal) override {
        if (literal->getType()->isSpecificBuiltinType(BuiltinType::Double))
            collector_.addExpression("sizeof(1.0) == 8");
        return true;
    }

    bool VisitTypedefTypeLoc(TypedefTypeLoc type) override {
        addDeclaration(*type.getDecl());
        return true;
    }

    bool VisitUsingTypeLoc(UsingTypeLoc type) override {
        addDeclaration(*type.getDecl()->getTargetDecl());
        return true;
    }

    bool VisitTagTypeLoc(TagTypeLoc type) override {
        if (const TagDecl* definition = type.getDecl()->getDefinition())
            addDeclarationText(*definition);
        return true;
    }

    /// `sizeof` depends on the whole declaration of its operand, not only on the element type.
    bool TraverseUnaryExprOrTypeTraitExpr(const UnaryExprOrTypeTraitExpr* sizeExpression) override {
        const llvm::SaveAndRestore sizeOfScope(isInSizeOf_, true);
        return ConstDynamicRecursiveASTVisitor::TraverseUnaryExprOrTypeTraitExpr(sizeExpression);
    }

    const std::deque<FileRange>& getCheckedRanges() const { return checkedRanges_; }

    /// The local arrays, which the region may leave unwritten if nothing reads them later.
    const std::set<std::string>& getLocalArrayNames() const { return localArrayNames_; }

private:
    static bool isPlainChar(QualType type) {
        return !type.isNull() && (type->isSpecificBuiltinType(BuiltinType::Char_S) ||
                                  type->isSpecificBuiltinType(BuiltinType::Char_U));
    }

    FileRange getRange(const Decl& declaration) const {
        return collector_.preprocessorLog_.getFileRange(declaration.getSourceRange());
    }

    bool isChecked(const Decl& declaration) const {
        const FileRange range = collector_.preprocessorLog_.getFileRange(declaration.getLocation());
        return declaration.getLocation().isInvalid() ||
               llvm::any_of(checkedRanges_, [&](const FileRange& checkedRange) {
                   return checkedRange.contains(range);
               });
    }

    bool isInSystemHeader(const Decl& declaration) const {
        return context_.getSourceManager().isInSystemHeader(declaration.getLocation());
    }

    /// Whether the qualified name of `declaration` resolves to it at the nest.
    bool isNameable(const NamedDecl& declaration) const {
        const SourceManager& sourceManager = context_.getSourceManager();
        const SourceLocation nestLocation = sourceManager.getComposedLoc(
            collector_.regionRange_.file, collector_.regionRange_.begin);
        if (!sourceManager.isBeforeInTranslationUnit(
                sourceManager.getExpansionLoc(declaration.getLocation()), nestLocation))
            return false;
        if (const DeclContext* function = declaration.getParentFunctionOrMethod(true))
            return function == &collector_.function_ &&
                   !collector_.usage_.mayBeShadowed(&declaration) &&
                   !declaration.getDeclContext()->isRecord() && !isScopedEnumerator(declaration);
        if (!context_.getLangOpts().CPlusPlus)
            return !collector_.usage_.mayBeShadowed(&declaration);
        for (const Decl* scope = &declaration; !isa<TranslationUnitDecl>(scope);
             scope = cast<Decl>(scope->getDeclContext()))
            if (const auto* record = dyn_cast<CXXRecordDecl>(scope);
                (scope->getAccess() != AS_none && scope->getAccess() != AS_public) ||
                (record != nullptr && (record->getIdentifier() == nullptr ||
                                       record->getTemplateSpecializationKind() != TSK_Undeclared)))
                return false;
        return true;
    }

    static bool isScopedEnumerator(const Decl& declaration) {
        const auto* enumeration = dyn_cast<EnumDecl>(declaration.getDeclContext());
        return enumeration != nullptr && enumeration->isScoped();
    }

    /// Checks `declaration` by its text, and then every declaration that the text refers to.
    void addDeclarationText(const Decl& declaration) {
        if (isChecked(declaration) || isInSystemHeader(declaration))
            return;
        collector_.preprocessorGuards_.requireSameTokens(
            checkedRanges_.emplace_back(getRange(declaration)));
        TraverseDecl(&declaration);
    }

    void addDeclaration(const NamedDecl& declaration) {
        if (const auto* function = dyn_cast<FunctionDecl>(&declaration)) {
            addFunction(*function);
        } else if (isChecked(declaration) ||
                   !visitedDeclarations_.insert({&declaration, isInSizeOf_}).second) {
            return;
        } else if (const auto* variable = dyn_cast<VarDecl>(&declaration)) {
            addVariable(*variable);
        } else if (const auto* enumerator = dyn_cast<EnumConstantDecl>(&declaration)) {
            if (!addValue(*enumerator, APValue(enumerator->getInitVal())))
                addDeclarationText(*cast<Decl>(enumerator->getDeclContext()));
        } else if (const auto* alias = dyn_cast<TypedefNameDecl>(&declaration)) {
            if (!alias->getUnderlyingType()->isBuiltinType() || !isNameable(*alias))
                addDeclarationText(*alias);
            else if (!isInSystemHeader(*alias) || !isReservedForLibrary(*alias))
                collector_.assumeElementType(formatQualifiedName(*alias), 0,
                                             alias->getUnderlyingType());
        }
    }

    /// The types of the standard library, such as size_t, change only with the word size.
    static bool isReservedForLibrary(const TypedefNameDecl& alias) {
        return alias.getName().ends_with("_t") || alias.getName().starts_with("_");
    }

    void addFunction(const FunctionDecl& function) {
        if (const FunctionDecl* definition = nullptr; function.hasBody(definition))
            addDeclarationText(*definition);
        if (function.getIdentifier() != nullptr && !function.getName().starts_with("_"))
            collector_.preprocessorGuards_.requireNoNewMacro(function.getName());
    }

    void addVariable(const VarDecl& variable) {
        const VarDecl* definition = variable.getInitializingDeclaration();
        if (variable.hasLocalStorage() && variable.getType()->isArrayType())
            localArrayNames_.insert(variable.getNameAsString());
        if (isKnownConstant(variable, context_)) {
            const APValue* value = definition->evaluateValue();
            if (isInSizeOf_ || value == nullptr || !addValue(variable, *value))
                addDeclarationText(*definition);
            return;
        }
        const QualType type = variable.getType().getNonReferenceType();
        if (isInSizeOf_ || (type->isArithmeticType() && !isNameable(variable))) {
            addTypeText(variable);
            return;
        }
        collector_.preprocessorGuards_.requireSameBranches(getRange(variable));
        if (type.isRestrictQualified()) // The qualifier may come from a macro.
            collector_.preprocessorGuards_.requireSameTokens(
                collector_.preprocessorLog_.getFileRange(
                    {variable.getBeginLoc(), variable.getLocation()}));
        if (type->isArithmeticType() && !hasExplicitBuiltinType(variable))
            collector_.assumeElementType(formatQualifiedName(variable), 0, type);
    }

    void addTypeText(const VarDecl& variable) {
        if (isInSystemHeader(variable) || variable.getTypeSourceInfo() == nullptr)
            return;
        if (variable.getType()->getContainedAutoType() != nullptr ||
            variable.getType()->isArrayType())
            return addDeclarationText(variable);
        const TypeLoc type = variable.getTypeSourceInfo()->getTypeLoc();
        collector_.preprocessorGuards_.requireSameTokens(
            collector_.preprocessorLog_.getFileRange(type.getSourceRange()));
        TraverseTypeLoc(type);
    }

    /// Whether the function spells out a builtin type for `variable`, so that no build can change
    /// it.
    bool hasExplicitBuiltinType(const VarDecl& variable) const {
        const TypeSourceInfo* typeSourceInfo = variable.getTypeSourceInfo();
        return variable.isLocalVarDeclOrParm() && typeSourceInfo != nullptr &&
               isa<BuiltinType>(variable.getType().getTypePtr()) &&
               collector_.preprocessorLog_
                   .findExpansions(collector_.preprocessorLog_.getFileRange(
                       {variable.getBeginLoc(), typeSourceInfo->getTypeLoc().getEndLoc()}))
                   .empty();
    }

    /// False if the constant cannot be checked by its value.
    bool addValue(const ValueDecl& constant, const APValue& value) {
        const std::string literal = formatLiteral(value);
        if (literal.empty() || !isNameable(constant))
            return false;
        const std::string name = formatQualifiedName(constant);
        if (isa<VarDecl>(constant))
            collector_.assumeElementType(name, 0, constant.getType());
        if (value.isFloat())
            collector_.addExpression(fmt::format("{} == {}", name, literal));
        else if (const std::optional<std::int64_t> intValue = value.getInt().tryExtValue();
                 intValue && *intValue > INT_MIN)
            collector_.addExpression(fmt::format("(long long){} == {}", name, *intValue));
        else
            collector_.addExpression(fmt::format("(unsigned long long){} == {}", name, literal));
        return true;
    }

    AssumptionCollector& collector_;
    const ASTContext& context_;
    std::deque<FileRange> checkedRanges_;
    std::set<std::pair<const Decl*, bool>> visitedDeclarations_;
    std::set<std::string> localArrayNames_;
    bool isInSizeOf_ = false;
};

AssumptionCollector::AssumptionCollector(const FunctionDecl& function, FileRange regionRange,
                                         const VariableUsage& usage,
                                         const PreprocessorLog& preprocessorLog)
    : function_(function), regionRange_(regionRange), usage_(usage),
      preprocessorLog_(preprocessorLog), preprocessorGuards_(preprocessorLog, regionRange) {}

void AssumptionCollector::assumeSameTokens(const StatementList& region) {
    preprocessorGuards_.requireSameTokens(regionRange_);
    DependencyVisitor visitor(*this);
    std::set<std::string> modifiedNames;
    for (const clang::Stmt* statement : region) {
        visitor.TraverseStmt(statement);
        forEachAstNode(statement, [&](const clang::Stmt* node) {
            if (const VarDecl* variable = getModifiedVariable(node);
                variable != nullptr &&
                !regionRange_.contains(preprocessorLog_.getFileRange(variable->getLocation())))
                modifiedNames.insert(variable->getNameAsString());
        });
    }
    for (const Expr* length : lengthExpressions_)
        visitor.TraverseStmt(length);
    std::uint32_t checksum = 0;
    for (const FileRange& checkedRange : visitor.getCheckedRanges())
        for (const std::string& token :
             lexRawTokens(preprocessorLog_.getText(checkedRange), function_.getLangOpts()))
            checksum = llvm::crc32(checksum, llvm::arrayRefFromStringRef(token));
    checksum_ = fmt::format("{:08x}", checksum);
    // Liveness after the nest was computed from the function's text as this build preprocesses it.
    modifiedNames.insert_range(visitor.getLocalArrayNames());
    preprocessorGuards_.requireSameUses(preprocessorLog_.getFileRange(function_.getSourceRange()),
                                        modifiedNames);
}

void AssumptionCollector::assumeElementType(const std::string& arrayName, std::size_t rank,
                                            QualType type) {
    const ASTContext& context = function_.getASTContext();
    std::string element = arrayName;
    for (std::size_t dimension = 0; dimension < rank; ++dimension)
        element += "[0]";
    type = type.getCanonicalType().getUnqualifiedType();
    addExpression(type->isEnumeralType()
                      ? fmt::format("sizeof({}) == {}", element,
                                    context.getTypeSizeInChars(type).getQuantity())
                      : fmt::format("LW_HAS_TYPE({}, {})", element,
                                    type.getAsString(PrintingPolicy(context.getLangOpts()))));
}

void AssumptionCollector::assumeLength(const std::string& arrayName, const std::string& length) {
    addExpression(fmt::format("LW_HAS_LENGTH({}, {})", arrayName, length));
}

void AssumptionCollector::assumeLength(const std::string& arrayName, const Expr& length) {
    lengthExpressions_.push_back(&length);
    if (arrayName.empty())
        return;
    std::string text;
    llvm::raw_string_ostream stream(text);
    length.printPretty(stream, nullptr, function_.getASTContext().getPrintingPolicy());
    assumeLength(arrayName, text);
}

void AssumptionCollector::assumeNoContraction() {
    addExpression("!lw_is_contracting()");
}

void AssumptionCollector::assumeOpenMp() {
    preprocessorGuards_.requireOpenMp();
}

void AssumptionCollector::addExpression(std::string condition) {
    if (Assumption assumption{Assumption::Kind::Expression, std::move(condition)};
        !llvm::is_contained(expressionAssumptions_, assumption))
        expressionAssumptions_.push_back(std::move(assumption));
}

std::vector<Assumption> AssumptionCollector::takeAssumptions() {
    std::vector<Assumption> assumptions = preprocessorGuards_.takeAssumptions();
    assumptions.append_range(expressionAssumptions_);
    return assumptions;
}

} // namespace lw
