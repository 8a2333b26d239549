#include "app/window/dialogs/step_form.h"

#include "model/steps/step_definition.h"
#include "model/steps/step_proposals.h"
#include "views/common/icons.h"
#include "views/common/theme.h"

#include <QCheckBox>
#include <QComboBox>
#include <QFormLayout>
#include <QLineEdit>
#include <QPushButton>
#include <QSpinBox>
#include <QToolButton>

#include <algorithm>

namespace lw {
namespace {

class NonZeroSpinBox : public QSpinBox {
public:
    void stepBy(int steps) override {
        QSpinBox::stepBy(value() + steps == 0 ? steps + (steps > 0 ? 1 : -1) : steps);
    }
};

/// Returns "ARRAY" for "ARRAY|ACCESS", and "LOOP" for "LOOP=SIZE".
QString getFieldName(const StepParameter& parameter) {
    return parameter.keywords.size() > 1
               ? "OPTION"
               : toQString(parameter.name).section('|', 0, 0).section('=', 0, 0);
}

/// Returns "By loop" for "BY_LOOP".
QString formatFieldLabel(const StepParameter& parameter) {
    const QString name = getFieldName(parameter).replace('_', ' ');
    return name.left(1).toUpper() + name.mid(1).toLower();
}

/// The value that the field of an omitted argument shows.
StepArgument getInitialArgument(const StepParameter& parameter) {
    if (parameter.kind == ArgumentKind::Integer)
        return std::clamp(parameter.constraint == IntegerConstraint::PowerOfTwo ? 8L : 1L,
                          parameter.minValue, parameter.maxValue);
    return parameter.keywords.empty() ? std::string() : parameter.keywords.front();
}

QWidget* createFieldRow(std::initializer_list<QWidget*> widgets) {
    auto* row = new QWidget;
    auto* layout = new QHBoxLayout(row);
    layout->setContentsMargins({});
    for (QWidget* widget : widgets)
        layout->addWidget(widget, qobject_cast<QToolButton*>(widget) != nullptr ? 0 : 1);
    return row;
}

} // namespace

StepForm::StepForm(const Step& step, const Variant& variant, QWidget* parent)
    : QWidget(parent), verb_(step.verb), layout_(new QFormLayout(this)) {
    layout_->setContentsMargins({});
    layout_->setFieldGrowthPolicy(QFormLayout::AllNonFixedFieldsGrow);
    const StepSignature& signature = getStepDefinition(step.verb).signature;
    const std::vector<StepArgumentList> boundArguments = bindArguments(signature, step.arguments);
    for (std::size_t index = 0; index < boundArguments.size(); ++index)
        if (signature.parameters[index].maxCount > 1)
            addRepeatedParameter(signature.parameters[index], boundArguments[index]);
        else
            addSingleParameter(signature.parameters[index], boundArguments[index]);
    setVariant(variant);
}

bool StepForm::isSupported(const Step& step) {
    const StepDefinition& definition = getStepDefinition(step.verb);
    return !definition.replacesSchedule &&
           !std::ranges::contains(definition.signature.parameters, ArgumentKind::Block,
                                  &StepParameter::kind);
}

Step StepForm::getStep() const {
    Step step{verb_, {}};
    for (const Field& field : fields_)
        if (field.widget->isEnabledTo(this))
            step.arguments.push_back(field.getValue());
    return step;
}

void StepForm::setVariant(const Variant& variant) {
    for (const auto& [box, kind] : referenceBoxes_) {
        const QString value = box->currentText();
        QStringList choices;
        for (const std::string& reference : listReferences(variant, kind))
            choices << toQString(reference);
        // A reference may have another spelling, such as "k" for "S1.k".
        if (!value.isEmpty() && !choices.contains(value))
            choices.prepend(value);
        const QSignalBlocker signalBlocker(box);
        box->clear();
        box->addItems(choices);
        box->setCurrentIndex(std::max(0, static_cast<int>(choices.indexOf(value))));
    }
}

void StepForm::focusFirstValue() {
    for (QSpinBox* spinBox : findChildren<QSpinBox*>())
        if (spinBox->isEnabled()) {
            spinBox->setFocus();
            spinBox->selectAll();
            return;
        }
    if (auto* lineEdit = findChild<QLineEdit*>(QString(), Qt::FindDirectChildrenOnly)) {
        lineEdit->setFocus();
        lineEdit->selectAll();
    } else if (auto* box = findChild<QComboBox*>()) {
        box->setFocus();
    }
}

QComboBox* StepForm::createChoiceBox(const QStringList& choices, const QString& value,
                                     const QString& name) {
    auto* box = new QComboBox;
    box->setObjectName(name);
    box->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    box->setMinimumContentsLength(8);
    box->addItems(choices);
    box->setCurrentText(value);
    connect(box, &QComboBox::currentIndexChanged, this, &StepForm::edited);
    return box;
}

StepForm::Field StepForm::createIntegerField(const StepParameter& parameter, long value,
                                             const QString& name) {
    if (parameter.constraint == IntegerConstraint::PowerOfTwo) {
        QStringList powers;
        for (long power = 1; power <= parameter.maxValue; power *= 2)
            if (power >= parameter.minValue)
                powers << QString::number(power);
        QComboBox* box = createChoiceBox(powers, QString::number(value), name);
        return {box, [box] { return box->currentText().toLong(); }};
    }
    QSpinBox* spinBox =
        parameter.constraint == IntegerConstraint::NonZero ? new NonZeroSpinBox : new QSpinBox;
    spinBox->setObjectName(name);
    const auto clampToInt = [](long number) {
        return static_cast<int>(std::clamp<long>(number, std::numeric_limits<int>::min(),
                                                 std::numeric_limits<int>::max()));
    };
    spinBox->setRange(clampToInt(parameter.minValue), clampToInt(parameter.maxValue));
    spinBox->setValue(clampToInt(value));
    connect(spinBox, &QSpinBox::valueChanged, this, &StepForm::edited);
    return {spinBox, [spinBox] { return static_cast<long>(spinBox->value()); }};
}

StepForm::Field StepForm::createField(const StepParameter& parameter, const StepArgument& value,
                                      const QString& suffix) {
    const QString name = getFieldName(parameter) + suffix;
    if (const auto* number = std::get_if<long>(&value))
        return createIntegerField(parameter, *number, name);
    if (const auto* loopSize = std::get_if<LoopSize>(&value)) {
        const Field loop = createField(makeLoopParameter(), loopSize->loop, suffix);
        const Field size = createIntegerField(parameter, loopSize->size, "SIZE" + suffix);
        size.widget->setProperty("prefix", "size ");
        return {createFieldRow({loop.widget, size.widget}), [loop, size] {
                    return LoopSize{std::get<std::string>(loop.getValue()),
                                    std::get<long>(size.getValue())};
                }};
    }
    const QString text = toQString(std::get<std::string>(value));
    if (parameter.kind == ArgumentKind::Text || parameter.acceptsExpression) {
        auto* lineEdit = new QLineEdit(text);
        lineEdit->setObjectName(name);
        connect(lineEdit, &QLineEdit::textChanged, this, &StepForm::edited);
        return {lineEdit, [lineEdit] { return lineEdit->text().toStdString(); }};
    }
    QStringList choices;
    for (const std::string& keyword : parameter.keywords)
        choices << toQString(keyword);
    QComboBox* box = createChoiceBox(choices.empty() ? QStringList{text} : choices, text, name);
    if (parameter.kind == ArgumentKind::Reference)
        referenceBoxes_.emplace_back(box, parameter.referentKind);
    return {box, [box] { return box->currentText().toStdString(); }};
}

void StepForm::addSingleParameter(const StepParameter& parameter, const StepArgumentList& values) {
    const Field field = fields_.emplace_back(createField(
        parameter, values.empty() ? getInitialArgument(parameter) : values.front(), ""));
    QCheckBox* checkBox = nullptr;
    if (parameter.minCount == 0) {
        checkBox = new QCheckBox(formatFieldLabel(parameter));
        checkBox->setChecked(!values.empty());
        layout_->addRow(checkBox, field.widget);
    } else {
        layout_->addRow(formatFieldLabel(parameter), field.widget);
    }
    // The check box of a single keyword says everything.
    if (parameter.keywords.size() == 1)
        field.widget->hide();
    QCheckBox* keywordBox = parameter.isKeywordOperand ? keywordCheckBox_ : nullptr;
    const auto updateEnabledState = [checkBox, keywordBox, widget = field.widget] {
        const bool hasKeyword = keywordBox == nullptr || keywordBox->isChecked();
        widget->setEnabled(hasKeyword && (checkBox == nullptr || checkBox->isChecked()));
        if (checkBox != nullptr)
            checkBox->setEnabled(hasKeyword);
    };
    updateEnabledState();
    for (const QCheckBox* box : {checkBox, keywordBox})
        if (box != nullptr)
            connect(box, &QCheckBox::toggled, this, [this, updateEnabledState] {
                updateEnabledState();
                emit edited();
            });
    if (parameter.kind == ArgumentKind::Keyword)
        keywordCheckBox_ = checkBox;
}

/// A repeated parameter must be the last one of its signature.
void StepForm::addRepeatedParameter(const StepParameter& parameter,
                                    const StepArgumentList& values) {
    const QString label = formatFieldLabel(parameter);
    for (std::size_t index = 0; index < values.size(); ++index) {
        const QString suffix = QString(" %1").arg(index + 1);
        auto* removeButton = new QToolButton;
        removeButton->setObjectName("remove" + suffix);
        removeButton->setIcon(getIcon("dash-lg"));
        removeButton->setToolTip("Remove this " + label.toLower());
        removeButton->setAutoRaise(true);
        removeButton->setFocusPolicy(Qt::NoFocus);
        removeButton->setEnabled(values.size() > parameter.minCount);
        const Field& field = fields_.emplace_back(createField(parameter, values[index], suffix));
        layout_->addRow(label + suffix, createFieldRow({field.widget, removeButton}));
        connect(removeButton, &QToolButton::clicked, this,
                [this, distanceFromEnd = static_cast<long>(values.size() - index)] {
                    Step step = getStep();
                    step.arguments.erase(step.arguments.end() - distanceFromEnd);
                    emit argumentCountChanged(step);
                });
    }
    auto* addButton = new QPushButton(getIcon("plus-lg"), "Add " + label);
    addButton->setAutoDefault(false);
    addButton->setSizePolicy(QSizePolicy::Fixed, QSizePolicy::Fixed);
    addButton->setEnabled(values.size() < parameter.maxCount);
    layout_->addRow(QString(), addButton);
    connect(addButton, &QPushButton::clicked, this,
            [this, parameter] { appendArgument(parameter); });
}

/// Repeats the last argument with the next choice that is unused.
void StepForm::appendArgument(const StepParameter& parameter) {
    QStringList usedChoices;
    const QList<QComboBox*> boxes = findChildren<QComboBox*>();
    for (const QComboBox* box : boxes)
        usedChoices << box->currentText();
    const QComboBox* lastBox = boxes.back();
    QString choice = lastBox->currentText();
    for (int offset = 1; offset < lastBox->count() && usedChoices.contains(choice); ++offset)
        choice = lastBox->itemText((lastBox->currentIndex() + offset) % lastBox->count());
    Step step = getStep();
    if (parameter.kind == ArgumentKind::SizedLoop)
        step.arguments.emplace_back(
            LoopSize{choice.toStdString(), std::get<LoopSize>(step.arguments.back()).size});
    else
        step.arguments.emplace_back(choice.toStdString());
    emit argumentCountChanged(step);
}

} // namespace lw
