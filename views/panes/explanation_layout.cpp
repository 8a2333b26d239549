#include "views/panes/explanation_layout.h"

#include "model/reports/explanation_text.h"
#include "views/common/drawing.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace lw {
namespace {

Selection selectExplainedNodes(const Schedule& schedule, const std::vector<ScheduleNode>& nodes) {
    if (nodes.empty())
        return {};
    Selection selection = makeSelection(schedule, nodes.front());
    for (std::size_t index = 1; index < nodes.size(); ++index)
        if (const Selection other = makeSelection(schedule, nodes[index]);
            other.statement && !other.loop.empty())
            selection.otherLoops.emplace_back(*other.statement, other.loop);
    return selection;
}

/// Appends blocks to a column, from the top down.
class ExplanationLayoutBuilder {
public:
    ExplanationLayoutBuilder(const Theme& theme, double width)
        : theme_(theme), smallFont_(makeSmaller(theme.font)),
          smallCodeFont_(makeSmaller(theme.codeFont)), lineHeight_(getLineHeight(theme.font)),
          smallLineHeight_(getLineHeight(smallFont_)), padding_(std::round(lineHeight_ * 0.45)),
          left_(padding_), width_(std::max(width - 2 * padding_, 6 * lineHeight_)), top_(padding_) {
        layout_.size.setWidth(width);
    }

    ExplanationLayout buildLayout(const Explanation* explanation, const QString& status) {
        explanation_ = explanation;
        ExplanationOverview overview;
        if (explanation != nullptr) {
            overview = summarizeExplanation(*explanation);
            addParagraph(toQString(overview.headline), makeBold(theme_.font), theme_.text);
            addParagraph(toQString(overview.details), smallFont_, theme_.text);
            addOverviewBars();
        }
        addParagraph(status, smallFont_, theme_.mutedText);
        if (explanation != nullptr)
            addCards();
        for (const std::string& note : overview.notes)
            addParagraph(toQString(note), smallFont_, theme_.mutedText);
        layout_.size.setHeight(top_ + padding_);
        return std::move(layout_);
    }

private:
    bool hasSteps() const { return !explanation_->steps.empty(); }
    const Kernel& getKernel() const { return *explanation_->variant.kernel; }
    double getRight() const { return left_ + width_; }

    void addText(const QRectF& rect, const QString& text, const QFont& font, const QColor& color,
                 Qt::Alignment alignment = Qt::AlignLeft) {
        if (!text.isEmpty())
            layout_.items.push_back({rect, color, text, font, alignment});
    }

    void addBox(const QRectF& rect, const QColor& color, double cornerRadius = 2) {
        layout_.items.push_back({.rect = rect, .color = color, .cornerRadius = cornerRadius});
    }

    /// Wraps by the widths of words, which are cached, so that a long script lays out quickly.
    void addParagraph(const QString& text, const QFont& font, const QColor& color) {
        const double height = getLineHeight(font);
        const double spaceWidth = getTextWidth(font, " ") - 1;
        QString line;
        double lineWidth = 0;
        const auto endLine = [&] {
            addText({left_, top_, width_, height}, std::exchange(line, {}), font, color);
            top_ += height;
            lineWidth = 0;
        };
        for (const QString& word : text.split(' ', Qt::SkipEmptyParts)) {
            const double wordWidth = getTextWidth(font, word) - 1;
            if (!line.isEmpty() && lineWidth + wordWidth + 1 > width_)
                endLine();
            line += line.isEmpty() ? word : ' ' + word;
            lineWidth += wordWidth + spaceWidth;
        }
        if (!line.isEmpty())
            endLine();
    }

    /// Adds a badge that ends at `right` in the current line. Returns its left edge.
    double addBadge(double right, const QString& text, const QColor& color) {
        const QSizeF size(getTextWidth(smallFont_, text) + 1.4 * padding_, smallLineHeight_ + 1);
        const QRectF rect({right - size.width(), top_ + (lineHeight_ - size.height()) / 2}, size);
        addBox(rect, theme_.tintColor(color, 0.17), size.height() / 2);
        addText(rect, text, smallFont_, color, Qt::AlignHCenter);
        return rect.left() - padding_ / 2;
    }

