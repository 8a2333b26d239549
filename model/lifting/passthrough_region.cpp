#include "model/lifting/passthrough_region.h"

#include "model/support/errors.h"
#include "model/support/text.h"

namespace lw {

std::optional<Expression> PassthroughRegion::translateExpression(const Expression& original) const {
    bool isComplete = true;
    Expression result = rewriteExpression(original, [&](const Expression& subexpression) {
        if (subexpression.kind != Expression::Kind::Variable)
            return subexpression;
        const auto it = bindings.find(subexpression.index);
        isComplete &= it != bindings.end();
        if (!isComplete)
            return subexpression;
        Expression lvalue = it->second.lvalue;
        if (it->second.isArray)
            lvalue.operands.append_range(subexpression.operands);
        return lvalue;
    });
    return isComplete ? std::optional(std::move(result)) : std::nullopt;
}

void PassthroughRegion::throwUnsupported(const std::string& reason) const {
    throw LimitExceeded(label +
                        " was not lifted, and cannot be copied into the new loops: " + reason);
}

void PassthroughRegion::throwUnavailableVariable(const std::string& name) const {
    throwUnsupported("the region reads " + quoteExcerpt(name) +
                     ", whose value the new loops do not preserve");
}

} // namespace lw
