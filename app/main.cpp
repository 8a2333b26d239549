#include "app/cli/command_line.h"
#include "app/cli/invocation.h"
#include "app/window/main_window.h"

#include <QApplication>
#include <QIcon>
#include <QProxyStyle>

#include <algorithm>
#include <array>
#include <iostream>

namespace {

/// The platform's icons for OK and Cancel would not match the window's own set.
class WindowStyle : public QProxyStyle {
public:
    int styleHint(StyleHint hint, const QStyleOption* option, const QWidget* widget,
                  QStyleHintReturn* returnData) const override {
        return hint == SH_DialogButtonBox_ButtonsHaveIcons
                   ? 0
                   : QProxyStyle::styleHint(hint, option, widget, returnData);
    }
};

} // namespace

int main(int argc, char** argv) {
    return lw::runCommandLine(
        argc, argv, [&](const std::vector<std::string>& files, const lw::Options& options) {
            if (std::ranges::all_of(std::array{"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"},
                                    qEnvironmentVariableIsEmpty)) {
                std::cerr << "loopwright: there is no display for the window. The subcommands need "
                             "none; see --help.\n";
                return static_cast<int>(lw::ExitStatus::BadInput);
            }
            int qtArgumentCount = 1;
            const QApplication application(qtArgumentCount, argv);
            QApplication::setOrganizationName("Loopwright");
            QApplication::setApplicationName("Loopwright");
            QApplication::setApplicationVersion(LOOPWRIGHT_VERSION);
            QApplication::setDesktopFileName("loopwright");
            QApplication::setStyle(new WindowStyle);
            QApplication::setWindowIcon(QIcon(":/loopwright.svg"));
            lw::MainWindow* window = lw::MainWindow::createWindow();
            window->openFiles({files.begin(), files.end()}, lw::makeOpenOptions(options));
            window->offerRecovery();
            return QApplication::exec();
        });
}
