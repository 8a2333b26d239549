#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace lw {

enum class ExitStatus : std::uint8_t { Success, CheckFailed, BadInput, Undecided };

/// The command-line options of all subcommands. docs/command-line.md describes each.
struct Options {
    std::string inputPath;
    std::vector<std::string> steps;
    std::string stepsFile;
    bool resetsSteps = false;
    std::string schedulePath;
    bool usesPollySchedule = false;
    std::vector<std::string> parameterAssignments;
    std::string kernelName;
    std::vector<std::string> compilerFlags;
    std::string compileCommandsPath;
    std::size_t compileEntryNumber = 1;
    bool allowsReassociation = false;
    bool allowsVectorMath = false;
    bool readsThroughPolly = false;
    std::string attachedSourcePath;
    std::vector<long> globalSize;
    std::vector<long> localSize;
    std::vector<std::string> localArguments;
    bool assumesNoRaces = false;
    int threadCount = 1;
    bool printsJson = false;

    std::string outputPath;
    bool verifiesImport = false;
    bool allowsSyntheticBodies = false;
    bool skipsExportTiming = false;
    std::string inputDirectory;
    bool usesGeneratedInputs = false;
    std::string outputDirectory;
    double timeoutSeconds = 300;
    double budgetSeconds = 20;
    std::string withinLoop;
    bool measuresContributions = false;

    bool showsMemory = false;
    bool measuresRoofline = false;

    std::string viewName;
    std::vector<std::string> axes;
    long windowExtent = 0;
    std::string colorMode = "statement";
    bool drawsOriginalGraph = false;
    std::string overlayName;
};

} // namespace lw
