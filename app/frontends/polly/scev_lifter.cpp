#include "app/frontends/polly/scev_lifter.h"

#include "app/frontends/common/operations.h"
#include "app/frontends/polly/parameter_factors.h"

#include <llvm/Analysis/LoopInfo.h>
#include <polly/ScopInfo.h>

namespace lw {
namespace {

using llvm::dyn_cast;
using llvm::SCEV;

class ScevLifter {
public:
    ScevLifter(CodeWriter& writer, polly::ScopStmt& statement,
               std::function<ValueId(llvm::Value*)> liftUnknown)
        : writer_(writer), statement_(statement), scop_(*statement.getParent()),
          liftUnknown_(std::move(liftUnknown)), factors_(scop_) {}

    ValueId liftExpression(const SCEV* expression) {
        const ScalarType type = requireScalarType(expression->getType());
        if (const auto* constant = dyn_cast<llvm::SCEVConstant>(expression))
            return liftConstant(writer_, *constant->getValue());
        if (const std::optional<ValueId> parameterValue = liftParameter(expression))
            return *parameterValue;
        if (const std::optional<ValueId> product = liftMonomial(expression))
            return *product;
        if (expression->getType()->isIntegerTy(1) && isModular(expression))
            return writer_.emitCast(type, liftLowBits(expression, false));
        if (const auto* cast = dyn_cast<llvm::SCEVIntegralCastExpr>(expression);
            cast != nullptr && !toScalarType(cast->getOperand()->getType()))
            return writer_.emitCast(
                type, liftLowBits(cast->getOperand(), llvm::isa<llvm::SCEVSignExtendExpr>(cast)));
        if (const auto* recurrence = dyn_cast<llvm::SCEVAddRecExpr>(expression))
            return liftRecurrence(*recurrence);
        if (const auto* cast = dyn_cast<llvm::SCEVCastExpr>(expression))
            return liftResize(writer_, liftExpression(cast->getOperand()),
                              cast->getOperand()->getType(), cast->getType(),
                              !llvm::isa<llvm::SCEVZeroExtendExpr>(cast));
        if (const auto* division = dyn_cast<llvm::SCEVUDivExpr>(expression))
            return writer_.emitCast(
                type,
                writer_.emitOperation(
                    toUnsignedType(type), "/",
                    {writer_.emitCast(toUnsignedType(type), liftExpression(division->getLHS())),
                     writer_.emitCast(toUnsignedType(type), liftExpression(division->getRHS()))}));
        if (const auto* naryExpression = dyn_cast<llvm::SCEVNAryExpr>(expression)) {
            ValueId result = liftExpression(naryExpression->getOperand(0));
            for (const SCEV* operand : naryExpression->operands().drop_front())
                result = emitNaryOperation(*naryExpression, result, liftExpression(operand));
            return result;
        }
        if (const auto* unknownExpression = dyn_cast<llvm::SCEVUnknown>(expression))
            return liftUnknown_(unknownExpression->getValue());
        throw UnsupportedConstruct("the length of a scalable vector");
    }

private:
    /// Whether the low bits of the result depend only on the low bits of the operands.
    static bool isModular(const SCEV* expression) {
        return llvm::isa<llvm::SCEVAddExpr, llvm::SCEVMulExpr, llvm::SCEVAddRecExpr,
                         llvm::SCEVTruncateExpr>(expression);
    }

    /// Returns a 64-bit expression whose low bits equal `expression`.
    const SCEV* widenTo64Bits(const SCEV* expression) const {
        llvm::ScalarEvolution& scalarEvolution = *scop_.getSE();
        if (!isModular(expression)) {
            if (!llvm::isa<llvm::SCEVConstant>(expression))
                requireScalarType(expression->getType());
            return scalarEvolution.getTruncateOrSignExtend(
                expression, llvm::Type::getInt64Ty(scalarEvolution.getContext()));
        }
        llvm::SmallVector<const SCEV*> operands;
        for (const SCEV* operand : expression->operands())
            operands.push_back(widenTo64Bits(operand));
        switch (expression->getSCEVType()) {
        case llvm::scTruncate: return operands.front();
        case llvm::scAddExpr: return scalarEvolution.getAddExpr(operands);
        case llvm::scMulExpr: return scalarEvolution.getMulExpr(operands);
        default:
            return scalarEvolution.getAddRecExpr(
                operands, llvm::cast<llvm::SCEVAddRecExpr>(expression)->getLoop(),
                SCEV::FlagAnyWrap);
        }
    }

