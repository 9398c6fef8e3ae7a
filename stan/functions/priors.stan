/**
 * Log density of log(x), where the positive scale x has the given prior.
 *
 * @param log_x  the logarithm of the scale
 * @param prior  [family, first argument, second argument]. The families are
 *               1 lognormal, 2 normal, 3 gamma, 4 Cauchy and 5 inverse gamma.
 *               The normal and the Cauchy are cut at zero, and not renormalised.
 */
real log_scale_lpdf(real log_x, data row_vector prior) {
  if (prior[1] == 1) return normal_lpdf(log_x | prior[2], prior[3]);
  if (prior[1] == 2) return normal_lpdf(exp(log_x) | prior[2], prior[3]) + log_x;
  if (prior[1] == 3) return gamma_lpdf(exp(log_x) | prior[2], prior[3]) + log_x;
  if (prior[1] == 4) return cauchy_lpdf(exp(log_x) | prior[2], prior[3]) + log_x;
  return inv_gamma_lpdf(exp(log_x) | prior[2], prior[3]) + log_x;
}
