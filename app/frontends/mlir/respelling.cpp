#include "app/frontends/mlir/respelling.h"

#include <fmt/core.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <vector>

namespace lw {
namespace {

using OperationNameTable = std::map<std::string, std::string, std::less<>>;

/// The operations of the `std` dialect, which MLIR 13 to 15 moved into other dialects.
OperationNameTable listStandardDialectNames() {
    OperationNameTable names{{"func", "func.func"},
                             {"builtin.func", "func.func"},
                             {"and", "arith.andi"},
                             {"or", "arith.ori"},
                             {"xor", "arith.xori"},
                             {"divi_signed", "arith.divsi"},
                             {"divi_unsigned", "arith.divui"},
                             {"remi_signed", "arith.remsi"},
                             {"remi_unsigned", "arith.remui"},
                             {"shift_left", "arith.shli"},
                             {"shift_right_signed", "arith.shrsi"},
                             {"shift_right_unsigned", "arith.shrui"},
                             {"sexti", "arith.extsi"},
                             {"zexti", "arith.extui"},
                             {"fpext", "arith.extf"},
                             {"fptrunc", "arith.truncf"},
                             {"splat", "vector.splat"},
                             {"memref_cast", "memref.cast"},
                             {"global_memref", "memref.global"},
                             {"get_global_memref", "memref.get_global"}};
    for (const auto& [dialect, operations] :
         {std::pair{"arith", "constant addf subf mulf divf remf negf addi subi muli cmpf cmpi "
                             "select index_cast sitofp uitofp fptosi fptoui trunci"},
          {"math", "absf copysign cos exp log powf rsqrt sin sqrt tanh"},
          {"memref", "alloc alloca dealloc dim load store subview view"},
          {"cf", "assert br cond_br"}})
        for (const llvm::StringRef name : llvm::split(operations, ' '))
            names[name.str()] = fmt::format("{}.{}", dialect, name.str());
    return names;
}

OperationNameTable listRenamedOperations() {
    return {
        {"arith.maxf", "arith.maximumf"}, {"arith.minf", "arith.minimumf"},
        {"math.abs", "math.absf"},        {"bufferization.to_memref", "bufferization.to_buffer"},
        {"tensor.pack", "linalg.pack"},   {"tensor.unpack", "linalg.unpack"}};
}

/// A regular expression for an operation from its name on, and the replacement for the match.
struct SyntaxRule {
    llvm::Regex pattern;
    std::string replacement;
};
using SyntaxRuleTable = std::multimap<std::string, SyntaxRule, std::less<>>;

SyntaxRuleTable listSyntaxRules() {
    SyntaxRuleTable rules;
    const auto addRule = [&](const std::string& name, const std::string& pattern,
                             const std::string& replacement) {
        rules.emplace(name, SyntaxRule{llvm::Regex("^[a-z_.]+ *" + pattern), replacement});
    };
    const std::string value = "(%[^] ,:)[]+)";
    const std::string vector = "(vector<[0-9]+x([a-z]+[0-9]*)>)";
    const std::string memref = "(memref<([^,>]+)(,.*)?>) *(//.*| loc.*)?$";
    addRule("arith.cmpi", R"re("([a-z]+)")re", R"(arith.cmpi \1)");
    addRule("arith.cmpf", R"re("([a-z]+)")re", R"(arith.cmpf \1)");
    addRule("vector.splat", value + " *: *(vector<[][0-9x]*([a-z]+[0-9]*)>)",
            R"(vector.broadcast \1 : \3 to \2)");
    addRule("vector.extract", value + R"((\[[0-9]+\]) *: *)" + vector + " *$",
            R"(vector.extract \1\2 : \4 from \3)");
    addRule("vector.extractelement", value + R"(\[)" + value + R"( *: *index\] *: *)" + vector,
            R"(vector.extract \1[\2] : \4 from \3)");
    addRule("vector.insertelement",
            value + ", *" + value + R"(\[)" + value + R"( *: *index\] *: *)" + vector,
            R"(vector.insert \1, \2[\3] : \5 into \4)");
    addRule("bufferization.to_tensor", "(%[^:]+): *(memref<([^,>]+)(, *[0-9]+)?>) *$",
            R"(bufferization.to_tensor \1: \2 to tensor<\3>)");
    addRule("bufferization.to_buffer", "(%[^:]+): *" + memref,
            R"(bufferization.to_buffer \1: tensor<\3> to \2 \5)");
    addRule("linalg.init_tensor", R"(\[[0-9, ]*\])", "tensor.empty()");
    addRule("linalg.fill", R"(\()" + value + ", *" + value + R"(\) *: *([a-z0-9]+), *)" + memref,
            R"(linalg.fill ins(\1 : \3) outs(\2 : \4) \7)");
    addRule("linalg.elementwise", "<([a-z_]+)>",
            R"(linalg.elementwise kind=#linalg.elementwise_kind<\1>)");
    for (const std::string name :
         {"memref.alloc", "memref.alloca", "memref.load", "memref.store", "vector.load",
          "vector.store", "vector.maskedload", "vector.maskedstore"}) {
        const char* operands = "([(%][^:{=]*) ";
        const char* alignment = "alignment *= *([0-9]+) *";
        const char* nontemporal = "nontemporal *= *([a-z]+) *";
        addRule(name, fmt::format("{}{}:", operands, alignment),
                name + R"( \1 {alignment = \2} :)");
        addRule(name, fmt::format("{}{}:", operands, nontemporal),
                name + R"( \1 {nontemporal = \2} :)");
        addRule(name, fmt::format("{}{}{}:", operands, alignment, nontemporal),
                name + R"( \1 {alignment = \2, nontemporal = \3} :)");
    }
    for (const auto& [prefix, batch] : {std::pair{"", ""}, {"batch_", "b, "}})
        for (const char operand : {'a', 'b'})
            addRule(fmt::format("linalg.{}matmul_transpose_{}", prefix, operand), R"(ins *\()",
                    fmt::format("linalg.{0}matmul indexing_maps = ["
                                "affine_map<({1}m, n, k) -> ({1}{2})>, "
                                "affine_map<({1}m, n, k) -> ({1}{3})>, "
                                "affine_map<({1}m, n, k) -> ({1}m, n)>] ins(",
                                prefix, batch, operand == 'a' ? "k, m" : "m, k",
                                operand == 'a' ? "k, n" : "n, k"));
    return rules;
}

/// Before MLIR 19, `expand_shape` did not list the sizes of its result.
std::string addOutputShape(const std::string& operation) {
    static const llvm::Regex pattern(R"(^([^:]*\]\]) *(:.* into [a-z]+<(([0-9]+x)+)[a-z].*)$)");
    llvm::SmallVector<llvm::StringRef> groups;
    if (!pattern.match(operation, &groups))
        return operation;
    return fmt::format("{} output_shape [{}] {}", groups[1].str(),
                       llvm::join(llvm::split(groups[3].drop_back(), 'x'), ", "), groups[2].str());
}

class Respeller {
public:
    explicit Respeller(std::string_view text) : names_(listRenamedOperations()) {
        // Other dialects may have operations with these short names, but not beside such a header.
        const auto isOldHeader = [](const auto& line) {
            const llvm::StringRef code = llvm::StringRef(std::string_view(line)).ltrim();
            return code.starts_with("func @") || code.starts_with("func private @") ||
                   code.starts_with("builtin.func ");
        };
        if (std::ranges::any_of(std::views::split(text, '\n'), isOldHeader))
            names_.merge(listStandardDialectNames());
    }

