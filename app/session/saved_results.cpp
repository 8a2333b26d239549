#include "app/session/saved_results.h"

#include "model/formats/common/format.h"
#include "model/kernel/body_text.h"
#include "model/polyhedral/isl_context.h"
#include "model/support/text.h"

#include <QCryptographicHash>
#include <QDateTime>
#include <QFileInfo>
#include <QSysInfo>
#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <ranges>

namespace lw {
namespace {

/// AArch64 has no "model name", so its implementer and part numbers identify it.
std::string detectCpuName() {
    std::ifstream cpuInfo("/proc/cpuinfo");
    std::vector<std::string> values;
    for (std::string line; std::getline(cpuInfo, line) && !line.empty();)
        if (line.starts_with("model name") || line.starts_with("CPU implementer") ||
            line.starts_with("CPU part"))
            values.emplace_back(trimWhitespace(std::string_view(line).substr(line.find(':') + 1)));
    return values.empty() ? QSysInfo::currentCpuArchitecture().toStdString()
                          : joinStrings(values, " ");
}

class TextHasher {
public:
    void addText(std::string_view text) {
        hash_.addData(QByteArrayView(text));
        hash_.addData(QByteArrayView("", 1)); // The terminator separates the texts.
    }
    std::string getDigest() const { return hash_.result().toHex().toStdString(); }

private:
    QCryptographicHash hash_{QCryptographicHash::Sha256};
};

/// The model reflects the headers and macros, which the source text does not.
void hashKernelModel(TextHasher& hasher, const Kernel& kernel) {
    hasher.addText(kernel.context.getText());
    hasher.addText(computeSignature(kernel.originalSchedule));
    for (const Array& array : kernel.arrays) {
        hasher.addText(fmt::format("{} {}", array.name, static_cast<int>(array.type)));
        for (const std::optional<Affine>& size : array.sizes)
            hasher.addText(size ? size->getText() : "");
    }
    for (const Statement& statement : kernel.statements) {
        hasher.addText(statement.domain.getText());
        for (const Access& access : statement.accesses)
            hasher.addText(access.accessRelation.getText());
        if (const auto& body = statement.body)
            hasher.addText(joinStrings(formatBodyLines(kernel, statement, *body), "\n"));
    }
}

std::string computeKernelHash(const Session& session) {
    TextHasher hasher;
    hasher.addText(session.getProgram().text);
    for (const SourceBuild build = findSourceBuild(session.getProgram()).value_or(SourceBuild());
         const std::string& flag : build.flags)
        if (flag.starts_with("-f") || flag.starts_with("-m") || flag.starts_with("-O"))
            hasher.addText(flag);
    runWithinBudget(analysisBudget, "hashing the kernel",
                    [&] { hashKernelModel(hasher, session.getOriginalKernel()); });
    return hasher.getDigest();
}

std::string computeInputHash(const std::vector<std::string>& inputFiles) {
    TextHasher hasher;
    for (const std::string& path : inputFiles) {
        const QFileInfo file(QString::fromStdString(path));
        hasher.addText(path.empty()
                           ? ""
                           : fmt::format("{} {} {}", file.fileName().toStdString(), file.size(),
                                         file.lastModified().toMSecsSinceEpoch()));
    }
    return inputFiles.empty() ? "" : hasher.getDigest();
}

} // namespace

const MachineInfo& getHostMachineInfo() {
    static const MachineInfo machine{detectCpuName(), countAvailableCores(),
                                     "Clang 22 in Loopwright " LOOPWRIGHT_VERSION};
    return machine;
}

SessionHashes computeSessionHashes(const Session& session) {
    return {computeKernelHash(session), computeInputHash(session.inputFiles)};
}

RunConditions makeRunConditions(const Kernel& kernel, SessionHashes hashes,
                                const ParameterValues& parameters, int threadCount) {
    RunConditions conditions{getHostMachineInfo(), kernel.name, std::move(hashes), {}, threadCount};
    for (const auto [name, value] : std::views::zip(kernel.parameters, parameters))
        conditions.parameters[name] = value;
    return conditions;
}

std::string describeResultOrigin(const RunConditions& conditions, Measurement measurement) {
    Kernel kernel;
    measurement.parameters.clear();
    for (const auto& [name, value] : conditions.parameters) {
        kernel.parameters.push_back(name);
        measurement.parameters.push_back(value);
    }
    std::string origin = measurement.isSaved ? "Saved on this machine · " : "";
    if (const MachineInfo& machine = conditions.machine; machine != getHostMachineInfo())
        origin =
            fmt::format("Measured on another machine ({}, {} core{}, {}) · ", machine.cpuName,
                        machine.coreCount, machine.coreCount == 1 ? "" : "s", machine.compilerName);
    return origin + formatMeasurementConditions(measurement, kernel);
}

const Measurement* ResultSet::findMeasurement(const EditList& edits) const {
    if (const auto entry = measurements.find(edits); entry != measurements.end())
        return &entry->second;
    if (sweep)
        for (const SweepRecord::Cell& cell : sweep->cells)
            if (cell.measurement && cell.edits == edits)
                return &*cell.measurement;
    return nullptr;
}

const ResultSet* SavedResults::findResultSet(const RunConditions& conditions) const {
    const auto resultSet = std::ranges::find(resultSets_, conditions, &ResultSet::conditions);
    return resultSet == resultSets_.end() ? nullptr : &*resultSet;
}

std::vector<const ResultSet*>
SavedResults::findOtherMachines(const RunConditions& conditions) const {
    std::vector<const ResultSet*> otherSets;
    for (const bool hasSameParameters : {true, false})
        for (const ResultSet& resultSet : resultSets_)
            if (const RunConditions& otherConditions = resultSet.conditions;
                otherConditions.machine != conditions.machine &&
                otherConditions.kernelName == conditions.kernelName &&
                otherConditions.hashes.kernelHash == conditions.hashes.kernelHash &&
                (otherConditions.parameters == conditions.parameters) == hasSameParameters)
                otherSets.push_back(&resultSet);
    return otherSets;
}

const ResultSet*
SavedResults::findDisplayedSet(const RunConditions& conditions,
                               const std::function<bool(const ResultSet&)>& hasResult) const {
    if (const ResultSet* ownSet = findResultSet(conditions);
        ownSet != nullptr && hasResult(*ownSet))
        return ownSet;
    for (const ResultSet* otherSet : findOtherMachines(conditions))
        if (hasResult(*otherSet))
            return otherSet;
    return nullptr;
}

std::optional<int> SavedResults::findThreadCount(RunConditions conditions) const {
    for (const ResultSet& resultSet : resultSets_) {
        conditions.threadCount = resultSet.conditions.threadCount;
        if (conditions == resultSet.conditions)
            return conditions.threadCount;
    }
    return std::nullopt;
}

ResultSet& SavedResults::updateResultSet(const RunConditions& conditions) {
    constexpr long maxSetsPerKernel = 16;
    if (const auto resultSet = std::ranges::find(resultSets_, conditions, &ResultSet::conditions);
        resultSet != resultSets_.end()) {
        std::rotate(resultSets_.begin(), resultSet, resultSet + 1);
        return resultSets_.front();
    }
    // Every edit of the source or a size starts a set. A sweep or a search took long to measure, so
    // sets without either are dropped first.
    const auto isOwnSet = [&](const ResultSet& resultSet) {
        return resultSet.conditions.machine == conditions.machine &&
               resultSet.conditions.kernelName == conditions.kernelName;
    };
    if (std::ranges::count_if(resultSets_, isOwnSet) >= maxSetsPerKernel) {
        auto droppedSet = std::ranges::find_last_if(resultSets_, [&](const ResultSet& resultSet) {
                              return isOwnSet(resultSet) && !resultSet.sweep && !resultSet.search;
                          }).begin();
        if (droppedSet == resultSets_.end())
            droppedSet = std::ranges::find_last_if(resultSets_, isOwnSet).begin();
        resultSets_.erase(droppedSet);
    }
    return *resultSets_.insert(resultSets_.begin(), ResultSet{.conditions = conditions});
}

} // namespace lw
