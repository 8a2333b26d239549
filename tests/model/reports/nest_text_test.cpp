#include "model/kernel/schedule_export.h"
#include "model/reports/line_wrapping.h"
#include "model/reports/loop_range.h"
#include "model/reports/outline.h"
#include "model/steps/step.h"
#include "model/support/errors.h"
#include "model/support/text.h"
#include "tests/support/random_kernels.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <ranges>

namespace lw::test {
namespace {

using testing::ElementsAre;

using NamedValues = std::map<std::string, long>;
using CompiledExpression = std::function<long(const NamedValues&)>;

/// Compiles the C integer expressions that the nest displays. It does not use isl.
struct DisplayedExpressionParser {
    static CompiledExpression compileExpression(std::string_view source) {
        DisplayedExpressionParser parser{source};
        CompiledExpression expression = parser.parseConditional();
        if (!parser.text.empty())
            throw std::runtime_error(fmt::format("cannot parse \"{}\"", source));
        return expression;
    }

    std::string_view text;

    bool consumeToken(std::string_view token) {
        text = trimWhitespace(text);
        const bool isPresent = text.starts_with(token);
        text.remove_prefix(isPresent ? token.size() : 0);
        return isPresent;
    }

    static long applyOperation(std::string_view name, long lhs, long rhs) {
        const long divisor = rhs == 0 ? 1 : rhs;
        const auto results = std::to_array<std::pair<std::string_view, long>>(
            {{"||", lhs != 0 || rhs != 0},
             {"&&", lhs != 0 && rhs != 0},
             {"==", lhs == rhs},
             {"<=", lhs <= rhs},
             {">=", lhs >= rhs},
             {"<", lhs < rhs},
             {">", lhs > rhs},
             {"+", lhs + rhs},
             {"-", lhs - rhs},
             {"*", lhs * rhs},
             {"/", lhs / divisor},
             {"%", lhs % divisor},
             {"min", std::min(lhs, rhs)},
             {"max", std::max(lhs, rhs)},
             {"floord", lhs / divisor - (lhs % divisor < 0 ? 1 : 0)}});
        for (const auto& [operation, result] : results)
            if (operation == name)
                return result;
        throw std::runtime_error(fmt::format("unknown operation \"{}\"", name));
    }

    static CompiledExpression makeOperation(const std::string& name, const CompiledExpression& lhs,
                                            const CompiledExpression& rhs) {
        return [=](const NamedValues& values) {
            return applyOperation(name, lhs(values), rhs(values));
        };
    }

    CompiledExpression parseConditional() {
        CompiledExpression condition = parseBinary(0);
        if (!consumeToken("?"))
            return condition;
        const CompiledExpression trueValue = parseConditional();
        consumeToken(":");
        return [=, falseValue = parseConditional()](const NamedValues& values) {
            return condition(values) != 0 ? trueValue(values) : falseValue(values);
        };
    }

    CompiledExpression parseBinary(std::size_t level) {
        const std::vector<std::vector<std::string>> levels{
            {"||"}, {"&&"}, {"=="}, {"<=", ">=", "<", ">"}, {"+", "-"}, {"*", "/", "%"}};
        if (level == levels.size())
            return parseOperand();
        for (CompiledExpression result = parseBinary(level + 1);;) {
            const auto name = std::ranges::find_if(
                levels[level], [&](const std::string& token) { return consumeToken(token); });
            if (name == levels[level].end())
                return result;
            result = makeOperation(*name, result, parseBinary(level + 1));
        }
    }

    CompiledExpression parseOperand() {
        if (consumeToken("-"))
            return
                [operand = parseOperand()](const NamedValues& values) { return -operand(values); };
        const std::string word(text.begin(), std::ranges::find_if_not(text, isIdentifierCharacter));
        text.remove_prefix(word.size());
        if (consumeToken("(")) {
            CompiledExpression result = parseConditional();
            if (consumeToken(","))
                result = makeOperation(word, result, parseConditional());
            consumeToken(")");
            return result;
        }
        if (std::isdigit(static_cast<unsigned char>(word.at(0))) != 0)
            return [value = parseInteger(word)](const NamedValues&) { return value; };
        return [word](const NamedValues& values) { return values.at(word); };
    }
};

/// Executes the rows as a reader would, from their texts alone.
class DisplayedStatement {
public:
    DisplayedStatement(const std::vector<OutlineRow>& loopRows, const OutlineRow& statementRow,
                       const std::vector<std::string>& iterators)
        : iterators_(iterators),
          guard_(compile(statementRow.guard.empty() ? "1" : statementRow.guard)) {
        for (const OutlineRow& row : loopRows) {
            const auto [range, step] = splitAt(row.text == "never" ? "1 … 0" : row.text, " by ");
            const auto [first, last] = splitAt(range, " … ");
            std::string index = splitAt(splitAt(statementRow.indexFunctions,
                                                fmt::format("the index of loop {} is ", row.name))
                                            .second,
                                        ";")
                                    .first;
            if (index.empty() && std::ranges::contains(iterators, row.name))
                index = row.name;
            loops_.emplace_back(row.name, compile(first), compile(last.empty() ? first : last),
                                step.empty() ? 1 : parseInteger(step),
                                index.empty() ? CompiledExpression() : compile(index));
        }
    }