    double addGainBadge(const GainText& gain) {
        return addBadge(getRight(), toQString(gain.label),
                        gain.sign == GainSign::Positive   ? theme_.legalColor
                        : gain.sign == GainSign::Negative ? theme_.unknownColor
                                                          : theme_.mutedText);
    }

    /// Makes the blocks from `top` to the current position a clickable row.
    void addRow(double top, const QString& id, const QString& label, const QString& tooltip,
                const std::vector<ScheduleNode>& nodes) {
        layout_.rows.push_back({{left_ - padding_ / 2, top - 2, width_ + padding_, top_ - top + 4},
                                id,
                                label,
                                tooltip,
                                selectExplainedNodes(explanation_->variant.schedule, nodes)});
    }

    /// Adds a line with `label`, an empty bar and `valueText`. Returns the bar's rectangle.
    QRectF addBarTrack(const QString& label, const QString& valueText, const QString& widestValue) {
        const double labelWidth = getTextWidth(smallFont_, "Original") + padding_;
        const double valueWidth = getTextWidth(smallFont_, widestValue) + padding_;
        const QRectF line(left_, top_, width_, smallLineHeight_);
        addText(line, label, smallFont_, theme_.mutedText);
        addText(line, valueText, smallFont_, theme_.text, Qt::AlignRight);
        const double inset = std::round(smallLineHeight_ * 0.24);
        QRectF track = line.adjusted(labelWidth, inset, -valueWidth, -inset);
        track.setWidth(std::max(track.width(), 0.0));
        addBox(track, theme_.tintColor(theme_.text, 0.1));
        top_ += smallLineHeight_;
        return track;
    }

    /// Each bar shows how its own total divides among the nests, or among one nest's statements.
    void addOverviewBars() {
        const std::optional<Explanation::Profiles>& profiles = explanation_->profiles;
        if (!profiles)
            return;
        top_ += padding_ / 2;
        const auto addBar = [&](const QString& label, const TimeProfile& profile,
                                TimeEstimate TimeComparison::* side) {
            const QRectF track =
                addBarTrack(label, toQString(formatRunTime(profile.totalSeconds)), "000 ms");
            double x = track.left();
            const auto addSegment = [&](std::size_t statement,
                                        const std::optional<TimeComparison>& times) {
                const double segmentWidth = times ? ((*times).*side).fraction * track.width() : 0;
                if (segmentWidth >= 2)
                    addBox({x, track.top(), segmentWidth - 1, track.height()},
                           theme_.getCategoryColor(statement));
                x += segmentWidth;
            };
            if (explanation_->nests.size() > 1)
                for (const StepGroup& nest : explanation_->nests)
                    addSegment(nest.mainStatement, nest.times);
            else
                for (std::size_t index = 0; index < explanation_->statements.size(); ++index)
                    addSegment(index, explanation_->statements[index].times);
        };
        addBar("Original", profiles->original, &TimeComparison::original);
        if (hasSteps())
            addBar("Current", profiles->current, &TimeComparison::current);
    }

    /// The bars of all cards have one scale, so that their lengths can be compared.
    void addTimeBar(const QString& label, const TimeEstimate& time, const QColor& color) {
        QRectF bar = addBarTrack(label,
                                 toQString(formatTimeEstimate(time)) + " · " +
                                     toQString(formatTimePercentage(time.fraction)),
                                 "000 ms · 100%");
        if (time.seconds <= 0)
            return;
        bar.setWidth(std::max(2.0, bar.width() * time.seconds / maxSeconds_));
        addBox(bar, color);
    }

    void addNestHeading(const StepGroup& nest, bool isHottest) {
        const double top = top_;
        const QColor color = theme_.getCategoryColor(nest.mainStatement);
        const QString title = toQString(formatStatementSet(getKernel(), nest.statements));
        const QString code = toQString(explanation_->statements[nest.mainStatement].code);
        QString tooltip = toQString(getKernel().statements[nest.mainStatement].label) + ": " + code;
        double right = getRight();
        if (nest.times && hasSteps()) {
            const GainText gain = describeGain(*nest.times);
            right = addGainBadge(gain);
            tooltip += '\n' + toQString(gain.sentence);
        }
        if (nest.times && isHottest)
            right = addBadge(right, "hottest", theme_.accentColor);
        addText({left_, top_, right - left_, lineHeight_}, title, makeBold(theme_.font),
                theme_.text);
        top_ += lineHeight_;
        if (listHotStatements(*explanation_, nest).empty() && !code.isEmpty()) {
            addText({left_, top_, width_, smallLineHeight_}, code, smallCodeFont_,
                    theme_.mutedText);
            top_ += smallLineHeight_;
        }
        if (nest.times) {
            top_ += 2;
            addTimeBar("Original", nest.times->original,
                       hasSteps() ? theme_.tintColor(color, 0.55) : color);
            if (hasSteps())
                addTimeBar("Current", nest.times->current, color);
        }
        addRow(top, "nest " + title, title, tooltip, nest.nodes);
    }

