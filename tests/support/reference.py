"""The method, written literally and slowly: dictionaries, the full joint, one structure at a time.

Nothing here imports the package. A row is a tuple of states, and a structure is a tuple of parent
tuples. A table maps every parent configuration to a list with an entry for each state of the child.
As in docs/method.md, r is the child's arity, q the number of configurations, and d the bits of one
parameter.
"""

from collections import Counter
from functools import cache
from itertools import combinations, permutations, product
from math import ceil, comb, e, lgamma, log, log2, prod
from typing import NamedTuple

_TOLERANCE = 1e-9
_LOCAL_STRUCTURE_CRITERIA = ("mdl_tree", "mdl_default")

# Counts and simple code lengths


def enumerate_configurations(arities, variables):
    return list(product(*(range(arities[variable]) for variable in variables)))


def get_configuration(row, parents):
    return tuple(row[parent] for parent in parents)


def count_table(rows, arities, child, parents):
    table = {
        configuration: [0] * arities[child]
        for configuration in enumerate_configurations(arities, parents)
    }
    for row in rows:
        table[get_configuration(row, parents)][row[child]] += 1
    return table


def pool_counts(table, configurations, arity):
    """Sum the counts in `table` over `configurations`."""
    return [
        sum(table[configuration][state] for configuration in configurations)
        for state in range(arity)
    ]


def normalize(weights):
    return [weight / sum(weights) for weight in weights]


def compute_laplace_bits(counts):
    probabilities = estimate_laplace(counts)
    return -sum(count * log2(p) for count, p in zip(counts, probabilities, strict=True))


def compute_likelihood_bits(counts):
    return -sum(count * log2(count / sum(counts)) for count in counts if count)


def compute_leave_one_out_bits(counts):
    return -sum(count * log2(count / (sum(counts) - 1 + len(counts))) for count in counts if count)


def compute_dirichlet_bits(counts, pseudocounts):
    """Compute −log2 of the marginal likelihood of `counts` under Dirichlet(`pseudocounts`)."""
    nats = lgamma(sum(counts) + sum(pseudocounts)) - lgamma(sum(pseudocounts))
    for count, pseudocount in zip(counts, pseudocounts, strict=True):
        nats -= lgamma(count + pseudocount) - lgamma(pseudocount)
    return nats / log(2)


def compute_table_bits(count_rows, means, concentration):
    """Code each of `count_rows` under a Dirichlet prior with its own mean."""
    return sum(
        compute_dirichlet_bits(counts, [concentration * p for p in mean])
        for counts, mean in zip(count_rows, means, strict=True)
    )


def compute_prequential_bits(rows, arities, child, parents):
    """Code each row with the Laplace table of the rows before it."""
    cell_counts = Counter()
    totals = Counter()
    bits = 0.0
    for row in rows:
        configuration = get_configuration(row, parents)
        cell = (configuration, row[child])
        bits -= log2((cell_counts[cell] + 1) / (totals[configuration] + arities[child]))
        cell_counts[cell] += 1
        totals[configuration] += 1
    return bits


@cache
def compute_nml_normalizer(draw_count, outcome_count):
    """Compute C(m, s) by Kontkanen and Myllymäki's recurrence."""
    m = draw_count
    if m == 0 or outcome_count == 1:
        return 1.0
    previous = 1.0
    current = sum(comb(m, k) * k**k * (m - k) ** (m - k) / m**m for k in range(m + 1))
    for s in range(3, outcome_count + 1):
        previous, current = current, current + m / (s - 2) * previous
    return current


def compute_regret(draw_count, outcome_count):
    return log2(compute_nml_normalizer(draw_count, outcome_count))


# Estimators


def estimate_laplace(counts):
    return [(count + 1) / (sum(counts) + len(counts)) for count in counts]


