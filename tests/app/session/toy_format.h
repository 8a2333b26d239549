// A format that only tests register. Its first line is one assignment to A[i][j], and each other
// line is an edit.
#pragma once

#include "model/formats/common/format.h"
#include "model/support/text.h"
#include "tests/support/kernels.h"

#include <sstream>

namespace lw::test {

struct ToyPayload {
    std::string assignment;
};

inline std::optional<Program> readToyFile(const InputFile& file, const ReadOptions& /*options*/) {
    std::istringstream lines(file.text);
    ToyPayload payload;
    std::getline(lines, payload.assignment);
    const StatementSpec statement{"i, j",
                                  "0 <= i < n and 0 <= j < n",
                                  "i, j",
                                  {"r A[i, j]", "w A[i, j]"},
                                  payload.assignment};
    Program program{.entries = parseTestProgram(makeJscopText({{statement}}))->entries};
    Program::Entry& entry = program.entries.front();
    for (std::string edit; std::getline(lines, edit);)
        entry.edits.push_back({entry.currentEdit++, edit});
    setPayload(program, std::move(payload));
    return program;
}

inline std::string writeToyFile(const WriteRequest& request) {
    std::vector lines{getPayload<ToyPayload>(*request.exploration.program).assignment};
    lines.append_range(request.exploration.edits);
    return joinStrings(lines, "\n") + '\n';
}

inline Format makeToyFormat() {
    return {.name = "Toy",
            .extensions = {".toy"},
            .detectFile = [](const InputFile& file,
                             const ReadOptions&) { return hasExtension(file.path, {".toy"}); },
            .read = readToyFile,
            .writer = FormatWriter{.title = "Toy",
                                   .extensions = {".toy"},
                                   .foreignKernelError = "only a toy file can be written as one",
                                   .write = writeToyFile},
            .getSourceLanguage = [](const Program&) { return Language::PlainText; }};
}

inline constexpr const char* toyFileText = "A[i][j] = A[i][j] * 3\n";

} // namespace lw::test
