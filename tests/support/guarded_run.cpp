#include "tests/support/guarded_run.h"

#include "tests/support/random_kernels.h"

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmath>
#include <cstring>

namespace lw::test {
namespace {

/// The value is nonzero unless it is a subscript. It is stored little-endian, as in the .npy files.
void storeRandomElement(const GuardedArray& array, char* element, Random& random) {
    const long integerValue =
        array.indexLimit > 0 ? random.generateInRange(0, static_cast<int>(array.indexLimit) - 1)
                             : random.generateInRange(1, 100) * (random.isOneIn(3) ? -1L : 1L);
    const double doubleValue = static_cast<double>(integerValue) / 49;
    const auto floatValue = static_cast<float>(doubleValue);
    const void* value =
        array.type == ScalarType::Float ? static_cast<const void*>(&floatValue) : &doubleValue;
    std::memcpy(element, isFloating(array.type) ? value : &integerValue, getByteSize(array.type));
}

/// Only called in a child process, so the memory is never unmapped.
std::vector<void*> allocateGuardedArrays(const GuardedRun& run, bool hasGuardAtEnd) {
    const auto pageSize = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
    Random random(run.sizes.front());
    std::vector<void*> baseAddresses;
    for (const GuardedArray& array : run.arrays) {
        const std::size_t byteCount = array.length * getByteSize(array.type);
        const std::size_t mappedSize = (byteCount + pageSize - 1) / pageSize * pageSize;
        char* base = static_cast<char*>(mmap(nullptr, mappedSize + 2 * pageSize, PROT_NONE,
                                             MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)) +
                     pageSize;
        mprotect(base, mappedSize, PROT_READ | PROT_WRITE);
        base += hasGuardAtEnd ? mappedSize - byteCount : 0;
        for (std::size_t offset = 0; offset < byteCount; offset += getByteSize(array.type))
            storeRandomElement(array, base + offset, random);
        baseAddresses.push_back(base);
    }
    return baseAddresses;
}

bool areArraysEqual(const GuardedArray& array, const void* expected, const void* actual,
                    double tolerance) {
    if (tolerance == 0 || !isFloating(array.type))
        return std::memcmp(expected, actual, array.length * getByteSize(array.type)) == 0;
    for (std::size_t index = 0; index < array.length; ++index) {
        const auto loadValue = [&](const void* base) {
            return array.type == ScalarType::Float ? static_cast<const float*>(base)[index]
                                                   : static_cast<const double*>(base)[index];
        };
        const double error = std::abs(loadValue(expected) - loadValue(actual));
        if (std::isnan(error) || error > tolerance * std::max(1.0, std::abs(loadValue(expected))))
            return false;
    }
    return true;
}

bool haveEqualResults(KernelEntryPoint expected, KernelEntryPoint actual, const GuardedRun& run,
                      double tolerance) {
    for (const bool hasGuardAtEnd : {true, false}) {
        std::vector<void*> expectedArrays = allocateGuardedArrays(run, hasGuardAtEnd);
        std::vector<void*> actualArrays = allocateGuardedArrays(run, hasGuardAtEnd);
        expected(run.sizes.data(), expectedArrays.data());
        actual(run.sizes.data(), actualArrays.data());
        for (std::size_t index = 0; index < expectedArrays.size(); ++index)
            if (run.arrays[index].isCompared &&
                !areArraysEqual(run.arrays[index], expectedArrays[index], actualArrays[index],
                                tolerance))
                return false;
    }
    return true;
}

} // namespace

std::string findFirstDifference(KernelEntryPoint expected, KernelEntryPoint actual,
                                const std::vector<GuardedRun>& runs, double tolerance) {
    auto* currentSize = static_cast<long*>(
        mmap(nullptr, sizeof(long), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
    const pid_t childPid = fork();
    if (childPid == 0) {
        alarm(60);
        for (const GuardedRun& run : runs) {
            *currentSize = run.sizes.front();
            if (!haveEqualResults(expected, actual, run, tolerance))
                _exit(1);
        }
        _exit(0);
    }
    int status = -1;
    waitpid(childPid, &status, 0);
    const long size = *currentSize;
    munmap(currentSize, sizeof(long));
    if (status == 0)
        return "";
    return WIFEXITED(status) ? fmt::format("results differ at size {}", size)
                             : fmt::format("signal {} at size {}", WTERMSIG(status), size);
}

} // namespace lw::test