def estimate_row(estimator, counts, configuration_count):
    """Estimate one row of a table that has `configuration_count` rows."""
    cell_count = configuration_count * len(counts)
    smooth_count = {
        "laplace": lambda count: count + 1,
        "kt": lambda count: count + 1 / 2,
        "bdeu": lambda count: count + 1 / cell_count,
        "bdeu(ess=7)": lambda count: count + 7 / cell_count,
        # The maximised likelihood with one more observation.
        "snml": lambda count: (count + 1) ** (count + 1) / count**count,
    }[estimator]
    return normalize([smooth_count(count) for count in counts])


def compute_state_similarity(state, other_state, arity, bandwidth):
    """Weigh two states by their distance, or only by their equality if `bandwidth` is 0."""
    if bandwidth:
        return e ** (-abs(state - other_state) / (bandwidth * arity**0.5))
    return 1 if state == other_state else 0.2


def compute_neighbor_mean(table, parent_arities, r, configuration, bandwidth, marginal_weight):
    """Compute a prior mean for `configuration`, from the other rows of `table`."""
    marginal = [0.5] * r
    neighbor_sums = [0.0] * r
    for other_configuration, counts in table.items():
        if other_configuration == configuration:
            continue
        state_pairs = zip(configuration, other_configuration, parent_arities, strict=True)
        similarity = prod(
            compute_state_similarity(state, other_state, arity, bandwidth)
            for state, other_state, arity in state_pairs
        )
        for state, count in enumerate(counts):
            marginal[state] += count**0.5
            neighbor_sums[state] += similarity * count**0.5
    if bandwidth:
        neighbor_sums = [
            sum(
                compute_state_similarity(state, other_state, r, 0.7 * bandwidth) * neighbor_sum
                for other_state, neighbor_sum in enumerate(neighbor_sums)
            )
            for state in range(r)
        ]
    marginal = normalize(marginal)
    return normalize(
        [neighbor_sums[state] + marginal_weight * marginal[state] for state in range(r)]
    )


def compute_prior_means(table, parent_arities, r):
    """Compute the four choices of prior means, each with a mean for every row of `table`."""
    choices = [[[1 / r] * r] * len(table)]
    for bandwidth, marginal_weight in [(0, 0.5), (0.2, 0.05), (0.5, 0.05)]:
        means = [
            compute_neighbor_mean(table, parent_arities, r, key, bandwidth, marginal_weight)
            for key in table
        ]
        choices.append(means)
    return choices


def shrink_table(table, parent_arities, r):
    """Return the posterior mean of `table` over all priors, and the bits of its counts."""
    mean_choices = compute_prior_means(table, parent_arities, r)
    concentrations = [2 ** (1.5 * step - 4) for step in range(8)]
    priors = list(product(concentrations, mean_choices))
    hyperprior = normalize(
        [e ** (-((log2(alpha) - 2 - log2(r / 2) / 2) ** 2) / 6) for alpha, _ in priors]
    )
    code_lengths = [compute_table_bits(table.values(), means, alpha) for alpha, means in priors]
    likelihood_ratios = [2 ** (min(code_lengths) - bits) for bits in code_lengths]
    weighted_ratios = list(zip(hyperprior, likelihood_ratios, strict=True))
    posterior = normalize([weight * ratio**0.5 for weight, ratio in weighted_ratios])

    fitted_table = {configuration: [0.0] * r for configuration in table}
    for weight, (alpha, means) in zip(posterior, priors, strict=True):
        for (configuration, counts), mean in zip(table.items(), means, strict=True):
            for state in range(r):
                probability = (counts[state] + alpha * mean[state]) / (sum(counts) + alpha)
                fitted_table[configuration][state] += weight * probability
    evidence_ratio = sum(weight * ratio for weight, ratio in weighted_ratios)
    return fitted_table, min(code_lengths) - log2(evidence_ratio)


