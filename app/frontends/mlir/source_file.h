// A parsed file, and where each of its operations is in the text. A function that MLIR cannot parse
// or verify is left out, and the others are still read.
#pragma once

#include "app/frontends/mlir/error_recovery.h"

#include <mlir/IR/BuiltinOps.h>

namespace lw {

/// Why some code cannot be modelled.
struct Refusal : std::runtime_error {
    Refusal(const std::string& reason, std::string location)
        : std::runtime_error(reason), sourceLocation(std::move(location)) {}

    std::string sourceLocation; ///< As formatSourceLocation returns it.
};

/// On a placeholder operation: the error that the parser reported for the real one.
inline constexpr const char* parseErrorAttribute = "loopwright.error";

struct SourceFile {
    struct Function {
        std::string name;
        long offset = 0;
        std::optional<Refusal> error; ///< If set, the members below are not.
        mlir::Operation* operation = nullptr;
        ByteRange bodyRange; ///< Of its operations.
        /// The same range without an export's guard and scheduled loops: only the user's
        /// operations.
        ByteRange originalBodyRange;
    };

    std::string text; ///< In the syntax of MLIR 22. All byte ranges refer to it.
    std::vector<mlir::OwningOpRef<mlir::ModuleOp>> roots;
    std::vector<Function> functions; ///< Those that have a body, in file order.

    llvm::DenseMap<mlir::Operation*, ByteRange> operationRanges; ///< From the result names on.
    llvm::DenseMap<mlir::Value, std::string> valueNames;         ///< Such as "%A" or "%r#1".
    /// For the value of each `arith.constant`: its operation, from the name on.
    llvm::DenseMap<mlir::Attribute, ByteRange> constantRanges;
    /// The placeholder operations. The text in these ranges may use values, unlike the IR.
    std::vector<ByteRange> unparsedRanges;
};

/// Records the first error that MLIR reports during the handler's lifetime.
class FirstErrorHandler {
public:
    explicit FirstErrorHandler(mlir::MLIRContext& context);

    /// Unless `hasSucceeded`, throws the recorded error as an InputError, with its line and column.
    void throwIfFailed(bool hasSucceeded) const;

    /// The recorded error, located at `operation` if it has no location of its own.
    Refusal makeRefusal(mlir::Operation& operation) const;

    std::string message;
    unsigned line = 0; ///< 0 if the error has no location.
    unsigned column = 0;

private:
    mlir::ScopedDiagnosticHandler handler_;
};

/// Throws InputError if there is an error and no function can be read.
SourceFile readSourceFile(mlir::MLIRContext& context, std::string text);

/// Returns the SSA name of `value` in the file, without its "%"; empty if the name is a number.
std::string getSourceName(mlir::Value value);

/// Returns "FIRST-LAST:COLUMN", the source lines of `operation`.
std::string formatSourceLocation(mlir::Operation& operation);

/// Whether the text of `operation` contains the start of `sourceLocation`.
bool containsSourceLocation(mlir::Operation& operation, const std::string& sourceLocation);

} // namespace lw
