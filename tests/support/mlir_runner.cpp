#include "tests/support/mlir_runner.h"

#include "codegen/loops/loop_generation.h"
#include "codegen/measurement/run_request.h"
#include "codegen/measurement/worker_pool.h"
#include "codegen/protocol/npy.h"
#include "model/formats/mlir/mlir.h"
#include "model/support/text.h"

#include <QRegularExpression>
#include <fmt/core.h>

#include <numeric>
#include <random>
#include <utility>

namespace lw::test {
namespace {

/// lower-affine comes first, because later passes simplify some affine expressions incorrectly.
constexpr const char* loweringPipeline =
    "'--pass-pipeline=builtin.module(symbol-privatize{exclude=main},symbol-dce,"
    "lower-affine,convert-elementwise-to-linalg,func.func(lower-vector-mask),"
    "one-shot-bufferize{bufferize-function-boundaries "
    "function-boundary-type-conversion=identity-layout-map},convert-linalg-to-loops,"
    "func.func(lower-vector-multi-reduction),convert-vector-to-scf{full-unroll},"
    "expand-strided-metadata,lower-affine,scf-forall-to-for,convert-vector-to-llvm,"
    "convert-scf-to-cf,convert-math-to-llvm,convert-math-to-libm,convert-to-llvm,"
    "reconcile-unrealized-casts)'";

template <class Element>
std::string generateRandomBytes(std::size_t elementCount, std::size_t seed) {
    std::mt19937 random(seed + 1);
    std::vector<Element> values(elementCount);
    for (Element& value : values)
        if constexpr (std::is_floating_point_v<Element>)
            value = std::uniform_real_distribution<Element>(-2, 2)(random);
        else
            value = static_cast<Element>(std::uniform_int_distribution(-100, 100)(random));
    return {reinterpret_cast<const char*>(values.data()), elementCount * sizeof(Element)};
}

std::string generateInputBytes(bool isFloat, std::size_t elementSize, std::size_t elementCount,
                               std::size_t seed) {
    if (isFloat)
        return elementSize == 4 ? generateRandomBytes<float>(elementCount, seed)
                                : generateRandomBytes<double>(elementCount, seed);
    switch (elementSize) {
    case 1: return generateRandomBytes<std::int8_t>(elementCount, seed);
    case 2: return generateRandomBytes<std::int16_t>(elementCount, seed);
    case 4: return generateRandomBytes<std::int32_t>(elementCount, seed);
    default: return generateRandomBytes<std::int64_t>(elementCount, seed);
    }
}

std::vector<QString> parseMlirTypeList(const QString& typeList) {
    static const QRegularExpression typePattern(
        R"((memref|tensor)<[^ ,)]*>|(?<![%\w])(index|[if]\d+)\b)");
    std::vector<QString> types;
    for (const QRegularExpressionMatch& match : typePattern.globalMatch(typeList))
        types.push_back(match.captured());
    return types;
}

/// The memory behind an argument or a result.
struct MlirBuffer {
    MlirBuffer(const QString& declaredType, std::vector<long> extents)
        : type(declaredType.toStdString()), isScalar(!declaredType.contains('<')),
          isTensor(declaredType.startsWith("tensor")) {
        static const QRegularExpression extentPattern(R"((\d+)x)");
        static const QRegularExpression elementTypePattern(R"((index|[if](\d+))>*$)");
        QString memref = isScalar ? "memref<" + declaredType + '>' : "memref" + declaredType.mid(6);
        dynamicType = memref.toStdString();
        if (memref.count('?') == 1 && memref.count('x') == 1 && !extents.empty())
            extents = {std::reduce(extents.begin(), extents.end(), 1L, std::multiplies<>())};
        for (qsizetype position = memref.indexOf('?'); position >= 0;
             position = memref.indexOf('?'))
            memref.replace(position, 1,
                           QString::number(extents.empty()
                                               ? dynamicSize
                                               : extents.at(memref.left(position).count('x'))));
        staticType = memref.toStdString();
        for (const QRegularExpressionMatch& match : extentPattern.globalMatch(memref))
            elementCount *= match.captured(1).toULong();
        const QRegularExpressionMatch elementTypeMatch = elementTypePattern.match(memref);
        isFloat = elementTypeMatch.captured().startsWith('f');
        elementSize =
            elementTypeMatch.captured(2).isEmpty() ? 8 : elementTypeMatch.captured(2).toULong() / 8;
    }

