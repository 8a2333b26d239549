#include "codegen/c/vector_prelude.h"

#include "model/support/text.h"
#include "model/vectorization/vector_forms.h"

#include <fmt/format.h>

#include <numeric>

namespace lw {
namespace {

using enum ScalarType;

ScalarType getSameSizeIntegerType(ScalarType type) {
    switch (getByteSize(type)) {
    case 1: return Int8;
    case 2: return Int16;
    case 4: return Int32;
    default: return Int64;
    }
}

/// Writes the definitions for one type. In their texts {V} is the vector, {T} its element, {M} the
/// mask, {I} integers of the same size, {N} the width, {each} a loop over the lanes `l`, and {f}
/// the suffix of math functions.
class VectorDefinitionWriter {
public:
    VectorDefinitionWriter(std::map<std::string, std::string>& definitions, ScalarType type,
                           long width, bool usesBuildContraction)
        : definitions_(definitions), type_(type), width_(width),
          typeName_(formatVectorTypeName(type, width)),
          usesBuildContraction_(usesBuildContraction) {}

    void defineAllOperations() {
        definitions_[typeName_] =
            expandTemplate("typedef {T} {V} __attribute__((vector_size({N} * sizeof({T}))));\n");
        defineMemoryOperations();
        for (long stride = 2; stride <= maxInterleaveStride; ++stride)
            defineInterleavedLoad(stride);
        defineFunction("{V} splat(const {T} x)",
                       "  return ({V}){{" +
                           joinStrings(std::vector<std::string>(width_, "x"), ", ") + "}};\n");
        defineFunction("{V} reverse(const {V} x)", "  return __builtin_shufflevector(x, x, " +
                                                       formatSequence(width_ - 1, -1) + ");\n");
        defineFunction(
            "{V} select(const {M} m, const {V} a, const {V} b)",
            "  const {I} k = __builtin_convertvector(m, {I});\n  return ({V})((({I})a & k) | "
            "(({I})b & ~k));\n");
        defineFunction("{V} min(const {V} a, const {V} b)",
                       "  return select_{V}(__builtin_convertvector(a < b, {M}), a, b);\n");
        defineFunction("{V} max(const {V} a, const {V} b)",
                       "  return select_{V}(__builtin_convertvector(a > b, {M}), a, b);\n");
        defineFunction("{V} lanes(void)", "  return ({V}){{" + formatSequence(0, 1) + "}};\n");
        if (type_ == maskType)
            defineMaskOperations();
        if (isFloating(type_))
            defineMathOperations();
    }

private:
    std::string expandTemplate(const std::string& text) const {
        return fmt::format(
            fmt::runtime(text), fmt::arg("V", typeName_), fmt::arg("T", getCTypeName(type_)),
            fmt::arg("M", formatVectorTypeName(maskType, width_)),
            fmt::arg("I", formatVectorTypeName(getSameSizeIntegerType(type_), width_)),
            fmt::arg("N", width_), fmt::arg("f", type_ == Float ? "f" : ""),
            fmt::arg("each", fmt::format("for (int l = 0; l < {}; l++)", width_)));
    }

    std::string formatSequence(long first, long step) const {
        std::vector<long> numbers;
        while (std::ssize(numbers) < width_)
            numbers.push_back(first + step * std::ssize(numbers));
        return joinStrings(numbers, ", ");
    }

    void defineFunction(std::string header, const std::string& body) {
        const std::size_t nameOffset = header.find(' ') + 1;
        const std::string name =
            header.substr(nameOffset, header.find('(') - nameOffset) + '_' + typeName_;
        header.replace(nameOffset, header.find('(') - nameOffset, name);
        definitions_[name] = expandTemplate("static inline __attribute__((always_inline)) " +
                                            header + " {{\n" + body + "}}\n");
    }

    static std::string formatBuiltinOrFallback(const std::string& builtinName,
                                               const std::string& builtinCode,
                                               const std::string& fallbackCode) {
        return "#if __has_builtin(" + builtinName + ")\n" + builtinCode + "#else\n" + fallbackCode +
               "#endif\n";
    }

