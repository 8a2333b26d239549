// Maps a file's containers to a routine's variables, and tracks the targets of pointers while the
// file is read.
#pragma once

#include "model/formats/daisytuner/block.h"
#include "model/formats/daisytuner/usage.h"
#include "model/lifting/routine.h"

namespace lw::daisytuner {

/// A scalar, or an offset into a one-dimensional variable.
struct Address {
    std::size_t variable = 0;
    Expression offset = makeIntegerConstant(0);
};

/// The arguments in their order, and then the externals.
std::vector<std::string> getInterfaceNames(const JsonField& document);

/// A library node that allocates a variable.
struct Allocation {
    std::string location;
    std::string pointer;
    std::optional<Expression> byteCount; ///< Set if it depends only on the arguments.
};

struct Deallocation {
    std::string location;
    std::size_t variable = 0;
};

/// What the writer needs to know about pointers, to insert new code among the file's nodes.
struct PointsToMap {
    /// By source location: the address of each container there. The reader fills in only the keys
    /// that already exist.
    std::map<std::string, std::map<std::string, Address>> addresses;
    /// For the same keys: how many of `deallocations` precede the location.
    std::map<std::string, std::size_t> deallocationCounts;
    std::map<std::size_t, Allocation> allocations; ///< By variable.
    std::vector<Deallocation> deallocations;       ///< In program order.
    /// For each pointer: the locations of the nodes that assign it.
    std::multimap<std::string, std::string> pointerAssignments;
};

/// Members throw InputError for malformed input and Unliftable for unsupported constructs.
class ContainerTable {
public:
    ContainerTable(const JsonField& document, Routine& routine, PointsToMap& pointsToMap);

    Expression parseExpression(const JsonField& text) const;
    Expression parseIntegerExpression(const JsonField& text) const;
    /// The scalar `name`, as the target of an assignment.
    Expression resolveScalar(const JsonField& name) const;
    Expression addIntegerVariable(const std::string& name);

    /// The type that the port's edge indexes.
    DataType getPortType(const Port& port) const;
    /// The one element that the port's edge carries.
    Expression getElement(const Port& port) const;
    /// The start of the buffer that the edge of `port` carries.
    Address getStartAddress(const Port& port) const;
    Expression getElementAt(const Address& address, Expression elementOffset) const;
    /// `indices` has one entry for each of the tensor's `strides`.
    Expression getTensorElement(const Port& port, std::vector<Expression> indices,
                                const std::vector<Expression>& strides) const;
    ScalarType getElementType(const Address& address) const;

    /// Factors `elementCount` into sizes, outermost first, according to how `container` is indexed.
    std::vector<Expression> inferShape(const std::string& container,
                                       const Expression& elementCount) const;

    /// Converts `value` to the type of the edge of `port`, if that differs from the container's
    /// type.
    Expression convertToEdgeType(const Port& port, Expression value) const;
    Expression getValue(const Port& port) const;
    Stmt buildStore(Expression element, Expression value, const std::string& sourceLocation) const;

    void allocateArray(const JsonField& pointer, const Expression& byteCount,
                       const std::string& sourceLocation);
    void recordDeallocation(const std::string& pointer, const std::string& sourceLocation);
    /// Points `pointer` at `address`. Returns the statements that save the offset, if that may
    /// change later.
    std::vector<Stmt> assignPointer(const JsonField& pointer, Address address,
                                    const std::string& sourceLocation);
    /// For `pointers` that are assigned in a loop or a branch, whose targets then depend on the
    /// path.
    void invalidatePointers(const std::set<std::string>& pointers);
    std::map<std::string, Address> getAddresses() const { return addresses_; }
    void restoreAddresses(std::map<std::string, Address> addresses) {
        addresses_ = std::move(addresses);
    }

    /// The number of assignments to the local `scalar`; 0 for an argument.
    std::size_t countStores(const Expression& scalar) const;

    /// Records the current addresses in the PointsToMap if it has the key `sourceLocation`.
    void recordAddresses(const std::string& sourceLocation);

    /// The local scalars and arrays whose uses are all within `bodyLocation`. Each is returned at
    /// most once, so inner loops must ask first.
    std::vector<std::size_t> takeLocalVariables(const std::string& bodyLocation);

    void enterLoop(const std::string& inductionVariable) {
        enclosingInductionVariables_.push_back(inductionVariable);
    }
    void leaveLoop() { enclosingInductionVariables_.pop_back(); }

    /// The variables that a node containing `identifiers` may read or write.
    std::vector<std::size_t> findAccessedVariables(const std::set<std::string>& identifiers) const;
    /// Every array and external, and each scalar that a pointer may point to.
    std::vector<std::size_t> findEscapingVariables() const;

private:
    void declareContainer(const std::string& name, bool isArgument);
    std::size_t addVariable(const std::string& name, bool isArgument, const DataType& type);
    void setSizes(const std::string& name);
    bool hasUniformRows(const std::string& name) const;
    std::vector<std::optional<Expression>> findDenseShape(const std::string& name) const;
    const DataType& getDeclaredType(const JsonField& name) const;
    const Address& getAddress(const std::string& name) const;
    std::optional<Expression> findSymbol(const std::string& name) const;
    bool isInvariant(const std::string& name) const;
    bool isInvariantExpression(const Expression& expression, bool allowsInductionVariables) const;
    Expression computeLinearOffset(const DataType& type, const JsonField& subset) const;

    JsonField containers_;
    JsonField root_;
    std::optional<std::map<std::string, std::string>> useScopes_; ///< Computed on demand.
    Routine& routine_;
    PointsToMap& pointsToMap_;
    ContainerUsage usage_;
    std::map<std::string, DataType> types_;
    std::map<std::string, Address> addresses_;
    std::set<std::string> externals_;
    std::set<std::string> variableNames_;
    std::vector<std::optional<PrimitiveType>> primitiveTypes_; ///< By variable index.
    std::vector<std::string> enclosingInductionVariables_;
};

/// The number of elements of `type` in `byteCount` bytes; nullopt unless the division is exact.
std::optional<Expression> computeElementCount(const Expression& byteCount, ScalarType type);

} // namespace lw::daisytuner