def shrink_table_without_parent(table, parent_arities, r, position):
    """Apply `shrink_table` after summing out the parent at `position`, and expand the result."""

    def drop_parent(configuration):
        return (*configuration[:position], 0, *configuration[position + 1 :])

    reduced_table = {
        reduced: pool_counts(table, [key for key in table if drop_parent(key) == reduced], r)
        for reduced in map(drop_parent, table)
    }
    reduced_arities = [*parent_arities[:position], 1, *parent_arities[position + 1 :]]
    fitted_table, bits = shrink_table(reduced_table, reduced_arities, r)
    return {key: fitted_table[drop_parent(key)] for key in table}, bits


def estimate_adaptive_table(table, parent_arities, r):
    """Average the shrunk `table` with those that lack one parent."""
    if not parent_arities:
        return {(): estimate_row("kt", table[()], 1)}
    full_table, full_bits = shrink_table(table, parent_arities, r)
    fitted_tables = [full_table]
    code_lengths = [full_bits + 3 * log2(e)]
    for position in range(len(parent_arities)):
        fitted_table, bits = shrink_table_without_parent(table, parent_arities, r, position)
        fitted_tables.append(fitted_table)
        code_lengths.append(bits)
    weights = normalize([2 ** ((min(code_lengths) - bits) / 2) for bits in code_lengths])
    mixture = list(zip(weights, fitted_tables, strict=True))
    return {
        configuration: [
            sum(weight * fitted_table[configuration][state] for weight, fitted_table in mixture)
            for state in range(r)
        ]
        for configuration in table
    }


# Local structure


class Pooling(NamedTuple):
    bits: float  # of the table and the data
    pools: list  # each a list of configurations


def find_best_tree(table, parent_arities, r, d, greedy=False):
    """Find the best tree by trying every tree, or else grow one greedily. Its pools are leaves."""

    def create_leaf(configurations, untested):
        data_bits = compute_laplace_bits(pool_counts(table, configurations, r))
        return Pooling(1 + d * (r - 1) + data_bits, [configurations])

    def create_split(configurations, untested, position, create_subtree):
        subtrees = [
            create_subtree(
                [key for key in configurations if key[position] == state], untested - {position}
            )
            for state in range(parent_arities[position])
        ]
        bits = 1 + log2(len(untested)) + sum(subtree.bits for subtree in subtrees)
        return Pooling(bits, [leaf for subtree in subtrees for leaf in subtree.pools])

    def grow_tree(configurations, untested):
        best = create_leaf(configurations, untested)
        best_position = None
        for position in sorted(untested):
            create_subtree = create_leaf if greedy else grow_tree
            candidate = create_split(configurations, untested, position, create_subtree)
            if candidate.bits < best.bits - _TOLERANCE:
                best = candidate
                best_position = position
        if greedy and best_position is not None:
            return create_split(configurations, untested, best_position, grow_tree)
        return best

    return grow_tree(list(table), frozenset(range(len(parent_arities))))


def find_default_table(table, r, d):
    """List configurations greedily. The last pool holds all that are not listed."""

    def create_pooling(listed):
        pools = [[configuration] for configuration in listed]
        pools.append([configuration for configuration in table if configuration not in listed])
        q = len(table)
        table_bits = log2(q) + log2(comb(q, len(listed))) + len(pools) * d * (r - 1)
        data_bits = sum(compute_laplace_bits(pool_counts(table, pool, r)) for pool in pools)
        return Pooling(table_bits + data_bits, pools)

    listed = []
    while len(listed) < len(table) - 1:
        candidates = [[*listed, key] for key in table if key not in listed and sum(table[key])]
        if not candidates:
            break
        best = min(candidates, key=lambda candidate: round(create_pooling(candidate).bits, 8))
        if create_pooling(best).bits > create_pooling(listed).bits - _TOLERANCE:
            break
        listed = best
    return create_pooling(listed)


