// loopwright-opencl PATH REQUEST < CONTENTS: prints the JSON that opencl.h describes. REQUEST is
// JSON too: {ir, flags, launch, kernel}. With the key `reference`, it prints the reference module
// of one kernel instead. Bad input ends with status 2 and a message.
#include "app/frontends/common/module_loader.h"
#include "app/frontends/opencl/atomics.h"
#include "app/frontends/opencl/builtins.h"
#include "app/frontends/opencl/child_process.h"
#include "app/frontends/opencl/field_views.h"
#include "app/frontends/opencl/kernel_metadata.h"
#include "app/frontends/opencl/launch.h"
#include "app/frontends/opencl/launch_reference.h"
#include "app/frontends/opencl/loop_analysis.h"
#include "app/frontends/opencl/translator.h"
#include "model/lifting/routine_json.h"

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/Transforms/Utils/Cloning.h>

#include <iostream>
#include <sstream>

namespace lw {
namespace {

/// Translates a copy of `originalKernel`, with the integer arguments in `constantArguments`
/// replaced by constants. Returns {error} if it cannot be modelled.
Json buildWorkItemJson(llvm::Function& originalKernel, const LaunchSizes& sizes, const Json& launch,
                       const Json& constantArguments) {
    try {
        llvm::ValueToValueMapTy valueMap;
        llvm::Function& kernel = *llvm::CloneFunction(&originalKernel, valueMap);
        rejectImages(kernel);
        expandAtomics(kernel);
        for (llvm::Argument& argument : kernel.args())
            if (argument.getType()->isIntegerTy() &&
                constantArguments.contains(getArgumentName(argument)))
                argument.replaceAllUsesWith(llvm::ConstantInt::get(
                    argument.getContext(),
                    llvm::APInt(argument.getType()->getIntegerBitWidth(),
                                constantArguments[getArgumentName(argument)].get<long>(), true,
                                true)));
        lowerLaunchQueries(kernel, sizes);
        expandBuiltins(kernel);
        WorkItem workItem;
        canonicalizeKernel(kernel, [&](const FunctionAnalyses& analyses) {
            workItem = translateKernel(kernel, analyses, launch["local_arguments"]);
        });
        return {{"routine", toJson(workItem.routine)},
                {"local_memory", workItem.localMemory},
                {"tables", workItem.constantTables}};
    } catch (const std::runtime_error& error) {
        return {{"error", error.what()}};
    }
}

Json translateLaunch(llvm::Function& sourceKernel, const Json& launch) {
    const FieldViews views = addFieldViews(sourceKernel);
    llvm::Function& kernel = *views.kernel;
    const LaunchSizes sizes = resolveLaunchSizes(kernel, launch["global"], launch["local"]);
    Json output{{"global", sizes.globalSize},
                {"local", sizes.localSize},
                {"guessed", sizes.isInferred},
                {"views", views.argumentNames},
                {"general", buildWorkItemJson(kernel, sizes, launch, Json::object())}};
    // A stride that halves or doubles usually ranges over the work-group.
    constexpr long defaultStrideRange = 64;
    Json constantArguments = launch["arguments"];
    for (const llvm::Argument* argument : findGeometricLoopArguments(kernel))
        if (const std::string name = getArgumentName(*argument); !constantArguments.contains(name))
            output["guessed_arguments"][name] = constantArguments[name] =
                sizes.localSize[0] > 1 ? sizes.localSize[0] : defaultStrideRange;
    if (!constantArguments.empty())
        output["fixed"] = buildWorkItemJson(kernel, sizes, launch, constantArguments);
    return output;
}

/// A crash or a timeout affects only this kernel.
Json analyzeKernel(llvm::Function& kernel, const Json& launch) {
    Json output{{"name", kernel.getName().str()}, {"pointers", Json::array()}};
    if (const llvm::DISubprogram* subprogram = kernel.getSubprogram())
        output["line"] = subprogram->getLine();
    for (const llvm::Argument& argument : kernel.args())
        if (argument.getType()->isPointerTy())
            output["pointers"].push_back(getArgumentName(argument));
    try {
        output.update(computeInChildProcess([&] { return translateLaunch(kernel, launch); }));
    } catch (const InputError& error) {
        output["error"] = error.what();
    }
    return output;
}

Json buildReferenceOutput(const std::vector<llvm::Function*>& kernels, const Json& request) {
    const Json& referenceRequest = request["reference"];
    const std::string name = referenceRequest.at("kernel");
    const auto kernel = std::ranges::find(kernels, name, &llvm::Function::getName);
    if (kernel == kernels.end())
        throw InputError("the source has no kernel " + name);
    // The kernel's sizes include the inferred ones, but not the trailing dimensions of size 1.
    LaunchSizes sizes =
        resolveLaunchSizes(**kernel, referenceRequest.at("global"), referenceRequest.at("local"));
    sizes.dimensionCount =
        resolveLaunchSizes(**kernel, request["launch"]["global"], request["launch"]["local"])
            .dimensionCount;
    return buildLaunchReference(*addFieldViews(**kernel).kernel, sizes,
                                request["launch"]["local_arguments"], referenceRequest);
}

Json handleRequest(const std::string& path, const Json& request, const std::string& contents) {
    std::vector<std::string> flags{"-x",
                                   "cl",
                                   "-cl-std=CL3.0",
                                   "--target=spir64",
                                   "-c",
                                   "-O1",
                                   "-emit-llvm",
                                   "-fno-discard-value-names",
                                   "-Xclang",
                                   "-disable-lifetime-markers",
                                   "-Xclang",
                                   "-disable-llvm-passes"};
    for (const Json& flag : request["flags"])
        flags.push_back(flag);
    std::vector<std::string> usedMacros;
    llvm::LLVMContext context;
    const std::unique_ptr<llvm::Module> module =
        request["ir"] == true
            ? parseModule(contents, context)
            : compileModule(path, contents, flags, context, [](llvm::PassBuilder&) {}, &usedMacros);
    Json output{{"kernels", Json::array()}, {"used_macros", usedMacros}};
    if (const std::string text = disassembleBitcode(contents, *module); !text.empty())
        output["disassembly"] = text;
    const std::vector<llvm::Function*> kernels = findKernelFunctions(*module);
    for (llvm::Function* kernel : kernels)
        kernel->setLinkage(llvm::GlobalValue::ExternalLinkage); // Otherwise inlining may remove it.
    inlineCalls(*module);
    if (request.contains("reference"))
        return buildReferenceOutput(kernels, request);
    // A name that is not in the file selects all kernels, so that the error can list them.
    const auto selectedKernel =
        std::ranges::find(kernels, request.value("kernel", ""), &llvm::Function::getName);
    for (llvm::Function* kernel : kernels)
        if (selectedKernel == kernels.end() || kernel == *selectedKernel)
            output["kernels"].push_back(analyzeKernel(*kernel, request["launch"]));
    return output;
}

} // namespace
} // namespace lw

int main(int argumentCount, char** arguments) {
    try {
        if (argumentCount != 3)
            throw lw::InputError(
                "loopwright-opencl is an internal tool; usage: loopwright-opencl PATH REQUEST");
        std::ostringstream contents;
        contents << std::cin.rdbuf();
        std::cout << lw::handleRequest(arguments[1], lw::parseJson(arguments[2]), contents.str())
                         .dump(-1, ' ', false, lw::Json::error_handler_t::replace);
        return 0;
    } catch (const std::exception& error) {
        std::cerr << error.what() << '\n';
        return 2;
    }
}
