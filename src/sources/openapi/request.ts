import { unescape as decode } from "node:querystring";
import { ToolError } from "../../base/errors.js";
import type { JsonObject } from "../../base/formats/json.js";
import { fieldOf, type OperationBinding, type Parameter } from "./binding.js";
import { formPairs, headerText, joinPairs, pathText } from "./styles.js";

const refuse = (message: string) => new ToolError("VALIDATION_ERROR", message, { next: "Give another value." });

/** Fills in one segment of the path. Some servers decode a path before they route it, so encoding `..` is not enough. */
function fillSegment(segment: string, parameters: Parameter[], input: JsonObject): string {
  const used: string[] = [];
  const filled = segment.replace(/\{([^{}]+)\}/g, (whole, name: string) => {
    const parameter = parameters.find((each) => each.in === "path" && each.name === name);
    if (!parameter) return whole;
    used.push(fieldOf(parameter));
    return pathText(name, input[fieldOf(parameter)], parameter);
  });
  if (used.length > 0 && (filled === "" || /(^|[/\\])\.\.?([/\\;]|$)/.test(decode(filled))))
    throw refuse(
      `${used.join(" and ")} would change the route, since it is empty or has "." or ".." as a step of a path.`,
    );
  return filled;
}

/** The path, with its query, and the headers that an input's parameters make. */
export function addressAndHeaders({ path: template, parameters }: OperationBinding, input: JsonObject) {
  const given = (place: Parameter["in"]) =>
    parameters
      .filter((parameter) => parameter.in === place && Object.hasOwn(input, fieldOf(parameter)))
      .map((parameter) => ({ ...parameter, value: input[fieldOf(parameter)] }))
      .filter(({ value }) => value !== null);
  const pairsIn = (place: Parameter["in"]) => given(place).flatMap((each) => formPairs(each.name, each.value, each));
  const path = template.replace(/[^/]+/g, (segment) => fillSegment(segment, parameters, input));
  const query = joinPairs(pairsIn("query"));
  const headers = given("header").map((parameter) => {
    const text = headerText(parameter.value, parameter);
    if (/[^\t -\xff]/.test(text)) throw refuse(`${fieldOf(parameter)} has a character that no header can hold.`);
    return [parameter.name, text] as const;
  });
  const cookie = joinPairs(pairsIn("cookie"), "; ");
  return {
    path: query ? `${path}${path.includes("?") ? "&" : "?"}${query}` : path,
    headers: { ...Object.fromEntries(headers), ...(cookie && { cookie }) },
  };
}
