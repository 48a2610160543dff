import { AND_RESTART_HOST, errnoOf, messageOf, ToolError } from "../errors.js";

const UNKNOWN_ISSUER =
  /^(UNABLE_TO_(GET_ISSUER_CERT|VERIFY_LEAF)\w*|\w*SELF_SIGNED_CERT\w*|CERT_UNTRUSTED|INVALID_CA)$/;
const OTHER_CERTIFICATE_FAULT = /^(CERT_\w+|ERR_TLS_CERT_\w+|HOSTNAME_MISMATCH|INVALID_PURPOSE)$/;
const UNREACHABLE = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|EHOSTUNREACH|ENETUNREACH|UND_ERR_CONNECT_TIMEOUT)$/;
/** The proxy hung up, or one side spoke TLS and the other did not. */
const NO_TUNNEL = /^(UND_ERR_PRX_CONN|ERR_SSL_WRONG_VERSION_NUMBER|ERR_SSL_PACKET_LENGTH_TOO_LONG)$/;

/** An error, its cause, the cause of that, and so on. `fetch` itself says only "fetch failed". */
export const causesOf = (error: unknown): unknown[] => [
  error,
  ...(error instanceof Error && error.cause ? causesOf(error.cause) : []),
];

const causeWith = (error: unknown, code: RegExp) => causesOf(error).find((cause) => code.test(errnoOf(cause) ?? ""));

/** Whether a request failed before any of it was sent. */
export const neverConnected = (error: unknown): boolean => causeWith(error, UNREACHABLE) !== undefined;

/** Explains a request that a certificate or the proxy has stopped. Trying again would not help, and nothing was sent. */
export function networkSetupError(error: unknown, url: URL, proxy: URL | undefined): ToolError | undefined {
  const refuse = (message: string, step: string) =>
    new ToolError("UNAVAILABLE", `${message}, so nothing was sent.`, { next: `Ask the user to ${step}.` });
  const owner = proxy?.protocol === "https:" ? `${url.host} or of the proxy ${proxy.host}` : url.host;
  const trust = `set NODE_EXTRA_CA_CERTS to the file of their company's root certificate ${AND_RESTART_HOST}`;
  const unknown = causeWith(error, UNKNOWN_ISSUER);
  if (unknown) return refuse(`The certificate of ${owner} is not trusted (${messageOf(unknown)})`, trust);
  const faulty = causeWith(error, OTHER_CERTIFICATE_FAULT);
  if (faulty)
    return refuse(
      `The certificate of ${owner} is not valid (${messageOf(faulty)})`,
      "check the address, that certificate and this machine's clock; NODE_EXTRA_CA_CERTS helps only with an unknown issuer",
    );
  if (!proxy) return undefined;
  const check = `check HTTPS_PROXY and HTTP_PROXY, or to add ${url.hostname} to NO_PROXY`;
  const status = /Proxy [\w ]+\((\d{3})\)/.exec(causesOf(error).map(messageOf).join())?.[1];
  if (status) return refuse(`The proxy ${proxy.host} answered ${status} for ${url.host}`, check);
  if (causeWith(error, NO_TUNNEL))
    return refuse(`The proxy ${proxy.origin} opened no working connection to ${url.host}`, check);
  return neverConnected(error) ? refuse(`The proxy ${proxy.host} cannot be reached`, check) : undefined;
}
