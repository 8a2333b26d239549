// The properties of one random C program, and the names that are in scope while it is generated.
#pragma once

#include "tests/support/random_kernels.h"

#include <cstdint>
#include <deque>
#include <set>
#include <string>
#include <vector>

namespace lw::test::random_programs {

/// The type of a value after promotion, in the order of C's conversions.
enum class Rank : std::uint8_t { Int, Unsigned, Long, UnsignedLong, Floating };

struct CType {
    std::string name;
    Rank rank = Rank::Int;
    double maxMagnitude = 0;
};

const std::vector<CType>& getIntegerTypes();

struct Operand {
    std::string text;
    Rank rank = Rank::Int;
    double maxMagnitude = 0;
};

enum class ArrayKind : std::uint8_t { Flat, VariableLength, Global, Member, Optional };

struct Dimension {
    std::string bound; ///< "n", "m" or "N"
    int padding = 0;

    std::string formatExtent() const;
};

struct GeneratedArray {
    std::string name;
    CType type;
    ArrayKind kind = ArrayKind::Flat;
    std::vector<Dimension> dimensions;
    bool isRestrict = false;
};

struct InductionVariable {
    std::string name;
    std::string bound;
};

struct ProgramContext {
    /// Draws the properties that hold for the whole program.
    ProgramContext(unsigned programSeed, bool mayOverflowSigned);

    Random random;
    unsigned seed;
    bool wrapsSigned;
    CType indexType;
    bool isOpenMp;
    /// Whether the induction variables are read after their loops.
    bool readsInductionVariables;
    std::deque<GeneratedArray> arrays;
    /// The arrays that the OpenMP loop writes, which no other statement may access.
    std::set<std::string> parallelOutputs;
    /// The enclosing loops, outermost first.
    std::vector<InductionVariable> loops;
    std::vector<Operand> temporaries;
};

CType pickType(Random& random);
ArrayKind pickArrayKind(Random& random);

/// Returns one or two of the enclosing loops.
std::vector<InductionVariable> pickLoops(ProgramContext& context);

/// Declares an array that has one dimension for each of `loops`.
const GeneratedArray& addArray(ProgramContext& context, ArrayKind kind,
                               const std::vector<InductionVariable>& loops);

/// Returns a new or existing array that the enclosing loops can index.
const GeneratedArray& pickArray(ProgramContext& context);

/// Returns the element of `array` at `subscripts`, linearized if `array` is a pointer.
Operand makeElement(const GeneratedArray& array, const std::vector<std::string>& subscripts);

} // namespace lw::test::random_programs
