// The two sides of a comparison. For a C file they are the drop-in export and the user's own loops,
// both compiled within the user's file. For other formats the schedule is the generated kernel, and
// the reference is the format's own lowering or, where it has none, the model's original order.
#pragma once

#include "codegen/c/drop_in.h"
#include "codegen/c/lowering.h"
#include "codegen/measurement/line_map.h"
#include "codegen/measurement/measurement.h"
#include "codegen/measurement/source_reference_cache.h"

namespace lw {

struct ProfiledProgram {
    RunRequest request;
    LineMap lineMap;
};

/// Each program is compiled when it is first requested.
class ComparedPrograms {
public:
    /// `variant` and `options` must outlive the object.
    ComparedPrograms(const Variant& variant, const RunOptions& options,
                     SourceReferenceCache& referenceCache, std::stop_token stopToken);

    const Kernel& getKernel() const { return *variant_.kernel; }
    ReferenceKind getReferenceKind() const;
    /// Why a file that has source is compared with the model. Otherwise empty.
    const std::string& getReferenceNote() const { return referenceNote_; }
    bool isReferenceTimed() const { return !sourceModule_ || sourceModule_->isTimingBaseline; }

    /// Whether an indirect subscript may go out of bounds without a trap.
    bool hasUncheckedSubscripts() const;

    /// The names of the arrays that both sides have, in the order of a request's arrays.
    std::vector<std::string> listOutputNames() const;

    /// None if the outputs must match bit for bit.
    std::optional<double> computeTolerance(const ParameterValues& parameters) const;

    RunRequest buildScheduleRequest(const ParameterValues& parameters);
    /// The schedule with the source's fast-math flags, if it has any. It is timed but not compared.
    std::optional<RunRequest> buildFastMathRequest(const ParameterValues& parameters);
    RunRequest buildReferenceRequest(const ParameterValues& parameters);
    /// The model's original order, which traps on a subscript that is out of range.
    RunRequest buildModelRequest(const ParameterValues& parameters);
    /// The timing baseline if the reference is not timed.
    RunRequest buildBaselineRequest(const ParameterValues& parameters);

    /// The code that is timed for the schedule: buildFastMathRequest, or else buildScheduleRequest.
    RunRequest buildTimedRequest(const ParameterValues& parameters);
    /// The code of buildTimedRequest, with line tables.
    ProfiledProgram buildProfiledSchedule(const ParameterValues& parameters);
    /// Whether the lines of the timing baseline can be mapped to loops and statements. They cannot
    /// if it was compiled from LLVM IR or MLIR.
    bool canProfileBaseline() const;
    /// The timing baseline. Requires canProfileBaseline.
    ProfiledProgram buildProfiledBaseline(const ParameterValues& parameters);

    /// Whether the kernel shifts by data or converts floating-point data to integers, which is
    /// undefined for large values. Generator::Small avoids those.
    bool hasPartialOperations() const;

    bool canDetectUndefinedBehavior() const { return isDropIn(); }
    /// The reference, with a trap wherever its arithmetic is undefined.
    RunRequest buildTrappingRequest(const ParameterValues& parameters);

private:
    bool isDropIn() const { return sourceModule_ && hasDropInExport(*options_.program); }
    ReferenceModule compileDropIn(const RegionEdit& edit) const;
    int getScheduleThreadCount() const {
        return usesThreads(variant_.schedule) ? options_.threadCount : 1;
    }

    const Variant& variant_;
    const RunOptions& options_;
    std::stop_token stopToken_;
    Variant originalVariant_;
    std::optional<ReferenceModule> sourceModule_;
    std::string referenceNote_;
    std::optional<ReferenceModule> dropInModule_;
    std::optional<ReferenceModule> trappingModule_;
    std::optional<GeneratedCode> scheduleCode_;
    std::optional<GeneratedCode> originalCode_;
};

} // namespace lw
