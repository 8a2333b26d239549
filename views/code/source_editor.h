#pragma once

#include "model/formats/common/source_outline.h"
#include "model/history/exploration.h"
#include "views/code/text_pane.h"

namespace lw {

/// The user's source file, with a gutter bar beside each kernel and each loop that
/// is not modelled. Unlike in the base class, line numbers are 1-based, as in compiler diagnostics.
class SourceEditor : public TextPane {
    Q_OBJECT

public:
    explicit SourceEditor(QWidget* parent = nullptr);

    /// Replaces the text and clears the undo history.
    void loadText(const QString& text, Language language);
    /// Replaces the text as one undoable change.
    void replaceText(const QString& text);

    /// `model` is null while the text differs from the one that the kernel was read from.
    void setModel(std::shared_ptr<const Exploration> model);
    void setErrorLine(std::optional<int> line);
    void goToLine(int line);
    void scrollToKernel();

    GutterEntry getGutterEntry(int line) const override;

signals:
    void saveRequested();
    /// The gutter beside kernel `name` was clicked.
    void kernelActivated(const std::string& name);

protected:
    void showSelection(bool shouldScroll) override;
    std::optional<Selection> getSelectionAtLine(std::size_t line) const override;
    bool event(QEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    struct GutterAnnotation {
        QColor color; ///< Invalid if the line has no annotation.
        QString tooltip;
        std::string kernelName;
    };

    GutterAnnotation getAnnotationAtLine(long line) const;

    std::shared_ptr<const Exploration> model_;
    SourceOutline outline_; ///< Of `model_`.
    std::optional<int> errorLine_;
};

} // namespace lw
