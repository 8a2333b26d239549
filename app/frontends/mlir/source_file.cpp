#include "app/frontends/mlir/source_file.h"

#include "app/frontends/mlir/ir.h"
#include "app/frontends/mlir/respelling.h"
#include "model/formats/mlir/overlap_guard_attribute.h"
#include "model/support/errors.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/SourceMgr.h>
#include <mlir/AsmParser/AsmParser.h>
#include <mlir/AsmParser/AsmParserState.h>
#include <mlir/IR/Verifier.h>
#include <mlir/Interfaces/SideEffectInterfaces.h>

#include <fmt/core.h>

namespace lw {
namespace {

std::string getRangeText(llvm::SMRange range) {
    return {range.Start.getPointer(), range.End.getPointer()};
}

std::string formatPosition(unsigned line, unsigned column) {
    return fmt::format("{0}-{0}:{1}", line, column);
}

/// Whether `terminator` is the branch of an export: to the scheduled loops, or else to the original
/// ones.
bool isExportGuard(mlir::Operation& terminator) {
    mlir::Region& body = *terminator.getParentRegion();
    return getOperationName(terminator) == "cf.cond_br" &&
           terminator.hasAttr(overlapGuardAttribute) && terminator.getNumOperands() == 1 &&
           body.getBlocks().size() == 3 &&
           terminator.getSuccessor(0) == body.front().getNextNode() &&
           terminator.getSuccessor(1) == &body.back() &&
           llvm::all_of(llvm::drop_begin(body),
                        [](mlir::Block& block) { return block.hasNoSuccessors(); });
}

/// The kernel's arrays do not overlap, so an export's guard always passes in it.
void removeExportGuard(mlir::Operation& function) {
    mlir::Region& body = function.getRegion(0);
    mlir::Block& entry = body.front();
    const auto guard = llvm::find_if(entry, [](mlir::Operation& operation) {
        return isExportGuard(operation) || (getOperationName(operation) == "cf.assert" &&
                                            operation.hasAttr(overlapGuardAttribute));
    });
    if (guard == entry.end())
        return;
    std::vector<mlir::Operation*> operationsBeforeGuard;
    for (mlir::Operation& operation : llvm::make_range(entry.begin(), guard))
        operationsBeforeGuard.push_back(&operation);
    const bool isBranch = isExportGuard(*guard);
    guard->erase();
    if (isBranch) {
        body.back().erase();
        entry.getOperations().splice(entry.end(), body.back().getOperations());
        body.back().erase();
    }
    for (mlir::Operation* operation : llvm::reverse(operationsBeforeGuard))
        if (mlir::isOpTriviallyDead(operation))
            operation->erase();
}

/// One attempt to parse a section of the file.
struct ParsedSection {
    ParsedSection(mlir::MLIRContext& context, const std::string& text)
        : root(mlir::ModuleOp::create(mlir::UnknownLoc::get(&context))) {
        sourceManager.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(text), {});
        // Verification waits until locations refer to this file, not to its `loc(...)` attributes.
        isValid = mlir::parseAsmSourceFile(sourceManager, root->getBody(),
                                           mlir::ParserConfig(&context, false), &parserState)
                      .succeeded();
    }

    llvm::SourceMgr sourceManager;
    mlir::OwningOpRef<mlir::ModuleOp> root;
    mlir::AsmParserState parserState;
    bool isValid = false;
};

class SourceReader {
public:
    SourceReader(mlir::MLIRContext& context, std::string text) : context_(context) {
        file_.text = std::move(text);
    }

    SourceFile readFile() {
        if (!readWholeText()) {
            file_.text = respellForMlir22(file_.text);
            if (!readWholeText())
                readSections();
        }
        std::ranges::stable_sort(file_.functions, {}, &SourceFile::Function::offset);
        if (firstError_ &&
            std::ranges::none_of(file_.functions, &SourceFile::Function::operation)) {
            const llvm::StringRef location = firstError_->sourceLocation;
            throw InputError(
                fmt::format("line {}: {}", location.split('-').second.str(), firstError_->what()));
        }
        return std::move(file_);
    }

private:
    static constexpr llvm::StringRef sectionMarker = "\n// -----";

    bool readWholeText() {
        const FirstErrorHandler errorHandler(context_);
        sectionText_ = file_.text;
        ParsedSection section(context_, sectionText_);
        // Sections may define one symbol twice, which only the verifier notices.
        if (!section.isValid ||
            (file_.text.contains(sectionMarker) && mlir::verify(*section.root).failed()))
            return false;
        addSection(section);
        return true;
    }

    /// As `mlir-opt --split-input-file` does.
    void readSections() {
        while (sectionOffset_ < std::ssize(file_.text)) {
            const std::size_t end = file_.text.find(sectionMarker, sectionOffset_ + 1);
            sectionText_ = file_.text.substr(sectionOffset_, end - sectionOffset_);
            readSectionWithErrors();
            precedingLineCount_ += std::ranges::count(sectionText_, '\n');
            sectionOffset_ += std::ssize(sectionText_);
        }
    }

