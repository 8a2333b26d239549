// The input (Invocation) and the output (Reply) of every subcommand.
#pragma once

#include "app/cli/options.h"
#include "app/session/session.h"
#include "codegen/measurement/measurer.h"
#include "model/analysis/legality.h"
#include "model/support/json_input.h"

namespace lw {

struct Invocation {
    Options options;
    Session session;
    /// Members that the JSON output of every subcommand gets.
    Json commonJson = Json::object();

    const Variant& getVariant() const { return session.getVariant(); }
    const Kernel& getKernel() const { return *getVariant().kernel; }
};

OpenOptions makeOpenOptions(const Options& options);

/// Opens the file, and applies the schedule and the steps of the options.
Invocation createInvocation(const Options& options);

struct Reply {
    ExitStatus status = ExitStatus::Success;
    std::string text;
    Json json = Json::object();
};

/// Runs `command`. If it throws, prints the error and returns it as the result's `status` and JSON
/// key `error`.
Reply catchErrors(const std::function<Reply()>& command);

/// Prints `text` on standard error.
void printNote(const std::string& text);

/// The output of describeCurrentKernel, preceded by the list of kernels and unmodelled loops if the
/// format has a source outline or the file has several kernels.
Reply runInfoCommand(const Invocation& invocation);
Reply describeCurrentKernel(const Invocation& invocation);
Reply runCheckCommand(const Invocation& invocation);
/// Checks the legality of the schedule. A possible but unproven race between work-items passes,
/// since such a kernel can be scheduled and run.
Reply checkSchedule(const Invocation& invocation);
Reply runMeasureCommand(const Invocation& invocation);
Reply runOptimizeCommand(const Invocation& invocation);
Reply runExplainCommand(const Invocation& invocation);
Reply exportSchedule(const Invocation& invocation);
Reply runRenderCommand(const Invocation& invocation);

/// Prints the parameter values if it had to choose some.
RunOptions makeRunOptions(const Invocation& invocation);

/// Extends `reply`, a result of checkSchedule, with `measurement` of the invocation's variant, in
/// the format of the `run` subcommand.
Reply withMeasurement(Reply reply, const Invocation& invocation, const Measurement& measurement);

/// Throws what exportSchedule would throw for the output's name, its directory or the kernel,
/// without writing a file. The variant must be legal.
void requireExportable(const Invocation& invocation);

/// Like exportSchedule, but a kernel that still has its original schedule keeps its source text.
/// `measurement` is that of the invocation's variant.
Reply exportSearchResult(const Invocation& invocation, const Measurement& measurement);

/// The value of the JSON key `reference`.
Json formatReference(ReferenceKind reference);

/// Times one of the invocation's variants, with progress on standard error.
Measurement measureVariant(const Invocation& invocation, const Variant& variant);

} // namespace lw
