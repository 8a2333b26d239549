// Colours and fonts. They follow the palette, and are distinguishable for colour-blind readers: red
// is reserved for what is illegal, and always comes with a symbol or a thicker line.
#pragma once

#include "model/analysis/legality.h"

#include <QColor>
#include <QFont>

class QPalette;

namespace lw {

struct Theme {
    bool isDark = false;
    QColor background;
    QColor text;
    QColor mutedText;
    QColor lineColor;
    QColor cardColor;
    QColor accentColor;
    QColor legalColor;
    QColor illegalColor;
    QColor unknownColor;
    QFont font;
    QFont codeFont;

    explicit Theme(const QPalette& palette);

    /// Returns a black-on-white theme, for exported diagrams.
    static Theme createPrintTheme();

    /// Returns the colour of the statement `index`, which is the same in every view.
    QColor getCategoryColor(std::size_t index) const;

    /// Returns the colour of the tile or thread `index`, which no statement has.
    QColor getGroupColor(std::size_t index) const;

    /// Maps `fraction`, from early (0) to late (1), to a colour.
    QColor getGradientColor(double fraction) const;

    QColor getLegalityColor(Legality legality) const;

    /// Returns `color` blended over the background with `opacity`.
    QColor tintColor(const QColor& color, double opacity) const;
};

/// Identifies one of a theme's colours. Storing a role instead of a colour lets a widget follow
/// palette changes.
using ColorRole = QColor Theme::*;

ColorRole getLegalityColorRole(Legality legality);

/// For desktops that supply no dark palette.
QPalette createDarkPalette();

QFont makeBold(QFont font);
QFont makeSmaller(QFont font);

/// Escapes `text` for a tooltip, which would otherwise interpret it as markup.
QString escapeTooltip(const QString& text);

/// Escapes `text` for a button or a menu, which would otherwise interpret "&" as a mnemonic.
QString escapeMnemonics(QString text);

inline QString toQString(std::string_view text) {
    return QString::fromUtf8(QByteArrayView(text));
}

} // namespace lw
