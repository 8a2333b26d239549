// Tree reduction: a group halves its partial sums until one is left.
__attribute__((reqd_work_group_size(256, 1, 1)))
kernel void reduce(global const float* in, global float* sums, local float* partial, uint n) {
    const uint id = get_local_id(0), i = get_global_id(0);

    partial[id] = i < n ? in[i] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint reach = get_local_size(0) / 2; reach > 0; reach >>= 1) {
        if (id < reach)
            partial[id] += partial[id + reach];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (id == 0)
        sums[get_group_id(0)] = partial[0];
}
