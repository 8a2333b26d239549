// MLIR files as other projects write them: loops among other code, large constants, other releases.
#include "app/session/files.h"
#include "model/kernel/parameters.h"
#include "model/support/text.h"
#include "tests/support/kernels.h"
#include "tests/support/mlir_runner.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <cmath>
#include <cstring>
#include <ranges>

namespace lw::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;
using testing::UnorderedElementsAre;

class MlirInputs : public testing::Test {
protected:
    static std::string readFixture(const std::string& name) {
        return readText(SOURCE_DIR "/tests/fixtures/" + name);
    }

    std::shared_ptr<const Program> openText(const std::string& text) const {
        return openProgram(sandbox.writeTextFile("in.mlir", text));
    }

    static std::vector<std::string> listKernelNames(const Program& program) {
        std::vector<std::string> names;
        names.reserve(program.entries.size());
        for (const Program::Entry& entry : program.entries)
            names.push_back(entry.kernel->name);
        return names;
    }

    /// Exports through the command line, which must have compared the kernel with its source.
    std::string exportChecked(const std::string& text, const std::string& kernelName,
                              const std::string& steps = "") const {
        std::vector<std::string> arguments{"export",   sandbox.writeTextFile("in.mlir", text),
                                           "--kernel", kernelName,
                                           "-o",       "out.mlir"};
        if (!steps.empty())
            arguments.insert(arguments.end(), {"--steps", steps});
        EXPECT_THAT(sandbox.runLoopwrightChecked(arguments).standardOutput,
                    HasSubstr("checked against the source"))
            << kernelName;
        return sandbox.readTextFile("out.mlir");
    }

    void expectExportKeepsResults(const std::string& text, const std::string& function,
                                  const std::string& steps) const {
        EXPECT_TRUE(runWithMlirRunner(sandbox, exportChecked(text, function, steps), function) ==
                    runWithMlirRunner(sandbox, text, function))
            << function;
    }

    /// Returns a function that opens, with `extraLines` before its loop.
    static std::string makeFillFunction(const std::string& name,
                                        const std::string& extraLines = "") {
        return fmt::format(
            "func.func @{}(%A: memref<8xf32>, %x: f32) {{\n{}"
            "  affine.for %i = 0 to 8 {{ affine.store %x, %A[%i] : memref<8xf32> }}\n"
            "  return\n}}\n",
            name, extraLines);
    }

    Sandbox sandbox;
};

TEST_F(MlirInputs, InlinesACallWhoseSymbolIsALoopIndex) {
    expectExportKeepsResults(readFixture("formats/inline_symbol.mlir"), "all", "vectorize i 4");
}

TEST_F(MlirInputs, OpensTheLoopsOverAViewOfBytes) {
    expectExportKeepsResults(readFixture("formats/view.mlir"), "scratch", "reverse i");
}

TEST_F(MlirInputs, KeepsACallBesideTheLoopsAndNeverRunsIt) {
    const std::string text = readFixture("formats/timed.mlir");
    EXPECT_THAT(listNoteMessages(*openText(text)),
                ElementsAre("Not modelled: @timed at line 3:8: a call of @now"));
    EXPECT_THAT(exportChecked(text, "timed", "reverse i"),
                StartsWith(text.substr(0, text.find("affine.for")) +
                           "func.call @timed_loops(%v) : (memref<8xf32>) -> ()\n"
                           "  return %t : f64\n}\nfunc.func private @timed_loops("));
    exportChecked("func.func private @abort()\n" +
                      makeFillFunction("f", "call @abort() : () -> ()\n"),
                  "f", "reverse i");
}

TEST_F(MlirInputs, ExportsOfRegionsKeepTheResultsOfTheWholeFunction) {
    const std::string text = readFixture("mlir/regions.mlir");
    for (const auto& [function, steps] : {std::pair{"results", "vectorize S0.i 4"},
                                          {"nested", "vectorize i 4"},
                                          {"loaded_bound", "reverse i"},
                                          {"vectors_and_flags", ""},
                                          {"overlapping_views", "reverse i"},
                                          {"tensors", "jam S1.i 2; vectorize S1.j 4"}})
        expectExportKeepsResults(text, function, steps);
}

TEST_F(MlirInputs, RegionsAreExportedTheSameFromASavedFile) {
    const std::string directExport =
        exportChecked(readFixture("formats/timed.mlir"), "timed", "reverse i");
    sandbox.runLoopwrightChecked(
        {"export", "in.mlir", "--steps", "reverse i", "-o", "k.loopwright"});
    sandbox.runLoopwrightChecked({"export", "k.loopwright", "-o", "saved.mlir"});
    EXPECT_EQ(sandbox.readTextFile("saved.mlir"), directExport);
}

