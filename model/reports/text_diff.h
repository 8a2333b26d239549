// The differences between two texts, as aligned rows with the changed words marked.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

namespace lw {

/// Element 0 belongs to the left text, and element 1 to the right one.
template <class Value>
using BySide = std::array<Value, 2>;

/// A half-open range of bytes, rows or lines.
struct DiffRange {
    std::size_t begin = 0;
    std::size_t end = 0;
    bool operator==(const DiffRange&) const = default;
};

struct DiffRow {
    enum class Kind : std::uint8_t { Unchanged, Reindented, Changed };

    Kind kind = Kind::Unchanged;
    BySide<std::optional<std::size_t>> lines; ///< Only a Changed row can lack one.
    /// The bytes that the other line lacks. Empty unless the two lines are similar.
    BySide<std::vector<DiffRange>> changedBytes;
};

inline constexpr std::size_t maxDiffLineCount = 50'000;

struct TextDiff {
    BySide<std::vector<std::string>> texts; ///< At most maxDiffLineCount lines each.
    std::vector<DiffRow> rows;
    std::vector<DiffRange> changes; ///< The maximal runs of rows that are not Unchanged.
    bool isTruncated = false;
};

enum class IndentationMode : std::uint8_t { Compare, Ignore };

/// Lines are matched regardless of their indentation. The number of Changed lines is minimal if
/// each text has at most 1,400 lines; longer texts are split first, which bounds time and memory.
/// Throws Cancelled once `stopToken` is signalled.
TextDiff computeTextDiff(BySide<std::vector<std::string>> texts, IndentationMode indentationMode,
                         const std::stop_token& stopToken = {});

} // namespace lw
