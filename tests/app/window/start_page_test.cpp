#include "app/session/thumbnail_cache.h"
#include "app/window/document/examples.h"
#include "tests/app/window/window_test.h"
#include "views/code/source_editor.h"
#include "views/help/start_page.h"

#include <QClipboard>
#include <QStandardPaths>

namespace lw::test {
namespace {

QDir getTestThumbnailDirectory() {
    return QStandardPaths::writableLocation(QStandardPaths::CacheLocation) + "/thumbnails";
}

class Start : public WindowTest {
protected:
    Start() { getTestThumbnailDirectory().removeRecursively(); }

    StartPage& getStartPage() { return *getWindow().findChild<StartPage*>(); }
    ExampleCard& getCard(const QString& title) {
        return *getStartPage().findChild<ExampleCard*>(title);
    }
    void searchExamples(const QString& text) {
        QTest::keyClicks(&waitForVisibleChild<QLineEdit>(getWindow(), "search examples"), text);
    }
};

TEST_F(Start, AnExamplesHintStaysUntilItIsDismissed) {
    searchExamples("jacobi");
    clickWidget(getCard("Jacobi stencil"));
    waitUntilIdle();
    applySteps("shift S1.i 1");
    auto& banner = waitForVisibleChild<Banner>(getWindow(), "example hint");
    EXPECT_THAT(banner.getText().toStdString(), HasSubstr("Shift one, and fuse them."));
    clickWidget(*banner.findChild<QAbstractButton*>());
    EXPECT_FALSE(banner.isVisible());
}

TEST_F(Start, ReturningKeepsTheFileAndListsItAsRecent) {
    const std::filesystem::path path =
        sandbox.writeTextFile("a&b.jscop", makeJscopText(makeBodilessMatmul(8)));
    openFile(path);
    applySteps("reverse S0.i0");
    sendKeys("Alt+Home");
    EXPECT_TRUE(getStartPage().isVisible());
    EXPECT_EQ(waitForButton(getStartPage(), "ab.jscop").accessibleDescription(),
              toQString(path.string()));
    clickWidget(waitForButton(getStartPage(), "Back to"));
    EXPECT_TRUE(getNestView().isVisible());
    EXPECT_THAT(getCurrentEdits(), ElementsAre("reverse S0.i0"));
}

TEST_F(Start, VisibleCardsGetTheirThumbnailsFirstAndFollowThePalette) {
    searchExamples("tree reduction");
    ExampleCard& card = getCard("Tree reduction");
    waitUntil("the thumbnail", [&] { return card.getThumbnail().has_value(); });
    EXPECT_FALSE(getCard("Viterbi").getThumbnail());
    EXPECT_EQ(findCachedThumbnail(card.getEntry().path.toStdString()), card.getThumbnail());
    const QImage lightImage = card.grab().toImage();
    getStartPage().setPalette(createDarkPalette());
    const QImage darkImage = card.grab().toImage();
    EXPECT_GT(lightImage.pixelColor(6, 20).lightness(), 200);
    EXPECT_LT(darkImage.pixelColor(6, 20).lightness(), 60);
}

TEST_F(Start, NoThumbnailIsComputedWhileAFileIsOpen) {
    openExample("matmul.jscop");
    getTestThumbnailDirectory().removeRecursively();
    WindowDriver otherWindow;
    waitForMeasurementSummary();
    QTest::qWait(500);
    EXPECT_FALSE(getTestThumbnailDirectory().exists());
}

TEST_F(Start, TheThumbnailCacheIsKeyedByContentAndSurvivesDamage) {
    openExample("matmul.jscop"); // Stops the start page from writing to the cache.
    const auto path = sandbox.writeTextFile("k.jscop", makeJscopText(makeBodilessMatmul(8)));
    const KernelThumbnail thumbnail = createThumbnail(path, {});
    EXPECT_EQ(findCachedThumbnail(path), thumbnail);
    for (const QFileInfo& file : getTestThumbnailDirectory().entryInfoList(QDir::Files))
        QFile::resize(file.filePath(), file.size() / 2);
    EXPECT_EQ(findCachedThumbnail(path), std::nullopt);
    createThumbnail(path, {});
    sandbox.writeTextFile("k.jscop", makeJscopText(makeBodilessMatmul(9)));
    EXPECT_EQ(findCachedThumbnail(path), std::nullopt);
}

TEST(Thumbnails, EachExampleHasOneAndFewAreAlike) {
    std::vector<ExampleSection> sections = listExampleSections();
    sections.push_back(listLessons());
    std::vector<KernelThumbnail> thumbnails;
    for (const ExampleSection& section : sections)
        for (const ExampleEntry& entry : section.entries) {
            thumbnails.push_back(createThumbnail(entry.path.toStdString(), {}));
            EXPECT_GE(thumbnails.back().points.size(), 4) << entry.path.toStdString();
        }
    for (const KernelThumbnail& thumbnail : thumbnails) // One kernel is in several formats.
        EXPECT_LE(std::ranges::count(thumbnails, thumbnail), 2);
}

TEST_F(Start, APastedNestIsWrappedAndGetsItsNameWhenSaved) {
    QGuiApplication::clipboard()->setText("for (i = 0; i < 20; i++)\r\n    a[i] = s * b[i];");
    clickWidget(waitForButton(getWindow(), "New from Clipboard"));
    clickWidget(waitForButton(getWindow(), "Wrap in a Function"));
    waitUntil("the kernel", [&] { return getDocument().getProgram().text.contains("s * b[i]"); });
    EXPECT_EQ(getCurrentNestText(), "i{S0}");
    applySteps("reverse i");

    triggerWithFile("mine", "Save Source");
    EXPECT_THAT(sandbox.readTextFile("mine.c"), HasSubstr("void kernel(double s, double a[20]"));
    EXPECT_THAT(getCurrentEdits(), ElementsAre("reverse i"));
    EXPECT_EQ(getDocument().getProgram().sourceName, "mine.c");
    EXPECT_EQ(FileActions::getRecentFiles().value(0).toStdString(), sandbox.getPath("mine.c"));
}

TEST_F(Start, TypedSourceShowsItsErrorLineAndIsNotLostSilently) {
    sendKeys("Ctrl+N");
    waitUntil("the editor's focus", [&] { return getPanes().sourceEditor->hasFocus(); });
    QTest::keyClicks(getPanes().sourceEditor, "void f(void) {");
    QTest::keyClick(getPanes().sourceEditor, Qt::Key_Return);
    QTest::keyClicks(getPanes().sourceEditor, "x = 1; }");
    EXPECT_THAT(getBannerText("source outcome"), HasSubstr("untitled.c"));
    waitForButton(getWindow(), "Go to Line 2");
    sendKeys("Alt+Home");
    QAbstractButton& newButton = waitForButton(getStartPage(), "New C Source");
    QCoreApplication::processEvents();
    handleNextDialog<QMessageBox>(
        [](QMessageBox& messageBox) { messageBox.button(QMessageBox::Cancel)->click(); });
    newButton.click();
    EXPECT_FALSE(closeWithAnswer(QMessageBox::Cancel));
    EXPECT_THAT(getPanes().sourceEditor->getText().toStdString(),
                testing::StartsWith("void f(void) {"));
}

} // namespace
} // namespace lw::test
