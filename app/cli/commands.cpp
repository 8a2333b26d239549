#include "app/cli/commands.h"

#include "app/cli/invocation.h"
#include "model/support/errors.h"
#include "model/support/text.h"

#include <iostream>

namespace lw {
namespace {

Reply reportError(ExitStatus status, const std::exception& error) {
    std::cerr << "loopwright: " << replaceControlCharacters(error.what()) << '\n';
    return {status, "", {{"error", error.what()}}};
}

Reply dispatchCommand(const std::string& commandName, const Options& options) {
    static const std::map<std::string, Reply (*)(const Invocation&)> commandsByName{
        {"info", runInfoCommand},         {"check", runCheckCommand}, {"run", runMeasureCommand},
        {"optimize", runOptimizeCommand}, {"export", exportSchedule}, {"render", runRenderCommand},
        {"explain", runExplainCommand}};
    return catchErrors([&] {
        const Invocation invocation = createInvocation(options);
        Reply reply = commandsByName.at(commandName)(invocation);
        reply.json.update(invocation.commonJson);
        return reply;
    });
}

} // namespace

Reply catchErrors(const std::function<Reply()>& command) {
    try {
        return command();
    } catch (const InputError& error) {
        return reportError(ExitStatus::BadInput, error);
    } catch (const std::filesystem::filesystem_error& error) {
        return reportError(ExitStatus::BadInput, error);
    } catch (const std::exception& error) {
        return reportError(ExitStatus::Undecided, error);
    }
}

ExitStatus runCommand(const std::string& commandName, const Options& options) {
    const Reply reply = dispatchCommand(commandName, options);
    std::cout << (options.printsJson
                      ? reply.json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n'
                      : reply.text);
    return reply.status;
}

} // namespace lw
