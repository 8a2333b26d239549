kernel void pull(global const float4* bodies, global float4* forces, local float4* near, int count) {
    const int i = get_global_id(0), id = get_local_id(0), size = get_local_size(0);
    const float4 own = bodies[i];
    float4 force = 0;
    for (int first = 0; first < count; first += size) {
        near[id] = bodies[first + id];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int j = 0; j < size; j++) {
            const float4 way = near[j] - own;
            const float square = way.x * way.x + way.y * way.y + way.z * way.z + 0.01f;
            force += near[j].w / (square * sqrt(square)) * way;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    forces[i] = force;
}
