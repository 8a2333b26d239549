// A guided lesson: a kernel, and stages that each end when the schedule meets their goals.
// docs/lessons.md describes the file format.
#pragma once

#include "model/lessons/goal.h"

namespace lw {

inline constexpr const char* lessonExtension = ".lesson";

struct LessonStage {
    std::string title;
    std::string text;
    std::vector<LessonGoal> goals; ///< Includes `legal`, unless it includes `illegal`.
    std::vector<std::string> hints;
    std::vector<std::string> answerSteps; ///< They start from the original schedule.
    InputLocation answerLocation;
    std::string conclusion; ///< Shown once the goals are met.
};

struct Lesson {
    std::string title;
    std::string summary;
    /// Relative to the lesson's directory. The file need not exist if `source` is set.
    std::filesystem::path kernelPath;
    InputLocation kernelLocation;
    /// The kernel's text, if the lesson holds it. It starts on the line after `kernelLocation`.
    std::optional<std::string> source;
    std::size_t sourceIndentation = 0; ///< The number of columns removed from each line.
    std::vector<LessonStage> stages;   ///< At least one.
};

bool isLessonFile(const std::filesystem::path& path);

/// Throws InputError, with the line.
Lesson parseLesson(std::string_view text);

/// Returns whether `variant` meets each goal of `stage`. Throws as meetsGoal does.
std::vector<bool> checkStageGoals(const Variant& variant, const LessonStage& stage);

/// Throws InputError, with the line, if a step does not apply.
Variant applyStageAnswer(const std::shared_ptr<const Kernel>& kernel, const LessonStage& stage);

/// Throws InputError, with the line, unless the answer of each stage meets its goals, and the
/// schedule that the stage starts from does not.
void verifyLesson(const Lesson& lesson, const std::shared_ptr<const Kernel>& kernel);

} // namespace lw
