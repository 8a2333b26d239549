#include "app/session/tools.h"
#include "codegen/c/listing.h"
#include "model/support/errors.h"
#include "tests/support/kernels.h"

#include <gmock/gmock.h>

#include <set>
#include <sstream>

namespace lw::test {
namespace {

using testing::HasSubstr;
using testing::Not;

/// Each statement has an operation that the other lacks.
Variant makeDivideMultiplyVariant(const std::string& script) {
    return makeTestVariant({{{"i", "0 <= i < n", "0, i", {"r a[i]", "w b[i]"}, "b[i] = 3 / a[i]"},
                             {"i", "0 <= i < n", "1, i", {"r a[i]", "w c[i]"}, "c[i] = 3 * a[i]"}}},
                           script);
}

struct ListingExcerpt {
    std::string text;
    std::set<int> loops;
};

/// The lines of `listing` that belong to `scheduledStatement` and lie in innermost loops.
ListingExcerpt extractListingExcerpt(const Listing& listing, std::size_t scheduledStatement) {
    ListingExcerpt excerpt;
    std::istringstream lines(listing.text);
    std::size_t index = 0;
    for (std::string line; std::getline(lines, line); ++index)
        if (const std::optional<int> loop = listing.innermostLoopIds.at(index);
            loop && listing.scheduledStatements.at(index) == scheduledStatement) {
            excerpt.text += line + '\n';
            excerpt.loops.insert(*loop);
        }
    EXPECT_EQ(index, listing.innermostLoopIds.size());
    return excerpt;
}

class Listings : public testing::TestWithParam<ListingKind> {};

TEST_P(Listings, MapEachInstructionToItsStatementAndInnerLoop) {
    for (const char* script : {"", "vectorize S0.i 4; vectorize S1.i 4", "parallel S0.i"}) {
        SCOPED_TRACE(script);
        const Listing listing =
            generateListing(makeDivideMultiplyVariant(script), GetParam(), runTool);
        const ListingExcerpt divisionExcerpt = extractListingExcerpt(listing, 0);
        const ListingExcerpt multiplicationExcerpt = extractListingExcerpt(listing, 1);
        EXPECT_THAT(divisionExcerpt.text, HasSubstr("div"));
        EXPECT_THAT(multiplicationExcerpt.text,
                    testing::AllOf(HasSubstr("mul"), Not(HasSubstr("div"))));
        for (const int loop : divisionExcerpt.loops)
            EXPECT_FALSE(multiplicationExcerpt.loops.contains(loop));
        for (const char* debugDirective : {"!dbg", ".loc", ".cfi", "debug_"})
            EXPECT_THAT(listing.text, Not(HasSubstr(debugDirective)));
    }
}

TEST_P(Listings, ShowFusedStatementsInOneLoop) {
    const Listing listing =
        generateListing(makeDivideMultiplyVariant("fuse S0.i; vectorize i 4"), GetParam(), runTool);
    EXPECT_THAT(extractListingExcerpt(listing, 0).loops,
                testing::AllOf(Not(testing::IsEmpty()),
                               testing::Eq(extractListingExcerpt(listing, 1).loops)));
}

INSTANTIATE_TEST_SUITE_P(Both, Listings, testing::Values(ListingKind::Ir, ListingKind::Assembly),
                         [](const auto& testInfo) {
                             return testInfo.param == ListingKind::Ir ? "Ir" : "Assembly";
                         });

TEST(Listing, ReportsCompilerFailureMessage) {
    const auto failingToolRunner = [](const ToolRequest&) {
        return ToolResult{1, "", "out of memory"};
    };
    EXPECT_THAT(captureErrorMessage([&] {
                    generateListing(makeDivideMultiplyVariant(""), ListingKind::Ir,
                                    failingToolRunner);
                }),
                HasSubstr("the compiler failed: out of memory"));
}

} // namespace
} // namespace lw::test
