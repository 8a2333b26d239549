// Diffusion in a box: a seven-point stencil that alternates between two halves of one array.
void diffusion_3d(int steps, int n, float u[2][n][n][n]) {
    for (int t = 0; t < steps; t++)
        for (int z = 1; z < n - 1; z++)
            for (int y = 1; y < n - 1; y++)
                for (int x = 1; x < n - 1; x++)
                    u[(t + 1) % 2][z][y][x] =
                        0.4f * u[t % 2][z][y][x] +
                        0.1f *
                            (u[t % 2][z - 1][y][x] + u[t % 2][z + 1][y][x] + u[t % 2][z][y - 1][x] +
                             u[t % 2][z][y + 1][x] + u[t % 2][z][y][x - 1] + u[t % 2][z][y][x + 1]);
}

void diffuse(float u[2][160][160][160]) {
    diffusion_3d(40, 160, u);
}
