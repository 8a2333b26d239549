#include "model/formats/common/strided_layout.h"
#include "model/formats/mlir/argument_guard.h"
#include "model/formats/mlir/mlir.h"
#include "model/formats/mlir/mlir_format.h"
#include "model/formats/mlir/nest_writer.h"
#include "model/formats/mlir/outlined_text.h"
#include "model/formats/mlir/overlap_guard_attribute.h"
#include "model/formats/mlir/value_writer.h"
#include "model/formats/mlir/writer_support.h"
#include "model/kernel/access_functions.h"
#include "model/kernel/parameters.h"
#include "model/lifting/preserved_maps.h"
#include "model/polyhedral/isl_tools.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <climits>
#include <utility>

namespace lw {
namespace {

/// The names of the SSA values that `text` mentions.
std::set<std::string> findValueNames(const std::string& text) {
    std::set<std::string> names;
    for (auto start = text.begin(); (start = std::find(start, text.end(), '%')) != text.end();) {
        const auto end = std::find_if_not(start + 1, text.end(), isIdentifierCharacter);
        names.emplace(std::exchange(start, end), end);
    }
    return names;
}

/// Lowers `variant` to a routine whose subscripts are in the order of the declared axes.
GeneratedLoops lowerVariant(const Variant& variant, const LoopGenerator& generateLoops,
                            const SourceMapTable& parallelLoops,
                            const std::vector<bool>& isWideParameter) {
    GeneratedLoops loops = generateLoops(variant, parallelLoops);
    restoreDeclaredAxes(loops.lowered, *variant.kernel);
    addRangeAssumptions(loops.lowered.routine, *variant.kernel, isWideParameter);
    return loops;
}

/// A memref has no negative indices, so the context is restricted to the sizes at which none is
/// accessed.
Variant excludeNegativeSubscripts(Variant variant) {
    Kernel kernel = *variant.kernel;
    const ParameterValues defaultValues = chooseParameters(kernel, {}, SizePurpose::Display);
    runWithinBudget(analysisBudget, "checking the subscripts", [&] {
        for (const Statement& statement : kernel.statements)
            for (const Access& access : statement.accesses) {
                const Array& array = kernel.arrays[access.array];
                if (array.storage != Storage::Argument || access.isIndirect)
                    continue;
                const isl::set elements = getAccessedElementMap(statement, access).range();
                const isl::set negativeElements =
                    elements.subtract(callIsl(isl_set_nat_universe, elements.space()));
                if (!fixParameters(negativeElements, kernel, defaultValues).is_empty())
                    throw LimitExceeded(array.label +
                                        " has negative subscripts, which no memref can have");
                kernel.context = (*kernel.context).subtract(negativeElements.params()).coalesce();
            }
    });
    variant.kernel = std::make_shared<const Kernel>(std::move(kernel));
    return variant;
}

/// The function's arguments are the parameters and then the arrays, as in the exported C.
std::string writeStandaloneFunction(const Exploration& exploration, const GeneratedLoops& loops) {
    const LoweredRoutine& loweredRoutine = loops.lowered;
    const Kernel& kernel = *exploration.variant.kernel;
    const RoutineArguments arguments(loweredRoutine.routine, kernel);
    FunctionBuilder builder({});
    addHeaderComments(builder, exploration);
    builder.addHeaderComment("The arguments must not overlap.");
    std::vector<GuardedMemref> guardedMemrefs;
    std::vector<std::string> declarations;
    for (std::size_t index = 0; index < kernel.parameters.size(); ++index) {
        if (std::ranges::contains(kernel.products, index, &ParameterProduct::parameter))
            continue;
        const std::string name = builder.makeUniqueName(kernel.parameters[index]);
        declarations.push_back(name + ": index");
        if (const auto it = arguments.parameters.find(kernel.parameters[index]);
            it != arguments.parameters.end())
            builder.indices[it->second] = {name};
    }
    for (std::size_t index = 0; index < kernel.arrays.size(); ++index) {
        const Array& array = kernel.arrays[index];
        if (array.storage != Storage::Argument)
            continue;
        const std::size_t variable = loweredRoutine.arrayVariables[index];
        const std::string name = builder.makeUniqueName(array.label);
        const bool isValue = array.sizes.empty() && !isWritten(kernel, index);
        Memref memref = makeMemref(loweredRoutine.routine.variables[variable]);
        memref.name = name;
        declarations.push_back(name + ": " + (isValue ? formatMlirType(array.type) : memref.type));
        if (isValue)
            builder.values[variable] = {name, array.type};
        else
            builder.memrefs[variable] = memref;
        if (!isValue && isAccessed(kernel, index))
            guardedMemrefs.push_back(
                {.memref = memref,
                 .rank = loweredRoutine.routine.variables[variable].sizes.size(),
                 .elementBytes = getByteSize(array.type),
                 .isWritten = isWritten(kernel, index)});
    }
    if (const std::optional<std::string> isDisjoint = emitDisjointnessTest(builder, guardedMemrefs))
        builder.addLine(fmt::format(R"(cf.assert {}, "the arguments overlap" {{{}}})", *isDisjoint,
                                    overlapGuardAttribute));
    writeLoopNest(builder, loops);
    builder.addLine("return");
    std::string text;
    std::set<std::string> symbols;
    for (const auto& [name, type] : builder.callees)
        text += fmt::format("func.func private @{}{}\n", *symbols.insert(name).first, type);
    return text + fmt::format("func.func @{}({}) {{\n{}}}\n",
                              makeUniqueName(toIdentifier(kernel.name), symbols),
                              joinStrings(declarations, ", "), builder.formatBody("  "));
}

/// Writes a new body for the function that the kernel was read from.
class BodyWriter {
public:
    BodyWriter(const Exploration& exploration, const GeneratedLoops& loops, const Json& interface,
               std::string originalBody)
        : exploration_(exploration), loops_(loops), loweredRoutine_(loops.lowered),
          interface_(interface), arguments_(loops.lowered.routine, *exploration.variant.kernel),
          originalBody_(std::move(originalBody)),
          builder_(findValueNames(interface.at("values").dump() + originalBody_)),
          valueWriter_(builder_) {
        // The original loops come after the new ones, so the new loops can reuse their index names.
        builder_.reusableNames = findValueNames(originalBody_);
        for (const std::string& name : findValueNames(interface.at("values").dump()))
            builder_.reusableNames.erase(name);
    }

