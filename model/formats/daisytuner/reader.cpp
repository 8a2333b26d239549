// Daisytuner's control flow -> Routine.
#include "model/formats/daisytuner/reader.h"

#include "model/formats/daisytuner/block_reader.h"
#include "model/formats/daisytuner/daisytuner.h"
#include "model/formats/daisytuner/symbolic.h"
#include "model/support/limits.h"
#include "model/support/text.h"

#include <algorithm>

namespace lw {
namespace daisytuner {
namespace {

using StmtList = std::vector<Stmt>;

void appendStmts(StmtList& stmts, StmtList newStmts) {
    std::ranges::move(newStmts, std::back_inserter(stmts));
}

/// Any map may run in parallel, unless its schedule type says otherwise.
bool isParallelLoop(const JsonField& loop) {
    if (!loop.hasKey("schedule_type"))
        return loop["type"].getString() == "map";
    const JsonField schedule = loop["schedule_type"];
    constexpr long parallelizerCategory = 1; // 0 is for offloading.
    if (schedule.hasKey("category"))
        return readInteger(schedule["category"]) <= parallelizerCategory;
    return schedule["value"].getString() == "CPU_PARALLEL" ||
           schedule["value"].getString() == "CUDA";
}

void markReductions(StmtList& stmts, const std::vector<std::size_t>& variables) {
    for (Stmt& stmt : stmts) {
        if (stmt.kind == Stmt::Kind::Assign)
            stmt.isReduction |= std::ranges::contains(variables, stmt.target.index);
        markReductions(stmt.body, variables);
        markReductions(stmt.elseBody, variables);
    }
}

/// Whether both branches assign 0 or 1 to the same scalar, which is how the format computes a
/// boolean.
bool assignsSameFlag(const StmtList& thenBody, const StmtList& elseBody) {
    const auto setsScalar = [](const StmtList& stmts) {
        return stmts.size() == 1 && stmts[0].kind == Stmt::Kind::Assign &&
               stmts[0].target.operands.empty() &&
               (equalsConstant(stmts[0].value, 0) || equalsConstant(stmts[0].value, 1));
    };
    return setsScalar(thenBody) && setsScalar(elseBody) &&
           thenBody[0].target.index == elseBody[0].target.index;
}

/// Builds a branch, or a single unconditional assignment if both branches assign the same flag.
Stmt buildBranchOrSelect(Expression condition, StmtList thenBody, StmtList elseBody,
                         const std::string& sourceLocation) {
    if (!assignsSameFlag(thenBody, elseBody))
        return makeBranchStmt(std::move(condition), std::move(thenBody), std::move(elseBody),
                              sourceLocation);
    const bool equalsCondition = isBooleanValued(condition) &&
                                 equalsConstant(thenBody[0].value, 1) &&
                                 equalsConstant(elseBody[0].value, 0);
    thenBody[0].value =
        equalsCondition ? condition : makeSelect(condition, thenBody[0].value, elseBody[0].value);
    thenBody[0].sourceLocation = sourceLocation;
    return std::move(thenBody[0]);
}

class ControlFlowReader {
public:
    ControlFlowReader(const JsonField& document, Routine& routine, PointsToMap& pointsToMap)
        : formatVersion_(detectFormatVersion(document)),
          containers_(document, routine, pointsToMap) {}

    /// The code after an early return may not run, so all of it becomes one opaque statement.
    StmtList readFunctionBody(const JsonField& root) {
        StmtList stmts;
        StmtList conditionalStmts;
        std::string firstReturnLocation;
        for (const auto& [node, sourceLocation] : getSequenceItems(root, "/root")) {
            if (firstReturnLocation.empty() && node["type"].getString() == "return") {
                containers_.recordAddresses(sourceLocation);
                if (node.hasKey("data") && !node["data"].getString().empty())
                    stmts.push_back(addReturnEffects(buildOpaqueStmt("the function returns a value",
                                                                     {node}, {}, sourceLocation)));
                break;
            }
            if (firstReturnLocation.empty() && computeUsage(node).hasReturn)
                firstReturnLocation = sourceLocation;
            appendStmts(firstReturnLocation.empty() ? stmts : conditionalStmts,
                        readControlNode(node, sourceLocation));
        }
        if (!firstReturnLocation.empty())
            stmts.push_back(addReturnEffects(buildOpaqueStmt("the function may return early", {},
                                                             std::move(conditionalStmts),
                                                             firstReturnLocation)));
        return stmts;
    }

private:
    /// Makes `returnStmt` access all escaping variables, so that no step moves an effect visible to
    /// the caller after the return.
    Stmt addReturnEffects(Stmt returnStmt) const {
        returnStmt.accessedVariables.append_range(containers_.findEscapingVariables());
        return returnStmt;
    }

