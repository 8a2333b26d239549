#include "model/formats/polly/kernel_to_jscop.h"

#include "model/formats/polly/jscop.h"
#include "model/kernel/body_parser.h"
#include "model/kernel/body_text.h"
#include "model/kernel/schedule_export.h"
#include "model/polyhedral/index_text.h"
#include "model/support/text.h"

#include <algorithm>
#include <cctype>

namespace lw {
namespace {

/// Puts LLVM's `%` before each identifier of `expression`.
std::string addValueSigils(const std::string& expression) {
    std::string text;
    for (const char character : expression) {
        const bool startsToken = text.empty() || !isIdentifierCharacter(text.back());
        if (startsToken && isIdentifierCharacter(character) &&
            std::isdigit(static_cast<unsigned char>(character)) == 0)
            text += '%';
        text += character;
    }
    return text;
}

Json serializeJscopArray(const Array& array) {
    Json sizes = Json::array();
    for (const std::optional<Affine>& size : array.sizes)
        sizes.push_back(
            size && !sizes.empty() ? addValueSigils(formatSizeExpression(*size, {}).text) : "*");
    const std::string type = isFloating(array.type)
                                 ? std::string(getCTypeName(array.type))
                                 : 'i' + std::to_string(8 * getByteSize(array.type));
    return {{"name", array.label}, {"sizes", sizes}, {"type", type}};
}

/// Returns null if the body would not round-trip: JSCoP has no unsigned types or indirect accesses.
Json serializeJscopBody(const Kernel& kernel, const Statement& statement) {
    const bool isExpressible = std::ranges::none_of(statement.accesses, [&](const Access& access) {
        return access.isIndirect || isUnsigned(kernel.arrays[access.array].type);
    });
    if (!statement.body || !isExpressible)
        return {};
    std::string text = joinStrings(formatBodyLines(kernel, statement, *statement.body), " ");
    try {
        parseBody(kernel, statement, text);
    } catch (const std::runtime_error&) {
        return {};
    }
    return text;
}

} // namespace

Json convertKernelToJscop(const Kernel& kernel) {
    Json document{
        {"name", kernel.name}, {"context", kernel.context.getText()}, {"arrays", Json::array()}};
    for (const Array& array : kernel.arrays)
        document["arrays"].push_back(serializeJscopArray(array));
    const std::vector<isl::map> scheduleMaps =
        computeTimeRelations(makeBaselineVariant(std::make_shared<const Kernel>(kernel)));
    for (std::size_t index = 0; const Statement& statement : kernel.statements) {
        const auto addStatementNames = [&](const isl::map& relation) {
            return withDomainNames(relation, statement.label, statement.iterators);
        };
        Json accesses = Json::array();
        for (const Access& access : statement.accesses)
            accesses.push_back(
                {{"kind", access.kind == AccessKind::Read ? "read" : "write"},
                 {"relation", formatIslObject(addStatementNames(*access.accessRelation)
                                                  .set_range_tuple(makeIslId(
                                                      kernel.arrays[access.array].label)))}});
        const isl::set domain =
            addStatementNames(
                callIsl(isl_map_from_domain, (*statement.domain).gist_params(*kernel.context)))
                .domain();
        document["statements"].push_back(
            {{"name", statement.label},
             {"domain", formatIslObject(domain)},
             {"schedule", formatIslObject(addStatementNames(scheduleMaps[index++]))},
             {"accesses", accesses}});
        document[jscopExtensionKey]["bodies"].push_back(serializeJscopBody(kernel, statement));
    }
    return document;
}

} // namespace lw
