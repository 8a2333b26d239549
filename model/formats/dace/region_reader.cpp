// Reads control flow: explicit regions, and the loops and branches recovered from a state machine.
#include "model/formats/dace/readers.h"
#include "model/support/limits.h"
#include "model/support/text.h"

namespace lw::dace {
namespace {

using Kind = Expression::Kind;

bool usesVariable(const Expression& expression, const Expression& variable) {
    return (expression.kind == Kind::Variable && expression.index == variable.index) ||
           std::ranges::any_of(expression.operands, [&](const Expression& operand) {
               return usesVariable(operand, variable);
           });
}

/// Builds a counted loop if the last statement of `body` increments a variable of `condition`. The
/// loop starts at that variable's current value.
Stmt buildLoop(const Expression& condition, StmtList body, const std::string& sourceLocation) {
    if (!body.empty() && body.back().kind == Stmt::Kind::Assign &&
        body.back().target.operands.empty() && usesVariable(condition, body.back().target)) {
        const Expression inductionVariable = body.back().target;
        if (const std::optional<long> step =
                computeLoopStep(body.back().value, inductionVariable)) {
            body.pop_back();
            return makeLoopStmt(inductionVariable, inductionVariable, condition, *step,
                                std::move(body), sourceLocation);
        }
    }
    return makeUnsupportedStmt("a while loop has no induction variable", {},
                               {makeBranchStmt(condition, std::move(body), {}, sourceLocation)},
                               sourceLocation);
}

/// Moves the assignment that initializes the induction variable from `precedingStmts` into `loop`.
/// Lifting would otherwise drop it as unused, even if the loop then turns out to be unsupported.
void absorbInitialization(StmtList& precedingStmts, Stmt& loop) {
    if (loop.kind != Stmt::Kind::Loop)
        return;
    for (auto stmt = precedingStmts.rbegin();
         stmt != precedingStmts.rend() && stmt->kind == Stmt::Kind::Assign &&
         stmt->unsupportedReason.empty() && stmt->target.operands.empty();
         ++stmt) {
        if (stmt->target.index == loop.target.index) {
            if (std::any_of(precedingStmts.rbegin(), stmt, [&](const Stmt& laterStmt) {
                    return usesVariable(stmt->value, laterStmt.target);
                }))
                return;
            loop.value = stmt->value;
            precedingStmts.erase(std::next(stmt).base());
            return;
        }
        if (usesVariable(stmt->value, loop.target))
            return;
    }
}

bool areComplementary(const Expression& lhs, const Expression& rhs) {
    const auto isNegation = [](const Expression& first, const Expression& second) {
        if (first.opcode == Operator::LogicalNot)
            return getStructuralKey(first.operands[0]) == getStructuralKey(second);
        return invertComparison(first.opcode) == second.opcode &&
               std::ranges::equal(first.operands, second.operands, {}, getStructuralKey,
                                  getStructuralKey);
    };
    return isNegation(lhs, rhs) || isNegation(rhs, lhs);
}

class RegionReader {
public:
    RegionReader(Scope& scope, const JsonField& region)
        : scope_(scope), region_(region), blocks_(region["nodes"].getElements()),
          edges_(blocks_.size()), predecessors_(blocks_.size()) {
        for (const JsonField& edge : region["edges"].getElements()) {
            const std::size_t source = parseNodeIndex(edge["src"], blocks_.size());
            edges_[source].push_back(
                {parseNodeIndex(edge["dst"], blocks_.size()), edge["attributes"]["data"]});
            predecessors_[edges_[source].back().target].push_back(source);
        }
    }

    StmtList read() {
        if (blocks_.empty())
            return {};
        computePostorder(findStartBlock());
        return readSequence(findStartBlock(), std::nullopt, 0);
    }

private:
    struct Edge {
        std::size_t target = 0;
        JsonField data;
    };
    using OptionalBlock = std::optional<std::size_t>;

    std::size_t findStartBlock() const {
        const auto isSource = [](const std::vector<std::size_t>& predecessors) {
            return predecessors.empty();
        };
        if (std::ranges::count_if(predecessors_, isSource) == 1)
            return std::ranges::find_if(predecessors_, isSource) - predecessors_.begin();
        const char* key = region_.hasKey("start_block") ? "start_block" : "start_state";
        return region_[key].getValue().is_null() ? 0 : parseNodeIndex(region_[key], blocks_.size());
    }

