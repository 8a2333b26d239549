// loopwright-mlir module: prints the kernels of the MLIR on standard input, as JSON.
// loopwright-mlir split: the same, after a line of JSON with the kernels that could not be lifted.
// loopwright-mlir affine: the same for a JSON list of `affine_map<...>` and `affine_set<...>`.
// loopwright-mlir reference: for a line of JSON and then MLIR, the reference module of a function.
// If MLIR reports errors, the program prints the first one and fails.
#include "app/frontends/mlir/function_reference.h"
#include "app/frontends/mlir/ir.h"
#include "app/frontends/mlir/kernel_search.h"
#include "model/lifting/routine_json.h"

#include <llvm/Support/MemoryBuffer.h>
#include <mlir/AsmParser/AsmParser.h>
#include <mlir/InitAllDialects.h>
#include <mlir/InitAllExtensions.h>
#include <mlir/InitAllPasses.h>

#include <iostream>

namespace lw {
namespace {

void registerDialectsAndPasses(mlir::MLIRContext& context) {
    mlir::DialectRegistry registry;
    mlir::registerAllDialects(registry);
    mlir::registerAllExtensions(registry);
    mlir::registerAllPasses();
    context.appendDialectRegistry(registry);
    context.allowUnregisteredDialects(); // Only the functions that use them are then rejected.
}

Json translateFile(mlir::MLIRContext& context, const std::string& text, const Json& rejections) {
    const SourceFile file = readSourceFile(context, text);
    Json output{{"mlir_functions", findKernels(file, rejections)}};
    if (file.text != text)
        output["respelled_text"] = file.text;
    return output;
}

Json processFile(mlir::MLIRContext& context, std::string_view mode, const std::string& input) {
    registerDialectsAndPasses(context);
    if (mode == "module")
        return translateFile(context, input, Json::object());
    const std::size_t headerEnd = input.find('\n');
    const Json request = parseJson(input.substr(0, headerEnd));
    if (mode == "split")
        return translateFile(context, input.substr(headerEnd + 1), request);
    return lowerFunctionReference(
        lowerRequestedKernel(readSourceFile(context, input.substr(headerEnd + 1)), request),
        request);
}

/// Returns a routine over the dimensions and then the symbols. Its assumptions are the results of a
/// map, or the condition of a set.
Json translateAffineAttribute(mlir::MLIRContext& context, const std::string& text) {
    const FirstErrorHandler errorHandler(context);
    const mlir::Attribute attribute = mlir::parseAttribute(text, &context);
    errorHandler.throwIfFailed(
        llvm::isa_and_present<mlir::AffineMapAttr, mlir::IntegerSetAttr>(attribute));
    Routine routine;
    const auto createInputs = [&](auto mapOrSet) {
        routine.variables.assign(mapOrSet.getNumInputs(), {"", ScalarType::Int64});
        Indices result;
        for (std::size_t index = 0; index < routine.variables.size(); ++index)
            result.push_back(makeVariableReference(routine, index));
        return result;
    };
    if (const auto map = mlir::dyn_cast<mlir::AffineMapAttr>(attribute)) {
        routine.assumptions = applyAffineMap(map.getValue(), createInputs(map.getValue()));
        return {{"dimensions", map.getValue().getNumDims()}, {"routine", toJson(routine)}};
    }
    const mlir::IntegerSet set = mlir::cast<mlir::IntegerSetAttr>(attribute).getValue();
    routine.assumptions = {buildSetCondition(set, createInputs(set))};
    return {{"dimensions", set.getNumDims()}, {"routine", toJson(routine)}};
}

Json translateAffineAttributes(mlir::MLIRContext& context, const std::string& jsonList) {
    Json outputs = Json::array();
    for (const Json& text : parseJson(jsonList))
        try {
            outputs.push_back(translateAffineAttribute(context, text));
        } catch (const InputError& error) {
            outputs.push_back({{"error", error.what()}});
        }
    return outputs;
}

} // namespace
} // namespace lw

int main(int argc, char** argv) try {
    const std::string_view mode = argc == 2 ? argv[1] : "";
    if (mode != "module" && mode != "split" && mode != "affine" && mode != "reference") {
        std::cerr << "usage: loopwright-mlir module|split|affine|reference < TEXT\n";
        return 2;
    }
    const auto input = llvm::MemoryBuffer::getSTDIN();
    const std::string text = input ? (*input)->getBuffer().str() : "";
    mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
    const lw::Json output = mode == "affine" ? lw::translateAffineAttributes(context, text)
                                             : lw::processFile(context, mode, text);
    std::cout << output.dump(-1, ' ', false, lw::Json::error_handler_t::replace);
    return 0;
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