    /// Returns the iterators, followed by the loop indices, of each instance.
    std::set<std::vector<long>> enumerateInstances(long size) {
        instances_.clear();
        loopValues_ = iteratorValues_ = {{"n", size}};
        enumerateIterators();
        return instances_;
    }

private:
    struct Loop {
        std::string name;
        CompiledExpression first;
        CompiledExpression last;
        long step = 1;
        CompiledExpression index; ///< Empty if only the range and the guard constrain it.
    };

    static CompiledExpression compile(const std::string& text) {
        return DisplayedExpressionParser::compileExpression(text);
    }

    static std::pair<std::string, std::string> splitAt(const std::string& text,
                                                       const std::string& separator) {
        const std::size_t offset = text.find(separator);
        return {text.substr(0, offset),
                offset == std::string::npos ? "" : text.substr(offset + separator.size())};
    }

    void enumerateIterators() {
        if (point_.size() == iterators_.size()) {
            enumerateLoops(0);
            return;
        }
        // Beyond both ends of every domain.
        for (long value = -3; value <= maxRandomSize + 2; ++value) {
            iteratorValues_[iterators_[point_.size()]] = value;
            point_.push_back(value);
            enumerateIterators();
            point_.pop_back();
        }
    }

    void enumerateLoops(std::size_t depth) {
        if (depth == loops_.size()) {
            if (guard_(iteratorValues_) != 0)
                instances_.insert(point_);
            return;
        }
        const Loop& loop = loops_[depth];
        const std::optional<long> index =
            loop.index ? std::optional(loop.index(iteratorValues_)) : std::nullopt;
        for (long value = loop.first(loopValues_), last = loop.last(loopValues_); value <= last;
             value += loop.step) {
            if (value != index.value_or(value))
                continue;
            loopValues_[loop.name] = value;
            if (!index)
                iteratorValues_[loop.name] = value;
            point_.push_back(value);
            enumerateLoops(depth + 1);
            point_.pop_back();
        }
    }

