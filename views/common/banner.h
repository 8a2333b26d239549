#pragma once

#include "model/analysis/legality.h"

#include <QFrame>

#include <functional>

class QBoxLayout;
class QLabel;

namespace lw {

/// An inline message with buttons, used instead of a modal dialog.
class Banner : public QFrame {
    Q_OBJECT

public:
    /// Selects the background colour.
    enum class Severity : std::uint8_t { Info, Success, Warning, Error };

    struct Button {
        QString text;
        std::function<void()> onClicked;
    };

    /// If `isClosable` is set, the banner has a close button.
    explicit Banner(bool isClosable, QWidget* parent = nullptr);

    void showMessage(const QString& text, Severity severity,
                     const std::vector<Button>& buttons = {});
    QString getText() const;

protected:
    void paintEvent(QPaintEvent* event) override;

private:
    Severity severity_ = Severity::Info;
    QLabel* label_;
    QBoxLayout* buttonRow_;
    QList<QWidget*> buttonWidgets_;
    std::vector<Button> buttonSpecs_;
};

/// Returns the severity of a banner that reports the verdict `legality`.
Banner::Severity getBannerSeverity(Legality legality);

} // namespace lw
