#include "app/frontends/c/region_emitter.h"

#include "app/frontends/c/assumptions.h"
#include "app/frontends/c/region_entry.h"
#include "model/formats/c/region_markers.h"

#include <clang/AST/DynamicRecursiveASTVisitor.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/GlobalDecl.h>
#include <clang/AST/TypeLoc.h>
#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Frontend/CompilerInstance.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/Module.h>

namespace lw {
namespace {

using namespace clang;

/// Finds the harness, and the innermost function around it.
class HarnessFinder : public DynamicRecursiveASTVisitor {
public:
    FunctionDecl* function = nullptr;
    CompoundStmt* harness = nullptr;

    bool TraverseDecl(Decl* declaration) override {
        if (declaration == nullptr ||
            (!isa<TranslationUnitDecl>(declaration) &&
             declaration->getASTContext().getSourceManager().isInSystemHeader(
                 declaration->getLocation())))
            return true;
        return traverseInFunction(dyn_cast<FunctionDecl>(declaration), [&] {
            return DynamicRecursiveASTVisitor::TraverseDecl(declaration);
        });
    }

    bool TraverseLambdaExpr(LambdaExpr* lambda) override {
        return traverseInFunction(lambda->getCallOperator(),
                                  [&] { return TraverseStmt(lambda->getBody()); });
    }

    bool VisitCompoundStmt(CompoundStmt* block) override {
        const auto* call = dyn_cast_or_null<CallExpr>(block->body_front());
        if (call != nullptr && call->getDirectCallee() != nullptr &&
            call->getDirectCallee()->getNameAsString() == markers::enterFunction)
            harness = block;
        return harness == nullptr;
    }

private:
    bool traverseInFunction(FunctionDecl* innerFunction, llvm::function_ref<bool()> traverse) {
        FunctionDecl* const outerFunction =
            std::exchange(function, innerFunction != nullptr ? innerFunction : function);
        if (!traverse())
            return false;
        function = outerFunction;
        return true;
    }
};

/// Collects the declarations that the harness needs. Non-constant local variables lose their
/// initializers, since the harness initializes them.
class DeclarationCollector : public DynamicRecursiveASTVisitor {
public:
    DeclarationCollector(FunctionDecl& function, const CompoundStmt& harness)
        : context_(function.getASTContext()), function_(function), harness_(harness) {}

    std::vector<Decl*> locals; ///< In dependency order.
    std::vector<Decl*> globals;

    bool VisitDeclRefExpr(DeclRefExpr* reference) override {
        return addDeclaration(reference->getDecl());
    }
    bool VisitMemberExpr(MemberExpr* member) override {
        return addDeclaration(member->getMemberDecl());
    }
    bool VisitTypedefTypeLoc(TypedefTypeLoc type) override {
        return !type.getType()->isVariablyModifiedType() || addDeclaration(type.getDecl());
    }
    bool VisitCXXDefaultArgExpr(CXXDefaultArgExpr* argument) override {
        return TraverseStmt(argument->getExpr());
    }

private:
    bool addDeclaration(Decl* declaration) {
        if (!isa<VarDecl, FunctionDecl, TypedefNameDecl>(declaration) ||
            !visitedDeclarations_.insert(declaration).second)
            return true;
        auto* variable = dyn_cast<VarDecl>(declaration);
        if (auto* callee = dyn_cast<FunctionDecl>(declaration)) {
            if (FunctionDecl* definition = callee->getDefinition()) {
                globals.push_back(definition);
                TraverseStmt(definition->getBody());
            }
        } else if (variable != nullptr && !variable->isLocalVarDeclOrParm()) {
            if (isKnownConstant(*variable, context_)) // The others are left as declarations.
                globals.push_back(variable->getInitializingDeclaration());
        } else if (isOuterLocal(*declaration)) {
            if (variable != nullptr && !isKnownConstant(*variable, context_))
                resetInitializer(*variable);
            TraverseDecl(declaration);
            locals.push_back(declaration);
        }
        return true;
    }

