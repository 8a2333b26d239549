// Each thread has its own isl context. All work in it is bounded and can be cancelled.
#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <stop_token>
#include <string_view>

struct isl_ctx;

namespace lw {

/// The calling thread's context.
isl_ctx* getIslContext();

/// The operation limit is deterministic across machines. A single operation can be very slow on
/// large numbers, so there is also a timeout.
struct Budget {
    unsigned long maxOperations = 0;
    std::chrono::milliseconds timeout;
};

inline constexpr Budget analysisBudget{60'000'000, std::chrono::seconds(20)};

/// For optional analyses.
inline constexpr Budget detailBudget{3'000'000, std::chrono::seconds(1)};

void runWithinBudget(Budget budget, std::string_view taskName,
                     const std::function<void()>& function);

/// Returns the result of `function`. Throws LimitExceeded, naming `taskName`, if isl exhausts
/// `budget` first, and Cancelled if the enclosing CancelScope is stopped.
template <class Function>
auto withBudget(Budget budget, std::string_view taskName, const Function& function) {
    std::optional<decltype(function())> result;
    runWithinBudget(budget, taskName, [&] { result.emplace(function()); });
    return std::move(result).value(); // NOLINT(bugprone-unchecked-optional-access): set or thrown
}

/// During this object's lifetime, a stop request aborts the isl operation running on this thread.
class CancelScope {
public:
    explicit CancelScope(const std::stop_token& stopToken);
    ~CancelScope();
    CancelScope(const CancelScope&) = delete;
    CancelScope& operator=(const CancelScope&) = delete;

private:
    std::optional<std::stop_callback<std::function<void()>>> stopCallback_;
};

} // namespace lw