    /// Returns nullopt if the body needs something that the function does not provide.
    std::optional<std::string> writeBody(const std::string& indent) {
        addHeaderComments(builder_, exploration_);
        if (!interface_.at("is_plain") || !bindArrays() || !bindParameters())
            return std::nullopt;
        const bool isGuarded = emitGuard();
        if (!allocateResults())
            return std::nullopt;
        writeLoopNest(builder_, loops_);
        addReturn();
        if (isGuarded) {
            builder_.addLine("^original:");
            builder_.addLine(originalBody_);
        }
        return builder_.callees.empty() ? std::optional(builder_.formatBody(indent)) : std::nullopt;
    }

private:
    static std::string getPortText(const Json& port, const char* key) {
        return replaceControlCharacters(port.at(key).get<std::string>());
    }

    static bool isTensor(const Json& port) {
        return getPortText(port, "type").starts_with("tensor");
    }

    static bool isVector(const Json& port) {
        return getPortText(port, "type").starts_with("vector");
    }

    /// The kernel accesses a vector as an array. Returns that array's memref.
    const Memref& allocateVectorBuffer(const Json& port) {
        Memref& memref = builder_.memrefs[getVariableIndex(port)] = makeMemref(getVariable(port));
        memref.name = builder_.defineValue("memref.alloca() : " + memref.type, port.at("name"));
        return memref;
    }

