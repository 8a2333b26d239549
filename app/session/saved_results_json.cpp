#include "app/session/saved_results_json.h"

#include "model/formats/exploration_file.h"

#include <fmt/core.h>

#include <climits>
#include <ranges>

namespace lw {
namespace {

// These bounds keep every ratio of saved times finite, and every chart and grid drawable.
constexpr double minSavedSeconds = 1e-12;
constexpr double maxSavedNumber = 1e9;
constexpr long maxSavedCount = 1'000'000;
constexpr std::size_t maxSavedAxisLength = 16;
constexpr std::size_t maxSavedListLength = 100'000;

double readBoundedNumber(const JsonField& field, double minValue = 0,
                         double maxValue = maxSavedNumber) {
    const Json& value = field.getValue();
    if (!value.is_number() || value.get<double>() < minValue || value.get<double>() > maxValue)
        field.throwInputError(fmt::format("expected a number from {} to {}", minValue, maxValue));
    return value.get<double>();
}

long readBoundedInteger(const JsonField& field, long minValue, long maxValue = maxSavedCount) {
    const Json& value = field.getValue();
    if (!value.is_number_integer() || value.get<long>() < minValue || value.get<long>() > maxValue)
        field.throwInputError(fmt::format("expected an integer from {} to {}", minValue, maxValue));
    return value.get<long>();
}

int readPositiveCount(const JsonField& field) {
    return static_cast<int>(readBoundedInteger(field, 1));
}

bool readOptionalFlag(const JsonField& object, const char* key) {
    return object.hasKey(key) && object[key].getValue() == true;
}

std::vector<JsonField> readBoundedList(const JsonField& field,
                                       std::size_t maxCount = maxSavedListLength) {
    field.checkElementCount(maxCount);
    return field.getElements();
}

std::vector<std::string> readStringList(const JsonField& field) {
    return readBoundedList(field) | std::views::transform(&JsonField::getString) |
           std::ranges::to<std::vector<std::string>>();
}

Timing readTiming(const JsonField& field) {
    return {readBoundedNumber(field["seconds"], minSavedSeconds),
            readBoundedNumber(field["spread"]),
            static_cast<std::size_t>(readPositiveCount(field["runs"]))};
}

Json writeTiming(const Timing& timing) {
    return {{"seconds", timing.medianSeconds},
            {"spread", timing.relativeSpread},
            {"runs", timing.runCount}};
}

/// The parameter values are those of the result set, so `parameters` stays empty.
Measurement readMeasurement(const JsonField& field) {
    const std::string& referenceName = field["reference"].getString();
    if (referenceName != "source" && referenceName != "model")
        field["reference"].throwInputError(R"(expected "source" or "model")");
    Measurement measurement{
        .stage = Measurement::Stage::Done,
        .checkStatus = Measurement::CheckStatus::Verified,
        .currentTiming = readTiming(field["current"]),
        .baselineTiming = readTiming(field["baseline"]),
        .threadCount = readPositiveCount(field["threads"]),
        .usesSyntheticBodies = readOptionalFlag(field, "synthetic_bodies"),
        .usesInputFiles = readOptionalFlag(field, "input_files"),
        .referenceKind = referenceName == "source" ? ReferenceKind::Source : ReferenceKind::Model,
        .referenceNote = field.hasKey("note") ? field["note"].getString() : "",
        .isSaved = true,
        .omittedStatements = field.hasKey("omitted") ? field["omitted"].getString() : "",
        .replacesBlas = readOptionalFlag(field, "replaces_blas")};
    if (field.hasKey("tolerance")) {
        constexpr double maxError = std::numeric_limits<double>::max();
        measurement.tolerance = readBoundedNumber(field["tolerance"], 0, maxError);
        measurement.maxError = readBoundedNumber(field["largest_error"], 0, maxError);
    }
    return measurement;
}

std::optional<Measurement> readOptionalMeasurement(const JsonField& object, const char* key) {
    if (!object.hasKey(key))
        return std::nullopt;
    return readMeasurement(object[key]);
}

/// Sets `object[key]` only if `measurement` is verified.
void writeMeasurement(Json& object, const char* key,
                      const std::optional<Measurement>& measurement) {
    if (!measurement || !getVerifiedTiming(*measurement))
        return;
    Json& json = object[key] = {
        {"current", writeTiming(measurement->currentTiming.value_or(Timing()))},
        {"baseline", writeTiming(measurement->baselineTiming.value_or(Timing()))},
        {"threads", measurement->threadCount},
        {"reference", measurement->referenceKind == ReferenceKind::Source ? "source" : "model"}};
    if (measurement->usesSyntheticBodies)
        json["synthetic_bodies"] = true;
    if (measurement->usesInputFiles)
        json["input_files"] = true;
    if (!measurement->omittedStatements.empty())
        json["omitted"] = measurement->omittedStatements;
    if (measurement->replacesBlas)
        json["replaces_blas"] = true;
    if (!measurement->referenceNote.empty())
        json["note"] = measurement->referenceNote;
    if (measurement->tolerance)
        json.update({{"tolerance", *measurement->tolerance},
                     {"largest_error", measurement->maxError.value_or(0)}});
}

SweepRecord::Axis readSweepAxis(const JsonField& field) {
    SweepRecord::Axis axis{field["loop"].getString()};
    for (const JsonField& value : readBoundedList(field["values"], maxSavedAxisLength))
        axis.values.push_back(readBoundedInteger(value, 1, LONG_MAX));
    if (axis.values.empty())
        field["values"].throwInputError("expected at least one value");
    return axis;
}

SweepRecord readSweep(const JsonField& field) {
    SweepRecord sweep{readSweepAxis(field["rows"]), readSweepAxis(field["columns"])};
    for (const JsonField& cell : readBoundedList(field["cells"]))
        sweep.cells.push_back(
            {readStringList(cell["edits"]), readOptionalMeasurement(cell, "measurement")});
    if (const std::size_t cellCount = sweep.rowAxis.values.size() * sweep.columnAxis.values.size();
        sweep.cells.size() != cellCount)
        field["cells"].throwInputError(
            fmt::format("expected {} cells, found {}", cellCount, sweep.cells.size()));
    return sweep;
}

Json writeSweep(const SweepRecord& sweep) {
    const auto writeAxis = [](const SweepRecord::Axis& axis) {
        return Json{{"loop", axis.loopName}, {"values", axis.values}};
    };
    Json json{{"rows", writeAxis(sweep.rowAxis)}, {"columns", writeAxis(sweep.columnAxis)}};
    for (const SweepRecord::Cell& cell : sweep.cells) {
        Json cellJson{{"edits", cell.edits}};
        writeMeasurement(cellJson, "measurement", cell.measurement);
        json["cells"].push_back(std::move(cellJson));
    }
    return json;
}

SearchStatus readSearchStatus(const JsonField& field) {
    for (const SearchStatus status :
         {SearchStatus::Finished, SearchStatus::TimedOut, SearchStatus::Stopped})
        if (field.getString() == getSearchStatusName(status))
            return status;
    field.throwInputError(R"(expected "finished", "timed_out" or "stopped")");
}

SearchRecord readSearch(const JsonField& field) {
    SearchRecord search{
        .startEdits = readStringList(field["start_edits"]),
        .result =
            SearchResult{.steps = readStringList(field["steps"]),
                         .measurement =
                             readOptionalMeasurement(field, "measurement").value_or(Measurement()),
                         .candidateCount =
                             static_cast<int>(readBoundedInteger(field["candidates"], 0)),
                         .status = readSearchStatus(field["status"]),
                         .rejectionReasons = readStringList(field["rejected"]),
                         .startMeasurement = readOptionalMeasurement(field, "start_measurement")},
        .elapsedSeconds = readBoundedNumber(field["seconds"])};
    search.result.measurement.isSaved = true;
    if (field.hasKey("loop")) {
        const auto readIndex = [&](const char* key) {
            return static_cast<std::size_t>(readBoundedInteger(field["loop"][key], 0));
        };
        search.targetLoop = {readIndex("begin"), readIndex("end"), readIndex("depth")};
    }
    for (const JsonField& improvement : readBoundedList(field["improvements"]))
        search.improvements.push_back(
            {readBoundedNumber(improvement["seconds"]), readBoundedNumber(improvement["speedup"])});
    for (const bool isLowerBound : {false, true})
        for (const auto& [key, seconds] :
             field[isLowerBound ? "lower_bounds" : "timings"].getMembers())
            search.result.checkpoint.probeResults[key] = {readBoundedNumber(seconds), isLowerBound};
    return search;
}

Json writeSearch(const SearchRecord& search) {
    const SearchResult& result = search.result;
    Json json{{"start_edits", search.startEdits},
              {"steps", result.steps},
              {"status", getSearchStatusName(result.status)},
              {"candidates", result.candidateCount},
              {"rejected", result.rejectionReasons},
              {"seconds", search.elapsedSeconds},
              {"improvements", Json::array()},
              {"timings", Json::object()},
              {"lower_bounds", Json::object()}};
    if (const std::optional<ScheduleNode>& loop = search.targetLoop)
        json["loop"] = {{"begin", loop->begin}, {"end", loop->end}, {"depth", loop->depth}};
    writeMeasurement(json, "measurement", result.measurement);
    writeMeasurement(json, "start_measurement", result.startMeasurement);
    for (const auto& [seconds, speedup] : search.improvements)
        json["improvements"].push_back({{"seconds", seconds}, {"speedup", speedup}});
    for (const auto& [key, probe] : result.checkpoint.probeResults)
        json[probe.isLowerBound ? "lower_bounds" : "timings"][key] = probe.seconds;
    return json;
}

ResultSet readResultSet(const JsonField& field) {
    const JsonField machine = field["machine"];
    ResultSet resultSet{
        {.machine = MachineInfo{machine["cpu"].getString(), readPositiveCount(machine["cores"]),
                                machine["compiler"].getString()},
         .kernelName = field["kernel"].getString(),
         .hashes = {field["kernel_hash"].getString(), field["input_hash"].getString()},
         .threadCount = readPositiveCount(field["threads"])}};
    for (const auto& [name, value] : field["parameters"].getMembers())
        resultSet.conditions.parameters[name] = readBoundedInteger(value, LONG_MIN, LONG_MAX);
    for (const JsonField& variant : readBoundedList(field["variants"]))
        resultSet.measurements[readStringList(variant["edits"])] =
            readMeasurement(variant["measurement"]);
    if (field.hasKey("sweep"))
        resultSet.sweep = readSweep(field["sweep"]);
    if (field.hasKey("search"))
        resultSet.search = readSearch(field["search"]);
    return resultSet;
}

Json writeResultSet(const ResultSet& resultSet) {
    const RunConditions& conditions = resultSet.conditions;
    Json json{{"machine",
               {{"cpu", conditions.machine.cpuName},
                {"cores", conditions.machine.coreCount},
                {"compiler", conditions.machine.compilerName}}},
              {"kernel", conditions.kernelName},
              {"kernel_hash", conditions.hashes.kernelHash},
              {"input_hash", conditions.hashes.inputHash},
              {"parameters", conditions.parameters},
              {"threads", conditions.threadCount},
              {"variants", Json::array()}};
    for (const auto& [edits, measurement] : resultSet.measurements) {
        Json variant{{"edits", edits}};
        writeMeasurement(variant, "measurement", measurement);
        if (variant.contains("measurement"))
            json["variants"].push_back(std::move(variant));
    }
    if (resultSet.sweep)
        json["sweep"] = writeSweep(*resultSet.sweep);
    // Without its failure, the search would look like one that has a usable winner.
    if (resultSet.search && resultSet.search->result.measurement.failureReason.empty())
        json["search"] = writeSearch(*resultSet.search);
    return json;
}

} // namespace

SavedResultsReadResult readSavedResults(const Json& resultsJson) {
    std::string errorMessage;
    const auto recordFirstError = [&](const std::function<void()>& readPart) {
        try {
            readPart();
        } catch (const DiagnosticError& error) {
            if (errorMessage.empty())
                errorMessage = error.what();
        }
    };
    std::vector<ResultSet> resultSets;
    recordFirstError([&] {
        for (const JsonField& field : readBoundedList(JsonField(resultsJson, savedResultsKey)))
            recordFirstError([&] { resultSets.push_back(readResultSet(field)); });
    });
    return {SavedResults(std::move(resultSets)), errorMessage};
}

Json writeSavedResults(const SavedResults& results) {
    Json json = Json::array();
    for (const ResultSet& resultSet : results.getResultSets())
        json.push_back(writeResultSet(resultSet));
    return json;
}

} // namespace lw
