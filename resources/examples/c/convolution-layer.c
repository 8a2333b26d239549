// Convolution layer: 3 x 3 filters over many channels, then a bias and a rectifier.
#define FILTERS 64
#define CHANNELS 64
#define SIDE 56

void convolution_layer(const float in[CHANNELS][SIDE + 2][SIDE + 2],
                       const float weight[FILTERS][CHANNELS][3][3], const float bias[FILTERS],
                       float out[FILTERS][SIDE][SIDE]) {
    for (int f = 0; f < FILTERS; f++)
        for (int y = 0; y < SIDE; y++)
            for (int x = 0; x < SIDE; x++) {
                float sum = bias[f];
                for (int c = 0; c < CHANNELS; c++)
                    for (int dy = 0; dy < 3; dy++)
                        for (int dx = 0; dx < 3; dx++)
                            sum += weight[f][c][dy][dx] * in[c][y + dy][x + dx];
                out[f][y][x] = sum > 0 ? sum : 0;
            }
}
