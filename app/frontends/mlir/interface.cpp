// A function's arguments and results, and what the writer must know to give it a new body.
#include "app/frontends/mlir/translator.h"
#include "model/support/text.h"

#include <llvm/ADT/StringExtras.h>
#include <mlir/IR/DialectResourceBlobManager.h>

#include <fmt/core.h>

namespace lw {
namespace {

/// Whether the writer can use a value of this type as it is.
bool isWriterCompatible(mlir::Type type) {
    if (const auto vector = mlir::dyn_cast<mlir::VectorType>(type))
        return vector.getRank() > 0 && !getNumberType(type).isIndex &&
               !getNumberType(type).isBoolean;
    if (const auto tensor = mlir::dyn_cast<mlir::RankedTensorType>(type);
        tensor && tensor.getEncoding())
        return false;
    const auto shapedType = mlir::dyn_cast<mlir::ShapedType>(type);
    return !shapedType || (!mlir::isa<mlir::VectorType>(shapedType.getElementType()) &&
                           !getNumberType(type).isBoolean);
}

/// Returns `type` flattened to one dimension; empty if it has a layout.
std::string formatFlatType(mlir::MemRefType type) {
    if (!type.getLayout().isIdentity())
        return "";
    const long elementCount =
        type.hasStaticShape() ? type.getNumElements() : mlir::ShapedType::kDynamic;
    return printToString(mlir::MemRefType::get({elementCount}, type.getElementType(),
                                               mlir::AffineMap(), type.getMemorySpace()));
}

/// For a memref with a layout: its strides, with null for a dynamic one, and the type of its base
/// buffer as `memref.extract_strided_metadata` returns it.
Json describeLayout(mlir::MemRefType type) {
    llvm::SmallVector<long> strides;
    long offset = 0;
    if (!type || type.getLayout().isIdentity() ||
        type.getStridesAndOffset(strides, offset).failed())
        return Json::object();
    Json layout{
        {"strides", Json::array()},
        {"base", printToString(mlir::MemRefType::get({}, type.getElementType(), mlir::AffineMap(),
                                                     type.getMemorySpace()))}};
    for (const long stride : strides)
        layout["strides"].push_back(mlir::ShapedType::isDynamic(stride) ? Json() : Json(stride));
    return layout;
}

/// Returns the bytes of a constant, or nullopt if the file omits them.
std::optional<llvm::ArrayRef<char>> findConstantBytes(mlir::Attribute value) {
    if (const auto elements = mlir::dyn_cast<mlir::DenseIntOrFPElementsAttr>(value))
        return elements.getRawData();
    if (mlir::isa<mlir::UnitAttr>(value))
        return std::nullopt;
    const auto resource = mlir::dyn_cast<mlir::DenseResourceElementsAttr>(value);
    if (!resource)
        throw InputError("a constant that is not written out as numbers");
    const mlir::AsmResourceBlob* blob = resource.getRawHandle().getBlob();
    return blob == nullptr ? std::nullopt : std::optional(blob->getData());
}

} // namespace

void Translator::addArgument(mlir::BlockArgument argument) {
    const unsigned position = argument.getArgNumber();
    const mlir::Type declaredType = function_.declaredType.getInput(position);
    const mlir::Type type = argument.getType();
    const NumberType numberType = getNumberType(type);
    const auto memref = mlir::dyn_cast<mlir::MemRefType>(type);
    if (!memref && mlir::isa<mlir::BaseMemRefType, mlir::TensorType>(type))
        throw InputError("the type " + printToString(declaredType));
    const std::string sourceName = getSourceName(argument);
    const std::string name = sourceName.empty() ? fmt::format("arg{}", position) : sourceName;
    Json port = describePort(function_.argumentNames[position], declaredType, type);
    const auto addParameter = [&](const std::string& parameter, ScalarType scalar) {
        interface_["parameters"].push_back(port);
        return makeVariableReference(
            routine_,
            *indexVariables_.insert(markAsArgument(addVariable(parameter, scalar))).first);
    };
    if (type.isIntOrIndex()) {
        const Expression value = scalars_[argument] = addParameter(name, numberType.scalar);
        if (numberType.isBoolean)
            routine_.assumptions.push_back(makeBinary(
                makeBinary(value, Operator::Equal, makeIntegerConstant(0)), Operator::LogicalOr,
                makeBinary(value, Operator::Equal, makeIntegerConstant(1))));
        return;
    }
    std::size_t variable = 0;
    if (memref) {
        requireInjectiveLayout(memref);
        Indices sizes;
        for (const long size : memref.getShape()) {
            port["dimension"] = sizes.size();
            sizes.push_back(
                mlir::ShapedType::isDynamic(size)
                    ? addParameter(fmt::format("{}_dim{}", name, sizes.size()), ScalarType::Int64)
                    : makeIndexConstant(size));
        }
        variable = (views_[argument.getAsOpaquePointer()] = addArray(name, type, sizes)).variable;
    } else {
        variable = addVariable(name, numberType.scalar, getVectorShape(type));
        defineFromVariables(argument, {variable});
    }
    addArrayPort(variable, std::move(port));
}

void Translator::addResult(mlir::Value value, std::size_t position) {
    const mlir::Type declaredType = function_.declaredType.getResult(position);
    const std::string name =
        function_.declaredType.getNumResults() == 1 ? "result" : fmt::format("result{}", position);
    Json port = describePort("", declaredType, value.getType());
    const auto memref = mlir::dyn_cast<mlir::MemRefType>(value.getType());
    bool matchesDeclaredType = !memref || memref.getLayout().isIdentity();
    std::size_t variable = 0;
    if (memref) {
        const MemRefView view = getView(value);
        if (!std::ranges::all_of(view.sizes, [&](const auto& size) { return isIndexLike(size); }))
            throw InputError("a result whose size depends on data");
        variable = view.variable;
        if (!view.coversVariable || splats_.contains(variable) ||
            routine_.variables[variable].isArgument) {
            const MemRefView resultView = addArray(name, value.getType(), view.sizes);
            emitCopy(view, resultView, memref.getElementType());
            variable = resultView.variable;
            // The copy is no longer an alias.
            matchesDeclaredType = matchesDeclaredType && mlir::isa<mlir::TensorType>(declaredType);
        }
        routine_.variables[variable].name = name;
    } else {
        variable =
            addVariable(name, getNumberType(declaredType).scalar, getVectorShape(declaredType));
        storeToVariables({variable}, value);
    }
    if (!matchesDeclaredType)
        interface_["is_plain"] = false;
    addArrayPort(variable, std::move(port), "results");
}

Json Translator::describePort(const std::string& value, mlir::Type declaredType,
                              mlir::Type bufferizedType) {
    if (!isWriterCompatible(declaredType))
        interface_["is_plain"] = false;
    const auto memref = mlir::dyn_cast<mlir::MemRefType>(bufferizedType);
    Json port{{"value", value},
              {"type", printToString(declaredType)},
              {"buffer", memref ? printToString(memref) : ""},
              {"shape", memref ? memref.getShape().vec() : std::vector<long>()},
              {"is_index", getNumberType(declaredType).isIndex},
              {"flat", memref ? formatFlatType(memref) : ""}};
    port.update(describeLayout(memref));
    return port;
}

void Translator::addGlobalPort(std::size_t variable, Operation& global, mlir::Type type) {
    const mlir::Attribute value = global.getAttr("initial_value");
    const bool isTensorConstant = !global.hasAttr(declaredInFileAttribute);
    Json port =
        describePort(printToString(mlir::FlatSymbolRefAttr::get(&global)),
                     isTensorConstant ? mlir::cast<mlir::TypedAttr>(value).getType() : type, type);
    if (value && global.hasAttr("constant")) {
        const NumberType numberType = getNumberType(type);
        const long elementCount = mlir::cast<mlir::ShapedType>(type).getNumElements();
        const std::optional<llvm::ArrayRef<char>> bytes = findConstantBytes(value);
        if (bytes && (numberType.isBoolean ||
                      bytes->size() != elementCount * getByteSize(numberType.scalar)))
            throw InputError(fmt::format("a constant of the type {} with {} bytes of data",
                                         printToString(type), bytes->size()));
        port["contents"] =
            bytes ? Json(llvm::toHex(llvm::StringRef(bytes->data(), bytes->size()))) : Json();
        if (const auto range = file_.constantRanges.find(value);
            range != file_.constantRanges.end())
            port["definition"] = range->second;
    }
    addArrayPort(variable, std::move(port));
}

void Translator::addArrayPort(std::size_t variable, Json port, const char* listKey) {
    port["name"] = routine_.variables[markAsArgument(variable)].name;
    interface_[listKey].push_back(std::move(port));
}

std::size_t Translator::markAsArgument(std::size_t variable) {
    Variable& argumentVariable = routine_.variables[variable];
    argumentVariable.name =
        *argumentNames_.insert(makeUniqueName(argumentVariable.name, argumentNames_)).first;
    argumentVariable.isArgument = true;
    std::erase(privateVariables_, variable);
    return variable;
}

} // namespace lw
