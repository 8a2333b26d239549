// FIR filter: each output is a weighted sum of the latest samples of a long signal.
void fir_filter(long length, int taps, const float* weight, const float* in, float* out) {
    for (long i = 0; i < length; i++) {
        float sum = 0.0f;
        for (int k = 0; k < taps; k++)
            sum += weight[k] * in[i + taps - 1 - k];
        out[i] = sum;
    }
}

void low_pass(const float* weight, const float* in, float* out) {
    fir_filter(1000000, 128, weight, in, out);
}
