"""The `regression` and `marginal` fields of a JSON document."""

from collections.abc import Sequence
from dataclasses import asdict
from math import fsum
from typing import Any

from mdlstudy._runtime import limits
from mdlstudy._runtime.errors import InputError, LimitError, prefix_errors
from mdlstudy.data.variables import NumericVariable
from mdlstudy.io.networks.schema_fields import JsonObject
from mdlstudy.model.distributions.logistic import Dichotomy, NestedLogistic
from mdlstudy.model.distributions.noise import NormalMixture
from mdlstudy.model.distributions.number import NumberGrid, NumberRegression
from mdlstudy.model.distributions.predictor import (
    Factor,
    LinearPredictor,
    RampFactor,
    StateFactor,
    Term,
)
from mdlstudy.model.distributions.regression import (
    CategoricalRegression,
    NumericRegression,
    Regression,
)
from mdlstudy.model.distributions.transform import PowerTransform
from mdlstudy.preprocessing.schema import Schema

# The name of a class: a state, or in a numeric variable also None for a number, or the spike.
type _ClassName = str | float | None

# Within these bounds no intermediate result overflows.
_MAX_NUMBER = 1e150  # in a variable's own unit
_MAX_COEFFICIENT = 1e20  # and any other number on a transformed scale
_MAX_LOG_SCALE = 100.0
_MIN_RELATIVE_RESOLUTION = 1e-15  # of a grid's bounds
_WEIGHT_SUM_TOLERANCE = 1e-9


def serialize_regression(regression: Regression, schema: Schema) -> JsonObject:
    """Convert `regression` to fields that refer to the variables of `schema` by name."""
    if isinstance(regression, CategoricalRegression):
        states = schema.states[regression.child]
        return {"choices": _serialize_choices(regression.logistic, states, schema)}
    assert isinstance(regression, NumericRegression)
    number = regression.number
    noise = number.noise
    fields: JsonObject = {
        "grid": asdict(number.grid),
        "transform": asdict(number.transform),
        "location": _serialize_predictor(number.location, schema),
        "log_scale": _serialize_predictor(number.log_scale, schema),
        "log_scale_range": list(number.log_scale_range),
        "noise": [
            {"weight": weight, "mean": mean, "deviation": deviation}
            for weight, mean, deviation in zip(
                noise.weights, noise.means, noise.deviations, strict=True
            )
        ],
    }
    if regression.spike is not None:
        fields["spike"] = regression.spike
    if regression.gate.dichotomies:
        class_names = _list_gate_classes(regression.variable, regression.spike)
        fields["choices"] = _serialize_choices(regression.gate, class_names, schema)
    return fields


def _list_gate_classes(variable: NumericVariable, spike: float | None) -> list[_ClassName]:
    labels = [variable.states[state] for state in variable.label_states]
    return [None, *labels] if spike is None else [None, *labels, spike]


def _serialize_choices(
    logistic: NestedLogistic, class_names: Sequence[_ClassName], schema: Schema
) -> list[JsonObject]:
    return [
        {
            "negative": [class_names[index] for index in negative_classes],
            "positive": [class_names[index] for index in positive_classes],
            "log_odds": _serialize_predictor(log_odds, schema),
        }
        for negative_classes, positive_classes, log_odds in logistic.dichotomies
    ]


def _serialize_predictor(predictor: LinearPredictor, schema: Schema) -> list[Any]:
    terms = (
        [coefficient, *(_serialize_factor(factor, schema) for factor in factors)]
        for coefficient, factors in predictor.terms
    )
    return [predictor.intercept, *terms]


def _serialize_factor(factor: Factor, schema: Schema) -> JsonObject:
    name = schema.names[factor.variable]
    if isinstance(factor, StateFactor):
        return {"of": name, "values": list(factor.values)}
    return {
        "of": name,
        "transform": asdict(factor.transform),
        "lower": factor.lower,
        "upper": factor.upper,
        "origin": factor.origin,
        "label_value": factor.label_value,
    }


