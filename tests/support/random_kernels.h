// Seeded kernels, schedules and steps, small enough to enumerate.
#pragma once

#include "tests/support/kernels.h"

#include <random>

namespace lw::test {

class Random {
public:
    explicit Random(unsigned seed) : engine_(seed) {}

    /// Both bounds are inclusive. Unlike the standard distributions, it gives the same values with
    /// every standard library.
    int generateInRange(int minValue, int maxValue) {
        return minValue +
               static_cast<int>(engine_() % static_cast<unsigned>(maxValue - minValue + 1));
    }
    bool isOneIn(int count) { return generateInRange(1, count) == 1; }
    std::size_t generateIndex(std::size_t count) { return engine_() % count; }
    template <class List>
    auto pickElement(const List& elements) {
        return elements[generateIndex(elements.size())];
    }

private:
    std::mt19937 engine_;
};

/// The parameter n of a random kernel ranges from 1 to this value.
inline constexpr long maxRandomSize = 5;

/// Imperfect, triangular, strided and parametric nests, with bodies that depend on their order.
/// With `hasReductions`, about half of the statements are sums or maxima.
KernelSpec generateRandomKernel(Random& random, bool hasReductions = false);

/// Returns one schedule tuple per statement, such as "0, j, 1, i + 2, 0, floor(k/2)". No two
/// instances get the same timestamp.
std::vector<std::string> generateRandomTimestamps(const KernelSpec& kernel, Random& random);

/// Returns the verbs of the steps whose legal variants compute the original results.
const std::vector<std::string>& getRandomStepVerbs();

/// Returns the text of a step from the generator in the definition of `verb`, or `autoschedule` if
/// `variant` has no loop. The step may not be applicable to `variant`.
std::string generateRandomStep(const Variant& variant, const std::string& verb, Random& random);

} // namespace lw::test
