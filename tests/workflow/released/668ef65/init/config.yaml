# Every random draw follows from this seed and from what is being drawn, so studies with the same
# truths see the same samples.
seed: 1999

# A study is truths x sample sizes x replicates x ways of choosing a structure. `snakemake NAME`
# builds results/tables/NAME.csv, its summaries and the figures in figures/NAME/.
#
#   truths          {variables: 10, count: 100} for random binary networks, or
#                   {networks: [alarm, path/to/mine.bif]}
#   sample_sizes    rows in a sample
#   replicates      samples for each truth and size
#   candidates      a number (sampled DAGs), `all` (exact search) or `local` (local search)
#   criteria        mdl, loglik, bic, aic, k2, bdeu, fnml, qnml, loo, mdl_tree, mdl_default, mixture;
#                   with options, in quotes: "mdl(data_weight=4)"; your own: "my_criteria.py:name"
# Optional:
#   max_parents     a limit for every candidate
#   candidate_sets  repeat with this many sets of sampled candidates (default 1)
#   shakes          the effort of local search, for each variable (default 12)
#   batch_size      truths in one job; it never changes a result
#   seed            in place of the one above
studies:
  # The paper's five-variable study: figure 2.
  exhaustive:
    truths: {variables: 5, count: 30}
    sample_sizes: [8, 16, 32, 64, 128]
    replicates: 10
    candidates: all
    criteria: [mdl]

  # The paper's ten-variable study: figures 3 to 8.
  stochastic: &stochastic
    truths: {variables: 10, count: 100}
    sample_sizes: [32, 128, 512]
    replicates: 10
    candidates: 100
    criteria: [mdl]

  # A study of your own: remove the # signs, then run `snakemake mine`.
  # mine:
  #   truths: {networks: [asia, sachs]}
  #   sample_sizes: [100, 1000]
  #   replicates: 5
  #   candidates: all
  #   criteria: [mdl, bic, k2]
