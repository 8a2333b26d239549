#include "tests/support/random_kernels.h"

#include "model/steps/step_definition.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>

namespace lw::test {
namespace {

using StringList = std::vector<std::string>;

class RandomKernelGenerator {
public:
    RandomKernelGenerator(Random& random, bool hasReductions)
        : random_(random), hasReductions_(hasReductions) {}

    KernelSpec generate() {
        for (int remainingNests = random_.generateInRange(1, 2); remainingNests > 0;
             --remainingNests)
            addLoop({}, {}, {});
        return {statements_, "n", fmt::format("1 <= n <= {}", maxRandomSize)};
    }

private:
    void addLoop(StringList iterators, StringList bounds, StringList timestamp) {
        const std::string name(1, "ijk"[iterators.size()]);
        const bool isTriangular = !iterators.empty() && random_.isOneIn(4);
        const int lowerBound =
            random_.generateInRange(-1, 1); // Compilers evaluate arguments in different orders.
        bounds.push_back(fmt::format(
            "{} <= {} <= {}", lowerBound, name,
            isTriangular ? iterators.back() : random_.pickElement(StringList{"n", "n", "3", "4"})));
        if (random_.isOneIn(12))
            bounds.push_back(name + " mod 2 = 0");
        iterators.push_back(name);
        timestamp.insert(timestamp.end(), {std::to_string(statements_.size()), name});
        const bool usesTemporary = random_.isOneIn(7);
        if (usesTemporary)
            addStatement(iterators, bounds, timestamp, {"s", {}}, {generateElement(iterators)});
        for (int remainingChildren = random_.generateInRange(1, 2);
             remainingChildren > 0 && (statements_.size() < 4 || remainingChildren == 1);
             --remainingChildren)
            if (iterators.size() < 3 &&
                random_.generateInRange(0, 3) >=
                    static_cast<int>(iterators.size()) + (usesTemporary ? 1 : 0)) {
                addLoop(iterators, bounds, timestamp);
            } else if (hasReductions_ && random_.isOneIn(2)) {
                const ElementReference target = generateAccumulator(iterators);
                addStatement(iterators, bounds, timestamp, target,
                             {generateElement(iterators, true)}, true);
            } else {
                const ElementReference target = generateElement(iterators);
                addStatement(
                    iterators, bounds, timestamp, target,
                    {usesTemporary ? ElementReference{"s", {}} : generateElement(iterators),
                     generateElement(iterators, true)});
            }
    }

    struct ElementReference {
        std::string array;
        StringList subscripts;
    };

    ElementReference generateElement(const StringList& iterators, bool isMostlyInput = false) {
        ElementReference result{
            isMostlyInput && !random_.isOneIn(4)
                ? "In"
                : random_.pickElement(StringList{"A", "B", "C", "D", "E", "F", "x"})};
        for (std::size_t index = 0; index < (result.array == "x" ? 1U : 2U); ++index) {
            const std::string defaultIterator =
                iterators[std::min(iterators.size() - 1, index + (iterators.size() == 3 ? 1 : 0))];
            const std::string iterator =
                random_.isOneIn(4) ? random_.pickElement(iterators) : defaultIterator;
            result.subscripts.push_back(
                random_.isOneIn(2) ? iterator
                                   : random_.pickElement(StringList{
                                         iterator + " + 1", iterator + " - 1", iterator + " - 2",
                                         "n - " + iterator, "2 * " + iterator,
                                         iterator + " + " + iterators.front(), "1"}));
        }
        return result;
    }

    /// Uses few arrays and subscripts, so that reductions often overlap each other and ordinary
    /// accesses.
    ElementReference generateAccumulator(const StringList& iterators) {
        if (random_.isOneIn(4))
            return generateElement(iterators);
        return {random_.pickElement(StringList{"x", "y", "y"}),
                {random_.isOneIn(3) ? "1" : random_.pickElement(iterators)}};
    }

