#pragma once

#include "model/reports/iteration_sample.h"

#include <QWidget>

class QGridLayout;
class QSlider;
class QSpinBox;

namespace lw {

/// A slider for each iterator whose range the window shows only in part, and a spin box for each
/// parameter.
class WindowControls : public QWidget {
    Q_OBJECT

public:
    explicit WindowControls(QWidget* parent = nullptr);

    void setWindow(const Kernel& kernel, const SampleWindow& window);

signals:
    void originChanged(const std::string& iterator, long value);
    void parameterChanged(const std::string& parameter, long value);

protected:
    void resizeEvent(QResizeEvent* event) override;
    void changeEvent(QEvent* event) override;

private:
    struct Control {
        QString label;
        QWidget* rowWidget = nullptr;
        QSlider* slider = nullptr;
        QSpinBox* spinBox = nullptr;
    };

    Control makeControl(const std::string& name, const QString& label, bool isParameter);

    /// Puts as many controls in a row as the width allows.
    void arrangeControls();

    QGridLayout* gridLayout_;
    int columnCount_ = 0;
    std::vector<Control> controls_;
};

} // namespace lw
