// Controls for the tool row of a pane that may be narrow. Their sizes follow the font.
#pragma once

#include <QComboBox>
#include <QLabel>
#include <QToolButton>

class QHBoxLayout;

namespace lw {

/// A flat button that shows `buttonIcon`, or `label` if that is null. It leaves the keyboard focus
/// where it is when clicked.
class CompactButton : public QToolButton {
public:
    CompactButton(const QIcon& buttonIcon, const QString& label, const QString& shortcutText = {});

protected:
    void changeEvent(QEvent* event) override;

private:
    void updateIconSize();
};

/// One line of plain, muted text, which is elided if need be and is complete in its tooltip.
class CompactLabel : public QLabel {
public:
    explicit CompactLabel(const QString& name);

    QSize minimumSizeHint() const override { return {0, sizeHint().height()}; }

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
};

/// Elides the middle of the current item, since file names differ at their ends.
class CompactComboBox : public QComboBox {
public:
    explicit CompactComboBox(const QString& name);

    void showPopup() override;

protected:
    void paintEvent(QPaintEvent* event) override;
};

/// Returns a row of `widgets`, in which `stretchedWidget` takes the spare width.
QHBoxLayout* createCompactRow(std::initializer_list<QWidget*> widgets,
                              const QWidget* stretchedWidget);

} // namespace lw
