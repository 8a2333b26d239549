#include "app/window/dialogs/launch_dialog.h"

#include "model/support/text.h"
#include "views/common/theme.h"

#include <QCheckBox>
#include <QDialogButtonBox>
#include <QFormLayout>
#include <QLineEdit>
#include <QProcess>
#include <QPushButton>
#include <QRegularExpressionValidator>

namespace lw {
namespace {

constexpr const char* sizesPattern = R"( *([1-9]\d{0,9}( *[, x] *[1-9]\d{0,9}){0,2} *)?)";
constexpr const char* valuesPattern = R"([ ,]*([^ ,=]+ *= *-?\d{1,18}([ ,]+|$))*)";

QLineEdit* createValidatedLineEdit(const QString& objectName, const QString& text,
                                   const QString& placeholderText, const char* pattern = ".*") {
    auto* lineEdit = new QLineEdit(text);
    lineEdit->setObjectName(objectName);
    lineEdit->setPlaceholderText(placeholderText);
    lineEdit->setValidator(new QRegularExpressionValidator(QRegularExpression(pattern), lineEdit));
    return lineEdit;
}

QStringList splitLineEditText(const QLineEdit& lineEdit, const char* separators) {
    return lineEdit.text().split(QRegularExpression(separators), Qt::SkipEmptyParts);
}

std::vector<long> parseWorkSizes(const QLineEdit& lineEdit) {
    std::vector<long> sizes;
    for (const QString& token : splitLineEditText(lineEdit, R"(\D)"))
        sizes.push_back(token.toLong());
    return sizes;
}

} // namespace

LaunchDialog::LaunchDialog(const ReadOptions& options, QWidget* parent) : QDialog(parent) {
    setAttribute(Qt::WA_DeleteOnClose);
    setWindowTitle("OpenCL Launch");
    const LaunchConfig& launch = options.launchConfig;
    QStringList assignments;
    for (const auto& [name, value] : launch.argumentValues)
        assignments << toQString(name + '=' + std::to_string(value));
    QStringList flags;
    for (const std::string& flag : options.compilerFlags)
        flags << (toQString(flag).contains(' ') ? '"' + toQString(flag) + '"' : toQString(flag));

    auto* formLayout = new QFormLayout(this);
    formLayout->addRow(
        "Global work size:",
        globalSizeEdit_ = createValidatedLineEdit(
            "global", toQString(joinStrings(launch.globalSize, ", ")), "X, Y, Z", sizesPattern));
    formLayout->addRow(
        "Work-group size:",
        localSizeEdit_ = createValidatedLineEdit(
            "local", toQString(joinStrings(launch.localSize, ", ")), "X, Y, Z", sizesPattern));
    formLayout->addRow("Integer arguments:",
                       argumentsEdit_ = createValidatedLineEdit("arguments", assignments.join(", "),
                                                                "Such as n=1024", valuesPattern));
    formLayout->addRow("Local memory:",
                       localArgumentsEdit_ = createValidatedLineEdit(
                           "localArguments", toQString(joinStrings(launch.localArguments, ", ")),
                           "Arguments that the IR does not mark as local"));
    formLayout->addRow("Build options:", flagsEdit_ = createValidatedLineEdit(
                                             "flags", flags.join(' '), "Such as -DSIDE=16"));
    noRacesCheckBox_ = new QCheckBox("Assume no data-dependent races");
    noRacesCheckBox_->setObjectName("assumesNoRaces");
    noRacesCheckBox_->setToolTip(
        "For a write such as out[index[i]]: no two work-items get the same index");
    noRacesCheckBox_->setChecked(launch.assumesNoRaces);
    formLayout->addRow("", noRacesCheckBox_);
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    formLayout->addRow(buttons);
    for (const QLineEdit* lineEdit : {globalSizeEdit_, localSizeEdit_, argumentsEdit_})
        connect(lineEdit, &QLineEdit::textChanged, this, [this, buttons] {
            buttons->button(QDialogButtonBox::Ok)
                ->setEnabled(globalSizeEdit_->hasAcceptableInput() &&
                             localSizeEdit_->hasAcceptableInput() &&
                             argumentsEdit_->hasAcceptableInput());
        });
    connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    resize(520, sizeHint().height());
}

ReadOptions LaunchDialog::getReadOptions() const {
    ReadOptions options{
        .launchConfig = {parseWorkSizes(*globalSizeEdit_), parseWorkSizes(*localSizeEdit_)}};
    for (const QString& name : splitLineEditText(*localArgumentsEdit_, "[ ,]"))
        options.launchConfig.localArguments.push_back(name.toStdString());
    const QStringList tokens = splitLineEditText(*argumentsEdit_, "[ ,=]");
    for (qsizetype index = 0; index + 1 < tokens.size(); index += 2)
        options.launchConfig.argumentValues[tokens[index].toStdString()] =
            tokens[index + 1].toLong();
    for (const QString& flag : QProcess::splitCommand(flagsEdit_->text()))
        options.compilerFlags.push_back(flag.toStdString());
    options.launchConfig.assumesNoRaces = noRacesCheckBox_->isChecked();
    return options;
}

} // namespace lw