    /// `functionName` is "read", for standard input, or "write", for standard output.
    std::string emitTransfer(const std::string& functionName, const std::string& name) const {
        return fmt::format(
            "{1}_{0} = memref.extract_aligned_pointer_as_index {1} : {2} -> index\n"
            "{1}_{0}_size = arith.constant {3} : index\n"
            "func.call @{0}(%{0}, {1}_{0}, {1}_{0}_size) : (i32, index, index) -> ()\n",
            functionName, name, dynamicType, elementCount * elementSize);
    }

    std::string type;
    bool isScalar;
    bool isTensor;
    std::string dynamicType;
    std::string staticType;
    std::size_t elementCount = 1;
    std::size_t elementSize = 0;
    bool isFloat = false;
};

struct MlirDriver {
    std::string prologue = "%read = arith.constant 0 : i32\n%write = arith.constant 1 : i32\n";
    std::string epilogue;
    std::string input;
    std::vector<std::size_t> outputSizes;

    void addArgument(const MlirBuffer& buffer, const std::string& name) {
        if (buffer.isScalar && !buffer.isFloat) {
            prologue +=
                fmt::format("{} = arith.constant {} : {}\n", name, dynamicSize, buffer.type);
            return;
        }
        const std::string memrefName = buffer.isScalar || buffer.isTensor ? name + "_memory" : name;
        prologue += fmt::format("{0}_fixed = memref.alloc() {{alignment = 64}} : {1}\n"
                                "{0} = memref.cast {0}_fixed : {1} to {2}\n{3}",
                                memrefName, buffer.staticType, buffer.dynamicType,
                                buffer.emitTransfer("read", memrefName));
        if (buffer.isScalar)
            prologue +=
                fmt::format("{} = memref.load {}[] : {}\n", name, memrefName, buffer.dynamicType);
        if (buffer.isTensor)
            prologue += fmt::format("{} = bufferization.to_tensor {} restrict : {} to {}\n", name,
                                    memrefName, buffer.dynamicType, buffer.type);
        input += generateInputBytes(buffer.isFloat, buffer.elementSize, buffer.elementCount,
                                    outputSizes.size());
        addOutput(buffer, memrefName);
    }

    void addResult(const MlirBuffer& buffer, const std::string& name) {
        const std::string memrefName = buffer.isScalar || buffer.isTensor ? name + "_memory" : name;
        if (buffer.isScalar)
            epilogue += fmt::format("{0} = memref.alloca() : {1}\nmemref.store {2}, {0}[] : {1}\n",
                                    memrefName, buffer.dynamicType, name);
        if (buffer.isTensor)
            epilogue += fmt::format("{} = bufferization.to_buffer {} read_only : {} to {}\n",
                                    memrefName, name, buffer.type, buffer.dynamicType);
        addOutput(buffer, memrefName);
    }