def parse_regression(
    fields: object, child: int, parents: tuple[int, ...], schema: Schema
) -> Regression:
    """Validate `fields`, and create the regression of `child` on `parents`."""
    with prefix_errors(f"the regression of {schema.names[child]!r}"):
        parser = _RegressionParser(child, parents, schema)
        fields = _require_object(fields, "regression")
        return parser.parse_numeric(fields) if "grid" in fields else parser.parse_logistic(fields)


def parse_marginal(fields: object, child: int, schema: Schema) -> NumericRegression:
    """Validate `fields`, and create the distribution of the numbers of `child`."""
    with prefix_errors(f"the marginal of {schema.names[child]!r}"):
        parser = _RegressionParser(child, (), schema)
        return parser.parse_numeric(_require_object(fields, "marginal"))


class _RegressionParser:
    def __init__(self, child: int, parents: tuple[int, ...], schema: Schema) -> None:
        self._child = child
        self._parents = parents
        self._schema = schema
        self._parent_by_name = {schema.names[parent]: parent for parent in parents}

    def parse_logistic(self, fields: JsonObject) -> CategoricalRegression:
        states = self._schema.states[self._child]
        if len(states) > limits.MAX_LOGISTIC_STATES:
            raise LimitError(
                f"{len(states):,} states are past the limit of {limits.MAX_LOGISTIC_STATES}"
            )
        logistic = self._parse_choices(fields.get("choices"), states)
        return CategoricalRegression(self._child, self._parents, logistic)

    def parse_numeric(self, fields: JsonObject) -> NumericRegression:
        variable = self._schema.variables[self._child]
        if not isinstance(variable, NumericVariable):
            raise InputError('the variable needs "cuts"')
        labels = variable.bin_labels
        first_bin = variable.states.index(labels[0])
        if variable.states[first_bin : first_bin + len(labels)] != labels:
            raise InputError("the bins must be consecutive states, in ascending order")
        grid = _parse_grid(fields.get("grid"))
        log_scale_range = _require_list(fields.get("log_scale_range"), "log_scale_range", 2)
        lower = _parse_number(log_scale_range[0], "log_scale_range", _MAX_LOG_SCALE)
        upper = _parse_number(log_scale_range[1], "log_scale_range", _MAX_LOG_SCALE, lower)
        number = NumberRegression(
            grid,
            _parse_transform(fields.get("transform")),
            self._parse_predictor(fields.get("location"), "location"),
            self._parse_predictor(fields.get("log_scale"), "log_scale"),
            (lower, upper),
            _parse_noise(fields.get("noise")),
        )
        spike = None
        if "spike" in fields:
            margin = grid.resolution / 2
            spike = _parse_number(
                fields["spike"], "spike", grid.upper + margin, grid.lower - margin
            )
        gate = self._parse_choices(fields.get("choices", []), _list_gate_classes(variable, spike))
        return NumericRegression(self._child, self._parents, variable, gate, spike, number)

    def _parse_choices(self, entries: object, class_names: Sequence[_ClassName]) -> NestedLogistic:
        """Each choice must split all the classes, or one side of an earlier choice."""
        index_by_name = {name: index for index, name in enumerate(class_names)}

        def parse_side(entry: JsonObject, key: str) -> tuple[int, ...]:
            names = _require_list(entry.get(key), key)
            for name in names:
                if isinstance(name, list | dict | bool) or name not in index_by_name:
                    raise InputError(f'"{key}" must list only outcomes of the variable')
            return tuple(index_by_name[name] for name in names)

        unsplit_sides = {tuple(range(len(class_names)))}
        dichotomies = []
        for value in _require_list(entries, "choices", len(class_names) - 1):
            entry = _require_object(value, "choices")
            negative = parse_side(entry, "negative")
            positive = parse_side(entry, "positive")
            classes = tuple(sorted(negative + positive))
            if not (negative and positive and classes in unsplit_sides):
                raise InputError(
                    'each of "choices" must split all outcomes, or one side of an earlier choice'
                )
            unsplit_sides ^= {classes, tuple(sorted(negative)), tuple(sorted(positive))}
            log_odds = self._parse_predictor(entry.get("log_odds"), "log_odds")
            dichotomies.append(Dichotomy(negative, positive, log_odds))
        return NestedLogistic(tuple(dichotomies))

    def _parse_predictor(self, value: object, key: str) -> LinearPredictor:
        if not isinstance(value, list) or not value:
            raise InputError(f'"{key}" must be a list of an intercept and any terms')
        terms = []
        for term in value[1:]:
            if not isinstance(term, list) or not 2 <= len(term) <= 1 + limits.MAX_TERM_FACTORS:
                raise InputError(
                    f'a term of "{key}" must be a list of a coefficient and 1 to '
                    f"{limits.MAX_TERM_FACTORS} factors"
                )
            factors = tuple(map(self._parse_factor, term[1:]))
            terms.append(Term(_parse_number(term[0], key), factors))
        return LinearPredictor(_parse_number(value[0], key), tuple(terms))

    def _parse_factor(self, fields: Any) -> Factor:
        name = fields.get("of") if isinstance(fields, dict) else None
        if not isinstance(name, str) or name not in self._parent_by_name:
            raise InputError('a factor must be an object whose "of" names one of "parents"')
        parent = self._parent_by_name[name]
        if "values" in fields:
            values = _require_list(fields["values"], "values", self._schema.arities[parent])
            return StateFactor(parent, tuple([_parse_number(value, "values") for value in values]))
        lower = _parse_number(fields.get("lower"), "lower")
        return RampFactor(
            parent,
            _parse_transform(fields.get("transform")),
            lower,
            _parse_number(fields.get("upper"), "upper", minimum=lower),
            _parse_number(fields.get("origin"), "origin"),
            _parse_number(fields.get("label_value"), "label_value"),
        )


