#include "model/analysis/schedule_import.h"
#include "model/formats/polly/array_table.h"
#include "model/formats/polly/jscop.h"
#include "model/formats/polly/lifted_bodies.h"
#include "model/history/imported_steps.h"
#include "model/kernel/array_dimensions.h"
#include "model/kernel/body_parser.h"
#include "model/kernel/lanes.h"
#include "model/kernel/schedule_export.h"
#include "model/steps/step.h"
#include "model/support/limits.h"
#include "model/support/text.h"

#include <algorithm>

namespace lw {
namespace {

isl::set readContext(const std::string& text) {
    const isl::set context = parseSet(text);
    // Old versions of Polly write "{ [] }".
    if (context.tuple_dim() != 0)
        throw InputError("must constrain only parameters, as in \"[n] -> { : n >= 0 }\"");
    if (getParameterNames(context.space()).size() > limits::maxDimensions)
        throw LimitExceeded("has more than " + std::to_string(limits::maxDimensions) +
                            " parameters");
    if (context.is_empty())
        throw InputError("allows no value of the parameters");
    return context.params();
}

void readDomain(const std::string& text, const Kernel& kernel, Statement& statement) {
    const isl::set parsedDomain = parseSet(text);
    if (isTrue(isl_set_is_params(parsedDomain.get())))
        throw InputError("must be a set of iterations, as in \"{ S[i] : 0 <= i < 10 }\"");
    const isl::set domain =
        normalizeSet(kernel, parsedDomain).intersect_params(*kernel.context).coalesce();
    if (!isTrue(isl_set_is_bounded(domain.get())))
        throw InputError("is unbounded, so its loops would never end");
    statement.domain = domain;
    std::set<std::string> usedNames(kernel.parameters.begin(), kernel.parameters.end());
    for (unsigned index = 0; index < domain.tuple_dim(); ++index) {
        const char* name = isl_set_get_dim_name(parsedDomain.get(), isl_dim_set, index);
        statement.iterators.push_back(makeUniqueName(
            name != nullptr ? toIdentifier(name) : 'i' + std::to_string(index), usedNames));
        usedNames.insert(statement.iterators.back());
    }
}

Access readAccess(const JsonField& field, const Kernel& kernel, const Statement& statement,
                  ArrayTable& arrays) {
    const std::string& kind = field["kind"].getString();
    if (kind != "read" && kind != "write")
        field["kind"].throwInputError(quoteExcerpt(kind) + R"( is neither "read" nor "write")");
    return field["relation"].parseWith([&](const std::string& text) {
        const isl::map relation = parseMap(text);
        if (!relation.has_range_tuple_id())
            throw InputError("names no array");
        return Access{
            kind == "read" ? AccessKind::Read : AccessKind::Write,
            arrays.getOrAddArray(relation.range_tuple_id().name(), relation.range_tuple_dim()),
            normalizeRelation(kernel, statement, relation)};
    });
}

/// Polly's model holds only for the parameter values in `assumptionText`. Assumptions that only
/// exclude overflow at huge or negative sizes are ignored, since they would slow every analysis.
isl::set applyAssumptions(const isl::set& context, const std::string& assumptionText) {
    constexpr long maxTypicalSize = 1L << 24;
    const isl::set restrictedContext =
        callIsl(isl_set_align_params,
                context.intersect(parseSet(assumptionText).params()).coalesce(), context.space());
    if (!restrictedContext.space().is_equal(context.space()))
        throw InputError("must have the parameters of the context");
    isl::set typicalValues = context;
    for (std::size_t index = 0; index < getParameterNames(context.space()).size(); ++index) {
        typicalValues =
            callIsl(isl_set_lower_bound_val, typicalValues, isl_dim_param, index, makeIslValue(0));
        typicalValues = callIsl(isl_set_upper_bound_val, typicalValues, isl_dim_param, index,
                                makeIslValue(maxTypicalSize));
    }
    return typicalValues.is_subset(restrictedContext) || restrictedContext.is_empty()
               ? context
               : restrictedContext;
}

ParameterProduct readProduct(const JsonField& field, const Kernel& kernel) {
    const Json& indices = field.getValue();
    const auto isParameter = [&](const Json& index) {
        return index.is_number_unsigned() && index < kernel.parameters.size();
    };
    if (!std::ranges::contains(std::array{2U, 3U}, field.getElements().size()) ||
        !std::ranges::all_of(indices, isParameter))
        field.throwInputError("expected the positions of two or three parameters");
    const auto getParameter = [&](std::size_t index) {
        return (*kernel.context).space().param_aff_on_domain(makeIslId(kernel.parameters[index]));
    };
    return {indices[0], getParameter(indices[1]),
            indices.size() == 3 ? getParameter(indices[2])
                                : makeConstantAff((*kernel.context).space(), 1)};
}

Kernel readJscopKernel(const JsonField& root, const JsonField& extensionJson,
                       std::vector<ProgramNote>& notes) {
    Kernel kernel;
    kernel.name = root.hasKey("name") ? root["name"].getString() : "kernel";
    kernel.context = root["context"].parseWith(readContext);
    if (extensionJson.hasKey("assumed"))
        kernel.context = extensionJson["assumed"].parseWith(
            [&](const std::string& text) { return applyAssumptions(*kernel.context, text); });
    kernel.parameters = getParameterNames((*kernel.context).space());
    if (extensionJson.hasKey("products"))
        for (const JsonField& field : extensionJson["products"].getElements())
            kernel.products.push_back(readProduct(field, kernel));
    ArrayTable arrays(root.hasKey("arrays") ? root : extensionJson, kernel);
    root["statements"].checkElementCount(limits::maxStatements);
    for (const JsonField& field : root["statements"].getElements()) {
        Statement statement{field["name"].getString()};
        field["domain"].parseWith(
            [&](const std::string& text) { readDomain(text, kernel, statement); });
        field["accesses"].checkElementCount(limits::maxAccessesPerStatement);
        for (const JsonField& access : field["accesses"].getElements())
            statement.accesses.push_back(readAccess(access, kernel, statement, arrays));
        kernel.statements.push_back(std::move(statement));
    }
    if (kernel.statements.empty())
        root["statements"].throwInputError("the list is empty");
    labelStatements(kernel.statements);
    kernel.arrays = arrays.buildArrays(kernel);
    notes.append_range(checkDeclaredShapes(kernel, arrays.getDeclaredShapes()));
    inferArrayDimensions(kernel);
    return kernel;
}

/// `fields` holds one schedule for each statement.
std::vector<isl::map> readScheduleMaps(const std::vector<JsonField>& fields, const Kernel& kernel) {
    std::vector<isl::map> scheduleMaps;
    scheduleMaps.reserve(kernel.statements.size());
    for (const Statement& statement : kernel.statements)
        scheduleMaps.push_back(fields[scheduleMaps.size()].parseWith([&](const std::string& text) {
            const isl::map relation = normalizeRelation(kernel, statement, parseMap(text));
            checkTimeRelation(kernel, statement, relation);
            return relation;
        }));
    return scheduleMaps;
}

std::vector<JsonField> getPerStatementFields(const JsonField& listField, const Kernel& kernel) {
    std::vector<JsonField> fields = listField.getElements();
    if (fields.size() != kernel.statements.size())
        listField.throwInputError("must have one entry for each statement: expected " +
                                  std::to_string(kernel.statements.size()) + ", found " +
                                  std::to_string(fields.size()));
    return fields;
}

void readBodies(const JsonField& listField, Kernel& kernel) {
    for (std::size_t index = 0; const JsonField& field : getPerStatementFields(listField, kernel)) {
        Statement& statement = kernel.statements[index++];
        if (!field.getValue().is_null())
            statement.body = field.parseWith(
                [&](const std::string& text) { return parseBody(kernel, statement, text); });
    }
}

bool matchesScheduleMaps(const Variant& variant, const std::vector<isl::map>& scheduleMaps) {
    const std::vector<isl::map> variantMaps =
        computeTimeRelations({variant.kernel, expandLanes(variant.schedule)});
    for (std::size_t index = 0; index < variantMaps.size(); ++index) {
        const isl::set domain = *variant.kernel->statements[index].domain;
        if (variantMaps[index].range_tuple_dim() != scheduleMaps[index].range_tuple_dim() ||
            !variantMaps[index].intersect_domain(domain).is_equal(
                scheduleMaps[index].intersect_domain(domain)))
            return false;
    }
    return true;
}

/// Restores the saved steps up to the first that fails, then adds steps that give the file's
/// schedule if the result differs from it.
void restoreSteps(const JsonField& stepsField, const std::vector<isl::map>& scheduleMaps,
                  Program& program) {
    Program::Entry& entry = program.entries.front();
    Variant variant = makeBaselineVariant(entry.kernel);
    const auto appendEdit = [&](const std::string& script) {
        entry.edits.push_back({entry.currentEdit++, script});
    };
    for (const JsonField& field : stepsField.getElements()) {
        const std::string& step = field.getString();
        try {
            variant = applyScript(variant, step);
        } catch (const InputError& error) {
            program.notes.emplace_back(std::string("The saved history ends early, at ") +
                                       error.what() + '.');
            break;
        }
        appendEdit(step);
    }
    if (matchesScheduleMaps(variant, scheduleMaps))
        return;
    const ImportedSteps imported =
        importSchedule(variant, buildScheduleFromTimes(*entry.kernel, scheduleMaps));
    if (imported.steps.empty())
        return;
    std::ranges::for_each(imported.steps, appendEdit);
    program.notes.emplace_back(
        "The schedule was edited after the export. It is kept, as the last steps of the history.");
}

Program readJscopDocument(const JsonField& root) {
    const Json emptyObject = Json::object();
    const JsonField extensionJson =
        root.hasKey(jscopExtensionKey) ? root[jscopExtensionKey] : JsonField(emptyObject);
    if (root.hasKey(jscopExtensionKey) &&
        extensionJson["version"].getValue() != jscopExtensionVersion)
        extensionJson["version"].throwInputError("Loopwright reads only version " +
                                                 std::to_string(jscopExtensionVersion));

    Program program;
    Kernel kernel = readJscopKernel(root, extensionJson, program.notes);
    std::vector<JsonField> schedules;
    for (const JsonField& statement : root["statements"].getElements())
        schedules.push_back(statement["schedule"]);
    const std::vector<isl::map> scheduleMaps = readScheduleMaps(schedules, kernel);

    if (extensionJson.hasKey("lifted"))
        program.notes.append_range(
            readLiftedBodies(getPerStatementFields(extensionJson["lifted"], kernel), kernel));
    if (extensionJson.hasKey("bodies"))
        readBodies(extensionJson["bodies"], kernel);
    const bool hasHistory = extensionJson.hasKey("original");
    kernel.originalSchedule = buildScheduleFromTimes(
        kernel, hasHistory ? readScheduleMaps(
                                 getPerStatementFields(extensionJson["original"], kernel), kernel)
                           : scheduleMaps);

    program.entries.push_back({std::make_shared<const Kernel>(std::move(kernel))});
    if (hasHistory)
        restoreSteps(extensionJson["steps"], scheduleMaps, program);
    return program;
}

} // namespace

Program readJscop(const Json& document) {
    return withBudget(analysisBudget, "the kernel",
                      [&] { return readJscopDocument(JsonField(document)); });
}

} // namespace lw
