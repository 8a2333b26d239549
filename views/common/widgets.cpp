#include "views/common/widgets.h"

#include <QEvent>
#include <QGuiApplication>
#include <QScrollArea>
#include <QToolButton>

namespace lw {

TextLabel::TextLabel(const QString& objectName) {
    setObjectName(objectName);
    setWordWrap(true);
    setTextFormat(Qt::PlainText);
    setTextInteractionFlags(Qt::TextSelectableByMouse);
    setMinimumWidth(1);
}

void TextLabel::setColor(ColorRole color) {
    color_ = color;
    QPalette labelPalette;
    for (const QPalette::ColorRole role : {QPalette::WindowText, QPalette::Text})
        labelPalette.setColor(role, Theme(QGuiApplication::palette()).*color);
    setPalette(labelPalette);
}

void TextLabel::changeEvent(QEvent* event) {
    QLabel::changeEvent(event);
    if (event->type() == QEvent::PaletteChange && color_ != nullptr)
        setColor(color_);
}

TextLabel* createHeadlineLabel(const QString& objectName) {
    auto* label = new TextLabel(objectName);
    QFont largeFont = makeBold(label->font());
    largeFont.setPointSizeF(largeFont.pointSizeF() * 1.25);
    label->setFont(largeFont);
    return label;
}

QToolButton* createIconButton(const QIcon& icon, const QString& text, const QString& tooltip) {
    auto* button = new QToolButton;
    button->setIcon(icon);
    button->setText(text);
    button->setToolTip(tooltip.isEmpty() ? text : tooltip);
    button->setAutoRaise(true);
    return button;
}

QScrollArea* wrapInScrollArea(QWidget* page) {
    auto* scrollArea = new QScrollArea;
    scrollArea->setWidget(page);
    scrollArea->setWidgetResizable(true);
    scrollArea->setFrameShape(QFrame::NoFrame);
    scrollArea->setBackgroundRole(QPalette::Base);
    return scrollArea;
}

} // namespace lw
