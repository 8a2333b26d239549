// The window's views, and their default dock layout.
#pragma once

#include "views/panes/workspace.h"

namespace lw {

class Banner;
class CodeView;
class DataflowView;
class DependenceView;
class DiffView;
class ExplanationView;
class HelpView;
class HistoryView;
class IterationView;
class LessonBar;
class ListingView;
class MemoryView;
class NestView;
class OptimizeView;
class ResultsView;
class ScriptView;
class SourceEditor;
class SweepView;
class TableView;
class VectorView;

/// The window owns the widgets.
struct Panes {
    Panes();

    void applyDefaultLayout() const;
    /// Shows only the loop nest, the history and the diagrams.
    void applyPresentationLayout() const;
    /// Shows the Source pane in front of the code panes, or hides it.
    void setSourceVisible(bool isShown) const;

    NestView* nestView;
    HistoryView* historyView;
    ScriptView* scriptView;
    IterationView* iterationView;
    DataflowView* dataflowView;
    MemoryView* memoryView;
    VectorView* vectorView;
    OptimizeView* optimizeView;
    SweepView* sweepView;
    ResultsView* resultsView;
    SourceEditor* sourceEditor;
    CodeView* codeView;
    ListingView* irView;
    ListingView* assemblyView;
    TableView* kernelTable;
    DependenceView* dependenceView;
    ExplanationView* explanationView;
    DiffView* diffView;
    HelpView* helpView;
    LessonBar* lessonBar;
    TableView* problemTable;
    Banner* verdictBanner;
    Banner* sourceStateBanner; ///< Whether the source is saved.
    Banner* reparseBanner;     ///< The result of parsing the edited source.
    Workspace* workspace;
    QWidget* page; ///< The workspace, with the lesson bar and the banners around it.

private:
    void arrangeDocks() const;
};

} // namespace lw
