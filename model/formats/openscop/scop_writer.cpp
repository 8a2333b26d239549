#include "model/formats/openscop/scop_writer.h"

#include "model/formats/openscop/body_writer.h"
#include "model/formats/openscop/identifiers.h"
#include "model/formats/openscop/kernel_reader.h"
#include "model/formats/openscop/relations.h"
#include "model/formats/openscop/scattering_writer.h"
#include "model/formats/openscop/scop_printer.h"
#include "model/formats/openscop/writable_steps.h"
#include "model/history/history.h"
#include "model/history/imported_steps.h"
#include "model/kernel/access_functions.h"
#include "model/steps/step.h"
#include "model/support/errors.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <climits>

namespace lw::openscop {
namespace {

bool haveSameLoops(const Schedule& lhs, const Schedule& rhs) {
    const auto isSameStatement = [](const ScheduledStatement& left,
                                    const ScheduledStatement& right) {
        const auto isSameLoop = [&](const LoopDimension& loop, const LoopDimension& otherLoop) {
            return loop.annotations == otherLoop.annotations &&
                   (loop.scheduleFunction == otherLoop.scheduleFunction ||
                    (*left.instances)
                        .is_subset((*loop.scheduleFunction).eq_set(*otherLoop.scheduleFunction)));
        };
        return left.statement == right.statement && left.sharedDepth == right.sharedDepth &&
               (*left.instances).is_equal(*right.instances) &&
               std::ranges::equal(left.loopDimensions, right.loopDimensions, isSameLoop);
    };
    return std::ranges::equal(lhs.scheduledStatements, rhs.scheduledStatements, isSameStatement);
}

std::set<std::size_t> findReplacedBodies(const Exploration& exploration) {
    std::set<std::size_t> statements;
    for (const std::string& text : getSteps(exploration))
        if (const Step step = parseStep(text); step.verb == "body")
            statements.insert(findStatement(*exploration.variant.kernel,
                                            std::get<std::string>(step.arguments.front())));
    return statements;
}

std::string rewriteScop(const ScopSource& source, const Exploration& exploration) {
    const Kernel& kernel = *exploration.variant.kernel;
    std::map<std::string, std::string> globalNames;
    for (const Array& array : kernel.arrays)
        globalNames[array.label] = array.name;
    for (std::size_t index = 0; const std::string& name : readParameterNames(source.scop))
        globalNames[kernel.parameters[index++]] = name;
    const std::set<std::size_t> replacedBodies = findReplacedBodies(exploration);

    std::vector<StatementTemplate> templates;
    templates.reserve(kernel.statements.size());
    for (std::size_t index = 0; index < kernel.statements.size(); ++index) {
        const Statement& statement = kernel.statements[index];
        const StatementSource& origin = source.statements[index];
        StatementTemplate& result = templates.emplace_back(
            origin.iteratorNames, origin.accesses, source.scop.statements[origin.index].extensions);
        const bool isReplaced = replacedBodies.contains(index);
        for (std::size_t iterator = 0; iterator < statement.iterators.size(); ++iterator)
            if (isReplaced || result.iteratorNames[iterator].empty())
                result.iteratorNames[iterator] = statement.iterators[iterator];
        if (isReplaced) {
            std::erase_if(result.extensions, isBodyExtension);
            result.extensions.push_back(writeBody(kernel, statement, globalNames));
        }
    }
    Scop scop = source.scop;
    writeScattering(scop, exploration.variant, templates);
    return printScop(scop);
}

/// A transformed file may be opened as an inferred original with steps. Their result has the file's
/// order, but not necessarily its loop indices.
Schedule computeOpenedSchedule(const ScopSource& source, const Program& program) {
    const Program::Entry& entry = findEntry(program, source.kernelName);
    return entry.inferredOriginalTimes.empty()
               ? source.schedule
               : importSchedule(makeBaselineVariant(entry.kernel), source.schedule)
                     .variant.schedule;
}

/// Returns nullopt if the SCoP's text already describes `exploration`.
std::optional<std::string> rewriteScopIfChanged(const ScopSource& source,
                                                const Exploration& exploration) {
    const Schedule openedSchedule = computeOpenedSchedule(source, *exploration.program);
    const auto isUnchanged = [&](const Exploration& candidate) {
        return withBudget(analysisBudget, "writing the SCoP", [&] {
            return findReplacedBodies(candidate).empty() &&
                   haveSameLoops(candidate.variant.schedule, openedSchedule);
        });
    };
    if (isUnchanged(exploration))
        return std::nullopt;
    const Exploration writable = selectWritableSteps(exploration).exploration;
    if (isUnchanged(writable))
        return std::nullopt;
    return withBudget(analysisBudget, "writing the SCoP",
                      [&] { return rewriteScop(source, writable); });
}

std::string convertToCrlf(std::string_view text) {
    std::string result;
    for (const char character : text) {
        if (character == '\n' && !result.ends_with('\r'))
            result += '\r';
        result += character;
    }
    return result;
}

std::string rewriteScopFile(const ScopSources& sources, const Exploration& exploration) {
    const std::string& text = exploration.program->text;
    std::string result;
    std::size_t offset = 0;
    for (const ScopSource& source : sources) {
        const std::optional<std::string> scopText = rewriteScopIfChanged(
            source, source.kernelName == exploration.variant.kernel->name
                        ? exploration
                        : History(exploration.program, source.kernelName).getCurrentExploration());
        if (!scopText)
            continue;
        result.append(text, offset, source.scop.beginOffset - offset);
        result += text.contains("\r\n") ? convertToCrlf(*scopText) : *scopText;
        offset = source.scop.endOffset;
    }
    result.append(text, offset);
    if (offset == text.size()) // osl needs the end of the last line.
        result += '\n';
    return result;
}

void requireExpressible(const Kernel& kernel) {
    if (const std::string reason = findFirstUnsupportedReason(kernel); !reason.empty())
        throw UnsupportedInput("OpenScop cannot express the kernel, because " + reason);
    if (!kernel.products.empty())
        throw UnsupportedInput(
            fmt::format("OpenScop cannot express the kernel, because {} is a product of parameters",
                        kernel.parameters[kernel.products.front().parameter]));
}

/// Pluto needs one convex set with the coefficients of an int, so this may be a superset.
MatrixRelation buildConvexContext(const isl::set& context) {
    const isl::set hull = callIsl(isl_set_simple_hull, callIsl(isl_set_remove_divs, context));
    MatrixRelation matrices = convertToMatrices(
        RelationType::Context, callIsl(isl_map_from_range, callIsl(isl_set_from_params, hull)));
    std::erase_if(matrices.parts.front().rows, [](const ConstraintRow& row) {
        return std::ranges::any_of(
            row, [](long value) { return value > INT_MAX / 2 || value < INT_MIN / 2; });
    });
    return matrices;
}

ScopAccess convertKernelAccess(const Statement& statement, const Access& access) {
    ScopAccess result{RelationType::Read, static_cast<long>(access.array) + 1,
                      access.accessRelation};
    const isl::map relation = (*access.accessRelation).intersect_domain(*statement.domain);
    const bool isFunction = !access.isIndirect && relation.is_single_valued();
    const bool isTotal = (*statement.domain).is_subset(relation.domain());
    const auto isConditionalWrite = [&](const Assignment& assignment) {
        return assignment.condition && assignment.target.kind == Expression::Kind::Element &&
               statement.accesses[assignment.target.index] == access;
    };
    if (access.kind == AccessKind::Write)
        result.type =
            isFunction && isTotal &&
                    !(statement.body && std::ranges::any_of(*statement.body, isConditionalWrite))
                ? RelationType::Write
                : RelationType::MayWrite;
    // Pluto reads only total functions. The body has the guard of a partial one.
    if (isFunction && (isTotal || statement.body))
        if (const isl::pw_multi_aff function = getAccessFunction(statement, access);
            function.n_piece() == 1)
            function.foreach_piece([&](const isl::set&, const isl::multi_aff& value) {
                result.relation = value.floor().as_map();
            });
    return result;
}

/// Lists what the code around the SCoP must provide.
std::string formatHeaderComment(const Kernel& kernel) {
    std::string text =
        fmt::format("# The kernel {}, written by Loopwright. Its arrays must not overlap.\n",
                    quoteExcerpt(kernel.name));
    for (const Array& array : kernel.arrays) {
        text += fmt::format("#   {} {}", getCTypeName(array.type), array.label);
        for (std::size_t dimension = 0; dimension < array.sizes.size(); ++dimension)
            text += "[]";
        text += array.storage == Storage::Argument ? "\n" : ", a temporary\n";
    }
    if (!kernel.parameters.empty())
        text += fmt::format("# It is valid for the parameters {}\n", kernel.context.getText());
    return text;
}

/// Labels each array with the name that its source has for it, if that is a free C identifier.
Kernel withSourceArrayNames(Kernel kernel) {
    std::set<std::string> usedNames(std::from_range, kernel.parameters);
    for (const Statement& statement : kernel.statements)
        usedNames.insert_range(statement.iterators);
    for (const Array& array : kernel.arrays)
        usedNames.insert(array.label);
    for (Array& array : kernel.arrays)
        if (collectIdentifiers(array.name).contains(array.name) &&
            usedNames.insert(array.name).second)
            array.label = array.name;
    return kernel;
}

std::string convertKernel(const Variant& variant) {
    const Kernel kernel = withSourceArrayNames(*variant.kernel);
    Scop scop;
    scop.context = buildConvexContext(*kernel.context);
    if (!kernel.parameters.empty())
        scop.parameters = makeNamesExtension("strings", kernel.parameters);
    std::map<long, std::string> arrayNames;
    for (long identifier = 0; const Array& array : kernel.arrays)
        arrayNames[++identifier] = array.label;
    scop.extensions.push_back(makeArraysExtension(arrayNames));
    if (Extension symbols = makeSymbolsExtension(kernel.arrays);
        symbols.content.size() <= maxOslStringBytes)
        scop.extensions.push_back(std::move(symbols));

    std::vector<StatementTemplate> templates;
    templates.reserve(kernel.statements.size());
    for (const Statement& statement : kernel.statements) {
        StatementTemplate& result = templates.emplace_back();
        result.iteratorNames = statement.iterators;
        for (const Access& access : statement.accesses)
            result.accesses.push_back(convertKernelAccess(statement, access));
        result.extensions.push_back(writeBody(kernel, statement));
    }
    writeScattering(scop, variant, templates);
    return fmt::format("{}\n{}\n", formatHeaderComment(kernel), printScop(scop));
}

} // namespace

std::string writeScopFile(const Exploration& exploration) {
    if (const auto* sources = findPayload<ScopSources>(*exploration.program))
        return rewriteScopFile(*sources, exploration);
    requireExpressible(*exploration.variant.kernel);
    const Variant variant = selectWritableSteps(exploration).exploration.variant;
    return withBudget(analysisBudget, "writing the SCoP", [&] { return convertKernel(variant); });
}

} // namespace lw::openscop
