// Attention: each token averages the values, weighted by the softmax of its scaled dot products.
#include <math.h>

#define TOKENS 1024
#define WIDTH 64

void attention(const float q[TOKENS][WIDTH], const float k[TOKENS][WIDTH],
               const float v[TOKENS][WIDTH], float out[TOKENS][WIDTH]) {
    float score[TOKENS];
    for (int i = 0; i < TOKENS; i++) {
        float peak = -1e30f;
        for (int j = 0; j < TOKENS; j++) {
            float dot = 0;
            for (int d = 0; d < WIDTH; d++)
                dot += q[i][d] * k[j][d];
            score[j] = dot / sqrtf(WIDTH);
            peak = fmaxf(peak, score[j]);
        }
        float total = 0;
        for (int j = 0; j < TOKENS; j++) {
            score[j] = expf(score[j] - peak);
            total += score[j];
        }
        for (int d = 0; d < WIDTH; d++) {
            float sum = 0;
            for (int j = 0; j < TOKENS; j++)
                sum += score[j] * v[j][d];
            out[i][d] = sum / total;
        }
    }
}
