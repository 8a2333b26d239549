#include "model/lessons/lesson.h"

#include "model/formats/common/byte_order_mark.h"
#include "model/formats/common/format.h"
#include "model/steps/step.h"
#include "model/support/errors.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>
#include <span>

namespace lw {
namespace {

constexpr std::size_t maxLessonTextBytes = 1000;
constexpr std::size_t maxLessonStageCount = 100;
constexpr std::size_t maxStageGoalCount = 8;

/// A line "key: value", and the indented or blank lines after it.
struct LessonField {
    std::string key;
    std::string_view value;
    std::vector<std::string_view> continuationLines;
    InputLocation location;
};

std::vector<LessonField> splitLessonFields(std::string_view text) {
    std::vector<LessonField> fields;
    text.remove_prefix(getByteOrderMarkLength(text));
    for (InputLocation location; const auto range : std::views::split(text, '\n')) {
        std::string_view line(range);
        ++location.line;
        line.remove_suffix(line.ends_with('\r') ? 1 : 0);
        const bool isBlank = line.starts_with('#') || trimWhitespace(line).empty();
        if (isBlank || line.starts_with(' ') || line.starts_with('\t')) {
            if (!fields.empty())
                fields.back().continuationLines.push_back(isBlank ? std::string_view() : line);
            else if (!isBlank)
                throw InputError("an indented line must follow a line \"key: value\"", location);
            continue;
        }
        const std::size_t colonIndex = line.find(':');
        if (colonIndex == std::string_view::npos)
            throw InputError("expected \"key: value\" or an indented line, but found " +
                                 quoteExcerpt(line),
                             location);
        fields.push_back({std::string(trimWhitespace(line.substr(0, colonIndex))),
                          trimWhitespace(line.substr(colonIndex + 1)),
                          {},
                          location});
    }
    return fields;
}

/// Returns the value with its continuation lines, which is not empty.
std::string joinFieldLines(const LessonField& field, std::string_view separator) {
    std::vector<std::string> lines;
    if (!field.value.empty())
        lines.push_back(replaceControlCharacters(field.value));
    for (const std::string_view line : field.continuationLines)
        if (!line.empty())
            lines.push_back(replaceControlCharacters(trimWhitespace(line)));
    std::string text = joinStrings(lines, separator);
    if (text.empty())
        throw InputError(quoteExcerpt(field.key) + " has no value", field.location);
    return text;
}

std::string readFieldText(const LessonField& field, std::string_view separator = " ") {
    std::string text = joinFieldLines(field, separator);
    if (text.size() > maxLessonTextBytes)
        throw InputError(fmt::format("{} has {} bytes; the limit is {}", quoteExcerpt(field.key),
                                     text.size(), maxLessonTextBytes),
                         field.location);
    return text;
}

void requireFirstOccurrence(bool isFirst, const LessonField& field) {
    if (!isFirst)
        throw InputError(quoteExcerpt(field.key) + " is given twice", field.location);
}

void assignFieldText(std::string& text, const LessonField& field) {
    requireFirstOccurrence(text.empty(), field);
    text = readFieldText(field);
}

/// Calls `function`, and moves any InputError to `location`.
template <class Function>
auto withLessonLocation(const InputLocation& location, const Function& function) {
    try {
        return function();
    } catch (const InputError& error) {
        throw InputError(error.what(), location);
    }
}

void readLessonKernel(Lesson& lesson, const LessonField& field) {
    requireFirstOccurrence(lesson.kernelPath.empty(), field);
    lesson.kernelPath = replaceControlCharacters(field.value);
    lesson.kernelLocation = field.location;
    if (!lesson.kernelPath.has_filename() || isLessonFile(lesson.kernelPath))
        throw InputError("\"kernel\" must be followed by the kernel's file name, such as heat.c",
                         field.location);
    auto nonBlankLines =
        field.continuationLines | std::views::filter(std::not_fn(&std::string_view::empty));
    if (nonBlankLines.empty())
        return;
    lesson.sourceIndentation = std::string_view::npos;
    for (const std::string_view line : nonBlankLines)
        lesson.sourceIndentation =
            std::min(lesson.sourceIndentation, line.find_first_not_of(" \t"));
    std::string source;
    for (const std::string_view line : field.continuationLines)
        source.append(line.substr(std::min(lesson.sourceIndentation, line.size()))).append("\n");
    source.erase(source.find_last_not_of('\n') + 2);
    lesson.source = std::move(source);
}

void readLessonHeaderField(Lesson& lesson, const LessonField& field) {
    if (field.key == "title")
        assignFieldText(lesson.title, field);
    else if (field.key == "summary")
        assignFieldText(lesson.summary, field);
    else if (field.key == "kernel")
        readLessonKernel(lesson, field);
    else
        throw InputError(fmt::format("unknown key {}; expected title, summary, kernel or stage",
                                     quoteExcerpt(field.key)),
                         field.location);
}

void readLessonStageField(LessonStage& stage, const LessonField& field) {
    if (field.key == "text") {
        assignFieldText(stage.text, field);
    } else if (field.key == "conclusion") {
        assignFieldText(stage.conclusion, field);
    } else if (field.key == "hint") {
        stage.hints.push_back(readFieldText(field));
    } else if (field.key == "goal") {
        if (stage.goals.size() == maxStageGoalCount)
            throw InputError(fmt::format("a stage has at most {} goals", maxStageGoalCount),
                             field.location);
        stage.goals.push_back(parseGoal(readFieldText(field), field.location));
    } else if (field.key == "answer") {
        requireFirstOccurrence(stage.answerSteps.empty(), field);
        const std::string script = readFieldText(field, "\n");
        stage.answerSteps =
            withLessonLocation(field.location, [&] { return formatSteps(parseScript(script)); });
        stage.answerLocation = field.location;
    } else {
        throw InputError(fmt::format("unknown key {} in a stage; expected text, goal, hint, "
                                     "answer, conclusion or stage",
                                     quoteExcerpt(field.key)),
                         field.location);
    }
}

/// `fields` start with the key "stage".
LessonStage readLessonStage(std::span<const LessonField> fields) {
    LessonStage stage{.title = readFieldText(fields.front())};
    for (const LessonField& field : fields.subspan(1))
        readLessonStageField(stage, field);
    const InputLocation& location = fields.front().location;
    if (stage.goals.empty() || stage.answerSteps.empty())
        throw InputError(
            fmt::format("the stage has no {}", stage.goals.empty() ? "goal" : "answer"), location);
    if (!std::ranges::contains(stage.goals, "legal", &LessonGoal::property) &&
        !std::ranges::contains(stage.goals, "illegal", &LessonGoal::property))
        stage.goals.push_back(parseGoal("legal", location));
    return stage;
}

} // namespace

bool isLessonFile(const std::filesystem::path& path) {
    return hasExtension(path, {lessonExtension});
}

Lesson parseLesson(std::string_view text) {
    const std::vector<LessonField> fields = splitLessonFields(text);
    Lesson lesson;
    const auto isSameGroup = [](const LessonField&, const LessonField& nextField) {
        return nextField.key != "stage";
    };
    for (const auto group : fields | std::views::chunk_by(isSameGroup)) {
        if (group.front().key != "stage")
            for (const LessonField& field : group)
                readLessonHeaderField(lesson, field);
        else if (lesson.stages.size() < maxLessonStageCount)
            lesson.stages.push_back(readLessonStage({group.begin(), group.end()}));
        else
            throw InputError(fmt::format("a lesson has at most {} stages", maxLessonStageCount),
                             group.front().location);
    }
    for (const auto& [isMissing, key] :
         {std::pair(lesson.title.empty(), "title"), std::pair(lesson.kernelPath.empty(), "kernel"),
          std::pair(lesson.stages.empty(), "stage")})
        if (isMissing)
            throw InputError(fmt::format("the lesson has no line \"{}: ...\"", key));
    return lesson;
}

std::vector<bool> checkStageGoals(const Variant& variant, const LessonStage& stage) {
    std::vector<bool> isMet;
    isMet.reserve(stage.goals.size());
    for (const LessonGoal& goal : stage.goals)
        isMet.push_back(
            withLessonLocation(goal.location, [&] { return meetsGoal(variant, goal); }));
    return isMet;
}

Variant applyStageAnswer(const std::shared_ptr<const Kernel>& kernel, const LessonStage& stage) {
    return withLessonLocation(stage.answerLocation, [&] {
        return applyScript(makeBaselineVariant(kernel), joinStrings(stage.answerSteps, "\n"));
    });
}

void verifyLesson(const Lesson& lesson, const std::shared_ptr<const Kernel>& kernel) {
    Variant variant = makeBaselineVariant(kernel);
    for (const LessonStage& stage : lesson.stages) {
        if (!std::ranges::contains(checkStageGoals(variant, stage), false))
            throw InputError("the schedule that the stage starts from already meets its goals",
                             stage.goals.front().location);
        variant = applyStageAnswer(kernel, stage);
        const std::vector<bool> isMet = checkStageGoals(variant, stage);
        for (std::size_t index = 0; index < isMet.size(); ++index)
            if (!isMet[index])
                throw InputError(fmt::format("the answer misses the goal that {}",
                                             describeGoal(stage.goals[index])),
                                 stage.answerLocation);
    }
}

} // namespace lw
