# Run in a copy of init/ with --configfile. tables/ has the results of commit 3cd816f.
studies:
  exhaustive:
    truths: {count: 3}
    sample_sizes: [32]
    replicates: 2
  swept:
    truths: {variables: 6, count: 2, states: [2, 3], concentration: 0.5}
    sample_sizes: [200]
    replicates: 1
    candidates: 15
    candidate_sets: 2
    criteria: [mdl_tree, "bdeu(ess=[1, 10], fit=kt)"]
    baselines: [true_structure, min]
    sweep: {truths.edges: [3, 8]}
  named:
    truths: {networks: [asia, child]}
    sample_sizes: [100]
    replicates: 1
    candidates: local
    shakes: 2
    max_parents: 2
    criteria: [bic, adaptive, "mixture(of=adaptive)"]
    baselines: [chow_liu]
  real:
    data: [haberman, {file: mammographic, bins: 3}]
    folds: 2
    criteria: [mdl, k2]