def find_pooling(criterion, rows, arities, child, parents):
    table = count_table(rows, arities, child, parents)
    d = ceil(log2(len(rows))) / 2
    if criterion == "mdl_tree":
        return find_best_tree(table, [arities[parent] for parent in parents], arities[child], d)
    return find_default_table(table, arities[child], d)


# Criteria

# The exponent of 2 in each prior's concentration, and the power of the marginal counts in its mean.
_ADAPTIVE_PRIORS = [(-3.5, 0), (-1.5, 0), (0, 0), (1.5, 0), (3.5, 0), (0, 0.5), (3, 0.75), (6, 1)]


def compute_adaptive_bits(count_rows, variable_count, parent_count):
    """Code the number of parents, then which they are, then the child's column."""
    marginal = [sum(column) for column in zip(*count_rows, strict=True)]
    sample_size = sum(marginal)
    r = len(marginal)
    regret = compute_regret(sample_size, r)
    choice_bits = 3 if parent_count else 4
    code_lengths = []
    for exponent, power in _ADAPTIVE_PRIORS:
        means = [normalize([(count + 0.5) ** power for count in marginal])] * len(count_rows)
        mean_bits = regret if power else 0
        data_bits = compute_table_bits(count_rows, means, 2**exponent)
        code_lengths.append(choice_bits + mean_bits + data_bits)
    if not parent_count:
        code_lengths.append(2 + compute_likelihood_bits(marginal) + regret)
        code_lengths.append(2 + sample_size * log2(r))
    shortest = min(code_lengths)
    column_bits = shortest - log2(sum(2 ** (shortest - bits) for bits in code_lengths))

    size_bits = -log2((1 - 2**-0.5) * 2 ** (-parent_count / 2))
    set_count = comb(variable_count - 1, min(parent_count, (variable_count - 1) // 2))
    return size_bits + log2(set_count) + column_bits


def compute_family_bits(criterion, rows, arities, child, parents):
    count_rows = list(count_table(rows, arities, child, parents).values())
    sample_size = len(rows)
    q = len(count_rows)
    r = arities[child]
    d = ceil(log2(sample_size)) / 2
    parameter_count = q * (r - 1)
    parent_bits = ceil(log2(len(arities))) * len(parents)
    model_bits = parent_bits + d * parameter_count
    likelihood_bits = sum(map(compute_likelihood_bits, count_rows))
    laplace_bits = sum(map(compute_laplace_bits, count_rows))

    match criterion:
        case "mdl":
            return laplace_bits + model_bits
        case "mdl(per_row=true)":
            return laplace_bits / sample_size + model_bits
        case "mdl(estimate=ml)":
            return likelihood_bits + model_bits
        case "mdl(precision=full)":
            return laplace_bits + parent_bits + 2 * d * parameter_count
        case "mdl(data_weight=4)":
            return 4 * laplace_bits + model_bits
        case "mdl_tree" | "mdl_default":
            return parent_bits + find_pooling(criterion, rows, arities, child, parents).bits
        case "adaptive":
            return compute_adaptive_bits(count_rows, len(arities), len(parents))
        case "loglik":
            return likelihood_bits
        case "bic":
            return likelihood_bits + parameter_count * log2(sample_size) / 2
        case "aic":
            return likelihood_bits + parameter_count * log2(e)
        case "k2":
            return compute_prequential_bits(rows, arities, child, parents)
        case "bdeu":
            return sum(compute_dirichlet_bits(counts, [1 / (q * r)] * r) for counts in count_rows)
        case "bdeu(ess=10)":
            return sum(compute_dirichlet_bits(counts, [10 / (q * r)] * r) for counts in count_rows)
        case "fnml":
            return likelihood_bits + sum(compute_regret(sum(counts), r) for counts in count_rows)
        case "qnml":
            penalty = compute_regret(sample_size, q * r) - compute_regret(sample_size, q)
            return likelihood_bits + penalty
        case "loo":
            return sum(map(compute_leave_one_out_bits, count_rows))
    raise ValueError(f"the reference has no formula for the criterion {criterion!r}")


def compute_score(criterion, rows, arities, structure):
    if criterion == "mdl(round_rows=true)":
        joint = compute_fitted_joint(rows, arities, structure)
        row_bits = [-log2(joint[row]) for row in rows]
        rounding_bits = sum(ceil(bits - _TOLERANCE) - bits for bits in row_bits)
        return compute_score("mdl", rows, arities, structure) + rounding_bits
    return sum(
        compute_family_bits(criterion, rows, arities, child, parents)
        for child, parents in enumerate(structure)
    )


# Joint distributions, each a dictionary from every possible row to its probability


def compute_joint(arities, structure, tables):
    return {
        row: prod(
            tables[child][get_configuration(row, parents)][row[child]]
            for child, parents in enumerate(structure)
        )
        for row in enumerate_configurations(arities, range(len(arities)))
    }


def compute_network_joint(network):
    tables = [
        dict(zip(enumerate_configurations(network.arities, parents), table.tolist(), strict=True))
        for parents, table in zip(network.parents, network.tables, strict=True)
    ]
    return compute_joint(network.arities, network.parents, tables)


def fit_table(rows, arities, child, parents, criterion, estimator):
    table = count_table(rows, arities, child, parents)
    r = arities[child]
    if criterion in _LOCAL_STRUCTURE_CRITERIA:
        pools = find_pooling(criterion, rows, arities, child, parents).pools
    elif estimator == "adaptive":
        return estimate_adaptive_table(table, [arities[parent] for parent in parents], r)
    else:
        pools = [[configuration] for configuration in table]
    pool_estimator = "kt" if estimator == "adaptive" else estimator
    fitted_table = {}
    for pool in pools:
        probabilities = estimate_row(pool_estimator, pool_counts(table, pool, r), len(pools))
        fitted_table |= dict.fromkeys(pool, probabilities)
    return fitted_table


def compute_fitted_joint(rows, arities, structure, criterion="mdl", estimator="laplace"):
    tables = [
        fit_table(rows, arities, child, parents, criterion, estimator)
        for child, parents in enumerate(structure)
    ]
    return compute_joint(arities, structure, tables)


def compute_kl(true_joint, model_joint):
    if any(p and not model_joint[row] for row, p in true_joint.items()):
        return float("inf")
    return sum(p * log2(p / model_joint[row]) for row, p in true_joint.items() if p)


# Graphs


def list_edges(structure):
    return [(parent, child) for child, parents in enumerate(structure) for parent in parents]


def count_topological_orders(structure):
    edges = list_edges(structure)
    return sum(
        all(order.index(parent) < order.index(child) for parent, child in edges)
        for order in permutations(range(len(structure)))
    )


def is_acyclic(structure):
    ordered = set()
    for _ in structure:
        ordered |= {child for child, parents in enumerate(structure) if ordered.issuperset(parents)}
    return len(ordered) == len(structure)


@cache
def enumerate_dags(variable_count):
    """List every acyclic way to leave each pair non-adjacent or to join it in either direction."""
    variables = range(variable_count)
    edge_choices = [(None, pair, pair[::-1]) for pair in combinations(variables, 2)]
    dags = []
    for choices in product(*edge_choices):
        edges = set(choices)
        structure = tuple(
            tuple(parent for parent in variables if (parent, child) in edges) for child in variables
        )
        if is_acyclic(structure):
            dags.append(structure)
    return dags


def compute_equivalence_key(structure):
    """Return the skeleton and the unshielded colliders, which equivalent DAGs share."""
    skeleton = frozenset(map(frozenset, list_edges(structure)))
    colliders = frozenset(
        (first, second, child)
        for child, parents in enumerate(structure)
        for first, second in combinations(parents, 2)
        if frozenset((first, second)) not in skeleton
    )
    return skeleton, colliders
