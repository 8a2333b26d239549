#include "model/analysis/evaluator.h"
#include "model/kernel/affine_value.h"
#include "model/lifting/ast_conversion.h"
#include "model/polyhedral/index_text.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <random>

namespace lw {
namespace {

std::string generateQuasiAffineText(std::mt19937& generator) {
    const auto draw = [&](long first, long last) {
        return first + static_cast<long>(generator() % (last - first + 1));
    };
    const std::array numbers{draw(-3, 3), draw(-3, 3), draw(-5, 5),
                             draw(2, 5),  draw(-2, 2), draw(2, 4)};
    return fmt::format("{}*i + floor(({}*j {:+})/{}) {:+}*((i + j) mod {})", numbers[0], numbers[1],
                       numbers[2], numbers[3], numbers[4], numbers[5]);
}

isl::pw_aff parseFunctionOfIJ(const std::string& value) {
    return parseMap("{ [i, j] -> [" + value + "] }").as_pw_multi_aff().at(0);
}

TEST(AstExpression, ConversionPreservesTheValue) {
    std::mt19937 generator(1); // NOLINT(bugprone-random-generator-seed): tests repeat.
    const isl::set domain = parseSet("{ [i, j] : -3 <= i <= 3 and -3 <= j <= 3 }");
    const IndexPrinter printer(domain, {"i", "j"});
    const auto resolveName = [](const std::string& name) {
        return makeVariable(Expression::Kind::Iterator,
                            IndexPrinter::findCoordinateIndex(name).value_or(0), ScalarType::Int64);
    };
    for (int trial = 0; trial < 12; ++trial) {
        const isl::pw_aff function =
            parseFunctionOfIJ(generateQuasiAffineText(generator)).max(parseFunctionOfIJ("j - i"));
        for (const DivisionMode mode : {DivisionMode::Truncate, DivisionMode::Floor}) {
            const Expression expression =
                convertAstExpression(printer.buildExpression(function), resolveName, mode);
            const std::optional<isl::pw_aff> actual = toAffineValue(expression, {}, domain.space());
            EXPECT_TRUE(actual && actual->intersect_domain(domain).ne_set(function).is_empty())
                << function;
        }
    }
}

TEST(LinearForm, EvaluationMatchesIsl) {
    std::mt19937 generator(2); // NOLINT(bugprone-random-generator-seed): tests repeat.
    const isl::set domain = parseSet("{ [i, j] : -3 <= i <= 3 and -3 <= j <= 3 }");
    for (int trial = 0; trial < 20; ++trial)
        parseFunctionOfIJ(generateQuasiAffineText(generator))
            .foreach_piece([&](const isl::set&, const isl::multi_aff& piece) {
                const AffineEvaluator evaluator(piece.at(0));
                domain.foreach_point([&](const isl::point& point) {
                    EXPECT_EQ(evaluator(getCoordinates(point)), toLong(piece.at(0).eval(point)))
                        << piece;
                });
            });
}

TEST(LinearForm, ConstraintsHoldExactlyOnTheSet) {
    const isl::set set = parseSet("{ [i, j, k] : 0 <= i and 2i - 3 <= j <= 2 and k = i - j }");
    std::vector<LinearForm> constraints;
    set.foreach_basic_set(
        [&](const isl::basic_set& convexSet) { constraints = extractConstraints(convexSet); });
    forEachPoint(
        parseSet("{ [i, j, k] : -3 <= i, j, k <= 3 }"), [&](const std::vector<long>& point) {
            EXPECT_EQ(std::ranges::all_of(constraints,
                                          [&](const LinearForm& form) { return form(point) >= 0; }),
                      makePointSet(set.space(), point).is_subset(set));
        });
}

} // namespace
} // namespace lw
