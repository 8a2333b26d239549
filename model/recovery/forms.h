// Quasi-affine functions as vectors, so that linear algebra can combine and compare them.
#pragma once

#include "model/polyhedral/isl_tools.h"
#include "model/polyhedral/serialized_isl.h"
#include "model/recovery/fraction.h"

#include <deque>
#include <map>
#include <span>

namespace lw::recovery {

/// Identifies an integer quantity. In increasing order: the constant 1, the parameters, the
/// coordinates, and the terms floor(form). The coordinates are either a statement's iterators or
/// the indices of its loops.
using Symbol = std::size_t;
inline constexpr Symbol constantSymbol = 0;

/// A linear combination of symbols. No coefficient is zero.
using Form = std::map<Symbol, Fraction>;

Fraction getCoefficient(const Form& form, Symbol symbol);
bool isConstant(const Form& form);

/// Returns `form` + `factor` * `addend`.
Form addMultiple(Form form, const Form& addend, Fraction factor);
Form scaleForm(const Form& form, Fraction factor);
Form addConstant(const Form& form, Fraction constant);

/// Returns the least common multiple of the denominators of all coefficients but the constant.
long computeDenominator(const Form& form);

/// Defines the symbols of one kernel.
class SymbolTable {
public:
    explicit SymbolTable(std::vector<std::string> parameters);

    Symbol getCoordinate(std::size_t index) const { return firstCoordinate_ + index; }
    std::size_t getCoordinateIndex(Symbol symbol) const { return symbol - firstCoordinate_; }

    /// Whether `symbol` is the constant or a parameter.
    bool isInvariant(Symbol symbol) const { return symbol < firstCoordinate_; }
    bool isCoordinate(Symbol symbol) const { return !isInvariant(symbol) && !isFloor(symbol); }
    bool isFloor(Symbol symbol) const { return symbol >= firstFloor_; }

    /// The argument has only symbols that are less than `symbol`.
    const Form& getFloorArgument(Symbol symbol) const {
        return floorArguments_[symbol - firstFloor_];
    }

    /// Returns floor(`argument`). Arguments that differ by an integer form, or that are related by
    /// floor(-x) = -ceil(x), share one symbol.
    Form makeFloor(const Form& argument);

    Form convert(const isl::aff& function);
    const Form& convertCached(const Affine& function);

    /// Returns `form` with each coordinate replaced by its element of `coordinates`.
    Form substitute(const Form& form, std::span<const Form> coordinates);

    /// Returns `form` in isl syntax.
    std::string format(const Form& form, std::span<const std::string> coordinateNames) const;

private:
    std::string formatSymbol(Symbol symbol, std::span<const std::string> coordinateNames) const;

    std::vector<std::string> parameters_;
    Symbol firstCoordinate_;
    Symbol firstFloor_;
    std::deque<Form> floorArguments_;
    std::map<Form, Symbol> floorSymbols_;
    std::map<std::string, Form> convertedFunctions_;
};

/// Returns `function` as a form of the indices of the loops whose schedule functions are `rows`, or
/// nullopt if there is none. Outer loops are preferred, and floor terms involve only the outermost
/// `outerCount` loops. The forms in `equalities` are zero on the statement's instances.
std::optional<Form> expressInLoops(SymbolTable& symbols, const Form& function,
                                   std::span<const Form> rows, std::size_t outerCount,
                                   std::span<const Form> equalities);

} // namespace lw::recovery
