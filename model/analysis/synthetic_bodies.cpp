#include "model/analysis/synthetic_bodies.h"

#include "model/analysis/reductions.h"
#include "model/kernel/access_functions.h"

#include <algorithm>
#include <set>

namespace lw {
namespace {

using Kind = Expression::Kind;

std::vector<std::size_t> findAccessIndices(const Statement& statement, AccessKind kind) {
    std::vector<std::size_t> indices;
    for (std::size_t index = 0; index < statement.accesses.size(); ++index)
        if (statement.accesses[index].kind == kind)
            indices.push_back(index);
    return indices;
}

Expression makeElementValue(const Kernel& kernel, const Statement& statement, std::size_t access) {
    return makeVariable(Kind::Element, access,
                        kernel.arrays[statement.accesses[access].array].type);
}

/// The arrays whose values can depend on those of `array`, itself included.
std::set<std::size_t> findDependentArrays(const Kernel& kernel, std::size_t array) {
    std::set<std::size_t> dependentArrays{array};
    for (std::size_t previousCount = 0; previousCount != dependentArrays.size();) {
        previousCount = dependentArrays.size();
        for (const Statement& statement : kernel.statements) {
            const bool readsDependentArray =
                std::ranges::any_of(statement.accesses, [&](const Access& access) {
                    return access.kind == AccessKind::Read &&
                           dependentArrays.contains(access.array);
                });
            for (const Access& access : statement.accesses)
                if (readsDependentArray && access.kind == AccessKind::Write)
                    dependentArrays.insert(access.array);
        }
    }
    return dependentArrays;
}

/// Returns the read of the accumulator, if `write` accumulates. An accumulator that its own terms
/// depend on would grow without bound, so it is excluded.
std::optional<std::size_t> findAccumulatorRead(const Kernel& kernel, const Statement& statement,
                                               const Access& write) {
    std::vector<std::size_t> reads = findAccessIndices(statement, AccessKind::Read);
    const auto it = std::ranges::find_if(reads, [&](std::size_t index) {
        const Access& read = statement.accesses[index];
        return read.array == write.array && getAccessedElementMap(statement, read)
                                                .is_equal(getAccessedElementMap(statement, write));
    });
    if (it == reads.end())
        return std::nullopt;
    const std::size_t accumulator = *it;
    reads.erase(it);
    const std::set<std::size_t> dependentArrays = findDependentArrays(kernel, write.array);
    const bool hasFeedback = std::ranges::any_of(reads, [&](std::size_t index) {
        return dependentArrays.contains(statement.accesses[index].array);
    });
    return hasFeedback ? std::nullopt : std::optional(accumulator);
}

Expression makeConstantOfType(ScalarType type, long value) {
    return isFloating(type) ? makeFloatingConstant(static_cast<double>(value), type)
                            : makeIntegerConstant(value, type);
}

Expression foldTerms(std::vector<Expression> terms, Operator opcode) {
    Expression result = std::move(terms.front());
    for (std::size_t index = 1; index < terms.size(); ++index)
        result = makeBinary(std::move(result), opcode, std::move(terms[index]));
    return result;
}

Expression buildSyntheticValue(const Kernel& kernel, const Statement& statement,
                               const Access& write) {
    // Integers are unsigned here, so that they wrap instead of overflowing.
    ScalarType type = kernel.arrays[write.array].type;
    if (!isFloating(type))
        type = getByteSize(type) == 8 ? ScalarType::UInt64 : ScalarType::UInt32;
    const std::optional<std::size_t> accumulator = findAccumulatorRead(kernel, statement, write);
    std::vector<Expression> terms;
    for (const std::size_t read : findAccessIndices(statement, AccessKind::Read))
        if (read != accumulator)
            terms.push_back(makeCast(type, makeElementValue(kernel, statement, read)));
    if (terms.empty())
        terms.push_back(makeConstantOfType(type, 1));
    if (accumulator)
        return makeBinary(makeCast(type, makeElementValue(kernel, statement, *accumulator)),
                          Operator::Add, foldTerms(std::move(terms), Operator::Multiply));
    const auto count = static_cast<long>(terms.size());
    Expression sum = foldTerms(std::move(terms), Operator::Add);
    if (count == 1)
        return sum;
    if (isFloating(type)) // A division's latency would dominate that of the accesses.
        return makeBinary(std::move(sum), Operator::Multiply,
                          makeFloatingConstant(1.0 / static_cast<double>(count), type));
    return makeBinary(std::move(sum), Operator::Divide, makeConstantOfType(type, count));
}

Body buildSyntheticBody(const Kernel& kernel, const Statement& statement) {
    const std::vector<std::size_t> writes = findAccessIndices(statement, AccessKind::Write);
    Body body;
    Body stores;
    for (const std::size_t write : writes) {
        const Expression target = makeElementValue(kernel, statement, write);
        Expression value = buildSyntheticValue(kernel, statement, statement.accesses[write]);
        if (writes.size() > 1) { // All reads come before any write.
            body.push_back({makeVariable(Kind::Local, body.size(), target.type), std::move(value)});
            value = body.back().target;
        }
        stores.push_back({target, std::move(value)});
    }
    std::ranges::move(stores, std::back_inserter(body));
    return body;
}

/// A minimum or a bit mask would discard most of its terms, so those operations become exclusive
/// ors.
Expression combineHash(Expression accumulator, Reduction::Operation operation, Expression hash) {
    if (operation == Reduction::Operation::Multiply)
        return makeBinary(std::move(accumulator), Operator::Multiply,
                          makeBinary(std::move(hash), Operator::BitOr, makeIntegerConstant(1)));
    return makeBinary(std::move(accumulator),
                      operation == Reduction::Operation::Add ? Operator::Add : Operator::BitXor,
                      std::move(hash));
}

Body buildOrderHashBody(const Kernel& kernel, std::size_t statementIndex,
                        const std::vector<Reduction>& reductions) {
    const Statement& statement = kernel.statements[statementIndex];
    constexpr ScalarType hashType = ScalarType::UInt32;
    // Weights are odd, so that multiplication by them is invertible.
    const auto makeWeight = [&](std::size_t term) {
        return makeIntegerConstant(
            static_cast<long>((2654435761UL * (2 * (term + 97 * statementIndex) + 1)) &
                              0xffffffffUL),
            hashType);
    };
    std::vector<Expression> terms{makeWeight(0)};
    for (std::size_t index = 0; index < statement.iterators.size(); ++index)
        terms.push_back(
            makeBinary(makeCast(hashType, makeVariable(Kind::Iterator, index, ScalarType::Int64)),
                       Operator::Multiply, makeWeight(terms.size())));
    for (const std::size_t read : findAccessIndices(statement, AccessKind::Read))
        if (!std::ranges::contains(reductions, read, &Reduction::read))
            terms.push_back(makeBinary(makeElementValue(kernel, statement, read),
                                       Operator::Multiply, makeWeight(terms.size())));
    const Expression sum = makeVariable(Kind::Local, 0, hashType);
    Body body{{sum, foldTerms(std::move(terms), Operator::Add)}};
    for (const std::size_t write : findAccessIndices(statement, AccessKind::Write)) {
        Expression hash = makeBinary(
            sum, Operator::BitXor, makeBinary(sum, Operator::ShiftRight, makeIntegerConstant(15)));
        if (const auto reduction = std::ranges::find(reductions, write, &Reduction::write);
            reduction != reductions.end())
            hash = combineHash(makeElementValue(kernel, statement, reduction->read),
                               reduction->operation, std::move(hash));
        body.push_back({makeElementValue(kernel, statement, write), std::move(hash)});
    }
    return body;
}

} // namespace

bool usesSyntheticBodies(const Kernel& kernel) {
    return std::ranges::any_of(kernel.statements, [](const Statement& statement) {
        return !statement.body && statement.unsupportedReason.empty() &&
               !findAccessIndices(statement, AccessKind::Write).empty();
    });
}

Body getEffectiveBody(const Kernel& kernel, const Statement& statement) {
    if (!statement.unsupportedReason.empty())
        return {};
    return statement.body ? *statement.body : buildSyntheticBody(kernel, statement);
}

Kernel withOrderHashes(Kernel kernel, const Kernel& scheduledKernel) {
    for (Array& array : kernel.arrays) {
        array.type = ScalarType::UInt32;
        // This run is not timed, so its rows may be padded to keep them out of one cache set.
        for (std::optional<Affine>& size : array.sizes)
            if (size && (**size).is_cst() && (**size).constant_val().is_divisible_by(128))
                size = (**size).add_constant(16);
    }
    for (std::size_t index = 0; index < kernel.statements.size(); ++index)
        kernel.statements[index].body = buildOrderHashBody(
            kernel, index,
            findReorderableReductions(scheduledKernel, scheduledKernel.statements[index]));
    return kernel;
}

} // namespace lw
