#include "app/window/kernel_list.h"

#include "app/session/kernel_listing.h"
#include "model/support/text.h"
#include "views/code/source_editor.h"
#include "views/common/table_view.h"

#include <QDockWidget>
#include <fmt/core.h>

namespace lw {

KernelListPresenter::KernelListPresenter(Document& document, const Panes& panes)
    : document_(document), panes_(panes) {
    connect(&document, &Document::changed, this, [this] {
        const bool hadAtMostOneRow = rowTargets_.size() <= 1;
        updateRows();
        if (hadAtMostOneRow && rowTargets_.size() > 1) {
            findDock(panes_.kernelTable)->show();
            findDock(panes_.kernelTable)->raise();
        }
    });
    connect(&document, &Document::opened, this, [this] {
        rowTargets_.clear();
        findDock(panes_.kernelTable)->hide();
    });
    connect(panes.kernelTable, &TableView::rowActivated, this, &KernelListPresenter::onRowChosen);
}

void KernelListPresenter::updateRows() {
    const KernelListing listing = listKernels(document_.getHistory());
    std::vector<TableRow> rows;
    rowTargets_.clear();
    int currentRow = 0;
    for (const ListedKernel& kernel : listing.kernels) {
        std::string text = replaceControlCharacters(kernel.name);
        if (kernel.range)
            text += ", " + formatLineRange(kernel.range->lines);
        if (kernel.editCount != 0)
            text += fmt::format(" · {} edit{}", kernel.editCount, kernel.editCount == 1 ? "" : "s");
        currentRow = kernel.isCurrent ? static_cast<int>(rows.size()) : currentRow;
        rows.push_back({{toQString(text)}, {}, kernel.isCurrent});
        rowTargets_.push_back({kernel.name, kernel.range ? kernel.range->lines.first : 0});
    }
    const auto addUnmodelledRow = [&](const std::string& text, long line) {
        rows.push_back({{toQString(text)}, &Theme::unknownColor});
        rowTargets_.push_back({"", line});
    };
    if (listing.unmodelledLoops)
        for (const UnmodelledLoop& loop : *listing.unmodelledLoops)
            addUnmodelledRow("Not modelled: " + formatUnmodelledLoop(loop), loop.constructLine);
    for (const ProgramNote& note : listing.notes)
        addUnmodelledRow(note.message, note.location.line);
    panes_.kernelTable->setRows(rows);
    panes_.kernelTable->setCurrentItem(panes_.kernelTable->topLevelItem(currentRow));
}

void KernelListPresenter::onRowChosen(std::size_t rowIndex) {
    const RowTarget target = rowTargets_[rowIndex];
    if (target.line > 0)
        panes_.sourceEditor->goToLine(static_cast<int>(target.line));
    if (!target.kernelName.empty()) {
        document_.selectKernel(target.kernelName);
        panes_.kernelTable->setFocus();
    } else if (target.line > 0) {
        panes_.setSourceVisible(true);
    }
}

} // namespace lw
