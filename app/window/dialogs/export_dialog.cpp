#include "app/window/dialogs/export_dialog.h"

#include "views/common/theme.h"

#include <QClipboard>
#include <QDialogButtonBox>
#include <QFileDialog>
#include <QFormLayout>
#include <QGuiApplication>
#include <QLabel>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QPushButton>

namespace lw {

ExportDialog::ExportDialog(const FormatWriter& writer, ImportableSchedule schedule,
                           const MeasurementScheduler& scheduler,
                           const std::filesystem::path& directory, QWidget* parent)
    : QDialog(parent), importer_(*writer.importer), schedule_(std::move(schedule)),
      scheduler_(scheduler), directoryEdit_(new QLineEdit(toQString(directory.string()))),
      fileNameEdit_(new QLineEdit), suffixEdit_(new QLineEdit), summaryLabel_(new QLabel),
      commandsEdit_(new QPlainTextEdit), statusLabel_(new QLabel) {
    setAttribute(Qt::WA_DeleteOnClose);
    setWindowTitle("Export to " + toQString(importer_.name));
    const Program& program = *schedule_.exploration.program;
    const std::string expectedName = importer_.getFileName(schedule_.exploration);
    fileNameEdit_->setText(toQString(
        expectedName.empty()
            ? std::filesystem::path(program.sourceName).stem().string() + writer.extensions.front()
            : expectedName));
    fileNameEdit_->setReadOnly(!expectedName.empty());
    fileNameEdit_->setFrame(expectedName.empty());
    fileNameEdit_->setToolTip(
        toQString(importer_.name + " looks for " + importer_.fileNamePattern));
    suffixEdit_->setPlaceholderText("none");
    suffixEdit_->setText(toQString(chooseImportSuffix(importer_, getOutputPath())));
    directoryEdit_->setObjectName("directory");
    suffixEdit_->setObjectName("suffix");
    summaryLabel_->setObjectName("summary");
    for (QLabel* label : {summaryLabel_, statusLabel_}) {
        label->setTextFormat(Qt::PlainText);
        label->setWordWrap(true);
    }
    commandsEdit_->setReadOnly(true);
    commandsEdit_->setFont(makeSmaller(Theme(palette()).codeFont));

    auto* browseButton = new QPushButton("Browse…");
    auto* directoryRow = new QHBoxLayout;
    directoryRow->addWidget(directoryEdit_);
    directoryRow->addWidget(browseButton);
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Cancel);
    exportButton_ = buttons->addButton("Export", QDialogButtonBox::AcceptRole);
    exportButton_->setObjectName("export");
    QPushButton* copyButton = buttons->addButton("Copy Commands", QDialogButtonBox::ActionRole);
    auto* formLayout = new QFormLayout(this);
    formLayout->addRow(summaryLabel_);
    formLayout->addRow("Directory:", directoryRow);
    formLayout->addRow("File name:", fileNameEdit_);
    formLayout->addRow("Additional suffix:", suffixEdit_);
    formLayout->addRow(commandsEdit_);
    formLayout->addRow(statusLabel_);
    formLayout->addRow(buttons);
    // An auto-default button would take over Return whenever it has had the focus.
    for (QPushButton* button : {browseButton, copyButton})
        button->setAutoDefault(false);
    exportButton_->setDefault(true); // Takes effect only once the button is in the dialog.
    resize(720, 500);

    connect(browseButton, &QPushButton::clicked, this, [this] {
        if (const QString chosenDirectory =
                QFileDialog::getExistingDirectory(this, {}, directoryEdit_->text());
            !chosenDirectory.isEmpty())
            directoryEdit_->setText(chosenDirectory);
    });
    for (const QLineEdit* field : {directoryEdit_, fileNameEdit_, suffixEdit_})
        connect(field, &QLineEdit::textChanged, this, &ExportDialog::updatePreview);
    connect(&scheduler, &MeasurementScheduler::resultsChanged, this, &ExportDialog::updateSummary);
    connect(copyButton, &QPushButton::clicked, this,
            [this] { QGuiApplication::clipboard()->setText(commandsEdit_->toPlainText()); });
    connect(buttons, &QDialogButtonBox::accepted, this, &ExportDialog::writeFiles);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    updateSummary();
    updatePreview();
}

std::filesystem::path ExportDialog::getOutputPath() const {
    const QString fileName =
        fileNameEdit_->text() + (suffixEdit_->text().isEmpty() ? "" : '.' + suffixEdit_->text());
    return std::filesystem::path(directoryEdit_->text().toStdString()) / fileName.toStdString();
}

void ExportDialog::updateSummary() {
    const Variant& variant = schedule_.exploration.variant;
    const MeasurementScheduler::MeasurementResult* result = scheduler_.findResult(variant);
    std::string measurementText =
        scheduler_.isEnabled() ? "not measured" : "not measured, since timing is off";
    if (result != nullptr && result->errorMessage.isEmpty())
        measurementText =
            result->isFinal
                ? formatMeasurementSummary(result->measurement) + " (" +
                      formatMeasurementConditions(result->measurement, *variant.kernel) + ')'
                : "being measured…";
    summaryLabel_->setText(
        toQString((schedule_.omittedSteps.empty()
                       ? ""
                       : importer_.describeOmittedSteps(schedule_.omittedSteps) + '\n') +
                  "What is exported: " + measurementText));
}

void ExportDialog::updatePreview() {
    const bool fileExists = QFileInfo::exists(toQString(getOutputPath().string()));
    exportButton_->setText(fileExists ? "Replace" : "Export");
    statusLabel_->setText(fileExists ? toQString(getOutputPath().filename().string()) +
                                           " exists, and will be replaced."
                                     : "");
    commandsEdit_->setPlainText(
        toQString(importer_.formatCommands(schedule_.exploration, getOutputPath())));
}

void ExportDialog::writeFiles() {
    try {
        writeImportFiles(importer_, schedule_.exploration, getOutputPath());
    } catch (const std::exception& error) {
        statusLabel_->setText(error.what());
        return;
    }
    emit fileWritten(getOutputPath());
    accept();
}

} // namespace lw
