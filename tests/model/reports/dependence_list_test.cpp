#include "model/reports/dependence_list.h"
#include "tests/support/kernels.h"

#include <gmock/gmock.h>

#include <random>

namespace lw::test {
namespace {

DependenceList arrangeTestDependences(const Variant& variant, const DependenceQuery& query) {
    return arrangeDependences(
        variant.kernel,
        std::make_shared<const std::vector<Dependence>>(computeDependences(variant)), query);
}

std::vector<std::string> listDependenceCells(const DependenceList& list, DependenceColumn column) {
    std::vector<std::string> cells;
    for (const DependenceGroup& group : list.groups)
        for (const std::size_t member : group.members)
            cells.push_back(
                formatDependenceCell(*list.kernel, (*list.dependences)[member], column));
    return cells;
}

TEST(DependenceLists, NamesMatchExactlyAndArrowsGiveTheDirection) {
    const Variant variant = makeTestVariant(makeStencilSweeps(12));
    const auto listPairs = [&](const std::string& text) {
        return std::set(std::from_range,
                        listDependenceCells(arrangeTestDependences(variant, {.text = text}),
                                            DependenceColumn::Pair));
    };
    EXPECT_THAT(listPairs("S1 FLOW"),
                testing::ElementsAre("S0 → S1", "S1 → S2", "S1 → S4", "S1 → S5", "S11 → S1"));
    EXPECT_THAT(listPairs("flow S1->"), testing::ElementsAre("S1 → S2", "S1 → S4", "S1 → S5"));
    EXPECT_THAT(listPairs("→ S1 flow"), testing::ElementsAre("S0 → S1", "S11 → S1"));
    EXPECT_THAT(listPairs("absent"), testing::IsEmpty());
}

TEST(DependenceLists, DistancesSortAsNumbers) {
    const Variant variant = makeTestVariant(
        makeSingleLoopKernel({"r a[i + 10]", "r a[i + 11]", "r a[i + 2]", "w a[i + 12]"}));
    EXPECT_THAT(listDependenceCells(
                    arrangeTestDependences(
                        variant, {.sortColumn = DependenceColumn::Distance, .isDescending = true}),
                    DependenceColumn::Distance),
                testing::ElementsAre("(10)", "(2)", "(1)"));
}

TEST(DependenceLists, GroupsPartitionTheDependencesThatPassTheFilters) {
    const Variant variant = makeTestVariant(makeStencilSweeps(6), "reverse S0.t");
    std::mt19937 generator(1); // NOLINT(bugprone-random-generator-seed): tests repeat.
    const auto drawBoolean = [&] { return generator() % 3 != 0; };
    const auto dependences =
        std::make_shared<const std::vector<Dependence>>(computeDependences(variant));
    ASSERT_TRUE(std::ranges::any_of(*dependences, &Dependence::isViolated));
    for (int trial = 0; trial < 100; ++trial) {
        const auto groupColumn = static_cast<DependenceColumn>(1 + generator() % 4);
        DependenceQuery query{.includesKind = {drawBoolean(), drawBoolean(), drawBoolean()},
                              .isViolatedOnly = !drawBoolean(),
                              .scope = {.requiresBothEndpoints = drawBoolean()},
                              .groupColumn = groupColumn};
        std::generate_n(std::back_inserter(query.scope.statements), 6, drawBoolean);
        std::map<std::string, std::multiset<std::size_t>> expectedGroups;
        const auto formatKey = [&](std::size_t index) {
            return formatDependenceCell(*variant.kernel, (*dependences)[index], groupColumn);
        };
        for (std::size_t index = 0; index < dependences->size(); ++index) {
            const Dependence& dependence = (*dependences)[index];
            const int endpointCount = (query.scope.statements[dependence.source] ? 1 : 0) +
                                      (query.scope.statements[dependence.target] ? 1 : 0);
            if (query.includesKind[static_cast<std::size_t>(dependence.kind)] &&
                (dependence.isViolated || !query.isViolatedOnly) &&
                endpointCount > (query.scope.requiresBothEndpoints ? 1 : 0))
                expectedGroups[formatKey(index)].insert(index);
        }
        const DependenceList list = arrangeDependences(variant.kernel, dependences, query);
        std::map<std::string, std::multiset<std::size_t>> actualGroups;
        for (const DependenceGroup& group : list.groups)
            actualGroups[formatKey(group.members.front())].insert_range(group.members);
        EXPECT_EQ(actualGroups, expectedGroups);
        EXPECT_EQ(list.groups.size(), expectedGroups.size());
        EXPECT_TRUE(std::ranges::is_partitioned(
            list.groups, [](const DependenceGroup& group) { return group.violatedCount > 0; }));
    }
}

} // namespace
} // namespace lw::test
