// All shortest paths: Floyd and Warshall's algorithm, which writes only where a detour is shorter.
void shortest_paths(int n, float distance[n][n]) {
    for (int via = 0; via < n; via++)
        for (int from = 0; from < n; from++)
            for (int to = 0; to < n; to++) {
                const float detour = distance[from][via] + distance[via][to];
                if (detour < distance[from][to])
                    distance[from][to] = detour;
            }
}

void route_network(float distance[600][600]) {
    shortest_paths(600, distance);
}
