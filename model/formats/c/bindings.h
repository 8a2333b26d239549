// Maps the variables of a routine to their C declarations, so that C code can call the lifted
// kernel.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace lw {

struct Binding {
    enum class AliasClass : std::uint8_t {
        Local,    ///< A scalar whose address is never taken.
        Register, ///< Like Local, and its address cannot be taken.
        Object,   ///< A declared variable, which overlaps no other one.
        Restrict, ///< Accessed through a pointer that is declared `restrict`.
        Unrestricted,
    };

    enum class ValueKind : std::uint8_t {
        Computed, ///< An expression, such as a row length from `sizeof`.
        Scalar,
        Pointer,
        Array,         ///< An object of array type, whose length bounds its subscripts.
        TrailingArray, ///< The last member of a structure, which may extend beyond its length.
        Constant,      ///< A scalar or an array whose contents are known at compile time.
    };

    /// A pointer or a reference in the variable's access path, such as `g` in `g->data`.
    struct BasePointer {
        std::string text;
        bool isReference = false;
        bool operator==(const BasePointer&) const = default;
    };

    /// The C expression for the variable, valid just before the nest. For an induction variable:
    /// the variable that is read after the nest.
    std::string text;
    std::string elementType; ///< The C spelling, which may be an alias of the model's type.
    AliasClass aliasClass = AliasClass::Local;
    ValueKind valueKind = ValueKind::Computed;
    bool isParameter = false; ///< A function parameter that is passed by value.
    bool isIndependentPointer =
        false;             ///< Its value cannot derive from another pointer of the function.
    bool isCopied = false; ///< For AliasClass::Restrict: other pointers may derive from it.
    std::vector<BasePointer> basePointers; ///< Outermost first.
};

/// A condition on the user's build that the model relies on. The export runs the scheduled loops
/// only if all assumptions hold.
struct Assumption {
    enum class Kind : std::uint8_t {
        Preprocessor, ///< `condition` is the operand of an #if.
        /// `condition` is a C expression, evaluated at the nest. It may use the macros of
        /// codegen/c/guard_macros.h.
        Expression,
    };
    Kind kind = Kind::Expression;
    std::string condition;
    bool operator==(const Assumption&) const = default;
};

} // namespace lw
