// The symbols and the data of the new code, and the text of its indices and memlets.
#pragma once

#include "model/formats/dace/footprint.h"
#include "model/formats/dace/json_output.h"
#include "model/formats/dace/source_graph.h"

namespace lw::dace {

/// The symbols of one part. They have the same names in all its nested SDFGs.
class SymbolTable {
public:
    explicit SymbolTable(SourceGraph& graph) : graph_(graph) {}

    /// Names a new symbol, which has a value until `undefineSymbol`.
    Symbol defineSymbol(std::size_t variable);
    void undefineSymbol(std::size_t variable) { symbols_.erase(variable); }
    Symbol getSymbol(std::size_t variable);
    /// Returns nullopt unless `name` has a value.
    std::optional<std::string> findDtype(const std::string& name) const;

    /// In the syntax of DaCe 1, which is also that of labels.
    std::string formatPlainIndex(const Polynomial& index);
    /// Converts an expression from the syntax of DaCe 1 to that of the file.
    std::string convertToFileSyntax(const std::string& text) const;
    std::string formatIndex(const Polynomial& index) {
        return convertToFileSyntax(formatPlainIndex(index));
    }

private:
    std::string formatOperand(const Expression& operand, bool isFactor);
    std::string formatTerms(const Expression& index);

    SourceGraph& graph_;
    std::map<std::size_t, Symbol> symbols_;
};

/// The data of one SDFG: that of the SourceGraph, or a new nested one.
class DataTable {
public:
    using Containers = std::map<std::size_t, Container>;

    /// New descriptors and symbols go to `attributes`. `containers` holds the known ones, by
    /// variable. `mapLocation` is the kept map around the part, if it has one in this graph.
    DataTable(SourceGraph& graph, SymbolTable& symbols, Json& attributes, Containers& containers,
              bool isNewGraph, std::string mapLocation = {});

    Json& getAttributes() { return attributes_; }
    bool isRootGraph() const { return !isNewGraph_ && graph_.getLocation().empty(); }
    /// Declares the variable unless the graph has it.
    const Container& getContainer(std::size_t variable);
    /// Call it before the first use of variables that each iteration of a map allocates.
    void addMapVariables(const std::set<std::size_t>& variables) {
        mapVariables_.insert_range(variables);
    }

    /// Throws WiderEditRequest unless the container holds `element`.
    void checkFixedSubscripts(const Expression& element);
    /// The indices of `footprint` in the variable's container.
    Subset buildSubset(std::size_t variable, const Footprint& footprint);
    /// Whether buildSubset returns neither more nor less than the box of `footprint`.
    bool isExactSubset(std::size_t variable, const Footprint& footprint);
    Json buildMemlet(std::size_t variable, const Footprint& footprint);

    /// Returns the container of a nested graph's connector for `variable`. Changes `footprint` to
    /// what the outer memlet must cover.
    Container buildConnector(std::size_t variable, Footprint& footprint);

private:
    Container declareVariable(std::size_t variable);

    SourceGraph& graph_;
    SymbolTable& symbols_;
    Json& attributes_;
    Containers& containers_;
    bool isNewGraph_;
    std::string mapLocation_;
    std::set<std::size_t> mapVariables_;
};

} // namespace lw::dace
