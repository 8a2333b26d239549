// Replaces blocks of an SDFG or of a region in it.
#pragma once

#include "model/formats/dace/nest_writer.h"

namespace lw::dace {

/// Blocks keep their indices until `finish`.
class RegionEditor {
public:
    explicit RegionEditor(Json& region);

    // Both leave an empty state in place of what they remove, and return its index.
    std::size_t removeBlock(std::size_t block, const std::string& label);
    std::size_t removeConstruct(const StateMachineConstruct& construct, const std::string& label);

    /// Marks an empty state as one that `finish` may bypass.
    void markUnused(std::size_t block) { unusedBlocks_.insert(block); }
    /// `block` must be an empty state.
    void replaceBlock(std::size_t block, BlockSequence sequence);

    void finish();

private:
    struct Transition {
        std::size_t source = 0;
        std::size_t target = 0;
        Json json;
    };

    std::size_t appendBlock(Json block);
    void bypassBlock(std::size_t block);

    Json& region_;
    const char* startKey_;
    std::optional<std::size_t> startBlock_;
    std::vector<bool> isRemoved_;
    std::vector<Transition> transitions_;
    std::set<std::size_t> unusedBlocks_;
};

} // namespace lw::dace
