#include "model/formats/openscop/kernel_reader.h"

#include "model/analysis/schedule_import.h"
#include "model/formats/openscop/body_reader.h"
#include "model/formats/openscop/identifiers.h"
#include "model/formats/openscop/loop_directives.h"
#include "model/formats/openscop/relations.h"
#include "model/formats/openscop/scop_parser.h"
#include "model/support/errors.h"
#include "model/support/text.h"

#include <fmt/core.h>

#include <algorithm>

namespace lw::openscop {
namespace {

/// Replaces the empty `names` with `prefix` and a number, and makes all distinct identifiers.
std::vector<std::string> makeIdentifiers(std::vector<std::string> names, char prefix,
                                         std::set<std::string> usedNames) {
    for (std::size_t index = 0; index < names.size(); ++index) {
        names[index] = makeIslIdentifier(
            names[index].empty() ? fmt::format("{}{}", prefix, index) : names[index], usedNames);
        usedNames.insert(names[index]);
    }
    return names;
}

class KernelReader {
public:
    explicit KernelReader(ScopSource& source)
        : source_(source), scop_(source.scop), parameterNames_(readParameterNames(scop_)),
          arrayNames_(readArrayNames(scop_)) {}

    Kernel read() {
        if (scop_.statements.empty())
            throw UnsupportedInput("the SCoP has no statements", {.line = scop_.lines.first});
        kernel_.name = source_.kernelName;
        readContext();
        readStatements();
        readAccesses();
        readSchedule();
        notes_.append_range(readBodies(kernel_, listBodyTexts(), readElementTypes(scop_)));
        notes_.append_range(applyLoopDirectives(kernel_, scop_, statements_, kernelStatements_));
        source_.schedule = kernel_.originalSchedule;
        return std::move(kernel_);
    }

    const std::vector<ProgramNote>& getNotes() const { return notes_; }

private:
    const ConvertedStatement& getFirstPart(std::size_t kernelStatement) const {
        return statements_[source_.statements[kernelStatement].index];
    }

    void readContext() {
        parameterNames_.resize(scop_.context.parameterCount);
        kernel_.parameters = makeIdentifiers(parameterNames_, 'p', {});
        isl::space space = isl::space::unit(getIslContext());
        for (const std::string& name : kernel_.parameters)
            space = space.add_param(makeIslId(name));
        const isl::set context = convertToIslMap(scop_.context, space).range().params().coalesce();
        if (context.is_empty())
            throw InputError("the context allows no value of the parameters",
                             {.line = scop_.context.line});
        kernel_.context = context;
    }

    bool continuesLastStatement(const ScopStatement& fileStatement,
                                const ConvertedStatement& converted) const {
        return !statements_.empty() &&
               std::ranges::any_of(fileStatement.extensions, isContinuationMarker) &&
               std::ranges::all_of(std::span(statements_).subspan(source_.statements.back().index),
                                   [&](const ConvertedStatement& part) {
                                       return arePartsOfOneStatement(part, converted);
                                   });
    }

    void readStatements() {
        std::set<std::string> partialLabels;
        for (const ScopStatement& fileStatement : scop_.statements) {
            ConvertedStatement converted = convertStatement(fileStatement, *kernel_.context);
            if (continuesLastStatement(fileStatement, converted)) {
                Set& domain = kernel_.statements.back().domain;
                domain = (*domain).unite(converted.domain).coalesce();
            } else {
                source_.statements.emplace_back(statements_.size(), converted.iteratorNames,
                                                converted.accesses);
                Statement& statement = kernel_.statements.emplace_back();
                statement.name = statement.label =
                    fmt::format("S{}", kernel_.statements.size() - 1);
                statement.iterators =
                    makeIdentifiers(converted.iteratorNames, 'i',
                                    {kernel_.parameters.begin(), kernel_.parameters.end()});
                statement.domain = converted.domain;
            }
            kernel_.statements.back().sourceLocations.push_back(
                fmt::format("{}-{}", fileStatement.lines.first, fileStatement.lines.last));
            if (converted.hasPartialScattering)
                partialLabels.insert(kernel_.statements.back().label);
            kernelStatements_.push_back(kernel_.statements.size() - 1);
            statements_.push_back(std::move(converted));
        }
        if (!partialLabels.empty())
            notes_.emplace_back(fmt::format(
                "The scattering gives no time to some iterations of {}. As in CLooG, those do not "
                "run.",
                joinStrings(std::vector(std::from_range, partialLabels), ", ")));
    }

