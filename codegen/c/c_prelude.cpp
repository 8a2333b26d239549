#include "codegen/c/c_prelude.h"

#include "codegen/c/thread_state.h"
#include "codegen/c/vector_prelude.h"
#include "model/expression/expression_visitors.h"
#include "model/kernel/body_text.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace lw {
namespace {

std::string defineMultiplyAdd(std::string_view name, ScalarType type, bool isDropIn) {
    const char* builtinName = type == ScalarType::Float ? "__builtin_fmaf" : "__builtin_fma";
    // A function keeps the contraction setting of its definition, and a macro does not.
    if (isDropIn)
        return fmt::format("static inline {0} {1}({0} a, {0} b, {0} c) {{ return a * b + c; }}\n",
                           getCTypeName(type), name);
    return fmt::format("{2}\n"
                       "#define {0}(a, b, c) {1}(a, b, c)\n"
                       "#else\n"
                       "#define {0}(a, b, c) ((a) * (b) + (c))\n"
                       "#endif\n",
                       name, builtinName, targetHasFmaDirective);
}

std::map<std::string, std::string> makeScalarDefinitions(bool isDropIn) {
    std::map<std::string, std::string> definitions{
        {"FMA", defineMultiplyAdd("FMA", ScalarType::Double, isDropIn)},
        {"FMAF", defineMultiplyAdd("FMAF", ScalarType::Float, isDropIn)},
        {std::string(indexCheckName),
         fmt::format("static inline long {}(long i, long size) {{\n  if (i < 0 || i >= size) "
                     "__builtin_trap();\n  return i;\n}}\n",
                     indexCheckName)},
        {"floord", "static inline long floord(long a, long b) { return a / b - (a % b < 0); }\n"}};
    using enum ScalarType;
    for (const ScalarType type : {Int32, UInt32, Int64, UInt64, Float, Double})
        for (const auto& [function, symbol] : {std::pair{"min", '<'}, {"max", '>'}}) {
            const std::string name = getHelperFunctionName(function, type);
            definitions[name] =
                fmt::format("static inline {0} {1}({0} a, {0} b) {{ return a {2} b ? a : b; }}\n",
                            getCTypeName(type), name, symbol);
        }
    for (const auto& [type, integerType] : {std::pair{Float, Int32}, {Double, Int64}}) {
        const std::string name = getHelperFunctionName(std::string(bitCastName), integerType);
        definitions[name] = fmt::format("static inline {0} {1}({2} x) {{\n  {0} n = 0;\n  "
                                        "__builtin_memcpy(&n, &x, sizeof n);\n  return n;\n}}\n",
                                        getCTypeName(integerType), name, getCTypeName(type));
    }
    return definitions;
}

} // namespace

std::string formatDiagnosticPragmas(const TaskNest& nest) {
    bool hasIntegerOperation = false;
    bool hasLocalStorage = std::ranges::any_of(nest.buffers, [](const TaskBuffer& memory) {
        return memory.kind != TaskBuffer::Kind::Argument;
    });
    for (const Task& task : nest.tasks)
        for (const Assignment& assignment : task.body) {
            hasLocalStorage |= task.isVector || assignment.target.kind == Expression::Kind::Local;
            hasIntegerOperation |= assignment.condition || !isFloating(assignment.target.type);
            forEachEvaluatedNode(assignment, [&](const Expression& subexpression) {
                hasIntegerOperation |=
                    subexpression.kind == Expression::Kind::Select ||
                    (!isFloating(subexpression.type) && !subexpression.operands.empty());
            });
        }
    std::string text =
        "#ifdef __clang__\n#pragma clang diagnostic ignored \"-Weverything\"\n#else\n";
    const auto ignoreWarnings = [&](std::initializer_list<std::string_view> warnings) {
        for (const std::string_view warning : warnings)
            text += fmt::format("#pragma GCC diagnostic ignored \"-W{}\"\n", warning);
    };
    ignoreWarnings({"aggressive-loop-optimizations", "array-bounds", "shadow", "stringop-overflow",
                    "unused-parameter"});
    if (hasLocalStorage)
        ignoreWarnings(
            {"maybe-uninitialized", "uninitialized", "unused-but-set-variable", "unused-variable"});
    if (hasIntegerOperation)
        ignoreWarnings({"bool-compare", "bool-operation", "div-by-zero", "int-in-bool-context",
                        "logical-not-parentheses", "overflow", "parentheses",
                        "shift-count-negative", "shift-count-overflow", "sign-compare",
                        "tautological-compare", "type-limits"});
    return text + "#endif\n";
}

std::set<std::string> collectIdentifiers(std::string_view code) {
    std::set<std::string> names;
    for (const auto* identifierStart = code.begin(); identifierStart != code.end();) {
        const auto* identifierEnd =
            std::find_if_not(identifierStart, code.end(), isIdentifierCharacter);
        names.emplace(identifierStart, identifierEnd);
        identifierStart = std::find_if(identifierEnd, code.end(), isIdentifierCharacter);
    }
    return names;
}

Prelude::Prelude(const TaskNest& nest) : definitions_(makeScalarDefinitions(nest.isDropIn)) {
    std::set<long> widths;
    std::size_t timeLength = 1;
    for (const Task& task : nest.tasks) {
        timeLength = std::max(timeLength, task.originalTime.size());
        if (task.isVector && widths.insert(task.laneCounts.back()).second)
            definitions_.merge(buildVectorDefinitions(task.laneCounts.back(), nest.isDropIn));
    }
    if (nest.isDropIn)
        definitions_.merge(defineThreadStateHelpers(timeLength));
}

std::set<std::string> Prelude::getDefinedNames() const {
    std::set<std::string> definedNames;
    for (const auto& [name, definition] : definitions_)
        definedNames.insert(name);
    return definedNames;
}

std::string Prelude::formatDefinitions(const std::set<std::string>& usedNames) const {
    std::string text;
    std::set<std::string> emittedNames;
    const std::function<void(const std::string&)> emitDefinition = [&](const std::string& name) {
        if (!definesName(name) || !emittedNames.insert(name).second)
            return;
        std::ranges::for_each(collectIdentifiers(definitions_.at(name)), emitDefinition);
        text += definitions_.at(name);
    };
    std::ranges::for_each(usedNames, emitDefinition);
    return text.contains("vector_size") ? std::string(vectorPreamble) + text : text;
}

} // namespace lw
