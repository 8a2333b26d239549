#include "model/formats/openscop/extensions.h"

#include "model/formats/openscop/text_cursor.h"
#include "model/support/limits.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace lw::openscop {
namespace {

constexpr std::size_t maxListLength = 1'000'000;
constexpr std::string_view continuationText = "Further iterations of the preceding statement.";

// The bits of a directive in `loop`.
constexpr unsigned long parallelDirective = 1;
constexpr unsigned long vectorDirective = 4;
constexpr unsigned long userDirective = 8;

/// `declaration` may have the asterisks of a pointer.
std::optional<ScalarType> findElementType(std::string declaration) {
    std::ranges::replace(declaration, '*', ' ');
    std::vector<std::string> words;
    for (TextCursor cursor(declaration); !cursor.peekWord().empty();)
        if (std::string word = cursor.readWord(""); word != "const" && word != "restrict")
            words.push_back(std::move(word));
    if (words.size() > 1 && words.back() == "int")
        words.pop_back();
    const auto duplicates = std::ranges::unique(words); // "long long" is "long".
    words.erase(duplicates.begin(), duplicates.end());
    const std::string name = joinStrings(words, " ");
    for (unsigned index = 0; index <= std::to_underlying(ScalarType::Double); ++index)
        if (const auto type = static_cast<ScalarType>(index);
            getCTypeName(type) == (name == "char" ? "signed char" : name))
            return type;
    return std::nullopt;
}

void appendParallelLoops(const Extension& extension, std::size_t statementCount,
                         std::vector<LoopDirective>& directives) {
    TextCursor cursor(extension);
    for (std::size_t count = cursor.readCount("the number of loops", maxListLength); count > 0;
         --count) {
        LoopDirective directive;
        directive.dimensionName = cursor.readWord("the name of a loop");
        directive.statements.resize(cursor.readCount("the number of statements", maxListLength));
        for (std::size_t& statement : directive.statements)
            statement = static_cast<std::size_t>(cursor.readInteger("a statement's number")) - 1;
        std::erase_if(directive.statements,
                      [&](std::size_t statement) { return statement >= statementCount; });
        // An empty list of private variables is an empty line.
        if (cursor.peekWord().find_first_not_of("0123456789") != std::string_view::npos)
            cursor.readLine("the private variables");
        const unsigned long flags = cursor.readCount("a directive", maxListLength);
        if ((flags & userDirective) != 0)
            cursor.readLine("the text of a user directive");
        directive.annotations.isParallel = (flags & parallelDirective) != 0;
        if (directive.annotations.isParallel)
            directives.push_back(std::move(directive));
    }
}

void appendUnrolledLoops(const Extension& extension, std::size_t statementCount,
                         std::vector<LoopDirective>& directives) {
    for (TextCursor cursor(extension); cursor.readInteger("0 or 1, for a further loop") == 1;) {
        LoopDirective directive;
        directive.dimensionName = cursor.readWord("the name of a loop");
        directive.annotations.isJammed = cursor.readInteger("0 or 1, for unroll-and-jam") != 0;
        directive.annotations.unrollFactor = cursor.readInteger("an unroll factor");
        directive.statements.resize(statementCount);
        std::ranges::iota(directive.statements, std::size_t{0});
        if (directive.annotations.unrollFactor > 1)
            directives.push_back(std::move(directive));
    }
}

} // namespace

const Extension* findExtension(const std::vector<Extension>& extensions, std::string_view tag) {
    const auto match = std::ranges::find(extensions, tag, &Extension::tag);
    return match == extensions.end() ? nullptr : &*match;
}

std::vector<std::string> readNames(const Extension* extension) {
    std::vector<std::string> names;
    if (extension != nullptr)
        for (TextCursor cursor(*extension); !cursor.peekWord().empty();)
            names.push_back(cursor.readWord(""));
    return names;
}

Extension makeNamesExtension(std::string tag, const std::vector<std::string>& names) {
    return {std::move(tag), fmt::format("\n{}\n", joinStrings(names, " "))};
}

std::vector<std::string> readParameterNames(const Scop& scop) {
    if (!scop.parameters || scop.parameters->tag != "strings")
        return {};
    std::vector<std::string> names = readNames(&*scop.parameters);
    names.resize(names.size() < scop.context.parameterCount ? 0 : scop.context.parameterCount);
    return names;
}

bool isBodyExtension(const Extension& extension) {
    return extension.tag == "body" || extension.tag == "extbody";
}

BodyText readBodyText(const Extension& extension) {
    TextCursor cursor(extension);
    BodyText body;
    if (extension.tag == "extbody")
        for (auto& [start, length] : body.accessRanges.emplace(
                 cursor.readCount("the number of accesses", limits::maxAccessesPerStatement))) {
            start = cursor.readInteger("the start of an access");
            length = cursor.readInteger("the length of an access");
        }
    if (cursor.readCount("the number of iterators", limits::maxDimensions) > 0)
        body.iterators = cursor.readLineWords("the iterators");
    // Within a line of C, `#` can only be part of a literal.
    while (!cursor.peekWord().empty()) {
        const std::string_view text = cursor.getRemainingText();
        const std::string_view code = cursor.readLine("");
        body.expression.append(body.expression.empty() ? "" : " ");
        body.expression.append(code.contains('"') || code.contains('\'')
                                   ? trimWhitespace(text.substr(0, text.find('\n')))
                                   : code);
    }
    return body;
}

