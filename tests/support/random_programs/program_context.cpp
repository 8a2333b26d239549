#include "tests/support/random_programs/program_context.h"

#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace lw::test::random_programs {

const std::vector<CType>& getIntegerTypes() {
    static const std::vector<CType> types{{"signed char", Rank::Int, 128},
                                          {"unsigned char", Rank::Int, 255},
                                          {"char", Rank::Int, 255},
                                          {"short", Rank::Int, 0x1p15},
                                          {"uint16_t", Rank::Int, 0x1p16},
                                          {"sample", Rank::Int, 0x1p15},
                                          {"int", Rank::Int, 0x1p31},
                                          {"int", Rank::Int, 0x1p31},
                                          {"unsigned", Rank::Unsigned, 0x1p32},
                                          {"long", Rank::Long, 0x1p63},
                                          {"long long", Rank::Long, 0x1p63},
                                          {"uint64_t", Rank::UnsignedLong, 0x1p64}};
    return types;
}

std::string Dimension::formatExtent() const {
    return padding == 0 ? bound : fmt::format("({} + {})", bound, padding);
}

ProgramContext::ProgramContext(unsigned programSeed, bool mayOverflowSigned)
    : random(programSeed), seed(programSeed), wrapsSigned(mayOverflowSigned),
      indexType(random.pickElement(std::vector<CType>{{"int", Rank::Int},
                                                      {"int", Rank::Int},
                                                      {"int", Rank::Int},
                                                      {"long", Rank::Long},
                                                      {"unsigned", Rank::Unsigned},
                                                      {"size_t", Rank::UnsignedLong}})),
      isOpenMp(random.isOneIn(8)), readsInductionVariables(!isOpenMp && random.isOneIn(4)) {}

CType pickType(Random& random) {
    return random.isOneIn(2)
               ? random.pickElement(getIntegerTypes())
               : CType{random.pickElement(std::vector<std::string>{"float", "double", "real"}),
                       Rank::Floating};
}

ArrayKind pickArrayKind(Random& random) {
    using enum ArrayKind;
    return random.pickElement(std::vector{Flat, Flat, VariableLength, Global, Member});
}

std::vector<InductionVariable> pickLoops(ProgramContext& context) {
    std::vector<InductionVariable> loops{context.random.pickElement(context.loops)};
    if (context.loops.size() > 1 && !context.random.isOneIn(3))
        loops.push_back(context.random.pickElement(context.loops));
    return loops;
}

const GeneratedArray& addArray(ProgramContext& context, ArrayKind kind,
                               const std::vector<InductionVariable>& loops) {
    GeneratedArray array{fmt::format("a{}_{}", context.arrays.size(), context.seed),
                         pickType(context.random), kind};
    if (!context.arrays.empty() && context.random.isOneIn(2))
        array.type = context.arrays.back().type;
    for (const InductionVariable& loop : loops)
        array.dimensions.push_back({loop.bound, context.random.generateInRange(
                                                    kind == ArrayKind::VariableLength ? 1 : 0, 2)});
    array.isRestrict = kind == ArrayKind::Flat && context.random.isOneIn(4);
    return context.arrays.emplace_back(std::move(array));
}

const GeneratedArray& pickArray(ProgramContext& context) {
    std::vector<const GeneratedArray*> candidates;
    for (const GeneratedArray& array : context.arrays)
        if (array.kind != ArrayKind::Optional && !context.parallelOutputs.contains(array.name) &&
            std::ranges::all_of(array.dimensions, [&](const Dimension& dimension) {
                return std::ranges::contains(context.loops, dimension.bound,
                                             &InductionVariable::bound);
            }))
            candidates.push_back(&array);
    if (!candidates.empty() && (context.arrays.size() >= 6 || context.random.isOneIn(3)))
        return *context.random.pickElement(candidates);
    const ArrayKind kind = pickArrayKind(context.random);
    return addArray(context, kind, pickLoops(context));
}

Operand makeElement(const GeneratedArray& array, const std::vector<std::string>& subscripts) {
    const std::string name = (array.kind == ArrayKind::Member ? "data->" : "") + array.name;
    const bool isLinearized = subscripts.size() > 1 && array.kind != ArrayKind::VariableLength &&
                              array.kind != ArrayKind::Global;
    return {isLinearized ? fmt::format("{}[({}) * {} + {}]", name, subscripts[0],
                                       array.dimensions[1].formatExtent(), subscripts[1])
                         : fmt::format("{}[{}]", name, joinStrings(subscripts, "][")),
            array.type.rank, array.type.maxMagnitude};
}

} // namespace lw::test::random_programs
