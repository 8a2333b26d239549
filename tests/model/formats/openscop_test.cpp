// Reading and writing OpenScop, without running any code.
#include "model/analysis/synthetic_bodies.h"
#include "model/formats/formats.h"
#include "model/formats/openscop/scop_parser.h"
#include "model/formats/openscop/scop_writer.h"
#include "model/formats/openscop/writable_steps.h"
#include "model/kernel/body_text.h"
#include "model/polyhedral/isl_tools.h"
#include "model/reports/loop_range.h"
#include "model/support/text.h"
#include "tests/support/brute_force.h"
#include "tests/support/random_kernels.h"
#include "tests/support/shell.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

namespace lw::test::openscop_test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

std::string readScopFixture(const std::string& name) {
    return Sandbox().readTextFile(SOURCE_DIR "/tests/fixtures/openscop/" + name);
}

Exploration openScop(const std::string& text, const std::string& script = "") {
    const Exploration original = createExploration(readProgram(text, "k.scop"));
    return script.empty() ? original : withEdit(original, script);
}

std::string replaceFirst(std::string text, std::string_view pattern, std::string_view replacement) {
    return text.replace(text.find(pattern), pattern.size(), replacement);
}

/// One statement in a loop over i, with the parameter n and the arrays a, b and s. In the
/// relations, a semicolon ends a line.
struct LoopScop {
    std::string body = "a[i] = b[i];";
    std::vector<std::string> accesses{"WRITE a", "READ b"};
    std::string domain = "2 4 1 0 0 1; 1 1 0 0; 1 -1 1 -1";
    std::string scattering = "1 5 1 1 0 1; 0 -1 1 0 0";
    std::string extensions;
};

std::string formatLoopScop(const LoopScop& scop) {
    std::string relations =
        fmt::format("DOMAIN; {}; SCATTERING; {};", scop.domain, scop.scattering);
    for (const std::string& access : scop.accesses) {
        const std::size_t identifier = std::string_view("absi").find(access.back()) + 1;
        relations += access.substr(0, access.size() - 2);
        relations += identifier > 2
                         ? fmt::format("; 1 5 1 1 0 1; 0 -1 0 0 {};", identifier)
                         : fmt::format("; 2 6 2 1 0 1; 0 -1 0 0 0 {}; 0 0 -1 1 0 0;", identifier);
    }
    std::ranges::replace(relations, ';', '\n');
    return fmt::format(
        "<OpenScop>\nC\nCONTEXT\n0 3 0 0 0 1\n1\n<strings>n</strings>\n1\n{}\n{}1\n"
        "<body>\n1\ni\n{}\n</body>\n<arrays>4 1 a 2 b 3 s 4 i</arrays>\n{}</OpenScop>\n",
        scop.accesses.size() + 2, relations, scop.body, scop.extensions);
}

std::string formatFirstBody(const Exploration& exploration) {
    const Kernel& kernel = *exploration.variant.kernel;
    const Statement& statement = kernel.statements.front();
    return statement.body ? joinStrings(formatBodyLines(kernel, statement, *statement.body), " ")
                          : "no body";
}

bool hasFirstDomain(const Exploration& exploration, const std::string& expected) {
    return (*exploration.variant.kernel->statements.front().domain).is_equal(parseSet(expected));
}

std::vector<StatementInstance> listExecutionOrder(const Variant& variant, long size) {
    return sortByTimestamp(
        BruteForceOracle(*variant.kernel, {size}).computeTimestamps(variant.schedule));
}

