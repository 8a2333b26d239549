#include "model/history/program.h"

#include "model/support/errors.h"
#include "model/support/text.h"

namespace lw {

const Program::Entry& findEntry(const Program& program, const std::string& name) {
    std::vector<std::string> names;
    for (const Program::Entry& entry : program.entries) {
        if (name.empty() || entry.kernel->name == name)
            return entry;
        names.push_back(quoteExcerpt(entry.kernel->name));
    }
    for (const ProgramNote& note : program.notes)
        if (note.contexts == std::vector{name})
            throw UnsupportedInput(note.message);
    throw InputError("there is no kernel " + quoteExcerpt(name) + "; the file has " +
                     joinStrings(names, ", "));
}

std::vector<std::string> listNoteMessages(const Program& program, std::string_view kernelName) {
    std::vector<std::string> messages;
    for (const ProgramNote& note : program.notes)
        if (kernelName.empty() || note.kernelName.empty() || note.kernelName == kernelName)
            messages.push_back(note.message);
    return messages;
}

} // namespace lw