    /// A sequence's children and transitions, in the order in which they run.
    static std::vector<std::pair<JsonField, std::string>>
    getSequenceItems(const JsonField& sequence, const std::string& sourceLocation) {
        const std::vector<JsonField> children = sequence["children"].getElements();
        std::vector<JsonField> transitions;
        if (sequence.hasKey("transitions")) {
            transitions = sequence["transitions"].getElements();
            if (transitions.size() != children.size())
                sequence["transitions"].throwInputError("must have one entry for each child");
        }
        std::vector<std::pair<JsonField, std::string>> items;
        for (std::size_t index = 0; index < children.size(); ++index) {
            items.emplace_back(children[index],
                               sourceLocation + "/children/" + std::to_string(index));
            if (!transitions.empty())
                items.emplace_back(transitions[index],
                                   sourceLocation + "/transitions/" + std::to_string(index));
        }
        return items;
    }

    StmtList readControlNode(const JsonField& node, const std::string& sourceLocation) {
        const std::string& type = node["type"].getString();
        containers_.recordAddresses(sourceLocation);
        if (type == "block")
            return readBlock(node, formatVersion_, containers_, sourceLocation);
        if (type == "transition" || type == "assignment_block")
            return readAssignments(node, sourceLocation);
        if (type == "sequence") {
            StmtList stmts;
            for (const auto& [item, itemLocation] : getSequenceItems(node, sourceLocation))
                appendStmts(stmts, readControlNode(item, itemLocation));
            return stmts;
        }
        if (type == "if_else")
            return readBranches(node, sourceLocation);
        if (type == "for" || type == "map" || type == "reduce")
            return {readLoop(node, sourceLocation)};
        // The construct that a jump exits is already opaque.
        if (type == "break" || type == "continue" || type == "return")
            return {buildOpaqueStmt("a break, continue or return interrupts the control flow",
                                    {node}, {}, sourceLocation)};
        if (type == "while")
            return {buildOpaqueStmt("a while loop has no known number of iterations", {},
                                    readLoopBody(node, sourceLocation), sourceLocation)};
        containers_.invalidatePointers(computeUsage(node).assignedContainers);
        return {buildOpaqueStmt("the node type " + quoteExcerpt(type) + " is not understood",
                                {node}, {}, sourceLocation)};
    }

    Stmt buildOpaqueStmt(const std::string& reason, const std::vector<JsonField>& fields,
                         StmtList nestedStmts, const std::string& sourceLocation) const {
        std::set<std::string> identifiers;
        for (const JsonField& field : fields)
            collectIdentifiers(field.getValue(), identifiers);
        return makeUnsupportedStmt(reason, containers_.findAccessedVariables(identifiers),
                                   std::move(nestedStmts), sourceLocation);
    }

    StmtList readAssignments(const JsonField& node, const std::string& sourceLocation) {
        StmtList stmts;
        for (const JsonField& field : node["assignments"].getElements()) {
            containers_.recordAddresses(field.getPointer());
            try {
                stmts.push_back(containers_.buildStore(
                    containers_.resolveScalar(field["symbol"]),
                    containers_.parseExpression(field["expression"]), sourceLocation));
            } catch (const UnsupportedConstruct& error) {
                stmts.push_back(buildOpaqueStmt(error.what(), {field}, {}, field.getPointer()));
                containers_.invalidatePointers({field["symbol"].getString()});
            }
        }
        return stmts;
    }

    StmtList readLoopBody(const JsonField& loop, const std::string& sourceLocation) {
        const std::set<std::string> assignedContainers =
            computeUsage(loop["root"]).assignedContainers;
        containers_.invalidatePointers(assignedContainers);
        StmtList body = readControlNode(loop["root"], sourceLocation + "/root");
        containers_.invalidatePointers(assignedContainers);
        return body;
    }

    Stmt readLoopHeader(const JsonField& node, const std::string& sourceLocation) const {
        const Expression inductionVariable = containers_.resolveScalar(node["indvar"]);
        if (computeUsage(node["root"]).hasLoopExit)
            throw UnsupportedConstruct("a break or a continue ends an iteration early");
        if (isUnsigned(inductionVariable.type) && getByteSize(inductionVariable.type) < 4)
            throw UnsupportedConstruct("the loop index is a narrow unsigned integer");
        if (node.hasKey("num_iterations"))
            return makeLoopStmt(inductionVariable, makeIntegerConstant(0),
                                makeBinary(inductionVariable, Operator::Less,
                                           containers_.parseExpression(node["num_iterations"])),
                                1, {}, sourceLocation);
        const std::optional<long> step =
            computeLoopStep(containers_.parseExpression(node["update"]), inductionVariable);
        if (!step)
            throw UnsupportedConstruct("the loop's step is not a constant");
        return makeLoopStmt(inductionVariable, containers_.parseIntegerExpression(node["init"]),
                            containers_.parseExpression(node["condition"]), *step, {},
                            sourceLocation);
    }

