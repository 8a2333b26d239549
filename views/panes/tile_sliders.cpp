#include "views/panes/tile_sliders.h"

#include "views/common/theme.h"

#include <QFormLayout>
#include <QLabel>
#include <QSlider>

#include <algorithm>
#include <array>

namespace lw {
namespace {

constexpr std::array sliderTileSizes{2,  3,  4,   6,   8,   12,  16,  24,   32,  48,
                                     64, 96, 128, 192, 256, 384, 512, 1024, 2048};
constexpr std::size_t maxSliderCount = 6;

QString formatSliderCaption(const QString& loopName, long size) {
    return QString("%1 = %2").arg(loopName, QString::number(size).leftJustified(4, u' '));
}

} // namespace

TileSliders::TileSliders(QWidget* parent) : QWidget(parent), formLayout_(new QFormLayout(this)) {
    formLayout_->setContentsMargins(8, 4, 8, 4);
    formLayout_->setVerticalSpacing(2);
    hide();
}

void TileSliders::setHistory(const History& history) {
    edits_ = history.getCurrentExploration().edits;
    tileSizes_ = findTileSizes(history);
    tileSizes_.erase(tileSizes_.begin(),
                     tileSizes_.end() -
                         static_cast<long>(std::min(tileSizes_.size(), maxSliderCount)));
    while (sliders_.size() < tileSizes_.size())
        addSlider(sliders_.size());
    for (std::size_t index = 0; index < sliders_.size(); ++index) {
        QSlider* slider = sliders_[index];
        formLayout_->setRowVisible(slider, index < tileSizes_.size());
        if (index >= tileSizes_.size() || slider->isSliderDown())
            continue;
        const QSignalBlocker signalBlocker(slider);
        slider->setValue(
            static_cast<int>(std::ranges::lower_bound(sliderTileSizes, tileSizes_[index].value) -
                             sliderTileSizes.begin()));
        static_cast<QLabel*>(formLayout_->labelForField(slider))
            ->setText(formatSliderCaption(tileSizes_[index].loopName, tileSizes_[index].value));
    }
    setHidden(tileSizes_.empty());
}

void TileSliders::addSlider(std::size_t index) {
    auto* slider = sliders_.emplace_back(new QSlider(Qt::Horizontal));
    slider->setObjectName(QString("tile size %1").arg(index));
    slider->setRange(0, sliderTileSizes.size() - 1);
    slider->setPageStep(1);
    slider->setTracking(false); // One drag is one edit.
    slider->setToolTip("Changes this tile size, and replays the later steps");
    auto* caption = new QLabel;
    caption->setTextFormat(Qt::PlainText);
    formLayout_->addRow(caption, slider);
    connect(slider, &QSlider::sliderMoved, this, [this, index, caption](int position) {
        caption->setText(
            formatSliderCaption(tileSizes_[index].loopName, sliderTileSizes[position]));
    });
    connect(slider, &QSlider::valueChanged, this, [this, index](int position) {
        const TileSize size = tileSizes_[index];
        emit rewriteRequested(size.historyNode, withTileSize(edits_[size.editIndex], size,
                                                             sliderTileSizes[position]));
    });
}

} // namespace lw
