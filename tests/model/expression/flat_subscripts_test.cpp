#include "model/expression/flat_subscripts.h"

#include <gmock/gmock.h>

namespace lw {
namespace {

/// A size of 0 is unknown.
std::vector<long> delinearizeInteger(long flatOffset, const std::vector<long>& sizes) {
    return delinearizeOffset(flatOffset, sizes.size(), [&](long offset, std::size_t dimension) {
        const long size = sizes[dimension];
        return size == 0 ? std::nullopt
                         : std::optional(RowAndColumn<long>{offset / size, offset % size});
    });
}

TEST(FlatSubscripts, DelinearizationInvertsRowMajorOrder) {
    long offset = 0;
    for (long plane = 0; plane < 2; ++plane)
        for (long row = 0; row < 3; ++row)
            for (long column = 0; column < 5; ++column)
                EXPECT_THAT(delinearizeInteger(offset++, {0, 3, 5}),
                            testing::ElementsAre(plane, row, column));
}

TEST(FlatSubscripts, DelinearizationStopsAtAnUnknownSize) {
    EXPECT_THAT(delinearizeInteger(47, {2, 3, 0, 5}), testing::ElementsAre(9, 2));
    EXPECT_THAT(delinearizeInteger(47, {2}), testing::ElementsAre(47));
}

TEST(FlatSubscripts, EachRowLengthDividesTheLastAcceptedOne) {
    using testing::Pair;
    std::vector<std::pair<long, long>> attempts;
    splitByRowLengths({-4, 0, 1, 4, 6, 12, 25, 60, 64}, [&](long rowLength, long previousLength) {
        attempts.emplace_back(rowLength, previousLength);
        return rowLength != 64;
    });
    EXPECT_THAT(attempts,
                testing::ElementsAre(Pair(64, 0), Pair(60, 0), Pair(12, 60), Pair(6, 12)));
}

} // namespace
} // namespace lw
