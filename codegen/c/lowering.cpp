#include "codegen/c/lowering.h"

#include "codegen/c/c_prelude.h"
#include "codegen/c/embedding.h"
#include "codegen/c/nest_printer.h"
#include "codegen/c/standalone_guard.h"
#include "model/analysis/synthetic_bodies.h"
#include "model/polyhedral/index_text.h"
#include "model/support/errors.h"

#include "model/kernel/untimed_parts.h"
#include "model/support/text.h"

#include <algorithm>

namespace lw {

GeneratedCode lowerToC(const Variant& variant, CodeTarget target) {
    if (const std::string runBlocker = findRunBlocker(*variant.kernel); !runBlocker.empty())
        throw LimitExceeded(runBlocker);
    try {
        return withBudget(analysisBudget, "generating code for this schedule", [&] {
            const TaskNest nest = buildTasks(variant, target == CodeTarget::DropIn);
            const CSignature signature(*variant.kernel, nest);
            const std::vector<CodeLine> lines = printFunctions(*variant.kernel, nest, signature);
            std::string functions;
            for (const CodeLine& line : lines)
                functions += line.text + '\n';
            const Prelude preludeBuilder(nest);
            std::string prelude = preludeBuilder.formatDefinitions(collectIdentifiers(functions));
            if (nest.isDropIn) // Only the helpers for multiply-adds may be contracted.
                prelude += "#ifdef __clang__\n#pragma clang fp contract(off)\n#endif\n";
            if (const std::set<std::size_t> omitted = findOmittedStatements(*variant.kernel);
                !omitted.empty())
                prelude.insert(0,
                               formatCommentLine("Part of the program: this code leaves out " +
                                                 formatStatementLabels(*variant.kernel, omitted) +
                                                 ", which could not be lifted."));
            if (!prelude.empty())
                prelude += '\n';

            GeneratedCode code{prelude + functions, {}, signature.getRuntimeExtents()};
            code.diagnosticPragmas = formatDiagnosticPragmas(nest);
            code.lineNodes.resize(std::ranges::count(prelude, '\n'));
            code.lineRegions.resize(code.lineNodes.size());
            for (const CodeLine& line : lines) {
                code.lineNodes.push_back(line.node);
                code.lineRegions.push_back(line.region);
            }
            for (std::size_t array = 0; array < variant.kernel->arrays.size(); ++array)
                code.isArgument.push_back(nest.buffers[array].kind == TaskBuffer::Kind::Argument);
            for (const std::string& name : collectIdentifiers(code.source))
                if (preludeBuilder.definesName(name) || name == kernelFunctionName ||
                    (name.starts_with(kernelFunctionName) &&
                     !signature.getUsedNames().contains(name)))
                    code.fileScopeNames.insert(name);
            return code;
        });
    } catch (const isl::exception& error) { // Its AST generator fails on some nested divisions.
        throw LimitExceeded(std::string("isl cannot generate code for this schedule: ") +
                            error.what());
    }
}

std::string exportStandaloneC(const Variant& variant, const std::vector<std::string>& steps) {
    if (const std::string unsupportedReason = findFirstUnsupportedReason(*variant.kernel);
        !unsupportedReason.empty())
        throw LimitExceeded(unsupportedReason);
    std::string text =
        formatCommentLine("Kernel " + quoteExcerpt(variant.kernel->name) +
                          ", scheduled with Loopwright" + (steps.empty() ? "." : ":"));
    for (const std::string& step : steps)
        text += formatCommentLine("  " + step);
    if (usesSyntheticBodies(*variant.kernel))
        text += formatCommentLine(
            "Some statements have synthetic bodies: the accesses are real, the results are not.");
    const GeneratedCode code = lowerToC(variant);
    for (std::size_t array = 0; array < code.isArgument.size(); ++array)
        if (code.isArgument[array] && variant.kernel->arrays[array].storage != Storage::Argument)
            text += formatCommentLine(variant.kernel->arrays[array].label +
                                      " is scratch space, which the caller provides.");
    for (const ParameterProduct& product : variant.kernel->products)
        text += formatCommentLine(variant.kernel->parameters[product.parameter] + " must be " +
                                  formatInfix(formatSizeExpression(product.left, {}),
                                              Operator::Multiply,
                                              formatSizeExpression(product.right, {}))
                                      .text +
                                  '.');
    text += formatCommentLine(
        "Arrays must not overlap. Build with -O3 -march=native -ffp-contract=off -fopenmp.");
    text += code.diagnosticPragmas;
    return text + '\n' + guardStandaloneKernel(variant, code);
}

} // namespace lw
