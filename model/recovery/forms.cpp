#include "model/recovery/forms.h"

#include "model/polyhedral/linear_form.h"
#include "model/support/limits.h"

#include <fmt/core.h>

#include <algorithm>
#include <ranges>

namespace lw::recovery {
namespace {

Fraction toFraction(const isl::val& value) {
    const isl::val denominator = isl::manage(isl_val_get_den_val(value.get()));
    return {toLong(value.mul(denominator)), toLong(denominator)};
}

/// Returns `value` minus the nearest integer, which lies in (-1/2, 1/2].
Fraction computeResidue(Fraction value) {
    return value + (Fraction(1, 2) - value).floor();
}

void collectFloors(const SymbolTable& symbols, const Form& form, std::set<Symbol>& floors) {
    for (const Symbol symbol : form | std::views::keys)
        if (symbols.isFloor(symbol) && floors.insert(symbol).second)
            collectFloors(symbols, symbols.getFloorArgument(symbol), floors);
}

/// Functions of a statement's iterators in row echelon form, each with its value as a form of the
/// loop indices.
class EchelonBasis {
public:
    explicit EchelonBasis(const SymbolTable& symbols) : symbols_(symbols) {}

    /// Does nothing if the basis spans `function` already.
    void insert(Form function, Form value) {
        Row row{std::move(function), std::move(value)};
        reduce(row);
        if (!hasOnlyInvariants(row.function))
            rows_.push_back(std::move(row));
    }

    std::optional<Form> solve(const Form& function) const {
        Row row{function, Form()};
        reduce(row);
        if (!hasOnlyInvariants(row.function))
            return std::nullopt;
        return addMultiple(row.function, row.value, -1);
    }

private:
    /// The last symbol of `function` is the pivot.
    struct Row {
        Form function;
        Form value;
    };

    bool hasOnlyInvariants(const Form& form) const {
        return form.empty() || symbols_.isInvariant(form.rbegin()->first);
    }

    void reduce(Row& row) const {
        for (const Row& basisRow : rows_) {
            const auto& [pivot, pivotCoefficient] = *basisRow.function.rbegin();
            if (const auto term = row.function.find(pivot); term != row.function.end()) {
                const Fraction factor = -term->second / pivotCoefficient;
                row.function = addMultiple(std::move(row.function), basisRow.function, factor);
                row.value = addMultiple(std::move(row.value), basisRow.value, factor);
            }
        }
    }

