"""The options for evidence and interventions, which `query` and `sample` share."""

from click import option

add_given_option = option(
    "--given",
    metavar="EVIDENCE",
    multiple=True,
    help="A known value, as smoke=yes; a range, as 'age>60'; or likelihoods, as "
    "'xray~yes:4,no:1'. Repeatable.",
)
add_do_option = option(
    "--do",
    metavar="VARIABLE=VALUE",
    multiple=True,
    help="Set a variable from outside, whatever its parents. Repeatable.",
)
