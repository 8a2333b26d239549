#include "app/window/row_menu.h"

#include "model/polyhedral/isl_context.h"
#include "model/support/errors.h"
#include "views/common/icons.h"
#include "views/common/theme.h"

#include <QEvent>
#include <QPainter>
#include <QScreen>

#include <array>
#include <utility>

namespace lw {
namespace {

struct VerdictAppearance {
    QString text;
    QIcon icon;
    ColorRole color;
};

VerdictAppearance getVerdictAppearance(const StepProposal& proposal) {
    const StepOutcome& outcome = proposal.outcome;
    if (outcome.legality == Legality::Legal)
        return {"legal", getIcon("check-circle-fill"), &Theme::legalColor};
    if (outcome.legality == Legality::Unknown)
        return {"unknown", getIcon("question-circle"), &Theme::unknownColor};
    if (proposal.repair.empty())
        return {outcome.violatedDependence.empty()
                    ? "illegal"
                    : "illegal: " + toQString(outcome.violatedDependence),
                getIcon("x-circle-fill"), &Theme::illegalColor};
    QStringList verbs;
    for (const Step& step : proposal.repair)
        verbs << toQString(step.verb);
    verbs.removeDuplicates();
    return {"repairable: " + verbs.join(", "), getIcon("wrench-adjustable-circle-fill"),
            &Theme::unknownColor};
}

QIcon recolorIcon(const QIcon& icon, const QColor& color, const QWidget& widget) {
    QPixmap pixmap =
        icon.pixmap(QSize(2, 2) * widget.fontMetrics().height(), widget.devicePixelRatioF());
    QPainter painter(&pixmap);
    painter.setCompositionMode(QPainter::CompositionMode_SourceIn);
    painter.fillRect(pixmap.rect(), color);
    painter.end();
    return {pixmap};
}

ArgumentPolicy getArgumentPolicy(const StepMenuEntry& entry) {
    return opensDialog(entry) ? ArgumentPolicy::Variable : ArgumentPolicy::Fixed;
}

/// The dialog of such a step starts from the current code, on which a verdict would say nothing.
bool isCodeStep(const StepDefinition& definition) {
    return definition.replacesSchedule || definition.changesResults;
}

/// isl's scheduler may take seconds on a large nest, so it must not delay the other verdicts.
bool isSlowStep(const StepDefinition& definition) {
    return definition.signature.verb == "autoschedule";
}

} // namespace

bool opensDialog(const StepMenuEntry& entry) {
    return entry.title.ends_with("…");
}

RowMenu::RowMenu(QWidget* parent) : QMenu(parent) {
    setToolTipsVisible(true);
    openTimer_.setSingleShot(true);
    openTimer_.setInterval(std::chrono::milliseconds(150));
    connect(&openTimer_, &QTimer::timeout, this, [this] { popup(position_); });
    connect(this, &QMenu::aboutToHide, this, [this] { jobQueue_.cancelJob(); });
}

void RowMenu::showSteps(const StepSelection& selection, const QList<QAction*>& extraActions,
                        QPoint globalPosition) {
    cancel();
    itemActions_.clear();
    clear();
    addSeparator();
    addActions(extraActions);
    position_ = globalPosition;
    jobQueue_.startJob([this, variant = selection.variant, node = selection.node,
                        statement = selection.scheduledStatement](const JobQueue::Job& job) {
        analyzeItems(job, {variant, node, statement});
    });
}

void RowMenu::cancel() {
    jobQueue_.cancelJob();
    openTimer_.stop();
    close();
}

bool RowMenu::event(QEvent* event) {
    const bool isHandled = QMenu::event(event);
    // QMenu has no signal for leaving an item.
    if (std::ranges::contains(
            std::array{QEvent::MouseMove, QEvent::KeyPress, QEvent::Leave, QEvent::Hide},
            event->type()))
        updateHoveredStep();
    // The verdicts widen the open menu, which Qt then leaves partly off the screen.
    if (event->type() == QEvent::Resize && isVisible())
        move(std::max(screen()->availableGeometry().left(),
                      std::min(x(), screen()->availableGeometry().right() + 1 - width())),
             y());
    return isHandled;
}

void RowMenu::updateHoveredStep() {
    const std::size_t index =
        std::ranges::find(itemActions_, activeAction()) - itemActions_.begin();
    const bool hasStep = isVisible() && index < itemActions_.size() &&
                         itemActions_[index]->isEnabled() && !isCodeStep(*items_[index].definition);
    const std::string script = hasStep ? formatStep(items_[index].step) : "";
    if (std::exchange(hoveredScript_, script) != script)
        emit stepHovered(script, geometry());
}

std::vector<RowMenu::Item> RowMenu::suggestItems(const StepSelection& selection) {
    std::vector<Item> items;
    for (const StepDefinition& definition : getStepDefinitions())
        for (const StepMenuEntry& entry : definition.menuEntries) {
            // Steps on the whole kernel are offered where there is no row.
            if (entry.toggledOption || (selection.node && definition.replacesSchedule))
                continue;
            SuggestedArguments arguments;
            try {
                arguments =
                    withBudget(detailBudget, "", [&] { return entry.suggestArguments(selection); });
            } catch (const DiagnosticError&) {
                continue;
            }
            if (arguments && !(selection.node && arguments->empty()))
                items.emplace_back(&definition, &entry,
                                   Step{definition.signature.verb, *arguments});
        }
    return items;
}

/// Runs on the worker thread. Each pass is slower than the one before it.
void RowMenu::analyzeItems(const JobQueue::Job& job, const StepSelection& selection) {
    std::vector<Item> items = suggestItems(selection);
    job.postResult([this, items] { addItems(items); });
    std::vector<std::size_t> applicableIndices;
    for (std::size_t index = 0; index < items.size(); ++index) {
        Item& item = items[index];
        if (isCodeStep(*item.definition) || isSlowStep(*item.definition))
            continue;
        if (const auto step =
                findApplicableStep(selection.variant, item.step, getArgumentPolicy(*item.entry))) {
            item.step = *step;
            applicableIndices.push_back(index);
        } else {
            job.postResult([this, index] { removeItem(index); });
        }
    }
    job.postResult([this] { openIfPending(); });
    std::vector<std::size_t> illegalIndices;
    for (const std::size_t index : applicableIndices) {
        const StepProposal proposal{
            items[index].step, checkSteps(selection.variant, {items[index].step}), {}};
        if (proposal.outcome.legality == Legality::Illegal)
            illegalIndices.push_back(index);
        else
            job.postResult([this, index, proposal] { showVerdict(index, proposal); });
    }
    for (const std::size_t index : illegalIndices)
        job.postResult([this, index,
                        proposal = proposeStep(selection.variant, items[index].step,
                                               getArgumentPolicy(*items[index].entry))] {
            showVerdict(index, proposal);
        });
    for (std::size_t index = 0; index < items.size(); ++index)
        if (const Step& step = items[index].step; isSlowStep(*items[index].definition))
            job.postResult([this, index,
                            proposal =
                                StepProposal{step, checkSteps(selection.variant, {step}), {}}] {
                proposal.outcome.isApplicable ? showVerdict(index, proposal) : removeItem(index);
            });
}

void RowMenu::addItems(std::vector<Item> items) {
    items_ = std::move(items);
    QAction* lastSeparator = actions().front();
    for (std::size_t index = 0; index < items_.size(); ++index) {
        const StepDefinition& definition = *items_[index].definition;
        if (index > 0 && definition.menuGroup != items_[index - 1].definition->menuGroup)
            insertSeparator(lastSeparator);
        const QString title = toQString(items_[index].entry->title);
        QAction* action = itemActions_.emplace_back(
            new QAction(isCodeStep(definition) ? title : title + "\tchecking…", this));
        action->setIcon(isCodeStep(definition) ? getIcon("braces") : getIcon("three-dots"));
        insertAction(lastSeparator, action);
        connect(action, &QAction::triggered, this, [this, index] {
            emit stepChosen(*items_[index].definition, *items_[index].entry,
                            formatStep(items_[index].step));
        });
    }
    openTimer_.start();
}

void RowMenu::openIfPending() {
    if (!openTimer_.isActive())
        return;
    openTimer_.stop();
    popup(position_);
}

/// Once the user is pointing at an item, the others must not move.
void RowMenu::removeItem(std::size_t index) {
    QAction* action = itemActions_[index];
    action->setText(toQString(items_[index].entry->title) + "\tdoes not apply");
    action->setIcon({});
    action->setEnabled(false);
    action->setVisible(isVisible() && activeAction() != nullptr);
    updateHoveredStep();
}

void RowMenu::showVerdict(std::size_t index, const StepProposal& proposal) {
    items_[index].step = proposal.step;
    const VerdictAppearance appearance = getVerdictAppearance(proposal);
    QStringList lines{toQString(formatStep(proposal.step))};
    if (!proposal.outcome.reason.empty())
        lines << toQString(proposal.outcome.reason);
    if (!proposal.repair.empty())
        lines << "It is legal after: " + toQString(formatScript(proposal.repair));
    QAction* action = itemActions_[index];
    action->setText(toQString(items_[index].entry->title) + '\t' + appearance.text);
    action->setIcon(recolorIcon(appearance.icon, Theme(palette()).*appearance.color, *this));
    action->setToolTip(escapeTooltip(lines.join('\n')));
    updateHoveredStep();
}

} // namespace lw