TEST(OpenScopReader, TileIteratorsMoveFromTheDomainsToTheSchedule) {
    const Exploration tiled = openScop(readScopFixture("tiled.scop"));
    EXPECT_THAT(tiled.variant.kernel->statements[1].iterators, ElementsAre("i", "j"));
    EXPECT_TRUE(hasFirstDomain(tiled, "[n] -> { [i, j] : 0 <= i < n and 0 <= j < n }"));
    EXPECT_EQ(formatLoopStructure(tiled.variant),
              "i_t:parallel{j_t{i{j{S0}}}} i_t:parallel{j_t{j{i{S1}}}}");
    EXPECT_EQ(listExecutionOrder(tiled.variant, 6),
              listExecutionOrder(loadExampleVariant("matrix-vector.scop",
                                                    "tile S0.i=4 S0.j=4; tile S1.i=4 S1.j=4; "
                                                    "reorder S1.j S1.i"),
                                 6));
}

TEST(OpenScopReader, ATileIteratorThatTheBodyUsesIsKept) {
    const Exploration tiled =
        openScop(replaceFirst(readScopFixture("tiled.scop"), "* x[j]", "* x[j] * q"));
    EXPECT_THAT(tiled.variant.kernel->statements[0].iterators, ElementsAre("q", "i", "j"));
}

TEST(OpenScopReader, UnionsAndLocalDimensions) {
    EXPECT_TRUE(hasFirstDomain(
        openScop(formatLoopScop({.domain = "2; 3 5 1 0 1 1; 1 1 0 0 0; 1 -1 0 1 0; 0 1 -3 0 0;"
                                           "1 4 1 0 0 1; 0 1 0 1"})),
        "[n] -> { [i] : (0 <= i <= n and i mod 3 = 0) or i = -1 }"));
    const Exploration split = openScop(
        formatLoopScop({.scattering = "2; 3 6 2 1 0 1; 0 -1 0 0 0 1; 0 0 -1 1 0 0; 1 0 0 -1 0 1;"
                                      "3 6 2 1 0 1; 0 -1 0 0 0 0; 0 0 -1 1 0 0; 1 0 0 1 0 -2"}));
    EXPECT_THAT(listExecutionOrder(split.variant, 3),
                ElementsAre(StatementInstance{0, {2}}, StatementInstance{0, {0}},
                            StatementInstance{0, {1}}));
}

TEST(OpenScopReader, IterationsWithoutATimeDoNotRun) {
    const Exploration partial =
        openScop(formatLoopScop({.scattering = "2 6 1 1 1 1; 0 -1 1 0 0 0; 0 1 0 -2 0 0"}));
    EXPECT_TRUE(hasFirstDomain(partial, "[n] -> { [i] : 0 <= i < n and i mod 2 = 0 }"));
    EXPECT_THAT(listNoteMessages(*partial.program), Contains(HasSubstr("gives no time")));
}

/// Clay's skew of one statement gives its loop the first of these ranges.
TEST(OpenScopReader, LoopRangesOfSkewedAndReversedScatteringsArePrinted) {
    const auto formatRange = [](const std::string& values) {
        const isl::set iterations = parseSet(values);
        return computeLoopRange(iterations, {}, iterations.space().params().universe_set()).text;
    };
    EXPECT_EQ(formatRange("[n, m] -> { [c] : (exists j : 0 <= j <= m and 0 <= c + 2j <= n) or "
                          "0 <= c <= n }"),
              "min(-2 * m, 0) … n");
    EXPECT_EQ(formatRange("[n] -> { [c] : -n <= c < 0 }"), "-n … -1");
}

TEST(OpenScopReader, LineEndingsMakeNoDifference) {
    for (const std::string_view ending : {"\r\n", "\r"}) {
        std::string text;
        for (const char character : readScopFixture("tiled.scop"))
            text += character == '\n' ? ending : std::string_view(&character, 1);
        EXPECT_EQ(openScop(text).variant.schedule,
                  openScop(readScopFixture("tiled.scop")).variant.schedule);
    }
}

TEST(OpenScopReader, EveryPartOfAStatementIsOptional) {
    const Exploration empty = openScop("<OpenScop>\nC\n0\n2\n0\n0\n0\n0\n</OpenScop>");
    EXPECT_EQ(formatLoopStructure(empty.variant), "S0 S1");
}

