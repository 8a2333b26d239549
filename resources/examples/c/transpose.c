// Transpose: no arithmetic at all, so only the order of the memory accesses matters.
#include <stddef.h>

void transpose(size_t rows, size_t cols, const float* restrict in, float* restrict out) {
    for (size_t r = 0; r < rows; r++)
        for (size_t c = 0; c < cols; c++)
            out[c * rows + r] = in[r * cols + c];
}

void transpose_frame(const float* in, float* out) {
    transpose(4096, 3072, in, out);
}
