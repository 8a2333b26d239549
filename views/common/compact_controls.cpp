#include "views/common/compact_controls.h"

#include "views/common/drawing.h"

#include <QAbstractItemView>
#include <QHBoxLayout>
#include <QHelpEvent>
#include <QStylePainter>
#include <QToolTip>

namespace lw {

CompactButton::CompactButton(const QIcon& buttonIcon, const QString& label,
                             const QString& shortcutText) {
    setIcon(buttonIcon);
    setText(label);
    if (!buttonIcon.isNull())
        setToolTip(shortcutText.isEmpty() ? label : QString("%1 (%2)").arg(label, shortcutText));
    setAutoRaise(true);
    setFocusPolicy(Qt::TabFocus);
    updateIconSize();
}

void CompactButton::changeEvent(QEvent* event) {
    QToolButton::changeEvent(event);
    if (event->type() == QEvent::FontChange)
        updateIconSize();
}

void CompactButton::updateIconSize() {
    setIconSize({fontMetrics().height(), fontMetrics().height()});
}

CompactLabel::CompactLabel(const QString& name) {
    setObjectName(name);
    setTextFormat(Qt::PlainText);
    setContentsMargins(4, 0, 4, 0);
}

bool CompactLabel::event(QEvent* event) {
    if (event->type() != QEvent::ToolTip)
        return QLabel::event(event);
    QToolTip::showText(static_cast<QHelpEvent*>(event)->globalPos(), escapeTooltip(text()), this);
    return true;
}

void CompactLabel::paintEvent(QPaintEvent* /*event*/) {
    const Theme theme(palette());
    QPainter painter(this);
    drawTextLine(painter, contentsRect().adjusted(0, 0, 1, 0), text(), font(),
                 theme.tintColor(theme.text, 0.75));
}

CompactComboBox::CompactComboBox(const QString& name) {
    setObjectName(name);
    setSizeAdjustPolicy(AdjustToMinimumContentsLengthWithIcon);
    setMinimumContentsLength(4);
    setMaxVisibleItems(20);
    view()->setTextElideMode(Qt::ElideMiddle);
}

void CompactComboBox::showPopup() {
    constexpr int maxCharacterCount = 80;
    view()->setMinimumWidth(std::min(view()->sizeHintForColumn(0) + 2 * fontMetrics().height(),
                                     maxCharacterCount * fontMetrics().averageCharWidth()));
    QComboBox::showPopup();
}

void CompactComboBox::paintEvent(QPaintEvent* /*event*/) {
    QStylePainter painter(this);
    painter.setPen(palette().color(QPalette::Text));
    QStyleOptionComboBox option;
    initStyleOption(&option);
    const QRect textRect =
        style()->subControlRect(QStyle::CC_ComboBox, &option, QStyle::SC_ComboBoxEditField, this);
    option.currentText =
        fontMetrics().elidedText(option.currentText, Qt::ElideMiddle, textRect.width() - 2);
    painter.drawComplexControl(QStyle::CC_ComboBox, option);
    painter.drawControl(QStyle::CE_ComboBoxLabel, option);
}

QHBoxLayout* createCompactRow(std::initializer_list<QWidget*> widgets,
                              const QWidget* stretchedWidget) {
    auto* layout = new QHBoxLayout;
    layout->setContentsMargins(3, 2, 3, 2);
    layout->setSpacing(1);
    for (QWidget* widget : widgets)
        layout->addWidget(widget, widget == stretchedWidget ? 1 : 0);
    return layout;
}

} // namespace lw