    /// Clan lists a use of an iterator or a parameter as the read of a scalar.
    bool isIndexRead(const ConvertedStatement& statement, const ScopAccess& access,
                     const std::set<long>& writtenArrays) const {
        const auto name = arrayNames_.find(access.arrayIdentifier);
        return access.type == RelationType::Read && (*access.relation).range_tuple_dim() == 0 &&
               name != arrayNames_.end() &&
               (std::ranges::contains(statement.iteratorNames, name->second) ||
                (std::ranges::contains(parameterNames_, name->second) &&
                 !writtenArrays.contains(access.arrayIdentifier)));
    }

    void readAccesses() {
        std::set<long> writtenArrays;
        std::map<long, std::size_t> ranks;
        std::set<std::string> usedNames(kernel_.parameters.begin(), kernel_.parameters.end());
        for (const ConvertedStatement& statement : statements_)
            for (const ScopAccess& access : statement.accesses) {
                std::size_t& rank = ranks[access.arrayIdentifier];
                rank = std::max<std::size_t>(rank, (*access.relation).range_tuple_dim());
                if (access.type != RelationType::Read)
                    writtenArrays.insert(access.arrayIdentifier);
            }
        for (const Statement& statement : kernel_.statements)
            usedNames.insert_range(statement.iterators);

        std::map<long, std::size_t> arrayIndices;
        for (std::size_t index = 0; Statement& statement : kernel_.statements) {
            const ConvertedStatement& converted = getFirstPart(index++);
            for (const ScopAccess& access : converted.accesses) {
                if (isIndexRead(converted, access, writtenArrays))
                    continue;
                const long identifier = access.arrayIdentifier;
                const auto [entry, isNew] = arrayIndices.emplace(identifier, kernel_.arrays.size());
                if (isNew)
                    addArray(identifier, ranks[identifier], usedNames);
                // An access with too few subscripts, as in f(A[i]), covers a whole subarray.
                statement.accesses.push_back(
                    {access.type == RelationType::Read ? AccessKind::Read : AccessKind::Write,
                     entry->second,
                     callIsl(isl_map_add_dims, *access.relation, isl_dim_out,
                             ranks[identifier] - (*access.relation).range_tuple_dim())});
            }
        }
    }

    void addArray(long identifier, std::size_t rank, std::set<std::string>& usedNames) {
        Array& array = kernel_.arrays.emplace_back();
        array.name = arrayNames_.contains(identifier) ? arrayNames_[identifier]
                                                      : fmt::format("A{}", identifier);
        array.label = makeUniqueName(toIdentifier(array.name), usedNames);
        usedNames.insert(array.label);
        array.sizes.resize(rank);
    }

    /// Statements without a scattering follow the others, each in its own nest.
    isl::map computePartTimes(std::size_t index, bool hasMissingScattering) const {
        const ConvertedStatement& statement = statements_[index];
        const isl::space space = statement.domain.space();
        const isl::map times =
            statement.times.value_or(space.identity_multi_aff_on_domain().as_map());
        if (!hasMissingScattering)
            return times;
        const long position = statement.times ? 0 : static_cast<long>(index) + 1;
        return callIsl(isl_map_flat_range_product, makeConstantAff(space, position).as_map(),
                       times);
    }

