#include "views/panes/optimize_view.h"

#include "views/common/drawing.h"
#include "views/common/icons.h"
#include "views/common/widgets.h"

#include <QBoxLayout>
#include <QEvent>
#include <QLabel>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QScrollArea>
#include <QSpinBox>
#include <QSplitter>

#include <algorithm>

namespace lw {

/// Plots the best speedup as a step function of the search time in seconds.
class OptimizeView::ProgressChart : public QWidget {
public:
    QList<QPointF> improvements;
    double elapsedSeconds = 0;
    double budgetSeconds = 0;

protected:
    void paintEvent(QPaintEvent* /*event*/) override {
        const Theme theme(palette());
        QPainter painter(this);
        painter.setRenderHint(QPainter::Antialiasing);
        const double maxSeconds = std::max(budgetSeconds, elapsedSeconds);
        if (maxSeconds == 0) {
            drawCard(painter, rect(), theme.cardColor);
            drawTextLine(painter, rect(), "The best speedup over time appears here", theme.font,
                         theme.mutedText, Qt::AlignHCenter);
            return;
        }
        const QFont font = makeSmaller(theme.font);
        const double lineHeight = getLineHeight(font);
        const double labelWidth = getTextWidth(font, "0000×");
        const QRectF plotRect = QRectF(rect()).adjusted(labelWidth + 4, lineHeight / 2,
                                                        -labelWidth / 2, -lineHeight - 6);
        double maxSpeedup = 2;
        for (const QPointF improvement : improvements)
            maxSpeedup = std::max(maxSpeedup, improvement.y() * 1.08);
        const auto toPlotPoint = [&](double seconds, double speedup) {
            return QPointF(plotRect.left() + plotRect.width() * seconds / maxSeconds,
                           plotRect.bottom() - plotRect.height() * speedup / maxSpeedup);
        };
        const long speedupTickStep =
            computeTickStep(maxSpeedup * 2 * lineHeight / std::max(1.0, plotRect.height()));
        for (long tick = 0; static_cast<double>(tick) <= maxSpeedup; tick += speedupTickStep) {
            const double y = toPlotPoint(0, static_cast<double>(tick)).y();
            painter.setPen(theme.lineColor);
            painter.drawLine(QPointF(plotRect.left(), y), QPointF(plotRect.right(), y));
            drawTextLine(painter, {0, y - lineHeight / 2, labelWidth, lineHeight},
                         QString("%1×").arg(tick), font, theme.mutedText, Qt::AlignRight);
        }
        const long timeTickStep =
            computeTickStep(maxSeconds * 1.5 * labelWidth / std::max(1.0, plotRect.width()));
        for (long tick = 0; static_cast<double>(tick) <= maxSeconds; tick += timeTickStep)
            drawTextLine(painter,
                         {toPlotPoint(static_cast<double>(tick), 0) + QPointF(-labelWidth / 2, 4),
                          QSizeF(labelWidth, lineHeight)},
                         QString("%1 s").arg(tick), font, theme.mutedText, Qt::AlignHCenter);
        painter.fillRect(QRectF(plotRect.topLeft(), toPlotPoint(elapsedSeconds, 0)),
                         QColor(128, 128, 128, 18));
        for (qsizetype index = 0; index < improvements.size(); ++index) {
            const QPointF point = improvements[index];
            const QPointF nextPoint = improvements.value(index + 1, {elapsedSeconds, point.y()});
            painter.setPen(QPen(theme.accentColor, 2));
            painter.drawPolyline(QPolygonF{toPlotPoint(point.x(), point.y()),
                                           toPlotPoint(nextPoint.x(), point.y()),
                                           toPlotPoint(nextPoint.x(), nextPoint.y())});
            painter.setBrush(theme.accentColor);
            painter.drawEllipse(toPlotPoint(point.x(), point.y()), 2.0, 2.0);
        }
    }
};

OptimizeView::OptimizeView(QWidget* parent)
    : QWidget(parent), startStopButton_(new QPushButton),
      continueButton_(new QPushButton(getIcon("skip-end-fill"), "Continue")),
      budgetSpinBox_(new QSpinBox), headlineLabel_(new TextLabel("best so far")),
      statusLabel_(new TextLabel("search status")), chart_(new ProgressChart),
      stepsEdit_(new QPlainTextEdit) {
    setBackgroundRole(QPalette::Base);
    setAutoFillBackground(true);
    constexpr int defaultBudgetSeconds = 20;
    constexpr int maxBudgetSeconds = 3600;
    budgetSpinBox_->setObjectName("budget");
    budgetSpinBox_->setRange(1, maxBudgetSeconds);
    budgetSpinBox_->setValue(defaultBudgetSeconds);
    budgetSpinBox_->setSuffix(" s");
    budgetSpinBox_->setToolTip(
        "Search time. It excludes the baseline measurement and the final check.");
    startStopButton_->setObjectName("start or stop search");
    stepsEdit_->setObjectName("best steps");
    stepsEdit_->setReadOnly(true);
    stepsEdit_->setFrameShape(QFrame::NoFrame);
    continueButton_->setObjectName("continue search");
    continueButton_->setToolTip("Searches for another budget, without timing a schedule again");
    auto* budgetLabel = new QLabel("Budget");
    budgetLabel->setMinimumWidth(1);
    auto* controlRow = new QHBoxLayout;
    controlRow->addWidget(startStopButton_);
    controlRow->addWidget(continueButton_);
    controlRow->addStretch(1);
    controlRow->addWidget(budgetLabel);
    controlRow->addWidget(budgetSpinBox_);
    auto* splitter = new QSplitter;
    splitter->addWidget(chart_);
    splitter->addWidget(stepsEdit_);
    splitter->setSizes({3000, 2000});
    splitter->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Ignored);
    auto* page = new QWidget;
    auto* pageLayout = new QVBoxLayout(page);
    pageLayout->setContentsMargins({});
    pageLayout->addWidget(headlineLabel_);
    pageLayout->addWidget(statusLabel_);
    pageLayout->addWidget(splitter, 1);
    auto* layout = new QVBoxLayout(this);
    layout->addLayout(controlRow);
    layout->addWidget(wrapInScrollArea(page), 1);
    updateFonts();

