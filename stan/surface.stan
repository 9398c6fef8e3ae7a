// The size of each coefficient surface, over that of the errors. The surfaces and the errors' sizes are integrated out.
//
// The response is rotated to its principal components, and each predictor to directions in which both the
// likelihood and the prior are independent. A component then adds its weight times
//
//   -(sum(log(gain)) + dof log(rest + sum(squares / gain))) / 2,    gain = 1 + tau^2 information
functions {
  #include functions/priors.stan
}
data {
  int<lower=1> n_surfaces;
  int<lower=1> n_components;
  int<lower=1> n_directions;
  real<lower=0> dof;
  vector<lower=0>[n_components] weight;
  array[n_surfaces] vector<lower=0>[n_directions] information;
  array[n_surfaces] matrix<lower=0>[n_components, n_directions] squares;
  array[n_surfaces] vector<lower=0>[n_components] rest;
  array[n_surfaces] row_vector[3] prior;
}
parameters {
  vector[n_surfaces] log_tau;
}
model {
  for (f in 1:n_surfaces) {
    vector[n_directions] gain = 1 + exp(2 * log_tau[f]) * information[f];
    vector[n_components] unexplained = rest[f] + squares[f] * inv(gain);

    log_tau[f] ~ log_scale(prior[f]);
    target += -(sum(weight) * sum(log(gain)) + dof * dot_product(weight, log(unexplained))) / 2;
  }
}
