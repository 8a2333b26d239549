#include "views/help/start_cards.h"

#include "views/common/icons.h"
#include "views/help/thumbnail_painter.h"

#include <QDir>
#include <QKeyEvent>
#include <QTextLayout>

namespace lw {
namespace {

constexpr int cardPadding = 10;
constexpr double thumbnailLineCount = 7.5; ///< The height of a thumbnail, in lines of text.

/// Returns the length of the longest prefix of whole words of `text` that fits in `width`.
int measureFirstLine(const QString& text, const QFont& font, double width) {
    QTextLayout textLayout(text, font);
    textLayout.beginLayout();
    QTextLine line = textLayout.createLine();
    line.setLineWidth(width);
    textLayout.endLayout();
    return line.textLength();
}

} // namespace

StartButton::StartButton(const QString& title, const QString& description) {
    setTitle(title);
    setCursor(Qt::PointingHandCursor);
    setAttribute(Qt::WA_Hover);
    setAccessibleDescription(description);
    setToolTip(escapeTooltip(description));
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
}

void StartButton::setTitle(const QString& title) {
    title_ = title;
    setText(escapeMnemonics(title));
}

void StartButton::keyPressEvent(QKeyEvent* event) {
    if (event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter)
        click();
    else
        QAbstractButton::keyPressEvent(event);
}

CommandButton::CommandButton(const QIcon& buttonIcon, const QString& title)
    : StartButton(title, {}) {
    setIcon(buttonIcon);
}

QSize CommandButton::sizeHint() const {
    return {0, qRound(getLineHeight(font())) + 2 * cardPadding};
}

void CommandButton::paintEvent(QPaintEvent* /*event*/) {
    const Theme theme(palette());
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    drawCard(painter, QRectF(rect()).adjusted(0.5, 0.5, -0.5, -0.5),
             isHighlighted() ? theme.tintColor(theme.accentColor, 0.12) : theme.background,
             QPen(isHighlighted() ? theme.accentColor : theme.lineColor), 6);
    const int iconLength = height() - 2 * cardPadding + 2;
    icon().paint(&painter, QRect(cardPadding, cardPadding - 1, iconLength, iconLength));
    drawTextLine(painter, rect().adjusted(iconLength + 2 * cardPadding, 0, -cardPadding, 0),
                 getTitle(), theme.font, theme.text);
}

ExampleCard::ExampleCard(ExampleEntry entry)
    : StartButton(entry.title, entry.description), entry_(std::move(entry)) {
    setObjectName(entry_.title);
}

void ExampleCard::setThumbnail(KernelThumbnail thumbnail) {
    thumbnail_ = std::move(thumbnail);
    thumbnailPixmap_ = QPixmap();
    update();
}

QSize ExampleCard::sizeHint() const {
    const double lineHeight = getLineHeight(font());
    return {qRound(16 * lineHeight),
            qRound((thumbnailLineCount + 3) * lineHeight) + 4 * cardPadding};
}

QPixmap ExampleCard::renderThumbnail(QSize boxSize) const {
    QPixmap pixmap(boxSize * devicePixelRatio());
    pixmap.setDevicePixelRatio(devicePixelRatio());
    pixmap.fill(Qt::transparent);
    const Theme theme(palette());
    const QRect box(QPoint(), boxSize);
    QPainter painter(&pixmap);
    painter.setRenderHint(QPainter::Antialiasing);
    if (thumbnail_) {
        paintThumbnail(painter, theme, box, *thumbnail_);
    } else {
        const int iconSize = boxSize.height() / 3;
        const QSize inset = (boxSize - QSize(iconSize, iconSize)) / 2;
        painter.setOpacity(0.15);
        getIcon("list-nested")
            .paint(&painter,
                   box.adjusted(inset.width(), inset.height(), -inset.width(), -inset.height()));
    }
    return pixmap;
}

void ExampleCard::paintEvent(QPaintEvent* /*event*/) {
    const Theme theme(palette());
    const double lineHeight = getLineHeight(theme.font);
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    const QRectF cardBox = QRectF(rect()).adjusted(1.5, 1.5, -1.5, -1.5);
    const QRect thumbnailBox(cardPadding + 2, cardPadding, width() - 2 * cardPadding - 4,
                             qRound(thumbnailLineCount * lineHeight));
    const int captionTop = thumbnailBox.bottom() + cardPadding;
    drawCard(painter, cardBox, theme.background, Qt::NoPen, 8);
    painter.setClipRect(rect().adjusted(0, captionTop, 0, 0));
    drawCard(painter, cardBox,
             isHighlighted() ? theme.tintColor(theme.accentColor, 0.12) : theme.cardColor,
             Qt::NoPen, 8);
    painter.setClipping(false);
    drawCard(painter, cardBox, Qt::transparent,
             isHighlighted() ? QPen(theme.accentColor, 1.5) : QPen(theme.lineColor), 8);
    if (thumbnailPixmap_.size() != thumbnailBox.size() * devicePixelRatio())
        thumbnailPixmap_ = renderThumbnail(thumbnailBox.size());
    painter.drawPixmap(thumbnailBox.topLeft(), thumbnailPixmap_);

    const QFont smallFont = makeSmaller(theme.font);
    QRectF lineBox(thumbnailBox.left(), captionTop + cardPadding - 2, thumbnailBox.width(),
                   lineHeight);
    const QFont titleFont = makeBold(theme.font);
    drawTextLine(painter, lineBox, entry_.title, titleFont, theme.text);
    if (getTextWidth(titleFont, entry_.title + "  ") + getTextWidth(smallFont, entry_.tag) <
        lineBox.width())
        drawTextLine(painter, lineBox, entry_.tag, smallFont, theme.accentColor, Qt::AlignRight);
    lineBox.translate(0, 2);
    const int length = measureFirstLine(entry_.description, smallFont, lineBox.width() - 1);
    for (const QString& line : {entry_.description.left(length), entry_.description.mid(length)}) {
        lineBox.translate(0, lineHeight);
        drawTextLine(painter, lineBox, line.trimmed(), smallFont, theme.mutedText);
    }
}

void ExampleCard::changeEvent(QEvent* event) {
    if (event->type() == QEvent::PaletteChange || event->type() == QEvent::FontChange)
        thumbnailPixmap_ = QPixmap();
    StartButton::changeEvent(event);
}

RecentFileButton::RecentFileButton(const QString& path)
    : StartButton(QFileInfo(path).fileName(), path), directory_(QFileInfo(path).path()) {
    if ((directory_ + '/').startsWith(QDir::homePath() + '/'))
        directory_.replace(0, QDir::homePath().size(), "~");
}

QSize RecentFileButton::sizeHint() const {
    return {0, qRound(2 * getLineHeight(font())) + cardPadding};
}

void RecentFileButton::paintEvent(QPaintEvent* /*event*/) {
    const Theme theme(palette());
    QPainter painter(this);
    painter.setRenderHint(QPainter::Antialiasing);
    if (isHighlighted())
        drawCard(painter, rect(), theme.tintColor(theme.accentColor, 0.15));
    const QRectF lineBox(6, cardPadding / 2.0, width() - 12, getLineHeight(theme.font));
    const auto drawElidedLine = [&](const QRectF& box, const QString& line, const QFont& lineFont,
                                    const QColor& color) {
        drawTextLine(painter, box,
                     QFontMetricsF(lineFont).elidedText(line, Qt::ElideMiddle, box.width() - 1),
                     lineFont, color);
    };
    drawElidedLine(lineBox, getTitle(), theme.font, theme.accentColor);
    drawElidedLine(lineBox.translated(0, lineBox.height()), directory_, makeSmaller(theme.font),
                   theme.mutedText);
}

} // namespace lw