    // Refresh rarely, because painting takes a core from the kernel that is being timed.
    refreshTimer_.setInterval(500);
    connect(&refreshTimer_, &QTimer::timeout, this, [this] {
        chart_->elapsedSeconds = getElapsedSeconds();
        chart_->update();
    });
    connect(startStopButton_, &QPushButton::clicked, this,
            [this] { refreshTimer_.isActive() ? emit stopRequested() : emit startRequested(); });
    connect(continueButton_, &QPushButton::clicked, this, &OptimizeView::continueRequested);
    clearSearch();
}

void OptimizeView::changeEvent(QEvent* event) {
    QWidget::changeEvent(event);
    if (event->type() == QEvent::FontChange || event->type() == QEvent::ApplicationFontChange)
        updateFonts();
}

void OptimizeView::updateFonts() {
    const Theme theme(palette());
    QFont headlineFont = makeBold(theme.font);
    headlineFont.setPointSizeF(1.25 * headlineFont.pointSizeF());
    headlineLabel_->setFont(headlineFont);
    stepsEdit_->setFont(makeSmaller(theme.codeFont));
    chart_->parentWidget()->setMinimumHeight(qCeil(5 * getLineHeight(theme.font)));
}

int OptimizeView::getBudgetSeconds() const {
    return budgetSpinBox_->value();
}

void OptimizeView::clearSearch() {
    endSearch();
    setProgress({});
    setCanContinue(false);
    setBestResult({"Search for a faster schedule"});
    setStatus("The search starts from the current schedule and measures each candidate. "
              "The best one becomes one edit in the history.");
}

void OptimizeView::beginSearch(Progress earlierProgress) {
    earlierSeconds_ = earlierProgress.elapsedSeconds;
    setProgress(std::move(earlierProgress));
    setCanContinue(false);
    elapsedTimer_.start();
    refreshTimer_.start();
    chart_->budgetSeconds = earlierSeconds_ + budgetSpinBox_->value();
    budgetSpinBox_->setEnabled(false);
    startStopButton_->setText("Stop");
    startStopButton_->setIcon(getIcon("stop-fill"));
}

void OptimizeView::setBestResult(const BestResult& bestResult) {
    headlineLabel_->setText(bestResult.headline);
    headlineLabel_->setColor(bestResult.isImprovement ? &Theme::legalColor : &Theme::text);
    if (stepsEdit_->toPlainText() != bestResult.steps)
        stepsEdit_->setPlainText(bestResult.steps);
    stepsEdit_->setHidden(bestResult.steps.isEmpty());
    if (refreshTimer_.isActive() && bestResult.speedup &&
        (chart_->improvements.empty() || chart_->improvements.back().y() != *bestResult.speedup))
        chart_->improvements.emplace_back(chart_->elapsedSeconds = getElapsedSeconds(),
                                          *bestResult.speedup);
    chart_->update();
}

void OptimizeView::setStatus(const QString& text) {
    statusLabel_->setText(text);
}

QString OptimizeView::getStatus() const {
    return statusLabel_->text();
}

void OptimizeView::endSearch() {
    refreshTimer_.stop();
    budgetSpinBox_->setEnabled(true);
    startStopButton_->setText("Optimize");
    startStopButton_->setIcon(getIcon("play-fill"));
}

OptimizeView::Progress OptimizeView::getProgress() const {
    return {chart_->improvements,
            refreshTimer_.isActive() ? getElapsedSeconds() : chart_->elapsedSeconds};
}

void OptimizeView::setProgress(Progress progress) {
    chart_->improvements = std::move(progress.improvements);
    chart_->elapsedSeconds = progress.elapsedSeconds;
    chart_->budgetSeconds = 0;
    chart_->update();
}

void OptimizeView::setCanContinue(bool canContinue) {
    continueButton_->setVisible(canContinue);
}

void OptimizeView::setTimingEnabled(bool isEnabled) {
    startStopButton_->setEnabled(isEnabled);
    continueButton_->setEnabled(isEnabled);
}

double OptimizeView::getElapsedSeconds() const {
    return earlierSeconds_ + static_cast<double>(elapsedTimer_.elapsed()) / 1000;
}

} // namespace lw