    /// Scalar evolution represents `i % 4` as a two-bit recurrence.
    ValueId liftLowBits(const SCEV* expression, bool isSigned) {
        constexpr ScalarType wideType = ScalarType::Int64;
        const unsigned bitWidth = expression->getType()->getIntegerBitWidth();
        if (bitWidth >= 63)
            requireScalarType(expression->getType());
        const ValueId maskedValue =
            writer_.emitOperation(wideType, "&",
                                  {liftExpression(widenTo64Bits(expression)),
                                   writer_.emitIntegerConstant((1L << bitWidth) - 1, wideType)});
        if (!isSigned)
            return maskedValue;
        const ValueId signBit = writer_.emitIntegerConstant(1L << (bitWidth - 1), wideType);
        return writer_.emitOperation(
            wideType, "-", {writer_.emitOperation(wideType, "^", {maskedValue, signBit}), signBit});
    }

    std::optional<ValueId> liftParameter(const SCEV* expression) {
        const std::optional<std::size_t> position = findParameterIndex(scop_, expression);
        if (!position)
            return std::nullopt;
        return normalizeBoolean(writer_,
                                writer_.emitIndexVariable("parameter", *position,
                                                          requireScalarType(expression->getType())),
                                expression->getType());
    }

    /// A product that contains a parameter, as `2 * n * m` contains `n * m`, must be computed from
    /// that parameter.
    std::optional<ValueId> liftMonomial(const SCEV* expression) {
        constexpr ScalarType wideType = ScalarType::Int64;
        const std::optional<Factorization> factors = factors_.findCompoundParameters(expression);
        if (!factors)
            return std::nullopt;
        std::vector<ValueId> factorValues;
        if (factors->coefficient != 1)
            factorValues.push_back(writer_.emitIntegerConstant(factors->coefficient, wideType));
        for (const std::size_t index : factors->parameters)
            factorValues.push_back(writer_.emitIndexVariable("parameter", index, wideType));
        for (const SCEV* factor : factors->otherFactors)
            factorValues.push_back(writer_.emitCast(wideType, liftExpression(factor)));
        ValueId product = factorValues.front();
        for (const ValueId factorValue : llvm::drop_begin(factorValues))
            product = writer_.emitOperation(wideType, "*", {product, factorValue});
        return writer_.emitCast(requireScalarType(expression->getType()), product);
    }

    /// Emits `lhs symbol rhs` modulo the width of `naryExpression`, which contains the operation.
    ValueId emitModularArithmetic(const llvm::SCEVNAryExpr& naryExpression, const char* symbol,
                                  ValueId lhs, ValueId rhs) {
        const ScalarType type = requireScalarType(naryExpression.getType());
        const ScalarType wideType = type == ScalarType::Int64 && !naryExpression.hasNoSignedWrap()
                                        ? ScalarType::UInt64
                                        : ScalarType::Int64;
        return writer_.emitCast(type, writer_.emitOperation(wideType, symbol,
                                                            {writer_.emitCast(wideType, lhs),
                                                             writer_.emitCast(wideType, rhs)}));
    }

    /// Lifts a recurrence of a loop around the whole SCoP. It is computed from the parameter that
    /// the subscripts use, if there is one, and otherwise from one of the loop's PHIs plus a
    /// loop-invariant offset.
    ValueId liftOuterRecurrence(const llvm::SCEVAddRecExpr& recurrence) {
        llvm::ScalarEvolution& scalarEvolution = *scop_.getSE();
        if (const std::optional<ValueId> zeroBasedValue =
                liftMonomial(getZeroBasedRecurrence(scalarEvolution, recurrence)))
            return emitModularArithmetic(recurrence, "+", liftExpression(recurrence.getStart()),
                                         *zeroBasedValue);
        const llvm::Loop* loop = recurrence.getLoop();
        for (llvm::PHINode& phi : loop->getHeader()->phis()) {
            if (scop_.contains(loop) || !phi.getType()->isIntegerTy())
                continue;
            const SCEV* phiExpression = scalarEvolution.getSCEV(&phi);
            const SCEV* offset = scalarEvolution.getMinusSCEV(
                &recurrence,
                scalarEvolution.getTruncateOrSignExtend(phiExpression, recurrence.getType()));
            if (!scalarEvolution.isLoopInvariant(offset, loop))
                continue;
            const std::optional<ValueId> parameterValue = liftParameter(phiExpression);
            return emitModularArithmetic(recurrence, "+",
                                         parameterValue ? *parameterValue : liftUnknown_(&phi),
                                         liftExpression(offset));
        }
        throw UnsupportedConstruct(
            "an induction variable of a loop that does not enclose the statement");
    }

