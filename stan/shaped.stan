// Outcomes whose likelihood has a shape of its own, or a linear predictor for each class:
//
//   [shape, weights] = centre + mixing [fixed_raw, field]
//   eta = offset + design weights
//   field ~ Normal(0, sum over blocks of scale[b]^2 G_b)
//
// As in glm.stan, the log likelihood is about score' field - field' field / 2, and the sampler moves in
// coordinates where the posterior that this gives is standard normal at every scale.
// With family 0 that approximation is itself the likelihood, and only the scales are sampled.
functions {
  #include functions/priors.stan
  #include functions/covariance.stan

  /** The cuts between ordered classes. They average zero, since eta has an intercept. */
  vector cuts_of(vector log_gaps) {
    vector[rows(log_gaps) + 1] cuts = cumulative_sum(append_row(0, exp(log_gaps)));
    return cuts - mean(cuts);
  }

  /**
   * Log probability of an event within a stretch of time, for rows that have reached its start.
   *
   * @param start, end  the log cumulative hazards there
   */
  real log_event_between(vector start, vector end) {
    return sum(log1m_exp(-exp(log_diff_exp(end, start))));
  }
}
data {
  int<lower=0, upper=4> family;  // 1 negative binomial, 2 ordinal, 3 categorical, 4 survival
  int<lower=0> n_rows;
  array[n_rows] int<lower=0> y;
  vector[n_rows] eta_offset;
  int<lower=0> n_columns;
  matrix[n_rows, n_columns] design;
  int<lower=1> n_free;  // linear predictors
  int<lower=1> n_etas;
  matrix[n_free, n_etas] contrasts;
  int<lower=0> n_shape;
  vector[n_shape] shape_centre;
  matrix[n_shape, n_shape] shape_root;
  // Times, whose log cumulative hazard is piecewise linear in log time. y is 1 for an event that is not tied.
  matrix[family == 4 ? n_rows : 0, n_shape] spans;  // the log time that each row survives in each piece
  vector[family == 4 ? n_rows : 0] log_exposure;  // far below 0 for a row that is not known to survive any time
  vector[family == 4 ? n_shape : 0] n_events;  // in each piece, that are not tied
  int<lower=0> n_tied;
  array[n_tied] int<lower=1> tied;
  matrix[n_tied, n_shape] tied_spans;  // up to the time by which each had its event

  int<lower=0> n_fixed;  // the first coefficients, which are standard normal
  int<lower=1> n_directions;
  vector[n_shape + n_columns * n_free] centre;
  matrix[n_shape + n_columns * n_free, n_fixed + n_directions] mixing;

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
transformed data {
  int n_sampled = family ? n_directions : 0;
}
parameters {
  vector[n_tau] log_tau;
  vector[n_windows] window;
  vector[n_fixed] fixed_raw;
  vector[n_sampled] field_raw;
}
transformed parameters {
  vector[n_sampled] field;
  real log_field;  // its prior with the Jacobian; or, with family 0, the likelihood with the field integrated out
  {
    vector[n_blocks] variance = exp(2 * (loading * append_row(log_tau, window)));
    if (coupled) {
      matrix[n_directions, n_directions] root = block_root(gram, n_directions, variance, 1e-9);
      matrix[n_directions, n_directions] gain = cholesky_decompose(add_diag(crossprod(root), 1));
      vector[n_directions] pull = mdivide_left_tri_low(gain, (score' * root)');
      if (family) {
        row_vector[n_directions] standard = mdivide_right_tri_low((pull + field_raw)', gain);
        field = root * standard';
        log_field = -0.5 * dot_self(standard) - half_log_det(gain);
      } else {
        log_field = 0.5 * dot_self(pull) - half_log_det(gain);
      }
    } else {
      vector[n_directions] root = sqrt(gram * variance);
      vector[n_directions] gain = sqrt(1 + square(root));
      vector[n_directions] pull = root .* score ./ gain;
      if (family) {
        vector[n_directions] standard = (pull + field_raw) ./ gain;
        field = root .* standard;
        log_field = -0.5 * dot_self(standard) - sum(log(gain));
      } else {
        log_field = 0.5 * dot_self(pull) - sum(log(gain));
      }
    }
  }
}
model {
  for (j in 1:n_tau) log_tau[j] ~ log_scale(tau_prior[j]);
  window ~ std_normal();
  if (!prior_only) target += log_field;

  if (family) {
    vector[rows(centre)] coefficients = centre + mixing * append_row(fixed_raw, field);
    vector[n_columns * n_free] weights = tail(coefficients, n_columns * n_free);
    vector[n_shape] shape;
    if (n_shape) shape = shape_centre + shape_root * head(coefficients, n_shape);
    head(coefficients, n_fixed) ~ std_normal();

    if (family == 1) {
      // Beyond a dispersion of 1e7, Poisson's to all purposes, rounding would swamp the density and trap a chain.
      y ~ neg_binomial_2_log_glm(design, eta_offset, weights, inv(exp(2 * shape[1]) + 1e-7));
    } else if (family == 2) {
      y ~ ordered_logistic(eta_offset + design * weights, cuts_of(shape));
    } else if (family == 3) {
      y ~ categorical_logit_glm(design, zeros_vector(n_etas), to_matrix(weights, n_columns, n_free, 0) * contrasts);
    } else {
      vector[n_rows] eta = eta_offset + design * weights;
      vector[n_rows] log_survived = eta + spans * exp(shape) + log_exposure;
      y ~ poisson_log(log_survived);
      target += dot_product(n_events, shape);
      if (n_tied) target += log_event_between(log_survived[tied], eta[tied] + tied_spans * exp(shape));
    }
  }
}
