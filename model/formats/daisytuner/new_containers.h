// Gives each variable of the new code a container: the file's own where there is one, or else a new
// one. If steps have moved a use of heap memory before its Malloc or after its Free, that memory is
// allocated on entry to the function instead, and freed on exit.
#pragma once

#include "model/formats/common/edited_graph.h"
#include "model/formats/common/json_names.h"
#include "model/formats/daisytuner/containers.h"
#include "model/formats/daisytuner/document_edits.h"

namespace lw::daisytuner {

/// Where the code of a part is inserted.
struct InsertionPoint {
    std::string location;
    bool isAfterNode = false;
};

/// What is known of the file before any new code is written.
struct EditContext {
    const Json& document;
    const EditedGraph& graph;
    FormatVersion formatVersion = FormatVersion::Current;
    PointsToMap pointsToMap; ///< At each insertion point and each passthrough region.
    std::set<std::string> removedLocations;

    /// Whether the node is removed, and is not copied with a passthrough region.
    bool isDropped(const std::string& location) const;
    /// The control node at `location`, or the block around the code node there.
    const Json& getControlNode(const std::string& location) const;
};

/// Members throw LimitExceeded or WiderEditRequest.
class NewContainers {
public:
    /// `routine` has the variables of the lowered routine, and possibly more scalars. A new
    /// container gets none of `reservedNames`.
    NewContainers(const EditContext& context, const Routine& routine, NameSet reservedNames,
                  JsonBuilder& builder, DocumentEdits& edits);

    void beginPart(const EditedPart& part, const InsertionPoint& point);
    /// The blocks that must precede the code of the current part.
    Json::array_t takePartPrologue();

    /// `atom` is a constant, a scalar or an array element.
    Operand makeOperand(const Expression& atom);
    Operand makeScalarOperand(const std::string& container) const;
    std::string formatExpression(const Expression& expression);
    const std::string& bindVariable(std::size_t variable);

    /// Returns the block that gives `pointer` its original `address`, which is `element` in the new
    /// code; nullopt if it has that address already.
    std::optional<Json> restorePointer(const std::string& pointer, const Address& address,
                                       const Expression& element, const PassthroughRegion& region);

    /// Adds the new containers to `document`, and the allocations to its edited `root`.
    void completeDocument(Json& document);

private:
    std::string declareContainer(const std::string& preferredName, Json type);
    std::string declareVariable(std::size_t variable);
    std::string bindSourceScalar(std::size_t variable, const std::string& container);
    std::string bindDeclaredArray(std::size_t sourceVariable);
    std::optional<std::string> bindAllocatedArray(std::size_t sourceVariable);
    std::string hoistAllocation(std::size_t sourceVariable, const Expression& byteCount);
    void addAllocation(const std::string& pointer, const std::string& byteCount);
    const Address* findAddress(const std::string& pointer) const;
    bool pointsToStart(const std::string& pointer, std::size_t sourceVariable) const;
    std::string formatSize(const Expression& size, const Routine& routine) const;
    std::vector<std::string> delinearizeIndex(const Expression& linearIndex,
                                              const std::vector<JsonField>& rowSizes);

    const EditContext& context_;
    const Routine& routine_;
    const Routine& sourceRoutine_;
    NameSet usedNames_;
    JsonBuilder& builder_;
    DocumentEdits& edits_;
    JsonField containers_;
    ContainerUsage usage_;
    std::vector<std::string> variableNames_; ///< By variable; empty until it is used.
    std::map<std::string, Json> newTypes_;
    std::map<std::size_t, Json> heapArrayTypes_;       ///< By variable: the base type of its edges.
    std::map<std::size_t, std::string> startPointers_; ///< Added pointers, by source variable.
    std::set<std::size_t> boundSourceVariables_;
    Json::array_t functionPrologue_;
    NameSet freedPointers_; ///< Their type makes the function free them on exit.

    const EditedPart* part_ = nullptr;
    InsertionPoint point_;
    Json::array_t partPrologue_;
    std::vector<std::size_t> partVariables_; ///< The file's variables that the part has bound.
};

} // namespace lw::daisytuner
