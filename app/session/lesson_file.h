// Reads lesson files. The functions throw as openProgram does, and their errors name the file.
#pragma once

#include "model/formats/common/read_options.h"
#include "model/lessons/lesson.h"

namespace lw {

Lesson readLesson(const std::filesystem::path& path);

/// Returns the program that the lesson at `path` holds or names, with `path` as its path. Throws
/// InputError unless the lesson passes verifyLesson. `options` must have a tool runner.
std::shared_ptr<const Program> openLessonKernel(const std::filesystem::path& path,
                                                const ReadOptions& options);

} // namespace lw
