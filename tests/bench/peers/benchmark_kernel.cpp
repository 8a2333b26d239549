#include "tests/bench/peers/benchmark_kernel.h"

#include "app/session/files.h"
#include "app/session/tools.h"
#include "codegen/measurement/run_request.h"
#include "model/formats/c/c_source.h"
#include "model/support/errors.h"
#include "model/support/text.h"
#include "tests/bench/peers/library.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <numeric>
#include <sstream>

namespace lw::peers {
namespace {

/// The variables of a function, by name.
struct FunctionVariables {
    std::vector<std::string> arguments;
    std::set<std::string> locals;
    std::map<std::string, std::string> types; ///< Of every variable that it references.
    bool returnsValue = false;
};

void collectVariables(const nlohmann::json& node, FunctionVariables& variables) {
    if (node.value("kind", "") == "VarDecl" && node.value("storageClass", "") != "extern")
        variables.locals.insert(node.value("name", ""));
    if (const auto referencedDecl = node.find("referencedDecl"); referencedDecl != node.end())
        variables.types[referencedDecl->value("name", "")] =
            referencedDecl->at("type").at("qualType");
    if (node.contains("inner"))
        for (const nlohmann::json& child : node["inner"])
            collectVariables(child, variables);
}

FunctionVariables findFunctionVariables(const std::string& functionName,
                                        const BenchmarkKernel& benchmarkKernel,
                                        const test::Sandbox& sandbox) {
    std::vector<std::string> clangArguments{"-fsyntax-only",
                                            "-Xclang",
                                            "-ast-dump=json",
                                            "-Xclang",
                                            "-ast-dump-filter=" + functionName,
                                            benchmarkKernel.file};
    clangArguments.append_range(benchmarkKernel.compilerFlags);
    std::istringstream astDumps(sandbox.runProgram("clang-22", clangArguments).standardOutput);
    for (nlohmann::json declaration; (astDumps >> std::ws).peek() == '{';) {
        astDumps >> declaration;
        if (declaration.value("name", "") != functionName)
            continue;
        FunctionVariables variables;
        variables.returnsValue =
            !declaration.at("type").value("qualType", "").starts_with("void (");
        for (const nlohmann::json& child : declaration["inner"]) {
            if (child.value("kind", "") == "ParmVarDecl")
                variables.arguments.push_back(child.value("name", ""));
            if (child.value("kind", "") == "CompoundStmt") {
                collectVariables(child, variables);
                return variables;
            }
        }
    }
    throw InputError("clang-22 finds no definition of " + functionName);
}

class DriverWriter {
public:
    explicit DriverWriter(FunctionVariables variables) : variables_(std::move(variables)) {}

    void addParameter(const std::string& name, long value) {
        argumentExpressions_[name] = std::to_string(value);
        if (variables_.types.contains(name) && isSettableGlobal(name))
            loadStatements_ += fmt::format("  {} = {};\n", name, value);
    }

    /// Returns whether the array can be reached from outside the function.
    bool addArray(const Array& array, const ArraySpec& spec, std::size_t index) {
        const std::string& name = array.name;
        const std::string pointerExpression = fmt::format("lw_arrays[{}]", index);
        const bool isScalar = array.sizes.empty() && !isPointer(name);
        argumentExpressions_[name] =
            isScalar ? fmt::format("*({}*){}", getCTypeName(array.type), pointerExpression)
                     : pointerExpression;
        if (isArgument(name))
            return !isScalar;
        if (!isSettableGlobal(name))
            return false;
        if (isPointer(name)) {
            loadStatements_ += fmt::format("  {} = {};\n", name, pointerExpression);
            return true;
        }
        const std::size_t byteCount = std::reduce(spec.extents.begin(), spec.extents.end(),
                                                  getByteSize(spec.type), std::multiplies<>());
        loadStatements_ +=
            fmt::format("  __builtin_memcpy(&{}, {}, {});\n", name, pointerExpression, byteCount);
        if (spec.isWritten)
            storeStatements_ += fmt::format("  __builtin_memcpy({}, &{}, {});\n", pointerExpression,
                                            name, byteCount);
        return true;
    }

