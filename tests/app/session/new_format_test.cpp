// A format needs only its entry in the registry: all of these go through the generic code.
#include "app/session/exporting.h"
#include "app/session/kernel_listing.h"
#include "app/session/session.h"
#include "model/formats/registry.h"
#include "model/support/json_input.h"
#include "tests/app/session/toy_format.h"
#include "tests/support/shell.h"

#include <gmock/gmock.h>

namespace lw::test {
namespace {

class NewFormat : public testing::Test {
protected:
    ExportResult exportSession(const Session& session, const std::string& name) const {
        const std::optional<ExportTarget> target = findExportTarget(session.getProgram(), name);
        if (!target)
            throw std::logic_error("no format writes " + name);
        return exportCode(session.history, {*target, sandbox.getPath(name)});
    }

    Format format = makeToyFormat();
    FormatRegistration registration{format};
    Sandbox sandbox;
    std::filesystem::path toyPath = sandbox.writeTextFile("k.toy", toyFileText);
};

TEST_F(NewFormat, OpensSavesReopensAndExports) {
    Session session = openSession(toyPath, {.parameterOverrides = {{"n", 12}}});
    EXPECT_EQ(session.getProgram().format, &format);
    EXPECT_EQ(listKernels(session.history).kernels.size(), 1);
    session.history.applyEdit("reorder j i");
    saveSession(session, sandbox.getPath("k.loopwright"));
    remove(toyPath);

    const Session reopenedSession = openSession(sandbox.getPath("k.loopwright"));
    EXPECT_EQ(&getDefaultExportTarget(reopenedSession.getProgram()).format, &format);
    EXPECT_THAT(chooseTimingParameters(reopenedSession), testing::ElementsAre(12));
    EXPECT_EQ(exportSession(reopenedSession, "out.toy").description, "checked against the model");
    EXPECT_EQ(sandbox.readTextFile("out.toy"), std::string(toyFileText) + "reorder j i\n");
    EXPECT_EQ(formatLoopStructure(openSession(sandbox.getPath("out.toy")).getVariant()),
              "j{i{S0}}");
}

TEST_F(NewFormat, ExportsToTheFormatsThatAcceptAnyKernel) {
    const Session session = openSession(toyPath);
    exportSession(session, "out.c");
    EXPECT_THAT(sandbox.readTextFile("out.c"), testing::HasSubstr("void kernel("));
    exportSession(session, "out.mlir");
    EXPECT_THAT(sandbox.readTextFile("out.mlir"), testing::HasSubstr("func.func"));
    EXPECT_THROW(exportSession(session, "out.sdfg"), UnsupportedInput);
}

TEST_F(NewFormat, ItsWriterIsListedAndRejectsOtherKernels) {
    EXPECT_THAT(formatExportExtensions(), testing::HasSubstr(".toy"));
    EXPECT_EQ(captureErrorMessage(
                  [&] { exportSession(openSession(getExamplePath("matmul")), "out.toy"); }),
              "matmul.jscop: only a toy file can be written as one");
}

TEST_F(NewFormat, ASavedFileUsesItsFrontendOutputInsteadOfReadingAgain) {
    format.writeSaved = [](const Program& program, const std::filesystem::path&) {
        return Json{{savedOutputKey, {{"toy", getPayload<ToyPayload>(program).assignment}}}};
    };
    format.detectSaved = [](const Json& output) { return output.contains("toy"); };
    format.readSaved = [](const SavedSource& source, const ReadOptions& options) {
        return readToyFile({source.name, source.json[savedOutputKey]["toy"]}, options)
            .value_or(Program());
    };
    saveSession(openSession(toyPath), sandbox.getPath("k.loopwright"));
    format.read = [](const InputFile&, const ReadOptions&) -> std::optional<Program> {
        throw InputError("the front end is not installed");
    };
    const Session session = openSession(sandbox.getPath("k.loopwright"));
    EXPECT_EQ(session.getProgram().sourceName, "k.toy");
    EXPECT_EQ(session.getProgram().text, toyFileText);
    EXPECT_EQ(formatLoopStructure(session.getVariant()), "i{j{S0}}");
}

TEST(FormatRegistry, EachEntryHasTheHooksThatItsOtherHooksRequire) {
    for (const Format* format : listFormats()) {
        SCOPED_TRACE(format->name);
        EXPECT_NE(format->read, nullptr);
        EXPECT_NE(format->detectFile == nullptr, format->detectDocument == nullptr);
        EXPECT_EQ(format->readSaved == nullptr, format->writeSaved == nullptr);
        EXPECT_EQ(format->readSaved == nullptr, format->detectSaved == nullptr);
        EXPECT_TRUE(!format->editing || format->getSourceBuild != nullptr);
    }
    for (const ExportTarget& target : listExportTargets())
        EXPECT_NE(target.writer.write == nullptr, target.writer.importer == nullptr)
            << target.format.name;
}

} // namespace
} // namespace lw::test
