import * as z from "zod";
import { MAX_HOSTS, SANDBOX_FIELDS } from "../policy/sandbox/request.js";

/** The fields of every built-in tool that runs a checkout's code. Policy reads them, so the tool itself need not. */
export const sandboxInput = {
  hosts: z.array(z.string()).max(MAX_HOSTS).optional().describe(SANDBOX_FIELDS.hosts.description),
  sandbox: z.boolean().optional().describe(SANDBOX_FIELDS.sandbox.description),
};
