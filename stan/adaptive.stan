// Curves whose covariance is centred on a kernel:
//
//   y_i ~ Normal(mu, Sigma),   mu flat,   Sigma ~ InverseWishart(delta + D - 1, delta (I (x) S))
//
// Each group has its own mu and Sigma, and both are integrated out. With R'R a group's residual
// scatter on nu degrees of freedom, it adds
//
//   lmgamma_nu((delta + nu + D - 1) / 2) - lmgamma_nu((delta + nu - 1) / 2)
//     - nu / 2 log|delta S| - (delta + nu + D - 1) / 2 log|I + R (delta S)^-1 R'|
functions {
  #include functions/priors.stan
  #include functions/covariance.stan
}
data {
  int<lower=1> n_points;
  int<lower=1> n_channels;
  int<lower=1> n_groups;
  array[n_points] vector[2] place;
  array[n_groups] int<lower=1> n_rows;  // of each group's R
  array[n_groups] int<lower=1> nu;
  matrix[n_points, n_channels * sum(n_rows)] residuals;  // a column for each channel of each row
  real<lower=0> variance_floor;
  real<lower=0> rho_floor;
  matrix[4, 3] prior;  // alpha, rho, sigma, delta
}
transformed data {
  int D = n_points * n_channels;
}
parameters {
  real log_total;
  real log_excess;  // of rho over its floor
  real log_ratio;
  real log_delta;
}
model {
  real log_alpha = log_smooth_sd(log_total, log_ratio);
  real log_sigma = log_alpha + log_ratio;
  real log_rho = log(rho_floor + exp(log_excess));
  real delta = exp(log_delta);
  real noise_variance = delta * (exp(2 * log_sigma) + variance_floor) + variance_floor;
  matrix[n_points, n_points] root = kernel_root(place, exp(log_alpha + log_delta / 2), exp(log_rho), noise_variance);
  matrix[n_points, cols(residuals)] white = mdivide_left_tri_low(root, residuals);
  int first = 1;

  log_alpha ~ log_scale(prior[1]);
  log_rho ~ log_scale(prior[2]);
  target += log_excess - log_rho;
  log_sigma ~ log_scale(prior[3]);
  log_delta ~ log_scale(prior[4]);

  target += -sum(nu) * n_channels * half_log_det(root);
  for (g in 1:n_groups) {
    int width = n_channels * n_rows[g];
    real power = delta + nu[g] + D - 1;
    matrix[D, n_rows[g]] own = to_matrix(block(white, 1, first, n_points, width), D, n_rows[g]);
    // The ratio of gamma functions is symmetric in nu and D, so the shorter product serves.
    int shorter = min(nu[g], D);
    target += lmgamma(shorter, power / 2) - lmgamma(shorter, (delta + shorter - 1) / 2);
    target += -power * half_log_det(cholesky_decompose(add_diag(crossprod(own), 1)));
    first += width;
  }
}