    std::string emitOriginIndices(const Json& port) {
        return valueWriter_.emitIndexList(
            std::vector(getVariable(port).sizes.size(), makeIntegerConstant(0)));
    }

    /// Lifting may have split a dimension into rows.
    bool hasDeclaredRank(const Json& port) const {
        return getVariable(port).sizes.size() ==
               (isVector(port)
                    ? static_cast<std::size_t>(std::ranges::count(getPortText(port, "type"), 'x'))
                    : port.at("shape").size());
    }

    std::size_t getVariableIndex(const Json& port) const {
        return arguments_.arrays.at(port.at("name"));
    }

    const Variable& getVariable(const Json& port) const {
        return loweredRoutine_.routine.variables[getVariableIndex(port)];
    }

    std::string formatTensorConstant(const Json& port) const {
        if (port.contains("definition"))
            return extractTextRange(exploration_.program->text, port["definition"]);
        return fmt::format(R"(arith.constant dense<"0x{}"> : {})", getPortText(port, "contents"),
                           getPortText(port, "type"));
    }

    bool bindArrays() {
        for (const Json& port : interface_.at("arrays")) {
            std::string name = getPortText(port, "value");
            const std::string type = getPortText(port, "buffer");
            if (!hasDeclaredRank(port))
                return false;
            if (isVector(port)) {
                const Memref& memref = allocateVectorBuffer(port);
                builder_.addLine(fmt::format("vector.transfer_write {}, {}[{}] : {}, {}", name,
                                             memref.name, emitOriginIndices(port),
                                             getPortText(port, "type"), memref.type));
                continue;
            }
            if (name.starts_with('@') && isTensor(port))
                name = builder_.defineValue(formatTensorConstant(port), port.at("name"));
            if (name.starts_with('@'))
                name = builder_.defineValue(fmt::format("memref.get_global {} : {}", name, type),
                                            port.at("name"));
            else if (isTensor(port))
                name = builder_.defineValue(
                    fmt::format("bufferization.to_buffer {} read_only : {} to {}", name,
                                getPortText(port, "type"), type),
                    port.at("name"));
            buffers_[getPortText(port, "value")] = name;
            if (type.empty())
                builder_.values[getVariableIndex(port)] = {name, getVariable(port).type};
            else
                builder_.memrefs[getVariableIndex(port)] = {name, type, getPortText(port, "flat"),
                                                            port.at("is_index")};
        }
        return true;
    }

    /// The front end lists the parameters in the kernel's order.
    bool bindParameters() {
        const std::vector<std::string>& names = exploration_.variant.kernel->parameters;
        for (std::size_t parameterIndex = 0; const Json& port : interface_.at("parameters")) {
            const auto it = arguments_.parameters.find(names.at(parameterIndex++));
            if (it == arguments_.parameters.end())
                continue;
            std::string name = getPortText(port, "value");
            if (port.contains("dimension"))
                name = builder_.defineValue(
                    fmt::format("memref.dim {}, {} : {}", buffers_.at(name),
                                valueWriter_.emitIndex(makeIntegerConstant(port.at("dimension"))),
                                getPortText(port, "buffer")),
                    it->first);
            else if (!port.at("is_index"))
                name = builder_.defineValue(fmt::format("arith.index_cast{} {} : {} to index",
                                                        port.at("type") == "i1" ? "ui" : "", name,
                                                        getPortText(port, "type")),
                                            it->first);
            builder_.indices[it->second] = {name};
        }
        return builder_.indices.size() == arguments_.parameters.size();
    }

