#include "tests/support/pocl.h"

#include "codegen/measurement/run_request.h"
#include "codegen/protocol/npy.h"
#include "model/kernel/work_groups.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <fmt/core.h>

#include <cmath>
#include <cstring>
#include <numeric>
#include <random>

namespace lw::test {
namespace {

/// Padding after each buffer, so that a buffer that Loopwright makes too small is detected.
constexpr std::size_t paddingBytes = 1 << 16;

void checkClStatus(cl_int status, const std::string& operation) {
    if (status != CL_SUCCESS)
        throw std::runtime_error(fmt::format("PoCL: {} failed with {}", operation, status));
}

template <class Visitor>
auto dispatchOnScalarType(ScalarType type, const Visitor& visitor) {
    using enum ScalarType;
    switch (type) {
    case Int8: return visitor(std::int8_t{});
    case UInt8: return visitor(std::uint8_t{});
    case Int16: return visitor(std::int16_t{});
    case UInt16: return visitor(std::uint16_t{});
    case Int32: return visitor(std::int32_t{});
    case UInt32: return visitor(std::uint32_t{});
    case Int64: return visitor(std::int64_t{});
    case UInt64: return visitor(std::uint64_t{});
    case Float: return visitor(float{});
    default: return visitor(double{});
    }
}

std::size_t countSpecElements(const ArraySpec& spec) {
    return std::reduce(spec.extents.begin(), spec.extents.end(), 1L, std::multiplies<>());
}

/// Floats from 0.5 to 1.5, and integers from 0 to 15, which can serve as subscripts.
std::vector<std::byte> generateRandomContents(const ArraySpec& spec, std::mt19937& random) {
    std::vector<std::byte> bytes(countSpecElements(spec) * getByteSize(spec.type));
    dispatchOnScalarType(spec.type, [&](auto value) {
        for (std::size_t offset = 0; offset < bytes.size(); offset += sizeof value) {
            value = static_cast<decltype(value)>(
                isFloating(spec.type) ? std::uniform_real_distribution(0.5, 1.5)(random)
                                      : random() % 16);
            std::memcpy(&bytes[offset], &value, sizeof value);
        }
    });
    return bytes;
}

long double loadBufferElement(const std::vector<std::byte>& bytes, ScalarType type,
                              std::size_t index) {
    return dispatchOnScalarType(type, [&](auto value) -> long double {
        std::memcpy(&value, &bytes[index * sizeof value], sizeof value);
        return value;
    });
}

struct PoclDevice {
    cl_device_id id = nullptr;
    cl_context context = nullptr;
    cl_command_queue queue = nullptr;
    Sandbox cacheDirectory;

    PoclDevice() {
        qputenv("POCL_CACHE_DIR", cacheDirectory.getPath().c_str());
        qputenv("OCL_ICD_VENDORS", "pocl.icd");
        cl_platform_id platform = nullptr;
        checkClStatus(clGetPlatformIDs(1, &platform, nullptr), "clGetPlatformIDs");
        checkClStatus(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &id, nullptr),
                      "clGetDeviceIDs");
        context = clCreateContext(nullptr, 1, &id, nullptr, nullptr, nullptr);
        queue = clCreateCommandQueue(context, id, CL_QUEUE_PROFILING_ENABLE, nullptr);
    }
};

const PoclDevice& getPoclDevice() {
    static const PoclDevice instance;
    return instance;
}

cl_program getOrBuildClProgram(const std::string& source) {
    static std::map<std::string, cl_program> programCache;
    cl_program& program = programCache[source];
    if (program == nullptr) {
        const char* text = source.c_str();
        program = clCreateProgramWithSource(getPoclDevice().context, 1, &text, nullptr, nullptr);
        checkClStatus(clBuildProgram(program, 1, &getPoclDevice().id, "-cl-kernel-arg-info",
                                     nullptr, nullptr),
                      "clBuildProgram");
    }
    return program;
}

std::string getKernelArgumentInfo(cl_kernel kernel, cl_uint argumentIndex,
                                  cl_kernel_arg_info property) {
    std::array<char, 256> text{};
    checkClStatus(
        clGetKernelArgInfo(kernel, argumentIndex, property, text.size(), text.data(), nullptr),
        "clGetKernelArgInfo");
    return text.data();
}

} // namespace

struct PoclRun::Handles {
    cl_kernel kernel = nullptr;
    std::map<std::string, cl_mem> memoryObjects;
    std::vector<std::size_t> globalSize;
    std::vector<std::size_t> localSize;
};

