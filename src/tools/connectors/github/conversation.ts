import * as z from "zod";
import { clip } from "../../../base/text.js";
import { listed, type Paging } from "../http/paging.js";
import { path } from "../http/transfer.js";
import { createdShape, type GitHub, loginOf } from "./client/client.js";

const comment = z
  .object({ user: loginOf, body: z.string().default(""), created_at: z.string() })
  .transform(({ user, body, created_at }) => ({ author: user, at: created_at, text: clip(body, 4000) }));

/** Lists the comments on an issue or a pull request. GitHub serves both under /issues. */
export const commentsOn = async (github: GitHub, number: number, paging: Paging) =>
  listed("comments", await github.page({ path: path`/issues/${number}/comments` }, paging, z.array(comment)));

export const commentOn = (github: GitHub, number: number, body: string) =>
  github.json({ method: "POST", path: path`/issues/${number}/comments`, body: { body } }, createdShape);