    std::vector<GuardedMemref> listGuardedMemrefs() const {
        const Kernel& kernel = *exploration_.variant.kernel;
        std::vector<GuardedMemref> memrefs;
        for (const Json& port : interface_.at("arrays")) {
            const std::size_t array =
                std::ranges::find(loweredRoutine_.arrayVariables, getVariableIndex(port)) -
                loweredRoutine_.arrayVariables.begin();
            if (getPortText(port, "buffer").empty() || isTensor(port) || !isAccessed(kernel, array))
                continue;
            const Memref& memref = builder_.memrefs.at(getVariableIndex(port));
            const ScalarType type = getVariable(port).type;
            // Explorations that earlier versions saved have neither "base" nor "strides".
            memrefs.push_back(
                {memref, port.at("shape").size(), getByteSize(type),
                 port.value("base", "memref<" +
                                        (memref.holdsIndices ? "index" : formatMlirType(type)) +
                                        '>'),
                 isWritten(kernel, array), getPortText(port, "value").starts_with('@'),
                 memref.flatType.empty() &&
                     (!port.contains("strides") || std::ranges::contains(port["strides"], Json()) ||
                      std::ranges::contains(port["shape"], Json(LONG_MIN)))});
        }
        return memrefs;
    }

    /// Branches to the original operations unless all that the schedule assumes holds. Returns
    /// false if it assumes nothing.
    bool emitGuard() {
        std::optional<std::string> condition = emitDisjointnessTest(builder_, listGuardedMemrefs());
        for (const Expression& assumption : loweredRoutine_.routine.assumptions) {
            const std::string assumptionValue = valueWriter_.emitCondition(assumption).name;
            condition = condition ? builder_.defineValue(fmt::format("arith.andi {}, {} : i1",
                                                                     *condition, assumptionValue))
                                  : assumptionValue;
        }
        if (!condition)
            return false;
        builder_.addHeaderComment(
            "The original operations run if memrefs overlap or sizes do not fit.");
        builder_.addLine(fmt::format("cf.cond_br {}, ^scheduled, ^original {{{}}}", *condition,
                                     overlapGuardAttribute));
        builder_.addLine("^scheduled:");
        return true;
    }

    bool allocateResults() {
        for (const Json& port : interface_.at("results")) {
            const Variable& variable = getVariable(port);
            if (!hasDeclaredRank(port))
                return false;
            if (isVector(port)) {
                allocateVectorBuffer(port);
                continue;
            }
            std::vector<Expression> dynamicSizes;
            for (std::size_t axis = 0; const std::optional<Expression>& size : variable.sizes) {
                if (port.at("shape").at(axis++) >= 0)
                    continue;
                if (!size)
                    return false;
                dynamicSizes.push_back(*size);
            }
            const bool isScalar = getPortText(port, "buffer").empty();
            const std::string type =
                isScalar
                    ? fmt::format("memref<{}>",
                                  port.at("is_index") ? "index" : formatMlirType(variable.type))
                    : getPortText(port, "buffer");
            builder_.memrefs[getVariableIndex(port)] = {
                builder_.defineValue(fmt::format("memref.{}({}) : {}",
                                                 isScalar ? "alloca" : "alloc",
                                                 valueWriter_.emitIndexList(dynamicSizes), type),
                                     variable.name),
                type, getPortText(port, "flat"), port.at("is_index")};
        }
        return true;
    }

    void addReturn() {
        std::vector<std::string> names;
        std::vector<std::string> types;
        for (const Json& port : interface_.at("results")) {
            const Memref& memref = builder_.memrefs.at(getVariableIndex(port));
            types.push_back(getPortText(port, "type"));
            if (isVector(port))
                names.push_back(builder_.defineValue(fmt::format(
                    "vector.transfer_read {}[{}], {} : {}, {}", memref.name,
                    emitOriginIndices(port),
                    valueWriter_.emitValue(makeIntegerConstant(0), getVariable(port).type).name,
                    memref.type, types.back())));
            else if (types.back() == "i1")
                names.push_back(valueWriter_
                                    .emitCondition(makeVariableReference(loweredRoutine_.routine,
                                                                         getVariableIndex(port)))
                                    .name);
            else if (getPortText(port, "buffer").empty())
                names.push_back(builder_.defineValue(
                    fmt::format("affine.load {}[] : {}", memref.name, memref.type)));
            else if (isTensor(port))
                names.push_back(builder_.defineValue(
                    fmt::format("bufferization.to_tensor {} restrict writable : {} to {}",
                                memref.name, memref.type, types.back())));
            else
                names.push_back(memref.name);
        }
        builder_.addLine("func.return" + (names.empty() ? ""
                                                        : ' ' + joinStrings(names, ", ") + " : " +
                                                              joinStrings(types, ", ")));
    }

