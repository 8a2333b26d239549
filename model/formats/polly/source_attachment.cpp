#include "model/formats/polly/source_attachment.h"

#include "model/formats/common/llvm_ir.h"
#include "model/formats/polly/ir_reader.h"
#include "model/formats/polly/jscop.h"
#include "model/formats/polly/polly_usage.h"
#include "model/history/natural_order.h"
#include "model/support/text.h"

#include <algorithm>

namespace lw {
namespace {

using IndexMapping = std::vector<std::size_t>;

/// Compares the kernel of a JSCoP file with one that Polly has detected in the source. Arrays and
/// parameters are matched by name if the names agree, and otherwise by position. Use within a
/// budget.
class KernelCorrespondence {
public:
    KernelCorrespondence(const Kernel& fileKernel, const Kernel& sourceKernel)
        : fileKernel_(fileKernel), sourceKernel_(sourceKernel),
          matchesArraysByName_(collectArrayNames(fileKernel) == collectArrayNames(sourceKernel)),
          matchesParametersByName_(
              std::ranges::is_permutation(fileKernel.parameters, sourceKernel.parameters)) {}

    bool hasMatchingCounts() const {
        return fileKernel_.statements.size() == sourceKernel_.statements.size() &&
               fileKernel_.parameters.size() == sourceKernel_.parameters.size() &&
               fileKernel_.arrays.size() == sourceKernel_.arrays.size();
    }

    /// For each parameter of the source, its index in the file.
    IndexMapping mapParameters() const {
        IndexMapping indices;
        for (const std::string& name : sourceKernel_.parameters)
            indices.push_back(matchesParametersByName_
                                  ? std::ranges::find(fileKernel_.parameters, name) -
                                        fileKernel_.parameters.begin()
                                  : indices.size());
        return indices;
    }

    /// For each array of the file, its name in the source.
    std::vector<std::string> getSourceArrayNames() const {
        std::vector<std::string> names(fileKernel_.arrays.size());
        for (std::size_t fileIndex = 0; fileIndex < names.size(); ++fileIndex)
            for (std::size_t sourceIndex = 0; sourceIndex < sourceKernel_.arrays.size();
                 ++sourceIndex)
                if (isSameArray(fileIndex, sourceIndex))
                    names[fileIndex] = sourceKernel_.arrays[sourceIndex].name;
        return names;
    }

    /// A set of the source's parameter values, over the file's parameters.
    isl::set renameParameters(const isl::set& values) const {
        return renameRelationParameters(
                   callIsl(isl_map_from_range, callIsl(isl_set_from_params, values)))
            .range()
            .params();
    }

    /// For each access of the source's `statement`, its index in the file. Returns nullopt unless
    /// both have the same accesses, in any order.
    std::optional<IndexMapping> mapAccesses(std::size_t statement) const {
        const Statement& fileStatement = fileKernel_.statements[statement];
        const Statement& sourceStatement = sourceKernel_.statements[statement];
        if (fileStatement.accesses.size() != sourceStatement.accesses.size() ||
            fileStatement.iterators.size() != sourceStatement.iterators.size())
            return std::nullopt;
        const isl::set context =
            (*fileKernel_.context).intersect(renameParameters(*sourceKernel_.context));
        IndexMapping indices;
        for (const Access& access : sourceStatement.accesses) {
            const isl::map accessRelation =
                renameRelationParameters(
                    (*access.accessRelation).intersect_domain(*sourceStatement.domain))
                    .intersect_params(context);
            const auto isMatchingAccess = [&](std::size_t candidateIndex) {
                const Access& fileAccess = fileStatement.accesses[candidateIndex];
                return !std::ranges::contains(indices, candidateIndex) &&
                       fileAccess.kind == access.kind &&
                       isSameArray(fileAccess.array, access.array) &&
                       accessRelation.is_equal((*fileAccess.accessRelation)
                                                   .intersect_domain(*fileStatement.domain)
                                                   .intersect_params(context));
            };
            std::size_t accessIndex = 0;
            while (accessIndex < fileStatement.accesses.size() && !isMatchingAccess(accessIndex))
                ++accessIndex;
            if (accessIndex == fileStatement.accesses.size())
                return std::nullopt;
            indices.push_back(accessIndex);
        }
        return indices;
    }

private:
    /// Scalars are left out, since the passes that ran decide their names.
    static std::set<std::string> collectArrayNames(const Kernel& kernel) {
        std::set<std::string> names;
        for (const Array& array : kernel.arrays)
            if (!array.sizes.empty())
                names.insert(array.name);
        return names;
    }

