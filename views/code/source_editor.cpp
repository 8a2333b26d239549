#include "views/code/source_editor.h"

#include "model/formats/common/format.h"

#include <QKeyEvent>
#include <QScrollBar>
#include <QTextBlock>

#include <algorithm>

namespace lw {
namespace {

bool containsLine(LineRange lines, long line) {
    return lines.first <= line && line <= lines.last;
}

/// Returns the first source line of the loop of `statement` that `name`, or a tile loop such as
/// `name_t`, derives from.
std::optional<long> findLoopSourceLine(const Statement& statement, std::string name) {
    const std::vector<std::string>& iteratorNames = statement.iterators;
    while (!std::ranges::contains(iteratorNames, name) && name.contains('_'))
        name.erase(name.rfind('_'));
    const auto index =
        static_cast<std::size_t>(std::ranges::find(iteratorNames, name) - iteratorNames.begin());
    const std::optional<LineRange> lines =
        index < statement.iteratorSourceLocations.size()
            ? getLineRange(statement.iteratorSourceLocations[index])
            : std::nullopt;
    return lines ? std::optional(lines->first) : std::nullopt;
}

LineRange getKernelSourceLines(const Kernel& kernel, const SourceOutline& outline) {
    if (const auto range = std::ranges::find(outline.kernels, kernel.name, &KernelRange::name);
        range != outline.kernels.end())
        return range->lines;
    const Statement& firstStatement = kernel.statements.front();
    const LineRange firstLines =
        (firstStatement.iteratorSourceLocations.empty()
             ? getLineRange(firstStatement)
             : getLineRange(firstStatement.iteratorSourceLocations.front()))
            .value_or(LineRange{1, 1});
    return {firstLines.first, getLineRange(kernel.statements.back()).value_or(firstLines).last};
}

std::vector<long> getSelectedSourceLines(const Kernel& kernel, const Selection& selection) {
    if (!selection.statement || *selection.statement >= kernel.statements.size())
        return {};
    const Statement& statement = kernel.statements[*selection.statement];
    if (const std::optional<long> line = findLoopSourceLine(statement, selection.loop))
        return {*line};
    std::vector<long> result;
    for (const std::string& sourceLocation : statement.sourceLocations)
        if (const std::optional<LineRange> lines = getLineRange(sourceLocation))
            for (long line = lines->first; line <= lines->last; ++line)
                result.push_back(line);
    return result;
}

} // namespace

SourceEditor::SourceEditor(QWidget* parent) : TextPane(Language::C, parent) {
    setAccessibleName("Source");
    setPlaceholderText("This format has no source text.");
    connect(this, &CodeEditor::gutterClicked, this, [this](int line) {
        if (const GutterAnnotation annotation = getAnnotationAtLine(line + 1);
            !annotation.kernelName.empty())
            emit kernelActivated(annotation.kernelName);
    });
}

void SourceEditor::loadText(const QString& text, Language language) {
    model_.reset();
    setLanguage(language);
    showText(text);
    setErrorLine(std::nullopt);
}

void SourceEditor::replaceText(const QString& text) {
    finishLoading();
    const int scrollPosition = verticalScrollBar()->value();
    QTextCursor cursor(document());
    const int position = textCursor().position();
    cursor.select(QTextCursor::Document);
    cursor.insertText(text);
    cursor.setPosition(std::min(position, cursor.position()));
    setTextCursor(cursor);
    verticalScrollBar()->setValue(scrollPosition);
}

void SourceEditor::setModel(std::shared_ptr<const Exploration> model) {
    const bool hasLines = model && getFormat(*model->program).capabilities.hasSourceLines;
    model_ = hasLines ? std::move(model) : nullptr;
    outline_ =
        model_ ? findSourceOutline(*model_->program).value_or(SourceOutline()) : SourceOutline();
    showSelection(false);
}

void SourceEditor::setErrorLine(std::optional<int> line) {
    errorLine_ = line;
    showSelection(false);
}

void SourceEditor::goToLine(int line) {
    finishLoading();
    scrollToLine(line - 1);
    setTextCursor(
        QTextCursor(document()->findBlockByNumber(std::clamp(line, 1, blockCount()) - 1)));
    setFocus();
}

void SourceEditor::scrollToKernel() {
    constexpr long contextLineCount = 3;
    if (!model_)
        return;
    const LineRange lines = getKernelSourceLines(*model_->variant.kernel, outline_);
    scrollToLine(static_cast<int>(lines.last) - 1);
    scrollToLine(static_cast<int>(std::max(0L, lines.first - 1 - contextLineCount)));
}

void SourceEditor::showSelection(bool shouldScroll) {
    LineHighlights lineHighlights;
    if (model_)
        for (const long line : getSelectedSourceLines(*model_->variant.kernel, getSelection()))
            lineHighlights[static_cast<int>(line) - 1] = getSelectionColor(0.16);
    if (shouldScroll && !lineHighlights.empty())
        scrollToLine(lineHighlights.begin()->first);
    if (const Theme theme(palette()); errorLine_)
        lineHighlights[*errorLine_ - 1] = theme.tintColor(theme.illegalColor, 0.16);
    setLineHighlights(std::move(lineHighlights));
}

std::optional<Selection> SourceEditor::getSelectionAtLine(std::size_t line) const {
    if (!model_)
        return std::nullopt;
    const auto& [kernel, schedule, unknownReason] = model_->variant;
    const auto coversLine = [&](const Selection& candidate) {
        return std::ranges::contains(getSelectedSourceLines(*kernel, candidate), line + 1);
    };
    for (std::size_t statement = 0; statement < kernel->statements.size(); ++statement)
        if (coversLine({statement}))
            return Selection{statement};
    // Among the copies of a distributed loop, choose the one around the deepest statement.
    std::optional<Selection> result;
    std::size_t maxDepth = 0;
    for (const ScheduledStatement& scheduledStatement : schedule.scheduledStatements)
        for (const std::string& name : kernel->statements[scheduledStatement.statement].iterators)
            if (scheduledStatement.loopDimensions.size() > maxDepth &&
                coversLine({scheduledStatement.statement, 0, name})) {
                result = {scheduledStatement.statement, 0, name};
                maxDepth = scheduledStatement.loopDimensions.size();
            }
    return result;
}

bool SourceEditor::event(QEvent* event) {
    if (event->type() == QEvent::ShortcutOverride && !isReadOnly() &&
        static_cast<QKeyEvent*>(event)->matches(QKeySequence::Save)) {
        event->accept();
        return true;
    }
    return TextPane::event(event);
}

void SourceEditor::keyPressEvent(QKeyEvent* event) {
    static const QRegularExpression indentPattern(R"(^\s*)");
    finishLoading(); // Undo is enabled only once the text is fully loaded.
    if (!isReadOnly() && event->matches(QKeySequence::Save)) {
        emit saveRequested();
    } else if (!isReadOnly() && (event->key() == Qt::Key_Return || event->key() == Qt::Key_Enter)) {
        const QTextCursor cursor = textCursor();
        insertPlainText(
            '\n' +
            indentPattern.match(cursor.block().text().left(cursor.positionInBlock())).captured());
        ensureCursorVisible();
    } else {
        TextPane::keyPressEvent(event);
    }
}

CodeEditor::GutterEntry SourceEditor::getGutterEntry(int line) const {
    const GutterAnnotation annotation = getAnnotationAtLine(line + 1);
    GutterEntry entry = TextPane::getGutterEntry(line);
    entry.markerColor = annotation.color;
    entry.tooltip = annotation.tooltip;
    if (errorLine_ == line + 1)
        entry.numberColor = Theme(palette()).illegalColor;
    return entry;
}

SourceEditor::GutterAnnotation SourceEditor::getAnnotationAtLine(long line) const {
    if (!model_)
        return {};
    const Theme theme(palette());
    for (const KernelRange& kernel : outline_.kernels)
        if (containsLine(kernel.lines, line)) {
            const bool isCurrentKernel = kernel.name == model_->variant.kernel->name;
            return {theme.tintColor(theme.accentColor, isCurrentKernel ? 1 : 0.3),
                    (isCurrentKernel ? "The kernel " : "Click to open the kernel ") +
                        toQString(kernel.name),
                    kernel.name};
        }
    for (const UnmodelledLoop& loop : outline_.unmodelledLoops)
        if (containsLine(loop.lines, line))
            return {theme.tintColor(theme.unknownColor, line == loop.constructLine ? 1 : 0.4),
                    "Not modelled: " + toQString(formatUnmodelledLoop(loop))};
    return {};
}

} // namespace lw
