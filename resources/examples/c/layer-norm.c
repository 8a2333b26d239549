// Layer normalization: each row is brought to mean zero and variance one, then scaled and shifted.
#include <math.h>

void layer_norm(int rows, int width, const float* in, const float* gain, const float* shift,
                float* out) {
    for (int r = 0; r < rows; r++) {
        float mean = 0, variance = 0;
        for (int i = 0; i < width; i++)
            mean += in[r * width + i];
        mean /= (float)width;
        for (int i = 0; i < width; i++) {
            const float offset = in[r * width + i] - mean;
            variance += offset * offset;
        }
        const float scale = 1 / sqrtf(variance / (float)width + 1e-5f);
        for (int i = 0; i < width; i++)
            out[r * width + i] = (in[r * width + i] - mean) * scale * gain[i] + shift[i];
    }
}

void normalize_batch(const float* in, const float* gain, const float* shift, float* out) {
    layer_norm(16384, 768, in, gain, shift, out);
}
