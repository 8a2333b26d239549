// Random C programs are exported with random legal steps. Each export must print what its original
// prints, under GCC and Clang with sanitizers, and also with other macros than it was exported
// with.
//
// LOOPWRIGHT_DIFFERENTIAL_COUNT sets the number of programs, and LOOPWRIGHT_DIFFERENTIAL_SEED the
// seed of the first. Failing batches are copied to LOOPWRIGHT_DIFFERENTIAL_OUTPUT, if that is set.
#include "app/session/files.h"
#include "codegen/c/lowering.h"
#include "model/formats/exploration_file.h"
#include "model/support/errors.h"
#include "model/support/text.h"
#include "tests/support/random_kernels.h"
#include "tests/support/random_programs/program_generator.h"
#include "tests/support/shell.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <cmath>
#include <ranges>

namespace lw::test {
namespace {

constexpr unsigned programsPerBatch = 10;
constexpr unsigned defaultProgramCount = 30;

unsigned readEnvironmentNumber(const char* name, unsigned defaultValue) {
    const char* text = std::getenv(name);
    return text == nullptr ? defaultValue : static_cast<unsigned>(parseInteger(text));
}

std::vector<std::string> splitIntoLines(const std::string& text) {
    return text | std::views::split('\n') | std::ranges::to<std::vector<std::string>>();
}

/// Counts the warnings in the compiler output `messages` by option, such as "[-Wsign-compare]".
std::map<std::string, int> countWarnings(const std::string& messages) {
    std::map<std::string, int> counts;
    for (const std::string& line : splitIntoLines(messages))
        if (line.contains("warning: "))
            ++counts[line.substr(std::min(line.rfind('['), line.size()))];
    return counts;
}

bool exceedsSolverLimit(const Variant& variant) {
    try {
        lowerToC(variant, CodeTarget::DropIn);
        return false;
    } catch (const LimitExceeded&) {
        return true;
    }
}

/// Returns the smallest count that a binomial variable with these parameters exceeds with a
/// probability of at most 0.1%.
unsigned computeBinomialUpperBound(unsigned trialCount, double probability) {
    constexpr double significanceLevel = 0.001;
    double logMass = trialCount * std::log1p(-probability); // The mass itself may underflow.
    double cumulativeMass = std::exp(logMass);
    unsigned count = 0;
    for (; count < trialCount && cumulativeMass < 1 - significanceLevel; ++count) {
        logMass += std::log((trialCount - count) * probability / ((count + 1) * (1 - probability)));
        cumulativeMass += std::exp(logMass);
    }
    return count;
}

TEST(BinomialUpperBound, MatchesExactQuantiles) {
    EXPECT_EQ(computeBinomialUpperBound(0, 0.02), 0U);
    EXPECT_EQ(computeBinomialUpperBound(10, 0.02), 2U);
    EXPECT_EQ(computeBinomialUpperBound(1000, 0.02), 35U);
    EXPECT_EQ(computeBinomialUpperBound(2000, 0.5), 1069U);
}

class Differential : public testing::Test {
protected:
    void SetUp() override {
        for (const std::string name : {"driver.c", "driver.h"})
            sandbox_.writeTextFile(name,
                                   readText(SOURCE_DIR "/tests/fixtures/differential/" + name));
        sandbox_.runShell("clang-22 -O1 -fPIC -c driver.c");
    }

    /// Checks the programs with seeds in [`firstSeed`, `endSeed`), which share one file.
    void checkBatch(unsigned firstSeed, unsigned endSeed) {
        Random random(firstSeed / programsPerBatch);
        const bool wrapsSigned = firstSeed / programsPerBatch % 2 == 1;
        std::string source = "#include \"driver.h\"\n";
        std::string programTable;
        for (unsigned seed = firstSeed; seed < endSeed; ++seed) {
            source += random_programs::generateProgram(seed, wrapsSigned);
            programTable += fmt::format("{{\"kernel_{0}\", run_{0}}}, ", seed);
        }
        sandbox_.writeTextFile("original.c", source + "const struct program programs[] = {" +
                                                 programTable + "{0, 0}};\n");
        hasBatchFailed_ = false;
        if (exportWithRandomSteps())
            compareBuilds(random, wrapsSigned ? " -fwrapv" : "");
        if (const char* outputDirectory = std::getenv("LOOPWRIGHT_DIFFERENTIAL_OUTPUT");
            outputDirectory != nullptr && hasBatchFailed_) {
            std::filesystem::create_directories(outputDirectory);
            std::filesystem::copy(sandbox_.getPath(),
                                  std::filesystem::path(outputDirectory) /
                                      std::to_string(firstSeed),
                                  std::filesystem::copy_options::recursive |
                                      std::filesystem::copy_options::overwrite_existing);
        }
    }

