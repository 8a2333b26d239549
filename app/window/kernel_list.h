// Lists the file's kernels, so that the user can switch between them, and the loops that could not
// be modelled.
#pragma once

#include "app/window/document/document.h"
#include "app/window/presenters/panes.h"

namespace lw {

class KernelListPresenter : public QObject {
public:
    KernelListPresenter(Document& document, const Panes& panes);

private:
    struct RowTarget {
        std::string kernelName; ///< Empty for a loop that is not modelled.
        long line = 0;
    };

    void updateRows();
    void onRowChosen(std::size_t rowIndex);

    Document& document_;
    const Panes& panes_;
    std::vector<RowTarget> rowTargets_;
};

} // namespace lw
