#include "app/cli/command_line.h"

#include "app/cli/commands.h"
#include "app/cli/compiler_arguments.h"
#include "app/session/exporting.h"
#include "codegen/measurement/measurer.h"
#include "model/formats/registry.h"
#include "model/support/text.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

namespace lw {
namespace {

std::string joinFormatNames() {
    std::vector<std::string> names;
    for (const Format* format : listFormats())
        names.push_back(format->name);
    return joinStrings(names, ", ");
}

void addReadOptions(CLI::App& command, Options& options) {
    command.add_option("--kernel", options.kernelName,
                       "The name of the kernel to open, if the file has several");
    command.add_flag("--as-polly", options.readsThroughPolly,
                     "Read a C file through Polly's SCoP detection");
    command.add_option("--attach", options.attachedSourcePath,
                       "Take a JSCoP's statement bodies from this C or IR file");
    command.footer("For C and OpenCL, compiler flags such as -I, -D, -U, -std=, -O, -f..., -m..., "
                   "-include, -isystem\nand @FILE may appear anywhere among the options.");
    command
        .add_option("-p,--compile-commands", options.compileCommandsPath,
                    "For C: compile_commands.json or its directory. Default: the nearest")
        ->check(CLI::ExistingPath);
    command
        .add_option("--entry", options.compileEntryNumber,
                    "For C: which of the file's entries in compile_commands.json; default 1")
        ->check(CLI::PositiveNumber);
    command
        .add_option("--global", options.globalSize, "For OpenCL: the global work size, as X,Y,Z")
        ->delimiter(',')
        ->allow_extra_args(false);
    command.add_option("--local", options.localSize, "For OpenCL: the work-group size, as X,Y,Z")
        ->delimiter(',')
        ->allow_extra_args(false);
    command
        .add_option("--local-arg", options.localArguments,
                    "For OpenCL: an argument that is in local memory; repeatable")
        ->allow_extra_args(false);
    command.add_flag("--assume-no-races", options.assumesNoRaces,
                     "For OpenCL: assume that there are no data-dependent races");
}

CLI::App* addSubcommand(CLI::App& application, Options& options, const std::string& name,
                        const std::string& description) {
    constexpr int maxThreadCount = 1024;
    CLI::App* command = application.add_subcommand(name, description);
    command->add_option("FILE", options.inputPath, joinFormatNames() + " or a .loopwright file")
        ->required();
    command->add_option("--steps", options.steps, "Steps to apply, one per line or separated by ;")
        ->allow_extra_args(false);
    command->add_option("--steps-file", options.stepsFile,
                        "A file of steps, applied before --steps");
    command->add_flag("--reset", options.resetsSteps,
                      "Start from the original order, not from the steps saved in the file");
    CLI::Option* scheduleOption =
        command->add_option("--schedule", options.schedulePath,
                            "Take the schedule from another file of the same kernel, as steps");
    command
        ->add_flag("--polly", options.usesPollySchedule,
                   "What would Polly do? Take the schedule from Polly's optimizer, as steps")
        ->excludes(scheduleOption);
    command->add_option("--param", options.parameterAssignments, "NAME=VALUE; repeatable")
        ->allow_extra_args(false);
    addReadOptions(*command, options);
    command->add_flag("--reassociate", options.allowsReassociation,
                      "Allow floating-point reductions to be reordered");
    command->add_flag("--vector-math", options.allowsVectorMath,
                      "Allow vector exp, log and the like, whose last bits differ from libm's");
    command->add_option("--threads", options.threadCount, "Default: the cores this process may use")
        ->check(CLI::Range(1, maxThreadCount));
    command->add_flag("--json", options.printsJson, "One JSON object on standard output");
    return command;
}

bool isOptionWithValue(const CLI::App& application, const std::string& argument) {
    return argument.starts_with('-') &&
           std::ranges::any_of(application.get_subcommands({}), [&](const CLI::App* command) {
               const CLI::Option* option = command->get_option_no_throw(argument);
               return option != nullptr && option->get_items_expected_min() > 0;
           });
}

int dispatchCommandLine(std::vector<std::string> arguments, const WindowOpener& openWindow) {
    Options options;
    options.threadCount = countAvailableCores();
    std::vector<std::string> files;
    CLI::App application("Explore loop schedules. Without a subcommand, opens the window.",
                         "loopwright");
    application.set_version_flag("--version", "Loopwright " LOOPWRIGHT_VERSION);
    application.require_subcommand(0, 1);
    application.add_option("FILES", files, "Files to open; those of one kernel are compared");
    addReadOptions(application, options);

    CLI::App* infoCommand =
        addSubcommand(application, options, "info", "Statements, loops and dependences");
    CLI::Option* memoryOption = infoCommand->add_flag(
        "--memory", options.showsMemory,
        "Instead: working sets, strides, estimated misses and the bottleneck");
    infoCommand
        ->add_flag("--measure", options.measuresRoofline,
                   "Also time the schedule, and plot it on a roofline")
        ->needs(memoryOption);
    addSubcommand(application, options, "check",
                  "Check legality; list violated dependences and repairs");
    CLI::App* runSubcommand = addSubcommand(
        application, options, "run", "Time the schedule against the original, and verify it");
    CLI::App* optimizeCommand = addSubcommand(application, options, "optimize",
                                              "Search for a fast schedule, and verify it");
    optimizeCommand
        ->add_option("--budget", options.budgetSeconds, "Seconds for the search; default 20")
        ->check(CLI::Range(0.1, 1e6));
    optimizeCommand->add_option("--within", options.withinLoop,
                                "Transform only this loop and its body");
    optimizeCommand->add_option("-o,--output", options.outputPath,
                                "Where to export the result, as export does");
    CLI::App* explainCommand = addSubcommand(application, options, "explain",
                                             "The steps by nest, with each nest's time and gain");
    explainCommand->add_flag("--contributions", options.measuresContributions,
                             "Also measure what each step contributes, by leaving it out");
    for (CLI::App* command : {runSubcommand, optimizeCommand, explainCommand}) {
        command
            ->add_option("--time-limit", options.timeoutSeconds,
                         "Timeout of one run in seconds; default 300")
            ->check(CLI::PositiveNumber);
    }
    runSubcommand->add_option("--outputs", options.outputDirectory,
                              "A directory to write each array to, as NAME.npy");
    addSubcommand(application, options, "export",
                  "Write the schedule in the format that the output's extension selects")
        ->add_option("-o,--output", options.outputPath,
                     "A " + formatExportExtensions() +
                         " file, or a directory for Polly's file name")
        ->required();
    application.get_subcommand("export")->add_flag(
        "--verify", options.verifiesImport, "Let Polly import the JSCoP, and report the outcome");
    for (CLI::App* command : {optimizeCommand, application.get_subcommand("export")})
        command->add_flag("--no-timing", options.skipsExportTiming,
                          "Do not time an exported SDFG as it is written");
    for (CLI::App* command : {optimizeCommand, application.get_subcommand("export")})
        command->add_flag("--synthetic-bodies", options.allowsSyntheticBodies,
                          "Export C or MLIR even if statements have no body; the code then "
                          "computes meaningless values");
    for (CLI::App* command :
         {runSubcommand, optimizeCommand, explainCommand, application.get_subcommand("export")}) {
        CLI::Option* inputsOption =
            command->add_option("--inputs", options.inputDirectory,
                                "A directory with NAME.npy for arrays and parameters");
        inputsOption->check(CLI::ExistingDirectory);
        command
            ->add_flag("--generated-inputs", options.usesGeneratedInputs,
                       "Ignore the input directory that a .loopwright file names")
            ->excludes(inputsOption);
    }
    CLI::App* renderCommand = addSubcommand(application, options, "render", "Draw a view");
    renderCommand->add_option("--view", options.viewName, "The view to draw")
        ->required()
        ->check(CLI::IsMember({"nest", "iterations", "pairs", "dataflow", "memory"}));
    renderCommand->add_flag("--measure", options.measuresRoofline,
                            "For the memory view: also time the schedule, and draw the roofline");
    renderCommand->add_flag("--original", options.drawsOriginalGraph,
                            "For the dataflow view: the file's own graph, before the steps");
    renderCommand
        ->add_option("--overlay", options.overlayName, "For the dataflow view: the cost to show")
        ->check(CLI::IsMember({"volume", "operations", "intensity", "time"}));
    renderCommand
        ->add_option("-o,--output", options.outputPath,
                     "A .svg, .png or .pdf file, or .gif for the iterations")
        ->required();
    renderCommand
        ->add_option("--axes", options.axes, "Two or three iterators: horizontal,vertical,depth")
        ->delimiter(',')
        ->allow_extra_args(false);
    renderCommand
        ->add_option("--window", options.windowExtent, "Iterations to draw along each axis")
        ->check(CLI::Range(2, 99));
    renderCommand
        ->add_option("--color", options.colorMode,
                     "What the colours of the points show; default statement")
        ->check(CLI::IsMember({"statement", "time", "tile", "thread"}));

    options.compilerFlags = extractCompilerFlags(arguments, [&](const std::string& argument) {
        return isOptionWithValue(application, argument);
    });
    try {
        std::ranges::reverse(arguments); // CLI11 consumes arguments from the back.
        application.parse(arguments);
        if (!application.get_subcommands().empty() && !files.empty())
            throw CLI::ExtrasError(files);
    } catch (const CLI::ParseError& error) {
        return application.exit(error) == 0 ? 0 : static_cast<int>(ExitStatus::BadInput);
    }
    if (application.get_subcommands().empty())
        return openWindow(files, options);
    return static_cast<int>(runCommand(application.get_subcommands().front()->get_name(), options));
}

} // namespace

int runCommandLine(int argc, char** argv, const WindowOpener& openWindow) {
    const int status = dispatchCommandLine({argv + 1, argv + argc}, openWindow);
    if (std::cout.flush())
        return status;
    std::cerr << "loopwright: cannot write to standard output\n";
    return static_cast<int>(ExitStatus::BadInput);
}

} // namespace lw
