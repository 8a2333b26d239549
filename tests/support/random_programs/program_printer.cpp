#include "tests/support/random_programs/program_printer.h"

#include "model/support/text.h"

#include <fmt/core.h>

namespace lw::test::random_programs {
namespace {

std::vector<std::string> formatExtents(const GeneratedArray& array) {
    std::vector<std::string> extents;
    extents.reserve(array.dimensions.size());
    for (const Dimension& dimension : array.dimensions)
        extents.push_back(array.kind == ArrayKind::Global ? "CAPACITY" : dimension.formatExtent());
    return extents;
}

std::string formatElementCount(const GeneratedArray& array) {
    return joinStrings(formatExtents(array), " * ");
}

bool mayOverlap(const GeneratedArray& array) {
    return array.kind != ArrayKind::Global && array.kind != ArrayKind::Optional &&
           !array.isRestrict;
}

/// The lines of the caller that create the arrays. If its `overlaps` argument is set, each
/// array overlaps its predecessor if their types are equal.
std::string formatAllocations(const ProgramContext& context) {
    std::string text;
    for (std::size_t index = 0; index < context.arrays.size(); ++index) {
        const GeneratedArray& array = context.arrays[index];
        const std::string description = fmt::format("DESCRIBE({})", array.type.name);
        if (array.kind == ArrayKind::Global) {
            text += fmt::format("fill_array({}, {}, {});\n", array.name, formatElementCount(array),
                                description);
            continue;
        }
        std::string value = fmt::format("allocate_array(overlaps ? CAPACITY * CAPACITY : {}, {})",
                                        formatElementCount(array), description);
        if (array.kind == ArrayKind::Optional)
            value = fmt::format("enabled ? {} : NULL", value);
        if (index > 0 && !context.isOpenMp && mayOverlap(array) &&
            mayOverlap(context.arrays[index - 1]) &&
            array.type.name == context.arrays[index - 1].type.name)
            value = fmt::format("overlaps ? {} + {} : {}", context.arrays[index - 1].name,
                                index % 2, value);
        text += fmt::format("{} *{} = {};\n", array.type.name, array.name, value);
    }
    return text;
}

} // namespace

std::string formatProgram(const ProgramContext& context, const std::string& body) {
    // Without `restrict`, the export must be able to compute the subscripts in advance.
    const bool isTableRestrict = body.contains("& 7]") || body.contains("if (") ||
                                 body.contains('?') || body.contains("MAXIMUM");
    std::string globals;
    std::string members;
    std::string initializers;
    std::string parameters;
    std::string arguments;
    for (const GeneratedArray& array : context.arrays) {
        const std::string declaration = array.type.name + ' ' + array.name;
        const std::string shape = '[' + joinStrings(formatExtents(array), "][") + ']';
        if (array.kind == ArrayKind::Global) {
            globals += fmt::format("static {}{};\n", declaration, shape);
        } else if (array.kind == ArrayKind::Member) {
            members += fmt::format(" {} *{};", array.type.name, array.name);
            initializers += ", " + array.name;
        } else {
            parameters += array.kind == ArrayKind::VariableLength
                              ? fmt::format(", {}{}", declaration, shape)
                              : fmt::format(", {} *{}{}", array.type.name,
                                            array.isRestrict ? "restrict " : "", array.name);
            arguments += ", (void *)" + array.name;
        }
    }
    return fmt::format(
        R"({globals}struct data_{seed} {{ int unused;{members} }};
void kernel_{seed}({index} n, {index} m, int seed, real alpha, float enabled, double *{restrict}table,
    const int *indices, struct data_{seed} *data{parameters}) {{
unsigned long total = 1;
int peak = -5;
{inductionVariables}{body}record_integer(total);
record_integer(peak);
{results}}}
static void run_{seed}(int n, int m, int overlaps, int enabled) {{
double *table = allocate_array(16, DESCRIBE(double));
const int *indices = allocate_indices(CAPACITY, -8, 7);
{allocations}struct data_{seed} data = {{0{initializers}}};
kernel_{seed}(n, m, n * 99999989 - m, 0.3f, enabled, table + 8, indices, &data{arguments});
}}
)",
        fmt::arg("globals", globals), fmt::arg("restrict", isTableRestrict ? "restrict " : ""),
        fmt::arg("seed", context.seed), fmt::arg("members", members),
        fmt::arg("index", context.indexType.name), fmt::arg("parameters", parameters),
        fmt::arg("inductionVariables", context.readsInductionVariables
                                           ? context.indexType.name + " i = 77, j = 78, k = 79;\n"
                                           : ""),
        fmt::arg("body", body),
        fmt::arg("results", context.readsInductionVariables
                                ? "record_integer(i + 100 * j + 10000 * k);\n"
                                : ""),
        fmt::arg("allocations", formatAllocations(context)), fmt::arg("initializers", initializers),
        fmt::arg("arguments", arguments));
}

} // namespace lw::test::random_programs