    const Exploration& exploration_;
    const GeneratedLoops& loops_;
    const LoweredRoutine& loweredRoutine_;
    const Json& interface_;
    RoutineArguments arguments_;
    std::string originalBody_;
    FunctionBuilder builder_;
    ValueWriter valueWriter_;
    std::map<std::string, std::string> buffers_; ///< By the name of the argument.
};

/// Returns nullopt if the new body needs something that the function does not provide.
std::optional<std::string> replaceFunctionBody(const Exploration& exploration,
                                               const GeneratedLoops& loops, const Json& interface) {
    const std::string& text = exploration.program->text;
    const std::string prefix = text.substr(0, interface.at("body").at(0));
    const std::size_t indentStart = prefix.find_last_not_of(" \t") + 1;
    const bool startsLine = indentStart > 0 && prefix[indentStart - 1] == '\n';
    std::optional<std::string> body =
        BodyWriter(exploration, loops, interface,
                   extractTextRange(text, interface.value("original_body", interface.at("body"))))
            .writeBody(startsLine ? prefix.substr(indentStart) : "  ");
    if (!body)
        return std::nullopt;
    body->pop_back();
    return prefix.substr(0, indentStart) + (startsLine ? "" : "\n") + *body +
           text.substr(interface.at("body").at(1));
}

std::optional<std::string> replaceRegion(const Exploration& exploration,
                                         const GeneratedLoops& loops, const Json& interface) {
    const OutlinedText text(exploration.program->text, interface);
    return BodyWriter(exploration, loops, interface, text.formatOriginalBody())
        .writeBody(text.getBodyIndent())
        .transform([&](const std::string& body) {
            return text.formatFile(exploration.variant.kernel->name, body);
        });
}

std::string writeIntoSourceFile(const Exploration& exploration,
                                const LoopGenerator& generateLoops) {
    const Json& interface =
        findMlirKernel(*exploration.program, exploration.variant.kernel->name).at("interface");
    SourceMapTable parallelLoops;
    for (const Json& sourceLocation : interface.at("parallel"))
        parallelLoops[sourceLocation] = true;
    std::vector<bool> isWideParameter;
    for (const Json& port : interface.at("parameters"))
        isWideParameter.push_back(port.contains("dimension") || port.at("is_index") ||
                                  port.at("type") == "i64");
    const GeneratedLoops loops =
        lowerVariant(exploration.variant, generateLoops, parallelLoops, isWideParameter);
    const std::optional<std::string> file =
        interface.contains("outline") ? replaceRegion(exploration, loops, interface)
                                      : replaceFunctionBody(exploration, loops, interface);
    return file ? *file : writeStandaloneFunction(exploration, loops);
}

} // namespace

std::string writeMlir(const Exploration& exploration, const LoopGenerator& generateLoops) {
    if (exploration.program->format != &getMlirFormat())
        return writeStandaloneFunction(
            exploration,
            lowerVariant(excludeNegativeSubscripts(exploration.variant), generateLoops, {},
                         std::vector(exploration.variant.kernel->parameters.size(), true)));
    try {
        return writeIntoSourceFile(exploration, generateLoops);
    } catch (const Json::exception&) {
        throw InputError("the saved MLIR front-end output is malformed");
    } catch (const std::out_of_range&) {
        throw InputError("the saved MLIR front-end output does not match the kernel");
    }
}

} // namespace lw
