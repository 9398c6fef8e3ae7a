// Curves whose covariance is centred on a kernel:
//
//   y_i ~ Normal(mu, Sigma),   mu flat,   Sigma ~ InverseWishart(delta + D - 1, delta (I (x) S))
//
// Each group has its own mu and Sigma, and both are integrated out. With R'R a group's residual
// scatter on nu degrees of freedom, it adds
//
//   lmgamma_nu((delta + nu + D - 1) / 2) - lmgamma_nu((delta + nu - 1) / 2)
//     - nu / 2 log|delta S| - (delta + nu + D - 1) / 2 log|I + R (delta S)^-1 R'|
//
// Over all groups, the second line is -(sums[1] + delta sums[2]), where the sums depend on three parameters alone.
// Where they are costly, they arrive as Chebyshev series in those three.
functions {
  #include functions/priors.stan
  #include functions/covariance.stan
  #include functions/chebyshev.stan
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

  array[3] int<lower=0> n_terms;  // of the Chebyshev series, in each parameter; 0 where there is none
  vector[3] box_centre;  // the series holds within this box
  vector<lower=0>[3] box_half_width;
  matrix[2 * n_terms[1] * n_terms[2], n_terms[3]] chebyshev_weights;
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
  // At e^20, Sigma is S to all purposes. Beyond it, rounding would swamp the gamma functions and trap a chain.
  real delta = exp(fmin(log_delta, 20));
  real log_smooth_variance = log(delta) + 2 * log_alpha;  // of delta S
  real noise_variance = delta * (exp(2 * log_sigma) + variance_floor) + variance_floor;
  vector[2] sums;

  log_alpha ~ log_scale(prior[1]);
  log_rho ~ log_scale(prior[2]);
  target += log_excess - log_rho;
  log_sigma ~ log_scale(prior[3]);
  log_delta ~ log_scale(prior[4]);

  if (n_terms[1] > 0) {
    vector[3] at = [log_excess, log(noise_variance) - log_smooth_variance, log_smooth_variance]';
    vector[3] x = (at - box_centre) ./ box_half_width;
    vector[3] inside = fmin(fmax(x, -1), 1);
    // One parameter after the other is summed out.
    vector[2 * n_terms[1] * n_terms[2]] by_two = chebyshev_weights * chebyshev(inside[3], n_terms[3]);
    vector[2 * n_terms[1]] by_one = to_matrix(by_two, 2 * n_terms[1], n_terms[2]) * chebyshev(inside[2], n_terms[2]);
    sums = to_matrix(by_one, 2, n_terms[1]) * chebyshev(inside[1], n_terms[1]);
    // A wall. The caller refuses a run that passes it.
    target += -100 * dot_self(x - inside);
  } else {
    matrix[n_points, n_points] root = kernel_root(place, exp(log_smooth_variance / 2), exp(log_rho), noise_variance);
    matrix[n_points, cols(residuals)] white = mdivide_left_tri_low(root, residuals);
    int first = 1;
    sums = [sum(nu) * n_channels * half_log_det(root), 0]';
    for (g in 1:n_groups) {
      int width = n_channels * n_rows[g];
      matrix[D, n_rows[g]] own = to_matrix(block(white, 1, first, n_points, width), D, n_rows[g]);
      sums += [nu[g] + D - 1, 1]' * half_log_det(cholesky_decompose(add_diag(crossprod(own), 1)));
      first += width;
    }
  }
  target += -sums[1] - delta * sums[2];

  for (g in 1:n_groups) {
    // The ratio of gamma functions is symmetric in nu and D, so the shorter product serves.
    int shorter = min(nu[g], D);
    target += lmgamma(shorter, (delta + nu[g] + D - 1) / 2) - lmgamma(shorter, (delta + shorter - 1) / 2);
  }
}
