#pragma once

#include "model/steps/step_parameters.h"

#include <QWidget>

#include <functional>

class QCheckBox;
class QComboBox;
class QFormLayout;

namespace lw {

/// The fields for the arguments of one step, generated from its signature. Each field's object name
/// is that of its parameter, with a position for a repeated one, as in "LOOP 2" and "SIZE 2".
class StepForm : public QWidget {
    Q_OBJECT

public:
    /// `step` must match its signature. `variant` is the one that it applies to.
    StepForm(const Step& step, const Variant& variant, QWidget* parent = nullptr);

    /// False for a step that consists of code, such as `body`.
    static bool isSupported(const Step& step);

    /// Integers may be out of range, and texts may be empty.
    Step getStep() const;

    /// Replaces the choices of the loop, statement and array fields.
    void setVariant(const Variant& variant);

    /// Focuses the first number, or else the first field.
    void focusFirstValue();

signals:
    void edited();
    /// The user has added or removed a repeated argument. This form does not show `step`.
    void argumentCountChanged(const lw::Step& step);

private:
    struct Field {
        QWidget* widget = nullptr; ///< Disabled while the argument is omitted.
        std::function<StepArgument()> getValue;
    };

    Field createField(const StepParameter& parameter, const StepArgument& value,
                      const QString& suffix);
    Field createIntegerField(const StepParameter& parameter, long value, const QString& name);
    QComboBox* createChoiceBox(const QStringList& choices, const QString& value,
                               const QString& name);
    void addSingleParameter(const StepParameter& parameter, const StepArgumentList& values);
    void addRepeatedParameter(const StepParameter& parameter, const StepArgumentList& values);
    void appendArgument(const StepParameter& parameter);

    std::string verb_;
    QFormLayout* layout_;
    std::vector<Field> fields_; ///< In the order of the arguments.
    std::vector<std::pair<QComboBox*, ReferentKind>> referenceBoxes_;
    QCheckBox* keywordCheckBox_ = nullptr; ///< Of the last optional keyword.
};

} // namespace lw