    void readSectionWithErrors() {
        std::vector<std::pair<ByteRange, Refusal>> maskedOperations;
        while (true) {
            const FirstErrorHandler errorHandler(context_);
            ParsedSection section(context_, sectionText_);
            if (section.isValid)
                return addSection(section, maskedOperations);
            Refusal error(
                errorHandler.message,
                formatPosition(errorHandler.line + precedingLineCount_, errorHandler.column));
            firstError_ = firstError_.value_or(error);
            const llvm::SMLoc position = section.sourceManager.FindLocForLineAndColumn(
                1, errorHandler.line, errorHandler.column);
            // Each error costs one more pass of the parser.
            remainingRetryBytes_ -= std::ssize(sectionText_);
            std::optional<MaskedText> masked;
            if (position.isValid() && remainingRetryBytes_ > 0)
                masked = maskConstruct(sectionText_, position.getPointer() - sectionText_.data(),
                                       errorHandler.message.contains("custom op"));
            if (!masked)
                return addUnreadableFunction("", sectionOffset_, error);
            const ByteRange range(masked->range.first + sectionOffset_,
                                  masked->range.second + sectionOffset_);
            if (masked->kind == MaskedText::Kind::Operation)
                maskedOperations.emplace_back(range, error);
            if (masked->kind != MaskedText::Kind::Function)
                continue;
            // A placeholder with the wrong type causes errors that the file does not have.
            const auto earlierError =
                std::ranges::find_if(maskedOperations, [&](const auto& entry) {
                    return range.first <= entry.first.first && entry.first.first < range.second;
                });
            addUnreadableFunction(masked->functionName, range.first,
                                  earlierError == maskedOperations.end() ? error
                                                                         : earlierError->second);
        }
    }

    void addUnreadableFunction(const std::string& name, long offset, const Refusal& error) {
        firstError_ = firstError_.value_or(error);
        file_.functions.push_back({name, offset, error});
    }

    void addSection(ParsedSection& section,
                    const std::vector<std::pair<ByteRange, Refusal>>& maskedOperations = {}) {
        recordSourceLocations(section);
        std::vector<mlir::Operation*> functions;
        section.root->walk([&](mlir::Operation* operation) {
            const std::string name = getOperationName(*operation);
            if (name == "func.func" && operation->getNumRegions() == 1 &&
                !operation->getRegion(0).empty())
                functions.push_back(operation);
            if (name != placeholderOperationName)
                return;
            for (const auto& [range, error] : maskedOperations)
                if (range.first == file_.operationRanges.lookup(operation).first) {
                    operation->setAttr(parseErrorAttribute,
                                       mlir::StringAttr::get(&context_, error.what()));
                    file_.unparsedRanges.push_back(range);
                }
        });
        for (mlir::Operation* function : functions)
            addFunction(*function);
        file_.roots.push_back(std::move(section.root));
    }

    void addFunction(mlir::Operation& function) {
        const auto symbol = function.getAttrOfType<mlir::StringAttr>("sym_name");
        const std::string name = symbol ? symbol.str() : "";
        const long offset = file_.operationRanges.lookup(&function).first;
        const FirstErrorHandler errorHandler(context_);
        if (mlir::verify(&function).failed()) {
            addUnreadableFunction(name, offset, errorHandler.makeRefusal(function));
            // Without its name, no call of it is inlined.
            return mlir::SymbolTable::setSymbolName(&function, fmt::format(" {}", offset));
        }
        mlir::Region& body = function.getRegion(0);
        const auto getRangeFrom = [&](mlir::Block& firstBlock) {
            return ByteRange(file_.operationRanges.lookup(&firstBlock.front()).first,
                             file_.operationRanges.lookup(&body.back().back()).second);
        };
        file_.functions.push_back({name, offset, std::nullopt, &function,
                                   getRangeFrom(body.front()), getRangeFrom(body.back())});
        removeExportGuard(function);
    }

    /// Passes preserve locations, so the names and lines of the file are stored in them.
    void recordSourceLocations(const ParsedSection& section) {
        const auto makeLocation = [&](llvm::SMRange range, const std::string& name) {
            const auto [line, column] = section.sourceManager.getLineAndColumn(range.Start);
            const auto [lastLine, lastColumn] = section.sourceManager.getLineAndColumn(range.End);
            return mlir::NameLoc::get(
                mlir::StringAttr::get(&context_, name),
                mlir::FileLineColRange::get(&context_, "", line + precedingLineCount_, column,
                                            lastLine + precedingLineCount_, lastColumn));
        };
        for (const auto& definition : section.parserState.getOpDefs()) {
            const auto& groups = definition.resultGroups;
            definition.op->setLoc(makeLocation(
                definition.scopeLoc, groups.empty() ? "" : getRangeText(groups[0].definition.loc)));
            recordOperation(definition);
        }
        for (const auto& definition : section.parserState.getBlockDefs())
            for (std::size_t index = 0; index < definition.arguments.size(); ++index)
                if (const llvm::SMRange range = definition.arguments[index].loc; range.isValid()) {
                    mlir::BlockArgument argument = definition.block->getArgument(index);
                    argument.setLoc(makeLocation(range, getRangeText(range)));
                    file_.valueNames[argument] = getRangeText(range);
                }
    }

