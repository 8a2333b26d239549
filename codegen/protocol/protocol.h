// The messages between the application and its worker process: one JSON object per line.
#pragma once

#include "model/expression/scalar_type.h"

#include <string>
#include <vector>

namespace lw {

/// Ways to fill the arrays, in the order in which they are tried.
enum class InputGenerator : std::uint8_t {
    Positive,           ///< Between 0.5 and 1.5.
    DiagonallyDominant, ///< Symmetric and positive definite, so that solvers stay finite.
    Small,              ///< Far below one, so that products shrink. Integers are 1 to 6.
    MixedSign,          ///< Of either sign, so that conditions on data take both branches.
};

struct ArraySpec {
    ScalarType type = ScalarType::Double;
    std::vector<long> extents;
    long baseOffset = 0;    ///< The offset of the element whose subscripts are all zero.
    bool isWritten = false; ///< Written and live-out, unlike a scratch array.
    bool isScratch = false; ///< A kernel may read it before writing it, so it is refilled too.
    long indexLimit = 0;    ///< Unless zero, generated integers stay below it.
    std::string inputFile;  ///< A .npy file to use instead of the generator.
    /// Makes requests compare unequal once `inputFile` has changed.
    long inputModificationTime = 0;
    /// Unless empty, the bytes of a constant as hexadecimal digits. `inputFile` overrides them.
    std::string hexContents;
    std::string outputFile; ///< Where to save the contents after the first run.
    /// If not empty: the shape of both files, and the stride of each axis in the buffer, in
    /// elements.
    std::vector<long> fileShape;
    std::vector<long> fileStrides;
    /// Number of generated elements before and after the array, which detect out-of-bounds writes.
    long redZoneLength = 0;
    bool operator==(const ArraySpec&) const = default;
};

/// The source defines `void entry(const long* sizes, void** arrays)`.
inline constexpr const char* workerEntryName = "loopwright_entry";

/// Whether the worker profiles the kernel. LLVM IR must then have line tables.
enum class SamplingMode : std::uint8_t {
    None,
    FirstRun, ///< At a rate that is too low to affect the timing.
    Repeated, ///< At a high rate, until there are enough samples.
};

struct RunRequest {
    std::string source;
    std::vector<long> sizes;
    std::vector<ArraySpec> arrays;
    InputGenerator generator = InputGenerator::Positive;
    int threadCount = 1;
    bool isTimed = true;   ///< Repeat until the time is steady, unless the outputs are unusable.
    bool isProbe = false;  ///< A few runs suffice, and the outputs are not checked.
    bool isLlvmIr = false; ///< `source` is a ReferenceModule's IR instead of C.
    SamplingMode samplingMode = SamplingMode::None;
    bool reportsProgress = false; ///< See RunReport::elapsedSeconds.
};

/// The time that the calling thread spent at one source position, or in functions called from it.
struct LineSample {
    /// The line numbers in the main file, through all inlined calls, innermost first. Empty if the
    /// position is unknown.
    std::vector<unsigned> lines;
    double seconds = 0;
};

enum class OutputClass : std::uint8_t { Normal, Subnormal, NotFinite };

struct RunReport {
    enum class Stage : std::uint8_t {
        Ready,   ///< The worker has started, and warmed up its compiler.
        Running, ///< The code is compiled, and its first run begins.
        Sampled, ///< Some runs are done, and more follow.
        Finished,
        BadInput,
        Rejected, ///< The LLVM IR needs something that a kernel may not use.
        Failed,
    };
    Stage stage = Stage::Ready;
    std::string errorMessage;
    std::vector<double> runSeconds;   ///< The duration of each run.
    std::vector<std::string> digests; ///< One per array after the first run; empty if not written.
    bool isReproducible = true;       ///< The first and last runs produced equal outputs.
    OutputClass outputClass = OutputClass::Normal;
    std::vector<std::string> redZoneDigests; ///< Of each array's red zones after the first run.
    bool hasFallenBack = false; ///< A drop-in export ran the original loops, since a guard failed.
    /// Non-zero only in the progress reports of a first run that is too long to be repeated: the
    /// processor time of the calling thread in the timed region, a lower bound of `runSeconds[0]`.
    double elapsedSeconds = 0;
    std::vector<LineSample> lineSamples; ///< Only in the final report.
    std::size_t sampleCount = 0;
};

std::string encodeMessage(const RunRequest& request);
std::string encodeMessage(const RunReport& report);
RunRequest decodeRequest(const std::string& line);
RunReport decodeReport(const std::string& line);

} // namespace lw
