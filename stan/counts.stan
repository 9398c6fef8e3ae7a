// The scales of random walks of a log rate or of log odds. The walks themselves are integrated out.
//
// About its mode the likelihood of a walk is normal. In directions where both it and the prior are
// independent, a direction with this score and information adds
//
//   (tau^2 score^2 / (1 + tau^2 information) - log(1 + tau^2 information)) / 2
functions {
  #include functions/priors.stan
}
data {
  int<lower=1> n_walks;
  int<lower=1> n_directions;
  array[n_directions] int<lower=1, upper=n_walks> walk;
  vector[n_directions] score;
  vector<lower=0>[n_directions] information;
  row_vector[3] prior;
}
parameters {
  vector[n_walks] log_tau;
}
model {
  vector[n_directions] variance = exp(2 * log_tau)[walk];
  vector[n_directions] gain = 1 + variance .* information;

  for (w in 1:n_walks) {
    log_tau[w] ~ log_scale(prior);
  }
  target += (dot_product(square(score), variance ./ gain) - sum(log(gain))) / 2;
}
