#include "model/formats/dace/scope.h"

#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

namespace lw::dace {

Expression ReadContext::addVariable(Variable variable) {
    routine.variables.push_back(std::move(variable));
    return makeVariableReference(routine, routine.variables.size() - 1);
}

void ReadContext::recordOccurrence(std::size_t variable) {
    if (routine.variables[variable].isArgument)
        return;
    std::vector<std::string>& maps = enclosingMaps.try_emplace(variable, openMaps).first->second;
    maps.erase(std::ranges::mismatch(maps, openMaps).in1, maps.end());
}

std::string ReadContext::displayAs(const std::string& location, const std::string& node) {
    displayedLocations[location] = node;
    return location;
}

bool ReadContext::isBoolean(const Expression& value) const {
    return isBooleanValued(value) ||
           (value.kind == Expression::Kind::Variable && booleanVariables.contains(value.index));
}

Expression ReadContext::convertForTarget(const Expression& target, Expression value) const {
    return isBoolean(target) && !isBoolean(value) ? convertToBoolean(std::move(value)) : value;
}

std::optional<JsonField> findAttribute(const JsonField& element, const std::string& name) {
    if (!element.hasKey("attributes") || !element["attributes"].hasKey(name) ||
        element["attributes"][name].getValue().is_null())
        return std::nullopt;
    return element["attributes"][name];
}

std::string getAttributeText(const JsonField& element, const std::string& name,
                             const std::string& defaultValue) {
    const std::optional<JsonField> field = findAttribute(element, name);
    if (!field)
        return defaultValue;
    return field->getValue().is_string() ? field->getString() : field->getValue().dump();
}

bool getAttributeFlag(const JsonField& element, const std::string& name, bool defaultValue) {
    return getAttributeText(element, name, defaultValue ? "true" : "") == "true";
}

std::string getPythonCode(const JsonField& code) {
    if (code.getValue().is_string())
        return code.getString();
    if (code["language"].getString() != "Python")
        throw UnsupportedError("the code is in " + quoteExcerpt(code["language"].getString()) +
                               ", not Python");
    return code["string_data"].getString();
}

Scope::Scope(ReadContext& context, JsonField graph, std::map<std::string, DataView> outerData,
             std::map<std::string, Expression> symbols)
    : context_(context), graph_(std::move(graph)), isNested_(!graph_.getPointer().empty()),
      zeroing_(findZeroedData(graph_)), outerMaps_(context.openMaps),
      outerData_(std::move(outerData)), symbols_(std::move(symbols)) {
    for (auto& [name, value] : symbols_) {
        mappedSymbols_.insert(name);
        // The value becomes a C++ argument of the declared type. Sizes stay comparable without
        // casts between `int` and `long`.
        const ScalarType type = findSymbolType(name).value_or(value.type);
        const auto isSignedIndex = [](ScalarType scalarType) {
            return scalarType == ScalarType::Int32 || scalarType == ScalarType::Int64;
        };
        if (isBooleanType(getSymbolDtype(name)))
            value = convertToBoolean(value);
        else if (!isSignedIndex(type) || !isSignedIndex(value.type))
            value = convertTo(type, value);
        else if (type == ScalarType::Int64 && value.type != type)
            widenedSymbols_.insert(name);
    }
    if (const std::optional<JsonField> arrays = findAttribute(graph_, "_arrays"))
        for (const auto& [name, field] : arrays->getMembers()) {
            descriptors_.emplace(name, field);
            if (!isNested_ && !getAttributeFlag(field, "transient") && !isView(name))
                declareData(name);
        }
}

JsonField Scope::getDescriptor(const std::string& name) const {
    const auto it = descriptors_.find(name);
    if (it == descriptors_.end())
        graph_.throwInputError("there is no data called " + quoteExcerpt(name));
    return it->second;
}

bool Scope::isView(const std::string& name) const {
    const std::string type = getDescriptor(name)["type"].getString();
    return type == "View" || type == "ArrayView";
}

Layout Scope::computeLayout(const std::string& name) {
    const JsonField dataDescriptor = getDescriptor(name);
    const auto parseListAttribute = [&](const char* key) {
        std::vector<Polynomial> values;
        if (const std::optional<JsonField> field = findAttribute(dataDescriptor, key))
            for (const JsonField& element : field->getElements())
                values.push_back(parseSymbolic(element));
        return values;
    };
    if (dataDescriptor["type"].getString() == "Scalar")
        return {{Polynomial(1)}, {Polynomial(1)}};
    Layout layout{parseListAttribute("shape"), parseListAttribute("strides")};
    if (layout.shape.empty() || layout.shape.size() != layout.strides.size())
        dataDescriptor.throwInputError("expected a non-empty shape with one stride per dimension");
    return layout;
}

std::vector<Polynomial> Scope::parseOffsets(const std::string& name) {
    std::vector<Polynomial> offsets;
    const JsonField dataDescriptor = getDescriptor(name);
    const std::optional<JsonField> field = findAttribute(dataDescriptor, "offset");
    if (!field || dataDescriptor["type"].getString() == "Scalar" ||
        std::ranges::all_of(field->getValue(), [](const Json& offset) { return offset == "0"; }))
        return offsets;
    for (const JsonField& element : field->getElements())
        offsets.push_back(parseSymbolic(element));
    if (offsets.size() != computeLayout(name).shape.size())
        field->throwInputError("expected one offset per dimension");
    return offsets;
}

std::vector<ZeroedData> Scope::getZeroedData(const std::string& location) const {
    const auto it = zeroing_.allocations.find(location);
    return it == zeroing_.allocations.end() ? std::vector<ZeroedData>() : it->second;
}

void Scope::recordNames() {
    GraphNames& names =
        context_.graphNames[graph_.getPointer()] = {data_, {}, symbols_, mappedSymbols_};
    for (const std::string& name : std::views::keys(names.data))
        if (!unsupportedReasons_.contains(name))
            if (std::vector<Polynomial> offsets = parseOffsets(name); !offsets.empty())
                names.offsets[name] = std::move(offsets);
}

void Scope::declareData(const std::string& name) {
    if (data_.contains(name))
        return;
    const JsonField dataDescriptor = getDescriptor(name);
    const std::string kind = dataDescriptor["type"].getString();
    const std::optional<ScalarType> type =
        findScalarType(getAttributeText(dataDescriptor, "dtype", "int32"));
    Layout layout{{Polynomial(1)}, {Polynomial(1)}};
    // In a malformed file, the shape may refer to `name` itself.
    data_.emplace(name, DataView({}, true, layout));
    unsupportedReasons_[name] = quoteExcerpt(name) + " is defined in terms of itself";
    try {
        if (!type || (kind != "Array" && kind != "Scalar"))
            throw UnsupportedError(
                quoteExcerpt(name) + " is a " + replaceControlCharacters(kind) + " of " +
                quoteExcerpt(getAttributeText(dataDescriptor, "dtype", "int32")));
        layout = computeLayout(name);
        parseOffsets(name); // It declares the symbols that they use.
        if (const auto outerEntry = outerData_.find(name); outerEntry != outerData_.end())
            requireSameType(name, outerEntry->second);
        unsupportedReasons_.erase(name);
    } catch (const UnsupportedError& error) {
        unsupportedReasons_[name] = error.what();
    }
    if (const auto outerEntry = outerData_.find(name); outerEntry != outerData_.end()) {
        data_.insert_or_assign(name, outerEntry->second.withLayout(layout));
        return;
    }
    data_.insert_or_assign(name, DataView(addDataVariable(name, layout), kind == "Scalar", layout));
    if (unsupportedReasons_.contains(name))
        context_.unsupportedData.insert(data_.at(name).getVariableIndex());
}

Expression Scope::addDataVariable(const std::string& name, const Layout& layout) {
    const JsonField dataDescriptor = getDescriptor(name);
    const std::string dtype = getAttributeText(dataDescriptor, "dtype", "int32");
    const std::string lifetime = getAttributeText(dataDescriptor, "lifetime", "Scope");
    const bool isTransient = isNested_ || getAttributeFlag(dataDescriptor, "transient");
    // Data that outlives the call is both an input and an output, like an argument.
    Variable variable{name,
                      findScalarType(dtype).value_or(ScalarType::Int8),
                      {},
                      !isTransient || lifetime == "Persistent" || lifetime == "External"};
    const std::size_t index = context_.routine.variables.size();
    if (variable.isArgument && isNested_)
        variable.name = fmt::format("{}_persistent_{}", name, index);
    if (dataDescriptor["type"].getString() != "Scalar") {
        std::ranges::transform(layout.shape, std::back_inserter(variable.sizes),
                               &Polynomial::toExpression);
        std::ranges::transform(layout.strides, std::back_inserter(context_.strides[index]),
                               &Polynomial::toExpression);
        if (!isTransient && getAttributeFlag(dataDescriptor, "may_alias"))
            context_.aliasedVariables.insert(index);
    }
    context_.descriptors[index] = &dataDescriptor.getValue();
    if (isBooleanType(dtype))
        context_.booleanVariables.insert(index);
    // Data that outlives a map is not private to the map's iterations.
    if (!variable.isArgument && lifetime != "Scope")
        context_.enclosingMaps[index] =
            lifetime == "Global" ? std::vector<std::string>() : outerMaps_;
    return context_.addVariable(std::move(variable));
}

Expression Scope::addSymbolVariable(const std::string& name, ScalarType defaultType,
                                    bool isArgument) {
    Expression symbol =
        context_.addVariable({name, findSymbolType(name).value_or(defaultType), {}, isArgument});
    if (isBooleanType(getSymbolDtype(name)))
        context_.booleanVariables.insert(symbol.index);
    return symbol;
}

void Scope::requireSameType(const std::string& name, const DataView& otherData) const {
    if (findScalarType(getAttributeText(getDescriptor(name), "dtype", "int32")) !=
        otherData.getType())
        throw UnsupportedError(quoteExcerpt(name) + " reinterprets memory as another type");
}

const DataView& Scope::getData(const std::string& name) {
    declareData(name);
    if (const auto it = unsupportedReasons_.find(name); it != unsupportedReasons_.end())
        throw UnsupportedError(it->second);
    return data_.at(name);
}

std::optional<std::size_t> Scope::findVariable(const std::string& name) {
    if (isView(name))
        return std::nullopt;
    declareData(name);
    return data_.at(name).getVariableIndex();
}

std::vector<std::size_t> Scope::collectAllVariables() {
    std::vector<std::size_t> variables;
    for (const std::string& name : std::views::keys(descriptors_))
        if (const std::optional<std::size_t> variable = findVariable(name))
            variables.push_back(*variable);
    for (const auto& [name, value] : symbols_)
        if (value.kind == Expression::Kind::Variable && !mappedSymbols_.contains(name) &&
            !context_.routine.variables[value.index].isArgument)
            variables.push_back(value.index);
    return variables;
}

void Scope::bindNames(OpaqueSubgraph& subgraph,
                      const std::map<std::string, DataView>& boundaryViews) {
    subgraph.graph = &graph_.getValue();
    subgraph.isNested = isNested_;
    subgraph.mapDepth = context_.openMaps.size();
    NameSet names = collectNames(subgraph.region);
    for (const std::string& name : NameSet(names))
        if (descriptors_.contains(name)) {
            subgraph.descriptors[name] = getDescriptor(name).getValue();
            if (const auto view = boundaryViews.find(name); view != boundaryViews.end()) {
                subgraph.descriptors[name]["type"] = "Array";
                subgraph.data.emplace(name, view->second);
            } else if (findVariable(name)) {
                subgraph.data.emplace(name, data_.at(name));
            }
            if (unsupportedReasons_.contains(name))
                subgraph.unsupportedData[name] = unsupportedReasons_.at(name);
        }
    names.merge(collectNames(subgraph.descriptors));
    for (const std::string& name : names)
        if (symbols_.contains(name))
            subgraph.symbols[name] = symbols_.at(name);
        else if (!isNested_ && findSymbolType(name) &&
                 !collectAssignedNames(subgraph.region).contains(name) &&
                 collectFreeNames({subgraph.region, subgraph.descriptors}).contains(name))
            // An argument that has not been read elsewhere.
            subgraph.symbols[name] = resolveName(name);
}

std::string Scope::getSymbolDtype(const std::string& name) const {
    const std::optional<JsonField> declaredSymbols = findAttribute(graph_, "symbols");
    return declaredSymbols && declaredSymbols->hasKey(name) &&
                   (*declaredSymbols)[name].getValue().is_string()
               ? (*declaredSymbols)[name].getString()
               : "";
}

std::optional<ScalarType> Scope::findSymbolType(const std::string& name) const {
    return findScalarType(getSymbolDtype(name));
}

Expression Scope::resolveName(const std::string& name, const std::vector<Expression>& subscripts) {
    if (const auto it = symbols_.find(name); it != symbols_.end() && subscripts.empty())
        return it->second;
    if (descriptors_.contains(name)) {
        const DataView& view = getData(name);
        context_.recordOccurrence(view.getVariableIndex());
        if (subscripts.empty() && view.getLayout().shape == std::vector{Polynomial(1)})
            return view.getElement({makeIntegerConstant(0)});
        std::vector<Expression> indices = subscripts;
        for (const auto [index, offset] : std::views::zip(indices, parseOffsets(name)))
            index = (Polynomial(index) + offset).toExpression();
        return view.getElement(indices);
    }
    if (const std::optional<JsonField> constant = findConstant(name)) {
        const std::vector<JsonField> entry = constant->getElements();
        if (entry.size() != 2 || !entry[1].getValue().is_number())
            throw UnsupportedError("the constant " + quoteExcerpt(name) + " is not one number");
        const Expression number = parseSymbolicNumber(entry[1].getValue().dump(), {});
        return convertTo(
            findScalarType(getAttributeText(entry[0], "dtype", "int32")).value_or(number.type),
            number);
    }
    if (isNested_ || !subscripts.empty())
        throw UnsupportedError(quoteExcerpt(name) + " has no value");
    // A symbol that is read before it is assigned is an argument.
    return symbols_[name] = addSymbolVariable(name, ScalarType::Int32, true);
}

Expression Scope::getTypedValue(const std::string& name,
                                const std::vector<Expression>& subscripts) {
    const Expression resolvedValue = resolveName(name, subscripts);
    return widenedSymbols_.contains(name) ? makeCast(ScalarType::Int64, resolvedValue)
                                          : resolvedValue;
}

NameResolver Scope::getCodeResolver() {
    return {std::bind_front(&Scope::getTypedValue, this), context_.dialect};
}

NameResolver Scope::getSymbolicResolver() {
    return {std::bind_front(&Scope::resolveName, this), context_.dialect};
}

Polynomial Scope::parseSymbolic(const JsonField& field) {
    if (field.getValue().is_object())
        return parseSymbolic(field["main"]);
    return Polynomial(parseSymbolicInteger(field.getValue().is_number() ? field.getValue().dump()
                                                                        : field.getString(),
                                           getSymbolicResolver()));
}

std::vector<Range> Scope::parseRanges(const JsonField& subset) {
    std::vector<Range> result;
    if (subset.hasKey("indices")) {
        for (const JsonField& index : subset["indices"].getElements())
            result.push_back({parseSymbolic(index), parseSymbolic(index)});
        return result;
    }
    if (!subset.hasKey("ranges"))
        throw UnsupportedError("a subset is not a range");
    for (const JsonField& range : subset["ranges"].getElements()) {
        if (range.hasKey("tile") && parseSymbolic(range["tile"]).getConstant() != 1)
            throw UnsupportedError("a range has tiles");
        result.push_back({parseSymbolic(range["start"]), parseSymbolic(range["end"]),
                          parseSymbolic(range["step"])});
    }
    return result;
}

bool Scope::isDefined(const std::string& name) const {
    return symbols_.contains(name) || descriptors_.contains(name) || findSymbolType(name);
}

std::optional<JsonField> Scope::findConstant(const std::string& name) const {
    const std::optional<JsonField> constants = findAttribute(graph_, "constants_prop");
    return constants && constants->hasKey(name) ? std::optional((*constants)[name]) : std::nullopt;
}

void Scope::declareSymbol(const std::string& name, ScalarType defaultType) {
    if (!symbols_.contains(name))
        symbols_[name] = addSymbolVariable(name, defaultType, false);
}

Stmt Scope::assignSymbol(const std::string& name, const Expression& value,
                         const std::string& sourceLocation) {
    if (mappedSymbols_.contains(name) || descriptors_.contains(name))
        throw UnsupportedError("the assignment target " + quoteExcerpt(name) +
                               " is not a local symbol");
    declareSymbol(name, value.type == ScalarType::UInt32 ? value.type
                                                         : std::max(value.type, ScalarType::Int64));
    context_.recordOccurrence(symbols_[name].index);
    return makeAssignStmt(symbols_[name], value, sourceLocation);
}

void Scope::withSymbols(const std::map<std::string, Expression>& values,
                        const std::function<void()>& callback) {
    std::map<std::string, Expression> shadowedSymbols;
    for (const auto& [name, value] : values) {
        shadowedSymbols.insert(symbols_.extract(name));
        symbols_[name] = value;
    }
    const auto restoreSymbols = [&](void*) {
        for (const std::string& name : std::views::keys(values))
            symbols_.erase(name);
        symbols_.merge(shadowedSymbols);
    };
    const std::unique_ptr<void, decltype(restoreSymbols)> scopeGuard(this, restoreSymbols);
    callback();
}

} // namespace lw::dace