    void readSchedule() {
        const bool hasMissingScattering = std::ranges::any_of(
            statements_, [](const ConvertedStatement& statement) { return !statement.times; });
        if (hasMissingScattering && statements_.size() > 1)
            notes_.emplace_back("Statements without a scattering run last, in file order, each in "
                                "its own loop nest.");
        std::vector<isl::map> times(kernel_.statements.size());
        for (std::size_t index = 0; index < statements_.size(); ++index) {
            const std::size_t statement = kernelStatements_[index];
            isl::map partTimes = computePartTimes(index, hasMissingScattering);
            if (std::ranges::count(kernelStatements_, statement) > 1)
                partTimes = partTimes.intersect_domain(
                    statements_[index].domain.gist(*kernel_.statements[statement].domain));
            if (!times[statement].is_null())
                partTimes =
                    padTimeRelation(partTimes, times[statement].range_tuple_dim())
                        .unite(padTimeRelation(times[statement], partTimes.range_tuple_dim()));
            times[statement] = partTimes;
        }
        for (std::size_t index = 0; const Statement& statement : kernel_.statements) {
            try {
                checkTimeRelation(kernel_, statement, times[index]);
            } catch (const InputError& error) {
                throw UnsupportedInput(
                    "the scattering " + error.getDiagnostic().message,
                    {.line = scop_.statements[source_.statements[index].index].lines.first});
            }
            ++index;
        }
        kernel_.originalSchedule = buildScheduleFromTimes(kernel_, times);
        // CLooG breaks ties in the same way, and the tools that feed it rely on that.
        kernel_.originalSchedule.nonInjectiveTimes.clear();
    }

    std::vector<std::optional<std::string>> listBodyTexts() const {
        std::map<std::string, std::string> globalNames;
        for (const Array& array : kernel_.arrays)
            globalNames[array.name] = array.label;
        for (std::size_t index = 0; index < parameterNames_.size(); ++index)
            globalNames[parameterNames_[index]] = kernel_.parameters[index];
        std::vector<std::optional<std::string>> texts;
        for (const Statement& statement : kernel_.statements) {
            const ConvertedStatement& converted = getFirstPart(texts.size());
            std::map<std::string, std::string> names = globalNames;
            for (std::size_t index = 0; index < statement.iterators.size(); ++index)
                names[converted.iteratorNames[index]] = statement.iterators[index];
            texts.push_back(converted.bodyText.transform(
                [&](const std::string& text) { return replaceIdentifiers(text, names); }));
        }
        return texts;
    }

    ScopSource& source_;
    const Scop& scop_;
    std::vector<std::string> parameterNames_; ///< As in the file; empty where it has none.
    std::map<long, std::string> arrayNames_;
    std::vector<ConvertedStatement> statements_; ///< One for each statement of the file.
    std::vector<std::size_t> kernelStatements_;  ///< Likewise: its index in the kernel.
    Kernel kernel_;
    std::vector<ProgramNote> notes_;
};

void addKernel(Program& program, ScopSource& source, bool shouldNameKernelInNotes) {
    KernelReader reader(source);
    program.entries.push_back({std::make_shared<const Kernel>(reader.read())});
    for (const ProgramNote& note : reader.getNotes())
        program.notes.emplace_back(shouldNameKernelInNotes
                                       ? fmt::format("{}: {}", source.kernelName, note.message)
                                       : note.message);
}

} // namespace

Program readScopProgram(std::string_view text, const std::string& name) {
    std::vector<Scop> scops = parseScops(text);
    const bool hasSeveralScops = scops.size() > 1;
    Program program;
    ScopSources sources;
    std::exception_ptr firstError;
    for (std::size_t number = 0; Scop& scop : scops) {
        ScopSource source;
        source.scop = std::move(scop);
        source.kernelName = hasSeveralScops ? fmt::format("scop{}", ++number) : name;
        try {
            runWithinBudget(analysisBudget, "reading the SCoP",
                            [&] { addKernel(program, source, hasSeveralScops); });
            sources.push_back(std::move(source));
        } catch (const DiagnosticError& error) {
            if (!firstError)
                firstError = std::current_exception();
            program.notes.emplace_back(
                fmt::format("{} is not modelled: {}.", source.kernelName, error.what()));
        }
    }
    if (program.entries.empty())
        std::rethrow_exception(firstError);
    setPayload(program, std::move(sources));
    return program;
}

} // namespace lw::openscop
