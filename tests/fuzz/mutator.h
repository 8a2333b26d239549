// Structure-aware mutations, which pass a parser's first checks more often than byte flips do.
#pragma once

#include <functional>
#include <random>
#include <string>

namespace lw::fuzz {

class Mutator {
public:
    /// `mutateBytes` is libFuzzer's default mutator.
    Mutator(unsigned seed, std::function<std::string(std::string)> mutateBytes)
        : random_(seed), mutateBytes_(std::move(mutateBytes)) {}

    /// Swaps, repeats or nests tokens, or inserts a boundary value of an integer type.
    std::string mutateText(std::string text);

    /// Replaces, drops or repeats values in the tree.
    std::string mutateJson(const std::string& text);

    /// Returns a random number from 0 to `count` - 1.
    std::size_t pickIndex(std::size_t count) { return random_() % count; }

private:
    std::mt19937 random_;
    std::function<std::string(std::string)> mutateBytes_;
};

} // namespace lw::fuzz
