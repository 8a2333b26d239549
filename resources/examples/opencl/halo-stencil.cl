// Five-point stencil: a group loads its square and the cells around it into local memory.
#define SIDE 16

// `in` has a border of one cell around the width x height cells of `out`.
__attribute__((reqd_work_group_size(SIDE, SIDE, 1)))
kernel void smooth(global const float* in, global float* out, int width) {
    local float tile[SIDE + 2][SIDE + 2];
    const int lx = get_local_id(0) + 1, ly = get_local_id(1) + 1;
    const int x = get_global_id(0), y = get_global_id(1);
    const int pitch = width + 2, centre = (y + 1) * pitch + x + 1;

    tile[ly][lx] = in[centre];
    if (lx == 1)
        tile[ly][0] = in[centre - 1];
    if (lx == SIDE)
        tile[ly][SIDE + 1] = in[centre + 1];
    if (ly == 1)
        tile[0][lx] = in[centre - pitch];
    if (ly == SIDE)
        tile[SIDE + 1][lx] = in[centre + pitch];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[y * width + x] = 0.2f * (tile[ly][lx] + tile[ly][lx - 1] + tile[ly][lx + 1] +
                                 tile[ly - 1][lx] + tile[ly + 1][lx]);
}
