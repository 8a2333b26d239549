#include "views/iterations/animation.h"

#include <QHash>
#include <QImage>
#include <QPainter>
#include <gif_lib.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <memory>
#include <stdexcept>

namespace lw {
namespace {

constexpr int gifColorCount = 256;
constexpr int transparentIndex = gifColorCount - 1;

const QRgb* getPixelRow(const QImage& image, int row) {
    return reinterpret_cast<const QRgb*>(image.constScanLine(row));
}

/// Returns the most frequent colours of `images`, exactly, so that flat areas keep their colour.
QList<QRgb> chooseGifPalette(const std::vector<QImage>& images) {
    QHash<QRgb, long> pixelCounts;
    for (const QImage& image : images)
        for (int row = 0; row < image.height(); ++row)
            for (int column = 0; column < image.width(); ++column)
                ++pixelCounts[getPixelRow(image, row)[column]];
    QList<QRgb> colors = pixelCounts.keys();
    std::ranges::sort(colors, {},
                      [&](QRgb color) { return std::pair(-pixelCounts.value(color), color); });
    // Of similar colours, which antialiasing produces by the hundred, keep the most frequent.
    constexpr QRgb similarityMask = 0xf8f8f8;
    QList<QRgb> palette;
    for (const QRgb color : colors)
        if (palette.size() < transparentIndex && std::ranges::none_of(palette, [&](QRgb chosen) {
                return ((chosen ^ color) & similarityMask) == 0;
            }))
            palette.push_back(color);
    return palette;
}

/// Returns the rectangle in which two images of one size differ, or else one pixel.
QRect findChangedRect(const QImage& lhs, const QImage& rhs) {
    QRect rect;
    for (int row = 0; row < lhs.height(); ++row) {
        const QRgb* lhsRow = getPixelRow(lhs, row);
        const QRgb* rhsRow = getPixelRow(rhs, row);
        if (std::memcmp(lhsRow, rhsRow, sizeof(QRgb) * lhs.width()) == 0)
            continue;
        for (int column = 0; column < lhs.width(); ++column)
            if (lhsRow[column] != rhsRow[column])
                rect |= QRect(column, row, 1, 1);
    }
    return rect.isEmpty() ? QRect(0, 0, 1, 1) : rect;
}

class GifWriter {
public:
    GifWriter(QByteArray& output, QSize size, QList<QRgb> palette)
        : file_(EGifOpen(&output, appendBytes, nullptr)), palette_(std::move(palette)) {
        if (!file_)
            throw std::bad_alloc();
        std::array<GifColorType, gifColorCount> colors{};
        std::ranges::transform(palette_, colors.begin(), [](QRgb color) {
            return GifColorType{static_cast<GifByteType>(qRed(color)),
                                static_cast<GifByteType>(qGreen(color)),
                                static_cast<GifByteType>(qBlue(color))};
        });
        const ColorMapObject colorMap{gifColorCount, 8, false, colors.data()};
        EGifSetGifVersion(file_.get(), true);
        checkStatus(EGifPutScreenDesc(file_.get(), size.width(), size.height(), 8, 0, &colorMap));
        constexpr std::string_view application = "NETSCAPE2.0";
        constexpr std::array<GifByteType, 3> loopForever{1, 0, 0};
        checkStatus(EGifPutExtensionLeader(file_.get(), APPLICATION_EXT_FUNC_CODE));
        checkStatus(EGifPutExtensionBlock(file_.get(), application.size(), application.data()));
        checkStatus(EGifPutExtensionBlock(file_.get(), loopForever.size(), loopForever.data()));
        checkStatus(EGifPutExtensionTrailer(file_.get()));
    }

    /// Writes only the pixels in which `frame` differs from the previous frame.
    void writeFrame(const QImage& frame, double milliseconds) {
        const QRect rect =
            previousFrame_.isNull() ? frame.rect() : findChangedRect(frame, previousFrame_);
        // Browsers slow down frames of less than 2 hundredths of a second.
        const GraphicsControlBlock control{
            DISPOSE_DO_NOT, false, std::max(2, static_cast<int>(std::lround(milliseconds / 10))),
            transparentIndex};
        std::array<GifByteType, 4> extension{};
        EGifGCBToExtension(&control, extension.data());
        checkStatus(EGifPutExtension(file_.get(), GRAPHICS_EXT_FUNC_CODE, extension.size(),
                                     extension.data()));
        checkStatus(EGifPutImageDesc(file_.get(), rect.x(), rect.y(), rect.width(), rect.height(),
                                     false, nullptr));
        QImage indices = frame.copy(rect).convertToFormat(QImage::Format_Indexed8, palette_);
        for (int row = 0; row < indices.height(); ++row) {
            GifPixelType* line = indices.scanLine(row);
            for (int column = 0; !previousFrame_.isNull() && column < rect.width(); ++column)
                if (getPixelRow(frame, rect.y() + row)[rect.x() + column] ==
                    getPixelRow(previousFrame_, rect.y() + row)[rect.x() + column])
                    line[column] = transparentIndex;
            checkStatus(EGifPutLine(file_.get(), line, rect.width()));
        }
        previousFrame_ = frame;
    }

private:
    struct FileCloser {
        void operator()(GifFileType* file) const { EGifCloseFile(file, nullptr); }
    };

    static int appendBytes(GifFileType* file, const GifByteType* bytes, int count) {
        static_cast<QByteArray*>(file->UserData)
            ->append(reinterpret_cast<const char*>(bytes), count);
        return count;
    }

    void checkStatus(int status) const {
        if (status == GIF_OK)
            return;
        const char* message = GifErrorString(file_->Error);
        throw std::runtime_error(std::string("cannot encode the GIF: ") +
                                 (message != nullptr ? message : "unknown giflib error"));
    }

    std::unique_ptr<GifFileType, FileCloser> file_; ///< Closing it writes the trailer.
    QList<QRgb> palette_;
    QImage previousFrame_;
};

} // namespace

QByteArray encodeAnimation(const Animation& animation) {
    constexpr double lastFrameMilliseconds = 1500;
    const auto paintImage = [](QImage image, const std::function<void(QPainter&)>& paint) {
        QPainter painter(&image);
        painter.setRenderHints(QPainter::Antialiasing | QPainter::TextAntialiasing);
        paint(painter);
        painter.end();
        return image;
    };
    QImage background(animation.size.toSize(), QImage::Format_RGB32);
    background.fill(Qt::white);
    background = paintImage(background, animation.paintBackground);
    const auto renderFrame = [&](std::size_t frame) {
        return paintImage(background,
                          [&](QPainter& painter) { animation.paintFrame(painter, frame); });
    };
    QByteArray bytes;
    {
        GifWriter writer(bytes, background.size(),
                         chooseGifPalette({renderFrame(0), renderFrame(animation.frameCount - 1)}));
        for (std::size_t frame = 0; frame < animation.frameCount; ++frame)
            writer.writeFrame(renderFrame(frame), frame + 1 == animation.frameCount
                                                      ? lastFrameMilliseconds
                                                      : animation.frameMilliseconds);
    }
    return bytes;
}

} // namespace lw
