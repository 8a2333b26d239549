#include "model/formats/c/nest_reader.h"

#include "model/analysis/legality.h"
#include "model/analysis/reductions.h"
#include "model/expression/expression_visitors.h"
#include "model/expression/polynomial.h"
#include "model/formats/c/base_pointer_conditions.h"
#include "model/formats/c/bindings_json.h"
#include "model/formats/c/index_slices.h"
#include "model/formats/c/shapes.h"
#include "model/lifting/lift.h"
#include "model/lifting/routine_json.h"
#include "model/polyhedral/isl_context.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>

namespace lw {
namespace {

/// Whether the first subscript of some access to variable `variableIndex` satisfies `predicate`.
bool hasFirstSubscript(const Routine& routine, std::size_t variableIndex,
                       bool (*predicate)(const Expression&)) {
    bool hasMatch = false;
    forEachStmt(routine.body, [&](const Stmt& stmt) {
        for (const Expression* root : {&stmt.target, &stmt.value, &stmt.condition})
            forEachNode(*root, [&](const Expression& node) {
                hasMatch |= node.kind == Expression::Kind::Variable &&
                            node.index == variableIndex && !node.operands.empty() &&
                            predicate(node.operands.front());
            });
    });
    return hasMatch;
}

/// Whether the first subscript of some access to the array is not affine.
bool hasIndirectRows(const Kernel& kernel, std::size_t arrayIndex) {
    bool hasMatch = false;
    for (const Statement& statement : kernel.statements) {
        const auto checkNode = [&](const Expression& node) {
            hasMatch |= node.kind == Expression::Kind::Element && !node.operands.empty() &&
                        statement.accesses[node.index].array == arrayIndex &&
                        node.operands.front().function == indexCheckName;
        };
        for (const Assignment& assignment : statement.body.value_or(Body())) {
            checkNode(assignment.target);
            forEachEvaluatedNode(assignment, checkNode);
        }
    }
    return hasMatch;
}

/// Whether the array's type or the subscripts' type bounds the subscripts.
bool isBoundedByType(const Routine& routine, std::size_t variableIndex, const Binding& binding) {
    if (binding.valueKind == Binding::ValueKind::Array ||
        binding.valueKind == Binding::ValueKind::Constant)
        return true;
    const std::optional<Expression>& length = routine.variables[variableIndex].sizes.front();
    return length && Polynomial(*length).getConstant() > UINT8_MAX &&
           !hasFirstSubscript(routine, variableIndex, [](const Expression& subscript) {
               return subscript.type != ScalarType::UInt8;
           });
}

/// Lifting keeps the arguments in order, as parameters or as arrays.
void bindVariables(const Routine& routine, const Json& bindingsJson, Kernel& kernel,
                   CKernel& nest) {
    const std::vector<Binding> bindings = bindingsJson;
    if (bindings.size() != routine.variables.size())
        throw InputError(fmt::format("the nest has {} variables but {} bindings",
                                     routine.variables.size(), bindings.size()));
    for (std::size_t index = 0; index < bindings.size(); ++index) {
        const Variable& variable = routine.variables[index];
        const std::size_t arrayIndex = nest.arrayBindings.size();
        if (!variable.isArgument) {
            if (!bindings[index].text.empty())
                nest.liveOutInductionVariables.insert(bindings[index].text);
        } else if (arrayIndex < kernel.arrays.size() &&
                   kernel.arrays[arrayIndex].name == variable.name) {
            if (hasIndirectRows(kernel, arrayIndex) &&
                !isBoundedByType(routine, index, bindings[index]))
                nest.unboundedArrays[arrayIndex] = generateSubscriptScan(routine, bindings, index);
            if (kernel.arrays[arrayIndex].isFlatInFile ||
                (variable.sizes.size() == 1 &&
                 hasFirstSubscript(routine, index, [](const Expression& subscript) {
                     return subscript.kind == Expression::Kind::Binary &&
                            subscript.type == ScalarType::Int32;
                 })))
                nest.narrowIndexArrays.insert(arrayIndex);
            nest.arrayBindings.push_back(bindings[index]);
        } else {
            if (bindingsJson[index].contains("usual"))
                kernel.defaultParameterValues.emplace_back(
                    kernel.parameters.at(nest.parameterBindings.size()),
                    bindingsJson[index]["usual"]);
            nest.parameterBindings.push_back(bindings[index]);
            nest.parameterTypes.push_back(variable.type);
        }
    }
    nest.hasUnsignedVariable =
        std::ranges::contains(routine.variables, ScalarType::UInt32, &Variable::type);
    nest.exitValueLines = generateExitValueLines(routine, bindings);
    nest.basePointerConditions = findBasePointerConditions(routine, bindings);
}

/// Makes `claimedSchedule`, which has the file's OpenMP loops, the original schedule if it is
/// proved legal. A `reduction` clause enables reassociation only if `reductionVariables` covers
/// every floating-point reduction.
bool applyOpenMpSchedule(Kernel& kernel, const Schedule& claimedSchedule,
                         const std::set<std::string>& reductionVariables) {
    Kernel candidate = kernel;
    bool areAllReductionsDeclared = true;
    runWithinBudget(analysisBudget, "finding the reductions", [&] {
        for (const Statement& statement : kernel.statements)
            for (const Reduction& reduction : findAllReductions(kernel, statement))
                if (const Array& array = kernel.arrays[statement.accesses[reduction.write].array];
                    isFloating(array.type)) {
                    candidate.fastMathFlags.allowReassociation = true;
                    areAllReductionsDeclared &= reductionVariables.contains(array.name);
                }
    });
    candidate.fastMathFlags.allowReassociation &= areAllReductionsDeclared;
    if (checkLegality({std::make_shared<const Kernel>(candidate), claimedSchedule}, 0).legality !=
        Legality::Legal)
        return false;
    kernel = std::move(candidate);
    kernel.originalSchedule = claimedSchedule;
    return true;
}

class NestReader {
public:
    NestReader(Program& program, CSource& source) : program_(program), source_(source) {}

