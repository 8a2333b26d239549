#include "model/formats/dace/dace.h"
#include "model/formats/dace/readers.h"
#include "model/support/lenient_json.h"

namespace lw {
namespace {

using PrivateVariablesByMap = std::map<std::string, std::vector<std::size_t>>;

/// Makes each map's temporaries private to the innermost of its loops.
void assignPrivateVariables(std::vector<Stmt>& stmts, PrivateVariablesByMap& privateVariables) {
    for (Stmt& stmt : stmts) {
        assignPrivateVariables(stmt.body, privateVariables);
        assignPrivateVariables(stmt.elseBody, privateVariables);
        if (const auto it = privateVariables.find(stmt.sourceLocation);
            stmt.kind == Stmt::Kind::Loop && it != privateVariables.end())
            stmt.privateVariables = std::move(privateVariables.extract(it).mapped());
    }
}

void convertBooleanStores(std::vector<Stmt>& stmts, const dace::ReadContext& context) {
    for (Stmt& stmt : stmts) {
        if (stmt.kind == Stmt::Kind::Assign)
            stmt.value = context.convertForTarget(stmt.target, stmt.value);
        convertBooleanStores(stmt.body, context);
        convertBooleanStores(stmt.elseBody, context);
    }
}

} // namespace

bool isDace(const Json& document) {
    return document.contains("type") && document["type"] == "SDFG";
}

std::optional<bool> isDaceMapParallel(const Json& node) {
    if (toDisplayText(node, "type") != "MapEntry")
        return std::nullopt;
    return dace::getAttributeText(JsonField(node), "schedule") != "Sequential";
}

void dace::readGraph(ReadContext& context, const Json& document) {
    const JsonField root(document);
    context.routine.name = dace::getAttributeText(root, "name", "program");
    context.dialect = getDialect(document);
    dace::Scope scope(context, root);
    try {
        context.routine.body = dace::readRegion(scope, root);
    } catch (const dace::UnsupportedError& error) {
        context.routine.body = {
            makeUnsupportedStmt(error.what(), scope.collectAllVariables(), {}, "")};
    }
    convertBooleanStores(context.routine.body, context);
    PrivateVariablesByMap privateVariables;
    for (const auto& [variable, maps] : context.enclosingMaps)
        if (!maps.empty())
            privateVariables[maps.back()].push_back(variable);
    assignPrivateVariables(context.routine.body, privateVariables);
}

ParsedGraph readDace(const Json& document) {
    dace::ReadContext context;
    dace::readGraph(context, document);
    return static_cast<ParsedGraph&&>(context);
}

} // namespace lw