    /// Numbers the blocks in depth-first postorder, so that only back edges lead to a higher
    /// number.
    void computePostorder(std::size_t firstBlock) {
        postorderNumbers_.assign(blocks_.size(), 0);
        std::vector<bool> isVisited(blocks_.size());
        isVisited[firstBlock] = true;
        std::size_t count = 0;
        for (std::vector<std::pair<std::size_t, std::size_t>> stack{{firstBlock, 0}};
             !stack.empty();) {
            const auto [block, edgeIndex] = stack.back();
            ++stack.back().second;
            if (edgeIndex == edges_[block].size()) {
                postorderNumbers_[block] = ++count;
                stack.pop_back();
            } else if (const std::size_t nextBlock = edges_[block][edgeIndex].target;
                       !isVisited[nextBlock]) {
                isVisited[nextBlock] = true;
                stack.emplace_back(nextBlock, 0);
            }
        }
    }

    bool isBackEdge(std::size_t source, std::size_t target) const {
        return postorderNumbers_[source] != 0 &&
               postorderNumbers_[source] <= postorderNumbers_[target];
    }

    /// The first block at which the paths from `edges` join, or `stopBlock`, which closes the
    /// enclosing loop.
    OptionalBlock findJoinBlock(const std::vector<Edge>& edges, OptionalBlock stopBlock) const {
        std::map<std::size_t, std::size_t, std::greater<>> frontier;
        bool reachesStop = false;
        const auto visitBlock = [&](std::size_t block) {
            reachesStop |= block == stopBlock;
            if (block != stopBlock)
                frontier[postorderNumbers_[block]] = block;
        };
        for (const Edge& edge : edges)
            visitBlock(edge.target);
        while (frontier.size() > 1 && !reachesStop) {
            const std::size_t block = frontier.extract(frontier.begin()).mapped();
            reachesStop = edges_[block].empty();
            // A loop's body may be numbered after the loop's exit, so the body is skipped.
            for (const Edge& edge : edges_[block])
                if (edge.target == stopBlock ||
                    !(isBackEdge(block, edge.target) || isBlockInLoop(edge.target, block)))
                    visitBlock(edge.target);
        }
        return reachesStop || frontier.empty() ? stopBlock : frontier.begin()->second;
    }

    bool isBlockInLoop(std::size_t block, std::size_t header) const {
        return findLoopBlocks(header).contains(block);
    }

    std::set<std::size_t> findLoopBlocks(std::size_t header) const {
        std::set<std::size_t> loopBlocks{header};
        std::vector<std::size_t> worklist;
        std::ranges::copy_if(predecessors_[header], std::back_inserter(worklist),
                             [&](std::size_t source) { return isBackEdge(source, header); });
        while (!worklist.empty()) {
            const std::size_t nextBlock = worklist.back();
            worklist.pop_back();
            if (loopBlocks.insert(nextBlock).second)
                worklist.insert(worklist.end(), predecessors_[nextBlock].begin(),
                                predecessors_[nextBlock].end());
        }
        return loopBlocks;
    }

    Expression parseCondition(const Edge& edge) {
        const std::optional<JsonField> code = findAttribute(edge.data, "condition");
        return code ? parsePythonExpression(getPythonCode(*code), scope_.getCodeResolver())
                    : makeIntegerConstant(1);
    }

    StmtList readAssignments(const Edge& edge) {
        StmtList stmts;
        if (const std::optional<JsonField> assignments = findAttribute(edge.data, "assignments"))
            for (const auto& [name, text] : assignments->getMembers())
                stmts.push_back(scope_.assignSymbol(
                    name,
                    parsePythonExpression(text.getValue().is_string() ? text.getString()
                                                                      : text.getValue().dump(),
                                          scope_.getCodeResolver()),
                    scope_.getContext().displayAs(text.getPointer(),
                                                  blocks_[edge.target].getPointer())));
        return stmts;
    }

    StmtList readEdge(const Edge& edge, OptionalBlock stopBlock, std::size_t depth) {
        StmtList stmts = readAssignments(edge);
        appendStmts(stmts, readSequence(edge.target, stopBlock, depth + 1));
        return stmts;
    }

