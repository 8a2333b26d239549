#include "codegen/search/search_cache.h"

#include <QCryptographicHash>

#include <utility>

namespace lw {

SearchCache::SearchCache(const std::optional<SearchCheckpoint>& checkpoint,
                         std::function<void()> onReplayFinished)
    : checkpoint_(checkpoint.value_or(SearchCheckpoint())),
      onReplayFinished_(std::move(onReplayFinished)), isReplaying_(checkpoint.has_value()) {
    if (!checkpoint_.candidateCache)
        checkpoint_.candidateCache = std::make_shared<CandidateCache>();
}

std::optional<SearchCandidate> SearchCache::findOrBuildCandidate(
    const std::string& nestKey, const TuningChoices& choices,
    const std::function<std::optional<SearchCandidate>()>& buildCandidate) {
    CandidateCache& candidates = *checkpoint_.candidateCache;
    const std::pair key(nestKey, choices);
    if (const auto entry = candidates.find(key); entry != candidates.end())
        return entry->second;
    return candidates.emplace(key, buildCandidate()).first->second;
}

std::optional<double>
SearchCache::findOrMeasureSeconds(const std::string& nestKey, const std::vector<Step>& steps,
                                  double cutoffSeconds,
                                  const std::function<std::optional<double>()>& measureSeconds) {
    constexpr qsizetype keyByteCount = 8;
    const std::string keyText = nestKey + ':' + formatScript(steps);
    const std::string key =
        QCryptographicHash::hash(QByteArrayView(keyText), QCryptographicHash::Sha256)
            .first(keyByteCount)
            .toHex()
            .toStdString();
    if (const auto entry = checkpoint_.probeResults.find(key);
        entry != checkpoint_.probeResults.end()) {
        if (!entry->second.isLowerBound)
            return entry->second.seconds;
        if (entry->second.seconds >= cutoffSeconds)
            return std::nullopt;
    }
    const std::optional<double> seconds = measureSeconds();
    checkpoint_.probeResults[key] = {seconds.value_or(cutoffSeconds), !seconds};
    finishReplay();
    return seconds;
}

void SearchCache::finishReplay() {
    if (std::exchange(isReplaying_, false))
        onReplayFinished_();
}

} // namespace lw