    void addStatementRow(std::size_t statement, const TimeComparison& times) {
        top_ += 4;
        const double top = top_;
        const QString label = toQString(getKernel().statements[statement].label);
        const QString code = toQString(explanation_->statements[statement].code);
        const QString timeText =
            toQString(formatTimeEstimate(times.original)) +
            (hasSteps() ? " → " + toQString(formatTimeEstimate(times.current))
                        : " · " + toQString(formatTimePercentage(times.original.fraction)));
        const QColor color = theme_.getCategoryColor(statement);
        const QRectF line(left_, top_, width_, smallLineHeight_);
        const double labelWidth = getTextWidth(makeBold(smallFont_), label) + padding_;
        addText(line, label, makeBold(smallFont_), color);
        addText(line.adjusted(labelWidth, 0, -getTextWidth(smallFont_, timeText) - padding_, 0),
                code, smallCodeFont_, theme_.mutedText);
        addText(line, timeText, smallFont_, theme_.text, Qt::AlignRight);
        top_ += smallLineHeight_;
        addBox({left_, top_, std::max(2.0, width_ * times.original.fraction), 3}, color, 1);
        top_ += 3;
        const Schedule& schedule = explanation_->variant.schedule;
        const std::size_t index = std::ranges::find(schedule.scheduledStatements, statement,
                                                    &ScheduledStatement::statement) -
                                  schedule.scheduledStatements.begin();
        addRow(top, "statement " + label, label, label + ": " + code,
               {{index, index + 1, schedule.scheduledStatements[index].loopDimensions.size()}});
    }

    void addStepRow(std::size_t stepIndex) {
        const ExplainedStep& step = explanation_->steps[stepIndex];
        addBox({left_, top_ + 3, width_, 1}, theme_.lineColor, 0);
        top_ += 7;
        const double top = top_;
        const QString text = toQString(step.text);
        QString tooltip = QString("Step %1: %2").arg(stepIndex + 1).arg(text);
        double right = getRight();
        if (step.contribution) {
            const GainText gain = describeContribution(*step.contribution);
            right = addGainBadge(gain);
            tooltip += '\n' + toQString(gain.sentence);
        }
        // A step that does not fit beside its badge wraps there, up to a few lines.
        constexpr qsizetype maxStepLength = 120;
        const double fullWidth = std::exchange(width_, right - left_);
        top_ += (lineHeight_ - getLineHeight(smallCodeFont_)) / 2;
        addParagraph(text.size() > maxStepLength ? text.left(maxStepLength) + "…" : text,
                     makeBold(smallCodeFont_), theme_.text);
        top_ = std::max(top_, top + lineHeight_);
        width_ = fullWidth;
        addParagraph(toQString(step.description), smallFont_, theme_.mutedText);
        addRow(top, QString("step %1 %2").arg(stepIndex).arg(text), text, tooltip,
               step.scope.nodes);
    }