    bool isSameArray(std::size_t fileIndex, std::size_t sourceIndex) const {
        const Array& fileArray = fileKernel_.arrays[fileIndex];
        const Array& sourceArray = sourceKernel_.arrays[sourceIndex];
        if (fileArray.sizes.size() != sourceArray.sizes.size())
            return false;
        if (fileArray.sizes.empty())
            return countPrecedingScalars(fileKernel_, fileIndex) ==
                   countPrecedingScalars(sourceKernel_, sourceIndex);
        return fileArray.type == sourceArray.type &&
               (matchesArraysByName_ ? fileArray.name == sourceArray.name
                                     : fileIndex == sourceIndex);
    }

    static long countPrecedingScalars(const Kernel& kernel, std::size_t array) {
        return std::count_if(kernel.arrays.begin(),
                             kernel.arrays.begin() + static_cast<long>(array),
                             [](const Array& candidate) { return candidate.sizes.empty(); });
    }

    isl::map renameRelationParameters(isl::map relation) const {
        for (std::size_t index = 0;
             !matchesParametersByName_ && index < fileKernel_.parameters.size(); ++index)
            relation = callIsl(isl_map_set_dim_id, relation, isl_dim_param, index,
                               makeIslId(fileKernel_.parameters[index]));
        return relation;
    }

    const Kernel& fileKernel_;
    const Kernel& sourceKernel_;
    bool matchesArraysByName_;
    bool matchesParametersByName_;
};

/// Returns `liftedBodies` with mappings to the file's access and parameter indices where they
/// differ, or nullopt if the kernels do not match.
std::optional<Json> remapLiftedBodies(const Kernel& fileKernel, const Kernel& sourceKernel,
                                      Json liftedBodies) {
    const KernelCorrespondence correspondence(fileKernel, sourceKernel);
    if (!correspondence.hasMatchingCounts())
        return std::nullopt;
    const IndexMapping parameterMapping = correspondence.mapParameters();
    for (std::size_t index = 0; index < fileKernel.statements.size(); ++index) {
        const std::optional<IndexMapping> accessMapping = correspondence.mapAccesses(index);
        if (!accessMapping)
            return std::nullopt;
        if (!std::ranges::is_sorted(*accessMapping))
            liftedBodies[index]["accesses"] = *accessMapping;
        if (!std::ranges::is_sorted(parameterMapping))
            liftedBodies[index]["parameters"] = parameterMapping;
    }
    return liftedBodies;
}

/// Reads the kernel of `document` without the inputs that lifted bodies add.
Kernel readKernelWithoutBodies(Json document) {
    if (document.contains(jscopExtensionKey))
        for (const char* key : {"lifted", "bodies", "original", "assumed", "products"})
            document[jscopExtensionKey].erase(key);
    return *readJscop(document).entries.front().kernel;
}

struct ScopMatch {
    PollyBuild build;
    PollyRegion region;
    Json liftedBodies;
    SourceAttachment attachment;
    std::string
        assumptionText; ///< Polly's assumptions, over the file's parameters; empty for none.
};

class ScopMatcher {
public:
    explicit ScopMatcher(const Program& jscop)
        : kernel_(readKernelWithoutBodies(*jscop.document)), fileName_(getPollyFileName(jscop)) {}

