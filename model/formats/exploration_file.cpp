#include "model/formats/exploration_file.h"

#include "model/formats/compile_commands/flag_filter.h"
#include "model/formats/formats.h"
#include "model/formats/version_1_migration.h"
#include "model/history/natural_order.h"
#include "model/support/json_numbers.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <ranges>

namespace lw {
namespace {

constexpr const char* formatName = "loopwright exploration";
/// Version 1 has absolute paths, and sizes for one kernel only. Versions 1 and 2 have enum
/// ordinals.
constexpr int formatVersion = 3;
/// Only a file with an inferred original has this version, since an older reader would ignore that
/// original and apply the steps to the wrong order.
constexpr int inferredOriginalVersion = 4;
constexpr const char* inferredOriginalKey = "inferred_original";

std::filesystem::path resolveParentDirectory(const std::filesystem::path& file) {
    std::error_code ignoredError; // On error, paths stay relative to the working directory.
    return std::filesystem::weakly_canonical(std::filesystem::current_path() / file.parent_path(),
                                             ignoredError);
}

KernelSettings readSettings(const JsonField& kernelJson, const std::filesystem::path& directory) {
    KernelSettings settings;
    if (kernelJson.hasKey("parameters"))
        for (const auto& [name, value] : kernelJson["parameters"].getValue().items()) {
            if (!value.is_number_integer())
                kernelJson["parameters"].throwInputError("expected integers");
            settings.parameters[name] = value.get<long>();
        }
    if (kernelJson.hasKey("inputs"))
        settings.inputDirectory = (directory / kernelJson["inputs"].getString()).lexically_normal();
    return settings;
}

Json writeSettings(const KernelSettings& settings, const std::filesystem::path& directory) {
    Json kernelJson{{"parameters", settings.parameters}};
    if (!settings.inputDirectory.empty())
        kernelJson["inputs"] = makePathRelative(settings.inputDirectory, directory).string();
    return kernelJson;
}

/// Reads an integer from 0 to `maxIndex`.
std::size_t readNodeIndex(const JsonField& field, std::size_t maxIndex) {
    if (!field.getValue().is_number_unsigned() || field.getValue().get<std::size_t>() > maxIndex)
        field.throwInputError("expected a number from 0 to " + std::to_string(maxIndex));
    return field.getValue().get<std::size_t>();
}

void readInferredOriginal(const JsonField& field, Program::Entry& entry) {
    std::vector<Relation> times;
    for (const JsonField& element : field.getElements())
        times.emplace_back(element.parseWith(parseMap));
    withErrorContext(inferredOriginalKey, [&] { setInferredOriginal(entry, times); });
}

void readEdits(const JsonField& kernelJson, Program::Entry& entry) {
    if (kernelJson.hasKey(inferredOriginalKey))
        runWithinBudget(analysisBudget, "the original schedule",
                        [&] { readInferredOriginal(kernelJson[inferredOriginalKey], entry); });
    entry.edits.clear();
    for (const JsonField& edit : kernelJson["edits"].getElements()) {
        const auto getOptionalText = [&](const char* key) {
            return edit.hasKey(key) ? edit[key].getString() : "";
        };
        entry.edits.push_back({readNodeIndex(edit["parent"], entry.edits.size()),
                               edit["steps"].getString(), getOptionalText("name"),
                               getOptionalText("doubt")});
    }
    entry.currentEdit = readNodeIndex(kernelJson["current"], entry.edits.size());
}

Json writeEdits(const Program::Entry& entry) {
    Json edits = Json::array();
    for (const SavedEdit& savedEdit : entry.edits) {
        Json edit{{"parent", savedEdit.parent}, {"steps", savedEdit.script}};
        if (!savedEdit.name.empty())
            edit["name"] = savedEdit.name;
        if (!savedEdit.unknownReason.empty())
            edit["doubt"] = savedEdit.unknownReason;
        edits.push_back(std::move(edit));
    }
    Json json{{"kernel", entry.kernel->name}, {"edits", edits}, {"current", entry.currentEdit}};
    for (const Relation& times : entry.inferredOriginalTimes)
        json[inferredOriginalKey].push_back(times.getText());
    return json;
}

/// Moves the named kernel to the front.
Program::Entry& moveEntryToFront(Program& program, const std::string& name) {
    const auto entry =
        program.entries.begin() + (&findEntry(program, name) - program.entries.data());
    std::rotate(program.entries.begin(), entry, entry + 1);
    return program.entries.front();
}

/// JSON holds only UTF-8, but C may be in any encoding. A source that is not UTF-8 is also saved as
/// hexadecimal bytes.
Json writeSource(const Program& program, const std::filesystem::path& directory) {
    Json source{{"name", program.sourceName}, {"text", program.text}};
    try {
        std::ignore = source["text"].dump();
    } catch (const Json::type_error&) {
        source["bytes"] = fmt::format(
            "{:02x}",
            fmt::join(std::vector<unsigned char>(program.text.begin(), program.text.end()), ""));
    }
    if (const auto writeSaved = getFormat(program).writeSaved)
        source.update(writeSaved(program, directory));
    return source;
}

std::string decodeHexBytes(const std::string& digits) {
    constexpr int base = 16;
    std::string bytes;
    for (std::size_t offset = 0; offset + 1 < digits.size(); offset += 2) {
        unsigned char byte = 0;
        if (std::from_chars(&digits[offset], &digits[offset + 2], byte, base).ptr !=
            &digits[offset + 2])
            throw InputError("expected hexadecimal digits");
        bytes += static_cast<char>(byte);
    }
    return bytes;
}

} // namespace

bool isSavedExploration(const Json& document) {
    return document.contains("format") && document["format"] == formatName;
}

Program readExploration(const Json& document, const std::filesystem::path& path,
                        const ReadOptions& options) {
    const JsonField root(document);
    const Json& version = root["version"].getValue();
    if (!version.is_number_integer() || version < 1 || version > inferredOriginalVersion)
        root["version"].throwInputError(
            fmt::format("Loopwright reads only versions 1 to {}", inferredOriginalVersion));
    const std::filesystem::path directory = resolveParentDirectory(path);
    const JsonField source = root["source"];
    const std::string& sourceName = source["name"].getString();
    if (source.hasKey(savedOutputKey))
        withErrorContext("source.answer",
                         [&] { requireIntegerNumbers(source[savedOutputKey].getValue()); });
    Program program = source["text"].parseWith([&](const std::string& text) {
        if (!source.hasKey(savedOutputKey))
            return readKernelFile(text, sourceName);
        Json migratedSource;
        if (version < 3) {
            migratedSource = source.getValue();
            migratedSource[savedOutputKey] = replaceEnumOrdinals(source[savedOutputKey].getValue());
        }
        return readSavedOutput(
            {version < 3 ? migratedSource : source.getValue(), sourceName,
             source.hasKey("bytes") ? source["bytes"].parseWith(decodeHexBytes) : text, directory},
            options);
    });
    std::vector<JsonField> kernels;
    if (root.hasKey("other_kernels"))
        kernels = root["other_kernels"].getElements();
    kernels.push_back(root);
    for (const JsonField& kernelJson : kernels) {
        Program::Entry& entry = *kernelJson["kernel"].parseWith(
            [&](const std::string& name) { return &moveEntryToFront(program, name); });
        readEdits(kernelJson, entry);
        program.settings[entry.kernel->name] = readSettings(kernelJson, directory);
    }
    program.notes.clear();
    return program;
}

std::string writeExploration(const History& history, const SettingsByKernel& settings,
                             const std::filesystem::path& path, const Json* results) {
    Program program = snapshotProgramWithEdits(history);
    const std::filesystem::path directory = resolveParentDirectory(path);
    const auto getSettings = [&](const Program::Entry& entry) {
        const auto it = settings.find(entry.kernel->name);
        return it == settings.end() ? KernelSettings() : it->second;
    };
    const auto writeKernel = [&](const Program::Entry& entry) {
        Json kernelJson = writeSettings(getSettings(entry), directory);
        kernelJson.update(writeEdits(entry));
        return kernelJson;
    };
    const bool hasInferredOriginal =
        std::ranges::any_of(program.entries, [](const Program::Entry& entry) {
            return !entry.inferredOriginalTimes.empty();
        });
    Json document{{"format", formatName},
                  {"version", hasInferredOriginal ? inferredOriginalVersion : formatVersion}};
    document.update(writeKernel(
        moveEntryToFront(program, history.getCurrentExploration().variant.kernel->name)));
    for (const Program::Entry& otherEntry : program.entries | std::views::drop(1))
        if (!otherEntry.edits.empty() || getSettings(otherEntry) != KernelSettings())
            document["other_kernels"].push_back(writeKernel(otherEntry));
    if (results != nullptr)
        document[savedResultsKey] = *results;
    document["source"] = writeSource(program, directory);
    // Indenting a front end's output would make the file eight times as long.
    const int indent = document["source"].contains(savedOutputKey) ? 0 : 2;
    return document.dump(indent, ' ', false, Json::error_handler_t::replace) + '\n';
}

} // namespace lw