    std::string respellLine(llvm::StringRef line) const {
        constexpr std::size_t maxMatchedLength = 2000; // Longer lines hold constants.
        llvm::StringRef code = line.ltrim();
        if (code.starts_with('%'))
            code = code.substr(code.find('=') + 1).ltrim();
        const llvm::StringRef oldName = code.take_while([](char character) {
            return llvm::isAlnum(character) || character == '_' || character == '.';
        });
        const llvm::StringRef operands = code.drop_front(oldName.size());
        if (oldName.empty() || operands.ltrim().starts_with('='))
            return line.str();
        const auto renaming = names_.find(std::string_view(oldName));
        const std::string name = renaming == names_.end() ? oldName.str() : renaming->second;
        std::string operation = name + operands.str();
        if (operation.size() <= maxMatchedLength) {
            const auto [firstRule, lastRule] = rules_.equal_range(name);
            for (const auto& [ruleName, rule] : std::ranges::subrange(firstRule, lastRule))
                operation = rule.pattern.sub(rule.replacement, operation);
            if (name.ends_with(".expand_shape"))
                operation = addOutputShape(operation);
        }
        return line.drop_back(code.size()).str() + operation;
    }

private:
    OperationNameTable names_;
    SyntaxRuleTable rules_ = listSyntaxRules();
};

} // namespace

std::string respellForMlir22(std::string_view text) {
    const Respeller respeller(text);
    std::vector<std::string> lines;
    for (const llvm::StringRef line : llvm::split(text, '\n'))
        lines.push_back(respeller.respellLine(line));
    return llvm::join(lines, "\n");
}

} // namespace lw