    bool isOuterLocal(const Decl& declaration) const {
        return !isa<ParmVarDecl>(declaration) && !declaration.isImplicit() &&
               declaration.getDeclContext() == &function_ &&
               context_.getSourceManager().isBeforeInTranslationUnit(declaration.getLocation(),
                                                                     harness_.getBeginLoc());
    }

    void resetInitializer(VarDecl& variable) const {
        variable.setInit(variable.getType()->isArithmeticType()
                             ? new (context_) ImplicitValueInitExpr(variable.getType())
                             : nullptr);
    }

    ASTContext& context_;
    FunctionDecl& function_;
    const CompoundStmt& harness_;
    std::set<const Decl*> visitedDeclarations_;
};

/// Replaces the body of `function` by `locals` and `harness`. Variable-length arrays are declared
/// after the scalars are initialized, since their lengths may depend on them.
void replaceBody(FunctionDecl& function, CompoundStmt& harness, const std::vector<Decl*>& locals) {
    ASTContext& context = function.getASTContext();
    const SourceLocation location = harness.getBeginLoc();
    std::vector<clang::Stmt*> body;
    for (const bool hasVariableLength : {false, true}) {
        for (Decl* local : locals)
            if (hasVariableLength == (isa<TypedefNameDecl>(local) ||
                                      cast<VarDecl>(local)->getType()->isVariablyModifiedType()))
                body.push_back(new (context) DeclStmt(DeclGroupRef(local), location, location));
        body.push_back(harness.body_begin()[hasVariableLength ? 2 : 1]);
    }
    function.setBody(CompoundStmt::Create(context, body, {}, location, location));
    if (auto* constructor = dyn_cast<CXXConstructorDecl>(&function))
        constructor->setNumCtorInitializers(0);
}

GlobalDecl toGlobalDecl(FunctionDecl& function) {
    if (const auto* constructor = dyn_cast<CXXConstructorDecl>(&function))
        return {constructor, Ctor_Base};
    if (const auto* destructor = dyn_cast<CXXDestructorDecl>(&function))
        return {destructor, Dtor_Base};
    return {&function};
}

class RegionConsumer : public ASTConsumer {
public:
    explicit RegionConsumer(CompilerInstance& compiler) : compiler_(compiler) {}

    void HandleTranslationUnit(ASTContext& context) override {
        DiagnosticsEngine& diagnostics = context.getDiagnostics();
        if (diagnostics.hasErrorOccurred())
            return;
        try {
            emitModule(context);
        } catch (const std::runtime_error& error) {
            diagnostics.Report(diagnostics.getCustomDiagID(DiagnosticsEngine::Error, "%0"))
                << error.what();
        }
    }

private:
    void emitModule(ASTContext& context) {
        HarnessFinder finder;
        finder.TraverseAST(context);
        if (finder.harness == nullptr || finder.function->isDependentContext())
            throw std::runtime_error("the nest is not in a function that can be compiled alone");
        FunctionDecl& function = *finder.function;
        DeclarationCollector collector(function, *finder.harness);
        collector.TraverseStmt(finder.harness);
        replaceBody(function, *finder.harness, collector.locals);

        llvm::LLVMContext llvmContext;
        const std::unique_ptr<CodeGenerator> generator =
            CreateLLVMCodeGen(compiler_, "region", llvmContext);
        generator->Initialize(context);
        collector.globals.push_back(&function);
        for (Decl* declaration : collector.globals)
            generator->HandleTopLevelDecl(DeclGroupRef(declaration));
        generator->GetAddrOfGlobal(toGlobalDecl(function), false);
        generator->HandleTranslationUnit(context);
        if (const std::unique_ptr<llvm::Module> module = generator->ReleaseModule()) {
            addRegionEntry(*module);
            llvm::outs() << *module;
        }
    }

    CompilerInstance& compiler_;
};

class RegionAction : public ASTFrontendAction {
    std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance& compiler,
                                                   StringRef /*file*/) override {
        return std::make_unique<RegionConsumer>(compiler);
    }
};

} // namespace

std::unique_ptr<clang::FrontendAction> createRegionEmitter() {
    return std::make_unique<RegionAction>();
}

} // namespace lw
