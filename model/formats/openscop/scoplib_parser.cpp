#include "model/formats/openscop/scoplib_parser.h"

#include "model/formats/openscop/extensions.h"
#include "model/formats/openscop/relations.h"
#include "model/formats/openscop/scop_parser.h"
#include "model/support/limits.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>

namespace lw::openscop {
namespace {

/// The coefficients of the iterators and the parameters, and the constant.
using AffineRow = std::vector<long>;

class ScopLibParser {
public:
    explicit ScopLibParser(std::string_view text) : cursor_(text) {}

    Scop parse() {
        Scop scop;
        cursor_.readWord("SCoP");
        scop.lines.first = cursor_.getLine();
        scop.language = cursor_.readLine("the language");
        const auto [rowCount, columnCount] = readMatrixSizes();
        parameterCount_ = columnCount - 2;
        scop.context.parameterCount = parameterCount_;
        scop.context.parts.emplace_back(0, readConstraintRows(cursor_, rowCount, columnCount));
        if (readFlag("parameter names") && parameterCount_ > 0)
            scop.parameters = makeNamesExtension("strings", cursor_.readLineWords("parameters"));
        const std::size_t statementCount =
            cursor_.readCount("the number of statements", limits::maxStatements);
        while (scop.statements.size() < statementCount)
            scop.statements.push_back(readStatement());
        convertScalars(scop);
        scop.extensions.push_back(readArrayNames());
        scop.lines.last = cursor_.getLine();
        scop.endOffset = cursor_.getOffset() + cursor_.getRemainingText().size();
        return scop;
    }

private:
    bool readFlag(std::string_view subject) {
        return cursor_.readInteger(fmt::format("0 or 1, for the presence of {}", subject)) > 0;
    }

    std::pair<std::size_t, std::size_t> readMatrixSizes() {
        const std::size_t rowCount = cursor_.readCount("the number of rows", maxConstraintRows);
        const std::size_t columnCount =
            cursor_.readCount("the number of columns", limits::maxDimensions + parameterCount_ + 2);
        if (columnCount < parameterCount_ + 2)
            cursor_.throwInputError(fmt::format("expected at least {} columns, found {}",
                                                parameterCount_ + 2, columnCount));
        return {rowCount, columnCount};
    }

    MatrixRelation readDomain() {
        MatrixRelation domain{.type = RelationType::Domain, .parameterCount = parameterCount_};
        const std::size_t partCount = cursor_.readCount("the number of union parts", maxUnionParts);
        domain.line = cursor_.getLine();
        if (partCount == 0)
            cursor_.throwInputError("a union must have at least one part");
        while (domain.parts.size() < partCount) {
            const auto [rowCount, columnCount] = readMatrixSizes();
            if (domain.parts.empty())
                domain.outputCount = columnCount - parameterCount_ - 2;
            domain.parts.emplace_back(
                0, readConstraintRows(cursor_, rowCount, domain.outputCount + parameterCount_ + 2));
        }
        return domain;
    }

    /// Returns the first number of the row, and the others.
    std::pair<long, AffineRow> readAffineRow() {
        const std::vector<long> row = cursor_.readLineIntegers("a coefficient");
        if (const std::size_t columnCount = iteratorCount_ + parameterCount_ + 2;
            row.size() != columnCount)
            cursor_.throwInputError(
                fmt::format("expected a row of {} numbers, found {}", columnCount, row.size()));
        return {row.front(), AffineRow(row.begin() + 1, row.end())};
    }

    MatrixRelation makeFunction(RelationType type, const std::vector<AffineRow>& values) const {
        cursor_.checkCount(std::ssize(values), "the number of dimensions", limits::maxDimensions);
        MatrixRelation relation = makeAffineRelation(type, values, iteratorCount_, parameterCount_);
        relation.line = cursor_.getLine();
        return relation;
    }

