# A `description` completes the sentence "expected ...".
$schema: https://json-schema.org/draft/2020-12/schema
type: object
additionalProperties: false
required: [seed, studies]
properties:
  seed: {type: integer, minimum: 0, description: a whole number from 0}
  text: {type: object}  # see text.yaml
  user: {}  # anything, for rules of the user's own
  audit:
    type: object
    additionalProperties: false
    properties:
      as_read: &evidence
        type: object
        additionalProperties: false
        properties:
          five: &study {type: string, description: the name of a study}
          sampled: *study
          exact: *study
          remedies_sampled: *study
          remedies_exact: *study
      reseeded: *evidence
      reread: {type: object, additionalProperties: false, properties: {five: *study, sampled: *study, exact: *study}}
      figure_5: {type: object, additionalProperties: false, properties: {sampled: *study, exact: *study}}
      convergence: *study
      variables_sweep: &sweep {type: array, uniqueItems: true, items: *study, description: a list of distinct studies}
      candidates_sweep: *sweep
      candidates_limit: *study
      criteria: *study
      weights: *study
      networks: *study
  studies:
    type: object
    propertyNames:
      type: string
      pattern: "^[A-Za-z][A-Za-z0-9_-]*$"
      maxLength: 80
      description: "a name of letters, digits, _ and -, starting with a letter"
    additionalProperties:  # study.yaml has the other keys
      type: object
      description: the keys of a study
      properties:
        sweep:
          description: "keys with their values, such as {truths.edges: [10, 20]}"
          type: object
          minProperties: 1
          propertyNames: {type: string, description: a key of the study}
          additionalProperties:
            {type: array, minItems: 1, uniqueItems: true, description: a list of distinct values}
