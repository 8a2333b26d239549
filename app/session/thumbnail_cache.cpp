#include "app/session/thumbnail_cache.h"

#include "app/session/files.h"
#include "app/session/lesson_file.h"
#include "app/session/tools.h"
#include "model/support/errors.h"

#include <QCryptographicHash>
#include <QDir>
#include <QStandardPaths>
#include <nlohmann/json.hpp>

#include <algorithm>

namespace lw {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KernelThumbnail::Row, depth, text, isLoop, isIndependent,
                                   statement)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KernelThumbnail::Point, x, y, statements)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KernelThumbnail, rows, points, arrows)

namespace {

QDir getThumbnailDirectory() {
    return QStandardPaths::writableLocation(QStandardPaths::CacheLocation) + "/thumbnails";
}

std::filesystem::path getThumbnailCachePath(const std::filesystem::path& path) {
    const QByteArray hash = QCryptographicHash::hash(
        QByteArray::fromStdString(LOOPWRIGHT_VERSION "\n" + readBytes(path)),
        QCryptographicHash::Sha256);
    return getThumbnailDirectory().filesystemPath() / (hash.toHex().toStdString() + ".json");
}

} // namespace

std::optional<KernelThumbnail> findCachedThumbnail(const std::filesystem::path& path) {
    QFile file(getThumbnailCachePath(path));
    if (!file.open(QIODevice::ReadOnly))
        return std::nullopt;
    try {
        auto thumbnail = nlohmann::json::parse(file.readAll().toStdString()).get<KernelThumbnail>();
        const bool isValid = std::ranges::all_of(thumbnail.arrows, [&](const auto& arrow) {
            return std::max(arrow.first, arrow.second) < thumbnail.points.size();
        });
        return isValid ? std::optional(std::move(thumbnail)) : std::nullopt;
    } catch (const nlohmann::json::exception&) {
        return std::nullopt;
    }
}

KernelThumbnail createThumbnail(const std::filesystem::path& path,
                                const std::stop_token& stopToken) {
    const ReadOptions options{.runTool = runTool, .stopToken = stopToken};
    KernelThumbnail thumbnail = computeKernelThumbnail(
        isLessonFile(path)
            ? applyStageAnswer(openLessonKernel(path, options)->entries.front().kernel,
                               readLesson(path).stages.back())
            : makeBaselineVariant(openProgram(path, options)->entries.front().kernel));
    try {
        getThumbnailDirectory().mkpath(".");
        writeFile(getThumbnailCachePath(path), nlohmann::json(thumbnail).dump());
    } catch (const InputError&) { // NOLINT(bugprone-empty-catch): the next start computes it again
    }
    return thumbnail;
}

} // namespace lw
