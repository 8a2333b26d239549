// The tree of all visited variants. An edit after an undo starts a branch, so no variant is
// discarded.
#pragma once

#include "model/history/exploration.h"

namespace lw {

class History {
public:
    struct Node {
        std::size_t parent = 0; ///< The original, node 0, is its own parent.
        std::string name;
        std::shared_ptr<const Exploration> exploration;
        std::optional<std::size_t> redoChild;
    };

    /// Replays the saved edits of kernel `kernelName`, or of the first kernel if that is empty.
    /// Throws InputError.
    explicit History(const std::shared_ptr<const Program>& program,
                     const std::string& kernelName = {});

    /// Parents come before their children.
    const std::vector<Node>& getNodes() const { return nodes_; }
    std::size_t getCurrentIndex() const { return currentIndex_; }
    const Exploration& getCurrentExploration() const { return *nodes_[currentIndex_].exploration; }

    /// Returns the node indices from the original to `node`, inclusive.
    std::vector<std::size_t> getPathFromRoot(std::size_t node) const;

    void setCurrentIndex(std::size_t node);
    void renameNode(std::size_t node, std::string name);

    /// Makes the child that `script` produces current, creating it if necessary. Throws InputError,
    /// and changes nothing, if a step does not apply.
    void applyEdit(const std::string& script, const std::string& unknownReason = {});

    /// Starts a branch in which `script` replaces the edit of `node`, and replays the edits between
    /// `node` and the current node, if that is a descendant. An empty `script` removes the edit.
    void replaceEdit(std::size_t node, const std::string& script);
    /// Likewise, with one node for each of `scripts`.
    void replaceEditWithSequence(std::size_t node, const std::vector<std::string>& scripts);

private:
    std::size_t addChild(std::size_t parent, const std::string& script,
                         const std::string& unknownReason);

    std::vector<Node> nodes_;
    std::size_t currentIndex_ = 0;
};

/// Edits that make an illegal current variant legal.
struct RepairPlan {
    std::size_t firstIllegalNode = 0; ///< A repair is inserted before this node's edit.
    std::vector<std::string> repairs; ///< Scripts, the shortest first.
};

RepairPlan planRepairs(const History& history);

/// Returns the program of `history`, with the tree of edits stored in the current kernel's entry. A
/// History built from the result for another kernel keeps those edits.
Program snapshotProgramWithEdits(const History& history);

} // namespace lw
