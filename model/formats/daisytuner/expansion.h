// The base class for expanding library nodes into loops.
#pragma once

#include "model/formats/daisytuner/containers.h"
#include "model/support/text.h"

namespace lw::daisytuner {

class LibraryNodeExpander {
public:
    using StmtList = std::vector<Stmt>;
    using Expressions = std::vector<Expression>;

    LibraryNodeExpander(const CodeNode& node, ContainerTable& containers,
                        const std::string& sourceLocation)
        : node_(node), libraryCode_(node.getLibraryCode()), containers_(containers),
          sourceLocation_(sourceLocation) {}

protected:
    [[noreturn]] void throwUnsupported() const {
        throw UnsupportedConstruct("the library node " +
                                   (libraryCode_.empty() ? "" : quoteExcerpt(libraryCode_) + ' ') +
                                   "is not understood");
    }

    Expression readIntegerAttribute(const std::string& name) const {
        return containers_.parseIntegerExpression(node_.field[name]);
    }

    Expressions readIntegerList(const JsonField& list) const {
        Expressions values;
        for (const JsonField& field : list.getElements())
            values.push_back(containers_.parseIntegerExpression(field));
        return values;
    }

    Expressions addInductionVariables(std::size_t count) {
        Expressions result;
        while (result.size() < count)
            result.push_back(
                containers_.addIntegerVariable(std::string(1, "ijklmn"[result.size() % 6])));
        return result;
    }

    StmtList buildLoopNest(const Expressions& inductionVariables, const Expressions& tripCounts,
                           StmtList body) const {
        for (std::size_t dimension = inductionVariables.size(); dimension-- > 0;)
            body = {makeLoopStmt(
                inductionVariables[dimension], makeIntegerConstant(0),
                makeBinary(inductionVariables[dimension], Operator::Less, tripCounts[dimension]), 1,
                std::move(body), sourceLocation_)};
        return body;
    }

    Stmt buildStore(const Expression& element, Expression value) const {
        return containers_.buildStore(element, std::move(value), sourceLocation_);
    }

    /// `sum = initialValue`, if that is given, and then `tripCount` iterations of `sum += term`.
    StmtList buildAccumulation(const Expression& sum, const std::optional<Expression>& initialValue,
                               const Expression& inductionVariable, const Expression& tripCount,
                               Expression term) const {
        StmtList stmts =
            buildLoopNest({inductionVariable}, {tripCount},
                          {buildStore(sum, makeBinary(sum, Operator::Add, std::move(term)))});
        if (initialValue)
            stmts.insert(stmts.begin(), buildStore(sum, *initialValue));
        return stmts;
    }

    const CodeNode& node_;
    std::string libraryCode_;
    ContainerTable& containers_;
    const std::string& sourceLocation_;
};

} // namespace lw::daisytuner
