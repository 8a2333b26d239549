#include "app/frontends/opencl/reference_runtime.h"

#include "model/support/text.h"

#include <fmt/core.h>
#include <llvm/Demangle/Demangle.h>

namespace lw {
namespace {

constexpr const char* launchSource = R"(
void* malloc(unsigned long);
void free(void*);
void* loopwright_allocate(long);
void loopwright_start_item(const long* sizes, void** arrays);
void loopwright_resume_item(void* handle);

struct Item { char* frame; void* handle; int is_finished; };
static struct Item* current;
static long group_id[3], local_id[3];
static char* local_memory[LOCAL_ARGUMENT_COUNT + 1];

#define QUERY(name, value, otherwise) \
  long loopwright_get_##name(unsigned long d) { return d < 3 ? value : otherwise; }
QUERY(global_size, global_size[d], 1)
QUERY(local_size, local_size[d], 1)
QUERY(enqueued_local_size, local_size[d], 1)
QUERY(num_groups, global_size[d] / local_size[d], 1)
QUERY(global_offset, 0, 0)
QUERY(group_id, group_id[d], 0)
QUERY(local_id, local_id[d], 0)
QUERY(global_id, group_id[d] * local_size[d] + local_id[d], 0)
QUERY(work_dim, WORK_DIM, 0)
QUERY(local_linear_id, (local_id[2] * local_size[1] + local_id[1]) * local_size[0] + local_id[0], 0)
QUERY(global_linear_id, (loopwright_get_global_id(2) * global_size[1] + loopwright_get_global_id(1))
                        * global_size[0] + loopwright_get_global_id(0), 0)

void* loopwright_allocate_frame(long bytes) {
  if (!current->frame) current->frame = loopwright_allocate(bytes + 128);
  return __builtin_align_up(current->frame, 128);
}
void loopwright_set_handle(void* handle) { current->handle = handle; }
void loopwright_finish_item(void) { current->is_finished = 1; }
void* loopwright_get_local_memory(long index) { return local_memory[index]; }

#define FOR_EACH(id, count) \
  for (id[2] = 0; id[2] < count(2); id[2]++) \
    for (id[1] = 0; id[1] < count(1); id[1]++) \
      for (id[0] = 0; id[0] < count(0); id[0]++)

void loopwright_entry(const long* sizes, void** arrays) {
  long item_count = local_size[0] * local_size[1] * local_size[2];
  struct Item* items = loopwright_allocate(item_count * sizeof(struct Item));
  // Only the host knows the size of a local argument. Pages that stay untouched cost nothing.
  for (int index = 0; index < LOCAL_ARGUMENT_COUNT; index++) local_memory[index] = malloc(1 << 28);
  FOR_EACH(group_id, loopwright_get_num_groups)
    for (int is_first = 1, is_waiting = 1; is_waiting; is_first = 0) {
      is_waiting = 0;
      current = items;
      FOR_EACH(local_id, loopwright_get_local_size) {
        if (is_first) {
          current->is_finished = 0;
          loopwright_start_item(sizes, arrays);
        } else if (!current->is_finished) {
          loopwright_resume_item(current->handle);
        }
        is_waiting |= !current++->is_finished;
      }
    }
  for (int index = 0; index < LOCAL_ARGUMENT_COUNT; index++) free(local_memory[index]);
}
)";

/// Empty for a type that C does not have.
std::string getScalarTypeName(const llvm::Type* type, bool isUnsigned) {
    static const std::map<unsigned, std::string> integerTypeNames{
        {8, "char"}, {16, "short"}, {32, "int"}, {64, "long"}};
    type = type->getScalarType();
    if (type->isFloatTy() || type->isDoubleTy())
        return type->isFloatTy() ? "float" : "double";
    if (!type->isIntegerTy() || !integerTypeNames.contains(type->getIntegerBitWidth()))
        return "";
    return (isUnsigned ? "unsigned " : "signed ") + integerTypeNames.at(type->getIntegerBitWidth());
}

unsigned getLaneCount(const llvm::Type* type) {
    const auto* vectorType = llvm::dyn_cast<llvm::FixedVectorType>(type);
    return vectorType != nullptr ? vectorType->getNumElements() : 1;
}

std::string getConversionStatements(const std::string& name, const llvm::FunctionType& type) {
    static const std::map<std::string, std::string> roundingFunctions{
        {"_rte", "rint"}, {"_rtp", "ceil"}, {"_rtn", "floor"}, {"_rtz", "trunc"}};
    const std::string suffix = name.substr(name.rfind('_'));
    if (!type.getReturnType()->isIntOrIntVectorTy())
        return suffix == "_rte" || !roundingFunctions.contains(suffix) ? "r[i] = x" : "";
    const std::string rounding =
        roundingFunctions.contains(suffix) && type.getParamType(0)->isFPOrFPVectorTy()
            ? fmt::format("x = __builtin_{}(x); ", roundingFunctions.at(suffix))
            : "";
    if (!name.contains("_sat"))
        return rounding + "r[i] = x";
    const unsigned bitCount = type.getReturnType()->getScalarSizeInBits();
    const bool isUnsigned = name.starts_with("convert_u");
    return fmt::format("{0}double wide = x; r[i] = x != x ? 0 : wide < {1} ? {1} : "
                       "wide > 0x1p{2} - 1 ? 0x1p{2} - 1 : wide",
                       rounding, isUnsigned ? "0" : fmt::format("-0x1p{}", bitCount - 1),
                       isUnsigned ? bitCount : bitCount - 1);
}

/// Work-items run one at a time, so plain accesses are atomic. Orders and scopes are ignored.
std::optional<std::string> generateAtomicSource(llvm::StringRef name, bool isUnsigned,
                                                const llvm::FunctionType& type,
                                                const std::string& symbol) {
    static const std::map<llvm::StringRef, const char*> newValues{
        {"add", "*p + *x"},
        {"sub", "*p - *x"},
        {"inc", "*p + 1"},
        {"dec", "*p - 1"},
        {"and", "*p & *x"},
        {"or", "*p | *x"},
        {"xor", "*p ^ *x"},
        {"min", "*x < *p ? *x : *p"},
        {"max", "*x > *p ? *x : *p"},
        {"xchg", "*x"},
        {"exchange", "*x"},
        {"store", "*x"},
        {"load", "*p"},
        {"cmpxchg", "*p == *x ? *y : *p"}};
    for (const char* prefix : {"atomic_", "atom_", "fetch_"})
        name.consume_front(prefix);
    name.consume_back("_explicit");
    const std::string typeName = getScalarTypeName(
        name == "store" ? type.params().take_front(2).back() : type.getReturnType(), isUnsigned);
    if (!newValues.contains(name) || typeName.empty())
        return std::nullopt;
    std::string parameters = typeName + "* r";
    for (unsigned index = 0; index < std::min(type.getNumParams(), 4U); ++index)
        parameters += fmt::format(", {}* {}", typeName, "pxyz"[index]);
    return fmt::format("void {}({}) {{ if (r) *r = *p; *p = {}; }}\n", symbol, parameters,
                       newValues.at(name));
}

/// The statements for lane `i`, in which `x`, `y` and `z` are that lane of the arguments, and `xs`,
/// `ys` and `zs` point to all lanes. `T` is the type of `x`, and `M(f)` the libm function for it.
/// OpenCL leaves the rounding of `mad`, `mix` and the geometric functions to the implementation.
/// Here a product is contracted with a sum, and sums run from lane 0 up.
std::string getLaneStatements(const std::string& name, const llvm::FunctionType& type) {
    using BuiltinTable = std::map<std::string, std::string>;
    static const BuiltinTable integerBuiltins{
        {"min", "r[i] = y < x ? y : x"},
        {"max", "r[i] = x < y ? y : x"},
        {"clamp", "T low = x < y ? y : x; r[i] = z < low ? z : low"},
        {"abs", "r[i] = x < 0 ? -x : x"},
        {"any", "r[i] = 0; for (int k = 0; k < X_LANES; k++) r[i] |= xs[k] < 0"},
        {"all", "r[i] = 1; for (int k = 0; k < X_LANES; k++) r[i] &= xs[k] < 0"},
        {"popcount", "r[i] = 0; for (int k = 0; k < BITS; k++) r[i] += x >> k & 1"},
        {"clz", "r[i] = 0; while (r[i] < BITS && !(x >> (BITS - 1 - r[i]) & 1)) r[i]++"},
        {"rotate", "r[i] = 0; for (int k = 0; k < BITS; k++) "
                   "r[i] |= (unsigned long)(x >> k & 1) << ((k + y) & (BITS - 1))"},
        {"bitselect", "r[i] = (x & ~z) | (y & z)"},
        {"mul_hi", "r[i] = (__int128)x * y >> BITS"},
        {"mul24", "r[i] = x * y"},
        {"mad24", "r[i] = x * y + z"}};
    static const BuiltinTable floatingBuiltins{
        {"min", "r[i] = M(fmin)(x, y)"},
        {"max", "r[i] = M(fmax)(x, y)"},
        {"clamp", "r[i] = M(fmin)(M(fmax)(x, y), z)"},
        {"mad", "r[i] = x * y + z"},
        {"mix", "r[i] = x + (y - x) * z"},
        {"step", "r[i] = y < x ? 0 : 1"},
        {"rsqrt", "r[i] = 1 / M(sqrt)(x)"},
        {"recip", "r[i] = 1 / x"},
        {"divide", "r[i] = x / y"},
        {"powr", "r[i] = M(pow)(x, y)"},
        {"pown", "r[i] = M(pow)(x, y)"},
        {"exp10", "r[i] = M(pow)(10, x)"},
        {"sincos", "ys[i] = M(cos)(x); r[i] = M(sin)(x)"},
        {"isnan", "r[i] = __builtin_isnan(x) ? TRUE : 0"},
        {"isinf", "r[i] = __builtin_isinf(x) ? TRUE : 0"},
        {"isfinite", "r[i] = __builtin_isfinite(x) ? TRUE : 0"},
        {"cross", "int j = (i + 1) % 3, k = (i + 2) % 3; "
                  "r[i] = i == 3 ? 0 : xs[j] * ys[k] - xs[k] * ys[j]"},
        {"dot", "DOT(xs[k], ys[k]); r[i] = sum"},
        {"length", "DOT(xs[k], xs[k]); r[i] = M(sqrt)(sum)"},
        {"distance", "DOT(xs[k] - ys[k], xs[k] - ys[k]); r[i] = M(sqrt)(sum)"},
        {"normalize", "DOT(xs[k], xs[k]); r[i] = sum == 0 ? x : x / M(sqrt)(sum)"}};
    if (name.starts_with("vload"))
        return "r[i] = ys[x * N + i]";
    if (name.starts_with("vstore"))
        return "zs[y * N + i] = x";
    if (name.starts_with("convert_"))
        return getConversionStatements(name, type);
    if (name == "select")
        return type.getReturnType()->isVectorTy() ? "r[i] = z >> (8 * sizeof z - 1) ? y : x"
                                                  : "r[i] = z ? y : x";
    const bool isInteger = type.getParamType(0)->isIntOrIntVectorTy();
    const BuiltinTable& table = isInteger ? integerBuiltins : floatingBuiltins;
    if (table.contains(name) || isInteger)
        return table.contains(name) ? table.at(name) : "";
    return fmt::format("r[i] = M({})({})", name,
                       std::string("x, y, z").substr(0, 3 * type.getNumParams() - 2));
}

} // namespace

