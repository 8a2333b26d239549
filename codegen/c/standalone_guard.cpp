#include "codegen/c/standalone_guard.h"

#include "codegen/c/c_prelude.h"
#include "codegen/c/c_signature.h"
#include "model/kernel/access_functions.h"
#include "model/kernel/work_groups.h"
#include "model/polyhedral/index_text.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>

namespace lw {
namespace {

class StandaloneGuard {
public:
    StandaloneGuard(const Variant& variant, const GeneratedCode& code)
        : kernel_(*variant.kernel), code_(code), nest_(buildTasks(variant)),
          signature_(kernel_, nest_), usedNames_(collectIdentifiers(code.source)),
          rename_([this](const std::string& name) { return signature_.formatParameter(name); }),
          checkFunctionName_(reserveName(std::string(kernelFunctionName) + "_accepts")) {
        for (const CArgument& argument : signature_.getArguments()) {
            argumentNames_.push_back(argument.name);
            argumentDeclarations_.push_back(argument.declaration);
        }
    }

    std::string printGuardedSource() {
        const std::string checks = printParameterChecks() + printOverlapChecks();
        std::string source = code_.source;
        if (!checks.empty()) {
            const std::size_t kernelOffset =
                ('\n' + source).find(fmt::format("\nvoid {}(", kernelFunctionName));
            source.insert(source.find("{\n", kernelOffset) + 2,
                          fmt::format("  if (!{}({})) __builtin_trap();\n", checkFunctionName_,
                                      joinStrings(argumentNames_, ", ")));
            source.insert(kernelOffset, printCheckFunction(checks));
        }
        return kernel_.workGroups ? source + printLaunchEntry(!checks.empty()) : source;
    }

private:
    std::string reserveName(const std::string& name) {
        return *usedNames_.insert(makeUniqueName(name, usedNames_)).first;
    }

    std::string printCondition(const isl::set& condition, const isl::set& context) const {
        const isl::ast_build build = isl::ast_build::from_context(context);
        return formatIndexExpression(isl::manage(isl_ast_build_expr_from_set(
                                         build.get(), condition.gist(context).release())),
                                     rename_)
            .text;
    }

    std::string printParameterChecks() const {
        const isl::set context = *kernel_.context;
        const isl::set universe = context.space().universe_set();
        std::string text;
        if (!universe.is_subset(context))
            text += fmt::format("  if (!({})) return 0;\n", printCondition(context, universe));
        for (const ParameterProduct& product : kernel_.products)
            text += fmt::format(
                "  if ({} != {}) return 0;\n", rename_(kernel_.parameters[product.parameter]).text,
                formatInfix(formatSizeExpression(product.left, rename_), Operator::Multiply,
                            formatSizeExpression(product.right, rename_))
                    .text);
        return text;
    }

    isl::set collectAccessedElements(std::size_t array) const {
        isl::set elements = isl::set::empty(
            (*kernel_.context).space().add_unnamed_tuple(kernel_.arrays[array].sizes.size()));
        for (const Statement& statement : kernel_.statements)
            for (const Access& access : statement.accesses)
                if (access.array == array)
                    elements =
                        elements
                            .unite(callIsl(isl_set_remove_divs,
                                           access.isIndirect
                                               ? (*statement.domain).apply(*access.accessRelation)
                                               : getAccessedElementMap(statement, access).range()))
                            .coalesce();
        return elements;
    }

    std::string printAddress(std::size_t array, const isl::pw_multi_aff& element) const {
        const isl::ast_build build = isl::ast_build::from_context(element.domain());
        std::string text = signature_.getBufferName(array);
        for (int dimension = 0; dimension < std::ssize(kernel_.arrays[array].sizes); ++dimension)
            text += '[' +
                    formatIndexExpression(build.expr_from(element.at(dimension)), rename_).text +
                    ']';
        return kernel_.arrays[array].sizes.empty() ? text : '&' + text;
    }

    /// Declares NAME[2], the addresses from the first accessed element to the end of the last.
    std::string printAddressRange(std::size_t array, const isl::set& elements,
                                  const std::string& name) const {
        const isl::set context = *kernel_.context;
        const std::string guard = context.is_subset(elements.params())
                                      ? ""
                                      : "if (" + printCondition(elements.params(), context) + ") ";
        return fmt::format(
            "  __UINTPTR_TYPE__ {0}[2] = {{0, 0}};\n"
            "  {1}{0}[0] = (__UINTPTR_TYPE__){2}, {0}[1] = (__UINTPTR_TYPE__)({3} + 1);\n",
            name, guard, printAddress(array, elements.lexmin_pw_multi_aff()),
            printAddress(array, elements.lexmax_pw_multi_aff()));
    }

    bool mustBeDisjoint(std::size_t first, std::size_t second) const {
        return first != second && code_.isArgument[first] && code_.isArgument[second] &&
               (isWritten(kernel_, first) || isWritten(kernel_, second)) &&
               !(kernel_.arrays[first].mayAlias && kernel_.arrays[second].mayAlias);
    }

