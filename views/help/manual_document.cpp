#include "views/help/manual_document.h"

#include "views/common/drawing.h"
#include "views/help/manual.h"

#include <QImageReader>
#include <QTextTable>

namespace lw {
namespace {

class ManualStyler {
public:
    ManualStyler(QTextDocument& document, QUrl url, const Theme& theme, int maxImageWidth,
                 double pixelRatio)
        : document_(document), url_(std::move(url)), theme_(theme), maxImageWidth_(maxImageWidth),
          pixelRatio_(pixelRatio), lineHeight_(getLineHeight(theme.font)) {}

    void applyStyle() {
        document_.setDocumentMargin(lineHeight_);
        for (QTextBlock block = document_.begin(); block.isValid(); block = block.next()) {
            for (const QTextLayout::FormatRange& range : block.textFormats())
                styleSpan(block, range);
            styleBlock(block);
        }
        for (QTextFrame* frame : document_.rootFrame()->childFrames())
            if (auto* table = qobject_cast<QTextTable*>(frame))
                styleTable(*table);
    }

private:
    static bool isCodeBlock(const QTextBlock& block) {
        return block.isValid() && block.blockFormat().hasProperty(QTextFormat::BlockCodeLanguage);
    }

    void styleBlock(const QTextBlock& block) {
        QTextCursor cursor(block);
        QTextBlockFormat format = block.blockFormat();
        const auto setMargins = [&](double topLines, double bottomLines) {
            format.setTopMargin(block.previous().isValid() ? topLines * lineHeight_ : 0);
            format.setBottomMargin(bottomLines * lineHeight_);
        };
        if (format.headingLevel() > 0) {
            setMargins(1.3, 0.4);
            QTextCharFormat anchorFormat;
            anchorFormat.setAnchor(true);
            anchorFormat.setAnchorNames({makeHeadingAnchor(block.text(), usedAnchors_)});
            cursor.movePosition(QTextCursor::EndOfBlock, QTextCursor::KeepAnchor);
            cursor.mergeCharFormat(anchorFormat);
        } else if (isCodeBlock(block)) {
            setMargins(isCodeBlock(block.previous()) ? 0 : 0.5,
                       isCodeBlock(block.next()) ? 0 : 0.5);
            format.setBackground(theme_.tintColor(theme_.text, 0.07));
            format.setTextIndent(lineHeight_ / 2);
            format.setNonBreakableLines(false); // One long line would widen every paragraph.
        } else if (cursor.currentTable() == nullptr) {
            const double margin = block.textList() != nullptr ? 0.2 : 0.5;
            setMargins(margin, margin);
            format.setLineHeight(lineHeight_ * 0.15, QTextBlockFormat::LineDistanceHeight);
        }
        cursor.setBlockFormat(format);
    }

    void styleSpan(const QTextBlock& block, const QTextLayout::FormatRange& range) {
        QTextCharFormat format = range.format;
        if (format.isImageFormat()) {
            format = embedImage(format.toImageFormat());
        } else if (!format.anchorHref().isEmpty()) {
            format.setAnchorHref(
                url_.resolved(QUrl(format.anchorHref())).toString(QUrl::FullyEncoded));
            format.setForeground(theme_.accentColor);
            format.setFontUnderline(false);
        } else if (format.fontFixedPitch() && !isCodeBlock(block)) {
            format.setBackground(theme_.tintColor(theme_.text, 0.07));
        } else {
            return;
        }
        QTextCursor cursor(&document_);
        cursor.setPosition(block.position() + range.start);
        cursor.setPosition(block.position() + range.start + range.length, QTextCursor::KeepAnchor);
        cursor.setCharFormat(format);
    }

    QTextImageFormat embedImage(QTextImageFormat format) {
        const QUrl imageUrl = url_.resolved(QUrl(format.name()));
        QImageReader reader(getManualResourcePath(imageUrl));
        QSize size = reader.size();
        if (size.width() > maxImageWidth_)
            size.scale(maxImageWidth_, size.height(), Qt::KeepAspectRatio);
        reader.setScaledSize(size * pixelRatio_);
        document_.addResource(QTextDocument::ImageResource, imageUrl, reader.read());
        format.setName(imageUrl.toString());
        format.setWidth(size.width());
        format.setHeight(size.height());
        return format;
    }

    void styleTable(QTextTable& table) const {
        QTextTableFormat format = table.format();
        format.setBorderCollapse(true);
        format.setBorder(1);
        format.setBorderStyle(QTextFrameFormat::BorderStyle_Solid);
        format.setBorderBrush(theme_.lineColor);
        format.setCellSpacing(0);
        format.setCellPadding(lineHeight_ / 3);
        format.setTopMargin(lineHeight_ / 2);
        format.setBottomMargin(lineHeight_ / 2);
        table.setFormat(format);
        for (int column = 0; column < table.columns(); ++column) {
            QTextTableCell cell = table.cellAt(0, column);
            QTextCharFormat cellFormat = cell.format();
            cellFormat.setBackground(theme_.cardColor);
            cell.setFormat(cellFormat);
        }
    }

    QTextDocument& document_;
    QUrl url_;
    const Theme& theme_;
    int maxImageWidth_;
    double pixelRatio_;
    double lineHeight_;
    QSet<QString> usedAnchors_;
};

} // namespace

std::unique_ptr<QTextDocument> createManualDocument(const QUrl& url, const Theme& theme,
                                                    int maxImageWidth, double pixelRatio) {
    auto document = std::make_unique<QTextDocument>();
    document->setUndoRedoEnabled(false);
    document->setDefaultFont(theme.font);
    if (url.fileName().isEmpty())
        document->setHtml(getSearchWords(url).empty()
                              ? formatManualContentsHtml()
                              : formatSearchResultsHtml(getSearchWords(url)));
    else if (const QString markdown = readManualPage(url); !markdown.isEmpty())
        document->setMarkdown(
            markdown, {QTextDocument::MarkdownDialectGitHub, QTextDocument::MarkdownNoHTML});
    else
        document->setPlainText("The manual has no page " + url.fileName() + '.');
    ManualStyler(*document, url.adjusted(QUrl::RemoveQuery), theme, maxImageWidth, pixelRatio)
        .applyStyle();
    return document;
}

} // namespace lw
