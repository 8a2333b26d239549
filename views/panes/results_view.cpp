#include "views/panes/results_view.h"

#include "views/common/drawing.h"
#include "views/common/icons.h"
#include "views/common/widgets.h"

#include <QHelpEvent>
#include <QProgressBar>
#include <QPushButton>
#include <QScrollArea>
#include <QToolButton>
#include <QToolTip>
#include <QVBoxLayout>

namespace lw {
namespace {

constexpr int resultsMargin = 12;

class ResultChart : public QWidget {
public:
    explicit ResultChart(const ResultSummary& results) : results_(results) {}

protected:
    bool event(QEvent* event) override {
        if (event->type() != QEvent::ToolTip)
            return QWidget::event(event);
        const auto* helpEvent = static_cast<QHelpEvent*>(event);
        const auto layouts = layOutResultBars(Theme(palette()), results_.bars, size());
        QString tooltip;
        for (std::size_t index = 0; index < layouts.size(); ++index)
            if (const ResultBar& bar = results_.bars[index];
                layouts[index].labelRect.contains(QPointF(1, helpEvent->y())))
                tooltip = QStringList{bar.label, bar.text, bar.tooltip}.join('\n').trimmed();
        QToolTip::showText(helpEvent->globalPos(), escapeTooltip(tooltip), this);
        return true;
    }

    void paintEvent(QPaintEvent* /*event*/) override {
        QPainter painter(this);
        painter.setRenderHint(QPainter::Antialiasing);
        paintResultBars(painter, Theme(palette()), results_.bars, size());
    }

private:
    const ResultSummary& results_;
};

/// The conditions on the left and the activity on the right, which has priority for the space.
class ResultFooter : public QWidget {
public:
    explicit ResultFooter(const ResultSummary& results) : results_(results) {}

protected:
    void paintEvent(QPaintEvent* /*event*/) override {
        QPainter painter(this);
        const Theme theme(palette());
        const QFont smallFont = makeSmaller(theme.font);
        const double activityWidth =
            results_.activity.isEmpty() ? 0 : getTextWidth(smallFont, results_.activity) + 8;
        drawTextLine(painter, QRectF(rect()).adjusted(0, 0, -activityWidth, 0), results_.conditions,
                     smallFont, theme.mutedText);
        drawTextLine(painter, rect(), results_.activity, smallFont, theme.text, Qt::AlignRight);
    }

private:
    const ResultSummary& results_;
};

ColorRole getHeadlineColor(const ResultSummary& results) {
    if (results.severity != Legality::Unknown)
        return getLegalityColorRole(results.severity);
    return results.isRegression ? &Theme::unknownColor : &Theme::text;
}

} // namespace

ResultsView::ResultsView(QWidget* parent)
    : QWidget(parent), largeLabel_(new TextLabel("headline number")),
      headlineLabel_(new TextLabel("headline")), stepChangeLabel_(new TextLabel("step change")),
      noteLabel_(new TextLabel("measurement note")),
      sizesButton_(new QPushButton(getIcon("arrows-angle-contract"), "Use Smaller Sizes")),
      inputsButton_(new QPushButton(getIcon("folder2-open"), "Load Inputs…")),
      chart_(new ResultChart(results_)), footer_(new ResultFooter(results_)),
      progressBar_(new QProgressBar), cancelButton_(new QToolButton) {
    setBackgroundRole(QPalette::Base);
    setAutoFillBackground(true);
    largeLabel_->setWordWrap(false);
    largeLabel_->setMinimumWidth(0);
    noteLabel_->setColor(&Theme::mutedText);
    sizesButton_->setToolTip("Finds sizes at which the outputs are finite, and switches to them");
    progressBar_->setRange(0, 4);
    progressBar_->setTextVisible(false);
    cancelButton_->setObjectName("cancel measurement");
    cancelButton_->setIcon(getIcon("x-circle"));
    cancelButton_->setText("Cancel");
    cancelButton_->setToolTip("Cancel measuring (Shift+F5)");
    cancelButton_->setProperty("autoRaise", true);
    connect(cancelButton_, &QAbstractButton::clicked, this, &ResultsView::cancelRequested);
    connect(sizesButton_, &QAbstractButton::clicked, this, &ResultsView::smallerSizesRequested);
    connect(inputsButton_, &QAbstractButton::clicked, this, &ResultsView::inputsRequested);

    auto* headlineColumn = new QVBoxLayout;
    headlineColumn->setSpacing(0);
    headlineColumn->addWidget(headlineLabel_);
    headlineColumn->addWidget(stepChangeLabel_);
    auto* headerRow = new QHBoxLayout;
    headerRow->setSpacing(8);
    headerRow->addWidget(largeLabel_);
    headerRow->addLayout(headlineColumn, 1);
    auto* buttonRow = new QHBoxLayout;
    buttonRow->setSpacing(6);
    buttonRow->addWidget(sizesButton_);
    buttonRow->addWidget(inputsButton_);
    buttonRow->addStretch();
    auto* page = new QWidget;
    auto* pageLayout = new QVBoxLayout(page);
    pageLayout->setContentsMargins(resultsMargin, 4, resultsMargin, 0);
    pageLayout->setSpacing(2);
    pageLayout->addLayout(headerRow);
    pageLayout->addWidget(noteLabel_);
    pageLayout->addLayout(buttonRow);
    pageLayout->addWidget(chart_, 1);
    QScrollArea* scrollArea = wrapInScrollArea(page);
    scrollArea->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);