PoclRun::PoclRun(const std::string& source, const std::shared_ptr<const Kernel>& kernel,
                 const ParameterOverrides& parameterOverrides)
    : handles_(std::make_unique<Handles>()) {
    const ParameterValues values =
        chooseParameters(*kernel, parameterOverrides, SizePurpose::Timing);
    for (std::size_t index = 0; index < values.size(); ++index)
        parameters_[kernel->parameters[index]] = values[index];
    const WorkGroups& workGroups = *kernel->workGroups;
    cl_int status = 0;
    *handles_ = {clCreateKernel(getOrBuildClProgram(source), kernel->name.c_str(), &status),
                 {},
                 {workGroups.globalSize.begin(), workGroups.globalSize.end()},
                 {workGroups.localSize.begin(), workGroups.localSize.end()}};
    checkClStatus(status, "clCreateKernel for " + kernel->name);

    std::mt19937 random(1); // NOLINT(bugprone-random-generator-seed): tests repeat.
    const RunRequest request = buildVariantRequest(makeBaselineVariant(kernel), values);
    for (std::size_t index = 0; const Array& array : kernel->arrays)
        if (array.storage == Storage::Argument) {
            Buffer& buffer = buffers_[array.name] = {request.arrays[index++]};
            buffer.contents = generateRandomContents(buffer.spec, random);
            writeNpy(inputDirectory_.getPath(array.name + ".npy"), buffer.spec, buffer.contents);
        }

    cl_uint argumentCount = 0;
    clGetKernelInfo(handles_->kernel, CL_KERNEL_NUM_ARGS, sizeof argumentCount, &argumentCount,
                    nullptr);
    for (cl_uint index = 0; index < argumentCount; ++index) {
        const std::string name = getKernelArgumentInfo(handles_->kernel, index, CL_KERNEL_ARG_NAME);
        const std::string type =
            getKernelArgumentInfo(handles_->kernel, index, CL_KERNEL_ARG_TYPE_NAME);
        const auto setArgument = [&](std::size_t size, const void* value) {
            checkClStatus(clSetKernelArg(handles_->kernel, index, size, value),
                          "clSetKernelArg for " + name);
        };
        if (parameters_.contains(name)) {
            // The value is little-endian.
            setArgument(type.ends_with("long") ? 8 : 4, &parameters_[name]);
        } else if (!buffers_.contains(name)) {
            setArgument(paddingBytes / 4, nullptr);
        } else if (std::vector<std::byte>& bytes = buffers_[name].contents; type.ends_with('*')) {
            bytes.resize(bytes.size() + paddingBytes);
            cl_mem& memoryObject = handles_->memoryObjects[name] = clCreateBuffer(
                getPoclDevice().context, CL_MEM_COPY_HOST_PTR, bytes.size(), bytes.data(), nullptr);
            setArgument(sizeof(cl_mem), static_cast<const void*>(&memoryObject));
        } else {
            setArgument(bytes.size(), bytes.data());
        }
    }
    measureSeconds();
    for (const auto& [name, memoryObject] : handles_->memoryObjects) {
        std::vector<std::byte>& bytes = buffers_[name].contents;
        checkClStatus(clEnqueueReadBuffer(getPoclDevice().queue, memoryObject, CL_TRUE, 0,
                                          bytes.size(), bytes.data(), 0, nullptr, nullptr),
                      "clEnqueueReadBuffer for " + name);
        if (std::any_of(bytes.end() - paddingBytes, bytes.end(), std::to_integer<int>))
            throw std::runtime_error("PoCL writes past the size that Loopwright inferred for " +
                                     name);
    }
}

PoclRun::~PoclRun() {
    for (const auto& [name, memoryObject] : handles_->memoryObjects)
        clReleaseMemObject(memoryObject);
    clReleaseKernel(handles_->kernel);
}

double PoclRun::measureSeconds() {
    cl_event event = nullptr;
    checkClStatus(clEnqueueNDRangeKernel(
                      getPoclDevice().queue, handles_->kernel, handles_->globalSize.size(), nullptr,
                      handles_->globalSize.data(), handles_->localSize.data(), 0, nullptr, &event),
                  "clEnqueueNDRangeKernel");
    checkClStatus(clWaitForEvents(1, &event), "clWaitForEvents");
    const auto getEventTime = [&](cl_profiling_info property) {
        cl_ulong nanoseconds = 0;
        clGetEventProfilingInfo(event, property, sizeof nanoseconds, &nanoseconds, nullptr);
        return nanoseconds;
    };
    const cl_ulong elapsedNanoseconds =
        getEventTime(CL_PROFILING_COMMAND_END) - getEventTime(CL_PROFILING_COMMAND_START);
    clReleaseEvent(event);
    return 1e-9 * static_cast<double>(elapsedNanoseconds);
}

RunOptions PoclRun::makeRunOptions(const Kernel& kernel) const {
    ParameterOverrides parameterOverrides = parameters_;
    std::erase_if(parameterOverrides, [&](const auto& parameter) {
        return !std::ranges::contains(kernel.parameters, parameter.first);
    });
    return {.parameters = chooseParameters(kernel, parameterOverrides, SizePurpose::Timing),
            .threadCount = countAvailableCores(),
            .inputFiles = listInputFiles(inputDirectory_.getPath(), kernel)};
}

std::string PoclRun::findDifference(const Variant& variant, Measurer& measurer,
                                    double tolerance) const {
    const Sandbox outputDirectory;
    RunOptions options = makeRunOptions(*variant.kernel);
    options.outputFiles = listOutputFiles(outputDirectory.getPath(), *variant.kernel);
    if (const Measurement measurement = measurer.measureVariant(variant, options);
        measurement.checkStatus != Measurement::CheckStatus::Verified)
        return "not verified: " + measurement.failureReason;
    for (const auto& [name, buffer] : buffers_) {
        const ScalarType type = buffer.spec.type;
        std::vector<std::byte> actualBytes(countSpecElements(buffer.spec) * getByteSize(type));
        readNpy(outputDirectory.getPath(name + ".npy"), buffer.spec, actualBytes);
        for (std::size_t index = 0; index < countSpecElements(buffer.spec); ++index)
            if (const long double actual = loadBufferElement(actualBytes, type, index),
                expected = loadBufferElement(buffer.contents, type, index);
                !(std::abs(actual - expected) <=
                  (isFloating(type) ? tolerance * std::abs(expected) : 0)))
                return fmt::format("{}[{}] is {}, and {} in PoCL", name, index, actual, expected);
    }
    return "";
}

} // namespace lw::test
