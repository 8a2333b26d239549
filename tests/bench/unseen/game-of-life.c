// Conway's game of life on a board with a dead border. Odd cells are alive.
#define GENERATIONS 40
#define N 2000

void game_of_life(int board[N][N], int next[N][N]) {
    for (int t = 0; t < GENERATIONS; t++) {
        for (int y = 1; y < N - 1; y++)
            for (int x = 1; x < N - 1; x++) {
                int around = (board[y - 1][x - 1] & 1) + (board[y - 1][x] & 1) +
                             (board[y - 1][x + 1] & 1) + (board[y][x - 1] & 1) +
                             (board[y][x + 1] & 1) + (board[y + 1][x - 1] & 1) +
                             (board[y + 1][x] & 1) + (board[y + 1][x + 1] & 1);
                next[y][x] = around == 3 || (around == 2 && (board[y][x] & 1));
            }
        for (int y = 1; y < N - 1; y++)
            for (int x = 1; x < N - 1; x++)
                board[y][x] = next[y][x];
    }
}