    void addStatement(const StringList& iterators, const StringList& bounds, StringList timestamp,
                      const ElementReference& target, const std::vector<ElementReference>& sources,
                      bool isReduction = false) {
        const auto formatAsC = [](const ElementReference& element) {
            return element.subscripts.empty()
                       ? element.array
                       : element.array + '[' + joinStrings(element.subscripts, "][") + ']';
        };
        const auto formatAsIsl = [](const ElementReference& element) {
            return element.array + '[' + joinStrings(element.subscripts, ", ") + ']';
        };
        timestamp.push_back(std::to_string(statements_.size()));
        StatementSpec statement{joinStrings(iterators, ", "),
                                joinStrings(bounds, " and "),
                                joinStrings(timestamp, ", "),
                                {"w " + formatAsIsl(target)},
                                "0.11"};
        for (const ElementReference& source : sources) {
            statement.accesses.push_back("r " + formatAsIsl(source));
            statement.body +=
                fmt::format(" + 0.{} * {}", random_.generateInRange(21, 59), formatAsC(source));
        }
        for (const std::string& iterator : iterators)
            statement.body +=
                fmt::format(" + 0.0{} * {}", random_.generateInRange(11, 99), iterator);
        if (isReduction) {
            statement.accesses.push_back("r " + formatAsIsl(target));
            statement.body = (random_.isOneIn(4) ? "fmax(" + formatAsC(target) + ", "
                                                 : formatAsC(target) + " + (") +
                             statement.body + ')';
        }
        statement.body.insert(0, formatAsC(target) + " = ");
        statements_.push_back(statement);
    }

    Random& random_;
    bool hasReductions_;
    std::vector<StatementSpec> statements_;
};

StringList splitTuple(const std::string& tuple) {
    StringList components(1);
    for (const char character : tuple)
        if (character == ',')
            components.emplace_back();
        else if (character != ' ')
            components.back() += character;
    return components;
}

} // namespace

KernelSpec generateRandomKernel(Random& random, bool hasReductions) {
    return RandomKernelGenerator(random, hasReductions).generate();
}

std::vector<std::string> generateRandomTimestamps(const KernelSpec& kernel, Random& random) {
    std::vector<std::string> timestamps;
    // Perturbing every statement is nearly always illegal.
    const bool perturbsAll = random.isOneIn(4);
    const auto perturbedIndex = static_cast<std::size_t>(
        random.generateInRange(0, static_cast<int>(kernel.statements.size()) - 1));
    for (const StatementSpec& statement : kernel.statements) {
        // Textual positions and induction variables alternate.
        StringList components = splitTuple(statement.schedule);
        const int loopCount = static_cast<int>(components.size()) / 2;
        std::string tileExpression = "0";
        for (int count = perturbsAll || timestamps.size() == perturbedIndex
                             ? random.generateInRange(1, 2)
                             : 0;
             count > 0; --count) {
            std::string& component = components[2 * random.generateInRange(0, loopCount - 1) + 1];
            std::string& otherComponent =
                components[2 * random.generateInRange(0, loopCount - 1) + 1];
            switch (random.generateInRange(0, 5)) {
            case 0: std::swap(component, otherComponent); break;
            case 1: component = fmt::format("-({})", component); break;
            case 2: component += " + " + std::to_string(random.generateInRange(1, 2)); break;
            case 3: component += " + " + std::string(otherComponent); break;
            case 4:
                components[2 * static_cast<std::size_t>(random.generateInRange(0, loopCount))] =
                    std::to_string(random.generateInRange(0, 3));
                break;
            default: tileExpression = "floor((" + component + ")/2)";
            }
        }
        components.resize(7, "0");
        components.insert(components.begin() + 2, tileExpression);
        components.push_back(std::to_string(timestamps.size()));
        timestamps.push_back(joinStrings(components, ", "));
    }
    return timestamps;
}

const std::vector<std::string>& getRandomStepVerbs() {
    static const StringList verbs = [] {
        StringList result;
        for (const StepDefinition& definition : getStepDefinitions())
            if (!definition.changesResults)
                result.push_back(definition.signature.verb);
        return result;
    }();
    return verbs;
}

std::string generateRandomStep(const Variant& variant, const std::string& verb, Random& random) {
    const auto generateIndex = [&](std::size_t count) { return random.generateIndex(count); };
    return formatStep(generateStep(getStepDefinition(verb), variant, generateIndex)
                          .value_or(Step{"autoschedule", {}}));
}

} // namespace lw::test
