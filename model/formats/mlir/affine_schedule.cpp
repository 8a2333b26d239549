#include "model/formats/mlir/affine_schedule.h"

#include "model/formats/mlir/affine_text.h"
#include "model/formats/mlir/mlir.h"
#include "model/kernel/affine_value.h"
#include "model/kernel/schedule_export.h"
#include "model/lifting/ast_conversion.h"
#include "model/lifting/routine_json.h"
#include "model/polyhedral/index_text.h"
#include "model/steps/reschedule.h"
#include "model/steps/step.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace lw {
namespace {

using Kind = Expression::Kind;

constexpr std::string_view mapKeyword = "affine_map";
constexpr std::string_view setKeyword = "affine_set";

std::vector<std::string> splitTrimmedFields(std::string_view text, char separator) {
    std::vector<std::string> fields;
    std::istringstream stream{std::string(text)};
    for (std::string field; std::getline(stream, field, separator);)
        if (!trimWhitespace(field).empty())
            fields.emplace_back(trimWhitespace(field));
    return fields;
}

/// MLIR discards the names of symbols. Each must be the name of a parameter, or `sN` for parameter
/// N.
std::vector<std::size_t> resolveSymbolParameters(const std::string& attribute,
                                                 const Kernel& kernel) {
    const std::size_t bracketPosition = attribute.find('[');
    std::vector<std::size_t> parameterIndices;
    if (bracketPosition == std::string::npos)
        return parameterIndices;
    const std::vector<std::string>& names = kernel.parameters;
    for (const std::string& symbol : splitTrimmedFields(
             attribute.substr(bracketPosition + 1, attribute.find(']') - bracketPosition - 1),
             ',')) {
        auto parameterIndex =
            static_cast<std::size_t>(std::ranges::find(names, symbol) - names.begin());
        for (std::size_t index = 0; parameterIndex == names.size() && index < names.size(); ++index)
            parameterIndex = symbol == 's' + std::to_string(index) ? index : parameterIndex;
        if (parameterIndex == names.size())
            throw InputError(fmt::format("the symbol {} is not a parameter; the parameters are: {}",
                                         quoteExcerpt(symbol),
                                         names.empty() ? "none" : joinStrings(names, ", ")));
        parameterIndices.push_back(parameterIndex);
    }
    return parameterIndices;
}

/// The results of a map or the condition of a set, over the statement's iterations.
std::vector<isl::pw_aff> convertAffineAttribute(const std::string& attribute,
                                                const Json& frontendOutput, const Kernel& kernel,
                                                const Statement& statement) {
    if (frontendOutput.contains("error"))
        throw InputError(replaceControlCharacters(frontendOutput["error"].get<std::string>()));
    const std::size_t dimensionCount = frontendOutput["dimensions"];
    if (dimensionCount != statement.iterators.size())
        throw InputError(fmt::format("the attribute has {} dimensions, but {} has {} iterators",
                                     dimensionCount, statement.label, statement.iterators.size()));
    const std::vector<std::size_t> parameters = resolveSymbolParameters(attribute, kernel);
    const auto resolveVariable = [&](const Expression& subexpression) {
        if (subexpression.kind != Kind::Variable)
            return subexpression;
        return subexpression.index < dimensionCount
                   ? makeVariable(Kind::Iterator, subexpression.index, subexpression.type)
                   : makeVariable(Kind::Parameter,
                                  parameters.at(subexpression.index - dimensionCount),
                                  subexpression.type);
    };
    std::vector<isl::pw_aff> values;
    for (const Expression& expression :
         parseRoutineJson(JsonField(frontendOutput["routine"])).assumptions) {
        const std::optional<isl::pw_aff> value =
            toAffineValue(rewriteExpression(expression, resolveVariable), kernel.parameters,
                          (*statement.domain).space());
        if (!value)
            throw InputError("the attribute is semi-affine: it multiplies or divides by a symbol");
        values.push_back(*value);
    }
    return values;
}

struct AffineScheduleEntry {
    std::size_t statement = 0;
    std::vector<std::string> attributes; ///< A map, and perhaps a set.
};

AffineScheduleEntry parseScheduleEntry(const std::string& text, const Kernel& kernel) {
    const auto getTextBefore = [&](std::size_t end, std::string_view separator,
                                   std::size_t begin = 0) {
        const std::string_view field =
            trimWhitespace(std::string_view(text).substr(begin, end - begin));
        if (end == std::string::npos || !field.ends_with(separator))
            throw InputError(quoteExcerpt(text) +
                             " does not have the form STATEMENT: affine_map<...> "
                             "[if affine_set<...>]");
        return std::string(trimWhitespace(field.substr(0, field.size() - separator.size())));
    };
    const std::size_t mapPosition = text.find(mapKeyword);
    const std::size_t setPosition = text.find(setKeyword, mapPosition);
    AffineScheduleEntry entry{mapPosition == 0 && kernel.statements.size() == 1
                                  ? 0
                                  : findStatement(kernel, getTextBefore(mapPosition, ":"))};
    if (setPosition == std::string::npos)
        entry.attributes = {text.substr(mapPosition)};
    else
        entry.attributes = {getTextBefore(setPosition, "if", mapPosition),
                            text.substr(setPosition)};
    return entry;
}

/// Formats `times` as a function, since a relation would print its divisions as constraints.
std::string formatIslFunction(const Statement& statement, isl::pw_multi_aff times) {
    for (unsigned index = 0; index < statement.iterators.size(); ++index)
        times = callIsl(isl_pw_multi_aff_set_dim_id, times, isl_dim_in, index,
                        makeIslId(statement.iterators[index]));
    return extractBraceContents(formatIslObject(
        callIsl(isl_pw_multi_aff_set_tuple_id, times, isl_dim_in, makeIslId(statement.label))));
}

std::string translateScheduleToIsl(std::string_view entryList, const Kernel& kernel,
                                   const ToolRunner& runTool) {
    if (entryList.starts_with('{') && entryList.ends_with('}'))
        entryList = entryList.substr(1, entryList.size() - 2);
    std::vector<AffineScheduleEntry> entries;
    Json attributes = Json::array();
    for (const std::string& text : splitTrimmedFields(entryList, ';'))
        std::ranges::copy(entries.emplace_back(parseScheduleEntry(text, kernel)).attributes,
                          std::back_inserter(attributes));
    const Json frontendOutputs =
        runMlirFrontend("affine", attributes.dump(-1, ' ', false, Json::error_handler_t::replace),
                        {.runTool = runTool});
    return withBudget(analysisBudget, "the step", [&] {
        std::vector<std::string> relations;
        auto frontendOutput = frontendOutputs.begin();
        for (const AffineScheduleEntry& entry : entries) {
            const Statement& statement = kernel.statements[entry.statement];
            isl::pw_multi_aff times = makeMultiAff((*statement.domain).space(), {});
            for (const std::string& attribute : entry.attributes)
                for (const isl::pw_aff& value : withErrorContext(quoteExcerpt(attribute), [&] {
                         return convertAffineAttribute(attribute, *frontendOutput++, kernel,
                                                       statement);
                     }))
                    times = attribute.starts_with(mapKeyword)
                                ? times.flat_range_product(value)
                                : times.intersect_domain(callIsl(isl_pw_aff_non_zero_set, value));
            relations.push_back(formatIslFunction(statement, times));
        }
        return "schedule { " + joinStrings(relations, "; ") + " }";
    });
}

class AffinePrinter {
public:
    AffinePrinter(const Kernel& kernel, const Statement& statement)
        : kernel_(kernel), statement_(statement),
          printer_((*statement.domain).space().universe_set(), statement.iterators) {}

