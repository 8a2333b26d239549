#include "views/common/icons.h"

#include <QGuiApplication>
#include <QIconEngine>
#include <QPainter>
#include <QPalette>
#include <QPixmapCache>
#include <QSvgRenderer>

#include <utility>

namespace lw {
namespace {

class TintedIconEngine : public QIconEngine {
public:
    explicit TintedIconEngine(QString path) : path_(std::move(path)) {}

    QIconEngine* clone() const override { return new TintedIconEngine(path_); }

    void paint(QPainter* painter, const QRect& rect, QIcon::Mode mode,
               QIcon::State state) override {
        painter->drawPixmap(
            rect, pixmap(rect.size() * painter->device()->devicePixelRatio(), mode, state));
    }

    QPixmap pixmap(const QSize& size, QIcon::Mode mode, QIcon::State /*state*/) override {
        const QColor color = QGuiApplication::palette().color(
            mode == QIcon::Disabled ? QPalette::Disabled : QPalette::Active,
            mode == QIcon::Selected ? QPalette::HighlightedText : QPalette::Text);
        const QString cacheKey =
            QString("%1 %2 %3 %4").arg(path_).arg(size.width()).arg(size.height()).arg(color.rgb());
        QPixmap result;
        if (size.isEmpty() || QPixmapCache::find(cacheKey, &result))
            return result;
        result = QPixmap(size);
        result.fill(Qt::transparent);
        QPainter painter(&result);
        QSvgRenderer renderer(path_);
        renderer.setAspectRatioMode(Qt::KeepAspectRatio);
        renderer.render(&painter);
        painter.setCompositionMode(QPainter::CompositionMode_SourceIn);
        painter.fillRect(result.rect(), color);
        painter.end();
        QPixmapCache::insert(cacheKey, result);
        return result;
    }

private:
    QString path_;
};

} // namespace

QIcon getIcon(const QString& name) {
    return QIcon(new TintedIconEngine(":/icons/" + name + ".svg"));
}

} // namespace lw
