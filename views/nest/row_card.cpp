#include "views/nest/row_card.h"

#include "model/reports/line_wrapping.h"
#include "views/common/drawing.h"

#include <QFontMetricsF>
#include <QRegularExpression>

#include <algorithm>

namespace lw {
namespace {

// In units of NestStyle::scale.
constexpr double foldButtonWidth = 15;
constexpr double loopHandleWidth = 26; ///< The fold button and the grip.
constexpr double badgeGap = 3;
constexpr double cardTopPadding = 4;
constexpr double timeBarHeight = 2.5;
constexpr double timeStripHeight = 8;

/// Removes the spaces in subscripts, and those around the arithmetic operators of a loop's bounds.
QString formatRowText(const OutlineRow& row) {
    static const QRegularExpression subscriptSpacePattern(R"( (?=[^\[]*\]))");
    static const QRegularExpression operatorSpacePattern(R"( (?=[-+*/%] )|(?<= [-+*/%]) )");
    return toQString(row.text).remove(row.isLoop ? operatorSpacePattern : subscriptSpacePattern) +
           (row.workGroupRole.empty() ? "" : " (" + toQString(row.workGroupRole) + ')');
}

QString formatLoopHeader(const OutlineRow& row) {
    return "for " + toQString(row.name) + ' ';
}

QString formatVectorVerdict(bool isVectorizable) {
    return isVectorizable ? "vec ✓" : "vec ✗";
}

double computeVectorBadgeWidth(const Theme& theme) {
    return std::max(getBadgeSize(theme, formatVectorVerdict(true)).width(),
                    getBadgeSize(theme, formatVectorVerdict(false)).width());
}

} // namespace

NestStyle::NestStyle(Theme nestTheme)
    : theme(std::move(nestTheme)), headerFont(makeBold(theme.codeFont)),
      smallCodeFont(makeSmaller(theme.codeFont)), smallFont(makeSmaller(theme.font)),
      scale(std::max(1.0, getLineHeight(theme.codeFont) / 16)),
      lineHeight(getLineHeight(theme.codeFont)), badgeHeight(getBadgeSize(theme, {}).height()),
      padding(5 * scale), characterWidth(QFontMetricsF(theme.codeFont).horizontalAdvance('M')),
      smallCharacterWidth(QFontMetricsF(smallCodeFont).horizontalAdvance('M')) {}

QString formatTimeFraction(double fraction) {
    return fraction > 0 && fraction < 0.01 ? "<1%" : QString("%1%").arg(qRound(100 * fraction));
}

RowCard::RowCard(const OutlineRow& row, std::span<const OutlineRow> foldedRows,
                 const NestStyle& style, double width)
    : size_(width, cardTopPadding * style.scale), isFolded_(!foldedRows.empty()) {
    if (row.isLoop)
        layOutLoop(row, foldedRows, style);
    else
        layOutStatement(row, style);
    size_.setHeight(std::ceil(size_.height() + timeStripHeight * style.scale));
}

double RowCard::computeNaturalWidth(const OutlineRow& row, const NestStyle& style) {
    const Theme& theme = style.theme;
    double width =
        4 * style.padding + std::max(getTextWidth(theme.codeFont, formatRowText(row)),
                                     getTextWidth(theme.codeFont, toQString(row.guard + "if ")));
    if (!row.isLoop)
        return width + getBadgeSize(theme, toQString(row.name)).width();
    for (const Badge& badge : listHeaderBadges(row, theme))
        width += getBadgeSize(theme, badge.text).width() + badgeGap * style.scale;
    return width + loopHandleWidth * style.scale +
           getTextWidth(style.headerFont, formatLoopHeader(row)) +
           (row.isVectorCandidate ? computeVectorBadgeWidth(theme) : 0);
}

std::vector<RowCard::Badge> RowCard::listHeaderBadges(const OutlineRow& row, const Theme& theme) {
    std::vector<Badge> badges;
    for (const std::string& annotation : formatAnnotations(row.annotations))
        badges.emplace_back(toQString(annotation), theme.accentColor, true);
    if (badges.empty() && row.isParallel)
        badges.push_back(*row.isParallel ? Badge{"independent", theme.legalColor}
                                         : Badge{"carries", theme.mutedText});
    return badges;
}

void RowCard::layOutLoop(const OutlineRow& row, std::span<const OutlineRow> foldedRows,
                         const NestStyle& style) {
    const Theme& theme = style.theme;
    const double top = size_.height();
    const double badgeTop = top + (style.lineHeight - style.badgeHeight) / 2;
    textLeft_ = loopHandleWidth * style.scale;
    foldButtonRect_ = {0, 0, foldButtonWidth * style.scale, style.lineHeight + 2 * top};
    double left = textLeft_ + getTextWidth(style.headerFont, formatLoopHeader(row));
    double right = size_.width() - style.padding;
    lines_.emplace_back(QRectF(textLeft_, top, right - textLeft_, style.lineHeight),
                        formatLoopHeader(row), style.headerFont, theme.text);
    size_.rheight() += style.lineHeight;

    // Space for the vectorization verdict is reserved before the verdict is known.
    const auto reserveBadgeRect = [&](double width) {
        right -= width + badgeGap * style.scale;
        return QRectF(right + badgeGap * style.scale, badgeTop, width, style.badgeHeight);
    };
    if (row.isVectorCandidate)
        vectorBadgeRect_ = reserveBadgeRect(computeVectorBadgeWidth(theme));
    std::vector<Badge> lowerBadges;
    for (Badge& badge : listHeaderBadges(row, theme))
        if (const double width = getBadgeSize(theme, badge.text).width(); right - width >= left) {
            badge.box = reserveBadgeRect(width);
            headerBadges_.push_back(std::move(badge));
        } else {
            lowerBadges.push_back(std::move(badge));
        }

    const QString range = formatRowText(row);
    if (const double width = getTextWidth(theme.codeFont, range); left + width <= right) {
        lines_.emplace_back(QRectF(left, top, width, style.lineHeight), range, theme.codeFont,
                            theme.mutedText);
        left += width;
    } else {
        appendCode(range, true, theme.mutedText, style);
    }
    unusedHeaderRect_ = {left, top, right - left - badgeGap * style.scale, style.lineHeight};

    for (const std::string& pack : row.packs)
        lowerBadges.emplace_back(toQString(pack), theme.accentColor);
    constexpr std::size_t maxStatementBadges = 6;
    std::size_t statementCount = 0;
    for (const OutlineRow& foldedRow : foldedRows)
        if (!foldedRow.isLoop && ++statementCount <= maxStatementBadges)
            lowerBadges.emplace_back(toQString(foldedRow.name),
                                     theme.getCategoryColor(foldedRow.statement), true);
    if (statementCount > maxStatementBadges)
        lowerBadges.emplace_back(QString("+%1").arg(statementCount - maxStatementBadges),
                                 theme.mutedText);
    if (const std::size_t loopCount = foldedRows.size() - statementCount; loopCount > 0)
        lowerBadges.emplace_back(QString(loopCount == 1 ? "%1 loop" : "%1 loops").arg(loopCount),
                                 theme.mutedText);
    appendBadges(std::move(lowerBadges), style);
}

void RowCard::layOutStatement(const OutlineRow& row, const NestStyle& style) {
    const Theme& theme = style.theme;
    const QRectF badgeRect(
        QPointF(style.padding, size_.height() + (style.lineHeight - style.badgeHeight) / 2),
        getBadgeSize(theme, toQString(row.name)));
    badges_.emplace_back(toQString(row.name), theme.getCategoryColor(row.statement), true,
                         badgeRect);
    textLeft_ = badgeRect.right() + style.padding;
    if (!row.guard.empty())
        appendCode("if " + toQString(row.guard), false, theme.accentColor, style);
    appendCode(formatRowText(row), false, theme.text, style);
    if (const QString notes = toQString(formatRowNotes(row)); !notes.isEmpty()) {
        QRectF box(textLeft_, size_.height(), size_.width() - style.padding - textLeft_, 0);
        box.setHeight(
            QFontMetricsF(style.smallFont).boundingRect(box, Qt::TextWordWrap, notes).height());
        lines_.emplace_back(box, notes, style.smallFont, theme.mutedText, true);
        size_.rheight() += box.height();
    }
}

void RowCard::appendCode(const QString& code, bool isSmall, const QColor& color,
                         const NestStyle& style) {
    const QFont& font = isSmall ? style.smallCodeFont : style.theme.codeFont;
    const double height = isSmall ? getLineHeight(font) : style.lineHeight;
    const double width = size_.width() - style.padding - textLeft_;
    const double columnCount = width / (isSmall ? style.smallCharacterWidth : style.characterWidth);
    for (const std::string& line :
         wrapCode(code.toStdString(), static_cast<std::size_t>(std::max(1.0, columnCount)))) {
        lines_.emplace_back(QRectF(textLeft_, size_.height(), width + style.padding / 2, height),
                            toQString(line), font, color);
        size_.rheight() += height;
    }
}

void RowCard::appendBadges(std::vector<Badge> badges, const NestStyle& style) {
    const double gap = badgeGap * style.scale;
    const double right = size_.width() - style.padding;
    double left = right;
    for (Badge& badge : badges) {
        const double width =
            std::min(getBadgeSize(style.theme, badge.text).width(), right - textLeft_);
        if (left + width > right) {
            left = textLeft_;
            size_.rheight() += style.badgeHeight + gap;
        }
        badge.box = {left, size_.height() - style.badgeHeight - style.scale, width,
                     style.badgeHeight};
        left += width + gap;
        badges_.push_back(std::move(badge));
    }
}

QStringList RowCard::getLines() const {
    QStringList texts;
    for (const TextLine& line : lines_)
        texts << line.text;
    return texts;
}

void RowCard::paintBadge(QPainter& painter, const Badge& badge, const Theme& theme) {
    const double overflow = getBadgeSize(theme, badge.text).width() - badge.box.width();
    const QFont font = makeSmaller(theme.font);
    drawBadge(painter, theme, {badge.box.right(), badge.box.center().y()},
              overflow > 0
                  ? QFontMetricsF(font).elidedText(badge.text, Qt::ElideRight,
                                                   getTextWidth(font, badge.text) - overflow)
                  : badge.text,
              badge.color, badge.isSolid);
}

void RowCard::paintText(QPainter& painter, const NestStyle& style) const {
    if (!foldButtonRect_.isEmpty()) {
        const QPointF center = foldButtonRect_.center() + QPointF(style.scale / 2, 0);
        const QPointF direction = (isFolded_ ? QPointF(3.5, 0) : QPointF(0, 3.5)) * style.scale;
        drawArrowHead(painter, center - direction, center + direction, 7 * style.scale,
                      isFolded_ ? style.theme.text : style.theme.tintColor(style.theme.text, 0.5));
        painter.setBrush(style.theme.tintColor(style.theme.text, 0.3));
        for (const double xOffset : {9.0, 12.5})
            for (const double yOffset : {-4.0, 0.0, 4.0})
                painter.drawEllipse(center + QPointF(xOffset, yOffset) * style.scale, style.scale,
                                    style.scale);
    }
    for (const TextLine& line : lines_)
        if (line.isParagraph) {
            painter.setFont(line.font);
            painter.setPen(line.color);
            painter.drawText(line.box, Qt::TextWordWrap, line.text);
        } else {
            drawTextLine(painter, line.box, line.text, line.font, line.color);
        }
    for (const Badge& badge : badges_)
        paintBadge(painter, badge, style.theme);
}

void RowCard::paintHeaderBadges(QPainter& painter, const OutlineRow& row,
                                const NestStyle& style) const {
    const Theme& theme = style.theme;
    for (const Badge& badge : headerBadges_)
        paintBadge(painter, badge, theme);
    if (row.isVectorCandidate && row.isVectorizable)
        paintBadge(painter,
                   {formatVectorVerdict(*row.isVectorizable),
                    *row.isVectorizable ? theme.legalColor : theme.mutedText, false,
                    vectorBadgeRect_},
                   theme);
}

void RowCard::paintTime(QPainter& painter, const RowTime& time, TimeEmphasis emphasis,
                        const NestStyle& style) const {
    const double barHeight = timeBarHeight * style.scale;
    QRectF track(style.padding, size_.height() - (timeStripHeight - 1) * style.scale,
                 size_.width() - 2 * style.padding, barHeight);
    QStringList figures;
    for (const auto& [share, color] : {std::pair(time.original, style.getOriginalTimeColor()),
                                       std::pair(time.current, style.getCurrentTimeColor())}) {
        if (share) {
            const double width = track.width() * std::clamp(share->fraction, 0.0, 1.0);
            drawCard(painter, {track.topLeft(), QSizeF(std::max(width, barHeight), barHeight)},
                     style.theme.tintColor(color, emphasis == TimeEmphasis::FaintBars ? 0.4 : 1),
                     Qt::NoPen, barHeight / 2);
            figures << formatTimeFraction(share->fraction);
        }
        track.translate(0, barHeight + style.scale / 2);
    }
    figures.removeDuplicates();
    if (const QString text = figures.join(" → ");
        emphasis == TimeEmphasis::BarsAndFigures && time.current &&
        getTextWidth(style.smallFont, text) + style.padding <= unusedHeaderRect_.width())
        drawTextLine(painter, unusedHeaderRect_, text, style.smallFont, style.theme.accentColor,
                     Qt::AlignRight);
}

} // namespace lw
