// Tiled matmul: a group stages squares of both factors in local memory.
#define SIDE 16

__attribute__((reqd_work_group_size(SIDE, SIDE, 1)))
kernel void matmul(global const float* A, global const float* B, global float* C, int n) {
    local float a[SIDE][SIDE], b[SIDE][SIDE];
    const int lx = get_local_id(0), ly = get_local_id(1);
    const int column = get_global_id(0), row = get_global_id(1);

    float sum = 0;
    for (int t = 0; t < n / SIDE; t++) {
        a[ly][lx] = A[row * n + t * SIDE + lx];
        b[ly][lx] = B[(t * SIDE + ly) * n + column];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < SIDE; k++)
            sum += a[ly][k] * b[k][lx];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    C[row * n + column] = sum;
}
