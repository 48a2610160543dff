import { Validator } from "@cfworker/json-schema";

const followed = (spec, node) =>
  node?.$ref
    ? followed(
        spec,
        node.$ref
          .split("/")
          .slice(1)
          .reduce((at, key) => at[key], spec),
      )
    : node;
const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));

/** Converts an OpenAPI schema to JSON Schema that forbids unknown properties, so that an invented field fails. */
function strict(spec, node, isPart = false) {
  const {
    nullable,
    format: _format,
    oneOf,
    anyOf = oneOf,
    allOf,
    properties,
    items,
    additionalProperties,
    ...rest
  } = followed(spec, node);
  const schema = {
    ...rest,
    ...(anyOf && { anyOf: anyOf.map((each) => strict(spec, each, Boolean(properties))) }),
    ...(allOf && { allOf: allOf.map((each) => strict(spec, each, true)) }),
    ...(items && { items: strict(spec, items) }),
    ...(properties && { properties: mapValues(properties, (each) => strict(spec, each)) }),
    ...(properties && !isPart && !additionalProperties && { additionalProperties: false }),
  };
  return nullable ? { anyOf: [{ type: "null" }, schema] } : schema;
}

/** Returns `value` with a placeholder for each required field that it lacks. */
function completed(schema, value) {
  if (value === null) return null;
  if (schema.anyOf)
    return completed(
      value === undefined
        ? schema.anyOf[0]
        : (schema.anyOf.find(({ type }) => type === typeof value) ?? schema.anyOf.at(-1)),
      value,
    );
  if (schema.allOf) return schema.allOf.reduce((whole, part) => completed(part, whole), value);
  if (schema.type === "array") return (value ?? []).map((item) => completed(schema.items ?? {}, item));
  if (!schema.properties)
    return (
      value ??
      schema.enum?.[0] ??
      { string: "", integer: 0, number: 0, boolean: false, object: {} }[schema.type] ??
      null
    );
  const keys = new Set([...(schema.required ?? []), ...Object.keys(value ?? {})]);
  return Object.fromEntries([...keys].map((key) => [key, completed(schema.properties[key] ?? {}, value?.[key])]));
}

const faultsIn = (schema, value, what) =>
  new Validator(schema, "4", false)
    .validate(value)
    .errors.map(({ instanceLocation, error }) => `${what} ${instanceLocation}: ${error}`);

/**
 * Checks a request and its reply against the OpenAPI spec. Returns the reply with its required fields filled in, and
 * the violations.
 */
export function conform(spec, { method, route, query, body }, { status, json }) {
  const shapeOf = (path) => path.replace(/\{\w+\}/g, "{}");
  const operation = Object.entries(spec.paths).find(([path]) => shapeOf(path) === shapeOf(route))?.[1][
    method.toLowerCase()
  ];
  if (!operation) return { json, faults: [`${method} ${route} is no route`] };
  const parameters = (operation.parameters ?? []).map((each) => followed(spec, each));
  const faults = Object.entries(query).flatMap(([name, text]) => {
    const parameter = parameters.find((each) => each.name === name && each.in === "query");
    if (!parameter) return `${route} has no parameter ${name}`;
    const schema = strict(spec, parameter.schema);
    const fits = [text, Number(text), [text], [Number(text)]].some((value) => faultsIn(schema, value, "").length === 0);
    return fits ? [] : `${route} takes no ${name}=${text}`;
  });
  const sent = operation.requestBody?.content["application/json"].schema;
  // Sentry's spec marks every field of an update as required, though Sentry's manual says that each is optional.
  if (body)
    faults.push(
      ...faultsIn(
        { ...strict(spec, sent), ...(route.startsWith("/api/0/") && { required: [] }) },
        body,
        `${route} request`,
      ),
    );
  const response = followed(spec, operation.responses[status]);
  if (!response) faults.push(`${route} never answers ${status}`);
  const described = json && response?.content?.["application/json"]?.schema;
  if (!described) return { json, faults };
  const schema = strict(spec, described);
  const whole = completed(schema, JSON.parse(JSON.stringify(json)));
  return { json: whole, faults: [...faults, ...faultsIn(schema, whole, `${route} reply`)] };
}
