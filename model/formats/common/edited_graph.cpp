#include "model/formats/common/edited_graph.h"

#include "model/support/lenient_json.h"

#include <algorithm>

namespace lw {
namespace {

/// Its value is the number of a source node, or an object for a new node. It holds no string, which
/// a writer could mistake for a name.
constexpr const char* originKey = "@loopwright_origin";

/// Visits `value` if `isNode`, and then each object in an array inside it.
template <class Document, class Visitor>
void forEachGraphNode(Document& value, const Json::json_pointer& pointer, bool isNode,
                      const Visitor& visit) {
    if (isNode && value.is_object())
        visit(value, pointer);
    for (std::size_t index = 0; value.is_array() && index < value.size(); ++index)
        if (value[index].is_structured())
            forEachGraphNode(value[index], pointer / index, true, visit);
    if (value.is_object())
        for (auto member = value.begin(); member != value.end(); ++member)
            if (member->is_structured() && member.key() != originKey && member.key() != "edges" &&
                member.key() != "ranges")
                forEachGraphNode(*member, pointer / member.key(), false, visit);
}

} // namespace

WiderEditRequest::WiderEditRequest(std::set<std::string> newLocations)
    : std::runtime_error("more of the graph must be replaced"),
      locations(std::make_shared<const std::set<std::string>>(std::move(newLocations))) {}

void markSourceNodes(Json& document) {
    std::size_t nodeCount = 0;
    forEachGraphNode(document, Json::json_pointer(), true,
                     [&](Json& node, const Json::json_pointer&) { node[originKey] = nodeCount++; });
}

void markOrigin(Json& node, const EditedGraph& graph, const std::vector<const Stmt*>& stmts) {
    Json statements = Json::array();
    Json loops = Json::array();
    for (const Stmt* stmt : stmts)
        if (stmt->kind == Stmt::Kind::Loop) {
            const auto loop = graph.lowered.loops.find(stmt->target.index);
            const std::optional<ScheduleNode> range =
                loop == graph.lowered.loops.end() ? std::nullopt : loop->second.scheduleLoop;
            loops.push_back(range ? Json{range->begin, range->end, range->depth} : Json());
        } else if (stmt->kind == Stmt::Kind::Assign && !stmt->sourceLocation.empty()) {
            statements.push_back(std::stoul(stmt->sourceLocation));
        }
    node[originKey] = {{"statements", statements}, {"loops", loops}};
}

WrittenGraph collectOrigins(Json document, const Json& source) {
    std::vector<std::string> sourceLocations;
    forEachGraphNode(source, Json::json_pointer(), true,
                     [&](const Json&, const Json::json_pointer& pointer) {
                         sourceLocations.push_back(pointer.to_string());
                     });
    WrittenGraph result;
    forEachGraphNode(
        document, Json::json_pointer(), true, [&](Json& node, const Json::json_pointer& pointer) {
            WrittenNode& entry = result.nodes[pointer.to_string()];
            const Json& origin = getMemberOrNull(node, originKey);
            if (origin.is_number_unsigned() && origin.get<std::size_t>() < sourceLocations.size())
                entry.sourceLocation = sourceLocations[origin.get<std::size_t>()];
            for (const Json& statement : getArrayOrEmpty(origin, "statements"))
                entry.statements.push_back(statement.get<std::size_t>());
            for (const Json& loop : getArrayOrEmpty(origin, "loops"))
                entry.loops.push_back(
                    loop.is_null() ? std::nullopt
                                   : std::optional(ScheduleNode{loop[0].get<std::size_t>(),
                                                                loop[1].get<std::size_t>(),
                                                                loop[2].get<std::size_t>()}));
            node.erase(originKey);
        });
    result.document = std::make_shared<const Json>(std::move(document));
    return result;
}

} // namespace lw
