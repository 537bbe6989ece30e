"""Proofs of the BIC optimum on 27 to 56 variables, beside GOBNILP's recorded figures.

Those are for `mdlstudy sample NET --rows 1000 --seed 1`: GOBNILP (C, 2019, on SCIP 7) on one core
of another two-core machine, with scoring. Other seeds have no peer.
"""

import sys
from functools import partial

from measure import Measurement, benchmark_call, measure_added_mb, time_call, time_command

import mdlstudy

GOBNILP_RESULTS = {  # the optimum in bits, and the seconds, with at most 4 parents
    "insurance": (20_947.87, 2.1),
    "water": (19_440.72, 3.5),
    "alarm": (16_729.84, 9.2),
    "hailfinder": (76_827.05, 90),
}
GOBNILP_SEED = 1
SEEDS = (GOBNILP_SEED, 101, 102)

learn = partial(mdlstudy.learn, criterion="bic", threads=1, probabilities=False)


def run_benchmarks():
    load_kernels()
    for seed in SEEDS:
        for network_name in GOBNILP_RESULTS:
            yield from measure_proof_and_default(network_name, seed)
    for seed in SEEDS[:2]:
        yield measure_unlimited_proof(seed)
    yield measure_rejection()


def load_kernels():
    learn(mdlstudy.sample("insurance", rows=100), search="exact", max_parents=2)


def measure_proof_and_default(network_name, seed):
    frame = mdlstudy.sample(network_name, rows=1000, seed=seed)
    label = f"{network_name}, 1,000 rows, seed {seed}"
    prove = partial(learn, frame, search="exact", max_parents=4)
    peer_seconds = peak_mb = None
    if seed == GOBNILP_SEED:
        proof = benchmark_call(prove)
        optimum, peer_seconds = GOBNILP_RESULTS[network_name]
        assert abs(proof.result.bits - optimum) < 0.01
        peak_mb = measure_added_mb(prove)
    else:
        proof = time_call(prove)
    assert proof.result.optimal
    yield Measurement(
        "exact search",
        "Python",
        f"{label}, at most 4 parents",
        proof.seconds,
        peak_mb=peak_mb,
        peer="GOBNILP",
        peer_seconds=peer_seconds,
        note=f"{proof.result.bits:,.2f} bits",
    )
    default = time_call(partial(learn, frame))
    note = f"{default.result.bits - proof.result.bits:z.2f} bits above that"
    if default.result.optimal:
        note += ", proven"
    yield Measurement("default search", "Python", label, default.seconds, note=note)


def measure_unlimited_proof(seed):
    """Run `print_unlimited_proof` in a separate process, to measure its peak memory."""
    run = time_command([sys.executable, __file__, seed])
    seconds, bits = map(float, run.result.split())
    label = f"insurance, 1,000 rows, seed {seed}, no parent limit"
    note = f"{bits:,.2f} bits; memory of the whole process"
    return Measurement("exact search", "Python", label, seconds, run.peak_mb, note=note)


def print_unlimited_proof(seed):
    load_kernels()
    frame = mdlstudy.sample("insurance", rows=1000, seed=seed)
    run = time_call(partial(learn, frame, search="exact"))
    assert run.result.optimal
    print(run.seconds, run.result.bits)


def measure_rejection():
    frame = mdlstudy.sample("hailfinder", rows=1000, seed=1)

    def expect_limit_error():
        try:
            learn(frame, criterion="bdeu", search="exact")
        except mdlstudy.LimitError:
            return
        raise AssertionError("the search did not raise LimitError")

    label = "hailfinder, 1,000 rows, bdeu, no parent limit"
    seconds = benchmark_call(expect_limit_error, min_runs=2).seconds
    return Measurement("exact search refused", "Python", label, seconds)


if __name__ == "__main__":
    print_unlimited_proof(int(sys.argv[1]))
