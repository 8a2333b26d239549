#include "model/lifting/routine_lowerer.h"

#include "model/analysis/loop_ast.h"
#include "model/analysis/synthetic_bodies.h"
#include "model/expression/polynomial.h"
#include "model/kernel/access_functions.h"
#include "model/kernel/schedule_export.h"
#include "model/polyhedral/index_text.h"
#include "model/support/text.h"

#include <algorithm>
#include <ranges>
#include <utility>

namespace lw {
namespace {

using Kind = Expression::Kind;
using StmtList = std::vector<Stmt>;

Expression simplifyIndexPolynomial(const Expression& index) {
    return Polynomial(index).toExpression();
}

} // namespace

RoutineLowerer::RoutineLowerer(std::shared_ptr<const Kernel> kernel,
                               OpaqueRegionTable opaqueRegions,
                               const std::vector<bool>& isStatementKept, DivisionMode divisionMode)
    : kernel_(std::move(kernel)), opaqueRegions_(std::move(opaqueRegions)),
      divisionMode_(divisionMode) {
    routine_.name = kernel_->name;
    bindOpaqueRegions(isStatementKept);
    usedNames_.insert_range(kernel_->parameters);
    for (const Array& array : kernel_->arrays)
        if (array.storage == Storage::Argument)
            usedNames_.insert(array.name);
}

LoweredRoutine RoutineLowerer::takeResult(std::vector<Stmt> body) {
    routine_.body = std::move(body);
    LoweredRoutine result{std::move(routine_), std::move(passthroughRegions_)};
    std::ranges::transform(arrays_, std::back_inserter(result.arrayVariables),
                           &ArrayBinding::variable);
    return result;
}

void RoutineLowerer::bindOpaqueRegions(const std::vector<bool>& isStatementKept) {
    std::size_t regionCount = 0;
    for (const Statement& statement : kernel_->statements) {
        if (statement.unsupportedReason.empty())
            continue;
        ++regionCount;
        if (!isStatementKept.empty() && isStatementKept[&statement - kernel_->statements.data()])
            continue;
        const OpaqueRegionContext& regionContext = opaqueRegions_.regions.at(regionCount - 1);
        regionContexts_[&statement] = &regionContext;
        const PassthroughRegion region{statement.label};
        const Kernel& sourceKernel = *getSourceKernel(kernel_);
        if (!regionContext.isSelfContained)
            region.throwUnsupported(replaceControlCharacters(statement.unsupportedReason));
        if (statement.accesses !=
            sourceKernel.statements[findStatement(sourceKernel, statement.label)].accesses)
            region.throwUnsupported("a step has changed the arrays that the region accesses");
        for (std::size_t index = 0; index < statement.accesses.size(); ++index)
            passthroughArrays_[statement.accesses[index].array] =
                regionContext.accessedVariables.at(index);
    }
}

std::size_t RoutineLowerer::getPrivateDepth(std::size_t oldVariable) const {
    const auto it = opaqueRegions_.privateDepths.find(oldVariable);
    return it == opaqueRegions_.privateDepths.end() ? 0 : it->second;
}

Expression RoutineLowerer::substituteVariables(const Expression& value,
                                               const std::vector<Expression>& iterators) {
    return rewriteExpression(value, [&](const Expression& subexpression) {
        if (subexpression.kind == Kind::Iterator)
            return iterators.at(subexpression.index);
        return subexpression.kind == Kind::Parameter
                   ? lowerParameter(kernel_->parameters[subexpression.index])
                   : subexpression;
    });
}

std::size_t RoutineLowerer::addVariable(Variable declaration) {
    if (!declaration.isArgument)
        declaration.name = *usedNames_.insert(makeUniqueName(declaration.name, usedNames_)).first;
    routine_.variables.push_back(std::move(declaration));
    return routine_.variables.size() - 1;
}

std::size_t RoutineLowerer::addLocalVariable(Variable declaration) {
    if (usedNames_.contains(declaration.name))
        declaration.name += '_' + std::to_string(routine_.variables.size());
    return newVariables_.emplace_back(addVariable(std::move(declaration)));
}

Expression RoutineLowerer::addScalar(const std::string& name, ScalarType type) {
    return makeReference(addLocalVariable({name, type}));
}

Expression RoutineLowerer::makeReference(std::size_t variable,
                                         std::vector<Expression> subscripts) const {
    return makeVariableReference(routine_, variable, std::move(subscripts));
}

std::size_t RoutineLowerer::addParameter(const std::string& parameterName,
                                         const std::string& variableName) {
    const auto [entry, isNew] = parameters_.try_emplace(parameterName);
    if (isNew)
        entry->second = makeReference(
            addVariable({*usedNames_.insert(variableName).first, ScalarType::Int64, {}, true}));
    return entry->second.index;
}

Expression RoutineLowerer::lowerParameter(const std::string& name) {
    const auto index = static_cast<std::size_t>(std::ranges::find(kernel_->parameters, name) -
                                                kernel_->parameters.begin());
    if (const auto product =
            std::ranges::find(kernel_->products, index, &ParameterProduct::parameter);
        product != kernel_->products.end())
        return makeBinary(lowerParametricValue(*product->left), Operator::Multiply,
                          lowerParametricValue(*product->right));
    return makeReference(addParameter(name, name));
}

Expression RoutineLowerer::lowerParametricValue(const isl::pw_aff& value) {
    const isl::ast_build build = isl::ast_build::from_context(value.domain());
    return lowerIndexExpression(build.expr_from(value));
}

bool RoutineLowerer::isFlatVariable(std::size_t array) const {
    return kernel_->arrays[array].isFlatInFile &&
           (arrays_[array].hasSourceSubscripts || passthroughArrays_.contains(array));
}

void RoutineLowerer::addArray(std::size_t index, std::optional<std::size_t> omittedDimensionCount) {
    const Array& array = kernel_->arrays[index];
    const bool isArgument = array.storage == Storage::Argument;
    const std::size_t variable =
        addVariable({isArgument ? array.name : array.label, array.type, {}, isArgument});
    arrays_.push_back({variable,
                       {},
                       omittedDimensionCount.value_or(0),
                       isArgument || omittedDimensionCount.has_value()});
    if (arrays_.back().hasSourceSubscripts)
        routine_.variables[variable].sizes.resize(
            array.isFlatInFile ? 1 : array.sizes.size() - arrays_.back().omittedDimensionCount);
}

Expression RoutineLowerer::inferSize(std::size_t array, std::size_t dimension) {
    const std::optional<Affine>& declaredSize = kernel_->arrays[array].sizes[dimension];
    const bool startsAtZero = arrays_[array].hasSourceSubscripts;
    if (startsAtZero && declaredSize)
        return lowerParametricValue(**declaredSize);
    const isl::set usedSubscripts = computeUsedSubscripts(array, dimension);
    const Expression minSubscript =
        usedSubscripts.is_empty() || startsAtZero
            ? makeIntegerConstant(0)
            : lowerParametricValue(callIsl(isl_set_dim_min, usedSubscripts, 0));
    const Expression maxSubscript =
        usedSubscripts.is_empty()
            ? makeIntegerConstant(0)
            : lowerParametricValue(callIsl(isl_set_dim_max, usedSubscripts, 0));
    if (!startsAtZero)
        arrays_[array].offsets.push_back(minSubscript);
    const Polynomial size = Polynomial(maxSubscript) - Polynomial(minSubscript) + Polynomial(1);
    return size.getConstant() > 0 ? size.toExpression()
                                  : makeCall("max", {makeIntegerConstant(1), size.toExpression()});
}

void RoutineLowerer::inferSizes(std::size_t array) {
    if (kernel_->arrays[array].storage == Storage::Argument)
        return;
    // An unsupported statement requires the shape declared in the file.
    const auto passthroughEntry = passthroughArrays_.find(array);
    const bool isPassthrough = passthroughEntry != passthroughArrays_.end();
    const std::size_t dimensionCount = isPassthrough ? getPrivateDepth(passthroughEntry->second)
                                                     : kernel_->arrays[array].sizes.size();
    std::vector<std::optional<Expression>> sizes;
    for (std::size_t dimension = arrays_[array].omittedDimensionCount; dimension < dimensionCount;
         ++dimension)
        if (const Expression size = inferSize(array, dimension);
            isFlatVariable(array) && !isPassthrough && !sizes.empty())
            sizes.front() = buildProduct(sizes.front().value_or(Expression()), size);
        else
            sizes.emplace_back(size);
    if (isPassthrough)
        for (const std::optional<Expression>& size :
             opaqueRegions_.variables[passthroughEntry->second].sizes)
            sizes.push_back(size ? std::optional(substituteVariables(*size, {})) : std::nullopt);
    routine_.variables[arrays_[array].variable].sizes = std::move(sizes);
}

isl::set RoutineLowerer::computeUsedSubscripts(std::size_t array, std::size_t dimension) const {
    isl::set usedSubscripts = isl::set::empty((*kernel_->context).space().add_unnamed_tuple(1));
    for (const Statement& statement : kernel_->statements)
        for (const Access& access : statement.accesses)
            if (access.array == array)
                usedSubscripts = usedSubscripts.unite(
                    (*statement.domain)
                        .apply(*access.accessRelation)
                        .apply(
                            makeCoordinateAff((*access.accessRelation).space().range(), dimension)
                                .as_map()));
    return callIsl(isl_set_simple_hull, usedSubscripts);
}

Expression RoutineLowerer::lowerIndexExpression(const isl::ast_expr& expression) {
    return convertAstExpression(
        expression,
        [&](const std::string& name) {
            const std::optional<std::size_t> depth = findInductionVariableDepth(name);
            return depth ? inductionVariables_.at(*depth) : lowerParameter(name);
        },
        divisionMode_);
}

Expression RoutineLowerer::lowerOverCoordinates(const isl::ast_expr& expression,
                                                const std::vector<Expression>& coordinates) {
    return convertAstExpression(
        expression,
        [&](const std::string& name) {
            const std::optional<std::size_t> position = IndexPrinter::findCoordinateIndex(name);
            return position ? coordinates[*position] : lowerParameter(name);
        },
        divisionMode_);
}

StmtList RoutineLowerer::lowerAstNode(const isl::ast_node& astNode) {
    if (astNode.isa<isl::ast_node_for>())
        return {lowerLoop(astNode.as<isl::ast_node_for>())};
    if (astNode.isa<isl::ast_node_mark>())
        return lowerMark(astNode.as<isl::ast_node_mark>());
    if (astNode.isa<isl::ast_node_user>()) {
        const auto call = astNode.as<isl::ast_node_user>().expr().as<isl::ast_expr_op>();
        std::vector<Expression> coordinates(call.n_arg() - 1);
        for (int position = 1; Expression& coordinate : coordinates)
            coordinate = lowerIndexExpression(call.arg(position++));
        return lowerCall(parseScheduledStatementId(call.arg(0).as<isl::ast_expr_id>().id()),
                         coordinates);
    }
    if (astNode.isa<isl::ast_node_if>()) {
        const auto branch = astNode.as<isl::ast_node_if>();
        Stmt stmt = makeBranchStmt(lowerIndexExpression(branch.cond()), {}, {}, "");
        stmt.body = lowerAstNode(branch.then_node());
        if (branch.has_else_node())
            stmt.elseBody = lowerAstNode(branch.else_node());
        return {std::move(stmt)};
    }
    StmtList stmts;
    astNode.as<isl::ast_node_block>().children().foreach ([&](const isl::ast_node& child) {
        std::ranges::move(lowerAstNode(child), std::back_inserter(stmts));
    });
    return stmts;
}

Stmt RoutineLowerer::lowerLoopHeader(const isl::ast_node_for& astNode, const std::string& name,
                                     std::size_t depth) {
    const Expression inductionVariable = inductionVariables_[depth] =
        addScalar(name, ScalarType::Int64);
    const auto exitCondition = astNode.cond().as<isl::ast_expr_op>();
    Expression upperBound = lowerIndexExpression(exitCondition.arg(1));
    if (exitCondition.isa<isl::ast_expr_op_lt>())
        upperBound = (Polynomial(upperBound) - Polynomial(1)).toExpression();
    return makeLoopStmt(inductionVariable, lowerIndexExpression(astNode.init()),
                        makeBinary(inductionVariable, Operator::LessEqual, upperBound),
                        toLong(astNode.inc().as<isl::ast_expr_int>().val()), {}, "");
}

void RoutineLowerer::closeLoopScope(Stmt& loop, std::vector<std::size_t> outerVariables) {
    (isMap(loop) ? loop.privateVariables : outerVariables).append_range(newVariables_);
    newVariables_ = std::move(outerVariables);
}

StmtList RoutineLowerer::lowerStatement(const Statement& statement,
                                        const std::vector<Expression>& iterators,
                                        const std::string& sourceLocation,
                                        const ElementLowerer& lowerElement) {
    if (!statement.unsupportedReason.empty())
        return lowerOpaqueRegion(statement, iterators);
    const IndexPrinter printer(*statement.domain, statement.iterators);
    const auto lowerOverIterators = [&](const isl::ast_expr& expression) {
        return lowerOverCoordinates(expression, iterators);
    };
    std::map<std::size_t, Expression> locals;
    const auto lowerLeaf = [&](const Expression& subexpression) -> Expression {
        switch (subexpression.kind) {
        case Kind::Iterator: return iterators[subexpression.index];
        case Kind::Parameter: return lowerParameter(kernel_->parameters[subexpression.index]);
        case Kind::Local:
            return locals.contains(subexpression.index)
                       ? locals[subexpression.index]
                       : locals[subexpression.index] = addScalar("t", subexpression.type);
        case Kind::Element: break;
        default: return subexpression;
        }
        const Access& access = statement.accesses[subexpression.index];
        std::vector<Expression> subscripts = subexpression.operands;
        for (std::size_t dimension = subscripts.size();
             dimension < kernel_->arrays[access.array].sizes.size(); ++dimension)
            subscripts.push_back(lowerOverIterators(printer.buildExpression(
                getAccessFunction(statement, access).at(static_cast<int>(dimension)))));
        return lowerElement(subexpression.index, std::move(subscripts));
    };
    const auto lowerExpression = [&](const Expression& expression) {
        return rewriteExpression(removeIndexChecks(expression), lowerLeaf);
    };

    StmtList stmts;
    for (const Assignment& assignment : getEffectiveBody(*kernel_, statement)) {
        Stmt stmt = makeAssignStmt(lowerExpression(assignment.target),
                                   lowerExpression(assignment.value), sourceLocation);
        if (assignment.condition)
            stmt = makeBranchStmt(lowerExpression(*assignment.condition), {stmt}, {}, "");
        if (assignment.target.kind == Kind::Element)
            if (const isl::set accessDomain =
                    (*statement.accesses[assignment.target.index].accessRelation).domain();
                assignment.target.operands.empty() && !(*statement.domain).is_subset(accessDomain))
                stmt = makeBranchStmt(lowerOverIterators(printer.buildCondition(
                                          accessDomain.gist(*statement.domain))),
                                      {stmt}, {}, "");
        stmts.push_back(std::move(stmt));
    }
    return stmts;
}

StmtList RoutineLowerer::lowerOpaqueRegion(const Statement& statement,
                                           const std::vector<Expression>& iterators) {
    const OpaqueRegionContext& regionContext = *regionContexts_.at(&statement);
    PassthroughRegion region{statement.label,
                             regionContext.sourceLocation,
                             regionContext.liftedDimensionCount,
                             regionContext.sharesSourceLocation,
                             !iterators.empty(),
                             {},
                             regionContext.unavailableVariables};
    for (const std::size_t oldVariable : opaqueRegions_.parameterVariables)
        region.bindings[oldVariable] = {lowerParameter(opaqueRegions_.variables[oldVariable].name)};
    for (std::size_t index = 0; const Access& access : statement.accesses) {
        const std::size_t oldVariable = regionContext.accessedVariables[index++];
        std::vector<Expression> outerSubscripts = iterators;
        outerSubscripts.resize(getPrivateDepth(oldVariable), makeIntegerConstant(0));
        region.bindings[oldVariable] = {
            lowerArrayElement(access.array, std::move(outerSubscripts)),
            !opaqueRegions_.variables[oldVariable].sizes.empty(),
            access.kind == AccessKind::Write, // The reads come first.
            std::ranges::count_if(kernel_->statements, [&](const auto& otherStatement) {
                return accessesArray(otherStatement, access.array);
            }) > 1};
    }
    StmtList stmts;
    for (const auto& [oldVariable, value] : regionContext.knownValues) {
        const Variable& oldDeclaration = opaqueRegions_.variables[oldVariable];
        region.bindings[oldVariable] = {
            addScalar(toIdentifier(oldDeclaration.name) + "_here", oldDeclaration.type)};
        stmts.push_back(makeAssignStmt(region.bindings[oldVariable].lvalue,
                                       substituteVariables(value, iterators), ""));
    }
    stmts.push_back(makeUnsupportedStmt(statement.unsupportedReason, {}, {},
                                        std::to_string(passthroughRegions_.size())));
    for (const auto& [conditionVariable, branchValue] : regionContext.guard | std::views::reverse)
        stmts = {makeBranchStmt(makeBinary(region.bindings.at(conditionVariable).lvalue,
                                           branchValue ? Operator::NotEqual : Operator::Equal,
                                           makeIntegerConstant(0)),
                                stmts, {}, "")};
    passthroughRegions_.push_back(std::move(region));
    return stmts;
}

Expression RoutineLowerer::lowerArrayElement(std::size_t index,
                                             std::vector<Expression> subscripts) {
    const Array& array = kernel_->arrays[index];
    const ArrayBinding& binding = arrays_[index];
    const std::size_t omittedCount = binding.omittedDimensionCount;
    for (std::size_t dimension = 0; dimension < binding.offsets.size(); ++dimension)
        subscripts[dimension] =
            makeBinary(subscripts[dimension], Operator::Subtract, binding.offsets[dimension]);
    if (isFlatVariable(index) && subscripts.size() > omittedCount) {
        Expression& flatSubscript = subscripts[omittedCount];
        for (std::size_t dimension = omittedCount + 1; dimension < subscripts.size(); ++dimension)
            if (const std::optional<Affine>& size = array.sizes[dimension])
                flatSubscript = makeBinary(
                    makeBinary(flatSubscript, Operator::Multiply, lowerParametricValue(**size)),
                    Operator::Add, subscripts[dimension]);
        subscripts.resize(omittedCount + 1);
    }
    subscripts.erase(subscripts.begin(), subscripts.begin() + static_cast<long>(omittedCount));
    std::ranges::transform(subscripts, subscripts.begin(), simplifyIndexPolynomial);
    return makeReference(binding.variable, std::move(subscripts));
}

} // namespace lw
