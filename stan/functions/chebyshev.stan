/** The first n Chebyshev polynomials at x, for n of at least 2. */
vector chebyshev(real x, int n) {
  vector[n] polynomial;
  polynomial[1] = 1;
  polynomial[2] = x;
  for (j in 3:n) polynomial[j] = 2 * x * polynomial[j - 1] - polynomial[j - 2];
  return polynomial;
}
