#include "views/panes/vector_view.h"

#include "model/steps/step.h"
#include "model/support/text.h"
#include "model/vectorization/vectorization_text.h"
#include "views/common/banner.h"
#include "views/common/table_view.h"
#include "views/common/theme.h"
#include "views/common/widgets.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QLabel>
#include <QPushButton>
#include <QScrollArea>

#include <algorithm>
#include <utility>

namespace lw {
namespace {

Selection makeReportSelection(const Variant& variant, const ReportLocation& location) {
    Selection selection = makeStatementSelection(variant.schedule, location.scheduledStatement);
    if (location.access)
        selection.array =
            variant.kernel->statements[location.statement].accesses[*location.access].array;
    return selection;
}

bool isCostlyPattern(LaneAccess::Pattern pattern) {
    using enum LaneAccess::Pattern;
    return pattern == Strided || pattern == Gather || pattern == Scatter;
}

} // namespace

VectorView::VectorView(QWidget* parent)
    : QWidget(parent), verdictLabel_(createHeadlineLabel("vector verdict")),
      vectorizeButton_(new QPushButton("Vectorize")),
      reassociateCheckBox_(createFastMathCheckBox(
          "reassociate", "Floating-point sums and products may be evaluated in any order.")),
      vectorMathCheckBox_(createFastMathCheckBox(
          "vector-math", "Math functions such as exp and log may come from libmvec.")),
      blockerLayout_(new QVBoxLayout), table_(new TableView({"", "Item", "Across lanes"})) {
    auto* topRow = new QHBoxLayout;
    topRow->addWidget(verdictLabel_, 1);
    topRow->addWidget(vectorizeButton_);
    auto* checkBoxRow = new QHBoxLayout;
    checkBoxRow->addWidget(reassociateCheckBox_);
    checkBoxRow->addWidget(vectorMathCheckBox_, 1);
    table_->setObjectName("vector report");
    table_->setHeaderHidden(true);
    // The page scrolls as a whole.
    table_->setVerticalScrollBarPolicy(Qt::ScrollBarAlwaysOff);

    auto* page = new QWidget;
    auto* columnLayout = new QVBoxLayout(page);
    columnLayout->addLayout(topRow);
    columnLayout->addLayout(checkBoxRow);
    columnLayout->addLayout(blockerLayout_);
    columnLayout->addWidget(table_, 1);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(wrapInScrollArea(page));

    connect(vectorizeButton_, &QPushButton::clicked, this,
            [this] { emit stepRequested(vectorizeStep_); });
    connect(table_, &TableView::rowActivated, this, [this](std::size_t row) {
        if (const std::optional<Selection> selection = rowSelections_[row])
            emit selected(*selection);
    });
    showMessage({});
}

QCheckBox* VectorView::createFastMathCheckBox(const std::string& optionName,
                                              const QString& helpText) {
    auto* checkBox = new QCheckBox("allow " + toQString(optionName));
    checkBox->setToolTip(helpText + " That changes the last bits of the results.");
    connect(checkBox, &QCheckBox::clicked, this, [this, optionName](bool isEnabled) {
        emit fastMathOptionToggled(optionName, isEnabled);
    });
    return checkBox;
}

void VectorView::setFastMathFlags(FastMathFlags fastMathFlags) {
    reassociateCheckBox_->setChecked(fastMathFlags.allowReassociation);
    vectorMathCheckBox_->setChecked(fastMathFlags.allowVectorMath);
}

void VectorView::showMessage(const QString& text) {
    verdictLabel_->setText(text);
    verdictLabel_->setColor(&Theme::mutedText);
    vectorizeButton_->hide();
    while (const std::unique_ptr<QLayoutItem> item{blockerLayout_->takeAt(0)}) {
        item->widget()->hide();
        item->widget()->deleteLater();
    }
    table_->setRows({});
    table_->setMinimumHeight(1);
}

void VectorView::setReport(const Variant& variant, ScheduleNode loop, const VectorReport& report) {
    const std::string name = formatLoopReference(variant, loop);
    const long width = getLoopDimension(variant.schedule, loop).annotations.vectorWidth;
    showMessage(toQString("Loop " + name + ": " +
                          (width > 0 && report.isVectorizable
                               ? "vectorized, " + std::to_string(width) + " lanes"
                               : formatVectorVerdict(report))));
    verdictLabel_->setColor(report.isVectorizable ? &Theme::legalColor : &Theme::text);
    vectorizeStep_ = "vectorize " + name;
    vectorizeButton_->setVisible(report.isVectorizable && width == 0);
    addBlockers(variant, report);
    fillTable(variant, report);
}

Banner& VectorView::addBanner() {
    auto* banner = new Banner(false);
    blockerLayout_->addWidget(banner);
    return *banner;
}

void VectorView::addBlockers(const Variant& variant, const VectorReport& report) {
    const auto makeStepButton = [this](const QString& prefix, const std::string& script) {
        return Banner::Button{prefix + toQString(script),
                              [this, script] { emit stepRequested(script); }};
    };
    const auto makeShowButton = [&](const ReportLocation& location) {
        return Banner::Button{
            "Show " + toQString(formatStatementReference(variant, location.scheduledStatement)),
            [this, selection = makeReportSelection(variant, location)] {
                emit selected(selection);
            }};
    };
    for (const VectorizationBlocker& blocker : report.blockers) {
        std::vector<Banner::Button> buttons;
        if (!blocker.fixScript.empty())
            buttons.push_back(makeStepButton("Remove it: ", blocker.fixScript));
        buttons.push_back(makeShowButton(blocker.location));
        if (blocker.sourceLocation &&
            blocker.sourceLocation->scheduledStatement != blocker.location.scheduledStatement)
            buttons.push_back(makeShowButton(*blocker.sourceLocation));
        addBanner().showMessage(toQString(blocker.text), Banner::Severity::Warning, buttons);
    }
    if (report.hasMoreBlockers)
        addBanner().showMessage("There are more blockers than these.", Banner::Severity::Warning);
    if (!report.alternativeScript.empty())
        addBanner().showMessage("A loop around this one can be vectorized.", Banner::Severity::Info,
                                {makeStepButton("Instead: ", report.alternativeScript)});
}

void VectorView::fillTable(const Variant& variant, const VectorReport& report) {
    std::vector<TableRow> rows;
    rowSelections_.clear();
    std::string_view previousHeading;
    const auto addRow = [&](std::string_view heading, const std::string& subject,
                            std::string_view description, bool isWarning,
                            std::optional<Selection> selection = {}) {
        rows.push_back(
            {{std::exchange(previousHeading, heading) == heading ? "" : toQString(heading) + "  ",
              toQString(subject) + "  ", toQString(description)},
             isWarning ? &Theme::unknownColor : nullptr});
        rowSelections_.push_back(std::move(selection));
    };
    for (const LaneAccess& access : report.accesses)
        addRow("Accesses",
               formatStatementReference(variant, access.location.scheduledStatement) +
                   (access.kind == AccessKind::Read ? " reads " : " writes ") + access.text,
               formatAccessPattern(access), isCostlyPattern(access.pattern),
               makeReportSelection(variant, access.location));
    for (const LaneVariable& variable : report.variables)
        addRow("Variables", variant.kernel->arrays[variable.array].label,
               formatVariableRole(variable), variable.maxSafeWidth.has_value(),
               Selection{.array = variable.array});
    for (const LaneOperation& operation : report.operations)
        addRow("Operations", formatLaneOperation({operation.name, operation.type}),
               toString(operation.form), operation.form == VectorForm::PerLane);
    if (!report.elementBits.empty())
        addRow("Elements", joinStrings(report.elementBits, ", ") + " bits",
               report.elementBits.size() > 1 ? "mixed widths" : "", false);
    for (const LaneMask& mask : report.masks)
        addRow("Masks", formatStatementReference(variant, mask.location.scheduledStatement),
               mask.text, false, makeReportSelection(variant, mask.location));
    if (report.hasRemainder)
        addRow("Masks", "tail", "the last vector iteration may have inactive lanes", false);
    table_->setRows(rows);
    table_->setMinimumHeight(table_->sizeHintForRow(0) * static_cast<int>(rows.size() + 1));
}

} // namespace lw