TEST_F(MlirInputs, SoftmaxNormalizesEachRow) {
    const OutputBuffers buffers = runWithMlirRunner(
        sandbox, exportChecked(readFixture("formats/softmax.mlir"), "rows"), "rows");
    std::array<std::array<float, 8>, 4> input{};
    std::array<std::array<float, 8>, 4> result{};
    std::memcpy(input.data(), buffers.front().data(), sizeof input);
    std::memcpy(result.data(), buffers.back().data(), sizeof result);
    for (const auto& [inputRow, resultRow] : std::views::zip(input, result)) {
        double total = 0;
        for (const double value : inputRow)
            total += std::exp(value);
        for (const auto [value, probability] : std::views::zip(inputRow, resultRow))
            EXPECT_NEAR(probability, std::exp(value) / total, 1e-6);
    }
}

TEST_F(MlirInputs, DefaultFilterOfAConvolutionIsSmall) {
    const auto program = openText(readFixture("formats/conv_defaults.mlir"));
    const Kernel& convolution = *program->entries[0].kernel;
    EXPECT_THAT(chooseParameters(convolution, {}, SizePurpose::Timing),
                ElementsAre(3000, 3000, 3, 3, 2998, 2998));
    EXPECT_THAT(chooseParameters(convolution, {{"taps_dim1", 7}}, SizePurpose::Timing),
                ElementsAre(3000, 3000, 3, 7, 2998, 2994));
}

TEST_F(MlirInputs, LargeConstantsKeepTheirValues) {
    constexpr int elementCount = 20'000;
    std::vector<long> values;
    std::string hexDigits;
    while (values.size() < elementCount) {
        const long value = values.emplace_back(std::ssize(values) * 7 % 251);
        hexDigits += fmt::format("{:02X}000000", value);
    }
    const std::string dense = fmt::format("dense<[{}]>", joinStrings(values, ", "));
    const std::string text = fmt::format(R"(
        memref.global "private" constant @table : memref<{0}xi32> = {1}
        func.func @f(%x: tensor<{0}xi32>) -> tensor<{0}xi32> {{
          %a = arith.constant {1} : tensor<{0}xi32>
          %b = arith.constant dense_resource<weights> : tensor<{0}xi32>
          %global = memref.get_global @table : memref<{0}xi32>
          %c = bufferization.to_tensor %global restrict : memref<{0}xi32> to tensor<{0}xi32>
          %0 = arith.muli %x, %a : tensor<{0}xi32>
          %1 = arith.addi %0, %b : tensor<{0}xi32>
          %2 = arith.xori %1, %c : tensor<{0}xi32>
          return %2 : tensor<{0}xi32>
        }}
        {{-# dialect_resources: {{ builtin: {{ weights: "0x04000000{2}" }} }} #-}})",
                                         elementCount, dense, hexDigits);
    const OutputBuffers expected = runWithMlirRunner(sandbox, text, "f");
    EXPECT_TRUE(runWithMlirRunner(sandbox, exportChecked(text, "f"), "f") == expected);
    EXPECT_TRUE(runWithWorker(sandbox, createExploration(openText(text)).variant).back() ==
                expected.back());
}

TEST_F(MlirInputs, SaysThatAnElidedConstantHasGeneratedValues) {
    const std::string text = R"(func.func @f(%x: tensor<9xf32>) -> tensor<9xf32> {
          %w = arith.constant dense_resource<__elided__> : tensor<9xf32>
          %0 = arith.mulf %x, %w : tensor<9xf32>
          return %0 : tensor<9xf32>
        })";
    EXPECT_THAT(listNoteMessages(*openText(text)),
                ElementsAre(HasSubstr("omits the values of the constant w")));
    EXPECT_THAT(exportChecked(text, "f"), HasSubstr("dense_resource<__elided__>"));
}

TEST_F(MlirInputs, ATensorKeepsTheValuesThatItsMemrefHadAtFirst) {
    const std::string text = R"(func.func @f(%m: memref<8xf32>) -> tensor<8xf32> {
          %t = bufferization.to_tensor %m : memref<8xf32> to tensor<8xf32>
          %zero = arith.constant 0.0 : f32
          linalg.fill ins(%zero : f32) outs(%m : memref<8xf32>)
          %r = arith.negf %t : tensor<8xf32>
          return %r : tensor<8xf32>
        })";
    const OutputBuffers buffers = runWithMlirRunner(sandbox, exportChecked(text, "f"), "f");
    std::array<float, 8> result{};
    std::memcpy(result.data(), buffers.back().data(), sizeof result);
    EXPECT_EQ(buffers.front(), std::string(sizeof result, '\0'));
    EXPECT_THAT(result, testing::Each(testing::Ne(0)));
}

