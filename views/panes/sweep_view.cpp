#include "views/panes/sweep_view.h"

#include "model/support/errors.h"
#include "model/support/text.h"
#include "views/common/icons.h"
#include "views/common/widgets.h"

#include <QComboBox>
#include <QGridLayout>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>
#include <QRegularExpression>
#include <QScrollArea>

#include <algorithm>

namespace lw {
namespace {

constexpr std::size_t maxSweepValueCount = 16;

std::vector<long> parseSweepValues(const QString& text) {
    static const QRegularExpression separator(R"([\s,]+)");
    std::set<long> values;
    for (const QString& word : text.split(separator, Qt::SkipEmptyParts))
        values.insert(parseInteger(word.toStdString()));
    if (values.empty() || values.size() > maxSweepValueCount || *values.begin() < 2)
        throw InputError("give 1 to " + std::to_string(maxSweepValueCount) +
                         " values for each size, none below 2");
    return {values.begin(), values.end()};
}

} // namespace

SweepView::SweepView(QWidget* parent)
    : QWidget(parent), startStopButton_(new QPushButton("Sweep")),
      statusLabel_(new TextLabel("sweep status")), heatMap_(new HeatMap) {
    setBackgroundRole(QPalette::Base);
    setAutoFillBackground(true);
    auto* controlLayout = new QGridLayout;
    for (int axis = 0; axis < 2; ++axis) {
        const QString name = axis == 0 ? "Rows" : "Columns";
        sizeComboBoxes_[axis] = new QComboBox;
        sizeComboBoxes_[axis]->setAccessibleName(name);
        sizeComboBoxes_[axis]->setSizeAdjustPolicy(QComboBox::AdjustToContents);
        valueEdits_[axis] = new QLineEdit;
        valueEdits_[axis]->setObjectName(name);
        valueEdits_[axis]->setToolTip("Up to 16 sizes to measure, separated by spaces");
        valueEdits_[axis]->setPlaceholderText("Sizes");
        controlLayout->addWidget(new QLabel(name), axis, 0);
        controlLayout->addWidget(sizeComboBoxes_[axis], axis, 1);
        controlLayout->addWidget(valueEdits_[axis], axis, 2);
        connect(sizeComboBoxes_[axis], &QComboBox::activated, this,
                [this, axis] { fillProposedValues(axis); });
        connect(valueEdits_[axis], &QLineEdit::returnPressed, this, &SweepView::startRequested);
    }
    startStopButton_->setObjectName("start or stop sweep");
    controlLayout->addWidget(startStopButton_, 0, 3);
    controlLayout->setColumnStretch(2, 1);
    auto* page = new QWidget;
    auto* pageLayout = new QVBoxLayout(page);
    pageLayout->setContentsMargins({});
    pageLayout->addWidget(statusLabel_);
    pageLayout->addWidget(heatMap_, 1);
    auto* layout = new QVBoxLayout(this);
    layout->addLayout(controlLayout);
    layout->addWidget(wrapInScrollArea(page), 1);
    setState(false, true);
    connect(startStopButton_, &QPushButton::clicked, this,
            [this] { isRunning_ ? emit stopRequested() : emit startRequested(); });
}

void SweepView::setTileSizes(std::vector<TileSize> tileSizes) {
    const bool hasSameLoops =
        std::ranges::equal(tileSizes, tileSizes_, {}, &TileSize::loopName, &TileSize::loopName);
    tileSizes_ = std::move(tileSizes);
    proposedValues_.clear();
    for (std::size_t axis = 0; axis < 2; ++axis) {
        const int selectedIndex = hasSameLoops
                                      ? sizeComboBoxes_[axis]->currentIndex()
                                      : std::max(0, static_cast<int>(tileSizes_.size() + axis) - 2);
        sizeComboBoxes_[axis]->clear();
        for (const TileSize& tileSize : tileSizes_)
            sizeComboBoxes_[axis]->addItem(tileSize.loopName + '=' +
                                           QString::number(tileSize.value));
        sizeComboBoxes_[axis]->setCurrentIndex(selectedIndex);
        if (!hasSameLoops)
            valueEdits_[axis]->clear();
    }
}

void SweepView::setProposedValues(std::vector<std::vector<long>> proposedValues) {
    proposedValues_ = std::move(proposedValues);
    for (std::size_t axis = 0; axis < 2; ++axis)
        if (!hasTypedValues(axis))
            fillProposedValues(axis);
}

bool SweepView::hasTypedValues(std::size_t axis) const {
    return !valueEdits_[axis]->text().isEmpty() &&
           valueEdits_[axis]->text() != proposedTexts_[axis];
}

void SweepView::fillProposedValues(std::size_t axis) {
    const int index = sizeComboBoxes_[axis]->currentIndex();
    proposedTexts_[axis] = index >= 0 && index < std::ssize(proposedValues_)
                               ? toQString(joinStrings(proposedValues_[index], " "))
                               : "";
    valueEdits_[axis]->setText(proposedTexts_[axis]);
}

std::array<SweepAxis, 2> SweepView::getAxes() const {
    if (tileSizes_.size() < 2)
        throw InputError("a sweep needs two tile sizes: tile two loops first (Ctrl+T)");
    if (sizeComboBoxes_[0]->currentIndex() == sizeComboBoxes_[1]->currentIndex())
        throw InputError("choose two different tile sizes");
    const auto makeAxis = [this](std::size_t index) {
        return SweepAxis{tileSizes_[sizeComboBoxes_[index]->currentIndex()],
                         parseSweepValues(valueEdits_[index]->text())};
    };
    return {makeAxis(0), makeAxis(1)};
}

void SweepView::setState(bool isRunning, bool isTimingEnabled) {
    isRunning_ = isRunning;
    startStopButton_->setText(isRunning ? "Stop" : "Sweep");
    startStopButton_->setIcon(isRunning ? getIcon("stop-fill") : getIcon("play-fill"));
    startStopButton_->setEnabled(isTimingEnabled);
}

void SweepView::setStatus(const QString& text) {
    statusLabel_->setText(text);
}

} // namespace lw
