// Curves with a squared-exponential residual, each at its own time points:
//
//   y_i ~ Normal(B_i a, S_i),   a[j] ~ Normal(0, sd[j])
//
// with a integrated out. A rough coefficient's sd is multiplied by its curve's tau. With
// P = diag(1 / sd^2) + sum of B_i' S_i^-1 B_i and b = sum of B_i' S_i^-1 y_i,
//
//   -2 log p = sum of (log|S_i| + y_i' S_i^-1 y_i) + log|P| + 2 sum of log sd - b' P^-1 b
//
// Curves that share their time points arrive rotated into a few series that carry the design,
// and spare ones that carry only residual.
//
// The sums over the curves depend, but for a factor alpha^2, on two parameters alone. Where they are costly,
// they arrive as Chebyshev series in those two, and there are no curves.
functions {
  #include functions/priors.stan
  #include functions/covariance.stan
  #include functions/chebyshev.stan
}
data {
  int<lower=0> n_series;
  int<lower=1> n_coefficients;
  int<lower=0> n_tau;
  array[n_series] int<lower=1> n_points;
  array[n_series] int<lower=1> n_curves;  // how many curves the series stands for
  array[n_series] int<lower=0> n_spare;
  array[sum(n_points)] vector[2] place;
  matrix[sum(n_points), n_coefficients + 1] table;  // B_i beside y_i
  int<lower=0> n_spare_values;
  vector[n_spare_values] spare;

  int<lower=0> n_terms;  // of the Chebyshev series, in each parameter; 0 where the curves are given
  int<lower=0> n_values;
  vector[2] box_centre;  // of log_excess and log_ratio: the series holds within this box
  vector<lower=0>[2] box_half_width;
  // At alpha = 1: the upper triangle of the products, row by row, and then half the log determinant.
  matrix[choose(n_coefficients + 2, 2) + 1, n_terms * n_terms] chebyshev_weights;

  vector<lower=0>[n_coefficients] coefficient_sd;
  array[n_coefficients] int<lower=0, upper=n_tau> tau_of;  // 0 where the sd is fixed
  real<lower=0> rho_floor;
  matrix[4, 3] prior;  // alpha, rho, sigma, tau
  int<lower=0, upper=1> prior_only;
}
transformed data {
  int Q = n_coefficients;
  array[Q + 1, Q + 1] int place_in_triangle;
  {
    int place_so_far = 0;
    for (i in 1:(Q + 1)) {
      for (j in i:(Q + 1)) {
        place_so_far += 1;
        place_in_triangle[i, j] = place_so_far;
        place_in_triangle[j, i] = place_so_far;
      }
    }
  }
  array[(Q + 1) * (Q + 1)] int from_triangle = to_array_1d(place_in_triangle);
}
parameters {
  real log_total;
  real log_excess;  // of rho over its floor
  real log_ratio;
  vector[n_tau] log_tau;
}
model {
  real log_alpha = log_smooth_sd(log_total, log_ratio);
  real log_sigma = log_alpha + log_ratio;
  real log_rho = log(rho_floor + exp(log_excess));
  log_alpha ~ log_scale(prior[1]);
  log_rho ~ log_scale(prior[2]);
  target += log_excess - log_rho;
  log_sigma ~ log_scale(prior[3]);
  for (j in 1:n_tau) log_tau[j] ~ log_scale(prior[4]);

  if (!prior_only) {
    vector[n_tau + 1] log_factor = append_row(0, log_tau);
    vector[Q] log_sd;
    matrix[Q + 1, Q + 1] products;  // the sum of [B_i y_i]' S_i^-1 [B_i y_i]

    if (n_terms > 0) {
      vector[2] x = ([log_excess, log_ratio]' - box_centre) ./ box_half_width;
      vector[2] inside = fmin(fmax(x, -1), 1);
      vector[rows(chebyshev_weights)] sums
        = chebyshev_weights * to_vector(chebyshev(inside[2], n_terms) * chebyshev(inside[1], n_terms)');
      products = to_matrix((sums * exp(-2 * log_alpha))[from_triangle], Q + 1, Q + 1);
      target += -sums[rows(sums)] - n_values * log_alpha;
      // A wall. The caller refuses a run that passes it.
      target += -100 * dot_self(x - inside);
    } else {
      real alpha = exp(log_alpha);
      real rho = exp(log_rho);
      real noise_variance = exp(2 * log_sigma) + 1e-9 * square(alpha);
      matrix[rows(table), Q + 1] white;
      int row = 1;
      int value = 1;

      for (s in 1:n_series) {
        int k = n_points[s];
        matrix[k, k] root = kernel_root(segment(place, row, k), alpha, rho, noise_variance);
        target += -n_curves[s] * half_log_det(root);
        if (n_spare[s] == 0) {
          white[row:(row + k - 1)] = mdivide_left_tri_low(root, block(table, row, 1, k, Q + 1));
        } else {
          int size = k * n_spare[s];
          matrix[k, Q + 1 + n_spare[s]] both = mdivide_left_tri_low(
            root, append_col(block(table, row, 1, k, Q + 1), to_matrix(segment(spare, value, size), k, n_spare[s])));
          white[row:(row + k - 1)] = both[:, 1:(Q + 1)];
          target += -0.5 * dot_self(to_vector(both[:, (Q + 2):]));
          value += size;
        }
        row += k;
      }
      products = crossprod(white);
    }
    for (j in 1:Q) log_sd[j] = log(coefficient_sd[j]) + log_factor[tau_of[j] + 1];

    matrix[Q, Q] precision_root = cholesky_decompose(add_diag(products[1:Q, 1:Q], exp(-2 * log_sd)));
    real explained = dot_self(mdivide_left_tri_low(precision_root, products[1:Q, Q + 1]));
    target += -half_log_det(precision_root) - sum(log_sd) - 0.5 * (products[Q + 1, Q + 1] - explained);
  }
}