TEST_F(MlirInputs, OneHardFunctionNeverClosesTheFile) {
    const std::string text =
        makeFillFunction("misspelled", "%y = arith.addf %x, %nothing : f32\n") +
        makeFillFunction("invalid", "%y = arith.addi %x, %x : f32\n") +
        makeFillFunction("custom", "%y = acme.scale %x by 2 {fast} : f32\nacme.print %y\n") +
        "acme.device @board attributes {id = 1} {\n" + makeFillFunction("inner") +
        "}\n#map = affine_map<(i) -> (i)>\n// -----\n#map = affine_map<(i) -> (2 * i)>\n" +
        makeFillFunction("second_section");
    const auto program = openText(text);
    EXPECT_THAT(listKernelNames(*program),
                UnorderedElementsAre("custom", "inner", "second_section"));
    EXPECT_THAT(listNoteMessages(*program),
                ElementsAre(HasSubstr("@misspelled at line 2:21: use of undeclared SSA value"),
                            HasSubstr("@invalid at line 7:6: 'arith.addi' op"),
                            AllOf(HasSubstr("@custom at line 12:6: "), HasSubstr("acme.scale"))));
    EXPECT_THAT(
        exportChecked(text, "custom", "reverse i"),
        StartsWith(text.substr(0, text.find("acme.print %y\n")) + "acme.print %y\n  func.call"));
    EXPECT_THAT(exportChecked(text, "second_section", "reverse i"),
                StartsWith(text.substr(0, text.find("@second_section"))));
}

TEST_F(MlirInputs, AResultThatOnlyAnUnknownOperationUsesIsReturned) {
    EXPECT_THAT(exportChecked(R"(func.func @f(%x: tensor<8xf32>) {
          %r = linalg.exp ins(%x : tensor<8xf32>) outs(%x : tensor<8xf32>) -> tensor<8xf32>
          acme.expect(%r) : tensor<8xf32>
          return
        })",
                              "f"),
                HasSubstr("%r = func.call @f_loops(%x)"));
}

TEST_F(MlirInputs, ReadsTheSyntaxOfOtherReleases) {
    const std::string oldText = R"(func @f(%A: memref<8xf32>, %B: memref<2x4xf32>, %n: i32) {
          %two = constant 2.0 : f32
          %c1 = constant 1 : index
          %v = vector.splat %two : vector<8xf32>
          %e = vector.extractelement %v[%c1 : index] : vector<8xf32>
          %T = memref.alloc() alignment = 64 : memref<8xf32>
          linalg.elementwise <exp> ins(%A : memref<8xf32>) outs(%T : memref<8xf32>)
          affine.for %i = 0 to 8 {
            %x = load %T[%i] : memref<8xf32>
            %isLess = cmpf "olt", %x, %e : f32
            %y = select %isLess, %x, %two : f32
            store %y, %A[%i] : memref<8xf32>
          }
          %rows = memref.expand_shape %A [[0, 1]] : memref<8xf32> into memref<2x4xf32>
          memref.copy %rows, %B : memref<2x4xf32> to memref<2x4xf32>
          return
        })";
    const auto program = openText(oldText);
    EXPECT_THAT(listNoteMessages(*program), ElementsAre(HasSubstr("another MLIR release")));
    EXPECT_EQ(std::ranges::count(program->text, '\n'), std::ranges::count(oldText, '\n'));
    EXPECT_TRUE(runWithMlirRunner(sandbox, exportChecked(oldText, "f"), "f") ==
                runWithMlirRunner(sandbox, program->text, "f"));
}

TEST_F(MlirInputs, LowersPacksAndTosa) {
    const std::string text = R"(
        func.func @packed(%x: tensor<6x8xi32>) -> tensor<6x8xi32> {
          %e = tensor.empty() : tensor<3x2x2x4xi32>
          %p = linalg.pack %x inner_dims_pos = [0, 1] inner_tiles = [2, 4] into %e
              : tensor<6x8xi32> -> tensor<3x2x2x4xi32>
          %o = tensor.empty() : tensor<6x8xi32>
          %r = linalg.unpack %p inner_dims_pos = [0, 1] inner_tiles = [2, 4] into %o
              : tensor<3x2x2x4xi32> -> tensor<6x8xi32>
          return %r : tensor<6x8xi32>
        }
        func.func @transposed_twice(%x: tensor<6x8xi32>) -> tensor<6x8xi32> {
          %t = tosa.transpose %x {perms = array<i32: 1, 0>} : (tensor<6x8xi32>) -> tensor<8x6xi32>
          %m = tosa.maximum %t, %t : (tensor<8x6xi32>, tensor<8x6xi32>) -> tensor<8x6xi32>
          %r = tosa.transpose %m {perms = array<i32: 1, 0>} : (tensor<8x6xi32>) -> tensor<6x8xi32>
          return %r : tensor<6x8xi32>
        })";
    for (const char* function : {"packed", "transposed_twice"}) {
        const OutputBuffers buffers =
            runWithMlirRunner(sandbox, exportChecked(text, function), function);
        EXPECT_TRUE(buffers.front() == buffers.back()) << function;
    }
}

} // namespace
} // namespace lw::test