    std::string printOverlapChecks() {
        std::map<std::size_t, isl::set> accessedElements;
        for (std::size_t array = 0; array < kernel_.arrays.size(); ++array)
            if (code_.isArgument[array] && kernel_.arrays[array].storage == Storage::Argument)
                if (isl::set elements = collectAccessedElements(array); !elements.is_empty())
                    accessedElements.emplace(array, elements);
        std::string text;
        std::map<std::size_t, std::string> rangeNames;
        for (const auto& [array, elements] : accessedElements) {
            if (std::ranges::none_of(accessedElements, [&](const auto& otherEntry) {
                    return mustBeDisjoint(array, otherEntry.first);
                }))
                continue;
            const std::string name = reserveName(signature_.getBufferName(array) + "_range");
            text += printAddressRange(array, elements, name);
            for (const auto& [earlierArray, earlierName] : rangeNames)
                if (mustBeDisjoint(array, earlierArray))
                    text += fmt::format("  if ({0}[0] < {1}[1] && {1}[0] < {0}[1]) return 0;\n",
                                        name, earlierName);
            rangeNames[array] = name;
        }
        return text;
    }

    std::string printCheckFunction(const std::string& checks) const {
        const std::set<std::string> usedIdentifiers = collectIdentifiers(checks);
        std::set<std::string> missingHelpers;
        std::ranges::set_difference(usedIdentifiers, code_.fileScopeNames,
                                    std::inserter(missingHelpers, missingHelpers.end()));
        std::string unusedArguments;
        for (const std::string& name : argumentNames_)
            if (!usedIdentifiers.contains(name))
                unusedArguments += fmt::format("  (void){};\n", name);
        return Prelude(nest_).formatDefinitions(missingHelpers) +
               fmt::format(
                   "// Whether the schedule is valid for these sizes, and the arrays do not "
                   "overlap.\nstatic int {}({}) {{\n{}{}  return 1;\n}}\n\n",
                   checkFunctionName_, joinStrings(argumentDeclarations_, ", "), unusedArguments,
                   checks);
    }

    std::string printLaunchEntry(bool hasChecks) {
        const WorkGroups& launch = *kernel_.workGroups;
        const auto printSizes = [](std::vector<long> sizes) {
            sizes.resize(3, 1);
            return joinStrings(sizes, ", ");
        };
        const std::string dimensionCount = reserveName("work_dim");
        const std::string globalSizeName = reserveName("global_size");
        const std::string localSizeName = reserveName("local_size");
        std::vector<std::string> declarations{"unsigned " + dimensionCount,
                                              "const __SIZE_TYPE__* " + globalSizeName,
                                              "const __SIZE_TYPE__* " + localSizeName};
        declarations.append_range(argumentDeclarations_);
        const std::string arguments = joinStrings(argumentNames_, ", ");
        return fmt::format(
            "\n// Takes the sizes of clEnqueueNDRangeKernel, where {local} may be null. Returns 0 "
            "after\n"
            "// running the kernel, or -1 without running it if it was not exported for this "
            "call.\n"
            "int {entry}({declarations}) {{\n"
            "  static const __SIZE_TYPE__ {expected}[2][3] = {{{{{globalSizes}}}, "
            "{{{localSizes}}}}};\n"
            "  if ({count} < {minimumCount} || {count} > 3) return -1;\n"
            "  for (unsigned {axis} = 0; {axis} < {count}; {axis}++)\n"
            "    if ({global}[{axis}] != {expected}[0][{axis}] || ({local} && {local}[{axis}] != "
            "{expected}[1][{axis}])) return -1;\n"
            "{check}  {kernel}({arguments});\n  return 0;\n}}\n",
            fmt::arg("entry", reserveName(std::string(kernelFunctionName) + "_launch")),
            fmt::arg("declarations", joinStrings(declarations, ", ")),
            fmt::arg("expected", reserveName("expected")), fmt::arg("axis", reserveName("axis")),
            fmt::arg("globalSizes", printSizes(launch.globalSize)),
            fmt::arg("localSizes", printSizes(launch.localSize)), fmt::arg("count", dimensionCount),
            fmt::arg("minimumCount", launch.globalSize.size()), fmt::arg("global", globalSizeName),
            fmt::arg("local", localSizeName),
            fmt::arg("check", hasChecks ? fmt::format("  if (!{}({})) return -1;\n",
                                                      checkFunctionName_, arguments)
                                        : ""),
            fmt::arg("kernel", kernelFunctionName), fmt::arg("arguments", arguments));
    }

    const Kernel& kernel_;
    const GeneratedCode& code_;
    TaskNest nest_;
    CSignature signature_;
    std::set<std::string> usedNames_;
    Renamer rename_;
    std::string checkFunctionName_;
    std::vector<std::string> argumentNames_;
    std::vector<std::string> argumentDeclarations_;
};

} // namespace

std::string guardStandaloneKernel(const Variant& variant, const GeneratedCode& code) {
    const std::shared_ptr<const WorkGroups>& launch = variant.kernel->workGroups;
    const std::string heading =
        launch ? fmt::format(
                     "// This is one whole OpenCL launch: global size {}, local size {}{}.\n\n",
                     joinStrings(launch->globalSize, ","), joinStrings(launch->localSize, ","),
                     launch->isLaunchSizeAssumed ? " (guessed; --global and --local set them)" : "")
               : "";
    return heading + withBudget(analysisBudget, "generating the argument checks", [&] {
               return StandaloneGuard(variant, code).printGuardedSource();
           });
}

} // namespace lw
