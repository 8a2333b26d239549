#pragma once

#include "tests/support/kernels.h"
#include "tests/support/shell.h"
#include "tests/support/window_driver.h"
#include "views/common/banner.h"

#include <QFileDialog>
#include <QLineEdit>
#include <QMessageBox>
#include <QTest>
#include <gmock/gmock.h>

namespace lw::test {

using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;

class WindowTest : public testing::Test, protected WindowDriver {
protected:
    std::string getCurrentNestText() {
        waitUntilIdle();
        return formatLoopStructure(getDocument().getVariant());
    }

    std::vector<std::string> getCurrentEdits() {
        waitUntilIdle();
        return getDocument().getHistory().getCurrentExploration().edits;
    }

    std::string getBannerText(const QString& objectName) {
        return waitForVisibleChild<Banner>(getWindow(), objectName).getText().toStdString();
    }

    void chooseInNextFileDialog(const std::string& fileName) {
        choosePathInNextDialog(sandbox.getPath(fileName));
    }

    void triggerWithFile(const std::string& fileName, const QString& actionTitle) {
        chooseInNextFileDialog(fileName);
        findAction(actionTitle).trigger();
    }

    bool closeWithAnswer(QMessageBox::StandardButton answerButton) {
        handleNextDialog<QMessageBox>(
            [answerButton](QMessageBox& messageBox) { messageBox.button(answerButton)->click(); });
        return getWindow().close();
    }

    Sandbox sandbox;
};

} // namespace lw::test
