// Builds the JSON elements of a file in one format version, with every key that Daisytuner's reader
// requires.
#pragma once

#include "model/formats/daisytuner/format_version.h"

#include <map>
#include <set>

namespace lw::daisytuner {

/// An input or output of a node: one element of a container, or a literal.
struct Operand {
    std::string dataNode;
    long primitiveCode = 0;
    Json baseType; ///< Null for a literal.
    std::vector<std::string> subset;
};

struct LoopHeaderText {
    std::string inductionVariable;
    std::string start;
    std::string end; ///< Exclusive.
    long step = 1;
    bool isMap = false;
    bool usesThreads = false;
    std::map<std::string, std::string> reductions; ///< The operation for each container.
};

/// The largest number in an element ID of `document`, or its `element_counter` if that is larger.
long findHighestId(const Json& document);

class JsonBuilder {
public:
    /// New elements get the IDs after `highestId`.
    JsonBuilder(FormatVersion formatVersion, long highestId)
        : formatVersion_(formatVersion), highestId_(highestId) {}

    /// For the elements that are built from now on. Null gives them no source location.
    void setDebugInfo(Json debugInfo) { debugInfo_ = std::move(debugInfo); }

    Json makeScalarType(long primitiveCode) const;
    Json makePointerType(long primitiveCode, const std::vector<std::string>& rowSizes) const;
    Json makeOpaquePointerType() const;
    /// A scalar if there are no `sizes`.
    Json makeArrayType(long primitiveCode, const std::vector<std::string>& sizes) const;

    Json makeTaskletBlock(long code, const std::vector<Operand>& inputs, const Operand& output);
    Json makeMathCallBlock(const std::string& function, const std::vector<Operand>& inputs,
                           const Operand& output);
    Json makeLoop(const LoopHeaderText& header, Json children);
    Json makeBranch(const std::string& condition, Json thenBody, Json elseBody);
    Json makeSequence(Json children);
    Json makeTransition();
    Json makeEmptyBlock();
    Json makeMallocBlock(const std::string& pointer, const std::string& byteCount);
    /// `pointer = &element`
    Json makeReferenceBlock(const std::string& pointer, const Operand& element);
    Json copyWithNewIds(Json subtree);
    /// Replaces only the IDs that are among `usedIds`, and adds the others to that set.
    Json copyWithUnusedIds(Json subtree, std::set<Json>& usedIds);

    long getHighestId() const { return highestId_; }

private:
    Json makeType(const std::string& kind) const;
    Json makeElement(const std::string& kind);
    Json makeBlock(Json node, const std::vector<Operand>& inputs, const Operand& output);
    Json makeLibraryNode(const std::string& code);
    void renumberElements(Json& value, std::map<Json, Json>& newIds, std::set<Json>* usedIds);

    FormatVersion formatVersion_;
    long highestId_;
    Json debugInfo_;
};

} // namespace lw::daisytuner