    /// The programs whose scheduled loops ran in at least one call.
    std::set<std::string> fastPathPrograms;
    std::map<std::string, int> stepCounts;
    /// Steps that were undone because isl could not generate code for them.
    unsigned undoneStepCount = 0;
    std::set<std::string> programsWithUndoneSteps;

private:
    void reportFailure(const std::string& message) {
        hasBatchFailed_ = true;
        ADD_FAILURE() << message;
    }

    void applyRandomStep(History& history, Random& random) {
        // The steps that change the generated code most are drawn most often.
        static const std::vector<std::string> frequentVerbs{
            "vectorize", "vectorize", "jam", "parallel", "pack", "tile", "reorder"};
        for (int attempt = 0; attempt < 8; ++attempt) {
            const std::string verb =
                random.pickElement(random.isOneIn(3) ? getRandomStepVerbs() : frequentVerbs);
            const std::size_t previousNode = history.getCurrentIndex();
            try {
                std::string step =
                    generateRandomStep(history.getCurrentExploration().variant, verb, random);
                if (verb == "vectorize" && step.ends_with('4') && random.isOneIn(2))
                    step.back() = '8';
                history.applyEdit(step);
            } catch (const InputError&) {
                continue;
            } catch (const LimitExceeded&) {
                continue;
            }
            if (checkLegality(history.getCurrentExploration().variant, 0).legality ==
                Legality::Legal) {
                ++stepCounts[verb];
                return;
            }
            history.setCurrentIndex(previousNode);
        }
    }

    bool exportWithRandomSteps() {
        std::shared_ptr<const Program> program = openProgram(sandbox_.getPath("original.c"));
        for (const Program::Entry& entry : std::vector(program->entries)) {
            const std::string& name = entry.kernel->name;
            History history(program, name);
            Random random(std::stoul(name.substr(name.find('_') + 1)));
            for (int remainingSteps = random.generateInRange(2, 5); remainingSteps > 0;
                 --remainingSteps)
                applyRandomStep(history, random);
            // Exceeding the solver limit is not a wrong result, but would prevent comparing the
            // whole batch.
            for (; history.getCurrentIndex() != 0 &&
                   exceedsSolverLimit(history.getCurrentExploration().variant);
                 ++undoneStepCount) {
                history.setCurrentIndex(history.getNodes()[history.getCurrentIndex()].parent);
                programsWithUndoneSteps.insert(name);
            }
            program = std::make_shared<const Program>(snapshotProgramWithEdits(history));
        }
        const std::filesystem::path savedPath = sandbox_.getPath("steps.loopwright");
        writeFile(savedPath, writeExploration(History(program), {}, savedPath));
        const ProcessResult processResult =
            sandbox_.runLoopwright({"export", savedPath, "-o", "export.c"});
        if (processResult.exitCode != 0) {
            reportFailure("export failed: " + processResult.standardOutput +
                          processResult.standardError);
            return false;
        }
        sandbox_.runShell(
            "sed -i 's|// The scheduled loops have run.|record_fast_path();|' export.c");
        return true;
    }

    void compareBuilds(Random& random, const std::string& commonFlags) {
        std::string otherMacros;
        for (const char* flag : {" -DN=5", " -DSCALE=2.5", " -DBASE=3", " -DWIDE", " -DALTERNATIVE",
                                 " -funsigned-char"})
            if (random.isOneIn(3))
                otherMacros += flag;
        if (otherMacros.empty())
            otherMacros = " -DN=13";
        // GCC's default of -ffp-contract=fast leaves the last bits to the compiler.
        for (const std::string compiler :
             {"gcc -ffp-contract=off", "clang-22 -Wl,-rpath,/usr/lib/llvm-22/lib"}) {
            const std::string command =
                compiler + commonFlags + (random.isOneIn(4) ? "" : " -march=native") + " -fopenmp";
            compareBuild(command + (random.isOneIn(3) ? " -O2" : " -O1"));
            compareBuild(fmt::format("{} -O0{}", command, otherMacros));
        }
    }