    std::string formatAffineMap(const isl::multi_aff& times) {
        std::vector<std::string> results;
        for (int index = 0; std::cmp_less(index, times.size()); ++index)
            results.push_back(formatAstExpression(formatAffineExpression,
                                                  printer_.buildExpression(times.at(index))));
        return fmt::format("{}<{} -> ({})>", mapKeyword, consumeHeader(),
                           joinStrings(results, ", "));
    }

    std::string formatAffineSet(const isl::basic_set& basicSet) {
        const std::string constraints =
            formatAstExpression(formatAffineConstraints, printer_.buildCondition(basicSet));
        return fmt::format("{}<{} : ({})>", setKeyword, consumeHeader(), constraints);
    }

private:
    std::string formatAstExpression(decltype(formatAffineExpression)& formatter,
                                    const isl::ast_expr& expression) {
        const std::vector<std::string>& parameters = kernel_.parameters;
        const IdentifierResolver lookup = [&](const std::string& name) {
            const std::optional<std::size_t> position = IndexPrinter::findCoordinateIndex(name);
            return makeVariable(
                position ? Kind::Iterator : Kind::Parameter,
                position.value_or(std::ranges::find(parameters, name) - parameters.begin()),
                ScalarType::Int64);
        };
        const std::optional<std::string> text =
            formatter(convertAstExpression(expression, lookup, DivisionMode::Floor),
                      [&](const Expression& operand) {
                          if (operand.kind == Kind::Iterator)
                              return AffineName{getDimensionName(operand.index), true};
                          usedSymbols_.insert(operand.index);
                          return AffineName{getSymbolName(operand.index)};
                      });
        if (!text)
            throw LimitExceeded("the schedule cannot be expressed as affine maps");
        return *text;
    }

