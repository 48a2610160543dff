import type { ToolEntry } from "../../catalog/entry.js";

/** How a value is written. A style that is absent is the usual one for its place, and so is `explode`. */
export type Encoding = { style?: string; explode?: boolean };

export type Parameter = Encoding & {
  name: string;
  in: "path" | "query" | "header" | "cookie";
  /** The field of the tool's input, if another parameter or the body has taken `name`. */
  field?: string;
};

export type Body = {
  mediaType: string;
  /** For a form: the fields that are not written in the usual way. */
  encoding?: Record<string, Encoding>;
  /** For a multipart form: the fields that hold files. */
  files?: string[];
};

/** All that is needed to turn a tool's input into a request, so that the document is not read again. */
export type OperationBinding = {
  kind: "openapi";
  api: string;
  /** A hash of the source's `spec`. Operations that were recorded from another document are not used. */
  spec: string;
  /** The operation's id in the document, if it has one. */
  id?: string;
  method: string;
  /** The document's server. It is relative to the document's address if both have the same origin. */
  server: string;
  /** The server of this one operation, if the document gives it another. */
  ownServer?: string;
  path: string;
  parameters: Parameter[];
  body?: Body;
  /** The media types of its reply, unless it can answer in JSON. */
  accept?: string;
};

export type OperationTool = ToolEntry<OperationBinding>;

/** The input field by which a caller picks fields of the reply. */
export const PICK = "pick";

export const fieldOf = ({ field, name }: Parameter): string => field ?? name;

export const namesOf = ({
  name,
  binding,
}: {
  name: string;
  binding: Pick<OperationBinding, "api" | "id">;
}): string[] => [name, name.slice(binding.api.length + 1), ...(binding.id ? [binding.id] : [])];

export const isJsonType = (mediaType: string): boolean => /^[^;]*[/+]json\s*(;|$)/i.test(mediaType);
export const isFormType = (mediaType: string): boolean => /^application\/x-www-form-urlencoded/i.test(mediaType);
export const isMultipartType = (mediaType: string): boolean => /^multipart\/form-data/i.test(mediaType);