    struct BuildResult {
        std::map<std::string, int> warningCounts;
        ProcessResult runResult;
    };

    std::optional<BuildResult> buildAndRun(const std::string& command, const std::string& file) {
        const std::string buildCommand =
            fmt::format("{} -Wall -Wextra -Wno-unused-parameter -fsanitize=address,undefined "
                        "-fno-sanitize-recover=all {} "
                        "driver.o -lm -o program",
                        command, file);
        const ProcessResult buildResult = sandbox_.runProgram("sh", {"-c", buildCommand});
        if (buildResult.exitCode != 0) {
            reportFailure(buildCommand + " failed:\n" + buildResult.standardError);
            return std::nullopt;
        }
        const ProcessResult runResult = sandbox_.runProgram(
            "env", {"OMP_NUM_THREADS=3", "OMP_WAIT_POLICY=passive", "./program"});
        if (runResult.exitCode != 0) {
            reportFailure(fmt::format("{}\nstopped in {}\n{}", buildCommand,
                                      splitIntoLines(runResult.standardOutput).back(),
                                      runResult.standardError));
            return std::nullopt;
        }
        return BuildResult{countWarnings(buildResult.standardError), runResult};
    }

    void compareBuild(const std::string& command) {
        std::optional<BuildResult> expected = buildAndRun(command, "original.c");
        const std::optional<BuildResult> actual = buildAndRun(command, "export.c");
        if (!expected || !actual)
            return;
        for (const auto& [option, warningCount] : actual->warningCounts)
            if (warningCount > expected->warningCounts[option])
                reportFailure(fmt::format("{}: export.c adds a warning {}", command, option));
        const std::vector<std::string> expectedLines =
            splitIntoLines(expected->runResult.standardOutput);
        const std::vector<std::string> actualLines =
            splitIntoLines(actual->runResult.standardOutput);
        ASSERT_EQ(actualLines.size(), expectedLines.size());
        if (const auto [expectedLine, actualLine] =
                std::ranges::mismatch(expectedLines, actualLines);
            expectedLine != expectedLines.end())
            reportFailure(
                fmt::format("{}\nexpected {}\nactual   {}", command, *expectedLine, *actualLine));
        for (const std::string& line : splitIntoLines(actual->runResult.standardError))
            if (line.starts_with("fast path: "))
                fastPathPrograms.insert(line);
    }

    Sandbox sandbox_;
    bool hasBatchFailed_ = false;
};

TEST_F(Differential, ExportsOfRandomProgramsMatchTheirOriginals) {
    const unsigned programCount =
        readEnvironmentNumber("LOOPWRIGHT_DIFFERENTIAL_COUNT", defaultProgramCount);
    const unsigned firstSeed = readEnvironmentNumber("LOOPWRIGHT_DIFFERENTIAL_SEED", 0);
    for (unsigned seed = firstSeed; seed < firstSeed + programCount;) {
        const unsigned endSeed =
            std::min(firstSeed + programCount, (seed / programsPerBatch + 1) * programsPerBatch);
        SCOPED_TRACE(fmt::format("seeds {} to {}", seed, endSeed - 1));
        EXPECT_NO_THROW(checkBatch(seed, endSeed));
        seed = endSeed;
    }
    fmt::print("The scheduled loops ran in {} of {} programs. Steps:", fastPathPrograms.size(),
               programCount);
    for (const auto& [verb, stepCount] : stepCounts)
        fmt::print(" {} {}", verb, stepCount);
    fmt::print(". Undone: {} steps in {} programs\n", undoneStepCount,
               programsWithUndoneSteps.size());
    // Programs are independent trials, but their steps are not: undoing an early step undoes all
    // later ones.
    constexpr double maxUndoProbability = 0.02;
    EXPECT_LE(programsWithUndoneSteps.size(),
              computeBinomialUpperBound(programCount, maxUndoProbability));
    // The default seeds are a fixed sample, which needs no allowance for chance.
    if (firstSeed == 0 && programCount == defaultProgramCount) {
        EXPECT_LE(undoneStepCount, 2U);
    }
    EXPECT_GE(fastPathPrograms.size(), programCount * 3 / 4);
}

} // namespace
} // namespace lw::test
