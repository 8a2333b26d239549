// The names by which new code refers to variables in an SDFG of the input file.
#pragma once

#include "model/formats/common/edited_graph.h"
#include "model/formats/dace/passthrough_graph.h"

namespace lw::dace {

/// The state of one export.
struct ExportContext {
    ExportContext(const Json& sourceDocument, const EditedGraph& editedGraph);

    const Json& source;
    const EditedGraph& graph;
    PassthroughGraphBuilder passthroughBuilder;
    const ReadContext& reader;
    Syntax syntax;
    Routine routine; ///< The lowered variables, followed by those that the writer has added.
    std::map<std::size_t, std::size_t> sourceIndices; ///< By variable of `routine`.
    std::set<std::size_t> writtenVariables;           ///< By the new code of any part.
    std::set<std::size_t> sourceParameters;           ///< Variables of the source routine.
    /// The location of the graph or the map in which the writer has declared a variable.
    std::map<std::size_t, std::string> declaringScopes;
    /// Names that no new variable may have. A new loop may have one of `loopNames`.
    NameSet reservedNames;
    NameSet loopNames;
    NameSet blockLabels;
    NameSet dataNames; ///< Names that no connector may have.

    Expression addVariable(Variable variable);
    /// Rewrites a size or a subscript of the source routine in terms of `routine`.
    Polynomial importIndex(const Polynomial& sourceIndex);
    /// Whether the variable is an integer argument that is never assigned.
    bool isParameter(std::size_t variable) const;
    /// Whether it is a parameter or the index of a kept loop, and the file declares it unsigned.
    bool isUnsignedIndex(std::size_t variable) const;
    /// Reserves and returns a name for data or a symbol.
    std::string makeDataName(const std::string& stem);
    /// Reserves and returns a label that no block of the file has.
    std::string makeBlockLabel(const std::string& stem);
    std::string makeGraphName(const std::string& stem) { return makeDataName(stem + "_body"); }
};

/// Returns `stem`, or `stem` with the first number appended for which `isTaken` is false.
std::string makeNumberedName(const std::string& stem,
                             const std::function<bool(const std::string&)>& isTaken);

/// The data descriptor that holds a variable in one SDFG.
struct Container {
    struct Axis {
        /// The variable's subscript that indexes the axis; nullopt if it has one element.
        std::optional<std::size_t> dimension;
        Polynomial size;
        Polynomial origin;     ///< The subscript of its first element.
        Polynomial firstIndex; ///< The index of that element in memlets.
    };

    std::string name;
    Json descriptor;
    /// Empty if the descriptor was not read, so that only all of it can be accessed.
    std::vector<Axis> axes;
    /// The subscripts without an axis, each with the only value that it can have.
    std::map<std::size_t, Polynomial> fixedSubscripts;
};

struct Symbol {
    std::string name;
    std::string dtype;
};

/// An SDFG of the input file, in which parts are being replaced. Its functions throw
/// WiderEditRequest for a variable that it cannot refer to.
class SourceGraph {
public:
    /// `graph` is the one at `location` in the document that is being edited.
    SourceGraph(ExportContext& context, std::string location, Json& graph);

    ExportContext& getContext() const { return context_; }
    const std::string& getLocation() const { return location_; }
    Json& getAttributes() { return graph_["attributes"]; }

    /// Selects the part that is being written.
    void setPart(const EditedPart& part);
    /// The names of the symbols that have a value around that part, with their types.
    const std::map<std::string, std::string>& getBoundSymbols() const { return boundSymbols_; }
    /// Adds to those the symbols that `descriptor` refers to.
    void bindDescriptorSymbols(const Json& descriptor);

    bool isSymbol(std::size_t variable) const;
    Symbol getSymbol(std::size_t variable);
    /// Returns nullopt if the variable has to be declared.
    std::optional<Container> findContainer(std::size_t variable);

    /// Requests that the nested SDFG node of this graph is replaced, or else the whole graph.
    [[noreturn]] void requestReplacement() const;
    void requireRoot() const;

private:
    std::optional<std::string> findSymbolName(std::size_t variable) const;
    std::optional<Container> bindData(const std::string& name, const DataView& view);
    void requireNoKeptAccess(std::size_t variable) const;

    ExportContext& context_;
    std::string location_;
    Json& graph_;
    const GraphNames& names_;
    std::set<std::size_t>
        keptInductionVariables_; ///< Of this graph's loops, in the source routine.
    std::map<std::string, std::string> boundSymbols_;
};

/// The location of the innermost SDFG that contains `location`.
std::string getGraphLocation(const std::string& location);
/// The location of the nested SDFG node of a graph; empty for the root.
std::string getNestedNodeLocation(const std::string& graphLocation);

} // namespace lw::dace
