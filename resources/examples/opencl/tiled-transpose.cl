// Tiled transpose: a group reads a square by rows, and writes it by rows again.
#define SIDE 16

__attribute__((reqd_work_group_size(SIDE, SIDE, 1)))
kernel void transpose(global const float* in, global float* out, int width, int height) {
    local float tile[SIDE][SIDE + 1]; // The extra column spreads a GPU's memory banks.
    const int lx = get_local_id(0), ly = get_local_id(1);
    const int left = get_group_id(0) * SIDE, top = get_group_id(1) * SIDE;

    if (left + lx < width && top + ly < height)
        tile[ly][lx] = in[(top + ly) * width + left + lx];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (top + lx < height && left + ly < width)
        out[(left + ly) * height + top + lx] = tile[lx][ly];
}
