#include "model/formats/c/c_reference.h"

#include "model/analysis/reductions.h"
#include "model/formats/c/c_reader.h"
#include "model/formats/c/region_harness.h"
#include "model/polyhedral/isl_context.h"

#include <algorithm>
#include <utility>

namespace lw {
namespace {

/// Whether the nest has an #if on the instruction set, which -march=native could change.
bool testsInstructionSet(const CKernel& nest) {
    return std::ranges::any_of(nest.assumptions, [](const Assumption& assumption) {
        return std::ranges::any_of(
            std::initializer_list<const char*>{"__AVX", "__SSE", "__FMA", "__FP_FAST", "__ARM_"},
            [&](const char* prefix) { return assumption.condition.contains(prefix); });
    });
}

/// Returns the file's flags plus full optimization, and -march=native unless they select a CPU.
std::vector<std::string> buildRegionFlags(const CSource& source, const CKernel& nest,
                                          bool trapsOnUndefinedBehavior) {
    std::vector<std::string> flags = source.flags;
    const auto hasFlag = [&](std::string_view prefix) {
        return std::ranges::any_of(
            source.flags, [&](const std::string& flag) { return flag.starts_with(prefix); });
    };
    if (!hasFlag("-march=") && !testsInstructionSet(nest))
        flags.insert(flags.begin(), "-march=native");
    if (!hasFlag("-Ofast"))
        flags.emplace_back("-O3");
    // The harness takes the address of every variable. Nothing that it calls throws.
    flags.insert(flags.end(), {"-Dregister=", "-fignore-exceptions", "-fPIC",
                               "-fno-semantic-interposition", "-fbracket-depth=8192"});
    if (trapsOnUndefinedBehavior) {
        flags.insert(flags.end(),
                     {"-fsanitize=array-bounds,float-cast-overflow,integer-divide-by-zero,shift",
                      "-fsanitize-trap=all"});
        if (!hasFlag("-fwrapv") && !hasFlag("-fno-strict-overflow"))
            flags.emplace_back("-fsanitize=signed-integer-overflow");
    }
    return flags;
}

bool hasFloatingReduction(const Kernel& kernel) {
    return withBudget(analysisBudget, "finding the reductions", [&] {
        return std::ranges::any_of(kernel.statements, [&](const Statement& statement) {
            return std::ranges::any_of(
                findAllReductions(kernel, statement), [&](const Reduction& reduction) {
                    return isFloating(
                        kernel.arrays[statement.accesses[reduction.write].array].type);
                });
        });
    });
}

bool containsAnySubstring(const std::string& ir, std::initializer_list<const char*> substrings) {
    return std::ranges::any_of(substrings,
                               [&](const char* substring) { return ir.contains(substring); });
}

} // namespace

ReferenceModule compileCRegion(const Program& program, const Kernel& kernel, const RegionEdit& edit,
                               const ToolRunner& runTool, const std::stop_token& stopToken) {
    const auto& source = getPayload<CSource>(program);
    const CKernel& nest = findKernel(source, kernel.name);
    for (const std::string& reason : {source.staleReason, nest.referenceUnavailableReason})
        if (!reason.empty())
            throw ReferenceUnavailable(reason);
    try {
        const std::string text = insertHarness(program.text, kernel, nest, edit);
        std::vector<std::string> flags =
            buildRegionFlags(source, nest, edit.trapsOnUndefinedBehavior);
        if (edit.hasLineTables)
            flags.emplace_back("-gline-tables-only");
        const auto compileToIr = [&] {
            return runClangFrontend(text, source.path, flags,
                                    {.runTool = runTool, .stopToken = stopToken}, true);
        };
        ReferenceModule module{compileToIr()};
        // No tolerance bounds what fast-math does to a solver, so results are compared without it.
        if (containsAnySubstring(module.ir,
                                 {" fast ", " reassoc ", " arcp ", " contract ", " afn "})) {
            flags.insert(flags.end(), {"-O3", "-fno-fast-math", "-ffp-contract=off"});
            module.timingIr = std::exchange(module.ir, compileToIr());
            module.isTimingBaseline = false;
        }
        // A loop pragma or an OpenMP clause lets Clang reorder reductions.
        module.isInexact =
            edit.replacement.empty() &&
            containsAnySubstring(module.ir, {"llvm.loop.vectorize.", "@__kmpc_reduce"}) &&
            hasFloatingReduction(kernel);
        module.extraOutputs.assign_range(nest.liveOutInductionVariables);
        return module;
    } catch (const DiagnosticError& error) {
        throw ReferenceUnavailable(error.what());
    }
}

} // namespace lw
