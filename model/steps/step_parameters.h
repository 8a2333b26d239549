// The specification of a step's arguments. The usage text and all argument checks follow from it.
#pragma once

#include "model/steps/step.h"

#include <limits>

namespace lw {

enum class ArgumentKind : std::uint8_t {
    Reference, ///< One word that names a loop, a statement, an array or an access.
    Keyword,
    Integer,
    SizedLoop, ///< LOOP=SIZE.
    Text,      ///< The rest of the step. Each earlier parameter must take one word at most.
    Block,     ///< The rest of the step, in braces. The text before it is one argument.
};

/// What a Reference names. A Node is a loop or a statement.
enum class ReferentKind : std::uint8_t { Loop, Node, Statement, Array };

enum class IntegerConstraint : std::uint8_t { None, NonZero, PowerOfTwo };

struct StepParameter {
    ArgumentKind kind = ArgumentKind::Reference;
    std::string name; ///< As in the usage text.
    std::size_t minCount = 1;
    std::size_t maxCount = 1;
    /// The range of an Integer or a SizedLoop's size, or of the word count of a Text.
    long minValue = 0;
    long maxValue = std::numeric_limits<long>::max();
    IntegerConstraint constraint = IntegerConstraint::None;
    std::vector<std::string> keywords;
    /// It belongs to the optional keyword before it, and takes no argument without that keyword.
    bool isKeywordOperand = false;
    ReferentKind referentKind = ReferentKind::Loop;
    /// For a last parameter of kind Integer: the rest of the step may instead be an expression,
    /// which stays a string.
    bool acceptsExpression = false;
};

StepParameter makeReferenceParameter(std::string name, ReferentKind kind);
StepParameter makeLoopParameter();
StepParameter makeKeywordParameter(std::vector<std::string> keywords);
StepParameter makeIntegerParameter(std::string name, long minValue, long maxValue,
                                   IntegerConstraint constraint = IntegerConstraint::None);
StepParameter makeExpressionParameter(std::string name);
StepParameter makeOptional(StepParameter parameter);
StepParameter makeRepeated(StepParameter parameter, std::size_t minCount, std::size_t maxCount);
StepParameter makeKeywordOperand(StepParameter parameter);

struct StepSignature {
    std::string verb;
    std::vector<StepParameter> parameters;
};

/// Such as "skew LOOP BY_LOOP [FACTOR]".
std::string formatUsage(const StepSignature& signature);

/// Splits `text`, which follows the verb, into one string for each argument.
StepArgumentList tokenizeArguments(const StepSignature& signature, std::string_view text);

/// Returns the arguments of each parameter, with strings converted to the parameter's type. Throws
/// InputError if `arguments` do not match `signature`.
std::vector<StepArgumentList> bindArguments(const StepSignature& signature,
                                            const StepArgumentList& arguments);

/// Throws InputError unless `minValue` <= `value` <= `maxValue`. Returns `value`.
long checkRange(long value, long minValue, long maxValue);

} // namespace lw
