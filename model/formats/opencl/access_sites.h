// Relates the statements of a lifted kernel to the work-item's own, by the array and the source
// location of each access. Accesses that share both cannot be told apart, so the answers are
// conservative.
#pragma once

#include "model/formats/opencl/work_item.h"
#include "model/kernel/kernel.h"

#include <map>
#include <set>

namespace lw {

enum class Atomicity : std::uint8_t { Plain, Mixed, Atomic };

class AccessSites {
public:
    explicit AccessSites(const Routine& workItem);

    /// Whether none, some or all of the accesses of `statement` to `array` are atomic.
    Atomicity classifyAtomicity(const Statement& statement, const Array& array) const;

    /// Whether `statement` accesses `array` only where the data-dependent conditions around
    /// `barrier` hold.
    bool sharesGuards(const Statement& statement, const Array& array,
                      const Statement& barrier) const;

private:
    using Site = std::pair<std::string, std::string>;        ///< An array's name, and a location.
    using GuardPath = std::vector<const std::vector<Stmt>*>; ///< Branch arms, outermost first.

    void addStmts(const Routine& workItem, const std::vector<Stmt>& stmts, const GuardPath& guards,
                  const std::function<bool(const Expression&)>& dependsOnData);

    std::set<Site> atomicSites_;
    std::set<Site> plainSites_;
    std::map<Site, std::set<GuardPath>> siteGuards_;
    std::map<std::string, std::set<GuardPath>> barrierGuards_; ///< By location.
};

} // namespace lw
