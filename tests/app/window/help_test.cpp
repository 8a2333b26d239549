#include "tests/app/window/window_test.h"
#include "views/help/help_view.h"
#include "views/help/manual.h"
#include "views/help/manual_document.h"

#include <QDockWidget>
#include <QTextBlock>
#include <QTextBrowser>

namespace lw::test {
namespace {

struct RenderedManualPage {
    QStringList anchors;
    QList<QUrl> links;
};

RenderedManualPage renderManualPage(const QUrl& url) {
    RenderedManualPage page;
    const auto document = createManualDocument(url, Theme(QPalette()), 300, 1);
    for (QTextBlock block = document->begin(); block.isValid(); block = block.next())
        for (const QTextLayout::FormatRange& range : block.textFormats()) {
            page.anchors << range.format.anchorNames();
            if (!range.format.anchorHref().isEmpty())
                page.links << QUrl(range.format.anchorHref());
            if (!range.format.isImageFormat())
                continue;
            const QUrl imageUrl(range.format.toImageFormat().name());
            EXPECT_THAT(
                document->resource(QTextDocument::ImageResource, imageUrl).value<QImage>().width(),
                testing::AllOf(testing::Gt(0), testing::Le(300)))
                << imageUrl.toString().toStdString();
        }
    return page;
}

class Help : public WindowTest {
protected:
    static QTextBrowser& getBrowser(const HelpView& view) {
        return *view.findChild<QTextBrowser*>();
    }

    static std::string getTopLine(const HelpView& view) {
        return getBrowser(view).cursorForPosition({30, 8}).block().text().toStdString();
    }

    static void clickLink(const HelpView& view, const QString& text) {
        QTextBrowser& browser = getBrowser(view);
        QCoreApplication::processEvents();
        QTextCursor cursor(browser.document());
        do
            cursor = browser.document()->find(text, cursor, QTextDocument::FindCaseSensitively);
        while (!cursor.isNull() && cursor.charFormat().anchorHref().isEmpty());
        ASSERT_FALSE(cursor.isNull()) << text.toStdString();
        cursor.setPosition(cursor.selectionStart() + 1);
        browser.setTextCursor(cursor);
        clickWidget(*browser.viewport(), browser.cursorRect(cursor).center());
        QCoreApplication::processEvents();
    }
};

TEST_F(Help, EveryLinkAndEveryPaneLeadsToAPageAndAnAnchor) {
    QMap<QUrl, RenderedManualPage> pages{{makeManualUrl({}), renderManualPage(makeManualUrl({}))}};
    for (const ManualSection& section : getManualSections())
        if (const QUrl url = section.url.adjusted(QUrl::RemoveFragment); !pages.contains(url))
            pages[url] = renderManualPage(url);
    const auto expectResolves = [&](const QUrl& link, const QString& origin) {
        EXPECT_TRUE(
            link.scheme().startsWith("http") ||
            (QFileInfo::exists(getManualResourcePath(link)) &&
             (!link.hasFragment() ||
              pages.value(link.adjusted(QUrl::RemoveFragment)).anchors.contains(link.fragment()))))
            << origin.toStdString() << " links to " << link.toString().toStdString();
    };
    EXPECT_GT(pages.size(), 20);
    for (const QUrl& url : pages.keys())
        for (const QUrl& link : pages.value(url).links)
            expectResolves(link, url.path());
    for (const QDockWidget* dock : getPanes().workspace->getDocks()) {
        const QString reference = findPaneReference(dock->objectName());
        EXPECT_FALSE(reference.isEmpty()) << dock->objectName().toStdString();
        expectResolves(makeManualUrl(reference), dock->objectName());
    }
}

TEST_F(Help, F1OpensThePageOfThePaneInFocus) {
    openExample("matmul.jscop");
    selectRow("k");
    sendKeys("F1");
    EXPECT_TRUE(getPanes().helpView->isVisible());
    EXPECT_EQ(getPanes().helpView->getLocation(), makeManualUrl("nest.md"));
}

TEST_F(Help, LinksAnchorsHistoryAndSearchWorkFromTheStartPage) {
    clickWidget(waitForButton(getWindow(), "Read the Manual"));
    const auto& view = waitForVisibleChild<HelpView>(getWindow(), "manual window");
    clickLink(view, "Naming statements and loops");
    EXPECT_EQ(getTopLine(view), "Naming statements and loops");
    EXPECT_EQ(view.getLocation(), makeManualUrl("steps.md#naming-statements-and-loops"));
    clickLink(view, "wavefront");
    EXPECT_EQ(getTopLine(view), "wavefront");
    clickWidget(waitForButton(view, "Back"));
    EXPECT_EQ(getTopLine(view), "Naming statements and loops");
    clickWidget(waitForButton(view, "Forward"));
    EXPECT_EQ(getTopLine(view), "wavefront");

    QTest::keyClicks(view.findChild<QLineEdit*>(), "retiming shift");
    clickLink(view, "Steps ▸ shift");
    EXPECT_EQ(getTopLine(view), "shift");
    EXPECT_FALSE(getBrowser(view).extraSelections().empty());
    for (int count = 0; count < 2; ++count)
        clickWidget(waitForButton(view, "Back"));
    EXPECT_EQ(getTopLine(view), "wavefront");
    QTest::keyClicks(view.findChild<QLineEdit*>(), "<b>");
    EXPECT_THAT(getBrowser(view).toPlainText().toStdString(),
                HasSubstr("No section contains “retiming shift<b>”"));
}

TEST_F(Help, ALinkToAKernelOpensIt) {
    findAction("Manual").trigger();
    auto& view = waitForVisibleChild<HelpView>(getWindow(), "manual window");
    view.showLocation(makeManualUrl("tutorials/skewing.md"));
    clickLink(view, "wave.c");
    EXPECT_EQ(getCurrentNestText(), "i{j{S0}}");
}

} // namespace
} // namespace lw::test
