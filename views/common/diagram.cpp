#include "views/common/diagram.h"

#include "model/support/errors.h"
#include "model/support/text.h"

#include <QBuffer>
#include <QClipboard>
#include <QGuiApplication>
#include <QImage>
#include <QMimeData>
#include <QPainter>
#include <QPdfWriter>
#include <QRegularExpression>
#include <QScreen>
#include <QSvgGenerator>

#include <cmath>
#include <set>

namespace lw {
namespace {

void paintDiagram(QPaintDevice& device, const Diagram& diagram, double scale = 1) {
    QPainter painter(&device);
    painter.setRenderHints(QPainter::Antialiasing | QPainter::TextAntialiasing);
    painter.scale(scale, scale);
    painter.fillRect(QRectF(QPointF(), diagram.size), Qt::white);
    diagram.paint(painter);
}

QImage rasterizeDiagram(const Diagram& diagram) {
    constexpr double maxPixelCount = 40e6;
    constexpr double maxSideLength = 32'000;
    const double scale =
        std::min({3.0, std::sqrt(maxPixelCount / (diagram.size.width() * diagram.size.height())),
                  maxSideLength / std::max(diagram.size.width(), diagram.size.height())});
    QImage image((diagram.size * scale).toSize(), QImage::Format_RGB32);
    image.fill(Qt::white);
    paintDiagram(image, diagram, scale);
    return image;
}

/// QSvgGenerator writes the requested family, which may be an alias that only fontconfig knows.
/// Replaces it with the font that the text was laid out in, and a generic CSS family.
QByteArray addGenericFontFamilies(QByteArray svg) {
    // Quotes in text content are escaped, so the pattern matches only attributes.
    static const QRegularExpression familyPattern("font-family=\"([^\"]*)\"");
    std::set<QString> families;
    for (const QRegularExpressionMatch& match : familyPattern.globalMatch(QString::fromUtf8(svg)))
        families.insert(match.captured(1));
    for (const QString& family : families) {
        const QFont font(family);
        const QFontMetricsF metrics(font);
        const bool isMonospace = metrics.horizontalAdvance('i') == metrics.horizontalAdvance('W');
        svg.replace(QString("font-family=\"%1\"").arg(family).toUtf8(),
                    QString("font-family=\"'%1', %2\"")
                        .arg(QFontInfo(font).family().remove('\'').toHtmlEscaped(),
                             isMonospace ? "monospace" : "sans-serif")
                        .toUtf8());
    }
    return svg;
}

/// Paints the diagram only when a program pastes it, in the format that it asks for.
class DiagramMimeData : public QMimeData {
public:
    explicit DiagramMimeData(Diagram diagram) : diagram_(std::move(diagram)) {}

    QStringList formats() const override { return {"application/x-qt-image", "image/svg+xml"}; }

protected:
    QVariant retrieveData(const QString& mimeType, QMetaType /*type*/) const override {
        if (!hasFormat(mimeType))
            return {};
        return mimeType == "image/svg+xml" ? QVariant(encodeDiagram(diagram_, "svg"))
                                           : QVariant(rasterizeDiagram(diagram_));
    }

private:
    Diagram diagram_;
};

} // namespace

QByteArray encodeDiagram(const Diagram& diagram, const std::string& format) {
    // Diagrams are laid out with the screen's font metrics.
    const int dotsPerInch = qRound(QGuiApplication::primaryScreen()->logicalDotsPerInch());
    QBuffer buffer;
    buffer.open(QIODevice::WriteOnly);
    if (format == "svg") {
        QSvgGenerator svg;
        svg.setOutputDevice(&buffer);
        svg.setTitle("Loopwright");
        svg.setResolution(dotsPerInch);
        svg.setSize(diagram.size.toSize());
        svg.setViewBox(QRectF(QPointF(), diagram.size));
        paintDiagram(svg, diagram);
    } else if (format == "pdf") {
        QPdfWriter pdf(&buffer);
        pdf.setResolution(dotsPerInch);
        pdf.setPageSize(
            QPageSize(diagram.size / dotsPerInch, QPageSize::Inch, {}, QPageSize::ExactMatch));
        pdf.setPageMargins({});
        paintDiagram(pdf, diagram);
    } else if (format == "png") {
        rasterizeDiagram(diagram).save(&buffer, "PNG");
    } else {
        throw InputError("a diagram can be .svg, .png or .pdf, not " + quoteExcerpt('.' + format));
    }
    return format == "svg" ? addGenericFontFamilies(buffer.data()) : buffer.data();
}

void copyDiagram(const Diagram& diagram) {
    QGuiApplication::clipboard()->setMimeData(new DiagramMimeData(diagram));
}

} // namespace lw
