// The words of an explanation, which the window and the command line share.
#pragma once

#include "model/reports/explanation.h"

namespace lw {

/// Whether a nest or a step helps, as far as the measurement can tell.
enum class GainSign : std::uint8_t { Neutral, Positive, Negative };

struct GainText {
    GainSign sign = GainSign::Neutral;
    std::string label;    ///< A few words, such as "12× faster" or "within noise".
    std::string sentence; ///< The same with its evidence.
};

/// Such as "1.2 ms", with no more digits than a profile supports.
std::string formatRunTime(double seconds);

/// Like formatRunTime. An estimate from too few samples gives its upper bound, such as "<5 µs".
std::string formatTimeEstimate(const TimeEstimate& estimate);

/// Such as "52%" or "<1%".
std::string formatTimePercentage(double fraction);

/// Such as "S2" or "S0–S3, S5".
std::string formatStatementSet(const Kernel& kernel, const std::set<std::size_t>& statements);

GainText describeGain(const TimeComparison& times);
GainText describeContribution(const StepContribution& contribution);

/// Such as "Adds 17 KiB per thread for the pack k_pack."; empty if `buffers` is.
std::string describeAddedBuffers(const std::vector<TemporaryBuffer>& buffers);

struct ExplanationOverview {
    std::string headline; ///< Which nest or statement is hot.
    std::string details;  ///< What became of it, and the memory that all steps add.
    /// The time that belongs to no nest, and the limits of the profiles.
    std::vector<std::string> notes;
};

ExplanationOverview summarizeExplanation(const Explanation& explanation);

/// The whole explanation as plain text.
std::string formatExplanation(const Explanation& explanation);

} // namespace lw
