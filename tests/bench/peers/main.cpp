// Compares Loopwright's exported C with the code that other compilers generate for the same files.

#include "tests/bench/peers/table.h"

#include <QCoreApplication>

#include <cstdio>

int main(int argc, char** argv) try {
    using namespace lw::peers;
    const Options options = parseOptions(argc, argv);
    const QCoreApplication application(argc, argv);
    const std::vector<PeerCompiler> peerCompilers = listPeerCompilers(options);
    ResultTable table(peerCompilers, options.threadCount);
    for (const std::filesystem::path file : options.files) {
        try {
            table.addRow(file.stem(), compareCompilers(file, peerCompilers, options));
        } catch (const std::exception& error) {
            table.addFailure(file.stem(), error.what());
        }
    }
    return table.printSummary() ? 0 : 1;
} catch (const std::exception& error) {
    std::puts(error.what());
    return 2;
}
