// Polly's parameters are whole expressions, such as `n * m` or `{0,+,%width}<%outer>`. The region's
// instructions compute the same products in other widths and as parts of longer products. So they
// are compared as monomials, without the casts between 32 and 64 bits.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace llvm {
class SCEV;
class Value;
} // namespace llvm

namespace polly {
class Scop;
}

namespace lw {

/// For a hoisted load, the one that represents all loads of its address; otherwise `value`.
llvm::Value* getRepresentativeValue(polly::Scop& scop, llvm::Value* value);

/// `coefficient * parameters * otherFactors`
struct Factorization {
    long coefficient = 1;
    std::vector<std::size_t> parameters; ///< Positions in the SCoP's context.
    std::vector<const llvm::SCEV*> otherFactors;
};

class ParameterFactors {
public:
    explicit ParameterFactors(polly::Scop& scop);

    /// Returns nullopt unless a factor of `expression` is a compound parameter, that is, not a
    /// SCEVUnknown.
    std::optional<Factorization> findCompoundParameters(const llvm::SCEV* expression) const;

    /// {PARAMETER, LEFT, RIGHT} for each parameter that is the product of two others, and
    /// {PARAMETER, OTHER} for one that equals another. Each depends only on those before it.
    std::vector<std::vector<std::size_t>> listProducts() const;

private:
    struct Monomial {
        long coefficient = 1;
        std::multimap<std::string, const llvm::SCEV*> factors; ///< Keyed by computeFactorKey.
    };

    struct Parameter {
        std::size_t index = 0;
        Monomial monomial;
        bool isCompound = false;
    };

    std::string computeFactorKey(const llvm::SCEV* expression) const;
    void multiplyMonomial(Monomial& product, const llvm::SCEV* expression) const;

    /// Divides `dividend` by the first `parameterCount` of `parameters_`, highest degree first.
    Factorization factorizeMonomial(Monomial dividend, std::size_t parameterCount) const;

    polly::Scop& scop_;
    std::vector<Parameter> parameters_; ///< By increasing degree.
};

} // namespace lw
