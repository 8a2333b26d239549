#pragma once

#include "views/common/diagram.h"
#include "views/common/theme.h"

#include <QStyledItemDelegate>
#include <QTreeWidget>

namespace lw {

struct TableRow {
    QStringList cells;
    ColorRole color = nullptr; ///< Null for the default colour.
    bool isBold = false;
    bool operator==(const TableRow&) const = default;
};

/// Surrounds the text of a cell with padding in proportion to the font.
class PaddedItemDelegate : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    /// Returns the height of a row with one line of text.
    static int getRowHeight(const QFontMetrics& metrics);

    void paint(QPainter* painter, const QStyleOptionViewItem& option,
               const QModelIndex& index) const override;
    QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& index) const override;
};

/// Draws `message` in the centre of `viewport`.
void paintTableMessage(QPainter& painter, const QWidget& viewport, const QString& message);

/// The first of `rows` is the header. A row that has one cell, where the header has several, is a
/// heading that spans all columns.
Diagram createTableDiagram(std::vector<QStringList> rows);

/// Rows of plain text that can be sorted, copied with Ctrl+C, and exported as a diagram.
class TableView : public QTreeWidget {
    Q_OBJECT

public:
    explicit TableView(const QStringList& headers, QWidget* parent = nullptr);

    /// Stretches the first column, and wraps its text to at most `maxLineCount` lines.
    void wrapFirstColumn(int maxLineCount);

    void setRows(const std::vector<TableRow>& rows);
    /// Shows `text` instead of the rows until the next call of setRows.
    void showMessage(const QString& text);
    const std::vector<TableRow>& getRows() const { return rows_; }
    const QString& getMessage() const { return message_; }

    /// Returns the index that the row of `item` had in setRows, regardless of sorting.
    static std::size_t getRowIndex(const QTreeWidgetItem* item);

    Diagram createDiagram() const;
    QSize sizeHint() const override { return {340, 170}; }

signals:
    void rowActivated(std::size_t row);

protected:
    void changeEvent(QEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;
    void paintEvent(QPaintEvent* event) override;

private:
    std::vector<TableRow> rows_;
    QString message_;
};

} // namespace lw
