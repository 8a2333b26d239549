#pragma once

#include "model/dataflow/graph.h"

#include <QWidget>

namespace lw {

/// The path from the root of a graph to one of its nodes. If it is too long, an ellipsis stands for
/// the outer scopes, and lists them in a menu.
class BreadcrumbBar : public QWidget {
    Q_OBJECT

public:
    struct Crumb {
        std::size_t node = 0;
        QString text;
        bool operator==(const Crumb&) const = default;
    };

    BreadcrumbBar();

    /// A null `graph` empties the bar.
    void setPath(const DataflowGraph* graph, std::size_t node);
    const std::vector<Crumb>& getCrumbs() const { return crumbs_; }

    /// Returns one rectangle for each crumb. The last of those that do not fit has that of the
    /// ellipsis, and the others have empty ones.
    std::vector<QRectF> computeCrumbRects() const;

    QSize sizeHint() const override;

signals:
    void nodeActivated(std::size_t node);

protected:
    bool event(QEvent* event) override;
    void paintEvent(QPaintEvent* event) override;
    void mousePressEvent(QMouseEvent* event) override;

private:
    double measureCrumb(const QString& text) const;
    std::size_t countHiddenCrumbs() const;

    std::vector<Crumb> crumbs_;
};

} // namespace lw
