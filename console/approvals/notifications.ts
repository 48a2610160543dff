import { Cell } from "../cell.js";
import { live } from "../connection/live.js";
import { href, navigate } from "../route.js";

export const permission = new Cell("Notification" in window ? Notification.permission : "denied");

export async function askToNotify(): Promise<void> {
  permission.set(await Notification.requestPermission());
}

/**
 * Shows a desktop notification for each new request or question, and closes it when the request is no longer pending. The
 * `tag` merges the notifications from several tabs into one.
 */
export function notifyOfNewRequests(): () => void {
  const open = new Map<string, Notification>();
  let known: Set<string> | undefined;
  return live.watch(({ waiting: requests, questions }) => {
    if (!requests) return;
    const waiting = [
      ...requests.map(({ id, tool, title }) => ({
        id,
        heading: `${tool} needs approval`,
        body: title,
        address: href("approvals", id),
      })),
      ...questions.map(({ id, task, text }) => ({
        id,
        heading: "An agent has a question",
        body: text,
        address: href("tasks", task ?? id),
      })),
    ];
    const arrived = waiting.filter(({ id }) => known && !known.has(id));
    known = new Set(waiting.map(({ id }) => id));
    for (const [id, notification] of open) {
      if (known.has(id)) continue;
      notification.close();
      open.delete(id);
    }
    if (!("Notification" in window) || Notification.permission !== "granted") return;
    for (const { id, heading, body, address } of arrived) {
      try {
        const notification = new Notification(heading, { body, tag: id });
        notification.onclick = () => {
          focus();
          navigate(address);
        };
        open.set(id, notification);
      } catch {
        // On Android, only a service worker may notify. The page's title still shows the number of pending requests.
      }
    }
  });
}