    /// Reads from `firstBlock` up to `stopBlock` or, if that is nullopt, to the end of the region.
    StmtList readSequence(std::size_t firstBlock, OptionalBlock stopBlock, std::size_t depth) {
        StmtList stmts;
        for (OptionalBlock block = firstBlock; block != stopBlock;) {
            if (!block || depth > limits::maxDimensions ||
                visitedBlocks_.size() >= 2 * blocks_.size())
                throw UnsupportedError(
                    "the control flow is not structured into loops and branches");
            visitedBlocks_.push_back(*block);
            block = readNextConstruct(*block, stopBlock, depth, stmts);
        }
        return stmts;
    }

    /// Appends `block`, or the loop or branch that it starts, to `stmts`. Returns the following
    /// block.
    OptionalBlock readNextConstruct(std::size_t block, OptionalBlock stopBlock, std::size_t depth,
                                    StmtList& stmts) {
        const std::vector<Edge>& edges = edges_[block];
        const std::string sourceLocation = blocks_[block].getPointer();
        StmtList blockStmts = readBlock(blocks_[block]);
        const bool isLoopHeader = std::ranges::any_of(
            predecessors_[block], [&](std::size_t source) { return isBackEdge(source, block); });
        const bool isTwoWayBranch = edges.size() == 2 && areComplementary(parseCondition(edges[0]),
                                                                          parseCondition(edges[1]));
        const auto recordConstruct = [&, firstVisit = std::ssize(visitedBlocks_)](
                                         const Stmt& stmt, OptionalBlock nextBlock) {
            const bool initializesSymbol =
                stmt.kind == Stmt::Kind::Loop &&
                getStructuralKey(stmt.value) != getStructuralKey(stmt.target);
            ReadContext& context = scope_.getContext();
            context.stateMachineConstructs[stmt.sourceLocation] = {
                region_.getPointer(),
                block,
                std::set<std::size_t>(visitedBlocks_.begin() + firstVisit, visitedBlocks_.end()),
                nextBlock,
                isLoopHeader,
                initializesSymbol ? context.routine.variables[stmt.target.index].name : ""};
        };
        if (isLoopHeader) {
            if (!isTwoWayBranch || !blockStmts.empty())
                throw UnsupportedError("a loop does not start with its exit test");
            const std::size_t bodyEdgeIndex = isBlockInLoop(edges[0].target, block) ? 0 : 1;
            const Expression condition = parseCondition(edges[bodyEdgeIndex]);
            addLoop(
                stmts,
                buildLoop(condition, readEdge(edges[bodyEdgeIndex], block, depth), sourceLocation),
                [&] {
                    return extractLoopRegion(region_.getValue(), block, findLoopBlocks(block));
                });
            recordConstruct(stmts.back(), edges[1 - bodyEdgeIndex].target);
            appendStmts(stmts, readAssignments(edges[1 - bodyEdgeIndex]));
            return edges[1 - bodyEdgeIndex].target;
        }
        appendStmts(stmts, std::move(blockStmts));
        if (edges.empty())
            return std::nullopt;
        if (isTwoWayBranch) {
            const OptionalBlock joinBlock = findJoinBlock(edges, stopBlock);
            Stmt branch = makeBranchStmt(
                parseCondition(edges[0]), {}, {},
                scope_.getContext().displayAs(edges[0].data.getPointer() + "/attributes/condition",
                                              sourceLocation));
            branch.body = readEdge(edges[0], joinBlock, depth);
            branch.elseBody = readEdge(edges[1], joinBlock, depth);
            recordConstruct(branch, joinBlock);
            stmts.push_back(std::move(branch));
            return joinBlock;
        }
        if (edges.size() > 1 || Polynomial(parseCondition(edges[0])).getConstant() != 1)
            throw UnsupportedError(
                "the conditions on a block's outgoing edges are not complementary");
        appendStmts(stmts, readAssignments(edges[0]));
        return edges[0].target;
    }

    /// `extractRegion` returns the loop's blocks, which expect the induction variable to be
    /// initialized.
    void addLoop(StmtList& stmts, Stmt loop, const std::function<Json()>& extractRegion) {
        absorbInitialization(stmts, loop);
        if (ReadContext& context = scope_.getContext();
            context.requestedSubgraphs.contains(loop.sourceLocation)) {
            OpaqueSubgraph subgraph{extractRegion()};
            scope_.bindNames(subgraph);
            if (loop.kind == Stmt::Kind::Loop)
                subgraph.initialValues[context.routine.variables[loop.target.index].name] =
                    loop.value;
            context.subgraphs.insert_or_assign(loop.sourceLocation, std::move(subgraph));
        }
        stmts.push_back(std::move(loop));
    }

