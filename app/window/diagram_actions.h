// Exporting the picture of any pane to a file, and copying it to the clipboard.
#pragma once

#include "app/window/file_actions.h"

class QMenu;

namespace lw {

class DiagramActions : public QObject {
    Q_OBJECT

public:
    DiagramActions(const Panes& panes, FileActions& fileActions);

    void addExportActions(QMenu& menu);
    void addCopyActions(QMenu& menu);
    /// Copies the diagram of the pane that has the focus, or else the iteration diagram.
    void copyActiveDiagram();

signals:
    /// A message for the status bar.
    void progressReported(const QString& message);

private:
    struct DiagramSource {
        const QWidget* pane = nullptr;
        /// Returns nullopt if the pane is empty.
        std::function<std::optional<Diagram>()> createDiagram;
    };
    using DiagramHandler = std::function<void(const QString& paneName, const Diagram&)>;

    const DiagramSource* findSource(const QDockWidget* dock) const;
    void exportDiagram(const DiagramSource& source);
    void copyToClipboard(const DiagramSource& source);
    /// Shows the pane, since a hidden one is not updated, and calls `onReady` once it is up to
    /// date.
    void requestDiagram(const DiagramSource& source, DiagramHandler onReady);
    void deliverDiagramIfReady();

    const Panes& panes_;
    FileActions& fileActions_;
    std::vector<DiagramSource> sources_;
    const DiagramSource* requestedSource_ = nullptr;
    DiagramHandler onReady_;
    QTimer pollTimer_;
};

} // namespace lw
