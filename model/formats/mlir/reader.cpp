#include "model/expression/polynomial.h"
#include "model/formats/c/shapes.h"
#include "model/formats/common/frontend.h"
#include "model/formats/common/kernel_order.h"
#include "model/formats/common/source_outline.h"
#include "model/formats/common/strided_layout.h"
#include "model/formats/mlir/mlir.h"
#include "model/lifting/routine_json.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <expected>
#include <ranges>
#include <utility>

namespace lw {
namespace {

/// `refusal` has the keys "refusal" and "refused_at", which is "FIRST-LAST:COLUMN".
ProgramNote describeRefusal(const std::string& functionName, const Json& refusal) {
    const std::string sourceLocation = refusal.at("refused_at");
    InputLocation location{.line = getLineRange(sourceLocation).value_or(LineRange()).first};
    const std::string_view column =
        std::string_view(sourceLocation).substr(sourceLocation.find(':') + 1);
    std::from_chars(column.begin(), column.end(), location.column);
    ProgramNote note{
        replaceControlCharacters(fmt::format(
            "{} at line {}:{}: {}", functionName.empty() ? "the code" : '@' + functionName,
            location.line, location.column, refusal.at("refusal").get<std::string>())),
        location};
    note.contexts = {functionName};
    return note;
}

/// The strides of the memref arguments that have a layout. For timing, a dynamic stride is the
/// smallest that encloses the static ones, in row-major order.
StrideTable collectStrides(const Routine& routine, const Json& ports) {
    StrideTable table;
    for (const Json& port : ports) {
        const auto array = std::ranges::find_if(routine.variables, [&](const Variable& variable) {
            return variable.isArgument && port.at("name") == variable.name;
        });
        // A memref of vectors has more dimensions than strides.
        if (!port.contains("strides") || array == routine.variables.end() ||
            port["strides"].size() != array->sizes.size())
            continue;
        const auto getSize = [&](std::size_t axis) {
            return Polynomial(array->sizes[axis].value_or(makeIntegerConstant(1)));
        };
        std::vector<Expression> strides(array->sizes.size());
        Polynomial extent(1);
        for (long maxStride = 0; const auto [axis, stride] : std::views::enumerate(port["strides"]))
            if (!stride.is_null()) {
                strides[axis] = makeIntegerConstant(stride, ScalarType::Int64);
                if (stride > maxStride)
                    extent = getSize(axis) * Polynomial(maxStride = stride);
            }
        for (std::size_t axis = strides.size(); axis-- > 0;)
            if (port["strides"][axis].is_null())
                strides[axis] = std::exchange(extent, extent * getSize(axis)).toExpression();
        table[array - routine.variables.begin()] = std::move(strides);
    }
    return table;
}

void attachConstants(LiftResult& liftResult, const Json& ports) {
    for (const Json& port : ports) {
        const auto array =
            std::ranges::find_if(liftResult.kernel.arrays, [&](const Array& candidate) {
                return candidate.storage == Storage::Argument && port.at("name") == candidate.name;
            });
        if (!port.contains("contents") || array == liftResult.kernel.arrays.end())
            continue;
        if (port["contents"].is_null())
            liftResult.notes.push_back(fmt::format(
                "The file omits the values of the constant {}, so generated ones are used.",
                array->label));
        else
            array->hexContents =
                std::make_shared<const std::string>(port["contents"].get<std::string>());
    }
}

/// The error is a refusal like those of the front end.
using LiftOutcome = std::expected<LiftResult, Json>;

LiftOutcome liftEntry(const Json& entry) {
    const auto refuse = [](const std::string& reason, const Json& sourceLocation) {
        return std::unexpected(Json{{"refusal", reason}, {"refused_at", sourceLocation}});
    };
    if (entry.contains("refusal"))
        return refuse(entry["refusal"], entry.at("refused_at"));
    const Json& ports = entry.at("interface").at("arrays");
    LiftResult liftResult;
    try {
        Routine routine = parseRoutineJson(JsonField(entry.at("routine")));
        makeVariableNamesUnique(routine);
        liftResult = liftStrided(routine, collectStrides(routine, ports));
    } catch (const InputError& error) {
        return refuse(error.what(), entry.at("origin"));
    } catch (const LimitExceeded& error) {
        return refuse(error.what(), entry.at("origin"));
    }
    for (const Statement& statement : liftResult.kernel.statements)
        if (!statement.unsupportedReason.empty())
            return refuse(statement.unsupportedReason, getLineRange(statement)
                                                           ? Json(statement.sourceLocations.front())
                                                           : entry.at("origin"));
    // Buffers and vectors that belong to one iteration need not be kept for all of them.
    for (Array& array : liftResult.kernel.arrays)
        if (array.storage == Storage::Scratch && !array.sizes.empty() && !array.sizes.front())
            array.storage = Storage::Private;
    attachConstants(liftResult, ports);
    return liftResult;
}

/// By the "id" of an entry, which is the same in each run of the front end.
using LiftCache = std::map<std::string, LiftOutcome>;

/// Lifts the entries that `cache` lacks, and adds those that fail to `rejections`. Returns whether
/// there were any.
bool collectRejections(const Json& entries, LiftCache& cache, Json& rejections) {
    const std::size_t previousCount = rejections.size();
    for (const Json& entry : entries)
        if (const std::string id = entry.value("id", ""); !id.empty() && !cache.contains(id))
            if (const LiftOutcome& outcome = cache[id] = liftEntry(entry); !outcome)
                rejections[id] = outcome.error();
    return rejections.size() > previousCount;
}

/// Adds the kernels to `program`, and returns a note for each entry that is not one.
std::vector<ProgramNote> addKernels(Json& entries, LiftCache cache, Program& program) {
    std::vector<ProgramNote> reasons;
    std::vector<Program::Entry> regions;
    std::set<std::string> names; // Modules within the file may use one name twice.
    for (Json& entry : entries) {
        auto cached = cache.extract(entry.value("id", ""));
        LiftOutcome outcome = cached ? std::move(cached.mapped()) : liftEntry(entry);
        if (entry.contains("interface"))
            entry["name"] = *names.insert(makeUniqueName(entry.at("name"), names)).first;
        const std::string name = entry.at("name");
        if (!outcome) {
            reasons.push_back(describeRefusal(name, outcome.error()));
            continue;
        }
        for (const std::string& note : outcome->notes)
            program.notes.emplace_back(
                fmt::format("@{}: {}", replaceControlCharacters(name), note));
        outcome->kernel.name = name;
        (entry.contains("region") ? regions : program.entries)
            .push_back({std::make_shared<const Kernel>(std::move(outcome->kernel))});
    }
    // Among equally deep nests, a whole function is a better default than the driver that calls it.
    program.entries.append_range(regions);
    return reasons;
}

Program buildMlirProgram(Json frontendOutput, LiftCache cache) {
    constexpr std::size_t maxListedReasons = 10;
    Program program;
    std::vector<ProgramNote> unsupportedReasons;
    try {
        unsupportedReasons =
            addKernels(frontendOutput.at(mlirFunctionsKey), std::move(cache), program);
    } catch (const Json::exception&) {
        throw InputError("the saved MLIR front-end output is malformed");
    }
    if (program.entries.empty()) {
        std::vector<std::string> reasons;
        for (const ProgramNote& reason : unsupportedReasons | std::views::take(maxListedReasons))
            reasons.push_back(reason.message);
        throw UnsupportedInput(reasons.empty() ? "the file has no func.func with a body"
                                               : "no function in the file can be modelled: " +
                                                     joinStrings(reasons, "; "));
    }
    for (const ProgramNote& reason : unsupportedReasons)
        program.notes.emplace_back(reason).message.insert(0, "Not modelled: ");
    moveDeepestEntryToFront(program);
    program.document = std::make_shared<const Json>(std::move(frontendOutput));
    return program;
}

} // namespace

Json runMlirFrontend(const std::string& mode, const std::string& input,
                     const ReadOptions& options) {
    const ToolResult reply = runFrontend(options.runTool, {.toolName = "loopwright-mlir",
                                                           .arguments = {mode},
                                                           .input = input,
                                                           .stopToken = options.stopToken});
    if (reply.exitStatus != 0)
        throw InputError(parseFrontendMessage(reply.errorOutput));
    return parseJson(reply.output);
}

Program openMlir(std::string text, const ReadOptions& options) {
    if (text.starts_with("ML") && text.contains('\0'))
        throw UnsupportedInput("the file is MLIR bytecode; convert it to text with mlir-opt");
    if (!text.contains('\n'))
        std::ranges::replace(text, '\r', '\n');
    std::erase(text, '\r');
    // The front end cannot tell what lifting will reject. Each further run splits those kernels.
    constexpr int maxSplitCount = 6;
    Json output = runMlirFrontend("module", text, options);
    if (output.contains("respelled_text"))
        text = output["respelled_text"];
    const bool isRespelled = output.erase("respelled_text") > 0;
    LiftCache cache;
    Json rejections = Json::object();
    for (int splitCount = 0; splitCount < maxSplitCount &&
                             collectRejections(output.at(mlirFunctionsKey), cache, rejections);
         ++splitCount)
        output = runMlirFrontend(
            "split",
            fmt::format("{}\n{}", rejections.dump(-1, ' ', false, Json::error_handler_t::replace),
                        text),
            options);
    Program program = buildMlirProgram(std::move(output), std::move(cache));
    if (isRespelled)
        program.notes.emplace_back(
            "The file has the syntax of another MLIR release. The source and "
            "its exports are shown in the syntax of MLIR 22.");
    program.text = std::move(text);
    return program;
}

Program readMlir(Json frontendOutput) {
    return buildMlirProgram(std::move(frontendOutput), {});
}

const Json& findMlirKernel(const Program& program, const std::string& name) {
    for (const Json& entry : program.document->at(mlirFunctionsKey))
        if (entry.contains("interface") && entry.at("name") == name)
            return entry;
    throw InputError("the source has no function @" + name);
}

} // namespace lw