    std::string generateDriver(const std::string& functionName) const {
        std::vector<std::string> arguments;
        for (const std::string& name : variables_.arguments) {
            if (!argumentExpressions_.contains(name) && !variables_.types.contains(name)) {
                arguments.emplace_back("0"); // The function does not use it.
                continue;
            }
            if (!argumentExpressions_.contains(name))
                throw InputError(fmt::format("{} takes {}, which is no size or array of its kernel",
                                             functionName, name));
            arguments.push_back(argumentExpressions_.at(name));
        }
        return fmt::format(
            "void {}(void** lw_arrays) {{\n{}}}\nvoid {}(void** lw_arrays) {{\n{}}}\n"
            "__attribute__((flatten)) void {}(void** lw_arrays) {{\n  {}{}({});\n}}\n",
            loadGlobalsName, loadStatements_, storeGlobalsName, storeStatements_, workerEntryName,
            variables_.returnsValue ? "volatile __auto_type lw_result = " : "", functionName,
            joinStrings(arguments, ", "));
    }

private:
    std::string getVariableType(const std::string& name) const {
        const auto it = variables_.types.find(name);
        return it == variables_.types.end() ? "" : it->second;
    }
    bool isPointer(const std::string& name) const { return getVariableType(name).contains('*'); }
    bool isArgument(const std::string& name) const {
        return std::ranges::contains(variables_.arguments, name);
    }
    bool isSettableGlobal(const std::string& name) const {
        return !isArgument(name) && !variables_.locals.contains(name) &&
               (isPointer(name) || !getVariableType(name).starts_with("const "));
    }

    FunctionVariables variables_;
    std::map<std::string, std::string> argumentExpressions_; ///< By variable name.
    std::string loadStatements_;
    std::string storeStatements_;
};

} // namespace

BenchmarkKernel loadBenchmarkKernel(const std::filesystem::path& file, const Options& options,
                                    const test::Sandbox& sandbox) {
    const std::shared_ptr<const Program> program =
        openProgram(file, {.runTool = runTool, .compilerFlags = options.preprocessorFlags});
    if (findPayload<CSource>(*program) == nullptr || getPayload<CSource>(*program).isCxx)
        throw InputError(file.string() + " is not a C file");
    const std::shared_ptr<const Kernel> kernel = findEntry(*program, options.kernelName).kernel;
    ParameterOverrides parameterOverrides;
    for (const std::string& assignment : options.parameterAssignments) {
        const auto [name, value] = splitAssignment(assignment);
        parameterOverrides[name] = parseInteger(value);
    }
    const ParameterValues parameterValues =
        chooseParameters(*kernel, parameterOverrides, SizePurpose::Timing);

    BenchmarkKernel benchmarkKernel{file, getPayload<CSource>(*program).flags};
    benchmarkKernel.compilerFlags.insert(benchmarkKernel.compilerFlags.end(),
                                         {"-iquote", file.parent_path()});
    const std::string& functionName =
        findKernel(getPayload<CSource>(*program), kernel->name).functionName;
    DriverWriter writer(findFunctionVariables(functionName, benchmarkKernel, sandbox));
    for (std::size_t index = 0; index < parameterValues.size(); ++index)
        writer.addParameter(kernel->parameters[index], parameterValues[index]);
    const RunRequest request = buildVariantRequest(makeBaselineVariant(kernel), parameterValues);
    for (const Array& array : kernel->arrays) {
        if (array.storage != Storage::Argument)
            continue;
        ArraySpec spec = request.arrays[benchmarkKernel.arrays.size()];
        spec.isWritten =
            writer.addArray(array, spec, benchmarkKernel.arrays.size()) && spec.isWritten;
        benchmarkKernel.arrays.push_back(spec);
    }
    if (std::ranges::none_of(benchmarkKernel.arrays, &ArraySpec::isWritten))
        throw InputError(functionName + " writes no array that could be checked");
    benchmarkKernel.driverSource = writer.generateDriver(functionName);
    return benchmarkKernel;
}

std::string generateLibrarySource(const BenchmarkKernel& benchmarkKernel,
                                  const std::filesystem::path& sourcePath) {
    // A static `main` is eliminated as dead code, together with its possibly slow array
    // initialization.
    return fmt::format("#define main static lw_unused_main\n#include \"{}\"\n{}",
                       sourcePath.string(), benchmarkKernel.driverSource);
}

} // namespace lw::peers
