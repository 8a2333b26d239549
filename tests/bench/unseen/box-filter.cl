kernel void box(global const float* in, global float* out, int width, int height) {
    const int x = get_global_id(0), y = get_global_id(1);
    if (x < 2 || y < 2 || x >= width - 2 || y >= height - 2)
        return;
    float sum = 0;
    for (int dy = -2; dy <= 2; dy++)
        for (int dx = -2; dx <= 2; dx++)
            sum += in[(y + dy) * width + x + dx];
    out[y * width + x] = sum / 25;
}