    Stmt readLoop(const JsonField& node, const std::string& sourceLocation) {
        Stmt stmt;
        try {
            stmt = readLoopHeader(node, sourceLocation);
        } catch (const UnsupportedConstruct& error) {
            std::vector<JsonField> headerFields;
            for (const char* key : {"indvar", "init", "condition", "update", "num_iterations"})
                if (node.hasKey(key))
                    headerFields.push_back(node[key]);
            return buildOpaqueStmt(error.what(), headerFields, readLoopBody(node, sourceLocation),
                                   sourceLocation);
        }
        containers_.enterLoop(node["indvar"].getString());
        stmt.body = readLoopBody(node, sourceLocation);
        containers_.leaveLoop();
        stmt.isParallel = isParallelLoop(node);
        if (stmt.isParallel) // Daisytuner gives each thread its own copy of these.
            stmt.privateVariables = containers_.takeLocalVariables(sourceLocation + "/root");
        if (stmt.isParallel && node.hasKey("reductions")) {
            std::set<std::string> reductionContainers;
            for (const JsonField& reduction : node["reductions"].getElements())
                reductionContainers.insert(reduction["container"].getString());
            markReductions(stmt.body, containers_.findAccessedVariables(reductionContainers));
        }
        return stmt;
    }

    StmtList readBranches(const JsonField& node, const std::string& sourceLocation) {
        node["branches"].checkElementCount(limits::maxDimensions);
        std::vector<JsonField> conditionFields;
        std::vector<StmtList> bodies;
        const std::map<std::string, Address> entryAddresses = containers_.getAddresses();
        for (const JsonField& branch : node["branches"].getElements()) {
            conditionFields.push_back(branch["condition"]);
            bodies.push_back(readControlNode(branch["root"], sourceLocation + "/branches/" +
                                                                 std::to_string(bodies.size()) +
                                                                 "/root"));
            containers_.restoreAddresses(entryAddresses);
        }
        containers_.invalidatePointers(computeUsage(node).assignedContainers);

        StmtList elseChain;
        std::vector<Expression> conditions;
        try {
            for (const JsonField& conditionField : conditionFields)
                conditions.push_back(containers_.parseExpression(conditionField));
        } catch (const UnsupportedConstruct& error) {
            for (StmtList& body : bodies)
                appendStmts(elseChain, std::move(body));
            return {buildOpaqueStmt(error.what(), conditionFields, std::move(elseChain),
                                    sourceLocation)};
        }
        // docc writes Python's `a < b` like this. The result is false for NaN, and the flag has no
        // other assignment whose value could remain.
        if (bodies.size() == 2 && assignsSameFlag(bodies[0], bodies[1]) &&
            containers_.countStores(bodies[0][0].target) == 2 &&
            isNegationIgnoringNan(conditions[0], conditions[1]))
            conditions[1] = makeIntegerConstant(1);
        for (std::size_t index = conditions.size(); index-- > 0;) {
            if (equalsConstant(conditions[index], 1) ||
                (index > 0 && isNegation(conditions[index - 1], conditions[index]))) {
                elseChain = std::move(bodies[index]);
                continue;
            }
            Stmt stmt = buildBranchOrSelect(conditions[index], std::move(bodies[index]),
                                            std::move(elseChain), sourceLocation);
            elseChain = {};
            elseChain.push_back(std::move(stmt));
        }
        return elseChain;
    }

    FormatVersion formatVersion_;
    ContainerTable containers_;
};

} // namespace

Routine readFunction(const Json& document, PointsToMap& pointsToMap) {
    const JsonField root(document);
    Routine routine{root["name"].getString()};
    routine.body = ControlFlowReader(root, routine, pointsToMap).readFunctionBody(root["root"]);
    return routine;
}

} // namespace daisytuner

Routine readDaisytuner(const Json& document) {
    daisytuner::PointsToMap unusedPointsToMap;
    return daisytuner::readFunction(document, unusedPointsToMap);
}

std::optional<bool> isDaisytunerMapParallel(const Json& node) {
    if (node.value("type", Json()) != "map")
        return std::nullopt;
    return daisytuner::isParallelLoop(JsonField(node));
}

} // namespace lw
