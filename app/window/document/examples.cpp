#include "app/window/document/examples.h"

#include "app/session/lesson_file.h"
#include "views/common/theme.h"

#include <QDir>

#include <algorithm>

namespace lw {
namespace {

std::vector<ExampleEntry> listGuidedExamples() {
    return {{"Matrix multiplication", "Drag k above j, then tile and add threads.",
             ":/examples/matmul.jscop", "JSCoP"},
            {"Jacobi stencil", "Two sweeps per time step. Shift one, and fuse them.",
             ":/examples/jacobi.jscop", "JSCoP"},
            {"Triangular solve", "Many right-hand sides. Drag their loop r inwards.",
             ":/examples/triangular-solve.jscop", "JSCoP"},
            {"Gauss-Seidel stencil", "Tiling needs a skew, and threads a wavefront.",
             ":/examples/gauss-seidel.jscop", "JSCoP"},
            {"Column norms", "One scalar blocks every transformation until it is expanded.",
             ":/examples/column-norms.jscop", "JSCoP"},
            {"Two matrix-vector products",
             "OpenScop, for Pluto. In the second nest, drag j above i.",
             ":/examples/matrix-vector.scop", "OpenScop"},
            {"Residual layer", "A DaCe graph. In its second map, drag k before j.",
             ":/examples/residual-layer.sdfg", "SDFG"},
            {"Affine matmul", "MLIR. Drag k above j, vectorize, and export it again.",
             ":/examples/affine-matmul.mlir", "MLIR"},
            {"Dense layer", "MLIR's linalg on tensors, bufferized and lowered to loops.",
             ":/examples/dense-layer.mlir", "MLIR"}};
}

/// Each example file begins with "// Title: sentence".
std::vector<ExampleEntry> listExamplesInDirectory(const QString& directory) {
    std::vector<ExampleEntry> entries;
    for (const QFileInfo& fileInfo : QDir(":/examples/" + directory).entryInfoList(QDir::Files)) {
        QFile file(fileInfo.filePath());
        file.open(QIODevice::ReadOnly);
        const QString firstLine = QString::fromUtf8(file.readLine()).remove("//").trimmed();
        const QString sentence = firstLine.section(':', 1).trimmed();
        const bool startsWithFormula = sentence.contains('=') && sentence.indexOf(' ') == 1;
        entries.push_back(
            {firstLine.section(':', 0, 0),
             startsWithFormula ? sentence : sentence.left(1).toUpper() + sentence.mid(1),
             fileInfo.filePath()});
    }
    std::ranges::sort(entries, {}, [](const ExampleEntry& entry) { return entry.title.toLower(); });
    return entries;
}

} // namespace

ExampleSection listLessons() {
    ExampleSection section{"Lessons"};
    for (const QFileInfo& fileInfo : QDir(":/lessons").entryInfoList(QDir::Files, QDir::Name)) {
        const Lesson lesson = readLesson(fileInfo.filesystemFilePath());
        section.entries.push_back({toQString(lesson.title), toQString(lesson.summary),
                                   fileInfo.filePath(),
                                   QString("%1 stages").arg(lesson.stages.size())});
    }
    return section;
}

std::vector<ExampleSection> listExampleSections() {
    return {{"Examples with a hint", listGuidedExamples()},
            {"Kernels in C", listExamplesInDirectory("c")},
            {"Kernels in OpenCL", listExamplesInDirectory("opencl")}};
}

} // namespace lw
