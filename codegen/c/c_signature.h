// The names and arguments of a kernel's C function. They are valid, distinct identifiers, whatever
// names the input file uses.
#pragma once

#include "codegen/c/lowering.h"
#include "codegen/tasks/tasks.h"
#include "model/expression/c_text.h"

#include <set>

namespace lw {

struct CArgument {
    std::string name;
    std::string declaration;
};

class CSignature {
public:
    /// Must be called inside withBudget.
    CSignature(const Kernel& kernel, const TaskNest& nest);

    /// The parameters, then the run-time extents, then the arrays.
    const std::vector<CArgument>& getArguments() const { return arguments_; }
    const std::vector<RuntimeExtent>& getRuntimeExtents() const { return runtimeExtents_; }

    CText formatParameter(const std::string& name) const;
    const std::string& getBufferName(std::size_t bufferIndex) const {
        return bufferNames_[bufferIndex];
    }

    /// The names that a loop index or local variable must not have.
    const std::set<std::string>& getUsedNames() const { return usedNames_; }

private:
    std::string reserveName(const std::string& name);

    const Kernel& kernel_;

    std::set<std::string> usedNames_;
    std::vector<std::string> bufferNames_;
    std::vector<CArgument> arguments_;
    std::vector<RuntimeExtent> runtimeExtents_;
};

} // namespace lw
