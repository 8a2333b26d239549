#include "views/code/diff_column.h"

#include "views/common/drawing.h"

#include <QMouseEvent>

#include <algorithm>
#include <numeric>

namespace lw {
namespace {

/// Orange and blue, since red and green mean illegal and legal.
QColor getDiffSideColor(const Theme& theme, std::size_t side) {
    return side == 0 ? QColor(0xe8820c) : theme.accentColor;
}

bool isChangedLine(const TextDiff& diff, const DiffLine& line) {
    return diff.rows[line.row].kind == DiffRow::Kind::Changed && findTextLine(diff, line);
}

/// Such as "12+".
QString formatDiffLineNumber(const TextDiff& diff, const DiffLine& line) {
    const std::optional<std::size_t> textLine = findTextLine(diff, line);
    if (!textLine)
        return {};
    const char* sign = line.side == 0 ? "−" : "+";
    return QString::number(*textLine + 1) + (isChangedLine(diff, line) ? sign : " ");
}

int countDiffNumberCharacters(const TextDiff& diff) {
    const std::size_t lineCount = std::max({diff.texts[0].size(), diff.texts[1].size(), 10UZ});
    return static_cast<int>(QString::number(lineCount).size()) + 1;
}

/// Fills the area of the UTF-16 code units from `begin` up to `end`.
using TextRangeFiller = std::function<void(int begin, int end, const QColor& color)>;

void paintDiffBackground(QPainter& painter, const Theme& theme, const TextDiff& diff,
                         const DiffLine& line, const QRectF& lineRect,
                         const TextRangeFiller& fillRange) {
    if (line.foldedRowCount > 0) {
        painter.fillRect(lineRect, theme.tintColor(theme.text, 0.09));
        drawTextLine(painter, lineRect.adjusted(6, 0, 0, 0),
                     QString("⋯ %1 unchanged lines").arg(line.foldedRowCount),
                     makeSmaller(theme.font), theme.mutedText);
        return;
    }
    if (!findTextLine(diff, line)) {
        painter.fillRect(lineRect, theme.cardColor);
        return;
    }
    const QColor sideColor = getDiffSideColor(theme, line.side);
    if (isChangedLine(diff, line))
        painter.fillRect(lineRect, theme.tintColor(sideColor, 0.12));
    const auto toTextIndex = [&](std::size_t byteOffset) {
        return static_cast<int>(toQString(getLineText(diff, line).substr(0, byteOffset)).size());
    };
    for (const DiffRange& bytes : diff.rows[line.row].changedBytes[line.side])
        fillRange(toTextIndex(bytes.begin), toTextIndex(bytes.end),
                  theme.tintColor(sideColor, isChangedLine(diff, line) ? 0.34 : 0.2));
}

double measureDiffTextWidth(const Theme& theme, const DiffColumnContent& column) {
    std::string_view longestText = "⋯ 10000 unchanged lines";
    for (const DiffLine& line : column.lines)
        longestText = std::ranges::max(longestText, getLineText(*column.diff, line), {},
                                       &std::string_view::size);
    return getTextWidth(theme.codeFont, QString(std::ssize(longestText) + 1, '0'));
}

} // namespace

DiffColumn::DiffColumn(FindBar& findBar) : CodeEditor(Language::C, nullptr, &findBar) {
    setReadOnly(true);
    setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    viewport()->setMouseTracking(true);
}

void DiffColumn::setContent(DiffColumnContent content) {
    content_ = std::move(content);
    std::string text;
    for (const DiffLine& line : content_.lines)
        text.append(getLineText(*content_.diff, line)).push_back('\n');
    if (!text.empty())
        text.pop_back();
    // The document would break a line at these, and so misalign the columns.
    showText(
        toQString(text).replace(QChar::ParagraphSeparator, ' ').replace(QChar::LineSeparator, ' '));
}

void DiffColumn::setCurrentChange(DiffRange rows) {
    currentChange_ = rows;
    updateDecorations();
}

const DiffLine* DiffColumn::findLine(int line) const {
    return line >= 0 && line < std::ssize(content_.lines) ? &content_.lines[line] : nullptr;
}

CodeEditor::GutterEntry DiffColumn::getGutterEntry(int line) const {
    const DiffLine* diffLine = findLine(line);
    if (diffLine == nullptr)
        return {};
    const bool isInCurrentChange =
        currentChange_.begin <= diffLine->row && diffLine->row < currentChange_.end;
    return {.number = formatDiffLineNumber(*content_.diff, *diffLine),
            .markerColor = isInCurrentChange ? palette().color(QPalette::Highlight) : QColor()};
}

int DiffColumn::countGutterCharacters() const {
    return content_.diff ? countDiffNumberCharacters(*content_.diff) : 3;
}

void DiffColumn::paintLineBackground(QPainter& painter, const QTextBlock& block,
                                     const QRectF& lineRect) const {
    if (const DiffLine* line = findLine(block.blockNumber()))
        paintDiffBackground(painter, Theme(palette()), *content_.diff, *line,
                            QRectF(QPointF(0, lineRect.top()), lineRect.bottomRight()),
                            [&](int begin, int end, const QColor& color) {
                                fillTextRange(painter, block, lineRect, begin, end, color);
                            });
}

const DiffLine* DiffColumn::findFoldAt(QPoint position) const {
    const int lineIndex = cursorForPosition(position).blockNumber();
    const DiffLine* line = findLine(lineIndex);
    return line != nullptr && line->foldedRowCount > 0 &&
                   position.y() <= getLineRect(lineIndex).bottom()
               ? line
               : nullptr;
}

void DiffColumn::mouseMoveEvent(QMouseEvent* event) {
    CodeEditor::mouseMoveEvent(event);
    viewport()->setCursor(findFoldAt(event->pos()) != nullptr ? Qt::PointingHandCursor
                                                              : Qt::IBeamCursor);
}

void DiffColumn::mouseReleaseEvent(QMouseEvent* event) {
    CodeEditor::mouseReleaseEvent(event);
    if (const DiffLine* fold = findFoldAt(event->pos());
        fold != nullptr && event->button() == Qt::LeftButton && !textCursor().hasSelection())
        emit foldClicked(fold->row);
}

Diagram createDiffDiagram(std::vector<DiffColumnContent> columns,
                          const std::vector<QStringList>& headings) {
    constexpr double margin = 12;
    constexpr std::size_t maxLineCount = 2000;
    const Theme theme = Theme::createPrintTheme();
    const double lineHeight = getLineHeight(theme.codeFont) + 2;
    const std::size_t totalLineCount = columns.front().lines.size();
    const QString footer = totalLineCount > maxLineCount
                               ? QString("… and %1 more lines").arg(totalLineCount - maxLineCount)
                               : QString();
    const double numberWidth = getTextWidth(
        theme.codeFont,
        QString(columns.front().diff ? countDiffNumberCharacters(*columns.front().diff) + 1 : 0,
                '0'));
    std::vector<double> widths(columns.size());
    for (std::size_t index = 0; index < columns.size(); ++index) {
        columns[index].lines.resize(std::min(totalLineCount, maxLineCount));
        widths[index] = numberWidth + measureDiffTextWidth(theme, columns[index]);
        for (const QString& heading : headings[index])
            widths[index] = std::max(widths[index], getTextWidth(makeBold(theme.font), heading));
    }
    const double bodyTop = 1.5 * margin + lineHeight * static_cast<double>(headings.front().size());
    const double bodyBottom =
        bodyTop + lineHeight * static_cast<double>(columns.front().lines.size());
    const QSizeF size(std::reduce(widths.begin(), widths.end()) +
                          margin * static_cast<double>(widths.size() + 1),
                      bodyBottom + margin + (footer.isEmpty() ? 0 : lineHeight));
    const auto paintColumn = [=](QPainter& painter, const DiffColumnContent& column, QRectF box) {
        const QFontMetricsF metrics(theme.codeFont);
        for (const DiffLine& line : column.lines) {
            const QString text = toQString(getLineText(*column.diff, line));
            const QRectF textBox = box.adjusted(numberWidth, 0, 0, 0);
            paintDiffBackground(
                painter, theme, *column.diff, line, box,
                [&](int begin, int end, const QColor& color) {
                    painter.fillRect(
                        QRectF(textBox.left() + metrics.horizontalAdvance(text.left(begin)),
                               box.top(), metrics.horizontalAdvance(text.mid(begin, end - begin)),
                               lineHeight),
                        color);
                });
            drawTextLine(painter, {box.left(), box.top(), numberWidth - 4, lineHeight},
                         formatDiffLineNumber(*column.diff, line), theme.codeFont, theme.mutedText,
                         Qt::AlignRight);
            drawTextLine(painter, textBox, text, theme.codeFont, theme.text);
            box.translate(0, lineHeight);
        }
    };
    return {size, [=](QPainter& painter) {
                double left = margin;
                for (std::size_t index = 0; index < columns.size(); ++index) {
                    QRectF box(left, margin, widths[index], lineHeight);
                    for (const QString& heading : headings[index]) {
                        drawTextLine(painter, box, heading, makeBold(theme.font), theme.text);
                        box.translate(0, lineHeight);
                    }
                    box.moveTop(bodyTop);
                    paintColumn(painter, columns[index], box);
                    left += widths[index] + margin;
                }
                drawTextLine(painter, {margin, bodyBottom, size.width(), lineHeight}, footer,
                             theme.font, theme.mutedText);
            }};
}

} // namespace lw
