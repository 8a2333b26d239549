// Loops and branches as regions or, in a file without regions, as a state machine.
#include "model/formats/dace/nest_writer.h"
#include "model/formats/dace/python_text.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace lw::dace {
namespace {

class BlockWriter {
public:
    BlockWriter(NestContext& context, DataTable& data)
        : context_(context), exportContext_(context.graph.getContext()), data_(data) {}

    BlockSequence writeSequence(std::span<const Stmt> stmts) {
        writeStmts(stmts);
        if (result_.blocks.empty())
            appendEmptyState("empty");
        flushPendingEdge();
        return std::move(result_);
    }

private:
    void writeStmts(std::span<const Stmt> stmts) {
        std::vector<std::size_t> assignedSymbols;
        const auto isDataflow = [&](const Stmt& stmt) { return context_.nest.isDataflow(stmt); };
        for (auto stmt = stmts.begin(); stmt != stmts.end(); ++stmt)
            if (isDataflow(*stmt)) {
                const auto end = std::find_if_not(stmt, stmts.end(), isDataflow);
                StateBuilder state(makeLabel(getTaskletLabel(exportContext_, {stmt, end})));
                writeDataflow(context_, data_, state, {stmt, end});
                appendBlock(state.toJson());
                stmt = end - 1;
            } else if (!stmt->unsupportedReason.empty()) {
                StateBuilder state(makeLabel("kept"));
                writeOpaqueStmt(context_, data_, state, *stmt);
                appendBlock(state.toJson());
            } else if (stmt->kind == Stmt::Kind::Assign) {
                const std::string value = formatEdgeCode(stmt->value);
                addAssignment(declareSymbol(stmt->target.index), value);
                assignedSymbols.push_back(stmt->target.index);
            } else if (stmt->kind == Stmt::Kind::Loop) {
                writeLoop(*stmt);
            } else {
                writeBranch(*stmt);
            }
        for (const std::size_t symbol : assignedSymbols)
            context_.symbols.undefineSymbol(symbol);
    }

    std::string makeLabel(const std::string& stem) { return exportContext_.makeBlockLabel(stem); }

    std::string declareSymbol(std::size_t variable) {
        const Symbol symbol = context_.symbols.defineSymbol(variable);
        data_.getAttributes()["symbols"].emplace(symbol.name, symbol.dtype);
        return symbol.name;
    }

    std::string formatEdgeCode(const Expression& expression) {
        return formatPython(expression, CodeContext::Symbolic, [&](const Expression& variable) {
            return context_.nest.symbols.contains(variable.index)
                       ? context_.symbols.getSymbol(variable.index).name
                       : data_.getContainer(variable.index).name;
        });
    }

    void addEdge(std::size_t source, std::size_t target, const std::string& condition = "1",
                 const Json& assignments = Json::object()) {
        result_.edges.push_back(makeTransitionJson(source, target, condition, assignments));
    }

    void appendBlock(Json block) {
        const std::size_t index = result_.blocks.size();
        block["id"] = index;
        result_.blocks.push_back(std::move(block));
        if (index > 0)
            addEdge(result_.lastBlock, index, std::exchange(pendingCondition_, "1"),
                    std::exchange(pendingAssignments_, Json::object()));
        result_.lastBlock = index;
    }

    void appendEmptyState(const std::string& stem) {
        appendBlock(StateBuilder(makeLabel(stem)).toJson());
    }

    /// Makes the next edge unconditional and free of assignments.
    void flushPendingEdge() {
        if (result_.blocks.empty() || pendingCondition_ != "1" || !pendingAssignments_.empty())
            appendEmptyState("state");
    }

    void addAssignment(const std::string& name, const std::string& value) {
        flushPendingEdge();
        pendingAssignments_[name] = value;
    }

    Json buildRegion(const std::string& type, const std::string& label,
                     const std::vector<Stmt>& stmts) {
        data_.getAttributes()[exportContext_.syntax.regionsAttribute] = true;
        BlockSequence body = BlockWriter(context_, data_).writeSequence(stmts);
        return {{"type", type},
                {"attributes", Json::object()},
                {"nodes", std::move(body.blocks)},
                {"edges", std::move(body.edges)},
                {"collapsed", false},
                {"label", label},
                {"id", nullptr},
                {"start_block", 0}};
    }

    void writeLoop(const Stmt& loop) {
        const std::string start = formatEdgeCode(loop.value);
        const std::string end = formatEdgeCode(loop.condition.operands[1]);
        const std::string name = declareSymbol(loop.target.index);
        const std::string condition = fmt::format("({} <= {})", name, end);
        const std::string next = fmt::format("({} + {})", name, loop.step);
        std::size_t header = 0;
        if (exportContext_.syntax.regionsAttribute.empty()) {
            addAssignment(name, start);
            appendEmptyState("for_" + name);
            header = result_.lastBlock;
            pendingCondition_ = condition;
            writeStmts(loop.body);
            flushPendingEdge();
            addEdge(result_.lastBlock, header, "1", {{name, next}});
            result_.lastBlock = header;
            pendingCondition_ = "(not " + condition + ')';
        } else {
            Json region = buildRegion("LoopRegion", makeLabel("for_" + name), loop.body);
            region["attributes"] = {{"update_statement", makeCodeJson(name + " = " + next)},
                                    {"init_statement", makeCodeJson(name + " = " + start)},
                                    {"loop_condition", makeCodeJson(condition)},
                                    {"loop_variable", name}};
            appendBlock(std::move(region));
            header = result_.lastBlock;
        }
        markOrigin(result_.blocks[header], exportContext_.graph, {&loop});
        context_.symbols.undefineSymbol(loop.target.index);
    }

    void writeBranch(const Stmt& branch) {
        const std::string condition = formatEdgeCode(branch.condition);
        if (!exportContext_.syntax.regionsAttribute.empty()) {
            const std::string label = makeLabel("if");
            Json branches = Json::array();
            branches.push_back(Json::array(
                {makeCodeJson(condition),
                 buildRegion("ControlFlowRegion", makeLabel(label + "_body"), branch.body)}));
            if (!branch.elseBody.empty())
                branches.push_back(Json::array(
                    {nullptr, buildRegion("ControlFlowRegion", makeLabel(label + "_else"),
                                          branch.elseBody)}));
            return appendBlock({{"type", "ConditionalBlock"},
                                {"attributes", Json::object()},
                                {"collapsed", false},
                                {"label", label},
                                {"id", nullptr},
                                {"branches", std::move(branches)}});
        }
        appendEmptyState("if");
        const std::size_t header = result_.lastBlock;
        pendingCondition_ = condition;
        writeStmts(branch.body);
        flushPendingEdge();
        const std::size_t lastThenBlock = std::exchange(result_.lastBlock, header);
        pendingCondition_ = "(not " + condition + ')';
        writeStmts(branch.elseBody);
        if (!branch.elseBody.empty())
            flushPendingEdge();
        appendEmptyState("endif");
        addEdge(lastThenBlock, result_.lastBlock);
    }

    NestContext& context_;
    ExportContext& exportContext_;
    DataTable& data_;
    BlockSequence result_;
    // These belong to the edge out of the last block.
    std::string pendingCondition_ = "1";
    Json pendingAssignments_ = Json::object();
};

} // namespace

BlockSequence writeBlocks(NestContext& context, DataTable& data, std::span<const Stmt> stmts) {
    return BlockWriter(context, data).writeSequence(stmts);
}

} // namespace lw::dace
