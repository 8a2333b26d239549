#include "views/panes/dependence_model.h"

#include "views/common/theme.h"

#include <algorithm>
#include <utility>

namespace lw {
namespace {

QString describeDependenceRow(const Kernel& kernel, const Dependence& dependence) {
    const auto formatCell = [&](DependenceColumn column) {
        return toQString(formatDependenceCell(kernel, dependence, column));
    };
    QString text = QString("%1: %2 dependence on %3, %4, distance %5.")
                       .arg(formatCell(DependenceColumn::Pair), formatCell(DependenceColumn::Kind),
                            formatCell(DependenceColumn::Array),
                            dependence.carryingLoop.empty()
                                ? "loop-independent"
                                : "carried by " + formatCell(DependenceColumn::Loop),
                            formatCell(DependenceColumn::Distance));
    if (dependence.isViolated)
        text += "\nThe current schedule violates it.";
    if (dependence.mayAccessCause != MayAccessCause::None)
        text += QString("\nAssumed (%1): it may not occur at run time, but cannot be ruled out.")
                    .arg(toQString(toString(dependence.mayAccessCause)));
    return text;
}

} // namespace

void DependenceModel::setList(std::shared_ptr<const DependenceList> list) {
    constexpr std::size_t maxExpandedRowCount = 200;
    beginResetModel();
    if (!list || !list_ || list->dependences != list_->dependences)
        isDependenceSelected_.assign(list ? list->dependences->size() : 0, false);
    const bool shouldExpand =
        !list || list->matchCount <= maxExpandedRowCount || list->groups.size() == 1;
    if (std::exchange(expandsByDefault_, shouldExpand) != shouldExpand || !list || !list_ ||
        list->groupColumn != list_->groupColumn)
        toggledGroupTitles_.clear();
    list_ = std::move(list);
    rebuildRows();
    endResetModel();
}

void DependenceModel::rebuildRows() {
    rows_.clear();
    for (std::size_t group = 0; list_ && group < list_->groups.size(); ++group) {
        if (list_->groupColumn)
            rows_.push_back({group});
        if (isExpanded(list_->groups[group]))
            for (std::size_t member = 0; member < list_->groups[group].members.size(); ++member)
                rows_.push_back({group, member});
    }
}

const DependenceGroup* DependenceModel::findHeading(int row) const {
    return rows_[row].member ? nullptr : &list_->groups[rows_[row].group];
}

const Dependence* DependenceModel::findDependence(int row) const {
    return rows_[row].member ? &(*list_->dependences)[getDependenceIndices(row).front()] : nullptr;
}

std::span<const std::size_t> DependenceModel::getDependenceIndices(int row) const {
    const auto& [group, member] = rows_[row];
    const std::span<const std::size_t> members = list_->groups[group].members;
    return member ? members.subspan(*member, 1) : members;
}

bool DependenceModel::isExpanded(const DependenceGroup& group) const {
    return expandsByDefault_ != toggledGroupTitles_.contains(group.title);
}

void DependenceModel::setExpanded(int row, bool shouldExpand) {
    const DependenceGroup* group = findHeading(row);
    if (group == nullptr || isExpanded(*group) == shouldExpand)
        return;
    const int lastRow = row + static_cast<int>(group->members.size());
    shouldExpand ? beginInsertRows({}, row + 1, lastRow) : beginRemoveRows({}, row + 1, lastRow);
    if (toggledGroupTitles_.erase(group->title) == 0)
        toggledGroupTitles_.insert(group->title);
    rebuildRows();
    shouldExpand ? endInsertRows() : endRemoveRows();
}

bool DependenceModel::isRowSelected(int row) const {
    return std::ranges::all_of(getDependenceIndices(row), [this](std::size_t dependence) {
        return isDependenceSelected_[dependence];
    });
}

void DependenceModel::setRowsSelected(int firstRow, int lastRow, bool isSelected) {
    for (int row = firstRow; row <= lastRow; ++row)
        for (const std::size_t dependence : getDependenceIndices(row))
            isDependenceSelected_[dependence] = isSelected;
}

void DependenceModel::clearSelectedRows() {
    isDependenceSelected_.assign(isDependenceSelected_.size(), false);
}

std::vector<Dependence> DependenceModel::getSelectedDependences() const {
    std::vector<Dependence> dependences;
    for (std::size_t dependence = 0; dependence < isDependenceSelected_.size(); ++dependence)
        if (isDependenceSelected_[dependence])
            dependences.push_back((*list_->dependences)[dependence]);
    return dependences;
}

std::size_t DependenceModel::countSelectedDependences() const {
    return std::ranges::count(isDependenceSelected_, true);
}

QStringList DependenceModel::getRowTexts(int row) const {
    if (const DependenceGroup* group = findHeading(row)) {
        const QString violations =
            group->violatedCount > 0 ? QString(", %1 violated").arg(group->violatedCount) : "";
        return {
            QString("%1 (%2%3)")
                .arg(toQString(group->title), QString::number(group->members.size()), violations)};
    }
    QStringList texts;
    for (int column = 0; column < columnCount(); ++column)
        texts << data(index(row, column), Qt::DisplayRole).toString();
    return texts;
}

int DependenceModel::rowCount(const QModelIndex& parentIndex) const {
    return parentIndex.isValid() ? 0 : static_cast<int>(rows_.size());
}

int DependenceModel::columnCount(const QModelIndex& parentIndex) const {
    return parentIndex.isValid() ? 0 : static_cast<int>(dependenceColumnCount);
}

QVariant DependenceModel::data(const QModelIndex& cellIndex, int role) const {
    if (!cellIndex.isValid())
        return {};
    const Dependence* dependence = findDependence(cellIndex.row());
    if (dependence == nullptr)
        return role == Qt::AccessibleTextRole ? getRowTexts(cellIndex.row()).front() : QVariant();
    if (role == Qt::DisplayRole)
        return toQString(formatDependenceCell(*list_->kernel, *dependence,
                                              static_cast<DependenceColumn>(cellIndex.column())));
    if (role == Qt::ToolTipRole)
        return escapeTooltip(describeDependenceRow(*list_->kernel, *dependence));
    return {};
}

QVariant DependenceModel::headerData(int section, Qt::Orientation orientation, int role) const {
    constexpr std::array<std::pair<const char*, const char*>, dependenceColumnCount> headers{{
        {"", "✗ marks a violated dependence, and ? an assumed one"},
        {"Pair", "The source and the target statement"},
        {"Kind", "flow: write, then read. anti: read, then write. output: two writes"},
        {"Array", "The array that both statements access"},
        {"Loop", "The loop that carries the dependence"},
        {"Distance", "The target's loop indices minus the source's"},
        {"Note", "Whether the dependence is violated, and why it is only assumed"},
    }};
    if (orientation != Qt::Horizontal || (role != Qt::DisplayRole && role != Qt::ToolTipRole))
        return {};
    return QString(role == Qt::DisplayRole ? headers.at(section).first
                                           : headers.at(section).second);
}

} // namespace lw
