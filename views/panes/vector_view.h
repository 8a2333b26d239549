#pragma once

#include "model/vectorization/vectorization.h"
#include "views/common/selection.h"

#include <QWidget>

class QBoxLayout;
class QCheckBox;
class QPushButton;

namespace lw {

class Banner;
class TableView;
class TextLabel;

/// Explains why one loop can or cannot be vectorized.
class VectorView : public QWidget {
    Q_OBJECT

public:
    explicit VectorView(QWidget* parent = nullptr);

    void setReport(const Variant& variant, ScheduleNode loop, const VectorReport& report);
    void showMessage(const QString& text);
    void setFastMathFlags(FastMathFlags fastMathFlags);

    TableView& getTable() const { return *table_; }

signals:
    void selected(const lw::Selection& selection);
    void stepRequested(const std::string& step);
    /// `optionName` is an argument of the step `allow`.
    void fastMathOptionToggled(const std::string& optionName, bool isAllowed);

private:
    QCheckBox* createFastMathCheckBox(const std::string& optionName, const QString& helpText);
    Banner& addBanner();
    void addBlockers(const Variant& variant, const VectorReport& report);
    void fillTable(const Variant& variant, const VectorReport& report);

    TextLabel* verdictLabel_;
    QPushButton* vectorizeButton_;
    QCheckBox* reassociateCheckBox_;
    QCheckBox* vectorMathCheckBox_;
    QBoxLayout* blockerLayout_;
    TableView* table_;
    std::string vectorizeStep_;
    std::vector<std::optional<Selection>> rowSelections_; ///< For each row of the table.
};

} // namespace lw