TEST(OpenScopReader, BodiesAreParsedAsC) {
    const std::vector<std::pair<LoopScop, std::string>> cases{
        {{"a[i]++;", {"READ a", "WRITE a"}}, "a[i] += 1;"},
        {{"{ --a[i]; s = 1; }", {"READ a", "WRITE a", "WRITE s"}}, "a[i] -= 1; s = 1;"},
        {{"a[i] = s = b[i] <= 0;", {"WRITE a", "WRITE s", "READ b"}},
         "double t0 = b[i] <= 0; s = t0; a[i] = t0;"},
        {{"a[i] = b[i] > 0 ? (float)i : max(b[i], n);", {"WRITE a", "READ b", "READ i"}},
         "a[i] = b[i] > 0 ? (float)i : max(b[i], n);"},
        {{"a[i] = SQRT_FUN(b[i]) * SCALAR_VAL(-2.0);"}, "a[i] = sqrt(b[i]) * -2.0;"}};
    for (const auto& [scop, expected] : cases)
        EXPECT_EQ(formatFirstBody(openScop(formatLoopScop(scop))), expected);
}

TEST(OpenScopReader, ARejectedBodyLeavesItsStatementSchedulable) {
    for (const auto& [body, reason] :
         {std::pair{"a[i] = b[i + 1];", "does not read this element of b"},
          {"a[i] = 0;", "reads b[i], but this body does not"},
          {"a[i] = system(b[i]);", "is not a pure math function"},
          {"copy(a[i], b[i]);", "a call of copy"},
          {"{ a[i] = b[i];", "expected"}}) {
        const Exploration reversed = openScop(formatLoopScop({body}), "reverse i");
        EXPECT_TRUE(usesSyntheticBodies(*reversed.variant.kernel)) << body;
        EXPECT_THAT(listNoteMessages(*reversed.program), Contains(HasSubstr(reason)));
        EXPECT_THAT(openscop::writeScopFile(reversed), HasSubstr(body));
    }
}

TEST(OpenScopReader, TypesAreDeclaredOrInferredOrDouble) {
    const auto listTypes = [](const LoopScop& scop) {
        std::vector<ScalarType> types;
        const Exploration exploration = openScop(formatLoopScop(scop));
        std::ranges::transform(exploration.variant.kernel->arrays, std::back_inserter(types),
                               &Array::type);
        return types;
    };
    EXPECT_THAT(listTypes({"a[i] = (b[i] + 1) % 2;"}),
                ElementsAre(ScalarType::Double, ScalarType::Int32));
    EXPECT_THAT(listTypes({.extensions = "<symbols>1 Array 0 1 <strings>a</strings> <strings>float "
                                         "*</strings> <null></null> <null></null></symbols>"}),
                ElementsAre(ScalarType::Float, ScalarType::Double));
}

TEST(OpenScopReader, DirectivesAreCheckedAgainstTheDependences) {
    const std::string parallelLoop = "<loop>\n1\nc1\n1\n1\n\n1\n</loop>\n";
    EXPECT_EQ(formatLoopStructure(openScop(formatLoopScop({.extensions = parallelLoop})).variant),
              "i:parallel{S0}");
    const Exploration racy = openScop(formatLoopScop(
        {.body = "s = b[i];", .accesses = {"WRITE s", "READ b"}, .extensions = parallelLoop}));
    EXPECT_EQ(formatLoopStructure(racy.variant), "i{S0}");
    EXPECT_THAT(listNoteMessages(*racy.program),
                Contains(HasSubstr("\"parallel S0.i\" is ignored")));
    const Exploration unrolled =
        openScop(formatLoopScop({.extensions = "<pluto_unroll>1 c1 0 4 0</pluto_unroll>"}));
    EXPECT_EQ(getLoopDimension(unrolled.variant.schedule, {0, 1, 0}).annotations.unrollFactor, 4);
}

