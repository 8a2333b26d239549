#pragma once

#include "app/session/exporting.h"
#include "app/window/document/measurement_scheduler.h"

#include <QDialog>

class QLabel;
class QLineEdit;
class QPlainTextEdit;

namespace lw {

/// Writes a schedule under a name that the importer of `writer` will find, and shows the commands
/// that use it.
class ExportDialog : public QDialog {
    Q_OBJECT

public:
    ExportDialog(const FormatWriter& writer, ImportableSchedule schedule,
                 const MeasurementScheduler& scheduler, const std::filesystem::path& directory,
                 QWidget* parent);

signals:
    void fileWritten(const std::filesystem::path& path);

private:
    std::filesystem::path getOutputPath() const;
    void updateSummary();
    void updatePreview();
    void writeFiles();

    const Importer& importer_;
    ImportableSchedule schedule_;
    const MeasurementScheduler& scheduler_;
    QLineEdit* directoryEdit_;
    QLineEdit* fileNameEdit_;
    QLineEdit* suffixEdit_;
    QLabel* summaryLabel_;
    QPlainTextEdit* commandsEdit_;
    QLabel* statusLabel_;
    QPushButton* exportButton_;
};

} // namespace lw
