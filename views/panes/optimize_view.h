#pragma once

#include <QElapsedTimer>
#include <QPointF>
#include <QTimer>
#include <QWidget>

class QLabel;
class QPlainTextEdit;
class QPushButton;
class QSpinBox;

namespace lw {

class TextLabel;

/// Controls a search for a faster schedule, and plots the best speedup against time.
class OptimizeView : public QWidget {
    Q_OBJECT

public:
    struct BestResult {
        QString headline;
        std::optional<double> speedup;
        bool isImprovement = false; ///< Verified on this machine, and faster beyond noise.
        QString steps;              ///< One step per line.
    };

    struct Progress {
        QList<QPointF> improvements; ///< The best speedup (y) since each time in seconds (x).
        double elapsedSeconds = 0;
    };

    explicit OptimizeView(QWidget* parent = nullptr);

    int getBudgetSeconds() const;

    /// Discards the results of the last search.
    void clearSearch();
    /// The chart continues from `earlierProgress`.
    void beginSearch(Progress earlierProgress);
    void setBestResult(const BestResult& bestResult);
    void setStatus(const QString& text);
    QString getStatus() const;
    void endSearch();

    Progress getProgress() const;
    void setProgress(Progress progress);
    void setCanContinue(bool canContinue);
    void setTimingEnabled(bool isEnabled);

signals:
    void startRequested();
    void continueRequested();
    void stopRequested();

protected:
    void changeEvent(QEvent* event) override;

private:
    class ProgressChart;

    double getElapsedSeconds() const;
    void updateFonts();

    QPushButton* startStopButton_;
    QPushButton* continueButton_;
    QSpinBox* budgetSpinBox_;
    TextLabel* headlineLabel_;
    QLabel* statusLabel_;
    ProgressChart* chart_;
    QPlainTextEdit* stepsEdit_;
    double earlierSeconds_ = 0; ///< The time of the searches that this one continues.
    QElapsedTimer elapsedTimer_;
    QTimer refreshTimer_;
};

} // namespace lw
