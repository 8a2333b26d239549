#pragma once

#include "app/frontends/common/code_writer.h"

namespace polly {
class ScopStmt;
}

namespace lw {

/// Returns the code of `statement` in the order of Polly's code generator: scalar reads, then the
/// instructions, then scalar writes. Throws UnsupportedConstruct.
std::vector<std::string> liftStatementCode(polly::ScopStmt& statement);

} // namespace lw
