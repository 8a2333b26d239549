#include "views/common/theme.h"

#include <QFontDatabase>
#include <QGuiApplication>
#include <QPalette>
#include <QTextDocument>

#include <array>
#include <cmath>

namespace lw {
namespace {

QColor blendColors(const QColor& from, const QColor& to, double fraction) {
    const auto weight = static_cast<float>(fraction);
    return QColor::fromRgbF(std::lerp(from.redF(), to.redF(), weight),
                            std::lerp(from.greenF(), to.greenF(), weight),
                            std::lerp(from.blueF(), to.blueF(), weight));
}

} // namespace

Theme::Theme(const QPalette& palette)
    : isDark(palette.color(QPalette::Base).lightness() < 128),
      background(palette.color(QPalette::Base)), text(palette.color(QPalette::Text)),
      mutedText(tintColor(text, 0.62)), lineColor(tintColor(text, 0.16)),
      cardColor(tintColor(text, 0.045)), accentColor(isDark ? 0x6cb2f0 : 0x1f6fb8),
      legalColor(isDark ? 0x4cc9a4 : 0x00795a), illegalColor(isDark ? 0xff7568 : 0xcc2a1d),
      unknownColor(isDark ? 0xe8b84a : 0x946200), font(QGuiApplication::font()),
      codeFont(QFontDatabase::systemFont(QFontDatabase::FixedFont)) {
    codeFont.setStyleHint(QFont::Monospace);
    codeFont.setPointSizeF(font.pointSizeF());
}

Theme Theme::createPrintTheme() {
    QPalette palette;
    palette.setColor(QPalette::Base, Qt::white);
    palette.setColor(QPalette::Text, Qt::black);
    return Theme(palette);
}

QColor Theme::getCategoryColor(std::size_t index) const {
    constexpr std::array<QRgb, 8> colors{0xd98e04, 0x2479bd, 0x12966f, 0xb5639a,
                                         0x8a5426, 0x6f4bc8, 0x8a962a, 0x4f5863};
    const QColor color(colors[index % colors.size()]);
    return isDark ? blendColors(color, Qt::white, 0.22) : color;
}

QColor Theme::getGroupColor(std::size_t index) const {
    // A prime count, so that neighbours in a grid of tiles rarely get the same colour.
    const std::array<QRgb, 7> colors{0x00bcd0, 0xe93fd8, 0x74d12a, isDark ? 0xf0f0ffU : 0x1c2470U,
                                     0xf2cf00, 0xb3a2ff, 0xffa184};
    return colors[index % colors.size()];
}

QColor Theme::getGradientColor(double fraction) const {
    const QColor middleColor(0x25a08a);
    return fraction < 0.5
               ? blendColors(QColor(0xe0c32c), middleColor, 2 * fraction)
               : blendColors(middleColor, QColor(isDark ? 0x8f7fe8 : 0x3b2f80), 2 * fraction - 1);
}

QColor Theme::getLegalityColor(Legality legality) const {
    return this->*getLegalityColorRole(legality);
}

QColor Theme::tintColor(const QColor& color, double opacity) const {
    return blendColors(background, color, opacity);
}

ColorRole getLegalityColorRole(Legality legality) {
    switch (legality) {
    case Legality::Legal: return &Theme::legalColor;
    case Legality::Illegal: return &Theme::illegalColor;
    default: return &Theme::unknownColor;
    }
}

QPalette createDarkPalette() {
    QPalette palette(QColor(0x383c42), QColor(0x2b2e33));
    palette.setColor(QPalette::Base, QColor(0x1d1f23));
    palette.setColor(QPalette::Highlight, QColor(0x2f6ea8));
    palette.setColor(QPalette::HighlightedText, Qt::white);
    palette.setColor(QPalette::PlaceholderText, QColor(0x8b9097));
    for (const QPalette::ColorRole role :
         {QPalette::Text, QPalette::WindowText, QPalette::ButtonText}) {
        palette.setColor(role, QColor(0xe3e5e8));
        palette.setColor(QPalette::Disabled, role, QColor(0x777c83));
    }
    return palette;
}

QFont makeBold(QFont font) {
    font.setBold(true);
    return font;
}

QFont makeSmaller(QFont font) {
    font.setPointSizeF(font.pointSizeF() * 0.87);
    return font;
}

QString escapeTooltip(const QString& text) {
    return text.isEmpty() ? text : Qt::convertFromPlainText(text, Qt::WhiteSpaceNormal);
}

QString escapeMnemonics(QString text) {
    return text.replace('&', "&&");
}

} // namespace lw
