#include "views/common/banner.h"

#include "views/common/icons.h"
#include "views/common/theme.h"
#include "views/common/widgets.h"

#include <QBoxLayout>
#include <QLabel>
#include <QPainter>
#include <QPushButton>
#include <QToolButton>

#include <utility>

namespace lw {
namespace {

ColorRole getSeverityColorRole(Banner::Severity severity) {
    switch (severity) {
    case Banner::Severity::Info: return &Theme::accentColor;
    case Banner::Severity::Success: return &Theme::legalColor;
    case Banner::Severity::Warning: return &Theme::unknownColor;
    case Banner::Severity::Error: return &Theme::illegalColor;
    }
    std::unreachable();
}

} // namespace

Banner::Severity getBannerSeverity(Legality legality) {
    if (legality == Legality::Unknown)
        return Banner::Severity::Warning;
    return legality == Legality::Legal ? Banner::Severity::Success : Banner::Severity::Error;
}

Banner::Banner(bool isClosable, QWidget* parent)
    : QFrame(parent), label_(new TextLabel({})), buttonRow_(new QHBoxLayout) {
    auto* topRow = new QHBoxLayout;
    topRow->addWidget(label_, 1);
    if (isClosable) {
        QToolButton* closeButton = createIconButton(getIcon("x-lg"), "Dismiss");
        connect(closeButton, &QToolButton::clicked, this, &QWidget::hide);
        topRow->addWidget(closeButton, 0, Qt::AlignTop);
    }
    buttonRow_->addStretch();
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(10, 6, 6, 6);
    layout->setSpacing(5);
    layout->addLayout(topRow);
    layout->addLayout(buttonRow_);
    hide();
}

void Banner::showMessage(const QString& text, Severity severity,
                         const std::vector<Button>& buttons) {
    severity_ = severity;
    update();
    label_->setText(text);
    label_->setHidden(text.isEmpty());
    show();
    // Keep the widgets if the captions are unchanged; otherwise a click in progress would be lost.
    if (std::ranges::equal(std::exchange(buttonSpecs_, buttons), buttons, {}, &Button::text,
                           &Button::text))
        return;
    for (QWidget* oldButton : std::exchange(buttonWidgets_, {})) {
        oldButton->hide();
        oldButton->deleteLater();
    }
    for (const auto& [caption, onClicked] : buttons) {
        constexpr int maxCaptionWidth = 380;
        auto* button = new QPushButton(
            escapeMnemonics(fontMetrics().elidedText(caption, Qt::ElideRight, maxCaptionWidth)));
        button->setToolTip(escapeTooltip(caption));
        button->setMinimumWidth(60);
        // The banner usually disappears after a click, which would pass the focus to a text field.
        button->setFocusPolicy(Qt::TabFocus);
        connect(button, &QPushButton::clicked, this, [this, index = buttonWidgets_.size()] {
            std::function(buttonSpecs_[index].onClicked)();
        });
        buttonRow_->insertWidget(static_cast<int>(buttonWidgets_.size()), button);
        buttonWidgets_ << button;
    }
}

void Banner::paintEvent(QPaintEvent* /*event*/) {
    const Theme theme(palette());
    QPainter(this).fillRect(rect(), theme.tintColor(theme.*getSeverityColorRole(severity_), 0.14));
}

QString Banner::getText() const {
    return label_->text();
}

} // namespace lw
