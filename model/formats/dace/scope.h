// The symbol table of one SDFG: its data, its symbols, and the parameters of the enclosing maps.
#pragma once

#include "model/formats/common/parsed_graph.h"
#include "model/formats/dace/data_view.h"
#include "model/formats/dace/opaque_subgraph.h"
#include "model/formats/dace/python.h"
#include "model/formats/dace/zeroing.h"
#include "model/support/json_input.h"

#include <set>

namespace lw::dace {

using StmtList = std::vector<Stmt>;

inline constexpr const char* unsupportedZeroingReason =
    "an access node zero-initializes (setzero) data that outlives its SDFG or whose size varies";

/// What the names of one SDFG stand for.
struct GraphNames {
    std::map<std::string, DataView> data;
    std::map<std::string, std::vector<Polynomial>> offsets; ///< Of the data that has any.
    std::map<std::string, Expression> symbols;
    std::set<std::string> mappedSymbols; ///< Those that an enclosing SDFG passes in.
};

/// The blocks of a loop or a branch in a state machine.
struct StateMachineConstruct {
    std::string regionLocation;
    std::size_t header = 0; ///< The block whose edges test the condition.
    std::set<std::size_t> innerBlocks;
    std::optional<std::size_t> nextBlock;
    bool isLoop = false;
    std::string initializedSymbol; ///< The induction variable, if the loop's Stmt initializes it.
};

/// State shared by all SDFGs of one file while it is read.
struct ReadContext : ParsedGraph {
    Dialect dialect;
    std::map<std::size_t, const Json*> descriptors; ///< By variable index, for data containers.
    std::set<std::size_t> unsupportedData;          ///< Their types and sizes are placeholders.
    std::set<std::size_t> booleanVariables;         ///< Variables that only hold 0 or 1.
    /// The variable of each memlet read so far from which DaCe may have propagated too small a
    /// subset.
    std::vector<std::size_t> irregularAccesses;
    std::vector<std::string> openMaps; ///< Their source locations, outermost first.
    /// For each temporary: the maps that enclose all of its occurrences.
    std::map<std::size_t, std::vector<std::string>> enclosingMaps;
    /// Set by the writer: the source locations of the subgraphs to extract, each with the number of
    /// leading map dimensions to omit.
    std::map<std::string, std::size_t> requestedSubgraphs;
    std::map<std::string, OpaqueSubgraph> subgraphs;
    bool isInSequentialMap = false;

    // For the writer. The keys are source locations, except for a variable.
    bool recordsGraphNames = false;
    std::map<std::string, GraphNames> graphNames;
    std::map<std::string, StateMachineConstruct> stateMachineConstructs;
    std::map<std::size_t, std::string> zeroingLocations;

    /// Returns `location`, which is that of an edge or an attribute, and shows `node` for it.
    std::string displayAs(const std::string& location, const std::string& node);

    Expression addVariable(Variable variable);
    void recordOccurrence(std::size_t variable);

    bool isBoolean(const Expression& value) const;
    /// `value` as C++ converts it when it assigns it to `target`.
    Expression convertForTarget(const Expression& target, Expression value) const;
};

/// The attribute `name` of a node or an edge; nullopt if it is missing or null.
std::optional<JsonField> findAttribute(const JsonField& element, const std::string& name);
std::string getAttributeText(const JsonField& element, const std::string& name,
                             const std::string& defaultValue = "");
bool getAttributeFlag(const JsonField& element, const std::string& name, bool defaultValue = false);

/// The text of a code block. Throws Unsupported unless it is Python.
std::string getPythonCode(const JsonField& code);

class Scope {
public:
    /// `outerData` and `symbols` are the data and the symbol values that an enclosing SDFG passes
    /// in.
    Scope(ReadContext& context, JsonField graph, std::map<std::string, DataView> outerData = {},
          std::map<std::string, Expression> symbols = {});

    ReadContext& getContext() const { return context_; }

    bool isView(const std::string& name) const;
    Layout computeLayout(const std::string& name);
    /// What DaCe adds to each index of the data or view `name`; empty if all are zero.
    std::vector<Polynomial> parseOffsets(const std::string& name);

    /// The data that is zeroed at the start of the SDFG, state or map at `location`.
    std::vector<ZeroedData> getZeroedData(const std::string& location) const;
    bool hasUnsupportedZeroing(const std::string& name) const {
        return zeroing_.unsupportedNames.contains(name);
    }

    /// Adds this SDFG to ReadContext::graphNames.
    void recordNames();

    /// Throws Unsupported unless the data or view `name` has the same element type as `otherData`.
    void requireSameType(const std::string& name, const DataView& otherData) const;

    /// `name` must not be a view. Throws Unsupported for streams, structures and unknown types.
    const DataView& getData(const std::string& name);

    /// The variable through which an opaque statement accesses `name`, for any kind of descriptor;
    /// nullopt for a view.
    std::optional<std::size_t> findVariable(const std::string& name);
    std::vector<std::size_t> collectAllVariables();

    /// Adds to `subgraph` the data and symbols that its blocks refer to. `boundaryViews` holds the
    /// views on its boundary.
    void bindNames(OpaqueSubgraph& subgraph,
                   const std::map<std::string, DataView>& boundaryViews = {});

    Expression resolveName(const std::string& name, const std::vector<Expression>& subscripts = {});
    /// Resolves `name` in code, where it has its declared type. Symbolic expressions do not need
    /// that type.
    Expression getTypedValue(const std::string& name, const std::vector<Expression>& subscripts);
    NameResolver getCodeResolver();
    NameResolver getSymbolicResolver();
    Polynomial parseSymbolic(const JsonField& field);
    std::vector<Range> parseRanges(const JsonField& subset);

    /// Whether `name` is data, or a symbol that is declared or has a value.
    bool isDefined(const std::string& name) const;

    /// The pair of descriptor and value of the constant `name`.
    std::optional<JsonField> findConstant(const std::string& name) const;

    /// Creates a variable for the symbol `name`, unless it already has a value.
    void declareSymbol(const std::string& name, ScalarType defaultType);
    Stmt assignSymbol(const std::string& name, const Expression& value,
                      const std::string& sourceLocation);

    /// Binds the symbols in `values` while `callback` runs.
    void withSymbols(const std::map<std::string, Expression>& values,
                     const std::function<void()>& callback);

private:
    JsonField getDescriptor(const std::string& name) const;
    void declareData(const std::string& name);
    Expression addDataVariable(const std::string& name, const Layout& layout);
    Expression addSymbolVariable(const std::string& name, ScalarType defaultType, bool isArgument);
    std::string getSymbolDtype(const std::string& name) const;
    std::optional<ScalarType> findSymbolType(const std::string& name) const;

    ReadContext& context_;
    JsonField graph_;
    bool isNested_;
    ZeroingTable zeroing_;
    std::vector<std::string> outerMaps_; ///< The maps that enclose this SDFG.
    std::map<std::string, JsonField> descriptors_;
    std::map<std::string, DataView> outerData_;
    std::map<std::string, DataView> data_;
    std::map<std::string, std::string> unsupportedReasons_; ///< By name.
    std::map<std::string, Expression> symbols_;
    std::set<std::string> mappedSymbols_;
    std::set<std::string> widenedSymbols_; ///< Passed in as `int`, and declared as `long`.
};

} // namespace lw::dace
