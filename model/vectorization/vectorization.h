// Why a loop does or does not vectorize, as plain data. docs/vectorization.md explains each part.
#pragma once

#include "model/kernel/kernel.h"

namespace lw {

/// Returns, for each loop of getLoops, whether `vectorize LOOP` applies and keeps a legal variant
/// legal. Fast enough to run after every edit. Throws LimitExceeded if the budget does not suffice.
std::vector<bool> findVectorizableLoops(const Variant& variant);

/// The statement or access that a line of the report refers to.
struct ReportLocation {
    std::size_t scheduledStatement = 0;
    std::size_t statement = 0;
    std::optional<std::size_t> access;
};

/// How an access moves from one lane to the next.
struct LaneAccess {
    enum class Pattern : std::uint8_t {
        Constant,
        Contiguous,
        Reversed,
        Strided,
        Gather,
        Scatter,
        SingleLane, ///< No two adjacent lanes perform it together, as in a tile loop.
    };
    ReportLocation location;
    std::string text; ///< Such as "A[i][k]".
    AccessKind kind = AccessKind::Read;
    Pattern pattern = Pattern::Constant;
    std::string stride; ///< If strided: in elements, such as "2" or "n".
};

struct LaneVariable {
    enum class Role : std::uint8_t { ReadOnly, Private, Parallel, Reduction, Dependent };
    std::size_t array = 0;
    Role role = Role::ReadOnly;
    std::string reduction;            ///< Such as "add", "max" or "fma".
    std::optional<long> distance;     ///< If dependent: the minimum dependence distance.
    std::optional<long> maxSafeWidth; ///< None if it allows every width, and 1 if it allows none.
};

enum class VectorForm : std::uint8_t { Instruction, PerLane, Library };

struct LaneOperation {
    std::string name; ///< Such as "+", "fma", "select", "exp" or "int to float".
    ScalarType type = ScalarType::Double;
    VectorForm form = VectorForm::Instruction;
    bool operator==(const LaneOperation&) const = default;
};

struct LaneMask {
    ReportLocation location;
    std::string text;
};

struct VectorizationBlocker {
    std::string text;
    ReportLocation location;                      ///< The target of the violated dependence.
    std::optional<ReportLocation> sourceLocation; ///< Its source.
    std::optional<std::size_t> array;
    /// A script that is legal, removes this blocker and adds none; empty if none was found.
    std::string fixScript;
};

struct VectorReport {
    bool isVectorizable = false;
    long width = 0;                   ///< The loop's width, or the one `vectorize` would choose.
    std::optional<long> maxSafeWidth; ///< The minimum over `variables`.
    std::vector<LaneAccess> accesses; ///< Without those to private scalars.
    std::vector<LaneVariable> variables;
    std::vector<LaneOperation> operations;
    std::vector<long> elementBits; ///< In ascending order.
    std::vector<LaneMask> masks;
    bool hasRemainder = false; ///< Some execution of the loop may end in a partial vector.
    std::vector<VectorizationBlocker> blockers;
    bool hasMoreBlockers = false;
    /// For a blocked innermost loop: a legal script that vectorizes a loop around it instead.
    std::string alternativeScript;
};

/// Throws LimitExceeded if the solver's budget does not suffice.
VectorReport buildVectorReport(const Variant& variant, ScheduleNode loop);

} // namespace lw
