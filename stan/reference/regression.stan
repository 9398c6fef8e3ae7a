// The regression with one step size as it is written, with every coefficient a parameter.
// Tests and benchmarks hold ../regression.stan against it.
data {
  int<lower=1> n_rows;
  int<lower=1> n_points;
  matrix[n_rows, n_points] A;
  matrix[n_points, n_points] Z;  // the second-order random walk, less its straight line
  matrix[n_points, 2] N;  // the straight lines
  vector[n_rows] y;
  real<lower=0> line_sd;
  real<lower=0> tau_scale;
  real<lower=0> sigma_scale;
}
parameters {
  real intercept;
  vector[2] line;
  vector[n_points] u;
  real<lower=0> tau;
  real<lower=0> sigma;
}
transformed parameters {
  vector[n_points] beta = N * line + tau * (Z * u);
}
model {
  line ~ normal(0, line_sd);
  u ~ std_normal();
  tau ~ lognormal(log(tau_scale), 4);
  sigma ~ exponential(1 / sigma_scale);
  y ~ normal(intercept + A * beta, sigma);
}
