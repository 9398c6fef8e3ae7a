/**
 * Cholesky factor of S[s,t] = alpha^2 exp(-|s - t|^2 / (2 rho^2)) + noise_variance [s = t].
 *
 * @param place  the time points as places in the plane: on a line, or on a circle for a cyclic axis
 */
matrix kernel_root(data array[] vector place, real alpha, real rho, real noise_variance) {
  return cholesky_decompose(add_diag(gp_exp_quad_cov(place, alpha, rho), noise_variance));
}

/**
 * Cholesky factor of the sum over blocks of variance[b] G_b, plus noise_variance I.
 *
 * @param gram  a column for each block, holding its size x size matrix G_b
 */
matrix block_root(data matrix gram, int size, vector variance, real noise_variance) {
  return cholesky_decompose(add_diag(to_matrix(gram * variance, size, size), noise_variance));
}

/** Half the log determinant of root root', for a triangular root. */
real half_log_det(matrix root) {
  return sum(log(diagonal(root)));
}

/**
 * log(alpha), from the logs of total = sqrt(alpha^2 + sigma^2) and ratio = sigma / alpha.
 *
 * Noisy curves fix the total and little else, which is a bent ridge in alpha and sigma but a straight one here.
 * The Jacobian is 1.
 */
real log_smooth_sd(real log_total, real log_ratio) {
  return log_total - 0.5 * log1p_exp(2 * log_ratio);
}
