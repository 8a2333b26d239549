#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <string>

namespace lw {

/// libomp registers each process in a shared-memory file, and removes that only on a normal exit.
/// The file of a killed process may be empty, which crashes the next process with the same id.
inline void removeOpenMpRegistration(long processId) {
    const std::string name =
        "/__KMP_REGISTERED_LIB_" + std::to_string(processId) + '_' + std::to_string(getuid());
    shm_unlink(name.c_str());
}

} // namespace lw
