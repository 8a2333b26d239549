#include "model/formats/c/compiler_flags.h"
#include "model/formats/common/frontend.h"
#include "model/formats/common/llvm_ir.h"
#include "model/formats/compile_commands/database.h"
#include "model/formats/opencl/launched_kernel.h"
#include "model/formats/opencl/opencl.h"
#include "model/formats/opencl/opencl_format.h"
#include "model/kernel/work_groups.h"
#include "model/lifting/affine_forms.h"
#include "model/lifting/routine_json.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <ranges>

namespace lw {
namespace {

/// Names of symbols are plain text in bitcode too.
bool mayContainKernels(std::string_view ir) {
    return std::ranges::any_of(std::array{"_global_id", "_local_id", "_group_id", "spir_kernel"},
                               [&](const char* name) { return ir.contains(name); });
}

LaunchConfig parseLaunch(const Json& json) {
    return {json.at("global"), json.at("local"), json.at("local_arguments"), json.at("arguments"),
            json.value("assumes_no_races", false)};
}

WorkItem parseWorkItem(const Json& json) {
    if (json.contains("error"))
        throw UnsupportedInput(parseFrontendMessage(json["error"].get<std::string>()));
    WorkItem workItem{parseRoutineJson(JsonField(json.at("routine"))), json.at("local_memory"),
                      json.at("tables")};
    const std::vector<Variable>& variables = workItem.routine.variables;
    const auto isArray = [&](std::size_t index) {
        return index < variables.size() && !variables[index].sizes.empty();
    };
    if (variables.size() < idNames.size() || !std::ranges::all_of(workItem.localMemory, isArray) ||
        !std::ranges::all_of(workItem.constantTables, isArray) ||
        std::ranges::any_of(std::views::iota(0U, idNames.size()), isArray))
        throw InputError("the work-item in the front-end output is malformed");
    return workItem;
}

/// Smaller is more exact.
std::tuple<bool, bool, long> rankImprecision(const LaunchedKernel& launchedKernel) {
    const Kernel& kernel = launchedKernel.liftResult.kernel;
    long indirectAccessCount = 0;
    for (const Statement& statement : kernel.statements)
        indirectAccessCount += std::ranges::count_if(statement.accesses, &Access::isIndirect);
    return {launchedKernel.hasDynamicLoops, !kernel.workGroups->unknownReason.empty(),
            indirectAccessCount};
}

LaunchInfo parseLaunchInfo(const Json& json, const LaunchConfig& launch) {
    LaunchInfo launchInfo{Grid{json.at("global"), json.at("local")}, json.at("guessed"),
                          launch.argumentValues, launch.assumesNoRaces};
    launchInfo.arguments.merge(json.value("guessed_arguments", std::map<std::string, long>()));
    double workItemCount = 1;
    for (std::size_t axis = 0; axis < firstLocalId; ++axis) {
        const long localSize = launchInfo.grid.localSizes[axis];
        workItemCount *= static_cast<double>(launchInfo.grid.groupCounts[axis]);
        if (localSize < 1 || launchInfo.grid.groupCounts[axis] < localSize ||
            launchInfo.grid.groupCounts[axis] > std::numeric_limits<int>::max() ||
            workItemCount > 0x1p40)
            throw InputError("the launch in the front-end output is malformed");
        launchInfo.grid.groupCounts[axis] /= localSize;
    }
    return launchInfo;
}

std::set<std::string> findArgumentsToFix(const WorkItem& workItem, ArgumentUses uses) {
    return FormClassifier(workItem.routine, idNames.size()).findNonAffineArguments(uses);
}

/// Integer arguments stay parameters, unless their values make the model more exact.
LiftResult parseAndLiftKernel(const Json& json, const LaunchConfig& launch) {
    if (json.contains("error"))
        throw UnsupportedInput(parseFrontendMessage(json["error"].get<std::string>()));
    LaunchInfo parametricInfo = parseLaunchInfo(json, launch);
    LaunchInfo specializedInfo = parametricInfo;
    const bool hasFixedWorkItem = json.contains("fixed") && !json["fixed"].contains("error");
    const WorkItem specializedItem = parseWorkItem(json.at(hasFixedWorkItem ? "fixed" : "general"));
    specializedInfo.constantArguments =
        findArgumentsToFix(specializedItem, ArgumentUses::AllIndices);
    if (hasFixedWorkItem)
        specializedInfo.constantArguments.insert_range(specializedInfo.arguments |
                                                       std::views::keys);
    std::optional<LaunchedKernel> parametricKernel;
    const auto canSpecialize = [&] {
        return hasFixedWorkItem ||
               specializedInfo.constantArguments != parametricInfo.constantArguments;
    };
    try {
        const WorkItem parametricItem = parseWorkItem(json.at("general"));
        parametricInfo.constantArguments =
            findArgumentsToFix(parametricItem, ArgumentUses::LoopBounds);
        parametricKernel = liftLaunchedKernel(parametricItem, parametricInfo);
    } catch (const DiagnosticError&) {
        if (!canSpecialize())
            throw;
        return liftLaunchedKernel(specializedItem, specializedInfo).liftResult;
    }
    if (canSpecialize() && rankImprecision(*parametricKernel) != std::tuple(false, false, 0L))
        try {
            LaunchedKernel specializedKernel = liftLaunchedKernel(specializedItem, specializedInfo);
            if (rankImprecision(specializedKernel) < rankImprecision(*parametricKernel))
                return std::move(specializedKernel.liftResult);
        } catch (const DiagnosticError&) { // NOLINT(bugprone-empty-catch): the first result holds
        }
    return std::move(parametricKernel->liftResult);
}

std::string describeGuessedLaunch(const Json& kernel) {
    return kernel.value("guessed", false)
               ? fmt::format(", in a guessed launch of {} in groups of {}",
                             joinStrings(kernel.at("global").get<std::vector<long>>(), ","),
                             joinStrings(kernel.at("local").get<std::vector<long>>(), ","))
               : "";
}

void addLaunchNotes(LiftResult& liftResult, const Json& kernel, bool isIr) {
    for (const Json& view : kernel.value("views", Json::array()))
        liftResult.notes.push_back(replaceControlCharacters(fmt::format(
            "The array {0} holds the fields of {1} that have its type. Pass {1} for it too.",
            view.at(0).get<std::string>(), view.at(1).get<std::string>())));
    const WorkGroups& groups = *liftResult.kernel.workGroups;
    if (groups.isLaunchSizeAssumed)
        liftResult.notes.insert(liftResult.notes.begin(),
                                fmt::format("The launch sizes are a guess: --global {} --local {}.",
                                            joinStrings(groups.globalSize, ","),
                                            joinStrings(groups.localSize, ",")));
    if (isIr && groups.localMemoryArrays.empty() && !groups.barriers.empty())
        liftResult.notes.emplace_back("The kernel has barriers, but the IR marks no local memory. "
                                      "If an argument is local memory, name it with --local-arg.");
}

void requireLocalArguments(const Json& kernels, const LaunchConfig& launch) {
    for (const std::string& name : launch.localArguments)
        if (std::ranges::none_of(kernels, [&](const Json& kernel) {
                return std::ranges::contains(kernel.at("pointers"), Json(name));
            }))
            throw InputError("no kernel has a pointer argument " + quoteExcerpt(name) +
                             " that could be local memory");
}

/// A cause without a line of its own gets the line of the kernel.
ProgramNote describeOmittedKernel(const std::string& name, const Json& kernel, Diagnostic cause) {
    if (cause.location.line == 0)
        cause.location.line = kernel.value("line", 0L);
    ProgramNote note(fmt::format("Left out: {}.", formatDiagnostic(cause)), cause.location);
    note.contexts = {name};
    note.kernelName = name;
    return note;
}

Program readKernels(const Json& frontendOutput) {
    const LaunchConfig launch = parseLaunch(frontendOutput.at("opencl").at("launch"));
    const Json& kernels = frontendOutput.at("kernels");
    std::ignore = frontendOutput["opencl"].at("flags").get<std::vector<std::string>>();
    requireLocalArguments(kernels, launch);
    Program program{.text = frontendOutput.value("disassembly", "")};
    for (const Json& json : kernels) {
        const std::string name = replaceControlCharacters(json.at("name").get<std::string>());
        try {
            LiftResult liftResult =
                withErrorContext("kernel " + name + describeGuessedLaunch(json),
                                 [&] { return parseAndLiftKernel(json, launch); });
            liftResult.kernel.name = name;
            addLaunchNotes(liftResult, json, frontendOutput["opencl"].at("ir"));
            for (const std::string& note : liftResult.notes)
                program.notes
                    .emplace_back(kernels.size() > 1 ? fmt::format("{}: {}", name, note) : note)
                    .kernelName = name;
            program.entries.push_back(
                {std::make_shared<const Kernel>(std::move(liftResult.kernel))});
        } catch (const DiagnosticError& error) {
            if (kernels.size() == 1)
                throw;
            program.notes.push_back(describeOmittedKernel(name, json, error.getDiagnostic()));
        }
    }
    if (program.entries.empty())
        throw InputError(kernels.empty() ? "the file has no kernel"
                                         : joinStrings(listNoteMessages(program), " "));
    return program;
}

} // namespace

bool isOpenClSource(const std::filesystem::path& path) {
    return hasExtension(path, getOpenClFormat().extensions);
}

bool mayBeOpenCl(std::string_view bytes, const std::filesystem::path& path) {
    return isOpenClSource(path) || (isLlvmIr(bytes, path) && mayContainKernels(bytes));
}

std::optional<Json> runOpenClFrontend(const std::string& bytes, const std::filesystem::path& path,
                                      const ReadOptions& options) {
    const bool isIr = !isOpenClSource(path);
    const LaunchConfig& launch = options.launchConfig;
    const std::string absolutePath = std::filesystem::absolute(path).string();
    const Json request{
        {"ir", isIr},
        {"kernel", options.kernelName},
        {"flags", selectFrontendFlags(expandResponseFiles(options.compilerFlags, options))},
        {"launch",
         {{"global", launch.globalSize},
          {"local", launch.localSize},
          {"local_arguments", launch.localArguments},
          {"arguments", launch.argumentValues},
          {"assumes_no_races", launch.assumesNoRaces}}}};
    const ToolResult reply = runFrontend(
        options.runTool,
        {.toolName = "loopwright-opencl",
         .arguments = {absolutePath, request.dump(-1, ' ', false, Json::error_handler_t::replace)},
         .input = bytes,
         .stopToken = options.stopToken});
    if (reply.exitStatus == 2 && !isIr)
        throwFirstClangError(reply.errorOutput, absolutePath);
    if (reply.exitStatus != 0)
        throwLlvmFrontendError(reply, bytes);
    Json frontendOutput = parseJson(reply.output);
    if (isIr && frontendOutput["kernels"].empty())
        return std::nullopt;
    frontendOutput["opencl"] = request;
    return frontendOutput;
}

Program readOpenCl(Json frontendOutput) {
    try {
        Program program = readKernels(frontendOutput);
        program.document = std::make_shared<const Json>(std::move(frontendOutput));
        return program;
    } catch (const Json::exception&) {
        throw InputError("the saved OpenCL front-end output is malformed");
    }
}

ReadOptions getOpenClReadOptions(const Program& program) {
    const Json& request = (*program.document)["opencl"];
    return {.compilerFlags = request["flags"], .launchConfig = parseLaunch(request["launch"])};
}

} // namespace lw
