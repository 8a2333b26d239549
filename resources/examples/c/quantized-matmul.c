// Quantized matrix product: 8-bit operands, 32-bit sums, and a scale for each column.
#include <stdint.h>

#define M 512
#define N 768
#define K 768

void quantized_matmul(const uint8_t activation[M][K], const int8_t weight[K][N],
                      const float scale[N], float out[M][N]) {
    for (int i = 0; i < M; i++)
        for (int j = 0; j < N; j++) {
            int32_t sum = 0;
            for (int k = 0; k < K; k++)
                sum += (activation[i][k] - 128) * weight[k][j];
            out[i][j] = scale[j] * (float)sum;
        }
}
