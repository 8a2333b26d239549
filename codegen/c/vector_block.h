// Builds a block of vector code: its lines, temporaries and masks.
#pragma once

#include "codegen/c/call_site.h"

namespace lw {

/// The active lanes. All lanes are active if neither member is set.
struct Mask {
    std::optional<CText> uniformCondition; ///< A scalar condition that applies to all lanes.
    std::optional<CText> laneMask;         ///< A vector of maskType.

    bool isAllActive() const { return !uniformCondition && !laneMask; }
};

Mask intersectMasks(const Mask& lhs, const Mask& rhs);

class VectorBlock {
public:
    VectorBlock(const CallSite& site, const std::set<std::string>& usedNames);

    long getWidth() const { return width_; }
    std::string getTypeName(ScalarType type) const;

    /// A call of one of the prelude's operations on vectors of `type`.
    CText formatOperation(std::string_view name, ScalarType type,
                          const std::vector<CText>& operands) const;
    CText formatConversion(const CText& vector, ScalarType type) const;

    /// Returns a temporary that holds `value`. It is reused until a buffer that `value` reads is
    /// written.
    CText getOrCreateTemporary(const std::string& type, const CText& value);
    CText getOrCreateVectorTemporary(ScalarType type, const CText& value) {
        return getOrCreateTemporary(getTypeName(type), value);
    }

    /// If the last line declares `variable`, removes that line and returns the initializer.
    CText inlineTemporary(const CText& variable);

    std::optional<CText> findTemporary(const std::string& type, const CText& value) const;

    /// Returns a vector with `element`, which may mention `lane`, in the lanes of `mask` and zero
    /// in the others. Calls with equal `key` share one vector; the default key is the text of
    /// `element`.
    CText buildVectorByLane(ScalarType type, const CText& element, const Mask& mask,
                            const std::string& key = "");

    /// Returns a loop that executes `statement` for each lane of `mask`.
    std::string formatLaneLoop(const std::string& statement, const Mask& mask);

    /// Adds a `statement` that writes the buffer `bufferName`.
    void addStore(const std::string& bufferName, std::string statement);

    /// `value` if some lane of `mask` is active, and otherwise zero without evaluating it.
    CText evaluateIfActive(const CText& value, const Mask& mask) const;

    Mask buildMask(const Condition& condition);
    CText materializeMask(const Mask& mask);

    std::vector<std::string> takeLines() { return std::move(lines_); }

private:
    std::string createTemporaryName();
    Mask buildMask(const isl::ast_expr_op& comparison);

    const CallSite& site_;
    const std::set<std::string>& usedNames_;
    long width_;
    std::vector<std::string> lines_;
    std::map<std::string, std::string> temporaries_; ///< Their names, keyed by type and value.
    int temporaryCount_ = 0;
};

} // namespace lw
