#include "model/formats/c/c_source.h"

#include "model/support/errors.h"
#include "model/support/text.h"

#include <algorithm>

namespace lw {

const CKernel& findKernel(const CSource& source, const std::string& name) {
    const auto it = std::ranges::find(source.kernels, name, &CKernel::name);
    if (it == source.kernels.end())
        throw InputError("there is no kernel " + quoteExcerpt(name));
    return *it;
}

} // namespace lw
