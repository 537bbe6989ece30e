"""The step that draws or reads a batch of truths."""

from typing import Any

from mdlstudy.simulate.truths import RandomTruths, read_true_network
from mdlstudy.study.execution.arguments import OutputPath
from mdlstudy.study.execution.step import run_step
from mdlstudy.study.storage.truths import write_truths


def main(
    truths_path: OutputPath,
    networks: list[str] | None = None,
    random_truths: dict[str, Any] | None = None,
    index_range: tuple[int, int] = (0, 0),
    seed: int = 0,
) -> None:
    """Write either the named `networks`, or the `random_truths` in the half-open `index_range`."""
    if random_truths:
        generate_truth = RandomTruths(**random_truths).generate_truth
        indices = range(*index_range)
        write_truths(truths_path, ((index, generate_truth(index, seed)) for index in indices))
    else:
        write_truths(truths_path, ((name, read_true_network(name)) for name in networks or ()))


if __name__ == "__main__":
    run_step(main, reads_user_files=True)
