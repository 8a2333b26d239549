#pragma once

#include "app/window/document/document.h"

#include <QToolBar>

class QBoxLayout;
class QLineEdit;
class QScrollArea;
class QSpinBox;

namespace lw {

/// The toolbar, which ends with fields for the parameter values and the thread count of
/// measurements.
class RunBar : public QToolBar {
    Q_OBJECT

public:
    RunBar(Document& document, QWidget* parent);

signals:
    void threadCountChanged(int threadCount);

protected:
    void changeEvent(QEvent* event) override;

private:
    void createParameterFields();
    void updateParameterFields();
    void updateFieldSizes();
    void restoreThreadCount();

    Document& document_;
    QBoxLayout* parameterLayout_;
    QSpinBox* threadSpinBox_;
    QScrollArea* scrollArea_;
    std::vector<QLineEdit*> parameterFields_;
};

} // namespace lw
