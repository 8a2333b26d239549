// Small widgets that several panes are built from.
#pragma once

#include "views/common/theme.h"

#include <QLabel>

class QScrollArea;
class QToolButton;

namespace lw {

/// Plain text that wraps, can be copied, and never widens its pane.
class TextLabel : public QLabel {
public:
    explicit TextLabel(const QString& objectName);

    void setColor(ColorRole color);

protected:
    void changeEvent(QEvent* event) override;

private:
    ColorRole color_ = nullptr;
};

/// Creates a label with a large, bold font.
TextLabel* createHeadlineLabel(const QString& objectName);

/// Creates a flat button that shows only `icon`. `tooltip` defaults to `text`.
QToolButton* createIconButton(const QIcon& icon, const QString& text, const QString& tooltip = {});

/// Wraps `page` in a scroll area that has the background of a view.
QScrollArea* wrapInScrollArea(QWidget* page);

} // namespace lw
