#include "codegen/worker/compiler.h"
#include "codegen/worker/listing.h"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/AssemblyAnnotationWriter.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/FormattedStream.h>

#include <map>
#include <sstream>

namespace lw {
namespace {

constexpr char annotationSeparator = '\1';

/// Records the source locations of instructions, so that debug info can be stripped before the IR
/// is printed.
class SourceLocationAnnotator : public llvm::AssemblyAnnotationWriter {
public:
    explicit SourceLocationAnnotator(llvm::Module& module) {
        std::map<const llvm::BasicBlock*, std::size_t> loopIds;
        for (llvm::Function& function : module) {
            if (function.isDeclaration())
                continue;
            const llvm::LoopInfo loopInfo{llvm::DominatorTree(function)};
            for (const llvm::BasicBlock& block : function) {
                const llvm::Loop* loop = loopInfo.getLoopFor(&block);
                const std::string loopId =
                    loop != nullptr && loop->isInnermost()
                        ? std::to_string(
                              loopIds.try_emplace(loop->getHeader(), loopIds.size()).first->second)
                        : "";
                for (const llvm::Instruction& instruction : block)
                    locations_[&instruction] = loopId + '\t' + formatSourceLines(instruction);
            }
        }
    }

    void printInfoComment(const llvm::Value& value, llvm::formatted_raw_ostream& stream) override {
        if (const auto entry = locations_.find(&value); entry != locations_.end())
            stream << annotationSeparator << entry->second;
    }

private:
    static std::string formatSourceLines(const llvm::Instruction& instruction) {
        std::string lines;
        for (const llvm::DILocation* location = instruction.getDebugLoc().get();
             location != nullptr; location = location->getInlinedAt())
            lines += std::to_string(location->getLine()) + ' ';
        return lines;
    }

    std::map<const llvm::Value*, std::string> locations_;
};

} // namespace

std::string generateIrListing(const std::string& source) {
    llvm::LLVMContext context;
    const std::unique_ptr<llvm::Module> module = compileToModule(source, context);
    SourceLocationAnnotator annotator(*module);
    llvm::StripDebugInfo(*module);
    std::string text;
    llvm::raw_string_ostream stream(text);
    for (llvm::Function& function : *module) {
        if (function.isDeclaration())
            continue;
        for (llvm::BasicBlock& block : function)
            for (llvm::Instruction& instruction : block)
                instruction.dropUnknownNonDebugMetadata();
        function.print(stream, &annotator);
        stream << '\n';
    }
    std::string listing;
    std::istringstream lines(text);
    for (std::string line; std::getline(lines, line);)
        if (const std::size_t separatorOffset = line.find(annotationSeparator);
            !line.starts_with("; Function Attrs"))
            listing +=
                (separatorOffset == std::string::npos ? "\t" : line.substr(separatorOffset + 1)) +
                '\t' + line.substr(0, separatorOffset) + '\n';
    return listing;
}

} // namespace lw
