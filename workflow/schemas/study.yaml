# One study, or one point of its sweep. A `description` completes the sentence "expected ...".
$schema: https://json-schema.org/draft/2020-12/schema
type: object
additionalProperties: false
properties:
  truths:
    description: "{variables: N, count: N, ...} or {networks: [...]}"
    type: object
    additionalProperties: false
    properties:
      variables: {type: integer, minimum: 2, maximum: 2000, description: a whole number from 2 to 2000}
      count: {type: integer, minimum: 1, maximum: 100000000, description: a whole number from 1 to 100000000}
      whole_cycles: {type: boolean, description: true or false}
      states:
        description: a whole number from 2 to 4096, or [least, most]
        anyOf:
          - &states {type: integer, minimum: 2, maximum: 4096}
          - {type: array, minItems: 2, maxItems: 2, items: *states}
      edges: &whole {type: integer, minimum: 0, description: a whole number from 0}
      max_parents: &limit {type: [integer, "null"], minimum: 1, description: a whole number from 1 or null}
      concentration: {type: number, minimum: 0.001, maximum: 1000000, description: a number from 0.001 to 1000000}
      tables: {enum: [full, tree], description: "`full` or `tree`"}
      distribution: {enum: [categorical, gaussian, mixed], description: "`categorical`, `gaussian` or `mixed`"}
      networks: &names
        description: a list of distinct names
        type: array
        minItems: 1
        uniqueItems: true
        items: {type: string, description: "a name, in quotes if it has a comma or brackets"}
    oneOf:
      - {required: [variables, count], not: {required: [networks]}}
      - {required: [networks], maxProperties: 1}
  sample_sizes:
    description: a list of distinct sizes
    type: array
    minItems: 1
    uniqueItems: true
    items: {type: integer, minimum: 1, maximum: 10000000, description: a whole number from 1 to 10000000}
  replicates: {type: integer, minimum: 1, maximum: 1000000, description: a whole number from 1 to 1000000}
  corruption:
    description: "{missing: 0.1, noise: 0.05, hidden: 2}, or some of those keys"
    type: object
    additionalProperties: false
    properties:
      missing: {type: number, minimum: 0, maximum: 0.9, description: a fraction from 0 to 0.9}
      mechanism: {enum: [random, dependent], description: "`random` or `dependent`"}
      noise: {type: number, minimum: 0, maximum: 1, description: a fraction from 0 to 1}
      hidden: *whole
  data:
    description: a list of tables
    type: array
    minItems: 1
    items:
      description: "a file, a pattern, or {file: ..., OPTION: ...}"
      type: [string, object]
      required: [file]
      properties:
        file: &text {type: string, description: text}
        target: *text
        bins: *whole
        header_row: &positive {type: integer, minimum: 1, description: a whole number from 1}
        no_header: {type: boolean, description: true or false}
        delimiter: *text
        encoding: *text
        sheet: *text
        na: &list {type: array, description: a list}
        keep: *list
        ignore: *list
        cut: {type: [array, object], description: "a mapping such as {age: [12, 18]}"}
  folds: {type: integer, minimum: 2, maximum: 10000, description: a whole number from 2 to 10000}
  candidates:
    description: "`all`, `local`, `auto` or a whole number from 2 to 100000"
    anyOf:
      - {enum: [all, local, auto]}
      - {type: integer, minimum: 2, maximum: 100000}
  criteria:
    <<: *names
    items:
      description: "a name, in quotes if it has a comma or brackets, or {name: ..., criterion: ...}"
      type: [string, object]
      additionalProperties: false
      required: [name, criterion]
      properties:
        name: &display_name {type: string, minLength: 1, description: text}
        criterion: *text
  learners:
    <<: *names
    items:
      description: "a name, in quotes if it has a comma or brackets, or {name: ..., function or command: ...}"
      type: [string, object]
      additionalProperties: false
      required: [name]
      properties:
        name: *display_name
        function: *text
        command: *text
        fit: *text
        raw_data: {type: boolean, description: true or false}
      if: {type: object}
      then:
        description: a mapping with either `function` or `command`
        oneOf: [{required: [function]}, {required: [command]}]
  metric: *text
  ties: {enum: [average, dense], description: "`average` or `dense`"}
  timeout: {type: number, exclusiveMinimum: 0, maximum: 10000000, description: a positive number of seconds}
  on_error: {enum: [stop, record], description: "`stop` or `record`"}
  baselines: {<<: *names, minItems: 0}
  batch_size: *positive
  max_parents: *limit
  max_cells: {type: [integer, "null"], minimum: 1, maximum: 4194304, description: a whole number from 1 to 4194304 or null}
  candidate_sets: {type: integer, minimum: 1, maximum: 1000, description: a whole number from 1 to 1000}
  shakes: *whole
  seed: *whole
