// The libFuzzer entry points. The environment variable LOOPWRIGHT_FUZZ selects the fuzz target.
#include "tests/fuzz/entries.h"
#include "tests/fuzz/mutator.h"

#include <algorithm>
#include <cstdlib>

namespace {

const lw::fuzz::FuzzTarget& getSelectedTarget() {
    static const char* const name = std::getenv("LOOPWRIGHT_FUZZ");
    return lw::fuzz::findFuzzTarget(name != nullptr ? name : "");
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming): libFuzzer requires these names.
extern "C" std::size_t LLVMFuzzerMutate(char* data, std::size_t size, std::size_t maxSize);

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
    lw::fuzz::runFuzzTarget(getSelectedTarget(), {data, size});
    return 0;
}

extern "C" std::size_t LLVMFuzzerCustomMutator(char* data, std::size_t size, std::size_t maxSize,
                                               unsigned seed) {
    lw::fuzz::Mutator mutator(seed, [](std::string text) {
        const std::size_t originalSize = text.size();
        text.resize(originalSize + 32);
        text.resize(LLVMFuzzerMutate(text.data(), originalSize, text.size()));
        return text;
    });
    const bool preservesJsonStructure = getSelectedTarget().takesJson && mutator.pickIndex(20) != 0;
    const std::string mutatedInput = preservesJsonStructure ? mutator.mutateJson({data, size})
                                                            : mutator.mutateText({data, size});
    return mutatedInput.copy(data, maxSize);
}
// NOLINTEND(readability-identifier-naming)