    ValueId liftRecurrence(const llvm::SCEVAddRecExpr& recurrence) {
        unsigned dimension = 0;
        while (dimension < statement_.getNumIterators() &&
               statement_.getLoopForDimension(dimension) != recurrence.getLoop())
            ++dimension;
        if (dimension == statement_.getNumIterators())
            return liftOuterRecurrence(recurrence);
        const ScalarType type = requireScalarType(recurrence.getType());
        const ValueId iteratorValue =
            writer_.emitIndexVariable("iterator", dimension, ScalarType::Int64);
        // {a, +, b, +, c} is a + b i + c i (i - 1) / 2.
        std::vector<ValueId> factors{iteratorValue};
        if (recurrence.isQuadratic()) {
            const auto emitInt64Operation = [&](const char* symbol, ValueId lhs, ValueId rhs) {
                return writer_.emitOperation(ScalarType::Int64, symbol, {lhs, rhs});
            };
            factors.push_back(emitInt64Operation(
                "/",
                emitInt64Operation(
                    "*", iteratorValue,
                    emitInt64Operation("-", iteratorValue,
                                       writer_.emitIntegerConstant(1, ScalarType::Int32))),
                writer_.emitIntegerConstant(2, ScalarType::Int32)));
        } else if (!recurrence.isAffine()) {
            throw UnsupportedConstruct("an induction variable of a degree above two");
        }
        std::optional<ValueId> sum;
        if (!recurrence.getStart()->isZero())
            sum = liftExpression(recurrence.getStart());
        for (const auto& [factor, step] : llvm::zip(factors, recurrence.operands().drop_front())) {
            const ValueId term =
                step->isOne()
                    ? factor
                    : emitModularArithmetic(recurrence, "*", liftExpression(step), factor);
            sum = sum ? emitModularArithmetic(recurrence, "+", *sum, term) : term;
        }
        return writer_.emitCast(type, sum.value_or(iteratorValue));
    }

    ValueId emitNaryOperation(const llvm::SCEVNAryExpr& naryExpression, ValueId lhs, ValueId rhs) {
        switch (naryExpression.getSCEVType()) {
        case llvm::scAddExpr: return emitModularArithmetic(naryExpression, "+", lhs, rhs);
        case llvm::scMulExpr: return emitModularArithmetic(naryExpression, "*", lhs, rhs);
        case llvm::scSMaxExpr: return liftExtremum(writer_, "max", true, lhs, rhs);
        case llvm::scSMinExpr: return liftExtremum(writer_, "min", true, lhs, rhs);
        case llvm::scUMaxExpr: return liftExtremum(writer_, "max", false, lhs, rhs);
        default: return liftExtremum(writer_, "min", false, lhs, rhs);
        }
    }

    CodeWriter& writer_;
    polly::ScopStmt& statement_;
    polly::Scop& scop_;
    std::function<ValueId(llvm::Value*)> liftUnknown_;
    ParameterFactors factors_;
};

} // namespace

std::optional<std::size_t> findParameterIndex(const polly::Scop& scop, const SCEV* expression) {
    const isl::id parameterId = scop.getIdForParam(expression);
    const int index =
        parameterId.is_null()
            ? -1
            : isl_set_find_dim_by_id(scop.getContext().get(), isl_dim_param, parameterId.get());
    return index < 0 ? std::nullopt : std::optional<std::size_t>(index);
}

const SCEV* getZeroBasedRecurrence(llvm::ScalarEvolution& scalarEvolution,
                                   const llvm::SCEVAddRecExpr& recurrence) {
    const SCEV* step = recurrence.getStepRecurrence(scalarEvolution);
    return scalarEvolution.getAddRecExpr(scalarEvolution.getZero(step->getType()), step,
                                         recurrence.getLoop(), SCEV::FlagAnyWrap);
}

ValueId liftScev(CodeWriter& writer, polly::ScopStmt& statement, const SCEV* expression,
                 const std::function<ValueId(llvm::Value*)>& liftUnknown) {
    return ScevLifter(writer, statement, liftUnknown).liftExpression(expression);
}

} // namespace lw
