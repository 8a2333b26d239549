// `allow` sets fast-math options, with which later steps may change floating-point results.
#include "model/steps/step_table.h"

#include <algorithm>

namespace lw {
namespace {

constexpr const char* reassociateKeyword = "reassociate";
constexpr const char* vectorMathKeyword = "vector-math";

Variant applyAllow(Variant variant, const BoundArguments& arguments) {
    const std::vector<std::string> keywords = arguments.getValues<std::string>(0);
    FastMathFlags flags = variant.kernel->fastMathFlags;
    flags.allowReassociation |= std::ranges::contains(keywords, reassociateKeyword);
    flags.allowVectorMath |= std::ranges::contains(keywords, vectorMathKeyword);
    if (flags != variant.kernel->fastMathFlags)
        variant.kernel = withFastMathFlags(variant.kernel, flags);
    return variant;
}

StepMenuEntry makeToggleEntry(std::string title, const char* keyword, bool FastMathFlags::* flag) {
    return {
        .title = std::move(title),
        .suggestArguments = [keyword](const StepSelection&) { return StepArgumentList{keyword}; },
        .toggledOption = FastMathOption{keyword, flag}};
}

StepArgumentList generateAllowArguments(const SelectedLoop& /*selectedLoop*/,
                                        const RandomIndexSource& random) {
    return {random(2) == 0 ? reassociateKeyword : vectorMathKeyword};
}

} // namespace

StepDefinition defineAllowStep() {
    return {
        .signature = {"allow",
                      {makeRepeated(makeKeywordParameter({reassociateKeyword, vectorMathKeyword}),
                                    1, 2)}},
        .help = "Later steps may then change the last bits of the results.",
        .apply = applyAllow,
        .unchangedMessage = "the fast-math option is allowed already",
        .mayRepeatOpenMpDirective = true,
        .changesResults = true,
        .menuGroup = StepMenuGroup::FastMath,
        .menuEntries = {makeToggleEntry("Allow Reassociation", reassociateKeyword,
                                        &FastMathFlags::allowReassociation),
                        makeToggleEntry("Allow Vector Math", vectorMathKeyword,
                                        &FastMathFlags::allowVectorMath)},
        .generateArguments = generateAllowArguments,
        .example = {"for (long i = 0; i < 64; i++)\n"
                    "  a[0] += b[i];",
                    "allow reassociate; vectorize i 4"}};
}

} // namespace lw
