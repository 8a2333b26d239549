#include "codegen/measurement/compared_programs.h"

#include "codegen/c/drop_in.h"
#include "codegen/measurement/run_request.h"
#include "codegen/measurement/tolerance.h"
#include "model/expression/expression_visitors.h"
#include "model/support/errors.h"

#include <fmt/core.h>

#include <algorithm>

namespace lw {
namespace {

bool isSameExpression(const Expression& left, const Expression& right) {
    const auto tieFields = [](const Expression& value) {
        return std::tie(value.kind, value.type, value.opcode, value.function, value.index,
                        value.fusedOperand);
    };
    const auto getBits = [](auto number) { return std::bit_cast<std::uint64_t>(number); };
    return tieFields(left) == tieFields(right) &&
           std::visit(getBits, left.constant) == std::visit(getBits, right.constant) &&
           std::ranges::equal(left.operands, right.operands, isSameExpression);
}

/// False once a `body` step has replaced what the file computes.
bool hasSameBodies(const Kernel& left, const Kernel& right) {
    const auto isSameAssignment = [](const Assignment& lhs, const Assignment& rhs) {
        return isSameExpression(lhs.target, rhs.target) && isSameExpression(lhs.value, rhs.value) &&
               isSameExpression(lhs.condition.value_or(Expression()),
                                rhs.condition.value_or(Expression()));
    };
    const auto getBody = [](const Statement& statement) { return statement.body.value_or(Body()); };
    return std::ranges::equal(
        left.statements, right.statements,
        [&](const Body& lhs, const Body& rhs) {
            return std::ranges::equal(lhs, rhs, isSameAssignment);
        },
        getBody, getBody);
}

} // namespace

ComparedPrograms::ComparedPrograms(const Variant& variant, const RunOptions& options,
                                   SourceReferenceCache& referenceCache, std::stop_token stopToken)
    : variant_(variant), options_(options), stopToken_(std::move(stopToken)),
      originalVariant_(makeBaselineVariant(getSourceKernel(variant.kernel))) {
    const std::string& name = variant.kernel->name;
    if (!options.program || !options.runTool ||
        !findFirstUnsupportedReason(*variant.kernel).empty())
        return;
    SourceReference reference = referenceCache.getReference(options, name, stopToken_);
    if (reference.module &&
        !hasSameBodies(*originalVariant_.kernel, *findEntry(*options.program, name).kernel))
        reference = {std::nullopt, "a `body` step has changed what the kernel computes"};
    sourceModule_ = std::move(reference.module);
    if (!reference.unavailableReason.empty())
        referenceNote_ =
            fmt::format("{}: the source of {} cannot serve as the reference: {}",
                        options.program->sourceName, name, reference.unavailableReason);
}

ReferenceKind ComparedPrograms::getReferenceKind() const {
    return sourceModule_ ? ReferenceKind::Source : ReferenceKind::Model;
}

bool ComparedPrograms::hasUncheckedSubscripts() const {
    return sourceModule_ &&
           std::ranges::any_of(getKernel().statements, [](const Statement& statement) {
               return std::ranges::any_of(statement.accesses, &Access::isIndirect);
           });
}

bool ComparedPrograms::hasPartialOperations() const {
    bool hasOperation = false;
    for (const Statement& statement : getKernel().statements)
        for (const Assignment& assignment : statement.body.value_or(Body())) {
            hasOperation |=
                !isFloating(assignment.target.type) && isFloating(assignment.value.type);
            forEachEvaluatedNode(assignment, [&](const Expression& node) {
                hasOperation |= node.kind == Expression::Kind::Cast
                                    ? !isFloating(node.type) && isFloating(node.operands[0].type)
                                    : isShift(node.opcode) &&
                                          node.operands[1].kind != Expression::Kind::Constant;
            });
        }
    return hasOperation;
}

std::vector<std::string> ComparedPrograms::listOutputNames() const {
    std::vector<std::string> names;
    const Kernel& kernel = *originalVariant_.kernel;
    std::ranges::transform(findInterfaceArrays(kernel).compared, std::back_inserter(names),
                           [&](std::size_t array) { return kernel.arrays[array].label; });
    if (sourceModule_ && isDropIn())
        names.append_range(sourceModule_->extraOutputs);
    return names;
}

std::optional<double> ComparedPrograms::computeTolerance(const ParameterValues& parameters) const {
    if (sourceModule_ && sourceModule_->isInexact)
        return computeFastMathTolerance(*originalVariant_.kernel, parameters);
    return std::max(computeVariantTolerance(variant_, parameters),
                    usesThreads(originalVariant_.schedule)
                        ? computeVariantTolerance(originalVariant_, parameters)
                        : std::nullopt);
}

ReferenceModule ComparedPrograms::compileDropIn(const RegionEdit& edit) const {
    try {
        return compileCRegion(*options_.program, *originalVariant_.kernel, edit, options_.runTool,
                              stopToken_);
    } catch (const ReferenceUnavailable& error) {
        throw RunFailed(std::string("the drop-in export does not compile: ") + error.what());
    }
}

RunRequest ComparedPrograms::buildScheduleRequest(const ParameterValues& parameters) {
    if (isDropIn() && !dropInModule_)
        dropInModule_ = compileDropIn(buildMeasuredDropIn(*options_.program, variant_));
    if (!dropInModule_ && !scheduleCode_)
        scheduleCode_ = lowerToC(variant_);
    RunRequest request = dropInModule_
                             ? buildRequest(*originalVariant_.kernel, *dropInModule_, parameters)
                             : buildRequest(getKernel(), *scheduleCode_, parameters);
    request.threadCount = getScheduleThreadCount();
    return request;
}

RunRequest ComparedPrograms::buildReferenceRequest(const ParameterValues& parameters) {
    if (!sourceModule_)
        return buildModelRequest(parameters);
    RunRequest request = buildRequest(*originalVariant_.kernel, *sourceModule_, parameters);
    request.threadCount = sourceModule_->ir.contains("@__kmpc_fork") ? options_.threadCount : 1;
    request.isTimed = sourceModule_->isTimingBaseline;
    return request;
}

RunRequest ComparedPrograms::buildModelRequest(const ParameterValues& parameters) {
    if (!originalCode_)
        originalCode_ = lowerToC(originalVariant_);
    RunRequest request = buildRequest(*originalVariant_.kernel, *originalCode_, parameters);
    request.threadCount = usesThreads(originalVariant_.schedule) ? options_.threadCount : 1;
    return request;
}

RunRequest ComparedPrograms::buildBaselineRequest(const ParameterValues& parameters) {
    if (!sourceModule_ || sourceModule_->timingIr.empty())
        return buildModelRequest(parameters);
    std::string timingIr = sourceModule_->timingIr;
    RunRequest request = buildReferenceRequest(parameters);
    request.source = std::move(timingIr);
    request.isTimed = true;
    return request;
}

std::optional<RunRequest>
ComparedPrograms::buildFastMathRequest(const ParameterValues& parameters) {
    if (!sourceModule_ || !isDropIn() || sourceModule_->timingIr.empty())
        return std::nullopt;
    RunRequest request = buildScheduleRequest(parameters);
    if (dropInModule_ && !dropInModule_->timingIr.empty())
        request.source = dropInModule_->timingIr;
    return request;
}

RunRequest ComparedPrograms::buildTimedRequest(const ParameterValues& parameters) {
    std::optional<RunRequest> request = buildFastMathRequest(parameters);
    return request ? *std::move(request) : buildScheduleRequest(parameters);
}

ProfiledProgram ComparedPrograms::buildProfiledSchedule(const ParameterValues& parameters) {
    if (!isDropIn()) {
        RunRequest request = buildScheduleRequest(parameters);
        return {std::move(request),
                {.regions = scheduleCode_.value_or(GeneratedCode()).lineRegions}};
    }
    ProfiledDropIn dropIn = buildProfiledDropIn(*options_.program, variant_);
    const ReferenceModule module = compileDropIn(dropIn.edit);
    RunRequest request = buildRequest(*originalVariant_.kernel, module, parameters);
    request.threadCount = getScheduleThreadCount();
    if (!module.timingIr.empty())
        request.source = module.timingIr;
    return {std::move(request), {ProfiledDropIn::firstLineNumber, std::move(dropIn.lineRegions)}};
}

bool ComparedPrograms::canProfileBaseline() const {
    return !sourceModule_ || isDropIn() ||
           (!sourceModule_->isTimingBaseline && sourceModule_->timingIr.empty());
}

ProfiledProgram ComparedPrograms::buildProfiledBaseline(const ParameterValues& parameters) {
    RunRequest request =
        isReferenceTimed() ? buildReferenceRequest(parameters) : buildBaselineRequest(parameters);
    if (request.isLlvmIr)
        return {std::move(request), mapSourceLines(originalVariant_)};
    return {std::move(request), {.regions = originalCode_.value_or(GeneratedCode()).lineRegions}};
}

RunRequest ComparedPrograms::buildTrappingRequest(const ParameterValues& parameters) {
    if (!trappingModule_)
        trappingModule_ =
            compileCRegion(*options_.program, *originalVariant_.kernel,
                           {.trapsOnUndefinedBehavior = true}, options_.runTool, stopToken_);
    return buildRequest(*originalVariant_.kernel, *trappingModule_, parameters);
}

} // namespace lw
