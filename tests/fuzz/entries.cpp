#include "tests/fuzz/entries.h"

#include "codegen/protocol/npy.h"
#include "model/formats/compile_commands/flag_filter.h"
#include "model/formats/dace/python.h"
#include "model/formats/daisytuner/format_version.h"
#include "model/formats/daisytuner/symbolic.h"
#include "model/formats/formats.h"
#include "model/formats/openscop/scop_writer.h"
#include "model/formats/polly/lifted_line.h"
#include "model/history/history.h"
#include "model/kernel/body_parser.h"
#include "model/lessons/lesson.h"
#include "model/lifting/lift.h"
#include "model/lifting/routine_json.h"
#include "model/steps/step.h"

#include <QTemporaryDir>

#include <array>
#include <fstream>
#include <sstream>

namespace lw::fuzz {
namespace {

std::filesystem::path writeTemporaryFile(const std::string& name, const std::string& contents) {
    static const QTemporaryDir directory;
    const std::filesystem::path path = directory.filePath(name.c_str()).toStdString();
    std::ofstream(path, std::ios::binary) << contents;
    return path;
}

Variant loadExampleBaseline(const std::string& name) {
    const std::ifstream file(SOURCE_DIR "/resources/examples/" + name);
    const std::string text = (std::ostringstream() << file.rdbuf()).str();
    return makeBaselineVariant(readKernelFile(text, name).entries.front().kernel);
}

const Variant& getMatmulVariant() {
    static const Variant variant = loadExampleBaseline("matmul.jscop");
    return variant;
}

/// As in Fortran, the first letter gives the type.
Expression makeTypedVariable(const std::string& name) {
    return makeVariable(Expression::Kind::Variable, name.size(),
                        name >= "i" && name < "o" ? ScalarType::Int64 : ScalarType::Double);
}

/// The formats are detected by content, so their targets differ only in their seeds.
void fuzzKernelFile(const std::string& input) {
    const auto rejectToolRequest = [](const ToolRequest&) -> ToolResult {
        throw InputError("not JSON");
    };
    const History history(readProgram(input, "input.json", {.runTool = rejectToolRequest}));
}

/// A reversed loop makes the writer rebuild the SCoP, if the kernel has a loop.
void fuzzOpenScop(const std::string& input) {
    const Exploration original = createExploration(readProgram(input, "input.scop"));
    const std::vector<ScheduleNode> loops = getLoops(original.variant.schedule);
    const std::string script =
        loops.empty() ? "" : "reverse " + formatLoopReference(original.variant, loops.front());
    readProgram(openscop::writeScopFile(withEdit(original, script)), "output.scop");
}

void fuzzPython(const std::string& input) {
    const auto getValue = [](const std::string& name, const std::vector<Expression>&) {
        return makeTypedVariable(name);
    };
    const bool isNewDialect = input.size() % 2 == 0;
    const dace::NameResolver resolver{getValue,
                                      {isNewDialect, isNewDialect, isNewDialect, isNewDialect}};
    try {
        if (input.contains("lambda"))
            dace::applyLambda(input, makeTypedVariable("x"), makeTypedVariable("i"),
                              resolver.dialect);
        else if (input.contains("= "))
            dace::parsePythonAssignment(input, resolver);
        else if (input.starts_with('('))
            dace::parsePythonExpression(input, resolver);
        else
            dace::parseSymbolicInteger(input, resolver);
    } catch (const dace::UnsupportedError& error) {
        throw InputError(error.what());
    }
}

void fuzzSymbolic(const std::string& input) {
    try {
        daisytuner::parseSymbolic(input, makeTypedVariable);
    } catch (const daisytuner::UnsupportedConstruct& error) {
        throw InputError(error.what());
    }
}

void fuzzRoutine(const std::string& input) {
    const Json json = parseJson(input);
    liftRoutine(parseRoutineJson(JsonField(json)));
}

void fuzzLiftedLine(const std::string& input) {
    const std::array precedingValues{makeTypedVariable("i"), makeTypedVariable("x"),
                                     makeIntegerConstant(-1),
                                     makeUnary(Operator::Negate, makeTypedVariable("y"))};
    const LiftedLine line = parseLiftedLine(input, precedingValues.size());
    std::vector<Expression> operands;
    operands.reserve(line.operands.size());
    for (const std::size_t operand : line.operands)
        operands.push_back(precedingValues.at(operand));
    buildLineExpression(line, std::move(operands));
}

void fuzzSteps(const std::string& input) {
    applyScript(getMatmulVariant(), input);
}

void fuzzBody(const std::string& input) {
    const Kernel& kernel = *getMatmulVariant().kernel;
    parseBody(kernel, kernel.statements.back(), input);
}

/// The goals and answers are checked against matmul, whichever kernel the lesson names.
void fuzzLesson(const std::string& input) {
    const Lesson lesson = parseLesson(input);
    for (const LessonStage& stage : lesson.stages)
        for (const LessonGoal& goal : stage.goals)
            describeGoal(goal);
    verifyLesson(lesson, getMatmulVariant().kernel);
}

void fuzzCompilerFlags(const std::string& input) {
    std::istringstream text(input);
    const std::vector<std::string> flags(std::istream_iterator<std::string>(text), {});
    const std::vector<std::string> keptFlags = filterFlags(flags, "/nowhere").keptFlags;
    if (keptFlags.empty())
        throw InputError("no flag is kept");
    if (filterFlags(keptFlags, "/nowhere").keptFlags != keptFlags)
        throw std::logic_error("filterFlags is not idempotent");
}

void fuzzNpy(const std::string& input) {
    const std::string path = writeTemporaryFile("array.npy", input);
    const std::vector<long> shape = readNpyShape(path);
    std::array<std::byte, 64> data{};
    if (shape.empty())
        readNpyInteger(path);
    else
        readNpy(path, {.extents = shape}, data);
}

constexpr std::array fuzzTargets{FuzzTarget{"jscop", true, fuzzKernelFile},
                                 FuzzTarget{"openscop", false, fuzzOpenScop},
                                 FuzzTarget{"dace", true, fuzzKernelFile},
                                 FuzzTarget{"daisytuner", true, fuzzKernelFile},
                                 FuzzTarget{"saved", true, fuzzKernelFile},
                                 FuzzTarget{"saved-c", true, fuzzKernelFile},
                                 FuzzTarget{"saved-llvm", true, fuzzKernelFile},
                                 FuzzTarget{"saved-mlir", true, fuzzKernelFile},
                                 FuzzTarget{"saved-opencl", true, fuzzKernelFile},
                                 FuzzTarget{"routine", true, fuzzRoutine},
                                 FuzzTarget{"compiler-flags", false, fuzzCompilerFlags},
                                 FuzzTarget{"python", false, fuzzPython},
                                 FuzzTarget{"symbolic", false, fuzzSymbolic},
                                 FuzzTarget{"lifted-line", false, fuzzLiftedLine},
                                 FuzzTarget{"steps", false, fuzzSteps},
                                 FuzzTarget{"body", false, fuzzBody},
                                 FuzzTarget{"lesson", false, fuzzLesson},
                                 FuzzTarget{"npy", false, fuzzNpy}};

} // namespace

const FuzzTarget& findFuzzTarget(std::string_view name) {
    std::string names;
    for (const FuzzTarget& target : fuzzTargets) {
        if (target.name == name)
            return target;
        names.append(" ").append(target.name);
    }
    throw std::invalid_argument("unknown fuzz target '" + std::string(name) + "'; the targets are" +
                                names);
}

std::string runFuzzTarget(const FuzzTarget& target, const std::string& input) {
    try {
        target.parse(input);
        return "";
    } catch (const InputError& error) {
        return error.what();
    } catch (const LimitExceeded& error) {
        return error.what();
    }
}

} // namespace lw::fuzz
