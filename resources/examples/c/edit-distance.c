// Edit distance: the fewest insertions, deletions and replacements between two strings.
#define MIN(a, b) ((a) < (b) ? (a) : (b))

void edit_distance(int m, int n, const char a[m], const char b[n], int cost[m + 1][n + 1]) {
    for (int i = 0; i <= m; i++)
        cost[i][0] = i;
    for (int j = 1; j <= n; j++)
        cost[0][j] = j;
    for (int i = 1; i <= m; i++)
        for (int j = 1; j <= n; j++) {
            int replace = cost[i - 1][j - 1] + (a[i - 1] != b[j - 1]);
            int skip = MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
            cost[i][j] = MIN(replace, skip);
        }
}

void compare_reads(const char a[6000], const char b[8000], int cost[6001][8001]) {
    edit_distance(6000, 8000, a, b, cost);
}
