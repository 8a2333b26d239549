// Softmax down each column of a matrix.
#include <math.h>

#define ROWS 2000
#define COLS 3000

void column_softmax(const float in[ROWS][COLS], float out[ROWS][COLS]) {
    for (int j = 0; j < COLS; j++) {
        float total = 0;
        for (int i = 0; i < ROWS; i++) {
            out[i][j] = expf(in[i][j]);
            total += out[i][j];
        }
        for (int i = 0; i < ROWS; i++)
            out[i][j] /= total;
    }
}