    void defineMemoryOperations() {
        defineFunction("{V} load(const {T}* p)",
                       "  {V} x;\n  __builtin_memcpy(&x, p, sizeof x);\n  return x;\n");
        defineFunction("void store({T}* p, const {V} x)", "  __builtin_memcpy(p, &x, sizeof x);\n");
        defineFunction("{T}* address(const void* base, const __UINTPTR_TYPE__ bytes)",
                       "  return ({T}*)((__UINTPTR_TYPE__)base + bytes);\n");
        const std::string maskTypedefs =
            "  typedef bool_t flags __attribute__((ext_vector_type({N})));\n"
            "  typedef {T} values __attribute__((ext_vector_type({N})));\n";
        definitions_["bool_t"] =
            "#ifdef __cplusplus\ntypedef bool bool_t;\n#else\ntypedef _Bool bool_t;\n#endif\n";
        defineFunction("{V} load_if(const {M} m, const {T}* p)",
                       formatBuiltinOrFallback(
                           "__builtin_masked_load",
                           maskTypedefs +
                               "  return ({V})__builtin_masked_load(__builtin_convertvector(m, "
                               "flags), p, (values)0);\n",
                           "  {V} x = {{0}};\n  {each} if (m[l]) x[l] = p[l];\n  return x;\n"));
        defineFunction(
            "void store_if(const {M} m, {T}* p, const {V} x)",
            formatBuiltinOrFallback(
                "__builtin_masked_store",
                maskTypedefs +
                    "  __builtin_masked_store(__builtin_convertvector(m, flags), (values)x, p);\n",
                "  {each} if (m[l]) p[l] = x[l];\n"));
    }

    /// Loads full vectors and shuffles them; the last load is shifted back to end at the last
    /// lane's element. With `skipsGaps`, the loads are masked to the elements that the lanes use.
    std::string formatInterleavedLoad(long stride, bool skipsGaps) const {
        const long coveredLength = (width_ - 1) * stride + 1;
        std::string body = "  {V} x = {{0}};\n";
        for (long start = 0; start < coveredLength; start += width_) {
            const long offset = std::min(start, coveredLength - width_);
            std::vector<long> shuffleIndices;
            std::vector<long> mask;
            for (long lane = 0; lane < width_; ++lane) {
                const long element = lane * stride;
                shuffleIndices.push_back(start <= element && element < start + width_
                                             ? width_ + element - offset
                                             : lane);
                mask.push_back((offset + lane) % stride == 0 ? -1 : 0);
            }
            const std::string load =
                skipsGaps ? "load_if_{V}(({M}){{" + joinStrings(mask, ", ") + "}}, " : "load_{V}(";
            body += fmt::format("  x = __builtin_shufflevector(x, {}p + {}), {});\n", load, offset,
                                joinStrings(shuffleIndices, ", "));
        }
        return body + "  return x;\n";
    }

    void defineInterleavedLoad(long stride) {
        defineFunction(fmt::format("{{V}} deinterleave{}(const {{T}}* p)", stride),
                       formatInterleavedLoad(stride, false));
        std::vector<std::string> elements;
        while (std::ssize(elements) < width_)
            elements.push_back(fmt::format("p[{}]", stride * std::ssize(elements)));
        defineFunction(fmt::format("{{V}} load_every{}(const {{T}}* p)", stride),
                       fmt::format("#if __has_builtin(__builtin_masked_load) && defined({})\n",
                                   getByteSize(type_) < 4 ? "__AVX512BW__" : "__AVX__") +
                           formatInterleavedLoad(stride, true) + "#else\n  return ({V}){{" +
                           joinStrings(elements, ", ") + "}};\n#endif\n");
    }

    void defineMaskOperations() {
        defineFunction("{V} below(const long n)",
                       "  return lanes_{V}() < (int)(n < 0 ? 0 : n > {N} ? {N} : n);\n");
        defineFunction("int any(const {V} m)",
                       "  int some = 0;\n  {each} some |= m[l];\n  return some;\n");
    }

