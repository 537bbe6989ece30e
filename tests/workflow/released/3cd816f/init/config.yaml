# Every random draw follows from this seed and from what is being drawn, so studies with the same
# truths see the same samples.
seed: 1999

# A study compares ways of learning a network, on samples of true networks or on real tables.
# `snakemake NAME` builds results/tables/NAME.csv, its summaries and the figures in figures/NAME/.
#
# What to learn from. Either all of these:
#   truths          {networks: [alarm, mine.bif, "nets/*.bif"]}, or random ones:
#                   {variables: 10, count: 100}, which are the paper's unless you add
#                   states: 3 or [2, 4], edges: 15, max_parents: 3, concentration: 0.5, tables: tree;
#                   whole_cycles: true rounds the count up, so that each edge count is as common
#   sample_sizes    rows in a sample
#   replicates      samples for each truth and size
# or these:
#   data            [survey.csv, "tables/*.csv", car, {file: trial.csv, na: ["-99"]}]
#   folds           each is held out in turn (default 5)
# What to compare:
#   criteria        mdl, loglik, bic, aic, k2, bdeu, fnml, qnml, loo, mdl_tree, mdl_default,
#                   adaptive; averages of networks: mixture, mixture(of=adaptive);
#                   your own: "mine.py:name"; with options, in quotes: "bic(fit=kt)";
#                   with a list, one for each value: "mdl(data_weight=[2, 4])"
#   learners        functions of your own, from a DataFrame to a graph: "mine.py:pc(alpha=0.01)"
#   baselines       independent, complete, chow_liu, min, max and true_structure; min and max need
#                   `candidates: all` or a number; by default all that apply but true_structure,
#                   and for `data`, independent and chow_liu
# How criteria search:
#   candidates      a number (sampled DAGs), `all` (exact search), `local`, or `auto` (the default)
#   max_parents     a limit for every candidate
#   max_cells       a limit on the size of a candidate's tables; needs `data`, `local` or `auto`
#   candidate_sets  repeat with this many sets of sampled candidates (default 1)
#   shakes          the effort of local search, for each variable (default 12)
# Also:
#   sweep           repeat the study for each value of any key but folds: {truths.edges: [10, 20, 30]}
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
  stochastic:
    truths: {variables: 10, count: 100}
    sample_sizes: [32, 128, 512]
    replicates: 10
    candidates: 100
    criteria: [mdl]

  # A study of your own: remove the # signs, then run `snakemake mine`.
  # mine:
  #   truths: {networks: [asia, sachs]}  # standard networks need mdlstudy's extra `data`
  #   sample_sizes: [100, 1000]
  #   replicates: 5
  #   candidates: all
  #   criteria: [mdl, bic, k2]
