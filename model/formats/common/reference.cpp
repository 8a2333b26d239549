#include "model/formats/common/reference.h"

#include "model/formats/common/format.h"
#include "model/support/json_input.h"

namespace lw {

std::optional<ReferenceModule> buildReference(const Program& program, const Kernel& kernel,
                                              const ToolRunner& runTool,
                                              const std::stop_token& stopToken) {
    const auto hook = getFormat(program).buildReference;
    try {
        return hook != nullptr ? hook(program, kernel, runTool, stopToken) : std::nullopt;
    } catch (const InputError& error) {
        throw ReferenceUnavailable(error.what());
    } catch (const FrontendCrashed& error) {
        throw ReferenceUnavailable(error.what());
    } catch (const Json::exception&) {
        throw ReferenceUnavailable("the saved output of the front end is malformed");
    }
}

} // namespace lw
