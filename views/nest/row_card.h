// The card of one row of the nest: its texts and badges, laid out for a given width.
#pragma once

#include "model/reports/outline.h"
#include "views/common/theme.h"
#include "views/nest/row_time.h"

#include <QRectF>

#include <span>

class QPainter;

namespace lw {

/// The fonts and distances of the nest, which all follow the application's font.
struct NestStyle {
    explicit NestStyle(Theme nestTheme);

    Theme theme;
    QFont headerFont;
    QFont smallCodeFont;
    QFont smallFont;
    double scale; ///< 1 for a line height of 16 pixels.
    double lineHeight;
    double badgeHeight;
    double padding;
    double characterWidth;
    double smallCharacterWidth;

    QColor getOriginalTimeColor() const { return theme.tintColor(theme.text, 0.34); }
    QColor getCurrentTimeColor() const { return theme.tintColor(theme.accentColor, 0.85); }
};

enum class TimeEmphasis : std::uint8_t { FaintBars, Bars, BarsAndFigures };

/// All coordinates are relative to the card's top left corner.
class RowCard {
public:
    RowCard() = default;
    /// `foldedRows` are the descendants of `row` if it is folded, and otherwise empty.
    RowCard(const OutlineRow& row, std::span<const OutlineRow> foldedRows, const NestStyle& style,
            double width);

    /// Returns the width at which no text of `row` wraps.
    static double computeNaturalWidth(const OutlineRow& row, const NestStyle& style);

    double getHeight() const { return size_.height(); }
    bool isFolded() const { return isFolded_; }
    /// These are empty if the row has no such element.
    const QRectF& getFoldButtonRect() const { return foldButtonRect_; }
    const QRectF& getVectorBadgeRect() const { return vectorBadgeRect_; }

    /// Returns each line of text, in reading order.
    QStringList getLines() const;

    void paintText(QPainter& painter, const NestStyle& style) const;
    /// The badges at the right of the header, which a drag hides to make room for its own.
    void paintHeaderBadges(QPainter& painter, const OutlineRow& row, const NestStyle& style) const;
    /// Uses only space that the card reserves anyway, so that times never move a row.
    void paintTime(QPainter& painter, const RowTime& time, TimeEmphasis emphasis,
                   const NestStyle& style) const;

private:
    struct TextLine {
        QRectF box;
        QString text;
        QFont font;
        QColor color;
        bool isParagraph = false; ///< Qt wraps it at spaces.
    };

    struct Badge {
        QString text;
        QColor color;
        bool isSolid = false;
        QRectF box;
    };

    static std::vector<Badge> listHeaderBadges(const OutlineRow& row, const Theme& theme);
    static void paintBadge(QPainter& painter, const Badge& badge, const Theme& theme);
    void layOutLoop(const OutlineRow& row, std::span<const OutlineRow> foldedRows,
                    const NestStyle& style);
    void layOutStatement(const OutlineRow& row, const NestStyle& style);
    void appendCode(const QString& code, bool isSmall, const QColor& color, const NestStyle& style);
    void appendBadges(std::vector<Badge> badges, const NestStyle& style);

    QSizeF size_;
    double textLeft_ = 0;
    bool isFolded_ = false;
    std::vector<TextLine> lines_;
    std::vector<Badge> badges_;
    std::vector<Badge> headerBadges_;
    QRectF foldButtonRect_;
    QRectF vectorBadgeRect_;
    QRectF unusedHeaderRect_;
};

/// Such as "62%", or "<1%".
QString formatTimeFraction(double fraction);

} // namespace lw
