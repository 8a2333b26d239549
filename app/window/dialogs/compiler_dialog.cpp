#include "app/window/dialogs/compiler_dialog.h"

#include "app/session/tools.h"
#include "model/formats/compile_commands/database.h"
#include "model/formats/compile_commands/driver_options.h"
#include "model/formats/compile_commands/flag_filter.h"
#include "model/support/text.h"
#include "views/common/theme.h"

#include <QComboBox>
#include <QDialogButtonBox>
#include <QFileDialog>
#include <QFormLayout>
#include <QLabel>
#include <QLineEdit>
#include <QPlainTextEdit>
#include <QProcess>
#include <QPushButton>

namespace lw {
namespace {

QPlainTextEdit* createListField(const QString& objectName, const QString& placeholderText) {
    auto* field = new QPlainTextEdit;
    field->setObjectName(objectName);
    field->setPlaceholderText(placeholderText);
    field->setTabChangesFocus(true);
    field->setLineWrapMode(QPlainTextEdit::NoWrap);
    return field;
}

std::vector<std::string> parseListField(const QPlainTextEdit& field, const QString& optionPrefix) {
    std::vector<std::string> entries;
    for (const QString& line : field.toPlainText().split('\n'))
        if (const QString entry = line.trimmed(); !entry.isEmpty())
            entries.push_back(
                (entry.startsWith(optionPrefix) ? entry.mid(optionPrefix.size()).trimmed() : entry)
                    .toStdString());
    return entries;
}

QString quoteArgument(const std::string& argument) {
    const QString escapedArgument =
        toQString(argument).replace('"', R"(""")"); // As QProcess::splitCommand reads it.
    return escapedArgument.contains(' ') ? '"' + escapedArgument + '"' : escapedArgument;
}

/// Splits `text` into flags, and resolves the paths of headers and response files against
/// `directory`.
std::vector<std::string> splitFlags(const QString& text, const std::filesystem::path& directory) {
    std::vector<std::string> tokens;
    for (const QString& token : QProcess::splitCommand(text))
        tokens.push_back(token.startsWith('@')
                             ? '@' + (directory / token.mid(1).toStdString()).string()
                             : token.toStdString());
    std::vector<std::string> flags;
    for (const DriverArgument& argument : parseDriverArguments(tokens)) {
        const std::vector<std::string> keptFlags =
            filterFlags(argument.tokens, directory).keptFlags;
        flags.append_range(keptFlags.empty() ? argument.tokens : keptFlags);
    }
    return flags;
}

} // namespace

CompilerDialog::CompilerDialog(const ReadOptions& options, const std::filesystem::path& sourcePath,
                               QWidget* parent)
    : QDialog(parent), sourcePath_(std::filesystem::absolute(sourcePath)),
      sourceDirectory_(sourcePath_.parent_path()), entryNumber_(options.compileEntryNumber),
      formLayout_(new QFormLayout(this)),
      includesEdit_(createListField("includes", "One directory per line")),
      definitionsEdit_(createListField("definitions", "One NAME or NAME=VALUE per line")),
      otherFlagsEdit_(new QLineEdit),
      databaseEdit_(new QLineEdit(toQString(options.compileCommandsPath.string()))),
      ignoredFlagsLabel_(new QLabel), entryComboBox_(new QComboBox) {
    setAttribute(Qt::WA_DeleteOnClose);
    setWindowTitle("Compiler Options");
    QStringList otherFlags;
    for (const DriverArgument& argument : parseDriverArguments(options.compilerFlags))
        if (argument.name == "-I")
            includesEdit_->appendPlainText(
                toQString((std::filesystem::current_path() / argument.values.front()).string()));
        else if (argument.name == "-D")
            definitionsEdit_->appendPlainText(toQString(argument.values.front()));
        else
            std::ranges::transform(argument.tokens, std::back_inserter(otherFlags), quoteArgument);
    // The flags came from a command line, so their paths are relative to the working directory.
    const std::vector<std::string> resolvedFlags =
        splitFlags(otherFlags.join(' '), std::filesystem::current_path());
    otherFlags.clear();
    std::ranges::transform(resolvedFlags, std::back_inserter(otherFlags), quoteArgument);
    otherFlagsEdit_->setObjectName("flags");
    otherFlagsEdit_->setText(otherFlags.join(' '));
    otherFlagsEdit_->setPlaceholderText("Such as -std=c99 -fwrapv -march=native -include config.h");
    ignoredFlagsLabel_->setObjectName("ignored flags");
    ignoredFlagsLabel_->setTextFormat(Qt::PlainText);
    ignoredFlagsLabel_->setWordWrap(true);
    entryComboBox_->setObjectName("entry");
    entryComboBox_->setSizeAdjustPolicy(QComboBox::AdjustToMinimumContentsLengthWithIcon);
    databaseEdit_->setObjectName("database");
    databaseEdit_->setPlaceholderText("The nearest one that lists the file");

    const auto createRowWithButton = [this](QWidget* field, const QString& text,
                                            const std::function<void()>& onClicked) {
        auto* button = new QPushButton(text);
        button->setAutoDefault(false);
        connect(button, &QPushButton::clicked, this, onClicked);
        auto* row = new QHBoxLayout;
        row->addWidget(field);
        row->addWidget(button, 0, Qt::AlignTop);
        return row;
    };
    const QString startDirectory = toQString(sourceDirectory_.string());
    formLayout_->addRow(
        "Headers (-I):", createRowWithButton(includesEdit_, "Add…", [this, startDirectory] {
            if (const QString path = QFileDialog::getExistingDirectory(this, {}, startDirectory);
                !path.isEmpty())
                includesEdit_->appendPlainText(path);
        }));
    formLayout_->addRow("Macros (-D):", definitionsEdit_);
    formLayout_->addRow("Other flags:", otherFlagsEdit_);
    formLayout_->addRow("", ignoredFlagsLabel_);
    formLayout_->addRow("compile_commands.json:",
                        createRowWithButton(databaseEdit_, "Browse…", [this, startDirectory] {
                            if (const QString path = QFileDialog::getOpenFileName(
                                    this, {}, startDirectory, "*.json");
                                !path.isEmpty())
                                databaseEdit_->setText(path);
                        }));
    formLayout_->addRow("Entry for this file:", entryComboBox_);
    auto* buttons = new QDialogButtonBox(QDialogButtonBox::Ok | QDialogButtonBox::Cancel);
    formLayout_->addRow(buttons);
    connect(buttons, &QDialogButtonBox::accepted, this, &QDialog::accept);
    connect(buttons, &QDialogButtonBox::rejected, this, &QDialog::reject);
    connect(otherFlagsEdit_, &QLineEdit::textChanged, this, &CompilerDialog::showIgnoredFlags);
    connect(databaseEdit_, &QLineEdit::textChanged, this, [this] {
        entryNumber_ = 1;
        loadCompileEntries();
    });
    connect(entryComboBox_, &QComboBox::activated, this,
            [this](int index) { entryNumber_ = index + 1UZ; });
    showIgnoredFlags();
    loadCompileEntries();
    resize(680, 340);
}

void CompilerDialog::loadCompileEntries() {
    formLayout_->setRowVisible(entryComboBox_, false);
    const auto showEntries = [this](const std::vector<std::string>& descriptions) {
        entryComboBox_->clear();
        for (const std::string& description : descriptions)
            entryComboBox_->addItem(
                QString("%1: %2").arg(entryComboBox_->count() + 1).arg(toQString(description)));
        if (entryNumber_ > descriptions.size())
            entryNumber_ = 1;
        entryComboBox_->setCurrentIndex(static_cast<int>(entryNumber_) - 1);
        formLayout_->setRowVisible(entryComboBox_, descriptions.size() > 1);
    };
    jobQueue_.startJob(
        [showEntries, sourcePath = sourcePath_,
         readOptions = getReadOptions()](const JobQueue::Job& job) mutable {
            readOptions.runTool = runTool;
            readOptions.stopToken = job.getStopToken();
            const auto descriptions =
                describeCompileEntries(findCompileEntries(sourcePath, readOptions).entries);
            job.postResult([=] { showEntries(descriptions); });
        },
        [showEntries](const QString&) { showEntries({}); }); // Reading the file reports the error.
}

void CompilerDialog::showIgnoredFlags() {
    const FilteredFlags flags =
        filterFlags(splitFlags(otherFlagsEdit_->text(), sourceDirectory_), sourceDirectory_);
    ignoredFlagsLabel_->setText("Ignored: " + toQString(joinStrings(flags.droppedFlags, " ")));
    formLayout_->setRowVisible(ignoredFlagsLabel_, !flags.droppedFlags.empty());
}

ReadOptions CompilerDialog::getReadOptions() const {
    ReadOptions options{.compileEntryNumber = entryNumber_};
    for (const std::string& includeDirectory : parseListField(*includesEdit_, "-I"))
        options.compilerFlags.push_back("-I" + (sourceDirectory_ / includeDirectory).string());
    for (const std::string& definition : parseListField(*definitionsEdit_, "-D"))
        options.compilerFlags.push_back("-D" + definition);
    options.compilerFlags.append_range(splitFlags(otherFlagsEdit_->text(), sourceDirectory_));
    if (const QString databasePath = databaseEdit_->text().trimmed(); !databasePath.isEmpty())
        options.compileCommandsPath = sourceDirectory_ / databasePath.toStdString();
    return options;
}

} // namespace lw
