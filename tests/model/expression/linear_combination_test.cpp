#include "model/expression/linear_combination.h"

#include <gmock/gmock.h>

#include <climits>
#include <random>

namespace lw {
namespace {

TEST(LinearCombination, MatchesADenseVector) {
    std::mt19937 generator(1); // NOLINT(bugprone-random-generator-seed): tests repeat.
    std::array<long, 6> expected{};
    LinearCombination<std::size_t> combination;
    for (int trial = 0; trial < 1000; ++trial) {
        const std::size_t index = generator() % expected.size();
        const long coefficient = static_cast<long>(generator() % 5) - 2;
        if (trial % 7 == 0)
            ASSERT_EQ(combination.extractCoefficient(index), std::exchange(expected[index], 0));
        else
            ASSERT_EQ(combination.addTerm(index, coefficient, -2),
                      expected[index] -= 2 * coefficient);
        std::vector<LinearCombination<std::size_t>::Term> expectedTerms;
        for (std::size_t position = 0; position < expected.size(); ++position)
            if (expected[position] != 0)
                expectedTerms.push_back({position, expected[position]});
        ASSERT_TRUE(std::ranges::equal(combination, expectedTerms));
    }
}

struct UnorderedName {
    char letter = 0;
    bool operator==(const UnorderedName&) const = default;
};

TEST(LinearCombination, KeepsUnorderedIndicesInTheOrderOfInsertion) {
    const LinearCombination<UnorderedName> combination{{{'c'}, 1},  {{'b'}, 1}, {{'a'}, 1},
                                                       {{'c'}, -1}, {{'c'}, 2}, {{'b'}, 1}};
    std::string letters;
    for (const auto& [name, coefficient] : combination)
        letters.append(coefficient, name.letter);
    EXPECT_EQ(letters, "bbacc");
}

TEST(LinearCombination, RejectsOverflow) {
    LinearCombination<int> combination{{0, LONG_MAX}};
    EXPECT_THROW(combination.addTerm(0, 1), LimitExceeded);
    EXPECT_THROW(combination.addTerm(1, LONG_MAX, 2), LimitExceeded);
    EXPECT_EQ(combination.addTerm(0, LONG_MAX, -1), 0);
    EXPECT_TRUE(combination.empty());
}

} // namespace
} // namespace lw