    auto* footerRow = new QHBoxLayout;
    footerRow->setContentsMargins(resultsMargin, 0, resultsMargin, 1);
    footerRow->setSpacing(6);
    footerRow->addWidget(footer_, 1);
    footerRow->addWidget(progressBar_);
    footerRow->addWidget(cancelButton_);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(scrollArea, 1);
    layout->addLayout(footerRow);
    updateWidgets();
}

void ResultsView::setResults(ResultSummary results) {
    results_ = std::move(results);
    updateWidgets();
}

QSize ResultsView::sizeHint() const {
    return QSize(30, 7) * getLineHeight(font());
}

void ResultsView::changeEvent(QEvent* event) {
    QWidget::changeEvent(event);
    if (event->type() == QEvent::FontChange || event->type() == QEvent::ApplicationFontChange)
        updateWidgets();
}

void ResultsView::updateWidgets() {
    const Theme theme(palette());
    const int lineHeight = qCeil(getLineHeight(theme.font));
    QFont largeFont = makeBold(theme.font);
    largeFont.setPointSizeF(1.7 * largeFont.pointSizeF());
    largeLabel_->setFont(largeFont);
    largeLabel_->setText(results_.largeText);
    largeLabel_->setHidden(results_.largeText.isEmpty());
    largeLabel_->setColor(getHeadlineColor(results_));

    QString headline = results_.headline;
    if (headline.startsWith(results_.largeText))
        headline = headline.mid(results_.largeText.size()).trimmed();
    headlineLabel_->setFont(makeBold(theme.font));
    headlineLabel_->setText(headline.isEmpty() && !results_.activity.isEmpty() ? "Measuring…"
                                                                               : headline);
    headlineLabel_->setColor(getHeadlineColor(results_));
    // The header keeps the height of two lines, so that the bars do not move between edits.
    largeLabel_->setMinimumHeight(2 * lineHeight);
    headlineLabel_->setContentsMargins(
        results_.stepChange.isEmpty() && results_.largeText.isEmpty()
            ? QMargins(0, lineHeight / 2, 0, lineHeight - lineHeight / 2)
            : QMargins());
    stepChangeLabel_->setText(results_.stepChange);
    stepChangeLabel_->setHidden(results_.stepChange.isEmpty());
    noteLabel_->setText(results_.note);
    noteLabel_->setHidden(results_.note.isEmpty());
    sizesButton_->setVisible(results_.offersSmallerSizes);
    inputsButton_->setVisible(results_.offersInputs);

    chart_->setMinimumHeight(qCeil(computeMinChartHeight(theme, results_.bars.size())));
    chart_->update();
    footer_->setFixedHeight(lineHeight + 2);
    footer_->setToolTip(escapeTooltip(results_.conditions));
    footer_->update();
    progressBar_->setFixedSize(3 * lineHeight, lineHeight * 2 / 5);
    progressBar_->setValue(results_.completedStageCount);
    progressBar_->setHidden(results_.activity.isEmpty());
    cancelButton_->setFixedSize(lineHeight + 2, lineHeight + 2);
    cancelButton_->setIconSize({lineHeight - 3, lineHeight - 3});
    cancelButton_->setHidden(results_.activity.isEmpty());
}

Diagram ResultsView::createDiagram() const {
    const Theme theme = Theme::createPrintTheme();
    const double lineHeight = getLineHeight(theme.font);
    const QSizeF chartSize(42 * lineHeight,
                           1.2 * computeMinChartHeight(theme, results_.bars.size()));
    return {chartSize + QSizeF(2 * resultsMargin, 2 * resultsMargin + lineHeight),
            [results = results_, theme, chartSize, lineHeight](QPainter& painter) {
                painter.translate(resultsMargin, resultsMargin);
                paintResultBars(painter, theme, results.bars, chartSize);
                drawTextLine(painter, {0, chartSize.height(), chartSize.width(), lineHeight},
                             results.conditions, makeSmaller(theme.font), theme.mutedText);
            }};
}

} // namespace lw
