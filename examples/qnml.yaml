# The SHD ranks of Silander, Leppä-aho, Jääsaari and Roos, "Quotient normalized maximum likelihood
# criterion for learning Bayesian network structures" (AISTATS 2018). docs/structure.md has the results.
#   snakemake qnml --configfile examples/qnml.yaml
studies:
  qnml:
    truths: {networks: [asia, cancer, earthquake, sachs, survey]}
    sample_sizes: [10, 1000, 10000]
    replicates: 50
    candidates: all
    criteria: [bic, bdeu, fnml, qnml]
    baselines: []
    metric: shd
    ties: dense
