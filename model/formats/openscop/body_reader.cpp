#include "model/formats/openscop/body_reader.h"

#include "model/formats/openscop/identifiers.h"
#include "model/kernel/body_parser.h"
#include "model/support/errors.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <expected>

namespace lw::openscop {
namespace {

/// Adds the accesses whose values must be integers, for C to accept `expression`.
void collectIntegerAccesses(const Expression& expression, bool mustBeInteger,
                            std::set<std::size_t>& accesses) {
    if (expression.kind == Expression::Kind::Element && mustBeInteger)
        accesses.insert(expression.index);
    const Operator opcode = expression.opcode;
    const bool needsIntegers = opcode == Operator::Remainder || isShift(opcode) ||
                               isBitwise(opcode) || expression.function == "abs";
    const bool propagatesType =
        isRingOperator(opcode) || opcode == Operator::Divide || isMinOrMax(expression);
    for (const Expression& operand : expression.operands) {
        const bool isSelectedValue =
            expression.kind == Expression::Kind::Select && &operand != &expression.operands.front();
        collectIntegerAccesses(
            operand, needsIntegers || (mustBeInteger && (propagatesType || isSelectedValue)),
            accesses);
    }
}

std::expected<Body, std::string> tryParseBody(const Kernel& kernel, const Statement& statement,
                                              const std::string& text) {
    try {
        return parseBody(kernel, statement, text);
    } catch (const DiagnosticError& error) {
        return std::unexpected(error.getDiagnostic().message);
    }
}

/// Returns the arrays that must hold integers. All undeclared arrays of `kernel` must be integers.
std::set<std::size_t> findIntegerArrays(const Kernel& kernel,
                                        const std::vector<std::optional<std::string>>& texts) {
    std::set<std::size_t> arrays;
    for (std::size_t index = 0; const Statement& statement : kernel.statements) {
        const std::string text = texts[index++].value_or("");
        if (text.find_first_of("%&|^~<>") == std::string::npos && !text.contains("abs"))
            continue;
        std::set<std::size_t> accesses;
        for (const Assignment& assignment :
             tryParseBody(kernel, statement, text).value_or(Body())) {
            collectIntegerAccesses(assignment.value, false, accesses);
            if (assignment.condition)
                collectIntegerAccesses(*assignment.condition, false, accesses);
        }
        for (const std::size_t access : accesses)
            arrays.insert(statement.accesses[access].array);
    }
    return arrays;
}

/// Returns a sentence on the types that were assumed; empty if there are none.
std::string assignElementTypes(Kernel& kernel, const std::vector<std::optional<std::string>>& texts,
                               const std::map<std::string, ScalarType>& declaredTypes) {
    for (Array& array : kernel.arrays)
        array.type =
            declaredTypes.contains(array.name) ? declaredTypes.at(array.name) : ScalarType::Int32;
    const std::set<std::size_t> integerArrays = findIntegerArrays(kernel, texts);
    std::vector<std::string> integerLabels;
    bool hasAssumedType = false;
    for (std::size_t index = 0; index < kernel.arrays.size(); ++index) {
        Array& array = kernel.arrays[index];
        if (declaredTypes.contains(array.name))
            continue;
        hasAssumedType = true;
        if (integerArrays.contains(index))
            integerLabels.push_back(array.label);
        else
            array.type = ScalarType::Double;
    }
    if (!hasAssumedType)
        return {};
    return fmt::format("The file declares no element types, so runs and C code use {}.",
                       integerLabels.empty() ? "double"
                                             : fmt::format("int for {}, and otherwise double",
                                                           joinStrings(integerLabels, ", ")));
}

/// Clan does not run the preprocessor, so PolyBench's macros reach the bodies. Returns the macros
/// that were replaced, by their definitions for double.
std::vector<std::string> expandMathMacros(std::vector<std::optional<std::string>>& texts) {
    const std::map<std::string, std::string> definitions{
        {"SCALAR_VAL", ""}, {"SQRT_FUN", "sqrt"}, {"EXP_FUN", "exp"}, {"POW_FUN", "pow"}};
    std::set<std::string> usedMacros;
    for (std::optional<std::string>& text : texts) {
        if (!text)
            continue;
        std::string& body = *text;
        for (const std::string& identifier : collectIdentifiers(body))
            if (definitions.contains(identifier))
                usedMacros.insert(identifier);
        body = replaceIdentifiers(body, definitions);
    }
    return {usedMacros.begin(), usedMacros.end()};
}

} // namespace

std::vector<ProgramNote> readBodies(Kernel& kernel,
                                    const std::vector<std::optional<std::string>>& texts,
                                    const std::map<std::string, ScalarType>& declaredTypes) {
    constexpr std::size_t maxListedBodies = 3;
    std::vector<std::optional<std::string>> expandedTexts = texts;
    const std::vector<std::string> macros =
        declaredTypes.empty() ? expandMathMacros(expandedTexts) : std::vector<std::string>();
    std::vector<ProgramNote> notes;
    if (std::string note = assignElementTypes(kernel, expandedTexts, declaredTypes); !note.empty())
        notes.emplace_back(std::move(note));
    if (!macros.empty())
        notes.emplace_back(fmt::format("They also use PolyBench's definition of {} for double.",
                                       joinStrings(macros, ", ")));
    std::size_t rejectedCount = 0;
    for (std::size_t index = 0; Statement& statement : kernel.statements) {
        const std::optional<std::string>& text = expandedTexts[index++];
        if (!text)
            continue;
        if (std::expected<Body, std::string> body = tryParseBody(kernel, statement, *text))
            statement.body = *std::move(body);
        else if (++rejectedCount <= maxListedBodies)
            notes.emplace_back(fmt::format("The body of {}, {}, is not used: {}.", statement.label,
                                           quoteExcerpt(*text), body.error()));
    }
    if (rejectedCount > maxListedBodies)
        notes.emplace_back(fmt::format("In all, {} bodies are not used.", rejectedCount));
    if (rejectedCount > 0)
        notes.emplace_back("Such a statement is scheduled by its access relations alone, and runs "
                           "with a synthetic body.");
    return notes;
}

} // namespace lw::openscop
