"""The `kl` command."""

import math

from click import argument

import mdlstudy
from mdlstudy.cli import options
from mdlstudy.cli.json_output import print_json
from mdlstudy.cli.terminal import print_line


@options.create_command(example="alarm learned.json")
@argument("true")
@argument("other")
@options.add_json_option('kl_bits, which is the string "inf" if it is infinite')
def kl(*, true: str, other: str, as_json: bool) -> None:
    """Give the exact KL divergence between two networks.

    TRUE is {network}. OTHER is another, over the same variables.

    KL(TRUE || OTHER) is the number of bits per row that are lost by coding rows from TRUE with
    OTHER. Variables and states are matched by name.
    """
    kl_bits = mdlstudy.kl(true, other)
    if as_json:
        print_json({"kl_bits": kl_bits})
    elif kl_bits == math.inf:
        print_line(f"KL  inf: {other} rules out something that can happen in {true}")
    else:
        print_line(f"KL  {kl_bits:,.6f} bits")
