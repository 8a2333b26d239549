// Red-black relaxation: the two colours of a chessboard are updated in turn, in steps of two.
#define SWEEPS 50
#define N 1024

double grid[N][N];

void red_black(void) {
    for (int sweep = 0; sweep < SWEEPS; sweep++)
        for (int colour = 0; colour < 2; colour++)
            for (int i = 1; i < N - 1; i++)
                for (int j = 1 + (i + colour) % 2; j < N - 1; j += 2)
                    grid[i][j] =
                        0.25 * (grid[i - 1][j] + grid[i + 1][j] + grid[i][j - 1] + grid[i][j + 1]);
}
