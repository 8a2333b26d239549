#include "model/polyhedral/isl_context.h"

#include "model/support/errors.h"
#include "model/support/watchdog.h"

#include <isl/ctx.h>
#include <isl/options.h>
#include <isl/val.h>

#include <algorithm>
#include <memory>
#include <string>

namespace lw {
namespace {

class ThreadIslContext {
public:
    struct Quota {
        unsigned long maxOperations = 0; ///< Zero for no limit.
        Watchdog::Clock::time_point deadline = Watchdog::noDeadline;
    };

    static ThreadIslContext& getInstance() {
        thread_local ThreadIslContext threadContext;
        return threadContext;
    }

    isl_ctx* getContext() const { return context_.get(); }
    const Quota& getQuota() const { return quota_; }

    /// Resets the operation count and the error state, and resumes isl unless a stop was requested.
    void resetQuota(const Quota& quota) {
        quota_ = quota;
        watchdog_.setDeadline(Watchdog::noDeadline);
        isl_ctx_set_max_operations(getContext(), quota.maxOperations);
        isl_ctx_reset_operations(getContext());
        isl_ctx_reset_error(getContext());
        isl_ctx_resume(getContext());
        watchdog_.setDeadline(quota.deadline);
        if (stopToken.stop_requested())
            isl_ctx_abort(getContext());
    }

    /// isl has no query for this state, but after an abort even a single allocation fails.
    bool isExhausted() const {
        isl_val* probe = isl_val_zero(getContext());
        const bool hasFailed = probe == nullptr;
        isl_val_free(probe);
        return hasFailed;
    }

    std::stop_token stopToken;

private:
    ThreadIslContext() { isl_options_set_on_error(getContext(), ISL_ON_ERROR_CONTINUE); }

    std::unique_ptr<isl_ctx, decltype(&isl_ctx_free)> context_{isl_ctx_alloc(), isl_ctx_free};
    Quota quota_;
    Watchdog watchdog_{[this] { isl_ctx_abort(getContext()); }};
};

} // namespace

isl_ctx* getIslContext() {
    return ThreadIslContext::getInstance().getContext();
}

void runWithinBudget(Budget budget, std::string_view taskName,
                     const std::function<void()>& function) {
    ThreadIslContext& threadContext = ThreadIslContext::getInstance();
    const ThreadIslContext::Quota outerQuota = threadContext.getQuota();
    threadContext.resetQuota(
        {budget.maxOperations,
         std::min(outerQuota.deadline, Watchdog::Clock::now() + budget.timeout)});
    std::exception_ptr exception;
    try {
        function();
    } catch (...) {
        exception = std::current_exception();
    }
    // With its quota exhausted, isl fails in arbitrary ways, so the exception does not identify the
    // cause.
    const bool wasExhausted = threadContext.isExhausted();
    threadContext.resetQuota(outerQuota);
    if (threadContext.stopToken.stop_requested())
        throw Cancelled();
    if (wasExhausted)
        throw LimitExceeded(std::string(taskName) + " is too complex for the solver's budget");
    if (exception)
        std::rethrow_exception(exception);
}

CancelScope::CancelScope(const std::stop_token& stopToken) {
    ThreadIslContext::getInstance().stopToken = stopToken;
    stopCallback_.emplace(stopToken, [context = getIslContext()] { isl_ctx_abort(context); });
}

CancelScope::~CancelScope() {
    stopCallback_.reset();
    ThreadIslContext::getInstance().stopToken = {};
    isl_ctx_resume(getIslContext());
}

} // namespace lw
