// A Gaussian response on blocks of coefficients, each block with a scale of its own:
//
//   y = sum over blocks of scale[b] F_b u_b + sigma e,   u_b and e standard normal
//
// with every u_b integrated out. A block is a coefficient curve, or one window of it.
// y arrives rotated into three kinds of directions, with the unpenalised terms projected out:
// coupled ones, which keep their whole covariance within each of a few sets; separate ones, which
// keep their variances; and those that no block reaches, of which only the sum of squares matters.
functions {
  #include functions/priors.stan
  #include functions/covariance.stan
}
data {
  int<lower=1> n_blocks;
  int<lower=1> n_tau;
  int<lower=0> n_windows;
  matrix[n_blocks, n_tau + n_windows] loading;  // log scale = loading * [log_tau, window]
  matrix[n_tau, 3] tau_prior;

  int<lower=0> n_sets;
  array[n_sets] int<lower=1> set_size;
  int<lower=0> n_pairs;  // the sum of the squared sizes
  matrix[n_pairs, n_blocks] gram;  // F_b F_b' within each set, set after set
  vector[sum(set_size)] y_coupled;
  int<lower=0> n_separate;
  matrix[n_separate, n_blocks] power;  // the diagonal of F_b F_b'
  vector[n_separate] y_separate;
  int<lower=0> n_unreached;
  real<lower=0> unreached_squares;

  int<lower=0, upper=1> n_sigma;  // 0 where the noise is known
  real<lower=0> known_variance;
  row_vector[3] sigma_prior;

  // How well each ratio of tau to sigma predicts rows that are left out, as a log likelihood.
  int<lower=0> n_ratios;
  vector[n_ratios] log_ratio;
  vector[n_ratios] ratio_score;
  real<lower=0> ratio_spacing;

  int<lower=0, upper=1> prior_only;
}
parameters {
  vector[n_tau] log_tau;
  vector[n_windows] window;
  vector[n_sigma] log_sigma;
}
model {
  for (j in 1:n_tau) log_tau[j] ~ log_scale(tau_prior[j]);
  for (j in 1:n_sigma) log_sigma[j] ~ log_scale(sigma_prior);
  window ~ std_normal();

  if (!prior_only) {
    vector[n_blocks] variance = exp(2 * (loading * append_row(log_tau, window)));
    real noise_variance = known_variance + sum(exp(2 * log_sigma));
    int pair = 1;
    int first = 1;
    for (size in set_size) {
      matrix[size, size] root = block_root(block(gram, pair, 1, size * size, n_blocks), size, variance, noise_variance);
      target += -half_log_det(root) - 0.5 * dot_self(mdivide_left_tri_low(root, segment(y_coupled, first, size)));
      pair += size * size;
      first += size;
    }
    if (n_separate > 0) y_separate ~ normal(0, sqrt(power * variance + noise_variance));
    if (n_sigma) target += -0.5 * (n_unreached * log(noise_variance) + unreached_squares / noise_variance);
    if (n_ratios > 0) {
      // A weighted mean of the nearest scores, which unlike straight lines between them has a smooth gradient.
      vector[n_ratios] distance = (log_ratio - (mean(log_tau) - 0.5 * log(noise_variance))) / ratio_spacing;
      target += dot_product(softmax(-square(distance)), ratio_score);
    }
  }
}