    std::optional<ScopMatch> findMatch(const PollyBuild& build, const Json& frontendOutput,
                                       bool isSimplified) const {
        const auto getFunctionName = [](const std::string& name) {
            return name.substr(0, name.rfind("___"));
        };
        std::vector<ScopMatch> matches;
        for (const PollyRegion& region : readPollyRegions(frontendOutput)) {
            if (!fileName_.empty() &&
                getFunctionName(region.fileName) != getFunctionName(fileName_))
                continue;
            const Json& liftedBodies = region.jscop[jscopExtensionKey]["lifted"];
            const Kernel sourceKernel = readKernelWithoutBodies(region.jscop);
            const std::optional<Json> bodies =
                withBudget(analysisBudget, "matching the kernel",
                           [&] { return remapLiftedBodies(kernel_, sourceKernel, liftedBodies); });
            if (!bodies)
                continue;
            const KernelCorrespondence correspondence(kernel_, sourceKernel);
            ScopMatch match{build,
                            region,
                            *bodies,
                            {correspondence.mapParameters(), correspondence.getSourceArrayNames(),
                             isSimplified,
                             !isSimplified && *bodies == liftedBodies &&
                                 (fileName_.empty() || region.fileName == fileName_)}};
            if (const Json& extension = region.jscop[jscopExtensionKey];
                extension.contains("assumed"))
                match.assumptionText = withBudget(analysisBudget, "matching the kernel", [&] {
                    return formatIslObject(
                        correspondence.renameParameters(parseSet(extension["assumed"])));
                });
            if (region.fileName == fileName_)
                return match;
            matches.push_back(std::move(match));
        }
        for (const ScopMatch& match : matches)
            if (match.liftedBodies != matches.front().liftedBodies)
                throw InputError(
                    "both " + matches.front().region.kernelName + " and " +
                    match.region.kernelName +
                    " match, with different bodies; name the JSCoP file as Polly does, such as " +
                    match.region.fileName);
        return matches.empty() ? std::nullopt : std::optional(matches.front());
    }

private:
    Kernel kernel_;
    std::string fileName_;
};

/// A JSCoP file does not record how it was exported, so the common pipelines are tried in turn.
ScopMatch findBestScopMatch(const Program& jscop, const std::string& bytes,
                            const std::filesystem::path& path, const ReadOptions& options) {
    std::vector<PollyBuild> builds{makeOptBuild(path, "as-is"), makeOptBuild(path, "prepared")};
    if (!isLlvmIr(bytes, path)) {
        builds.assign(2, makeClangBuild(path, options));
        builds[1].pipeline = builds[0].pipeline == "early" ? "before-vectorizer" : "early";
    }
    const ScopMatcher matcher(jscop);
    std::optional<ScopMatch> bestMatch;
    for (const bool isSimplified : {false, true}) {
        for (const PollyBuild& build : builds) {
            const std::optional<ScopMatch> match = matcher.findMatch(
                build,
                runPollyFrontend(build, isSimplified ? "find-simplified" : "find", bytes, options),
                isSimplified);
            if (match && match->attachment.isImportable)
                return *match;
            bestMatch = bestMatch ? bestMatch : match;
        }
        if (bestMatch)
            return *bestMatch;
    }
    throw InputError("Polly finds no SCoP in the source with the statements and accesses of " +
                     jscop.sourceName +
                     "; the source must be the same code, with the same -D flags");
}

} // namespace

std::shared_ptr<const Program> attachSource(const Program& jscop, const std::string& bytes,
                                            const std::filesystem::path& path,
                                            const ReadOptions& options) {
    return withFileContext(path, [&] {
        ScopMatch match = findBestScopMatch(jscop, bytes, path, options);
        Json document = *jscop.document;
        document[jscopExtensionKey]["version"] = jscopExtensionVersion;
        document[jscopExtensionKey]["lifted"] = match.liftedBodies;
        if (!match.assumptionText.empty())
            document[jscopExtensionKey]["assumed"] = match.assumptionText;
        Json products = match.region.jscop[jscopExtensionKey].value("products", Json::array());
        for (Json& product : products)
            for (Json& index : product)
                index = match.attachment.parameterIndices.at(index);
        document[jscopExtensionKey]["products"] = std::move(products);
        const Program reloadedProgram = readJscop(document);
        Program program = jscop;
        program.text = document.dump(3) + '\n';
        program.document = std::make_shared<const Json>(std::move(document));
        Program::Entry& entry = program.entries.front();
        entry.kernel = reloadedProgram.entries.front().kernel;
        if (const std::vector<Relation> times = entry.inferredOriginalTimes; !times.empty())
            runWithinBudget(analysisBudget, "the original schedule",
                            [&] { setInferredOriginal(entry, times); });
        program.notes = reloadedProgram.notes;
        match.region.kernelName = reloadedProgram.entries.front().kernel->name;
        setPayload(program, IrSource{match.build, {match.region}, bytes, match.attachment});
        return std::make_shared<const Program>(std::move(program));
    });
}

} // namespace lw
