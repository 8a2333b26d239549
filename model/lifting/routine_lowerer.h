// The variables of a lowered routine, and the conversion of isl's AST and of statement bodies to
// Stmts. A subclass decides which AST to build.
#pragma once

#include "model/lifting/ast_conversion.h"
#include "model/lifting/opaque_region_context.h"
#include "model/lifting/passthrough_region.h"

namespace lw {

class RoutineLowerer {
public:
    RoutineLowerer(const RoutineLowerer&) = delete;
    RoutineLowerer& operator=(const RoutineLowerer&) = delete;
    virtual ~RoutineLowerer() = default;

protected:
    /// Returns the variable for an access of a statement, given the subscripts in its array.
    using ElementLowerer =
        std::function<Expression(std::size_t access, std::vector<Expression> subscripts)>;

    struct ArrayBinding {
        std::size_t variable = 0;
        /// Subtracted so that a temporary's subscripts start at zero.
        std::vector<Expression> offsets;
        std::size_t omittedDimensionCount = 0; ///< Leading dimensions that the variable lacks.
        bool hasSourceSubscripts = false;      ///< It is accessed as it was before lifting.
    };

    /// `isStatementKept` marks the statements that are not lowered, and may be empty. Throws
    /// LimitExceeded if another unsupported statement cannot be copied.
    RoutineLowerer(std::shared_ptr<const Kernel> kernel, OpaqueRegionTable opaqueRegions,
                   const std::vector<bool>& isStatementKept, DivisionMode divisionMode);

    virtual std::vector<Stmt> lowerMark(const isl::ast_node_mark& mark) = 0;
    virtual Stmt lowerLoop(const isl::ast_node_for& astNode) = 0;
    virtual std::vector<Stmt> lowerCall(std::size_t scheduledStatement,
                                        const std::vector<Expression>& coordinates) = 0;

    const Kernel& getKernel() const { return *kernel_; }
    bool hasPassthroughRegions() const { return !regionContexts_.empty(); }
    LoweredRoutine takeResult(std::vector<Stmt> body);

    /// Call it for each array in order. With `omittedDimensionCount`, the variable is the one of
    /// the source routine, which lacks that many leading dimensions.
    void addArray(std::size_t index, std::optional<std::size_t> omittedDimensionCount = {});
    /// Gives a temporary the bounding box of its accessed elements as its sizes.
    void inferSizes(std::size_t array);
    /// Adds an argument for the isl parameter `parameterName`.
    std::size_t addParameter(const std::string& parameterName, const std::string& variableName);
    std::size_t addLocalVariable(Variable declaration);
    Expression makeReference(std::size_t variable, std::vector<Expression> subscripts = {}) const;

    std::vector<Stmt> lowerAstNode(const isl::ast_node& astNode);
    /// Returns the loop without its body.
    Stmt lowerLoopHeader(const isl::ast_node_for& astNode, const std::string& name,
                         std::size_t depth);
    /// Makes `newVariables_` private to `loop` if it is a map, and otherwise adds them to
    /// `outerVariables`, which then become `newVariables_`.
    void closeLoopScope(Stmt& loop, std::vector<std::size_t> outerVariables);
    std::vector<Stmt> lowerStatement(const Statement& statement,
                                     const std::vector<Expression>& iterators,
                                     const std::string& sourceLocation,
                                     const ElementLowerer& lowerElement);
    Expression lowerArrayElement(std::size_t index, std::vector<Expression> subscripts);
    Expression lowerIndexExpression(const isl::ast_expr& expression);
    Expression lowerParametricValue(const isl::pw_aff& value);
    /// `expression` must come from an IndexPrinter.
    Expression lowerOverCoordinates(const isl::ast_expr& expression,
                                    const std::vector<Expression>& coordinates);

    // NOLINTBEGIN(readability-identifier-naming): named like the private members.
    Routine routine_;
    std::vector<ArrayBinding> arrays_;
    /// The variables created since the innermost loop began.
    std::vector<std::size_t> newVariables_;
    // NOLINTEND(readability-identifier-naming)

private:
    void bindOpaqueRegions(const std::vector<bool>& isStatementKept);
    std::size_t getPrivateDepth(std::size_t oldVariable) const;
    Expression substituteVariables(const Expression& value,
                                   const std::vector<Expression>& iterators);
    std::size_t addVariable(Variable declaration);
    Expression addScalar(const std::string& name, ScalarType type);
    Expression lowerParameter(const std::string& name);
    isl::set computeUsedSubscripts(std::size_t array, std::size_t dimension) const;
    Expression inferSize(std::size_t array, std::size_t dimension);
    bool isFlatVariable(std::size_t array) const;
    std::vector<Stmt> lowerOpaqueRegion(const Statement& statement,
                                        const std::vector<Expression>& iterators);

    std::shared_ptr<const Kernel> kernel_;
    OpaqueRegionTable opaqueRegions_;
    DivisionMode divisionMode_;
    std::map<const Statement*, const OpaqueRegionContext*> regionContexts_;
    std::map<std::size_t, std::size_t> passthroughArrays_; ///< Array -> its original variable.
    std::vector<PassthroughRegion> passthroughRegions_;
    std::set<std::string> usedNames_;
    std::map<std::string, Expression> parameters_;
    std::map<std::size_t, Expression> inductionVariables_; ///< By depth.
};

} // namespace lw
