#include "app/session/lesson_file.h"

#include "app/session/files.h"
#include "model/formats/formats.h"
#include "model/support/errors.h"

namespace lw {
namespace {

/// Converts the location of `error` in the kernel's text to the location in the lesson file.
[[noreturn]] void throwInLessonFile(const InputError& error, const Lesson& lesson) {
    const Diagnostic& diagnostic = error.getDiagnostic();
    InputLocation location = lesson.kernelLocation;
    if (!lesson.source || diagnostic.location.line == 0 ||
        diagnostic.location.file.filename() != lesson.kernelPath.filename())
        throw InputError(error.what(), location);
    location.line += diagnostic.location.line;
    if (diagnostic.location.column > 0)
        location.column = diagnostic.location.column + static_cast<long>(lesson.sourceIndentation);
    throw InputError(diagnostic.message, location);
}

Program readLessonProgram(const Lesson& lesson, const std::filesystem::path& directory,
                          const ReadOptions& options) {
    const std::filesystem::path kernelPath = directory / lesson.kernelPath;
    try {
        return lesson.source ? *readProgram(*lesson.source, kernelPath, options)
                             : *openProgram(kernelPath, options);
    } catch (const InputError& error) {
        throwInLessonFile(error, lesson);
    }
}

} // namespace

Lesson readLesson(const std::filesystem::path& path) {
    const std::string text = readText(path);
    return withFileContext(path, [&] { return parseLesson(text); });
}

std::shared_ptr<const Program> openLessonKernel(const std::filesystem::path& path,
                                                const ReadOptions& options) {
    const Lesson lesson = readLesson(path);
    return withFileContext(path, [&] {
        Program program = readLessonProgram(lesson, path.parent_path(), options);
        verifyLesson(lesson, program.entries.front().kernel);
        program.path = path;
        return std::make_shared<const Program>(std::move(program));
    });
}

} // namespace lw
