#include "model/formats/polly/lifted_bodies.h"

#include "model/analysis/schedule_import.h"
#include "model/formats/polly/straight_line_code.h"
#include "model/polyhedral/isl_tools.h"
#include "model/support/limits.h"
#include "model/support/text.h"

#include <algorithm>

namespace lw {
namespace {

std::vector<LiftedLine> parseLiftedCode(const JsonField& field) {
    field["code"].checkElementCount(limits::maxBodyTokens);
    std::vector<LiftedLine> code;
    for (const JsonField& lineField : field["code"].getElements()) {
        LiftedLine& line = code.emplace_back(lineField.parseWith(
            [&](const std::string& text) { return parseLiftedLine(text, code.size()); }));
        const char* key = line.isAccess() ? "accesses" : "parameters";
        if ((!line.isAccess() && line.operation != "parameter") || !field.hasKey(key))
            continue;
        const Json& indexMapping = field[key].getValue();
        if (!indexMapping.is_array() || line.index >= indexMapping.size() ||
            !indexMapping[line.index].is_number_unsigned())
            field[key].throwInputError("must have a number for each one that the code uses");
        line.index = indexMapping[line.index];
    }
    return code;
}

/// The scalar that holds an input, which is added on its first use.
std::size_t getOrAddInputScalar(const LiftedLine& line, Kernel& kernel) {
    const std::string name = '%' + line.text; // Unlike any name in a relation.
    const auto it = std::ranges::find(kernel.arrays, name, &Array::name);
    if (it != kernel.arrays.end())
        return it - kernel.arrays.begin();
    std::set<std::string> usedNames(kernel.parameters.begin(), kernel.parameters.end());
    for (const Statement& statement : kernel.statements)
        usedNames.insert(statement.iterators.begin(), statement.iterators.end());
    for (const Array& array : kernel.arrays)
        usedNames.insert(array.label);
    kernel.arrays.push_back({name, makeUniqueName(toIdentifier(line.text), usedNames), line.type});
    return kernel.arrays.size() - 1;
}

void convertInputToRead(LiftedLine& line, Kernel& kernel, Statement& statement) {
    const std::size_t array = getOrAddInputScalar(line, kernel);
    line.operation = "read";
    line.index =
        std::ranges::find(statement.accesses, array, &Access::array) - statement.accesses.begin();
    if (line.index == statement.accesses.size())
        statement.accesses.push_back(
            {AccessKind::Read, array,
             normalizeRelation(
                 kernel, statement,
                 callIsl(isl_map_from_domain, (*statement.domain).space().universe_set()))});
}

} // namespace

std::vector<std::string> readLiftedBodies(const std::vector<JsonField>& fields, Kernel& kernel) {
    std::vector<std::optional<std::vector<LiftedLine>>> codeByStatement(fields.size());
    std::vector<std::string> notes;
    for (std::size_t index = 0; index < fields.size(); ++index) {
        Statement& statement = kernel.statements[index];
        if (fields[index].hasKey("obstacle")) {
            notes.push_back(statement.label + " keeps a synthetic body, because it has " +
                            fields[index]["obstacle"].getString() + '.');
            continue;
        }
        for (LiftedLine& line : codeByStatement[index].emplace(parseLiftedCode(fields[index]))) {
            if (line.operation == "input")
                convertInputToRead(line, kernel, statement);
            if (line.isAccess() && line.index < statement.accesses.size())
                kernel.arrays[statement.accesses[line.index].array].type = line.type;
        }
    }
    for (std::size_t index = 0;
         const std::optional<std::vector<LiftedLine>>& code : codeByStatement) {
        Statement& statement = kernel.statements[index++];
        if (code)
            statement.body = withErrorContext("the lifted body of " + statement.label, [&] {
                return foldStraightLineCode(*code, kernel, statement);
            });
    }
    return notes;
}

} // namespace lw
