// The kernel model as it is written, with every coefficient a parameter.
// Tests and benchmarks hold ../kernel.stan against it.
data {
  int<lower=1> n_curves;
  int<lower=1> n_points;
  int<lower=1> n_coefficients;
  array[n_points] real t;
  matrix[n_points, n_coefficients] B;
  array[n_curves] vector[n_points] y;
}
parameters {
  vector[n_coefficients] a;
  real<lower=0> alpha;
  real<lower=0> rho;
  real<lower=0> sigma;
}
model {
  matrix[n_points, n_points] S = add_diag(gp_exp_quad_cov(t, alpha, rho), square(sigma));
  a ~ normal(0, 0.1);
  alpha ~ normal(0, 0.1);
  rho ~ gamma(5, 15);
  sigma ~ gamma(2, 10);
  y ~ multi_normal_cholesky(B * a, cholesky_decompose(S));
}
