#pragma once

#include "views/common/diagram.h"
#include "views/panes/result_chart.h"

#include <QWidget>

class QAbstractButton;
class QProgressBar;

namespace lw {

class TextLabel;

struct ResultSummary {
    QString headline;
    QString largeText;  ///< Shown before the headline, which is then shown without this prefix.
    QString stepChange; ///< The second line: usually the change against the previous step.
    Legality severity = Legality::Unknown;
    bool isRegression = false; ///< Slower than the original or than the previous step.
    QString conditions;
    QString note;     ///< A limitation of the check or of the measurement; usually empty.
    QString activity; ///< The operation in progress; empty when idle.
    int completedStageCount = 0; ///< From 0 to 4.
    bool offersSmallerSizes = false;
    bool offersInputs = false;
    std::vector<ResultBar> bars;
};

/// The measured speedup, and a bar for each variant that is compared.
class ResultsView : public QWidget {
    Q_OBJECT

public:
    explicit ResultsView(QWidget* parent = nullptr);

    void setResults(ResultSummary results);
    const ResultSummary& getResults() const { return results_; }

    Diagram createDiagram() const;
    QSize sizeHint() const override;

signals:
    void cancelRequested();
    void smallerSizesRequested();
    void inputsRequested();

protected:
    void changeEvent(QEvent* event) override;

private:
    void updateWidgets();

    ResultSummary results_;
    TextLabel* largeLabel_;
    TextLabel* headlineLabel_;
    TextLabel* stepChangeLabel_;
    TextLabel* noteLabel_;
    QAbstractButton* sizesButton_;
    QAbstractButton* inputsButton_;
    QWidget* chart_;
    QWidget* footer_;
    QProgressBar* progressBar_;
    QAbstractButton* cancelButton_;
};

} // namespace lw
