#include "codegen/measurement/run_request.h"

#include "codegen/protocol/npy.h"
#include "model/analysis/checked_ranges.h"
#include "model/formats/common/strided_layout.h"
#include "model/polyhedral/index_text.h"
#include "model/support/errors.h"
#include "model/support/text.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <numeric>
#include <ranges>

namespace lw {
namespace {

/// A paused baseline and the current schedule each hold a set of arrays.
void checkMemoryLimit(double requiredBytes) {
    const double maxBytes = static_cast<double>(sysconf(_SC_PHYS_PAGES)) *
                            static_cast<double>(sysconf(_SC_PAGESIZE)) / 4;
    if (requiredBytes > maxBytes)
        throw LimitExceeded(fmt::format("the arrays need {:.3g} GB, and a run may use {:.3g} GB, a "
                                        "quarter of this computer's memory",
                                        requiredBytes / 1e9, maxBytes / 1e9));
}

/// The kernel is not inlined, so that it is compiled once, as in the user's build.
/// `passedArrays` are the kernel's arrays in the order of the request.
std::string formatWorkerEntry(std::size_t sizeCount, const std::vector<std::size_t>& passedArrays) {
    std::vector<std::string> arguments;
    arguments.reserve(sizeCount + passedArrays.size());
    for (std::size_t index = 0; index < sizeCount; ++index)
        arguments.push_back(fmt::format("sizes[{}]", index));
    for (const std::size_t array : std::set(std::from_range, passedArrays))
        arguments.push_back(fmt::format("arrays[{}]", std::ranges::find(passedArrays, array) -
                                                          passedArrays.begin()));
    return fmt::format(
        "void {}(const long* sizes, void** arrays) {{ __attribute__((noinline)) {}({}); }}\n",
        workerEntryName, kernelFunctionName, joinStrings(arguments, ", "));
}

/// Returns the exclusive upper bound that keeps generated integers in range as subscripts, or zero
/// for no limit.
long computeIndexLimit(const Kernel& kernel, const std::vector<ArrayShape>& shapes) {
    long indexLimit = 0;
    for (const Statement& statement : kernel.statements)
        for (const Access& access : statement.accesses)
            for (const long extent :
                 access.isIndirect ? shapes[access.array].extents : std::vector<long>())
                indexLimit = indexLimit == 0 ? extent : std::min(indexLimit, extent);
    return indexLimit;
}

/// Returns `name` with the characters replaced that are unsafe in a file name.
std::string toNpyFileStem(const std::string& name) {
    return toIdentifier('v' + name).substr(1);
}

std::string buildNpyPath(const std::filesystem::path& directory, const std::string& name) {
    return (directory / (toNpyFileStem(name) + ".npy")).string();
}

/// Adds `passedArrays` to `request`, and returns the shapes of all arrays. The first
/// `comparedCount` of them are inputs and outputs, and the others are scratch memory.
std::vector<ArrayShape> addArraySpecs(RunRequest& request, const Kernel& kernel,
                                      const ParameterValues& parameters,
                                      const std::vector<std::size_t>& passedArrays,
                                      std::size_t comparedCount) {
    std::vector<ArrayShape> shapes = withBudget(analysisBudget, "sizing the arrays", [&] {
        return computeArrayShapes(kernel, parameters);
    });
    // From all arrays, so that a schedule and its reference get the same inputs.
    const long indexLimit = computeIndexLimit(kernel, shapes);
    std::vector<long> inputLimits = withBudget(analysisBudget, "choosing the inputs", [&] {
        return computeIntegerInputLimits(kernel.sourceKernel ? *kernel.sourceKernel : kernel,
                                         parameters, indexLimit);
    });
    inputLimits.resize(shapes.size(), indexLimit);
    for (std::size_t array = 0; array < shapes.size(); ++array)
        if (!std::ranges::contains(passedArrays, array))
            shapes[array] = {};
        else
            applyDeclaredExtents(kernel.arrays[array], parameters, shapes[array].extents);
    checkMemoryLimit(computeTotalBytes(kernel, shapes));
    for (const std::size_t array : passedArrays) {
        const bool isCompared = request.arrays.size() < comparedCount;
        ArraySpec spec{kernel.arrays[array].type, shapes[array].extents, 0,
                       isCompared && isWritten(kernel, array)};
        spec.isScratch = !isCompared;
        spec.indexLimit = inputLimits[array];
        if (kernel.arrays[array].hexContents)
            spec.hexContents = *kernel.arrays[array].hexContents;
        std::tie(spec.fileShape, spec.fileStrides) =
            evaluateDeclaredLayout(kernel.arrays[array], parameters, spec.extents);
        for (std::size_t index = 0; index < spec.extents.size(); ++index)
            spec.baseOffset =
                spec.baseOffset * spec.extents[index] - shapes[array].lowerBounds[index];
        request.arrays.push_back(std::move(spec));
    }
    return shapes;
}

} // namespace

RunRequest buildVariantRequest(const Variant& variant, const ParameterValues& parameters) {
    return buildRequest(*variant.kernel, lowerToC(variant), parameters);
}

RunRequest buildRequest(const Kernel& kernel, const GeneratedCode& code,
                        const ParameterValues& parameters) {
    return buildRequest(kernel, code, parameters, findInterfaceArrays(kernel));
}

RunRequest buildRequest(const Kernel& kernel, const GeneratedCode& code,
                        const ParameterValues& parameters, const InterfaceArrays& interfaceArrays) {
    // The position of an array in the request seeds its generated values.
    std::vector<std::size_t> passedArrays = interfaceArrays.compared;
    passedArrays.append_range(interfaceArrays.inputOnly);
    for (std::size_t array = 0; array < code.isArgument.size(); ++array)
        if (code.isArgument[array] && !std::ranges::contains(passedArrays, array))
            passedArrays.push_back(array);
    RunRequest request{code.source, parameters};
    const std::vector<ArrayShape> shapes =
        addArraySpecs(request, kernel, parameters, passedArrays, interfaceArrays.compared.size());
    for (const RuntimeExtent runtimeExtent : code.runtimeExtents)
        request.sizes.push_back(shapes[runtimeExtent.array].extents[runtimeExtent.dimension]);
    request.source += formatWorkerEntry(request.sizes.size(), passedArrays);
    return request;
}

RunRequest buildRequest(const Kernel& kernel, const ReferenceModule& module,
                        const ParameterValues& parameters) {
    RunRequest request{.source = module.ir, .sizes = parameters, .isLlvmIr = true};
    const std::vector<std::size_t> arguments = findInterfaceArrays(kernel).compared;
    addArraySpecs(request, kernel, parameters, arguments, arguments.size());
    for (const ArraySpec& spec : request.arrays)
        request.sizes.append_range(spec.extents);
    request.arrays.resize(request.arrays.size() + module.extraOutputs.size(),
                          {.type = ScalarType::Int64, .isWritten = true});
    return request;
}

ParameterOverrides readParametersFromDirectory(const std::filesystem::path& directory,
                                               const Kernel& kernel) {
    ParameterOverrides parameterOverrides;
    for (const std::string& name : kernel.parameters)
        if (const std::string file = buildNpyPath(directory, name); std::filesystem::exists(file))
            parameterOverrides[name] = readNpyInteger(file);
    // An extent that is a single parameter determines that parameter.
    for (std::size_t index = 0; const std::string& file : listInputFiles(directory, kernel)) {
        const Array& array = kernel.arrays[index++];
        const std::vector<long> shape = file.empty() ? std::vector<long>() : readNpyShape(file);
        if (array.declaredLayout)
            for (const auto& [parameter, extent] : matchDeclaredShape(array, shape))
                parameterOverrides.try_emplace(kernel.parameters[parameter], extent);
        for (std::size_t dimension = 0; !array.declaredLayout && dimension < shape.size() &&
                                        shape.size() == array.sizes.size();
             ++dimension)
            if (const std::optional<Affine>& size = array.sizes[dimension])
                if (const std::string text = formatSizeExpression(*size, {}).text;
                    std::ranges::count(kernel.parameters, text) == 1)
                    parameterOverrides.try_emplace(text, shape[dimension]);
    }
    return parameterOverrides;
}

void attachInputFile(ArraySpec& spec, const Array& array, const std::string& file) {
    spec.inputFile = file;
    std::error_code ignoredError; // The worker reports an unreadable file.
    spec.inputModificationTime =
        std::filesystem::last_write_time(file, ignoredError).time_since_epoch().count();
    if (file.empty() || array.sizes.empty() || (array.sizes.front() && !array.isFlatInFile) ||
        spec.baseOffset != 0 || array.declaredLayout)
        return;
    // If the kernel does not declare the array's length, the file may contain more elements than
    // are accessed.
    const std::vector<long> shape = readNpyShape(file);
    const auto countElements = [](const std::vector<long>& extents) {
        return std::reduce(extents.begin(), extents.end(), 1.0, std::multiplies<>());
    };
    const bool hasMatchingRows =
        array.isFlatInFile || array.sizes.size() == 1 ||
        std::ranges::equal(shape | std::views::drop(1), spec.extents | std::views::drop(1));
    if (hasMatchingRows && countElements(shape) >= countElements(spec.extents) &&
        countElements(shape) <= static_cast<double>(std::filesystem::file_size(file)))
        spec.extents = shape;
}

std::vector<std::string> listInputFiles(const std::filesystem::path& directory,
                                        const Kernel& kernel) {
    std::vector<std::string> files = listOutputFiles(directory, kernel);
    for (std::size_t array = 0; array < files.size(); ++array) {
        if (!std::filesystem::exists(files[array]))
            files[array] = buildNpyPath(directory, kernel.arrays[array].label);
        if (!std::filesystem::exists(files[array]))
            files[array].clear();
    }
    if (!files.empty() && std::ranges::all_of(files, &std::string::empty))
        throw InputError(directory.string() + ": contains no input for any array, such as " +
                         kernel.arrays.front().label + ".npy");
    return files;
}

std::vector<std::string> listOutputFiles(const std::filesystem::path& directory,
                                         const Kernel& kernel) {
    std::vector<std::string> files;
    std::set<std::string> usedStems;
    files.reserve(kernel.arrays.size());
    for (const Array& array : kernel.arrays)
        if (array.storage == Storage::Argument)
            files.push_back(buildNpyPath(
                directory,
                *usedStems.insert(makeUniqueName(toNpyFileStem(array.name), usedStems)).first));
    return files;
}

} // namespace lw