    /// Adds each nest as one kernel if it can be lifted, and otherwise its sub-nests.
    void addNests(const Json& nests) {
        for (const Json& nest : nests) {
            UnmodelledLoop loop{nest.at("function"),
                                {nest.at("lines").at(0), nest.at("lines").at(1)},
                                nest.value("construct", "")};
            loop.constructLine = nest.value("construct_line", loop.lines.first);
            if (loop.unsupportedConstruct.empty())
                try {
                    addNest(nest, loop);
                } catch (const InputError& error) {
                    loop.unsupportedConstruct = error.what();
                } catch (const LimitExceeded& error) {
                    loop.unsupportedConstruct = error.what();
                }
            if (loop.unsupportedConstruct.empty())
                continue;
            const bool isTooDeep = loop.unsupportedConstruct == "loops that nest too deeply";
            if (isTooDeep || !nest.contains("sequence") || nest.at("parts").empty())
                source_.unmodelledLoops.push_back(std::move(loop));
            // The inner loops are barely within the depth limit, and each would exhaust its
            // analysis budget.
            if (!isTooDeep)
                addNests(nest.at("parts"));
        }
    }

private:
    ByteRange parseByteRange(const Json& offsets) const {
        const ByteRange bytes{offsets.at(0), offsets.at(1)};
        if (bytes.begin > bytes.end || bytes.end > program_.text.size())
            throw InputError(
                fmt::format("the byte range {}-{} is outside the file", bytes.begin, bytes.end));
        return bytes;
    }

    std::string makeUniqueKernelName(const std::string& functionName) const {
        std::string name = functionName;
        for (int suffix = 2; std::ranges::contains(source_.kernels, name, &CKernel::name); ++suffix)
            name = functionName + '.' + std::to_string(suffix);
        return name;
    }

    /// If lifting meets an unsupported construct, records it in `loop` and adds no kernel.
    void addNest(const Json& nest, UnmodelledLoop& loop) {
        Routine routine = parseRoutineJson(JsonField(nest.at("routine")));
        routine.name = makeUniqueKernelName(loop.functionName);
        routine.signedOverflowMayWrap = true; // No macro reveals -fwrapv.
        makeVariableNamesUnique(routine);
        setObjectExtents(routine, nest.at("bindings"));
        inferArrayShapes(routine);
        LiftResult liftResult = liftRoutine(routine);
        Kernel& kernel = liftResult.kernel;
        for (const Statement& statement : kernel.statements)
            if (!statement.unsupportedReason.empty()) {
                loop.unsupportedConstruct = statement.unsupportedReason;
                loop.constructLine = getLineRange(statement).value_or(loop.lines).first;
                return;
            }
        CKernel cKernel{routine.name, loop.functionName, loop.lines,
                        parseByteRange(nest.at("text"))};
        if (!nest.at("marks").empty())
            cKernel.scopPragmaRange = parseByteRange(nest.at("marks"));
        cKernel.helperOffset =
            parseByteRange(Json::array({nest.at("helpers_at"), cKernel.textRange.begin})).begin;
        cKernel.assumptions = nest.value("assumptions", Json::array());
        cKernel.hasStrictAliasing = !std::ranges::contains(source_.flags, "-fno-strict-aliasing");
        cKernel.checksum = nest.value("checksum", "");
        cKernel.threadCountExpression = nest.value("thread_count", "");
        cKernel.referenceUnavailableReason = nest.value("reference_obstacle", "");
        for (const Json& range : nest.value("outer_directives", Json::array()))
            cKernel.outerDirectives.push_back(parseByteRange(range));
        bindVariables(routine, nest.at("bindings"), kernel, cKernel);
        inferDefaultSizes(kernel);
        cKernel.hasUnmodelledThreads =
            liftResult.declaredParallelSchedule &&
            !applyOpenMpSchedule(kernel, *liftResult.declaredParallelSchedule,
                                 nest.value("reductions", Json::array()));
        source_.kernels.push_back(std::move(cKernel));
        program_.entries.push_back({std::make_shared<const Kernel>(std::move(kernel))});
    }

    /// The declared size of an array object, unlike that of an array parameter, is its true extent.
    static void setObjectExtents(Routine& routine, const Json& bindings) {
        for (std::size_t index = 0; Variable& variable : routine.variables) {
            const bool isObject =
                bindings.at(index++).get<Binding>().aliasClass == Binding::AliasClass::Object;
            const std::optional<Expression> size =
                variable.sizes.empty() ? std::nullopt : variable.sizes.front();
            if (size && (isObject || !variable.isArgument))
                variable.objectExtent = Polynomial(*size).getConstant();
        }
    }

    Program& program_;
    CSource& source_;
};

} // namespace

void readNests(const Json& nests, Program& program, CSource& source) {
    NestReader(program, source).addNests(nests);
    std::vector<std::string> sequentialNests;
    for (const CKernel& nest : source.kernels)
        if (nest.hasUnmodelledThreads)
            sequentialNests.push_back(
                fmt::format("{} ({})", nest.name, formatLineRange(nest.lines)));
    if (!sequentialNests.empty())
        program.notes.emplace_back(
            fmt::format("An OpenMP loop that is not proved parallel is shown as sequential, in {}. "
                        "The baseline "
                        "is timed with its threads, and an export without steps keeps it.",
                        joinStrings(sequentialNests, ", ")));
}

} // namespace lw
