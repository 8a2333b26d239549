// Translates counted loops, computes the exit values of their induction variables, and privatizes
// scalars.
#include "app/frontends/c/translator.h"
#include "model/support/limits.h"

#include <algorithm>

namespace lw {

using namespace clang;

namespace {

/// Returns the `i--` of `for (i = n; i-- > 0;)`, or null if `loop` has another form.
const UnaryOperator* findConditionDecrement(const ForStmt& loop) {
    if (loop.getInc() != nullptr || loop.getCond() == nullptr)
        return nullptr;
    const Expr* condition = loop.getCond()->IgnoreParenImpCasts();
    if (const auto* comparison = dyn_cast<BinaryOperator>(condition)) {
        const auto* bound = dyn_cast<IntegerLiteral>(comparison->getRHS()->IgnoreParenImpCasts());
        if (comparison->getOpcode() == BO_GT && bound != nullptr && bound->getValue() == 0)
            condition = comparison->getLHS()->IgnoreParenImpCasts();
    }
    const auto* decrement = dyn_cast<UnaryOperator>(condition);
    return decrement != nullptr && decrement->getOpcode() == UO_PostDec &&
                   (decrement->getType()->isUnsignedIntegerType() ||
                    isa<BinaryOperator>(loop.getCond()->IgnoreParenImpCasts()))
               ? decrement
               : nullptr;
}

const VarDecl* findInductionVariable(const ForStmt& loop) {
    return getModifiedVariable(loop.getInc() != nullptr ? loop.getInc()->IgnoreParens()
                                                        : findConditionDecrement(loop));
}

/// Returns the value that the init statement of `loop` assigns to `inductionVariable`; null unless
/// that is all the statement does.
const Expr* findInitialValue(const ForStmt& loop, const VarDecl* inductionVariable) {
    if (const auto* declaration = dyn_cast_or_null<DeclStmt>(loop.getInit()))
        return declaration->isSingleDecl() && declaration->getSingleDecl() == inductionVariable
                   ? inductionVariable->getInit()
                   : nullptr;
    const auto* assignment = dyn_cast_or_null<BinaryOperator>(loop.getInit());
    return assignment != nullptr && assignment->getOpcode() == BO_Assign &&
                   getModifiedVariable(assignment) == inductionVariable
               ? assignment->getRHS()
               : nullptr;
}

Expression widenToInt64(const Expression& value) {
    return makeCast(ScalarType::Int64, value);
}

/// Returns the value of i after `for (i = start; condition; i += step)`, where i is
/// `inductionVariable`.
std::optional<Expression> computeExitValue(const Expression& inductionVariable,
                                           const Expression& start, const Expression& condition,
                                           long step) {
    if (!isRelational(condition.opcode) || isLessOrLessEqual(condition.opcode) != (step > 0))
        return std::nullopt;
    const Expression* lhs = condition.operands.data();
    while (lhs->kind == Expression::Kind::Cast)
        lhs = lhs->operands.data();
    if (lhs->kind != Expression::Kind::Variable || lhs->index != inductionVariable.index)
        return std::nullopt;
    const Expression bound = widenToInt64(condition.operands[1]);
    const long stride = std::abs(step);
    const Expression distance =
        makeBinary(step > 0 ? makeBinary(bound, Operator::Subtract, start)
                            : makeBinary(start, Operator::Subtract, bound),
                   Operator::Add,
                   makeIntegerConstant(isStrictInequality(condition.opcode) ? stride - 1 : stride));
    const Expression tripCount =
        makeSelect(makeBinary(distance, Operator::Greater, makeIntegerConstant(0)),
                   makeBinary(distance, Operator::Divide, makeIntegerConstant(stride)),
                   makeIntegerConstant(0));
    return makeBinary(start, Operator::Add,
                      makeBinary(makeIntegerConstant(step), Operator::Multiply, tripCount));
}

Expression stripIntegerCasts(const Expression& value) {
    return rewriteExpression(value, [](const Expression& node) {
        return node.kind == Expression::Kind::Cast && !isFloating(node.operands[0].type)
                   ? node.operands[0]
                   : node;
    });
}

} // namespace

struct Translator::LoopHeader {
    const VarDecl* declaration = nullptr;
    Expression inductionVariable;
    Expression start;
    Expression condition;
    long step = 0;
};

/// Also maps the loop's variable to the induction variable in `symbolTable_`.
Translator::LoopHeader Translator::translateLoopHeader(const ForStmt& loop) {
    const VarDecl* declaration = findInductionVariable(loop);
    if (declaration == nullptr || loop.getCond() == nullptr ||
        loop.getConditionVariable() != nullptr)
        throwUnsupported("a for loop that does not update exactly one loop index", &loop);
    const std::string name = declaration->getNameAsString();
    if (!declaration->getType()->isIntegerType())
        throwUnsupported("the loop index " + name + ", which is not an integer", &loop);
    const UnaryOperator* conditionDecrement = findConditionDecrement(loop);
    const Expr* stepExpression =
        conditionDecrement != nullptr ? conditionDecrement : loop.getInc()->IgnoreParens();
    const auto* variableReference = cast<Expr>(*stepExpression->child_begin());
    const ScalarType type = translateType(variableReference->getType(), &loop);
    LoopHeader header{declaration};
    if (const Expr* start = findInitialValue(loop, declaration)) {
        header.start = translateExpression(start);
    } else {
        translateStatements({loop.getInit()});
        header.start = translateExpression(variableReference);
    }
    header.inductionVariable = makeVariableReference(
        result_.routine,
        addVariable({name, conditionDecrement != nullptr ? ScalarType::Int64 : type}));
    symbolTable_[declaration] = makeCast(type, header.inductionVariable);
    if (conditionDecrement != nullptr) {
        header.start =
            makeBinary(widenToInt64(header.start), Operator::Subtract, makeIntegerConstant(1));
        header.condition =
            makeBinary(header.inductionVariable, Operator::GreaterEqual, makeIntegerConstant(0));
        header.step = -1;
        return header;
    }
    const std::vector<Stmt> sideEffects = captureStmts([&] {
        header.condition = translateOperand(loop.getCond());
        Expression nextValue;
        if (const auto* unaryOperator = dyn_cast<UnaryOperator>(stepExpression))
            nextValue =
                makeBinary(header.inductionVariable,
                           unaryOperator->isIncrementOp() ? Operator::Add : Operator::Subtract,
                           makeIntegerConstant(1));
        else if (const auto* binaryOperator = cast<BinaryOperator>(stepExpression);
                 binaryOperator->isCompoundAssignmentOp())
            nextValue = translateArithmetic(header.inductionVariable, *binaryOperator,
                                            translateExpression(binaryOperator->getRHS()));
        else
            nextValue = translateExpression(binaryOperator->getRHS());
        header.step =
            computeLoopStep(stripIntegerCasts(nextValue), header.inductionVariable).value_or(0);
    });
    if (!sideEffects.empty())
        throwUnsupported("a side effect in the header of loop " + name, &loop);
    if (header.step == 0 || std::abs(header.step) > limits::maxStepArgument)
        throwUnsupported("the step of loop " + name + ", which is not a constant", &loop);
    return header;
}

/// Privatizes each scalar whose value is neither live into nor live out of an iteration of `loop`.
void Translator::privatizeScalars(const ForStmt& loop) {
    std::set<const Decl*> visitedVariables;
    forEachAstNode(loop.getBody(), [&](const clang::Stmt* node) {
        // Variables that the body declares are visited before any assignment to them, and are
        // already private.
        if (const auto* declaration = dyn_cast<DeclStmt>(node))
            visitedVariables.insert(declaration->decl_begin(), declaration->decl_end());
        const VarDecl* variable = getModifiedVariable(node);
        if (variable == nullptr || !visitedVariables.insert(variable).second ||
            !variable->getType()->isRealType() || declaresVariable(loop.getInit(), variable) ||
            referencesVariable(loop.getCond(), variable) ||
            referencesVariable(loop.getInc(), variable) ||
            hasUpwardExposedRead({loop.getBody()}, variable) || isLiveAfter(loop, variable))
            return;
        symbolTable_[variable] = LValue{
            addLocal({variable->getNameAsString(), translateType(variable->getType(), node)})};
    });
}

/// Whether the region uses `variable` only as the induction variable of loops that initialize it.
bool Translator::isOnlyInductionVariable(const VarDecl* variable) const {
    const std::function<bool(const clang::Stmt*)> hasOnlyInductionUses =
        [&](const clang::Stmt* statement) {
            if (statement == nullptr)
                return true;
            if (const auto* loop = dyn_cast<ForStmt>(statement);
                loop && findInductionVariable(*loop) == variable)
                return findInitialValue(*loop, variable) != nullptr &&
                       !referencesVariable(findInitialValue(*loop, variable), variable);
            return getReferencedVariable(statement) != variable &&
                   std::ranges::all_of(statement->children(), hasOnlyInductionUses);
        };
    return std::ranges::all_of(region_, hasOnlyInductionUses);
}

void Translator::translateLoop(const ForStmt& loop) {
    if (loopPrivates_.size() == limits::maxDimensions)
        throwUnsupported("loops that nest too deeply", &loop);
    const std::map<const VarDecl*, SymbolValue> outerSymbolTable = symbolTable_;
    setSourceLocation({loop.getBeginLoc(), loop.getRParenLoc()});
    const std::string sourceLocation = sourceLocation_;
    const LoopHeader header = translateLoopHeader(loop);
    const VarDecl* declaration = header.declaration;
    const Expr* stepExpression =
        loop.getInc() != nullptr ? loop.getInc()->IgnoreParens() : findConditionDecrement(loop);
    const auto* variableReference = cast<Expr>(*stepExpression->child_begin());
    const auto outerPrivates = threadPrivates_;
    loopPrivates_.emplace_back();
    const bool isParallel = applyLoopDirectives(loop, declaration);
    const bool isLive = !declaresVariable(&loop, declaration) && isLiveAfter(loop, declaration);
    const bool isReadInside =
        isLive && (outerSymbolTable.contains(declaration) || callStack_.size() > 1 ||
                   !isOnlyInductionVariable(declaration));
    std::vector<std::size_t> privateCopies = std::move(loopPrivates_.back());
    loopPrivates_.pop_back();
    const Expression start =
        isReadInside ? createTemporary(widenToInt64(header.start), "start") : header.start;

    loopPrivates_.push_back(std::move(privateCopies));
    privatizeScalars(loop);
    Stmt stmt =
        makeLoopStmt(header.inductionVariable, header.start, header.condition, header.step,
                     captureStmts([&] { translateStatements({loop.getBody()}); }), sourceLocation);
    stmt.isParallel = isParallel;
    threadPrivates_ = outerPrivates;
    stmt.privateVariables = std::move(loopPrivates_.back());
    loopPrivates_.pop_back();
    emitStmt(std::move(stmt));
    symbolTable_ = outerSymbolTable;
    sourceLocation_ = sourceLocation;

    if (isReadInside) {
        const std::optional<Expression> exitValue =
            computeExitValue(header.inductionVariable, start, header.condition, header.step);
        if (!exitValue)
            throwUnsupported("the loop index " + declaration->getNameAsString() +
                                 ", which is read after its loop",
                             &loop);
        emitAssignment(createElementAccess(translateLValue(variableReference), &loop),
                       convertToType(*exitValue, variableReference->getType(), &loop));
    } else if (isLive) {
        result_.bindings[header.inductionVariable.index].text = formatAccessPath(variableReference);
    }
}

} // namespace lw
