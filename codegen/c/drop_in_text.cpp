#include "codegen/c/drop_in_text.h"

#include "codegen/c/embedding.h"
#include "codegen/c/guard_macros.h"
#include "model/support/errors.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <sstream>
#include <utility>

namespace lw {
namespace {

/// The generated code is C99, and requires a 64-bit `long` and that each operation is rounded to
/// its own type.
constexpr const char* supportedTargetCondition =
    "#if defined(__GNUC__) && __SIZEOF_LONG__ == 8 && __FLT_EVAL_METHOD__ % 16 == 0 && \\\n"
    "    (defined(__cplusplus) || defined(__STDC_VERSION__))\n";

constexpr const char* contractionComment =
    "// With -ffp-contract=fast, which is GCC's default, the compiler decides the last bits of\n"
    "// multiply-adds, and may decide them differently here and in the original loops.\n";

/// Removes the bounds checks of indirect subscripts. As in the original nest, the user must keep
/// them in range.
Variant withUncheckedIndices(Variant variant) {
    Kernel kernel = *variant.kernel;
    for (Statement& statement : kernel.statements)
        if (statement.body)
            for (Assignment& assignment : *statement.body) {
                assignment.target = removeIndexChecks(assignment.target);
                assignment.value = removeIndexChecks(assignment.value);
                if (assignment.condition)
                    assignment.condition = removeIndexChecks(*assignment.condition);
            }
    variant.kernel = std::make_shared<const Kernel>(std::move(kernel));
    return variant;
}

/// Returns the #if lines. A condition other than a `defined` test gets a separate line, since it
/// may parse only if the preceding conditions hold.
std::vector<std::string> formatConditionalLines(const CKernel& nest,
                                                const std::string& enabledMacro) {
    std::vector<std::string> lines{fmt::format("#if defined({})", enabledMacro)};
    for (const Assumption& assumption : nest.assumptions) {
        const std::string& condition = assumption.condition;
        if (assumption.kind != Assumption::Kind::Preprocessor)
            continue;
        if (condition.contains("defined(") && !condition.contains(' '))
            lines.front() += " && " + condition;
        else
            lines.push_back("#if " + condition);
    }
    return lines;
}

class DropInPrologueWriter {
public:
    DropInPrologueWriter(const CKernel& nest, const CheckedCall& call, std::string indent)
        : nest_(nest), call_(call), indent_(std::move(indent)),
          indentUnit_(indent_.ends_with('\t') ? "\t" : "  ") {}

    std::string writePrologue(const std::string& functionName, bool needsBlock) {
        if (needsBlock)
            addLine("{");
        const std::vector<std::string> conditionals =
            formatConditionalLines(nest_, functionName + "_enabled");
        text_ += joinStrings(conditionals, "\n") + '\n';
        std::vector<std::string> guards;
        for (const Assumption& assumption : nest_.assumptions)
            if (assumption.kind == Assumption::Kind::Expression)
                guards.push_back(assumption.condition);
        guards.append_range(call_.preconditions);
        for (const std::string& line : call_.copyInLines)
            addLine(line);
        if (!call_.scans.empty())
            addScans(functionName + "_applies", guards);
        guards.push_back(call_.callExpression);
        addLine("if (" + joinConditions(guards) + ") {");
        addLine(indentUnit_ + "// The scheduled loops have run.");
        for (const std::vector<std::string>* lines : {&call_.copyOutLines, &nest_.exitValueLines})
            for (const std::string& line : *lines)
                addLine(indentUnit_ + line);
        addLine("} else");
        for (std::size_t conditionalIndex = 0; conditionalIndex < conditionals.size();
             ++conditionalIndex)
            text_ += "#endif\n";
        addLine("{");
        return text_;
    }

private:
    void addLine(const std::string& line) { text_ += indent_ + line + '\n'; }

    std::string joinConditions(const std::vector<std::string>& conditions) const {
        constexpr std::size_t maxColumns = 96;
        std::string text;
        std::size_t columnCount = indent_.size();
        for (const std::string& condition : conditions) {
            const bool breaksLine = !text.empty() && columnCount + condition.size() > maxColumns;
            text += text.empty() ? "" : breaksLine ? " &&\n" + indent_ + "    " : " && ";
            text += condition;
            columnCount = (breaksLine ? indent_.size() : columnCount) + condition.size() + 4;
        }
        return text;
    }