    void defineMathOperations() {
        const std::string fusedBody = formatBuiltinOrFallback(
            "__builtin_elementwise_fma", "  return __builtin_elementwise_fma(a, b, c);\n",
            "  {each} c[l] = __builtin_fma{f}(a[l], b[l], c[l]);\n  return c;\n");
        defineFunction("{V} exact_fma(const {V} a, const {V} b, {V} c)", fusedBody);
        defineFunction("{V} fma(const {V} a, const {V} b, {V} c)",
                       usesBuildContraction_
                           ? "  return a * b + c;\n"
                           : std::string(targetHasFmaDirective) + '\n' + fusedBody +
                                 "#else\n  return a * b + c;\n#endif\n");
        defineFunction(
            "{V} sqrt({V} x)",
            formatBuiltinOrFallback("__builtin_elementwise_sqrt",
                                    "  return __builtin_elementwise_sqrt(x);\n",
                                    "  {each} x[l] = __builtin_sqrt{f}(x[l]);\n  return x;\n"));
        defineFunction("{V} fabs(const {V} x)",
                       "  return ({V})(({I})x & ~({I})splat_{V}(-0.0{f}));\n");
        for (const std::string function : {"fmin", "fmax"})
            defineFunction(
                "{V} " + function + "({V} a, const {V} b)",
                formatBuiltinOrFallback(
                    "__builtin_elementwise_" + function.substr(1) + "num",
                    "  return __builtin_elementwise_" + function.substr(1) + "num(a, b);\n",
                    "  {each} a[l] = __builtin_" + function + "{f}(a[l], b[l]);\n  return a;\n"));
        for (const std::string& function : getVectorLibraryFunctions())
            defineFromLibrary(function,
                              function == "atan2" || function == "hypot" || function == "pow");
    }

    /// Calls `function` in chunks of the target's vector width, under its x86-64 vector ABI name.
    void defineFromLibrary(const std::string& function, bool isBinary) {
        struct IsaExtension {
            const char* macro;
            char abiLetter;
            long vectorBytes;
        };
        const auto elementBytes = static_cast<long>(getByteSize(type_));
        std::string body = "#if 0\n";
        for (const auto& [macro, abiLetter, vectorBytes] :
             {IsaExtension{"__AVX512F__", 'e', 64}, {"__AVX2__", 'd', 32}, {"__x86_64__", 'b', 16}})
            if (vectorBytes <= width_ * elementBytes)
                body += fmt::format(
                    "#elif defined({0}) && defined(__linux__)\n"
                    "  typedef {{T}} piece __attribute__((vector_size({1}), may_alias));\n"
                    "  extern piece {2}_{{V}}_piece(piece{3}) __asm__(\"_ZGV{4}N{5}{6}_{2}{{f}}\") "
                    "__attribute__((const));\n"
                    "  for (int l = 0; l < {7}; l++) ((piece*)&x)[l] = "
                    "{2}_{{V}}_piece(((piece*)&x)[l]{8});\n",
                    macro, vectorBytes, function, isBinary ? ", piece" : "", abiLetter,
                    vectorBytes / elementBytes, isBinary ? "vv" : "v",
                    width_ * elementBytes / vectorBytes, isBinary ? ", ((piece*)&y)[l]" : "");
        defineFunction("{V} " + function + (isBinary ? "({V} x, {V} y)" : "({V} x)"),
                       body + "#else\n  {each} x[l] = __builtin_" + function +
                           (isBinary ? "{f}(x[l], y[l])" : "{f}(x[l])") +
                           ";\n#endif\n  return x;\n");
    }

    std::map<std::string, std::string>& definitions_;
    ScalarType type_;
    long width_;
    std::string typeName_;
    bool usesBuildContraction_;
};

} // namespace

std::string formatVectorTypeName(ScalarType type, long width) {
    const char integerPrefix = isUnsigned(type) ? 'u' : 'i';
    return fmt::format("{}{}x{}", isFloating(type) ? 'f' : integerPrefix, 8 * getByteSize(type),
                       width);
}

std::map<std::string, std::string> buildVectorDefinitions(long width, bool usesBuildContraction) {
    std::map<std::string, std::string> definitions;
    for (const ScalarType type :
         {Int8, UInt8, Int16, UInt16, Int32, UInt32, Int64, UInt64, Float, Double})
        VectorDefinitionWriter(definitions, type, width, usesBuildContraction)
            .defineAllOperations();
    return definitions;
}

} // namespace lw
