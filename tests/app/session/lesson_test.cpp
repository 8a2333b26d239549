#include "app/session/files.h"
#include "app/session/lesson_file.h"
#include "model/steps/step.h"
#include "tests/support/kernels.h"
#include "tests/support/shell.h"

#include <gmock/gmock.h>

#include <algorithm>

namespace lw::test {
namespace {

constexpr const char* minimalLessonHeader = "title: T\nkernel: k.c\n";

KernelSpec makeLessonCubeKernel() {
    return {{{"i, j, k",
              "0 <= i < n and 0 <= j < n and 0 <= k < n",
              "i, j, k",
              {"r A[i, j]", "w A[i, j]"}}}};
}

TEST(LessonGoals, DependOnTheScheduleAndNotOnTheSteps) {
    for (const auto& [script, goal, isExpected] :
         std::initializer_list<std::tuple<const char*, const char*, bool>>{
             {"", "order i j k", true},
             {"", "order S0 k i", false},
             {"reorder k j; reorder j k", "order j k", true},
             {"tile k=4 j=4; reorder k_t j_t", "order j k", true},
             {"skew j i; reverse k", "order i j k", true},
             {"skew j k", "order j k", false},
             {"skew j k", "innermost k", false},
             {"skew k j", "innermost k", true},
             {"reorder k j", "innermost j", true},
             {"schedule { S0[i, j, k] -> [k, i, j] }", "innermost j", true},
             {"tile i=4 j=4", "tiled i j", true},
             {"tile i=4 j=4", "tiled i j k", false},
             {"skew j i; tile i=4 j=4", "tiled j i", true},
             {"stripmine i 4; stripmine j 4", "tiled i j", false},
             {"stripmine i 4; stripmine j 4; reorder j_t i", "tiled i j", true},
             {"skew i j; stripmine i 4; stripmine j 4", "tiled i j", false},
             {"tile i=4 j=4; parallel i_t", "parallel i", true},
             {"tile i=4 j=4; parallel i_t", "parallel j", false},
             {"", "parallel", false},
             {"vectorize j 4", "vectorized j", true},
             {"parallel j", "vectorized", false},
             {"", "independent j", true},
             {"", "independent k", false},
             {"", "permutable", true},
             {"reverse k", "permutable", false},
             {"reverse k", "illegal", true},
             {"reverse k", "legal", false},
             {"reverse j", "legal", true}})
        EXPECT_EQ(meetsGoal(makeTestVariant(makeLessonCubeKernel(), script), parseGoal(goal)),
                  isExpected)
            << script << " / " << goal;
}

TEST(LessonGoals, OrderHoldsForExactlyTheAppliedPermutation) {
    std::string appliedOrder = "ijk";
    const auto formatOrder = [](const std::string& order) {
        return std::string{' ', order[0], ' ', order[1], ' ', order[2]};
    };
    while (std::ranges::next_permutation(appliedOrder).found) {
        const Variant variant =
            makeTestVariant(makeLessonCubeKernel(), "reorder" + formatOrder(appliedOrder));
        for (std::string order = "ijk"; std::ranges::next_permutation(order).found;)
            EXPECT_EQ(meetsGoal(variant, parseGoal("order" + formatOrder(order))),
                      order == appliedOrder);
    }
}

TEST(LessonFiles, EachAnswerMeetsItsGoalsAndTheStartDoesNot) {
    int lessonCount = 0;
    for (const auto& file : std::filesystem::directory_iterator(SOURCE_DIR "/resources/lessons")) {
        const Lesson lesson = readLesson(file);
        const auto kernel = openProgram(file)->entries.front().kernel;
        Variant variant = makeBaselineVariant(kernel);
        EXPECT_GE(lesson.stages.size(), 3);
        for (const LessonStage& stage : lesson.stages) {
            SCOPED_TRACE(stage.title);
            EXPECT_THAT(checkStageGoals(variant, stage), testing::Contains(false));
            variant = applyStageAnswer(kernel, stage);
            EXPECT_THAT(checkStageGoals(variant, stage), testing::Each(true));
            EXPECT_FALSE(stage.hints.empty());
        }
        ++lessonCount;
    }
    EXPECT_EQ(lessonCount, 3);
}

TEST(LessonFiles, ByteOrderMarkAndCrlfAreAccepted) {
    const Lesson lesson =
        parseLesson("\xEF\xBB\xBFtitle: A: b\r\nkernel: k.c\r\n\t#define N 1\r\n"
                    "# Comment\r\n\t  int a;\r\n\r\nstage: S\r\ntext: One\r\n two\r\n"
                    "goal: fused\r\nanswer: reverse i\r\n reverse j");
    EXPECT_EQ(lesson.title, "A: b");
    EXPECT_EQ(lesson.source, "#define N 1\n\n  int a;\n");
    EXPECT_EQ(lesson.stages.at(0).text, "One two");
    EXPECT_THAT(lesson.stages.at(0).answerSteps, testing::ElementsAre("reverse i", "reverse j"));
    EXPECT_EQ(lesson.stages.at(0).goals.at(1).property, "legal");
}

TEST(LessonFiles, SyntaxErrorsNameTheLine) {
    for (const auto& [text, expectedMessage] :
         std::initializer_list<std::pair<std::string, const char*>>{
             {"", "no line \"stage: ...\""},
             {"title: U", "line 3: \"title\" is given twice"},
             {"goal: legal", "line 3: unknown key \"goal\""},
             {"prose", "line 3: expected \"key: value\""},
             {"stage:", "line 3: \"stage\" has no value"},
             {"stage: S\nanswer: reverse i", "line 3: the stage has no goal"},
             {"stage: S\ngoal: fused", "line 3: the stage has no answer"},
             {"stage: S\n\ngoal: faster", "line 5: unknown goal \"faster\""},
             {"stage: S\ngoal: order i", "line 4: the goal order takes two or more loops"},
             {"stage: S\ngoal: order i i", "line 4: the goal names \"i\" twice"},
             {"stage: S\ngoal: tiled <b>", "line 4: \"<b>\" is not the name"},
             {"stage: S\nanswer: rotate i", "line 4: "},
             {"stage: S\nhint: " + std::string(1001, 'x'), "line 4: \"hint\" has 1001 bytes"}})
        EXPECT_THAT(captureErrorMessage([&] { parseLesson(minimalLessonHeader + text); }),
                    testing::HasSubstr(expectedMessage));
    EXPECT_THAT(captureErrorMessage([] { parseLesson("kernel: other.lesson"); }),
                testing::StartsWith("line 1: "));
}

TEST(LessonFiles, TheDocumentedLessonOpensAndItsErrorsAreLocated) {
    const std::string manual = readText(SOURCE_DIR "/docs/lessons.md");
    const std::size_t begin = manual.find("# A line that starts");
    const std::string text = manual.substr(begin, manual.find("```", begin) - begin);
    const Sandbox sandbox;
    const auto openEdited = [&](std::string_view oldText, std::string_view newText) {
        return captureErrorMessage([&] {
            openProgram(sandbox.writeTextFile(
                "rows.lesson",
                std::string(text).replace(text.find(oldText), oldText.size(), newText)));
        });
    };
    EXPECT_EQ(openEdited("", ""), "");
    EXPECT_THAT(
        openEdited("reorder i j", "reverse i"),
        testing::EndsWith(
            "rows.lesson: line 15: the answer misses the goal that j is the innermost loop"));
    EXPECT_THAT(openEdited("reorder i j", "reverse x"), testing::HasSubstr("line 15: "));
    EXPECT_THAT(openEdited("innermost j", "innermost x"),
                testing::EndsWith("line 13: no statement is in the loops x"));
    EXPECT_THAT(openEdited("innermost j", "innermost i"), testing::HasSubstr("already meets"));
    EXPECT_THAT(openEdited("a[i][j] *=", "b[i][j] *="),
                testing::HasSubstr("rows.lesson: line 7, column 17: error: use of undeclared"));
}

TEST(LessonFiles, ANamedKernelIsReadFromTheLessonsDirectory) {
    const Sandbox sandbox;
    const std::filesystem::path path = sandbox.writeTextFile(
        "a.lesson", "title: T\nkernel: k.jscop\nstage: S\ngoal: order k j\nanswer: reorder k j\n");
    EXPECT_THAT(captureErrorMessage([&] { openProgram(path); }),
                testing::ContainsRegex("a.lesson: line 2: .*k.jscop"));
    sandbox.writeTextFile("k.jscop", makeJscopText(makeLessonCubeKernel()));
    EXPECT_EQ(openProgram(path)->sourceName, "k.jscop");
}

} // namespace
} // namespace lw::test
