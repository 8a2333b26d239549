#include "model/analysis/synthetic_bodies.h"
#include "model/formats/common/reference_request.h"
#include "model/formats/polly/ir_reader.h"
#include "model/kernel/access_functions.h"

#include <algorithm>
#include <numeric>

namespace lw {
namespace {

/// The reference copies an array whose row length the kernel does not know, from element 0 on.
void requireCopyableRows(const Kernel& kernel) {
    runWithinBudget(analysisBudget, "checking the subscripts", [&] {
        for (const Statement& statement : kernel.statements)
            for (const Access& access : statement.accesses) {
                const Array& array = kernel.arrays[access.array];
                if (std::ranges::count(array.sizes, false, &std::optional<Affine>::has_value) < 2)
                    continue;
                const isl::set elements = getAccessedElementMap(statement, access).range();
                if (!elements.is_subset(callIsl(isl_set_nat_universe, elements.space())))
                    throw ReferenceUnavailable(
                        array.label + " has negative subscripts and an unknown row length");
            }
    });
}

} // namespace

std::optional<ReferenceModule> buildPollyReference(const Program& program, const Kernel& kernel,
                                                   const ToolRunner& runTool,
                                                   const std::stop_token& stopToken) {
    if (findPayload<IrSource>(program) == nullptr)
        return std::nullopt;
    const auto& source = getPayload<IrSource>(program);
    const auto region = std::ranges::find(source.regions, kernel.name, &PollyRegion::kernelName);
    if (region == source.regions.end())
        return std::nullopt;
    if (usesSyntheticBodies(kernel))
        throw ReferenceUnavailable("some statements have synthetic bodies");
    requireCopyableRows(kernel);

    Json request = describeEntryArguments(kernel);
    std::vector<std::size_t> parameterIndices(kernel.parameters.size());
    std::ranges::iota(parameterIndices, std::size_t{0});
    if (source.attachment) {
        parameterIndices = source.attachment->parameterIndices;
        for (std::size_t index = 0; const std::string& name : source.attachment->arrayNames)
            request["arrays"].at(index++)["name"] = name;
    }
    request["parameter_indices"] = parameterIndices;
    request["file"] = region->fileName;
    request["is_simplified"] = source.attachment && source.attachment->isSimplified;
    // The request is the first line of the input, as it may be too long for an argument.
    const std::string input = request.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n' +
                              source.attachedSource.value_or(program.text);
    return requestReference(makePollyRequest(source.build, "reference", input), runTool, stopToken);
}

} // namespace lw
