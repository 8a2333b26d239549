#include "app/frontends/polly/parameter_factors.h"

#include "app/frontends/polly/scev_lifter.h"
#include "model/support/text.h"

#include <fmt/format.h>
#include <polly/ScopInfo.h>
#include <polly/Support/SCEVValidator.h>

#include <algorithm>
#include <ranges>

namespace lw {
namespace {

const llvm::SCEV* stripWideCasts(const llvm::SCEV* expression) {
    const auto isWide = [](const llvm::SCEV* value) {
        return value->getType()->isIntegerTy(32) || value->getType()->isIntegerTy(64);
    };
    while (llvm::isa<llvm::SCEVIntegralCastExpr>(expression) && isWide(expression) &&
           isWide(expression->operands().front()))
        expression = expression->operands().front();
    return expression;
}

} // namespace

llvm::Value* getRepresentativeValue(polly::Scop& scop, llvm::Value* value) {
    const polly::InvariantEquivClassTy* invariantLoads = scop.lookupInvariantEquivClass(value);
    return invariantLoads != nullptr && !invariantLoads->InvariantAccesses.empty()
               ? invariantLoads->InvariantAccesses.front()->getAccessInstruction()
               : value;
}

ParameterFactors::ParameterFactors(polly::Scop& scop) : scop_(scop) {
    for (const llvm::SCEV* expression : scop.parameters()) {
        const std::optional<std::size_t> index = findParameterIndex(scop, expression);
        if (!index || !expression->getType()->isIntegerTy())
            continue;
        Parameter parameter{*index, Monomial(), !llvm::isa<llvm::SCEVUnknown>(expression)};
        multiplyMonomial(parameter.monomial, expression);
        if (parameter.monomial.coefficient == 1 && !parameter.monomial.factors.empty())
            parameters_.push_back(std::move(parameter));
    }
    std::ranges::stable_sort(parameters_, {}, [](const Parameter& parameter) {
        return parameter.monomial.factors.size();
    });
}

std::string ParameterFactors::computeFactorKey(const llvm::SCEV* expression) const {
    expression = stripWideCasts(expression);
    if (const auto* constant = llvm::dyn_cast<llvm::SCEVConstant>(expression))
        return std::to_string(constant->getAPInt().trySExtValue().value_or(0));
    if (const auto* unknown = llvm::dyn_cast<llvm::SCEVUnknown>(expression))
        return fmt::to_string(fmt::ptr(getRepresentativeValue(scop_, unknown->getValue())));
    std::vector<std::string> keys;
    for (const llvm::SCEV* operand : expression->operands())
        keys.push_back(computeFactorKey(operand));
    if (llvm::isa<llvm::SCEVCommutativeExpr>(expression))
        std::ranges::sort(keys);
    if (const auto* recurrence = llvm::dyn_cast<llvm::SCEVAddRecExpr>(expression))
        keys.push_back(fmt::to_string(fmt::ptr(recurrence->getLoop())));
    const unsigned bitCount = expression->getType()->getScalarSizeInBits();
    return fmt::format("{}.{}({})", static_cast<int>(expression->getSCEVType()),
                       std::min(bitCount, 32U), joinStrings(keys, ","));
}

void ParameterFactors::multiplyMonomial(Monomial& product, const llvm::SCEV* expression) const {
    llvm::ScalarEvolution& scalarEvolution = *scop_.getSE();
    expression = stripWideCasts(expression);
    const unsigned bitCount = expression->getType()->getScalarSizeInBits();
    const auto* constant = llvm::dyn_cast<llvm::SCEVConstant>(expression);
    const auto* recurrence = llvm::dyn_cast<llvm::SCEVAddRecExpr>(expression);
    if (bitCount != 32 && bitCount != 64) {
        product.factors.emplace(computeFactorKey(expression), expression);
    } else if (constant != nullptr) {
        product.coefficient =
            (constant->getAPInt().sextOrTrunc(64) * product.coefficient).getSExtValue();
    } else if (llvm::isa<llvm::SCEVMulExpr>(expression)) {
        for (const llvm::SCEV* operand : expression->operands())
            multiplyMonomial(product, operand);
    } else if (recurrence != nullptr && recurrence->isAffine() &&
               recurrence->getStart()->isZero()) {
        const llvm::SCEV* iterationNumber = scalarEvolution.getAddRecExpr(
            recurrence->getStart(), scalarEvolution.getOne(recurrence->getType()),
            recurrence->getLoop(), llvm::SCEV::FlagAnyWrap);
        product.factors.emplace(computeFactorKey(iterationNumber), iterationNumber);
        multiplyMonomial(product, recurrence->getOperand(1));
    } else {
        const auto [factor, remainingFactor] =
            polly::extractConstantFactor(expression, scalarEvolution);
        multiplyMonomial(product, factor);
        product.factors.emplace(computeFactorKey(remainingFactor), remainingFactor);
    }
}

Factorization ParameterFactors::factorizeMonomial(Monomial dividend,
                                                  std::size_t parameterCount) const {
    Factorization result{dividend.coefficient};
    for (const Parameter& parameter :
         parameters_ | std::views::take(parameterCount) | std::views::reverse)
        while (std::ranges::includes(dividend.factors | std::views::keys,
                                     parameter.monomial.factors | std::views::keys)) {
            for (const std::string& key : parameter.monomial.factors | std::views::keys)
                dividend.factors.erase(dividend.factors.find(key));
            result.parameters.push_back(parameter.index);
        }
    result.otherFactors.assign_range(dividend.factors | std::views::values);
    return result;
}

std::optional<Factorization>
ParameterFactors::findCompoundParameters(const llvm::SCEV* expression) const {
    if (!expression->getType()->isIntegerTy() ||
        std::ranges::none_of(parameters_, &Parameter::isCompound))
        return std::nullopt;
    Monomial monomial;
    multiplyMonomial(monomial, expression);
    Factorization result = factorizeMonomial(std::move(monomial), parameters_.size());
    const bool hasCompound = std::ranges::any_of(parameters_, [&](const Parameter& parameter) {
        return parameter.isCompound && std::ranges::contains(result.parameters, parameter.index);
    });
    return hasCompound ? std::optional(std::move(result)) : std::nullopt;
}

std::vector<std::vector<std::size_t>> ParameterFactors::listProducts() const {
    std::vector<std::vector<std::size_t>> products;
    for (std::size_t position = 0; position < parameters_.size(); ++position)
        if (const Factorization factors =
                factorizeMonomial(parameters_[position].monomial, position);
            factors.otherFactors.empty() && factors.parameters.size() <= 2)
            products.emplace_back(1, parameters_[position].index).append_range(factors.parameters);
    return products;
}

} // namespace lw
