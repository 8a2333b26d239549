kernel void scan(global const int* in, global int* out, local int* sums) {
    const int id = get_local_id(0);
    sums[id] = in[get_global_id(0)];
    for (int reach = 1; reach < get_local_size(0); reach *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        const int earlier = id >= reach ? sums[id - reach] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        sums[id] += earlier;
    }
    out[get_global_id(0)] = sums[id];
}
