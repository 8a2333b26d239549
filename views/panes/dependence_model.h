#pragma once

#include "model/reports/dependence_list.h"

#include <QAbstractTableModel>

#include <set>
#include <span>

namespace lw {

/// A DependenceList as a flat table, in which each group has a heading row. Unlike a tree view, a
/// table view does no work for rows that are out of view. The model also holds the selection, which
/// outlives sorting, filtering and collapsing.
class DependenceModel : public QAbstractTableModel {
public:
    using QAbstractTableModel::QAbstractTableModel;

    /// `list` may be null. The selection is kept if `list` has the same dependences as before.
    void setList(std::shared_ptr<const DependenceList> list);
    const DependenceList* getList() const { return list_.get(); }

    /// Returns null unless `row` is a heading.
    const DependenceGroup* findHeading(int row) const;
    /// Returns null if `row` is a heading.
    const Dependence* findDependence(int row) const;
    bool isExpanded(const DependenceGroup& group) const;
    /// Does nothing unless `row` is a heading.
    void setExpanded(int row, bool shouldExpand);

    /// A heading is selected if all of its members are.
    bool isRowSelected(int row) const;
    /// Selects or deselects the dependences of the rows from `firstRow` through `lastRow`.
    void setRowsSelected(int firstRow, int lastRow, bool isSelected);
    void clearSelectedRows();
    std::vector<Dependence> getSelectedDependences() const;
    std::size_t countSelectedDependences() const;

    /// Returns the cells of `row`, or only its title and counts if it is a heading.
    QStringList getRowTexts(int row) const;

    int rowCount(const QModelIndex& parentIndex = {}) const override;
    int columnCount(const QModelIndex& parentIndex = {}) const override;
    QVariant data(const QModelIndex& cellIndex, int role) const override;
    QVariant headerData(int section, Qt::Orientation orientation, int role) const override;

private:
    struct Row {
        std::size_t group = 0;
        std::optional<std::size_t> member; ///< An index into the group; nullopt for its heading.
    };

    void rebuildRows();
    std::span<const std::size_t> getDependenceIndices(int row) const;

    std::shared_ptr<const DependenceList> list_;
    std::vector<Row> rows_;
    std::vector<bool> isDependenceSelected_;
    bool expandsByDefault_ = true;
    std::set<std::string> toggledGroupTitles_; ///< Of the groups that differ from the default.
};

} // namespace lw
