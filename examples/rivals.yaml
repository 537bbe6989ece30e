# Our two best criteria against four other structure learners, on networks that played no part in
# the design of `adaptive`. It needs causal-learn, pyAgrum and R's bnlearn. docs/structure.md has the results.
#   snakemake rivals --configfile examples/rivals.yaml
studies:
  rivals:
    truths: {networks: [cancer, earthquake, survey, sachs, water, mildew, barley, hailfinder]}
    sample_sizes: [1000]
    replicates: 2
    criteria: [hybrid, adaptive]
    learners:
      - {name: BOSS, function: "examples/peers.py:boss"}
      - {name: GRaSP, function: "examples/peers.py:grasp"}
      - {name: MIIC, function: "examples/peers.py:miic"}
      - {name: tabu, command: "Rscript examples/tabu.R {data} {out}"}
    baselines: []
    metric: shd
    timeout: 120
    on_error: record
    sweep: {corruption: [{}, {noise: 0.05, hidden: 1}]}
