// The result of reading an input file.
#pragma once

#include "model/kernel/kernel.h"
#include "model/support/diagnostic.h"

#include <nlohmann/json_fwd.hpp>

#include <any>
#include <filesystem>
#include <map>

namespace lw {

struct SavedEdit {
    std::size_t parent = 0; ///< 0 for the original, 1 for the first edit, and so on.
    std::string script;
    std::string name;
    std::string unknownReason;
};

/// The user's settings for running one kernel.
struct KernelSettings {
    std::map<std::string, long> parameters;
    std::filesystem::path inputDirectory; ///< Absolute. Empty for generated inputs.
    bool operator==(const KernelSettings&) const = default;
};

using SettingsByKernel = std::map<std::string, KernelSettings>;

/// A Diagnostic of severity Note. Its message is a full sentence, which is shown without the
/// location. If it says why a kernel is left out, its only context is that kernel's name.
struct ProgramNote : Diagnostic {
    ProgramNote(std::string text, InputLocation inputLocation = {})
        : Diagnostic{Severity::Note, std::move(text), std::move(inputLocation)} {}

    std::string kernelName; ///< Empty if the note applies to the whole file.
};

struct Format;

struct Program {
    std::filesystem::path path;

    /// The kernel's source file, which a saved exploration embeds. The format's writer starts from
    /// `text`, and so preserves what the reader did not interpret.
    std::string sourceName;
    std::string text;
    const Format* format = nullptr;
    /// `text` parsed as JSON, or the output of the format's front end.
    std::shared_ptr<const nlohmann::ordered_json> document;
    /// What the format's reader keeps for its other hooks, in a type of the format's choice.
    std::shared_ptr<const std::any> payload;

    struct Entry {
        std::shared_ptr<const Kernel> kernel;
        std::vector<SavedEdit> edits;
        std::size_t currentEdit = 0; ///< Numbered like SavedEdit::parent.
        /// iteration -> time for each statement, if the original schedule of `kernel` is not the
        /// file's but was inferred (natural_order.h). A writer that saves steps must save these.
        std::vector<Relation> inferredOriginalTimes;
    };
    std::vector<Entry> entries;

    /// Empty unless the file is a saved exploration.
    SettingsByKernel settings;

    /// How the file was read.
    std::vector<ProgramNote> notes;
};

/// Returns null unless the payload of `program` is a `Payload`.
template <class Payload>
const Payload* findPayload(const Program& program) {
    return std::any_cast<Payload>(program.payload.get());
}

/// Throws std::bad_any_cast unless the payload of `program` is a `Payload`.
template <class Payload>
const Payload& getPayload(const Program& program) {
    const auto* payload = findPayload<Payload>(program);
    if (payload == nullptr)
        throw std::bad_any_cast();
    return *payload;
}

template <class Payload>
void setPayload(Program& program, Payload payload) {
    program.payload = std::make_shared<const std::any>(std::move(payload));
}

/// Replaces the payload with a copy that `modify` has changed. Copies of `program` keep theirs.
template <class Payload, class Function>
void modifyPayload(Program& program, const Function& modify) {
    Payload payload = getPayload<Payload>(program);
    modify(payload);
    setPayload(program, std::move(payload));
}

/// If `kernelName` is given, omits the notes on other kernels.
std::vector<std::string> listNoteMessages(const Program& program, std::string_view kernelName = {});

/// Returns the entry of kernel `name`, or the first entry if `name` is empty. Throws InputError.
const Program::Entry& findEntry(const Program& program, const std::string& name);

} // namespace lw
