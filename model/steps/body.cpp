// body S1 { C[i][j] += A[i][k] * B[k][j] } gives a statement its real body.
#include "model/analysis/synthetic_bodies.h"
#include "model/kernel/body_parser.h"
#include "model/kernel/body_text.h"
#include "model/steps/reschedule.h"
#include "model/steps/step_table.h"
#include "model/support/errors.h"
#include "model/support/text.h"

#include <algorithm>

namespace lw {
namespace {

Variant applyBody(Variant variant, const BoundArguments& arguments) {
    if (variant.kernel->sourceKernel)
        throw InputError("bodies must be given before any scalar is expanded");
    Kernel kernel = *variant.kernel;
    Statement& statement = kernel.statements[findStatement(kernel, arguments.getString(0))];
    if (!statement.unsupportedReason.empty() ||
        std::ranges::any_of(statement.accesses, &Access::isIndirect))
        throw InputError("the elements that " + statement.label +
                         " accesses are not known, so no body can be checked against them");
    statement.body = parseBody(kernel, statement, extractBraceContents(arguments.getString(1)));
    variant.kernel = std::make_shared<const Kernel>(std::move(kernel));
    return variant;
}

/// Returns the arguments that give a statement its current body, which may be the synthetic one.
StepArgumentList makeBodyArguments(const Variant& variant, std::size_t scheduledStatement) {
    const Kernel& kernel = *variant.kernel;
    const Statement& statement =
        kernel.statements[variant.schedule.scheduledStatements[scheduledStatement].statement];
    return {statement.label,
            "{ " +
                joinStrings(formatBodyLines(kernel, statement, getEffectiveBody(kernel, statement)),
                            " ") +
                " }"};
}

SuggestedArguments suggestBodyArguments(const StepSelection& selection) {
    if (!selection.node || selection.findLoop())
        return std::nullopt;
    return makeBodyArguments(selection.variant, selection.scheduledStatement);
}

StepArgumentList generateBodyArguments(const SelectedLoop& selectedLoop,
                                       const RandomIndexSource& /*random*/) {
    return makeBodyArguments(selectedLoop.variant, selectedLoop.scheduledStatement);
}

} // namespace

StepDefinition defineBodyStep() {
    return {.signature = {"body",
                          {makeReferenceParameter("STATEMENT", ReferentKind::Statement),
                           {.kind = ArgumentKind::Block, .name = "{ ASSIGNMENTS }"}}},
            .help = "C assignments that make exactly the statement's accesses. They replace its "
                    "synthetic body.",
            .apply = applyBody,
            .changesResults = true,
            .menuGroup = StepMenuGroup::Advanced,
            .menuEntries = {{"Type the Body…", "Ctrl+B", suggestBodyArguments}},
            .generateArguments = generateBodyArguments,
            .example = {"for (long i = 0; i < n; i++)\n"
                        "  a[i] = b[i];",
                        "body S0 { a[i] = 2 * b[i] + 1 }"}};
}

} // namespace lw
