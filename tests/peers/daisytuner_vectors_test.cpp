// The vectorization verdict of every loop in Daisytuner's samples. The expected verdicts are
// model-labelled.
#include "app/session/files.h"
#include "model/steps/step.h"
#include "model/vectorization/vectorization.h"
#include "tests/support/kernels.h"

#include <gtest/gtest.h>

namespace lw::test {
namespace {

/// One letter per loop in program order: y if it is vectorizable, n if not, r if only with `allow
/// reassociate`.
std::string formatLoopVerdicts(const std::filesystem::path& file) {
    const Variant variant = makeBaselineVariant(openProgram(file)->entries.front().kernel);
    const std::vector<bool> strictVerdicts = findVectorizableLoops(variant);
    const std::vector<bool> relaxedVerdicts =
        findVectorizableLoops(applyStep(variant, "allow reassociate"));
    std::string letters;
    for (std::size_t index = 0; index < strictVerdicts.size(); ++index) {
        EXPECT_TRUE(relaxedVerdicts[index] || !strictVerdicts[index]);
        letters += strictVerdicts[index] ? 'y' : "nr"[relaxedVerdicts[index] ? 1 : 0];
    }
    return letters;
}

TEST(DaisytunerVectors, EveryLoopGetsItsVerdict) {
    const std::filesystem::path directory = getSamplesDirectory().parent_path() / "daisytuner";
    if (!std::filesystem::exists(directory))
        GTEST_SKIP() << "there is no " << directory;
    // The lanes of a loop over tiles never run together, so they reorder no sum.
    const std::map<std::string, std::string> expected{
        {"carried_flow", "n"},
        {"constant_access", "y"},
        {"contiguous", "y"},
        {"fma_literal_addend", "n"},
        {"gather", "y"},
        {"if_else_body", "y"},
        {"jacobi_2d", "nyyyy"},
        {"leading_dimension", "y"},
        {"malloc_opaque", "yy"},
        {"map_nest", "yy"},
        {"matmul", "yyr"},
        {"matmul_tiled_fma", "yyyyry"},
        {"matmul_tiled_mul_add", "yyyyyr"},
        {"matmul_tiled_mul_add_no_category", "yyyyyr"},
        {"mixed_widths", "y"},
        {"pointer_view", "y"},
        {"reduce_add", "r"},
        {"reduce_fma", "r"},
        {"reduce_min", "y"},
        {"reduce_mul", "r"},
        {"scalar_argument", "y"},
        {"scheduled_maps", "yy"},
        {"stride2_access", "y"},
        {"stride2_step", "y"},
        {"triangular", "yr"},
        {"unsupported_tanh", "y"},
        {"while_break", ""}};
    int fileCount = 0;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(directory))
        if (const std::filesystem::path& file = entry.path();
            file.extension() == ".json" && file.stem() != "verdicts") {
            EXPECT_EQ(formatLoopVerdicts(file), expected.at(file.stem().string())) << file;
            ++fileCount;
        }
    EXPECT_GE(fileCount, 49);
}

} // namespace
} // namespace lw::test
