#include "model/kernel/loop_names.h"

#include "model/polyhedral/isl_tools.h"
#include "model/support/text.h"

#include <algorithm>
#include <map>

namespace lw {

std::vector<LoopDimension>
createNamedLoopDimensions(const Statement& statement,
                          const std::vector<LoopDimension>& outerDimensions,
                          const std::vector<isl::aff>& inductionVariables) {
    std::vector<LoopDimension> loopDimensions = outerDimensions;
    std::set<std::string> usedNames;
    for (const LoopDimension& loopDimension : outerDimensions)
        usedNames.insert(loopDimension.name);
    std::vector<std::vector<std::string>> iteratorsByDepth(inductionVariables.size());
    for (std::size_t depth = outerDimensions.size(); depth < inductionVariables.size(); ++depth) {
        loopDimensions.push_back({"", inductionVariables[depth]});
        for (std::size_t index = 0; index < statement.iterators.size(); ++index)
            if (involvesCoordinate(inductionVariables[depth], index))
                iteratorsByDepth[depth].push_back(statement.iterators[index]);
    }

    // Single iterators are named first, then sums of iterators; tile loops are named after their
    // point loops.
    std::map<std::vector<std::string>, std::string> pointLoops;
    for (const bool allowSums : {false, true})
        for (std::size_t depth = outerDimensions.size(); depth < inductionVariables.size();
             ++depth) {
            const std::vector<std::string>& iterators = iteratorsByDepth[depth];
            const auto unusedIterator = std::ranges::find_if(
                iterators, [&](const std::string& name) { return !usedNames.contains(name); });
            if (loopDimensions[depth].name.empty() && unusedIterator != iterators.end() &&
                (allowSums || iterators.size() == 1) && !involvesFloor(inductionVariables[depth]))
                pointLoops[iterators] = loopDimensions[depth].name =
                    *usedNames.insert(*unusedIterator).first;
        }
    for (std::size_t depth = inductionVariables.size(); depth-- > outerDimensions.size();) {
        if (!loopDimensions[depth].name.empty())
            continue;
        const std::vector<std::string>& iterators = iteratorsByDepth[depth];
        std::string name = iterators.size() == 1 ? iterators.front() : 'c' + std::to_string(depth);
        if (pointLoops.contains(iterators))
            name = pointLoops[iterators];
        loopDimensions[depth].name =
            *usedNames
                 .insert(usedNames.contains(name) ? makeUniqueName(name + "_t", usedNames, "t")
                                                  : name)
                 .first;
    }
    return loopDimensions;
}

std::string stripTileSuffix(const std::string& name) {
    const std::size_t stemEnd = name.find_last_not_of('t');
    return stemEnd < name.size() - 1 && name[stemEnd] == '_' ? name.substr(0, stemEnd) : name;
}

} // namespace lw