std::string generateLaunchSource(const LaunchSizes& sizes, std::size_t localArgumentCount) {
    const auto formatExtents = [](const Extents& extents) {
        return joinStrings(std::vector(extents.begin(), extents.end()), ", ");
    };
    return fmt::format("static const long global_size[] = {{{}}}, local_size[] = {{{}}};\n"
                       "enum {{ WORK_DIM = {}, LOCAL_ARGUMENT_COUNT = {} }};\n"
                       "#define DOT(a, b) int k = 0; T sum = (a) * (b); "
                       "while (++k < X_LANES) sum = sum + (a) * (b)\n{}",
                       formatExtents(sizes.globalSize), formatExtents(sizes.localSize),
                       sizes.dimensionCount, localArgumentCount, launchSource);
}

std::optional<std::string> generateBuiltinSource(const llvm::Function& builtin,
                                                 const std::string& symbol) {
    const std::string signature = llvm::demangle(builtin.getName());
    const llvm::FunctionType& type = *builtin.getFunctionType();
    auto [name, parameterList] = llvm::StringRef(signature).split('(');
    for (const char* prefix : {"_cl_", "native_", "half_", "fast_"})
        name.consume_front(prefix);
    if (name.starts_with("atom") && type.getNumParams() > 0)
        return generateAtomicSource(name, parameterList.contains("unsigned"), type, symbol);
    if (type.getNumParams() == 0 || type.getNumParams() > 3 || name != toIdentifier(name) ||
        (name.contains('_') && !name.starts_with("convert_") && name != "mul_hi"))
        return std::nullopt;
    const bool isUnsigned = parameterList.starts_with("unsigned");
    const llvm::Type* resultType =
        type.getReturnType()->isVoidTy() ? type.getParamType(0) : type.getReturnType();
    const std::string resultTypeName = getScalarTypeName(resultType, name.starts_with("convert_u"));
    const std::string statements = getLaneStatements(name.str(), type);
    std::string parameters = resultTypeName + "* r";
    std::string laneDeclarations;
    for (char variableName = 'x'; const llvm::Type* parameter : type.params()) {
        const std::string scalarTypeName =
            parameter->isPointerTy() ? resultTypeName : getScalarTypeName(parameter, isUnsigned);
        if (scalarTypeName.empty() || resultTypeName.empty() || statements.empty())
            return std::nullopt;
        parameters += fmt::format(", {}* {}s", scalarTypeName, variableName);
        if (!parameter->isPointerTy())
            laneDeclarations += fmt::format("{0} {1} = {1}s[{2}]; ", scalarTypeName, variableName,
                                            parameter->isVectorTy() ? "i" : "0");
        ++variableName;
    }
    return fmt::format(
        "#undef M\n#define M(name) __builtin_##name{}\n"
        "void {}({}) {{\n"
        "  typedef __typeof__(*xs) T;\n"
        "  enum {{ N = {}, X_LANES = {}, BITS = 8 * sizeof(T), TRUE = N > 1 ? -1 : 1 }};\n"
        "  for (int i = 0; i < N; i++) {{ {}{}; }}\n}}\n",
        resultTypeName == "float" ? "##f" : "", symbol, parameters, getLaneCount(resultType),
        getLaneCount(type.getParamType(0)), laneDeclarations, statements);
}

} // namespace lw