    StmtList readBlock(const JsonField& block) {
        const std::string& type = block["type"].getString();
        if (type == "SDFGState")
            return readState(scope_, block);
        if (type == "LoopRegion")
            return readLoop(block);
        if (type == "ConditionalBlock")
            return readBranches(block["branches"].getElements(), 0, block.getPointer());
        if (type == "ControlFlowRegion" || type == "NamedRegion" || type == "FunctionCallRegion" ||
            type == "UnstructuredControlFlow")
            return RegionReader(scope_, block).read();
        throw UnsupportedError("the block type " + replaceControlCharacters(type) +
                               " is not supported");
    }

    StmtList readLoop(const JsonField& loop) {
        const auto readLoopStatement = [&](const char* key) {
            const std::optional<JsonField> code = findAttribute(loop, key);
            if (!code)
                return StmtList();
            const PythonAssignment assignment =
                parsePythonAssignment(getPythonCode(*code), scope_.getCodeResolver());
            return StmtList{
                scope_.assignSymbol(assignment.name, assignment.value, loop.getPointer())};
        };
        try {
            if (getAttributeFlag(loop, "inverted"))
                throw UnsupportedError("a do-while loop tests its condition after the body");
            StmtList stmts = readLoopStatement("init_statement");
            const Expression condition = parsePythonExpression(
                getPythonCode(loop["attributes"]["loop_condition"]), scope_.getCodeResolver());
            StmtList body = RegionReader(scope_, loop).read();
            appendStmts(body, readLoopStatement("update_statement"));
            addLoop(stmts, buildLoop(condition, std::move(body), loop.getPointer()), [&] {
                Json loopWithoutInit = loop.getValue();
                loopWithoutInit["attributes"].erase("init_statement");
                return wrapInRegion(loopWithoutInit);
            });
            return stmts;
        } catch (const UnsupportedError& error) {
            if (loop.getValue().dump().contains("ReturnBlock"))
                throw; // A return would also skip the code after the loop.
            OpaqueSubgraph subgraph{wrapInRegion(loop.getValue())};
            // Reading stopped midway, and what follows the loop may read the symbols that it sets.
            for (const std::string& name : collectAssignedNames(subgraph.region)) {
                if (!scope_.isDefined(name))
                    subgraph.untypedSymbols.insert(name);
                scope_.declareSymbol(name, ScalarType::Int64);
            }
            scope_.bindNames(subgraph);
            const Stmt opaqueStmt =
                buildOpaqueStmt(scope_, subgraph, error.what(), loop.getPointer());
            if (scope_.getContext().requestedSubgraphs.contains(loop.getPointer()))
                scope_.getContext().subgraphs.insert_or_assign(loop.getPointer(),
                                                               std::move(subgraph));
            return {opaqueStmt};
        }
    }

    StmtList readBranches(const std::vector<JsonField>& branches, std::size_t index,
                          const std::string& sourceLocation) {
        if (index == branches.size())
            return {};
        const std::vector<JsonField> conditionAndRegion = branches[index].getElements();
        if (conditionAndRegion.size() != 2)
            branches[index].throwInputError("expected a condition and a region");
        if (index > limits::maxNestingDepth)
            throw UnsupportedError("a conditional block has more than " +
                                   std::to_string(limits::maxNestingDepth) + " branches");
        if (conditionAndRegion[0].getValue().is_null())
            return RegionReader(scope_, conditionAndRegion[1]).read();
        Stmt branch = makeBranchStmt(
            parsePythonExpression(getPythonCode(conditionAndRegion[0]), scope_.getCodeResolver()),
            {}, {}, sourceLocation);
        branch.body = RegionReader(scope_, conditionAndRegion[1]).read();
        branch.elseBody = readBranches(branches, index + 1, sourceLocation);
        return {branch};
    }

    Scope& scope_;
    JsonField region_;
    std::vector<JsonField> blocks_;
    std::vector<std::vector<Edge>> edges_;
    std::vector<std::vector<std::size_t>> predecessors_;
    std::vector<std::size_t> postorderNumbers_;
    std::vector<std::size_t> visitedBlocks_; ///< In the order in which they were read.
};

} // namespace

StmtList readRegion(Scope& scope, const JsonField& region) {
    StmtList stmts = readZeroing(scope, region.getPointer());
    appendStmts(stmts, RegionReader(scope, region).read());
    if (scope.getContext().recordsGraphNames)
        scope.recordNames();
    return stmts;
}

} // namespace lw::dace
