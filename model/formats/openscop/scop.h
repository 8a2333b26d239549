// The syntax of an OpenScop file as plain data: constraint matrices, and extensions as text.
#pragma once

#include "model/formats/common/source_outline.h"

#include <array>

namespace lw::openscop {

enum class RelationType : std::uint8_t { Context, Domain, Scattering, Read, Write, MayWrite };

/// Indexed by RelationType.
inline constexpr std::array<std::string_view, 6> relationKeywords{"CONTEXT", "DOMAIN", "SCATTERING",
                                                                  "READ",    "WRITE",  "MAY_WRITE"};

/// 0 for an equality or 1 for an inequality; the coefficients of the output, input and local
/// dimensions and of the parameters; and the constant.
using ConstraintRow = std::vector<long>;

/// One convex part of a union.
struct ConstraintMatrix {
    std::size_t localCount = 0; ///< Existentially quantified dimensions.
    std::vector<ConstraintRow> rows;
};

struct MatrixRelation {
    RelationType type = RelationType::Context;
    std::size_t outputCount = 0;
    std::size_t inputCount = 0;
    std::size_t parameterCount = 0;
    std::vector<ConstraintMatrix> parts;
    long line = 0;
};

/// `<tag>content</tag>`
struct Extension {
    std::string tag;
    std::string content;
    long line = 0; ///< Where `content` starts.
};

struct ScopStatement {
    std::optional<MatrixRelation> domain;
    std::optional<MatrixRelation> scattering;
    std::vector<MatrixRelation> accesses;
    std::vector<Extension> extensions;
    LineRange lines;
};

struct Scop {
    std::string language = "C";
    MatrixRelation context;
    std::optional<Extension> parameters;
    std::vector<ScopStatement> statements;
    std::vector<Extension> extensions;
    LineRange lines;
    /// The bytes of the file from the start tag to the end tag, inclusive.
    std::size_t beginOffset = 0;
    std::size_t endOffset = 0;
};

inline constexpr std::string_view startTag = "<OpenScop>";
inline constexpr std::string_view endTag = "</OpenScop>";

} // namespace lw::openscop