    const SymbolTable& symbols_;
    std::vector<Row> rows_;
};

} // namespace

Fraction getCoefficient(const Form& form, Symbol symbol) {
    const auto term = form.find(symbol);
    return term == form.end() ? Fraction() : term->second;
}

bool isConstant(const Form& form) {
    return form.empty() || form.rbegin()->first == constantSymbol;
}

Form addMultiple(Form form, const Form& addend, Fraction factor) {
    for (const auto& [symbol, coefficient] : addend) {
        Fraction& sum = form[symbol];
        sum = sum + coefficient * factor;
        if (sum == 0)
            form.erase(symbol);
    }
    return form;
}

Form scaleForm(const Form& form, Fraction factor) {
    return addMultiple({}, form, factor);
}

Form addConstant(const Form& form, Fraction constant) {
    return addMultiple(form, {{constantSymbol, 1}}, constant);
}

long computeDenominator(const Form& form) {
    long denominator = 1;
    for (const auto& [symbol, coefficient] : form)
        if (symbol != constantSymbol)
            denominator = Fraction::computeLcm(denominator, coefficient.getDenominator());
    return denominator;
}

SymbolTable::SymbolTable(std::vector<std::string> parameters)
    : parameters_(std::move(parameters)), firstCoordinate_(1 + parameters_.size()),
      firstFloor_(firstCoordinate_ + 2 * limits::maxDimensions) {}

Form SymbolTable::makeFloor(const Form& argument) {
    const long denominator = computeDenominator(argument);
    const Fraction constant = getCoefficient(argument, constantSymbol);
    Form roundedArgument =
        addConstant(argument, Fraction((constant * denominator).floor(), denominator) - constant);
    if (denominator == 1)
        return roundedArgument;
    Form residues;
    for (const auto& [symbol, coefficient] : roundedArgument)
        if (!coefficient.isInteger())
            residues[symbol] = computeResidue(coefficient);

    // Of x and -x, the one whose last residue is positive gets the symbol. A residue of 1/2 does
    // not distinguish them; if there are no others, the constant does.
    const auto reversedResidues = residues | std::views::reverse;
    const auto decidingTerm = std::ranges::find_if(reversedResidues, [](const auto& term) {
        return term.first == constantSymbol || term.second != Fraction(1, 2);
    });
    if (decidingTerm != reversedResidues.end() &&
        (decidingTerm->first == constantSymbol || decidingTerm->second < 0))
        return scaleForm(makeFloor(addConstant(scaleForm(roundedArgument, -1),
                                               Fraction(denominator - 1, denominator))),
                         -1);

    const auto [entry, isNew] =
        floorSymbols_.try_emplace(residues, firstFloor_ + floorArguments_.size());
    if (isNew)
        floorArguments_.push_back(residues);
    return addMultiple(addMultiple(roundedArgument, residues, -1), {{entry->second, 1}}, 1);
}

Form SymbolTable::convert(const isl::aff& function) {
    Form form = addConstant({}, toFraction(function.constant_val()));
    for (const isl_dim_type type : {isl_dim_param, isl_dim_in, isl_dim_div})
        for (int index = 0; index < isl_aff_dim(function.get(), type); ++index) {
            const isl::val coefficient = getAffCoefficient(function, type, index);
            if (coefficient.is_zero())
                continue;
            Form term{{getCoordinate(index), 1}};
            if (type == isl_dim_div) {
                term = makeFloor(convert(isl::manage(isl_aff_get_div(function.get(), index))));
            } else if (type == isl_dim_param) {
                const auto parameter = std::ranges::find(
                    parameters_, isl_aff_get_dim_name(function.get(), type, index));
                term = {{1 + (parameter - parameters_.begin()), 1}};
            }
            form = addMultiple(std::move(form), term, toFraction(coefficient));
        }
    return form;
}

const Form& SymbolTable::convertCached(const Affine& function) {
    const auto entry = convertedFunctions_.find(function.getText());
    return entry != convertedFunctions_.end()
               ? entry->second
               : convertedFunctions_.emplace(function.getText(), convert(*function)).first->second;
}

Form SymbolTable::substitute(const Form& form, std::span<const Form> coordinates) {
    Form result;
    for (const auto& [symbol, coefficient] : form) {
        Form term{{symbol, 1}};
        if (isFloor(symbol))
            term = makeFloor(substitute(getFloorArgument(symbol), coordinates));
        else if (isCoordinate(symbol))
            term = coordinates[getCoordinateIndex(symbol)];
        result = addMultiple(std::move(result), term, coefficient);
    }
    return result;
}

std::string SymbolTable::formatSymbol(Symbol symbol,
                                      std::span<const std::string> coordinateNames) const {
    if (isInvariant(symbol))
        return parameters_[symbol - 1];
    if (isCoordinate(symbol))
        return coordinateNames[getCoordinateIndex(symbol)];
    return fmt::format("floor({})", format(getFloorArgument(symbol), coordinateNames));
}

std::string SymbolTable::format(const Form& form,
                                std::span<const std::string> coordinateNames) const {
    const long denominator = Fraction::computeLcm(
        computeDenominator(form), getCoefficient(form, constantSymbol).getDenominator());
    if (denominator > 1) {
        const std::string numerator = format(scaleForm(form, denominator), coordinateNames);
        return form.size() == 1 ? fmt::format("{}/{}", numerator, denominator)
                                : fmt::format("({})/{}", numerator, denominator);
    }
    std::string text;
    for (const auto& [symbol, coefficient] : form | std::views::reverse) {
        if (!text.empty())
            text += coefficient < 0 ? " - " : " + ";
        else if (coefficient < 0)
            text += '-';
        const long magnitude = coefficient.abs().getNumerator();
        if (symbol == constantSymbol)
            text += std::to_string(magnitude);
        else if (magnitude == 1)
            text += formatSymbol(symbol, coordinateNames);
        else
            text += fmt::format("{}*{}", magnitude, formatSymbol(symbol, coordinateNames));
    }
    return text.empty() ? "0" : text;
}

std::optional<Form> expressInLoops(SymbolTable& symbols, const Form& function,
                                   std::span<const Form> rows, std::size_t outerCount,
                                   std::span<const Form> equalities) {
    EchelonBasis basis(symbols);
    std::set<Symbol> floors;
    collectFloors(symbols, function, floors);
    for (const Form& equality : equalities)
        basis.insert(equality, {});
    for (std::size_t depth = 0; depth < rows.size(); ++depth) {
        collectFloors(symbols, rows[depth], floors);
        if (depth < outerCount)
            basis.insert(rows[depth], {{symbols.getCoordinate(depth), 1}});
    }
    for (const Symbol floor : floors)
        if (const std::optional<Form> argument = basis.solve(symbols.getFloorArgument(floor)))
            if (!basis.solve({{floor, 1}}))
                basis.insert({{floor, 1}}, symbols.makeFloor(*argument));
    for (std::size_t depth = outerCount; depth < rows.size(); ++depth)
        basis.insert(rows[depth], {{symbols.getCoordinate(depth), 1}});
    return basis.solve(function);
}

} // namespace lw::recovery
