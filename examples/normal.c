/* cc examples/normal.c -o normal -lm
 * mlecheck check --command ./normal --family normal
 *
 * With no keywords a request is {"x":[1.5,2.0]}, so it needs no JSON library.
 */
#include <math.h>
#include <stdio.h>

int main(void) {
    while (scanf(" %*[^[]") != EOF && getchar() == '[') {
        double x, first = 0, mean = 0, squares = 0;
        long n = 0;
        do {
            if (scanf("%lf", &x) != 1) return 1;
            /* Welford's update, from the first value, so that an offset costs no digits. */
            if (n++ == 0) first = x;
            double step = x - first - mean;
            mean += step / n;
            squares += step * (x - first - mean);
        } while (getchar() == ',');
        printf("{\"mean\": %.17g, \"sd\": %.17g}\n", first + mean, sqrt(squares / n));
        fflush(stdout);
    }
    return 0;
}