    /// A row that starts with an array's identifier begins an access; one with 0 continues it.
    void readAccesses(RelationType type, ScopStatement& statement) {
        std::vector<std::vector<AffineRow>> accesses;
        for (std::size_t rowCount = readMatrixSizes().first; rowCount > 0; --rowCount) {
            auto [identifier, subscript] = readAffineRow();
            if (identifier != 0) {
                accesses.emplace_back(1, AffineRow(subscript.size())).front().back() = identifier;
                recordArrayName(identifier);
            } else if (accesses.empty()) {
                cursor_.throwInputError("the first row of the accesses names no array");
            }
            accesses.back().push_back(std::move(subscript));
        }
        cursor_.checkCount(std::ssize(accesses), "the number of accesses",
                           limits::maxAccessesPerStatement);
        for (const std::vector<AffineRow>& access : accesses)
            statement.accesses.push_back(makeFunction(type, access));
    }

    /// Most files name their arrays only in comments, such as "## A[i]".
    void recordArrayName(long identifier) {
        std::string_view comment = cursor_.getRemainingText();
        comment = comment.substr(0, comment.find('\n'));
        comment.remove_prefix(std::min(comment.find_first_not_of("# "), comment.size()));
        const std::string name(comment.begin(),
                               std::ranges::find_if_not(comment, isIdentifierCharacter));
        if (!name.empty())
            arrayNames_.emplace(identifier, name);
    }

    ScopStatement readStatement() {
        ScopStatement statement;
        const MatrixRelation& domain = statement.domain.emplace(readDomain());
        statement.lines.first = domain.line;
        iteratorCount_ = domain.outputCount;
        if (readFlag("a scattering function")) {
            std::vector<AffineRow> values(readMatrixSizes().first);
            for (AffineRow& value : values)
                value = readAffineRow().second;
            statement.scattering = makeFunction(RelationType::Scattering, values);
        }
        if (readFlag("accesses")) {
            readAccesses(RelationType::Read, statement);
            readAccesses(RelationType::Write, statement);
        }
        if (readFlag("a body")) {
            BodyText body;
            if (iteratorCount_ > 0)
                body.iterators = cursor_.readLineWords("the iterators");
            body.expression = cursor_.readLine("the body");
            statement.extensions.push_back(makeBodyExtension(body));
            statement.extensions.back().line = cursor_.getLine();
        }
        statement.lines.last = cursor_.getLine();
        return statement;
    }

    /// ScopLib writes the scalar `s` as `s[0]`.
    static void convertScalars(Scop& scop) {
        std::map<long, std::vector<MatrixRelation*>> accessesByArray;
        for (ScopStatement& statement : scop.statements)
            for (MatrixRelation& access : statement.accesses)
                accessesByArray[access.parts.front().rows.front().back()].push_back(&access);
        const auto hasZeroSubscript = [](const MatrixRelation* access) {
            const ConstraintRow& row = access->parts.front().rows.back();
            return access->outputCount == 2 && std::ranges::count(row, 0) == std::ssize(row) - 1;
        };
        for (const auto& [identifier, accesses] : accessesByArray) {
            if (!std::ranges::all_of(accesses, hasZeroSubscript))
                continue;
            for (MatrixRelation* access : accesses) {
                std::vector<ConstraintRow>& rows = access->parts.front().rows;
                rows.pop_back();
                rows.front().erase(rows.front().begin() + 2);
                access->outputCount = 1;
            }
        }
    }

    Extension readArrayNames() {
        while (!cursor_.peekWord().empty()) {
            if (cursor_.peekWord().starts_with("<arrays>"))
                return cursor_.readExtension();
            cursor_.readLine("");
        }
        return makeArraysExtension(arrayNames_);
    }

    TextCursor cursor_;
    std::size_t parameterCount_ = 0;
    std::size_t iteratorCount_ = 0;
    std::map<long, std::string> arrayNames_;
};

} // namespace

bool isScopLib(std::string_view text) {
    return TextCursor(text).peekWord() == "SCoP";
}

Scop parseScopLib(std::string_view text) {
    return ScopLibParser(text).parse();
}

} // namespace lw::openscop