TEST(OpenScopReader, ScopLibIsReadAndExportedAsOpenScop) {
    const Exploration stripMined = openScop(readScopFixture("scoplib.scop"), "stripmine i 4");
    EXPECT_EQ(formatFirstBody(stripMined), "s += a[i];");
    const std::string text = openscop::writeScopFile(stripMined);
    EXPECT_THAT(text, testing::StartsWith("<OpenScop>"));
    EXPECT_EQ(formatFirstBody(openScop(text)), "s += a[i];");
}

TEST(OpenScopReader, ErrorsNameTheLineAndTheCause) {
    const std::vector<std::pair<std::string, std::string>> cases{
        {"# NULL scop\n", "has no SCoP"},
        {"<OpenScop>\nC\nCONTEXT\n0 2 0 0 0 0\n0\n0\n</OpenScop>", "the SCoP has no statements"},
        {"<OpenScop>\nC\nCONTEXT\n0 2 0 0 0 0\n0\n1001\n",
         "line 6: the number of statements is 1001"},
        {formatLoopScop({.domain = "1 4 1 0 0 1; 1 1 0 0"}),
         "line 9: the domain is unbounded in iterator \"i\""},
        {formatLoopScop({.domain = "1 4 1 0 0 1; 1 1 0"}), "line 11: expected a row of 4 numbers"},
        {formatLoopScop({.domain = "0 5 1 0 0 1"}), "line 10: the matrix has 5 columns"},
        {formatLoopScop({.domain = "0 3 1 0 0 0"}), "has 0 parameters, but the context has 1"},
        {formatLoopScop({.domain = "1 4 1 0 0 1; 1 1 0 99999999999999999999"}), "64 bits"},
        {formatLoopScop({.scattering = "1 5 1 1 0 1; 1 -1 1 0 0"}), "is multi-valued"},
        {formatLoopScop({.extensions = "<open>\n"}), "no closing tag"}};
    for (const auto& testCase : cases)
        EXPECT_THAT(captureErrorMessage([&] { openScop(testCase.first); }),
                    HasSubstr(testCase.second));
}

TEST(OpenScopWriter, OnlyTheEditedScopsOfAFileChange) {
    const std::string unbounded = formatLoopScop({.domain = "0 4 1 0 0 1"});
    const std::string tiled = readScopFixture("tiled.scop");
    const std::string text =
        fmt::format("[Tool] a message\n{}{}{}# The end\n", unbounded, tiled, formatLoopScop({}));
    History history(readProgram(text, "several.txt"));
    EXPECT_THAT(listNoteMessages(*history.getCurrentExploration().program),
                Contains(HasSubstr("scop1 is not modelled")));
    EXPECT_EQ(openscop::writeScopFile(history.getCurrentExploration()), text);

    history.applyEdit("serial S1.i_t");
    const History other(std::make_shared<const Program>(snapshotProgramWithEdits(history)),
                        "scop3");
    const std::string exported = openscop::writeScopFile(other.getCurrentExploration());
    EXPECT_THAT(exported, testing::StartsWith("[Tool] a message\n" + unbounded));
    EXPECT_THAT(exported, testing::EndsWith(formatLoopScop({}) + "# The end\n"));
    EXPECT_THAT(exported, HasSubstr("<vendor>\nText that only another tool understands.\n"));
    EXPECT_EQ(formatLoopStructure(openScop(exported).variant),
              "i_t:parallel{j_t{i{j{S0}}}} i_t{j_t{j{i{S1}}}}");
}

