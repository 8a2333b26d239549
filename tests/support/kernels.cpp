#include "tests/support/kernels.h"

#include "app/session/files.h"
#include "model/formats/formats.h"
#include "model/reports/outline.h"
#include "model/steps/step.h"
#include "model/support/json_input.h"
#include "model/support/text.h"

#include <fmt/core.h>

namespace lw::test {
namespace {

std::string formatNodeStructure(const Variant& variant, const std::vector<ScheduleNode>& nodes) {
    std::vector<std::string> nodeTexts;
    for (const ScheduleNode node : nodes) {
        if (!isLoop(variant.schedule, node)) {
            nodeTexts.push_back(
                variant.kernel
                    ->statements[variant.schedule.scheduledStatements[node.begin].statement]
                    .label);
            continue;
        }
        std::vector<std::string> labels =
            formatAnnotations(getLoopDimension(variant.schedule, node).annotations);
        labels.insert(labels.begin(), getLoopDimension(variant.schedule, node).name);
        nodeTexts.push_back(joinStrings(labels, ":") + '{' +
                            formatNodeStructure(variant, getChildren(variant.schedule, node)) +
                            '}');
    }
    return joinStrings(nodeTexts, " ");
}

} // namespace

std::string makeJscopText(const KernelSpec& kernel) {
    const std::string mapPrefix = '[' + kernel.parameters + "] -> { ";
    Json document{{"name", "a---b"},
                  {"context", mapPrefix + ": " + kernel.context + " }"},
                  {"arrays", Json::parse(kernel.arrays)}};
    Json bodies;
    for (const StatementSpec& statement : kernel.statements) {
        const std::string name = fmt::format("Stmt{}", bodies.size());
        const std::string statementPrefix =
            fmt::format("{}{}[{}]", mapPrefix, name, statement.iterators);
        Json accesses = Json::array();
        for (const std::string& access : statement.accesses)
            accesses.push_back(
                {{"kind", access[0] == 'r' ? "read" : "write"},
                 {"relation", fmt::format("{} -> {} }}", statementPrefix, access.substr(2))}});
        document["statements"].push_back(
            {{"name", name},
             {"domain", fmt::format("{} : {} }}", statementPrefix, statement.domain)},
             {"schedule", fmt::format("{} -> [{}] }}", statementPrefix, statement.schedule)},
             {"accesses", accesses}});
        bodies.push_back(statement.body.empty() ? Json() : Json(statement.body));
    }
    document["loopwright"] = {{"version", 1}, {"bodies", bodies}};
    return document.dump(1);
}

std::shared_ptr<const Program> parseTestProgram(const std::string& jscop, const std::string& name) {
    return readProgram(jscop, name);
}

Variant makeTestVariant(const KernelSpec& kernel, const std::string& script) {
    return applyScript(createExploration(parseTestProgram(makeJscopText(kernel))).variant, script);
}

std::filesystem::path getExamplePath(const std::string& name) {
    return std::filesystem::path(SOURCE_DIR) / "resources/examples" /
           (name.contains('.') ? name : name + ".jscop");
}

Variant loadExampleVariant(const std::string& name, const std::string& script) {
    return applyScript(createExploration(openProgram(getExamplePath(name))).variant, script);
}

KernelSpec makeSingleLoopKernel(const std::vector<std::string>& accesses, const std::string& body) {
    return {{{"i", "0 <= i < n", "i", accesses, body}}};
}

Legality checkScriptLegality(const KernelSpec& kernel, const std::string& script) {
    return checkLegality(makeTestVariant(kernel, script)).legality;
}

KernelSpec makeBodilessMatmul(int size) {
    const std::string squareDomain = fmt::format("0 <= i0 < {0} and 0 <= i1 < {0}", size);
    Json arrays;
    for (const char* name : {"MemRef_C", "MemRef_A", "MemRef_B"})
        arrays.push_back({{"name", name},
                          {"sizes", Json::array({"*", std::to_string(size)})},
                          {"type", "float"}});
    return {{{"i0, i1", squareDomain, "i0, i1, 0, 0", {"w MemRef_C[i0, i1]"}},
             {"i0, i1, i2",
              fmt::format("{} and 0 <= i2 < {}", squareDomain, size),
              "i0, i1, 1, i2",
              {"r MemRef_C[i0, i1]", "r MemRef_A[i0, i2]", "r MemRef_B[i2, i1]",
               "w MemRef_C[i0, i1]"}}},
            "",
            "",
            arrays.dump()};
}

KernelSpec makeStencilSweeps(int sweepCount) {
    KernelSpec kernel;
    for (int index = 0; index < sweepCount; ++index)
        kernel.statements.push_back(
            {"t, i, j",
             fmt::format("0 <= t < n and 1 <= i < n - {} and 1 <= j < n - 1", 1 + index % 3),
             fmt::format("t, {}, i, j", index),
             {fmt::format("r A{}[i - 1, j + {}]", index, index % 2),
              fmt::format("r A{}[i, j]", index / 2), fmt::format("r A{}[i + 1, j - 1]", index),
              fmt::format("w A{}[i, j]", (index + 1) % sweepCount)}});
    return kernel;
}

std::string formatLoopStructure(const Variant& variant) {
    return formatNodeStructure(variant, getTopLevelNodes(variant.schedule));
}

std::string captureErrorMessage(const std::function<void()>& function) {
    try {
        function();
    } catch (const std::exception& error) {
        return error.what();
    }
    return "";
}

std::filesystem::path getSamplesDirectory() {
    return std::filesystem::path(SOURCE_DIR).parent_path() / "shared/samples/jscop";
}

} // namespace lw::test
