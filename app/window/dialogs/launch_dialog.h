#pragma once

#include "model/formats/common/read_options.h"

#include <QDialog>

class QCheckBox;
class QLineEdit;

namespace lw {

/// Edits what an OpenCL host program would specify: work sizes, arguments and build options.
class LaunchDialog : public QDialog {
    Q_OBJECT

public:
    LaunchDialog(const ReadOptions& options, QWidget* parent);

    ReadOptions getReadOptions() const;

private:
    QLineEdit* globalSizeEdit_;
    QLineEdit* localSizeEdit_;
    QLineEdit* localArgumentsEdit_;
    QLineEdit* argumentsEdit_;
    QLineEdit* flagsEdit_;
    QCheckBox* noRacesCheckBox_;
};

} // namespace lw
