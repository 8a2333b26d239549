// The polyhedral model of a kernel, which every reader produces and all other modules consume.
#pragma once

#include "model/expression/expression.h"
#include "model/kernel/schedule.h"

#include <optional>

namespace lw {

enum class Storage : std::uint8_t {
    Argument,
    Scratch, ///< Neither live-in nor live-out.
    Private, ///< Like Scratch, and a local variable wherever one element is live at a time.
};

struct DeclaredLayout;

struct Array {
    std::string name;  ///< As in the file.
    std::string label; ///< A short, unique identifier for views and bodies.
    ScalarType type = ScalarType::Double;
    /// One per dimension, as a function of the parameters where known. A scalar has none.
    std::vector<std::optional<Affine>> sizes;
    Storage storage = Storage::Argument;
    bool isFlatInFile = false; ///< The dimensions were delinearized from single subscripts.
    /// Set if the file declares strides that are not dense and row-major. `sizes` and the accesses
    /// then describe the memory, with padding and by decreasing stride (formats/strided_layout.h).
    std::shared_ptr<const DeclaredLayout> declaredLayout;
    /// It may overlap the other arrays that have this flag, so its pointer is not `restrict`.
    bool mayAlias = false;
    /// For a read-only argument whose values the file gives: its bytes, as hexadecimal digits.
    std::shared_ptr<const std::string> hexContents;
};

enum class AccessKind : std::uint8_t { Read, Write };

struct Access {
    AccessKind kind = AccessKind::Read;
    std::size_t array = 0;
    /// iteration -> elements. May cover part of the domain, and may map to a range of elements.
    /// This is a may-access: only the statement's body can prove that it executes.
    Relation accessRelation;
    bool isIndirect = false; ///< The body computes which element of the range is accessed.
    bool operator==(const Access&) const = default;
};

struct Statement {
    std::string name;  ///< As in the file.
    std::string label; ///< The name in steps and views: S0, S1, ...
    std::vector<std::string> iterators;
    Set domain; ///< Within the kernel's context.
    std::vector<Access> accesses;
    std::optional<Body> body;

    // For kernels that were lifted from a graph. A source location is the JSON pointer of a node in
    // the file.
    std::vector<std::string> sourceLocations;         ///< The nodes that the statement represents.
    std::vector<std::string> iteratorSourceLocations; ///< The map or loop of each iterator.
    /// Why the region that the statement represents could not be lifted. If set, the statement has
    /// no body, its accesses over-approximate those of the region, and a run omits it.
    std::string unsupportedReason;
    /// For each iterator: whether the graph lets its loop run on threads. Empty for other formats.
    std::vector<bool> isIteratorParallel;
    /// If the statement is part of a library node that may run through BLAS: such as "MatMul".
    std::string blasRoutine;
};

/// A parameter that represents the non-affine product `left` * `right` of other parameters.
struct ParameterProduct {
    std::size_t parameter = 0;
    Affine left;
    Affine right;
};

/// Optimizations that the user permits although they change floating-point rounding.
struct FastMathFlags {
    bool allowReassociation = false; ///< Sums and products may be evaluated in any order.
    bool allowVectorMath = false;    ///< Math functions may come from a vector library.
    bool operator==(const FastMathFlags&) const = default;
};

struct WorkGroups;

struct Kernel {
    std::string name;
    std::vector<std::string> parameters;
    Set context; ///< The parameter values for which the kernel is defined.
    std::vector<Array> arrays;
    std::vector<Statement> statements;
    Schedule originalSchedule;
    /// The kernel before steps changed its accesses, or null. Its arrays are a prefix of `arrays`.
    std::shared_ptr<const Kernel> sourceKernel;
    std::vector<ParameterProduct> products; ///< Each may refer to earlier products.
    FastMathFlags fastMathFlags;
    /// The parameter values that the file specifies, by name.
    std::vector<std::pair<std::string, long>> defaultParameterValues;
    std::shared_ptr<const WorkGroups> workGroups; ///< Only if the file launches work-items.
};

/// A kernel with one of its schedules. A step transforms one variant into another.
struct Variant {
    std::shared_ptr<const Kernel> kernel;
    Schedule schedule;
    /// Why no analysis of `kernel` can prove this variant legal. Usually empty.
    std::string unknownReason;
};

/// Returns `kernel` with its original schedule.
Variant makeBaselineVariant(const std::shared_ptr<const Kernel>& kernel);

/// Returns the kernel with the accesses that its file specifies.
std::shared_ptr<const Kernel> getSourceKernel(const std::shared_ptr<const Kernel>& kernel);

/// Repeated calls return the same object, so that analyses cached for it stay valid.
std::shared_ptr<const Kernel> withFastMathFlags(const std::shared_ptr<const Kernel>& kernel,
                                                FastMathFlags fastMathFlags);

/// Gives each statement a label that no other statement has as its label or name.
void labelStatements(std::vector<Statement>& statements);

/// Returns the index of the statement whose label or name is `reference`. Throws InputError unless
/// there is exactly one.
std::size_t findStatement(const Kernel& kernel, std::string_view reference);

/// Names the first statement that could not be lifted, and why; empty if there is none.
std::string findFirstUnsupportedReason(const Kernel& kernel);

bool accessesArray(const Statement& statement, std::size_t array);
bool isWritten(const Kernel& kernel, std::size_t array);

/// Such as "S1[i=0, j=3]".
std::string formatInstance(const Statement& statement, const std::vector<long>& iteration);

/// Such as "C[0][3]".
std::string formatElement(const Array& array, const std::vector<long>& subscripts);

/// Such as "n=4, m=2".
std::string formatAssignments(const std::vector<std::string>& names,
                              const std::vector<long>& values);

} // namespace lw