def _parse_grid(value: object) -> NumberGrid:
    fields = _require_object(value, "grid")
    lower = _parse_number(fields.get("lower"), "lower", _MAX_NUMBER)
    upper = _parse_number(fields.get("upper"), "upper", _MAX_NUMBER, lower)
    min_resolution = max(_MIN_RELATIVE_RESOLUTION * max(-lower, upper), 1 / _MAX_NUMBER)
    resolution = _parse_number(fields.get("resolution"), "resolution", _MAX_NUMBER, min_resolution)
    return NumberGrid(resolution, lower, upper)


def _parse_transform(value: object) -> PowerTransform:
    fields = _require_object(value, "transform")
    return PowerTransform(
        _parse_number(fields.get("power"), "power", 1, 0),
        _parse_number(fields.get("center"), "center", _MAX_NUMBER),
        _parse_number(fields.get("scale"), "scale", _MAX_NUMBER, 1 / _MAX_NUMBER),
    )


def _parse_noise(value: object) -> NormalMixture:
    components = [_require_object(entry, "noise") for entry in _require_list(value, "noise")]
    if len(components) > limits.MAX_NOISE_COMPONENTS:
        raise LimitError(f'"noise" is past the limit of {limits.MAX_NOISE_COMPONENTS} components')

    def parse_column(key: str, minimum: float | None) -> tuple[float, ...]:
        return tuple(_parse_number(entry.get(key), key, minimum=minimum) for entry in components)

    weights = parse_column("weight", 1 / _MAX_NUMBER)
    if abs(fsum(weights) - 1) > _WEIGHT_SUM_TOLERANCE:
        raise InputError(f'the weights of "noise" sum to {fsum(weights):.12g}, not 1')
    deviations = parse_column("deviation", 1 / _MAX_COEFFICIENT)
    return NormalMixture(weights, parse_column("mean", None), deviations)


def _parse_number(
    value: Any, key: str, maximum: float = _MAX_COEFFICIENT, minimum: float | None = None
) -> float:
    """Convert `value`, which by default must be at least −`maximum`."""
    if minimum is None:
        minimum = -maximum
    if type(value) not in (int, float) or not minimum <= value <= maximum:
        raise InputError(f'"{key}" needs a number from {minimum:g} to {maximum:g}')
    return float(value)


def _require_object(value: object, key: str) -> JsonObject:
    if not isinstance(value, dict):
        raise InputError(f'"{key}" needs an object')
    return value


def _require_list(value: object, key: str, length: int | None = None) -> list[Any]:
    if not isinstance(value, list) or length not in (None, len(value)):
        raise InputError(
            f'"{key}" must be a list{"" if length is None else f" of length {length}"}'
        )
    return value