std::optional<BodyText> findBodyText(const ScopStatement& statement) {
    for (const std::string_view tag : {"body", "extbody"})
        if (const Extension* extension = findExtension(statement.extensions, tag))
            return readBodyText(*extension);
    return std::nullopt;
}

Extension makeBodyExtension(const BodyText& body) {
    std::string content = "\n";
    if (body.accessRanges) {
        content += fmt::format("# Accesses, each with its start and length\n{}\n",
                               body.accessRanges->size());
        for (const auto& [start, length] : *body.accessRanges)
            content += fmt::format("{} {}\n", start, length);
    }
    content += fmt::format("# Iterators\n{}\n", body.iterators.size());
    if (!body.iterators.empty())
        content += joinStrings(body.iterators, " ") + '\n';
    content += fmt::format("# Expression\n{}\n", body.expression);
    return {body.accessRanges ? "extbody" : "body", std::move(content)};
}

std::map<long, std::string> readArrayNames(const Scop& scop) {
    const Extension* extension = findExtension(scop.extensions, "arrays");
    if (extension == nullptr)
        return {};
    std::map<long, std::string> names;
    TextCursor cursor(*extension);
    for (std::size_t count = cursor.readCount("the number of arrays", maxListLength); count > 0;
         --count) {
        const long identifier = cursor.readInteger("an array's identifier");
        names.emplace(identifier, cursor.readWord("an array's name"));
    }
    return names;
}

Extension makeArraysExtension(const std::map<long, std::string>& names) {
    std::string content = fmt::format("\n{}\n", names.size());
    for (const auto& [identifier, name] : names)
        content += fmt::format("{} {}\n", identifier, name);
    return {"arrays", std::move(content)};
}

std::map<std::string, ScalarType> readElementTypes(const Scop& scop) {
    const Extension* extension = findExtension(scop.extensions, "symbols");
    if (extension == nullptr)
        return {};
    std::map<std::string, ScalarType> types;
    TextCursor cursor(*extension);
    for (std::size_t count = cursor.readCount("the number of symbols", maxListLength); count > 0;
         --count) {
        cursor.readWord("the kind of a symbol");
        cursor.readInteger("0 or 1, for a generated symbol");
        cursor.readInteger("the number of dimensions");
        const Extension identifier = cursor.readExtension();
        const Extension dataType = cursor.readExtension();
        cursor.readExtension(); // The scope.
        cursor.readExtension(); // The extent.
        if (const auto type = findElementType(joinStrings(readNames(&dataType), " ")))
            types.emplace(joinStrings(readNames(&identifier), " "), *type);
    }
    return types;
}

Extension makeSymbolsExtension(const std::vector<Array>& arrays) {
    std::string content = fmt::format("\n{}\n", arrays.size());
    for (const Array& array : arrays)
        content +=
            fmt::format("Array\n0\n{}\n<strings>\n{}\n</strings>\n<strings>\n{}\n</strings>\n"
                        "<null>\n</null>\n<null>\n</null>\n",
                        array.sizes.size(), array.label, getCTypeName(array.type));
    return {"symbols", std::move(content)};
}

std::vector<LoopDirective> readLoopDirectives(const Scop& scop) {
    std::vector<LoopDirective> directives;
    if (const Extension* extension = findExtension(scop.extensions, "loop"))
        appendParallelLoops(*extension, scop.statements.size(), directives);
    if (const Extension* extension = findExtension(scop.extensions, "pluto_unroll"))
        appendUnrolledLoops(*extension, scop.statements.size(), directives);
    return directives;
}

Extension makeLoopExtension(const std::vector<LoopDirective>& directives) {
    std::string content = fmt::format("\n{}\n", directives.size());
    for (const LoopDirective& directive : directives) {
        content += fmt::format("# Loop\n{}\n# Statements\n{}\n", directive.dimensionName,
                               directive.statements.size());
        for (const std::size_t statement : directive.statements)
            content += fmt::format("{}\n", statement + 1);
        content += fmt::format(
            "# Private variables\n{}\n# Directive: 1 is parallel, 4 is vector\n{}\n",
            directive.privateVariables.empty() ? "(null)"
                                               : joinStrings(directive.privateVariables, ","),
            (directive.annotations.isParallel ? parallelDirective : 0) |
                (directive.annotations.vectorWidth > 0 ? vectorDirective : 0));
    }
    return {"loop", std::move(content)};
}

bool isContinuationMarker(const Extension& extension) {
    return extension.tag == "comment" && trimWhitespace(extension.content) == continuationText;
}

Extension makeContinuationMarker() {
    return {"comment", fmt::format("\n{}\n", continuationText)};
}

} // namespace lw::openscop
