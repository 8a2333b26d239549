#include "app/window/run_bar.h"

#include "codegen/measurement/measurer.h"
#include "views/common/theme.h"

#include <QBoxLayout>
#include <QEvent>
#include <QLabel>
#include <QLineEdit>
#include <QRegularExpressionValidator>
#include <QScrollArea>
#include <QSpinBox>

#include <algorithm>
#include <utility>

namespace lw {

RunBar::RunBar(Document& document, QWidget* parent)
    : QToolBar("Toolbar", parent), document_(document), parameterLayout_(new QHBoxLayout),
      threadSpinBox_(new QSpinBox), scrollArea_(new QScrollArea) {
    setObjectName("toolbar");
    setMovable(false);
    threadSpinBox_->setObjectName("threads");
    threadSpinBox_->setToolTip("Threads for parallel loops");
    threadSpinBox_->setRange(1, std::max(countAvailableCores(), 256));
    threadSpinBox_->setValue(countAvailableCores());
    threadSpinBox_->setKeyboardTracking(false);
    auto* fieldContainer = new QWidget;
    auto* rowLayout = new QHBoxLayout(fieldContainer);
    rowLayout->setContentsMargins(6, 0, 6, 0);
    rowLayout->addStretch(1);
    rowLayout->addLayout(parameterLayout_);
    rowLayout->addWidget(new QLabel("threads"));
    rowLayout->addWidget(threadSpinBox_);
    // A toolbar hides widgets that do not fit, so put the fields in a scroll area.
    scrollArea_->setWidget(fieldContainer);
    scrollArea_->setWidgetResizable(true);
    scrollArea_->setFrameShape(QFrame::NoFrame);
    scrollArea_->setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    scrollArea_->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    scrollArea_->setSizeAdjustPolicy(QScrollArea::AdjustIgnored);
    fieldContainer->setAutoFillBackground(false);
    scrollArea_->viewport()->setAutoFillBackground(false);
    addWidget(scrollArea_);
    updateFieldSizes();

    connect(threadSpinBox_, &QSpinBox::valueChanged, this, &RunBar::threadCountChanged);
    connect(&document, &Document::kernelReplaced, this, &RunBar::createParameterFields);
    connect(&document, &Document::busyChanged, this, &RunBar::updateParameterFields);
    connect(&document, &Document::opened, this, [this] {
        // The presenters must see the new file before they see another thread count.
        connect(&document_, &Document::changed, this, &RunBar::restoreThreadCount,
                Qt::SingleShotConnection);
    });
}

void RunBar::changeEvent(QEvent* event) {
    QToolBar::changeEvent(event);
    if (event->type() == QEvent::FontChange) // The children get the font later.
        QMetaObject::invokeMethod(this, &RunBar::updateFieldSizes, Qt::QueuedConnection);
}

void RunBar::createParameterFields() {
    parameterFields_.clear();
    while (const std::unique_ptr<QLayoutItem> item{parameterLayout_->takeAt(0)})
        delete item->widget();
    const Kernel& kernel = document_.getState().getOriginalKernel();
    for (const std::string& name : kernel.parameters) {
        auto* label =
            new QLabel((parameterFields_.empty() ? "Timed at  " : "") + toQString(name) + " =");
        label->setTextFormat(Qt::PlainText);
        auto* field = new QLineEdit;
        field->setObjectName("timed " + toQString(name));
        // An incomplete number is accepted, so that leaving the field restores its value.
        field->setValidator(
            new QRegularExpressionValidator(QRegularExpression(R"(-?\d{0,18})"), field));
        if (std::ranges::contains(kernel.products, parameterFields_.size(),
                                  &ParameterProduct::parameter)) {
            field->setEnabled(false);
            field->setToolTip("The product of other parameters");
        }
        parameterFields_.push_back(field);
        parameterLayout_->addWidget(label);
        parameterLayout_->addWidget(field);
        connect(field, &QLineEdit::editingFinished, this, [this, name, field] {
            bool isNumber = false;
            const long value = field->text().toLong(&isNumber);
            const bool isEdited = field->isModified();
            field->setModified(false);
            if (isEdited && isNumber)
                document_.setParameter(name, value);
            updateParameterFields();
        });
    }
    // New widgets are appended to the window's focus chain, far from the thread count.
    QWidget* previousField = threadSpinBox_;
    for (QLineEdit* field : parameterFields_)
        setTabOrder(std::exchange(previousField, field), field);
    if (previousField != threadSpinBox_)
        setTabOrder(previousField, threadSpinBox_);
    updateFieldSizes();
}

/// While changes are pending, the document's values are older than the fields'.
void RunBar::updateParameterFields() {
    for (std::size_t index = 0; index < parameterFields_.size(); ++index) {
        QLineEdit* field = parameterFields_[index];
        const QString text = QString::number(document_.getState().parameters[index]);
        if (field->isModified() || field->text() == text ||
            (document_.isBusy() && !field->text().isEmpty()))
            continue;
        // Tab has selected the text, so that typing replaces it.
        const bool isSelected = field->hasSelectedText();
        field->setText(text);
        if (isSelected)
            field->selectAll();
    }
}

void RunBar::updateFieldSizes() {
    scrollArea_->setFixedHeight(threadSpinBox_->sizeHint().height());
    for (QLineEdit* field : parameterFields_) {
        field->setMaximumWidth(fontMetrics().horizontalAdvance("000000000") + 8);
        field->setMinimumWidth(fontMetrics().horizontalAdvance("0000") + 8);
    }
}

/// Saved results hold only for the thread count that they were measured with.
void RunBar::restoreThreadCount() {
    if (const std::optional<int> threadCount = document_.getResults().findThreadCount(
            document_.getRunConditions(threadSpinBox_->value())))
        threadSpinBox_->setValue(*threadCount);
}

} // namespace lw