    void addOutput(const MlirBuffer& buffer, const std::string& memrefName) {
        epilogue += buffer.emitTransfer("write", memrefName);
        outputSizes.push_back(buffer.elementCount * buffer.elementSize);
    }
};

} // namespace

ParameterValues chooseDynamicSizes(const Kernel& kernel) {
    ParameterOverrides parameterOverrides;
    for (std::size_t index = 0; index < kernel.parameters.size(); ++index)
        if (!std::ranges::contains(kernel.products, index, &ParameterProduct::parameter))
            parameterOverrides[kernel.parameters[index]] = dynamicSize;
    return chooseParameters(kernel, parameterOverrides, SizePurpose::Timing);
}

std::string exportAsMlir(const Exploration& exploration) {
    return writeMlir(exploration, std::bind_back(generateLoops, 3));
}

std::string runMlirOpt(const Sandbox& sandbox, const std::string& text,
                       const std::string& options) {
    sandbox.writeTextFile("peer.mlir", text);
    return sandbox.runShell("mlir-opt-22 peer.mlir " + options);
}

OutputBuffers runWithMlirRunner(const Sandbox& sandbox, const std::string& text,
                                const std::string& functionName,
                                const std::vector<ArrayShape>& shapes) {
    const QRegularExpressionMatch header =
        QRegularExpression(
            QString::fromStdString("func.func @" + functionName + R"(\(([^)]*)\)([^{]*))"))
            .match(QString::fromStdString(text));
    if (!header.hasMatch())
        throw std::runtime_error("the MLIR text has no function named " + functionName);
    MlirDriver driver;
    std::array<std::vector<std::string>, 2> names;
    std::array<std::vector<std::string>, 2> types;
    for (const int listIndex : {0, 1})
        for (const QString& type : parseMlirTypeList(header.captured(listIndex + 1))) {
            types[listIndex].push_back(type.toStdString());
            names[listIndex].push_back(fmt::format("%v{}_{}", listIndex, names[listIndex].size()));
            const std::size_t bufferIndex = driver.outputSizes.size();
            (driver.*(listIndex == 0 ? &MlirDriver::addArgument : &MlirDriver::addResult))(
                MlirBuffer(type, bufferIndex < shapes.size() ? shapes[bufferIndex].extents
                                                             : std::vector<long>()),
                names[listIndex].back());
        }
    std::string program = text;
    program.insert(header.capturedStart(),
                   fmt::format("func.func private @read(i32, index, index)\n"
                               "func.func private @write(i32, index, index)\n"
                               "func.func @main() {{\n{}{}{}func.call @{}({}) : ({}) -> ({})\n{}"
                               "return\n}}\n",
                               driver.prologue, joinStrings(names[1], ", "),
                               names[1].empty() ? "" : " = ", functionName,
                               joinStrings(names[0], ", "), joinStrings(types[0], ", "),
                               joinStrings(types[1], ", "), driver.epilogue));
    sandbox.writeTextFile("input", driver.input);
    sandbox.writeTextFile("driven.mlir", program);
    const std::string output = sandbox.runShell(
        fmt::format("mlir-opt-22 driven.mlir -o lowered.mlir {}\n"
                    "timeout 60 mlir-runner-22 lowered.mlir -entry-point-result=void "
                    "-shared-libs=$(llvm-config-22 --libdir)/libmlir_c_runner_utils.so < input",
                    loweringPipeline));
    OutputBuffers results;
    for (std::size_t offset = 0; const std::size_t size : driver.outputSizes)
        results.push_back(output.substr(std::exchange(offset, offset + size), size));
    return results;
}

OutputBuffers runWithWorker(const Sandbox& sandbox, const Variant& variant) {
    const Kernel& kernel = *variant.kernel;
    RunRequest request = buildVariantRequest(variant, chooseDynamicSizes(kernel));
    request.isTimed = false;
    OutputBuffers results;
    for (const Array& array : kernel.arrays) {
        if (array.storage != Storage::Argument)
            continue;
        ArraySpec& spec = request.arrays.at(results.size());
        if (!array.hexContents)
            spec.inputFile = sandbox.getPath(fmt::format("in{}.npy", results.size()));
        spec.outputFile = sandbox.getPath(fmt::format("out{}.npy", results.size()));
        results.push_back(generateInputBytes(
            isFloating(spec.type), getByteSize(spec.type),
            std::reduce(spec.extents.begin(), spec.extents.end(), 1L, std::multiplies<>()),
            results.size()));
        if (!array.hexContents)
            writeNpy(spec.inputFile, spec, std::as_bytes(std::span(results.back())));
    }
    WorkerPool().runRequest(request, {{}, 60});
    for (std::size_t index = 0; index < results.size(); ++index)
        readNpy(request.arrays[index].outputFile, request.arrays[index],
                std::as_writable_bytes(std::span(results[index])));
    return results;
}

} // namespace lw::test