    std::vector<std::string> iterators_;
    CompiledExpression guard_;
    std::vector<Loop> loops_;
    NamedValues loopValues_;
    NamedValues iteratorValues_;
    std::vector<long> point_;
    std::set<std::vector<long>> instances_;
};

std::string formatDisplayedNest(const Variant& variant) {
    std::string text;
    for (const OutlineRow& row : buildOutline(variant))
        text += row.isLoop ? fmt::format("for {} in {}: ", row.name, row.text)
                           : fmt::format("{} ({}) ", row.name, formatRowDetails(row));
    return text;
}

void expectExactDisplay(const Variant& variant) {
    std::vector<OutlineRow> loopRows;
    for (const OutlineRow& row : buildOutline(variant)) {
        loopRows.resize(row.node.depth);
        if (row.isLoop) {
            loopRows.push_back(row);
            continue;
        }
        const ScheduledStatement& statement = variant.schedule.scheduledStatements[row.node.begin];
        DisplayedStatement displayedStatement(loopRows, row,
                                              variant.kernel->statements[row.statement].iterators);
        for (const long size : {1L, 2L, maxRandomSize}) {
            std::set<std::vector<long>> expectedInstances;
            forEachPoint(getInductionVariables(statement, row.node.depth)
                             .as_map()
                             .intersect_domain(*statement.instances)
                             .intersect_params(parseSet(fmt::format("[n] -> {{ : n = {} }}", size)))
                             .project_out_all_params()
                             .wrap()
                             .flatten(),
                         [&](const std::vector<long>& point) { expectedInstances.insert(point); });
            ASSERT_EQ(displayedStatement.enumerateInstances(size), expectedInstances)
                << row.name << " with n=" << size << " in " << formatDisplayedNest(variant);
        }
    }
}

TEST(NestText, RangesAndGuardsDescribeExactlyTheInstancesOfRandomSchedules) {
    const std::vector<std::string> verbs{"fuse",  "fuse", "sink",      "sink",      "shift",
                                         "skew",  "tile", "reorder",   "scale",     "reverse",
                                         "split", "peel", "stripmine", "wavefront", "autoschedule"};
    int guardCount = 0;
    for (unsigned seed = 0; seed < 45; ++seed) {
        Random random(seed);
        KernelSpec kernel = generateRandomKernel(random);
        if (seed % 3 == 0)
            for (std::size_t index = 0;
                 const std::string& timestamp : generateRandomTimestamps(kernel, random))
                kernel.statements[index++].schedule = timestamp;
        Variant variant = makeTestVariant(kernel);
        std::vector<std::string> steps;
        for (int attempt = 0; attempt < 30 && steps.size() < seed % 5; ++attempt) {
            const std::string step = generateRandomStep(variant, random.pickElement(verbs), random);
            try {
                variant = applyStep(variant, step);
            } catch (const InputError&) {
                continue;
            }
            steps.push_back(step);
        }
        SCOPED_TRACE(fmt::format("seed {}: {}", seed, joinStrings(steps, "; ")));
        expectExactDisplay(variant);
        for (const OutlineRow& row : buildOutline(variant))
            guardCount += row.guard.empty() ? 0 : 1;
    }
    EXPECT_GT(guardCount, 10);
}

KernelSpec makeAdjacentLoops(const std::string& firstDomain, const std::string& secondDomain) {
    return {{{"i", firstDomain, "0, i", {"w a[i]"}, "a[i] = 1"},
             {"j", secondDomain, "1, j", {"w b[j]"}, "b[j] = 2"}},
            "n, m",
            "0 <= n <= 1000 and 0 <= m <= 1000"};
}

TEST(NestText, FusedLoopsWithDifferentBoundsHaveGuards) {
    EXPECT_EQ(formatDisplayedNest(
                  makeTestVariant(makeAdjacentLoops("1 <= i < n", "0 <= j < n"), "fuse i j")),
              "for i in 0 … n - 1: S0 (if i >= 1) S1 (the index of loop i is j) ");
    EXPECT_THAT(formatDisplayedNest(
                    makeTestVariant(makeAdjacentLoops("0 <= i < n", "0 <= j < m"), "fuse i j")),
                testing::MatchesRegex(R"(for i in 0 … max\(. - 1, . - 1\): S0 \(if n >= i \+ 1\) )"
                                      R"(S1 \(the index of loop i is j; if m >= j \+ 1\) )"));
}

TEST(NestText, TiledStatementsHaveNoGuardAndSunkOnesDo) {
    EXPECT_THAT(
        buildOutline(loadExampleVariant("matmul", "tile S1.i=8 S1.j=8 S1.k=8; tile S1.i_t=4")),
        testing::Each(testing::Field(&OutlineRow::guard, "")));
    const std::vector<OutlineRow> rows = buildOutline(loadExampleVariant("matmul", "sink S0 k"));
    EXPECT_EQ(rows.at(3).guard, "k == -1");
    EXPECT_EQ(rows.at(4).guard, "k >= 0");
}

TEST(NestText, TheLimitsOfTheParametersAreNoBounds) {
    const KernelSpec kernel{{{"t", "0 <= t < m", "t, 0, 0", {"w a[0]"}},
                             {"t, i", "0 <= t < m and 1 <= i < n", "t, 1, i", {"w a[i]"}}},
                            "n, m",
                            "0 <= n <= 1000 and 0 <= m <= 1000"};
    EXPECT_THAT(formatDisplayedNest(makeTestVariant(kernel, "sink S0 i; skew i t; tile t=4 i=4")),
                testing::Not(testing::ContainsRegex("[0-9]{3}")));
}

TEST(NestText, AFusedLoopTakesANameThatNoInnerLoopHides) {
    const Variant variant = loadExampleVariant("matmul", "reorder k j; fuse S0.j S1.k");
    EXPECT_EQ(buildOutline(variant).at(1).name, "k");
    EXPECT_EQ(buildOutline(variant).at(2).indexFunctions, "the index of loop k is j");
}

TEST(NestText, ARangeWithSeveralUpperBoundsNestsItsMinima) {
    EXPECT_EQ(computeLoopRange(parseSet("{ [a, b, c, i] : 0 <= i <= a and i <= b and i <= c }"),
                               {"a", "b", "c"}, parseSet("{ : }"))
                  .text,
              "0 … min(min(a, b), c)");
}

TEST(LineWrapping, BreaksBetweenTermsBeforeFactors) {
    const std::string code = "a[i] = b[i - 1] * c[i] + f(d[i], e[i]) * 2;";
    EXPECT_THAT(wrapCode(code, 80), ElementsAre(code));
    EXPECT_THAT(wrapCode(code, 30),
                ElementsAre("a[i] = b[i - 1] * c[i]", "  + f(d[i], e[i]) * 2;"));
    EXPECT_THAT(wrapCode("t = a[i]; if (t > 0) b[i] = t;", 20),
                ElementsAre("t = a[i];", "if (t > 0) b[i] = t;"));
}

TEST(LineWrapping, NeverBreaksInsideASubscriptNorLosesText) {
    const std::string code =
        "out[i - 1][idx[j + 1] - 2] += x > 0 ? w[2 * i + k] / (s - 1) : -y[j][k];";
    const auto removeSpaces = [](std::string text) {
        std::erase(text, ' ');
        return text;
    };
    for (std::size_t columnCount = 1; columnCount < code.size(); ++columnCount) {
        const std::vector<std::string> lines = wrapCode(code, columnCount);
        EXPECT_EQ(removeSpaces(joinStrings(lines, "")), removeSpaces(code));
        for (const std::string& line : lines) {
            EXPECT_EQ(std::ranges::count(line, '['), std::ranges::count(line, ']')) << line;
            EXPECT_LE(line.size(), std::max<std::size_t>(columnCount, 18)) << line;
        }
    }
}

} // namespace
} // namespace lw::test