    /// A scan embeds the constants of this build, so it runs only if `guards` hold.
    void addScans(const std::string& flagName, std::vector<std::string>& guards) {
        addLine(fmt::format("const int {} = {};", flagName,
                            guards.empty() ? "1" : joinConditions(guards)));
        guards = {flagName};
        for (const SubscriptScan& scan : call_.scans) {
            addLine(fmt::format("long {} = 0, {} = 0;", scan.firstVariable, scan.endVariable));
            addLine(fmt::format("if ({}) {{", flagName));
            for (const std::string& line : scan.codeLines)
                addLine(indentUnit_ + line);
            addLine("}");
        }
    }

    const CKernel& nest_;
    const CheckedCall& call_;
    std::string indent_;
    std::string indentUnit_;
    std::string text_;
};

/// Numbers every line, because the conversion to C++ inserts lines.
GeneratedCode withLineDirectives(GeneratedCode code, std::size_t lineNumber) {
    std::istringstream lines(std::exchange(code.source, {}));
    for (std::string line; std::getline(lines, line); ++lineNumber)
        code.source += code.source.ends_with("\\\n")
                           ? line + '\n'
                           : fmt::format("#line {}\n{}\n", lineNumber, line);
    return code;
}

struct LoweredDropIn {
    Variant variant;
    Variant uncheckedVariant;
    GeneratedCode code;
};

/// An export needs the code of each kernel twice: for the file, and for the comparison of its
/// results. So the most recent results are cached.
LoweredDropIn lowerDropIn(const Variant& variant) {
    constexpr std::size_t cacheCapacity = 16;
    thread_local std::deque<LoweredDropIn> cache;
    for (const LoweredDropIn& entry : cache)
        if (entry.variant.kernel == variant.kernel && entry.variant.schedule == variant.schedule)
            return entry;
    const Variant uncheckedVariant = withUncheckedIndices(variant);
    cache.push_front({variant, uncheckedVariant, lowerToC(uncheckedVariant, CodeTarget::DropIn)});
    if (cache.size() > cacheCapacity)
        cache.pop_back();
    return cache.front();
}

} // namespace

std::string findIndentation(const std::string& text, const CKernel& nest) {
    std::size_t begin = text.rfind('\n', nest.textRange.begin) + 1;
    while (text[text.find_first_not_of(" \t", begin)] == '#' &&
           text.find('\n', begin) + 1 < nest.textRange.end && text.find('\n', begin) + 1 != 0)
        begin = text.find('\n', begin) + 1;
    return text.substr(begin, text.find_first_not_of(" \t", begin) - begin);
}

DropInText formatDropIn(const Program& program, const Variant& variant,
                        const std::string& functionName, UnknownOverlapPolicy overlapPolicy,
                        std::size_t firstLineNumber) {
    const auto& source = getPayload<CSource>(program);
    const CKernel& nest = findKernel(source, variant.kernel->name);
    if (!source.hasAssumptions)
        throw UnsupportedInput(
            "the session was saved by an earlier version without the assumptions that "
            "the export's guards need, and " +
            source.staleReason);
    const LoweredDropIn lowered = lowerDropIn(variant);
    const CheckedCall call =
        buildCheckedCall(lowered.uncheckedVariant, lowered.code, nest, functionName, overlapPolicy);

    // As the body of an `if` or a loop, or after a label, the replacement needs braces.
    const std::string_view precedingText =
        trimWhitespace(std::string_view(program.text).substr(0, nest.textRange.begin));
    const bool needsBlock = !call.copyInLines.empty() || !call.scans.empty() ||
                            (!nest.scopPragmaRange && !precedingText.ends_with(';') &&
                             !precedingText.ends_with('{') && !precedingText.ends_with('}'));
    const std::string indent = findIndentation(program.text, nest);
    DropInText text{
        .prologue =
            DropInPrologueWriter(nest, call, indent).writePrologue(functionName, needsBlock),
        .epilogue = indent + (needsBlock ? "}}\n" : "}\n"),
        .lineRegions = lowered.code.lineRegions};
    const bool hasFloats = std::ranges::any_of(variant.kernel->arrays, isFloating, &Array::type);
    text.helperDefinitions = fmt::format(
        "{}{}#define {}_enabled\n{}{}#endif\n",
        hasFloats && !std::ranges::contains(source.flags, "-ffp-contract=off") ? contractionComment
                                                                               : "",
        supportedTargetCondition, functionName, formatGuardDefinitions(text.prologue, source.isCxx),
        embedGeneratedCode(firstLineNumber > 0 ? withLineDirectives(lowered.code, firstLineNumber)
                                               : lowered.code,
                           call.definition, functionName, source));
    return text;
}

} // namespace lw
