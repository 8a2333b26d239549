#include "model/steps/step_parameters.h"

#include "model/support/errors.h"
#include "model/support/limits.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <span>

namespace lw {
namespace {

/// Removes the first word from `text` and returns it; empty if there is none.
std::string_view extractWord(std::string_view& text) {
    constexpr std::string_view separators = " \t\n\v\f\r";
    text.remove_prefix(std::min(text.find_first_not_of(separators), text.size()));
    const std::string_view word = text.substr(0, text.find_first_of(separators));
    text.remove_prefix(word.size());
    return word;
}

long countWords(std::string_view text) {
    long wordCount = 0;
    while (!extractWord(text).empty())
        ++wordCount;
    return wordCount;
}

bool isKeywordOf(const StepParameter& parameter, const StepArgument& argument) {
    const auto* text = std::get_if<std::string>(&argument);
    return text != nullptr && std::ranges::contains(parameter.keywords, *text);
}

long checkInteger(const StepParameter& parameter, long value) {
    checkRange(value, parameter.minValue, parameter.maxValue);
    if (parameter.constraint == IntegerConstraint::NonZero && value == 0)
        throw InputError(parameter.name + " must not be 0");
    if (parameter.constraint == IntegerConstraint::PowerOfTwo &&
        !std::has_single_bit(static_cast<unsigned long>(value)))
        throw InputError(fmt::format("{} must be a power of two, not {}", parameter.name, value));
    return value;
}

bool isIntegerLiteral(std::string_view text) {
    return text.find_first_not_of("0123456789", text.starts_with('-') ? 1 : 0) ==
           std::string_view::npos;
}

/// Returns `text` as the type of `parameter`, or unchanged if it does not have that form.
StepArgument parseArgument(const StepParameter& parameter, const std::string& text) {
    if (parameter.kind == ArgumentKind::Integer &&
        (!parameter.acceptsExpression || isIntegerLiteral(text)))
        return parseInteger(text);
    const std::size_t equalsIndex = text.rfind('=');
    if (parameter.kind == ArgumentKind::SizedLoop && equalsIndex != std::string::npos)
        return LoopSize{text.substr(0, equalsIndex), parseInteger(text.substr(equalsIndex + 1))};
    return text;
}

/// Whether `argument` has the type and form of `parameter`. Throws InputError if it does, but its
/// value is out of range.
bool checkArgument(const StepParameter& parameter, const StepArgument& argument) {
    if (const auto* value = std::get_if<long>(&argument)) {
        checkInteger(parameter, *value);
        return parameter.kind == ArgumentKind::Integer;
    }
    if (const auto* loopSize = std::get_if<LoopSize>(&argument)) {
        checkInteger(parameter, loopSize->size);
        return parameter.kind == ArgumentKind::SizedLoop;
    }
    const auto& text = std::get<std::string>(argument);
    if (parameter.kind == ArgumentKind::Text && countWords(text) > parameter.maxValue)
        throw InputError(
            fmt::format("{} has more than {} words", parameter.name, parameter.maxValue));
    if (parameter.kind == ArgumentKind::Block)
        return text.starts_with('{') && text.ends_with('}');
    return parameter.kind != ArgumentKind::SizedLoop;
}

/// Whether `argument` can belong to the first of `parameters`. An optional parameter leaves the
/// keywords of the later ones to them.
bool acceptsArgument(std::span<const StepParameter> parameters, const StepArgument& argument) {
    if (parameters.front().kind == ArgumentKind::Keyword)
        return isKeywordOf(parameters.front(), argument);
    return parameters.front().minCount > 0 ||
           std::ranges::none_of(parameters, [&](const StepParameter& laterParameter) {
               return isKeywordOf(laterParameter, argument);
           });
}

} // namespace

StepParameter makeReferenceParameter(std::string name, ReferentKind kind) {
    return {.name = std::move(name), .referentKind = kind};
}

StepParameter makeLoopParameter() {
    return makeReferenceParameter("LOOP", ReferentKind::Loop);
}

StepParameter makeKeywordParameter(std::vector<std::string> keywords) {
    return {.kind = ArgumentKind::Keyword,
            .name = joinStrings(keywords, "|"),
            .keywords = std::move(keywords)};
}

StepParameter makeIntegerParameter(std::string name, long minValue, long maxValue,
                                   IntegerConstraint constraint) {
    return {.kind = ArgumentKind::Integer,
            .name = std::move(name),
            .minValue = minValue,
            .maxValue = maxValue,
            .constraint = constraint};
}

StepParameter makeExpressionParameter(std::string name) {
    return {
        .kind = ArgumentKind::Text, .name = std::move(name), .maxValue = limits::maxBodyTokens - 1};
}

StepParameter makeOptional(StepParameter parameter) {
    return makeRepeated(std::move(parameter), 0, 1);
}

StepParameter makeRepeated(StepParameter parameter, std::size_t minCount, std::size_t maxCount) {
    parameter.minCount = minCount;
    parameter.maxCount = maxCount;
    return parameter;
}

StepParameter makeKeywordOperand(StepParameter parameter) {
    parameter.isKeywordOperand = true;
    return parameter;
}

std::string formatUsage(const StepSignature& signature) {
    std::string usage = signature.verb;
    for (const StepParameter& parameter : signature.parameters) {
        std::vector<std::string> words(std::max<std::size_t>(parameter.minCount, 1),
                                       parameter.name);
        if (parameter.maxCount > words.size())
            words.emplace_back("...");
        const std::string text = joinStrings(words, " ");
        // An operand goes inside the closing bracket of its keyword.
        usage.insert(usage.size() - (parameter.isKeywordOperand ? 1 : 0),
                     parameter.minCount == 0 ? fmt::format(" [{}]", text) : ' ' + text);
    }
    return usage;
}

StepArgumentList tokenizeArguments(const StepSignature& signature, std::string_view text) {
    const ArgumentKind lastKind =
        signature.parameters.empty() ? ArgumentKind::Reference : signature.parameters.back().kind;
    StepArgumentList tokens;
    const auto appendToken = [&](std::string_view token) {
        if (!token.empty())
            tokens.emplace_back(std::string(token));
    };
    if (lastKind == ArgumentKind::Block) {
        const std::size_t braceIndex = std::min(text.find('{'), text.size());
        appendToken(trimWhitespace(text.substr(0, braceIndex)));
        text.remove_prefix(braceIndex);
    } else if (lastKind == ArgumentKind::Text || (lastKind == ArgumentKind::Integer &&
                                                  signature.parameters.back().acceptsExpression)) {
        for (const StepParameter& parameter :
             std::span(signature.parameters).first(signature.parameters.size() - 1)) {
            std::string_view remainder = text;
            const std::string word(extractWord(remainder));
            if (parameter.kind == ArgumentKind::Keyword && !isKeywordOf(parameter, word))
                continue;
            appendToken(word);
            text = remainder;
        }
    } else {
        for (std::string_view word = extractWord(text); !word.empty(); word = extractWord(text))
            appendToken(word);
    }
    appendToken(trimWhitespace(text));
    return tokens;
}

std::vector<StepArgumentList> bindArguments(const StepSignature& signature,
                                            const StepArgumentList& arguments) {
    const auto makeUsageError = [&] { return InputError("usage: " + formatUsage(signature)); };
    std::vector<StepArgumentList> boundArguments(signature.parameters.size());
    auto argument = arguments.begin();
    for (std::size_t index = 0; index < signature.parameters.size(); ++index) {
        const StepParameter& parameter = signature.parameters[index];
        if (parameter.isKeywordOperand && boundArguments[index - 1].empty())
            continue;
        StepArgumentList& values = boundArguments[index];
        for (; argument != arguments.end() && values.size() < parameter.maxCount &&
               acceptsArgument(std::span(signature.parameters).subspan(index), *argument);
             ++argument) {
            const auto* text = std::get_if<std::string>(&*argument);
            values.push_back(text != nullptr ? parseArgument(parameter, *text) : *argument);
            if (!checkArgument(parameter, values.back()))
                throw makeUsageError();
        }
        if (values.size() < parameter.minCount)
            throw makeUsageError();
    }
    if (argument != arguments.end())
        throw makeUsageError();
    return boundArguments;
}

long checkRange(long value, long minValue, long maxValue) {
    if (value < minValue || value > maxValue)
        throw InputError(fmt::format("{} is not between {} and {}", value, minValue, maxValue));
    return value;
}

} // namespace lw