TEST(OpenScopWriter, StepsThatNeedMoreThanTheAccessRelationsAreLeftOut) {
    const auto listOmittedSteps = [](const LoopScop& scop, const std::string& script) {
        return openscop::selectWritableSteps(openScop(formatLoopScop(scop), script)).omittedSteps;
    };
    const LoopScop sum{"s += b[i];", {"READ s", "WRITE s", "READ b"}};
    EXPECT_THAT(listOmittedSteps(sum, "allow reassociate; parallel i"),
                ElementsAre("parallel S0.i"));
    EXPECT_THAT(listOmittedSteps(sum, "allow reassociate; shift i 1; reverse i"),
                ElementsAre("reverse i"));
    EXPECT_THAT(listOmittedSteps({}, "unroll i 2"), ElementsAre("unroll S0.i 2"));
    EXPECT_THAT(listOmittedSteps({}, "stripmine i 8; parallel i_t; vectorize i 4"), IsEmpty());
}

TEST(OpenScopWriter, AGivenBodyReplacesTheText) {
    const std::string text = openscop::writeScopFile(
        openScop(formatLoopScop({"f(a, b);"}), "body S0 { double x = b[i]; a[i] = x * x }"));
    EXPECT_THAT(text, HasSubstr("{ double local0 = b[i]; a[i] = local0 * local0; }"));
    EXPECT_THAT(text, Not(HasSubstr("f(a, b)")));
}

TEST(OpenScopWriter, ADisjunctiveContextDoesNotBecomeAGuard) {
    KernelSpec kernel = makeSingleLoopKernel({"w A[i]"});
    kernel.parameters = "n, m";
    kernel.context = "m <= 64 or n <= 0";
    const Exploration reopened = openScop(
        openscop::writeScopFile(createExploration(parseTestProgram(makeJscopText(kernel)))));
    EXPECT_FALSE((*reopened.variant.kernel->statements.front().domain)
                     .intersect_params(parseSet("[n, m] -> { : m > 64 }"))
                     .is_empty());
}

/// The subset of the format that Pluto reads correctly.
void expectPlutoSubset(const std::string& text) {
    const std::vector<openscop::Scop> scops = openscop::parseScops(text);
    for (const openscop::ScopStatement& statement : scops.front().statements) {
        const auto domain = statement.domain.value_or(openscop::MatrixRelation());
        const auto scattering = statement.scattering.value_or(openscop::MatrixRelation());
        ASSERT_EQ(domain.parts.size(), 1);
        ASSERT_EQ(scattering.parts.size(), 1);
        EXPECT_EQ(domain.parts.front().localCount + scattering.parts.front().localCount, 0);
        EXPECT_EQ(scattering.parts.front().rows.size(), scattering.outputCount);
    }
}

TEST(OpenScopWriter, RandomSchedulesReopenInTheSameOrder) {
    int changedCount = 0;
    for (unsigned seed = 0; seed < 40; ++seed) {
        Random random(seed);
        Exploration exploration =
            createExploration(parseTestProgram(makeJscopText(generateRandomKernel(random))));
        for (int attempt = 0; attempt < 4; ++attempt)
            captureErrorMessage([&] {
                const std::string verb = random.pickElement(std::array{
                    "tile", "stripmine", "split", "peel", "scale", "skew", "reorder", "parallel"});
                const Exploration edited =
                    withEdit(exploration, generateRandomStep(exploration.variant, verb, random));
                if (checkLegality(edited.variant, 0).legality == Legality::Legal)
                    exploration = edited;
            });
        changedCount += exploration.edits.empty() ? 0 : 1;
        SCOPED_TRACE(fmt::format("seed {}: {}", seed, joinStrings(exploration.edits, "; ")));
        const std::string text = openscop::writeScopFile(exploration);
        expectPlutoSubset(text);
        const Exploration reopened = openScop(text);
        EXPECT_THAT(listNoteMessages(*reopened.program), IsEmpty());
        EXPECT_EQ(listExecutionOrder(reopened.variant, maxRandomSize),
                  listExecutionOrder(exploration.variant, maxRandomSize));
    }
    EXPECT_GT(changedCount, 25);
}

} // namespace
} // namespace lw::test::openscop_test