    static bool isKeyword(const std::string& name) {
        return name == "mod" || name == "floordiv" || name == "ceildiv";
    }

    std::string getDimensionName(std::size_t index) const {
        const std::string& name = statement_.iterators[index];
        return isKeyword(name) ? name + '$' : name;
    }

    std::string getSymbolName(std::size_t index) const {
        const std::string& name = kernel_.parameters[index];
        return isKeyword(name) ? 's' + std::to_string(index) : name;
    }

    std::string consumeHeader() {
        std::vector<std::string> dimensions;
        while (dimensions.size() < statement_.iterators.size())
            dimensions.push_back(getDimensionName(dimensions.size()));
        std::vector<std::string> symbols;
        for (const std::size_t index : std::exchange(usedSymbols_, {}))
            symbols.push_back(getSymbolName(index));
        return '(' + joinStrings(dimensions, ", ") + ')' +
               (symbols.empty() ? "" : '[' + joinStrings(symbols, ", ") + ']');
    }

    const Kernel& kernel_;
    const Statement& statement_;
    IndexPrinter printer_;
    std::set<std::size_t> usedSymbols_;
};

} // namespace

std::string translateAffineSchedules(const std::string& script, const Kernel& kernel,
                                     const ToolRunner& runTool) {
    if (!script.contains(mapKeyword))
        return script;
    std::vector<std::string> edits;
    for (const std::string& edit : splitEdits(script)) {
        std::vector<std::string> steps = splitSteps(edit);
        for (std::string& text : steps) {
            if (!text.contains(mapKeyword))
                continue;
            if (const Step step = parseStep(text); step.verb == "schedule")
                text = withErrorContext("step " + quoteExcerpt(text), [&] {
                    std::string islStep = translateScheduleToIsl(
                        std::get<std::string>(step.arguments.back()), kernel, runTool);
                    if (step.arguments.size() > 1)
                        islStep.insert(islStep.find(' '), " only");
                    return islStep;
                });
        }
        edits.push_back(joinStrings(steps, "; "));
    }
    return joinStrings(edits, "\n");
}

std::string formatAffineScheduleStep(const Variant& variant) {
    const std::vector<isl::multi_aff> times = computeTimeVectors(variant.schedule);
    std::vector<std::string> entries;
    for (std::size_t index = 0;
         const ScheduledStatement& scheduledStatement : variant.schedule.scheduledStatements) {
        const Statement& statement = variant.kernel->statements[scheduledStatement.statement];
        AffinePrinter printer(*variant.kernel, statement);
        const std::string mapEntry =
            statement.label + ": " + printer.formatAffineMap(times[index++]);
        if ((*statement.domain).is_subset(*scheduledStatement.instances))
            entries.push_back(mapEntry);
        else
            callIsl(isl_set_compute_divs, (*scheduledStatement.instances).gist(*statement.domain))
                .foreach_basic_set([&](const isl::basic_set& basicSet) {
                    entries.push_back(mapEntry + " if " + printer.formatAffineSet(basicSet));
                });
    }
    return "schedule {\n  " + joinStrings(entries, ";\n  ") + "\n}";
}

} // namespace lw
