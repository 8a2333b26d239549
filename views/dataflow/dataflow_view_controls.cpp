// The tool bars of DataflowView, and its search.
#include "model/dataflow/inspection.h"
#include "views/common/compact_controls.h"
#include "views/common/icons.h"
#include "views/common/table_view.h"
#include "views/dataflow/breadcrumb_bar.h"
#include "views/dataflow/dataflow_view.h"
#include "views/dataflow/scope_outline.h"

#include <QBoxLayout>
#include <QKeyEvent>
#include <QLineEdit>

#include <utility>

namespace lw {

bool DataflowView::event(QEvent* event) {
    if (event->type() == QEvent::Show && !isWindow())
        window()->installEventFilter(this);
    if (event->type() == QEvent::Show || event->type() == QEvent::FontChange)
        requestLayoutIfOutdated();
    return handleFindKey(*event) || QWidget::event(event);
}

/// A key press reaches the window only if the pane that has the focus has no use for it.
bool DataflowView::eventFilter(QObject* watched, QEvent* event) {
    return event->type() == QEvent::KeyPress && watched == window() && !visibleRegion().isEmpty() &&
           handleFindKey(*event);
}

/// Returns whether `event` is the Find key, which it then accepts.
bool DataflowView::handleFindKey(QEvent& event) {
    if ((event.type() != QEvent::KeyPress && event.type() != QEvent::ShortcutOverride) ||
        !static_cast<QKeyEvent&>(event).matches(QKeySequence::Find))
        return false;
    event.accept();
    if (event.type() == QEvent::KeyPress) {
        searchEdit_->setFocus();
        searchEdit_->selectAll();
    }
    return true;
}

QLayout* DataflowView::makeToolBar() {
    searchEdit_->setObjectName("search");
    searchEdit_->setPlaceholderText("Search");
    searchEdit_->setToolTip("Names, code and ranges (Ctrl+F). Return goes to the next match.");
    searchEdit_->setClearButtonEnabled(true);
    searchEdit_->addAction(getIcon("search"), QLineEdit::LeadingPosition);
    connect(searchEdit_, &QLineEdit::textChanged, this, [this] {
        updateMatches();
        goToMatch(0);
    });
    connect(searchEdit_, &QLineEdit::returnPressed, this, [this] { goToMatch(matchIndex_ + 1); });
    overlayComboBox_->setToolTip("Totals over a run at the current sizes");
    overlayComboBox_->addItems({"No overlay", "Data volume", "Operations", "Intensity", "Time"});
    overlayComboBox_->setSizeAdjustPolicy(QComboBox::AdjustToContents);
    connect(overlayComboBox_, &QComboBox::currentIndexChanged, this, [this] {
        requestLayout();
        emit metricChanged();
    });
    QHBoxLayout* toolBar =
        createCompactRow({searchEdit_, matchCountLabel_, overlayComboBox_}, searchEdit_);
    toolBar->setSpacing(3);
    const auto addButton = [&](const QIcon& icon, const QString& text, const QString& tooltip,
                               const auto& onClicked) {
        auto* button = new CompactButton(icon, text);
        button->setToolTip(tooltip);
        connect(button, &QToolButton::clicked, this, onClicked);
        toolBar->addWidget(button);
        return button;
    };
    addButton(getIcon("arrows-expand"), "Expand", "Expand everything",
              [this] { setAllExpanded(true); });
    addButton(getIcon("arrows-collapse"), "Collapse", "Collapse everything",
              [this] { setAllExpanded(false); });
    addButton(getIcon("aspect-ratio"), "Fit", "Show the whole graph (F)",
              [this] { canvas_->fitScene(); });
    addButton(getIcon("layout-sidebar-reverse"), "Properties",
              "Show the properties of the clicked item",
              [this](bool isShown) { propertyTable_->setVisible(isShown); })
        ->setCheckable(true);
    return toolBar;
}

QLayout* DataflowView::makePathBar() {
    auto* outlineButton = new CompactButton(getIcon("list-nested"), "Outline");
    outlineButton->setToolTip("Show the outline");
    outlineButton->setCheckable(true);
    connect(outlineButton, &QToolButton::toggled, this, [this](bool isShown) {
        outline_->setVisible(isShown);
        updateHighlightAndProperties();
    });
    const auto createVersionButton = [this](GraphVersion version, const QString& text,
                                            const QString& tooltip) {
        auto* button = new CompactButton({}, text);
        button->setToolTip(tooltip);
        button->setCheckable(true);
        button->hide();
        connect(button, &QToolButton::clicked, this, [this, version] {
            setVersion(version);
            emit versionChosen(version);
        });
        return versionButtons_[std::to_underlying(version)] = button;
    };
    QHBoxLayout* pathBar = createCompactRow(
        {outlineButton, breadcrumbBar_,
         createVersionButton(GraphVersion::Original, "Original",
                             "Show the file's own graph, before the steps"),
         createVersionButton(GraphVersion::Current, "Current", "Show the graph after the steps")},
        breadcrumbBar_);
    pathBar->setContentsMargins(3, 0, 3, 1);
    return pathBar;
}

void DataflowView::setVersion(std::optional<GraphVersion> version) {
    for (const GraphVersion buttonVersion : {GraphVersion::Original, GraphVersion::Current}) {
        QToolButton* button = versionButtons_[std::to_underlying(buttonVersion)];
        button->setVisible(version.has_value());
        button->setChecked(version == buttonVersion);
    }
}

std::optional<Metric> DataflowView::getMetric() const {
    const int index = overlayComboBox_->currentIndex();
    return index > 0 ? std::optional(static_cast<Metric>(index - 1)) : std::nullopt;
}

void DataflowView::clearSearch() {
    searchEdit_->clear();
}

void DataflowView::updateMatches() {
    matches_.clear();
    const QString text = searchEdit_->text();
    if (scene_ && !text.isEmpty())
        matches_ = findNodes(getShownGraph(), text.toStdString());
    matchCountLabel_->setText(text.isEmpty() ? "" : QString("%1 found").arg(matches_.size()));
}

void DataflowView::goToMatch(std::size_t matchIndex) {
    if (!matches_.empty()) {
        matchIndex_ = matchIndex % matches_.size();
        matchCountLabel_->setText(QString("%1 of %2").arg(matchIndex_ + 1).arg(matches_.size()));
        currentItem_ = {false, matches_[matchIndex_]};
        revealNode(currentItem_.index);
    }
    updateHighlightAndProperties();
}

} // namespace lw
