// Depthwise convolution: one 5 x 5 filter for each channel, with a stride of two and zero padding.
#define SIDE 224
#define CHANNELS 192

void depthwise_convolution(const float in[SIDE][SIDE][CHANNELS], const float weight[5][5][CHANNELS],
                           float out[SIDE / 2][SIDE / 2][CHANNELS]) {
    for (int c = 0; c < CHANNELS; c++)
        for (int y = 0; y < SIDE / 2; y++)
            for (int x = 0; x < SIDE / 2; x++) {
                out[y][x][c] = 0;
                for (int dy = 0; dy < 5; dy++)
                    for (int dx = 0; dx < 5; dx++) {
                        const int row = 2 * y + dy - 2, col = 2 * x + dx - 2;
                        if (row >= 0 && row < SIDE && col >= 0 && col < SIDE)
                            out[y][x][c] += weight[dy][dx][c] * in[row][col][c];
                    }
            }
}
