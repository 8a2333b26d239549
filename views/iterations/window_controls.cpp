#include "views/iterations/window_controls.h"

#include "views/common/theme.h"

#include <QEvent>
#include <QGridLayout>
#include <QLabel>
#include <QSlider>
#include <QSpinBox>

#include <algorithm>
#include <climits>
#include <utility>

namespace lw {
namespace {

struct ControlSpec {
    std::string name;
    QString label;
    bool isParameter = false;
    Interval range;
    long value = 0;
};

int clampToInt(long value) {
    return static_cast<int>(std::clamp<long>(value, INT_MIN / 2, INT_MAX / 2));
}

std::vector<ControlSpec> buildControlSpecs(const Kernel& kernel, const SampleWindow& window) {
    constexpr Interval parameterRange{-9'999, 99'999};
    std::vector<ControlSpec> controlSpecs;
    controlSpecs.reserve(kernel.parameters.size());
    for (const std::string& name : kernel.parameters)
        controlSpecs.push_back({name, toQString(name) + " =", true, parameterRange,
                                window.parameters[controlSpecs.size()]});
    for (const auto& [name, range, visibleRange] : window.dimensions)
        if (visibleRange != range && range.first <= range.last)
            controlSpecs.push_back(
                {name,
                 toQString(name) + (visibleRange.first == visibleRange.last ? " =" : " from"),
                 false,
                 {range.first, range.last - (visibleRange.last - visibleRange.first)},
                 visibleRange.first});
    return controlSpecs;
}

} // namespace

WindowControls::WindowControls(QWidget* parent)
    : QWidget(parent), gridLayout_(new QGridLayout(this)) {
    gridLayout_->setContentsMargins(6, 1, 6, 3);
    gridLayout_->setHorizontalSpacing(8);
    gridLayout_->setVerticalSpacing(2);
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
}

void WindowControls::setWindow(const Kernel& kernel, const SampleWindow& window) {
    const std::vector<ControlSpec> controlSpecs = buildControlSpecs(kernel, window);
    // Keep the widgets if the labels are unchanged, because one of them may be being dragged.
    if (!std::ranges::equal(controlSpecs, controls_, {}, &ControlSpec::label, &Control::label)) {
        for (const Control& control : controls_) {
            gridLayout_->removeWidget(control.rowWidget);
            control.rowWidget->hide();
            control.rowWidget->deleteLater();
        }
        controls_.clear();
        for (const ControlSpec& controlSpec : controlSpecs)
            controls_.push_back(
                makeControl(controlSpec.name, controlSpec.label, controlSpec.isParameter));
        columnCount_ = 0;
    }
    for (std::size_t index = 0; index < controlSpecs.size(); ++index) {
        const Control& control = controls_[index];
        if (control.slider->isSliderDown())
            continue;
        const QSignalBlocker spinBoxBlocker(control.spinBox);
        const QSignalBlocker sliderBlocker(control.slider);
        control.spinBox->setRange(clampToInt(controlSpecs[index].range.first),
                                  clampToInt(controlSpecs[index].range.last));
        control.spinBox->setValue(clampToInt(controlSpecs[index].value));
        control.slider->setRange(control.spinBox->minimum(), control.spinBox->maximum());
        control.slider->setValue(control.spinBox->value());
    }
    arrangeControls();
}

void WindowControls::resizeEvent(QResizeEvent* /*event*/) {
    arrangeControls();
}

void WindowControls::changeEvent(QEvent* event) {
    if (event->type() == QEvent::FontChange)
        arrangeControls();
}

void WindowControls::arrangeControls() {
    const auto controlCount = static_cast<int>(controls_.size());
    const auto computeRowWidth = [&](int columnCount) {
        std::vector<int> columnWidths(columnCount);
        for (int index = 0; index < controlCount; ++index)
            columnWidths[index % columnCount] =
                std::max(columnWidths[index % columnCount],
                         controls_[index].rowWidget->minimumSizeHint().width());
        return std::ranges::fold_left(
            columnWidths, (columnCount + 1) * gridLayout_->horizontalSpacing(), std::plus<>());
    };
    int columnCount = std::max(1, controlCount);
    while (columnCount > 1 && computeRowWidth(columnCount) > width())
        --columnCount;
    if (std::exchange(columnCount_, columnCount) == columnCount)
        return;
    for (int column = 0; column < gridLayout_->columnCount(); ++column)
        gridLayout_->setColumnStretch(column, 0);
    for (int index = 0; index < controlCount; ++index) {
        const Control& control = controls_[index];
        gridLayout_->removeWidget(control.rowWidget);
        gridLayout_->addWidget(control.rowWidget, index / columnCount, index % columnCount);
        if (!control.slider->isHidden())
            gridLayout_->setColumnStretch(index % columnCount, 1);
    }
}

WindowControls::Control WindowControls::makeControl(const std::string& name, const QString& label,
                                                    bool isParameter) {
    const Control control{label, new QWidget, new QSlider(Qt::Horizontal), new QSpinBox};
    auto* caption = new QLabel(label);
    caption->setTextFormat(Qt::PlainText);
    auto* layout = new QHBoxLayout(control.rowWidget);
    layout->setContentsMargins({});
    layout->setSpacing(4);
    layout->addWidget(caption);
    layout->addWidget(control.spinBox);
    layout->addWidget(control.slider, 1);
    layout->addStretch();
    control.rowWidget->setToolTip(
        isParameter ? "The value that is drawn. The toolbar has the one that is timed."
                    : "Which iterations are drawn");
    control.slider->setHidden(isParameter);
    control.slider->setMinimumWidth(40);
    control.spinBox->setButtonSymbols(isParameter ? QSpinBox::UpDownArrows : QSpinBox::NoButtons);
    control.slider->setObjectName("slider " + toQString(name));
    control.spinBox->setObjectName("display " + toQString(name));
    control.spinBox->setKeyboardTracking(false);
    connect(control.slider, &QSlider::valueChanged, control.spinBox, &QSpinBox::setValue);
    connect(control.spinBox, &QSpinBox::valueChanged, this, [this, name, isParameter](int value) {
        if (isParameter)
            emit parameterChanged(name, value);
        else
            emit originChanged(name, value);
    });
    return control;
}

} // namespace lw
