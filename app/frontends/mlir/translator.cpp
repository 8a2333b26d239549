#include "app/frontends/mlir/translator.h"

#include "model/expression/polynomial.h"
#include "model/lifting/routine_json.h"

#include <utility>

namespace lw {
namespace {

using Kind = Expression::Kind;

/// Returns the name of the `arith` operation that computes the same as an `index` operation.
std::string getArithmeticName(const std::string& name) {
    static const std::map<std::string, std::string> names{{"index.add", "arith.addi"},
                                                          {"index.sub", "arith.subi"},
                                                          {"index.mul", "arith.muli"},
                                                          {"index.divs", "arith.divsi"},
                                                          {"index.divu", "arith.divui"},
                                                          {"index.rems", "arith.remsi"},
                                                          {"index.remu", "arith.remui"},
                                                          {"index.maxs", "arith.maxsi"},
                                                          {"index.mins", "arith.minsi"},
                                                          {"index.ceildivs", "arith.ceildivsi"},
                                                          {"index.casts", "arith.index_cast"},
                                                          {"index.castu", "arith.index_castui"},
                                                          {"index.floordivs", "arith.floordivsi"}};
    const auto entry = names.find(name);
    return entry == names.end() ? name : entry->second;
}

} // namespace

Json translateFunction(const LoweredFunction& function, const SourceFile& file) {
    llvm::DenseSet<mlir::Value> materializedVectors;
    while (true) {
        const std::size_t previousCount = materializedVectors.size();
        Translator translator(function, file, materializedVectors);
        try {
            if (Json output = translator.translate(); materializedVectors.size() == previousCount)
                return output;
        } catch (const InputError& error) {
            throw Refusal(error.what(), translator.getSourceLocation());
        }
    }
}

Translator::Translator(const LoweredFunction& function, const SourceFile& file,
                       llvm::DenseSet<mlir::Value>& materializedVectors)
    : function_(function), file_(file), materializedVectors_(materializedVectors),
      routine_{.preservesRounding = true, .canRestrictContext = true},
      sourceLocation_(formatSourceLocation(*function.operation)) {
    for (const char* listKey : {"parameters", "arrays", "results", "parallel"})
        interface_[listKey] = Json::array();
    interface_["values"] = function.argumentNames;
    interface_["is_plain"] = true;
}

Json Translator::translate() {
    mlir::Region& region = function_.operation->getRegion(0);
    for (const mlir::BlockArgument argument : region.getArguments()) {
        // An argument that outlining has added has no line of its own.
        if (!argument.getLoc()->findInstanceOf<mlir::FileLineColRange>() && !argument.use_empty())
            sourceLocation_ = formatSourceLocation(**argument.user_begin());
        addArgument(argument);
    }
    addBlock(region.front());
    Operation& terminator = region.front().back();
    sourceLocation_ = formatSourceLocation(terminator);
    for (std::size_t position = 0; position < terminator.getNumOperands(); ++position)
        addResult(terminator.getOperand(position), position);
    llvm::append_range(routine_.body, stmts_);
    return {{"routine", toJson(routine_)}, {"interface", interface_}};
}

void Translator::addBlock(mlir::Block& block) {
    const std::string outerLocation = sourceLocation_;
    for (Operation& operation : block.without_terminator()) {
        sourceLocation_ = formatSourceLocation(operation);
        addOperation(operation);
        laneCache_.clear();
    }
    sourceLocation_ = outerLocation;
}

void Translator::addOperation(Operation& operation) {
    static const HandlerTable basicHandlers{
        {"arith.constant", &Translator::addConstant}, {"index.constant", &Translator::addConstant},
        {"ub.poison", &Translator::addConstant},      {"affine.apply", &Translator::addAffineValue},
        {"affine.min", &Translator::addAffineValue},  {"affine.max", &Translator::addAffineValue},
        {"func.call", &Translator::addCall},          {"cf.assert", &Translator::addAssertion}};
    for (const HandlerTable* handlers :
         {&basicHandlers, &getControlHandlers(), &getMemoryHandlers(), &getVectorMemoryHandlers(),
          &getVectorHandlers()})
        if (const auto it = handlers->find(getOperationName(operation)); it != handlers->end())
            return (this->*it->second)(operation);
    addArithmetic(operation);
}

void Translator::addConstant(Operation& operation) {
    const mlir::Value result = operation.getResult(0);
    const NumberType type = getNumberType(result.getType());
    const mlir::Attribute value = operation.getAttr("value");
    if (getOperationName(operation) == "ub.poison")
        return defineValue(result, [type](const Indices&) { return makeZeroLiteral(type); });
    const auto elements = mlir::dyn_cast<mlir::DenseElementsAttr>(value);
    defineValue(result, [=](const Indices& lane) {
        return elements ? buildConstantLookup(elements, lane) : convertConstant(value, type);
    });
}

void Translator::addAffineValue(Operation& operation) {
    const Indices results =
        applyAffineMap(getAffineMapAttribute(operation, "map"), getValues(operation.getOperands()));
    defineValue(operation.getResult(0), [&](const Indices&) {
        return buildMinMax(getOperationName(operation) == "affine.max" ? "max" : "min", results);
    });
}

/// Only calls of declarations with the types of math.h's functions are left after inlining.
void Translator::addCall(Operation& operation) {
    const auto callee = operation.getAttrOfType<mlir::FlatSymbolRefAttr>("callee");
    const std::string name = callee.getValue().str();
    std::optional<Expression> value;
    try {
        if (name != "min" && name != "max")
            value = makeCall(name, getValues(operation.getOperands()));
    } catch (const InputError&) {
        value.reset();
    }
    if (!value || value->type != getNumberType(operation.getResult(0).getType()).scalar)
        throw InputError("a call of @" + name);
    defineValue(operation.getResult(0), [&](const Indices&) { return *value; });
}

void Translator::addAssertion(Operation& operation) {
    const Expression condition = getValue(operation.getOperand(0));
    if (operation.getParentOp() != function_.operation || !isIndexLike(condition))
        throw InputError("an assertion that is not about the sizes alone");
    routine_.assumptions.push_back(condition);
}

void Translator::addArithmetic(Operation& operation) {
    const auto isNumeric = [](mlir::Type type) {
        return type.isIntOrIndexOrFloat() || mlir::isa<mlir::VectorType>(type);
    };
    if (operation.getNumResults() != 1 || operation.getNumOperands() == 0 ||
        !llvm::all_of(operation.getOperandTypes(), isNumeric) ||
        !isNumeric(operation.getResult(0).getType()))
        throw InputError("the operation " + getOperationName(operation));
    if (operation.hasAttr("roundingmode"))
        throw InputError(getOperationName(operation) + " with a rounding mode");
    ArithmeticOp arithmetic{getArithmeticName(getOperationName(operation)),
                            getNumberType(operation.getResult(0).getType()),
                            getNumberType(operation.getOperand(0).getType())};
    if (const auto predicate = operation.getAttrOfType<mlir::IntegerAttr>("predicate"))
        arithmetic.predicate = predicate.getInt();
    if (const mlir::Attribute flags = operation.getAttr("overflowFlags"))
        arithmetic.mayWrap = !printToString(flags).contains("nsw");
    Indices dummyOperands; // Rejects an unknown vector operation here, not where it is used.
    for (const mlir::Type type : operation.getOperandTypes())
        dummyOperands.push_back(makeZeroLiteral(getNumberType(type)));
    buildArithmeticExpression(arithmetic, dummyOperands);
    defineValue(operation.getResult(0), [this, &operation, arithmetic](const Indices& lane) {
        Indices operands;
        for (const mlir::Value operand : operation.getOperands())
            operands.push_back(getValue(operand, lane));
        // A product of two literals would be rounded before it is added.
        if (arithmetic.name == "vector.fma" && operands[0].kind == Kind::Constant) {
            const Expression factor =
                makeVariableReference(routine_, addVariable("t", operands[0].type));
            emitAssignment(factor, std::exchange(operands[0], factor));
        }
        return buildArithmeticExpression(arithmetic, operands);
    });
}

std::size_t Translator::addVariable(const std::string& name, ScalarType type,
                                    const Indices& sizes) {
    routine_.variables.push_back({name.empty() ? "t" : name, type, {sizes.begin(), sizes.end()}});
    return privateVariables_.emplace_back(routine_.variables.size() - 1);
}

void Translator::emitAssignment(const Expression& target, const Expression& value) {
    if (target.kind != Kind::Variable)
        throw InputError("a store to a constant");
    stmts_.push_back(makeAssignStmt(target, value, sourceLocation_));
    lastStoreTimes_[target.index] = ++currentTime_;
}

Translator::StmtList Translator::collectStmts(const EmitCallback& emitBody) {
    StmtList outerStmts = std::exchange(stmts_, {});
    const auto savedLaneCache = laneCache_;
    emitBody();
    laneCache_ = savedLaneCache;
    return std::exchange(stmts_, std::move(outerStmts));
}

bool Translator::isIndexLike(const Expression& value) const {
    return !isFloating(value.type) &&
           (value.kind != Kind::Variable || indexVariables_.contains(value.index)) &&
           std::ranges::all_of(value.operands,
                               [&](const auto& operand) { return isIndexLike(operand); });
}

/// Returns a temporary that holds `value`, or `value` itself if it is cheap to repeat and cannot
/// change.
Expression Translator::bindToTemporary(const Expression& value, const std::string& name) {
    constexpr std::size_t maxNodeCount = 100;
    const bool isTemporary = value.kind == Kind::Variable && value.operands.empty() &&
                             singleAssignmentVariables_.contains(value.index);
    if (value.kind == Kind::Constant || isTemporary ||
        (isIndexLike(value) && countExpressionNodes(value) <= maxNodeCount))
        return value;
    Expression temporary = makeVariableReference(
        routine_, *singleAssignmentVariables_.insert(addVariable(name, value.type)).first);
    emitAssignment(temporary, value);
    return temporary;
}

/// A scalar is computed immediately, and a vector wherever its lanes are used.
void Translator::defineValue(mlir::Value value, const LaneFunction& computeLane) {
    if (!mlir::isa<mlir::VectorType>(value.getType())) {
        const Expression scalar = bindToTemporary(computeLane({}), getSourceName(value));
        scalars_[value] = scalar;
        return;
    }
    getVectorShape(value.getType());
    vectors_[value] = [this, value, computeLane,
                       definitionLocation = sourceLocation_](const Indices& indices) {
        const std::string useLocation = std::exchange(sourceLocation_, definitionLocation);
        Expression element = bindToTemporary(computeLane(indices), getSourceName(value));
        sourceLocation_ = useLocation;
        return element;
    };
}

/// A scalar is the same in all lanes.
Expression Translator::getValue(mlir::Value value, const Indices& lane) {
    if (const auto scalar = scalars_.find(value); scalar != scalars_.end())
        return scalar->second;
    if (!vectors_.contains(value))
        throw InputError("a value of type " + printToString(value.getType()));
    std::pair<const void*, std::string> key(value.getAsOpaquePointer(), "");
    for (const Expression& index : lane)
        key.second += getStructuralKey(index) + ',';
    if (const auto it = laneCache_.find(key); it != laneCache_.end())
        return it->second;
    return laneCache_[key] = vectors_.lookup(value)(lane);
}

Indices Translator::getValues(mlir::ValueRange values) {
    Indices result;
    for (const mlir::Value value : values)
        result.push_back(getValue(value));
    return result;
}

/// Returns `staticValues`, with each dynamic entry replaced by the next of `dynamicValues`.
Indices Translator::getMixedValues(const std::vector<long>& staticValues,
                                   mlir::ValueRange dynamicValues) {
    Indices result;
    for (std::size_t dynamicIndex = 0; const long staticValue : staticValues)
        result.push_back(mlir::ShapedType::isDynamic(staticValue)
                             ? getValue(dynamicValues[dynamicIndex++])
                             : makeIndexConstant(staticValue));
    return result;
}

} // namespace lw