    void recordOperation(const mlir::AsmParserState::OperationDefinition& definition) {
        const auto getRangeFrom = [&](llvm::SMRange start) {
            const auto getOffset = [&](llvm::SMLoc position) {
                return position.getPointer() - sectionText_.data() + sectionOffset_;
            };
            return ByteRange(getOffset(start.Start), getOffset(definition.scopeLoc.End));
        };
        mlir::Operation* operation = definition.op;
        const auto& groups = definition.resultGroups;
        file_.operationRanges[operation] =
            getRangeFrom(groups.empty() ? definition.loc : groups[0].definition.loc);
        for (const auto& group : groups)
            for (unsigned index = group.startIndex; index < operation->getNumResults(); ++index)
                file_.valueNames[operation->getResult(index)] =
                    fmt::format(fmt::runtime(index == group.startIndex ? "{0}" : "{0}#{1}"),
                                getRangeText(group.definition.loc), index - group.startIndex);
        if (getOperationName(*operation) == "arith.constant" && operation->hasAttr("value"))
            file_.constantRanges[operation->getAttr("value")] = getRangeFrom(definition.loc);
    }

    mlir::MLIRContext& context_;
    SourceFile file_;
    std::string sectionText_;
    long sectionOffset_ = 0;
    unsigned precedingLineCount_ = 0;
    long remainingRetryBytes_ = 256L << 20;
    std::optional<Refusal> firstError_;
};

} // namespace

FirstErrorHandler::FirstErrorHandler(mlir::MLIRContext& context)
    : handler_(&context, [this](mlir::Diagnostic& diagnostic) {
          if (!message.empty() || diagnostic.getSeverity() != mlir::DiagnosticSeverity::Error)
              return;
          if (const auto location =
                  diagnostic.getLocation()->findInstanceOf<mlir::FileLineColRange>()) {
              line = location.getStartLine();
              column = location.getStartColumn();
          }
          message = llvm::StringRef(diagnostic.str()).trim();
      }) {}

void FirstErrorHandler::throwIfFailed(bool hasSucceeded) const {
    if (hasSucceeded)
        return;
    throw InputError((line == 0 ? "" : fmt::format("line {}:{}: ", line, column)) +
                     (message.empty() ? "MLIR could not read the input" : message));
}

Refusal FirstErrorHandler::makeRefusal(mlir::Operation& operation) const {
    return {message.empty() ? "one of MLIR's passes failed" : message,
            line == 0 ? formatSourceLocation(operation) : formatPosition(line, column)};
}

SourceFile readSourceFile(mlir::MLIRContext& context, std::string text) {
    return SourceReader(context, std::move(text)).readFile();
}

std::string getSourceName(mlir::Value value) {
    const auto nameLocation = value.getLoc()->findInstanceOf<mlir::NameLoc>();
    const std::string name = nameLocation ? nameLocation.getName().str() : "";
    return name.size() > 1 && !llvm::isDigit(name[1]) ? name.substr(1) : "";
}

std::string formatSourceLocation(mlir::Operation& operation) {
    const auto location = operation.getLoc()->findInstanceOf<mlir::FileLineColRange>();
    if (!location)
        return operation.getParentOp() == nullptr ? "1-1:1"
                                                  : formatSourceLocation(*operation.getParentOp());
    const bool isOnlyHeader =
        operation.getNumRegions() > 0 && getOperationName(operation) != "func.func";
    return fmt::format("{}-{}:{}", location.getStartLine(),
                       isOnlyHeader ? location.getStartLine() : location.getEndLine(),
                       location.getStartColumn());
}

bool containsSourceLocation(mlir::Operation& operation, const std::string& sourceLocation) {
    const auto range = operation.getLoc()->findInstanceOf<mlir::FileLineColRange>();
    std::pair<unsigned, unsigned> position;
    return range &&
           !llvm::StringRef(sourceLocation).split('-').first.getAsInteger(10, position.first) &&
           !llvm::StringRef(sourceLocation).split(':').second.getAsInteger(10, position.second) &&
           std::pair(range.getStartLine(), range.getStartColumn()) <= position &&
           position < std::pair(range.getEndLine(), range.getEndColumn());
}

} // namespace lw
