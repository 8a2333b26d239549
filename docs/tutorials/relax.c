void relax(double u[1000][1000]) {
    for (int t = 0; t < 40; t++)
        for (int i = 1; i < 999; i++)
            for (int j = 1; j < 999; j++)
                u[i][j] = (u[i - 1][j] + u[i][j - 1] + u[i][j + 1] + u[i + 1][j]) / 4;
}
