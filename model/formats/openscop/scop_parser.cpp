#include "model/formats/openscop/scop_parser.h"

#include "model/formats/openscop/scoplib_parser.h"
#include "model/support/errors.h"
#include "model/support/limits.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>

namespace lw::openscop {
namespace {

constexpr std::size_t maxScops = 1000;
constexpr std::size_t maxStatementExtensions = 1000;

/// Skips text between SCoPs, such as the messages that Clan prints with its output.
bool skipToStartTag(TextCursor& cursor) {
    while (!cursor.peekWord().empty() && !cursor.peekWord().starts_with(startTag))
        cursor.readLine("");
    return !cursor.peekWord().empty();
}

/// `sizes` is the line that precedes the rows.
void readUnionPart(TextCursor& cursor, const std::vector<long>& sizes, MatrixRelation& relation) {
    if (sizes.size() != 6)
        cursor.throwInputError(
            fmt::format("expected 6 numbers (rows, columns, output, input and local dimensions, "
                        "parameters), found {}",
                        sizes.size()));
    const auto getDimensionCount = [&](std::size_t index, std::string_view description) {
        return cursor.checkCount(sizes[index], description, limits::maxDimensions);
    };
    const std::array counts{getDimensionCount(2, "the number of output dimensions"),
                            getDimensionCount(3, "the number of input dimensions"),
                            getDimensionCount(5, "the number of parameters")};
    const std::size_t localCount = getDimensionCount(4, "the number of local dimensions");
    const std::size_t columnCount = counts[0] + counts[1] + counts[2] + localCount + 2;
    if (std::cmp_not_equal(sizes[1], columnCount))
        cursor.throwInputError(
            fmt::format("the matrix has {} columns, but its dimensions and parameters need {}",
                        sizes[1], columnCount));
    if (!relation.parts.empty() &&
        counts != std::array{relation.outputCount, relation.inputCount, relation.parameterCount})
        cursor.throwInputError("the parts of a union must have equal numbers of output "
                               "dimensions, input dimensions and parameters");
    relation.outputCount = counts[0];
    relation.inputCount = counts[1];
    relation.parameterCount = counts[2];
    const std::size_t rowCount =
        cursor.checkCount(sizes[0], "the number of rows", maxConstraintRows);
    relation.parts.emplace_back(localCount, readConstraintRows(cursor, rowCount, columnCount));
}

MatrixRelation readRelation(TextCursor& cursor) {
    const std::string keyword = cursor.readWord("the type of a relation");
    const auto* const match = std::ranges::find(relationKeywords, keyword);
    if (match == relationKeywords.end() && keyword != "UNDEFINED")
        cursor.throwInputError("expected the type of a relation, such as DOMAIN, found " +
                               quoteExcerpt(keyword));
    MatrixRelation relation{.line = cursor.getLine()};
    if (match != relationKeywords.end())
        relation.type = static_cast<RelationType>(match - relationKeywords.begin());
    constexpr std::string_view expectedSizes = "the sizes of a constraint matrix";
    const std::vector<long> sizes = cursor.readLineIntegers(expectedSizes);
    if (sizes.size() != 1) {
        readUnionPart(cursor, sizes, relation);
        return relation;
    }
    const std::size_t partCount =
        cursor.checkCount(sizes.front(), "the number of union parts", maxUnionParts);
    if (partCount == 0)
        cursor.throwInputError("a union must have at least one part");
    while (relation.parts.size() < partCount)
        readUnionPart(cursor, cursor.readLineIntegers(expectedSizes), relation);
    return relation;
}

ScopStatement readScopStatement(TextCursor& cursor) {
    ScopStatement statement;
    const std::size_t relationCount = cursor.readCount("the number of a statement's relations",
                                                       limits::maxAccessesPerStatement + 2);
    statement.lines.first = cursor.getLine();
    for (std::size_t index = 0; index < relationCount; ++index) {
        MatrixRelation relation = readRelation(cursor);
        if (relation.type >= RelationType::Read) {
            statement.accesses.push_back(std::move(relation));
            continue;
        }
        std::optional<MatrixRelation>& member =
            relation.type == RelationType::Domain ? statement.domain : statement.scattering;
        if (member || relation.type == RelationType::Context)
            throw InputError("a statement may have only one DOMAIN, one SCATTERING, and accesses",
                             {.line = relation.line});
        member = std::move(relation);
    }
    const std::size_t extensionCount =
        cursor.readCount("the number of a statement's extensions", maxStatementExtensions);
    while (statement.extensions.size() < extensionCount)
        statement.extensions.push_back(cursor.readExtension());
    statement.lines.last = cursor.getLine();
    return statement;
}

std::size_t inferParameterCount(const Scop& scop) {
    for (const ScopStatement& statement : scop.statements)
        if (statement.domain)
            return statement.domain->parameterCount;
    return 0;
}

Scop readScop(TextCursor& cursor) {
    Scop scop;
    scop.beginOffset = cursor.getOffset();
    scop.lines.first = cursor.getLine();
    cursor.acceptPrefix(startTag);
    scop.language = cursor.readLine("the language");
    // osl prints only a comment for a null context.
    const bool hasContext = cursor.peekWord() != "0" && cursor.peekWord() != "1";
    if (hasContext)
        scop.context = readRelation(cursor);
    if (scop.context.type != RelationType::Context ||
        scop.context.outputCount + scop.context.inputCount != 0)
        throw InputError("expected a CONTEXT without output and input dimensions",
                         {.line = scop.context.line});
    if (cursor.readInteger("0 or 1, for whether parameter names follow") > 0)
        scop.parameters = cursor.readExtension();
    const std::size_t statementCount =
        cursor.readCount("the number of statements", limits::maxStatements);
    while (scop.statements.size() < statementCount)
        scop.statements.push_back(readScopStatement(cursor));
    if (!hasContext) {
        scop.context.parameterCount = inferParameterCount(scop);
        scop.context.parts.emplace_back();
    }
    while (!cursor.acceptPrefix(endTag)) {
        if (cursor.peekWord().empty())
            cursor.throwInputError(fmt::format("the file ends before {}", endTag));
        scop.extensions.push_back(cursor.readExtension());
    }
    scop.endOffset = cursor.getOffset();
    scop.lines.last = cursor.getLine();
    return scop;
}

} // namespace

bool containsScop(std::string_view text) {
    TextCursor cursor(text);
    return isScopLib(text) || (text.contains(startTag) && skipToStartTag(cursor));
}

std::vector<Scop> parseScops(std::string_view text) {
    if (isScopLib(text))
        return {parseScopLib(text)};
    std::vector<Scop> scops;
    for (TextCursor cursor(text); skipToStartTag(cursor);) {
        cursor.checkCount(std::ssize(scops) + 1, "the number of SCoPs", maxScops);
        scops.push_back(readScop(cursor));
    }
    if (!scops.empty())
        return scops;
    TextCursor cursor(text);
    throw InputError(cursor.peekWord().empty()
                         ? "the file has no SCoP: it is empty, or has only comments"
                         : fmt::format("the file has no SCoP: expected {}, found {}", startTag,
                                       quoteExcerpt(cursor.readLine(""))));
}

std::vector<ConstraintRow> readConstraintRows(TextCursor& cursor, std::size_t rowCount,
                                              std::size_t columnCount) {
    std::vector<ConstraintRow> rows;
    while (rows.size() < rowCount) {
        const ConstraintRow& row = rows.emplace_back(cursor.readLineIntegers("a coefficient"));
        if (row.size() != columnCount)
            cursor.throwInputError(
                fmt::format("expected a row of {} numbers, found {}", columnCount, row.size()));
        if (row.front() != 0 && row.front() != 1)
            cursor.throwInputError(fmt::format(
                "a row must start with 0 (equality) or 1 (inequality), not {}", row.front()));
    }
    return rows;
}

} // namespace lw::openscop
