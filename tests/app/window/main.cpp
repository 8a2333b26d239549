#include "tests/support/window_driver.h"

#include <QApplication>
#include <gtest/gtest.h>

int main(int argc, char** argv) {
    testing::InitGoogleTest(&argc, argv);
    lw::test::isolateUserFiles();
    const QApplication application(argc, argv);
    return RUN_ALL_TESTS();
}
