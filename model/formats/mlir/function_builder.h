// Builds the text of an MLIR function body, and maps routine variables to its SSA values.
#pragma once

#include "model/lifting/routine.h"

#include <map>
#include <set>

namespace lw {

std::string formatMlirType(ScalarType type);

struct MlirValue {
    std::string name;
    ScalarType type = ScalarType::Int32;
    bool isBoolean = false; ///< It is an `i1`, which C would hold in `type`.
    long width = 0;         ///< Of a vector; 0 for a scalar.

    std::string formatType() const;
};

struct Memref {
    std::string name;
    std::string type;
    std::string flatType;      ///< Collapsed to one dimension; empty if the layout forbids that.
    bool holdsIndices = false; ///< Its elements are `index`, and not `i64`.
};

/// An unnamed memref whose type has the sizes of `variable` where those are constants.
Memref makeMemref(const Variable& variable);

struct IndexValue {
    enum class Role : std::uint8_t { Symbol, Dimension, Other };

    std::string name;
    Role role = Role::Symbol;
};

/// An `affine_map` or `affine_set`, and the operands that follow it.
struct AffineUse {
    std::string attribute;
    std::string operands;
};

class FunctionBuilder {
public:
    /// `usedNames` are the names of existing values, such as "%A".
    explicit FunctionBuilder(std::set<std::string> usedNames) : usedNames_(std::move(usedNames)) {}

    /// Used names that are defined only in other regions, so that one loop may reuse each of them.
    std::set<std::string> reusableNames;

    /// By variable index. Each variable is in one of the three maps.
    std::map<std::size_t, IndexValue> indices;
    std::map<std::size_t, Memref> memrefs;
    std::map<std::size_t, MlirValue> values;

    /// The type of each called function, by name.
    std::map<std::string, std::string> callees;

    /// An unused value name based on `nameHint`; a number if that is empty.
    std::string makeUniqueName(const std::string& nameHint = "");

    /// A line that starts with "}" ends a region, and one that ends with "{" starts one.
    void addLine(const std::string& line) { lines_.push_back(line); }

    /// Appends a line to the comment at the start of the body.
    void addHeaderComment(const std::string& text);

    /// Adds `NAME = operation`, and returns the name.
    std::string defineValue(const std::string& operation, const std::string& nameHint = "");

    /// The name of the constant `attribute`, such as "1 : i32". All constants are defined at the
    /// start.
    std::string getConstant(const std::string& attribute);

    /// Each returns nullopt unless all of its arguments are affine.
    std::optional<AffineUse> buildAffineMap(const std::vector<Expression>& results) const;
    std::optional<AffineUse> buildAffineSet(const Expression& condition) const;
    std::optional<std::string> formatAffineList(const std::vector<Expression>& subscripts) const;

    std::size_t getLineCount() const { return lines_.size(); }
    void replaceLine(std::size_t lineIndex, const std::string& line) { lines_[lineIndex] = line; }
    void truncateLines(std::size_t lineCount) { lines_.resize(lineCount); }
    std::string formatBody(const std::string& indent) const;

private:
    std::set<std::string> usedNames_;
    std::size_t nextValueNumber_ = 0;
    std::map<std::string, std::size_t> suffixCounts_; ///< By the name that they were added to.
    std::map<std::string, std::string> constants_;    ///< Attribute -> name.
    std::vector<std::string> headerComments_;
    std::vector<std::string> lines_;
};

} // namespace lw