    void addCard(const StepGroup& group) {
        const bool isShared = &group == &explanation_->sharedGroup;
        const QRectF column(left_, top_, width_, 0);
        left_ += padding_ + 3;
        width_ -= 2 * padding_ + 3;
        top_ += padding_;
        if (isShared) {
            addParagraph("Across the nests of " +
                             toQString(formatStatementSet(getKernel(), group.statements)),
                         makeBold(theme_.font), theme_.text);
        } else {
            addNestHeading(group,
                           &group == explanation_->nests.data() && explanation_->nests.size() > 1);
            for (const std::size_t statement : listHotStatements(*explanation_, group))
                if (const auto& times = explanation_->statements[statement].times)
                    addStatementRow(statement, *times);
        }
        if (!group.summary.empty() || !group.addedBuffers.empty())
            top_ += padding_ / 2;
        addParagraph(toQString(group.summary), theme_.font, theme_.text);
        addParagraph(toQString(describeAddedBuffers(group.addedBuffers)), smallFont_,
                     theme_.accentColor);
        for (const std::size_t stepIndex : group.stepIndices)
            addStepRow(stepIndex);
        top_ += padding_;
        const QRectF card = column.adjusted(0, 0, 0, top_ - column.top());
        layout_.cards.push_back({.rect = card, .color = theme_.cardColor, .cornerRadius = 5});
        addBox({card.left(), card.top(), 3, card.height()},
               isShared ? theme_.mutedText : theme_.getCategoryColor(group.mainStatement), 1.5);
    }

    /// The shared steps follow the nests that matter. Beyond a few, nests without steps are
    /// omitted.
    std::vector<const StepGroup*> listShownGroups() const {
        constexpr std::size_t maxPlainCardCount = 16;
        std::vector<const StepGroup*> groups;
        for (const StepGroup& nest : explanation_->nests)
            if (groups.size() < maxPlainCardCount || !nest.stepIndices.empty() ||
                !nest.addedBuffers.empty())
                groups.push_back(&nest);
        const auto isCold = [](const StepGroup* nest) {
            return !nest->times || nest->times->original.fraction < 0.1;
        };
        if (!explanation_->sharedGroup.statements.empty())
            groups.insert(std::ranges::find_if(groups, isCold), &explanation_->sharedGroup);
        return groups;
    }

    void addCards() {
        for (const StepGroup& nest : explanation_->nests)
            if (nest.times)
                maxSeconds_ = std::max(
                    {maxSeconds_, nest.times->original.seconds, nest.times->current.seconds});
        const std::vector<const StepGroup*> groups = listShownGroups();
        const QRectF area(left_, top_ + padding_, width_, 0);
        const double columnCount = std::max(1.0, std::min(std::floor(width_ / (21 * lineHeight_)),
                                                          static_cast<double>(groups.size())));
        const double columnPitch = (area.width() + padding_) / columnCount;
        std::vector<double> columnTops(static_cast<std::size_t>(columnCount), area.top());
        std::size_t omittedCount = explanation_->nests.size();
        for (const StepGroup* group : groups) {
            const auto columnTop = std::ranges::min_element(columnTops);
            left_ = std::round(area.left() +
                               columnPitch * static_cast<double>(columnTop - columnTops.begin()));
            width_ = std::floor(columnPitch - padding_);
            top_ = std::round(*columnTop);
            addCard(*group);
            *columnTop = top_ + padding_;
            omittedCount -= group == &explanation_->sharedGroup ? 0 : 1;
        }
        left_ = area.left();
        width_ = area.width();
        top_ = std::ranges::max(columnTops);
        if (omittedCount > 0)
            addParagraph(
                QString("Not listed: %1 more without steps of their own.").arg(omittedCount),
                smallFont_, theme_.mutedText);
    }

    const Theme& theme_;
    QFont smallFont_;
    QFont smallCodeFont_;
    double lineHeight_;
    double smallLineHeight_;
    double padding_;
    // The current column, and the position of the next block in it.
    double left_;
    double width_;
    double top_;
    double maxSeconds_ = 0; ///< The time that fills the bar of a card.
    const Explanation* explanation_ = nullptr;
    ExplanationLayout layout_;
};

} // namespace

ExplanationLayout layOutExplanation(const Explanation* explanation, const QString& status,
                                    const Theme& theme, double width) {
    return ExplanationLayoutBuilder(theme, width).buildLayout(explanation, status);
}

void paintExplanationItems(QPainter& painter, const std::vector<ExplanationLayout::Item>& items,
                           const QRectF& visibleRect) {
    for (const ExplanationLayout::Item& item : items) {
        if (!item.rect.intersects(visibleRect))
            continue;
        if (item.text.isEmpty())
            drawCard(painter, item.rect, item.color, Qt::NoPen, item.cornerRadius);
        else
            drawTextLine(painter, item.rect, item.text, item.font, item.color, item.alignment);
    }
}

} // namespace lw
