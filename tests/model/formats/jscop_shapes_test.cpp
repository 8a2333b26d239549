// Checks the accesses of a JSCoP file without bodies against the array shapes that it declares.
#include "tests/support/kernels.h"

#include <gmock/gmock.h>

namespace lw::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::vector<std::string> getShapeNotes(const std::string& access, const std::string& sizes) {
    return listNoteMessages(*parseTestProgram(
        makeJscopText({.statements = {{"i, j", "0 <= i < n and 0 <= j < 10", "i, j", {access}}},
                       .arrays = R"([{"name": "A", "type": "float", "sizes": )" + sizes + "}]"})));
}

TEST(JscopShapes, AcceptsAccessesWithinTheShape) {
    EXPECT_THAT(getShapeNotes("w A[i, j]", R"(["*", "10"])"), ElementsAre());
    EXPECT_THAT(getShapeNotes("w A[i - 1, j]", R"(["*", "10"])"), ElementsAre());
    EXPECT_THAT(getShapeNotes("w A[j, i]", R"(["10", "50"])"), ElementsAre());
    EXPECT_THAT(getShapeNotes("w sum[]", R"(["*"])"), ElementsAre());
}

TEST(JscopShapes, ReportsAccessOutsideTheShape) {
    EXPECT_THAT(getShapeNotes("w A[i, j + 1]", R"(["*", "10"])"),
                ElementsAre(HasSubstr(
                    "S0[i=0, j=9] writes A[0][10] when n=1, outside the declared shape [*][10]")));
    EXPECT_THAT(getShapeNotes("r A[i, j]", R"(["20", "10"])"),
                ElementsAre(HasSubstr("reads A[20][0] when n=21")));
    EXPECT_THAT(getShapeNotes("r A[j - 1]", R"(["10"])"), ElementsAre(HasSubstr("reads A[-1]")));
    EXPECT_THAT(getShapeNotes("r B[i]", R"(["*"])"),
                ElementsAre(HasSubstr("B, which is not among the declared arrays")));
}

} // namespace
} // namespace lw::test
