// Outcomes on coefficient curves, through a link:
//
//   eta = offset + design [fixed, field]
//   field ~ Normal(0, sum over blocks of scale[b]^2 G_b)
//
// The field's directions are chosen so that, near the mode, the log likelihood is about
// score' field - field' field / 2. The sampler moves in coordinates where the posterior that this
// approximation gives is standard normal at every scale. The likelihood itself is the exact one,
// unless its quadratic expansion is given in place of the rows. The caller then reweights the draws.
functions {
  #include functions/priors.stan
  #include functions/covariance.stan

  /**
   * Log probability of the outcomes, where eta = base + design * weights.
   *
   * @param family  1 Bernoulli with a logit link, 2 Poisson with a log link
   */
  real outcome_lpmf(array[] int y, int family, data matrix design, vector base, vector weights) {
    if (family == 1) return bernoulli_logit_glm_lupmf(y | design, base, weights);
    return poisson_log_glm_lupmf(y | design, base, weights);
  }
}
data {
  int<lower=1> family;
  int<lower=0> n_rows;
  array[n_rows] int<lower=0> y;
  vector[n_rows] eta_offset;
  int<lower=0> n_fixed;
  int<lower=1> n_directions;
  matrix[n_rows, n_fixed + n_directions] design;
  int<lower=0> n_expanded;  // the design's columns where there are no rows, and else 0
  vector[n_expanded] slope;
  matrix[n_expanded, n_expanded] information;

  int<lower=1> n_blocks;
  int<lower=1> n_tau;
  int<lower=0> n_windows;
  matrix[n_blocks, n_tau + n_windows] loading;  // log scale = loading * [log_tau, window]
  matrix[n_tau, 3] tau_prior;
  int<lower=0, upper=1> coupled;  // 0 where every G_b is diagonal
  matrix[coupled ? n_directions * n_directions : n_directions, n_blocks] gram;
  vector[n_directions] score;
  int<lower=0, upper=1> prior_only;
}
parameters {
  vector[n_tau] log_tau;
  vector[n_windows] window;
  vector[n_fixed] fixed;
  vector[n_directions] field_raw;
}
transformed parameters {
  vector[n_directions] field;
  real log_prior;  // of the field, with the Jacobian of the change of coordinates
  {
    vector[n_blocks] variance = exp(2 * (loading * append_row(log_tau, window)));
    int seen = 1 - prior_only;
    if (coupled) {
      matrix[n_directions, n_directions] root = block_root(gram, n_directions, variance, 1e-9);
      matrix[n_directions, n_directions] gain = cholesky_decompose(add_diag(seen * crossprod(root), 1));
      vector[n_directions] centre = mdivide_left_tri_low(gain, (seen * score' * root)');
      row_vector[n_directions] standard = mdivide_right_tri_low((centre + field_raw)', gain);
      field = root * standard';
      log_prior = -0.5 * dot_self(standard) - half_log_det(gain);
    } else {
      vector[n_directions] root = sqrt(gram * variance);
      vector[n_directions] gain = sqrt(1 + seen * square(root));
      vector[n_directions] standard = (seen * root .* score ./ gain + field_raw) ./ gain;
      field = root .* standard;
      log_prior = -0.5 * dot_self(standard) - sum(log(gain));
    }
  }
}
model {
  for (j in 1:n_tau) log_tau[j] ~ log_scale(tau_prior[j]);
  window ~ std_normal();
  fixed ~ std_normal();
  target += log_prior;

  if (!prior_only) {
    vector[n_fixed + n_directions] weights = append_row(fixed, field);
    if (n_rows > 0) y ~ outcome(family, design, eta_offset, weights);
    else target += dot_product(weights, slope - 0.5 * (information * weights));
  }
}
