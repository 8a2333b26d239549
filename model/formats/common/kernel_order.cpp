#include "model/formats/common/kernel_order.h"

#include <algorithm>

namespace lw {

void moveDeepestEntryToFront(Program& program) {
    const auto deepestEntry = std::ranges::max_element(program.entries, {}, [](const auto& entry) {
        std::size_t depth = 0;
        for (const Statement& statement : entry.kernel->statements)
            depth = std::max(depth, statement.iterators.size());
        return depth;
    });
    std::rotate(program.entries.begin(), deepestEntry, deepestEntry + 1);
}

} // namespace lw
